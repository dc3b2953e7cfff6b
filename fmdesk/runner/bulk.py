"""Does any number of jobs that run case code on all cores, as a stream.

Worker processes parse and judge, so the application only passes jobs on and collects what comes of them.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from typing import Any, TypeVar

from fmdesk.runner.pool import Context, usable_cores

_QUEUED = 3
"""Jobs that a worker holds, so that it never waits for the application."""
LOOK_AHEAD = 500
"""Results for each worker that may wait behind a slow job."""
_POLL_SECONDS = 0.05
_STOP_SECONDS = 2
_Job = TypeVar("_Job")
_Done = TypeVar("_Done")
_Work = Callable[[Context, Any], object]


def in_workers(
    context: Context,
    work: Callable[[Context, _Job], _Done],
    given_jobs: Iterable[_Job],
    lost: Callable[[_Job, int], _Done],
    jobs: int | None = None,
) -> Generator[_Done, None, None]:
    """One result for each job, in order. `work` and the jobs are pickled.

    `lost` gives the result of a job whose worker ended with some exit code.
    """
    context.pool.protection()  # An interpreter that cannot run case code is one error, not one for each case.
    unread = enumerate(given_jobs)
    taken = given = 0
    # Each worker has a warm parent and a child of its own. More jobs than cores are the user's choice.
    room = context.room(2 * min(jobs or usable_cores(), usable_cores()))
    with room, contextlib.closing(_Workers(context, work, lost, jobs or usable_cores())) as workers:
        while True:
            context.stop_if_cancelled()
            if workers.has_room and taken - given < LOOK_AHEAD * workers.size and (job := next(unread, None)):
                workers.give(*job)
                taken += 1
            elif given in workers.results:
                yield workers.results.pop(given)
                given += 1
            elif given < taken:
                workers.collect()
            else:
                return


_Inbox = queue.SimpleQueue[tuple["_Worker", object]]


class _Worker:
    """A fresh interpreter, never a fork of the application. It ends when its standard input closes."""

    def __init__(self, context: Context, work: _Work, inbox: _Inbox) -> None:
        self.held: deque[tuple[int, object]] = deque()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "fmdesk.runner.bulk_worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._jobs, self._results = self._process.stdin, self._process.stdout
        # Windows cannot wait for one of several pipes.
        self._listener = threading.Thread(target=self._listen, args=(inbox,), name="results", daemon=True)
        self._listener.start()
        self.send((context.recipe(), work))

    def send(self, message: object) -> None:
        with contextlib.suppress(OSError):  # Its death is dealt with when it is next heard.
            self._jobs.write(pickle.dumps(message))
            self._jobs.flush()

    def dismiss(self) -> None:
        with contextlib.suppress(OSError):
            self._jobs.close()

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
            with self._results, contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
                while True:
                    inbox.put((self, pickle.load(self._results)))
        finally:
            inbox.put((self, None))


class _Workers:
    """Workers start only as they are needed."""

    def __init__(self, context: Context, work: _Work, lost: Callable[[Any, int], object], size: int) -> None:
        self._context, self._work, self._lost, self.size = context, work, lost, size
        self._workers: list[_Worker] = []
        self._inbox: _Inbox = queue.SimpleQueue()
        self.results: dict[int, Any] = {}

    @property
    def has_room(self) -> bool:
        return sum(len(worker.held) for worker in self._workers) < _QUEUED * self.size

    def give(self, number: int, job: object) -> None:
        if len(self._workers) < self.size and all(worker.held for worker in self._workers):
            self._workers.append(_Worker(self._context, self._work, self._inbox))
        worker = min(self._workers, key=lambda worker: len(worker.held))
        worker.held.append((number, job))
        worker.send(job)

    def collect(self) -> None:
        try:
            worker, result = self._inbox.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            return
        if result is None:
            self._replace(worker)
        else:
            self.results[worker.held.popleft()[0]] = result

    def _replace(self, worker: _Worker) -> None:
        """A worker's death costs only the job that it was on."""
        self._workers.remove(worker)
        code = worker.reap()
        if worker.held:
            number, job = worker.held.popleft()
            self.results[number] = self._lost(job, code)
        for held in worker.held:
            self.give(*held)

    def close(self) -> None:
        for worker in self._workers:
            worker.dismiss()
        for worker in self._workers:
            worker.reap()
