"""What a forked child and a spawned one have in common."""

import contextlib
import functools
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from fmdesk.child import wire
from fmdesk.child.keeper import kill
from fmdesk.model.errors import InputError

START_SECONDS = 30
_STOP_SECONDS = 5
_BOOT = Path(wire.__file__).with_name("boot.py")

# Without a fixed hash seed, sets of strings differ from run to run.
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}
_FOR_THE_LOADER = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT")
_FOR_A_SHIM = ("PATH", "HOME", "PYENV_ROOT", "PYENV_VERSION")


def installed_python(version: str) -> str | None:
    """An interpreter of that minor version, if this machine has one and fmdesk runs on another."""
    found = re.match(r"3\.(\d\d)\b", version)
    return _installed(int(found[1])) if found and 11 <= int(found[1]) != sys.version_info.minor else None


@functools.cache
def _installed(minor: int) -> str | None:
    """On the PATH, or where pyenv, uv and the Windows installer put theirs."""
    home, name = Path(os.path.expanduser("~")), f"python3.{minor}"
    # A version manager's shim is there even for a version that it will refuse to start.
    folders = [Path(one) for one in os.get_exec_path() if os.path.isabs(one) and Path(one).name != "shims"]
    patterns = [
        (Path(os.environ.get("PYENV_ROOT") or home / ".pyenv"), f"versions/3.{minor}.*/bin/{name}"),
        (home, f".local/share/uv/python/cpython-3.{minor}.*/bin/{name}"),
        (home, f"AppData/Local/Programs/Python/Python3{minor}/python.exe"),
    ]
    paths = [folder / name for folder in folders]
    paths += [path for root, pattern in patterns for path in sorted(root.glob(pattern), reverse=True)]
    return next((str(path) for path in paths if os.access(path, os.X_OK)), None)


class Interpreter:
    """`role` names the module of fmdesk.child that it serves. `options` are those of boot.py."""

    def __init__(
        self, path: str, role: str, options: Sequence[str] = (), stdin: int = subprocess.PIPE
    ) -> None:
        self._path = path
        self.greeting: wire.Message = {}
        may_be_shim = path != sys.executable
        inherited = _FOR_THE_LOADER + (_FOR_A_SHIM if may_be_shim else ())
        restart = ["restart"] if may_be_shim and os.name == "posix" else []
        try:
            self.process = subprocess.Popen(
                [path, "-S", "-s", str(_BOOT), role, *options, *restart],
                bufsize=0,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={name: os.environ[name] for name in inherited if name in os.environ} | _ENVIRONMENT,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise InputError(path, f"cannot be started: {error.strerror}") from error
        assert self.process.stdout and self.process.stderr
        self.output, self.errors = self.process.stdout, self.process.stderr
        self._complaint = ""

    def await_greeting(self) -> wire.Message:
        if not (self.greeting or self._complaint):
            patience = threading.Timer(START_SECONDS, self.kill)
            patience.start()
            try:
                self._read_greeting()
            finally:
                patience.cancel()
                patience.join()
        if self._complaint:
            raise InputError(self._path, f"cannot run case code: {self._complaint}")
        return self.greeting

    def kill(self) -> None:
        if self.process.returncode is None:
            kill(self.process.pid)

    def stop(self) -> None:
        """Call it after closing whatever the interpreter reads from."""
        try:
            self.process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.kill()
            self.process.wait()
        self.output.close()
        self.errors.close()

    def _read_greeting(self) -> None:
        # A script that starts the interpreter may print something first.
        while line := self.output.readline(4096):
            if facts := line.partition(wire.GREETING)[2]:
                self.greeting = json.loads(facts)
                return
        said = self.errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        self.kill()
        self._complaint = said or "it is not a Python interpreter"


POLL_SECONDS = 0.02
DUMP_SECONDS = 0.25
MOST_DUMP_BYTES = 1 << 16
READ_BYTES = 1 << 16
SPARE_SECONDS = 1.0
"""Processor time beyond the deadline. With it, an allowance is renewed at most once a second."""


class Parent(ABC):
    """The process that ends every child when the application goes."""

    interpreter: Interpreter

    @abstractmethod
    def start_child(self, seconds: float) -> "Process":
        """Raises OSError if this parent has ended."""

    @abstractmethod
    def allow(self, pid: int, seconds: float) -> None:
        """Let a child use this much processor time from now."""

    @abstractmethod
    def close(self) -> None: ...


class Process(ABC):
    def __init__(self, parent: Parent, pid: int, seconds: float) -> None:
        self._parent, self.pid = parent, pid
        self._allowed_until = time.monotonic() + seconds

    def allow_until(self, deadline: float) -> None:
        if deadline > self._allowed_until:
            self._allowed_until = deadline + SPARE_SECONDS
            self._parent.allow(self.pid, self._allowed_until - time.monotonic())

    def interrupt(self) -> None:
        """Make it write where it is, and end."""
        self._parent.allow(self.pid, SPARE_SECONDS)
        with contextlib.suppress(OSError):
            os.kill(self.pid, signal.SIGTERM)

    @abstractmethod
    def write(self, data: memoryview) -> int:
        """Gives how much was taken. Raises TimeoutError after a moment, or OSError if it has ended."""

    @abstractmethod
    def read(self) -> bytes:
        """Empty once it has ended. Raises TimeoutError after a moment."""

    @abstractmethod
    def dump(self) -> bytes:
        """What it wrote as it died."""

    @abstractmethod
    def end(self) -> int | None:
        """Kill and reap it, and give its exit code: a signal is negative. None if it is unknown."""
