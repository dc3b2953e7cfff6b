"""The rights that a child gives up on Linux. All is prepared once, in the warm parent."""

import contextlib
import mimetypes
import os
import signal
import socket
import struct
from collections.abc import Callable, Iterator

from . import denial, libc
from .landlock import Ruleset
from .readable import module_folders, readable_paths
from .seccomp import Filter

_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE, _PR_SET_NO_NEW_PRIVS = 1, 4, 38
_OWN_CAPABILITIES, _NONE = struct.pack("=Ii", 0x20080522, 0), bytes(24)


class Unavailable(Exception):
    """Says why, as a sentence without its full stop."""


def die_with_parent() -> None:
    libc.prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


class Confinement:
    """Raises Unavailable unless a trial child was confined by it."""

    def __init__(self, library_path: str) -> None:
        with _step("Landlock"):
            self._ruleset = Ruleset(readable_paths(library_path), module_folders())
        with _step("seccomp"):
            self._filter = Filter()
        self.landlock_version = self._ruleset.version
        self._try()
        denial.explain_from_now_on()
        # It would find these files, and then fail to read them. Its own table is enough.
        mimetypes.knownfiles.clear()

    def enforce(self) -> None:
        with _step("Giving up privileges"):
            libc.prctl(_PR_SET_NO_NEW_PRIVS, 1)
            # Or a crash could start the system's crash reporter, which writes files.
            libc.prctl(_PR_SET_DUMPABLE, 0)
            libc.call("capset", _OWN_CAPABILITIES, _NONE)
        with _step("Landlock"):
            self._ruleset.enforce()
        with _step("seccomp"):
            self._filter.enforce()

    def _try(self) -> None:
        reading, writing = os.pipe()
        pid = os.fork()
        if pid == 0:
            try:
                self.enforce()
                _check()
                os._exit(0)
            except Unavailable as error:
                os.write(writing, str(error).encode())
            finally:
                os._exit(1)
        os.close(writing)
        with open(reading, "rb") as pipe:
            reason = pipe.read().decode()
        if os.waitpid(pid, 0)[1]:
            raise Unavailable(reason or "A trial process did not survive being confined")


@contextlib.contextmanager
def _step(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(f"{name} does not work on this system ({error.strerror})") from error


def _check() -> None:
    if not _may(lambda: os.open(contextlib.__file__, os.O_RDONLY)):
        raise Unavailable("A confined process could not read this interpreter's library")
    if _may(lambda: os.open(__file__, os.O_RDONLY)) or _may(lambda: socket.socket(socket.AF_UNIX)):
        raise Unavailable("The kernel accepted the rules, but did not enforce them")


def _may(action: Callable[[], object]) -> bool:
    try:
        action()
    except PermissionError:
        return False
    return True
