"""The harness of a script: it runs as `__main__`, and each call of its own `check` ends a fixture."""

import _thread as _threads
import atexit
import contextlib
import functools
import sys
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .failure import REMOTE_FAILURE, describe, was_raised_by_statement
from .harness import Fixture, Observer, Stop
from .hooks import HARNESS, MISSING
from .output import Output
from .program import Namespace, Program, Rewrite
from .split import CHECK, ENTRY
from .verdict import CheckCall, Records, Verdict
from .wire import SKIP_ACTUAL, Message

_NO_RESULT = {"summary": "An earlier call gave no result", "traceback": ""}
_CUT_SHORT = {
    "summary": "It raised StopIteration, which cut one of the script's loops short",
    "traceback": "",
}
_thread = _threads.get_ident


class ScriptHarness:
    """Made once for a version, from a request's `files` and `entry`, and then run any number of times."""

    def __init__(
        self,
        request: Message,
        output: Output,
        rewrite: Rewrite | None = None,
        earlier: "ScriptHarness | None" = None,
    ) -> None:
        """`earlier` is for another version of the same case, whose work this one may be able to reuse."""
        edited = earlier.program.edited(request) if earlier else None
        self.program: Program = edited or Program(request, rewrite)
        self.output = output
        self._is_candidate = bool(request.get("host"))
        self.leaves_traces = self.program.leaves_traces
        """A second run needs a new process."""

    def run(
        self, variant: int, observers: Sequence[Observer], skipped: dict[int, int] | None = None
    ) -> Message | None:
        """Gives what went wrong outside any fixture. `skipped` says how much of which to leave out.

        The first pass is just as Python would make it. Where an exception would end that, its fixture is
        marked, and another pass goes on past it.
        """
        errors: dict[int, Message | None] = {}
        while True:
            one = Pass(self.program, self.output, variant, observers, skipped or {}, errors)
            if one.run(self._is_candidate or observers[-1].replaces_subject):
                return one.failure


class Pass:
    """One run through a script. The rewritten harness calls its public methods."""

    missing = MISSING

    def __init__(
        self,
        program: Program,
        output: Output,
        variant: int,
        observers: Sequence[Observer],
        skipped: dict[int, int],
        errors: dict[int, Message | None] | None = None,
        absorbs: bool | None = None,
    ) -> None:
        """`errors` are the fixtures that ended an earlier pass: by an exception, or with None by failing.

        With `absorbs`, every exception costs only its fixture. If it is False, any ends the pass.
        """
        self._program, self._output, self._variant = program, output, variant
        self._observers, self._skipped, self._errors = observers, skipped, {} if errors is None else errors
        self._absorbs = absorbs
        self.namespace: Namespace = {}
        self.failure: Message | None = None
        self._last_failure: Message | None = None
        self._index = self._calls = self._calls_before_check = 0
        self._result: Any = MISSING
        self._driving = self._check_is_open = False
        self._calling: set[int] = set()
        self._checking: set[int] = set()
        self._lock = _threads.RLock()
        self._records: Records | None = None
        self._compared: list[bool | None] = []
        self._raised: BaseException | None = None
        """By `solve`, in this fixture."""
        self._abandoned: Message | None = None
        self._undecided: CheckCall | None = None
        """A check that may yet record its verdict, as in `with check(label):` or `check(x).equals(y)`."""
        self._complaint: tuple[BaseException, int] | None = None
        """The last exception with which `check` said that a fixture failed."""
        self._stops: list[StopIteration] = []
        self._stand_in: Any = None

    def run(self, is_candidate: bool = False) -> bool:
        """False if an exception escaped: its fixture is now marked, and another pass is needed."""
        failure = None
        try:
            self.execute()
        except (MemoryError, Stop):
            raise
        except BaseException as error:
            self._observers[-1].finish()
            if self._complaint and error is self._complaint[0]:
                self._errors[self._complaint[1]] = None
                return False
            if not self._is_exit(error):
                failure = describe(error)
                if self._driving and self._index not in self._errors:
                    self._errors[self._index] = failure
                    return False
        if self._program.leaves_traces:
            _wind_down()
        self._settle()
        self._abandon()
        self._look_outside_check()
        self.failure = self.failure or failure
        if self._calls and self._has_failed():
            self._report()
        self._observers[-1].finish()
        if self._last_failure:
            # Python would have stopped at that fixture. This only comes of going on without its result.
            self.failure = None
        if is_candidate and not all(_was_caught(stop, self._program.filename) for stop in self._stops):
            self.failure = self.failure or _CUT_SHORT
        self._program.release_data(self.namespace)
        return True

    def execute(self) -> None:
        self.namespace = self._program.start()
        self.namespace[HARNESS] = self
        for observer in self._observers:
            observer.attach(self.namespace, self._program.hidden)
        self._output.install()
        self._program.execute(self.namespace, bool(self._errors or self._skipped or self._absorbs))

    def set_variant(self, name: str) -> None:
        self.namespace[name] = self._variant

    def load_data(self, position: int) -> None:
        self._program.load_data(position, self.namespace)

    def loaded(self) -> None:
        """`solve` has been defined."""
        if self._observers[-1].replaces_subject and ENTRY in self.namespace:
            solve = self.namespace[ENTRY]
            self._stand_in = self.namespace[ENTRY] = functools.wraps(solve, updated=())(self.callee(solve))

    def drive(self) -> None:
        """The first statement that may call `check` or `solve` is next."""
        if not self._driving:
            self._driving = True
            self._begin()

    def callee(self, function: Any) -> Any:
        if function is not self.namespace.get(ENTRY) or function is self._stand_in:
            return function
        return lambda *args, **kwargs: self._call(function, args, kwargs)

    def only_inside(self, method: Any) -> Any:
        return lambda *args: method(*args) if self._calling else NotImplemented

    def _call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        thread = _thread()
        if thread in self._calling:
            return function(*args, **kwargs)
        self.drive()
        if not (self._checking or self._undecided):
            self._look_outside_check()
        self._calls += 1
        self._calls_before_check += not (self._check_is_open or self._checking)
        for observer in self._observers:
            observer.before_call(function, args, kwargs)
        if self._index in self._skipped:
            return MISSING
        self._calling.add(thread)
        try:
            result = self._result = self._observers[-1].call(function, args, kwargs)
        except BaseException as error:
            self._raised, self._result = error, MISSING
            self._stops += [error] if isinstance(error, StopIteration) else []
            raise
        finally:
            self._calling.discard(thread)
        for observer in self._observers:
            observer.after_call(result)
        return result

    def checking(self, check: Any) -> Any:
        """The script is about to work out the arguments of `check`, and then to call it."""
        if _thread() not in self._checking:
            self._settle()
            self._abandon()
            self._check_is_open = True
        return self.watched(check)

    def watched(self, check: Any) -> Any:
        return functools.partial(self._check, check) if callable(check) else check

    def compared(self, outcome: Any, means_equal: bool | None) -> Any:
        if type(outcome) is bool:
            self._compared.append(None if means_equal is None else outcome == means_equal)
        return outcome

    def _check(self, check: Any, /, *args: Any, **kwargs: Any) -> Any:
        if _thread() in self._checking or getattr(check, "func", None) == self._check:
            return check(*args, **kwargs)
        with self._lock:
            self.drive()
            self._settle()
            self._abandoned = None  # If a handler calls `check` in its place, that is the fixture's check.
            self._look_outside_check(check)
            assert self._records
            records, call = self._records, self._records.call(args, kwargs, self._result)
            if self._last_failure and id(MISSING) in map(id, call.values) and not self._has_failed():
                self.failure = self._last_failure
            calls, returned = self._calls, None
            with self._inside_check(records, call, calls):
                returned = check(*args, **kwargs)
                if type(returned) is types.CoroutineType:
                    return self._awaited(records, call, returned)
                verdicts = self._verdicts(records, call, returned)
                if verdicts[0].passed is None and returned is not None:
                    self._undecided, self._check_is_open = call, False
                else:
                    self._conclude(call, verdicts, calls)
            return returned

    async def _awaited(self, records: Records, call: CheckCall, checking: Any) -> Any:
        calls = self._calls
        with self._inside_check(records, call, calls):
            self._checking.clear()  # Other tasks may come to their own checks meanwhile.
            returned = await checking
            self._conclude(call, self._verdicts(records, call, returned), calls)
            return returned

    @contextlib.contextmanager
    def _inside_check(self, records: Records, call: CheckCall, calls: int) -> Iterator[None]:
        self._checking.add(_thread())
        self._compared, self._output.tapped = [], ""
        index = self._index
        try:
            yield
        except (MemoryError, Stop):
            raise
        except BaseException as error:
            if self._index != index:
                raise
            if self._has_failed() or not self._is_complaint(error):
                if not self.absorb(uncaught=False):
                    raise
                self._conclude(call, [Verdict(False)], calls)
                return
            records.changes()
            self._conclude(call, [Verdict(False)], calls)
            # Python would stop at the first complaint that nothing catches. The later fixtures still run.
            is_past_the_end = index >= min(self._errors, default=index + 1)
            if self._program.has_handlers and not is_past_the_end and not self._absorbs:
                self._complaint = (error, index)
                raise
        finally:
            self._checking.discard(_thread())
            self._output.tapped = None

    def _is_complaint(self, error: BaseException) -> bool:
        if self._is_from_solve(error):
            return False
        return isinstance(error, AssertionError | SystemExit) or was_raised_by_statement(error)

    def _verdicts(self, records: Records, call: CheckCall, returned: Any) -> list[Verdict]:
        compared = self._compared[0] if len(self._compared) == 1 else None
        return records.verdicts(call, returned, self._output.tapped or "", compared)

    def _conclude(self, call: CheckCall, verdicts: list[Verdict], calls_before: int) -> None:
        solve_ran = self._calls > calls_before
        can_judge = self._absorbs and "expected" in call.places and len(verdicts) == 1
        judge = functools.partial(self._judge, call, solve_ran) if can_judge else None
        for passed, label, actual, expected in verdicts:
            # Take the values that `check` recorded, unless it only turned the given ones into text.
            if actual is MISSING or (type(actual) is str and not solve_ran):
                actual = self._result if solve_ran else call["actual"]
            if expected is MISSING or (type(expected) is str and not solve_ran):
                expected = call["expected"]
            self._report(call["label"] if label is MISSING else label, passed, actual, expected, judge)

    def _judge(self, call: CheckCall, calls_solve: bool, actual: Any, expected: Any) -> bool | None:
        """For when the pass is over. If `check` calls `solve` itself, the observer must give `actual`."""
        args, kwargs = call.arguments(expected=expected, **({} if calls_solve else {"actual": actual}))
        records = Records(call.check, self.namespace)
        again = records.call(args, kwargs, actual)
        self._checking.add(_thread())
        self._compared, self._output.tapped = [], ""
        try:
            verdicts = self._verdicts(records, again, call.check(*args, **kwargs))
        except (Exception, SystemExit):
            return False
        finally:
            self._checking.clear()
        return verdicts[0].passed if len(verdicts) == 1 else None

    def _settle(self) -> None:
        """Report the last check, if its verdict was still to come."""
        call, self._undecided = self._undecided, None
        if call and self._records:
            self._conclude(call, self._records.verdicts_outside() or [Verdict(None)], self._calls)

    def _abandon(self) -> None:
        """`solve` raised in the arguments of a `check`, which was therefore never called."""
        if self._check_is_open and self._raised and not self._has_failed():
            self._abandoned = describe(self._raised)
        self._check_is_open = False

    def _look_outside_check(self, check: Any = None) -> None:
        """Report what the script has recorded by itself since the last `check`."""
        records, is_open = self._records, self._check_is_open
        for passed, *recorded in records.verdicts_outside() if records else ():
            if self._calls or (records and records.is_written):
                self._abandoned = None
                if self._raised and not passed:
                    self.failure = self.failure or describe(self._raised)
                self._report(recorded[0], passed, *recorded[1:])
        if check is None and records is None:
            check = self.namespace.get(CHECK)
        if callable(check) and (records is None or (check is not records.check and check != records.check)):
            records = self._records = Records(check, self.namespace)
        abandoned, self._abandoned = self._abandoned, None
        if abandoned and (records is None or records.only_raises):
            self.failure = abandoned
            self._report()
        self._check_is_open = is_open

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
        if error is None or isinstance(error, MemoryError | Stop) or self._is_exit(error):
            return False
        if self._complaint and error is self._complaint[0]:
            return False
        if self._absorbs is False and self._index not in self._skipped:
            return False
        if not (self._absorbs or uncaught or self._has_failed() or self._index in self._errors):
            return False
        self.failure = self.failure or self._errors.get(self._index) or describe(error)
        if holds_check and self._calls:
            # The statement that failed held this fixture's `check`, which will now never come.
            self._report()
        return True

    def _is_from_solve(self, error: BaseException) -> bool:
        return error is self._raised or REMOTE_FAILURE in vars(error)

    def _is_exit(self, error: BaseException) -> bool:
        """A candidate must not end the script before the checks that it would fail."""
        return isinstance(error, SystemExit) and not self._is_from_solve(error)

    def _has_failed(self) -> bool:
        return self.failure is not None or self._index in self._skipped

    def _report(
        self,
        label: Any = MISSING,
        passed: bool | None = False,
        actual: Any = MISSING,
        expected: Any = MISSING,
        judge: Callable[[Any, Any], bool | None] | None = None,
    ) -> None:
        if failed := self._has_failed():
            passed, actual = False, MISSING
        label = f"fixture {self._index}" if label is MISSING else str(label)
        ahead = self._calls == self._calls_before_check
        fixture = Fixture(label, passed, actual, expected, self.failure, judge, self._calls, ahead)
        for observer in reversed(self._observers):
            observer.end(self._index, fixture)
        if failed:
            self._last_failure = self.failure or _NO_RESULT
        self._index += 1
        self._calls = self._calls_before_check = 0
        self.failure, self._raised, self._result, self._check_is_open = None, None, MISSING, False
        self._begin()

    def _begin(self) -> None:
        self._output.next_fixture()
        for observer in self._observers:
            observer.begin(self._index)


def _was_caught(stop: StopIteration, filename: str) -> bool:
    """Inside `map`, it passes for the end of the items. A frame of the script that caught it has moved on."""
    last = stop.__traceback__
    return bool(
        last and last.tb_frame.f_code.co_filename == filename and last.tb_frame.f_lasti != last.tb_lasti
    )


def _wind_down() -> None:
    """What Python does once a script is over."""
    threading: Any = sys.modules.get("threading")  # Once imported, it would make every fork dearer.
    for thread in threading.enumerate() if threading else ():
        # An executor's threads only end when they are told to.
        if not (thread.daemon or thread is threading.current_thread() or "Executor" in thread.name):
            thread.join()
    atexit._run_exitfuncs()
