"""Smaller versions of an input, boldest first. The caller checks each against the pattern."""

import itertools
from collections.abc import Iterator

from fmdesk.geometry.paths import refilled
from fmdesk.repair.inputs.mutate import open_items, tidied
from fmdesk.repair.inputs.pattern import Pattern
from fmdesk.values.nodes import Node, Value


def smaller(value: Value, pattern: Pattern) -> Iterator[Value]:
    if isinstance(value, Node):
        pattern = pattern.variant_of(value) or pattern
    if isinstance(value, str):
        yield from (value[:start] + value[end:] for start, end in _cuts(len(value)))
    elif type(value) in (int, float) and isinstance(value, int | float) and pattern.numbers:
        simplest = max(pattern.lowest, min(0, pattern.highest))
        yield from _numbers(value, simplest) if abs(simplest) < 1e300 else ()
    elif isinstance(value, Node) and pattern.fields:
        order = sorted(
            range(len(value.items)), key=lambda position: not isinstance(value.items[position], Node)
        )
        for position in order:
            for part in smaller(value.items[position], pattern.fields[position]):
                yield refilled(
                    value, [*value.items[:position], part, *value.items[position + 1 :]], value.keys
                )
    elif isinstance(value, Node) and pattern.item:
        items, keys = open_items(value, pattern), list(value.keys)
        for start, end in _cuts(len(items)):
            yield tidied(value, pattern, items[:start] + items[end:], keys[:start] + keys[end:])
        # Some items only go together, such as the two ends of a spike.
        for pair in itertools.combinations(range(len(items) if len(items) <= 20 and not keys else 0), 2):
            yield tidied(
                value, pattern, [item for position, item in enumerate(items) if position not in pair]
            )
        # A ring's points keep their places: moving them gains nothing, and spoils the shape.
        for position in range(0 if pattern.closed or pattern.outline else len(items)):
            for part in smaller(items[position], pattern.item):
                yield tidied(value, pattern, [*items[:position], part, *items[position + 1 :]], keys)


def _cuts(length: int) -> Iterator[tuple[int, int]]:
    size = length
    while size:
        yield from ((start, start + size) for start in range(0, length - size + 1, size))
        size //= 2


def _numbers(value: int | float, simplest: int | float) -> Iterator[Value]:
    if isinstance(value, float):
        options = (float(simplest), float(round(value)), round(value, 1)) if abs(value) < 1e15 else ()
        yield from (one for one in options if (len(repr(one)), abs(one)) < (len(repr(value)), abs(value)))
        return
    distance = value - int(simplest)
    while distance:
        yield value - distance
        distance = distance // 2 if distance > 0 else -(-distance // 2)
