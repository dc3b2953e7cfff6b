"""Verifies any number of cases on all cores, as a stream.

Worker processes parse and judge, so the application only passes entries on and collects verdicts.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterable

from fmdesk.formats.collection import Entry
from fmdesk.runner.pool import Context, usable_cores
from fmdesk.verification.verify import Verdict, unverifiable

_QUEUED = 3
"""Entries that a worker holds, so that it never waits for the application."""
LOOK_AHEAD = 500
"""Verdicts for each worker that may wait behind a slow case."""
_POLL_SECONDS = 0.05
_STOP_SECONDS = 2


def verify_all(
    context: Context, entries: Iterable[Entry], variant: str | None, jobs: int | None = None
) -> Generator[Verdict, None, None]:
    """One verdict for each entry, in order. `variant` is a number, "all", or None for each case's own."""
    context.pool.protection()  # An interpreter that cannot run case code is one error, not one for each case.
    unread = enumerate(entries)
    taken = given = 0
    # Each worker has a warm parent and a child of its own. More jobs than cores are the user's choice.
    room = context.room(2 * min(jobs or usable_cores(), usable_cores()))
    with room, contextlib.closing(_Workers(context, variant, jobs or usable_cores())) as workers:
        while True:
            context.stop_if_cancelled()
            if workers.has_room and taken - given < LOOK_AHEAD * workers.size and (job := next(unread, None)):
                workers.give(*job)
                taken += 1
            elif given in workers.verdicts:
                yield workers.verdicts.pop(given)
                given += 1
            elif given < taken:
                workers.collect()
            else:
                return


_Inbox = queue.SimpleQueue[tuple["_Worker", Verdict | None]]


class _Worker:
    """A fresh interpreter, never a fork of the application. It ends when its standard input closes."""

    def __init__(self, context: Context, variant: str | None, inbox: _Inbox) -> None:
        self.held: deque[tuple[int, Entry]] = deque()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "fmdesk.verification.bulk_worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._entries, self._verdicts = self._process.stdin, self._process.stdout
        # Windows cannot wait for one of several pipes.
        self._listener = threading.Thread(target=self._listen, args=(inbox,), name="verdicts", daemon=True)
        self._listener.start()
        self.send((context.recipe(), variant))

    def send(self, message: object) -> None:
        with contextlib.suppress(OSError):  # Its death is dealt with when it is next heard.
            self._entries.write(pickle.dumps(message))
            self._entries.flush()

    def dismiss(self) -> None:
        with contextlib.suppress(OSError):
            self._entries.close()

    def reap(self) -> int:
        self.dismiss()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_STOP_SECONDS)
        self._process.kill()
        self._listener.join(_STOP_SECONDS)
        return self._process.wait()

    def _listen(self, inbox: _Inbox) -> None:
        """The worker is fmdesk's own code. What case code sends never comes this way."""
        try:
            with self._verdicts, contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
                while True:
                    inbox.put((self, pickle.load(self._verdicts)))
        finally:
            inbox.put((self, None))


class _Workers:
    """Workers start only as they are needed."""

    def __init__(self, context: Context, variant: str | None, size: int) -> None:
        self._context, self._variant, self.size = context, variant, size
        self._workers: list[_Worker] = []
        self._inbox: _Inbox = queue.SimpleQueue()
        self.verdicts: dict[int, Verdict] = {}

    @property
    def has_room(self) -> bool:
        return sum(len(worker.held) for worker in self._workers) < _QUEUED * self.size

    def give(self, number: int, entry: Entry) -> None:
        if len(self._workers) < self.size and all(worker.held for worker in self._workers):
            self._workers.append(_Worker(self._context, self._variant, self._inbox))
        worker = min(self._workers, key=lambda worker: len(worker.held))
        worker.held.append((number, entry))
        worker.send(entry)

    def collect(self) -> None:
        try:
            worker, verdict = self._inbox.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            return
        if verdict is None:
            self._replace(worker)
        else:
            self.verdicts[worker.held.popleft()[0]] = verdict

    def _replace(self, worker: _Worker) -> None:
        """A worker's death costs only the entry that it was on."""
        self._workers.remove(worker)
        code = worker.reap()
        if worker.held:
            number, entry = worker.held.popleft()
            cause = f"the process that was verifying it ended with code {code}"
            self.verdicts[number] = unverifiable(entry, f"{entry.where}: {cause}")
        for job in worker.held:
            self.give(*job)

    def close(self) -> None:
        for worker in self._workers:
            worker.dismiss()
        for worker in self._workers:
            worker.reap()
