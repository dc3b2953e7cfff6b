"""Lets what the user is waiting for go first, without ever stopping the other work for long."""

import threading
import time


class RightOfWay:
    def __init__(self, longest_seconds: float) -> None:
        self._longest = longest_seconds
        self._free = threading.Event()
        self._until = 0.0
        self._holder = 0

    def taken(self) -> bool:
        return time.monotonic() < self._until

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


INTERPRETER = RightOfWay(0.06)
"""The window's thread takes it to paint and to refill panes. It calls between Qt and Python hundreds of times
a frame, and each call would queue behind every busy worker."""
