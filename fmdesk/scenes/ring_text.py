"""Puts pasted or opened rings into an input, in the shape that the program takes them."""

import re
from collections.abc import Sequence

from fmdesk.formats.rings import Point, Ring
from fmdesk.geometry.numbers import is_sequence, real
from fmdesk.geometry.paths import Path, copied, part_of, put, refilled, with_part
from fmdesk.model.errors import FormatError
from fmdesk.model.outcome import Call
from fmdesk.model.shape import Picture
from fmdesk.scenes.handles import RingHandle
from fmdesk.values.nodes import Node, Value, same

_SHELLS = re.compile(r"(?i)polygons|polys|shells|outlines")
_HOLES = re.compile(r"(?i)holes|inner|interior")


def ring_handles(picture: Picture) -> list[RingHandle]:
    return [shape.handle for shape in picture.shapes if isinstance(shape.handle, RingHandle)]


def with_rings(call: Call, handles: Sequence[RingHandle], rings: Sequence[Ring]) -> tuple[Call, int]:
    """The new arguments, and how many of the rings found a place in them. No shell ever becomes a hole."""
    if not handles:
        raise FormatError("this fixture's input has no ring to replace")
    first, last = handles[0], handles[-1]
    model = part_of(call, first.path)
    polygons: list[list[Value]] = []
    for ring in rings:
        if not (ring.is_hole and polygons):
            polygons.append([])
        polygons[-1].append(_like(model, first, ring.points))

    def filled(call: Call, path: Path, items: Sequence[Value]) -> Call:
        holder = part_of(call, path)
        assert isinstance(holder, Node)
        return with_part(call, path, refilled(holder, items))

    shell, *holes = polygons[0]
    if _holds_only(call, handles, first.path[:-2], levels=2):
        polygon = part_of(call, first.path[:-1])
        assert isinstance(polygon, Node)
        return filled(call, first.path[:-2], [refilled(polygon, one) for one in polygons]), len(rings)
    if _holds_only(call, handles, first.path[:-1]):
        name = str(first.path[-2])
        apart = _SHELLS.search(name) or (len(polygons) > 1 and _lie_apart(call, handles))
        used = [one[0] for one in polygons] if apart else polygons[0]
        return filled(call, first.path[:-1], used), len(used)
    call = with_part(call, first.path, shell)
    if _holds_only(call, handles, last.path[:-1]):
        holes = [_like(part_of(call, last.path), last, ring.points) for ring in rings[1 : 1 + len(holes)]]
        return filled(call, last.path[:-1], holes), 1 + len(holes)
    for position, argument in enumerate(call):
        if _HOLES.search(argument.name) and is_sequence(argument.value) and not argument.value.items:
            return filled(call, (position,), holes), 1 + len(holes)
    return call, 1


def _holds_only(call: Call, handles: Sequence[RingHandle], path: Path, levels: int = 1) -> bool:
    """Whether there is a list of rings at `path`, or with two levels, a list of such lists."""
    holder = part_of(call, path) if path else None
    if not is_sequence(holder):
        return False
    inner = [(*path, position) for position in range(len(holder.items))]
    if levels > 1:
        return all(_holds_only(call, handles, one) for one in inner)
    return {handle.path for handle in handles}.issuperset(inner)


def _lie_apart(call: Call, handles: Sequence[RingHandle]) -> bool:
    """Whether a later ring reaches beyond the first, and so the list cannot be a shell and its holes."""
    bounds = []
    for handle in handles:
        ring = part_of(call, handle.path)
        boxes = filter(None, map(handle.layout.box, ring.items if isinstance(ring, Node) else ()))
        xs, ys = zip(*((real(box[0]), real(box[1])) for box in boxes), strict=True)
        bounds.append((-min(xs), -min(ys), max(xs), max(ys)))
    return any(reach > limit for one in bounds for reach, limit in zip(one, bounds[0], strict=True))


def _like(model: Value, handle: RingHandle, ring: list[Point]) -> Value:
    """Closed if the model is, and with points of its type. The numbers are kept as they were written."""
    assert isinstance(model, Node)
    cycle = ring[:-1] if len(ring) > 1 and ring[0] == ring[-1] else ring
    closed = len(model.items) > 1 and same(model.items[0], model.items[-1])
    x, y = handle.layout.x.first, handle.layout.y.first
    points = [*cycle, cycle[0]] if closed else cycle
    return refilled(model, [copied(put(put(model.items[0], x, point[0]), y, point[1])) for point in points])
