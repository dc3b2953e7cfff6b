"""What came of running a version, and a program's state at one moment."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

from fmdesk.model.case import Case, Location
from fmdesk.values.nodes import ABSENT, Value

SHARED_PROCESS = "ran in the same process as the checks, which share objects or state with it."
"""What to say of a candidate that is not `isolated`."""
EXCUSED = "may fail"
"""Of a test that no repair has to pass, as when the case's own fails it too."""
NOT_REQUIRED = "no repair has to pass it: it was failing or skipped when the case was made."


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    CRASHED = "crashed"
    SKIPPED = "skipped"
    XFAILED = "xfailed"
    """A test that is marked as failing, and does. Like a skipped one, it counts against no version."""

    @property
    def costs_the_child(self) -> bool:
        return self in (Status.TIMEOUT, Status.MEMORY, Status.CRASHED)


@dataclass(frozen=True)
class Failure:
    """Why there is no result."""

    status: Status
    summary: str
    traceback: str = ""


@dataclass(frozen=True)
class Argument:
    name: str
    value: Value
    keyword: bool = False


Call = tuple[Argument, ...]
"""The arguments of one call of `solve`, as they were before it."""


@dataclass(frozen=True)
class Outcome:
    """One fixture in one version: a `check`, and the calls since the one before."""

    index: int
    label: str
    status: Status
    actual: Value = ABSENT
    expected: Value = ABSENT
    calls: tuple[Call, ...] = ()
    failure: Failure | None = None
    output: str = ""
    call_number: int | None = None
    """Which call of `solve` it checks, from 1, if the script made many before it checked any."""

    @property
    def passed(self) -> bool:
        return self.status in (Status.PASSED, Status.SKIPPED, Status.XFAILED)

    @property
    def arguments(self) -> Call:
        """Those of the last call, which is the one that is drawn."""
        return self.calls[-1] if self.calls else ()


@dataclass(frozen=True)
class Run:
    """One version on one variant, so far."""

    version: str
    variant: int
    outcomes: tuple[Outcome, ...] = ()
    finished: bool = False
    python: str = ""
    failure: Failure | None = None
    """What went wrong outside any fixture, such as a syntax error."""
    report: str = ""
    """What the script printed after its last check."""
    isolated: bool | None = None
    """Whether a candidate ran in a process of its own, away from the answers. None for other versions."""

    @cached_property
    def passes(self) -> int:
        return sum(outcome.passed for outcome in self.outcomes)

    @property
    def passed(self) -> bool:
        return (
            self.finished and bool(self.outcomes) and self.passes == len(self.outcomes) and not self.failure
        )

    @cached_property
    def score(self) -> str:
        """A test that was skipped, or failed as marked, is in neither number."""
        aside = sum(one.status in (Status.SKIPPED, Status.XFAILED) for one in self.outcomes)
        return f"{self.passes - aside} / {len(self.outcomes) - aside}"

    def find(self, fixture: str) -> int | None:
        """A fixture's index, given that or its label."""
        if fixture.isdecimal() and len(fixture) < 10 and int(fixture) < len(self.outcomes):
            return int(fixture)
        return next((outcome.index for outcome in self.outcomes if outcome.label == fixture), None)

    def outcome(self, index: int) -> Outcome | None:
        return self.outcomes[index] if 0 <= index < len(self.outcomes) else None


def counted(case: Case, run: Run) -> Run:
    """With only the fixtures that a repair must pass, for a score."""
    if not case.project:
        return run
    return replace(run, outcomes=tuple(one for one in run.outcomes if case.requires(one.label)))


def set_aside(case: Case, outcome: Outcome) -> str:
    """A word or two for a test's result that is neither a pass nor counts as a failure. Otherwise nothing."""
    if outcome.status in (Status.SKIPPED, Status.XFAILED):
        return outcome.status
    return "" if outcome.passed or case.requires(outcome.label) else EXCUSED


class Change(StrEnum):
    """A fixture's fate in some version, against its fate in the broken one."""

    PASSES = "passes"
    FAILS = "fails"
    FIXED = "fixed"
    STILL_FAILING = "still failing"
    NEWLY_BROKEN = "newly broken"


def change(outcome: Outcome, baseline: Outcome | None) -> Change:
    if baseline is None or baseline is outcome:
        return Change.PASSES if outcome.passed else Change.FAILS
    if outcome.passed:
        return Change.PASSES if baseline.passed else Change.FIXED
    return Change.NEWLY_BROKEN if baseline.passed else Change.STILL_FAILING


@dataclass(frozen=True)
class Frame:
    function: str
    location: Location
    variables: Mapping[str, Value]


@dataclass(frozen=True)
class Snapshot:
    stack: Sequence[Frame] = ()
    """The running calls, outermost first."""
    finished: Sequence[Frame] = ()
    """Helpers that have returned, in case what they built is held nowhere else."""
    globals: Mapping[str, Value] = field(default_factory=dict)
    result: Value = ABSENT
    """What `solve` returns, once it does."""
    final: bool = True

    def variables(self) -> Iterator[tuple[str, Value]]:
        """Every named value, those of the outermost call first."""
        for frame in self.stack:
            yield from frame.variables.items()
        yield from self.globals.items()
        for frame in self.finished:
            yield from frame.variables.items()
