"""Gives a case fresh hashes and recorded results, for those who edit its scripts."""

from dataclasses import replace

from fmdesk.model.case import Case, source_hash
from fmdesk.model.errors import InputError
from fmdesk.model.plain import to_json
from fmdesk.runner.checks import finished_runs
from fmdesk.runner.child import Context


def rerecorded(context: Context, case: Case) -> Case:
    versions = []
    for version in case.versions:
        run = finished_runs(context, case, [version], [case.variant], inputs=False)[0]
        for failure in filter(None, (run.failure, *(outcome.failure for outcome in run.outcomes))):
            raise InputError(case.where, f"{version.name} cannot be recorded: {failure.summary}")
        observations = [
            {
                "check": one.label,
                "actual": to_json(one.actual),
                "expected": to_json(one.expected),
                "passed": one.passed,
            }
            for one in run.outcomes
        ]
        recorded = {"exit_code": 0 if run.passed else 1, "passed": run.passed, "observations": observations}
        versions.append(replace(version, sha256=source_hash(version.source), recorded=recorded))
    provenance = {**case.provenance, "python": context.launcher.python_version}
    return replace(case, versions=tuple(versions), provenance=provenance, digest="")
