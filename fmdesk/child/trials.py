"""Tries many edited subjects against a script's harness, quickly: each stops at its first failure."""

import contextlib
import signal
import sys
import time
import types
from typing import Any

from .channel import Channel
from .harness import Harness
from .output import Output
from .program import Program
from .verdict import Verdict
from .watch import Watcher
from .wire import Message

_RETRY_SECONDS = 0.005
_MOST_LINES_FOLLOWED = 20_000


class _Stop(BaseException):
    """Not an Exception, so that the script's own handlers let it through."""


class _OutOfTime(BaseException):
    pass


class _Unheard(Channel):
    """The harness's reports and the program's output are of no interest here."""

    def __init__(self) -> None:
        pass

    def send(self, kind: str, **fields: Any) -> int:
        return 0


def serve(request: Message, channel: Channel, output: Output) -> None:
    program = Program(request["source"], request["filename"], None)
    signal.signal(signal.SIGPROF, _interrupt)
    while True:
        message = channel.receive()
        if message["t"] == "survey":
            fixtures = [_Survey.of(program, variant, message["seconds"]) for variant in request["variants"]]
            channel.send("survey", variants=fixtures)
            continue
        for statements in message["trials"]:
            channel.send("tried", **_try(program, statements, message))


def _interrupt(number: int, frame: types.FrameType | None) -> None:
    raise _OutOfTime


def _allow(seconds: float) -> None:
    """In processor time, so that a busy machine does not fail a good edit. 0 stops the clock."""
    signal.setitimer(signal.ITIMER_PROF, seconds, _RETRY_SECONDS if seconds else 0)


class _Quiet(Harness):
    def __init__(self, program: Program, variant: int, errors: dict[int, Message], inputs: bool) -> None:
        request, run = {"inputs": inputs, "remote": False}, {"variant": variant, "skipped": []}
        super().__init__(program, request, run, errors, _Unheard(), _OUTPUT, Watcher())


_OUTPUT = Output(_Unheard())


class _Survey(_Quiet):
    """Runs the script as it is, noting each fixture's verdict, time, lines and arguments."""

    seconds: float
    fixtures: list[Message]

    @classmethod
    def of(cls, program: Program, variant: int, seconds: float) -> list[Message]:
        errors: dict[int, Message] = {}
        while True:
            survey = cls(program, variant, errors, inputs=True)
            survey.seconds, survey.fixtures = seconds, []
            try:
                if survey.run():
                    return survey.fixtures
            finally:
                _allow(0)
                sys.settrace(None)

    def _start_fixture(self) -> None:
        self._lines: set[int] = set()
        self._followed, self._started = 0, time.process_time()
        sys.settrace(self._follow)
        # Once only: what comes after the interruption is the harness coping with it.
        signal.setitimer(signal.ITIMER_PROF, self.seconds)

    def _follow(self, frame: types.FrameType, event: str, argument: Any) -> Any:
        if frame.f_code.co_filename != self._program.filename:
            return None
        self._lines.add(frame.f_lineno)
        self._followed += 1
        if self._followed > _MOST_LINES_FOLLOWED:
            sys.settrace(None)
        return self._follow

    def _report(self, label: str, verdict: Verdict | None = None) -> None:
        _allow(0)
        passed = bool(verdict and verdict.passed) and not self._has_failed()
        seconds = 0 if self._has_failed() else time.process_time() - self._started
        lines = sorted(filter(None, self._lines))
        self.fixtures.append({"passed": passed, "seconds": seconds, "lines": lines, "calls": self._calls})
        super()._report(label, None)


class _Trial(_Quiet):
    verdicts: list[bool]
    """Of all the variants so far."""
    plan: Message

    def _start_fixture(self) -> None:
        plan, done = self.plan, len(self.verdicts)
        # An edit that has mended something has earned more time.
        promising = any(now > before for now, before in zip(self.verdicts, plan["passed"], strict=False))
        usual = plan["seconds"][done] if done < len(plan["seconds"]) else 0
        _allow(usual + (plan["promising_seconds"] if promising else plan["least_seconds"]))

    def _report(self, label: str, verdict: Verdict | None = None) -> None:
        self.verdicts.append(bool(verdict and verdict.passed))
        if not self.verdicts[-1] and not self.plan["past_failures"]:
            raise _Stop
        self._start_fixture()


def _try(program: Program, statements: list[tuple[int, str]], plan: Message) -> Message:
    verdicts: list[bool] = []
    ending = "complete"
    try:
        try:
            with program.replacing(statements):
                for variant in plan["variants"]:
                    trial = _Trial(program, variant, {}, inputs=False)
                    trial.verdicts, trial.plan = verdicts, plan
                    _allow(plan["promising_seconds"])
                    with contextlib.suppress(SystemExit):
                        trial._execute()
        finally:
            _allow(0)
    except _OutOfTime:
        _allow(0)
        ending = "time"
    except BaseException:
        ending = "stopped"
    return {"verdicts": "".join("01"[passed] for passed in verdicts), "ending": ending}
