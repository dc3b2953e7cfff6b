"""Watchers look at the subject while one fixture runs."""

import sys
import types
from collections.abc import Callable
from typing import Any

from .channel import Channel
from .freeze import Freezer
from .program import Namespace, Rewrite


class Watcher:
    """Sees nothing. Subclasses send what they see to the application."""

    rewrite: Rewrite | None = None
    sends_result = False
    """What it sends includes what `solve` returned, unless that is an iterator."""

    def attach(self, subject: Namespace) -> None:
        """The subject is about to be loaded into these globals."""

    def begin(self) -> None:
        """The watched fixture starts."""

    def call(self, function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
        """Make one call of `solve` for the watched fixture."""
        return function(*args, **kwargs)

    def finish(self) -> None:
        """The watched fixture is over."""


class SnapshotWatcher(Watcher):
    """Sends the state as `solve` returns, at full speed: it only notes which frames were opened."""

    sends_result = True

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._subject: Namespace = {}
        self._first: dict[types.CodeType, types.FrameType] = {}
        self._last: dict[types.CodeType, types.FrameType] = {}
        self._snapshot: dict[str, Any] | None = None

    def attach(self, subject: Namespace) -> None:
        self._subject = subject

    def begin(self) -> None:
        sys.settrace(self._note_frame)

    def call(self, function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
        self._first.clear()
        self._last.clear()
        self._snapshot = None
        result = function(*args, **kwargs)
        # A generator has not run yet: its state is taken when the fixture ends.
        if type(result) is not types.GeneratorType:
            sys.settrace(None)
            self._snapshot = self._take([result])
            self.begin()
        return result

    def finish(self) -> None:
        sys.settrace(None)
        self._channel.send("snapshot", **(self._snapshot or self._take([])))

    def _note_frame(self, frame: types.FrameType, event: str, argument: Any) -> None:
        if frame.f_globals is self._subject:
            self._first.setdefault(frame.f_code, frame)
            self._last[frame.f_code] = frame

    def _take(self, result: list[Any]) -> dict[str, Any]:
        freezer = Freezer()
        result = list(map(freezer.freeze, result))  # First, so that it is the last to be cut.
        frames = [
            [
                frame.f_code.co_name,
                frame.f_code.co_filename,
                frame.f_lineno,
                freeze_variables(freezer, dict(frame.f_locals)),
            ]
            for frame in dict.fromkeys([*self._first.values(), *self._last.values()])
            if not frame.f_code.co_name.startswith("<") or frame.f_code.co_name == "<lambda>"
        ]
        return {
            "frames": frames,
            "globals": freeze_variables(freezer, self._subject),
            "result": result,
            "nodes": freezer.nodes,
        }


def freeze_variables(freezer: Freezer, variables: Namespace) -> dict[str, Any]:
    return {
        name: freezer.freeze(value) for name, value in variables.items() if not name.startswith(("__", "."))
    }
