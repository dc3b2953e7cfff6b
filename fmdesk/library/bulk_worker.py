"""One process of a bulk verification: entries come in on standard input's socket, and verdicts go back."""

import contextlib
import gc
import os
import queue
import threading
import time
from multiprocessing.connection import Connection

from fmdesk.formats.collection import Entry
from fmdesk.library.verify import verdict
from fmdesk.runner.child import Cancelled, Context

_GRACE_SECONDS = 0.5


def main() -> None:
    connection = Connection(os.dup(0))
    gc.freeze()
    gc.set_threshold(50_000)
    with contextlib.suppress(Cancelled, EOFError, BrokenPipeError, ConnectionResetError):
        make_context, variant = connection.recv()
        context: Context = make_context()
        inbox: queue.SimpleQueue[Entry | None] = queue.SimpleQueue()
        threading.Thread(target=_listen, args=(connection, inbox, context), daemon=True).start()
        with context.launcher:
            while entry := inbox.get():
                connection.send(verdict(context, entry, variant))


def _listen(connection: Connection, inbox: queue.SimpleQueue[Entry | None], context: Context) -> None:
    """The socket closes however the application ends, and this process must not outlive it."""
    try:
        with contextlib.suppress(EOFError, OSError):
            while True:
                inbox.put(connection.recv())
    finally:
        context.cancel.set()
        inbox.put(None)
        time.sleep(_GRACE_SECONDS)
        os._exit(1)


if __name__ == "__main__":
    main()
