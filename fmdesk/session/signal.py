"""How the parts of a session tell the panes, and each other, that something has changed."""

import contextlib
import itertools
import sys
import threading
from collections.abc import Callable, Iterable, Iterator


class _Change(threading.local):
    def __init__(self) -> None:
        self.held: dict[Signal, None] | None = None
        """The signals that wait for the end of the change that is under way, if one is."""


_change = _Change()


class Signal:
    """Says only that something changed. Listeners read the new state themselves, so it is never stale.

    A `coalesced` one speaks once, at the end of the change that caused it, however often it was emitted.
    """

    _clock = itertools.count(1)

    def __init__(self, coalesced: bool = False) -> None:
        self._listeners: list[Callable[[], object]] = []
        self._coalesced = coalesced
        self._emitted_at = self._told = 0

    def connect(self, listener: Callable[[], object]) -> None:
        self._listeners.append(listener)

    def emit(self) -> None:
        if self._coalesced and _change.held is not None:
            _change.held[self] = None
            return
        with Signal.one_change():
            self._tell()

    def _tell(self) -> None:
        self._emitted_at, self._told = next(self._clock), len(self._listeners)
        for listener in self._listeners:
            listener()

    @staticmethod
    @contextlib.contextmanager
    def one_change() -> Iterator[None]:
        """All that happens inside it counts as one change."""
        if _change.held is not None:
            yield
            return
        held = _change.held = {}
        try:
            yield
        finally:
            try:
                while held:
                    del held[signal := next(iter(held))]
                    survive(signal._tell)
            finally:
                _change.held = None

    @staticmethod
    def catch_up(signals: "Iterable[Signal]") -> None:
        """Call the listeners that connected after their signal was last emitted, the oldest news first."""
        with Signal.one_change():
            for signal in sorted(
                (one for one in signals if one._emitted_at), key=lambda one: one._emitted_at
            ):
                late, signal._told = signal._listeners[signal._told :], len(signal._listeners)
                for listener in late:
                    listener()


def after_any(signals: Iterable[Signal], listener: Callable[[], object]) -> None:
    """Call the listener once for each change, when all the parts have taken it in."""
    merged = Signal(coalesced=True)
    merged.connect(listener)
    for signal in signals:
        signal.connect(merged.emit)


def survive(action: Callable[[], None]) -> None:
    """A fault in one listener is reported, and the other news still arrives."""
    try:
        action()
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
