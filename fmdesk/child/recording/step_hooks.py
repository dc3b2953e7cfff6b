"""The hooks through which rewritten code reports its lines, calls, returns, exceptions and variables."""

import sys
from _thread import get_ident
from collections.abc import Callable, Generator, Iterable, Iterator
from types import FrameType
from typing import Any

from ..layout import SMALL
from .changes import Changes
from .codes import CALL, EXCEPTION, KINDS, OUTCOME_SLOT, RESUME, RETURN, UNBOUND, YIELD
from .log import Log
from .scopes import Scope, Tables
from .texts import Growth

_UNBOUND = object()
_get_limit, _set_limit = sys.getrecursionlimit, sys.setrecursionlimit  # The program sees stand-ins for them.
_OWN_FRAMES_PER_CALL, _SPARE_FRAMES = 4, 200


class Frame:
    __slots__ = (
        "base", "early", "exception", "lent", "number", "outer", "real", "result", "run", "scope", "site",
        "step",
    )  # fmt: skip

    def __init__(self, scope: Scope, outer: "Frame | None") -> None:
        self.scope, self.outer, self.site = scope, outer, scope.site
        self.number = self.base = self.run = self.step = -1
        self.early: dict[int, Any] = {}
        """Its variables from before the recording began."""
        self.result: Any = None
        self.exception = 0
        """The id of the exception that is on its way through, which is reported once."""
        self.lent: Callable[[], None] | None = None
        """Logs what the harness has done to the value that it was yielded."""
        self.real: FrameType | None = None
        """A coroutine's own frame. It has no caller while the coroutine waits."""


class _AsyncLoop:
    def __init__(self, items: Any, step: Callable[[], None]) -> None:
        self._items, self._step, self._begun = aiter(items), step, False

    def __aiter__(self) -> "_AsyncLoop":
        return self

    def __anext__(self) -> Any:
        if self._begun:
            self._step()
        self._begun = True
        return anext(self._items)


class StepHooks:
    def __init__(self, log: Log, changes: Changes, tables: Tables, when_due: Callable[[], None]) -> None:
        self._log, self._changes, self._scopes, self._when_due = log, changes, tables.scopes, when_due
        self.active = False
        self._stack: list[Frame] = []
        self._top: Frame | None = None
        self._coroutines: dict[FrameType, Frame] = {}
        self._stacks: dict[int, list[Frame]] = {}
        """By thread, if the program may start any. The first is the one that called `solve`."""
        self._frames = self._runs = self._variables = 0
        self._deepest = self._asked_limit = self._raised_limit = 0

    def follow_threads(self) -> None:
        self._stacks[get_ident()] = self._stack

    def line(self, frame: Frame, site: int) -> None:
        frame.site = site
        if frame is not self._top:
            if not self.active:
                return
            self._switch(frame, RESUME)
        log = self._log
        steps = log.steps
        steps.append(site * KINDS)
        steps.append(frame.run)
        frame.step = log.author = count = log.count
        log.count = count + 1
        if count >= log.due:
            self._when_due()

    def store(self, frame: Frame, slot: int, value: Any) -> Any:
        if frame.base < 0:
            frame.early[slot] = value
            return value
        if self._stacks:
            self._change_thread()
        log = self._log
        stores = log.stores  # Three appends are quicker than one extend.
        stores.append(log.count)
        stores.append(log.author)
        stores.append(frame.base + slot)
        cls = type(value)
        if cls is float or (cls is int and -SMALL < value < SMALL):
            log.stored.append(value)  # Most stores are of numbers, and a call would double their cost.
        else:
            log.stored.append(UNBOUND if value is _UNBOUND else log.value(value))
        return value

    def store_global(self, name: str, value: Any) -> Any:
        if value is not _UNBOUND:
            self._changes.store_item(self._changes.globals, name, value)
        elif name in self._changes.globals:
            self._changes.delete_item(self._changes.globals, name)
        return value

    def growing(self, value: Any) -> Growth | None:
        return self._log.texts.let_go(value) if type(value) is str else None

    def unbound(self) -> object:
        return _UNBOUND

    def enter(self, function: int, outer: Frame | None, *arguments: Any) -> Frame:
        if _get_limit() != self._raised_limit:
            self._take_over_recursion_limit()
        if len(self._stack) >= self._deepest:
            raise RecursionError("maximum recursion depth exceeded")
        frame = Frame(self._scopes[function], outer)
        if frame.scope.is_async:
            frame.real = sys._getframe(1)
            self._coroutines[frame.real] = frame
        if self.active:
            self._switch(frame, CALL, arguments)
        else:
            frame.early.update(enumerate(arguments, 1))
        return frame

    def result(self, frame: Frame, value: Any) -> Any:
        frame.result, frame.exception = value, 0
        return value

    def leave(self, frame: Frame) -> None:
        if self.active:
            if not frame.exception:
                self._event(frame, RETURN, frame.result)
            self._pop(frame)
        if frame.real:
            del self._coroutines[frame.real]
        frame.result = frame.real = None

    def raised(self, frame: Frame) -> None:
        error = sys.exception()
        if frame.exception != id(error):
            frame.exception = id(error)
            # Closing a generator that was left half-way is not the program's doing.
            if self.active and type(error) is not GeneratorExit:
                self._event(frame, EXCEPTION, error)

    def calm(self, frame: Frame) -> None:
        """A `with` may have swallowed the exception."""
        frame.exception = 0

    def handle(self, frame: Frame, site: int) -> None:
        frame.exception = 0
        self.line(frame, site)

    def loop(self, frame: Frame, site: int, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            yield item
            self.line(frame, site)

    def async_loop(self, frame: Frame, site: int, items: Any) -> _AsyncLoop:
        return _AsyncLoop(items, lambda: self.line(frame, site))

    def suspend(self, frame: Frame, value: Any) -> Any:
        if self.active:
            self._event(frame, YIELD, value)
            self._pop(frame)
            if not self._top:
                frame.lent = self._changes.lend([value])
        return value

    def resume(self, frame: Frame, sent: Any) -> Any:
        if self.active and frame is not self._top:
            self._switch(frame, RESUME)
        return sent

    def delegate(self, frame: Frame, items: Any) -> Generator[Any, Any, Any]:
        """`yield from`, with the frame leaving the stack at each item and coming back for the next."""
        iterator = iter(items)
        advance, argument = next, iterator
        while True:
            try:
                item = advance(argument)
            except StopIteration as stop:
                return stop.value
            try:
                sent = yield self.suspend(frame, item)
            except GeneratorExit:
                getattr(iterator, "close", lambda: None)()
                raise
            except BaseException as error:
                if not hasattr(iterator, "throw"):
                    raise
                advance, argument = iterator.throw, error
            else:
                advance, argument = (next, iterator) if sent is None else (iterator.send, sent)
            self.resume(frame, None)

    def run_lambda(self, frame: Frame, site: int, body: Callable[[Frame], Any]) -> Any:
        try:
            self.line(frame, site)
            return self.result(frame, body(frame))
        except BaseException:
            self.raised(frame)
            raise
        finally:
            self.leave(frame)

    def own_names(self, names: Any) -> Any:
        """The result of `locals()` or `dir()`, without the variables that rewriting added."""
        kept = [name for name in names if not name.startswith("__fmdesk_")]
        return {name: names[name] for name in kept} if isinstance(names, dict) else kept

    def recursion_limit(self) -> int:
        """As the program believes it to be."""
        raised = self._raised_limit - self._asked_limit if _get_limit() == self._raised_limit else 0
        return sys.getrecursionlimit() - raised

    def _event(self, frame: Frame, kind: int, value: Any) -> None:
        if frame is not self._top:
            self._switch(frame, RESUME)
        log = self._log
        log.stores += (log.count, log.author, frame.base + OUTCOME_SLOT)
        log.stored.append(log.value(value))
        log.steps += (frame.site * KINDS + kind, frame.run)
        log.count += 1
        if log.count > log.due:
            self._when_due()

    def _switch(self, frame: Frame, kind: int, arguments: tuple[Any, ...] = ()) -> None:
        """Put a frame on top: by a call, by resuming it, or because those above it were suspended unseen."""
        if self._stacks:
            self._change_thread()
        if frame.run >= 0:
            while self._top is not frame:
                self._pop(self._stack[-1])
            return
        if self._coroutines:
            self._change_task(frame)
        log, caller = self._log, self._top or self._starter()
        count = log.count
        if not caller:
            log.author = count
        if frame.lent:
            frame.lent()
            frame.lent = None
        if frame.number < 0:
            self._announce(frame)
        variable = frame.base
        for value in arguments:
            variable += 1
            log.stores += (count, log.author, variable)
            log.stored.append(log.value(value))
        frame.run = self._runs
        self._runs += 1
        log.runs += (frame.number, caller.step if caller else -1)
        self._stack.append(frame)
        self._top = frame
        frame.step = log.author = count
        log.steps += (frame.site * KINDS + kind, frame.run)
        log.count = count + 1
        if count >= log.due:
            self._when_due()

    def _change_task(self, frame: Frame) -> None:
        """Coroutines that wait leave the stack, and those that await this frame come back to it."""
        for waiting in [one for one in self._stack if one.real and not one.real.f_back]:
            self._pop(waiting)
        real = (frame.real or sys._getframe()).f_back
        while real and real not in self._coroutines:
            real = real.f_back
        if real and self._coroutines[real].run < 0:
            self._switch(self._coroutines[real], RESUME)

    def _change_thread(self) -> None:
        stack = self._stacks.setdefault(get_ident(), [])
        if stack is not self._stack:
            self._stack, self._top = stack, stack[-1] if stack else None
            self._log.author = self._top.step if self._top else self._log.author

    def _starter(self) -> Frame | None:
        """A thread's calls are shown above the call that the first thread is in."""
        first = next(iter(self._stacks.values()), None)
        return first[-1] if first else None

    def _pop(self, frame: Frame) -> None:
        if frame.run < 0:
            return
        if self._stacks:
            self._change_thread()
        stack = self._stack
        del stack[-1 if self._top is frame else stack.index(frame)]
        frame.run = -1
        top = self._top = stack[-1] if stack else None
        if top:
            self._log.author = top.step

    def _announce(self, frame: Frame) -> None:
        outer = frame.outer
        if outer and outer.number < 0:
            self._announce(outer)
        frame.number, frame.base = self._frames, self._variables
        self._frames += 1
        self._variables += len(frame.scope.variables)
        self._log.frames += (frame.scope.number, outer.number if outer else -1, frame.base)
        while frame.early:
            self.store(frame, *frame.early.popitem())

    def _take_over_recursion_limit(self) -> None:
        """Count the program's calls ourselves, so that the hooks have room and do not count against it."""
        limit = self._asked_limit = _get_limit()
        below, frame = 0, sys._getframe(2).f_back
        while frame:
            below, frame = below + 1, frame.f_back
        self._deepest = limit - below + len(self._stack)
        self._raised_limit = min(limit * _OWN_FRAMES_PER_CALL + _SPARE_FRAMES, 2**31 - 1)
        _set_limit(self._raised_limit)
