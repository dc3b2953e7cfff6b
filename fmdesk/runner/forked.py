"""The application's end of the warm parent, and of the children that it forks."""

import contextlib
import os
import select
import socket
import struct
import threading
import time
from collections.abc import Sequence

from fmdesk.child import wire
from fmdesk.runner.process import (
    DUMP_SECONDS,
    MOST_DUMP_BYTES,
    POLL_SECONDS,
    READ_BYTES,
    START_SECONDS,
    Interpreter,
    Parent,
    Process,
)

_POLL_TIME = struct.pack("ll", 0, int(POLL_SECONDS * 1e6))


class WarmParent(Parent):
    def __init__(self, path: str, options: Sequence[str]) -> None:
        self._lock = threading.Lock()
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self.interpreter = Interpreter(path, "warm", options, theirs.fileno())
            self._control = ours.dup()
        self._control.settimeout(START_SECONDS)

    def start_child(self, seconds: float) -> Process:
        return _Forked(self, seconds)

    def fork(self, protocol: int, faults: int, seconds: float) -> int:
        with self._lock:
            socket.send_fds(self._control, [wire.ORDER.pack(wire.FORK, 0, seconds)], [protocol, faults])
            return self._reply()

    def allow(self, pid: int, seconds: float) -> None:
        with self._lock, contextlib.suppress(OSError):
            self._control.sendall(wire.ORDER.pack(wire.ALLOW, pid, seconds))

    def end(self, pid: int) -> int | None:
        with self._lock:
            try:
                self._control.sendall(wire.ORDER.pack(wire.END, pid, 0))
                return self._reply()
            except OSError:
                self.interpreter.kill()
                self.interpreter.process.wait()
                return None

    def close(self) -> None:
        with self._lock:
            self._control.close()
            self.interpreter.stop()

    def _reply(self) -> int:
        data = self._control.recv(wire.REPLY.size)
        if len(data) < wire.REPLY.size:
            raise ConnectionError("the process that starts children has ended")
        number: int = wire.REPLY.unpack(data)[0]
        return number


class _Forked(Process):
    _parent: WarmParent

    def __init__(self, parent: WarmParent, seconds: float) -> None:
        self._socket, protocol = socket.socketpair()
        # A socket would take only a few hundred small writes, and a deep stack's dump would then block.
        self._faults, faults = os.pipe()
        # With Python's own timeout, each read and write would wait for the GIL twice.
        for timeout in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            self._socket.setsockopt(socket.SOL_SOCKET, timeout, _POLL_TIME)
        try:
            with protocol:
                super().__init__(parent, parent.fork(protocol.fileno(), faults, seconds), seconds)
        except BaseException:
            self._close()
            raise
        finally:
            os.close(faults)

    def write(self, data: memoryview) -> int:
        try:
            return self._socket.send(data[:READ_BYTES])  # The timeout starts again for each piece.
        except BlockingIOError:
            raise TimeoutError from None

    def read(self) -> bytes:
        try:
            return self._socket.recv(READ_BYTES)
        except BlockingIOError:
            raise TimeoutError from None
        except ConnectionError:
            return b""

    def dump(self) -> bytes:
        dump, deadline = b"", time.monotonic() + DUMP_SECONDS
        waiting = select.poll()
        waiting.register(self._faults, select.POLLIN)
        while len(dump) < MOST_DUMP_BYTES and waiting.poll(1000 * max(0, deadline - time.monotonic())):
            if not (data := os.read(self._faults, MOST_DUMP_BYTES)):
                break
            dump += data
        return dump

    def end(self) -> int | None:
        code = self._parent.end(self.pid)
        self._close()
        return code

    def _close(self) -> None:
        self._socket.close()
        os.close(self._faults)
