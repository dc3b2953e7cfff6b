"""Turns the sides' states into pictures, on a worker thread."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fmdesk.api.inspection import State
from fmdesk.model.case import Case, Version
from fmdesk.model.outcome import Snapshot
from fmdesk.model.shape import Picture
from fmdesk.scenes.catalogue import SCENES, choose_scene, draw_scene
from fmdesk.scenes.compare import differs_in_nothing, with_differences
from fmdesk.scenes.evidence import Evidence
from fmdesk.scenes.gather import evidence_of
from fmdesk.scenes.overlay import overlaid


@dataclass(frozen=True)
class Painter:
    """All that drawing needs, safe to take to a worker thread."""

    case: Case
    sides: Sequence[tuple[Version, State | None]]
    scene: str
    """Empty if it is still to be chosen."""
    variable: str

    def evidence(self, side: int, snapshot: Snapshot | None = None) -> Evidence | None:
        version, state = self.sides[side]
        if state is None:
            return None
        outcome = replace(state.outcome, expected=state.expected)
        return evidence_of(self.case, version, outcome, snapshot or state.snapshot, self.variable)

    def draw(self, side: int, snapshot: Snapshot | None = None) -> Picture | None:
        evidence = self.evidence(side, snapshot)
        return draw_scene(self.scene, evidence) if evidence else None


class Drawing(NamedTuple):
    pictures: Sequence[Picture | None] = ()
    overlay: Picture | None = None
    scene: str = ""
    variables: Sequence[str] = ()
    finals: Sequence[Evidence | None] = ()
    """Each side's, at the end of its run."""


def draw_sides(
    painter: Painter,
    snapshots: Sequence[Snapshot | None],
    siblings: Sequence[Evidence],
    overlaying: bool,
    last: Drawing,
) -> Drawing:
    """A side with no snapshot is drawn at its end. One that has not changed keeps its picture from `last`."""
    finals = [_reused(painter.evidence(side), last.finals) for side in range(len(snapshots))]
    known = [evidence for evidence in finals if evidence]
    painter = replace(painter, scene=painter.scene or choose_scene(known, siblings))
    pictures = [
        draw_scene(painter.scene, final) if final and not snapshot else painter.draw(side, snapshot)
        for side, (final, snapshot) in enumerate(zip(finals, snapshots, strict=True))
    ]
    left, right = pictures[:2]
    names = [version.title for version, _ in painter.sides[:2]]
    overlay = overlaid(left, right, names) if overlaying and left and right else None
    marked = [
        with_differences(picture, other) if picture and other else picture
        for picture, other in zip(pictures, (right, left, left), strict=False)
    ]
    for side, (before, now) in enumerate(zip(last.pictures, marked, strict=False)):
        if before and now and differs_in_nothing(before, now):
            marked[side] = before
    return Drawing(marked, overlay, painter.scene, SCENES[painter.scene].variables(known[0]), finals)


def _reused(new: Evidence | None, earlier: Sequence[Evidence | None]) -> Evidence | None:
    """The earlier one remembers what was read in it, and drawn from it."""
    return next((one for one in earlier if one and new and one.state is new.state and one == new), new)
