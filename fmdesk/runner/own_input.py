"""Runs a version on the user's own arguments."""

from dataclasses import replace

from fmdesk.model.case import FIXED
from fmdesk.model.outcome import Outcome, Status
from fmdesk.model.snapshot import Snapshot
from fmdesk.model.values import ABSENT, Value, same
from fmdesk.runner.child import Context
from fmdesk.runner.probe import Target, final_state


def expected_value(context: Context, target: Target) -> Value:
    """What the repair returns. Absent if there is none, or if it fails."""
    if not target.case.has_repair:
        return ABSENT
    return final_state(context, replace(target, version=target.case.version(FIXED)))[1].result


def run_input(
    context: Context, target: Target, label: str, expected: Value = ABSENT
) -> tuple[Outcome, Snapshot]:
    snapshot, answer = final_state(context, target)
    call = answer.call or target.arguments or ()
    status = answer.failure.status if answer.failure else Status.PASSED
    return judged(
        Outcome(0, label, status, answer.result, ABSENT, (call,), answer.failure, answer.output), expected
    ), snapshot


def judged(outcome: Outcome, expected: Value) -> Outcome:
    """Such an input has no `check`, so equality decides. With nothing expected, returning passes."""
    failed = not outcome.failure and expected is not ABSENT and not same(outcome.actual, expected)
    return replace(outcome, expected=expected, status=Status.FAILED if failed else outcome.status)
