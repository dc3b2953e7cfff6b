"""A child's life: take one request, carry it out, end."""

import faulthandler
import os
import signal
import sys
from typing import NoReturn

from . import limits, questions, trials
from .failure import describe
from .follow import Following
from .freeze import Freezer
from .harness import Observer
from .observers import Results, Snapshots, Watcher
from .output import Output
from .program import Program
from .recording.recorder import Recorder
from .recording.rewrite import Rewriter
from .recording.scopes import Tables
from .remote import Remote, Subject, rehearse_subject, send_table
from .script import ScriptHarness
from .thaw import Thawer
from .wire import BatchingChannel, Channel, Message, encode, greet

WATCHERS: dict[str, type[Watcher]] = {"snapshot": Snapshots, "record": Recorder, "follow": Following}

_REHEARSAL = f"""
import json
N = 1
observations = []
def solve(rows, limit):
    totals = {{}}
    def visit(name, parts):
        while parts and not parts[-1] > limit * 2 - 1:
            totals[name] = totals.get(name, 0) + parts.pop()
    for name, parts in rows:
        visit(name, [part for part in parts if part >= 0])
    return sorted(totals)
def check(label, actual, expected):
    observations.append({{"check": label, "passed": actual == expected}})
rows = {[(f"row {number}", [number, 2, 0.5]) for number in range(150)]}
for limit in range(N):
    check("rehearsal", solve(rows[:3], limit), [])
print(json.dumps(observations))
"""
_REHEARSED = {"entry": "own.py", "files": {"own.py": _REHEARSAL}, "varies": True}


def serve() -> None:
    """As a spawned child, whose standard streams are its pipes to the application."""
    pipes, leave = [os.dup(standard) for standard in (0, 1, 2)], os._exit
    try:
        greet()
        silence()
        main(*pipes)
    finally:
        leave(0)


def silence() -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(nothing, standard)
    os.close(nothing)


def main(incoming: int, outgoing: int, faults: int) -> None:
    # These say where the program was when it crashed, or when it was stopped for taking too long.
    faulthandler.enable(faults, all_threads=False)
    if hasattr(faulthandler, "register"):
        faulthandler.register(signal.SIGTERM, faults, all_threads=False, chain=True)
    _locate_exits(faults)

    channel = Channel(incoming, outgoing)
    request = channel.receive()
    if request["t"] == "rehearse":
        _rehearse()
        request = channel.receive()
    limits.cap(request["megabytes"])
    outlet = BatchingChannel(incoming, outgoing) if request.get("batched") else channel
    output = Output(outlet)
    try:
        match request["t"]:
            case "run":
                _run(request, outlet, output)
            case "subject":
                Subject(request, channel, output).serve()
            case "table":
                send_table(request, channel, output)
            case "pytest":
                from .project import harness  # Only an interpreter that runs projects has it loaded.

                harness.serve(request, channel)
            case "trials":
                trials.serve(request, channel, output)
            case "questions":
                questions.serve(request, channel, output, _watcher(request, channel))
    except MemoryError as error:
        limits.release_reserve()
        channel.send("memory", **describe(error))


def _watcher(request: Message, channel: Channel) -> Watcher | None:
    options = request.get("watch")
    return WATCHERS[options["mode"]](channel, options) if options else None


def _run(request: Message, channel: Channel, output: Output) -> None:
    """Each run names one of the request's `programs`, and a variant."""
    harnesses: dict[str, ScriptHarness] = {}
    remote = Remote(channel) if request["remote"] else None
    last: Observer | None = remote or _watcher(request, channel)
    for position, run in enumerate(request["runs"]):
        if position == 1 and request["pauses"]:
            channel.receive()
        if run["program"] not in harnesses:
            program = request["programs"][run["program"]]
            try:
                harnesses[run["program"]] = ScriptHarness(
                    program, output, last.rewrite if last else None, next(iter(harnesses.values()), None)
                )
            except (SyntaxError, ValueError, RecursionError) as error:
                channel.send("end", failure=describe(error))
                continue
        harness, results = (
            harnesses[run["program"]],
            Results(channel, output, run["detailed"], request["inputs"]),
        )
        failure = harness.run(run["variant"], [results, last] if last else [results], dict(run["skipped"]))
        crossed = {"crossed": sorted(remote.crossed), "exact": remote.is_exact} if remote else {}
        channel.send("end", failure=failure, spent=harness.leaves_traces, **crossed)
        if harness.leaves_traces:
            return


def warm_up() -> None:
    """In the warm parent. Children then inherit compiled patterns and quickened code."""
    kept = sys.modules["__main__"], sys.stdout, sys.stderr, sys.argv
    with open(os.devnull, "r+b", buffering=0) as nowhere:
        channel = BatchingChannel(nowhere.fileno(), nowhere.fileno())
        run = {"program": "", "variant": 8, "detailed": True, "skipped": []}
        request = {
            "programs": {"": _REHEARSED},
            "runs": [run] * 3,
            "remote": False,
            "pauses": False,
            "inputs": True,
        }
        _run(request, channel, Output(channel))
        rehearse_subject(channel, Output(channel))
    sys.modules["__main__"], sys.stdout, sys.stderr, sys.argv = kept


def _rehearse() -> None:
    """What a spare child does while it waits. Most of a short run goes on touching memory for the first time.

    It runs none of that script, and leaves nothing behind but cached code.
    """
    for rewrite in (None, Rewriter(Tables(), False)):
        data: dict[str, object] = {}
        program = Program(_REHEARSED, rewrite)
        program.load_data(5, data)
        freezer = Freezer()
        frozen = freezer.freeze(data)
        Thawer(freezer.nodes, {}, {}).thaw(frozen)
        encode(freezer.nodes)


def _locate_exits(faults: int) -> None:
    """`os._exit` raises no signal, so it has to write its own dump."""
    real_exit, pid = os._exit, os.getpid()

    def dump_and_exit(status: int) -> NoReturn:
        if os.getpid() == pid:
            faulthandler.dump_traceback(faults, all_threads=False)
        real_exit(status)

    os._exit = dump_and_exit
