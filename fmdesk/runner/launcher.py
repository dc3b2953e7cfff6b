"""The application's end of the warm parent."""

import os
import shutil
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import NamedTuple

from fmdesk.child import wire
from fmdesk.model.errors import FmdeskError, InputError

_BOOT = Path(wire.__file__).with_name("boot.py")
_START_SECONDS = 30

# Without a fixed hash seed, sets of strings differ from run to run.
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}
_INHERITED = ("PATH", "HOME", "LD_LIBRARY_PATH", "PYENV_ROOT", "PYENV_VERSION")


class Protection(NamedTuple):
    confined: bool
    """The kernel keeps case code from files, the network and other processes."""
    summary: str
    details: tuple[str, ...]


class Launcher:
    """Forks children from one warm interpreter, which starts now and restarts if it is lost."""

    def __init__(self, python: str | None = None) -> None:
        if not hasattr(os, "fork"):
            raise FmdeskError("Running a case needs a system with fork, such as Linux or macOS.")
        interpreter = shutil.which(python) if python else sys.executable
        if not interpreter:
            raise InputError(str(python), "no such Python interpreter")
        self._interpreter = interpreter
        self._lock = threading.Lock()
        self._children: set[int] = set()
        self._closed = False
        self.python_version = ""
        self._start()

    def __enter__(self) -> "Launcher":
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.close()

    def recipe(self) -> Callable[[], "Launcher"]:
        """Makes another launcher with the same settings. It can be pickled."""
        return partial(type(self), self._interpreter)

    def protection(self) -> Protection:
        return Protection(False, "Not confined", ())

    def await_ready(self) -> None:
        """Raises InputError if the interpreter cannot run case code."""
        with self._lock:
            self._await_greeting()

    def fork(self, protocol: int, faults: int) -> int:
        with self._lock:
            if self._closed:
                raise FmdeskError("The runner has been shut down.")
            if self.python_version and self._process.poll() is not None:
                self._stop()
                self._start()
            self._await_greeting()
            socket.send_fds(self._control, [wire.ORDER.pack(wire.FORK, 0)], [protocol, faults])
            pid = self._reply()
            self._children.add(pid)
            return pid

    def end(self, pid: int) -> int | None:
        """Kill and reap a child, and give its exit code: a signal is negative. None if it is unknown."""
        with self._lock:
            if pid not in self._children:
                return None
            self._children.remove(pid)
            try:
                self._control.sendall(wire.ORDER.pack(wire.END, pid))
                return self._reply()
            except OSError:
                self._process.kill()
                self._process.wait()
                return None

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._stop()

    def _start(self) -> None:
        self.python_version = ""
        self._control, theirs = socket.socketpair()
        self._control.settimeout(_START_SECONDS)
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        try:
            with theirs:
                self._process = subprocess.Popen(
                    [self._interpreter, "-S", "-s", "-W", "ignore", str(_BOOT)],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                    env=inherited | _ENVIRONMENT,
                    start_new_session=True,
                )
        except OSError as error:
            self._control.close()
            raise InputError(self._interpreter, f"cannot be started: {error.strerror}") from error

    def _await_greeting(self) -> None:
        if self.python_version:
            return
        try:
            self.python_version = self._control.recv(wire.GREETING_SIZE).decode(errors="replace").strip()
        except OSError:
            self.python_version = ""
        if not self.python_version:
            self._process.kill()
            said = self._process.communicate()[1].decode(errors="replace").strip().rpartition("\n")[2]
            raise InputError(
                self._interpreter, f"cannot run case code: {said or 'it is not a Python interpreter'}"
            )

    def _reply(self) -> int:
        data = self._control.recv(wire.REPLY.size)
        if len(data) < wire.REPLY.size:
            raise ConnectionError("the process that starts children has ended")
        number: int = wire.REPLY.unpack(data)[0]
        return number

    def _stop(self) -> None:
        self._control.close()
        self._children.clear()
        try:
            self._process.wait(5)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        if self._process.stderr:
            self._process.stderr.close()
