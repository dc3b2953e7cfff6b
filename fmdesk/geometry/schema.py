"""What stands at each place of a value in all the fixtures: a number, a record, a list or a union."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeGuard

from fmdesk.geometry.names import forms_named, hinted, sense
from fmdesk.geometry.numbers import is_number, sequence
from fmdesk.geometry.paths import Path, refilled
from fmdesk.geometry.texts import from_text
from fmdesk.values.nodes import ABSENT, DICT, OBJECT, SET, Node, Opaque, Value

NUMBER, ATOM, RECORD, MANY, UNION = "number", "atom", "record", "many", "union"
EACH = Opaque("each", "*")
"""In a pattern, every item of a collection. A pattern is a path that may hold this, and tags."""
GEOJSON = ("point", "multipoint", "linestring", "multilinestring", "linearring", "polygon", "multipolygon")

_TAG_KEYS = ("type", "kind", "op", "shape", "cmd", "action")
_TWO_POINTS = "bound corner end endpoint limit extent"
_VERBS = "insert add put query remove delete move update find search nearest range"
_MOST_SAMPLES, _MOST_ITEMS, _WIDEST_ROW, _WIDEST_RECORD, _DEEPEST = 160, 24, 9, 24, 9


@dataclass(eq=False)
class Part:
    pattern: Path
    parent: "Part | None"
    values: list[Value]
    """A sample of what stands there, None aside."""
    fixtures: list[int]
    """The fixture that each of them is from."""
    kind: str = ATOM
    parts: list["Part"] = field(default_factory=list)

    @property
    def key(self) -> Value:
        return self.pattern[-1] if self.pattern else ""

    @cached_property
    def name(self) -> str:
        """Its key or tag, or that of the nearest holder that has one."""
        keys = (key.text if is_tag(key) else key for key in self.pattern[::-1])
        return next((key for key in keys if isinstance(key, str)), "")

    @property
    def root(self) -> "Part":
        return self.parent.root if self.parent else self

    @cached_property
    def nodes(self) -> list[Node]:
        return [value for value in self.values if isinstance(value, Node)]

    @property
    def holder(self) -> "Part | None":
        """The collection that it is an item of."""
        above = self.parent.parent if self.parent and self.parent.kind == UNION else self.parent
        return above if above and above.kind == MANY else None

    def walk(self) -> Iterator["Part"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def fields(self) -> Iterator["Part"]:
        """The atoms of a record, and of the records inside it."""
        for part in self.parts if self.kind == RECORD else ():
            yield from [part] if part.kind in (NUMBER, ATOM) else part.fields()


def describe(values: Sequence[Value], arguments: bool = False) -> Part:
    """One value from each fixture."""
    return _part((), None, list(enumerate(values)), arguments)


def _part(pattern: Path, parent: Part | None, samples: list[tuple[int, Value]], record: bool = False) -> Part:
    samples = [one for one in samples if one[1] is not None and one[1] is not ABSENT]
    samples = samples[:: 1 + len(samples) // _MOST_SAMPLES]
    # A result is often a point or else a word, such as "parallel".
    samples = [one for one in samples if isinstance(one[1], Node)] or samples
    part = Part(pattern, parent, [value for _, value in samples], [fixture for fixture, _ in samples])
    nodes = part.nodes
    if not nodes or len(pattern) > _DEEPEST or _recurs(part):
        part.kind = NUMBER if samples and all(map(is_number, part.values)) else ATOM
        return part
    rows = list(zip(part.fixtures, nodes, strict=True))
    inner: dict[Value, list[tuple[int, Value]]] = {}
    if not (record or is_tag(part.key)) and _is_union(nodes):
        part.kind = UNION
        for fixture, node in rows:
            inner.setdefault(Opaque("tag", tag_of(node)), []).append((fixture, node))
    elif record or _is_record(nodes, part):
        part.kind = RECORD
        for fixture, node in rows:
            for key, item in node.entries():
                if isinstance(key, str | int):
                    inner.setdefault(key, []).append((fixture, item))
    else:
        part.kind = MANY
        inner[EACH] = [(fixture, item) for fixture, node in rows for item in node.items[:_MOST_ITEMS]]
    part.parts = [_part((*pattern, key), part, inner[key]) for key in list(inner)[:_WIDEST_RECORD]]
    return part


def as_collection(part: Part) -> Part:
    """A list may have one length, or a dict the same keys, in every fixture, and still be no record."""
    whole = Part(part.pattern, part.parent, part.values, part.fixtures, MANY)
    items = [(f, item) for f, node in zip(part.fixtures, part.nodes, strict=True) for item in node.items]
    whole.parts = [_part((*part.pattern, EACH), whole, items)]
    return whole


def _recurs(part: Part) -> bool:
    """A linked structure has no end of places, so it is described only as far as its second level."""
    first, above, alike = part.nodes[0], part.parent, 0
    while above:
        alike += above.kind == RECORD and (
            first in above.nodes[:8]
            or bool(
                above.parent
                and first.keys
                and first.keys == above.nodes[0].keys
                and first.type_name != "parallel"
            )
        )
        above = above.parent
    return alike > is_tag(part.key)


def is_tag(key: Value) -> TypeGuard[Opaque]:
    return isinstance(key, Opaque) and key.type_name == "tag"


def tag_of(node: Node) -> str:
    """What kind of row it says it is, as in `["insert", x, y]` or `{"type": "Polygon"}`."""
    if node.kind == OBJECT:
        # An object that speaks GeoJSON keeps its type in some field.
        spoken = (item for item in node.items[:4] if isinstance(item, str) and item.lower() in GEOJSON)
        return next(spoken, node.type_name)
    tags = map(node.get, _TAG_KEYS) if node.keys else node.items[:2]
    return next((tag for tag in tags if isinstance(tag, str)), "")


def _is_union(nodes: list[Node]) -> bool:
    shapes: dict[str, set[object]] = {}
    for node in nodes:
        shapes.setdefault(tag_of(node), set()).add(_signature(node))
    if "" in shapes or len(shapes) > 8:
        return False
    if all(tag.lower() in GEOJSON for tag in shapes):
        return True
    spoken = any(forms_named(tag) or hinted(tag, _VERBS) for tag in shapes)
    return len(shapes) > 1 and (spoken or len({len(node.items) for node in nodes}) > 1)


def _signature(value: Value, depth: int = 4) -> object:
    """Equal for values of one build. It is None where that cannot be told."""
    if not isinstance(value, Node):
        return None if value is None else is_number(value)
    if not value.items or not depth:
        return None
    if value.keys:
        return frozenset(key for key in value.keys[:_WIDEST_RECORD] if isinstance(key, str))
    if all(isinstance(item, Node) for item in value.items[:_WIDEST_RECORD]):
        return (_signature(value.items[0], depth - 1),)
    return min(len(value.items), _WIDEST_ROW + 1), isinstance(value.items[0], Node)


def _is_record(nodes: list[Node], part: Part) -> bool:
    if any(node.kind == SET or len(node.items) > _WIDEST_RECORD for node in nodes):
        return False
    items = [item for node in nodes for item in node.items]
    if any(node.keys for node in nodes):
        if not all(isinstance(key, str) for node in nodes for key in node.keys):
            return False
        keys = {frozenset(node.keys) for node in nodes}
        if nodes[0].kind != DICT:
            return True
        if len(keys) == 1 and len(nodes[0].keys) <= _WIDEST_ROW:
            alike = all(isinstance(item, Node) for item in items) and len(set(map(_signature, items))) == 1
            fields = any(
                sense(str(key)).kinds or forms_named(str(key)) for key in nodes[0].keys if len(str(key)) > 2
            )
            return fields or not alike or len(nodes[0].keys) < 4
        if not any(isinstance(item, Node) for item in items):
            return any(
                sense(str(key)).axis or sense(str(key)).kinds == ("id",)
                for key in frozenset.intersection(*keys)
            )
        return len({_signature(item) for item in items} - {None}) > 1 and (
            len(frozenset.union(*keys)) <= 3 * len(frozenset.intersection(*keys))
        )
    lengths = {len(node.items) for node in nodes}
    if not min(lengths) or (
        any(isinstance(item, complex) for item in items)
        and len(set(map(type, items))) == 1
        and max(lengths) > 2
    ):
        return False
    if all(isinstance(item, str) for item in items) and from_text(items[0]) is not items[0]:
        return False
    if all(isinstance(item, Node) or item is None for item in items):
        if len(lengths) > 1 or max(lengths) > 5:
            return False
        columns = [{_signature(node.items[i]) for node in nodes} - {None} for i in range(max(lengths))]
        plural = isinstance(part.key, str) and part.key.endswith("s") and not hinted(part.key, _TWO_POINTS)
        two_points = columns == [{(2, False)}] * 2 and not plural
        rows = len(columns) > 3 and all(is_number(one) for item in items for one in sequence(item)[:1])
        steady = all(len(column) <= 1 for column in columns) and not (plural or rows)
        return two_points or (steady and len(set().union(*columns)) > 1)
    mixed = len({_signature(item) for item in items} - {None}) > 1
    return max(lengths) <= _WIDEST_ROW + 3 * mixed and (len(lengths) == 1 or (mixed and min(lengths) > 1))


def matches(value: Value, pattern: Path, path: Path = ()) -> Iterator[tuple[Path, Value]]:
    """Everything at the places that a pattern stands for."""
    if not pattern:
        yield path, value
    elif isinstance(value, Node):
        step, rest = pattern[0], pattern[1:]
        if step is EACH:
            for key, item in value.entries():
                yield from matches(item, rest, (*path, key)) if rest else [((*path, key), item)]
        elif isinstance(step, Opaque):
            yield from matches(value, rest, path) if tag_of(value) == step.text else ()
        elif (item := value.get(step)) is not ABSENT:
            yield from matches(item, rest, (*path, step))


def untagged(pattern: Path) -> Path:
    return tuple(step for step in pattern if not is_tag(step))


def changed(value: Value, pattern: Path, change: Callable[[Value], Value]) -> Value:
    """A copy, with everything at those places changed."""
    if not pattern:
        return change(value)
    if not isinstance(value, Node):
        return value
    step, rest = pattern[0], pattern[1:]
    if is_tag(step):
        return changed(value, rest, change) if step == Opaque("tag", tag_of(value)) else value
    items = [changed(item, rest, change) if step in (EACH, key) else item for key, item in value.entries()]
    return refilled(value, items, value.keys)


def sampled(value: Value, most: int, depth: int = 6) -> Value:
    """With long containers cut short. The last two items stay, since they tell whether a ring is closed."""
    if not isinstance(value, Node) or not depth:
        return value
    items, keys = value.items, value.keys
    if len(items) > most:
        start = most - 2 + (len(items) - most) % 12  # A flat list keeps its stride.
        items, keys = [*items[:start], *items[-2:]], [*keys[:start], *keys[-2:]]
        if len(value.items) <= start + 2:
            items, keys = value.items, value.keys
    room = max(12, most // 3) if len(items) > 8 else most
    inner = [sampled(item, room, depth - 1 - (len(items) > 8)) if depth > 1 else item for item in items]
    if items is value.items and all(one is other for one, other in zip(inner, items, strict=True)):
        return value
    return refilled(value, inner, keys)
