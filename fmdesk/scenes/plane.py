"""Points, segments and boxes on a plane, with what the result has too many or too few of."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from fmdesk.model.shape import Form, Layer, Marker, Picture, Point, Shape, Stroke, Tone, corners
from fmdesk.scenes import looks, sides
from fmdesk.scenes.axes import Extent, axis_named
from fmdesk.scenes.evidence import Evidence, Found
from fmdesk.scenes.figures import Figure, Reading, read_figure, read_figures
from fmdesk.scenes.handles import FigureHandle
from fmdesk.scenes.hints import hinted
from fmdesk.scenes.numbers import label_text, point_text
from fmdesk.scenes.sides import Side
from fmdesk.values.nodes import ABSENT, Node

NAME, TITLE = "plane", "Points and boxes"

_POINTS = "points pts coordinate coord hull nearest closest polyline waypoint geometry"
_SEGMENTS = "segment seg ray wall polyline"
_BOXES = "box boxe bbox rect rectangle aabb viewport bounding"
_LAYERS = {
    "input": Layer("input", Tone.MUTED, fill=0.08, z=1),
    "expected": Layer("expected", Tone.EXPECTED, width=7, opacity=0.35, z=2),
    "actual": Layer("actual", Tone.VERSION, width=2, fill=0.1, z=4),
    "working": Layer("working", Tone.VERSION, width=2, fill=0.1, z=4),
}
_DOTS = {
    "input": replace(_LAYERS["input"], marker=Marker.DOT, size=6),
    "expected": replace(_LAYERS["expected"], marker=Marker.CIRCLE, size=15, width=3, opacity=0.6),
    "actual": replace(_LAYERS["actual"], marker=Marker.DOT, size=9),
    "working": replace(_LAYERS["working"], marker=Marker.DOT, size=9),
}
_PROBE = Layer("input", Tone.QUERY, Stroke.DASHED, 2, fill=0.05, z=3)
_EXTRA = replace(looks.CROSS, size=14)
_MISSING = Layer("missing", Tone.EXPECTED, Stroke.DASHED, 2, marker=Marker.DIAMOND, size=21, z=6)
_IN_HAND = replace(looks.IN_HAND, marker=Marker.CIRCLE, size=23)
_MOST_MARKS, _MOST_SHOWN = 500, 20_000


class Group(NamedTuple):
    figures: list[Figure]
    form: Form
    alone: bool = False


def fit(evidence: Evidence) -> float:
    groups = [side.data for side in evidence.once(_inputs)]
    if not groups:
        return 0
    first = [group.figures[0] for group in groups]
    named = any(axis_named(shape.reading.x.first) == "x" for shape in first)
    hints = _POINTS if all(shape.reading.is_point for shape in first) else f"{_POINTS} {_SEGMENTS} {_BOXES}"
    several = any(len(group.figures) > 2 and group.figures[0].ident is ABSENT for group in groups)
    # Pairs of numbers are as often weights and values, or prices and amounts. What is done with them tells.
    computed = evidence.code.planar * (0.08 if evidence.code.cells else 0.24)
    return min(0.84, 0.1 + 0.4 * named + 0.07 * several + computed + 0.6 * evidence.hint(hints))


def variables(evidence: Evidence) -> list[str]:
    return sides.choices(evidence, partial(_read, evidence))


def draw(evidence: Evidence) -> Picture:
    given = evidence.once(_inputs)
    main = max((side.data for side in given), key=lambda group: len(group.figures), default=None)
    expected, own = sides.results(evidence, partial(_read_result, evidence, main))
    shapes = [shape for side in (*given, expected, own) if side for shape in _shapes(side, len(given) > 1)]
    if evidence.mentions("hull polyline path route"):
        form = Form.LOOP if evidence.mentions("hull") else Form.PATH
        shapes += [
            _joined(side, form)
            for side in (expected, own)
            if side and side.data.form is Form.MARK and side.data.figures
        ]
    faults = []
    if expected and own and sides.compared(expected, own):
        for one, other, role, layer in (
            (own, expected, "extra", _EXTRA),
            (expected, own, "missing", _MISSING),
        ):
            figures = one.data.figures
            odd = [
                figures[i]
                for i in sides.unmatched([f.box for f in figures], [f.box for f in other.data.figures])
            ]
            shapes += [_mark(role, layer, shape, one.data.form) for shape in odd[:_MOST_MARKS]]
            faults.append(sides.listing(f"{layer.name}:", list(map(_text, odd))))
    if main and main.figures:
        reading = main.figures[0].reading
        for name, value in evidence.in_hand().items():
            if isinstance(value, Node) and len(value.items) <= 6 and (box := reading.box(value)):
                shapes.append(_mark("in_hand", _IN_HAND, Figure(box, name, value, reading), main.form, name))
    cut = any(side and len(side.data.figures) > _MOST_SHOWN for side in (*given, expected, own))
    notes = [f"Only the first {_MOST_SHOWN:,} items of a list are drawn."] if cut else []
    return Picture(NAME, shapes, sides.caption(evidence, own, *faults), notes=notes)


def _inputs(evidence: Evidence) -> list[Side[Group]]:
    return list(sides.readable("input", evidence.inputs(2), partial(_read, evidence)))


def _read(evidence: Evidence, found: Found) -> Group | None:
    node = found.value
    if not isinstance(node, Node):
        return None
    lines = hinted(found.name, _SEGMENTS + " line") or (
        not hinted(found.name, _BOXES) and evidence.hint(_SEGMENTS) >= max(0.1, evidence.hint(_BOXES))
    )
    sized = not lines and not evidence.code.words.isdisjoint(("w", "width"))

    def likely(reading: Reading) -> float:
        in_order = reading.x.extent is Extent.ENDS and str(reading.x.second) > str(reading.y.first)
        return 2.5 * (lines and in_order) + 0.3 * (sized and reading.x.extent is Extent.START_SIZE)

    figures = read_figures(node, likely)
    two_ends = len(figures) == 2 and figures[0].reading.is_point and not node.keys
    alone = not figures or (two_ends and (lines or hinted(found.name, _BOXES)))
    if alone:
        figures = list(filter(None, [read_figure(node, likely)]))
    if not figures:
        return None
    return Group(
        figures, Form.MARK if figures[0].reading.is_point else Form.PATH if lines else Form.BOX, alone
    )


def _read_result(evidence: Evidence, main: Group | None, found: Found) -> Group | None:
    """A result may also name input figures, by id or by position."""
    node = found.value
    if main and isinstance(node, Node) and not node.keys and not main.alone:
        names: dict[Hashable, Figure] = {f.key if f.ident is ABSENT else f.ident: f for f in main.figures}
        by_position = main.figures[0].ident is ABSENT
        may_name = not node.items or not by_position or evidence.mentions("index indices indexes position")
        if may_name and all(type(item) in (int, str) and item in names for item in node.items):
            return Group([names[item]._replace(ident=item, value=node) for item in node.items], main.form)
    group = _read(evidence, found)
    # Two bare numbers beside boxes or segments are as likely a count and an area.
    return (
        None
        if group and group.alone and group.form is Form.MARK and main and main.form is Form.BOX
        else group
    )


def _points(shape: Figure, form: Form) -> tuple[Point, ...]:
    return corners(shape.box)[: 1 if form is Form.MARK else 2]


def _text(shape: Figure) -> str:
    if shape.ident is not ABSENT:
        return label_text(shape.ident)
    return "–".join(map(point_text, dict.fromkeys(corners(shape.box))))


def _shapes(side: Side[Group], among_others: bool) -> Iterator[Shape]:
    role, (figures, form, alone) = side.role, side.data
    layer = (_DOTS if form is Form.MARK else _LAYERS)[role]
    if role == "input" and alone and among_others:
        layer = replace(_PROBE, marker=Marker.SQUARE if form is Form.MARK else Marker.NONE)
    if form is Form.PATH:
        layer = replace(layer, fill=0, marker=Marker.NONE if role == "expected" else Marker.DOT, size=5)
    for shape in figures[:_MOST_SHOWN]:
        label, handle = "", None
        if role == "input":
            label = side.found.name if alone else "" if shape.ident is ABSENT else label_text(shape.ident)
            path = side.found.path if alone else (*side.found.path, shape.key)
            handle = FigureHandle(path, shape.reading, listed=not alone, upright=form is Form.BOX)
        key = ("figure", shape.box) if role in ("actual", "working") else None
        yield Shape(
            role, layer, form, _points(shape, form), label, side.title, shape.value, key, handle=handle
        )


def _joined(side: Side[Group], form: Form) -> Shape:
    points = [(shape.box[0], shape.box[1]) for shape in side.data.figures]
    layer = replace(_LAYERS[side.role], fill=0, arrows=side.role != "expected")
    form = Form.PATH if side.role == "working" else form
    return Shape(f"{side.role}_outline", layer, form, points, detail=side.title, value=side.found.value)


def _mark(role: str, layer: Layer, shape: Figure, form: Form, label: str = "") -> Shape:
    layer = replace(layer, stroke=Stroke.SOLID) if form is Form.MARK else layer
    return Shape(role, layer, form, _points(shape, form), label, f"{_text(shape)}: {layer.name}", shape.value)
