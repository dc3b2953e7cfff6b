"""The picture on each side."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial

from fmdesk.api.drawing import READ, Drawing, Painter, draw_sides, survey_fixtures
from fmdesk.api.engine import Context
from fmdesk.api.inspection import State
from fmdesk.model.case import BROKEN, DRAFT, Version
from fmdesk.model.outcome import Call, Run
from fmdesk.model.shape import Picture
from fmdesk.scenes.catalogue import SCENES
from fmdesk.scenes.evidence import Evidence
from fmdesk.session.inspections import Recordings, States
from fmdesk.session.jobs import Jobs
from fmdesk.session.results import Results
from fmdesk.session.selection import Selection
from fmdesk.session.signal import Signal
from fmdesk.session.stepper import Stepper
from fmdesk.session.user_work import OwnFixtures
from fmdesk.storage.case_store import PICTURE

GROUP = "draw"
_SURVEY, _LISTING = ("survey",), ("drawable",)
_WAITING, _WAIT_SECONDS = (GROUP, "waiting"), 0.2


class Pictures:
    def __init__(
        self,
        selection: Selection,
        results: Results,
        states: States,
        recordings: Recordings,
        stepper: Stepper,
        own: OwnFixtures,
        jobs: Jobs,
    ) -> None:
        self.changed = Signal()
        self.picked_changed = Signal()
        self.variables_changed = Signal()
        self.read = Signal()
        """The user has saved or forgotten a reading."""
        self.drawn: list[Picture | None] = []
        self.calls: list[Call] = []
        """The arguments that each picture shows."""
        self.edition: object = None
        """Changes whenever the pictures are of an edited input, or of another variable."""
        self.prepare: Callable[[Picture], object] = lambda picture: None
        """Called on the worker with each new picture, for whoever will paint it."""
        self.overlay: Picture | None = None
        self.overlaying = False
        self.scene = ""
        self.variables: list[str] = []
        self.choices: dict[str, str] = {}
        """The user's own `scene`, `variable` and readings for this case, if they have chosen."""
        self.picked: Hashable = None
        """The key of the shape that the user selected."""
        self.lit: list[set[Hashable]] = []
        """On each side, the keys of the shapes that it lights."""
        self._selection, self._results, self._states, self._jobs = selection, results, states, jobs
        self._recordings, self._stepper, self._own = recordings, stepper, own
        self._steps: object = None
        self._surveyed: Run | None = None
        self._trial: dict[str, str] = {}
        self._last = Drawing()
        """So that a change to one side does not draw or paint the other again."""
        selection.case_changed.connect(self._recall_choices)
        selection.changed.connect(self._start_over)
        results.changed.connect(self._survey)
        states.changed.connect(self._redraw)
        stepper.changed.connect(self._follow_steps)

    def confirm_shown(self) -> None:
        if any(self.drawn):
            self._jobs.pictures_first.release()

    def pick(self, key: Hashable) -> None:
        self.picked, self.lit = key, self._lit_by(key)
        self.picked_changed.emit()

    def set_overlaying(self, overlaying: bool) -> None:
        self.overlaying = overlaying
        self._redraw()

    def choose(self, what: str, choice: str) -> None:
        """`what` is `scene` or `variable`. An empty choice leaves it to us."""
        changes = {what: choice} | ({"variable": ""} if what == "scene" else {})
        self.choices |= changes
        self._own.save_texts(PICTURE, changes)
        self.scene = ""
        self._redraw()

    def read_as(self, readings: Mapping[str, str]) -> None:
        """Saves them for the case, by the variable's name. An empty one is forgotten."""
        changes = {READ + name: text for name, text in readings.items()}
        self.choices |= changes
        self._own.save_texts(PICTURE, changes)
        self.scene = ""
        self.read.emit()
        self._redraw()

    def preview(self, readings: Mapping[str, str]) -> None:
        """Draws with these readings too, until it is called again. Nothing is saved."""
        trial = {READ + name: text for name, text in readings.items()}
        if trial != self._trial:
            self._trial, self.scene = trial, ""
            self._redraw()

    @property
    def readings(self) -> dict[str, str]:
        """The saved ones."""
        return {
            key.removeprefix(READ): text
            for key, text in self.choices.items()
            if key.startswith(READ) and text
        }

    @property
    def evidence(self) -> Evidence | None:
        """What the first picture that is on show was drawn from."""
        return next(filter(None, self._last.shown), None) if any(self.drawn) else None

    def painter(self) -> Painter | None:
        case = self._selection.case
        sides = [
            (version, self._state(side, version)) for side, version in enumerate(self._selection.versions)
        ]
        if not case or not any(state for _, state in sides):
            return None
        # The scene must not change under the user's hands: in a drag, a draft, or between steps.
        busy = self._stepper.comparison or self._selection.own or DRAFT in self._selection.sides
        kept = {"scene": self.scene} if busy and self.choices.get("scene") not in SCENES else {}
        choices, fixtures = self.choices | self._trial | kept, self._results.run(BROKEN).outcomes
        return Painter(case, sides, fixtures, choices, self._selection.variant)

    def _lit_by(self, key: Hashable) -> list[set[Hashable]]:
        every = [picture.shapes if picture and key is not None else () for picture in self.drawn]
        return [{lit for shape in shapes if shape.key == key for lit in shape.lights} for shapes in every]

    def _state(self, side: int, version: Version) -> State | None:
        """A run that never returned has no final state, so it is drawn as far as it was recorded."""
        state, recorded = self._states.of(version.name), self._recordings.recorded
        for recording in recorded.recordings[side : side + 1] if recorded else ():
            if state and not state.snapshot.stack and len(recording):
                return state._replace(snapshot=recording.snapshot(len(recording) - 1))
        return state

    def _recall_choices(self) -> None:
        self._jobs.drop(_LISTING)
        self.variables = []
        self.choices, self._trial, self.scene, self._last = self._own.texts(PICTURE), {}, "", Drawing()

    def _start_over(self) -> None:
        self.drawn, self.overlay, self.picked, self.lit = [None] * len(self._selection.sides), None, None, []
        self._jobs.cancel(GROUP)
        if DRAFT not in self._selection.sides:  # Its scores matter as much as its picture.
            self._jobs.pictures_first.take()
        self.changed.emit()
        self._redraw()

    def _survey(self) -> None:
        """Every picture needs it, so it starts as soon as the fixtures are known."""
        case, run = self._selection.case, self._results.run(BROKEN)
        if case and run.finished and run is not self._surveyed:
            self._surveyed = run
            work = partial(survey_fixtures, case=case, variant=run.variant, outcomes=run.outcomes)
            self._jobs.call(_SURVEY, work, lambda _: None)

    def _follow_steps(self) -> None:
        recorded = self._recordings.recorded
        cut_short = recorded is not None and not all(recording.complete for recording in recorded.recordings)
        steps = (self._stepper.comparison, *self._stepper.steps) if self._stepper.comparison else cut_short
        if steps != (self._steps or False):
            self._steps = steps
            self._redraw()

    def _redraw(self) -> None:
        """The other side is usually a few frames behind, so one side is drawn alone only after a wait."""
        if all(map(self._states.of, self._selection.sides)):
            self._jobs.drop(_WAITING)
            self._draw_what_there_is()
        elif not self._jobs.running(_WAITING):
            self._jobs.call(_WAITING, lambda context: context.cancel.wait(_WAIT_SECONDS), self._waited)

    def _waited(self, _: bool) -> None:
        self._draw_what_there_is()

    def _draw_what_there_is(self) -> None:
        if painter := self.painter():
            recordings = [self._stepper.recording(side) for side in range(len(painter.sides))]
            snapshots = [
                one.snapshot(self._stepper.steps[side]) if one else None
                for side, one in enumerate(recordings)
            ]
            edition = (self._states.drawn_fixture(), self.choices.get("variable"), painter.readings)
            draw = partial(
                draw_sides, painter=painter, snapshots=snapshots, overlaying=self.overlaying, last=self._last
            )
            work = partial(_prepared, draw, self.prepare)
            self._jobs.call((GROUP,), work, partial(self._arrived, edition), patience=float("inf"))

    def _arrived(self, edition: object, drawing: Drawing) -> None:
        last, self._last, self.edition = self._last, drawing, edition
        is_news = drawing.scene != last.scene or list(map(id, drawing.finals)) != list(map(id, last.finals))
        self.drawn, self.overlay = list(drawing.pictures), drawing.overlay
        self.scene = drawing.scene
        self.calls = [evidence.arguments if evidence else () for evidence in drawing.finals]
        self.lit = self._lit_by(self.picked)
        self.changed.emit()
        if is_news and not self._own.editing:  # Finding them takes a quarter as long as drawing.
            self._jobs.call(_LISTING, partial(self._list, drawing), self._listed)

    def _list(self, drawing: Drawing, _: Context) -> list[str]:
        self._jobs.pictures_first.give_way()
        return list(drawing.variables)

    def _listed(self, variables: list[str]) -> None:
        self.variables = variables
        self.variables_changed.emit()


def _prepared(
    draw: Callable[[Context], Drawing], prepare: Callable[[Picture], object], context: Context
) -> Drawing:
    drawing = draw(context)
    for picture in filter(None, (*drawing.pictures, drawing.overlay)):
        prepare(picture)
    return drawing
