"""Everything that one window holds. Panes talk to this, never to one another."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fmdesk.api.engine import Context
from fmdesk.formats.fields import UnknownFields
from fmdesk.formats.read import CLIPBOARD, read_case, read_pasted
from fmdesk.formats.rings import read_rings
from fmdesk.formats.text import read_text
from fmdesk.formats.write import form_for, write_case
from fmdesk.library.adding import Source
from fmdesk.model.case import Case
from fmdesk.model.errors import FmdeskError, FormatError, InputError, ManyCases
from fmdesk.model.outcome import Call
from fmdesk.repair.local import with_local_repair
from fmdesk.scenes.ring_text import ring_handles, with_rings
from fmdesk.session.browser import Browser
from fmdesk.session.inspections import Recordings, States
from fmdesk.session.jobs import Jobs, Signal
from fmdesk.session.library_tasks import LibraryTasks
from fmdesk.session.permission import Permission
from fmdesk.session.pictures import Pictures
from fmdesk.session.repairs import Candidates, RepairEditor
from fmdesk.session.results import Results
from fmdesk.session.searches import Searches
from fmdesk.session.seeking import Seeking
from fmdesk.session.selection import RIGHT, Selection
from fmdesk.session.stepper import Stepper
from fmdesk.session.user_work import Notes, OwnFixtures, Saver
from fmdesk.storage.settings import LAST_PLACE, Settings

FINDINGS = "findings"
"""The group of the jobs that prepare a page of findings."""


class Session:
    def __init__(self, context: Context, wake: Callable[[], None]) -> None:
        self.problem_changed = Signal()
        self.problem = ""
        self.wrote = Signal()
        self.last_written = Path()
        self.settings = Settings()
        self.jobs = Jobs(context, wake, self.report)
        self.saver = Saver(self.jobs, self.report)
        self.selection = Selection()
        self.permission = Permission(self.selection, self.jobs)
        self.results = Results(self.selection, self.jobs, self.report)
        self.own = OwnFixtures(self.selection, self.saver, self.report)
        self.states = States(self.selection, self.results, self.own, self.jobs)
        self.recordings = Recordings(self.selection, self.states, self.own, self.jobs)
        self.stepper = Stepper(self.selection, self.recordings, self.jobs)
        self.pictures = Pictures(
            self.selection, self.results, self.states, self.recordings, self.stepper, self.own, self.jobs
        )
        self.seeking = Seeking(self.stepper, self.pictures, self.jobs)
        self.candidates = Candidates(self.selection, self.jobs, self.report)
        self.repair = RepairEditor(self.selection, self.results, self.own, self.jobs, self.report)
        self.searches = Searches(self.selection, self.own, self.stepper, self.jobs)
        self.notes = Notes(self.selection, self.own)
        self.browser = Browser(self.selection, self.own, self.saver, self.jobs)
        self.tasks = LibraryTasks(self.browser, self.jobs)

    @property
    def urgent(self) -> bool:
        """Whether the user is waiting on a drag, a draft or a picture, which tables should not hold up."""
        drafting = self.repair.editing_side is not None and self.results.running
        return self.own.editing or drafting or (self.jobs.busy() and not any(self.pictures.drawn))

    def report(self, problem: str) -> None:
        """Show a problem in the window, or with no text clear it."""
        self.problem = problem
        self.problem_changed.emit()

    def confirm_written(self, path: Path) -> None:
        self.last_written = path
        self.wrote.emit()

    def open_files(self, paths: Sequence[Path], versions: Sequence[Path] = ()) -> None:
        """A file or folder of many cases goes into the library. `versions` are added to the first case."""
        self.jobs.call(("open", *paths), partial(_read_all, paths), partial(self._opened, versions=versions))

    def open_pasted(self, text: str, html: str) -> None:
        def work(context: Context) -> _Read:
            return _Read([with_local_repair(read_pasted(text, html))], [], [])

        self.jobs.call(("open", "pasted"), work, self._opened)

    def save_file(self, path: Path, write: Callable[[], object]) -> None:
        self.jobs.save(path, write, lambda _: self.confirm_written(path))

    def export(self, path: Path) -> None:
        """The case, or if the name asks for a patch or a script, the version on the right."""
        if case := self.selection.case:
            write = partial(write_case, case, path, form_for(path), self.selection.versions[RIGHT])
            self.save_file(path, write)

    def remember(self, key: str, value: object) -> None:
        self.settings.set(key, value)
        self.saver.save(self.settings)

    def remember_place(self) -> None:
        if case := self.selection.case:
            reference = os.path.abspath(case.origin) if case.origin else case.id
            place = {"case": reference, "variant": self.selection.variant, "fixture": self.selection.fixture}
            self.remember(LAST_PLACE, place)

    def remember_file(self, case: Case) -> None:
        if os.path.exists(case.origin):
            self.settings.add_recent_file(Path(case.origin))
            self.saver.save(self.settings)

    def load_rings(self, source: str | Path) -> None:
        """Put the rings of a file, or of pasted text, into the selected fixture's input."""
        picture, call = next(iter(self.pictures.drawn), None), self.states.call()
        handles = ring_handles(picture) if picture else []
        subject = (self.selection.case, self.selection.fixture, self.selection.own)

        def work(context: Context) -> tuple[Call, int, int]:
            try:
                rings = read_rings(read_text(source) if isinstance(source, Path) else source)
                return *with_rings(call or (), handles, rings), len(rings)
            except FormatError as error:
                raise InputError(source if isinstance(source, Path) else CLIPBOARD, str(error)) from error

        def done(result: tuple[Call, int, int]) -> None:
            edited, used, given = result
            if subject == (self.selection.case, self.selection.fixture, self.selection.own):
                self.own.edit(edited)
                left_out = f"This input has room for {used} of the {given} rings, so the others are left out."
                self.report(left_out if used < given else "")

        self.jobs.call(("open", "rings"), work, done)

    def run_again(self) -> None:
        self.results.run_all()
        self.states.run_again()

    def cancel(self) -> None:
        """Stop whatever runs case code, searches a recording, or works on the library."""
        if not self.stepper.comparison:
            self.stepper.stop()
        self.tasks.cancel()
        self.results.cancel()
        self.jobs.cancel("state", "own", "record", "seek", "search")

    def save_now(self) -> str:
        """Says what closing now would lose, if anything."""
        self.own.finish()
        lost = [f"{title} is not finished." for title in self.tasks.unwritten]
        if self.jobs.busy(FINDINGS):
            lost.append("Exporting the findings is not finished.")
        if problem := self.saver.flush():
            lost.append(f"{problem}\nYour latest changes are not saved.")
        return "\n".join(lost)

    def close(self) -> None:
        self.save_now()
        self.jobs.close()
        self.jobs.context.pool.keep_spares(None, 0)
        self.browser.close()

    def _opened(self, read: "_Read", versions: Sequence[Path] = ()) -> None:
        if read.problems or not read.cases:
            read.problems.extend(f"{path}: not added; open its case, and drop it again" for path in versions)
        self.report("\n".join(read.problems))
        if read.cases:
            self.browser.add_open(read.cases)
            self.selection.select_case(read.cases[0])
            if versions and not read.problems:
                self.candidates.add(versions)
        for case in read.cases:
            self.remember_file(case)
        if read.collections:
            self.tasks.add([Source(path) for path in read.collections])


class _Read(NamedTuple):
    cases: list[Case]
    collections: list[Path]
    problems: list[str]


def _read_all(paths: Sequence[Path], context: Context) -> _Read:
    read = _Read([], [], [])
    for path in paths:
        try:
            read.cases.append(with_local_repair(read_case(path)))
        except (ManyCases, UnknownFields):
            read.collections.append(path)
        except FmdeskError as error:
            read.problems.append(str(error))
    return read
