"""The scenes that there are, the choice between them, and their pictures as JSON."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, Protocol

from fmdesk.geometry.numbers import real, undrawable
from fmdesk.model.shape import Form, Picture, Point, Shape
from fmdesk.scenes import graph, grid, intervals, series, signals, structure
from fmdesk.scenes.evidence import Evidence
from fmdesk.scenes.plane import PLANE_SCENE, QUADTREE_SCENE, RING_SCENE
from fmdesk.values.nodes import PLAIN_NUMBERS, Number
from fmdesk.values.plain import to_json
from fmdesk.values.text import plural


class Scene(Protocol):
    """What a scene's module holds."""

    NAME: str
    TITLE: str

    def fit(self, evidence: Evidence) -> float:
        """0 if there is nothing for this scene to draw, up to 1 if there is no doubt."""

    def variables(self, evidence: Evidence) -> list[str]:
        """The names that the user can choose between."""

    def draw(self, evidence: Evidence) -> Picture:
        """Draw what there is, even when that is only part of what the scene looks for."""


_MODULES: tuple[Scene, ...] = (
    QUADTREE_SCENE,
    signals,
    RING_SCENE,
    PLANE_SCENE,
    intervals,
    grid,
    series,
    graph,
    structure,
)
SCENES = {scene.NAME: scene for scene in _MODULES}

ON_A_PLANE = (QUADTREE_SCENE.NAME, RING_SCENE.NAME, PLANE_SCENE.NAME)

_LONG = 1000
_FORMS = {Form.MARK: "point", Form.PATH: "path", Form.LOOP: "ring", Form.BOX: "box", Form.OVAL: "circle"}


def choose_scene(shown: Sequence[Evidence], siblings: Sequence[Evidence] = ()) -> str:
    """The case's other fixtures have a vote, because one small input can look like several things."""

    scores: dict[str, float] = {}
    for scene in _MODULES:
        if max(scores.values(), default=0) >= 0.9 and scene.NAME not in (*ON_A_PLANE, signals.NAME):
            break  # No diagram is surer than that.
        # The survey has given the other fixtures their say in geometry.
        in_run = scene.NAME in ON_A_PLANE
        own = max((scene.fit(one if in_run else one.sampled) for one in shown), default=0)
        if own >= 1:
            return scene.NAME
        is_beaten = not own and max(scores.values(), default=0) >= 0.9
        scores[scene.NAME] = (
            own if in_run or is_beaten else fmean([own, *(scene.fit(one.sampled) for one in siblings)])
        )
    return max(scores, key=scores.__getitem__)


def draw_scene(name: str, evidence: Evidence) -> Picture:
    picture = evidence.once(SCENES[name].draw)
    if not picture.shapes:
        note = f"There is nothing here for the {SCENES[name].TITLE.lower()} scene to draw."
        picture = replace(structure.draw(evidence), notes=[note])
    lost = undrawable([point for shape in picture.shapes for point in shape.points])
    if lost:
        note = f"Left out: {plural(lost, 'point')} with a coordinate that is NaN, infinite or too large."
        picture = replace(picture, notes=[*picture.notes, note])
    return picture


def picture_json(picture: Picture) -> dict[str, Any]:
    plane = picture.scene in ON_A_PLANE
    return {
        "scene": picture.scene,
        "plane": plane,
        "caption": picture.caption,
        "notes": list(picture.notes),
        "shapes": [_shape_json(shape, plane) for shape in picture.shapes],
    }


def _shape_json(shape: Shape, plane: bool) -> dict[str, Any]:
    points, facts = _points_json(shape.points), dict(shape.facts or {})
    found: dict[str, Any] = {"role": shape.role}
    if plane:
        found |= {"form": _FORMS[shape.form], "origin": shape.origin.value}
    found |= {"box": [*points[0], *points[1]]} if shape.form in (Form.BOX, Form.OVAL) else {"points": points}
    if facts.get("form") == "point":
        facts["points"] = points[:1]
    if "radius" in facts:
        facts |= {"center": _points_json([facts["center"]])[0], "radius": _coordinate(facts["radius"])}
    texts = {"label": shape.label, "why": shape.why if shape.origin == "input" else ""}
    return found | {key: text for key, text in texts.items() if text} | facts


def _points_json(points: Sequence[Point]) -> Sequence[Sequence[Any]]:
    """A long ring of plain numbers is not copied: JSON writes its pairs as lists anyway."""
    kinds = set(map(type, itertools.chain.from_iterable(points))) if len(points) > _LONG else {None}
    if kinds <= PLAIN_NUMBERS and not undrawable(points):
        return points
    return [[_coordinate(x), _coordinate(y)] for x, y in points]


def _coordinate(number: Number) -> Any:
    """JSON has no fractions, so one becomes the nearest float."""
    return to_json(
        number if isinstance(number, int | float) or real(number) != real(number) else real(number)
    )
