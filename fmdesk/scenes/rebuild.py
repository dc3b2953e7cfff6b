"""Changed copies of values. Containers keep their type, and numbers keep theirs."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from fmdesk.model.outcome import Call
from fmdesk.scenes.evidence import Path, follow
from fmdesk.scenes.numbers import is_number, real
from fmdesk.values.nodes import Node, Number, Value


def part_of(call: Call, path: Path) -> Value:
    position = path[0]
    assert isinstance(position, int)
    return follow(call[position].value, path[1:])


def with_part(call: Call, path: Path, value: Value) -> Call:
    return tuple(
        replace(argument, value=put(argument.value, path[1:], value)) if position == path[0] else argument
        for position, argument in enumerate(call)
    )


def put(holder: Value, path: Path, value: Value) -> Value:
    if not path:
        return value
    position = holder.position(path[0]) if isinstance(holder, Node) else None
    if position is None or not isinstance(holder, Node):
        return holder
    items = list(holder.items)
    items[position] = put(items[position], path[1:], value)
    return refilled(holder, items, holder.keys)


def refilled(node: Node, items: Sequence[Value], keys: Sequence[Value] = ()) -> Node:
    return Node(-1, node.kind, node.type_name).fill(items, keys)


def copied(value: Value, around: dict[Node, Node] | None = None) -> Value:
    """So that two places in the input do not become one object. A cycle stays a cycle."""
    if not isinstance(value, Node):
        return value
    if around and value in around:
        return around[value]
    copy = refilled(value, ())
    around = {**(around or {}), value: copy}
    return copy.fill([copied(item, around) for item in value.items], value.keys)


def nudged(holder: Value, path: Path, by: float) -> Value:
    number = follow(holder, path)
    return put(holder, path, shifted(number, by)) if is_number(number) and by else holder


def shifted(number: Number, by: float) -> Number:
    if isinstance(number, int):
        return number + round(by)
    # In decimal, so that 0.1 moved by 0.2 is 0.3.
    step = Decimal(repr(by))
    if isinstance(number, float):
        return float(Decimal(repr(number)) + step) if real(number) == number else number
    return number + Fraction(step) if isinstance(number, Fraction) else number + step


def like(model: Value, number: float) -> Number:
    return shifted(type(model)(0) if is_number(model) else 0.0, number)
