"""Shares out the window's thread: its work goes before the workers', and input gets a turn in between."""

import contextlib
import time
from collections.abc import Callable, Iterator

from PySide6.QtCore import QObject, Qt, QTimer

from fmdesk.session.right_of_way import INTERPRETER

_TURN_SECONDS = 0.008
_BREAK_MS = 1
_UNHURRIED_MS, _MOST_PUT_OFF = 15, 15


class _Turn:
    """A stretch of work with no break in it."""

    def __init__(self) -> None:
        self._began = self._ended = 0.0

    @property
    def is_spent(self) -> bool:
        return self._ended - self._began > _TURN_SECONDS and not self._had_break()

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        if self._had_break():
            self._began = time.monotonic()
        INTERPRETER.take()
        try:
            yield
        finally:
            self._ended = time.monotonic()
            INTERPRETER.release()

    def _had_break(self) -> bool:
        return time.monotonic() - self._ended >= _BREAK_MS / 1000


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
