"""The picture on each side."""

from collections.abc import Hashable
from functools import partial

from fmdesk.model.case import BROKEN
from fmdesk.model.shape import Picture
from fmdesk.runner.child import Context
from fmdesk.scenes.catalogue import choose_scene, draw_scene
from fmdesk.scenes.compare import with_differences
from fmdesk.scenes.evidence import Evidence
from fmdesk.scenes.gather import evidence_of, sibling_evidence
from fmdesk.session.jobs import Jobs
from fmdesk.session.results import Results
from fmdesk.session.selection import Selection
from fmdesk.session.signal import Signal
from fmdesk.session.states import States

GROUP = "draw"


class Pictures:
    def __init__(self, selection: Selection, results: Results, states: States, jobs: Jobs) -> None:
        self.changed = Signal()
        self.picked_changed = Signal()
        self.drawn: list[Picture | None] = []
        self.picked: Hashable = None
        """The key of the shape that the user selected."""
        self._selection, self._results, self._states, self._jobs = selection, results, states, jobs
        selection.changed.connect(self._start_over)
        states.changed.connect(self._redraw)

    def pick(self, key: Hashable) -> None:
        self.picked = key
        self.picked_changed.emit()

    def _start_over(self) -> None:
        self.drawn, self.picked = [None] * len(self._selection.sides), None
        self._jobs.cancel(GROUP)
        self.changed.emit()
        self._redraw()

    def _redraw(self) -> None:
        case = self._selection.case
        if not case:
            return
        states = [(version, self._states.of(version.name)) for version in self._selection.versions]
        evidence = [state and evidence_of(case, version, *state) for version, state in states]
        if any(evidence):
            siblings = sibling_evidence(case, self._results.run(BROKEN).outcomes)
            self._jobs.call((GROUP,), partial(_draw, evidence, siblings), self._arrived)

    def _arrived(self, pictures: list[Picture | None]) -> None:
        self.drawn = pictures
        self.changed.emit()


def _draw(
    evidence: list[Evidence | None], siblings: list[Evidence], context: Context
) -> list[Picture | None]:
    scene = choose_scene([side for side in evidence if side], siblings)
    pictures = [draw_scene(scene, side) if side else None for side in evidence]
    others = [pictures[1], pictures[0], pictures[0]]
    return [
        with_differences(picture, other) if picture and other else picture
        for picture, other in zip(pictures, others, strict=False)
    ]
