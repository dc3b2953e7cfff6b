"""Each side's outcome on the selected fixture, with the program's values as `solve` returns."""

from functools import partial

from fmdesk.api.inspection import State
from fmdesk.model.case import BROKEN
from fmdesk.model.outcome import Call, Outcome, Snapshot, Status
from fmdesk.runner.pool import Context
from fmdesk.runner.probe import Target, final_state
from fmdesk.session.jobs import Jobs
from fmdesk.session.own_runs import OwnRuns
from fmdesk.session.results import Results
from fmdesk.session.selection import Selection
from fmdesk.session.signal import Signal
from fmdesk.storage.case_store import OwnFixture

GROUP = "state"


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
                    (GROUP, version), partial(_state, target, outcome), partial(self._arrived, version)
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
