"""Goes forwards through a heap's history, at a cost that follows the changes and not the sizes."""

import itertools
import operator
from bisect import bisect_right
from collections.abc import Hashable
from typing import Any

from fmdesk.child.recording.codes import RESET
from fmdesk.trace.heap import GONE, Heap, Moment, RecordedNode, apply
from fmdesk.trace.pages import SHORT_KEY
from fmdesk.values.nodes import ABSENT, LIST, TUPLE, Node, Opaque, Value


class Replay:
    """Moments at steps that never go back, for a search. A container is brought up to date, and not rebuilt.

    So each moment is good only until the next is made.
    """

    def __init__(self, heap: Heap) -> None:
        self.heap = heap
        self.read: set[int] = set()
        """The nodes whose contents the latest moment has shown."""
        self._followed: dict[int, _Followed] = {}

    def moment(self, step: int) -> Moment:
        self.read = set()
        return _ReplayedMoment(self, step)

    def followed(self, oid: int, step: int) -> "_Followed":
        self.read.add(oid)
        known = self._followed.get(oid)
        if known is None or not known.advance(step):
            known = self._followed[oid] = _Followed(self.heap, oid, step)
        return known


class _Followed:
    def __init__(self, heap: Heap, oid: int, step: int) -> None:
        self._heap, self._history = heap, heap.histories[oid]
        self._count = bisect_right(self._history.steps, step)
        self.items, self._keys = heap.slots(oid, step)
        self.gaps = sum(map(operator.is_, self.items, itertools.repeat(GONE)))
        self._places: dict[Hashable, int] = {}
        self._indexed = 0

    def advance(self, step: int) -> bool:
        """False if it has been replaced whole, and must be made again."""
        heap, count = self._heap, bisect_right(self._history.steps, step)
        for change in self._history.positions[self._count : count]:
            if heap.operations[change] == RESET:
                return False
            self.gaps += heap.values[change] is GONE
            apply(self.items, heap.operations[change], heap.indexes[change], heap.values[change])
        self._count = count
        return True

    def find(self, key: Hashable) -> Any:
        """The frozen item under a key, or GONE."""
        for place in range(self._indexed, len(self.items)):
            self._places[self._heap.pages.identity(self._keys[place])] = place
        self._indexed = len(self.items)
        return self.items[self._places[key]] if key in self._places else GONE


class _ReplayedMoment(Moment):
    def __init__(self, replay: Replay, step: int) -> None:
        super().__init__(replay.heap, step)
        self.replay = replay

    def contents(self, oid: int) -> tuple[list[Any], list[Any]]:
        self.replay.read.add(oid)
        if oid in self.heap.histories and self.heap.histories[oid].is_list:
            return self.replay.followed(oid, self.step).items, []
        return super().contents(oid)

    def _new_node(self, oid: int) -> Node:
        return _ReplayedNode(self, oid) if oid in self.heap.histories else super()._new_node(oid)


class _ReplayedNode(RecordedNode):
    """Tells its size, and looks a plain key up, without going through its items."""

    __slots__ = ("_at",)

    def __init__(self, moment: _ReplayedMoment, oid: int) -> None:
        super().__init__(moment, oid)
        self._at = moment

    @property
    def size(self) -> int:
        followed = self._at.replay.followed(self.oid, self._at.step)
        return len(followed.items) - followed.gaps

    def get(self, key: Value) -> Value:
        if self.kind == LIST or (plain := _plain_key(key)) is GONE:
            return super().get(key)
        frozen = self._at.replay.followed(self.oid, self._at.step).find(plain)
        return ABSENT if frozen is GONE else self._at.value(frozen)

    def has(self, key: Value) -> bool:
        return super().has(key) if _plain_key(key) is GONE else self.get(key) is not ABSENT


def _plain_key(key: Value) -> Hashable:
    """As `Pages.identity` has it, for an atom or a short tuple of atoms. Otherwise GONE."""
    if not isinstance(key, Node):
        return GONE if isinstance(key, Opaque) else key
    is_flat = key.kind == TUPLE and not any(isinstance(item, Node | Opaque) for item in key.items)
    return tuple(key.items) if is_flat and len(key.items) <= SHORT_KEY else GONE
