"""Finds the items that one side's containers hold at the end, and the other's do not."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from fmdesk.child.recording.codes import STORE
from fmdesk.diff.values import counterparts
from fmdesk.trace.recording import Recording
from fmdesk.values.nodes import LIST, SET, TUPLE, Node, Value, same
from fmdesk.values.text import accessor, shown_entries

_ITEMS_BETWEEN_PAUSES = 1 << 10
_LONGEST_MATCHED = 500
"""Longer lists of one length are compared place by place, since matching their items costs too much."""


class Surplus(NamedTuple):
    """An item that one side's container holds at the end, and the other's does not."""

    side: int
    name: str
    holder: Node
    position: int
    other_holder: Node
    counterpart: Value
    by_place: bool
    """Whether the counterpart is what stands under the same key or index."""


def is_vacancy(recording: Recording, surplus: Surplus) -> bool:
    """A None that was never anything else makes nothing. What counts is the other side's filling it."""
    holder, heap = surplus.holder, recording.heap
    if (
        not (surplus.by_place and isinstance(surplus.counterpart, Node))
        or holder.items[surplus.position] is not None
    ):
        return False
    changes = heap.changes_to(holder.oid)
    return len(changes) < _LONGEST_MATCHED and not any(
        heap.operations[change] == STORE and heap.indexes[change] == surplus.position for change in changes
    )


def surpluses(
    recordings: Sequence[Recording],
    ends: list[dict[str, Value]],
    earliest: list[int],
    pause: Callable[[], None],
) -> Iterator[Surplus]:
    """Each container is compared once, under its first name: a variable that points into it adds nothing.

    The caller keeps `earliest` at the steps that a find must come before.
    """
    seen: tuple[set[int], set[int]] = (set(), set())
    shared = [name for name in ends[0] if name in ends[1]]
    looked_at = itertools.count()
    # The result last, so that a structure is named after the variable that holds it.
    for root in (*shared[1:], shared[0]):
        pending: list[tuple[str, Value, Value]] = [(root, ends[0][root], ends[1][root])]
        while pending:
            name, ours, theirs = pending.pop()
            if not (isinstance(ours, Node) and isinstance(theirs, Node) and _alike(ours, theirs)):
                continue
            if ours.oid in seen[0] or theirs.oid in seen[1]:
                continue
            seen[0].add(ours.oid)
            seen[1].add(theirs.oid)
            if all(map(_is_too_young, recordings, (ours, theirs), earliest)):
                continue
            table, inner = _is_table(recordings, ours, theirs), []
            for side, (holder, other) in enumerate(((ours, theirs), (theirs, ours))):
                by_place = table or bool(holder.keys)
                for position, key, item, counterpart in _against(holder, other, table):
                    if not next(looked_at) % _ITEMS_BETWEEN_PAUSES:
                        pause()
                    if not _alike(item, counterpart) and not same(item, counterpart):
                        _mark(item, seen[side])
                        path = name + (accessor(holder, key) if by_place else "")
                        yield Surplus(side, path, holder, position, other, counterpart, by_place)
                    elif side == 0 and isinstance(item, Node):
                        inner.append((name + accessor(holder, key), item, counterpart))
            # The first parts are mostly the oldest, and a find there spares looking at the rest.
            pending += reversed(inner)


def _is_too_young(recording: Recording, node: Node, earliest: int) -> bool:
    return recording.heap.birth(node.oid) >= earliest and not any(isinstance(x, Node) for x in node.items)


def _is_table(recordings: Sequence[Recording], ours: Node, theirs: Node) -> bool:
    """Lists of one length that were only ever written by index. Their places mean more than their order."""
    if ours.kind != LIST or len(ours.items) != len(theirs.items):
        return False
    if len(ours.items) > _LONGEST_MATCHED:
        return True
    operations = {
        one.heap.operations[change]
        for one, node in zip(recordings, (ours, theirs), strict=True)
        for change in one.heap.changes_to(node.oid)
    }
    return operations == {STORE}


def _against(holder: Node, other: Node, table: bool) -> Iterator[tuple[int, Value, Value, Value]]:
    places = {id(item): position for position, item in enumerate(holder.items)} if holder.kind == SET else {}
    for position, ((key, item), counterpart) in enumerate(
        zip(shown_entries(holder), other.items if table else counterparts(holder, other), strict=True)
    ):
        yield places.get(id(item), position), key, item, counterpart


def _alike(first: Value, second: Value) -> bool:
    """Containers that are worth comparing part by part. A point or a short record is one thing."""
    if not (isinstance(first, Node) and isinstance(second, Node)) or first.kind != second.kind:
        return False
    return first.kind != TUPLE or same(first, second) or any(isinstance(item, Node) for item in first.items)


def _mark(value: Value, seen: set[int]) -> None:
    pending = [value]
    while pending:
        node = pending.pop()
        if isinstance(node, Node) and node.oid not in seen:
            seen.add(node.oid)
            pending += node.items
