"""Gives a case its hashes and recorded results."""

from dataclasses import replace
from typing import Any

from fmdesk.model.case import FIXED, Case, Version, source_hash
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Run
from fmdesk.runner.checks import run_checks
from fmdesk.runner.pool import Context
from fmdesk.values.plain import to_json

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
