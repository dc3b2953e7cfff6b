"""The one pool that every process with case code in it comes from.

It bounds how many there are, and lets the most urgent work in first. Work asks for all the room that it needs
at once, and never waits for more while it holds some of the same priority, so it cannot deadlock.
"""

import contextlib
import itertools
import os
import sys
import threading
import time
import weakref
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import partial
from typing import Any, Protocol, Self, TypeVar

from fmdesk.model.cancellation import Cancellation, Cancelled
from fmdesk.model.case import Case
from fmdesk.model.errors import FmdeskError
from fmdesk.runner.launcher import SHUT_DOWN, Launcher, Protection
from fmdesk.runner.process import installed_python

DEFAULT_SECONDS = 3.0
_POLL_SECONDS = 0.02
_T = TypeVar("_T")


class Priority(IntEnum):
    INTERACTIVE = 0
    """The user is waiting: a picture, a drag, a recording."""
    NORMAL = 1
    BACKGROUND = 2
    """Versions that are not on show, searches, and bulk work."""


class Reusable(Protocol):
    def close(self) -> object: ...


def usable_cores() -> int:
    """In a container, `os.cpu_count` counts the host's, and so many children would all run out of time."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    """`python` names the interpreter, and opens its installed packages to case code.

    With none, a script gets the minor version that it was recorded on, and only the standard library.
    A project gets the interpreter that `chosen` gives for it, or else fmdesk's own.
    """

    def __init__(self, python: str | None = None, chosen: Callable[[Case], str | None] | None = None) -> None:
        self._python, self._chosen = python, chosen
        self._used: dict[str, str] = {}
        self.size = 4 * usable_cores() + 2
        """The most children at once, idle ones included. Each interpreter in use adds one parent."""
        self._changed = threading.Condition()
        self._starting = threading.RLock()
        self._launchers: dict[tuple[str | None, bool], Launcher] = {}
        self._busy = dict.fromkeys(Priority, 0)
        self._queue: list[tuple[Priority, int]] = []
        self._tickets = itertools.count()
        self._idle: list[tuple[Hashable, Any]] = []
        self._reusers = 0
        self._closed = False
        _open_pools.add(self)
        if python:
            self.launcher()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True
        _open_pools.discard(self)
        self._end_idle(0)
        with self._starting:
            for launcher in self._launchers.values():
                launcher.close()

    def recipe(self) -> Callable[[], "Pool"]:
        """Makes another pool with the same settings. It can be pickled."""
        return partial(Pool, self._python, self._chosen)

    def use(self, case: Case, python: str) -> Launcher:
        """For this project from now on, in the place of any other. Raises InputError if it is no Python."""
        launcher = self._launcher_for(python, True)
        launcher.await_ready()
        self._used[case.id] = python
        return launcher

    def prepare(self, case: Case | None = None) -> Launcher:
        """Have the case's interpreter start up, without waiting for it."""
        python, is_project = self._python, bool(case and case.project)
        if case and is_project and case.id in self._used:
            python = self._used[case.id]
        elif case and not python:
            python = (
                (self._chosen and self._chosen(case))
                if is_project
                else installed_python(case.recorded_python)
            )
        return self._launcher_for(python, is_project)

    def _launcher_for(self, python: str | None, is_project: bool) -> Launcher:
        wanted = python, is_project
        with self._starting:
            if self._closed:
                raise FmdeskError(SHUT_DOWN)
            if wanted not in self._launchers:
                self._launchers[wanted] = Launcher(python, bool(self._python), is_project)
            return self._launchers[wanted]

    def launcher(self, case: Case | None = None) -> Launcher:
        """What a case says of itself never costs it its confinement, nor keeps it from running."""
        launcher = self.prepare(case)
        if self._python or launcher.is_own or (case and case.project):
            return launcher
        with contextlib.suppress(FmdeskError):
            if launcher.protection().confined or not self.protection().confined:
                return launcher
        return self.prepare()

    def protection(self, case: Case | None = None) -> Protection:
        return self.launcher(case).protection()

    @contextlib.contextmanager
    def room(self, children: int, priority: Priority, cancel: Cancellation) -> Iterator[None]:
        """Wait until so many more children may run."""
        ticket = (priority, next(self._tickets))
        with self._changed:
            self._queue.append(ticket)
            try:
                while ticket != min(self._queue) or not self._fits(children, priority):
                    if cancel.is_set():
                        raise Cancelled
                    self._changed.wait(_POLL_SECONDS)
                self._busy[priority] += children
            finally:
                self._queue.remove(ticket)
                self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._busy[priority] -= children
                self._changed.notify_all()

    def _fits(self, children: int, priority: Priority) -> bool:
        """Each priority leaves room for two children of the one above, whatever hangs below."""
        busy = sum(self._busy.values())
        return busy + children <= self.size - 2 * priority or not busy

    def make_way(self, launcher: Launcher) -> None:
        """Before a child is started: end those idle ones for which there is no longer room."""
        free = self.size - sum(self._busy.values())
        for one in list(self._launchers.values()):
            # A spare of this launcher is about to become the child, and is counted already.
            free -= one.trim_spares(free + (one is launcher)) - (one is launcher and one.has_spares)
        self._end_idle(free)

    def keep_spares(self, case: Case | None, count: int, goes_on: Callable[[], bool] = lambda: True) -> None:
        """Start so many children ahead, for a run that is about to be asked for. 0 ends them."""
        wanted = self.launcher(case) if count else None
        for launcher in list(self._launchers.values()):
            free = self.size - sum(self._busy.values()) - len(self._idle)
            launcher.keep_spares(min(count, free) if launcher is wanted else 0, goes_on)

    @contextlib.contextmanager
    def reusing(self) -> Iterator[None]:
        """Meanwhile a child that has answered stays, and saves the next question a fork and a compile."""
        with self._changed:
            self._reusers += 1
        try:
            yield
        finally:
            with self._changed:
                self._reusers -= 1
            if not self._reusers:
                self._end_idle(0)

    def take_idle(self, key: Hashable) -> Any:
        with self._changed:
            found = [at for at, (own, _) in enumerate(self._idle) if own == key]
            return self._idle.pop(found[-1])[1] if found else None

    def put_idle(self, key: Hashable, child: Reusable) -> None:
        with self._changed:
            if self._reusers and not self._closed:
                self._idle.append((key, child))
                return
        child.close()

    def _end_idle(self, kept: int) -> None:
        """The longest unused go first."""
        with self._changed:
            ended = [self._idle.pop(0)[1] for _ in range(len(self._idle) - max(0, kept))]
        for child in ended:
            child.close()


_open_pools: weakref.WeakSet[Pool] = weakref.WeakSet()


def newest_in_use() -> tuple[Pool, Launcher] | None:
    """The newest interpreter that has been started for case code, if it is newer than fmdesk's own."""
    newest, minor = None, sys.version_info.minor
    for pool in list(_open_pools):
        for launcher in [one for key, one in list(pool._launchers.items()) if not (one.is_own or key[1])]:
            with contextlib.suppress(FmdeskError):
                launcher.protection()  # It waits until the interpreter has said what it is.
                if (found := int(launcher.python_version.split(".")[1])) > minor:
                    newest, minor = (pool, launcher), found
    return newest


@dataclass(frozen=True)
class Context:
    """What every run needs: where children come from, their limits, and a way to be stopped."""

    pool: Pool
    seconds: float = DEFAULT_SECONDS
    """For each fixture."""
    megabytes: int = 512
    cancel: Cancellation = field(default_factory=Cancellation)
    permit: Callable[[Case], None] | None = None
    """Raises unless the case may run unconfined. It can be pickled. None permits every case."""
    priority: Priority = Priority.NORMAL

    def require_permit(self, case: Case) -> None:
        if self.permit and not self.pool.protection(case).confined:
            self.permit(case)

    def room(self, children: int = 1) -> contextlib.AbstractContextManager[None]:
        return self.pool.room(children, self.priority, self.cancel)

    def deadline(self) -> float:
        return time.monotonic() + self.seconds

    def stop_if_cancelled(self) -> None:
        self.cancel.check()

    def together(self, *tasks: Callable[["Context"], _T], at_once: int = 0) -> list[_T]:
        """Run the tasks side by side. If one raises, or on Ctrl+C, the others are cancelled."""
        inner = replace(self, cancel=Cancellation(self.cancel))

        def carry_out(task: Callable[[Context], _T]) -> _T:
            with inner.cancel.in_force():
                return task(inner)

        with ThreadPoolExecutor(at_once or self.pool.size) as threads:
            try:
                return list(threads.map(carry_out, tasks))
            finally:
                inner.cancel.set()

    def recipe(self) -> Callable[[], "Context"]:
        """Makes a context like this one, with a pool of its own. It can be pickled."""
        limits = {"seconds": self.seconds, "megabytes": self.megabytes, "permit": self.permit}
        return partial(_with_own_pool, self.pool.recipe(), **limits)


def _with_own_pool(make_pool: Callable[[], Pool], **limits: Any) -> Context:
    return Context(make_pool(), **limits)
