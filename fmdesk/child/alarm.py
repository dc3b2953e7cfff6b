"""Interrupts the program after a time. Windows has no interval timers, so there a thread watches a clock."""

import _thread
import signal
import time
from collections.abc import Callable
from types import FrameType

_TICK_SECONDS = 0.005
_HAS_TIMERS = hasattr(signal, "setitimer")


class Alarm:
    def __init__(self, processor_time: bool) -> None:
        self._clock = time.process_time if processor_time else time.monotonic
        self._due: tuple[float, float] | None = None
        self._watching = False
        self._signal: int = signal.SIGINT
        if _HAS_TIMERS:
            self._signal = signal.SIGPROF if processor_time else signal.SIGALRM
            self._timer = signal.ITIMER_PROF if processor_time else signal.ITIMER_REAL

    def handle(self, handler: Callable[[int, FrameType | None], None]) -> None:
        signal.signal(self._signal, handler)
        if not (_HAS_TIMERS or self._watching):
            self._watching = True
            _thread.start_new_thread(self._watch, ())

    def set(self, seconds: float, again: float = 0) -> None:
        """0 seconds stops it."""
        if _HAS_TIMERS:
            signal.setitimer(self._timer, seconds, again)
        else:
            self._due = (self._clock() + seconds, again) if seconds else None

    def _watch(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            due = self._due
            if due and self._clock() >= due[0] and self._due is due:
                self._due = due if due[1] else None
                _thread.interrupt_main(signal.Signals(self._signal))
