"""Long work on the library, one piece after another: adding, verifying, splitting, exporting."""

import contextlib
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import fmdesk
from fmdesk.api.common import User, user
from fmdesk.api.engine import Context, Priority
from fmdesk.library import adding
from fmdesk.library.adding import Source, Tally
from fmdesk.library.catalogue import Query
from fmdesk.library.export import SPLIT_NAMES
from fmdesk.model.case import ALL_VARIANTS, Case
from fmdesk.model.errors import InputError
from fmdesk.session.browser import LIBRARY, Browser
from fmdesk.session.jobs import Jobs
from fmdesk.session.signal import Signal
from fmdesk.values.text import listed, plural
from fmdesk.verification.report import Summary, write_report
from fmdesk.verification.verify import Verdict

_KEY = ("task",)
_TELL_SECONDS, _RELIST_SECONDS = 0.2, 1.5

Picked = Sequence[int] | Query
"""Cases by number, or all that a query finds once the work ahead in the queue is done."""


def described(picked: Picked) -> str:
    return "all the cases that match" if isinstance(picked, Query) else plural(len(picked), "case")


@dataclass(eq=False)
class LibraryTask:
    """Its worker fills it in, and the window only reads it."""

    title: str
    work: "Callable[[LibraryTask, Context], str]"
    """Gives the sentence that says how it went."""
    sentence: str = ""
    share: float = 0
    finished: bool = False
    writes: bool = False
    """Its result is a file, and none is left if it is stopped."""
    adds: bool = False
    sources: Sequence[Source] = ()
    tally: Tally = field(default_factory=Tally)
    remarks: list[str] = field(default_factory=list)
    summary: Summary = field(default_factory=Summary)
    verdicts: list[Verdict] = field(default_factory=list)


class LibraryTasks:
    def __init__(self, browser: Browser, jobs: Jobs) -> None:
        self.changed = Signal()
        self.queued = Signal()
        self.adding_began = Signal()
        self.latest: LibraryTask | None = None
        self._browser, self._jobs = browser, jobs
        self._waiting: deque[LibraryTask] = deque()
        self._was_running, self._relisted = False, 0.0
        jobs.changed.connect(self._carry_on)

    @property
    def running(self) -> bool:
        return self._jobs.running(_KEY)

    @property
    def waiting(self) -> list[str]:
        return [task.title for task in self._waiting]

    @property
    def unwritten(self) -> list[str]:
        """The titles of those that closing now would lose."""
        under_way = [self.latest] if self.running and self.latest else []
        return [task.title for task in (*under_way, *self._waiting) if task.writes and not task.finished]

    def pick(self, selected: Sequence[int]) -> Picked:
        """Several selected rows, or else the whole list, which may not all be on show yet."""
        if len(selected) > 1:
            return selected
        ahead = [task for task in (self.latest, *self._waiting) if task and not task.finished]
        growing = self.running and any(task.adds for task in ahead)
        return self._browser.query if growing or self._browser.refreshing else self._browser.listing.numbers

    def add(self, sources: Sequence[Source], quietly: bool = False) -> None:
        what = sources[0].path.name if len(sources) == 1 else plural(len(sources), "file")
        self._queue(LibraryTask(f"Adding {what}", _add, adds=True, sources=sources))
        if not quietly:
            self._show_arrivals()

    def resume(self) -> None:
        """Finish any add that was cut off when the application ended."""
        self._jobs.call(
            ("resume",),
            lambda _: adding.known_sources(only_unfinished=True),
            lambda sources: self.add(sources, quietly=True) if sources else None,
        )

    def add_case(self, case: Case) -> None:
        self._queue(LibraryTask(f"Adding {case.id}", partial(_add_case, case), adds=True))

    def import_quixbugs(self, checkout: Path) -> None:
        """Like `verify`, it runs code: ask first where that cannot be confined."""
        self._queue(LibraryTask("Importing QuixBugs", partial(_import_quixbugs, checkout), adds=True))
        self._show_arrivals()

    def verify(self, picked: Picked) -> None:
        self._queue(LibraryTask(f"Verifying {described(picked)}", partial(_verify, picked)))

    def save_report(self, path: Path) -> None:
        if task := self.latest:
            self._jobs.save(
                path, partial(write_report, path, list(task.verdicts)), lambda _: self._saved(task, path)
            )

    def export(self, picked: Picked, path: Path) -> None:
        self._queue(
            LibraryTask(f"Exporting {described(picked)}", partial(_export, picked, path), writes=True)
        )

    def split(self, picked: Picked, share: float, seed: str, folder: Path) -> None:
        work = partial(_split, picked, share, seed, folder)
        self._queue(LibraryTask(f"Splitting {described(picked)}", work, writes=True))

    def remove(self, numbers: Sequence[int]) -> None:
        self._queue(LibraryTask(f"Removing {described(numbers)}", partial(_remove, numbers)))

    def rebuild(self) -> None:
        self._queue(LibraryTask("Rebuilding the index", _rebuild))

    def cancel(self) -> None:
        self._waiting.clear()
        if self.running and self.latest and (sources := self.latest.sources):
            # The user stopped this one, so it must not resume unasked.
            self._jobs.save(self.latest, partial(adding.note_sources, sources, True))
        self._jobs.drop(_KEY)

    def _show_arrivals(self) -> None:
        self._browser.search(Query())
        self._browser.show(LIBRARY)
        self.adding_began.emit()

    def _queue(self, task: LibraryTask) -> None:
        self._waiting.append(task)
        self.queued.emit()
        self._carry_on()
        self.changed.emit()

    def _carry_on(self) -> None:
        if self.running:
            return
        if self._was_running:
            self._was_running = False
            if self._waiting and self.latest:
                # The next outcome takes this one's place before it can be read.
                self._waiting[0].remarks += [*self.latest.remarks, *map(str, self.latest.tally.rejected[:20])]
            self._browser.refresh()
            self.changed.emit()
        if self._waiting and not self.running:
            task = self.latest = self._waiting.popleft()
            self._was_running, self._relisted = True, 0
            self._jobs.follow(_KEY, partial(_carry_out, task), self._advanced, Priority.BACKGROUND)
            self.changed.emit()

    def _advanced(self, _: None) -> None:
        if time.monotonic() > self._relisted + _RELIST_SECONDS:
            self._relisted = time.monotonic()
            self._browser.refresh()
        self.changed.emit()

    def _saved(self, task: LibraryTask, path: Path) -> None:
        task.sentence = f"{task.summary.text}. The report is in {path}"
        self.changed.emit()


class _Follower(User):
    """Hands an operation's progress to its task, and stops the operation when the task is cancelled."""

    def __init__(self, task: LibraryTask, context: Context, tell: Callable[[None], None]) -> None:
        self._task, self._context, self._tell, self._told = task, context, tell, 0.0

    def progress(self, label: str) -> contextlib.AbstractContextManager[Callable[[float], None]]:
        return contextlib.nullcontext(self._show)

    def _show(self, share: float) -> None:
        task = self._task
        task.share = share
        if task.adds:
            task.sentence = task.tally.sentence
        self._context.stop_if_cancelled()
        if time.monotonic() > self._told + _TELL_SECONDS:
            self._told = time.monotonic()
            self._tell(None)


def _carry_out(task: LibraryTask, context: Context, tell: Callable[[None], None]) -> None:
    """The user has been asked already whether case code may run, and a file be replaced."""
    user.set(_Follower(task, context, tell))
    task.sentence = task.work(task, replace(context, permit=None))
    task.share, task.finished = 1, True


def _numbers(picked: Picked) -> Sequence[int]:
    numbers = fmdesk.library.find(picked, needed=False) if isinstance(picked, Query) else picked
    if not numbers:
        raise InputError("The library", "no case matches the search and the filters")
    return numbers


def _add(task: LibraryTask, context: Context) -> str:
    fmdesk.library.add_sources(task.sources, task.tally)
    return task.tally.sentence


def _add_case(case: Case, task: LibraryTask, context: Context) -> str:
    return f"{case.id} was {'added to the library' if fmdesk.library.add_case(case) else 'already there'}"


def _import_quixbugs(checkout: Path, task: LibraryTask, context: Context) -> str:
    fmdesk.library.add_quixbugs(context, checkout, task.tally, task.remarks)
    return task.tally.sentence


def _verify(picked: Picked, task: LibraryTask, context: Context) -> str:
    def note(verdict: Verdict) -> None:
        task.verdicts.append(verdict)
        task.summary.add(verdict)
        task.sentence = task.summary.text

    return fmdesk.library.verify_numbered(context, _numbers(picked), ALL_VARIANTS, note).summary


def _export(picked: Picked, path: Path, task: LibraryTask, context: Context) -> str:
    exported = fmdesk.library.export_numbered(_numbers(picked), path, force=True)
    return f"Wrote {plural(exported.cases, 'case')} to {path}"


def _split(picked: Picked, share: float, seed: str, folder: Path, task: LibraryTask, context: Context) -> str:
    sides = fmdesk.library.split_numbered(_numbers(picked), share, seed, folder, force=True)
    return f"{sides.sentence}, with seed {seed}. Wrote {listed(list(SPLIT_NAMES))} to {folder}"


def _remove(numbers: Sequence[int], task: LibraryTask, context: Context) -> str:
    fmdesk.library.remove_numbered(numbers)
    return f"Removed {plural(len(numbers), 'case')}. Your work on them is kept."


def _rebuild(task: LibraryTask, context: Context) -> str:
    return fmdesk.library.rebuild().sentence
