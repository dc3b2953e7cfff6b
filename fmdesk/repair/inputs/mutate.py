"""Random changes to an input, drawn from the fixtures. The caller checks each against the pattern."""

import math
import random
import re
from collections.abc import Sequence
from fractions import Fraction

from fmdesk.geometry.numbers import is_number
from fmdesk.geometry.paths import copied, refilled
from fmdesk.repair.inputs.pattern import Pattern
from fmdesk.values.nodes import Node, Value, order_key

_PIECE = re.compile(r"\w+|(?:\.+|.)", re.DOTALL)
_MOST_PLACES = 200


def mutated(value: Value, pattern: Pattern, rng: random.Random) -> Value:
    if not pattern.samples:
        return value
    if rng.random() < 0.08:
        return copied(rng.choice(pattern.samples))
    if isinstance(value, bool):
        return not value
    if is_number(value) and pattern.numbers:
        return _number(value, pattern, rng)
    if isinstance(value, str) and pattern.template and pattern.template.accepts(value):
        place = rng.randrange(len(pattern.template.ranges))
        return pattern.template.with_number(value, place, rng.randint(*pattern.template.ranges[place]))
    if isinstance(value, str) and pattern.words:
        return rng.choice(pattern.words)
    if isinstance(value, Node) and (variant := pattern.variant_of(value)):
        return mutated(value, variant, rng) if rng.random() < 0.7 else copied(rng.choice(pattern.samples))
    if isinstance(value, str):
        if rng.random() < 0.5:
            return "".join(map(str, _resequenced(list(value), pattern.alphabet, rng)))
        # By words and signs, so that more of what comes out can still be parsed.
        spare = _PIECE.findall(rng.choice(pattern.strings))
        return "".join(map(str, _resequenced(_PIECE.findall(value), spare, rng, longest=6)))
    if isinstance(value, Node) and pattern.fields and len(value.items) == len(pattern.fields):
        # Containers hold most of what can vary.
        weights = [4 if isinstance(item, Node) else 1 for item in value.items]
        position = rng.choices(range(len(weights)), weights)[0]
        items = list(value.items)
        items[position] = mutated(items[position], pattern.fields[position], rng)
        return refilled(value, items, value.keys)
    if isinstance(value, Node) and pattern.item:
        return _collection(value, pattern, pattern.item, rng)
    return copied(rng.choice(pattern.samples))


def on_an_edge(value: Value, constants: Sequence[int], rng: random.Random) -> Value:
    """One whole number of the input is put at or next to another of its numbers, or one of the program's.

    Faults hide where two things are just equal, and chance alone seldom makes them so.
    """
    places: list[tuple[tuple[int, ...], Value]] = [((), value)]
    for path, part in places:
        if isinstance(part, Node) and len(places) < _MOST_PLACES:
            places += [((*path, at), item) for at, item in enumerate(part.items[:_MOST_PLACES])]
    numbers = [(path, part) for path, part in places if type(part) is int]
    if not numbers:
        return value
    (path, own), (_, one), (_, other) = rng.choices(numbers, k=3)
    known = rng.choice(constants) if constants and rng.random() < 0.5 else one or 1
    options = (
        one,
        known,
        -known,
        one + other,
        one - other,
        known // 2,
        known * rng.randint(2, 5),
        own - own % known,
        -own,
    )
    return _with(value, path, rng.choice(options) + rng.choice((0, 0, 0, 1, -1)))


def _with(value: Value, path: Sequence[int], new: Value) -> Value:
    if not (path and isinstance(value, Node)):
        return new
    items = list(value.items)
    items[path[0]] = _with(items[path[0]], path[1:], new)
    return refilled(value, items, value.keys)


def tidied(node: Node, pattern: Pattern, items: list[Value], keys: Sequence[Value] = ()) -> Node:
    """Put right what a change to a collection upsets: its order, and its closing item."""
    if pattern.sorted:
        items = sorted(items, key=order_key)
    elif pattern.sorted_field is not None and not keys:
        items = sorted(items, key=lambda item: order_key(_field(item, pattern.sorted_field or 0)))
    return refilled(node, [*items, copied(items[0])] if pattern.closed and items else items, keys)


def _field(record: Value, position: int) -> Value:
    return record.items[position] if isinstance(record, Node) and position < len(record.items) else None


def open_items(node: Node, pattern: Pattern) -> list[Value]:
    return list(node.items[:-1] if pattern.closed else node.items)


def _number(value: Value, pattern: Pattern, rng: random.Random) -> Value:
    low, high, choice = pattern.lowest, pattern.highest, rng.random()
    if choice < 0.25 or not isinstance(value, int | float | Fraction):
        known: Value = rng.choice([*pattern.numbers, low, high])
        return known
    if choice < 0.55:
        return value + rng.choice((-2, -1, -1, 1, 1, 2))
    finite = [number for number in (low, *pattern.numbers, high) if abs(number) != math.inf] or [0]
    low, high = Fraction(finite[0]), Fraction(finite[-1])
    if isinstance(value, int):
        # Small numbers are where the edges are, even in a wide range.
        top = int(high) if choice < 0.75 else min(int(high), int(low) + 2 ** rng.randint(1, 12))
        return rng.randint(int(low), max(int(low), top))
    drawable = max(abs(low), abs(high)) < 1e300
    number = low + (high - low) * Fraction(rng.randint(0, 64), 64) if drawable else Fraction(0)
    return number if isinstance(value, Fraction) else round(float(number), rng.choice((1, 2, 6)))


def _collection(node: Node, pattern: Pattern, item: Pattern, rng: random.Random) -> Value:
    items = open_items(node, pattern)
    if items and rng.random() < 0.4:
        position = rng.randrange(len(items))
        items[position] = mutated(items[position], item, rng)
        return tidied(node, pattern, items, node.keys)
    if not item.samples:
        return node
    if pattern.key and pattern.key.samples:
        entries = list(node.entries()) if node.keys else []
        if entries and rng.random() < 0.4:
            del entries[rng.randrange(len(entries))]
        else:
            key = mutated(rng.choice(pattern.key.samples), pattern.key, rng)
            entries.append((key, copied(rng.choice(item.samples))))
        return refilled(node, [value for _, value in entries], [key for key, _ in entries])
    spare = [rng.choice(item.samples), mutated(rng.choice(items or item.samples), item, rng)]
    if rng.random() < 0.1:  # A long way in one step: many faults need more items than any fixture has.
        more = [mutated(rng.choice(item.samples), item, rng) for _ in range(rng.randint(2, 6))]
        items += filter(item.accepts, more)
    items = list(map(copied, _resequenced(items, spare, rng)))
    for column in pattern.unique_fields:
        items = _renumbered(items, column, item.fields[column], rng)
    return tidied(node, pattern, items)


def _resequenced(
    items: list[Value], spare: Sequence[Value], rng: random.Random, longest: int = 3
) -> list[Value]:
    start = rng.randint(0, len(items))
    end = min(len(items), start + rng.choice((1, 1, 2, longest)))
    head, part, tail = items[:start], items[start:end], items[end:]
    new = [rng.choice(spare)] if spare else []
    return rng.choice(
        [
            [*head, *new, *part, *tail],
            [*head, *new, *tail],
            [*head, *tail],
            [*head, *part, *part, *tail],
            [*head, *part, *new, *part[::-1], *tail],
            [*head, *part[::-1], *tail],
            [*part, *tail, *head],
            [*head, *part * rng.randint(3, 4), *tail],
        ]
    )


def _renumbered(items: list[Value], column: int, field: Pattern, rng: random.Random) -> list[Value]:
    """Give a copied record an id of its own."""
    taken, result = set(), []
    for item in items:
        if isinstance(item, Node) and column < len(item.items):
            parts = list(item.items)
            for _ in range(8):
                if order_key(parts[column]) in taken:
                    parts[column] = mutated(rng.choice(field.samples), field, rng)
            taken.add(order_key(parts[column]))
            item = refilled(item, parts, item.keys)
        result.append(item)
    return result
