"""A program's values as the application sees them: inert, and with identity kept."""

import zlib
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

LIST, TUPLE, SET, DICT, OBJECT = "list", "tuple", "set", "dict", "object"
KINDS = (LIST, TUPLE, SET, DICT, OBJECT)
PLAIN_NUMBERS = frozenset((int, float))

_ORDERED, _NO_LISTS = "OrderedDict", frozenset(("deque", "bytearray", "array"))
_ORDERED_ITEMS = 64
_SHORT_ROW = 8
_WORTH_REMEMBERING = 200
"""A comparison of more items than this is not made twice, since a value may hold one part a million times."""


@dataclass(frozen=True, slots=True)
class Opaque:
    """A value that has no parts to look at, such as a function or a date."""

    type_name: str
    text: str


ABSENT = Opaque("absent", "(none)")
"""No value at all, as opposed to None."""


class Node:
    """A container or an instance. Two references to one object are one Node."""

    __slots__ = ("_attributes", "_items", "_keys", "_known", "kind", "oid", "type_name")

    def __init__(self, oid: int, kind: str, type_name: str, items: "Sequence[Value]" = ()) -> None:
        self.oid = oid
        self.kind = kind
        self.type_name = type_name
        self._items = items
        self._keys: Sequence[Value] = ()
        self._attributes: Node | None = None
        self._known: _Known | None = None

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

    @property
    def size(self) -> int:
        return len(self.items)

    @property
    def attributes(self) -> "Node | None":
        """What an instance of a subclass of a built-in type holds beside its items. Equality ignores it."""
        return self._attributes

    def set_attributes(self, holder: "Node | None") -> None:
        self._attributes = holder

    def attribute(self, name: str) -> "Value":
        found = self.get(name) if self.kind in (OBJECT, TUPLE) else ABSENT
        return self.attributes.get(name) if found is ABSENT and self.attributes else found

    def has(self, key: "Value") -> bool:
        """Whether a dict has this key, or a set this member."""
        return any(same(own, key) for own in (self.items if self.kind == SET else self.keys))

    def entries(self) -> "Iterator[tuple[Value, Value]]":
        """Each item with its key, or with its position where there are no keys."""
        return zip(self.keys, self.items, strict=True) if self.keys else enumerate(self.items)

    @property
    def known(self) -> "_Known":
        if self._known is None:
            self._known = _Known()
        return self._known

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


class Block:
    """Rows of plain numbers that are of one kind and width, such as vertices, each under its oid.

    A row gets its Node only when it is first looked at.
    """

    def __init__(self, kind: str, width: int) -> None:
        self.kind, self.width = kind, width
        self.rows: dict[int, tuple[Any, ...]] = {}
        self.made: dict[int, Node] = {}

    def node(self, oid: int) -> Node:
        made = self.made
        return made.get(oid) or made.setdefault(oid, Node(oid, self.kind, self.kind, list(self.rows[oid])))


class PlainRows(NamedTuple):
    kind: str
    numbers: list[tuple[Any, ...]]


class LazyItems(Sequence["Value"]):
    """The items of a long list. Each gets its Node only when it is looked at."""

    @abstractmethod
    def plain_rows(self) -> PlainRows | None:
        """For bulk work, if all are lists, or all tuples, of plain numbers. It makes no nodes."""


class Rows(LazyItems):
    """Those that are all in one block."""

    def __init__(self, block: Block, oids: Sequence[int]) -> None:
        """Raises KeyError if one is not in the block."""
        self.block, self.oids = block, oids
        self.numbers = list(map(block.rows.__getitem__, oids))

    def plain_rows(self) -> PlainRows:
        return PlainRows(self.block.kind, self.numbers)

    def __len__(self) -> int:
        return len(self.oids)

    def __getitem__(self, at: Any) -> Any:
        return (
            list(map(self.block.node, self.oids[at])) if type(at) is slice else self.block.node(self.oids[at])
        )

    def __iter__(self) -> Iterator[Node]:
        return map(self.block.node, self.oids)


class _Known:
    """What has been worked out about a node. It holds no node of another value, and so keeps none alive."""

    __slots__ = ("fingerprints", "like", "ordered", "unlike")

    def __init__(self) -> None:
        self.like = object()
        """A token that is shared by nodes which were found equal."""
        self.unlike: object = None
        """The token of the last node that was found unequal."""
        self.ordered: Sequence[Value] | None = None
        self.fingerprints: dict[int, int] = {}


Number: TypeAlias = int | float | Fraction | Decimal
Value: TypeAlias = bool | Number | complex | str | bytes | Opaque | Node | None


def same(first: Value, second: Value) -> bool:
    """Python's equality by structure, except that NaN equals NaN and cycles end."""
    if not (isinstance(first, Node) and isinstance(second, Node)):
        return first == second or (first != first and second != second)
    # Each pair is listed with the place of the one that holds it. Nodes taken for equal are merged, which
    # keeps the work linear: two cycles of different lengths hold far more pairs than nodes.
    pairs, pending, work = [(first, second, -1)], [0], 0
    merged: dict[Node, Node] = {}
    glanced: set[Node] = set()
    while pending:
        left, right, _ = pairs[place := pending.pop()]
        ours = _leader(left, merged) if left in merged else left
        theirs = _leader(right, merged) if right in merged else right
        known = left._known and right._known
        if ours is theirs or (known and left.known.like is known.like):
            continue
        merged[ours] = theirs
        equal = left.kind == right.kind and len(left.items) == len(right.items)
        equal = equal and are_comparable(left.kind, left.type_name, right.type_name)
        # Two ordered dicts differ by their order, though each equals a plain dict in any order.
        parts = _in_own_order if left.type_name == right.type_name == _ORDERED else ordered_parts
        if equal := equal and not (known and left.known.unlike is known.like):
            work += len(left.items)
            in_bulk = _are_equal_rows(left.items, right.items) if left.kind in (LIST, TUPLE) else None
            equal = in_bulk is not False
            for one, other in zip(parts(left), parts(right), strict=True) if in_bulk is None else ():
                if isinstance(one, Node) and isinstance(other, Node):
                    # Most nodes are rows of atoms, such as points, which Python compares far faster.
                    if one.type_name == other.type_name and one.kind in (LIST, TUPLE) and one not in glanced:
                        glanced.add(one)
                        if len(one.items) <= _SHORT_ROW and one.items == other.items:
                            continue
                    pending.append(len(pairs))
                    pairs.append((one, other, place))
                elif not (one == other or (one != one and other != other)):
                    equal = False
                    break
        if not equal:
            while place >= 0 and work > _WORTH_REMEMBERING:
                left, right, place = pairs[place]
                left.known.unlike = right.known.like
            return False
    for node in list(merged) if work > _WORTH_REMEMBERING else ():
        node.known.like = _leader(node, merged).known.like
    return True


def _are_equal_rows(left: Sequence[Value], right: Sequence[Value]) -> bool | None:
    """None unless both are long lists of plain rows. They have one length."""
    if type(left) is list or not (isinstance(left, LazyItems) and isinstance(right, LazyItems)):
        return None
    if not ((ours := left.plain_rows()) and (theirs := right.plain_rows())):
        return None
    return ours.kind == theirs.kind and (
        ours.numbers == theirs.numbers
        or all(
            one == other or (len(one) == len(other) and all(map(same, one, other)))
            for one, other in zip(ours.numbers, theirs.numbers, strict=True)
        )
    )


def are_comparable(kind: str, name: str, other_name: str) -> bool:
    """Whether two nodes of one kind, with these type names, can be equal. A deque never equals a list."""
    return name == other_name or (kind != OBJECT and _NO_LISTS.isdisjoint((name, other_name)))


def _in_own_order(node: Node) -> "Sequence[Value]":
    return [part for entry in node.entries() for part in entry]


def _leader(node: Node, merged: dict[Node, Node]) -> Node:
    while node in merged:
        parent = merged[node]
        merged[node] = node = merged.get(parent, parent)
    return node


def ordered_parts(node: Node) -> Sequence[Value]:
    """Its items, in an order that equal nodes share. In a dict or an instance each follows its key."""
    if node.kind in (LIST, TUPLE):
        return node.items
    if node._known and node._known.ordered is not None:
        return node._known.ordered
    if node.kind == SET:
        parts = sorted(node.items, key=order_key)
    else:
        parts = [
            part for entry in sorted(node.entries(), key=lambda one: order_key(one[0])) for part in entry
        ]
    if len(parts) > _ORDERED_ITEMS:
        node.known.ordered = parts
    return parts


def order_key(value: Value, depth: int = 4, room: int = _ORDERED_ITEMS) -> tuple[object, ...]:
    """A total order on values of mixed types, so that sets and dicts can be lined up."""
    if isinstance(value, Node):
        items = value.items if depth else ()
        if len(items) > room:
            return (3, value.kind, (), _fingerprint(value, depth))
        parts = [order_key(item, depth - 1, room // len(items)) for item in items]
        return (3, value.kind, tuple(sorted(parts) if value.kind == SET else parts))
    if isinstance(value, int | float | Fraction) and value == value:
        return (0, value)
    if isinstance(value, bytes):
        return (2, "bytes", value)
    if isinstance(value, Opaque):
        return (2, "Opaque", value.type_name, value.text)
    return (1, value) if isinstance(value, str) else (2, repr(value))


def _fingerprint(value: Value, depth: int) -> int:
    """Stands for what is too large to order by. Unlike the hash of a string, it is the same in every run."""
    if not isinstance(value, Node):
        key = order_key(value)
        return hash(value) if key[0] == 0 else zlib.crc32(ascii(key).encode())
    found = value.known.fingerprints
    if depth not in found:
        parts = [_fingerprint(item, depth - 1) for item in value.items] if depth else []
        found[depth] = hash((KINDS.index(value.kind), *(sorted(parts) if value.kind == SET else parts)))
    return found[depth]
