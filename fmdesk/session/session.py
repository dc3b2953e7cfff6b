"""Everything that one window holds. Panes talk to this, never to one another."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from fmdesk.formats.read import read_case
from fmdesk.formats.rings import read_rings
from fmdesk.formats.text import read_text
from fmdesk.formats.write import form_for, write_case
from fmdesk.library.settings import Settings
from fmdesk.model.case import Case
from fmdesk.model.errors import FmdeskError, FormatError, InputError
from fmdesk.model.outcome import Call
from fmdesk.repair.local import with_local_repair
from fmdesk.runner.child import Context
from fmdesk.scenes.ring_text import ring_handles, with_rings
from fmdesk.session.bench import Bench
from fmdesk.session.candidates import Candidates
from fmdesk.session.jobs import Jobs
from fmdesk.session.own_fixtures import OwnFixtures
from fmdesk.session.own_runs import OwnRuns
from fmdesk.session.pictures import Pictures
from fmdesk.session.recordings import Recordings
from fmdesk.session.results import Results
from fmdesk.session.searches import Searches
from fmdesk.session.seeking import Seeking
from fmdesk.session.selection import RIGHT, Selection
from fmdesk.session.signal import Signal
from fmdesk.session.states import States
from fmdesk.session.stepper import Stepper


class Session:
    def __init__(self, context: Context, wake: Callable[[], None]) -> None:
        self.cases_changed = Signal()
        self.problem_changed = Signal()
        self.cases: list[Case] = []
        self.problem = ""
        self.settings = Settings()
        self.jobs = Jobs(context, wake, self.report)
        self.selection = Selection()
        self.results = Results(self.selection, self.jobs, self.report)
        self.own = OwnFixtures(self.selection, self.jobs, self.report)
        self.own_runs = OwnRuns(self.selection, self.own, self.jobs)
        self.states = States(self.selection, self.results, self.own_runs, self.jobs)
        self.recordings = Recordings(self.selection, self.states, self.own, self.jobs)
        self.stepper = Stepper(self.selection, self.recordings, self.jobs)
        self.pictures = Pictures(
            self.selection, self.results, self.states, self.recordings, self.stepper, self.own, self.jobs
        )
        self.seeking = Seeking(self.stepper, self.pictures, self.jobs)
        self.candidates = Candidates(self.selection, self.jobs, self.report)
        self.bench = Bench(self.selection, self.results, self.own, self.report)
        self.searches = Searches(self.selection, self.own, self.stepper, self.jobs)
        self.selection.versions_changed.connect(self._relist)

    @property
    def hurried(self) -> bool:
        """Whether the user is waiting on a drag or a draft, which tables should not hold up."""
        return self.own.editing or (self.bench.editing_side is not None and self.results.running)

    def report(self, problem: str) -> None:
        """Show a problem in the window, or with no text clear it."""
        self.problem = problem
        self.problem_changed.emit()

    def add_cases(self, cases: Sequence[Case]) -> None:
        """A case from a file that is already listed takes the old one's place."""
        self.cases = list({Path(case.where).resolve(): case for case in (*self.cases, *cases)}.values())
        self.cases_changed.emit()

    def open_files(self, paths: Sequence[Path]) -> None:
        self.jobs.call(("open", *paths), partial(_read_all, paths), self._opened)

    def export(self, path: Path) -> None:
        """The case, or if the name asks for a patch or a script, the version on the right."""
        if case := self.selection.case:
            write = partial(write_case, case, path, form_for(path), self.selection.versions[RIGHT])
            self.jobs.call(("save", path), lambda _: write(), lambda _: None)

    def remember(self, key: str, value: object) -> None:
        self.saving(partial(self.settings.set, key, value))

    def remember_file(self, case: Case) -> None:
        self.saving(partial(self.settings.add_recent_file, Path(case.origin)))

    def saving(self, save: Callable[[], None]) -> None:
        try:
            save()
        except FmdeskError as error:
            self.report(str(error))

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
                raise InputError(
                    source if isinstance(source, Path) else "The clipboard", str(error)
                ) from error

        def done(result: tuple[Call, int, int]) -> None:
            edited, used, given = result
            if subject == (self.selection.case, self.selection.fixture, self.selection.own):
                self.own.edit(edited)
                self.report(
                    f"This input takes one ring, so only the first of {given} is used."
                    if used < given
                    else ""
                )

        self.jobs.call(("open", "rings"), work, done)

    def run_again(self) -> None:
        self.results.run_all()
        self.own_runs.run_again()

    def cancel(self) -> None:
        """Stop whatever runs case code, or searches a recording."""
        if not self.stepper.comparison:
            self.stepper.stop()
        self.jobs.cancel("checks", "state", "own", "record", "seek", "search")

    def close(self) -> None:
        self.own.finish()
        self.jobs.close()

    def _opened(self, result: tuple[list[Case], list[str]]) -> None:
        cases, problems = result
        self.report("\n".join(problems))
        if cases:
            self.add_cases(cases)
            self.selection.select_case(cases[0])
        for case in cases:
            self.remember_file(case)

    def _relist(self) -> None:
        if self.selection.case:
            self.add_cases([self.selection.case])


def _read_all(paths: Sequence[Path], context: Context) -> tuple[list[Case], list[str]]:
    cases, problems = [], []
    for path in paths:
        try:
            cases.append(with_local_repair(read_case(path)))
        except FmdeskError as error:
            problems.append(str(error))
    return cases, problems
