"""One child process: talk to it, time it, end it, and say in words how it ended."""

import contextlib
import re
import signal
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from types import TracebackType
from typing import Self

from fmdesk.child import scratch
from fmdesk.child.wire import LENGTH, Message, pack
from fmdesk.model.cancellation import Cancelled
from fmdesk.model.outcome import Failure, Status
from fmdesk.runner import messages
from fmdesk.runner.decode import MALFORMED
from fmdesk.runner.launcher import Launcher
from fmdesk.runner.pool import Context
from fmdesk.runner.process import SPARE_SECONDS

MOST_OUTPUT = 1 << 17
_PARSING_SECONDS = 5
"""Past the deadline, for a long message that arrived in time."""
_SCRATCH_SECONDS = 0.25
_IN_SCRATCH = re.compile(r'(?<=File ")[^"]*[/\\]run[0-9]{10}[/\\]project[/\\]')
_MOST_FRAMES, _MOST_CHARACTERS = 100, 20_000
_DUMPED_FRAME = re.compile(r'File "((?![A-Za-z]:\\)[^"/<][^"]{0,500})", line ([0-9]{1,9}) in (.{0,500})')


class ChildLost(Exception):
    """The child hung, ran out of memory or died."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Child:
    def __init__(
        self, context: Context, launcher: Launcher, request: Message, sources: Mapping[str, str]
    ) -> None:
        """Make it inside `Context.room`. `sources` are by file name, to quote in a traceback."""
        self.context = context
        self._sources = sources
        self._buffer = bytearray()
        self._latest = b""
        self.launcher = launcher
        context.pool.make_way(self.launcher)
        self._process = self.launcher.start(context.seconds + SPARE_SECONDS)
        self._closed = False
        self._next_look = time.monotonic() + _SCRATCH_SECONDS
        try:
            self.send(request | {"megabytes": context.megabytes})
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.close()

    def close(self) -> int | None:
        closed, self._closed = self._closed, True
        return None if closed else self.launcher.end(self._process)

    def send(self, message: Message | bytes) -> None:
        data = memoryview(message if isinstance(message, bytes) else pack(message))
        deadline = self.context.deadline()
        while data and not self._closed:
            self._keep_waiting(deadline)
            try:
                data = data[self._process.write(data) :]
            except TimeoutError:
                continue
            except OSError:
                return  # What it said before it ended is still there to receive.

    def receive(self, deadline: float) -> Message:
        """The next message, with its `size` in bytes."""
        self._keep_waiting(deadline)
        size = LENGTH.unpack(self._read(LENGTH.size, deadline))[0]
        if size > messages.MOST_MESSAGE_BYTES:
            raise _garbled(messages.TOO_LARGE)
        body = self._latest = self._read(size, deadline)
        try:
            message = messages.parse(body, partial(self._keep_parsing, deadline + _PARSING_SECONDS))
        except messages.Excessive as error:
            raise _garbled(str(error)) from None
        except (ValueError, RecursionError):
            message = None
        if not isinstance(message, dict) or not isinstance(message.get("t"), str):
            raise _garbled()
        if message["t"] == "memory":
            summary = f"It ran out of memory: the limit is {self.context.megabytes} MB"
            raise ChildLost(Failure(Status.MEMORY, summary, _text(message, "traceback")))
        if message["t"] == "refused":
            summary = "The program's process could not be confined"
            raise ChildLost(Failure(Status.CRASHED, summary, _text(message, "reason")))
        message["size"] = size
        return message

    def ask(
        self, message: Message | bytes, deadline: float, overhear: Callable[[Message], None] = lambda _: None
    ) -> Message:
        """Send a request and wait for its reply. Whatever comes in between goes to `overhear`."""
        self.send(message)
        while (answer := self.receive(deadline))["t"] != "reply":
            overhear(answer)
        return answer

    def verbatim(self) -> bytes:
        """The message that was last received, to pass to another child."""
        return LENGTH.pack(len(self._latest)) + self._latest

    @contextlib.contextmanager
    def distrusted(self) -> Iterator[None]:
        """Read the child's messages inside this: one of the wrong shape counts as a crash."""
        try:
            yield
        except MALFORMED as error:
            raise _garbled() from error

    def _read(self, size: int, deadline: float) -> bytes:
        while len(self._buffer) < size:
            self._keep_waiting(deadline)
            try:
                data = b"" if self._closed else self._process.read()
            except TimeoutError:
                continue
            if not data:
                raise self._died()
            self._buffer += data
        data = bytes(self._buffer[:size])
        del self._buffer[:size]
        return data

    def _keep_waiting(self, deadline: float) -> None:
        if self.context.cancel.is_set():  # Without giving way, since the child's clock is running.
            raise Cancelled
        if self._closed:
            return
        if time.monotonic() > deadline:
            self._process.interrupt()
            summary = f"It was still running after {self.context.seconds:g} s"
            raise ChildLost(Failure(Status.TIMEOUT, summary, self._where()))
        if time.monotonic() > self._next_look:
            if self.launcher.is_overfull(self._process):
                limit = f"{scratch.MOST_BYTES >> 20} MB in {scratch.MOST_FILES:,} files"
                raise ChildLost(Failure(Status.MEMORY, f"It filled its scratch folder: the limit is {limit}"))
            self._next_look = time.monotonic() + _SCRATCH_SECONDS
        self._process.allow_until(deadline)

    def _keep_parsing(self, deadline: float) -> None:
        self.context.stop_if_cancelled()
        if time.monotonic() > deadline:
            raise _garbled(messages.TOO_LARGE)

    def _died(self) -> ChildLost:
        where = self._where()
        code = self.close()
        if code is None:
            how = "was lost"
        elif code < 0:
            how = f"was ended by signal {-code} ({signal.strsignal(-code)})"
        else:
            how = f"exited with code {code}"
        return ChildLost(Failure(Status.CRASHED, f"The program's process {how}", where))

    def _where(self) -> str:
        """The child's last stack, from the dump that a fatal signal makes it write."""
        dump = _IN_SCRATCH.sub("", self._process.dump().decode(errors="replace"))
        dumped = _DUMPED_FRAME.findall(dump)[:_MOST_FRAMES]
        lines = {name: self._sources.get(name, "").split("\n") for name in {frame[0] for frame in dumped}}
        frames = []
        for filename, line, function in reversed(dumped):
            text = "".join(lines[filename][int(line) - 1 : int(line)])
            frames.append(f'  File "{filename}", line {line}, in {function}\n    {text.strip()[:300]}\n')
        return "Stopped at (most recent call last):\n" + "".join(frames) if frames else ""


def _text(message: Message, key: str) -> str:
    text = message.get(key)
    return text[-_MOST_CHARACTERS:] if isinstance(text, str) else ""


def _garbled(what: str = "something unreadable") -> ChildLost:
    return ChildLost(Failure(Status.CRASHED, f"The program's process sent {what}"))
