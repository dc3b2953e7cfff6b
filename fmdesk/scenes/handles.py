"""Edits of the input through shapes: rings, figures, intervals, bars and lamps."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fmdesk.geometry.clues import Reading
from fmdesk.geometry.figures import CIRCLE, PATH, RING, Axis, Extent, Layout, point_layout
from fmdesk.geometry.numbers import is_number, real
from fmdesk.geometry.paths import Path, as_call, as_record, copied, follow, like, nudged, put, refilled
from fmdesk.geometry.schema import untagged
from fmdesk.geometry.spellings import Spelling, closed, opened
from fmdesk.model.outcome import Call
from fmdesk.model.shape import Corner, Handle
from fmdesk.values.nodes import Node, Value, same


@dataclass(frozen=True)
class _Editor(Handle):
    path: Path
    layout: Layout
    spellings: Sequence[Spelling] = ()
    """The path is into the arguments with these opened."""
    draggable = True

    def _edited(self, call: Call, path: Path, edit: Callable[[Value], Value | None]) -> Call | None:
        root = opened(as_record(call), self.spellings)
        new = edit(follow(root, path))
        return None if new is None else as_call(closed(put(root, path, new), self.spellings), call)

    def _shifted(self, row: Value, dx: float, dy: float) -> Value:
        for path, by in zip(self.layout.third, (dx, dy), strict=False):
            row = nudged(row, path, by)
        return along(along(row, self.layout.x, None, dx), self.layout.y, None, dy)


@dataclass(frozen=True)
class RingHandle(_Editor):
    """A ring or a path. One that is closed stays closed."""

    mesh: Reading | None = None
    """If it holds only the positions or ids of its vertices, how to find them."""

    def moved(self, call: Call, grip: int | Corner | None, dx: float, dy: float) -> Call | None:
        def move(cycle: list[Value]) -> list[Value]:
            at = grip % len(cycle) if isinstance(grip, int) else None
            return [self._shifted(row, dx, dy) if at in (i, None) else row for i, row in enumerate(cycle)]

        if not self.mesh:
            return self._with_cycle(call, move)
        root, table = opened(as_record(call), self.spellings), untagged(self.mesh.table)
        row = follow(root, self.path)
        keys = self.mesh.vertex_keys(follow(root, table), row) if isinstance(row, Node) else []

        def move_vertices(vertices: Value) -> Value:
            for key in dict.fromkeys(keys[grip : grip + 1] if isinstance(grip, int) else keys):
                vertices = put(vertices, (key,), self._shifted(follow(vertices, (key,)), dx, dy))
            return vertices

        return self._edited(call, table, move_vertices)

    def added(self, call: Call, x: float, y: float) -> Call | None:
        def add(cycle: list[Value]) -> list[Value]:
            places = [complex(*map(real, (self.layout.box(point) or (0, 0))[:2])) for point in cycle]
            edges = itertools.pairwise([*places, places[-1 if self.layout.form == PATH else 0]])
            distances = [_distance(complex(x, y), *edge) for edge in edges]
            edge = min(
                range(len(cycle)), key=lambda i: math.inf if math.isnan(distances[i]) else distances[i]
            )
            point = cycle[edge]
            for axis, number in ((self.layout.x, x), (self.layout.y, y)):
                point = put(point, axis.first, like(follow(point, axis.first), number))
            return [*cycle[: edge + 1], copied(point), *cycle[edge + 1 :]]

        return None if self.mesh else self._with_cycle(call, add)

    def removed(self, call: Call, vertex: int | None) -> Call | None:
        if vertex is None or self.mesh:
            return None
        return self._with_cycle(
            call, lambda cycle: [p for i, p in enumerate(cycle) if i != vertex % len(cycle)]
        )

    def _with_cycle(self, call: Call, edit: Callable[[list[Value]], list[Value]]) -> Call | None:
        def refill(ring: Value) -> Value | None:
            if not isinstance(ring, Node) or not ring.items:
                return None
            points = list(ring.items)
            shut = self.layout.form == RING and len(points) > 1 and same(points[0], points[-1])
            cycle = edit(points[:-1] if shut else points)
            return refilled(ring, [*cycle, copied(cycle[0])] if shut else cycle) if cycle else None

        return self._edited(call, self.path, refill)


@dataclass(frozen=True)
class FigureHandle(_Editor):
    """A point, a segment, a triangle, a box or a circle."""

    listed: bool = True
    """Whether it is one of a collection, and so can be removed or copied."""

    def moved(self, call: Call, grip: int | Corner | None, dx: float, dy: float) -> Call | None:
        return self._edited(call, self.path, lambda row: self._moved(row, grip, dx, dy))

    def _moved(self, row: Value, grip: int | Corner | None, dx: float, dy: float) -> Value:
        layout = self.layout
        if grip is None:
            return self._shifted(row, dx, dy)
        if grip == 2 and layout.third:
            return nudged(nudged(row, layout.third[0], dx), layout.third[1], dy)
        ends = (grip, grip) if isinstance(grip, int) else grip
        moves = [(layout.x, ends[0], dx), (layout.y, ends[1], dy)]
        if layout.form == CIRCLE or (layout.x.second and layout.x.second == layout.y.second):
            # One size serves both axes, so it follows the longer way that the corner went.
            axis, end, by = max(moves, key=lambda move: abs(move[2]))
            moves = [
                (
                    Axis(
                        Extent.CENTRE_SIZE if layout.is_diameter else Extent.CENTRE_HALF,
                        axis.first,
                        layout.radius,
                    )
                    if layout.radius
                    else axis,
                    end,
                    by,
                )
            ]
        for axis, end, by in moves:
            row = along(row, axis, end, by, upright=not isinstance(grip, int))
        return row

    def added(self, call: Call, x: float, y: float) -> Call | None:
        def add(holder: Value) -> Value | None:
            row = follow(holder, self.path[-1:])
            if not isinstance(holder, Node) or not (box := self.layout.box(row)):
                return None
            row = self._shifted(
                row, *(float(f"{to - real(at):.10g}") for to, at in ((x, box[0]), (y, box[1])))
            )
            if ident := self.layout.ident:
                row = put(row, ident, _unused([follow(item, ident) for item in holder.items]))
            keys = [*holder.keys, _unused(list(holder.keys))] if holder.keys else ()
            return refilled(holder, [*holder.items, copied(row)], keys)

        return self._edited(call, self.path[:-1], add) if self.listed else None

    def removed(self, call: Call, vertex: int | None) -> Call | None:
        def remove(holder: Value) -> Value | None:
            if not isinstance(holder, Node):
                return None
            gone = holder.position(self.path[-1])
            items, keys = (
                [x for i, x in enumerate(parts) if i != gone] for parts in (holder.items, holder.keys)
            )
            return refilled(holder, items, keys)

        return self._edited(call, self.path[:-1], remove) if self.listed else None


@dataclass(frozen=True)
class SpanHandle(FigureHandle):
    """An interval. Its layout has the one axis twice, and only the first is used."""

    def _moved(self, row: Value, grip: int | Corner | None, dx: float, dy: float) -> Value:
        return along(row, self.layout.x, grip[0] if isinstance(grip, tuple) else grip, dx)

    def _shifted(self, row: Value, dx: float, dy: float) -> Value:
        return along(row, self.layout.x, None, dx)


@dataclass(frozen=True)
class BarHandle(FigureHandle):
    """One number of a series."""

    layout: Layout = point_layout(x=(), y=())  # noqa: RUF009
    per_unit: float = 1
    """How much the number falls for one unit down the picture."""

    def _moved(self, row: Value, grip: int | Corner | None, dx: float, dy: float) -> Value:
        return nudged(row, (), float(f"{-dy * self.per_unit:.3g}"))

    def _shifted(self, row: Value, dx: float, dy: float) -> Value:
        return row


@dataclass(frozen=True)
class Switch(Handle):
    """A click puts another value in one place."""

    path: Path
    other: Value

    def toggled(self, call: Call) -> Call | None:
        return as_call(put(as_record(call), self.path, self.other), call)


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
