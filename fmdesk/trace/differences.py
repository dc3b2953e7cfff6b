"""Finds each place where two aligned runs part: a branch, a value or an exception."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fmdesk.child.recording.codes import (
    BRANCH,
    CALL,
    EXCEPTION,
    KINDS,
    LINE,
    LOOP,
    RESET,
    RESUME,
    RETURN,
    UNBOUND,
    YIELD,
)
from fmdesk.diff.lines import source_lines
from fmdesk.trace.align import BOTH, ONLY_LEFT, ONLY_RIGHT, Alignment
from fmdesk.trace.answers import first_unequal_answer
from fmdesk.trace.heap import GLOBALS
from fmdesk.trace.recording import Recording
from fmdesk.trace.twins import Steps, Twins

_POSITIONS_BETWEEN_PAUSES = 1 << 13
_ALWAYS_COMPARED, _FREE_ITEMS, _ITEMS_PER_STEP = 200, 2_000_000, 10
_IDLE = re.compile(r"(continue|pass)\b")


@dataclass(frozen=True)
class Difference:
    kind: str
    """`branch`, `value` or `exception`."""
    position: int
    steps: Steps
    """The deciding step of each side, or where it waits."""
    side: int | None = None
    """The side that acts, when the other has no such step."""
    name: str = ""
    """For a value: the expression that differs. Empty for what is returned or yielded."""
    seen_at: Steps = (0, 0)
    """For a value: the steps that first show it."""


def differences(alignment: Alignment, pause: Callable[[], None] = lambda: None) -> Iterator[Difference]:
    """In the order they come to light. Something that already differs is not reported again."""
    if not all(map(len, alignment.recordings)):
        return
    answer = unequal_answer(alignment)
    for difference in _Scan(alignment).run(pause):
        if difference == answer:
            answer = None
        yield difference
    if answer:
        yield answer


def unequal_answer(alignment: Alignment) -> Difference | None:
    steps = first_unequal_answer(*alignment.recordings)
    if steps is None:
        return None
    return Difference("value", max(map(alignment.position_of, (0, 1), steps)), steps, seen_at=steps)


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


class _Scan:
    def __init__(self, alignment: Alignment) -> None:
        self._alignment, self._sides = alignment, alignment.sides
        self._recordings = alignment.recordings
        self._lines = [source_lines(recording.source) for recording in self._recordings]
        self._twins = Twins(*self._recordings)
        self._frames: tuple[dict[int, int], dict[int, int]] = ({}, {})
        """Each side's frames, to their partners."""
        self._stores, self._changes = [0, 0], [0, 0]
        """How many of each side's writes have been compared."""
        self._unequal: set[object] = set()
        self._names = [_variable_names(recording) for recording in self._recordings]
        self._ever_unequal: set[str] = set()
        """The names of variables that have differed."""
        self._items_compared = 0
        self._explained = False
        """Whether a difference already accounts for the stretch in which the sides are apart."""
        self._lone_branch: Difference | None = None

    def run(self, pause: Callable[[], None]) -> Iterator[Difference]:
        alignment = self._alignment
        left, right = self._recordings
        last = [-1 if recording.complete else len(recording) - 1 for recording in self._recordings]
        movers, codes = alignment.movers, left.codes
        for position, (mover, i, j) in enumerate(zip(movers, *alignment.steps, strict=True)):
            if not position % _POSITIONS_BETWEEN_PAUSES:
                pause()
            if mover == BOTH:
                kind = codes[i] % KINDS
                if kind in (CALL, RESUME):
                    ours, theirs = left.frame(i), right.frame(j)
                    self._frames[0][ours], self._frames[1][theirs] = theirs, ours
                yield from self._values(i, j)
                self._explained, self._lone_branch = False, None
                # Most lines lead both sides straight to the same next line, and so decide nothing.
                onward = position + 1 < len(movers) and movers[position + 1] == BOTH
                plain = kind == LINE and onward and codes[i + 1] % KINDS == LINE
                found = None if plain else self._together(position, (i, j))
            else:
                found = self._alone(position, (i, j), mover - 1)
            if found:
                self._explained = True
                yield found
            left_is_cut = i == last[0] and mover != ONLY_RIGHT
            if left_is_cut or (j == last[1] and mover != ONLY_LEFT):
                yield from self._cut_short(position, (i, j), 0 if left_is_cut else 1)
                return

    def _cut_short(self, position: int, steps: Steps, side: int) -> Iterator[Difference]:
        if self._recordings[1 - side].complete:
            if self._lone_branch and not self._explained:
                yield self._lone_branch
            yield Difference("exception", position, steps, side)

    def _together(self, position: int, steps: Steps) -> Difference | None:
        left, right = self._recordings
        kind = left.kind(steps[0])
        if kind == LINE:
            if left.site(steps[0]).kind not in (BRANCH, LOOP):
                return None
            taken = self._sides[0].block_taken(steps[0]), self._sides[1].block_taken(steps[1])
            differs = None not in taken and taken[0] != taken[1] and self._goes_on_differently(steps)
            # An `if` that was only rephrased goes on to the same statement, wherever that now stands.
            self._explained = None not in taken and taken[0] != taken[1]
            return Difference("branch", position, steps) if differs else None
        if kind in (RETURN, YIELD, EXCEPTION):
            frozen = [
                one.frozen(one.frame_bases[one.frame(step)], step)
                for one, step in zip((left, right), steps, strict=True)
            ]
            if not self._twins.equal(frozen[0], frozen[1], steps):
                return Difference(
                    "exception" if kind == EXCEPTION else "value", position, steps, seen_at=steps
                )
        return None

    def _goes_on_differently(self, steps: Steps) -> bool:
        if self._recordings[0].site(steps[0]).kind == LOOP:
            return True
        return self._next_deed(0, steps[0]) != self._next_deed(1, steps[1])

    def _next_deed(self, side: int, step: int) -> tuple[int, str]:
        """What follows a test, past a `continue` or more tests, as when one `if a and b` has become two."""
        recording, following = self._recordings[side], self._sides[side].following
        while (step := following[step]) >= 0 and recording.kind(step) == LINE:
            site = recording.site(step)
            text = self._lines[side][site.line - 1][site.column :].strip()
            if not (self._is_lone_branch(side, step) or _IDLE.match(text)):
                return LINE, text
        return recording.kind(step), ""

    def _is_lone_branch(self, side: int, step: int) -> bool:
        recording = self._recordings[side]
        return (
            recording.site(step).kind == BRANCH
            and self._sides[side].partners[recording.codes[step] // KINDS] < 0
        )

    def _alone(self, position: int, steps: Steps, side: int) -> Difference | None:
        recording, step = self._recordings[side], steps[side]
        if recording.frame(step) not in self._frames[side]:
            return None
        kind = recording.kind(step)
        if kind == EXCEPTION:
            passing_through = (
                recording.kind(step - 1) == EXCEPTION and recording.frame(step - 1) in self._frames[side]
            )
            return None if passing_through else Difference("exception", position, steps, side)
        if kind != LINE or self._explained:
            return None
        if self._sides[side].partners[recording.codes[step] // KINDS] >= 0:
            # A statement that both versions have, and only one runs. A test of one side's own led here.
            return self._lone_branch
        kind, own = recording.site(step).kind, self._sides[side]
        decides = kind == BRANCH or (kind == LOOP and not own.is_round_again(step))
        if decides and (own.block_taken(step) or not self._lone_branch):
            self._lone_branch = Difference("branch", position, steps, side)
        return None

    def _values(self, i: int, j: int) -> list[Difference]:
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
                yield self._value_difference(name, authors, steps)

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
                if name := self._twins.name(pair, steps):
                    yield self._value_difference(name, authors, steps)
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
                yield self._value_difference(name, authors, steps)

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

    def _value_difference(self, name: str, authors: list[int | None], seen_at: Steps) -> Difference:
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
        return Difference("value", position, (ours, theirs), side if None in authors else None, name, seen_at)
