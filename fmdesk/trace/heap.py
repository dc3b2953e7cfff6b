"""The history of every container in a recording, and any of them as it was at any step."""

import itertools
import operator
import weakref
from array import array
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Hashable, Iterator, MutableSequence, Sequence
from typing import Any, NamedTuple, overload

from fmdesk.child.recording.codes import APPEND, DELETE, INSERT, PUT, REMOVE, RESET, ROTATE, SIFT, STORE
from fmdesk.model.cancellation import cancellable
from fmdesk.runner.decode import field_names, text
from fmdesk.trace.pages import Pages, is_reference, is_row, require
from fmdesk.values.nodes import DICT, LIST, PLAIN_NUMBERS, SET, TUPLE, LazyItems, Node, PlainRows, Value

GLOBALS = 0
"""The node that holds the subject's globals."""

GONE = object()
"""Keeps the place of a removed key, so that dicts and sets replay as lists do."""

_LEAST_SPACING = 512
_EAGER_ITEMS = 64


class Checkpoint(NamedTuple):
    changes: int
    """How many of the node's changes it includes."""
    items: list[Any]
    keys: list[Any]
    """Only ever appended to, and so shared between checkpoints."""


class History:
    """One node's changes, each as an operation on a list of frozen values."""

    __slots__ = ("checkpoints", "has_gaps", "is_list", "like", "live", "positions", "slots", "steps")

    def __init__(self, row: list[Any], items: list[Any], keys: list[Any]) -> None:
        self.is_list = row[0] == LIST
        self.like: Callable[[list[Any]], MutableSequence[Any]] = deque if row[1] == "deque" else list
        """What its changes are cheap to replay on."""
        self.positions = array("i")
        """Of its changes, among all the heap's."""
        self.steps = array("i")
        self.checkpoints = [Checkpoint(0, items, list(keys))]
        self.live: MutableSequence[Any] = self.like(items)
        self.slots: dict[Hashable, int] | None = None
        self.has_gaps = False


class Heap:
    def __init__(self) -> None:
        self.pages = Pages()
        self.row = self.pages.row
        self._birth_oids, self._birth_authors = array("i", [0]), array("i", [0])
        self.histories: dict[int, History] = {}
        # One entry for each change, in the order they were made.
        self.steps, self.authors, self.oids, self.operations = (array("i") for _ in range(4))
        self.indexes = array("q")
        self.values: list[Any] = []
        self._keys: dict[int, Any] = {}

    def add_nodes(self, pages: list[Any], births: "array[int]") -> None:
        for count, page in pages:
            self.pages.add(count, page)
        self._birth_oids.extend(births[::2])
        self._birth_authors.extend(births[1::2])

    def add_changes(self, rows: "array[int]", data: list[Any]) -> None:
        self.steps.extend(rows[::4])
        self.authors.extend(rows[1::4])
        self.oids.extend(rows[2::4])
        for step, oid, operation, key, value in zip(
            rows[::4], rows[2::4], rows[3::4], data[::2], data[1::2], strict=True
        ):
            history = self.histories.get(oid)
            if history is None:
                history = self.histories[oid] = History(self.row(oid), *self._initial(oid))
            history.positions.append(len(self.values))
            history.steps.append(step)
            if operation == APPEND and history.is_list:
                history.live.append(value)
                key = 0
            elif operation == RESET:
                kind = self.row(oid)[0]
                require(is_row([kind, "", value, key]))
                keys = list(value if kind == SET else key)
                history.checkpoints.append(Checkpoint(len(history.steps), value, keys))
                history.live, history.slots, key = history.like(value), None, 0
            else:
                if history.is_list == (operation in (PUT, REMOVE)):
                    raise ValueError("the change does not suit the container")
                if not history.is_list:
                    self._keys[len(self.values)] = key
                    operation, key, value = self._as_list_change(oid, history, operation, key, value)
                elif key < 0 and operation != INSERT:
                    # So that `xs[-1]` in one version and `xs[n - 1]` in another are the same change.
                    key += len(history.live)
                apply(history.live, operation, key, value)
            self.operations.append(operation)
            self.indexes.append(key)
            self.values.append(value)
            last = history.checkpoints[-1]
            if len(history.steps) - last.changes >= _LEAST_SPACING + len(history.live) // 8:
                history.checkpoints.append(Checkpoint(len(history.steps), list(history.live), last.keys))

    def size(self, oid: int) -> int:
        """How many places the node has in the end."""
        return len(self.histories[oid].live if oid in self.histories else self.row(oid)[2])

    def plain_row(self, frozen: Any) -> list[Any] | None:
        """What it refers to, if that is a list or a tuple of numbers which never changes, such as a point."""
        if not is_reference(frozen) or frozen[0] in self.histories:
            return None
        row = self.row(frozen[0])
        is_plain = row[0] == row[1] and row[0] in (LIST, TUPLE) and not row[3]
        return row if is_plain and PLAIN_NUMBERS.issuperset(map(type, row[2])) else None

    def birth(self, oid: int) -> int:
        """The step that first put the node within the recording's sight."""
        return self._birth_authors[bisect_right(self._birth_oids, oid, 1) - 1]

    def changes_to(self, oid: int) -> Sequence[int]:
        return self.histories[oid].positions if oid in self.histories else ()

    def key_of(self, change: int) -> Any:
        """The frozen key that a change to a dict, set or object is about."""
        return self._keys.get(change)

    def slots(self, oid: int, step: int) -> tuple[list[Any], list[Any]]:
        """Frozen items and keys at a step, with GONE for each removed key. They must not be changed."""
        history = self.histories.get(oid)
        if history is None:
            return self._initial(oid)
        count = bisect_right(history.steps, step)
        start = history.checkpoints[bisect_right(history.checkpoints, count, key=operator.itemgetter(0)) - 1]
        items = history.like(start.items)
        operations, indexes, values = self.operations, self.indexes, self.values
        for position in history.positions[start.changes : count]:
            if operations[position] == APPEND:
                items.append(values[position])
            else:
                apply(items, operations[position], indexes[position], values[position])
        return items if type(items) is list else list(items), start.keys

    def contents(self, oid: int, step: int) -> tuple[list[Any], list[Any]]:
        items, keys = self.slots(oid, step)
        keys = [] if self.row(oid)[0] == SET else keys if len(keys) == len(items) else keys[: len(items)]
        if oid in self.histories and self.histories[oid].has_gaps:
            present = list(map(operator.is_not, items, itertools.repeat(GONE)))
            return list(itertools.compress(items, present)), list(itertools.compress(keys, present))
        return items, keys

    def _initial(self, oid: int) -> tuple[list[Any], list[Any]]:
        kind, _, items, keys = self.row(oid)[:4]
        return items, items if kind == SET else keys

    def _as_list_change(
        self, oid: int, history: History, operation: int, key: Any, value: Any
    ) -> tuple[int, int, Any]:
        keys = history.checkpoints[-1].keys
        if history.slots is None:
            require(self.row(oid)[0] != TUPLE)
            history.slots = {self.pages.identity(one): slot for slot, one in enumerate(keys)}
        identity = self.pages.identity(key)
        if operation == REMOVE:
            history.has_gaps = True
            return STORE, history.slots.pop(identity), GONE
        if identity in history.slots:
            return STORE, history.slots[identity], value
        history.slots[identity] = len(keys)
        keys.append(key)
        return APPEND, 0, key if self.row(oid)[0] == SET else value


def apply(items: MutableSequence[Any], operation: int, index: int, value: Any) -> None:
    if operation == APPEND:
        items.append(value)
    elif operation == DELETE:
        del items[index]
    elif operation == INSERT:
        items.insert(index, value)
    elif operation == SIFT:
        _sift(items, index, value)
    elif operation != ROTATE:
        items[index] = value
    elif isinstance(items, deque):
        items.rotate(index)
    else:
        items[:] = [*items[-index:], *items[:-index]]


def _sift(heap: MutableSequence[Any], start: int, end: int) -> None:
    """Moves an item up from the last place, or down from the first. Those on its way shift by one."""
    item = heap[start]
    if start > end >= 0:
        while start > end:
            heap[start], start = heap[(start - 1) >> 1], (start - 1) >> 1
        heap[start] = item
        return
    while end > 0:
        item, heap[end], end = heap[end], item, (end - 1) >> 1
    heap[0] = item


class Moment:
    """The heap at one step. Nothing is rebuilt until it is looked at.

    A node holds its moment and its parts, but the moment holds no node. In a cycle, each copy of a long list
    would wait for the garbage collector, and the window would wait while it freed them all.
    """

    def __init__(self, heap: Heap, step: int) -> None:
        self.heap, self.step = heap, step
        self._nodes: dict[int, weakref.ref[Node]] = {}

    def value(self, frozen: Any) -> Value:
        if type(frozen) is list:
            is_node = len(frozen) == 1 and type(frozen[0]) is int
            return self.node(frozen[0]) if is_node else self.heap.pages.atom(frozen)
        value: Value = self.heap.pages.atom(frozen) if type(frozen) is dict else frozen
        return value

    def globals(self) -> dict[str, Value]:
        node = self.node(GLOBALS)
        return {str(name): value for name, value in zip(field_names(node.keys), node.items, strict=False)}

    def node(self, oid: int) -> Node:
        known = self._nodes.get(oid)
        node = known() if known else None
        if node is None:
            node = self._new_node(oid)
            self._nodes[oid] = weakref.ref(node)
        return node

    def _new_node(self, oid: int) -> Node:
        return RecordedNode(self, oid)

    def contents(self, oid: int) -> tuple[list[Any], list[Any]]:
        return self.heap.contents(oid, self.step)

    def values(self, frozen: list[Any]) -> Sequence[Value]:
        return list(map(self.value, frozen)) if len(frozen) <= _EAGER_ITEMS else _Values(self, frozen)


class RecordedNode(Node):
    __slots__ = ("__weakref__", "_moment")

    def __init__(self, moment: Moment, oid: int) -> None:
        kind, name = moment.heap.row(oid)[:2]
        super().__init__(oid, kind, text(name))
        self._moment: Moment | None = moment

    @property
    def items(self) -> Sequence[Value]:
        if self._moment:
            self._load(self._moment)
        return self._items

    @property
    def keys(self) -> Sequence[Value]:
        if self._moment:
            self._load(self._moment)
        return self._keys

    @property
    def attributes(self) -> Node | None:
        if self._moment:
            self._load(self._moment)
        return self._attributes

    def _load(self, moment: Moment) -> None:
        pages = moment.heap.pages
        if (viewed := pages.viewed(self.oid)) is not None:
            self.fill(self._seen_in(moment.node(viewed)))
        else:
            items, keys = map(moment.values, moment.contents(self.oid))
            self.fill(items, field_names(keys) if keys and self.kind != DICT else keys)
        if (holder := pages.attributes(self.oid)) is not None:
            self._attributes = moment.node(holder)
        self._moment = None

    def _seen_in(self, table: Node) -> Sequence[Value]:
        if self.type_name == "dict_items":
            return [Node(-1, TUPLE, TUPLE, list(entry)) for entry in table.entries()]
        return table.keys if self.type_name == "dict_keys" else table.items


class _Values(LazyItems):
    def __init__(self, moment: Moment, frozen: list[Any]) -> None:
        self._moment, self._frozen = moment, frozen
        self._held: set[Node] = set()

    def plain_rows(self) -> PlainRows | None:
        kinds, numbers, plain_row = set(), [], self._moment.heap.plain_row
        for frozen in cancellable(self._frozen):
            if not (row := plain_row(frozen)):
                return None
            kinds.add(row[0])
            numbers.append(tuple(row[2]))
        return PlainRows(kinds.pop(), numbers) if len(kinds) == 1 else None

    def __len__(self) -> int:
        return len(self._frozen)

    def __iter__(self) -> Iterator[Value]:
        return map(self._value, cancellable(self._frozen))

    @overload
    def __getitem__(self, index: int) -> Value: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Value]: ...
    def __getitem__(self, index: int | slice) -> Value | Sequence[Value]:
        if isinstance(index, slice):
            part = self._frozen[index]
            return list(map(self._value, part)) if len(part) <= _EAGER_ITEMS else _Values(self._moment, part)
        return self._value(self._frozen[index])

    def _value(self, frozen: Any) -> Value:
        value = frozen if type(frozen) is int else self._moment.value(frozen)
        if isinstance(value, RecordedNode):
            self._held.add(value)
        return value
