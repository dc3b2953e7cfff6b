"""Each side's outcome on the selected fixture, with the program's values as `solve` returns."""

from functools import partial
from typing import NamedTuple

from fmdesk.model.outcome import Outcome
from fmdesk.model.snapshot import Snapshot
from fmdesk.runner.child import Context
from fmdesk.runner.probe import Target, final_state
from fmdesk.session.jobs import Jobs
from fmdesk.session.results import Results
from fmdesk.session.selection import Selection
from fmdesk.session.signal import Signal

GROUP = "state"


class State(NamedTuple):
    outcome: Outcome
    snapshot: Snapshot


class States:
    def __init__(self, selection: Selection, results: Results, jobs: Jobs) -> None:
        self.changed = Signal()
        self._selection, self._results, self._jobs = selection, results, jobs
        self._known: dict[str, State] = {}
        self._asked: dict[str, Outcome] = {}
        selection.changed.connect(self._follow)
        results.changed.connect(self._follow)

    def of(self, version: str) -> State | None:
        state = self._known.get(version)
        return state if state and state.outcome is self._results.outcome(version) else None

    def target(self, version: str) -> Target | None:
        case, outcome = self._selection.case, self._results.outcome(version)
        if not case or not outcome:
            return None
        run = self._results.run(version)
        return Target(case, case.version(version), run.variant, outcome.index, run.outcomes)

    def _follow(self) -> None:
        for version in self._selection.sides:
            outcome, target = self._results.outcome(version), self.target(version)
            if outcome and target and self._asked.get(version) is not outcome:
                self._asked[version] = outcome
                self._jobs.call(
                    (GROUP, version), partial(_state, target, outcome), partial(self._arrived, version)
                )

    def _arrived(self, version: str, state: State) -> None:
        self._known[version] = state
        self.changed.emit()


def _state(target: Target, outcome: Outcome, context: Context) -> State:
    return State(outcome, final_state(context, target)[0])
