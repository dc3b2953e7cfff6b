"""Children that are each a new interpreter, for any system: no fork, no sockets, no passing of descriptors.

A pipe cannot be given a timeout on Windows, so a thread attends to each one.
"""

import contextlib
import queue
import threading
from collections.abc import Sequence

from fmdesk.child import wire
from fmdesk.runner.process import (
    DUMP_SECONDS,
    MOST_DUMP_BYTES,
    POLL_SECONDS,
    READ_BYTES,
    Interpreter,
    Parent,
    Process,
)

_QUEUED = 8


class Keeper(Parent):
    def __init__(self, path: str, options: Sequence[str]) -> None:
        self._path, self._options = path, options
        self._lock = threading.Lock()
        self.interpreter = Interpreter(path, "keeper")
        assert self.interpreter.process.stdin
        self._orders = self.interpreter.process.stdin

    def start_child(self, seconds: float) -> Process:
        started = Interpreter(self._path, "worker", self._options)
        try:
            # Until it is sent a request, a child ends by itself when the application does.
            started.await_greeting()
            self._order(wire.ALLOW, started.process.pid, seconds)
        except BaseException:
            started.kill()
            started.process.communicate()
            raise
        return _Spawned(self, started, seconds)

    def allow(self, pid: int, seconds: float) -> None:
        with contextlib.suppress(OSError):
            self._order(wire.ALLOW, pid, seconds)

    def forget(self, pid: int) -> None:
        with contextlib.suppress(OSError):
            self._order(wire.END, pid, 0)

    def close(self) -> None:
        with self._lock:
            self._orders.close()
            self.interpreter.stop()

    def _order(self, action: int, pid: int, seconds: float) -> None:
        with self._lock:
            if self._orders.closed:
                raise BrokenPipeError("the process that ends children has ended")
            self._orders.write(wire.ORDER.pack(action, pid, seconds))


class _Spawned(Process):
    _parent: Keeper

    def __init__(self, keeper: Keeper, interpreter: Interpreter, seconds: float) -> None:
        super().__init__(keeper, interpreter.process.pid, seconds)
        self._interpreter = interpreter
        self._outbox: queue.Queue[memoryview | None] = queue.Queue(_QUEUED)
        self._inbox: queue.Queue[bytes] = queue.Queue(_QUEUED)
        self._dump = b""
        self._ended = False
        self._threads = [
            threading.Thread(target=attend, name="child's pipe", daemon=True)
            for attend in (self._feed, self._listen, self._collect_dump)
        ]
        for thread in self._threads:
            thread.start()

    def write(self, data: memoryview) -> int:
        if not self._threads[0].is_alive():
            raise BrokenPipeError
        try:
            self._outbox.put(data, timeout=POLL_SECONDS)
        except queue.Full:
            raise TimeoutError from None
        return len(data)

    def read(self) -> bytes:
        try:
            return self._inbox.get(timeout=POLL_SECONDS)
        except queue.Empty:
            raise TimeoutError from None

    def dump(self) -> bytes:
        self._threads[2].join(DUMP_SECONDS)
        return self._dump

    def end(self) -> int | None:
        self._ended = True
        self._interpreter.kill()
        # Before it is reaped, since its id is then free for another process.
        self._parent.forget(self.pid)
        code = self._interpreter.process.wait()
        with contextlib.suppress(queue.Full):
            self._outbox.put_nowait(None)
        for thread in self._threads:
            thread.join(DUMP_SECONDS)
        return code

    def _feed(self) -> None:
        assert self._interpreter.process.stdin
        with contextlib.suppress(OSError), self._interpreter.process.stdin as pipe:
            while data := self._outbox.get():
                while data:
                    data = data[pipe.write(data) :]

    def _listen(self) -> None:
        with contextlib.suppress(OSError), self._interpreter.output as pipe:
            while not self._ended and (data := pipe.read(READ_BYTES)):
                self._deliver(data)
        self._deliver(b"")

    def _deliver(self, data: bytes) -> None:
        while not self._ended:
            with contextlib.suppress(queue.Full):
                return self._inbox.put(data, timeout=POLL_SECONDS)
        return None

    def _collect_dump(self) -> None:
        with contextlib.suppress(OSError), self._interpreter.errors as pipe:
            while len(self._dump) < MOST_DUMP_BYTES and (data := pipe.read(MOST_DUMP_BYTES)):
                self._dump += data
