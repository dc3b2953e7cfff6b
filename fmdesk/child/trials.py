"""Tries many edited subjects against a script's harness, quickly: each stops at its first failure."""

import contextlib
import sys
import time
import types
from typing import Any

from .alarm import Alarm
from .channel import Channel
from .harness import Harness
from .output import Output
from .program import Program
from .verdict import Verdict
from .watch import Watcher
from .wire import SKIP_CALLS, Message

_RETRY_SECONDS = 0.005
_MOST_LINES_FOLLOWED = 20_000
_ALARM = Alarm(processor_time=True)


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
    _ALARM.handle(_interrupt)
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
    _ALARM.set(seconds, _RETRY_SECONDS if seconds else 0)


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
        _ALARM.set(self.seconds)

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
        seconds = time.process_time() - self._started
        lines = sorted(filter(None, self._lines))
        self.fixtures.append({"passed": passed, "seconds": seconds, "lines": lines, "calls": self._calls})
        super()._report(label, None)


class _Trial(_Quiet):
    verdicts: list[str]
    """Of all the variants so far."""
    plan: Message
    leaves_out_slow: bool

    def absorb(self, uncaught: bool, holds_check: bool = False) -> bool:
        """Only what comes of leaving a fixture out. Any other exception ends the trial."""
        return self._index in self._skipped and super().absorb(uncaught, holds_check)

    def _start_fixture(self) -> None:
        plan, done = self.plan, len(self.verdicts)
        if self.leaves_out_slow and plan["slow"]:
            # Any entry at all makes the harness run guarded, which a fixture that is left out needs.
            self._skipped[self._index if done in plan["slow"] else -1] = SKIP_CALLS
        if plan["slow"] and not self.leaves_out_slow:
            _allow(plan["most_seconds"])
            return
        # An edit that has mended something has earned more time.
        promising = any(
            now == "1" and not before for now, before in zip(self.verdicts, plan["passed"], strict=False)
        )
        usual = plan["seconds"][done] if done < len(plan["seconds"]) else 0
        _allow(usual + (plan["promising_seconds"] if promising else plan["least_seconds"]))

    def _report(self, label: str, verdict: Verdict | None = None) -> None:
        self.verdicts.append(
            "-" if self._index in self._skipped else "1" if verdict and verdict.passed else "0"
        )
        self._index, self._failure = self._index + 1, None
        if self.verdicts[-1] == "0" and not self.plan["past_failures"]:
            raise _Stop
        self._start_fixture()


def _try(program: Program, statements: list[tuple[int, str]], plan: Message) -> Message:
    """The slow fixtures are run only for an edit that passes all the quick ones."""
    result = _pass(program, statements, plan, leaves_out_slow=True)
    if (
        plan["slow"]
        and result["ending"] == "complete"
        and "0" not in result["verdicts"]
        and not plan["past_failures"]
    ):
        return _pass(program, statements, plan, leaves_out_slow=False)
    return result


def _pass(
    program: Program, statements: list[tuple[int, str]], plan: Message, leaves_out_slow: bool
) -> Message:
    verdicts: list[str] = []
    ending = "complete"
    try:
        try:
            with program.replacing(statements):
                for variant in plan["variants"]:
                    trial = _Trial(program, variant, {}, inputs=False)
                    trial.verdicts, trial.plan, trial.leaves_out_slow = verdicts, plan, leaves_out_slow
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
    return {"verdicts": "".join(verdicts), "ending": ending}
