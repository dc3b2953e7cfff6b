"""Polygon rings: the input, the one being worked on, the result and the expected result."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from fmdesk.diff.sequences import chunks
from fmdesk.model.shape import Form, Layer, Marker, Picture, Point, Shape, Stroke, Tone
from fmdesk.model.text import plural, value_text
from fmdesk.model.values import ABSENT, Node, Value
from fmdesk.scenes.evidence import Evidence, Found, parts
from fmdesk.scenes.figures import Reading, best_reading
from fmdesk.scenes.handles import RingHandle
from fmdesk.scenes.hints import hinted
from fmdesk.scenes.numbers import is_number, is_sequence, point_text, real

NAME, TITLE = "ring", "Rings"

_INPUT = Layer("input", Tone.MUTED, marker=Marker.DOT, size=5, numbered=True, z=2)
_EXPECTED = Layer("expected", Tone.EXPECTED, width=8, opacity=0.35, z=1)
_ACTUAL = Layer(
    "actual", Tone.VERSION, width=2, fill=0.07, marker=Marker.DOT, arrows=True, numbered=True, z=4
)
_WORKING = replace(_ACTUAL, name="working")
_LAYERS = {"input": _INPUT, "expected": _EXPECTED, "actual": _ACTUAL, "working": _WORKING}
_SPIKE = Layer("spikes", Tone.DIFFERS, width=3, z=5)
_SPIKE_TIP = Layer("spikes", Tone.DIFFERS, marker=Marker.TRIANGLE, size=13, z=5)
_INPUT_SPIKE = Layer("input", Tone.MUTED, Stroke.DASHED, width=3, z=2)
_INPUT_TIP = Layer("input", Tone.MUTED, marker=Marker.TRIANGLE, size=11, z=2)
_REPEAT = Layer("repeated", Tone.DIFFERS, width=2, marker=Marker.CIRCLE, size=19, z=7)
_INPUT_REPEAT = Layer("input", Tone.MUTED, marker=Marker.CIRCLE, size=13, z=2)
_EXTRA = Layer("not expected", Tone.DIFFERS, width=2, marker=Marker.CROSS, size=11, z=6)
_MISSING = Layer("missing", Tone.EXPECTED, width=2, marker=Marker.DIAMOND, size=17, z=6)
_IN_HAND = Layer("in hand", Tone.FOCUS, width=3, marker=Marker.CIRCLE, size=25, z=9)

_HINTS = "ring polygon poly vertex vertices outline shell hole exterior contour footprint"
_MOST_MARKS = 2000


class Ring(NamedTuple):
    found: Found
    points: list[Point]
    reading: Reading

    @property
    def closed(self) -> bool:
        return len(self.points) > 1 and self.points[0] == self.points[-1]

    @property
    def cycle(self) -> list[Point]:
        return self.points[:-1] if self.closed else self.points


def fit(evidence: Evidence) -> float:
    rings = _rings(evidence.inputs(3), 3)
    results = _rings(parts([Found("", evidence.expected), Found("", evidence.actual)], 3), 3)
    if not rings and not results:
        return 0
    hint = 0.35 * evidence.mentions(_HINTS)
    if any(ring.closed and len(ring.points) > 3 for ring in rings + results):
        return 0.85 + hint / 3
    outline = any(_is_outline(ring.points) for ring in rings or results)
    return 0.25 + hint + 0.25 * outline + 0.1 * bool(rings and results)


def variables(evidence: Evidence) -> list[str]:
    return list(dict.fromkeys(ring.found.name for ring in _rings(evidence.variables(2), 1)))


def draw(evidence: Evidence) -> Picture:
    inputs = _rings(evidence.inputs(3), 3) or _rings(evidence.inputs(3), 1)
    expected, actual = (_rings(parts([Found(name, value)], 3), 1) for name, value in _results(evidence))
    working = (
        _working(evidence, inputs) if evidence.actual is ABSENT or evidence.variable or not actual else []
    )
    shapes: list[Shape] = []
    starts = [ring.points[0] for ring in actual or working]
    for role, rings in (("input", inputs), ("expected", expected), ("working", working), ("actual", actual)):
        for number, ring in enumerate(rings):
            shapes += _ring_shapes(role, ring, number, starts)
    faults: list[str] = []
    if evidence.expected is not ABSENT and len(actual) == len(expected):
        for got, wanted in zip(actual, expected, strict=True):
            shapes += _differences(got, wanted, faults)
    shapes += _in_hand(evidence, working)
    collapsed = evidence.actual is None
    banner = "collapsed" if collapsed else ""
    return Picture(NAME, shapes, _caption(evidence, actual or working, expected, faults), banner)


def _results(evidence: Evidence) -> list[tuple[str, Value]]:
    return [("expected", evidence.expected), ("actual", evidence.actual)]


def _rings(candidates: Iterator[Found], fewest: int) -> list[Ring]:
    rings: list[Ring] = []
    for found in candidates:
        node = found.value
        if is_sequence(node) and len(node.items) >= fewest and (ring := _read(found, node)):
            rings.append(ring)
    return rings


def _read(found: Found, node: Node) -> Ring | None:
    reading = best_reading(node.items[:4])
    if (
        not reading
        or not reading.is_point
        or (reading.ident and not hinted(reading.x.first[-1], "x lon lng"))
    ):
        return None
    points: list[Point] = []
    for item in node.items:
        if reading.x.first == (0,) and isinstance(item, Node) and len(item.items) == 2:
            x, y = item.items
        else:
            x, y = (reading.box(item) or (None, None))[:2]
        if not (is_number(x) and is_number(y)):
            return None
        points.append((x, y))
    return Ring(found, points, reading)


def _working(evidence: Evidence, inputs: list[Ring]) -> list[Ring]:
    """The rings that the program holds, other than its arguments if there are any."""
    rings = _rings(evidence.variables(1), 1)
    if chosen := [ring for ring in _rings(evidence.variables(2), 1) if ring.found.name == evidence.variable]:
        return chosen[:1]
    given = [ring.points for ring in inputs]
    names = {part.name for part in evidence.arguments}
    own = [
        ring for ring in rings if ring.points not in given or ring.found.name.partition("[")[0] not in names
    ]
    own = [ring for ring in own if ring.points not in given] or own
    if evidence.state.final:
        return own[-max(1, len(inputs)) :] if evidence.actual is not None else own[-1:]
    return (own or rings)[-max(1, len(inputs)) :]


def _ring_shapes(role: str, ring: Ring, number: int, marked_starts: list[Point]) -> Iterator[Shape]:
    layer = _LAYERS[role]
    detail = f"{role.capitalize()} ring, {plural(len(ring.points), 'point')}"
    if role == "working":
        layer, detail = replace(layer, name=f"working: {ring.found.name}"), f"{detail}: {ring.found.name}"
    key = (
        (role, number, tuple(ring.points))
        if role in ("actual", "working") and len(ring.points) < 500
        else None
    )
    handle = RingHandle(ring.found.path, ring.reading) if role == "input" else None
    yield Shape(
        role, layer, Form.LOOP, ring.points, detail=detail, value=ring.found.value, key=key, handle=handle
    )
    start = Layer(
        layer.name,
        layer.tone,
        width=2,
        marker=Marker.SQUARE,
        size={"input": 16, "expected": 21}.get(role, 11),
        z=layer.z,
    )
    label = "start" if role in ("actual", "working") else ""
    if label or ring.points[0] not in marked_starts:
        yield Shape(
            "start", start, Form.MARK, ring.points[:1], label, f"Start of the {role} ring", facts={"of": role}
        )
    if role != "expected":
        yield from itertools.islice(_blemishes(role, ring), _MOST_MARKS)


def _blemishes(role: str, ring: Ring) -> Iterator[Shape]:
    """Spikes have no area and repeated vertices no length, so they need marks of their own."""
    runs = [(point, len(list(group))) for point, group in itertools.groupby(ring.cycle)]
    if len(runs) > 1 and runs[0][0] == runs[-1][0]:
        runs[0] = (runs[0][0], runs[0][1] + runs.pop()[1])
    given, facts = role == "input", {"of": role}
    for i, (point, count) in enumerate(runs):
        if count > 1:
            label, detail = "" if given else f"×{count}", f"{point_text(point)} stands {count} times in a row"
            yield Shape(
                "repeat", _INPUT_REPEAT if given else _REPEAT, Form.MARK, [point], label, detail, facts=facts
            )
        if len(runs) > 2 and runs[i - 1][0] == runs[(i + 1) % len(runs)][0]:
            depth = 1
            while (
                2 * depth + 2 < len(runs) and runs[i - depth - 1][0] == runs[(i + depth + 1) % len(runs)][0]
            ):
                depth += 1
            stalk = [runs[i - back][0] for back in range(depth + 1)]
            detail = f"A spike out to {point_text(point)} and back"
            yield Shape(
                "spike", _INPUT_SPIKE if given else _SPIKE, Form.PATH, stalk, detail=detail, facts=facts
            )
            yield Shape(
                "spike_tip", _INPUT_TIP if given else _SPIKE_TIP, Form.MARK, [point], "", detail, facts=facts
            )


def _differences(actual: Ring, expected: Ring, faults: list[str]) -> Iterator[Shape]:
    got, wanted = actual.cycle, expected.cycle
    if actual.closed != expected.closed:
        faults.append("closed" if actual.closed else "not closed")
    if got == wanted:
        return
    turned = _starting_at(got, wanted[0]) if wanted else got
    if wanted in (turned, _starting_at(got[::-1], wanted[0]) if wanted else None):
        faults.append("starts elsewhere" if turned == wanted else "runs the other way")
        return
    changes = [chunk for chunk in chunks(turned, wanted, budget=250_000) if not chunk.equal]
    extra = [(turned[i], turned[i] == turned[i - 1]) for chunk in changes for i in chunk.left]
    missing = [wanted[i] for chunk in changes for i in chunk.right]
    if len(extra) + len(missing) > _MOST_MARKS:
        # Too far apart to match in order, so only what one side lacks altogether is marked.
        present, needed = set(got), set(wanted)
        extra = [(point, False) for point in got if point not in needed]
        missing = [point for point in wanted if point not in present]
    for point, repeated in extra[:_MOST_MARKS]:
        if not repeated:
            yield Shape(
                "extra", _EXTRA, Form.MARK, [point], detail=f"{point_text(point)} is not expected here"
            )
    for point in missing[:_MOST_MARKS]:
        yield Shape("missing", _MISSING, Form.MARK, [point], detail=f"{point_text(point)} is missing")
    if len(extra) == 1:
        faults.append(f"{point_text(extra[0][0])} is {'doubled' if extra[0][1] else 'extra'}")
    elif extra:
        faults.append(f"{len(extra):,} extra")
    if missing:
        faults.append(
            f"{point_text(missing[0])} is missing" if len(missing) == 1 else f"{len(missing):,} missing"
        )


def _starting_at(cycle: list[Point], start: Point) -> list[Point]:
    offset = cycle.index(start) if start in cycle else 0
    return cycle[offset:] + cycle[:offset]


def _in_hand(evidence: Evidence, working: list[Ring]) -> Iterator[Shape]:
    hand = evidence.in_hand()
    for ring in working[-1:]:
        for name, value in hand.items():
            if type(value) is int and name in evidence.index_names and 0 <= value < len(ring.points):
                yield Shape("in_hand", _IN_HAND, Form.MARK, [ring.points[value]], f"{name} = {value}")
            elif isinstance(value, Node) and len(value.items) <= 4:
                box = ring.reading.box(value)
                if box:
                    yield Shape("in_hand", _IN_HAND, Form.MARK, [box[:2]], name)


def _caption(evidence: Evidence, shown: list[Ring], expected: list[Ring], faults: list[str]) -> str:
    def size(rings: list[Ring], value: Value) -> str:
        if value is None:
            return "collapsed"
        if value is not ABSENT and not _rings(parts([Found("", value)], 3), 1):
            return value_text(value, 40)
        points = plural(sum(len(ring.points) for ring in rings), "point")
        return points if len(rings) == 1 else f"{plural(len(rings), 'ring')}, {points}"

    caption = size(shown, evidence.actual) if shown or evidence.actual is not ABSENT else "No result"
    if evidence.expected is not ABSENT and size(expected, evidence.expected) != caption:
        caption += f"; expected {size(expected, evidence.expected)}"
    return caption + (f": {', '.join(faults[:3])}" if faults else "")


def _is_outline(points: Sequence[Point]) -> bool:
    """Whether the points, in order, go once round something without crossing their own path."""
    path = [(real(x), real(y)) for x, y in points[:60]]
    edges = list(zip(path, path[1:] + path[:1] if len(points) <= 60 else path[1:], strict=False))

    def side(edge: tuple[tuple[float, float], ...], point: tuple[float, float]) -> float:
        (ax, ay), (bx, by) = edge
        return (bx - ax) * (point[1] - ay) - (by - ay) * (point[0] - ax)

    crosses = any(
        side(one, other[0]) * side(one, other[1]) < 0 and side(other, one[0]) * side(other, one[1]) < 0
        for one, other in itertools.combinations(edges, 2)
    )
    return not crosses and any(side(edge, path[0]) for edge in edges)
