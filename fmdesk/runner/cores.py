"""How many children are worth running at once."""

import os


def usable_cores() -> int:
    """In a container, `os.cpu_count` counts the host's, and so many children would all run out of time."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
