"""`run`: every fixture's result."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fmdesk.api.common import new_context, open_case, own_input, permit_case, text_of, user
from fmdesk.api.engine import DEFAULT_SECONDS, Context, mismatches, run_checks
from fmdesk.api.inspection import Inspection, fixture_index, inspect_fixture, inspect_input
from fmdesk.api.keywords import (
    Arguments,
    BadKeyword,
    CaseLike,
    PathLike,
    Paths,
    Seconds,
    operation,
    several,
)
from fmdesk.api.result import Line, Result, Table
from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import SHARED_PROCESS, Change, Failure, Outcome, Run, Status, change
from fmdesk.repair.groups import group_sentence, same_behaviour
from fmdesk.storage.case_store import CaseStore
from fmdesk.values.nodes import ABSENT
from fmdesk.values.plain import to_json
from fmdesk.values.text import value_text


@dataclass(frozen=True, repr=False)
class Runs(Result):
    id: str
    runs: Sequence[Run]
    """One for each version and variant."""
    not_as_recorded: Sequence[dict[int, str]]
    """For each run, what differs from the case's record, by fixture."""
    groups: Sequence[tuple[list[str], int]]
    """The versions that returned the same, and on how many checks."""
    own: Sequence[Run] = ()
    """One for each version, of the user's own fixtures."""
    unread: Sequence[InputError] = ()
    """Why some of the `with_` files are left out."""

    @property
    def complaints(self) -> list[str]:
        return list(map(str, self.unread))

    @property
    def passed(self) -> bool:
        return all(run.passed for run in (*self.runs, *self.own)) and not any(self.not_as_recorded)

    @property
    def exit_code(self) -> int:
        return 2 if self.unread else 0 if self.passed else 1

    @property
    def summary(self) -> str:
        names = dict.fromkeys(run.version for run in self.runs)
        checks = {
            n: tuple(one for run in self.runs if run.version == n for one in run.outcomes) for n in names
        }
        own = {run.version: f" (yours {run.score})" for run in self.own}
        return ", ".join(
            f"{name} {Run(name, 0, each).score}{own.get(name, '')}" for name, each in checks.items()
        )

    def document(self) -> dict[str, Any]:
        runs = list(map(_run_json, self.runs, self.not_as_recorded))
        places = {(run["version"], run["variant"]): run for run in runs}
        for run in self.own:
            own = _run_json(run, {})["checks"]
            places[run.version, run.variant]["checks"] += [check | {"own": True} for check in own]
        unread = [{"where": error.where, "reason": error.cause} for error in self.unread]
        document = {"id": self.id, "runs": runs, "same_results": [names for names, _ in self.groups]}
        return document | ({"unread": unread} if unread else {})

    def blocks(self) -> Iterator[Line | Table]:
        for variant in sorted({run.variant for run in self.runs}):
            yield from _matrix([run for run in self.runs if run.variant == variant], f"variant {variant}")
        if self.own:
            yield from _matrix(self.own, "your fixtures")
        for run, changed in zip(self.runs, self.not_as_recorded, strict=True):
            place = f"{run.version}, variant {run.variant}"
            failures = [(f"{place}, {outcome.label}", outcome.failure) for outcome in run.outcomes]
            for where, failure in (*failures, (place, run.failure)):
                if failure:
                    yield from (Line(f"{where}: {failure.summary}", "red"), Line(failure.traceback))
            yield from (
                Line(f"{place}, fixture {index}: {text}", "magenta") for index, text in changed.items()
            )
        for name in dict.fromkeys(run.version for run in self.runs if run.isolated is False):
            yield Line(f"{name} {SHARED_PROCESS}")
        yield from (Line(group_sentence(*group, {})) for group in self.groups)


@operation
def run(
    case: CaseLike,
    *,
    version: str | Iterable[str] | None = None,
    variant: int | str | None = None,
    fixture: int | str | None = None,
    input: Arguments | None = None,
    my_fixtures: bool = False,
    with_: Paths = (),
    timeout: Seconds = DEFAULT_SECONDS,
    python: PathLike | None = None,
    trust: bool = False,
) -> Runs:
    """Run the fixtures, on every version unless `version` names one or several.

    `variant` is a number or "all". `fixture`, an index or a label, reports only that one. In its place,
    `input` gives your own arguments, as a list or a JSON file, and the repair's result is what is expected.
    `my_fixtures` adds your own saved fixtures after the case's, with a score of their own.
    """
    context = new_context(python, timeout, trust)
    unread: list[InputError] = []
    case = open_case(context, case, with_, named=several(version), unread=unread)
    lost = {Path(error.where).stem for error in unread} - set(case.names)
    if not (names := [name for name in several(version) or case.names if name not in lost]):
        raise unread[0]
    versions = list({one.name: one for one in map(case.version, names)}.values())
    if my_fixtures and (input is not None or fixture is not None):
        raise BadKeyword("my_fixtures", "it adds to all the case's fixtures, so give no --fixture or --input")
    differing: list[dict[int, str]]
    if input is not None:
        sides = inspect(context, case, versions, variant, fixture, input)
        number, ran_on = case.one_variant(text_of(variant)), context.pool.launcher(case).python_version
        runs = [Run(one.version.name, number, (one.outcome(context),), True, ran_on) for one in sides]
        differing = [{} for _ in runs]
    else:
        permit_case(context, case)
        runs = run_versions(context, case, versions, case.some_variants(text_of(variant)))
        differing = [mismatches(case, one) for one in runs]
    if fixture is not None:
        chosen = {one.variant: fixture_index(case, one, fixture) for one in runs if one.outcomes}
        runs = [replace(one, outcomes=one.outcomes[chosen.get(one.variant, 0) :][:1]) for one in runs]
    own = _own_runs(context, case, versions, runs[0].variant) if my_fixtures else []
    return Runs(case.id, runs, differing, same_behaviour(context, case, runs, input is not None), own, unread)


def _own_runs(context: Context, case: Case, versions: Sequence[Version], variant: int) -> list[Run]:
    """The user's own fixtures on each version. There are no runs if there are no such fixtures."""
    outcomes: dict[str, list[Outcome]] = {}
    with context.pool.reusing():
        for index, fixture in enumerate(CaseStore(case).fixtures()):
            for side in inspect_input(context, case, versions, variant, fixture.call, fixture.label):
                if fixture.expected is not ABSENT:
                    side.expect(context, fixture.expected)
                outcomes.setdefault(side.version.name, []).append(replace(side.outcome(context), index=index))
    return [Run(name, variant, tuple(own), True) for name, own in outcomes.items()]


def run_versions(
    context: Context, case: Case, versions: Sequence[Version], variants: Sequence[int], inputs: bool = False
) -> list[Run]:
    """By version and then by variant, in whatever order they finish."""
    runs = {}
    with user.get().progress("Running") as show:
        for version in versions:
            for one in (
                one for one in run_checks(context, case, [version], variants, inputs) if one.finished
            ):
                runs[one.version, one.variant] = one
                show(len(runs) / (len(versions) * len(variants)))
    return [runs[version.name, variant] for version in versions for variant in variants]


def inspect(
    context: Context,
    case: Case,
    versions: Sequence[Version],
    variant: int | str | None,
    fixture: int | str | None,
    input: Arguments | None,
    judged: bool = True,
) -> list[Inspection]:
    """What those three keywords ask for. An input that is not `judged` does not wait for the repair."""
    number = case.one_variant(text_of(variant))
    context.pool.prepare(case)  # It starts while a large input is read.
    given = None if input is None else own_input(input, fixture)
    permit_case(context, case)
    if given is None:
        return inspect_fixture(context, case, versions, number, fixture)
    if judged:
        return inspect_input(context, case, versions, number, *given)
    return [Inspection.of_input(case, version, number, *given) for version in versions]


def _run_json(run: Run, differing: dict[int, str]) -> dict[str, Any]:
    checks = []
    for outcome in run.outcomes:
        check: dict[str, Any] = {"label": outcome.label, "status": outcome.status}
        check |= {"actual": to_json(outcome.actual), "expected": to_json(outcome.expected)}
        if outcome.expected is ABSENT:
            check["expected_known"] = False
        optional = {"output": outcome.output, "not_as_recorded": differing.get(outcome.index)}
        checks.append(
            check | _error_json(outcome.failure) | {key: one for key, one in optional.items() if one}
        )
    facts = {"version": run.version, "variant": run.variant, "python": run.python}
    facts |= {} if run.isolated is None else {"isolated": run.isolated}
    return facts | {"checks": checks} | _error_json(run.failure)


def _error_json(failure: Failure | None) -> dict[str, Any]:
    return {"error": failure.summary, "traceback": failure.traceback} if failure else {}


def _matrix(runs: Sequence[Run], title: str) -> Iterator[Line | Table]:
    broken = next((run for run in runs if run.version == BROKEN), None)
    longest = max(runs, key=lambda run: len(run.outcomes))
    rows = [
        [Line(one.label), *(_cell(run.outcome(at), broken.outcome(at) if broken else None) for run in runs)]
        for at, one in enumerate(longest.outcomes)
    ]
    scores = [Line(text, bold=True) for text in ("passed", *(run.score for run in runs))]
    yield Table([title, *(run.version for run in runs)], [*rows, scores])
    yield Line()
    if len(rows) == 1 and any(
        one.actual is not ABSENT for run in runs for one in run.outcomes
    ):  # There is room.
        outcomes = {run.version: run.outcomes[0] for run in runs if run.outcomes}
        expected = next((one.expected for one in outcomes.values() if one.expected is not ABSENT), ABSENT)
        yield Line(f"expected: {'unknown' if expected is ABSENT else value_text(expected, 2000)}")
        for version, outcome in outcomes.items():
            if outcome.actual is not ABSENT:
                yield Line(f"{version}: {value_text(outcome.actual, 2000)}")


def _cell(outcome: Outcome | None, baseline: Outcome | None) -> Line:
    if not outcome:
        return Line("–", "dim")
    if outcome.failure:
        return Line(outcome.status, "red", passed=False)
    if outcome.status in (Status.SKIPPED, Status.XFAILED):
        return Line(outcome.status, "dim")
    if outcome.expected is ABSENT and outcome.actual is not ABSENT:
        return Line("returned")
    fate = change(outcome, baseline)
    return Line(
        fate,
        "green" if outcome.passed else "red",
        fate in (Change.FIXED, Change.NEWLY_BROKEN),
        outcome.passed,
    )
