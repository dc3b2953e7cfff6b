"""Puts pasted or opened rings into an input, in the shape that the program takes them."""

from collections.abc import Sequence

from fmdesk.formats.rings import Ring
from fmdesk.model.errors import FormatError
from fmdesk.model.outcome import Call
from fmdesk.model.shape import Picture
from fmdesk.scenes.handles import RingHandle
from fmdesk.scenes.numbers import is_sequence
from fmdesk.scenes.rebuild import copied, part_of, put, refilled, with_part
from fmdesk.values.nodes import Node, Value, same


def ring_handles(picture: Picture) -> list[RingHandle]:
    return [shape.handle for shape in picture.shapes if isinstance(shape.handle, RingHandle)]


def with_rings(call: Call, handles: Sequence[RingHandle], rings: Sequence[Ring]) -> tuple[Call, int]:
    """The new arguments, and how many of the rings found a place in them."""
    if not handles:
        raise FormatError("this fixture's input has no ring to replace")
    first, last = handles[0], handles[-1]
    holder = part_of(call, last.path[:-1]) if len(last.path) > 1 else None
    listed = [handle for handle in handles if handle.path[:-1] == last.path[:-1]]
    if not (is_sequence(holder) and len(holder.items) == len(listed)):
        return with_part(call, first.path, _like(part_of(call, first.path), first, rings[0])), 1
    # A list of rings takes them all. If it is a list of holes, the first ring is the shell.
    shells = 0 if first in listed else 1
    others = [_like(part_of(call, last.path), last, ring) for ring in rings[shells:]]
    if shells:
        call = with_part(call, first.path, _like(part_of(call, first.path), first, rings[0]))
    return with_part(call, last.path[:-1], refilled(holder, others)), len(rings)


def _like(model: Value, handle: RingHandle, ring: Ring) -> Value:
    """Closed if the model is, and with points of its type. The numbers are kept as they were written."""
    assert isinstance(model, Node)
    cycle = ring[:-1] if len(ring) > 1 and ring[0] == ring[-1] else ring
    closed = len(model.items) > 1 and same(model.items[0], model.items[-1])
    x, y = handle.reading.x.first, handle.reading.y.first
    points = [*cycle, cycle[0]] if closed else cycle
    return refilled(model, [copied(put(put(model.items[0], x, point[0]), y, point[1])) for point in points])
