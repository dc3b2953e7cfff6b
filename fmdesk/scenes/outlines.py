"""A figure as a shape, and the guides that help to read it: arrows, outlines, spikes and repeats."""

import cmath
import itertools
import math
import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from fmdesk.geometry.figures import BOX, CIRCLE, PATH, POINT, RING, Extent, Figure, span
from fmdesk.geometry.numbers import point_text, real
from fmdesk.geometry.references import Inputs
from fmdesk.model.cancellation import cancellable
from fmdesk.model.shape import Form, Layer, Marker, Point, Shape, Stroke, Tone

_FORMS = {POINT: Form.MARK, PATH: Form.PATH, RING: Form.LOOP, BOX: Form.BOX, CIRCLE: Form.OVAL}
_SPIKE = Layer("spikes", Tone.DIFFERS, width=3, z=5)
_SPIKE_TIP = Layer("spikes", Tone.DIFFERS, marker=Marker.TRIANGLE, size=13, z=5)
_REPEAT = Layer("repeated", Tone.DIFFERS, width=2, marker=Marker.CIRCLE, size=19, z=7)
_QUIET = {
    _SPIKE: Layer("input", Tone.MUTED, Stroke.DASHED, width=3, z=2),
    _SPIKE_TIP: Layer("input", Tone.MUTED, marker=Marker.TRIANGLE, size=11, z=2),
    _REPEAT: Layer("input", Tone.MUTED, marker=Marker.CIRCLE, size=13, z=2),
}
"""For the input, and for a result that is right."""
_MOST_BLEMISHES = 2000


def shape_of(
    role: str,
    layer: Layer,
    figure: Figure,
    as_box: bool = False,
    facts: Mapping[str, Any] | None = None,
    **more: Any,
) -> Shape:
    """With `as_box`, a point is a box with no area, which is painted as a dot whatever the layer's marker."""
    form, points = _FORMS[figure.form], figure.points
    if figure.form == CIRCLE:
        (left, right), (low, high) = (span(Extent.CENTRE_HALF, at, figure.radius) for at in points[0])
        facts = {**(facts or {}), "center": points[0], "radius": figure.radius}
        points = (left, low), (right, high)
    elif figure.form == POINT and as_box:
        form, points, facts = Form.BOX, [points[0]] * 2, {**(facts or {}), "form": POINT}
    elif figure.form == POINT and layer.marker is Marker.NONE:
        layer = replace(layer, marker=Marker.DOT, size=9)
    return Shape(role, layer, form, points, value=figure.value, facts=facts, **more)


def guides(figure: Figure, layer: Layer, inputs: Inputs, are_rays: bool) -> Iterator[Shape]:
    """A capsule's outline, and where a figure is heading."""
    plain = (
        replace(layer, marker=Marker.NONE, width=1, numbered=False)
        if figure.radius or figure.heading
        else layer
    )
    if figure.form == PATH and figure.radius:
        start, end = (complex(real(x), real(y)) for x, y in figure.points)
        turn = cmath.phase(end - start) + math.pi / 2
        arcs = [
            centre + cmath.rect(real(figure.radius), turn + math.pi * (half + step / 24))
            for half, centre in enumerate((start, end))
            for step in range(25)
        ]
        yield Shape("outline", replace(plain, fill=0.07), Form.LOOP, [(at.real, at.imag) for at in arcs])
    if figure.heading and any(figure.heading):
        (x, y), (dx, dy) = map(real, figure.centre), map(real, figure.heading)
        arrow = replace(plain, stroke=Stroke.SOLID, fill=0, arrows=True, width=1.5)
        yield Shape(
            "heading",
            arrow,
            Form.PATH,
            [(x, y), (x + dx, y + dy)],
            detail=f"Heading {point_text(figure.heading)}",
        )
        faint = replace(plain, stroke=Stroke.DOTTED, fill=0)
        if are_rays and figure.form == POINT:
            left, low, right, high = inputs.bounds
            reach = min(
                ((far if by > 0 else near) - at) / by
                for at, by, near, far in ((x, dx, left, right), (y, dy, low, high))
                if by
            )
            yield Shape("ray", faint, Form.PATH, [(x, y), (x + dx * max(1, reach), y + dy * max(1, reach))])
        elif figure.form != POINT:
            moved = [(real(a) + dx, real(b) + dy) for a, b in figure.points]
            yield shape_of("swept", faint, Figure(figure.form, moved, figure.radius))


def start_of(role: str, ring: Figure, layer: Layer) -> Shape:
    size = {"input": 16, "expected": 21}.get(role, 11)
    square = Layer(layer.name, layer.tone, width=2, marker=Marker.SQUARE, size=size, z=layer.z)
    label = "start" if role in ("actual", "working") else ""
    return Shape(
        "start", square, Form.MARK, ring.points[:1], label, f"Start of the {role} ring", facts={"of": role}
    )


def blemishes(role: str, chain: Figure, is_wrong: bool = False) -> Iterator[Shape]:
    """Spikes have no area and repeated vertices no length, so they need marks of their own."""
    return itertools.islice(_blemishes(role, chain, is_wrong), _MOST_BLEMISHES)


def _blemishes(role: str, chain: Figure, is_wrong: bool) -> Iterator[Shape]:
    def shape(kind: str, layer: Layer, points: Sequence[Point], detail: str, label: str = "") -> Shape:
        form = Form.PATH if layer is _SPIKE else Form.MARK
        return Shape(
            kind, layer if is_wrong else _QUIET[layer], form, points, label, detail, facts={"of": role}
        )

    places, is_ring = list(chain.cycle), chain.form == RING
    if any(map(operator.eq, places, places[1:] + places[:1])):
        runs = [(point, len(list(group))) for point, group in itertools.groupby(places)]
        if is_ring and len(runs) > 1 and runs[0][0] == runs[-1][0]:
            runs[0] = (runs[0][0], runs[0][1] + runs.pop()[1])
        for point, count in runs:
            if count > 1:
                detail = f"{point_text(point)} stands {count} times in a row"
                yield shape("repeat", _REPEAT, [point], detail, "" if role == "input" else f"×{count}")
        places = [point for point, _ in runs]
    count = len(places)
    for at in _tips(places) if count > 2 else ():
        if is_ring or 0 < at < count - 1:
            depth = 1
            while 2 * depth + 2 < count and places[at - depth - 1] == places[(at + depth + 1) % count]:
                depth += 1
            stalk = [places[at - back] for back in range(depth + 1)]
            if places[at - 1] != places[(at + 1) % count]:  # Only as far as the shorter side goes back.
                ends = places[at - 1], places[(at + 1) % count]
                stalk = [
                    places[at],
                    min(ends, key=lambda end: math.dist(map(real, end), map(real, places[at]))),
                ]
            detail = f"A spike out to {point_text(places[at])} and back"
            yield shape("spike", _SPIKE, stalk, detail)
            yield shape("spike_tip", _SPIKE_TIP, [places[at]], detail)


def _tips(places: list[Any]) -> list[int]:
    """Where the outline turns straight back, whether or not it goes as far as it came."""
    count, tips = len(places), []
    try:
        # Few vertices have both neighbours to one side. They are found without a step of Python for each.
        xs = list(map(operator.itemgetter(0), places))
        sides = (map(operator.lt, beside, xs) for beside in (xs[-1:] + xs[:-1], xs[1:] + xs[:1]))
        for at in itertools.compress(cancellable(range(count)), map(operator.eq, *sides)):
            (a, b), (x, y), (c, d) = places[at - 1], places[at], places[(at + 1) % count]
            if (x - a) * (d - y) == (y - b) * (c - x) and (x - a) * (c - x) + (y - b) * (d - y) < 0:
                tips.append(at)
        return tips
    except (ArithmeticError, TypeError):  # Numbers of kinds that do not mix, or too large for a float.
        return []
