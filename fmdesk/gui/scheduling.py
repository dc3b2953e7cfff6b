"""Shares out the window's thread: its work goes before the workers', and input gets a turn in between.

Garbage is collected here too, since only this thread may destroy Qt objects.
"""

import contextlib
import gc
import sys
import time
from collections.abc import Callable, Iterator
from itertools import chain

from PySide6.QtCore import QCoreApplication, QObject, Qt, QTimer

from fmdesk.session.jobs import INTERPRETER

_SLICE_SECONDS = 0.008
_BREAK_MS = 1
_MOST_PUT_OFF = 15
TABLE_MS = 15
"""How long tables and values wait for more news before they are refilled."""


class _TimeSlice:
    """The work done since the event loop last came round."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._end: QTimer | None = None

    @property
    def is_spent(self) -> bool:
        return self._seconds > _SLICE_SECONDS

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        began = time.monotonic()
        INTERPRETER.take()
        try:
            yield
        finally:
            self.spend(time.monotonic() - began)
            INTERPRETER.release()

    def spend(self, seconds: float = 2 * _SLICE_SECONDS) -> None:
        """By default all of it, for work that no one timed, so that input gets a turn before the painting."""
        self._seconds += seconds
        self._end = self._end or self._timer()
        self._end.start(_BREAK_MS if self.is_spent else 0)

    def _timer(self) -> QTimer:
        timer = QTimer(QCoreApplication.instance(), singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(self._start_over)
        return timer

    def _start_over(self) -> None:
        self._seconds = 0


TIME_SLICE = _TimeSlice()


class Debouncer(QTimer):
    """Runs an action once, shortly, however many times it is asked for in the meantime.

    It waits a while longer if the window's time slice is spent, or something `urgent` is going on.
    """

    def __init__(
        self,
        parent: QObject,
        action: Callable[[], None],
        milliseconds: int = 0,
        urgent: Callable[[], bool] = lambda: False,
    ) -> None:
        super().__init__(parent, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._action, self._milliseconds, self._urgent, self._put_off = action, milliseconds, urgent, 0
        self.timeout.connect(self._act)

    def request(self) -> None:
        if not self.isActive():
            self.postpone()

    def postpone(self) -> None:
        """Wait the whole time from now, even if it has been asked for already."""
        self.start(self._milliseconds)

    def _act(self) -> None:
        if self._put_off < _MOST_PUT_OFF and ((urgent := self._urgent()) or TIME_SLICE.is_spent):
            self._put_off += 1
            self.start(self._milliseconds if urgent else _BREAK_MS)
        else:
            self.act_now()

    def act_now(self) -> None:
        self.stop()
        self._put_off = 0
        with TIME_SLICE.working():
            self._action()


_FEWEST_OBJECTS = 2000
MOST_OBJECTS = 20_000
"""Weighing and walking these takes about 15 ms."""
_MOST_BYTES = 12 << 20
"""Each item of a list is walked too, and a recording is a few very long lists."""
MOST_GROWTH = 12_000_000
"""In blocks of memory, of about 60 bytes each."""
_SMALL_HEAP = 1_500_000
"""In blocks. A whole sweep of so many takes about a tenth of a second."""
WORTH_SWEEPING = 150_000
"""In blocks gained since the last sweep."""
RESTING_TICKS = 8


class Collector(QTimer):
    """Left alone, a collection can start on a worker thread and destroy Qt objects there.

    More objects than can be walked unnoticed are set aside. They are still freed when nothing refers to them,
    and only their cycles wait for a sweep. That takes longer than a stall may, so unless it is overdue it
    waits until nothing is running and the user is in another window.
    The timer also gives Python a turn in which to handle Ctrl+C.
    """

    def __init__(
        self,
        parent: QObject,
        busy: Callable[[], bool],
        in_use: Callable[[], bool],
        urgent: Callable[[], bool] = lambda: False,
    ) -> None:
        super().__init__(parent, interval=250)
        self._busy, self._in_use = busy, in_use
        self._least_blocks = sys.getallocatedblocks()
        self._has_grown, self._rested = False, 0
        gc.disable()
        gc.freeze()
        self.timeout.connect(Debouncer(self, self.collect, TABLE_MS, urgent).request)
        self.start()

    def collect(self) -> None:
        young, middle, old = gc.get_count()
        if young > (MOST_OBJECTS // 2 if self._busy() else _FEWEST_OBJECTS):
            generation = 2 if old > 10 else 1 if middle > 10 else 0
            if young > MOST_OBJECTS or _is_heavy(range(generation + 1)):
                gc.freeze()
                self._has_grown = True
            else:
                gc.collect(generation)
        rested = self._rested
        self._rested = 0 if self._busy() else 1 if self._in_use() else self._rested + 1
        if self._has_grown and self._rested != rested and self._rested in (1, RESTING_TICKS):
            self._sweep_if_due()

    def _sweep_if_due(self) -> None:
        self._least_blocks = min(self._least_blocks, blocks := sys.getallocatedblocks())
        cheap = blocks < _SMALL_HEAP and self._rested == RESTING_TICKS
        if blocks > self._least_blocks + (WORTH_SWEEPING if cheap else MOST_GROWTH):
            gc.unfreeze()
            gc.collect()
            gc.freeze()
            self._least_blocks, self._has_grown = sys.getallocatedblocks(), False


def _is_heavy(generations: range) -> bool:
    """With no bytecode in between, so no worker runs while a list holds a tuple that it is still building."""
    return (
        sum(map(len, map(gc.get_objects, generations))) > MOST_OBJECTS
        or sum(map(sys.getsizeof, chain.from_iterable(map(gc.get_objects, generations)))) > _MOST_BYTES
    )
