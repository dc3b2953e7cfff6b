"""Calls into Linux's C library. Importing this fails in an interpreter that was built without ctypes."""

import ctypes
import os
from typing import Any

_library = ctypes.CDLL(None, use_errno=True)
_FUNCTIONS = {name: getattr(_library, name) for name in ("syscall", "prctl", "capset", "unshare", "mount")}
_M_ARENA_MAX = -8


def call(name: str, *arguments: Any) -> int:
    """Numbers are passed at full width, since these functions declare no types for them."""
    result: int = _FUNCTIONS[name](*(ctypes.c_long(one) if type(one) is int else one for one in arguments))
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result


def prctl(option: int, first: int, second: Any = 0) -> None:
    call("prctl", option, first, second, 0, 0)


def share_one_heap() -> None:
    """glibc would reserve 64 MB for each thread, and a few threads would use up the memory limit."""
    if hasattr(_library, "mallopt"):
        _library.mallopt(_M_ARENA_MAX, 1)
