"""Which elements of a value differ from another value's."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from fmdesk.diff.lines import changed_spans, chunks
from fmdesk.values.nodes import ABSENT, DICT, LIST, SET, TUPLE, Node, Value, order_key, same
from fmdesk.values.text import ELLIPSIS, brackets, shown_entries, value_text

_DEPTH = 12
_KEPT_EQUAL = 40
_WIDTH = 2000
_EQUAL_WIDTHS = (_WIDTH, 60)


class Marked(NamedTuple):
    text: str
    differs: bool


class _Matched(NamedTuple):
    entries: list[tuple[Value, Value]]
    against: list[list[Value]]
    shown: list[int]
    equal: bool


def counterparts(value: Node, other: Node) -> list[Value]:
    """For each shown entry of `value`, the item of `other` that it stands against, or ABSENT."""
    entries = list(shown_entries(value))
    if value.kind not in (LIST, TUPLE):
        side = 1 if value.kind == SET else 0
        theirs: dict[object, list[tuple[Value, Value]]] = {}
        for entry in other.entries():
            theirs.setdefault(order_key(entry[side]), []).append(entry)
        return [
            next(
                (them[1] for them in theirs.get(order_key(ours[side]), ()) if same(them[side], ours[side])),
                ABSENT,
            )
            for ours in entries
        ]
    shared = functools.cache(functools.partial(value_text, limit=500))
    left, right = (
        [shared(item) if isinstance(item, Node) else value_text(item, 500) for item in node.items]
        for node in (value, other)
    )
    found: list[Value] = []
    for chunk in chunks(left, right, budget=250_000):
        paired = [other.items[j] for j in chunk.right[: len(chunk.left)]]
        found += [*paired, *[ABSENT] * (len(chunk.left) - len(paired))]
    in_place = sum(one == two for one, two in zip(left, right, strict=False))
    if len(left) == len(right) and in_place >= sum(map(same, value.items, found)):
        return list(other.items)
    return found


def marked_text(value: Value, others: Sequence[Value], limit: int = 4000) -> list[Marked]:
    """The value's text in pieces, marked where it differs from any of the others."""
    matched = functools.cache(_matched)  # A value may hold one long part many times.
    # Equal parts shrink until the differences after them fit.
    for width in _EQUAL_WIDTHS:
        pieces, length = [], 0
        for piece in _pieces(value, others, _DEPTH, width, matched):
            pieces.append(piece)
            length += len(piece.text)
            if length > limit:
                break
        else:
            return pieces
        if not others or all(same(value, other) for other in others):
            break
    return [*pieces, Marked(ELLIPSIS, False)]


def _matched(value: Node, *others: Node) -> _Matched:
    entries, against = list(shown_entries(value)), [counterparts(value, other) for other in others]
    equal = [all(same(item, theirs[i]) for theirs in against) for i, (_, item) in enumerate(entries)]
    shown = [
        position
        for position in range(len(entries))
        # In a long value, only the neighbourhood of a difference is spelled out.
        if len(entries) <= _KEPT_EQUAL or position <= 2 or not all(equal[position - 2 : position + 3])
    ]
    return _Matched(entries, against, shown, all(equal))


def _pieces(
    value: Value, others: Sequence[Value], depth: int, equal_width: int, matched: Callable[..., _Matched]
) -> Iterator[Marked]:
    others = [other for other in others if not same(value, other)]
    if isinstance(value, str) and len(others) == 1 and isinstance(others[0], str) and len(value) > 24:
        yield from _string_pieces(repr(value), repr(others[0]))
        return
    nodes = [other for other in others if isinstance(other, Node)]
    if not (isinstance(value, Node) and others and depth and len(nodes) == len(others)) or not all(
        _alike(value, other) for other in nodes
    ):
        yield Marked(value_text(value, _WIDTH if others else equal_width), bool(others))
        return
    opening, closing = brackets(value)
    retyped = any(other.kind != value.kind for other in nodes)
    entries, against, shown, equal = matched(value, *nodes)
    yield Marked(opening, retyped)
    for before, position in itertools.pairwise([-1, *shown, len(entries)]):
        if position > before + 1:
            yield Marked(f", {ELLIPSIS}", False)
        if position == len(entries):
            break
        key, item = entries[position]
        if position:
            yield Marked(", ", False)
        opposite = [theirs[position] for theirs in against]
        if value.keys:
            name = f"{value_text(key, 200)}: " if value.kind == DICT else f"{key!s}="
            yield Marked(name, any(item is ABSENT for item in opposite))
        yield from _pieces(item, opposite, depth - 1, equal_width, matched)
    # A closing bracket that comes too soon is the only place to show a missing element.
    yield Marked(closing, retyped or equal)


def _alike(value: Node, other: Node) -> bool:
    return value.kind == other.kind or {value.kind, other.kind} == {LIST, TUPLE}


def _string_pieces(text: str, other: str) -> Iterator[Marked]:
    position = 0
    for start, end in changed_spans(text, other)[0]:
        start, end = max(start, position), max(end, start + 1)
        yield Marked(_abridged(text[position:start]), False)
        yield Marked(text[start:end], True)
        position = end
    yield Marked(_abridged(text[position:]), False)


def _abridged(text: str) -> str:
    return text if len(text) <= 200 else f"{text[:80]}{ELLIPSIS}{text[-80:]}"
