"""Runs a script's harness, and reports each fixture as its `check` happens."""

import sys
import types
from collections.abc import Callable
from typing import Any

from .calls import frozen_call
from .channel import Channel
from .failure import REMOTE_FAILURE, describe
from .freeze import Freezer
from .guards import HARNESS, MISSING
from .output import Output
from .program import Namespace, Program
from .remote import RemoteSolve
from .split import ENTRY
from .verdict import Roles, Verdict
from .watch import Watcher
from .watchers import requested_watcher
from .wire import SKIP_ACTUAL, Message

_MOST_CALLS_KEPT = 20
_CUT_SHORT = {
    "summary": "It raised StopIteration, which cut one of the script's loops short",
    "traceback": "",
}


def run_all(request: Message, channel: Channel, output: Output) -> None:
    programs: dict[str, Program] = {}
    watcher = Watcher() if request["remote"] else requested_watcher(request, channel)
    for position, run in enumerate(request["runs"]):
        if position == 1 and request.get("pauses"):
            channel.receive()
        errors: dict[int, Message] = {}
        channel.send("begin")
        name = run["file"]
        try:
            if name not in programs:
                programs[name] = Program(request["sources"][name], name, watcher.rewrite)
        except (SyntaxError, ValueError, RecursionError) as error:
            channel.send("end", failure=describe(error))
            continue
        while not Harness(programs[name], request, run, errors, channel, output, watcher).run():
            channel.send("begin")


def _was_caught(stop: StopIteration, filename: str) -> bool:
    """Inside `map`, it passes for the end of the items. A frame of the script that caught it has moved on."""
    last = stop.__traceback__
    return bool(
        last and last.tb_frame.f_code.co_filename == filename and last.tb_frame.f_lasti != last.tb_lasti
    )


class _Proxy:
    """What the harness knows as `solve`."""

    def __init__(self, function: Any, call: Callable[[Any, Any, dict[str, Any]], Any]) -> None:
        vars(self).update(__wrapped__=function, _fmdesk_call=call)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._fmdesk_call(self.__wrapped__, args, kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self)["__wrapped__"], name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.__wrapped__, name, value)


class Harness:
    """One pass through a script. It is unguarded until some fixture is known to fail."""

    missing = MISSING

    def __init__(
        self,
        program: Program,
        request: Message,
        run: Message,
        errors: dict[int, Message],
        channel: Channel,
        output: Output,
        watcher: Watcher,
    ) -> None:
        self._program, self._channel, self._output, self._watcher = program, channel, output, watcher
        self._variant: int = run["variant"]
        self._skipped: dict[int, int] = dict(run["skipped"])
        self._errors = errors
        self._watched: int | None = request["watch"]["fixture"] if request.get("watch") else None
        self._keep_inputs: bool = request["inputs"]
        self._detailed: bool = run.get("detailed", True)
        self._remote: bool = request["remote"]
        self._globals: Namespace = {}
        self._index = 0
        self._calls: list[Message] = []
        self._call_count = 0
        self._in_call = self._in_check = self._driving = False
        self._failure: Message | None = None
        self._last_failure: Message | None = None
        self._raised_by_solve: BaseException | None = None
        self._stops: list[StopIteration] = []

    def run(self) -> bool:
        """False if an exception escaped: its fixture is now marked, and another pass is needed."""
        failure = None
        try:
            self._execute()
        except MemoryError:
            raise
        except BaseException as error:
            if not self._is_exit(error):
                failure = describe(error)
                if self._driving and self._index not in self._errors and self._index != self._watched:
                    self._errors[self._index] = failure
                    return False
        if self._index == self._watched and self._driving:
            self._stop_watching()
        self._failure = self._failure or failure
        if self._call_count and self._has_failed():
            self._report(f"fixture {self._index}")
        if not all(_was_caught(stop, self._program.filename) for stop in self._stops):
            self._failure = self._failure or _CUT_SHORT
        self._channel.send("end", failure=self._failure)
        self._program.release_data(self._globals)
        return True

    def _execute(self) -> None:
        program = self._program
        subject = program.start()
        harness = self._globals = subject if program.split.entangled else dict(subject)
        harness[HARNESS] = self
        self._watcher.attach(subject)
        self._output.install(heard=self._detailed)
        for part in program.split.statements:
            if part.in_subject:
                known = set(subject)
                program.execute(part, subject, self._variant)
                for name in (subject.keys() & part.names.binds) | (subject.keys() - known):
                    harness[name] = subject[name]
                if ENTRY in part.names.binds and ENTRY in subject:
                    harness[ENTRY] = _Proxy(subject[ENTRY], self._call)
                continue
            if part.drives and not part.defines and not self._driving:
                self._driving = True
                self._channel.send("driving")
                self._start_fixture()
            program.execute(part, harness, self._variant, guarded=bool(self._errors or self._skipped))

    def _call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if self._in_call:
            return function(*args, **kwargs)
        self._call_count += 1
        if self._keep_inputs:
            self._calls = [*self._calls[1 - _MOST_CALLS_KEPT :], frozen_call(function, args, kwargs)]
        if self._index in self._skipped:
            return MISSING
        self._in_call = True
        try:
            if self._remote:
                # `solve` may be a class, which the proxy hides.
                return RemoteSolve(self._channel, self._globals | {ENTRY: function})(args, kwargs)
            if self._index == self._watched:
                return self._watcher.call(function, args, kwargs)
            return function(*args, **kwargs)
        except BaseException as error:
            self._raised_by_solve = error
            if self._remote and isinstance(error, StopIteration):
                self._stops.append(error)
            raise
        finally:
            self._in_call = False

    def observe(self, check: types.FunctionType) -> Callable[..., Any]:
        roles = Roles(check)

        def observed(*args: Any, **kwargs: Any) -> Any:
            if self._in_check:
                return check(*args, **kwargs)
            verdict = Verdict(roles, args, kwargs)
            calls_before = self._call_count
            if verdict.lacks_result and not self._has_failed():
                self._failure = self._last_failure
            self._in_check = True
            try:
                verdict.reach(lambda: self._call_count > calls_before)
            except BaseException:
                if not self.absorb(uncaught=False):
                    raise
            finally:
                self._in_check = False
            label = verdict.label
            self._report(f"fixture {self._index}" if label is MISSING else str(label), verdict)
            return verdict.returned

        return observed

    def attempt(self, evaluate: Callable[[], Any], uncaught: bool, is_actual: bool) -> Any:
        """Evaluate one argument of `check`."""
        if is_actual and self._skipped.get(self._index) == SKIP_ACTUAL:
            return MISSING
        try:
            return evaluate()
        except BaseException:
            if self.absorb(uncaught):
                return MISSING
            raise

    def spread(self, values: Any, count: int) -> Any:
        """The values of a starred argument of `check`, or stand-ins for them."""
        return [MISSING] * count if values is MISSING else values

    def absorb(self, uncaught: bool, holds_check: bool = False) -> bool:
        """Whether the exception being handled ends here, as the current fixture's failure."""
        error = sys.exception()
        if error is None or isinstance(error, MemoryError) or self._is_exit(error):
            return False
        if not (uncaught or self._has_failed() or self._index in self._errors):
            return False
        self._failure = self._failure or self._errors.get(self._index) or describe(error)
        if holds_check and self._call_count:
            # The statement that failed held this fixture's `check`, which will now never come.
            self._report(f"fixture {self._index}")
        return True

    def _is_exit(self, error: BaseException) -> bool:
        """A candidate must not end the script before the checks that it would fail."""
        from_solve = error is self._raised_by_solve or REMOTE_FAILURE in vars(error)
        return isinstance(error, SystemExit) and not from_solve

    def _has_failed(self) -> bool:
        return self._failure is not None or self._index in self._skipped

    def _report(self, label: str, verdict: Verdict | None = None) -> None:
        if self._index == self._watched:
            self._stop_watching()
        failed = self._has_failed()
        details: Message = {"calls": self._calls} if self._calls else {}
        if verdict and self._detailed:
            freezer = Freezer()
            values = {"expected": verdict.expected, "actual": MISSING if failed else verdict.actual}
            frozen = {name: freezer.freeze(value) for name, value in values.items() if value is not MISSING}
            details |= {"values": frozen, "nodes": freezer.nodes}
        passed = bool(verdict and verdict.passed)
        self._channel.send("check", label=label, passed=passed, failure=self._failure, **details)
        if failed:
            self._last_failure = self._failure or {
                "summary": "An earlier call gave no result",
                "traceback": "",
            }
        self._index += 1
        self._calls, self._call_count, self._failure = [], 0, None
        self._start_fixture()

    def _start_fixture(self) -> None:
        self._output.next_fixture()
        if self._index == self._watched:
            self._watcher.begin()

    def _stop_watching(self) -> None:
        self._watcher.finish()
        self._channel.send("watched")
        self._channel.receive()  # Nothing comes: the application ends this process.
