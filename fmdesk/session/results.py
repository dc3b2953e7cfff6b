"""Every version's results on every variant of the selected case."""

import math
from collections.abc import Callable, Iterator
from functools import partial

from fmdesk.api.engine import Context, Priority, mismatches, run_checks
from fmdesk.api.inspection import default_fixture, fixture_index
from fmdesk.model.case import BROKEN, DRAFT, Case, Version
from fmdesk.model.errors import InputError, Untrusted
from fmdesk.model.outcome import SHARED_PROCESS, Outcome, Run, counted
from fmdesk.repair.groups import Behaviour, group_sentence, same_behaviour
from fmdesk.session.jobs import Jobs
from fmdesk.session.selection import Selection
from fmdesk.session.signal import Signal
from fmdesk.values.text import listed

GROUP, _ALIKE = "checks", "alike"


class Results:
    def __init__(self, selection: Selection, jobs: Jobs, report: Callable[[str], None]) -> None:
        self.changed = Signal(coalesced=True)
        self.wanted_fixture: str | None = None
        """An index or label to select once it is known, in place of the first failing fixture."""
        self.obstacle = ""
        """What keeps a project's tests from running with its interpreter, such as a missing package."""
        self.alike = ""
        """Says which versions return the same results."""
        self.groups: list[list[str]] = []
        """Of two or more versions that do."""
        self._selection, self._jobs, self._report = selection, jobs, report
        self._runs: dict[tuple[str, int], Run] = {}
        self._mismatches: dict[str, dict[int, str]] = {}
        self._versions: dict[str, Version] = {}
        self._behaviours: dict[str, Behaviour] = {}
        self._queue: list[str] = []
        """Versions that wait here, and not each on a thread of its own, for their turn to run."""
        self._priorities: dict[str, Priority] = {}
        self._most_in_background = max(2, jobs.context.pool.size // 4)
        selection.case_changed.connect(self._start_over)
        selection.versions_changed.connect(self._run_what_is_new)
        selection.changed.connect(self._pick_fixture)
        selection.changed.connect(self._schedule)
        jobs.changed.connect(self._start_in_background)

    @property
    def running(self) -> bool:
        return self._jobs.busy(GROUP)

    @property
    def progress(self) -> tuple[int, int]:
        """Finished runs, and runs in all."""
        return sum(run.finished for run in self._runs.values()), len(self._runs)

    def awaited(self) -> list[str]:
        """The titles of the versions that are still running."""
        return [one.title for name, one in self._versions.items() if self._jobs.running((GROUP, name))]

    def run(self, version: str, variant: int | None = None) -> Run:
        variant = variant or self._selection.variant
        return self._runs.get((version, variant)) or Run(version, variant)

    def counted(self, version: str, variant: int | None = None) -> Run:
        case, run = self._selection.case, self.run(version, variant)
        return counted(case, run) if case else run

    def runs_of(self, version: str) -> list[Run]:
        case = self._selection.case
        return [self.run(version, variant) for variant in case.variants] if case else []

    def outcome(self, version: str) -> Outcome | None:
        fixture = self._selection.fixture
        return None if fixture is None else self.run(version).outcome(fixture)

    def labels(self) -> list[str]:
        """Of the selected variant's fixtures, from whichever version has got furthest."""
        if (case := self._selection.case) and case.project:
            return list(case.project.fixtures)
        runs = [run for (_, variant), run in self._runs.items() if variant == self._selection.variant]
        return [outcome.label for outcome in max((run.outcomes for run in runs), key=len, default=())]

    def mismatch(self, version: str, fixture: int) -> str:
        """How this result differs from the recorded one, if it does."""
        case = self._selection.case
        on_record = case and case.variant == self._selection.variant
        return self._mismatches.get(version, {}).get(fixture, "") if on_record else ""

    def reproduction(self) -> tuple[bool | None, str]:
        """Whether the recorded results came out again (None: not known), and that in words."""
        case = self._selection.case
        recorded = [version.name for version in case.versions if version.observations] if case else []
        if differing := sum(map(len, self._mismatches.values())):
            return False, f"{differing} not as recorded"
        return (True, "reproduces") if recorded and self._mismatches.keys() >= set(recorded) else (None, "")

    def run_all(self) -> None:
        self.cancel()
        self._runs, self._mismatches, self._versions, self.alike, self.groups = {}, {}, {}, "", []
        self.obstacle, self._behaviours = "", {}
        self._run_what_is_new()

    def cancel(self) -> None:
        self._queue.clear()
        self._jobs.cancel(GROUP, _ALIKE)

    def _start_over(self) -> None:
        self.wanted_fixture = None
        self.run_all()

    def _run_what_is_new(self) -> None:
        case = self._selection.case
        if not case:
            return
        stale = {name for name, version in self._versions.items() if version not in case.versions}
        self._runs = {key: run for key, run in self._runs.items() if key[0] not in stale}
        # Dropping a job would start the next in the queue, before those on show.
        queue, self._queue = [name for name in self._queue if name not in stale], []
        for name in stale:
            del self._versions[name]
            self._mismatches.pop(name, None)
            self._jobs.drop((GROUP, name))
        if stale:
            # A new dict, since a job that is being cancelled may still write to the old one.
            known = self._behaviours.copy()
            self.alike, self._behaviours = "", {name: known[name] for name in known.keys() - stale}
            self.groups = [
                rest for group in self.groups if (rest := [one for one in group if one not in stale])
            ]
            self._jobs.cancel(_ALIKE)
            self._find_alike()
        for version in (version for version in case.versions if version.name not in self._versions):
            self._versions[version.name] = version
            self._runs |= {(version.name, variant): Run(version.name, variant) for variant in case.variants}
            queue.append(version.name)
        self._queue = queue
        self._schedule()
        self.changed.emit()

    def _schedule(self) -> None:
        """The versions on show run at once, and so does the broken one, which decides the fixture."""
        shown = dict.fromkeys((BROKEN, *self._selection.sides))
        # One that has said nothing yet in the background may still be waiting for room.
        silent = [name for name in self._running(Priority.BACKGROUND) if not self.run(name).outcomes]
        due = [name for name in shown if name in self._queue or name in silent]
        displaced = [name for name in self._running(Priority.NORMAL) if due and name not in shown]
        queue, self._queue = [name for name in self._queue if name not in due], []
        for name in due:
            self._start(name, Priority.NORMAL)
        for name in displaced:
            self._jobs.drop((GROUP, name))
        self._queue = queue + displaced
        self._start_in_background()

    def _running(self, priority: Priority) -> list[str]:
        started = self._priorities.items()
        return [name for name, own in started if own is priority and self._jobs.running((GROUP, name))]

    def _start_in_background(self) -> None:
        while self._queue and len(self._running(Priority.BACKGROUND)) < self._most_in_background:
            self._start(self._queue.pop(0), Priority.BACKGROUND)

    def _start(self, name: str, priority: Priority) -> None:
        case, version = self._selection.case, self._versions[name]
        variants = [run.variant for run in self.runs_of(name) if not run.finished]
        variants.sort(key=lambda variant: variant != self._selection.variant)
        self._priorities[name] = priority
        if case and variants:
            work = partial(_runs, self._jobs.pictures_first.give_way, case, version, variants)
            # A draft's calls are relayed by this worker, so its children stand still whenever it does.
            # The pictures all wait for the broken version, whose child can run while the diff is painted.
            eager, at_once = name == DRAFT, name == BROKEN
            self._jobs.stream((GROUP, name), work, self._update, priority, eager=eager, at_once=at_once)

    def _update(self, update: tuple[Run, dict[int, str] | None] | str) -> None:
        if isinstance(update, str):
            self.obstacle = update
            self.changed.emit()
            return
        run, differing = update
        self._runs[run.version, run.variant] = run
        if differing is not None:
            self._mismatches[run.version] = differing
        self._pick_fixture()
        if run.finished and self._is_finished(run.version):
            self._find_alike()
        if run.finished or run.variant == self._selection.variant:
            self.changed.emit()

    def _is_finished(self, version: str) -> bool:
        return all(run.finished for run in self.runs_of(version))

    def _find_alike(self) -> None:
        if not (case := self._selection.case):
            return
        titles = {one.name: one.title for one in case.versions if self._is_finished(one.name)}
        runs = [run for name in titles for run in self.runs_of(name)]
        known = self._behaviours

        def work(context: Context) -> Iterator[tuple[list[list[str]], str]]:
            groups = same_behaviour(context, case, runs, known=known)
            sentences = [group_sentence(*group, titles) for group in groups]
            shared = list(dict.fromkeys(titles[run.version] for run in runs if run.isolated is False))
            sentences += [f"{listed(shared)} {SHARED_PROCESS}"] * bool(shared)
            yield [names for names, _ in groups], " ".join(sentences)

        def arrived(found: tuple[list[list[str]], str]) -> None:
            self.groups, self.alike = found
            self.changed.emit()

        self._jobs.stream((_ALIKE,), work, arrived, Priority.BACKGROUND, math.inf)

    def _pick_fixture(self) -> None:
        case, broken = self._selection.case, self.run(BROKEN)
        if self._selection.fixture is not None or self._selection.own or not case:
            return
        if (wanted := self.wanted_fixture) is not None:
            found = broken.find(wanted)
            # A number is an index if the run gets that far, and only otherwise a label.
            if not broken.finished and (found is None or (wanted.isdecimal() and wanted != str(found))):
                return
            self.wanted_fixture = None
            try:
                self._selection.select_fixture(fixture_index(case, broken, wanted))
                return
            except InputError as error:
                self._report(str(error))
        if broken.passes < len(broken.outcomes) or (broken.finished and self.labels()):
            self._selection.select_fixture(default_fixture(broken))


def _runs(
    between_runs: Callable[[], None], case: Case, version: Version, variants: list[int], context: Context
) -> Iterator[tuple[Run, dict[int, str] | None] | str]:
    try:
        for run in run_checks(context, case, [version], variants, pause=between_runs):
            yield run, mismatches(case, run) if run.finished and run.variant == case.variant else None
    except InputError as error:
        if not case.project or isinstance(error, Untrusted):
            raise
        yield error.cause if error.where == case.where else str(error)
