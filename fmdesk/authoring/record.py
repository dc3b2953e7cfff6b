"""Runs a case that is being made, for its expected values, recorded results and hashes."""

from dataclasses import replace
from typing import Any

from fmdesk.authoring.script import Check, Harness, Module, build_script, literal
from fmdesk.model.case import FIXED, Case, Version, source_hash
from fmdesk.model.errors import FormatError, InputError
from fmdesk.model.outcome import Outcome, Run, Status
from fmdesk.runner.checks import finished_runs, run_checks
from fmdesk.runner.decode import from_python
from fmdesk.runner.pool import Context
from fmdesk.values.nodes import same
from fmdesk.values.plain import to_json
from fmdesk.values.text import value_text

_MARGIN = 4


def rerecorded(context: Context, case: Case) -> Case:
    """For those who edit a case's scripts. Every check must give a result."""
    runs = [_run_until_failure(context, case, version) for version in case.versions]
    for run in runs:
        for failure in filter(None, (run.failure, *(outcome.failure for outcome in run.outcomes))):
            raise InputError(case.where, f"{run.version} cannot be recorded: {failure.summary}")
    return _with_records(context, case, [_record(run) for run in runs])


def first_recorded(context: Context, case: Case) -> tuple[Case, dict[str, Run]]:
    """The case, and a run of each version. Results are recorded only if a second run gives the same."""
    runs, records = {}, []
    for version in case.versions:
        run = runs[version.name] = _run_until_failure(context, case, version)
        record = _record(run)
        # A faulty version that only just ends in time might not on another day, and so would not reproduce.
        again = context if version.name == FIXED else replace(context, seconds=context.seconds / _MARGIN)
        steady = record and record == _record(_run_until_failure(again, case, version))
        records.append(record if steady else None)
    return _with_records(context, case, records), runs


def _run_until_failure(context: Context, case: Case, version: Version) -> Run:
    """After an exception or a hang there is nothing to record, so the other checks are not waited for."""
    for run in run_checks(context, case, [version], [case.variant], inputs=False):
        if run.outcomes and run.outcomes[-1].failure:
            break
    return run


def _record(run: Run) -> dict[str, Any] | None:
    if run.failure or not run.finished:
        return None
    observations = [
        {
            "check": one.label,
            "actual": to_json(one.actual),
            "expected": to_json(one.expected),
            "passed": one.passed,
        }
        for one in run.outcomes
    ]
    return {"exit_code": 0 if run.passed else 1, "passed": run.passed, "observations": observations}


def _with_records(context: Context, case: Case, records: list[dict[str, Any] | None]) -> Case:
    versions = tuple(
        replace(version, sha256=source_hash(version.source), recorded=record)
        for version, record in zip(case.versions, records, strict=True)
    )
    provenance = {**case.provenance, "python": context.pool.launcher(case).python_version}
    return replace(case, versions=versions, provenance=provenance, digest="")


def module_run(context: Context, module: Module, harness: Harness) -> Run:
    """Before there is a case."""
    version = Version.script(FIXED, build_script(module, harness)[0])
    case = Case(module.function, (version,), origin=module.where)
    return finished_runs(context, case, [version], [case.variant], inputs=False)[0]


def settled(context: Context, fixed: Module, harness: Harness) -> tuple[Harness, dict[str, str]]:
    """The harness with only the checks that `fixed` passes, and by label why it passes no other."""
    run = module_run(context, fixed, harness)
    if len(run.outcomes) != len(harness.checks):
        raise InputError(
            fixed.where, f"it cannot be run: {run.failure.summary if run.failure else run.score}"
        )
    kept, refused = [], {}
    for check, outcome in zip(harness.checks, run.outcomes, strict=True):
        if reason := _objection(context, check, outcome):
            refused[check.label] = reason
        elif check.expected and outcome.passed:
            kept.append(check)
        else:
            try:
                kept.append(replace(check, expected=literal(outcome.actual)))
            except FormatError as error:
                if harness.through_json:
                    raise InputError(fixed.where, f"the result of {check.label} is too large") from error
                return settled(context, fixed, replace(harness, through_json=True))
    return replace(harness, checks=tuple(kept)), refused


def _objection(context: Context, check: Check, outcome: Outcome) -> str:
    if outcome.status is Status.TIMEOUT:
        return f"takes more than {context.seconds:g} s"
    if outcome.status is Status.MEMORY:
        return f"needs more than {context.megabytes} MB"
    if outcome.failure:
        return f"fails with {outcome.failure.summary}"
    # JSON has no tuples, so an expected value that came as JSON takes the form of the real result.
    if not check.expected or outcome.passed or same(from_python(to_json(outcome.actual)), outcome.expected):
        return ""
    return f"returns {value_text(outcome.actual, 80)} where {value_text(outcome.expected, 80)} is expected"
