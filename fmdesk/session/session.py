"""Everything that one window holds. Panes talk to this, never to one another."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import fmdesk
from fmdesk.api.engine import Context
from fmdesk.formats.fields import UnknownFields
from fmdesk.formats.read import CLIPBOARD, read_case, read_pasted
from fmdesk.formats.rings import read_rings
from fmdesk.formats.text import read_text
from fmdesk.library.adding import Source
from fmdesk.model.case import Case
from fmdesk.model.errors import FmdeskError, FormatError, InputError, ManyCases
from fmdesk.model.outcome import Call
from fmdesk.repair.local import with_local_repair
from fmdesk.scenes.ring_text import ring_handles, with_rings
from fmdesk.session import places
from fmdesk.session.browser import Browser
from fmdesk.session.inspections import Recordings, States
from fmdesk.session.jobs import INTERPRETER, Jobs
from fmdesk.session.library_tasks import LibraryTasks
from fmdesk.session.overview import GROUP as CELLS
from fmdesk.session.overview import Contacts
from fmdesk.session.permission import Permission
from fmdesk.session.pictures import Pictures
from fmdesk.session.repairs import Candidates, RepairEditor
from fmdesk.session.results import Results
from fmdesk.session.searches import Searches
from fmdesk.session.seeking import Seeking
from fmdesk.session.selection import OVERVIEW, Selection
from fmdesk.session.signal import Signal
from fmdesk.session.spares import Spares
from fmdesk.session.stepper import Stepper
from fmdesk.session.user_work import Notes, OwnFixtures, Saver
from fmdesk.storage.interpreters import remember_interpreter
from fmdesk.storage.settings import LAST_PLACE, Settings

if TYPE_CHECKING:
    from fmdesk.session.scored_runs import ScoredRuns

FINDINGS, SHEET = "findings", "sheet"
"""The groups of the jobs that prepare a page of findings, and a picture of the overview."""


class Session:
    def __init__(self, context: Context) -> None:
        self.problem_changed = Signal()
        self.problem = ""
        self.wrote = Signal()
        self.last_written = Path()
        self.settings = Settings()
        self._pasted: set[str] = set()
        self._reopening: list[places.Entry] = []
        self.jobs = Jobs(context, self.report)
        self.saver = Saver(self.jobs, self.report)
        self.selection = Selection()
        for signal in (self.selection.case_changed, self.selection.view_changed):
            signal.connect(INTERPRETER.take)  # The next frame is painted sooner if new jobs wait for it.
        self.permission = Permission(self.selection, self.jobs)
        self.results = Results(self.selection, self.jobs, self.report)
        self.own = OwnFixtures(self.selection, self.saver, self.report)
        self.states = States(self.selection, self.results, self.own, self.jobs)
        self.recordings = Recordings(self.selection, self.states, self.own, self.jobs)
        self.stepper = Stepper(self.selection, self.recordings, self.jobs)
        self.pictures = Pictures(
            self.selection, self.results, self.states, self.recordings, self.stepper, self.own, self.jobs
        )
        self.seeking = Seeking(self.selection, self.stepper, self.pictures, self.jobs)
        self.contacts = Contacts(
            self.selection, self.results, self.states, self.pictures, self.own, self.jobs
        )
        self.candidates = Candidates(self.selection, self.jobs, self.report)
        self.spares = Spares(self.selection, self.own, self.jobs)
        self.repair = RepairEditor(
            self.selection, self.results, self.states, self.own, self.spares, self.report
        )
        self.searches = Searches(self.selection, self.own, self.recordings, self.jobs)
        self.notes = Notes(self.selection, self.own)
        self.browser = Browser(self.selection, self.own, self.saver, self.jobs)
        self.tasks = LibraryTasks(self.browser, self.jobs)

    @cached_property
    def scored(self) -> "ScoredRuns":
        from fmdesk.session.scored_runs import ScoredRuns  # Late, to keep the launch quick.

        return ScoredRuns(self.selection, self.browser, self.own, self.jobs)

    @property
    def urgent(self) -> bool:
        """Whether the user is waiting on a drag, a draft or a picture, which tables should not hold up."""
        if self.selection.view == OVERVIEW:
            return self.results.running or self.jobs.busy(CELLS)  # The tables are out of sight.
        drafting = self.repair.editing_side is not None and self.results.running
        return self.own.editing or drafting or (self.jobs.busy() and not any(self.pictures.drawn))

    def catch_up(self) -> None:
        """Tell the panes that have just been made of all that happened before there was a window."""
        parts = [part for part in (self, *vars(self).values()) if hasattr(part, "__dict__")]
        Signal.catch_up(one for part in parts for one in vars(part).values() if isinstance(one, Signal))

    def report(self, problem: str) -> None:
        """Show a problem in the window, or with no text clear it."""
        self.problem = problem
        self.problem_changed.emit()

    def confirm_written(self, path: Path) -> None:
        self.last_written = path
        self.wrote.emit()

    def open_files(self, paths: Sequence[Path], versions: Sequence[Path] = ()) -> None:
        """A file or folder of many cases goes into the library. `versions` are added to the first case."""

        def work(_: Context) -> tuple[list[Case], list[Source], list[str]]:
            read = _read_all(paths)
            for case in read[0][:1]:
                self.own.read_ahead(case)
            return read

        self.jobs.call(("open", *paths), work, lambda read: self._opened(*read, versions))

    def open_pasted(self, text: str, html: str) -> None:
        def opened(case: Case) -> None:
            self._pasted.add(case.id)
            self._opened([case])

        self.jobs.call(
            ("open", "pasted"),
            lambda _: with_local_repair(read_pasted(text, html)),
            opened,
        )

    def save_file(self, path: Path, write: Callable[[], object]) -> None:
        self.jobs.save(path, write, lambda _: self.confirm_written(path))

    def export(self, path: Path, version: str | None = None) -> None:
        """The user has agreed to replace what is there. Their own repair goes out only if `version` is it."""
        if case := self.selection.case:
            self.save_file(path, partial(fmdesk.export, case, output=path, version=version, force=True))

    def remember(self, key: str, value: object) -> None:
        self.settings.set(key, value)
        self.saver.save(self.settings)

    def remember_place(self) -> None:
        def entry(case: Case) -> places.Entry:
            return places.entry_of(case, pasted=not case.origin and case.id in self._pasted)

        entries = list(self._reopening)
        for case in self.browser.open_cases:
            with contextlib.suppress(FmdeskError):  # A data folder that cannot be written has been reported.
                entries.append(entry(case))
        self.remember(places.OPEN_CASES, places.worth_keeping(entries))
        with contextlib.suppress(FmdeskError):
            if self.selection.case:
                self.remember(LAST_PLACE, places.place_of(self.selection, entry(self.selection.case)))

    def reopen_cases(self, opened: Sequence[Case]) -> None:
        """Those that were open at the last close. Any that is `opened` already stays as it is."""
        self._reopening = places.stored_entries(self.settings)
        references = {places.entry_of(case, pasted=False)["case"] for case in opened}

        def arrived(found: tuple[places.Entry, Case | None, list[str]]) -> None:
            entry, case, problems = found
            self._reopening.remove(entry)
            if case and entry["case"] not in references:
                self.browser.add_open([case], replacing_selected=False)
            if problems:
                self.report(
                    "\n".join(filter(None, [self.problem, *(f"Not reopened: {one}" for one in problems)]))
                )

        def work(
            context: Context, entries: list[places.Entry]
        ) -> Iterator[tuple[places.Entry, Case | None, list[str]]]:
            self.jobs.pictures_first.give_way()
            return places.reopen_all(entries)

        if self._reopening:
            self.jobs.stream(("reopen",), partial(work, entries=list(self._reopening)), arrived)

    def remember_file(self, case: Case) -> None:
        if os.path.exists(case.origin):
            self.settings.add_recent_file(Path(case.origin))
            self.saver.save(self.settings)

    def load_rings(self, source: str | Path) -> None:
        """Put the rings of a file, or of pasted text, into the selected fixture's input."""
        if (case := self.selection.case) and case.project:
            self.report("A ring cannot be put into a project's test: its inputs are in its code.")
            return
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

    def use_interpreter(self, python: str) -> None:
        """For the selected project, now and whenever it is opened."""
        if not (case := self.selection.case):
            return

        def work(context: Context) -> None:
            remember_interpreter(case, context.pool.use(case, python).interpreter)

        def done(_: None) -> None:
            self.report("")
            self.permission.follow_interpreter()
            self.run_again()

        self.jobs.call(("open", "interpreter"), work, done)

    def cancel(self) -> None:
        """Stop whatever runs case code, searches a recording, or works on the library."""
        if not self.stepper.comparison:
            self.stepper.stop()
        self.tasks.cancel()
        self.results.cancel()
        self.jobs.cancel("state", "own", "record", "seek", "search", "survey", "overview", "scoring")

    def save_now(self) -> str:
        """Says what closing now would lose, if anything."""
        self.selection.leaving.emit()
        self.own.finish()
        lost = [f"{title} is not finished." for title in self.tasks.unwritten]
        if self.jobs.busy(SHEET):
            lost.append("Exporting the overview is not finished.")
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

    def _opened(
        self,
        cases: Sequence[Case],
        collections: Sequence[Source] = (),
        problems: Sequence[str] = (),
        versions: Sequence[Path] = (),
    ) -> None:
        left_out = versions if problems or not cases else ()
        self.report(
            "\n".join(
                [*problems, *(f"{path}: not added; open its case, and drop it again" for path in left_out)]
            )
        )
        if cases:
            self.browser.add_open(cases)
            self.selection.select_case(cases[0])
        if versions and not left_out:
            self.candidates.add(versions)
        for case in cases:
            self.remember_file(case)
        if collections:
            self.tasks.add(collections)


def _read_all(paths: Sequence[Path]) -> tuple[list[Case], list[Source], list[str]]:
    cases, collections, problems = [], [], []
    for path in paths:
        try:
            cases.append(with_local_repair(read_case(path)))
        except (ManyCases, UnknownFields):
            collections.append(Source(path))
        except FmdeskError as error:
            problems.append(str(error))
    return cases, collections, problems
