"""The quadtree that the program built, with its objects and the query."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from fmdesk.model.shape import Anchor, Box, Form, Layer, Marker, Picture, Shape, Stroke, Tone, corners
from fmdesk.scenes.evidence import Evidence, Found, follow, parts
from fmdesk.scenes.figures import Figure, Reading, figure, overlaps, read_figures
from fmdesk.scenes.handles import FigureHandle
from fmdesk.scenes.numbers import label_text, point_text, real
from fmdesk.scenes.quadtree_input import find_queries, given_objects, query_handle
from fmdesk.scenes.quadtree_reader import Cell, held_figures, trees
from fmdesk.values.nodes import ABSENT, Node, Value
from fmdesk.values.plain import to_json
from fmdesk.values.text import plural

NAME, TITLE = "quadtree", "Quadtree"

_NODE = Layer("nodes", Tone.VERSION, anchor=Anchor.CORNER, z=1)
_INNER_NODE = Layer("nodes", Tone.VERSION, anchor=Anchor.CENTRE, z=2)
_HIT = Layer("hit by query", Tone.QUERY, Stroke.NONE, fill=0.09)
_QUERY = Layer("query", Tone.QUERY, Stroke.DASHED, 2, fill=0.1, z=4)
_OBJECT = Layer("objects", Tone.INK, fill=0.16, z=6)
_STRADDLER = Layer("straddlers", Tone.INK, Stroke.DOTTED, 2, fill=0.04, z=6)
_STRANDED = Layer("left in an inner node", Tone.INK, Stroke.DASHED, marker=Marker.SQUARE, size=13, z=6)
_WAITING = Layer("not stored yet", Tone.MUTED, Stroke.DOTTED, opacity=0.7, z=5)
_UNSTORED = Layer("in no node", Tone.DIFFERS, Stroke.DOTTED, marker=Marker.DIAMOND, size=15, z=7)
_SHARED = Layer("in several nodes", Tone.DIFFERS, fill=0.2, marker=Marker.SQUARE, size=13, z=7)
_WRONG = Layer("wrongly returned", Tone.DIFFERS, width=2, marker=Marker.CROSS, size=13, z=8)
_MISSED = Layer("missed", Tone.EXPECTED, width=2, marker=Marker.CIRCLE, size=17, z=8)
_IN_HAND = Layer("in hand", Tone.FOCUS, width=3, fill=0.12, z=9)
_IMPLIED = (
    "The nodes hold no bounds. Those drawn are inferred from the calls, and from where the objects lie."
)


@dataclass
class _Object:
    figure: Figure
    homes: list[Cell] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    """What the nodes hold for it."""
    handle: FigureHandle | None = None

    @property
    def name(self) -> Hashable:
        return _name(self.figure)

    @property
    def label(self) -> str:
        return "" if self.figure.ident is ABSENT else label_text(self.figure.ident)


def fit(evidence: Evidence) -> float:
    return max((tree.sureness for tree in evidence.once(trees)), default=0)


def variables(evidence: Evidence) -> list[str]:
    return [tree.name for tree in evidence.once(trees)]


def draw(evidence: Evidence) -> Picture:
    ranked = evidence.once(trees)
    tree = max(
        ranked,
        key=lambda tree: (tree.name == evidence.variable, len(tree.cells), tree.sureness),
        default=None,
    )
    cells = tree.cells if tree else []
    held = held_figures(tree) if tree else []
    given = given_objects(evidence, [shape for _, _, shape in held if shape])
    objects = _place(given[1] if given else [], held)
    if given:
        for item, shape in zip(objects, given[1], strict=False):
            item.handle = FigureHandle((*given[0].path, shape.key), shape.reading)
    queries = list(find_queries(evidence, cells[0].box if cells else None, given))
    verdicts = _verdicts(evidence, objects)

    shapes = [_node_shape(cell, queries) for cell in cells]
    shapes += [
        Shape("hit", _HIT, Form.BOX, corners(cell.box))
        for cell in cells
        if not cell.children and any(overlaps(cell.box, query.box) for _, query in queries)
    ]
    shapes += [
        Shape(
            "query",
            _QUERY,
            Form.BOX,
            corners(query.box),
            "query",
            found.name,
            query.value,
            handle=query_handle(found, query),
        )
        for found, query in queries
    ]
    for item in objects:
        shapes += _object_shapes(item, verdicts.get(item.name, 0), evidence.state.final and bool(cells))
    hand = {value for value in evidence.in_hand().values() if isinstance(value, Node)}
    in_hand = [cell.box for cell in cells if cell.node in hand][-1:]
    in_hand += _objects_in_hand(hand, objects)
    shapes += [Shape("in_hand", _IN_HAND, Form.BOX, corners(box)) for box in in_hand]
    notes = [_IMPLIED] if tree and not tree.reading else []
    return Picture(NAME, shapes, _caption(cells, objects, verdicts, evidence.state.final), notes=notes)


def _name(shape: Figure) -> Hashable:
    return shape.box if shape.ident is ABSENT or isinstance(shape.ident, Node) else shape.ident


def _place(given: list[Figure], held: list[tuple[Cell, Value, Figure | None]]) -> list[_Object]:
    """Match what the nodes hold with the input: by id, or else by geometry."""
    objects = [_Object(shape) for shape in given]
    by_name: dict[Hashable, list[_Object]] = {}
    for position, item in enumerate(objects):
        aliases: set[Hashable] = {item.name, item.figure.box, (item.name, item.figure.box)}
        for alias in aliases | ({position} if item.figure.ident is ABSENT else set()):
            by_name.setdefault(alias, []).append(item)
    for cell, value, shape in held:
        names = [(_name(shape), shape.box), shape.box, _name(shape)] if shape else [value]
        matches = next((by_name[name] for name in names if name in by_name), None)
        if matches is None and shape:
            matches = by_name[_name(shape), shape.box] = [_Object(shape)]
            objects += matches
        if matches:
            # Equal objects take turns, so each gets its own node.
            item = matches.pop(0)
            matches.append(item)
            item.homes.append(cell)
            item.values.append(value)
            if item.figure.ident is ABSENT:
                item.figure = item.figure._replace(ident=shape.ident if shape else value)
    return objects


def _verdicts(evidence: Evidence, objects: list[_Object]) -> dict[Hashable, int]:
    """For each object, how many more times it was returned than expected."""
    if evidence.actual is ABSENT or not objects:
        return {}
    names: dict[Hashable, Hashable] = {item.figure.box: item.name for item in objects}
    names |= {item.name: item.name for item in objects}

    def as_given(reading: Reading) -> float:
        return 3.0 * (reading == objects[0].figure.reading)

    def listed(value: Value) -> Counter[Hashable] | None:
        if not isinstance(value, Node) or value.keys:
            return None
        found: list[Hashable] = [shape.box for shape in read_figures(value, as_given)] or list(value.items)
        return Counter(names[name] for name in found) if all(name in names for name in found) else None

    totals: Counter[Hashable] = Counter()
    available = Counter(item.name for item in objects)
    for found in parts([Found("", evidence.expected)], 2):
        wanted, got = listed(found.value), listed(follow(evidence.actual, found.path))
        # Small numbers that repeat are counts or depths, and only look like ids.
        if wanted is not None and got is not None and wanted <= available:
            totals.update(got)
            totals.subtract(wanted)
            break
    return {name: count for name, count in totals.items() if count}


def _node_shape(cell: Cell, queries: list[tuple[Found, Figure]]) -> Shape:
    hit = any(overlaps(cell.box, query.box) for _, query in queries)
    count = len(cell.held)
    return Shape(
        "node",
        _INNER_NODE if cell.children else _NODE,
        Form.BOX,
        corners(cell.box),
        str(count) if count or not cell.children else "",
        f"Node at depth {cell.depth}, holding {plural(count, 'object')}"
        + (", hit by the query" if hit else ""),
        cell.node,
        key=("node", cell.box),
        facts={"depth": cell.depth, "holds": count, "leaf": not cell.children, "hit": hit},
    )


def _object_shapes(item: _Object, verdict: int, complete: bool) -> Iterator[Shape]:
    box = item.figure.box
    if not item.homes:
        layer = _UNSTORED if complete else _WAITING
    elif len(item.homes) > 1:
        layer = _SHARED
    elif item.homes[0].children:
        layer = _STRADDLER if _straddles(box, item.homes[0].box) else _STRANDED
    else:
        layer = _OBJECT
    label = item.label + (f" ×{len(item.homes)}" if len(item.homes) > 1 else "")
    where = f"in {plural(len(item.homes), 'node')}" if item.homes else "in no node"
    yield Shape(
        "object",
        layer,
        Form.BOX,
        corners(box),
        label.strip(),
        f"Object {item.label}".strip() + f", {where}",
        item.values[0] if item.values and isinstance(item.values[0], Node) else item.figure.value,
        key=("object", item.name),
        lights=tuple(("node", home.box) for home in item.homes),
        facts={"id": to_json(item.figure.ident), "straddles": layer is _STRADDLER, "nodes": len(item.homes)},
        handle=item.handle,
    )
    if verdict:
        role, mark = ("wrong", _WRONG) if verdict > 0 else ("missed", _MISSED)
        yield Shape(role, mark, Form.BOX, corners(box), facts={"id": to_json(item.figure.ident)})


def _straddles(box: Box, node: Box) -> bool:
    return any(real(box[i]) <= (real(node[i]) + real(node[i + 2])) / 2 <= real(box[i + 2]) for i in (0, 1))


def _objects_in_hand(hand: set[Node], objects: list[_Object]) -> list[Box]:
    readings = {item.figure.reading for item in objects[:1]}
    names = {
        (_name(shape), shape.box) for node in hand for reading in readings if (shape := figure(node, reading))
    }
    return [
        item.figure.box
        for item in objects
        if (item.name, item.figure.box) in names
        or any(isinstance(v, Node) and v in hand for v in item.values)
    ]


def _caption(cells: list[Cell], objects: list[_Object], verdicts: dict[Hashable, int], complete: bool) -> str:
    if not cells:
        return "No tree"
    said = [f"{plural(len(cells), 'node')}, depth {max(cell.depth for cell in cells)}"]
    for text, sign in (("wrongly returned", 1), ("missed", -1)):
        wrong = [item for item in objects if verdicts.get(item.name, 0) * sign > 0]
        labels = [item.label or point_text(item.figure.box[:2]) for item in wrong[:7]]
        if wrong:
            said.append(f"{text}: {', '.join(labels) if len(labels) <= 6 else plural(len(wrong), 'object')}")
    if complete:
        counts = Counter(min(len(item.homes), 2) for item in objects)
        said += [
            f"{counts[n]:,} in {where}" for n, where in ((0, "no node"), (2, "several nodes")) if counts[n]
        ]
    return "; ".join(said)
