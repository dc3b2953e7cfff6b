"""A program's values as the application sees them: inert, and with identity kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

LIST, TUPLE, SET, DICT, OBJECT = "list", "tuple", "set", "dict", "object"
KINDS = (LIST, TUPLE, SET, DICT, OBJECT)


@dataclass(frozen=True, slots=True)
class Opaque:
    """A value that has no parts to look at, such as a function or a date."""

    type_name: str
    text: str


ABSENT = Opaque("absent", "(none)")
"""No value at all, as opposed to None."""


class Node:
    """A container or an instance. Two references to one object are one Node."""

    __slots__ = ("_items", "_keys", "kind", "oid", "type_name")

    def __init__(self, oid: int, kind: str, type_name: str) -> None:
        self.oid = oid
        self.kind = kind
        self.type_name = type_name
        self._items: Sequence[Value] = ()
        self._keys: Sequence[Value] = ()

    def fill(self, items: "Sequence[Value]", keys: "Sequence[Value]" = ()) -> "Node":
        """Set the contents. It is a second step because they may lead back to this node."""
        self._items, self._keys = items, keys
        return self

    @property
    def items(self) -> "Sequence[Value]":
        return self._items

    @property
    def keys(self) -> "Sequence[Value]":
        """A dict's keys, or the field names of an instance or a named tuple."""
        return self._keys

    def entries(self) -> "Iterator[tuple[Value, Value]]":
        """Each item with its key, or with its position where there are no keys."""
        return zip(self.keys, self.items, strict=True) if self.keys else enumerate(self.items)

    def position(self, key: "Value") -> int | None:
        """Where the item with this key or index is."""
        keys = self.keys
        if keys and (self.kind != TUPLE or isinstance(key, str)):
            if isinstance(key, Node):
                return next((i for i, own in enumerate(keys) if same(own, key)), None)
            return keys.index(key) if key in keys else None
        count = len(self.items)
        return key % count if isinstance(key, int) and -count <= key < count else None

    def get(self, key: "Value") -> "Value":
        position = self.position(key)
        return ABSENT if position is None else self.items[position]


Number: TypeAlias = int | float | Fraction | Decimal
Value: TypeAlias = bool | Number | complex | str | bytes | Opaque | Node | None


def same(first: Value, second: Value) -> bool:
    """Python's equality by structure, except that NaN equals NaN and cycles end."""
    if not (isinstance(first, Node) and isinstance(second, Node)):
        return first == second or (first != first and second != second)
    pending: list[tuple[Node, Node]] = [(first, second)]
    assumed: set[tuple[int, int]] = set()
    while pending:
        left, right = pending.pop()
        if left is right or (id(left), id(right)) in assumed:
            continue
        assumed.add((id(left), id(right)))
        if left.kind != right.kind or len(left.items) != len(right.items):
            return False
        if left.kind == OBJECT and left.type_name != right.type_name:
            return False
        for one, other in zip(_comparable(left), _comparable(right), strict=True):
            if isinstance(one, Node) and isinstance(other, Node):
                pending.append((one, other))
            elif not same(one, other):
                return False
    return True


def _comparable(node: Node) -> Sequence[Value]:
    if node.kind in (LIST, TUPLE):
        return node.items
    if node.kind == SET:
        return sorted(node.items, key=order_key)
    return [part for entry in sorted(node.entries(), key=lambda entry: order_key(entry[0])) for part in entry]


def order_key(value: Value, depth: int = 4) -> tuple[object, ...]:
    """A total order on values of mixed types, so that sets and dicts can be lined up."""
    if isinstance(value, Node):
        parts = [order_key(item, depth - 1) for item in value.items] if depth else []
        return (3, value.kind, tuple(sorted(parts) if value.kind == SET else parts))
    if isinstance(value, int | float | Fraction) and value == value:
        return (0, value)
    return (1, value) if isinstance(value, str) else (2, repr(value))
