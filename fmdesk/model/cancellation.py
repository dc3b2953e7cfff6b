"""How long work is stopped. It calls `checkpoint` often, and loops over large data with `cancellable`."""

import contextlib
import itertools
import math
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from typing import TypeVar

_T = TypeVar("_T")
_BATCH = 1000


class Cancelled(Exception):
    """The caller no longer wants the result."""


class Cancellation(threading.Event):
    """A request to stop. It can also come from the clock, or from the work that this work is part of."""

    def __init__(self, outer: "Cancellation | None" = None, deadline: float = math.inf) -> None:
        super().__init__()
        self._outer, self.deadline = outer, deadline

    def is_set(self) -> bool:
        return (
            super().is_set() or time.monotonic() > self.deadline or bool(self._outer and self._outer.is_set())
        )

    def check(self) -> None:
        """Raises Cancelled. It is called where the work can safely be held up, and a subclass may do that."""
        if self._outer:
            self._outer.check()
        if self.is_set():
            raise Cancelled

    @contextlib.contextmanager
    def in_force(self) -> Iterator[None]:
        """Make this the cancellation that `checkpoint` checks, on this thread."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


def inherited() -> Cancellation:
    """A new one, which also heeds whichever is in force."""
    return Cancellation(_current.get())


def checkpoint() -> None:
    if cancellation := _current.get():
        cancellation.check()


def chunks(items: Sequence[_T]) -> Iterator[Sequence[_T]]:
    """With a checkpoint between one and the next."""
    for start in range(0, len(items), _BATCH):
        if start:
            checkpoint()
        yield items[start : start + _BATCH]


def cancellable(items: Sequence[_T]) -> Iterable[_T]:
    return items if len(items) <= _BATCH else itertools.chain.from_iterable(chunks(items))
