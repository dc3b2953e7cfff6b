"""What the process holds, and whether that has grown."""

import contextlib
import ctypes
import gc
import os
import re
import sys
import threading
from collections import Counter
from pathlib import Path

import bs4.dammit  # noqa: F401 - or its first use, at any point of a soak, would look like growth
from PySide6.QtCore import QObject
from PySide6.QtGui import QPixmapCache
from PySide6.QtWidgets import QApplication

from fmdesk.child import split
from tests.support import descendants

_SLACK = {"Qt objects": 20, "Python objects": 30_000, "megabytes": 50}
"""Qt and Python make some things on first use and keep bounded caches. The rest may not grow at all."""


def qt_objects():
    """How many there are of each class, in every window, shown or not."""
    tops = [widget for widget in QApplication.topLevelWidgets() if not widget.parent()]
    every = [one for top in tops for one in (top, *top.findChildren(QObject))]
    return Counter(one.metaObject().className() for one in every)


def descriptors():
    """How many are open on each file, or of each kind."""
    kinds = Counter()
    for link in Path("/proc/self/fd").glob("*"):
        with contextlib.suppress(OSError):
            kinds[re.sub(r":\[\d+\]", "", os.readlink(link))] += 1
    # Qt paints large areas with a bounded pool of threads, which hold one each until idle for 30 seconds.
    del kinds["anon_inode:[eventfd]"]
    return kinds


def other_threads():
    """Those for jobs are kept while idle, as many as have ever run at once. Closing checks that they end."""
    return [one for one in threading.enumerate() if not one.name.startswith("fmdesk job")]


def read():
    QPixmapCache.clear()  # Each file dialog adds its icons, up to Qt's limit of 10 MB.
    # A bounded cache holds the trees of the last few scripts, so its size depends on which came last.
    for name, module in list(sys.modules.items()):
        for cache in list(vars(module).values()) if name.startswith("fmdesk.") else ():
            if hasattr(type(cache), "cache_clear") and cache.cache_parameters()["maxsize"]:
                cache.cache_clear()
    split._known_names.clear()
    gc.collect()
    figures = {
        "threads": len(other_threads()),
        "children": len(descendants(os.getpid())),
        "Qt objects": qt_objects().total(),
    }
    if Path("/proc/self/statm").exists():
        # Freed memory that the allocator is sitting on is no leak.
        getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        figures["megabytes"] = pages * os.sysconf("SC_PAGE_SIZE") >> 20
        figures["descriptors"] = descriptors().total()
    # Dead cycles that the window has set aside count as memory above. They are no leak: it sweeps them later.
    gc.unfreeze()
    gc.collect()
    figures["Python objects"] = len(gc.get_objects())
    return figures


def growth(before, after):
    return [
        f"{name} grew from {before[name]:,} to {figure:,}"
        for name, figure in after.items()
        if figure > before[name] + _SLACK.get(name, 0)
    ]
