"""`run`: the fixture by version matrix."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from fmdesk.cli import options
from fmdesk.cli.output import Styled, print_json, print_table, progress, say
from fmdesk.cli.targets import Wanted, fixture_index
from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.model.outcome import Change, Outcome, Run, change
from fmdesk.repair.groups import group_sentence, same_behaviour
from fmdesk.runner.checks import run_checks
from fmdesk.runner.pool import Context
from fmdesk.runner.reproduce import mismatches
from fmdesk.values.nodes import ABSENT
from fmdesk.values.plain import to_json
from fmdesk.values.text import value_text


@click.command()
@options.case
@click.option("--version", "names", multiple=True, metavar="V", help="Repeatable. Default: every version.")
@options.variants
@click.option("--fixture", metavar="K", help="Report only this one: an index from 0, or a label.")
@options.own_input
@options.candidates
@options.runs()
@options.as_json
def run(
    reference: str,
    names: tuple[str, ...],
    variant: str | None,
    fixture: str | None,
    input_file: Path | None,
    candidates: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Run the fixtures. Exits 1 if any check fails."""
    case = options.load_case(reference, candidates)
    versions = [case.version(name) for name in dict.fromkeys(names or case.names)]
    with options.running_case(case) as context:
        if input_file:
            runs = [
                _on_input(context, Wanted(case, variant, fixture, input_file), version)
                for version in versions
            ]
        else:
            runs = run_versions(context, case, versions, case.some_variants(variant), not as_json)
    differing = [{} if input_file else mismatches(case, one) for one in runs]
    if fixture is not None:
        chosen = {one.variant: fixture_index(case, one, fixture) for one in runs if one.outcomes}
        runs = [replace(one, outcomes=one.outcomes[chosen.get(one.variant, 0) :][:1]) for one in runs]
    groups = same_behaviour(runs)
    if as_json:
        alike = [names for names, _ in groups]
        print_json({"id": case.id, "runs": list(map(_run_json, runs, differing)), "same_results": alike})
    else:
        _print_runs(runs, differing)
        for group in groups:
            say(group_sentence(*group, {}))
    sys.exit(0 if all(one.passed for one in runs) and not any(differing) else 1)


def run_versions(
    context: Context,
    case: Case,
    versions: Sequence[Version],
    variants: Sequence[int],
    show_progress: bool,
    inputs: bool = False,
) -> list[Run]:
    runs: list[Run] = []
    with progress("Running", show_progress) as show:
        for version in versions:
            finished = []
            for update in run_checks(context, case, [version], variants, inputs):
                if update.finished:
                    finished.append(update)
                    show((len(runs) + len(finished)) / (len(versions) * len(variants)))
            runs += sorted(finished, key=lambda one: one.variant)
    return runs


def _on_input(context: Context, wanted: Wanted, version: Version) -> Run:
    target, outcome, _ = wanted.resolve_with_state(context, version)
    return Run(
        version.name, target.variant, (outcome,), True, context.pool.launcher(wanted.case).python_version
    )


def _run_json(one: Run, differing: dict[int, str]) -> dict[str, Any]:
    checks = []
    for outcome in one.outcomes:
        check: dict[str, Any] = {"label": outcome.label, "status": outcome.status}
        check |= {"actual": to_json(outcome.actual), "expected": to_json(outcome.expected)}
        if outcome.expected is ABSENT:
            check["expected_known"] = False
        if outcome.failure:
            check |= {"error": outcome.failure.summary, "traceback": outcome.failure.traceback}
        optional = {"output": outcome.output, "not_as_recorded": differing.get(outcome.index)}
        checks.append(check | {key: value for key, value in optional.items() if value})
    failure = {"error": one.failure.summary, "traceback": one.failure.traceback} if one.failure else {}
    return {"version": one.version, "variant": one.variant, "python": one.python, "checks": checks, **failure}


def _print_runs(runs: list[Run], differing: list[dict[int, str]]) -> None:
    for variant in sorted({one.variant for one in runs}):
        columns = [one for one in runs if one.variant == variant]
        broken = next((one.outcomes for one in columns if one.version == BROKEN), ())
        rows: list[list[Styled]] = []
        longest = max(columns, key=lambda one: len(one.outcomes))
        for position, labelled in enumerate(longest.outcomes):
            cells = [_cell(one.outcome(position), next(iter(broken[position:]), None)) for one in columns]
            rows.append([(labelled.label, ""), *cells])
        rows.append([("passed", "bold"), *((one.score, "bold") for one in columns)])
        print_table([f"variant {variant}", *(one.version for one in columns)], rows)
        say()
        if len(rows) == 2:
            _print_values(columns)
    for one, changed in zip(runs, differing, strict=True):
        place = f"{one.version}, variant {one.variant}"
        failures = [(f"{place}, {outcome.label}", outcome.failure) for outcome in one.outcomes]
        for where, failure in (*failures, (place, one.failure)):
            if failure:
                say(f"{where}: {failure.summary}", "red")
                say(failure.traceback)
        for index, text in changed.items():
            say(f"{place}, fixture {index}: {text}", "magenta")


def _print_values(runs: list[Run]) -> None:
    """There is room for the values when there is only one fixture."""
    outcomes = {one.version: one.outcomes[0] for one in runs if one.outcomes}
    expected = next((one.expected for one in outcomes.values() if one.expected is not ABSENT), ABSENT)
    say(f"expected: {'unknown' if expected is ABSENT else value_text(expected, 2000)}")
    for version, outcome in outcomes.items():
        if not outcome.failure:
            say(f"{version}: {value_text(outcome.actual, 2000)}")


def _cell(outcome: Outcome | None, baseline: Outcome | None) -> Styled:
    if not outcome:
        return "–", "dim"
    if outcome.failure:
        return f"✗ {outcome.status}", "red"
    if outcome.expected is ABSENT:
        return "returned", ""
    fate = change(outcome, baseline)
    news = "bold " if fate in (Change.FIXED, Change.NEWLY_BROKEN) else ""
    return (f"✓ {fate}", f"{news}green") if outcome.passed else (f"✗ {fate}", f"{news}red")
