"""What a forked child and a spawned one have in common."""

import contextlib
import os
import signal
import time
from abc import ABC, abstractmethod

from fmdesk.runner.interpreter import Interpreter

POLL_SECONDS = 0.02
DUMP_SECONDS = 0.25
MOST_DUMP_BYTES = 1 << 16
READ_BYTES = 1 << 16
SPARE_SECONDS = 1.0
"""Processor time beyond the deadline. With it, an allowance is renewed at most once a second."""


class Parent(ABC):
    """The process that ends every child when the application goes."""

    interpreter: Interpreter

    @abstractmethod
    def start_child(self, seconds: float) -> "Process":
        """Raises OSError if this parent has ended."""

    @abstractmethod
    def allow(self, pid: int, seconds: float) -> None:
        """Let a child use this much processor time from now."""

    @abstractmethod
    def close(self) -> None: ...


class Process(ABC):
    def __init__(self, parent: Parent, pid: int, seconds: float) -> None:
        self._parent, self.pid = parent, pid
        self._allowed_until = time.monotonic() + seconds

    def allow_until(self, deadline: float) -> None:
        if deadline > self._allowed_until:
            self._allowed_until = deadline + SPARE_SECONDS
            self._parent.allow(self.pid, self._allowed_until - time.monotonic())

    def interrupt(self) -> None:
        """Make it write where it is, and end."""
        self._parent.allow(self.pid, SPARE_SECONDS)
        with contextlib.suppress(OSError):
            os.kill(self.pid, signal.SIGTERM)

    @abstractmethod
    def write(self, data: memoryview) -> int:
        """Gives how much was taken. Raises TimeoutError after a moment, or OSError if it has ended."""

    @abstractmethod
    def read(self) -> bytes:
        """Empty once it has ended. Raises TimeoutError after a moment."""

    @abstractmethod
    def dump(self) -> bytes:
        """What it wrote as it died."""

    @abstractmethod
    def end(self) -> int | None:
        """Kill and reap it, and give its exit code: a signal is negative. None if it is unknown."""
