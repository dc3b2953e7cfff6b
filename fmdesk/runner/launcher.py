"""Where children come from, and what protects the machine from them."""

import contextlib
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable
from typing import NamedTuple

from fmdesk.child import scratch
from fmdesk.child.wire import Message, pack
from fmdesk.model.errors import FmdeskError, InputError
from fmdesk.runner.forked import WarmParent
from fmdesk.runner.process import SPARE_SECONDS, Parent, Process
from fmdesk.runner.spawned import Keeper

UNCONFINED = "FMDESK_UNCONFINED"
SHUT_DOWN = "The runner has been shut down."


class Protection(NamedTuple):
    confined: bool
    """The kernel keeps case code from files, the network and other processes."""
    summary: str
    details: tuple[str, ...]


class Launcher:
    """Its first process starts now, and restarts if it is lost: a warm parent, or else a keeper."""

    def __init__(self, python: str | None = None, packages: bool = False, projects: bool = False) -> None:
        """With `projects`, its children run pytest, and each has a scratch folder."""
        self._packages = packages or projects
        interpreter = shutil.which(python) if python else sys.executable
        if not interpreter:
            raise InputError(str(python), "no such Python interpreter")
        self.interpreter = os.path.abspath(interpreter)
        self.is_own = python is None
        """It is the interpreter that fmdesk itself runs on."""
        self.python_version = ""
        self._why_spawned = _why_spawned()
        self._lock = threading.Lock()
        self._closed = False
        self._spares: list[Process] = []
        self._protection: Protection | None = None
        self._scratch = tempfile.mkdtemp(prefix="fmdesk-") if projects else ""
        try:
            self._parent = self._new_parent()
        except InputError:
            self._remove_scratch()
            raise

    def protection(self) -> Protection:
        """From a trial with this interpreter, which the first call waits for. It never changes."""
        if self._protection is None:
            self.await_ready()
        assert self._protection
        return self._protection

    def await_ready(self) -> None:
        """Raises InputError if the interpreter cannot run case code."""
        with self._lock:
            self._ready_parent()

    def start(self, seconds: float) -> Process:
        """A child that waits for its request, and may use this much processor time to begin with."""
        with self._lock:
            parent = self._ready_parent()
            if self._spares:
                return self._spares.pop(0)
        return self._start_child(parent, seconds)

    def keep_spares(self, count: int, goes_on: Callable[[], bool]) -> None:
        """Start or end children until so many are waiting for `start`, which does not replace them.

        `goes_on` is asked after each one that is started.
        """
        while len(self._spares) < count:
            with self._lock:
                parent = self._ready_parent()
            spare = self._start_child(parent, SPARE_SECONDS)
            with contextlib.suppress(OSError):
                spare.write(memoryview(pack({"t": "rehearse"})))
            with self._lock:
                if is_kept := parent is self._parent and not self._closed:
                    self._spares.append(spare)
            if not is_kept:
                self.end(spare)
            elif not goes_on():
                break
        with self._lock:
            self._end_spares(count)

    @property
    def has_spares(self) -> bool:
        return bool(self._spares)

    def trim_spares(self, most: int) -> int:
        """Gives how many are left."""
        if len(self._spares) > max(0, most):
            with self._lock:
                self._end_spares(most)
        return len(self._spares)

    def end(self, process: Process) -> int | None:
        code = process.end()
        if self._scratch:
            scratch.remove(scratch.folder_of(self._scratch, process.pid))
        return code

    def is_overfull(self, process: Process) -> bool:
        return bool(self._scratch) and scratch.is_overfull(scratch.folder_of(self._scratch, process.pid))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._end_spares()
            self._parent.close()
            self._remove_scratch()

    def _remove_scratch(self) -> None:
        if self._scratch:
            scratch.remove(self._scratch)

    def _start_child(self, parent: Parent, seconds: float) -> Process:
        try:
            return parent.start_child(seconds)
        except OSError as error:
            cause = f"A process for the case could not be started: {error.strerror or error}."
            raise FmdeskError(SHUT_DOWN if self._closed else cause) from error

    def _end_spares(self, kept: int = 0) -> None:
        while len(self._spares) > max(0, kept):
            self.end(self._spares.pop())

    def _new_parent(self) -> Parent:
        options = ["packages"] * self._packages + [f"scratch={self._scratch}"] * bool(self._scratch)
        return (Keeper if self._why_spawned else WarmParent)(self.interpreter, options)

    def _ready_parent(self) -> Parent:
        if self._closed:
            raise FmdeskError(SHUT_DOWN)
        if self._parent.interpreter.greeting and self._parent.interpreter.process.poll() is not None:
            self._end_spares()
            self._parent.close()
            self._parent = self._new_parent()
        greeting = self._parent.interpreter.await_greeting()
        self.python_version = greeting["python"]
        self._protection = self._protection or _protection(
            greeting, self._why_spawned, self._packages, bool(self._scratch)
        )
        if self._protection.confined and "landlock" not in greeting:
            raise FmdeskError(
                f"Case code can no longer be confined, and is not run. {greeting['unconfined']}."
            )
        return self._parent


def _why_spawned() -> str | None:
    if os.environ.get(UNCONFINED, "") not in ("", "0"):
        return f"{UNCONFINED} is set"
    return None if sys.platform == "linux" else "Only Linux can confine case code"


def _protection(greeting: Message, why_spawned: str | None, packages: bool, writes: bool) -> Protection:
    if "landlock" in greeting:
        details = (
            f"The kernel confines case code, with Landlock (version {greeting['landlock']}) and seccomp.",
            f"It can read only Python's own library, {'its installed packages, ' * packages}shared libraries "
            "and time-zone data.",
            *["It can also read and write a scratch folder, which holds a copy of the project."] * writes,
            f"It cannot write{' elsewhere' * writes}, connect, start a program, or signal or inspect another "
            "process.",
            "Its time, memory and output are capped.",
        )
        return Protection(True, "Confined", details)
    capped = "time and output" if sys.platform == "darwin" else "time, memory and output"
    details = (
        f"{why_spawned or greeting['unconfined']}.",
        "Case code has your access to files, the network and other programs.",
        "It runs in a process of its own, without your environment variables.",
        f"Its {capped} are capped.",
    )
    return Protection(False, "Not confined", details)
