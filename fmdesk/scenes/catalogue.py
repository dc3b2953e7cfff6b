"""The scenes that there are, and the choice between them."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Protocol

from fmdesk.model.shape import Picture
from fmdesk.scenes import graph, grid, intervals, plane, quadtree, ring, series, signals, structure
from fmdesk.scenes.evidence import Evidence
from fmdesk.scenes.numbers import undrawable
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


_MODULES: tuple[Scene, ...] = (quadtree, signals, ring, plane, intervals, grid, series, graph, structure)
SCENES = {scene.NAME: scene for scene in _MODULES}


def choose_scene(shown: Sequence[Evidence], siblings: Sequence[Evidence] = ()) -> str:
    """The case's other fixtures have a vote, because one small input can look like several things."""

    scores: dict[str, float] = {}
    for scene in _MODULES:
        # A quadtree is only seen in a run, which the other fixtures lack.
        in_run = scene.NAME == quadtree.NAME
        own = max((scene.fit(one if in_run else one.sampled) for one in shown), default=0)
        if own >= 1:
            return scene.NAME
        scores[scene.NAME] = own if in_run else fmean([own, *(scene.fit(one.sampled) for one in siblings)])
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
