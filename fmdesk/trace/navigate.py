"""Ways to move through one recording. Each gives the step to go to, or None if there is none that way."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence

from fmdesk.child.recording.codes import KINDS, LINE
from fmdesk.model.case import Location
from fmdesk.trace.recording import Recording
from fmdesk.values.nodes import Node, Value

_MOST_FOLLOWED = 5000


def _onwards(recording: Recording, step: int, direction: int) -> range:
    return range(step + 1, len(recording)) if direction > 0 else range(step - 1, -1, -1)


def to_depth(recording: Recording, step: int, direction: int, deepest: int) -> int | None:
    """Over a call if `deepest` is the step's own depth, and out of one if it is less."""
    runs, depths = recording.runs, recording.run_depths
    return next(
        (other for other in _onwards(recording, step, direction) if depths[runs[other]] <= deepest), None
    )


def to_line(recording: Recording, step: int, direction: int, lines: Collection[Location]) -> int | None:
    sites = enumerate(recording.sites)
    wanted = [number * KINDS + LINE for number, site in sites if (site.file, site.line) in lines]
    ahead = recording.codes[step + 1 :] if direction > 0 else recording.codes[:step][::-1]
    distances = [ahead.index(code) for code in wanted if code in ahead]
    return step + direction * (min(distances) + 1) if distances else None


def to_change(
    recording: Recording, step: int, direction: int, variable: int | None, values: Iterable[Value]
) -> int | None:
    """The nearest step that shows a new value of a variable, or a change anywhere inside the given values."""
    timelines: list[Sequence[int]] = [
        recording.heap.histories[oid].steps for oid in _within(values) if oid in recording.heap.histories
    ]
    if variable is not None:
        timelines.append(_assignments(recording, variable))
    return _nearest(recording, step, direction, timelines)


def to_any_write(recording: Recording, step: int, direction: int) -> int | None:
    return _nearest(recording, step, direction, [recording.heap.steps, recording.store_steps])


def _nearest(recording: Recording, step: int, direction: int, timelines: list[Sequence[int]]) -> int | None:
    if direction > 0:
        later = [steps[at] for steps in timelines if (at := bisect_right(steps, step)) < len(steps)]
        return min((found for found in later if found < len(recording)), default=None)
    return max((steps[at - 1] for steps in timelines if (at := bisect_left(steps, step))), default=None)


def _assignments(recording: Recording, variable: int) -> list[int]:
    """The steps at which it takes another value than it had."""
    stores, stored = recording.stores_of(variable), recording.stored
    return [
        recording.store_steps[store]
        for before, store in zip((None, *stores), stores, strict=False)
        if before is None
        or stored[before] != stored[store]
        or type(stored[before]) is not type(stored[store])
    ]


def _within(values: Iterable[Value]) -> set[int]:
    pending, found = list(values), set[int]()
    while pending and len(found) < _MOST_FOLLOWED:
        node = pending.pop()
        if isinstance(node, Node) and node.oid not in found:
            found.add(node.oid)
            pending += [*node.items[:_MOST_FOLLOWED], node.attributes]
    return found


def to_item_change(recording: Recording, step: int, direction: int, oid: int, position: int) -> int | None:
    """The nearest step that shows another value under the key or index that an item has now."""
    history, holder = recording.heap.histories.get(oid), recording.moment(step).node(oid)
    if history is None:
        return None
    key = holder.keys[position] if holder.keys else position

    def held(at: int) -> object:
        item = recording.moment(at).node(oid).get(key)
        return (item.oid,) if isinstance(item, Node) else item

    later = history.steps[bisect_right(history.steps, step) :]
    tried = later if direction > 0 else history.steps[: bisect_left(history.steps, step)][::-1]
    return next(
        (at for at in tried[:_MOST_FOLLOWED] if at < len(recording) and held(at) != held(at - 1)), None
    )
