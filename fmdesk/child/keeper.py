"""Outlives the application just long enough to kill its spawned children, whatever they are busy with."""

import sys
import threading
import time

from .allowances import CHECK_SECONDS, Allowances, kill
from .wire import ALLOW, ORDER, greet


def serve() -> None:
    children, lock = Allowances(), threading.Lock()

    def enforce() -> None:
        while True:
            time.sleep(CHECK_SECONDS)
            with lock:
                children.enforce()

    threading.Thread(target=enforce, daemon=True).start()
    greet()
    try:
        # The pipe closes however the application ends.
        while len(order := sys.stdin.buffer.read(ORDER.size)) == ORDER.size:
            action, pid, seconds = ORDER.unpack(order)
            with lock:
                if action == ALLOW:
                    children.allow(pid, seconds)
                else:
                    children.forget(pid)
    finally:
        for pid in children.until:
            kill(pid)
