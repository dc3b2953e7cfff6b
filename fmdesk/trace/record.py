"""Makes a recording."""

import contextlib
import re
import time
from dataclasses import replace

from fmdesk.child.recording.codes import EXCEPTION
from fmdesk.child.recording.log import MOST_BYTES
from fmdesk.child.wire import Message
from fmdesk.model.case import Case
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Failure, Status
from fmdesk.runner import decode
from fmdesk.runner.pool import Context
from fmdesk.runner.probe import Target, watch
from fmdesk.runner.programs import host
from fmdesk.trace.evaluate import exception_text
from fmdesk.trace.project import Disturbed, record_test
from fmdesk.trace.recording import Recording

MOST_STEPS = 2_000_000
MOST_STEPS_OF_A_HANG = 200_000
"""A run that is known not to end has shown its loop long before this."""

_SLOWDOWN, _MOST_LOOKED_BACK = 10, 20
_SPARE_MEGABYTES = 1024


class _CutShort(Exception):
    """The child has reached a limit, and waits to be ended."""


class _Unusable(Exception):
    """A chunk was left half added. The message says why."""


def record(
    context: Context, target: Target, known: Failure | None = None, steps: int | None = None
) -> Recording:
    """`known` is how the run failed when it was not being recorded."""
    endless = known is not None and known.status in (Status.TIMEOUT, Status.MEMORY)
    steps = steps or (MOST_STEPS_OF_A_HANG if endless else MOST_STEPS)
    options = recording_options(target, steps, context.seconds * (1 if endless else _SLOWDOWN))
    patient = replace(context, seconds=options["seconds"] + 1, megabytes=context.megabytes + _SPARE_MEGABYTES)
    recording, failure = _attempt(patient, target, options)
    is_scripts = target.arguments is None and not target.case.project
    if is_scripts and recording.complete and not (failure or len(recording)):
        # The fixture only looks at what an earlier call has left.
        for earlier in range(target.fixture)[: -_MOST_LOOKED_BACK - 1 : -1]:
            target = replace(target, fixture=earlier)
            recording, failure = _attempt(patient, target, options)
            if len(recording) or failure:
                break
    if failure and failure.status is not Status.ERROR:
        # The child was lost with its last steps unsent.
        recording, failure = _attempt(patient, target, options | {"singly_from": len(recording)})
    if failure:
        recording.ending = (known or failure).summary
    return recording


def recording_options(target: Target, steps: int, seconds: float) -> Message:
    """What slows a recording down is turned on only for a source that may need it."""
    files = target.version.files
    source = "\n".join(files[name] for name in files if name.endswith(".py"))
    return {
        "mode": "record",
        "steps": steps,
        "singly_from": steps,
        "seconds": seconds,
        "loads_can_write": "defaultdict" in source,
        "shares_globals": _shares_globals(target.case),
        "threads": bool(re.search(r"[Tt]hread|concurrent|executor|multiprocessing", source)),
        "weak_references": bool(re.search(r"__del__|weakref", source)),
    }


def _shares_globals(case: Case) -> bool:
    with contextlib.suppress(InputError):
        return host(case).shares_state()
    return False


def _attempt(context: Context, target: Target, options: Message) -> tuple[Recording, Failure | None]:
    recording, received = Recording(target.version), 0

    def hear(chunk: Message) -> None:
        nonlocal received
        # The child keeps to these limits itself, unless the program has taken it over.
        if received > MOST_BYTES or len(recording) > options["steps"]:
            chunk = {"end": "size" if received > MOST_BYTES else "steps"}
        else:
            received += chunk["size"]
            _add(context, recording, chunk)
        if "end" in chunk:
            recording.complete = chunk["end"] == "complete"
            recording.ending = _ending(recording, chunk["end"], options["seconds"])
            if not recording.complete:
                raise _CutShort

    try:
        if target.case.project and target.arguments is None:
            failure = record_test(context, target, options, hear)
        else:
            failure = watch(context, target, options, hear).failure
    except _CutShort:
        return recording, None
    except (_Unusable, Disturbed) as why:
        if isinstance(why, Disturbed) and not options.get("narrow"):
            return _attempt(context, target, options | {"narrow": True})
        nothing = Recording(target.version)
        nothing.ending = str(why) or "The test ends otherwise when it is recorded, so its steps would mislead"
        return nothing, None
    if recording.complete:
        # With no steps, a failure such as a bad import is all there is to tell.
        return recording, None if len(recording) else failure
    return recording, failure or Failure(Status.ERROR, "The script never reached this fixture")


def _add(context: Context, recording: Recording, chunk: Message) -> None:
    deadline = context.deadline()

    def pause() -> None:
        context.stop_if_cancelled()
        if time.monotonic() > deadline:
            raise _Unusable(f"Its recording was still being read after {context.seconds:g} s")

    try:
        recording.add(chunk, pause)
    except decode.MALFORMED as error:
        raise _Unusable("The program's process sent a recording that is unreadable") from error


def _ending(recording: Recording, why: str, seconds: float) -> str:
    last = len(recording) - 1
    if why == "complete" and last < 0:
        if recording.version.of_project:
            return "This test runs none of the project's functions"
        return "This fixture runs none of `solve` or its helpers, or only code that `exec` or a library made"
    if why == "complete":
        raised = recording.kind(last) == EXCEPTION
        return f"It raised {exception_text(recording.outcome(recording.moment(last)))}" if raised else ""
    return {
        "steps": f"It was still running at the limit of {len(recording):,} steps",
        "size": "Its values filled the space that a recording may take",
        "time": f"It was still running after {seconds:g} s",
    }[why]
