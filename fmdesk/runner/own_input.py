"""Runs a version on the user's own arguments."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from fmdesk.model.cancellation import Cancellation
from fmdesk.model.case import FIXED
from fmdesk.model.outcome import Outcome, Snapshot, Status
from fmdesk.runner.pool import Context
from fmdesk.runner.probe import Target, final_state
from fmdesk.values.nodes import ABSENT, Value, same


def run_against_repair(context: Context, target: Target, label: str) -> tuple[Outcome, Snapshot]:
    """What is expected is what the repair returns. It is unknown if there is none, or if it fails."""
    case = target.case
    if not case.has_repair or target.version is case.version(FIXED):
        outcome, snapshot = run_input(context, target, label)
        return judged(outcome, outcome.actual if case.has_repair else ABSENT), snapshot
    unwanted = Cancellation(context.cancel)
    with ThreadPoolExecutor(1) as pool:
        repair = replace(target, version=case.version(FIXED))
        expected = pool.submit(run_input, replace(context, cancel=unwanted), repair, label)
        try:
            outcome, snapshot = run_input(context, target, label)
            return judged(outcome, expected.result()[0].actual), snapshot
        finally:
            unwanted.set()  # Or Ctrl+C would wait for a repair that hangs.


def run_input(context: Context, target: Target, label: str) -> tuple[Outcome, Snapshot]:
    snapshot, answer = final_state(context, target)
    call = answer.call or target.arguments or ()
    status = answer.failure.status if answer.failure else Status.PASSED
    return Outcome(0, label, status, answer.result, ABSENT, (call,), answer.failure, answer.output), snapshot


def judged(outcome: Outcome, expected: Value) -> Outcome:
    """Such an input has no `check`, so equality decides. With nothing expected, returning passes."""
    failed = not outcome.failure and expected is not ABSENT and not same(outcome.actual, expected)
    return replace(outcome, expected=expected, status=Status.FAILED if failed else outcome.status)
