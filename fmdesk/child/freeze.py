"""Live values as flat JSON that keeps identity.

A value is a JSON atom, `[n]` for node n, or `[tag, ...]` for an atom that JSON lacks. A node is
`[kind, type name, items, keys]`, followed by a deque's bound or a default dict's factory.
"""

from typing import Any

from .layout import ATOM, LIST, SET, SMALL, TUPLE, Layout, layout_of
from .wire import Message

MOST_ITEMS = 2_000_000
_SHORT_ROW = 16
_NO_KEYS: list[Any] = []
_CUT = ["opaque", "cut", "<too large to show>"]


class Freezer:
    def __init__(self, room: int = MOST_ITEMS) -> None:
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
            else:
                node += [list(map(refer, items)), list(map(refer, keys)) if keys else keys]
            if layout.setting:
                node.append(refer(layout.setting(value)))
        return frozen

    def check_keys(self, oid: int, layout: Layout, items: list[Any], keys: list[Any]) -> None:
        """A subclass's chance to look at the keys of a dict or the members of a set."""

    def _refer(self, value: Any) -> Any:
        cls = type(value)
        if (
            (cls is int and -SMALL < value < SMALL)
            or cls is str
            or cls is float
            or cls is bool
            or value is None
        ):
            return value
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


def frozen_call(function: Any, args: Any, kwargs: dict[str, Any]) -> Message:
    freezer = Freezer()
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
