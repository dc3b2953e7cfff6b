"""Runs one fixture, or one input of the user's, with a watcher in the child."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from fmdesk.child.wire import SKIP_CALLS, Message
from fmdesk.model.case import Case, Version
from fmdesk.model.outcome import Call, Failure, Outcome, Run, Snapshot
from fmdesk.runner import decode
from fmdesk.runner.checks import MOST_OUTPUT, Driver, Lost, Task, Watch
from fmdesk.runner.child import ChildLost
from fmdesk.runner.encode import packed_call
from fmdesk.runner.kept import KeptSubjects
from fmdesk.runner.pool import Context
from fmdesk.runner.subject import SubjectProcess
from fmdesk.values.nodes import ABSENT, Value

_WATCHED_SLOWDOWN = 3
_COPYING_SECONDS_A_NODE = 0.0002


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
    subjects: KeptSubjects = field(default_factory=KeptSubjects)
    """Where the process for those arguments comes from."""


@dataclass
class Answer:
    """What `solve` made of the user's own input."""

    call: Call = ()
    result: Value = ABSENT
    """`watch` leaves out one that the watcher has sent."""
    failure: Failure | None = None
    output: str = ""


def watch(context: Context, target: Target, options: Message, overhear: Callable[[Message], None]) -> Answer:
    """Run the target, passing on the watcher's messages. For a fixture, the answer only holds a failure."""
    if target.arguments is not None:
        return _call(context, target, options, overhear)
    so_far = target.earlier[: target.fixture + 1]
    if len(so_far) > target.fixture and all(one.requests and not one.failure for one in so_far):
        return _replay(context, target, options, overhear)
    lost = {
        outcome.index: Lost(outcome.failure, skip=SKIP_CALLS)
        for outcome in target.earlier[: target.fixture]
        if outcome.failure and outcome.status.costs_the_child
    }
    task = Task(target.version, Run(target.version.name, target.variant), lost)
    try:
        runs = list(
            Driver(context, target.case, [task], False, Watch(target.fixture, options, overhear)).runs()
        )
    except ChildLost as loss:
        return Answer(failure=loss.failure)
    return Answer(failure=runs[-1].failure if runs else None)


def final_state(context: Context, target: Target) -> tuple[Snapshot, Answer]:
    """The program's values as `solve` returns or raises. They are empty if it never does."""
    seen = [Snapshot()]
    if target.arguments is None:
        if any(outcome.status.costs_the_child for outcome in target.earlier[target.fixture :][:1]):
            return seen[0], Answer()
        context = replace(context, seconds=context.seconds * _WATCHED_SLOWDOWN)

    def hear(message: Message) -> None:
        seen[0] = decode.snapshot(message)

    answer = watch(context, target, {"mode": "snapshot"}, hear)
    if target.arguments is not None and answer.result is ABSENT and not answer.failure:
        answer.result = seen[0].result
    return seen[0], answer


def _replay(
    context: Context, target: Target, options: Message, overhear: Callable[[Message], None]
) -> Answer:
    """Repeat a candidate's calls, the earlier fixtures' too, which saves starting a harness."""

    def hear(message: Message) -> None:
        if message["t"] != "output":
            overhear(message)

    try:
        with SubjectProcess(context, target.case, target.version, options) as subject, subject.distrusted():
            subject.load(target.variant)
            for outcome in target.earlier[: target.fixture + 1]:
                deadline = context.deadline()
                if outcome.index == target.fixture:
                    subject.watch()
                for request in outcome.requests:
                    subject.ask(request, deadline, hear)
            subject.ask({"t": "finish"}, context.deadline(), hear)
    except ChildLost as loss:
        return Answer(failure=loss.failure)
    return Answer()


def _call(context: Context, target: Target, options: Message, overhear: Callable[[Message], None]) -> Answer:
    answer, request = Answer(), packed_call(target.arguments or ())

    def hear(message: Message) -> None:
        if message["t"] == "output":
            answer.output = (answer.output + message["text"])[:MOST_OUTPUT]
        elif message["t"] == "names":
            answer.call = _named(request.call, message["names"])
        else:
            overhear(message)

    # Copying a large input in, and its results out, is our time and not the program's.
    copying = _COPYING_SECONDS_A_NODE * request.nodes
    try:
        with target.subjects.lease(context, target.case, target.version, options) as subject:
            subject.load(target.variant)
            subject.watch()
            with subject.distrusted():
                reply = subject.ask(request.data, context.deadline() + copying, hear)
                answer.failure = decode.failure(reply.get("failure"))
                if not answer.failure and "result" in reply:
                    answer.result = decode.Heap(reply["nodes"]).value(reply["result"])
                subject.ask({"t": "finish"}, context.deadline() + copying, hear)
    except ChildLost as loss:
        answer.failure = loss.failure
    return answer


def _named(call: Call, names: list[object]) -> Call:
    """With the names that `solve` has for the positional arguments."""
    positional = zip(names, (part for part in call if not part.keyword), strict=True)
    renamed = [replace(part, name=decode.text(name)) for name, part in positional]
    return (*renamed, *(part for part in call if part.keyword))
