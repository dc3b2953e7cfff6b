"""Outlives the application just long enough to kill its spawned children, whatever they are busy with.

It also caps the processor time of children, as the warm parent does. The application allows a child time
whenever it waits for it, and one that uses more is paused until it is next wanted. The kernel's own limit
counts a whole life, and so would kill a child that is kept and behaves.
"""

import contextlib
import os
import signal
import sys
import time

from .wire import ALLOW, ORDER, greet

CHECK_SECONDS = 0.25


class Allowances:
    def __init__(self) -> None:
        self.until: dict[int, float] = {}
        """For each child, the reading of its processor clock at which it is paused."""
        self._paused: set[int] = set()
        self._next_check = 0.0

    def allow(self, pid: int, seconds: float) -> None:
        self.until[pid] = seconds + (_used(pid) if pid in self.until else 0)
        if pid in self._paused:
            self._paused.remove(pid)
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGCONT)

    def forget(self, pid: int) -> None:
        self.until.pop(pid, None)
        self._paused.discard(pid)

    def enforce(self) -> None:
        if time.monotonic() < self._next_check:
            return
        self._next_check = time.monotonic() + CHECK_SECONDS
        for pid, until in self.until.items():
            if _used(pid) > until:
                self._paused.add(pid)
                with contextlib.suppress(OSError):
                    os.kill(pid, signal.SIGSTOP)


def _used(pid: int) -> float:
    """By all its threads. Only Linux has a clock for another process."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            return time.clock_gettime(~pid << 3 | 2)
    return 0


def kill(pid: int) -> None:
    """With whatever it started, where the system has process groups."""
    if hasattr(os, "killpg"):
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
    with contextlib.suppress(OSError):
        os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))


def serve() -> None:
    import threading  # Not in the warm parent, where it would make every fork dearer.

    children, lock = Allowances(), threading.Lock()

    def enforce() -> None:
        while True:
            time.sleep(CHECK_SECONDS)
            with lock:
                children.enforce()

    threading.Thread(target=enforce, daemon=True).start()
    greet()
    try:
        # The pipe closes however the application ends.
        while len(order := sys.stdin.buffer.read(ORDER.size)) == ORDER.size:
            action, pid, seconds = ORDER.unpack(order)
            with lock:
                if action == ALLOW:
                    children.allow(pid, seconds)
                else:
                    children.forget(pid)
    finally:
        for pid in children.until:
            kill(pid)
