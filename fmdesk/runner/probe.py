"""Runs fixtures, or one input of the user's, with a watcher in the child."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from fmdesk.child.wire import SKIP_CALLS, Message
from fmdesk.model.case import Case, Version
from fmdesk.model.outcome import Call, Outcome, Run, Snapshot
from fmdesk.runner import decode
from fmdesk.runner.child import ChildLost
from fmdesk.runner.driver import Driver, Lost, Task, Watch
from fmdesk.runner.pool import Context
from fmdesk.runner.questions import Returned, call_solve
from fmdesk.values.nodes import ABSENT

_WATCHED_SLOWDOWN = 3


@dataclass(frozen=True)
class Target:
    """What to run: a fixture, or `solve` on the given arguments."""

    case: Case
    version: Version
    variant: int
    fixture: int = 0
    earlier: Sequence[Outcome] = ()
    """This version's outcomes, where known: a fixture that hung before this one is not waited for again."""
    arguments: Call | None = None


def watch(
    context: Context, target: Target, options: Message, overhear: Callable[[Message], None]
) -> Returned:
    """Run the target, passing on the watcher's messages. For a fixture, only a failure is given back.

    A candidate is watched in its harness's process, since no verdict comes of it.
    """
    case, version = target.case, target.version
    if target.arguments is not None:
        return call_solve(context, case, version, target.variant, target.arguments, options, overhear)
    number = next((outcome.call_number for outcome in target.earlier[target.fixture :][:1]), None)
    task = _task(version, target.variant, target.earlier[: target.fixture])
    watching = Watch(options | {"fixture": target.fixture, "call": number}, overhear)
    try:
        runs = [run for run in Driver(context, case, [task], watch=watching).runs() if run.finished]
    except ChildLost as loss:
        return Returned(failure=loss.failure)
    return Returned(failure=runs[-1].failure if runs else None)


def final_state(context: Context, target: Target) -> tuple[Snapshot, Returned]:
    """The program's values as `solve` returns or raises. They are empty if it never does."""
    seen = [Snapshot()]
    if target.arguments is None:
        if any(outcome.status.costs_the_child for outcome in target.earlier[target.fixture :][:1]):
            return seen[0], Returned()
        context = replace(context, seconds=context.seconds * _WATCHED_SLOWDOWN)

    def hear(message: Message) -> None:
        seen[0] = decode.snapshot(message)

    returned = watch(context, target, {"mode": "snapshot"}, hear)
    if target.arguments is not None and returned.result is ABSENT and not returned.failure:
        returned.result = seen[0].result
    return seen[0], returned


def final_states(
    context: Context, case: Case, version: Version, run: Run, among: range
) -> Iterator[Snapshot]:
    """Of each of those fixtures of a finished run in turn, from one pass through the script."""
    seen: dict[int, Snapshot] = {}

    def hear(message: Message) -> None:
        seen[message["fixture"]] = decode.snapshot(message)

    patient = replace(context, seconds=context.seconds * _WATCHED_SLOWDOWN)
    task = _task(version, run.variant, run.outcomes)
    for _ in Driver(
        patient, case, [task], watch=Watch({"mode": "snapshot", "among": [among.start, among.stop]}, hear)
    ).runs():
        pass
    for outcome in run.outcomes[among.start : among.stop]:
        if outcome.call_number:  # Its call was made ahead, among others.
            yield final_state(context, Target(case, version, run.variant, outcome.index, run.outcomes))[0]
        else:
            yield seen.pop(outcome.index, Snapshot())


def _task(version: Version, variant: int, known: Sequence[Outcome]) -> Task:
    lost = {
        outcome.index: Lost(outcome.failure, skip=SKIP_CALLS)
        for outcome in known
        if outcome.failure and outcome.status.costs_the_child
    }
    return Task(version, Run(version.name, variant), lost, detailed=False)
