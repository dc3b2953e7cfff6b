"""Runs the user's own fixtures. During a drag, the newest position wins."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from typing import NamedTuple

from fmdesk.api.inspection import State
from fmdesk.model.case import FIXED, Case
from fmdesk.runner.kept import KeptSubjects
from fmdesk.runner.own_input import judged, run_input
from fmdesk.runner.pool import Context
from fmdesk.runner.probe import Target
from fmdesk.session.jobs import Jobs
from fmdesk.session.own_fixtures import OwnFixtures
from fmdesk.session.selection import Selection
from fmdesk.session.signal import Signal
from fmdesk.storage.case_store import OwnFixture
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
