"""The warm parent, on Linux: it forks a child on request, and never reads a case itself."""

import gc
import importlib
import os
import select
import socket
from collections.abc import Callable

from . import scratch, worker
from .keeper import CHECK_SECONDS, Allowances, kill
from .wire import ALLOW, FORK, ORDER, REPLY, Channel, Message, greet

# Imported once here, and not in every child.
_COMMON_MODULES = (
    "bisect collections copy dataclasses decimal fractions functools heapq itertools math re typing"
)
_Steps = list[Callable[[], None]]


def serve(library_path: str, packages: list[str]) -> None:
    for name in filter(str.isdigit, os.listdir("/proc/self/fd") if os.path.isdir("/proc/self/fd") else ()):
        if int(name) > 2:  # Left open by a script that started this interpreter.
            os.closerange(int(name), int(name) + 1)
    control = socket.socket(fileno=os.dup(0))
    steps, protection = _prepare(library_path, packages)
    for name in _COMMON_MODULES.split():
        importlib.import_module(name)
    if scratch.root:
        importlib.import_module(".project.harness", __package__).import_ahead()
    else:
        worker.warm_up()
    gc.freeze()
    greet(**protection)
    children, orders = Allowances(), select.poll()
    orders.register(control, select.POLLIN)
    try:
        while True:
            children.enforce()
            if not orders.poll(1000 * CHECK_SECONDS if children.until else None):
                continue
            order, descriptors, _, _ = socket.recv_fds(control, ORDER.size, 2)
            if not order:
                return
            action, pid, seconds = ORDER.unpack(order)
            if action == ALLOW:
                children.allow(pid, seconds)
            elif action == FORK:
                pid = _fork(control, descriptors, steps)
                children.allow(pid, seconds)
                control.sendall(REPLY.pack(pid))
            else:
                children.forget(pid)
                control.sendall(REPLY.pack(_end(pid)))
    finally:
        # The socket closes however the application ends, so no child outlives it.
        for pid in children.until:
            _end(pid)
        if scratch.root:
            scratch.remove(scratch.root)


def _prepare(library_path: str, packages: list[str]) -> tuple[_Steps, Message]:
    """What each child must do first, and what to tell the application about it."""
    try:
        from . import confinement, libc
    except ImportError:
        return [], {"unconfined": "This interpreter was built without ctypes"}
    libc.share_one_heap()
    try:
        rules = confinement.Confinement(library_path, packages)
    except confinement.Unavailable as error:
        return [confinement.die_with_parent], {"unconfined": str(error)}
    # Entering a namespace would cancel the wish to die with the parent. The null device is opened anew there.
    steps = [rules.make_scratch, worker.silence] if scratch.root else []
    return [*steps, confinement.die_with_parent, rules.enforce], {"landlock": rules.landlock_version}


def _fork(control: socket.socket, descriptors: list[int], steps: _Steps) -> int:
    parent = os.getpid()
    pid = os.fork()
    if pid == 0:
        try:
            control.close()
            os.setpgid(0, 0)
            worker.silence()
            try:
                for step in steps:
                    step()
            except Exception as error:
                Channel(descriptors[0], descriptors[0]).send("refused", reason=str(error))
            else:
                if os.getppid() == parent:
                    worker.main(descriptors[0], *descriptors)
        finally:
            os._exit(0)
    for descriptor in descriptors:
        os.close(descriptor)
    return pid


def _end(pid: int) -> int:
    """A child is reaped only here, so its id cannot have been reused."""
    kill(pid)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
