"""The rights that a child gives up on Linux. All is prepared once, in the warm parent."""

import contextlib
import mimetypes
import os
import resource
import signal
import socket
import stat
import struct
import sys
from collections.abc import Callable, Iterable, Iterator

from . import failure, libc, scratch
from .seccomp import CHANGING_MODES, WRITING_FILES, Filter

_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE, _PR_SET_NO_NEW_PRIVS = 1, 4, 38
_OWN_CAPABILITIES, _NONE = struct.pack("=Ii", 0x20080522, 0), bytes(24)


class Unavailable(Exception):
    """Says why, as a sentence without its full stop."""


def die_with_parent() -> None:
    libc.prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


class Confinement:
    """Raises Unavailable unless a trial child was confined by it."""

    def __init__(self, library_path: str, packages: list[str]) -> None:
        self._paths = [*readable_paths(library_path), *_installed(packages)], module_folders()
        self._mounts = bool(scratch.root) and not _complaint(lambda: scratch.mount(scratch.root))
        with _step("Landlock"):
            self._ruleset = Ruleset(*self._paths)
        with _step("seccomp"):
            more = WRITING_FILES | (CHANGING_MODES if self._mounts else {})
            self._filter = Filter(more if scratch.root else {})
        self.landlock_version = self._ruleset.version
        if complaint := _complaint(self.enforce, _check):
            raise Unavailable(complaint)
        failure.explain_denials_from_now_on()
        # It would find these files, and then fail to read them. Its own table is enough.
        mimetypes.knownfiles.clear()

    def make_scratch(self) -> None:
        """In a child, before `enforce`. It needs rules of its own, since its siblings share the others."""
        folder = scratch.own_folder()
        if self._mounts:
            scratch.mount(folder)
        resource.setrlimit(resource.RLIMIT_FSIZE, (scratch.MOST_BYTES, scratch.MOST_BYTES))
        self._ruleset.close()
        self._ruleset = Ruleset([*self._paths[0], "/dev/urandom"], self._paths[1], [folder, os.devnull])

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


def _complaint(*steps: Callable[[], None]) -> str:
    """What goes wrong when a trial process takes these steps, if anything."""
    reading, writing = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            for step in steps:
                step()
            os._exit(0)
        except Unavailable as error:
            os.write(writing, str(error).encode())
        finally:
            os._exit(1)
    os.close(writing)
    with open(reading, "rb") as pipe:
        reason = pipe.read().decode()
    return (reason or "A trial process did not survive being confined") if os.waitpid(pid, 0)[1] else ""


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


_CREATE, _ADD_RULE, _RESTRICT = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_WRITE_FILE, _READ_FILE, _READ_FOLDER = 1 << 1, 1 << 2, 1 << 3
_NEVER = 1 << 0 | 1 << 6 | 1 << 9 | 1 << 11 | 1 << 15
"""To run a program, to make a socket, and to make or control a device."""
_FILE_RIGHTS = {1: 13, 2: 14, 3: 15, 4: 15}
"""How many each version has. Later ones have at least 16."""


class Ruleset:
    def __init__(
        self, readable: Iterable[str], listable: Iterable[str], writable: Iterable[str] = ()
    ) -> None:
        self.version = libc.call("syscall", _CREATE, 0, 0, _ASK_VERSION)
        files = (1 << _FILE_RIGHTS.get(self.version, 16)) - 1
        ports, scopes = (0b11 if self.version >= since else 0 for since in (4, 6))
        handled = struct.pack("=QQQ", files, ports, scopes)
        self._descriptor = libc.call("syscall", _CREATE, handled, len(handled), 0)
        for path in readable:
            self._allow(path, _READ_FILE | _READ_FOLDER, _READ_FILE)
        for path in listable:
            self._allow(path, _READ_FOLDER, _READ_FILE)
        for path in writable:
            self._allow(path, files & ~_NEVER, _READ_FILE | _WRITE_FILE)

    def enforce(self) -> None:
        libc.call("syscall", _RESTRICT, self._descriptor, 0)
        self.close()

    def close(self) -> None:
        os.close(self._descriptor)

    def _allow(self, path: str, rights: int, rights_of_a_file: int) -> None:
        try:
            target = os.open(path, os.O_PATH)
        except OSError:
            return
        try:
            if not stat.S_ISDIR(os.fstat(target).st_mode):
                rights = rights_of_a_file
            rule = struct.pack("=Qi", rights, target)
            libc.call("syscall", _ADD_RULE, self._descriptor, _PATH_BENEATH, rule, 0)
        finally:
            os.close(target)


_LOADER_FILES = ("/etc/ld.so.cache", f"/etc/ld-musl-{os.uname().machine}.path")
_TIME_ZONES = ("/etc/localtime", "/usr/share/zoneinfo", "/usr/lib/zoneinfo", "/usr/share/lib/zoneinfo")
_BESIDE_MODULES = ("__pycache__", "_sysconfigdata")
_PLUGINS = ("gconv", "ossl-modules")


def module_folders() -> list[str]:
    """Importing has to list these."""
    return [entry for entry in sys.path if os.path.isdir(entry)]


def readable_paths(library_path: str) -> Iterator[str]:
    """`library_path` is the LD_LIBRARY_PATH that this interpreter was started with.

    A prefix such as /usr, or a library folder, may also hold installed packages, a checkout or a home. So
    files are picked out by name, and only folders with a single purpose are granted whole.
    """
    yield from (*_LOADER_FILES, *_TIME_ZONES, os.path.join(sys.base_prefix, "share", "zoneinfo"))
    for entry in sys.path:
        if os.path.isfile(entry) or os.path.basename(entry) == "lib-dynload":
            yield entry
        else:
            yield from (os.path.join(entry, name) for name in _names(entry) if _is_standard(name))
    folders = [*_loaded_from(), os.path.join(sys.base_prefix, "lib"), "/usr/local/lib"]
    for folder in set(map(os.path.realpath, filter(os.path.isabs, folders + library_path.split(":")))):
        if os.path.dirname(folder) in ("/lib", "/usr/lib") and "-linux-" in folder:
            yield folder
        elif os.path.basename(folder) != "lib-dynload":
            yield from _shared_libraries(folder)


def _installed(folders: list[str]) -> Iterator[str]:
    """But for fmdesk itself, which holds the shipped cases with their answers."""
    for folder in folders:
        yield from (os.path.join(folder, name) for name in _names(folder) if not name.startswith("fmdesk"))


def _is_standard(name: str) -> bool:
    return name.partition(".")[0] in sys.stdlib_module_names or name.startswith(_BESIDE_MODULES)


def _is_shared_library(name: str) -> bool:
    return name.endswith(".so") or ".so." in name


def _shared_libraries(folder: str) -> Iterator[str]:
    for name in _names(folder):
        path = os.path.join(folder, name)
        if name in _PLUGINS or (_is_shared_library(name) and os.path.isfile(path)):
            yield path


def _loaded_from() -> set[str]:
    """Where this system keeps its libraries, judging by those that are already loaded."""
    try:
        with open("/proc/self/maps", errors="surrogateescape") as maps:
            paths = {line.rstrip("\n").split(None, 5)[-1] for line in maps}
    except OSError:
        return {"/lib", "/lib64", "/usr/lib", "/usr/lib64", f"/usr/lib/{os.uname().machine}-linux-gnu"}
    return {os.path.dirname(path) for path in paths if _is_shared_library(os.path.basename(path))}


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
