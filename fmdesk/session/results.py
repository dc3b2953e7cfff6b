"""Every version's results on every variant of the selected case."""

from collections.abc import Callable, Iterator
from functools import partial

from fmdesk.api.engine import Context, mismatches, run_checks
from fmdesk.model.case import BROKEN, DRAFT, Case, Version
from fmdesk.model.outcome import Outcome, Run
from fmdesk.session.jobs import INTERPRETER, Jobs, Signal
from fmdesk.session.selection import Selection

GROUP = "checks"


class Results:
    def __init__(self, selection: Selection, jobs: Jobs, report: Callable[[str], None]) -> None:
        self.changed = Signal()
        self.wanted_fixture: str | None = None
        """An index or label to select once it is known, in place of the first failing fixture."""
        self._selection, self._jobs, self._report = selection, jobs, report
        self._runs: dict[tuple[str, int], Run] = {}
        self._mismatches: dict[str, dict[int, str]] = {}
        self._started: dict[str, Version] = {}
        selection.case_changed.connect(self._start_over)
        selection.versions_changed.connect(self._run_what_is_new)
        selection.changed.connect(self._pick_fixture)

    @property
    def running(self) -> bool:
        return self._jobs.busy(GROUP)

    @property
    def progress(self) -> tuple[int, int]:
        """Finished runs, and runs in all."""
        return sum(run.finished for run in self._runs.values()), len(self._runs)

    def awaited(self) -> list[str]:
        """The titles of the versions that are still running."""
        return [one.title for name, one in self._started.items() if self._jobs.running((GROUP, name))]

    def run(self, version: str, variant: int | None = None) -> Run:
        variant = variant or self._selection.variant
        return self._runs.get((version, variant)) or Run(version, variant)

    def runs_of(self, version: str) -> list[Run]:
        case = self._selection.case
        return [self.run(version, variant) for variant in case.variants] if case else []

    def outcome(self, version: str) -> Outcome | None:
        fixture = self._selection.fixture
        return None if fixture is None else self.run(version).outcome(fixture)

    def labels(self) -> list[str]:
        """Of the selected variant's fixtures, from whichever version has got furthest."""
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
        self._jobs.cancel(GROUP)
        self._runs, self._mismatches, self._started = {}, {}, {}
        self._run_what_is_new()

    def _start_over(self) -> None:
        self.wanted_fixture = None
        INTERPRETER.take()  # The diff is ready now, and is painted sooner if the runs wait for it.
        self.run_all()

    def _run_what_is_new(self) -> None:
        case = self._selection.case
        if not case:
            return
        stale = {name for name, version in self._started.items() if version not in case.versions}
        self._runs = {key: run for key, run in self._runs.items() if key[0] not in stale}
        for name in stale:
            del self._started[name]
            self._mismatches.pop(name, None)
            self._jobs.drop((GROUP, name))
        variants = sorted(case.variants, key=lambda variant: variant != self._selection.variant)
        # A child for each version, so that one that hangs does not hold up the others.
        for version in (version for version in case.versions if version.name not in self._started):
            self._started[version.name] = version
            self._runs |= {(version.name, variant): Run(version.name, variant) for variant in variants}
            work = partial(_runs, self._jobs.pictures_first.give_way, case, version, variants)
            # A draft's calls are relayed by this worker, so its children stand still whenever it does.
            self._jobs.stream((GROUP, version.name), work, self._update, eager=version.name == DRAFT)
        self.changed.emit()

    def _update(self, update: tuple[Run, dict[int, str] | None]) -> None:
        run, differing = update
        self._runs[run.version, run.variant] = run
        if differing is not None:
            self._mismatches[run.version] = differing
        self._pick_fixture()
        if run.finished or run.variant == self._selection.variant:
            self._jobs.emit_afterwards(self.changed)

    def _pick_fixture(self) -> None:
        if self._selection.fixture is not None or self._selection.own or not self._selection.case:
            return
        broken = self.run(BROKEN)
        fixture = next((outcome.index for outcome in broken.outcomes if not outcome.passed), None)
        if self.wanted_fixture is not None:
            found = broken.find(self.wanted_fixture)
            # A number is an index if the run gets that far, and only otherwise a label.
            settled = found is not None and (
                not self.wanted_fixture.isdecimal() or self.wanted_fixture == str(found)
            )
            if not (settled or broken.finished):
                return
            wanted, self.wanted_fixture = self.wanted_fixture, None
            if found is not None:
                fixture = found
            else:
                self._report(
                    f"{self._selection.case.where}: no fixture {wanted!r} in variant {broken.variant}"
                )
        if fixture is not None or (broken.finished and self.labels()):
            self._selection.select_fixture(fixture or 0)


def _runs(
    between_runs: Callable[[], None], case: Case, version: Version, variants: list[int], context: Context
) -> Iterator[tuple[Run, dict[int, str] | None]]:
    for run in run_checks(context, case, [version], variants, pause=between_runs):
        yield run, mismatches(case, run) if run.finished and run.variant == case.variant else None
