"""Caps a child's memory and descriptors, as far as the system can."""

import contextlib
import mmap
import struct
import sys

if sys.platform == "win32":
    import ctypes
else:
    try:
        import resource
    except ImportError:
        resource = None  # type: ignore[assignment]

MOST_DESCRIPTORS = 256
_RESERVE_BYTES = 32 << 20

_reserve: list[mmap.mmap] = []


def cap(megabytes: int) -> None:
    _reserve.append(mmap.mmap(-1, _RESERVE_BYTES, access=mmap.ACCESS_COPY))
    size = (megabytes << 20) + _RESERVE_BYTES
    if sys.platform == "win32":
        _join_job(size)
    elif resource:
        caps = {resource.RLIMIT_CORE: 0, resource.RLIMIT_AS: size, resource.RLIMIT_NOFILE: MOST_DESCRIPTORS}
        for limit, value in caps.items():
            # A tighter limit may already be in force, and macOS refuses to cap address space.
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(limit, (value, value))


def release_reserve() -> None:
    """Make room to report a MemoryError."""
    while _reserve:
        _reserve.pop().close()


if sys.platform == "win32":

    def _join_job(size: int) -> None:
        """A job caps memory, and ends whatever this process starts when this process ends."""
        process_memory, kill_on_close, extended_limits = 0x100, 0x2000, 9
        basic = struct.pack("qqINNINII0q", 0, 0, process_memory | kill_on_close, 0, 0, 0, 0, 0, 0)
        limits = basic + bytes(48) + struct.pack("4N", size, 0, 0, 0)
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        kernel.SetInformationJobObject(job, extended_limits, limits, len(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))
