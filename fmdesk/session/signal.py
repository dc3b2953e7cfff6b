"""Change notices without Qt."""

from collections.abc import Callable


class Signal:
    """Says only that something changed. Listeners read the new state themselves, so it is never stale."""

    def __init__(self) -> None:
        self._listeners: list[Callable[[], object]] = []

    def connect(self, listener: Callable[[], object]) -> None:
        self._listeners.append(listener)

    def emit(self) -> None:
        for listener in self._listeners:
            listener()
