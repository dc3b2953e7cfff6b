"""A request to stop that can also come from the clock, or from an outer one."""

import math
import threading
import time


class Cancellation(threading.Event):
    def __init__(self, outer: threading.Event | None = None, deadline: float = math.inf) -> None:
        super().__init__()
        self._outer, self.deadline = outer, deadline

    def is_set(self) -> bool:
        return (
            super().is_set() or time.monotonic() > self.deadline or bool(self._outer and self._outer.is_set())
        )
