"""Live values as flat JSON that keeps identity.

A value is a JSON atom, `[n]` for node n, or `[tag, ...]` for an atom that JSON lacks. A node is
`[kind, type name, items, keys]`, followed by a deque's bound or a default dict's factory. In an
instance of a subclass that place is always filled, and a reference to a node of its attributes may follow.

A long list of numeric rows, such as a ring, may be packed. Its rows are then one entry, `[ROWS, kind, width,
numbers]`, which stands for as many nodes as it has rows, and the list's items are `{"nodes": [n, ...]}`.
"""

import gc
import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import Any

from .layout import ATOM, LIST, OBJECT, SET, SMALL, TUPLE, VIEWS, Layout, layout_of
from .wire import Message

MOST_ITEMS = 2_000_000
ROWS, FEWEST_PACKED = "rows", 64
LONG_TEXT, _SHORT_ROW = 200, 16
_NO_KEYS: list[Any] = []
_CUT = ["opaque", "cut", "<too large to show>"]


def attributes_key(value: Any) -> int:
    """What `Freezer.oids` knows the node of a value's attributes by. No id is negative."""
    return -id(value)


class Freezer:
    follows_changes = False
    """Then attributes get a node even while there are none, and a dict view is followed by its dict."""

    def __init__(self, room: int = MOST_ITEMS, packs: bool = False) -> None:
        self._packs = packs
        self.nodes: list[list[Any]] = []
        self.oids: dict[int, int] = {}
        self.objects: list[Any] = []
        """By node number. Holding them keeps their ids from being reused."""
        self.room = room
        self._unread: list[tuple[int, Layout, list[Any]]] = []

    def freeze(self, value: Any) -> Any:
        frozen = self._refer(value)
        unread, refer = self._unread, self._refer
        while unread:
            oid, layout, node = unread.pop()
            value = self.objects[oid]
            items, keys = layout.read(value)
            if keys or layout.kind is SET:
                self.check_keys(oid, layout, items, keys)
            self.room -= len(items)
            if self.room < 0:
                items, keys = items[:100], keys[:100]
                node += [[*map(refer, items), _CUT], [*map(refer, keys), "..."] if keys else []]
            elif self._packs and not keys and len(items) >= FEWEST_PACKED and (packed := self._packed(items)):
                node += [packed, keys]
            else:
                node += [list(map(refer, items)), list(map(refer, keys)) if keys else keys]
            if layout.setting:
                node.append(refer(layout.setting(value)))
            elif self.follows_changes and layout.name in VIEWS and not layout.attributes:
                node += map(refer, gc.get_referents(value))  # The dict, which the view changes with.
            if layout.attributes and (self.follows_changes or layout.attributes(value)[0]):
                node[4:] = [node[4] if layout.setting else None, self._attributes(value, layout)]
        return frozen

    def _attributes(self, value: Any, layout: Layout) -> list[int]:
        assert layout.attributes
        oid = self.oids[attributes_key(value)] = len(self.objects)
        node: list[Any] = [OBJECT, layout.name]
        self.objects.append(None)
        self.nodes.append(node)
        node += [list(map(self._refer, parts)) for parts in layout.attributes(value)]
        return [oid]

    def check_keys(self, oid: int, layout: Layout, items: list[Any], keys: list[Any]) -> None:
        """A subclass's chance to look at the keys of a dict or the members of a set."""

    def long_text(self, text: str) -> Any:
        """A subclass's chance to send less of it."""
        return text

    def _packed(self, items: list[Any]) -> Message | None:
        """Every loop here runs in C, which makes it ten times faster than taking the rows one by one."""
        kind = type(items[0])
        if kind not in (list, tuple):
            return None
        ids = list(map(id, items))
        numbers = list(map(self.oids.get, ids))
        if None not in numbers:
            return {"nodes": numbers}
        unseen = map(operator.is_, numbers, itertools.repeat(None))
        fresh = dict(itertools.compress(zip(ids, items, strict=True), unseen))
        rows = list(fresh.values())
        block = row_block(kind.__name__, rows) if set(map(type, rows)) == {kind} else None
        if not block or len(block[3]) > self.room:
            return None
        self.room -= len(block[3])
        self.oids.update(zip(fresh, itertools.count(len(self.objects))))
        self.objects += rows
        self.nodes.append(block)
        return {"nodes": list(map(self.oids.__getitem__, ids))}

    def _refer(self, value: Any) -> Any:
        cls = type(value)
        if (cls is int and -SMALL < value < SMALL) or cls is float or cls is bool or value is None:
            return value
        if cls is str:
            return value if len(value) <= LONG_TEXT else self.long_text(value)
        oid = self.oids.get(id(value))
        if oid is None:
            if (cls is list or cls is tuple) and len(value) <= _SHORT_ROW and self.room >= _SHORT_ROW:
                # Most nodes are rows of numbers, such as points, which need none of what follows.
                for item in value:
                    if not (type(item) is float or (type(item) is int and -SMALL < item < SMALL)):
                        break
                else:
                    oid = self.oids[id(value)] = len(self.objects)
                    self.objects.append(value)
                    self.room -= len(value)
                    kind = LIST if cls is list else TUPLE
                    self.nodes.append([kind, kind, [*value], _NO_KEYS])
                    return [oid]
            layout = layout_of(cls)
            if layout.kind is ATOM:
                return layout.read(value)
            if self.room < 0:
                return _CUT
            oid = self.oids[id(value)] = len(self.objects)
            self.objects.append(value)
            node: list[Any] = [layout.kind, layout.name]
            self.nodes.append(node)
            self._unread.append((oid, layout, node))
        return [oid]


def row_block(kind: str, rows: Sequence[Sequence[Any]]) -> list[Any] | None:
    """None unless they are all of one small width, and hold only ordinary numbers."""
    widths = set(map(len, rows))
    if len(widths) != 1 or not 0 < min(widths) <= _SHORT_ROW:
        return None
    numbers = list(itertools.chain.from_iterable(rows))
    kinds = set(map(type, numbers))
    # A NaN in first place would hide the others from `min` and `max`, and so it is refused too.
    if not kinds <= {int, float} or (int in kinds and not -SMALL < min(numbers) <= max(numbers) < SMALL):
        return None
    return [ROWS, kind, widths.pop(), numbers]


def block_rows(block: list[Any]) -> Iterator[tuple[Any, ...]]:
    return zip(*[iter(block[3])] * block[2], strict=True)


def frozen_call(function: Any, args: Any, kwargs: dict[str, Any]) -> Message:
    freezer = Freezer(packs=True)
    named = zip(argument_names(function, len(args)), args, strict=True)
    arguments = [[name, freezer.freeze(value), False] for name, value in named]
    arguments += [[name, freezer.freeze(value), True] for name, value in kwargs.items()]
    return {"arguments": arguments, "nodes": freezer.nodes}


def argument_names(function: Any, count: int) -> list[str]:
    """Names for so many positional arguments."""
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    code = getattr(function, "__code__", None)
    declared = code.co_varnames[: code.co_argcount] if code else ()
    return [declared[i] if i < len(declared) else f"argument {i + 1}" for i in range(count)]
