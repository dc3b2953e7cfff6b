"""Shares out the window's thread: its work goes before the workers', and input gets a turn in between."""

import contextlib
import time
from collections.abc import Callable, Iterator

from PySide6.QtCore import QCoreApplication, QObject, Qt, QTimer

from fmdesk.session.right_of_way import INTERPRETER

_TURN_SECONDS = 0.008
_BREAK_MS = 1
_UNHURRIED_MS, _MOST_PUT_OFF = 15, 15


class _Turn:
    """The work done since the event loop last came round."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._end: QTimer | None = None

    @property
    def is_spent(self) -> bool:
        return self._seconds > _TURN_SECONDS

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        began = time.monotonic()
        INTERPRETER.take()
        try:
            yield
        finally:
            self._seconds += time.monotonic() - began
            self._end = self._end or self._timer()
            self._end.start(_BREAK_MS if self.is_spent else 0)
            INTERPRETER.release()

    def _timer(self) -> QTimer:
        timer = QTimer(QCoreApplication.instance(), singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(self._start_over)
        return timer

    def _start_over(self) -> None:
        self._seconds = 0


TURN = _Turn()


class Soon(QTimer):
    """Runs an action once, shortly, however many times it is asked for in the meantime."""

    def __init__(self, parent: QObject, action: Callable[[], None], milliseconds: int = 0) -> None:
        super().__init__(parent, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._action, self._milliseconds, self._put_off = action, milliseconds, 0
        self.timeout.connect(self._act)

    def request(self) -> None:
        if not self.isActive():
            self.postpone()

    def postpone(self) -> None:
        """Wait the whole time from now, even if it has been asked for already."""
        self.start(self._milliseconds)

    def _further_wait(self) -> int:
        return _BREAK_MS if TURN.is_spent else 0

    def _act(self) -> None:
        if self._put_off < _MOST_PUT_OFF and (milliseconds := self._further_wait()):
            self._put_off += 1
            self.start(milliseconds)
        else:
            self._put_off = 0
            with TURN.working():
                self._action()


class Unhurried(Soon):
    """A Soon that waits longer while something more urgent is going on."""

    def __init__(self, parent: QObject, action: Callable[[], None], urgent: Callable[[], bool]) -> None:
        super().__init__(parent, action, _UNHURRIED_MS)
        self._urgent = urgent

    def _further_wait(self) -> int:
        return _UNHURRIED_MS if self._urgent() else super()._further_wait()
