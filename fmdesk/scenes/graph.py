"""Graphs and trees. A result is drawn on the input's nodes where it is about them, and beside them if not."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial

from fmdesk.geometry.numbers import label_text
from fmdesk.geometry.paths import Found
from fmdesk.model.shape import Anchor, Form, Layer, Picture, Point, Shape, Stroke, Tone
from fmdesk.scenes import looks, sides
from fmdesk.scenes.evidence import Evidence
from fmdesk.scenes.graph_layout import PITCH, Places, layout
from fmdesk.scenes.graph_reader import MOST_NODES, Answer, Edge, Graph, read_answer, read_graph
from fmdesk.scenes.sides import Side
from fmdesk.values.nodes import ABSENT, Node, Value, same

NAME, TITLE = "graph", "Graph or tree"

_HINTS = "graph edges adjacency adj tree dependency dependencies deps topological bst linked road link"
_EDGES = {
    "input": Layer("input", Tone.MUTED, anchor=Anchor.BESIDE),
    "expected": Layer("expected", Tone.EXPECTED, width=8, opacity=0.35, z=1),
    "actual": Layer("actual", Tone.VERSION, width=2, z=2),
    "working": Layer("working", Tone.VERSION, width=2, z=2),
}
_WRONG_EDGE = Layer(looks.WRONG.name, Tone.DIFFERS, width=4, z=3)
_MISSING_EDGE = Layer(looks.MISSING.name, Tone.EXPECTED, Stroke.DASHED, 4, z=3)
_VARIABLE = replace(looks.IN_HAND, stroke=Stroke.NONE, anchor=Anchor.CENTRE)
_RADIUS = 0.75


def fit(evidence: Evidence) -> float:
    hint = evidence.hint(_HINTS)
    graphs = [side.data for side in evidence.once(_inputs)]
    graphs += filter(None, [_linked(Found("", evidence.expected))])
    if graphs:
        counts = [part.value for part in evidence.arguments]
        numbered = any(_is_counted(graph, count) for graph in graphs for count in counts)
        return min(0.9, max(graph.sureness for graph in graphs) + 0.25 * numbered + 0.65 * hint)
    # A tree that `solve` builds is only seen in a run, and the other fixtures vote without one.
    builds = {"left", "right"} <= evidence.code.words or "children" in evidence.code.words
    built = sides.working(evidence, _linked) if evidence.state.stack else builds and hint >= 0.35
    return 0.55 if built else 0


def _is_counted(graph: Graph, count: Value) -> bool:
    """Whether a number could be how many nodes there are. A few may have no edge."""
    if type(count) is not int or not len(graph.nodes) <= count < 2 * len(graph.nodes):
        return False
    return any(set(graph.nodes) <= set(range(first, first + count)) for first in (0, 1))


def variables(evidence: Evidence) -> list[str]:
    given = evidence.once(_inputs)
    answers = sides.choices(evidence, partial(read_answer, given[0].data)) if given else []
    return list(dict.fromkeys(answers + sides.choices(evidence, read_graph)))


def draw(evidence: Evidence) -> Picture:
    given = evidence.once(_inputs)[:1]
    arrows = not evidence.mentions("undirected")
    if given and not _linked(Found("", evidence.expected)):
        expected, own = sides.results(evidence, partial(read_answer, given[0].data))
        if (expected or own) and (not evidence.variable or (own and own.role == "working")):
            return _annotated(evidence, given[0], expected, own, arrows)
    wanted, got = sides.results(evidence, read_graph if given else _linked)
    got = got or (None if wanted else sides.working(evidence, _linked))
    panels = [*given, *filter(None, (wanted, got))]
    odd, faults = (
        _odd_edges(got.data.edges, wanted.data.edges, arrows)
        if got and wanted and got.role == "actual"
        else ({}, [])
    )
    shapes: list[Shape] = []
    corner = 0j
    laid = [layout(side.data) for side in panels]
    sizes = [complex(max(z.real for z in p.values()), max(z.imag for z in p.values())) for p in laid]
    stacked = sum(size.real + PITCH for size in sizes) > 1.4 * sum(size.imag + 1.5 * PITCH for size in sizes)
    for side, own_places, size in zip(panels, laid, sizes, strict=True):
        places = {name: place + corner for name, place in own_places.items()}
        shapes.append(
            looks.heading(
                side.role, side.title, corner.real - 1, corner.imag - 2.3, max(size.real + 2, 4.5), 1.3
            )
        )
        plain = replace(_EDGES[side.role], width=1, opacity=1)
        for i, edge in enumerate(side.data.edges):
            layer = _odd_layer(side.role) if i in odd.get(side.role, ()) else plain
            shapes.append(_edge(side.role, layer, edge, places, arrows))
        shapes += [_node(side, name, places, looks.CELLS[side.role]) for name in places]
        shapes += _in_hand(evidence, side.data, places)
        corner += complex(0, size.imag + 1.5 * PITCH) if stacked else max(size.real, 2) + 1.2 * PITCH
    return _picture(shapes, sides.caption(evidence, got, *faults), [side.data for side in panels])


def _inputs(evidence: Evidence) -> list[Side[Graph]]:
    given = sorted(
        sides.readable("input", evidence.inputs(1), read_graph), key=lambda side: -side.data.sureness
    )
    for graph in (side.data for side in given[:1]):
        # Nodes that no edge touches are only known from a count.
        for count in (part.value for part in evidence.arguments if part.name in ("n", "count", "size")):
            if type(count) is int and count <= MOST_NODES and all(type(name) is int for name in graph.nodes):
                first = int(count in graph.nodes and 0 not in graph.nodes)
                graph.nodes = dict.fromkeys(range(first, first + count), ABSENT) | graph.nodes
    return given


def _linked(found: Found) -> Graph | None:
    graph = read_graph(found)
    return graph if graph and graph.linked else None


def _annotated(
    evidence: Evidence,
    given: Side[Graph],
    expected: Side[Answer] | None,
    own: Side[Answer] | None,
    arrows: bool,
) -> Picture:
    places, judged = layout(given.data), sides.compared(expected, own)
    got, wanted = (side.data if side else Answer({}, []) for side in (own, expected))
    odd, faults = _odd_edges(got.edges, wanted.edges, arrows) if judged else ({}, [])
    shapes = [_edge("input", _EDGES["input"], edge, places, arrows) for edge in given.data.edges]
    for side in filter(None, (expected, own)):
        for i, edge in enumerate(side.data.edges):
            layer = _odd_layer(side.role) if i in odd.get(side.role, ()) else _EDGES[side.role]
            shapes.append(_edge(side.role, layer, edge, places, arrows=False))
    wrong = []
    for name, place in places.items():
        mine, theirs = got.tags.get(name, ABSENT), wanted.tags.get(name, ABSENT)
        differs = judged and not same(mine, theirs)
        layer = looks.CELLS[own.role if own and mine is not ABSENT else "input"]
        layer = (looks.MISSING if mine is ABSENT else looks.WRONG) if differs else layer
        shapes.append(_node(given, name, places, layer))
        text, due = ("–" if tag is ABSENT else label_text(tag, 12) for tag in (mine, theirs))
        if differs:
            wrong.append(
                f"{_label(name)} is {text}, expected {due}"
                if theirs is not ABSENT and mine is not ABSENT
                else f"{_label(name)} is {layer.name}"
            )
        if own and (differs or mine is not ABSENT):
            tag = Layer(
                layer.name, Tone.DIFFERS if differs else Tone.VERSION, Stroke.NONE, anchor=Anchor.CENTRE, z=7
            )
            label, key = f"{text}, not {due}" if differs else text, ("tag", name, sides.identity(mine))
            at = [(place.real, place.imag + 1.65 * _RADIUS)]
            facts = {"node": _label(name), "differs": differs}
            shapes.append(
                Shape("tag", tag, Form.MARK, at, label, own.title, own.found.value, key, facts=facts)
            )
    shapes += _in_hand(evidence, given.data, places)
    if wrong and not faults:
        faults = [wrong[0] if len(wrong) == 1 else f"{len(wrong):,} nodes differ: {wrong[0]}"]
    return _picture(shapes, sides.caption(evidence, own, *faults), [given.data])


def _picture(shapes: list[Shape], caption: str, graphs: list[Graph]) -> Picture:
    notes = ["The graph is too large, so only its first part is drawn."] * any(graph.cut for graph in graphs)
    return Picture(NAME, shapes, caption, notes=notes, y_down=True, axes=False)


def _odd_edges(got: list[Edge], wanted: list[Edge], arrows: bool) -> tuple[dict[str, list[int]], list[str]]:
    def keys(edges: list[Edge]) -> list[Hashable]:
        return [(edge[:2], edge.side) if arrows else frozenset(edge[:2]) for edge in edges]

    odd, faults = {}, []
    for role, one, other in (("actual", got, wanted), ("expected", wanted, got)):
        odd[role] = sides.unmatched(keys(one), keys(other))
        names = [f"{_label(one[i].start)}–{_label(one[i].end)}" for i in odd[role]]
        faults.append(sides.listing(f"{_odd_layer(role).name}:", names))
    return odd, list(filter(None, faults))


def _odd_layer(role: str) -> Layer:
    return _MISSING_EDGE if role == "expected" else _WRONG_EDGE


def _label(name: object) -> str:
    own = name[0] if isinstance(name, tuple) else name
    return label_text(own, 12)  # type: ignore[arg-type]


def _disc(place: complex, radius: float) -> tuple[Point, Point]:
    return (place.real - radius, place.imag - radius), (place.real + radius, place.imag + radius)


def _node(side: Side[Graph], name: Hashable, places: Places, layer: Layer) -> Shape:
    label, value = _label(name), side.data.nodes[name]
    key = ("node", name) if side.role in ("actual", "working") else None
    corners = _disc(places[name], _RADIUS)
    return Shape(
        "vertex",
        layer,
        Form.OVAL,
        corners,
        label,
        f"{side.title}: {label}",
        value,
        key,
        facts={"of": side.role},
    )


def _edge(role: str, layer: Layer, edge: Edge, places: Places, arrows: bool) -> Shape:
    start, end = places[edge.start], places[edge.end]
    if start == end:
        path = [start + _RADIUS * z for z in (-0.5 - 0.87j, -0.7 - 1.8j, 0.7 - 1.8j, 0.5 - 0.87j)]
    else:
        rim = (end - start) / abs(end - start) * _RADIUS
        path = [start + rim, end - rim]
        if edge.weight is not ABSENT and role == "input":
            layer = replace(layer, text=Tone.INK)
    ends = [_label(edge.start), _label(edge.end)]
    return Shape(
        "edge",
        replace(layer, arrows=True) if arrows else layer,
        Form.PATH,
        [(z.real, z.imag) for z in path],
        "" if edge.weight is ABSENT else label_text(edge.weight),
        f"{role}: {' to '.join(ends)}",
        edge.value,
        ("edge", *edge[:2]) if role in ("actual", "working") else None,
        facts={"of": role, "ends": ends, "differs": layer in (_WRONG_EDGE, _MISSING_EDGE)},
    )


def _in_hand(evidence: Evidence, graph: Graph, places: Places) -> Iterator[Shape]:
    records = {value: name for name, value in graph.nodes.items() if graph.linked}
    held: dict[Hashable, list[str]] = {}
    for variable, value in evidence.in_hand().items():
        # A number is only a node where the source looks something up by it.
        named = isinstance(value, str) or (type(value) is int and variable in evidence.code.indexes)
        if any(part.name == variable and part.value == value for part in evidence.arguments):
            continue
        if isinstance(value, Node) and value in records:
            held.setdefault(records[value], []).append(variable)
        elif named and value in places and not graph.linked:
            held.setdefault(value, []).append(variable)
    for name, names in held.items():
        yield Shape("in_hand", looks.IN_HAND, Form.OVAL, _disc(places[name], 1.15 * _RADIUS))
        above = [(places[name].real, places[name].imag - 1.65 * _RADIUS)]
        yield Shape("variable", _VARIABLE, Form.MARK, above, ", ".join(names))
