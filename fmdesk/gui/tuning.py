"""Sets the interpreter and the allocator up for a window with worker threads beside it."""

import ctypes
import sys

from fmdesk.gui.garbage import Collector
from fmdesk.gui.window import Window

_M_ARENA_MAX = -8


def share_python_with_workers(window: Window) -> None:
    Collector(window, window.session.jobs.busy)
    # Qt calls into Python many times a frame, and each call waits this long for a busy worker thread.
    sys.setswitchinterval(0.0003)
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        # glibc gives threads heaps of their own, and each would hold on to the most that it ever needed.
        mallopt(_M_ARENA_MAX, 1)
