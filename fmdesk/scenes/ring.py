"""Polygon rings: the input, the one being worked on, the result and the expected result."""

import itertools
import operator
from collections.abc import Iterator
from dataclasses import replace

from fmdesk.model.shape import Form, Layer, Marker, Picture, Point, Shape, Stroke, Tone
from fmdesk.scenes.evidence import Evidence, Found, parts
from fmdesk.scenes.figures import read_figure
from fmdesk.scenes.handles import FigureHandle, RingHandle
from fmdesk.scenes.numbers import point_text
from fmdesk.scenes.ring_differences import differences
from fmdesk.scenes.ring_reader import Ring, is_outline, rings_in
from fmdesk.values.nodes import ABSENT, Node, Value, same
from fmdesk.values.text import plural, value_text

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
_PROBE = Layer("given point", Tone.QUERY, width=2, marker=Marker.DIAMOND, size=13, z=8)
_IN_HAND = Layer("in hand", Tone.FOCUS, width=3, marker=Marker.CIRCLE, size=25, z=9)

_HINTS = "ring polygon poly vertex vertices outline shell hole exterior contour footprint"
_MOST_MARKS = 2000


def fit(evidence: Evidence) -> float:
    rings = evidence.once(_inputs)
    results = [ring for side in evidence.once(_results) for ring in side if len(ring.points) >= 3]
    if not any(len(ring.points) >= 3 for ring in rings + results):
        return 0
    hint = 0.35 * (evidence.mentions(_HINTS) and not evidence.mentions("graph"))
    if any(ring.closed and len(ring.points) > 3 for ring in rings + results):
        return 0.86 + hint / 3
    # Any three points are an outline. Each further one makes chance less likely.
    longest = max((len(ring.cycle) for ring in rings or results if is_outline(ring.points)), default=0)
    outline = 0.5 if longest > 5 else {5: 0.35, 4: 0.2, 3: 0.05}.get(longest, 0)
    backed = 0.3 * evidence.code.planar + 0.2 * bool(rings and results) if longest or hint else 0
    return min(0.9, 0.04 + 1.5 * hint + outline + backed)


def variables(evidence: Evidence) -> list[str]:
    return list(dict.fromkeys(ring.found.name for ring in rings_in(evidence.variables(2), 1, most=4)))


def draw(evidence: Evidence) -> Picture:
    inputs = evidence.once(_inputs)
    expected, actual = evidence.once(_results)
    working = (
        _working(evidence, inputs) if evidence.actual is ABSENT or evidence.variable or not actual else []
    )
    shapes: list[Shape] = []
    starts = [ring.points[0] for ring in actual or working]
    for role, rings in (("input", inputs), ("expected", expected), ("working", working), ("actual", actual)):
        for number, ring in enumerate(rings):
            shapes += _ring_shapes(role, ring, number, starts)
    shapes += _probes(evidence, inputs)
    faults: list[str] = []
    if evidence.expected is not ABSENT and actual:
        shapes += differences(actual, expected, faults)
    shapes += _in_hand(evidence, working or inputs)
    held = [value for value in evidence.in_hand().values() if len(inputs) > 1 and isinstance(value, Node)]
    shapes += [
        Shape("in_hand", replace(_IN_HAND, marker=Marker.NONE, z=3), Form.LOOP, ring.points)
        for ring in inputs
        if any(same(ring.found.value, value) for value in held)
    ]
    collapsed = evidence.actual is None
    banner = "collapsed" if collapsed else ""
    return Picture(NAME, shapes, _caption(evidence, actual or working, expected, faults), banner)


def _inputs(evidence: Evidence) -> list[Ring]:
    rings = rings_in(evidence.inputs(4), 1)
    return [ring for ring in rings if len(ring.points) >= 3] or rings


def _probes(evidence: Evidence, inputs: list[Ring]) -> Iterator[Shape]:
    """Single points that are given beside the rings, such as one to test."""
    for found in evidence.inputs(1):
        if any(found.path[: len(ring.found.path)] == ring.found.path for ring in inputs):
            continue
        point = read_figure(found.value)
        if point and point.reading.is_point and point.ident is ABSENT:
            handle = FigureHandle(found.path, point.reading, listed=False)
            yield Shape(
                "probe", _PROBE, Form.MARK, [point.box[:2]], found.name, value=found.value, handle=handle
            )


def _results(evidence: Evidence) -> list[list[Ring]]:
    given = evidence.once(_inputs)
    return [
        rings_in(parts([Found("", value)], 4), 1, like=given)
        for value in (evidence.expected, evidence.actual)
    ]


def _working(evidence: Evidence, inputs: list[Ring]) -> list[Ring]:
    """The rings that the program holds, other than its arguments if there are any."""
    named = (found for found in evidence.variables(2) if found.name == evidence.variable)
    if evidence.variable and (chosen := rings_in(named, 1)):
        return chosen[:1]
    # The script's globals hold every fixture's rings.
    frames = [*evidence.state.stack, *evidence.state.finished]
    rings = rings_in(
        parts((Found(*entry) for frame in frames for entry in frame.variables.items()), 1), 1, like=inputs
    )
    given = [ring.points for ring in inputs]
    names = {part.name for part in evidence.arguments}
    own = [
        ring for ring in rings if ring.points not in given or ring.found.name.partition("[")[0] not in names
    ]
    own = [ring for ring in own if ring.points not in given] or own
    if returned := [ring for ring in own if ring.found.name in evidence.code.returned]:
        return returned[:1]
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
    handle = RingHandle(ring.found.path, ring.reading) if role == "input" and not ring.flat else None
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
    cycle = ring.cycle
    if not any(any(map(operator.eq, cycle, cycle[ahead:] + cycle[:ahead])) for ahead in (1, 2)):
        return
    runs = [(point, len(list(group))) for point, group in itertools.groupby(cycle)]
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
        if value is not ABSENT and not any(rings is side and side for side in evidence.once(_results)):
            return value_text(value, 40)
        points = plural(sum(len(ring.points) for ring in rings), "point")
        return points if len(rings) == 1 else f"{plural(len(rings), 'ring')}, {points}"

    caption = size(shown, evidence.actual) if shown or evidence.actual is not ABSENT else "No result"
    if evidence.expected is not ABSENT and size(expected, evidence.expected) != caption:
        caption += f"; expected {size(expected, evidence.expected)}"
    return caption + (f": {', '.join(faults[:3])}" if faults else "")
