"""Places inside values, and changed copies. Containers keep their type, and numbers keep theirs."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from fmdesk.geometry.numbers import is_number, real
from fmdesk.model.outcome import Call
from fmdesk.values.nodes import ABSENT, TUPLE, Node, Number, Value
from fmdesk.values.text import accessor

Path = tuple[Value, ...]
"""Keys and positions, from some value down to a part of it."""

WIDEST_SEARCHED = 64


class Found(NamedTuple):
    name: str
    """As a programmer would write it, such as `x['channels']`."""
    value: Value
    path: Path = ()
    """Within the arguments, starting with the argument's position."""


def parts(roots: Iterable[Found], depth: int) -> Iterator[Found]:
    """The values and the containers inside them, outermost first, each container once."""
    pending = deque((found, depth) for found in roots)
    seen: set[Node] = set()
    while pending:
        found, remaining = pending.popleft()
        node = found.value
        if not isinstance(node, Node):
            yield found
        elif node not in seen:
            seen.add(node)
            yield found
            if remaining and len(node.items) <= WIDEST_SEARCHED:
                pending.extend(
                    (Found(found.name + accessor(node, key), item, (*found.path, key)), remaining - 1)
                    for key, item in node.entries()
                    if node.keys or isinstance(item, Node)
                )


def follow(value: Value, path: Path) -> Value:
    for key in path:
        if not isinstance(value, Node):
            return ABSENT
        # Plain positions are most of the work on a large input.
        if type(key) is int and not value.keys and 0 <= key < len(items := value.items):
            value = items[key]
        else:
            value = value.get(key)
    return value


def as_record(call: Call) -> Node:
    """The arguments as one value, whose parts go by name or by position."""
    return Node(-1, TUPLE, TUPLE).fill([part.value for part in call], [part.name for part in call])


def as_call(record: Value, model: Call) -> Call:
    assert isinstance(record, Node)
    return tuple(replace(part, value=value) for part, value in zip(model, record.items, strict=True))


def part_of(call: Call, path: Path) -> Value:
    return follow(as_record(call), path)


def with_part(call: Call, path: Path, value: Value) -> Call:
    return as_call(put(as_record(call), path, value), call)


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
