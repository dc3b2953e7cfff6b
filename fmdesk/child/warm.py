"""The warm parent: it forks a child on request, and never reads a case itself."""

import contextlib
import gc
import importlib
import os
import signal
import site
import socket
import sys

from . import limits, worker
from .wire import FORK, GREETING_SIZE, ORDER, REPLY

# Imported once here, and not in every child.
_COMMON_MODULES = (
    "bisect collections copy dataclasses decimal fractions functools heapq itertools math re typing"
)


def serve() -> None:
    control = socket.socket(fileno=os.dup(0))
    site.setquit()
    for name in _COMMON_MODULES.split():
        importlib.import_module(name)
    gc.freeze()
    # At the usual threshold, collecting takes most of the time of copying a large value.
    gc.set_threshold(50_000)
    control.sendall(sys.version.split()[0].encode().ljust(GREETING_SIZE))
    children: set[int] = set()
    try:
        while True:
            order, descriptors, _, _ = socket.recv_fds(control, ORDER.size, 2)
            if not order:
                return
            action, pid = ORDER.unpack(order)
            if action == FORK:
                reply = _fork(control, descriptors)
                children.add(reply)
            else:
                children.remove(pid)
                reply = _end(pid)
            control.sendall(REPLY.pack(reply))
    finally:
        # The socket closes however the application ends, so no child outlives it.
        for pid in children:
            _end(pid)


def _fork(control: socket.socket, descriptors: list[int]) -> int:
    pid = os.fork()
    if pid == 0:
        try:
            control.close()
            os.setpgid(0, 0)
            limits.die_with_parent()
            worker.main(*descriptors)
        finally:
            os._exit(0)
    for descriptor in descriptors:
        os.close(descriptor)
    return pid


def _end(pid: int) -> int:
    """Kill a child with whatever it started. It is reaped only here, so its id cannot have been reused."""
    for kill in (os.killpg, os.kill):
        with contextlib.suppress(OSError):
            kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
