"""Compares values across two recordings. Containers compared once are twins, and are not compared again."""

from collections import defaultdict, deque
from typing import Any

from fmdesk.model.text import accessor
from fmdesk.model.values import LIST, OBJECT, TUPLE, Node, Value, same
from fmdesk.runner.decode import atom
from fmdesk.trace.recording import GLOBALS, Recording

Steps = tuple[int, int]
_MOST_SEARCHED = 3000


class Twins:
    def __init__(self, left: Recording, right: Recording) -> None:
        self._recordings = left, right
        self._pairs: set[tuple[int, int]] = set()
        self._of: tuple[dict[int, list[int]], dict[int, list[int]]] = (defaultdict(list), defaultdict(list))

    def of(self, side: int, oid: int) -> list[tuple[int, int]]:
        return [(other, oid) if side else (oid, other) for other in self._of[side].get(oid, ())]

    def equal(self, first: Any, second: Any, steps: Steps) -> bool:
        """For frozen values. Twins count as equal: a change to one is reported when it is made."""
        if type(first) is not list and type(second) is not list:
            return bool(first == second or (first != first and second != second))
        if not (_is_reference(first) and _is_reference(second)):
            return not (_is_reference(first) or _is_reference(second)) and same(atom(first), atom(second))
        return (first[0], second[0]) in self._pairs or self.contents_equal((first[0], second[0]), steps)

    def contents_equal(self, pair: tuple[int, int], steps: Steps) -> bool:
        left, right = self._recordings
        pending, equal = [pair], True
        self._join(pair)
        while pending:
            ours, theirs = pending.pop()
            rows = left.heap.row(ours), right.heap.row(theirs)
            items, keys = left.heap.contents(ours, steps[0])
            other_items, other_keys = right.heap.contents(theirs, steps[1])
            if rows[0][0] != rows[1][0] or (rows[0][0] == OBJECT and rows[0][1] != rows[1][1]):
                equal = False
            elif rows[0][0] in (LIST, TUPLE) or (keys and keys == other_keys and list not in map(type, keys)):
                equal &= len(items) == len(other_items)
                for first, second in zip(items, other_items, strict=False):
                    if not (_is_reference(first) and _is_reference(second)):
                        equal = equal and self.equal(first, second, steps)
                    elif (first[0], second[0]) not in self._pairs:
                        self._join((first[0], second[0]))
                        pending.append((first[0], second[0]))
            else:
                equal = equal and same(left.moment(steps[0]).node(ours), right.moment(steps[1]).node(theirs))
        return equal

    def name(self, pair: tuple[int, int], steps: Steps) -> tuple[str, Value, Value] | None:
        """An expression that leads to this pair on both sides, with its two values."""
        moments = [recording.moment(step) for recording, step in zip(self._recordings, steps, strict=True)]
        stacks = [
            recording.stack(step)[::-1][:50] for recording, step in zip(self._recordings, steps, strict=True)
        ]
        scopes = [
            [recording.variables(recording.frame(at), moment) for at in stack]
            + [dict(moment.node(GLOBALS).entries())]
            for recording, moment, stack in zip(self._recordings, moments, stacks, strict=True)
        ]
        pending = deque(
            (str(name), ours[name], theirs[name])
            for ours, theirs in zip(*scopes, strict=False)
            for name in ours
            if name in theirs
        )
        seen: set[tuple[int, int]] = set()
        while pending and len(seen) < _MOST_SEARCHED:
            name, first, second = pending.popleft()
            if isinstance(first, Node) and isinstance(second, Node) and (first.oid, second.oid) not in seen:
                if (first.oid, second.oid) == pair:
                    return name, first, second
                seen.add((first.oid, second.oid))
                for _, (key, item) in zip(
                    range(_MOST_SEARCHED - len(pending)), first.entries(), strict=False
                ):
                    if isinstance(item, Node):
                        pending.append((name + accessor(first, key), item, second.get(key)))
        return None

    def part(self, pair: tuple[int, int]) -> None:
        """Stop following changes to a pair."""
        self._of[0][pair[0]].remove(pair[1])
        self._of[1][pair[1]].remove(pair[0])

    def _join(self, pair: tuple[int, int]) -> None:
        if pair not in self._pairs:
            self._pairs.add(pair)
            if pair[0] in self._recordings[0].heap.histories or pair[1] in self._recordings[1].heap.histories:
                self._of[0][pair[0]].append(pair[1])
                self._of[1][pair[1]].append(pair[0])


def _is_reference(frozen: Any) -> bool:
    return type(frozen) is list and len(frozen) == 1
