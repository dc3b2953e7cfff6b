"""The observers that send the application a run's results, and snapshots of its values."""

import sys
import types
from collections import deque
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from .freeze import Freezer, frozen_call
from .harness import Fixture, Observer
from .hooks import MISSING
from .layout import static_variables
from .output import Output
from .program import Namespace
from .wire import Channel, Message

_MOST_CALLS_SENT, _MOST_CALLS_AHEAD = 20, 10_000


class _Call(NamedTuple):
    number: int
    frozen: Message | None
    result: Any = MISSING


class Results(Observer):
    """Sends each fixture as it ends. `detailed` adds its values and output, and `inputs` its arguments."""

    def __init__(self, channel: Channel, output: Output, detailed: bool, inputs: bool) -> None:
        self._channel, self._detailed, self._inputs = channel, detailed, inputs
        output.is_heard = detailed

    def attach(self, namespace: Namespace, hidden: Collection[str]) -> None:
        self._channel.send("begin")
        self._calls: deque[_Call] = deque(maxlen=_MOST_CALLS_AHEAD)
        self._count = 0

    def begin(self, index: int) -> None:
        if not index:
            self._channel.send("driving")

    def before_call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> None:
        self._count += 1
        if self._inputs:
            self._calls.append(_Call(self._count, frozen_call(function, args, kwargs)))

    def after_call(self, result: Any) -> None:
        if self._calls:
            self._calls[-1] = self._calls[-1]._replace(result=result)

    def end(self, index: int, fixture: Fixture) -> None:
        details = self._own_calls(fixture) if self._inputs else {}
        if self._detailed:
            freezer = Freezer(packs=True)
            values = {"expected": fixture.expected, "actual": fixture.actual}
            frozen = {name: freezer.freeze(value) for name, value in values.items() if value is not MISSING}
            details |= {"values": frozen, "nodes": freezer.nodes}
        self._channel.send(
            "check", label=fixture.label, passed=fixture.passed, failure=fixture.failure, **details
        )

    def _own_calls(self, fixture: Fixture) -> Message:
        """Those since the last fixture. But a script may make many calls first, and then check each."""
        calls = self._calls
        while fixture.calls and len(calls) > fixture.calls:
            calls.popleft()
        if (
            calls
            and fixture.called_ahead
            and fixture.calls != 1
            and calls[0].result is fixture.actual is not MISSING
        ):
            call = calls.popleft()
            return {"calls": [call.frozen], "call": call.number}
        own = [call.frozen for call in calls][-_MOST_CALLS_SENT:] if fixture.calls else []
        calls.clear()
        return {"calls": own}


class Watcher(Observer):
    """Looks inside the subject during one `fixture`, or the `call` so numbered, or else in those `among`."""

    def __init__(self, channel: Channel, options: Message) -> None:
        self.channel, self.options = channel, options
        self._fixture: int | None = options.get("fixture")
        self._call: int | None = options.get("call")
        self._among = range(*options.get("among", (0, sys.maxsize)))
        self._watching = False

    def start(self) -> None:
        """What is to be watched starts."""

    def watch_call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        return function(*args, **kwargs)

    def stop(self) -> None:
        """It is over: send what was seen."""

    def attach(self, namespace: Namespace, hidden: Collection[str]) -> None:
        self.namespace, self._hidden, self._count = namespace, hidden, 0

    def subjects_globals(self) -> Namespace:
        items = list(self.namespace.items())
        shown = {name: one for name, one in items if not (name in self._hidden or str(name).startswith("__"))}
        for owner in list(shown.values()):
            shown |= static_variables(owner)[1]
        return shown

    def begin(self, index: int) -> None:
        if self._call is None and self._fixture in (None, index) and index in self._among:
            self._watching = True
            self.start()

    def before_call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> None:
        self._count += 1
        if self._count == self._call:
            self._watching = True
            self.start()

    def call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        return self.watch_call(function, args, kwargs) if self._watching else function(*args, **kwargs)

    def after_call(self, result: Any) -> None:
        if self._count == self._call:
            self.finish()

    def end(self, index: int, fixture: Fixture) -> None:
        self.finish(is_last=index + 1 == self._among.stop)

    def finish(self, is_last: bool = False) -> None:
        if self._watching:
            self._watching = False
            self.stop()
            if is_last or self._fixture is not None:
                self.channel.send("watched")
                self.channel.receive()  # Nothing comes: the application ends this process.


class Snapshots(Watcher):
    """Sends the state as `solve` returns, at full speed: it only notes which frames were opened."""

    def start(self) -> None:
        self._first: dict[types.CodeType, types.FrameType] = {}
        self._last: dict[types.CodeType, types.FrameType] = {}
        self._snapshot: Message | None = None

    def watch_call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        self.start()
        sys.settrace(self._note_frame)
        result = function(*args, **kwargs)
        # A generator has not run yet: its state is taken when the fixture ends.
        if type(result) not in (types.GeneratorType, types.CoroutineType):
            sys.settrace(None)
            self._snapshot = self._take([result])
        return result

    def stop(self) -> None:
        sys.settrace(None)
        self.channel.send("snapshot", **(self._snapshot or self._take([])))

    def _note_frame(self, frame: types.FrameType, event: str, argument: Any) -> None:
        if frame.f_globals is self.namespace:
            self._first.setdefault(frame.f_code, frame)
            self._last[frame.f_code] = frame

    def _take(self, result: list[Any]) -> Message:
        frames = dict.fromkeys([*self._first.values(), *self._last.values()])
        own = [one for one in frames if one.f_code.co_qualname.partition(".")[0] not in self._hidden]
        return frozen_state(own, self.subjects_globals(), result, lambda code: code.co_filename)


def frozen_state(
    frames: list[types.FrameType],
    shown: Namespace,
    result: list[Any],
    file_of: Callable[[types.CodeType], str],
) -> Message:
    """`shown` are the globals, and `result` is empty if there is none."""
    freezer = Freezer(packs=True)

    def frozen(variables: Namespace) -> Message:
        named = ((name, one) for name, one in variables.items() if type(name) is str and name[:1] != ".")
        return {name: freezer.freeze(one) for name, one in named}

    result = list(map(freezer.freeze, result))  # First, so that it is the last to be cut.
    rows = [
        [code.co_name, file_of(code), frame.f_lineno, frozen(dict(frame.f_locals))]
        for frame in frames
        if not (code := frame.f_code).co_name.startswith("<") or code.co_name == "<lambda>"
    ]
    return {"frames": rows, "globals": frozen(shown), "result": result, "nodes": freezer.nodes}
