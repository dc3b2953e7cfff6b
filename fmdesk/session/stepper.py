"""Where each side is in its recording, and the moves that change it."""

from collections.abc import Callable
from functools import partial

from fmdesk.model.case import Location
from fmdesk.session.inspections import Recordings
from fmdesk.session.jobs import Jobs
from fmdesk.session.selection import LEFT, SIDES, STEP, Selection
from fmdesk.session.signal import Signal
from fmdesk.trace import navigate
from fmdesk.trace.align import BOTH, Alignment
from fmdesk.trace.comparison import RunComparison, narrate
from fmdesk.trace.recording import Recording
from fmdesk.trace.twins import Difference

SEEK = ("seek",)
"""The key of the job that looks for somewhere to go. Any move supersedes it."""

_STILL_TO_RUN = " Step over the line to see it happen."

Move = Callable[[RunComparison], object]


class Stepper:
    def __init__(self, selection: Selection, recordings: Recordings, jobs: Jobs) -> None:
        self.changed = Signal()
        self.active = False
        self.locked = True
        self.leader = LEFT
        """The side that the user last touched. When the sides are unlocked, it is the one that moves."""
        self.position = 0
        self.steps = [0, 0]
        self.message = ""
        self._selection, self._recordings, self._jobs = selection, recordings, jobs
        self._breakpoints: dict[str, set[Location]] = {}
        self._waiting: Move | None = None
        self._difference: int | None = None
        self._left_at: int | None = None
        """Where the user was in these recordings when they went to another view."""
        recordings.changed.connect(self._start_afresh)
        selection.case_changed.connect(self._start_over)
        selection.input_changed.connect(self.stop)
        selection.view_changed.connect(self._follow_view)

    @property
    def comparison(self) -> RunComparison | None:
        """None unless there is a step on show."""
        recorded = self._recordings.recorded
        return recorded.comparison if self.active and recorded and self._recordings.whole else None

    def recording(self, side: int) -> Recording | None:
        return self.comparison.alignment.recordings[side] if self.comparison and side in SIDES else None

    def location(self, side: int) -> Location | None:
        return recording.location(self.steps[side]) if (recording := self.recording(side)) else None

    def is_waiting(self, side: int) -> bool:
        comparison = self.comparison
        return bool(
            comparison and self.locked and comparison.alignment.movers[self.position] not in (BOTH, side + 1)
        )

    def breakpoints(self, side: int) -> set[Location]:
        return self._breakpoints.setdefault("".join(self._selection.sides[side : side + 1]), set())

    def toggle_breakpoint(self, side: int, location: Location) -> None:
        self.breakpoints(side).symmetric_difference_update({location})
        self.changed.emit()

    def set_locked(self, locked: bool) -> None:
        self.locked = locked
        if self.comparison:
            self.go_to_step(self.leader, self.steps[self.leader])
        self.changed.emit()

    def lead_with(self, side: int) -> None:
        self.leader = side
        if self.comparison and not self.locked:
            self.position = self.comparison.alignment.position_of(side, self.steps[side])
        self.changed.emit()

    def stop(self) -> None:
        if self.active:
            self.active, self._waiting = False, None
            self._recordings.want_whole(False)
            self._jobs.cancel(*SEEK)
            self.changed.emit()

    def when_recorded(self, move: Move, first_move: Move | None = None) -> None:
        """Start stepping if need be. `first_move` is made instead when this is what starts it."""
        if comparison := self.comparison:
            move(comparison)
            return
        self.active, self._waiting = True, first_move or move
        self._recordings.want_whole(True)
        self._recorded()

    def go_to(self, position: int, message: str = "") -> None:
        def move(comparison: RunComparison) -> None:
            self.position = max(0, min(position, len(comparison.alignment) - 1))
            for side in SIDES if self.locked else (self.leader,):
                self.steps[side] = comparison.alignment.steps[side][self.position]
            self._moved(message)

        self.when_recorded(move)

    def go_to_end(self) -> None:
        self.when_recorded(lambda comparison: self.go_to(len(comparison.alignment)))

    def go_to_step(self, side: int, step: int, message: str = "") -> None:
        if self.comparison:
            self.leader = side
            self.go_to(self.comparison.alignment.position_of(side, step), message)

    def say(self, message: str) -> None:
        self.message = message
        self.changed.emit()

    def at_end(self, direction: int) -> bool:
        comparison = self.comparison
        if not comparison:
            return False
        last = len(comparison.alignment if self.locked else comparison.alignment.recordings[self.leader]) - 1
        return (self.position if self.locked else self.steps[self.leader]) == (last if direction > 0 else 0)

    def step(self, by: int) -> None:
        def move(comparison: RunComparison) -> None:
            if self.locked:
                self.go_to(self.position + by)
            else:
                last = len(comparison.alignment.recordings[self.leader]) - 1
                self.go_to_step(self.leader, max(0, min(last, self.steps[self.leader] + by)))

        self.when_recorded(move, self._from_an_end(by))

    def step_over(self, direction: int, levels_out: int = 0) -> None:
        def move(comparison: RunComparison) -> None:
            side = next(side for side in (self.leader, 1 - self.leader) if not self.is_waiting(side))
            recording, step = comparison.alignment.recordings[side], self.steps[side]
            end = len(recording) - 1 if direction > 0 else 0
            search = partial(
                navigate.to_depth, recording, step, direction, recording.depth(step) - levels_out
            )
            self._jobs.call(
                SEEK, lambda _: search(), lambda to: self.go_to_step(side, end if to is None else to)
            )

        self.when_recorded(move, self._from_an_end(direction))

    def run_to_breakpoint(self, direction: int) -> None:
        def move(comparison: RunComparison, fresh: bool = False) -> None:
            lines = {side: set(self.breakpoints(side)) for side in (SIDES if self.locked else (self.leader,))}
            start = (-1 if direction > 0 else len(comparison.alignment)) if fresh else self.position
            search = partial(_next_breakpoint, comparison.alignment, start, direction, lines)
            self._jobs.call(SEEK, lambda _: search(), arrive)

        def arrive(found: tuple[int, int] | None) -> None:
            if found:
                self.go_to_step(*found)
            elif self.comparison:
                self.go_to(len(self.comparison.alignment) * direction, "No breakpoint is reached that way.")

        self.when_recorded(move, partial(move, fresh=True))

    def first_difference(self) -> None:
        self.when_recorded(lambda comparison: self._show_difference(comparison, comparison.first))

    def lasting_difference(self) -> None:
        def move(comparison: RunComparison) -> None:
            self._jobs.call(
                SEEK,
                lambda context: comparison.lasting(context.stop_if_cancelled),
                lambda found: self._show_difference(comparison, *(found or (None,))),
            )

        self.when_recorded(move)

    def next_difference(self, direction: int) -> None:
        def move(comparison: RunComparison) -> None:
            every = comparison.differences
            if self._difference is not None:
                ahead = [index for index in [self._difference + direction] if 0 <= index < len(every)]
            else:
                ahead = [i for i, one in enumerate(every) if (one.position - self.position) * direction >= 0]
            if ahead:
                self._show_difference(comparison, every[ahead[0 if direction > 0 else -1]])
            elif comparison.capped and direction > 0:
                self.say(f"Only the first {len(every):,} differences are listed.")
            else:
                self.say(f"There is no {'later' if direction > 0 else 'earlier'} difference.")

        self.when_recorded(move, lambda _: self.first_difference())

    def _show_difference(
        self, comparison: RunComparison, difference: Difference | None, sentence: str = ""
    ) -> None:
        if not difference:
            self.say(comparison.agreement())
            return
        self.position, self.steps = difference.position, list(difference.steps)
        is_ahead = difference.name and difference.seen_at != difference.steps
        self._moved((sentence or comparison.explain(difference)) + _STILL_TO_RUN * bool(is_ahead))
        if difference in comparison.differences:
            self._difference = comparison.differences.index(difference)

    def _from_an_end(self, direction: int) -> Move:
        return lambda _: self.go_to(0) if direction > 0 else self.go_to_end()

    def _moved(self, message: str) -> None:
        self._difference = None
        if self._jobs.running(SEEK):
            self._jobs.cancel(*SEEK)
        if comparison := self.comparison:
            moving = [side for side in SIDES if not self.is_waiting(side)] if self.locked else [self.leader]
            self.say(
                message or narrate(comparison, self.steps, moving, self.position if self.locked else None)
            )

    def _recorded(self) -> None:
        self._jobs.cancel(*SEEK)
        self.position, self.steps, self._difference = 0, [0, 0], None
        recorded, comparison = self._recordings.recorded, self.comparison
        if recorded and not recorded.comparison:
            self.stop()
        elif comparison:
            move, self._waiting = self._waiting, None
            self._moved("")
            move(comparison) if move else self.first_difference()
        self.changed.emit()

    def _start_afresh(self) -> None:
        """There are other recordings. The Step view goes on with them, as after an edit or on a new case."""
        self._left_at = None
        if self._selection.view == STEP and self._recordings.recorded and not self.active:
            self.first_difference()
        else:
            self._recorded()

    def _follow_view(self) -> None:
        if self._selection.view != STEP:
            self._left_at = self.position if self.comparison else self._left_at
            self.stop()
        elif not self.active:
            self.first_difference() if self._left_at is None else self.go_to(self._left_at)

    def _start_over(self) -> None:
        self._breakpoints.clear()
        self.stop()


def _next_breakpoint(
    alignment: Alignment, position: int, direction: int, lines: dict[int, set[Location]]
) -> tuple[int, int] | None:
    """The side and step of the nearest one."""
    found = []
    for side, wanted in lines.items():
        recording = alignment.recordings[side]
        beyond = -1 if position < 0 else len(recording)
        step = alignment.steps[side][position] if 0 <= position < len(alignment) else beyond
        if direction > 0 and step >= 0 and alignment.position_of(side, step) > position:
            step -= 1  # This side is waiting, so the step that it shows is still to come.
        reached = navigate.to_line(recording, step, direction, wanted)
        if reached is not None:
            found.append((direction * alignment.position_of(side, reached), side, reached))
    return min(found)[1:] if found else None
