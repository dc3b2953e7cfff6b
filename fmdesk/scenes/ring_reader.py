"""Reads rings out of lists of points."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fmdesk.model.cancellation import cancellable
from fmdesk.model.shape import Point
from fmdesk.scenes.axes import Axis, Extent
from fmdesk.scenes.evidence import Found
from fmdesk.scenes.figures import Reading, best_reading
from fmdesk.scenes.hints import hinted
from fmdesk.scenes.numbers import is_number, is_sequence, real, sequence
from fmdesk.values.nodes import Node, Value, same

_XY = Reading(Axis(Extent.POINT, (0,)), Axis(Extent.POINT, (1,)))


class Ring(NamedTuple):
    found: Found
    points: list[Point]
    reading: Reading
    flat: bool = False
    """Written as x, y, x, y and so on."""

    @property
    def closed(self) -> bool:
        return len(self.points) > 1 and self.points[0] == self.points[-1]

    @property
    def cycle(self) -> list[Point]:
        return self.points[:-1] if self.closed else self.points


def rings_in(
    candidates: Iterator[Found], fewest: int, most: int | None = None, like: Sequence[Ring] = ()
) -> list[Ring]:
    """`most` is how many points of each to read. What is spelled `like` a known ring need not be closed."""
    flat = any(ring.flat for ring in like)
    heights = any(_has_heights(ring.found.value) for ring in like[:4])
    rings: list[Ring] = []
    for found in candidates:
        node = found.value
        if is_sequence(node) and len(node.items) >= fewest:
            rings += filter(
                None, [_read(found, node.items[:most], heights) or _read_flat(found, node.items, flat)]
            )
    return rings


def _read_flat(found: Found, items: Sequence[Value], expected: bool) -> Ring | None:
    """Unless one is expected, only a closed outline is told from any other list of numbers."""
    if len(items) < 6 or len(items) % 2 or not (expected or list(items[:2]) == list(items[-2:])):
        return None
    numbers = [item for item in items if is_number(item)]
    points: list[Point] = list(zip(numbers[::2], numbers[1::2], strict=False))
    if len(numbers) < len(items) or not (expected or is_outline(points[:-1])):
        return None
    return Ring(found, points, _XY, flat=True)


def _has_heights(value: Value) -> bool:
    """Triples are points with a height only if they close an outline, and are too varied for a grid."""
    items = sequence(value)
    if len(items) < 4 or len(sequence(items[0])) != 3 or not same(items[0], items[-1]):
        return False
    rows = [[part for part in sequence(item) if is_number(part)] for item in items[:-1][:60]]
    if any(len(row) != 3 for row in rows) or all(real(part) in (-1, 0, 1, 2) for row in rows for part in row):
        return False
    return is_outline([(row[0], row[1]) for row in rows])


def _read(found: Found, items: Sequence[Value], heights: bool) -> Ring | None:
    reading = _XY if heights or _has_heights(found.value) else best_reading(items[:4])
    if (
        not reading
        or not reading.is_point
        or (reading.ident and not hinted(reading.x.first[-1], "x lon lng"))
    ):
        return None
    points: list[Point] = []
    plain = (reading.x.first, reading.y.first) == ((0,), (1,))
    for item in cancellable(items):
        if plain and isinstance(item, Node) and len(pair := item.items) == 2:
            x, y = pair
        else:
            x, y = (reading.box(item) or (None, None))[:2]
        if not (is_number(x) and is_number(y)):
            return None
        points.append((x, y))
    return Ring(found, points, reading)


def is_outline(points: Sequence[Point]) -> bool:
    """Whether the points, in order, go once round something without crossing their own path."""
    path = [(real(x), real(y)) for x, y in points[:60]]
    across = [x for x, _ in path]
    if across == sorted(across) or all(x < y for x, y in path):
        return False  # More likely a series, or intervals.
    edges = list(zip(path, path[1:] + path[:1] if len(points) <= 60 else path[1:], strict=False))

    def side(edge: tuple[tuple[float, float], ...], point: tuple[float, float]) -> float:
        (ax, ay), (bx, by) = edge
        return (bx - ax) * (point[1] - ay) - (by - ay) * (point[0] - ax)

    crosses = any(
        side(one, other[0]) * side(one, other[1]) < 0 and side(other, one[0]) * side(other, one[1]) < 0
        for one, other in itertools.combinations(edges, 2)
    )
    return not crosses and any(side(edge, path[0]) for edge in edges)
