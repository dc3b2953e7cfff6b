"""Tries many edited subjects against a script's harness, quickly: each stops at its first failure."""

import contextlib
import sys
import time
import types
import warnings
from collections.abc import Collection
from typing import Any

from .bench import ALARM, Bench, OutOfTime, allow, interrupt
from .freeze import frozen_call
from .harness import Fixture, Observer, Stop
from .output import Output
from .program import Namespace
from .script import Pass, ScriptHarness
from .synthesis import fill
from .wire import SKIP_CALLS, Channel, Message

_MOST_LINES_FOLLOWED, _MOST_CALLS = 20_000, 20


def serve(request: Message, channel: Channel, output: Output) -> None:
    """Each reply says how much processor time it took."""
    output.is_heard = False
    script, bench = ScriptHarness(request["program"], output), None
    ALARM.handle(interrupt)
    warnings.simplefilter("ignore", SyntaxWarning)
    while True:
        message = channel.receive()
        if message["t"] == "survey":
            fixtures = [_survey(script, variant, message["seconds"]) for variant in message["variants"]]
            channel.send("survey", variants=fixtures)
            continue
        bench = bench or Bench(script, message)
        for trial in message["trials"]:
            started = time.process_time()
            if message["t"] == "fill":
                reply = fill(bench, trial, message)
            elif message["t"] == "digest":
                reply = {"digests": bench.digests(trial, message["calls"], message["least_seconds"])}
            else:
                screened = (
                    bench.screen(trial, message) if bench.probes and not message.get("patient") else None
                )
                reply = screened or _try(script, trial, message)
            channel.send("tried", **reply, seconds=time.process_time() - started)


def _survey(script: ScriptHarness, variant: int, seconds: float) -> list[Message]:
    coverage = _Coverage(script.program.filename, seconds)
    try:
        script.run(variant, [coverage])
    finally:
        coverage.finish()
    return coverage.fixtures


class _Coverage(Observer):
    """Notes each fixture's verdict, time, lines and arguments."""

    def __init__(self, filename: str, seconds: float) -> None:
        self._filename, self._seconds = filename, seconds

    def attach(self, namespace: Namespace, hidden: Collection[str]) -> None:
        self.fixtures: list[Message] = []

    def begin(self, index: int) -> None:
        self._lines: set[int] = set()
        self._calls: list[Message] = []
        self._followed, self._started = 0, time.process_time()
        sys.settrace(self._follow)
        # Once only: what comes after the interruption is the harness coping with it.
        ALARM.set(self._seconds)

    def before_call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> None:
        if len(self._calls) < _MOST_CALLS:
            self._calls.append(frozen_call(function, args, kwargs))

    def end(self, index: int, fixture: Fixture) -> None:
        allow(0)
        seconds, lines = time.process_time() - self._started, sorted(filter(None, self._lines))
        self.fixtures.append(
            {"passed": fixture.passed, "seconds": seconds, "lines": lines, "calls": self._calls}
        )

    def finish(self) -> None:
        allow(0)
        sys.settrace(None)

    def _follow(self, frame: types.FrameType, event: str, argument: Any) -> Any:
        if frame.f_code.co_filename != self._filename:
            return None
        self._lines.add(frame.f_lineno)
        self._followed += 1
        if self._followed > _MOST_LINES_FOLLOWED:
            sys.settrace(None)
        return self._follow


class _Trial(Observer):
    """Gives each fixture its time, and stops at the first that fails."""

    def __init__(self, plan: Message, leaves_out_slow: bool) -> None:
        self._plan, self._leaves_out_slow = plan, leaves_out_slow
        self.verdicts: list[str] = []
        """Of all the variants so far."""
        self.skipped: dict[int, int] = {}
        self._has_mended = False

    def begin(self, index: int) -> None:
        plan, done = self._plan, len(self.verdicts)
        if self._leaves_out_slow and done in plan["slow"]:
            self.skipped[index] = SKIP_CALLS
        if plan["slow"] and not self._leaves_out_slow:
            allow(plan["most_seconds"])
            return
        usual = plan["seconds"][done] if done < len(plan["seconds"]) else 0
        # An edit that has mended something has earned more time.
        allow(usual + plan["promising_seconds" if self._has_mended else "least_seconds"])

    def end(self, index: int, fixture: Fixture) -> None:
        self._has_mended |= bool(fixture.passed) and self._plan["passed"][len(self.verdicts) :][:1] == [False]
        self.verdicts.append("-" if index in self.skipped else "1" if fixture.passed else "0")
        if self.verdicts[-1] == "0" and not self._plan["past_failures"]:
            raise Stop


def _try(script: ScriptHarness, statements: list[tuple[int, str]], plan: Message) -> Message:
    """The slow fixtures are run only for an edit that passes all the quick ones."""
    result = _pass(script, statements, plan, leaves_out_slow=True)
    if (
        plan["slow"]
        and result["ending"] == "complete"
        and "0" not in result["verdicts"]
        and not plan["past_failures"]
    ):
        return _pass(script, statements, plan, leaves_out_slow=False)
    return result


def _pass(
    script: ScriptHarness, statements: list[tuple[int, str]], plan: Message, leaves_out_slow: bool
) -> Message:
    trial, ending = _Trial(plan, leaves_out_slow), "complete"
    try:
        try:
            with script.program.replacing(statements):
                for variant in plan["variants"]:
                    # Any entry at all makes the harness run guarded, which a fixture that is left out needs.
                    trial.skipped = {-1: SKIP_CALLS} if leaves_out_slow and plan["slow"] else {}
                    one = Pass(script.program, script.output, variant, [trial], trial.skipped, absorbs=False)
                    allow(plan["promising_seconds"])
                    with contextlib.suppress(SystemExit):
                        one.execute()
        finally:
            allow(0)
    except OutOfTime:
        allow(0)
        ending = "time"
    except BaseException:
        ending = "stopped"
    return {"verdicts": "".join(trial.verdicts), "ending": ending}
