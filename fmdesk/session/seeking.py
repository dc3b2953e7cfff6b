"""Moves that are about a value or the picture, and not about the program's lines."""

import itertools
from collections.abc import Hashable
from functools import partial

from fmdesk.api.drawing import Painter, draw_sides
from fmdesk.api.engine import Context
from fmdesk.model.shape import Picture
from fmdesk.session.jobs import Jobs
from fmdesk.session.pictures import Pictures
from fmdesk.session.selection import SIDES, Selection
from fmdesk.session.stepper import SEEK, Stepper
from fmdesk.session.variables import VariableRow
from fmdesk.trace import navigate, origin
from fmdesk.trace.align import Alignment
from fmdesk.trace.comparison import RunComparison
from fmdesk.trace.recording import Recording
from fmdesk.trace.watch import Watch, WatchError
from fmdesk.values.nodes import Node, Value, same
from fmdesk.values.text import listed, shorten, value_text

_MOST_SEARCHED, _MOST_HOLDERS = 20_000, 20


class Seeking:
    def __init__(self, selection: Selection, stepper: Stepper, pictures: Pictures, jobs: Jobs) -> None:
        self.pictures_only = False
        self._selection, self._stepper, self._pictures, self._jobs = selection, stepper, pictures, jobs
        self._watches: dict[str, list[Watch]] = {}

    @property
    def watches(self) -> list[Watch]:
        """Of the selected case."""
        return self._watches.setdefault(self._selection.case.id if self._selection.case else "", [])

    def watch(self, text: str) -> str:
        """Add a watch, or give the reason why this cannot be one."""
        try:
            watch = Watch(text)
        except WatchError as error:
            return str(error)
        self.watches[:] = [*(one for one in self.watches if one.text != watch.text), watch]
        self._stepper.changed.emit()
        return ""

    def unwatch(self, watch: Watch) -> None:
        self.watches[:] = [one for one in self.watches if one is not watch]
        self._stepper.changed.emit()

    def until(self, watch: Watch, direction: int) -> None:
        """To the nearest step that way at which it turns true, on any side that moves."""
        stepper = self._stepper

        def move(comparison: RunComparison, fresh: bool = False) -> None:
            ends = [-1 if direction > 0 else len(one) for one in comparison.alignment.recordings]
            steps = ends if fresh else list(stepper.steps)
            starts = {side: steps[side] for side in (SIDES if stepper.locked else (stepper.leader,))}
            self._jobs.call(SEEK, lambda _: _turning_true(comparison, watch, starts, direction), arrive)

        def arrive(found: tuple[tuple[int, int] | None, str]) -> None:
            stepper.go_to_step(*found[0], found[1]) if found[0] else stepper.say(found[1])

        stepper.when_recorded(move, partial(move, fresh=True))

    @property
    def busy(self) -> bool:
        return self._jobs.running(SEEK)

    def toggle_pictures_only(self) -> None:
        self.pictures_only = not self.pictures_only

    def step(self, by: int) -> None:
        """One step, or to the next change in the picture if that mode is on."""
        stepper = self._stepper
        comparison, painter = stepper.comparison, self._pictures.painter()
        if not (self.pictures_only and comparison and painter):
            stepper.step(by)
            return
        sides = SIDES if stepper.locked else (stepper.leader,)
        search = partial(
            _picture_change, comparison.alignment, painter, sides, stepper.position, 1 if by > 0 else -1
        )
        self._jobs.call(SEEK, search, stepper.go_to)

    def to_change(self, side: int, row: VariableRow, direction: int) -> None:
        recording, step = self._stepper.recording(side), self._stepper.steps[side]
        if not recording:
            return

        def arrive(found: int | None) -> None:
            if found is None:
                self._stepper.say(f"{row.name} has no {'later' if direction > 0 else 'earlier'} change.")
            else:
                self._stepper.go_to_step(side, found, f"{row.name} has just changed.")

        self._jobs.call(SEEK, lambda _: _change(recording, row, step, direction), arrive)

    def to_origin(self, side: int, row: VariableRow) -> None:
        recording, step = self._stepper.recording(side), self._stepper.steps[side]
        if recording:
            self._jobs.call(
                SEEK, lambda _: _origin(recording, row, step), partial(self._arrive, side, row.value)
            )

    def to_maker(self, side: int, value: Value) -> None:
        """For a value in the picture that is on show."""
        shown = self._stepper.steps[side] if self._stepper.comparison else None

        def move(comparison: RunComparison) -> None:
            recording = comparison.alignment.recordings[side]
            step = len(recording) - 1 if shown is None else shown
            self._stepper.go_to_step(side, step)
            search = partial(_maker, recording, value, step)
            self._jobs.call(SEEK, lambda _: search(), partial(self._arrive, side, value))

        self._stepper.when_recorded(move)

    def _arrive(self, side: int, value: Value, step: int | None) -> None:
        comparison, text = self._stepper.comparison, value_text(value, 60)
        if not comparison:
            return
        recording, name = comparison.alignment.recordings[side], comparison.names[side]
        if step is None:
            self._stepper.say(f"No step of {name} has made {text}.")
        elif recording.depth(step) == 0 and recording.site(step).parent < 0:
            self._stepper.go_to_step(side, step, f"{text} came with the input.")
        else:
            version, location = recording.version, recording.location(step)
            place, code = version.place(location), shorten(version.line(location).strip(), 90)
            self._stepper.go_to_step(side, step, f"{text} comes from {place} of {name}: {code}")


def _turning_true(
    comparison: RunComparison, watch: Watch, starts: dict[int, int], direction: int
) -> tuple[tuple[int, int] | None, str]:
    """The side and the step, if there is one, and a sentence about that."""
    alignment, found, problems = comparison.alignment, [], []
    for side, start in starts.items():
        try:
            if (step := watch.until(alignment.recordings[side], start, direction)) is not None:
                found.append((direction * alignment.position_of(side, step), side, step))
        except WatchError as error:
            problems.append(str(error))
    text = shorten(watch.text, 100)
    if not found:
        never = f"{text} does not turn true at any {'later' if direction > 0 else 'earlier'} step."
        return None, f"{never} {problems[0]}" if len(problems) == len(starts) else never
    names = [comparison.names[side] for position, side, _ in found if position == min(found)[0]]
    return min(found)[1:], f"{text} has just turned true in {listed(names)}."


def _origin(recording: Recording, row: VariableRow, step: int) -> int | None:
    if row.place:
        return origin.item_origin(recording, *row.place, step)
    if row.variable is not None:
        return origin.variable_origin(recording, row.variable, step)
    return origin.result_origin(recording, step) if row.is_result else None


def _maker(recording: Recording, value: Value, step: int) -> int | None:
    """A structure that the run built is made where it is first put, whichever lists it joins later."""
    roots = [recording.outcome(recording.moment(step)), *dict(recording.snapshot(step).variables()).values()]
    nodes = [root for root in roots if isinstance(root, Node)] if isinstance(value, Node) else []
    seen, steps = {node.oid for node in nodes}, list[int]()
    for node in itertools.islice(nodes, _MOST_SEARCHED):
        for position, item in enumerate(node.items):
            if isinstance(item, Node):
                if len(steps) < _MOST_HOLDERS and recording.heap.birth(item.oid) > 0 and same(item, value):
                    steps.append(origin.item_origin(recording, node.oid, position, step))
                if item.oid not in seen:
                    seen.add(item.oid)
                    nodes.append(item)
    return min(steps) if steps else origin.value_origin(recording, value, step)


def _change(recording: Recording, row: VariableRow, step: int, direction: int) -> int | None:
    found = [navigate.to_change(recording, step, direction, row.variable, [row.value])]
    if row.place:
        found.append(navigate.to_item_change(recording, step, direction, *row.place))
    return min((one for one in found if one is not None), key=lambda one: one * direction, default=None)


def _picture_change(
    alignment: Alignment,
    painter: Painter,
    sides: tuple[int, ...],
    position: int,
    direction: int,
    context: Context,
) -> int:
    """The nearest position that way at which a picture looks different, or else the end."""

    ends = draw_sides(context, painter)

    def look(side: int, step: int) -> Hashable:
        return _appearance(ends.at(side, alignment.recordings[side].snapshot(step)))

    def next_write(side: int, step: int) -> tuple[int, int] | None:
        # Going back, the picture differs on the step before a write.
        found = navigate.to_any_write(alignment.recordings[side], step + (direction < 0), direction)
        if found is None or found + min(direction, 0) < 0:
            return None
        found += min(direction, 0)
        return alignment.position_of(side, found), found

    shown = {side: look(side, alignment.steps[side][position]) for side in sides}
    ahead = {side: found for side in sides if (found := next_write(side, alignment.steps[side][position]))}
    while ahead:
        context.stop_if_cancelled()
        side = min(ahead, key=lambda side: ahead[side][0] * direction)
        position, step = ahead.pop(side)
        if look(side, step) != shown[side]:
            return position
        if found := next_write(side, step):
            ahead[side] = found
    return len(alignment) - 1 if direction > 0 else 0


def _appearance(picture: Picture | None) -> Hashable:
    """Without what is in hand, which changes at nearly every step."""
    shapes = picture.shapes if picture else ()
    return tuple(
        (one.role, one.layer, one.label, tuple(one.points)) for one in shapes if one.role != "in_hand"
    )
