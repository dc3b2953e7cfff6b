"""Caps a child's memory, descriptors and time, as far as the system can."""

import _thread
import contextlib
import mmap
import signal
import struct
import sys
import time
from collections.abc import Callable
from types import FrameType

if sys.platform == "win32":
    import ctypes
else:
    try:
        import resource
    except ImportError:
        resource = None  # type: ignore[assignment]

MOST_DESCRIPTORS = 256
_TICK_SECONDS = 0.005
_HAS_TIMERS = hasattr(signal, "setitimer")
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


class Alarm:
    """Interrupts the program after a time. Windows has no interval timers, so a thread stands in."""

    def __init__(self, processor_time: bool) -> None:
        self._clock = time.process_time if processor_time else time.monotonic
        self._due: tuple[float, float] | None = None
        self._watching = False
        self._signal: int = signal.SIGINT
        if _HAS_TIMERS:
            self._signal = signal.SIGPROF if processor_time else signal.SIGALRM
            self._timer = signal.ITIMER_PROF if processor_time else signal.ITIMER_REAL

    def handle(self, handler: Callable[[int, FrameType | None], None]) -> None:
        signal.signal(self._signal, handler)
        if not (_HAS_TIMERS or self._watching):
            self._watching = True
            _thread.start_new_thread(self._watch, ())

    def set(self, seconds: float, again: float = 0) -> None:
        """0 seconds stops it."""
        if _HAS_TIMERS:
            signal.setitimer(self._timer, seconds, again)
        else:
            self._due = (self._clock() + seconds, again) if seconds else None

    def _watch(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            due = self._due
            if due and self._clock() >= due[0] and self._due is due:
                self._due = due if due[1] else None
                _thread.interrupt_main(signal.Signals(self._signal))
