"""Draws a result on the things that it refers to."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from fmdesk.geometry.claims import Claim
from fmdesk.geometry.figures import PATH, POINT, RING, Figure, contains
from fmdesk.geometry.names import given_and_returned, hinted
from fmdesk.geometry.numbers import is_number, label_text, real
from fmdesk.geometry.references import Inputs, figure_text
from fmdesk.model.shape import Form, Layer, Marker, Origin, Point, Shape, Stroke, Tone
from fmdesk.scenes.outlines import blemishes, shape_of, start_of
from fmdesk.scenes.spatial import Spatial
from fmdesk.values.nodes import ABSENT

_ORIGINS = {"expected": Origin.EXPECTED, "actual": Origin.RESULT, "working": Origin.STATE}
_EXPECTED = Layer("expected", Tone.EXPECTED, width=7, opacity=0.35, z=1)
_ACTUAL = Layer("actual", Tone.VERSION, width=2, fill=0.07, z=4)
_RETURNED = Layer("returned", Tone.VERSION, width=7, opacity=0.3, z=3)
_RETURNED_POINT = replace(_RETURNED, marker=Marker.DOT, size=15)
_RETURNED_IN_A_CROWD = replace(_RETURNED, width=0, opacity=1, z=7)
"""Wide pens are slow, and would run together."""
_CROWD = 100
_MOST_SHOWN = 20_000


@lru_cache(maxsize=256)
def _layer(role: str, form: str, name: str, is_own: bool) -> Layer:
    """`is_own` tells a figure of the result from an input that it only refers to."""
    layer = _EXPECTED if role == "expected" else replace(_ACTUAL, name=f"{role}: {name}" if name else role)
    if form == POINT:
        ring = replace(layer, marker=Marker.CIRCLE, size=15, width=3, opacity=0.6)
        return ring if role == "expected" else replace(layer, marker=Marker.DOT, size=9, z=7)
    if form in (RING, PATH) and role != "expected":
        return replace(
            layer,
            fill=layer.fill * (form == RING),
            marker=Marker.DOT,
            size=7 if is_own else 5,
            arrows=is_own,
            numbered=is_own,
        )
    return layer if role == "expected" else replace(layer, z=7, fill=0.12)


def placed(claim: Claim, inputs: Inputs) -> list[Figure]:
    """Where a claim lies: its own figure, a thing, a link between things, or a triangle of vertices."""
    if claim.figure:
        return [claim.figure]
    things = [*filter(None, [claim.owner]), *claim.things]
    if not things:
        return [group.figures[0] for group in inputs.probes[:1]]
    if len(things) == 1:
        return things[0].figures
    figures = [thing.figures[0] for thing in things]
    forms, centres = {figure.form for figure in figures}, [figure.centre for figure in figures]
    corners = centres[bool(claim.owner) :]
    is_face = (len(corners) == 3 and not claim.is_group) or any(
        group.reading.table for group in inputs.groups
    )
    if is_face and len(corners) > 2 and all(one.form == POINT for one in figures[bool(claim.owner) :]):
        return [Figure(RING, corners)]
    if len(things) == 2 and forms == {PATH}:
        return [*figures, *_crossing(*figures)]
    nested = any(contains(one.bounds, other.bounds) for one, other in (things[:2], things[1::-1]))
    if len(things) == 2 and forms == {RING} and nested:  # A shell and its hole may have one centre.
        pairs = itertools.product(*(figure.points[:50] for figure in figures))
        centres = list(min(pairs, key=lambda pair: abs(_as_complex(pair[0]) - _as_complex(pair[1]))))
    return [Figure(PATH, centres)]


def _as_complex(point: Point) -> complex:
    return complex(real(point[0]), real(point[1]))


def _crossing(first: Figure, second: Figure) -> list[Figure]:
    a, b, c, d = (_as_complex(figure.points[end]) for figure in (first, second) for end in (0, -1))
    area, ours, theirs = (
        (u.conjugate() * v).imag for u, v in ((b - a, d - c), (c - a, d - c), (c - a, b - a))
    )
    if len(first.points) + len(second.points) > 4 or not (
        area and 0 <= ours / area <= 1 and 0 <= theirs / area <= 1
    ):
        return []
    at = a + (b - a) * ours / area
    return [Figure(POINT, [(at.real, at.imag)])]


def claim_shapes(
    role: str,
    claims: Sequence[Claim],
    scene: str,
    inputs: Inputs,
    name: str = "",
    against: Sequence[Claim] | None = None,
) -> Iterator[Shape]:
    """`against` is what was expected, if this is a wrong result. A mark then says what a wrong value is."""
    is_wrong = against is not None
    are_closed = any(claim.figure and claim.figure.closed for claim in against or ())
    right = {claim.key for claim in against or () if claim.value is not ABSENT}
    chains = sum(bool(claim.figure and len(claim.figure.points) > 2) for claim in claims)
    # Starts, directions and numbers would bury the triangles of a mesh.
    is_few = chains <= (2 if all(len(one.figure.points) <= 3 for one in claims if one.figure) else 12)
    lone = sum(not claim.has_place for claim in claims) == len(claims) == 1
    for number, claim in enumerate(claims[:_MOST_SHOWN]):
        says = claim.value is not ABSENT and role != "expected" and (not is_wrong or claim.key in right)
        if not claim.has_place and not (lone and says and scene != "quadtree"):
            continue
        if claim.value is not ABSENT and not (says or claim.things or claim.figure):
            continue
        label = label_text(claim.value, 18) if says else ""
        # On a thing that goes by a number, a bare number would pass for its name.
        is_like_a_name = is_number(claim.value) and any(not one.has_id for one in claim.things)
        label = f"→ {label}" if label and is_like_a_name else label
        for at, figure in enumerate(placed(claim, inputs)):
            label = "" if at else label
            is_own = figure is claim.figure and figure.form in (RING, PATH) and len(figure.points) > 2
            layer = _layer(role, figure.form, name, is_own and is_few)
            if scene == "quadtree" and not claim.figure and any(figure is t.figures[0] for t in claim.things):
                layer = _RETURNED if figure.form != POINT else _RETURNED_POINT
                layer = _RETURNED_IN_A_CROWD if len(claims) > _CROWD and figure.form != POINT else layer
            key = (role, number, figure.key) if role != "expected" and len(figure.points) < 500 else None
            more: dict[str, Any] = {
                "detail": f"{name or role}: {claim_text(claim)}",
                "key": key,
                "origin": _ORIGINS[role],
            }
            if says and not (claim.things or claim.figure):
                quiet = Layer("", layer.tone, Stroke.NONE, z=layer.z)
                yield shape_of(role, quiet, figure, as_box=True, label=label, **more)
            elif is_own and scene == "plane":
                yield shape_of(f"{role}_outline", layer, figure, label=label, **more)
                dots = _layer(role, POINT, name, False)
                yield from (
                    Shape(role, dots, Form.MARK, [point], origin=_ORIGINS[role])
                    for point in figure.points[:_MOST_SHOWN]
                )
            elif is_own and figure.form == RING and are_closed and not figure.closed:
                yield shape_of(role, replace(layer, fill=0), figure._replace(form=PATH), label=label, **more)
            else:
                yield shape_of(role, layer, figure, label=label, **more)
            if is_own and figure.form == RING and is_few and role != "expected":
                yield start_of(role, figure, layer)
            if is_own and role != "expected" and chains <= 200:
                yield from blemishes(role, figure, is_wrong or role == "working")


def tours(found: Spatial) -> Iterator[Shape]:
    """A hull or a route that is given by the ids or positions of its points."""
    said = given_and_returned(found.survey.contract)[1]
    form = (
        RING
        if hinted(said, "hull tour cycle")
        else PATH
        if hinted(said, "path route visit visited visiting")
        else ""
    )
    for role, claims in (("expected", found.expected), ("actual", found.actual)) if form else ():
        stops = [one.things[0].figures[0] for one in claims if len(one.things) == 1 and not one.owner]
        if len(stops) > 1 and all(stop.form == POINT for stop in stops):
            line = Figure(form, [stop.points[0] for stop in stops])
            layer = replace(_layer(role, form, "", True), numbered=False)
            yield shape_of(f"{role}_outline", layer, line, origin=_ORIGINS[role])


def claim_text(claim: Claim) -> str:
    said = "–".join(thing.name for thing in claim.things)
    if claim.figure:
        named = claim.figure.ident is not ABSENT
        said = f"{said} {label_text(claim.figure.ident) if named else figure_text(claim.figure)}".strip()
    if claim.owner:
        said = claim.things[0].title if len(claim.things) == 1 else said
        return f"{said} for {claim.owner.title}" if said else claim.owner.title
    return said or label_text(claim.value, 60)
