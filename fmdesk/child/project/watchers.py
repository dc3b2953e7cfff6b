"""Looks inside a project's tests: which functions they run, one call's values, or every step.

A *call* here is one that a test makes into the project's source, with all that happens beneath it.
"""

import ast
import inspect
import opcode
import sys
import threading
import types
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from ..freeze import Freezer
from ..observers import frozen_state
from ..recording.recorder import Recorder
from ..wire import Channel, Message
from .code import Checkout, Edit, Function

_LAZY = inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR | inspect.CO_COROUTINE
_MOST_YIELDED = 1_000_000


class Watcher:
    """Sees nothing. The request's `tests` say what to look for in each test that is watched."""

    def __init__(self, channel: Channel, checkout: Checkout, options: Message) -> None:
        self.channel, self.checkout, self.options = channel, checkout, options
        self.edits: dict[str, Edit] = {}

    def start(self, wanted: Any) -> None:
        """A test is about to be set up."""

    def stop(self, label: str) -> None:
        """It has been torn down: send what was seen."""


class _CallWatcher(Watcher):
    """Runs at nearly full speed, since it hears of no lines."""

    def start(self, wanted: Any) -> None:
        self._sources = set(self.options["sources"])
        self._files: dict[types.CodeType, str | None] = {}
        self._counts: Counter[str] = Counter()
        self._lazy: dict[types.FrameType, tuple[str, int]] = {}
        self._call: tuple[str, int] | None = None
        """The one that is running: its function, and how many calls of that there have been."""
        sys.settrace(self._enter)

    def stop(self, label: str) -> None:
        sys.settrace(None)

    def begun(self, call: tuple[str, int], frame: types.FrameType) -> None:
        """A generator begins once, however often it is resumed."""

    def entered(self, call: tuple[str, int], frame: types.FrameType, file: str) -> None:
        """For each frame of the project's source."""

    def left(self, call: tuple[str, int], frame: types.FrameType, how: str, value: Any) -> None:
        """`how` is the name of the last instruction."""

    def file_of(self, code: types.CodeType) -> str | None:
        if code not in self._files:
            self._files[code] = self.checkout.name_of(code.co_filename)
        return self._files[code]

    def _enter(self, frame: types.FrameType, event: str, argument: Any) -> Any:
        code = frame.f_code
        file = self.file_of(code)
        if file is None or file not in self._sources:
            return None
        if self._call:
            return self.entered(self._call, frame, file)
        self._call = self._lazy.get(frame)
        if self._call is None:
            self._counts[code.co_qualname] += 1
            self._call = code.co_qualname, self._counts[code.co_qualname]
            if code.co_flags & _LAZY:
                self._lazy[frame] = self._call
            self.begun(self._call, frame)
        self.entered(self._call, frame, file)
        frame.f_trace_lines = False
        return self._leave

    def _leave(self, frame: types.FrameType, event: str, value: Any) -> Any:
        if event == "return" and self._call:
            call, self._call = self._call, None
            self.left(call, frame, opcode.opname[frame.f_code.co_code[frame.f_lasti]], value)
        return self._leave


class Survey(_CallWatcher):
    """Sends the functions that ran, and the call that is most worth a picture.

    That is the last to run a function that the fix changes, or else the one that does the most.
    """

    def start(self, wanted: Any) -> None:
        self._work: Counter[tuple[str, int]] = Counter()
        self._is_changed: dict[types.CodeType, bool] = {}
        self._reaching: tuple[str, int] | None = None
        super().start(wanted)
        threading.settrace(self._note)

    def _note(self, frame: types.FrameType, event: str, argument: Any) -> None:
        self.file_of(frame.f_code)

    def entered(self, call: tuple[str, int], frame: types.FrameType, file: str) -> None:
        if call[0].endswith(">"):
            return  # An import, or a lambda.
        code = frame.f_code
        if code not in self._is_changed:
            lines = [code.co_firstlineno, *(line for _, _, line in code.co_lines() if line)]
            changed = self.options["changed"].get(file, ())
            self._is_changed[code] = any(min(lines) <= line <= max(lines) for line in changed)
        self._work[call] += 1
        if self._is_changed[code]:
            self._reaching = call

    def stop(self, label: str) -> None:
        super().stop(label)
        threading.settrace(None)
        busiest = max(reversed(self._work), key=self._work.__getitem__, default=None)
        functions = [[file, code.co_firstlineno] for code, file in list(self._files.items()) if file]
        self.channel.send("survey", label=label, functions=functions, call=self._reaching or busiest)


class Snapshots(_CallWatcher):
    """Sends one call's arguments, and the state as it ends.

    The result of a generator is all that it yields, and that of a method which returns None is its object.
    """

    def start(self, wanted: Any) -> None:
        self._wanted = tuple(wanted)
        self._first: dict[types.CodeType, types.FrameType] = {}
        self._last: dict[types.CodeType, types.FrameType] = {}
        self._yielded: list[Any] = []
        self._seen: Message = {}
        super().start(wanted)

    def begun(self, call: tuple[str, int], frame: types.FrameType) -> None:
        if call == self._wanted:
            freezer, (names, spread, keywords, values) = Freezer(packs=True), inspect.getargvalues(frame)
            names += [name for name in (spread, keywords) if name and values[name]]
            arguments = [[name, freezer.freeze(values[name]), False] for name in names]
            self._seen["call"] = {"arguments": arguments, "nodes": freezer.nodes}

    def entered(self, call: tuple[str, int], frame: types.FrameType, file: str) -> None:
        if call == self._wanted:
            self._first.setdefault(frame.f_code, frame)
            self._last[frame.f_code] = frame

    def left(self, call: tuple[str, int], frame: types.FrameType, how: str, value: Any) -> None:
        if call != self._wanted:
            return
        is_generator = frame.f_code.co_flags & inspect.CO_GENERATOR
        if frame.f_code.co_flags & _LAZY and how in ("YIELD_VALUE", "RESUME"):
            self._yielded += [value] * bool(is_generator and len(self._yielded) < _MOST_YIELDED)
        else:
            value = frame.f_locals.get("self") if value is None and frame.f_code.co_argcount else value
            self._take([self._yielded if is_generator else value] if how.startswith("RETURN") else [])

    def stop(self, label: str) -> None:
        super().stop(label)
        if "state" not in self._seen:
            self._take([self._yielded] if self._yielded else [])
        self.channel.send("snapshot", label=label, **self._seen)

    def _take(self, result: list[Any]) -> None:
        frames = list(dict.fromkeys([*self._first.values(), *self._last.values()]))
        shown = _data((frame.f_globals, frame.f_code.co_names) for frame in frames)
        self._seen["state"] = frozen_state(frames, shown, result, lambda code: self.file_of(code) or "")


class Steps(Watcher):
    """Records a test. Only the `functions` that it runs are rewritten: the rest of a project may be large."""

    def __init__(self, channel: Channel, checkout: Checkout, options: Message) -> None:
        super().__init__(channel, checkout, options)
        self._read: dict[str, list[str]] = {}
        self._recorder = Recorder(channel, options)
        self._recorder.attach({}, ())
        self._recorder.subjects_globals = self._globals  # type: ignore[method-assign]
        self.edits = dict.fromkeys(options["functions"], self._rewrite)

    def start(self, wanted: Any) -> None:
        self._recorder.start()

    def stop(self, label: str) -> None:
        self._recorder.stop()

    def _rewrite(self, file: str, holder: ast.AST) -> None:
        assert self._recorder.rewrite
        for _, block in ast.iter_fields(holder):
            for at, node in enumerate(block if isinstance(block, list) else ()):
                if isinstance(node, Function):
                    first = min(one.lineno for one in (node, *node.decorator_list))
                    wanted = self.options["functions"][file]
                    if wanted is None or any(first <= line <= (node.end_lineno or 0) for line in wanted):
                        names = (one.id for one in ast.walk(node) if isinstance(one, ast.Name))
                        self._read.setdefault(file, []).extend(names)
                        (block[at],) = self._recorder.rewrite(node, file)
                elif isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case):
                    self._rewrite(file, node)

    def _globals(self) -> dict[str, Any]:
        modules = (vars(one) for one in list(sys.modules.values()) if type(one) is types.ModuleType)
        files = ((one, self.checkout.name_of(str(one.get("__file__")))) for one in modules)
        return _data((module, self._read[file]) for module, file in files if file in self._read)


def _data(uses: Iterable[tuple[dict[str, Any], Collection[str]]]) -> dict[str, Any]:
    """Of the globals that some code names, those that are no function, class or module."""
    named = {name: module[name] for module, names in uses for name in names if name in module}
    return {
        name: value
        for name, value in named.items()
        if not (name.startswith(("__", "@")) or callable(value) or isinstance(value, types.ModuleType))
    }


WATCHERS: dict[str, type[Watcher]] = {"survey": Survey, "snapshot": Snapshots, "record": Steps}
