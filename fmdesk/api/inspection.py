"""A close look at one version on one fixture or input, and at where two such runs part."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from fmdesk.model.case import BROKEN, FIXED, Case, Version
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Call, Outcome, Run, Snapshot, Status
from fmdesk.runner.checks import run_checks
from fmdesk.runner.equality import Equality
from fmdesk.runner.pool import Context
from fmdesk.runner.probe import Target, final_state, final_states
from fmdesk.runner.project import run_of_one
from fmdesk.runner.questions import call_solve
from fmdesk.trace.comparison import MOST_DIFFERENCES, RunComparison
from fmdesk.trace.evaluate import endless_loop
from fmdesk.trace.project import drawn_calls
from fmdesk.trace.record import record
from fmdesk.trace.recording import Recording
from fmdesk.values.nodes import ABSENT, Value


class State(NamedTuple):
    """All that a picture is drawn from."""

    outcome: Outcome
    snapshot: Snapshot
    """The program's values as `solve` returns or raises. It is empty if `solve` never does."""
    expected: Value = ABSENT
    """What to mark the result against: the expected value, less the differences that the check accepts."""

    @property
    def function(self) -> str:
        """The one that was called, as "area()". In a project it is the one call of the test that is drawn."""
        return f"{self.snapshot.stack[0].function}()" if self.snapshot.stack else ""


@dataclass(eq=False)
class Inspection:
    """Each part is worked out in a child when it is first asked for, and then kept."""

    target: Target
    label: str
    _outcome: Outcome | None = None
    _state: State | None = None
    _recording: Recording | None = None

    @classmethod
    def of_fixture(cls, case: Case, version: Version, run: Run, index: int) -> "Inspection":
        """The run need only have got as far as this fixture."""
        outcome = run.outcomes[index]
        return cls(Target(case, version, run.variant, index, run.outcomes), outcome.label, outcome)

    @classmethod
    def of_input(cls, case: Case, version: Version, variant: int, call: Call, label: str) -> "Inspection":
        """Nothing is expected of it until `expect` is called."""
        return cls(Target(case, version, variant, arguments=call), label)

    @property
    def version(self) -> Version:
        return self.target.version

    def outcome(self, context: Context) -> Outcome:
        return self._outcome or self.state(context).outcome

    def state(self, context: Context) -> State:
        target = self.target
        if self._state is None and target.case.project and target.arguments is None:
            among = range(target.fixture, target.fixture + 1)
            (self._state,) = _project_states(context, target.case, target.version, target.earlier, among)
        if self._state is None:
            snapshot, returned = final_state(context, self.target)
            if self._outcome is None:
                status = returned.failure.status if returned.failure else Status.PASSED
                calls = (returned.call or self.target.arguments or (),)
                self._outcome = Outcome(
                    0, self.label, status, returned.result, ABSENT, calls, returned.failure, returned.output
                )
            self._state = self._state_of(context, self._outcome, snapshot)
        return self._state

    def expect(self, context: Context, expected: Value) -> State:
        """Judge an input's result by the case's own check. With ABSENT, returning is passing."""
        state = self.state(context)
        if state.outcome.expected is not expected:
            self._outcome = self.equality(context).judged(state.outcome, expected)
            state = self._state = self._state_of(context, self._outcome, state.snapshot)
        return state

    def equality(self, context: Context) -> Equality:
        return Equality(context, self.target.case, self.target.variant)

    def _state_of(self, context: Context, outcome: Outcome, snapshot: Snapshot) -> State:
        fixture = self.target.fixture if self.target.arguments is None else None
        return State(outcome, snapshot, self.equality(context).reconciled(outcome, fixture))

    def recording(self, context: Context, most_steps: int | None = None) -> Recording:
        known = self._recording
        if known is None or not known.complete or len(known) > (most_steps or len(known)):
            known = self._recording = record(context, self.target, self.outcome(context).failure, most_steps)
        return known


def inspect_fixture(
    context: Context, case: Case, versions: Sequence[Version], variant: int, fixture: int | str | None = None
) -> list[Inspection]:
    """`fixture` is an index or a label. The default is `default_fixture`."""
    wanted = None if fixture is None else str(fixture)
    if case.project and case.project.fail_to_pass and wanted is None:
        wanted = "0"
    runs = {
        one.name: None if wanted is None else _run_up_to(context, case, one, variant, wanted)
        for one in versions
    }
    if wanted is None:
        broken = runs[BROKEN] = _run_up_to(context, case, case.version(BROKEN), variant, None)
        wanted = str(default_fixture(broken))
    inspections = []
    for version in versions:
        run = runs[version.name]
        if run is None or (not run.finished and run.find(wanted) is None):
            run = _run_up_to(context, case, version, variant, wanted)
        index = fixture_index(case, run, wanted)
        wanted = str(index)  # A label can hold a result, so later versions go by the first one's index.
        inspections.append(Inspection.of_fixture(case, version, run, index))
    return inspections


def inspect_run(
    context: Context, case: Case, version: Version, run: Run, among: range | None = None
) -> Iterator[Inspection]:
    """Every fixture of a finished run, or those `among`, with its state, from one pass through the script."""
    among = among or range(len(run.outcomes))
    outcomes = run.outcomes[among.start : among.stop]
    inspections = [Inspection.of_fixture(case, version, run, outcome.index) for outcome in outcomes]
    if case.project:
        states = _project_states(context, case, version, run.outcomes, among)
    else:
        found = zip(inspections, outcomes, final_states(context, case, version, run, among), strict=True)
        states = (one._state_of(context, outcome, snapshot) for one, outcome, snapshot in found)
    for inspection, state in zip(inspections, states, strict=True):
        inspection._state = state
        yield inspection


def _project_states(
    context: Context, case: Case, version: Version, outcomes: Sequence[Outcome], among: range
) -> Iterator[State]:
    """A test is drawn by one of its calls, so each state's outcome has the values of that call."""
    for outcome, snapshot in drawn_calls(context, case, version, outcomes, among):
        yield State(outcome, snapshot, outcome.expected)


def inspect_input(
    context: Context, case: Case, versions: Sequence[Version], variant: int, call: Call, label: str
) -> list[Inspection]:
    """What is expected is what the repair returns. It is unknown if there is none, or if it fails."""
    made = {one.name: Inspection.of_input(case, one, variant, call, label) for one in versions}

    def repaired(context: Context) -> Value:
        if FIXED in made:
            return made[FIXED].outcome(context).actual
        return (
            call_solve(context, case, case.version(FIXED), variant, call).result
            if case.has_repair
            else ABSENT
        )

    others: list[Callable[[Context], Any]] = [one.state for name, one in made.items() if name != FIXED]
    expected, *_ = context.together(repaired, *others)
    for version in versions:
        made[version.name].expect(context, expected)
    return [made[version.name] for version in versions]


def default_fixture(broken: Run) -> int:
    """The first that the broken version fails, or else the first."""
    return next((outcome.index for outcome in broken.outcomes if not outcome.passed), 0)


def fixture_index(case: Case, run: Run, fixture: int | str) -> int:
    if not run.outcomes:
        why = f": {run.failure.summary}" if run.failure else ""
        raise InputError(case.where, f"{run.version} makes no checks{why}")
    index = run.find(str(fixture))
    if index is None:
        choices = f"an index from 0 to {len(run.outcomes) - 1}, or a label such as {run.outcomes[0].label!r}"
        raise InputError(case.where, f"no fixture {str(fixture)!r} in variant {run.variant}; give {choices}")
    return index


def _run_up_to(context: Context, case: Case, version: Version, variant: int, fixture: str | None) -> Run:
    """All the fixtures, unless one has hung: then the rest may too, and are not waited for.

    Nor are the rest of a project's tests, which may be slow.
    """
    if case.project and fixture is not None and (alone := run_of_one(context, case, version, fixture)):
        return alone
    for run in run_checks(context, case, [version], [variant]):
        hung = run.outcomes and run.outcomes[-1].status.costs_the_child
        if (hung or (case.project and fixture is not None)) and (
            fixture is None or run.find(fixture) is not None
        ):
            break
    return run


class Divergence(NamedTuple):
    """Two recorded runs, and where they part."""

    recordings: list[Recording]
    comparison: RunComparison | None
    """None if either side has no steps."""
    explanation: str
    """The first difference in a sentence, or why there is none."""
    loops: list[str]
    """A sentence for each side that timed out in a `while`."""


def compare(
    context: Context,
    sides: Sequence[Inspection],
    names: Sequence[str],
    most_steps: int | None = None,
    most_differences: int = MOST_DIFFERENCES,
) -> Divergence:
    """`names` are what the sentences call the two sides."""
    recordings = context.together(*(partial(side.recording, most_steps=most_steps) for side in sides))
    loops = [
        loop
        for side, recording, name in zip(sides, recordings, names, strict=True)
        if side.outcome(context).status is Status.TIMEOUT and (loop := endless_loop(recording, name))
    ]
    for name, recording in zip(names, recordings, strict=True):
        if not len(recording):
            return Divergence(recordings, None, f"{name} has no steps to show. {recording.ending}.", loops)
    equal, outcomes = sides[0].equality(context), [side.outcome(context) for side in sides]
    with context.pool.reusing():
        comparison = RunComparison(
            recordings, names, context.stop_if_cancelled, most_differences, equal, outcomes
        )
    explanation = comparison.explain(comparison.first) if comparison.first else comparison.agreement()
    return Divergence(recordings, comparison, explanation, loops)
