"""Compares what two recordings write to their variables and containers, as they go along together."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

from fmdesk.child.recording.codes import (
    RESET,
    UNBOUND,
)
from fmdesk.trace.align import Alignment
from fmdesk.trace.heap import GLOBALS
from fmdesk.trace.recording import Recording
from fmdesk.trace.twins import Difference, Steps, Twins

_ALWAYS_COMPARED, _FREE_ITEMS, _ITEMS_PER_STEP = 200, 2_000_000, 10


class Writes:
    def __init__(
        self, alignment: Alignment, twins: Twins, frames: tuple[dict[int, int], dict[int, int]]
    ) -> None:
        """The caller keeps `frames` up to date: each side's, to their partners."""
        self._alignment, self._recordings = alignment, alignment.recordings
        self._twins, self._frames = twins, frames
        self._stores, self._changes = [0, 0], [0, 0]
        """How many of each side's writes have been compared."""
        self._unequal: set[object] = set()
        self._names = [_variable_names(recording) for recording in self._recordings]
        self._ever_unequal: set[str] = set()
        """The names of variables that have differed."""
        self._items_compared = 0
        # What the globals start with is no statement's doing, but changes to them must be followed.
        list(self._globals([0, 0], (0, 0)))

    def differences(self, i: int, j: int) -> list[Difference]:
        """In the writes that first show at these steps, or since the last call."""
        left, right = self._recordings
        found: list[Difference] = []
        stores = _fresh(self._stores, left.store_steps, right.store_steps, i, j)
        if stores and not self._same_stores(stores, (i, j)):
            found += self._variables(stores, (i, j))
        if changes := _fresh(self._changes, left.heap.steps, right.heap.steps, i, j):
            found += self._containers(changes, (i, j))
        return found

    def _same_stores(self, stores: list[range], steps: Steps) -> bool:
        """The usual case, told cheaply: both sides gave the same names equal values."""
        if len(stores[0]) != len(stores[1]):
            return False
        left, right = self._recordings
        for ours, theirs in zip(stores[0], stores[1], strict=True):
            name = self._names[0][left.store_variables[ours]]
            if name != self._names[1][right.store_variables[theirs]] or name in self._ever_unequal:
                return False
            if name and not self._twins.equal(left.stored[ours], right.stored[theirs], steps):
                return False
        return True

    def _variables(self, stores: list[range], steps: Steps) -> Iterator[Difference]:
        written: dict[tuple[int, str], list[int | None]] = {}
        for side, recording in enumerate(self._recordings):
            for store in stores[side]:
                frame, name = recording.owner(recording.store_variables[store])
                if name and frame in self._frames[side]:
                    key = (self._frames[1][frame] if side else frame, name)
                    written.setdefault(key, [None, None])[side] = recording.store_authors[store]
        for (frame, name), authors in written.items():
            values = []
            for recording, own, step in zip(
                self._recordings, (frame, self._frames[0][frame]), steps, strict=True
            ):
                names = recording.function(own).variables
                values.append(
                    recording.frozen(recording.frame_bases[own] + names.index(name), step)
                    if name in names
                    else UNBOUND
                )
            equal = UNBOUND in values or self._twins.equal(values[0], values[1], steps)
            if self._becomes_unequal((frame, name), equal):
                self._ever_unequal.add(name)
                yield self._value_difference(name, (values[0], values[1]), authors, steps)

    def _containers(self, changes: list[range], steps: Steps) -> Iterator[Difference]:
        heaps = [recording.heap for recording in self._recordings]
        if len(changes[0]) == len(changes[1]) and all(
            self._same_change(ours, theirs, steps) for ours, theirs in zip(*changes, strict=True)
        ):
            return
        touched: dict[tuple[int, int], list[int | None]] = {}
        for side, heap in enumerate(heaps):
            for oid, author in {heap.oids[change]: heap.authors[change] for change in changes[side]}.items():
                for pair in [(GLOBALS, GLOBALS)] if oid == GLOBALS else self._twins.of(side, oid):
                    touched.setdefault(pair, [None, None])[side] = author
        for pair, authors in touched.items():
            if pair == (GLOBALS, GLOBALS):
                yield from self._globals(authors, steps)
            elif self._can_afford(pair, steps) and self._becomes_unequal(
                pair, self._twins.contents_equal(pair, steps)
            ):
                if named := self._twins.name(pair, steps):
                    yield self._value_difference(*named, authors, steps)
                else:
                    self._twins.part(pair)

    def _can_afford(self, pair: tuple[int, int], steps: Steps) -> bool:
        """Comparing large containers whole at every change would take quadratic time."""
        size = max(one.heap.size(oid) for one, oid in zip(self._recordings, pair, strict=True))
        if size <= _ALWAYS_COMPARED:
            return True
        if pair in self._unequal or self._items_compared > _FREE_ITEMS + _ITEMS_PER_STEP * steps[0]:
            return False
        self._items_compared += size
        return True

    def _globals(self, authors: list[int | None], steps: Steps) -> Iterator[Difference]:
        ours, theirs = (_frozen_globals(one, step) for one, step in zip(self._recordings, steps, strict=True))
        for name in ours:
            if name in theirs and self._becomes_unequal(
                name, self._twins.equal(ours[name], theirs[name], steps)
            ):
                yield self._value_difference(name, (ours[name], theirs[name]), authors, steps)

    def _same_change(self, ours: int, theirs: int, steps: Steps) -> bool:
        left, right = (recording.heap for recording in self._recordings)
        pair = (left.oids[ours], right.oids[theirs])
        return (
            self._twins.of(0, pair[0]) == [pair] == self._twins.of(1, pair[1])
            and left.operations[ours] == right.operations[theirs] != RESET
            and left.indexes[ours] == right.indexes[theirs]
            and self._twins.equal(left.values[ours], right.values[theirs], steps)
            and self._twins.equal(left.key_of(ours), right.key_of(theirs), steps)
        )

    def _becomes_unequal(self, key: object, equal: bool) -> bool:
        new = not equal and key not in self._unequal
        (self._unequal.discard if equal else self._unequal.add)(key)
        return new

    def _value_difference(
        self, name: str, frozen: tuple[Any, Any], authors: list[int | None], seen_at: Steps
    ) -> Difference:
        position_of = self._alignment.position_of
        position, side = max(
            (position_of(side, step), side) for side, step in enumerate(authors) if step is not None
        )
        waiting = self._alignment.at(position)
        ours, theirs = (waiting[i] if authors[i] is None else authors[i] or 0 for i in (0, 1))
        recording, author = self._recordings[side], (ours, theirs)[side]
        if author < seen_at[side] and recording.depth(author + 1) > recording.depth(author):
            # The statement made calls first, and what went wrong in them comes before what it stores.
            position = position_of(side, seen_at[side])
        return Difference(
            "value", position, (ours, theirs), side if None in authors else None, name, seen_at, frozen
        )


def _variable_names(recording: Recording) -> list[str]:
    functions = recording.functions
    return [name for function in recording.frame_functions for name in functions[function].variables]


def _frozen_globals(recording: Recording, step: int) -> dict[str, Any]:
    values, names = recording.heap.contents(GLOBALS, step)
    return {name: value for name, value in zip(names, values, strict=False) if type(name) is str}


def _fresh(done: list[int], ours: Sequence[int], theirs: Sequence[int], i: int, j: int) -> list[range] | None:
    """Each side's writes up to its step that are not yet `done`, which they then are."""
    first, second = done
    if first < len(ours) and ours[first] <= i:
        done[0] = bisect_right(ours, i, first)
    if second < len(theirs) and theirs[second] <= j:
        done[1] = bisect_right(theirs, j, second)
    elif first == done[0]:
        return None
    return [range(first, done[0]), range(second, done[1])]
