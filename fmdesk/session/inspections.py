"""The window's cache of inspections: each side's state on the selected fixture, and their recordings."""

import contextlib
import copy
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from functools import partial
from typing import NamedTuple

from fmdesk.api.engine import Context, Priority
from fmdesk.api.inspection import Divergence, Inspection, State, compare
from fmdesk.api.overview import is_refuted
from fmdesk.model.case import BROKEN, FIXED, Case
from fmdesk.model.outcome import Call, Outcome, Run, Snapshot, Status
from fmdesk.repair.groups import same_behaviour
from fmdesk.session.jobs import Jobs
from fmdesk.session.results import Results
from fmdesk.session.selection import OVERVIEW, Selection
from fmdesk.session.signal import Signal
from fmdesk.session.user_work import OwnFixtures
from fmdesk.storage.case_store import OwnFixture
from fmdesk.values.nodes import ABSENT

STATE, OWN, RECORD = "state", "own", "record"
"""The groups of jobs."""
PREVIEW_STEPS = 20_000
"""Recorded unasked, to say where the sides part. A longer run is recorded whole once stepping starts."""
_SIDE_PATIENCE, _PATIENCE = 0.12, 0.2
"""How long a run may hold up the other side, and a newer position. In that order, or a drag past a hung
version would end every run before the other side's answer was passed on."""
_PASSING_SECONDS = 0.25
_INPUT_THREADS = 4
"""Enough for three sides and the repair."""


class Inspected(NamedTuple):
    """An inspection with its state, which the window's thread can read without waiting for a child."""

    inspection: Inspection
    state: State
    like: str = ""
    """On an input of which nothing is expected: the first version that returns the same."""


class InputResults(NamedTuple):
    """Of the versions that have run so far on one of the user's own fixtures."""

    fixture: OwnFixture
    variant: int
    versions: dict[str, Inspected]


class States:
    """The one place that knows whether the selected fixture is the case's or the user's."""

    def __init__(self, selection: Selection, results: Results, own: OwnFixtures, jobs: Jobs) -> None:
        self.changed = Signal()
        self.inputs_ran = Signal(coalesced=True)
        """There are more results on the user's fixtures, whether or not they are on show."""
        self._selection, self._results, self._own, self._jobs = selection, results, own, jobs
        self._of_fixture: dict[str, tuple[Outcome, Inspected | None]] = {}
        """By version: the outcome that was last asked about, and what has come of that."""
        self._of_inputs: dict[str, InputResults] = {}
        self._asked_input: object = None
        self._drag: contextlib.ExitStack | None = None
        for signal in (selection.case_changed, selection.versions_changed):
            signal.connect(self._forget_inputs)
        for signal in (selection.changed, selection.view_changed, results.changed):
            signal.connect(self._inspect_fixture)
        for signal in (selection.changed, selection.input_changed):
            signal.connect(self._run_selected_input)
        own.changed.connect(self._reuse_children_in_a_drag)
        for signal in (selection.changed, own.changed):
            signal.connect(self._run_other_inputs)

    def inspected(self, version: str) -> Inspected | None:
        """On exactly what is selected."""
        if own := self._selection.own:
            return self._current(own).get(version)
        outcome, found = self._of_fixture.get(version, (None, None))
        return found if outcome is self._results.outcome(version) else None

    def outcome(self, version: str) -> Outcome | None:
        if not self._selection.own:
            return self._results.outcome(version)
        return found.state.outcome if (found := self.inspected(version)) else None

    def call(self) -> Call | None:
        """The selected fixture's arguments, if it calls `solve`."""
        if own := self._selection.own:
            return own.call
        outcomes = map(self._results.outcome, (*self._selection.sides, BROKEN))
        return next((outcome.arguments for outcome in outcomes if outcome and outcome.calls), None)

    def of(self, version: str) -> State | None:
        """What to draw. A side that is still running on the user's input shows the input alone."""
        latest = self.latest(self._selection.own)
        if found := latest.versions.get(version) if latest else self.inspected(version):
            return found.state
        if not latest:
            return None
        waiting = Outcome(0, latest.fixture.label, Status.PASSED, calls=(latest.fixture.call,))
        return State(waiting, Snapshot(final=False))

    def drawn_fixture(self) -> OwnFixture | None:
        """The user's fixture as `of` has it, which can be an edit behind the selected one."""
        return latest.fixture if (latest := self.latest(self._selection.own)) else None

    def latest(self, fixture: OwnFixture | None) -> InputResults | None:
        """During a drag, these may be for a position a moment old."""
        known = self._of_inputs.get(fixture.key) if fixture else None
        return known if known and known.variant == self._selection.variant else None

    def on_input(self, fixture: OwnFixture) -> dict[str, State]:
        """By version, for those that have run."""
        latest = self.latest(fixture)
        return {name: found.state for name, found in latest.versions.items()} if latest else {}

    def refuting(self, version: str) -> list[OwnFixture]:
        """The user's fixtures on which this version does not return what is expected."""
        states = ((fixture, self.on_input(fixture).get(version)) for fixture in self._own.fixtures)
        return [fixture for fixture, state in states if state and is_refuted(state.outcome)]

    def run_again(self) -> None:
        self._forget_inputs()
        self._run_selected_input()
        self._run_other_inputs()

    def _inspect_fixture(self) -> None:
        """The Overview draws its own cells, and should not have to wait for panes that are out of sight."""
        case, results, selection = self._selection.case, self._results, self._selection
        for version in () if selection.own or selection.view == OVERVIEW else selection.versions:
            name, outcome = version.name, results.outcome(version.name)
            if case and outcome and self._of_fixture.get(name, (None,))[0] is not outcome:
                self._of_fixture[name] = outcome, None
                inspection = Inspection.of_fixture(case, version, results.run(name), outcome.index)
                is_hasty = bool(case.project) and self._jobs.running((STATE, name))
                work = partial(_after_a_pause, inspection) if is_hasty else inspection.state
                self._jobs.call((STATE, name), work, partial(self._arrived, outcome, inspection))

    def _arrived(self, outcome: Outcome, inspection: Inspection, state: State) -> None:
        self._of_fixture[inspection.version.name] = outcome, Inspected(inspection, state)
        self.changed.emit()

    def _current(self, fixture: OwnFixture) -> dict[str, Inspected]:
        latest = self.latest(fixture)
        return latest.versions if latest and latest.fixture is fixture else {}

    def _forget_inputs(self) -> None:
        self._jobs.cancel(OWN)
        self._of_inputs, self._asked_input = {}, None

    def _reuse_children_in_a_drag(self) -> None:
        if self._own.editing and not self._drag:
            self._drag = contextlib.ExitStack()
            self._drag.enter_context(self._jobs.context.pool.reusing())
        elif self._drag and not self._own.editing:
            self._drag.close()
            self._drag = None

    def _run_selected_input(self) -> None:
        """During a drag, the newest position wins."""
        selection = self._selection
        wanted = (selection.own, selection.variant, selection.sides)
        if selection.case and selection.own and wanted != self._asked_input:
            self._asked_input = wanted
            work = partial(_run_inputs, selection.case, [self._so_far(selection.own)], selection.sides)
            self._jobs.stream((OWN, "selected"), work, self._selected_ran, Priority.INTERACTIVE, _PATIENCE)

    def _run_other_inputs(self) -> None:
        """Every version on every own fixture, for the matrix. The selected one's sides come first."""
        case, selection = self._selection.case, self._selection
        if not case or self._own.editing:
            return
        unknown = [
            self._so_far(fixture)
            for fixture in self._own.fixtures
            if not self._has(fixture, case.names)
            and (fixture is not selection.own or self._has(fixture, selection.sides))
        ]
        if unknown:
            work = partial(_run_inputs, case, unknown, case.names)
            self._jobs.stream((OWN, "others"), work, self._other_ran, Priority.BACKGROUND)

    def _has(self, fixture: OwnFixture, versions: Sequence[str]) -> bool:
        return self._current(fixture).keys() >= set(versions)

    def _so_far(self, fixture: OwnFixture) -> InputResults:
        return InputResults(fixture, self._selection.variant, self._current(fixture))

    def _selected_ran(self, results: InputResults) -> None:
        self._keep(results)
        if self._has(results.fixture, self._selection.sides):
            self._run_other_inputs()

    def _other_ran(self, results: InputResults) -> None:
        if results.fixture in self._own.fixtures:
            self._keep(results)

    def _keep(self, results: InputResults) -> None:
        known, newest = self._of_inputs.get(results.fixture.key), self._own.fixtures
        if known and known.fixture in newest and results.fixture not in newest:
            return
        if known and known[:2] == results[:2]:
            results = results._replace(versions=known.versions | results.versions)
        before = self._on_show()
        self._of_inputs[results.fixture.key] = results
        self.inputs_ran.emit()
        # Results for another fixture or version are no reason to draw again.
        if list(map(id, before)) != list(map(id, self._on_show())):
            self.changed.emit()

    def _on_show(self) -> list[object]:
        if not (latest := self.latest(self._selection.own)):
            return []
        sides = map(latest.versions.get, self._selection.sides)
        return [latest.fixture, *(found and found.state for found in sides)]


def _after_a_pause(inspection: Inspection, context: Context) -> State:
    """Each look at a test starts pytest, and a user who has not waited for the last may be passing by."""
    context.cancel.wait(_PASSING_SECONDS)
    context.stop_if_cancelled()
    return inspection.state(context)


def _run_inputs(
    case: Case, so_far: Sequence[InputResults], names: Sequence[str], context: Context
) -> Iterator[InputResults]:
    """Runs only the versions that each of those lacks. The user's expected value goes before the repair's."""

    def run(inspection: Inspection) -> Inspection:
        with context.cancel.in_force():
            context.stop_if_cancelled()
            inspection.state(context)
        return inspection

    with ThreadPoolExecutor(_INPUT_THREADS) as threads:
        for fixture, variant, known in so_far:
            done = {name: found.inspection for name, found in known.items()}
            late = {
                threads.submit(run, Inspection.of_input(case, version, variant, fixture.call, fixture.label))
                for version in map(case.version, dict.fromkeys([FIXED] * case.has_repair + list(names)))
                if version.name not in known
            }
            ready, late = wait(late, _SIDE_PATIENCE)
            while True:
                done |= {future.result().version.name: future.result() for future in ready}
                expected = fixture.expected
                if expected is ABSENT and case.has_repair and FIXED in done:
                    expected = done[FIXED].outcome(context).actual
                states = {name: done[name].expect(context, expected) for name in case.names if name in done}
                runs = [Run(name, variant, (state.outcome,)) for name, state in states.items()]
                alike = same_behaviour(context, case, runs, own_input=True) if expected is ABSENT else []
                first = {name: names[0] for names, _ in alike for name in names}
                judged = {
                    name: Inspected(done[name], one, first.get(name, name)) for name, one in states.items()
                }
                yield InputResults(fixture, variant, judged)
                if not late:
                    break
                ready, late = wait(late, return_when=FIRST_COMPLETED)


class Recordings:
    """The two sides' recordings of the selected fixture, and where they part."""

    def __init__(self, selection: Selection, states: States, own: OwnFixtures, jobs: Jobs) -> None:
        self.changed = Signal()
        self.recorded: Divergence | None = None
        self.whole = False
        """Whether that is of the whole runs, and not only of their first steps."""
        self._selection, self._states, self._own, self._jobs = selection, states, own, jobs
        self._wants_whole = False
        self._sides: list[Inspection] = []
        self._copies: dict[Inspection, Inspection] = {}
        """What is recorded is a copy, so that a large recording goes when its version leaves the sides."""
        for signal in (selection.changed, selection.input_changed, states.changed, own.changed):
            signal.connect(self._follow)

    @property
    def summary(self) -> str:
        comparison = self.recorded.comparison if self.recorded else None
        if comparison and not comparison.first and not self.whole:
            return f"No difference in the first {PREVIEW_STEPS:,} steps. First difference looks at the rest."
        prefix = "First difference. " if comparison and comparison.first else ""
        return prefix + self.recorded.explanation if self.recorded else ""

    def outcome(self, side: int) -> Outcome | None:
        return self._states.outcome(self._selection.sides[side])

    def want_whole(self, wanted: bool) -> None:
        self._wants_whole = wanted
        if wanted and not self.whole:
            self._start()

    def _follow(self) -> None:
        found = map(self._states.inspected, self._selection.sides[:2])
        known = [one.inspection for one in found if one]
        self._copies = {one: self._copies.get(one) or copy.copy(one) for one in known}
        sides = known if len(known) == 2 and not self._own.editing else []
        if sides != self._sides:
            self._sides, self.whole = sides, False
            self._replace(None)
            self._jobs.cancel(RECORD)
            self._start()
            self.changed.emit()

    def _replace(self, recorded: Divergence | None) -> None:
        """A large recording is slow to free, so a worker lets go of it last."""
        last, self.recorded = [self.recorded], recorded
        if last[0]:
            self._jobs.call(("free",), lambda _: last.clear(), lambda _: None)

    def _start(self) -> None:
        sides, whole = [self._copies[one] for one in self._sides], self._wants_whole

        def record(context: Context) -> Divergence:
            self._jobs.pictures_first.give_way()
            return compare(
                context, sides, [one.version.title for one in sides], None if whole else PREVIEW_STEPS
            )

        def arrived(recorded: Divergence) -> None:
            short = all(len(recording) < PREVIEW_STEPS for recording in recorded.recordings)
            self.whole = whole or short or not recorded.comparison
            self._replace(recorded)
            self.changed.emit()

        if sides:
            self._jobs.call((RECORD,), record, arrived)
