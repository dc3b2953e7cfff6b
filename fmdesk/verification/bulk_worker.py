"""One process of a bulk verification: entries come in on standard input, and verdicts go out."""

import contextlib
import gc
import os
import pickle
import queue
import threading
import time
from typing import BinaryIO

from fmdesk.formats.collection import Entry
from fmdesk.model.cancellation import Cancelled
from fmdesk.runner.pool import Context
from fmdesk.verification.verify import verdict

_GRACE_SECONDS = 0.5


def main() -> None:
    entries, verdicts = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    gc.freeze()
    gc.set_threshold(50_000)
    with contextlib.suppress(Cancelled, EOFError, BrokenPipeError):
        make_context, variant = pickle.load(entries)
        context: Context = make_context()
        inbox: queue.SimpleQueue[Entry | None] = queue.SimpleQueue()
        threading.Thread(target=_listen, args=(entries, inbox, context), daemon=True).start()
        with context.pool:
            while entry := inbox.get():
                verdicts.write(pickle.dumps(verdict(context, entry, variant)))


def _listen(entries: BinaryIO, inbox: queue.SimpleQueue[Entry | None], context: Context) -> None:
    """The pipe closes however the application ends, and this process must not outlive it."""
    try:
        with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                inbox.put(pickle.load(entries))
    finally:
        context.cancel.set()
        inbox.put(None)
        time.sleep(_GRACE_SECONDS)
        os._exit(1)


if __name__ == "__main__":
    main()
