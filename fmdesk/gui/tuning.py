"""Sets the interpreter and the allocator up for a window with worker threads beside it."""

import sys

from fmdesk.gui.garbage import Collector
from fmdesk.gui.window import Window


def share_python_with_workers(window: Window) -> None:
    Collector(window, window.session.jobs.busy)
    # Qt calls into Python many times a frame, and each call waits this long for a busy worker thread.
    sys.setswitchinterval(0.0003)
    if sys.platform == "linux":
        from fmdesk.child.libc import share_one_heap

        share_one_heap()  # Or each thread's heap would hold on to the most that it ever needed.
