"""Edits of rings, boxes, points and lamps in the input."""

import itertools
import math
from dataclasses import dataclass, replace

from fmdesk.model.outcome import Argument, Call
from fmdesk.model.shape import Corner, Handle
from fmdesk.scenes.axes import Axis, Extent
from fmdesk.scenes.evidence import Path, follow
from fmdesk.scenes.figures import Reading
from fmdesk.scenes.numbers import is_number, real
from fmdesk.scenes.rebuild import copied, like, nudged, part_of, put, refilled, with_part
from fmdesk.values.nodes import DICT, Node, Value, same

_ITSELF = Reading(Axis(Extent.POINT, ()), Axis(Extent.POINT, ()))


def point_like(model: Value, reading: Reading, x: float, y: float) -> Value:
    for axis, number in ((reading.x, x), (reading.y, y)):
        model = put(model, axis.first, like(follow(model, axis.first), number))
    return copied(model)


@dataclass(frozen=True)
class RingHandle(Handle):
    """A closed ring stays closed."""

    path: Path
    reading: Reading
    draggable = True

    def moved(self, call: Call, grip: int | Corner | None, dx: float, dy: float) -> Call | None:
        cycle, closed = self._cycle(call)
        if not isinstance(grip, int):
            return None
        index = grip % len(cycle)
        cycle[index] = nudged(nudged(cycle[index], self.reading.x.first, dx), self.reading.y.first, dy)
        return self._with_cycle(call, cycle, closed)

    def added(self, call: Call, x: float, y: float) -> Call | None:
        cycle, closed = self._cycle(call)
        places = [complex(*map(real, (self.reading.box(point) or (0, 0))[:2])) for point in cycle]
        distances = [_distance(complex(x, y), *edge) for edge in itertools.pairwise([*places, places[0]])]
        edge = min(range(len(cycle)), key=lambda i: math.inf if math.isnan(distances[i]) else distances[i])
        cycle.insert(edge + 1, point_like(cycle[edge], self.reading, x, y))
        return self._with_cycle(call, cycle, closed)

    def removed(self, call: Call, vertex: int | None) -> Call | None:
        cycle, closed = self._cycle(call)
        if vertex is None or len(cycle) < 2:
            return None
        del cycle[vertex % len(cycle)]
        return self._with_cycle(call, cycle, closed)

    def _cycle(self, call: Call) -> tuple[list[Value], bool]:
        ring = part_of(call, self.path)
        points = list(ring.items) if isinstance(ring, Node) else []
        closed = len(points) > 1 and same(points[0], points[-1])
        return points[:-1] if closed else points, closed

    def _with_cycle(self, call: Call, cycle: list[Value], closed: bool) -> Call | None:
        ring = part_of(call, self.path)
        points = [*cycle, copied(cycle[0])] if closed else cycle
        return with_part(call, self.path, refilled(ring, points)) if isinstance(ring, Node) else None


@dataclass(frozen=True)
class FigureHandle(Handle):
    """A box, a segment or a point, by its own path."""

    path: Path
    reading: Reading
    listed: bool = True
    """Whether it is one of a collection, and so can be removed or copied."""
    upright: bool = True
    """Whether its first corner must stay below and left of its second, as a box's must."""
    draggable = True

    def moved(self, call: Call, grip: int | Corner | None, dx: float, dy: float) -> Call | None:
        value = part_of(call, self.path)
        ends = (grip, grip) if isinstance(grip, int) else grip or (None, None)
        for axis, end, by in zip(self.reading[:2], ends, (dx, dy), strict=True):
            assert isinstance(axis, Axis)
            value = along(value, axis, end, by, self.upright)
        return with_part(call, self.path, value)

    def added(self, call: Call, x: float, y: float) -> Call | None:
        holder, value = self._holder(call), part_of(call, self.path)
        box = self.reading.box(value)
        if not holder or not box:
            return None
        for axis, by in ((self.reading.x, x - real(box[0])), (self.reading.y, y - real(box[1]))):
            value = along(value, axis, None, float(f"{by:.10g}"))
        if self.reading.ident:
            value = put(
                value,
                self.reading.ident,
                _unused([follow(item, self.reading.ident) for item in holder.items]),
            )
        keys = [*holder.keys, _unused(list(holder.keys))] if holder.keys else ()
        return with_part(call, self.path[:-1], refilled(holder, [*holder.items, copied(value)], keys))

    def removed(self, call: Call, vertex: int | None) -> Call | None:
        holder = self._holder(call)
        if not holder:
            return None
        gone = holder.position(self.path[-1])
        items, keys = (
            [part for i, part in enumerate(parts) if i != gone] for parts in (holder.items, holder.keys)
        )
        return with_part(call, self.path[:-1], refilled(holder, items, keys))

    def _holder(self, call: Call) -> Node | None:
        holder = part_of(call, self.path[:-1]) if self.listed else None
        return holder if isinstance(holder, Node) else None


@dataclass(frozen=True)
class SpreadHandle(Handle):
    """A box whose numbers are arguments of their own. Its reading's paths are their names."""

    reading: Reading
    draggable = True

    def moved(self, call: Call, grip: int | Corner | None, dx: float, dy: float) -> Call | None:
        record = Node(-1, DICT, DICT).fill([part.value for part in call], [part.name for part in call])
        moved = FigureHandle((0,), self.reading).moved((Argument("", record),), grip, dx, dy)
        return moved and tuple(replace(part, value=follow(moved[0].value, (part.name,))) for part in call)


@dataclass(frozen=True)
class SpanHandle(FigureHandle):
    """An interval. Its reading has the one axis twice, and only the first is used."""

    def moved(self, call: Call, grip: int | Corner | None, dx: float, dy: float) -> Call | None:
        return super().moved(call, grip, dx, 0)

    def added(self, call: Call, x: float, y: float) -> Call | None:
        box = self.reading.box(part_of(call, self.path))
        return super().added(call, x, real(box[1])) if box else None


@dataclass(frozen=True)
class BarHandle(FigureHandle):
    """One number of a series."""

    reading: Reading = _ITSELF
    per_unit: float = 1
    """How much the number falls for one unit down the picture."""

    def moved(self, call: Call, grip: int | Corner | None, dx: float, dy: float) -> Call | None:
        by = float(f"{-dy * self.per_unit:.3g}")
        return with_part(call, self.path, nudged(part_of(call, self.path), (), by))

    def added(self, call: Call, x: float, y: float) -> Call | None:
        number = part_of(call, self.path)
        return super().added(call, real(number), real(number)) if is_number(number) else None


@dataclass(frozen=True)
class Switch(Handle):
    """A click puts another value in one place."""

    path: Path
    other: Value

    def toggled(self, call: Call) -> Call | None:
        return with_part(call, self.path, self.other)


def along(value: Value, axis: Axis, end: int | None, by: float, upright: bool = True) -> Value:
    """Move one end of a stretch, or with no end named, all of it."""
    if end is None or axis.extent is Extent.POINT:
        value = nudged(value, axis.first, by)
        return nudged(value, axis.second, by) if axis.extent is Extent.ENDS else value
    low, high = map(real, axis.span(value) or (0, 0))
    room = float(f"{high - low:.12g}") / (1 if axis.extent in (Extent.ENDS, Extent.START_SIZE) else 2)
    if upright and room >= 0:
        by = max(by, -room) if end else min(by, room)
    if axis.extent is Extent.ENDS:
        return nudged(value, axis.second if end else axis.first, by)
    if axis.extent is Extent.START_SIZE and not end:
        value = nudged(value, axis.first, by)
    return nudged(value, axis.second, (by if end else -by) * (2 if axis.extent is Extent.CENTRE_SIZE else 1))


def _unused(taken: list[Value]) -> Value:
    if numbers := [ident for ident in taken if is_number(ident) and isinstance(ident, int)]:
        return max(numbers) + 1
    return next(name for number in itertools.count(1) if (name := f"new{number}") not in taken)


def _distance(point: complex, start: complex, end: complex) -> float:
    share = ((point - start) / (end - start)).real if end != start else 0
    return abs(start + (end - start) * min(1, max(0, share)) - point)
