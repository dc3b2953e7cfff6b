"""Compares values across two recordings, and names a place where the two part.

Containers that were compared once are twins, and are not compared again.
"""

import itertools
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from fmdesk.model.cancellation import cancellable
from fmdesk.trace.pages import Pages, is_reference
from fmdesk.trace.recording import Recording
from fmdesk.values.nodes import LIST, TUPLE, Node, Value, are_comparable, same
from fmdesk.values.text import accessor

Steps = tuple[int, int]
_MOST_FRAMES = 50
# Every search for a name may look at a few containers. Longer ones draw on one shared allowance.
_SHORT_SEARCH, _LONG_SEARCH, _ALLOWANCE = 40, 3000, 30_000


class Twins:
    def __init__(self, left: Recording, right: Recording) -> None:
        self._recordings = left, right
        self._allowance = _ALLOWANCE
        self._pairs: set[tuple[int, int]] = set()
        self._fresh: tuple[Steps, set[tuple[int, int]]] = ((-1, -1), set())
        """Pairs that became twins at these steps while unequal. Nothing has reported them yet."""
        self._of: tuple[dict[int, list[int]], dict[int, list[int]]] = (defaultdict(list), defaultdict(list))

    def of(self, side: int, oid: int) -> list[tuple[int, int]]:
        return [(other, oid) if side else (oid, other) for other in self._of[side].get(oid, ())]

    def equal(self, first: Any, second: Any, steps: Steps) -> bool:
        """For frozen values. Twins count as equal: a change to one is reported when it is made."""
        if type(first) is not list and type(second) is not list:
            return bool(first == second or (first != first and second != second))
        if not (is_reference(first) and is_reference(second)):
            if is_reference(first) or is_reference(second):
                return False
            left, right = (recording.heap.pages for recording in self._recordings)
            return same(left.atom(first), right.atom(second))
        pair = (first[0], second[0])
        if pair in self._pairs:
            return not self._is_fresh(pair, steps)
        if self.contents_equal(pair, steps):
            return True
        if self._fresh[0] != steps:
            self._fresh = (steps, set())
        self._fresh[1].add(pair)
        return False

    def contents_equal(self, pair: tuple[int, int], steps: Steps) -> bool:
        left, right = self._recordings
        pending, equal = [pair], True
        self._join(pair)
        room = _ALLOWANCE + left.heap.pages.count + right.heap.pages.count
        while pending:
            if (room := room - 1) < 0:
                # Two cycles of different lengths pair each node of one with each of the other.
                return same(left.moment(steps[0]).node(pair[0]), right.moment(steps[1]).node(pair[1]))
            ours, theirs = pending.pop()
            rows = left.heap.row(ours), right.heap.row(theirs)
            if len(rows[0]) > 4 and len(rows[1]) > 4:
                if left.heap.pages.viewed(ours) or right.heap.pages.viewed(theirs):
                    equal = equal and same(
                        left.moment(steps[0]).node(ours), right.moment(steps[1]).node(theirs)
                    )
                    continue
                self._join_attributes(ours, theirs, steps)
            unchanged = ours not in left.heap.histories and theirs not in right.heap.histories
            if unchanged and rows[0] == rows[1] and not rows[0][3] and list not in map(type, rows[0][2]):
                continue  # Most nodes are rows of atoms, such as points.
            items, keys = left.heap.contents(ours, steps[0])
            other_items, other_keys = right.heap.contents(theirs, steps[1])
            if rows[0][0] != rows[1][0] or not are_comparable(rows[0][0], rows[0][1], rows[1][1]):
                equal = False
            elif rows[0][0] in (LIST, TUPLE) or (keys and keys == other_keys and list not in map(type, keys)):
                equal &= len(items) == len(other_items)
                for first, second in zip(cancellable(items), other_items, strict=False):
                    if not (is_reference(first) and is_reference(second)):
                        equal = equal and self.equal(first, second, steps)
                    elif (first[0], second[0]) not in self._pairs:
                        # Equal points never part, and there are too many to keep track of.
                        if not (row := left.heap.plain_row(first)) or row != right.heap.plain_row(second):
                            self._join((first[0], second[0]))
                            pending.append((first[0], second[0]))
                    elif self._is_fresh((first[0], second[0]), steps):
                        equal = False
            else:
                equal = equal and same(left.moment(steps[0]).node(ours), right.moment(steps[1]).node(theirs))
        return equal

    def _join_attributes(self, ours: int, theirs: int, steps: Steps) -> None:
        """They have no say in equality, but a change to them is followed."""
        first, second = map(Pages.attributes, (one.heap.pages for one in self._recordings), (ours, theirs))
        if first is not None and second is not None and (first, second) not in self._pairs:
            self.contents_equal((first, second), steps)

    def name(self, pair: tuple[int, int], steps: Steps) -> tuple[str, tuple[Any, Any]] | None:
        """An expression that leads to this pair on both sides, from as near the running call as can be.

        With it go the frozen values that it names: for a pair of attributes, their owners.
        """
        room = _SHORT_SEARCH + min(_LONG_SEARCH, max(0, self._allowance))
        seen: set[tuple[int, int]] = set()
        scopes = (_scopes(one, step) for one, step in zip(self._recordings, steps, strict=True))
        for ours, theirs in zip(*scopes, strict=False):
            pending: deque[tuple[str, Value, Value]] = deque(
                (name, ours[name], theirs[name]) for name in ours if name in theirs
            )
            while pending:
                name, first, second = pending.popleft()
                if not (isinstance(first, Node) and isinstance(second, Node)):
                    continue
                held = [(first, second), (first.attributes or first, second.attributes or second)]
                if pair in [(one.oid, other.oid) for one, other in held]:
                    return name, ([first.oid], [second.oid])
                if room > 0 and (first.oid, second.oid) not in seen:
                    seen.add((first.oid, second.oid))
                    parts = [
                        (name + accessor(first, key), item, second.get(key))
                        for key, item in itertools.islice(first.entries(), room)
                        if isinstance(item, Node)
                    ]
                    if first.attributes and second.attributes:
                        parts.append((name, first.attributes, second.attributes))
                    pending += parts
                    room -= 1 + len(parts)
                    self._allowance -= 1 + len(parts)
        return None

    def part(self, pair: tuple[int, int]) -> None:
        """Stop following changes to a pair."""
        self._of[0][pair[0]].remove(pair[1])
        self._of[1][pair[1]].remove(pair[0])

    def _is_fresh(self, pair: tuple[int, int], steps: Steps) -> bool:
        return steps == self._fresh[0] and pair in self._fresh[1]

    def _join(self, pair: tuple[int, int]) -> None:
        if pair not in self._pairs:
            self._pairs.add(pair)
            if pair[0] in self._recordings[0].heap.histories or pair[1] in self._recordings[1].heap.histories:
                self._of[0][pair[0]].append(pair[1])
                self._of[1][pair[1]].append(pair[0])


def _scopes(recording: Recording, step: int) -> Iterator[dict[str, Value]]:
    """The running call's variables, the globals, and then the callers'."""
    moment = recording.moment(step)
    yield recording.variables(recording.frame(step), moment)
    yield moment.globals()
    for at in recording.stack(step)[-2:-_MOST_FRAMES:-1]:
        yield recording.variables(recording.frame(at), moment)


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
    frozen: tuple[Any, Any] = field(default=(None, None), compare=False)
    """For a value with a name: what that name holds on each side."""
