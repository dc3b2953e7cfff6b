"""What stands at each place of a value in all the fixtures, and the spellings that hide rows of numbers.

A flat list of coordinates, parallel lists, a complex number and WKT are each opened into plain rows, so that
one reader and one set of handles serve them all. An edit is closed again into the program's own spelling.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeGuard

from fmdesk.formats.rings import read_wkt
from fmdesk.geometry.figures import BOX, CIRCLE, PATH, RING, SEGMENT
from fmdesk.geometry.names import forms_named, hinted, sense
from fmdesk.geometry.numbers import is_number, real, sequence
from fmdesk.geometry.paths import Path, refilled
from fmdesk.model.errors import FormatError
from fmdesk.values.nodes import ABSENT, DICT, LIST, OBJECT, SET, TUPLE, Node, Opaque, Value

NUMBER, ATOM, RECORD, MANY, UNION = "number", "atom", "record", "many", "union"
EACH = Opaque("each", "*")
"""In a pattern, every item of a collection. A pattern is a path that may hold this, and tags."""
GEOJSON = ("point", "multipoint", "linestring", "multilinestring", "linearring", "polygon", "multipolygon")

_TAG_KEYS = ("type", "kind", "op", "shape", "cmd", "action")
_TWO_POINTS = "bound corner end endpoint limit extent"
_VERBS = "insert add put query remove delete move update find search nearest range"
_MOST_SAMPLES, _MOST_ITEMS, _WIDEST_ROW, _WIDEST_RECORD, _DEEPEST = 160, 24, 9, 24, 9
_FLAT = re.compile(r"\bflat\b|:: *2\]|x0, ?y0, ?x1, ?y1, ?(x2, ?y2, ?)?\.\.")
_NUMBER = r"-?\d{1,18}(?:\.\d{1,18})?"
_PAIR = rf"({_NUMBER}), ?({_NUMBER})"
_SVG = re.compile(rf" *M *{_NUMBER}[ ,]+{_NUMBER}(?: *L *{_NUMBER}[ ,]+{_NUMBER})++ *[Zz]? *")
_CSV = re.compile(r"\w{1,30}(?:,\w{1,30}){1,9}\r?\n")
_PAIRS = re.compile(rf"{_PAIR}(?:(?: |; ?){_PAIR})*+")
_RATIO = re.compile(r"-?\d{1,30}(/[1-9]\d{0,30})?")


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
    if all(isinstance(item, str) for item in items) and _from_text(items[0]) is not items[0]:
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


class Spelling(NamedTuple):
    pattern: Path
    name: str
    open: Callable[[Value], Value]
    close: Callable[[Value], Value]


def opened(value: Value, spellings: Sequence[Spelling]) -> Value:
    for spelling in spellings:
        value = changed(value, spelling.pattern, spelling.open)
    return value


def closed(value: Value, spellings: Sequence[Spelling]) -> Value:
    for spelling in spellings[::-1]:
        value = changed(value, spelling.pattern, spelling.close)
    return value


def spellings_in(part: Part, said: str = "") -> Iterator[Spelling]:
    """Those that may be there, given what the contract and the source say. Whether their rows are geometry
    is still to be shown."""
    values, pattern = part.values, part.pattern
    together = _parallel(part, said)
    if any(isinstance(value, complex) for value in values):
        yield Spelling(pattern, "complex", _from_complex, _to_complex)
    elif part.kind == ATOM and any(_from_text(value) is not value for value in values[:4]):
        yield Spelling(pattern, "text", _from_text, _to_text)
    elif part.kind == ATOM and values and all(isinstance(v, str) and _RATIO.fullmatch(v) for v in values):
        if any("/" in str(value) for one in (part.parent or part).parts for value in one.values):
            yield Spelling(pattern, "ratio", _from_ratio, lambda one: str(one) if is_number(one) else one)
    elif _is_columns(part, said):
        yield Spelling(pattern, "parallel", _transposed, _transposed)
    elif stride := _stride(part, said):
        yield flat(pattern, stride)
    else:
        for inner in part.parts:
            if inner.key not in together:
                yield from spellings_in(inner, said)
        if together:
            order = [inner.key for inner in part.parts]
            yield Spelling(pattern, "parallel", partial(_zipped, together), partial(_unzipped, order))


def _from_complex(value: Value) -> Value:
    if not (isinstance(value, complex) or is_number(value)):
        return value
    number = value if isinstance(value, complex) else complex(real(value))
    return Node(-1, TUPLE, "complex").fill([number.real, number.imag])


def _to_complex(value: Value) -> Value:
    numbers = [real(item) for item in value.items if is_number(item)] if isinstance(value, Node) else []
    return complex(*numbers) if len(numbers) == 2 == len(sequence(value)) else value


def _from_ratio(value: Value) -> Value:
    return Fraction(value) if isinstance(value, str) and _RATIO.fullmatch(value) else value


def _number(text: str) -> Value:
    return float(text) if "." in text else int(text)


def _from_text(value: Value) -> Value:
    def built(part: Any) -> Value:
        if isinstance(part, dict):
            return Node(-1, DICT, "WKT").fill(list(map(built, part.values())), list(part))
        return Node(-1, LIST, LIST).fill(list(map(built, part))) if isinstance(part, list) else part

    if isinstance(value, str) and _PAIRS.fullmatch(value):
        pairs = [list(map(_number, pair)) for pair in re.findall(_PAIR, value)]
        rows = [Node(-1, TUPLE, ",").fill(pair) for pair in pairs]
        return Node(-1, LIST, re.split(_PAIR, value, maxsplit=2)[3]).fill(rows) if rows[1:] else rows[0]
    if isinstance(value, str) and re.fullmatch(rf"{_NUMBER} {_NUMBER}", value):
        return Node(-1, TUPLE, " ").fill(list(map(_number, value.split())))
    if isinstance(value, str) and _SVG.fullmatch(value):
        pairs = [list(map(_number, pair)) for pair in re.findall(rf"({_NUMBER})[ ,]+({_NUMBER})", value)]
        kind = "LinearRing" if value.rstrip().endswith(("Z", "z")) else "LineString"
        return Node(-1, DICT, "SVG").fill([kind, built(pairs)], ["type", "coordinates"])
    if isinstance(value, str) and _CSV.match(value):
        names, *lines = (line.split(",") for line in value.strip().splitlines())
        if {sense(name).axis for name in names} >= {"x", "y"} and {len(line) for line in lines} <= {
            len(names)
        }:
            cells = [[_number(c) if re.fullmatch(_NUMBER, c) else c for c in line] for line in lines]
            return Node(-1, LIST, f"CSV {','.join(names)}").fill(
                [Node(-1, DICT, DICT).fill(c, names) for c in cells]
            )
    try:
        found = read_wkt(value) if isinstance(value, str) else []
    except FormatError:
        return value
    return built(found[0]) if len(found) == 1 else value


def _to_text(value: Value) -> Value:
    def text(part: Value) -> str:
        if not isinstance(part, Node):
            return str(part)
        if part.type_name == "SVG":
            return f"M {' L '.join(map(text, sequence(part.items[1])))}" + " Z" * (
                part.items[0] == "LinearRing"
            )
        if part.type_name.startswith("CSV "):
            rows = [",".join(map(str, row.items)) for row in part.items if isinstance(row, Node)]
            return "\n".join([part.type_name.removeprefix("CSV "), *rows])
        if part.keys:
            return f"{str(part.items[0]).upper()} {text(part.items[1])}"
        if not part.items:
            return "EMPTY"
        inner = list(map(text, part.items))
        if part.type_name != LIST:  # Pairs in plain text keep what stood between them.
            return part.type_name.join(inner)
        return f"({', '.join(inner)})" if isinstance(part.items[0], Node) else " ".join(inner)

    return text(value) if isinstance(value, Node) else value


def flat(pattern: Path, stride: int) -> Spelling:
    def rows(value: Value) -> Value:
        items = sequence(value)
        if not isinstance(value, Node) or len(items) % stride or not all(map(is_number, items)):
            return value
        starts = range(0, len(items), stride)
        return refilled(value, [Node(-1, TUPLE, "flat").fill(items[at : at + stride]) for at in starts])

    def numbers(value: Value) -> Value:
        if not isinstance(value, Node):
            return value
        return refilled(value, [number for row in value.items for number in sequence(row) or [row]])

    return Spelling(pattern, "flat", rows, numbers)


def _numbers_only(part: Part) -> bool:
    lists = part.kind in (MANY, RECORD) and not any(node.keys or node.kind == SET for node in part.nodes)
    return lists and bool(part.parts) and all(inner.kind == NUMBER for inner in part.parts)


def _are_positions(part: Part) -> bool:
    """They come again and again, as the corners of a mesh's faces do."""
    lists = [node.items for node in part.nodes]
    small = all(type(item) is int and 0 <= item < len(items) for items in lists for item in items)
    return small and max(map(len, lists)) > 3


def _stride(part: Part, said: str) -> int:
    """How many numbers make a row, if this may be a flat list of rows."""
    if not _numbers_only(part):
        return 0
    lists, forms = [node.items for node in part.nodes], forms_named(part.name)
    strides = {BOX: 4, SEGMENT: 4, CIRCLE: 3}
    stride = strides.get(forms[0], 2) if forms and not part.holder else 2
    name = re.escape(part.name) + r"\W{0,2}"
    steps = (
        rf"\b{name}\[(?:([2-6]) ?\* ?\w|\w ?\* ?([2-6])\b|\d?::([2-6]))|len\({name}\)(?: ?// ?|, ?)([2-6])\b"
    )
    stepped = re.search(steps, said) if part.name and not part.holder else None
    stride = int(next(filter(None, stepped.groups()))) if stepped else stride
    if hinted(part.name, "idx indices face tri triangle") and not part.holder and _are_positions(part):
        return 0 if any(len(items) % 3 for items in lists) else 3
    if any(len(items) % stride for items in lists) or max(map(len, lists)) < max(6, stride + 2):
        return 0
    shut = all(list(items[:2]) == list(items[-2:]) for items in lists)
    named = RING in forms or PATH in forms or bool(stepped or _FLAT.search(said))
    return stride if part.kind == MANY or shut or named else 0


def _parallel(part: Part, said: str) -> list[Value]:
    """The keys of lists that are as long as one another in every fixture, with an x and a y among them."""
    lists: dict[tuple[int, ...], list[Part]] = {}
    for inner in part.parts if part.kind == RECORD else ():
        plain = inner.parts and all(one.kind in (NUMBER, ATOM) for one in inner.parts)
        if plain and isinstance(inner.key, str) and not any(node.keys for node in inner.nodes):
            lists.setdefault(tuple(len(node.items) for node in inner.nodes), []).append(inner)
    for lengths, together in lists.items():
        numeric = list(filter(_numbers_only, together))
        axes = {sense(inner.name).axis for inner in numeric}
        names = [re.escape(inner.name) for inner in numeric[:2]]
        zipped = (
            re.search(
                r"zip\([^)]*\b{}\b[^)]*\b{}\b|\b{}\W*\[([a-z]+)\b.*\b{}\W*\[\1\b".format(*names * 2), said
            )
            if names[1:]
            else None
        )
        in_step = lengths[0] > 2 and ((zipped and lengths[0] != 4) or hinted(said, "parallel"))
        if len(numeric) > 1 and (axes >= {"x", "y"} or len(set(lengths)) > 1 or in_step):
            return [inner.key for inner in together]
    return []


def _is_columns(part: Part, said: str) -> bool:
    """Whether it is `[xs, ys]`, as the program's unpacking of it shows."""
    found = (
        re.search(rf"(\w+), (\w+)(?:, \w+)? = {re.escape(part.name)}$", said, re.MULTILINE)
        if part.name
        else None
    )
    if not found or [sense(name).axis for name in found.groups()] != ["x", "y"] or not part.nodes:
        return False
    lengths = [{len(sequence(column)) for column in node.items} for node in part.nodes]
    return all(len(one) == 1 for one in lengths) and max(map(max, lengths)) > 2


def _transposed(value: Value) -> Value:
    rows = list(map(sequence, sequence(value)))
    if not isinstance(value, Node) or len(set(map(len, rows))) != 1:
        return value
    return refilled(value, [refilled(value, column) for column in zip(*rows, strict=True)])


def _zipped(keys: list[Value], value: Value) -> Value:
    """The first of the lists becomes the rows, and the others are emptied."""
    columns = [sequence(value.get(key)) for key in keys] if isinstance(value, Node) else []
    if not isinstance(value, Node) or len(set(map(len, columns))) != 1:
        return value
    rows = [Node(-1, DICT, "parallel").fill(row, keys) for row in zip(*columns, strict=True)]
    items = [
        refilled(item, rows if key == keys[0] else []) if key in keys and isinstance(item, Node) else item
        for key, item in value.entries()
    ]
    return refilled(value, items, value.keys)


def _unzipped(order: list[Value], value: Value) -> Value:
    for key in order if isinstance(value, Node) else ():
        rows = [row for row in sequence(value.get(key)) if isinstance(row, Node)]  # type: ignore[union-attr]
        if rows and rows[0].type_name == "parallel":
            for name in rows[0].keys:
                value = changed(value, (name,), partial(_column, [row.get(name) for row in rows]))
            break
    return value


def _column(items: list[Value], model: Value) -> Value:
    return refilled(model, items) if isinstance(model, Node) else model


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
