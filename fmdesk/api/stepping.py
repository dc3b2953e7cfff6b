"""`trace` and `why`: one recorded run, and where two runs part."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any

from fmdesk.api.common import new_context, open_case, two_sides
from fmdesk.api.engine import DEFAULT_SECONDS
from fmdesk.api.inspection import compare
from fmdesk.api.keywords import (
    Arguments,
    CaseLike,
    PathLike,
    Paths,
    Rule,
    Seconds,
    operation,
)
from fmdesk.api.result import Line, Result
from fmdesk.api.running import inspect
from fmdesk.model.case import BROKEN, Case
from fmdesk.model.errors import InputError
from fmdesk.trace.comparison import MOST_DIFFERENCES
from fmdesk.trace.recording import KIND_NAMES, Recording
from fmdesk.values.nodes import ABSENT
from fmdesk.values.text import plural, shorten, value_text

Steps = Annotated[int, Rule("a whole number from 2", lambda n: n >= 2)]


@dataclass(frozen=True)
class Step:
    """A version's state at one step of its run."""

    version: str
    step: int
    event: str
    line: int
    function: str
    locals: dict[str, str]
    """As text."""
    stack: list[dict[str, Any]]
    """The `function` and `line` of each running call, outermost first."""
    value: str | None
    """What this step returns, yields or raises."""
    code: str
    file: str | None = None
    """Only in a project."""

    @classmethod
    def of(cls, recording: Recording, step: int) -> "Step":
        frame, outcome = recording.snapshot(step).stack[-1], recording.outcome(recording.moment(step))
        in_project = recording.version.of_project
        return cls(
            recording.version.name,
            step,
            KIND_NAMES[recording.kind(step)],
            frame.location.line,
            frame.function,
            {name: value_text(value) for name, value in frame.variables.items()},
            [
                {"function": recording.function(recording.frame(at)).name, "line": recording.line(at)}
                | ({"file": recording.site(at).file} if in_project else {})
                for at in recording.stack(step)
            ],
            None if outcome is ABSENT else value_text(outcome),
            recording.version.line(recording.location(step)).strip(),
            frame.location.file if in_project else None,
        )

    def document(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "code" and value is not None}

    def blocks(self) -> Iterator[Line]:
        calls = " > ".join(frame["function"] for frame in self.stack[-6:])
        file = f" ({self.file})" if self.file else ""
        yield from (Line(), Line(f"{self.version}, step {self.step}, in {calls}{file}", bold=True))
        yield Line(f"{self.line:4}  {shorten(self.code, 200)}", "cyan", exact=True)
        if self.value is not None:
            yield Line(f"      {self.event}: {shorten(self.value, 200)}")
        for name, text in self.locals.items():
            if not text.startswith("<function "):
                yield Line(f"      {name} = {shorten(text, 200)}")


def step_number(case: Case, recording: Recording, step: int | None) -> int:
    count = len(recording)
    if not count:
        raise InputError(case.where, f"there is no step to show. {recording.ending}")
    if step is not None and not -count <= step < count:
        raise InputError(case.where, f"no step {step}: the run's steps are 0 to {count - 1}")
    return (-1 if step is None else step) % count


@dataclass(frozen=True, repr=False)
class Trace(Result):
    fixture: str
    steps: int
    complete: bool
    ending: str
    """Why it raised or was cut short."""
    state: Step

    def document(self) -> dict[str, Any]:
        return {"steps": self.steps, "complete": self.complete, "ending": self.ending} | self.state.document()

    def blocks(self) -> Iterator[Line]:
        yield Line(f"{self.fixture}, {self.state.version}: {plural(self.steps, 'step')}", bold=True)
        if self.ending:
            yield Line(self.ending, "red")
        yield from self.state.blocks()


@operation
def trace(
    case: CaseLike,
    *,
    version: str = BROKEN,
    variant: int | str | None = None,
    fixture: int | str | None = None,
    input: Arguments | None = None,
    step: int | None = None,
    max_steps: Steps | None = None,
    with_: Paths = (),
    timeout: Seconds = DEFAULT_SECONDS,
    python: PathLike | None = None,
    trust: bool = False,
) -> Trace:
    """Record one version's run, and give its state at `step`: from 0, or from the end. Default: the last.

    `fixture` is an index or a label, and by default the first that broken fails. `input` takes its place.
    """
    context = new_context(python, timeout, trust)
    case = open_case(context, case, with_, named=[version])
    (side,) = inspect(context, case, [case.version(version)], variant, fixture, input, judged=False)
    recording = side.recording(context, max_steps)
    state = Step.of(recording, step_number(case, recording, step))
    return Trace(side.label, len(recording), recording.complete, recording.ending, state)


@dataclass(frozen=True, repr=False)
class Why(Result):
    fixture: str
    explanation: str
    complete: bool
    """Both runs were recorded to their end."""
    loops: Sequence[str]
    """A sentence for each side that hangs in a `while`."""
    kind: str | None = None
    """`branch`, `value` or `exception`. Like the two states, it is None if the runs do not part."""
    left: Step | None = None
    right: Step | None = None

    @property
    def diverges(self) -> bool:
        return self.kind is not None

    def document(self) -> dict[str, Any]:
        left, right = (side and side.document() for side in (self.left, self.right))
        found = {"diverges": self.diverges, "kind": self.kind, "explanation": self.explanation}
        return found | {"left": left, "right": right, "complete": self.complete, "loops": self.loops}

    def blocks(self) -> Iterator[Line]:
        yield Line(f"{self.fixture}: {self.explanation}", bold=True)
        yield from (Line(loop, "red") for loop in self.loops)
        for side in filter(None, (self.left, self.right)):
            yield from side.blocks()


@operation
def why(
    case: CaseLike,
    *,
    left: str | None = None,
    right: str | None = None,
    variant: int | str | None = None,
    fixture: int | str | None = None,
    input: Arguments | None = None,
    lasting: bool = False,
    max_steps: Steps | None = None,
    with_: Paths = (),
    timeout: Seconds = DEFAULT_SECONDS,
    python: PathLike | None = None,
    trust: bool = False,
) -> Why:
    """Say where two versions first part: by default broken and the best one, on the first fixture it fails.

    `lasting` picks the first difference that is still there at the end.
    """
    context = new_context(python, timeout, trust)
    case = open_case(context, case, with_, named=(left, right))
    sides = inspect(context, case, two_sides(case, left, right), variant, fixture, input, judged=False)
    names = [side.version.name for side in sides]
    found = compare(context, sides, names, max_steps, MOST_DIFFERENCES if lasting else 1)
    if found.comparison is None:
        raise InputError(case.where, found.explanation)
    difference, explanation = found.comparison.first, found.explanation
    if lasting:
        difference, explanation = found.comparison.lasting() or (None, found.comparison.agreement())
    result = Why(sides[-1].label, explanation, all(one.complete for one in found.recordings), found.loops)
    if not difference:
        return result
    states = list(map(Step.of, found.recordings, difference.steps))
    return replace(result, kind=difference.kind, left=states[0], right=states[1])
