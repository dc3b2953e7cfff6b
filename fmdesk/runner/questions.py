"""Children that answer one question after another, such as what `solve` makes of some arguments."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from fmdesk.child.wire import Message
from fmdesk.model.case import Case, Version
from fmdesk.model.outcome import Call, Failure
from fmdesk.runner import decode
from fmdesk.runner.child import MOST_OUTPUT, Child, ChildLost
from fmdesk.runner.encode import packed_call
from fmdesk.runner.pool import Context
from fmdesk.runner.programs import compiling_seconds, program
from fmdesk.values.nodes import ABSENT, Value

_COPYING_SECONDS_A_NODE = 0.0002
_STARTING_SECONDS = 0.15


@dataclass
class Returned:
    """What `solve` made of some arguments."""

    call: Call = ()
    """With the names that `solve` has for them."""
    result: Value = ABSENT
    """It is left out if a watcher has sent it."""
    failure: Failure | None = None
    output: str = ""


@contextlib.contextmanager
def answering(
    context: Context, case: Case, version: Version, watch: Message | None = None, role: str = "questions"
) -> Iterator[tuple[Child, float]]:
    """A child for this version, and the time that it needs before it can answer.

    One that is left by an exception may be in any state, and is ended.
    """
    case.require_script("an input of your own")
    context.require_permit(case)
    launcher = context.pool.launcher(case)
    key = (
        launcher,
        role,
        version.entry,
        version.source,
        case.versions[0].source,
        str(watch),
        context.megabytes,
    )
    with context.room():
        child: Child | None = context.pool.take_idle(key)
        starting = 0 if child else _STARTING_SECONDS + compiling_seconds(version)
        if child is None:
            request = {"t": role, "program": program(case, version), "watch": watch}
            child = Child(context, launcher, request, version.files)
        child.context = context
        try:
            with child.distrusted():
                yield child, starting
        except BaseException:
            child.close()
            raise
        if watch and watch["mode"] != "snapshot":
            child.close()  # A recorder has only one recording in it, and following leaves stand-ins behind.
        else:
            context.pool.put_idle(key, child)


def call_solve(
    context: Context,
    case: Case,
    version: Version,
    variant: int,
    call: Call,
    watch: Message | None = None,
    overhear: Callable[[Message], None] = lambda _: None,
    with_arguments: bool = False,
) -> Returned:
    """`with_arguments` makes the result a dict, which also holds the arguments as the call leaves them."""
    returned, request = Returned(), packed_call(call, variant, with_arguments)

    def hear(message: Message) -> None:
        if message["t"] == "output":
            returned.output = (returned.output + message["text"])[:MOST_OUTPUT]
        elif message["t"] == "names":
            returned.call = _named(call, message["names"])
        else:
            overhear(message)

    try:
        with answering(context, case, version, watch) as (child, starting):
            # Copying a large input in, and its results out, is our time and not the program's.
            deadline = context.deadline() + starting + _COPYING_SECONDS_A_NODE * request.nodes
            reply = child.ask(request.data, deadline, hear)
            returned.failure = decode.failure(reply.get("failure"))
            if not returned.failure and "result" in reply:
                returned.result = decode.Heap(reply["nodes"]).value(reply["result"])
    except ChildLost as loss:
        returned.failure = loss.failure
    return returned


def _named(call: Call, names: list[object]) -> Call:
    positional = zip(names, (part for part in call if not part.keyword), strict=True)
    renamed = [replace(part, name=decode.text(name)) for name, part in positional]
    return (*renamed, *(part for part in call if part.keyword))
