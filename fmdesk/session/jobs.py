"""Work on worker threads, with its results handed back on the session's thread."""

import contextlib
import math
import queue
import sys
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from fmdesk.api.engine import Context, Priority
from fmdesk.model.cancellation import Cancellation, Cancelled
from fmdesk.model.errors import FmdeskError, Untrusted
from fmdesk.session.signal import Signal, survive
from fmdesk.storage.store import log_fault


class Gate:
    """Lets what the user is waiting for go first, without ever stopping the other work for long."""

    def __init__(self, longest_seconds: float) -> None:
        self._longest = longest_seconds
        self._free = threading.Event()
        self._until = 0.0
        self._holder = 0

    def take(self) -> None:
        self._until, self._holder = time.monotonic() + self._longest, threading.get_ident()
        self._free.clear()

    def release(self) -> None:
        self._until = 0
        self._free.set()

    def give_way(self) -> None:
        """To call between pieces of work. The thread that holds it never waits."""
        if (seconds := self._until - time.monotonic()) > 0 and self._holder != threading.get_ident():
            self._free.wait(seconds)


INTERPRETER = Gate(0.06)
"""The window's thread takes it to paint and to refill panes. It calls between Qt and Python hundreds of times
a frame, and each call would queue behind every busy worker."""


_SAVE = "save"
_PICTURES_FIRST_SECONDS = 0.5
_SLICE_SECONDS = 0.008
"""Of delivering, before the window gets to see to input."""

T = TypeVar("T")
Key = tuple[Hashable, ...]
"""Starts with the name of the job's group."""


class _GivingWay(Cancellation):
    """Wherever a job can be cancelled, it also lets the window go first."""

    def check(self) -> None:
        INTERPRETER.give_way()
        super().check()


@dataclass(eq=False)
class _Job:
    key: Key
    body: "Callable[[_Job, Context], None]"
    priority: Priority
    cancel: Cancellation = field(default_factory=_GivingWay)
    started: float = 0
    successor: "_Job | None" = None


class Jobs:
    """One job for each key. A new one replaces the old, whose late results are dropped.

    Given `patience`, it waits instead until the old one ends or is that many seconds old, and only the newest
    of those waiting runs. Requests that come faster than the work then still get answers.
    """

    def __init__(self, context: Context, report: Callable[[str], None]) -> None:
        self.changed = Signal(coalesced=True)
        self.pictures_first = Gate(_PICTURES_FIRST_SECONDS)
        """Taken while the pictures are blank. Work that they do not need waits for it."""
        self.context, self._report = context, report
        self._wake: Callable[[], None] = lambda: None
        self._current: dict[Key, _Job] = {}
        self._threads = ThreadPoolExecutor(sys.maxsize, "fmdesk job")
        """No job waits for a thread. They are kept, since starting one holds up the window."""
        self._mail: queue.SimpleQueue[tuple[_Job, Callable[[], None]]] = queue.SimpleQueue()
        self._woken = threading.Event()
        self._closed = False

    def wake_by(self, wake: Callable[[], None]) -> None:
        """`wake` is called from any thread, and must lead to `deliver` on the session's."""
        self._wake = wake
        if self._woken.is_set():
            wake()

    @contextlib.contextmanager
    def unattended(self) -> Iterator[None]:
        """Meanwhile another thread delivers the results, and this one must leave the session alone."""
        woken: queue.SimpleQueue[bool] = queue.SimpleQueue()

        def attend() -> None:
            while woken.get():
                self.deliver()

        self.wake_by(partial(woken.put, True))
        thread = threading.Thread(target=attend, name="fmdesk session", daemon=True)
        thread.start()
        try:
            yield
        finally:
            woken.put(False)
            thread.join()

    def busy(self, group: str | None = None) -> bool:
        return any(group in (None, key[0]) for key in self._current)

    def running(self, key: Key) -> bool:
        return key in self._current

    def stream(
        self,
        key: Key,
        work: Callable[[Context], Iterable[T]],
        each: Callable[[T], None],
        priority: Priority = Priority.NORMAL,
        patience: float = 0,
        eager: bool = False,
        at_once: bool = False,
    ) -> None:
        """It gives way to the window before each item: never if `eager`, nor for the first if `at_once`."""
        give_way: Callable[[], None] = (lambda: None) if eager else INTERPRETER.give_way

        def body(job: _Job, context: Context) -> None:
            if not at_once:
                give_way()
            for item in work(context):
                self._post(job, partial(each, item))
                give_way()

        self._start(_Job(key, body, priority), patience)

    def follow(
        self,
        key: Key,
        work: Callable[[Context, Callable[[T], None]], None],
        each: Callable[[T], None],
        priority: Priority,
    ) -> None:
        """Like `stream`, for work that hands over its news by calling the function that it is given."""

        def body(job: _Job, context: Context) -> None:
            work(context, lambda news: self._post(job, partial(each, news)))

        self._start(_Job(key, body, priority))

    def call(
        self, key: Key, work: Callable[[Context], T], then: Callable[[T], None], patience: float = 0
    ) -> None:
        """For one answer that the user is waiting for, so its children go before any others."""

        def body(job: _Job, context: Context) -> None:
            INTERPRETER.give_way()
            result = work(context)
            self._post(job, partial(self._finish, job, partial(then, result)))

        self._start(_Job(key, body, Priority.INTERACTIVE), patience)

    def save(
        self, name: Hashable, write: Callable[[], T], then: Callable[[T], None] = lambda _: None
    ) -> None:
        """Nothing cancels it, and closing waits for it. Of two with one name, the later is written last."""
        self.call((_SAVE, name), lambda _: write(), then, math.inf)

    def cancel(self, *groups: str) -> None:
        keys = [key for key in self._current if key[0] in groups]
        for key in keys:
            self._current.pop(key).cancel.set()
        if keys:
            self.changed.emit()

    def drop(self, key: Key) -> None:
        if job := self._current.pop(key, None):
            job.cancel.set()
            self.changed.emit()

    def deliver(self) -> None:
        self._woken.clear()
        until = time.monotonic() + _SLICE_SECONDS
        with Signal.one_change():
            while not self._mail.empty():
                if time.monotonic() > until:
                    self._ask_for_delivery()
                    break
                job, action = self._mail.get()
                if self._current.get(job.key) is job:
                    survive(action)

    def close(self) -> None:
        self._closed = True
        self.cancel(*(str(key[0]) for key in self._current if key[0] != _SAVE))
        self._threads.shutdown()
        while self._current:
            if waiting := self._current.popitem()[1].successor:
                self._work(waiting)

    def _start(self, job: _Job, patience: float = 0) -> None:
        if self._closed:
            return
        if old := self._current.get(job.key):
            if patience:
                old.successor, old.cancel.deadline = job, old.started + patience
                return
            old.cancel.set()
        self._current[job.key], job.started = job, time.monotonic()
        self._threads.submit(self._work, job)
        self.changed.emit()

    def _work(self, job: _Job) -> None:
        problem = ""
        try:
            with job.cancel.in_force():
                job.body(job, replace(self.context, cancel=job.cancel, priority=job.priority))
        except (Cancelled, Untrusted):
            pass  # The window is already asking about an untrusted case.
        except FmdeskError as error:
            problem = str(error)
        except Exception as error:
            problem = log_fault(error)
        self._post(job, partial(self._finish, job, partial(self._report, problem) if problem else None))

    def _finish(self, job: _Job, last: Callable[[], None] | None) -> None:
        del self._current[job.key]
        if job.successor:
            self._start(job.successor)
        if last:
            survive(last)
        self.changed.emit()

    def _post(self, job: _Job, action: Callable[[], None]) -> None:
        self._mail.put((job, action))
        self._ask_for_delivery()

    def _ask_for_delivery(self) -> None:
        if not self._woken.is_set():
            self._woken.set()
            self._wake()
