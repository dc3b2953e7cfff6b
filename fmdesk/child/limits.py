"""What a child gives up before case code runs."""

import contextlib
import mmap
import resource
import signal
import sys

_PR_SET_PDEATHSIG = 1
_RESERVE_BYTES = 32 << 20

try:
    import ctypes

    _prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
except ImportError:
    _prctl = None

_reserve: list[mmap.mmap] = []


def die_with_parent() -> None:
    if _prctl:
        _prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


def cap_memory(megabytes: int) -> None:
    _reserve.append(mmap.mmap(-1, _RESERVE_BYTES))
    size = (megabytes << 20) + _RESERVE_BYTES
    for limit, value in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, size)):
        # A tighter limit may already be in force, and macOS refuses to cap address space.
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(limit, (value, value))


def release_reserve() -> None:
    """Make room to report a MemoryError."""
    while _reserve:
        _reserve.pop().close()
