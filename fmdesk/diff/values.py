"""Which elements of a value differ from another value's."""

import functools
import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from fmdesk.diff.lines import changed_spans, chunks
from fmdesk.values.nodes import ABSENT, DICT, LIST, SET, TUPLE, Node, Value, are_comparable, order_key, same
from fmdesk.values.text import ELLIPSIS, brackets, shorten, shown_entries, value_text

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


def contrast(first: Value, second: Value, limit: int) -> tuple[str, str]:
    """Two values as texts of at most `limit` characters, cut so that the first part which differs shows."""
    texts = value_text(first, limit + 1), value_text(second, limit + 1)
    shown = shorten(texts[0], limit), shorten(texts[1], limit)
    if max(map(len, texts)) <= limit or same(first, second):
        return shown
    in_order = all(not isinstance(value, Node) or value.kind != DICT for value in (first, second))
    if in_order and _common_start(*texts) < limit // 2:
        return shown
    ours, theirs = _from_difference(first, second, limit)
    # What is alike at the start gives way, except for its first few characters.
    start, lead = _common_start(ours, theirs), limit // 3
    room = limit - lead // 2 - 1
    if start >= limit * 2 // 3 and max(len(ours), len(theirs)) > limit:
        start = min(start - lead, max(len(ours), len(theirs)) - room)
        ours, theirs = (text[: lead // 2] + ELLIPSIS + text[start:] for text in (ours, theirs))
    return shorten(ours, limit), shorten(theirs, limit)


def _common_start(first: Sequence[object], second: Sequence[object]) -> int:
    unequal = itertools.compress(itertools.count(), map(operator.ne, first, second))
    return next(unequal, min(len(first), len(second)))


def _first_unequal(first: Value, second: Value) -> tuple[int, int] | None:
    """The places, among their shown entries, at which two containers of one kind first differ."""
    if not (isinstance(first, Node) and isinstance(second, Node) and first.kind == second.kind):
        return None
    if not are_comparable(first.kind, first.type_name, second.type_name):
        return None
    if first.kind not in (LIST, TUPLE, SET):
        for place, theirs in enumerate(counterparts(first, second)):
            if not same(first.items[place], theirs):
                other = second.position(first.keys[place])
                return place, second.size if other is None else other
        for place, ours in enumerate(counterparts(second, first)):
            if ours is ABSENT:
                return first.size, place
    pairs = zip(shown_entries(first), shown_entries(second), strict=False)
    unequal = (at for at, (one, other) in enumerate(pairs) if not all(map(same, one, other)))
    place = next(unequal, min(first.size, second.size))
    return place, place


def _from_difference(first: Value, second: Value, limit: int, depth: int = _DEPTH) -> tuple[str, str]:
    """Texts that leave out the entries before the first difference. They are not yet cut to length."""
    places = _first_unequal(first, second) if depth else None
    if places is None or not (isinstance(first, Node) and isinstance(second, Node)):
        if isinstance(first, str | bytes) and isinstance(second, str | bytes):
            end = _common_start(first, second) + limit
            return repr(first[:end]), repr(second[:end])
        return value_text(first), value_text(second)
    rests = [
        list(itertools.islice(shown_entries(node), place, place + limit // 3 + 1))
        for node, place in zip((first, second), places, strict=True)
    ]
    items = [[value_text(item, limit) for _, item in rest] for rest in rests]
    if all(rests) and max(len(own[0]) for own in items) > limit // 2:
        items[0][0], items[1][0] = _from_difference(rests[0][0][1], rests[1][0][1], limit, depth - 1)
    texts = []
    for node, place, rest, own in zip((first, second), places, rests, items, strict=True):
        parts = [_label(node, key) + text for (key, _), text in zip(rest, own, strict=True)]
        opening, closing = brackets(node)
        texts.append(opening + ", ".join([ELLIPSIS] * bool(place) + parts) + closing)
    return texts[0], texts[1]


def _label(node: Node, key: Value) -> str:
    if not node.keys:
        return ""
    return f"{value_text(key, 200)}: " if node.kind == DICT else f"{key!s}="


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
    gap = _first_missing(value, nodes[0]) if equal else None
    yield Marked(opening, retyped or gap == 0)
    for before, position in itertools.pairwise([-1, *shown, len(entries)]):
        if position > before + 1:
            yield Marked(f", {ELLIPSIS}", gap in range(before + 1, position))
        if position == len(entries):
            break
        key, item = entries[position]
        if position:
            yield Marked(", ", position == gap)
        opposite = [theirs[position] for theirs in against]
        if value.keys:
            yield Marked(_label(value, key), any(item is ABSENT for item in opposite))
        yield from _pieces(item, opposite, depth - 1, equal_width, matched)
    yield Marked(closing, retyped or gap == len(entries))


def _first_missing(value: Node, other: Node) -> int:
    """Where the other has an element that this one lacks. The comma or bracket there is marked."""
    if value.kind not in (LIST, TUPLE):
        return value.size
    pairs = enumerate(zip(value.items, other.items, strict=False))
    return next((at for at, (ours, theirs) in pairs if not same(ours, theirs)), value.size)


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
