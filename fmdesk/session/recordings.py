"""The two sides' recordings of the selected fixture, and their comparison."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import compress
from typing import NamedTuple

from fmdesk.model.outcome import Outcome, Status
from fmdesk.runner.pool import Context
from fmdesk.runner.probe import Target
from fmdesk.session.jobs import Jobs
from fmdesk.session.own_fixtures import OwnFixtures
from fmdesk.session.right_of_way import RightOfWay
from fmdesk.session.selection import Selection
from fmdesk.session.signal import Signal
from fmdesk.session.states import States
from fmdesk.trace.comparison import RunComparison
from fmdesk.trace.loops import endless_loop
from fmdesk.trace.record import record
from fmdesk.trace.recording import Recording

GROUP = "record"
PREVIEW_STEPS = 20_000
"""Recorded unasked, to say where the sides part. A longer run is recorded whole once stepping starts."""


class Recorded(NamedTuple):
    recordings: list[Recording]
    comparison: RunComparison | None
    """None if either side has no steps."""
    summary: str
    whole: bool
    loops: str = ""
    """Where a side that timed out is caught."""


class Recordings:
    def __init__(self, selection: Selection, states: States, own: OwnFixtures, jobs: Jobs) -> None:
        self.changed = Signal()
        self.recorded: Recorded | None = None
        self._selection, self._states, self._own, self._jobs = selection, states, own, jobs
        self._asked: object = None
        self._whole = False
        self._kept: list[tuple[Outcome, Recording]] = []
        """The last short ones, so that a change to one side does not record the other again."""
        for signal in (selection.changed, selection.input_changed, states.changed, own.changed):
            signal.connect(self._follow)

    @property
    def running(self) -> bool:
        return self._jobs.busy(GROUP)

    def want_whole(self, wanted: bool) -> None:
        self._whole = wanted
        if wanted and not (self.recorded and self.recorded.whole):
            self._start()

    def _follow(self) -> None:
        selection = self._selection
        sides = selection.sides[:2]
        ready = not self._own.editing and all(
            self._states.outcome(name) and self._states.of(name) for name in sides
        )
        subject = (
            (selection.case, selection.variant, selection.own or selection.fixture, sides) if ready else None
        )
        if subject != self._asked:
            self._asked, self.recorded = subject, None
            self._jobs.cancel(GROUP)
            self._start()
            self.changed.emit()

    def _start(self) -> None:
        sides = [
            (self._states.target(name), self._states.outcome(name)) for name in self._selection.sides[:2]
        ]
        known = [(target, outcome) for target, outcome in sides if target and outcome]
        if self._asked and len(known) == 2:
            outcomes = [outcome for _, outcome in known]
            kept = [next((one for own, one in self._kept if own is outcome), None) for outcome in outcomes]
            work = partial(_record, self._jobs.pictures_first, known, kept, self._whole)
            self._jobs.call((GROUP,), work, partial(self._arrived, outcomes))

    def _arrived(self, outcomes: list[Outcome], recorded: Recorded) -> None:
        self.recorded = recorded
        made = zip(outcomes, recorded.recordings, strict=True)
        self._kept = [(outcome, one) for outcome, one in made if one.complete and len(one) < PREVIEW_STEPS]
        self.changed.emit()


def _record(
    pictures_first: RightOfWay,
    sides: list[tuple[Target, Outcome]],
    kept: list[Recording | None],
    whole: bool,
    context: Context,
) -> Recorded:
    def recording_of(side: int) -> Recording:
        target, outcome = sides[side]
        return kept[side] or record(context, target, outcome.failure, None if whole else PREVIEW_STEPS)

    pictures_first.give_way()
    with ThreadPoolExecutor(2) as pool:
        recordings = list(pool.map(recording_of, (0, 1)))
    whole = whole or all(len(recording) < PREVIEW_STEPS for recording in recordings)
    names = [target.version.title for target, _ in sides]
    for name, recording in zip(names, recordings, strict=True):
        if not len(recording):
            return Recorded(recordings, None, f"{name} has no steps to show. {recording.ending}.", True)
    comparison = RunComparison(recordings, names, context.stop_if_cancelled)
    hung = [outcome.status is Status.TIMEOUT for _, outcome in sides]
    loops = " ".join(filter(None, map(endless_loop, compress(recordings, hung), compress(names, hung))))
    if not comparison.first:
        so_far = f"No difference in the first {PREVIEW_STEPS:,} steps. First difference looks at the rest."
        return Recorded(recordings, comparison, comparison.agreement() if whole else so_far, whole, loops)
    return Recorded(recordings, comparison, comparison.explain(comparison.first), whole, loops)
