"""One process of work in bulk: jobs come in on standard input, and results go out."""

import contextlib
import gc
import os
import pickle
import queue
import threading
import time
from typing import BinaryIO

from fmdesk.model.cancellation import Cancelled
from fmdesk.runner.pool import Context

_GRACE_SECONDS = 0.5


def main() -> None:
    jobs, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    gc.freeze()
    gc.set_threshold(50_000)
    with contextlib.suppress(Cancelled, EOFError, BrokenPipeError):
        make_context, work = pickle.load(jobs)
        context: Context = make_context()
        inbox: queue.SimpleQueue[object] = queue.SimpleQueue()
        threading.Thread(target=_listen, args=(jobs, inbox, context), daemon=True).start()
        with context.pool:
            while (job := inbox.get()) is not None:
                results.write(pickle.dumps(work(context, job)))
                results.flush()


def _listen(jobs: BinaryIO, inbox: queue.SimpleQueue[object], context: Context) -> None:
    """The pipe closes however the application ends, and this process must not outlive it."""
    try:
        with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                inbox.put(pickle.load(jobs))
    finally:
        context.cancel.set()
        inbox.put(None)
        time.sleep(_GRACE_SECONDS)
        os._exit(1)


if __name__ == "__main__":
    main()
