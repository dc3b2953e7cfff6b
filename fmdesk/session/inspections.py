"""Runs the user's own fixtures. During a drag, the newest position wins."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from itertools import compress
from typing import NamedTuple

from fmdesk.api.engine import Context
from fmdesk.api.inspection import State
from fmdesk.model.case import BROKEN, FIXED, Case
from fmdesk.model.outcome import Call, Outcome, Snapshot, Status
from fmdesk.runner.kept import KeptSubjects
from fmdesk.runner.own_input import judged, run_input
from fmdesk.runner.probe import Target, final_state
from fmdesk.session.jobs import Gate, Jobs, Signal
from fmdesk.session.results import Results
from fmdesk.session.selection import Selection
from fmdesk.session.user_work import OwnFixtures
from fmdesk.storage.case_store import OwnFixture
from fmdesk.trace.comparison import RunComparison
from fmdesk.trace.loops import endless_loop
from fmdesk.trace.record import record
from fmdesk.trace.recording import Recording
from fmdesk.values.nodes import ABSENT, Value

GROUP = "own"
_SIDE_PATIENCE, _PATIENCE = 0.12, 0.2
"""How long a run may hold up the other side, and a newer position. In that order, or a drag past a hung
version would end every run before the other side's answer was passed on."""


class Answers(NamedTuple):
    fixture: OwnFixture
    variant: int
    states: dict[str, State]


class OwnRuns:
    def __init__(self, selection: Selection, own: OwnFixtures, jobs: Jobs) -> None:
        self.changed = Signal()
        self._selection, self._own, self._jobs = selection, own, jobs
        self._answers: dict[str, Answers] = {}
        self._asked: object = None
        self._subjects = KeptSubjects()
        own.changed.connect(self._keep_processes_while_dragging)
        selection.case_changed.connect(self.forget)
        selection.versions_changed.connect(self.forget)
        for signal in (selection.changed, selection.input_changed):
            signal.connect(self._run_selected)
        for signal in (selection.changed, own.changed):
            signal.connect(self._run_the_rest)

    def latest(self, fixture: OwnFixture) -> Answers | None:
        """During a drag, these may be for a position a moment old."""
        answers = self._answers.get(fixture.key)
        return answers if answers and answers.variant == self._selection.variant else None

    def current(self, fixture: OwnFixture, version: str) -> State | None:
        answers = self.latest(fixture)
        return answers.states.get(version) if answers and answers.fixture is fixture else None

    def forget(self) -> None:
        self._jobs.cancel(GROUP)
        self._answers, self._asked = {}, None

    def run_again(self) -> None:
        self.forget()
        self._run_selected()
        self._run_the_rest()

    def _keep_processes_while_dragging(self) -> None:
        (self._subjects.keep if self._own.editing else self._subjects.release)()

    def _run_selected(self) -> None:
        selection = self._selection
        wanted = (selection.own, selection.variant, selection.sides)
        if selection.case and selection.own and wanted != self._asked:
            self._asked = wanted
            work = self._work(selection.case, [selection.own], selection.sides)
            self._jobs.stream((GROUP, "selected"), work, self._shown, _PATIENCE)

    def _run_the_rest(self) -> None:
        """Every version on every own fixture, for the matrix. The selected one's sides come first."""
        case = self._selection.case
        if not case or self._own.editing:
            return
        unknown = [
            fixture
            for fixture in self._own.fixtures
            if not self._has(fixture, case.names)
            and (fixture is not self._selection.own or self._has(fixture, self._selection.sides))
        ]
        if unknown:
            self._jobs.stream((GROUP, "rest"), self._work(case, unknown, case.names), self._filled_in)

    def _has(self, fixture: OwnFixture, versions: Sequence[str]) -> bool:
        return all(self.current(fixture, name) for name in versions)

    def _work(
        self, case: Case, fixtures: Sequence[OwnFixture], versions: Sequence[str]
    ) -> Callable[[Context], Iterator[Answers]]:
        names = list(dict.fromkeys([*versions, *([FIXED] if case.has_repair else [])]))
        so_far = []
        for fixture in fixtures:
            states = {name: state for name in names if (state := self.current(fixture, name))}
            so_far.append(Answers(fixture, self._selection.variant, states))
        return partial(_answers, self._subjects, case, so_far, names)

    def _shown(self, answers: Answers) -> None:
        self._arrived(answers)
        if self._has(answers.fixture, self._selection.sides):
            self._run_the_rest()

    def _filled_in(self, answers: Answers) -> None:
        if answers.fixture in self._own.fixtures:
            self._arrived(answers)

    def _arrived(self, answers: Answers) -> None:
        known = self._answers.get(answers.fixture.key)
        newest = self._own.fixtures
        if known and known.fixture in newest and answers.fixture not in newest:
            return
        if known and known[:2] == answers[:2]:
            answers.states.update({**known.states, **answers.states})
        self._answers[answers.fixture.key] = answers
        self.changed.emit()


def _answers(
    subjects: KeptSubjects, case: Case, so_far: Sequence[Answers], names: Sequence[str], context: Context
) -> Iterator[Answers]:
    """Runs only the versions that each of those lacks."""
    with ThreadPoolExecutor(len(names)) as pool:
        for fixture, variant, known in so_far:
            runs = {}
            for name in (name for name in names if name not in known):
                target = Target(case, case.version(name), variant, arguments=fixture.call, subjects=subjects)
                runs[name] = pool.submit(run_input, context, target, fixture.label)
            for patience in (_SIDE_PATIENCE, None):
                late = wait(runs.values(), patience).not_done
                done = known | {name: State(*run.result()) for name, run in runs.items() if run not in late}
                expected = done[FIXED].outcome.actual if case.has_repair and FIXED in done else ABSENT
                yield Answers(fixture, variant, {name: _judged(one, expected) for name, one in done.items()})
                if not late:
                    break


def _judged(state: State, expected: Value) -> State:
    """An outcome that stays the same object is not recorded again."""
    outcome = state.outcome
    return (
        state
        if outcome.expected is expected
        else state._replace(outcome=judged(outcome, expected), expected=expected)
    )


STATE = "state"


class States:
    """The one place that knows whether the selected fixture is the case's or the user's."""

    def __init__(self, selection: Selection, results: Results, own_runs: OwnRuns, jobs: Jobs) -> None:
        self.changed = Signal()
        self._selection, self._results, self._own_runs, self._jobs = selection, results, own_runs, jobs
        self._known: dict[str, State] = {}
        self._asked: dict[str, Outcome] = {}
        self._own_shown: list[object] = []
        selection.changed.connect(self._follow)
        results.changed.connect(self._follow)
        own_runs.changed.connect(self._follow_own)

    def outcome(self, version: str) -> Outcome | None:
        if own := self._selection.own:
            state = self._own_runs.current(own, version)
            return state.outcome if state else None
        return self._results.outcome(version)

    def call(self) -> Call | None:
        """The selected fixture's arguments, if it calls `solve`."""
        if own := self._selection.own:
            return own.call
        outcomes = map(self._results.outcome, (*self._selection.sides, BROKEN))
        return next((outcome.arguments for outcome in outcomes if outcome and outcome.calls), None)

    def of(self, version: str) -> State | None:
        """What to draw."""
        if not self._selection.own:
            state = self._known.get(version)
            return state if state and state.outcome is self._results.outcome(version) else None
        answers = self._own_runs.latest(self._selection.own)
        if not answers:
            return None
        # A side that is still running shows the input alone.
        waiting = Outcome(0, answers.fixture.label, Status.PASSED, calls=(answers.fixture.call,))
        return answers.states.get(version) or State(waiting, Snapshot(final=False))

    def drawn_fixture(self) -> OwnFixture | None:
        """The user's fixture as `of` has it, which can be an edit behind the selected one."""
        answers = self._own_runs.latest(self._selection.own) if self._selection.own else None
        return answers.fixture if answers else None

    def target(self, version: str) -> Target | None:
        selection, outcome = self._selection, self.outcome(version)
        if not selection.case or not outcome:
            return None
        own = selection.own.call if selection.own else None
        earlier = self._results.run(version).outcomes
        return Target(
            selection.case, selection.case.version(version), selection.variant, outcome.index, earlier, own
        )

    def _follow(self) -> None:
        for version in () if self._selection.own else self._selection.sides:
            outcome, target = self._results.outcome(version), self.target(version)
            if outcome and target and self._asked.get(version) is not outcome:
                self._asked[version] = outcome
                self._jobs.call(
                    (STATE, version), partial(_state, target, outcome), partial(self._arrived, version)
                )

    def _follow_own(self) -> None:
        """Answers for another fixture or version are no reason to draw again."""
        own = self._selection.own
        answers = self._own_runs.latest(own) if own else None
        shown = [answers.fixture, *map(answers.states.get, self._selection.sides)] if answers else []
        before, self._own_shown = self._own_shown, list(shown)
        if list(map(id, shown)) != list(map(id, before)):
            self.changed.emit()

    def _arrived(self, version: str, state: State) -> None:
        self._known[version] = state
        self.changed.emit()


def _state(target: Target, outcome: Outcome, context: Context) -> State:
    return State(outcome, final_state(context, target)[0], outcome.expected)


RECORD = "record"
PREVIEW_STEPS = 20_000
"""Recorded unasked, to say where the sides part. A longer run is recorded whole once stepping starts."""


class Recorded(NamedTuple):
    recordings: list[Recording]
    comparison: RunComparison | None
    """None if either side has no steps."""
    summary: str
    whole: bool
    loops: str = ""
    """Where a side that timed out is caught."""


class Recordings:
    def __init__(self, selection: Selection, states: States, own: OwnFixtures, jobs: Jobs) -> None:
        self.changed = Signal()
        self.recorded: Recorded | None = None
        self._selection, self._states, self._own, self._jobs = selection, states, own, jobs
        self._asked: object = None
        self._whole = False
        self._kept: list[tuple[Outcome, Recording]] = []
        """The last short ones, so that a change to one side does not record the other again."""
        for signal in (selection.changed, selection.input_changed, states.changed, own.changed):
            signal.connect(self._follow)

    @property
    def running(self) -> bool:
        return self._jobs.busy(RECORD)

    def want_whole(self, wanted: bool) -> None:
        self._whole = wanted
        if wanted and not (self.recorded and self.recorded.whole):
            self._start()

    def _follow(self) -> None:
        selection = self._selection
        sides = selection.sides[:2]
        ready = not self._own.editing and all(
            self._states.outcome(name) and self._states.of(name) for name in sides
        )
        subject = (
            (selection.case, selection.variant, selection.own or selection.fixture, sides) if ready else None
        )
        if subject != self._asked:
            self._asked, self.recorded = subject, None
            self._jobs.cancel(RECORD)
            self._start()
            self.changed.emit()

    def _start(self) -> None:
        sides = [
            (self._states.target(name), self._states.outcome(name)) for name in self._selection.sides[:2]
        ]
        known = [(target, outcome) for target, outcome in sides if target and outcome]
        if self._asked and len(known) == 2:
            outcomes = [outcome for _, outcome in known]
            kept = [next((one for own, one in self._kept if own is outcome), None) for outcome in outcomes]
            work = partial(_record, self._jobs.pictures_first, known, kept, self._whole)
            self._jobs.call((RECORD,), work, partial(self._arrived, outcomes))

    def _arrived(self, outcomes: list[Outcome], recorded: Recorded) -> None:
        self.recorded = recorded
        made = zip(outcomes, recorded.recordings, strict=True)
        self._kept = [(outcome, one) for outcome, one in made if one.complete and len(one) < PREVIEW_STEPS]
        self.changed.emit()


def _record(
    pictures_first: Gate,
    sides: list[tuple[Target, Outcome]],
    kept: list[Recording | None],
    whole: bool,
    context: Context,
) -> Recorded:
    def recording_of(side: int) -> Recording:
        target, outcome = sides[side]
        return kept[side] or record(context, target, outcome.failure, None if whole else PREVIEW_STEPS)

    pictures_first.give_way()
    with ThreadPoolExecutor(2) as pool:
        recordings = list(pool.map(recording_of, (0, 1)))
    whole = whole or all(len(recording) < PREVIEW_STEPS for recording in recordings)
    names = [target.version.title for target, _ in sides]
    for name, recording in zip(names, recordings, strict=True):
        if not len(recording):
            return Recorded(recordings, None, f"{name} has no steps to show. {recording.ending}.", True)
    comparison = RunComparison(recordings, names, context.stop_if_cancelled)
    hung = [outcome.status is Status.TIMEOUT for _, outcome in sides]
    loops = " ".join(filter(None, map(endless_loop, compress(recordings, hung), compress(names, hung))))
    if not comparison.first:
        so_far = f"No difference in the first {PREVIEW_STEPS:,} steps. First difference looks at the rest."
        return Recorded(recordings, comparison, comparison.agreement() if whole else so_far, whole, loops)
    return Recorded(recordings, comparison, comparison.explain(comparison.first), whole, loops)
