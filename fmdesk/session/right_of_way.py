"""Lets the window's thread have the interpreter to itself for the length of a frame."""

import threading
import time

_LONGEST_SECONDS = 0.06


class RightOfWay:
    """Qt calls into Python hundreds of times a frame, and each call queues behind every busy worker."""

    def __init__(self) -> None:
        self._free = threading.Event()
        self._until = 0.0

    def take(self) -> None:
        self._until = time.monotonic() + _LONGEST_SECONDS
        self._free.clear()

    def release(self) -> None:
        self._until = 0
        self._free.set()

    def give_way(self) -> None:
        """For a worker to call between pieces of work."""
        if (seconds := self._until - time.monotonic()) > 0:
            self._free.wait(seconds)
