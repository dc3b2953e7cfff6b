"""`explain`: name the fault, with or without a given repair."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from fmdesk.api.common import found_repairs, new_context, open_case, permit_case
from fmdesk.api.engine import DEFAULT_SECONDS, Context, finished_runs
from fmdesk.api.inspection import Divergence, Inspection, compare, default_fixture, inspect_fixture
from fmdesk.api.keywords import CaseLike, PathLike, Seconds, operation
from fmdesk.api.result import Line, Result, diff_lines
from fmdesk.diff.lines import unified_diff, version_diff
from fmdesk.model.case import ATTEMPT, BROKEN, Case
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Outcome
from fmdesk.repair import found as finding
from fmdesk.repair.cause import Cause, cause_from_repair, likeliest_cause
from fmdesk.repair.project_cause import needed_changes, project_cause
from fmdesk.repair.trials import Surveyed, survey
from fmdesk.runner.equality import Equality
from fmdesk.values.nodes import ABSENT
from fmdesk.values.text import shorten, value_text

_MOST_STEPS, _MOST_STEPS_OF_A_TEST = 20_000, 300_000
_MOST_VALUE = 200


class ShownRepair(NamedTuple):
    source: str
    """The whole program. Of a project, the file that is at fault."""
    diff: str
    origin: str
    """`fixed`, `local` or `found`."""


@dataclass(frozen=True, repr=False)
class Explanation(Result):
    line: int | None
    """In the broken version, from 1. None if no line of `solve` stands out."""
    variant: int
    fixture: int
    label: str
    explanation: str
    repair: ShownRepair | None
    note: str = ""
    """Where a found repair came from and what it passes, or why there is none."""
    file: str | None = None
    """In a project, the one that `line` is in."""

    @property
    def summary(self) -> str:
        return self.explanation

    def document(self) -> dict[str, Any]:
        place = {"line": self.line, "variant": self.variant, "fixture": self.fixture, "label": self.label}
        place |= {} if self.file is None else {"file": self.file, "file_line": self.line}
        repair = self.repair and self.repair._asdict()
        return place | {"explanation": self.explanation, "repair": repair, "note": self.note}

    def blocks(self) -> Iterator[Line]:
        yield Line(self.explanation, bold=True)
        if self.repair:
            yield Line()
            yield from diff_lines(self.repair.diff, brief=True)
        if self.note:
            yield from (Line(), Line(self.note))


@operation
def explain(
    case: CaseLike,
    *,
    seconds: Seconds = finding.DEFAULT_SECONDS,
    timeout: Seconds = DEFAULT_SECONDS,
    python: PathLike | None = None,
    trust: bool = False,
) -> Explanation:
    """Name the faulty line, what it does on a failing fixture, and what it should do.

    The repair is the case's own, else your local one, else one that is found within `seconds` and remembered.
    """
    context = new_context(python, timeout, trust)
    case = open_case(context, case)
    permit_case(context, case)
    if case.project:
        return _explain_project(context, case, seconds)
    started, fixtures = time.monotonic(), survey(context, case)
    sides = [_failing_fixture(context, case, fixtures)]
    variant, fixture = sides[0].target.variant, sides[0].target.fixture
    repair, note = finding.given_repair(case), ""
    if repair is None:
        found = found_repairs(
            context, case, max(seconds / 4, round(seconds - (time.monotonic() - started), 1))
        )
        repair = finding.found_version(found) if found.repairs else None
        note = found.failure
        if repair:
            note = f"The found repair is {found.repairs[0].origin}. It {found.claim}, which is no proof."
    broken = case.version(BROKEN)
    cause = (repair and cause_from_repair(case, repair)) or likeliest_cause(case, fixtures)
    shown = None
    if repair:
        sides += inspect_fixture(context, case, [repair], variant, fixture)
        diff = unified_diff(broken.source, repair.source, "broken.py", "repair.py")
        shown = ShownRepair(repair.source, diff, repair.name)
    words = _words(cause, sides[0].outcome(context), _parting(context, sides, _MOST_STEPS))
    return Explanation(cause and cause.line, variant, fixture, sides[0].label, words, shown, note)


def _explain_project(context: Context, case: Case, seconds: float) -> Explanation:
    repair, broken = finding.given_repair(case), case.version(BROKEN)
    if repair is None:
        raise InputError(case.where, "it has no repair, and fmdesk does not search for one in a project")
    sides = inspect_fixture(context, case, [broken, repair], case.variant)
    outcome = sides[0].outcome(context)
    if outcome.passed:
        raise InputError(
            case.where, f"the broken version passes {outcome.label}, so there is nothing to explain"
        )
    parting = _parting(context, sides, _MOST_STEPS_OF_A_TEST)
    needed = needed_changes(context, case, repair, outcome.label, seconds)
    cause = project_cause(broken, repair, needed, outcome, parting.comparison if parting else None)
    file = cause.file if cause else broken.entry
    shown = ShownRepair(repair.files.get(file, ""), version_diff(broken, repair, "", ""), repair.name)
    words = _words(cause, outcome, parting)
    return Explanation(
        cause and cause.line, case.variant, outcome.index, outcome.label, words, shown, file=file
    )


class Unrepaired(NamedTuple):
    """What can still be said of a case when no repair is found."""

    cause: Cause | None
    opened_on: tuple[int, int]
    """The variant, and the first fixture of it that the broken version fails."""
    telling: tuple[int, int] | None
    """A variant and a fixture on which broken and the attempt differ, a failing one if possible."""


def unrepaired(context: Context, case: Case, variant: int) -> Unrepaired:
    opened_on, differing = (variant, 0), []
    versions = [one for one in case.own_versions if one.name in (BROKEN, ATTEMPT)]
    for number in sorted(case.variants, key=lambda one: one != variant):
        broken, *others = finished_runs(context, case, versions, [number], inputs=False)
        opened_on = (variant, default_fixture(broken)) if number == variant else opened_on
        equal = Equality(context, case, number)
        differing = [
            (one.passed, number, one.index)
            for attempt in others
            for one, other in zip(broken.outcomes, attempt.outcomes, strict=False)
            if one.status is not other.status
            or not (one.failure or equal(one.actual, other.actual, one.index))
        ]
        if differing or not others:
            break
    cause = likeliest_cause(case, survey(context, case))
    return Unrepaired(cause, opened_on, min(differing)[1:] if differing else None)


def _failing_fixture(context: Context, case: Case, fixtures: list[Surveyed]) -> Inspection:
    """The case's own variant goes first. The survey cuts a slow fixture short, so that one may yet pass."""
    for variant in sorted(case.variants, key=lambda one: one != case.variant):
        own = enumerate(one for one in fixtures if one.variant == variant)
        for _, index in sorted((one.is_cut_short, index) for index, one in own if not one.passed):
            (side,) = inspect_fixture(context, case, [case.version(BROKEN)], variant, index)
            if not side.outcome(context).passed:
                return side
    raise InputError(case.where, "the broken version passes every check, so there is nothing to explain")


def _parting(context: Context, sides: list[Inspection], most_steps: int) -> Divergence | None:
    return (
        compare(context, sides, [side.version.title for side in sides], most_steps, 1) if sides[1:] else None
    )


def _words(cause: Cause | None, outcome: Outcome, parting: Divergence | None) -> str:
    if outcome.failure:
        result = f"ends with {outcome.failure.summary.rstrip('.')}"
    elif outcome.actual is ABSENT or outcome.expected is ABSENT:
        result = "fails"
    else:
        actual, expected = (value_text(one, _MOST_VALUE) for one in (outcome.actual, outcome.expected))
        # Two values that are cut before they differ would read as the same.
        result = "fails" if actual == expected else f"gives {actual}, where {expected} is expected"
    parts = [
        cause.sentence if cause else "No line stands out.",
        f"On {shorten(outcome.label, _MOST_VALUE)!r}, Broken {result}.",
    ]
    if parting:
        parts += [parting.explanation] if parting.comparison and parting.comparison.first else parting.loops
    return " ".join(parts)
