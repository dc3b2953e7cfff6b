"""Subject processes that stay alive from one call to the next, which saves a fork and a compile on each."""

import contextlib
import threading
from collections.abc import Iterator

from fmdesk.child.wire import Message
from fmdesk.model.case import Case, Version
from fmdesk.runner.pool import Context
from fmdesk.runner.subject import SubjectProcess


class KeptSubjects:
    """For one case and one kind of watcher. Until `keep` is called, each process ends after its use."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: dict[tuple[str, str], SubjectProcess] = {}
        self._keeping = False

    def keep(self) -> None:
        self._keeping = True

    def release(self) -> None:
        with self._lock:
            idle, self._idle, self._keeping = self._idle, {}, False
        for process in idle.values():
            process.close()

    @contextlib.contextmanager
    def lease(
        self, context: Context, case: Case, version: Version, watch: Message | None
    ) -> Iterator[SubjectProcess]:
        """A process that is left by an exception may be in any state, and is ended."""
        key = (version.name, version.source)
        with self._lock:
            process = self._idle.pop(key, None)
        process = process or SubjectProcess(context, case, version, watch)
        process.context, kept = context, False
        try:
            yield process
            with self._lock:
                kept = self._keeping and self._idle.setdefault(key, process) is process
        finally:
            if not kept:
                process.close()
