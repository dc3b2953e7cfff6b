"""Learns what each check should expect, by running the fixed version in a child."""

from dataclasses import replace

from fmdesk.authoring.literals import literal
from fmdesk.authoring.script import Check, Harness, Module, build_script
from fmdesk.model.case import FIXED, Case, Version
from fmdesk.model.errors import FormatError, InputError
from fmdesk.model.outcome import Outcome, Status
from fmdesk.runner.checks import finished_runs
from fmdesk.runner.decode import from_python
from fmdesk.runner.pool import Context
from fmdesk.values.nodes import same
from fmdesk.values.plain import to_json
from fmdesk.values.text import value_text


def settled(context: Context, fixed: Module, harness: Harness) -> tuple[Harness, dict[str, str]]:
    """The harness with only the checks that `fixed` passes, and by label why it passes no other."""
    version = Version.script(FIXED, build_script(fixed, harness)[0])
    case = Case(fixed.function, (version,), origin=fixed.where)
    run = finished_runs(context, case, [version], [case.variant], inputs=False)[0]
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
