"""Figures on the plane, and layouts, which say where a row of values keeps one."""

import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from decimal import Decimal
from enum import Enum, auto
from typing import Any, NamedTuple

from fmdesk.geometry.numbers import is_number, real
from fmdesk.geometry.paths import Path, follow
from fmdesk.model.cancellation import chunks
from fmdesk.model.shape import Box, Point
from fmdesk.values.nodes import ABSENT, PLAIN_NUMBERS, SET, LazyItems, Node, Number, Value

POINT, PATH, RING, BOX, CIRCLE = "point", "path", "ring", "box", "circle"
SEGMENT, TRIANGLE = "segment", "triangle"
"""Layouts of one row. Their figures are a path of two points, and a ring of three."""

_MOST_FIELDS, _MOST_EDGES = 16, 24

Bounds = tuple[float, float, float, float]


class Figure(NamedTuple):
    form: str
    points: Sequence[Point]
    """As the program holds them. A box has two corners, and a circle its centre."""
    radius: Number = 0
    """A path that has one is a capsule."""
    heading: Point | None = None
    """Where it moves or points to, as a displacement."""
    ident: Value = ABSENT
    value: Value = ABSENT
    path: Path = ()

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for figures that look the same."""
        return self.form, tuple(self.points), self.radius

    @property
    def closed(self) -> bool:
        return len(self.points) > 1 and self.points[0] == self.points[-1]

    @property
    def cycle(self) -> Sequence[Point]:
        """A ring's vertices without the repeat that closes it."""
        return self.points[:-1] if self.form == RING and self.closed else self.points

    @property
    def bounds(self) -> Bounds:
        reach = real(self.radius)
        if len(self.points) <= 2:
            (a, b), (c, d) = self.points[0], self.points[-1]
            xs, ys = [real(a), real(c)], [real(b), real(d)]
        else:
            xs, ys = (_ends(list(map(operator.itemgetter(axis), self.points))) for axis in (0, 1))
        return min(xs) - reach, min(ys) - reach, max(xs) + reach, max(ys) + reach

    @property
    def centre(self) -> Point:
        if len(self.points) == 1:
            return self.points[0]
        left, low, right, high = self.bounds
        return (left + right) / 2, (low + high) / 2


def _ends(numbers: list[Number]) -> list[float]:
    """Some that include the least and the greatest. Plain ones need not each be converted."""
    return list(
        map(real, (min(numbers), max(numbers)) if set(map(type, numbers)) <= PLAIN_NUMBERS else numbers)
    )


class Extent(Enum):
    """How one or two numbers give a stretch of an axis."""

    POINT = auto()
    ENDS = auto()
    START_SIZE = auto()
    CENTRE_HALF = auto()
    CENTRE_SIZE = auto()


SIZED = (Extent.START_SIZE, Extent.CENTRE_HALF, Extent.CENTRE_SIZE)


class Axis(NamedTuple):
    extent: Extent
    first: Path
    second: Path = ()

    def span(self, value: Value) -> tuple[Number, Number] | None:
        first = follow(value, self.first)
        second = first if self.extent is Extent.POINT else follow(value, self.second)
        return span(self.extent, first, second) if is_number(first) and is_number(second) else None


def span(extent: Extent, first: Any, second: Any) -> tuple[Number, Number]:
    if extent in (Extent.POINT, Extent.ENDS):
        return first, second
    if Decimal in (type(first), type(second)) or math.isnan(real(first) + real(second)):
        first, second = real(first), real(second)
    if extent is Extent.START_SIZE:
        return first, first + second
    half = second if extent is Extent.CENTRE_HALF else second / 2
    return first - half, first + half


class Layout(NamedTuple):
    """Where a kind of row keeps its geometry. For a path or a ring, the rows are its vertices."""

    form: str
    x: Axis
    y: Axis
    ident: Path = ()
    radius: Path = ()
    heading: tuple[Path, ...] = ()
    third: tuple[Path, ...] = ()
    """A triangle's last corner."""
    is_diameter: bool = False
    """Whether the field at `radius` is twice that."""

    @property
    def is_chain(self) -> bool:
        return self.form in (PATH, RING)

    @property
    def paths(self) -> set[Path]:
        return {*self.x[1:], *self.y[1:], self.radius, *self.heading, *self.third} - {()}

    def box(self, row: Value) -> Box | None:
        x, y = self.x.span(row), self.y.span(row)
        return (x[0], y[0], x[1], y[1]) if x and y else None

    def figure(self, value: Value, path: Path = ()) -> Figure | None:
        """`value` is a row, or for a path or a ring a list of them."""
        if self.is_chain:
            points = self.vertices(value)
            return Figure(self.form, points, value=value, path=path) if points else None
        box = self.box(value)
        if not box:
            return None
        form, points = self.form, [box[:2]] if self.x.extent is Extent.POINT else [box[:2], box[2:]]
        if form == TRIANGLE:
            if not (third := _pair(value, self.third)):
                return None
            form, points = RING, [*points, third]
        radius = follow(value, self.radius) if self.radius else 0
        if not is_number(radius):
            return None
        radius = real(radius) / 2 if self.is_diameter else radius
        ident = follow(value, self.ident) if self.ident else ABSENT
        heading = _pair(value, self.heading) if self.heading else None
        return Figure(PATH if form == SEGMENT else form, points, radius, heading, ident, value, path)

    def vertices(self, value: Value) -> list[Point] | None:
        if not isinstance(value, Node):
            return None
        items, bare = value.items, (self.x.first, self.y.first) == ((0,), (1,))
        in_bulk = items.plain_rows() if bare and isinstance(items, LazyItems) else None
        if in_bulk and set(map(len, in_bulk.numbers)) == {2}:
            return in_bulk.numbers
        points: list[Any] = []
        for rows in chunks(items):
            # Bare pairs are nearly all of a large input, and are checked without a call for each number.
            pairs = [tuple(row.items) for row in rows if type(row) is Node and not row.keys] if bare else []
            plain = len(pairs) == len(rows) and set(map(len, pairs)) == {2}
            if plain and set(map(type, itertools.chain(*pairs))) <= PLAIN_NUMBERS:
                points += pairs
            else:
                points += [_pair(row, (self.x.first, self.y.first)) for row in rows]
                if None in points[-len(rows) :]:
                    return None
        return points


def point_layout(form: str = POINT, x: Path = (0,), y: Path = (1,)) -> Layout:
    return Layout(form, Axis(Extent.POINT, x), Axis(Extent.POINT, y))


def _pair(row: Value, paths: Sequence[Path]) -> Point | None:
    x, y = follow(row, paths[0]), follow(row, paths[1])
    return (x, y) if is_number(x) and is_number(y) else None


def atoms(value: Value, depth: int = 3, path: Path = ()) -> Iterator[tuple[Path, Value]]:
    """The atoms of a small record, and of the small records inside it."""
    if not isinstance(value, Node):
        yield path, value
    elif depth and value.kind != SET and len(value.items) <= _MOST_FIELDS:
        for key, item in value.entries():
            yield from atoms(item, depth - 1, (*path, key))


def floats(box: Box) -> Bounds:
    return real(box[0]), real(box[1]), real(box[2]), real(box[3])


def overlaps(first: Bounds, second: Bounds) -> bool:
    """With closed bounds."""
    return first[0] <= second[2] and second[0] <= first[2] and first[1] <= second[3] and second[1] <= first[3]


def contains(outer: Bounds, inner: Bounds) -> bool:
    return outer[0] <= inner[0] and outer[1] <= inner[1] and inner[2] <= outer[2] and inner[3] <= outer[3]


def around(every: Sequence[Bounds]) -> Bounds:
    drawable = [one for one in every if not math.isnan(sum(one))] or [(0, 0, 0, 0)]
    lefts, lows, rights, highs = zip(*drawable, strict=True)
    return min(lefts), min(lows), max(rights), max(highs)


def crosses_itself(points: Sequence[Point]) -> bool:
    """As a ring. Only its start is looked at."""
    path = [(real(x), real(y)) for x, y in points[:_MOST_EDGES]]
    edges = zip(path, path[1:] + path[:1] if len(points) <= _MOST_EDGES else path[1:], strict=False)
    return any(
        _turn(*one, other[0]) * _turn(*one, other[1]) < 0
        and _turn(*other, one[0]) * _turn(*other, one[1]) < 0
        for one, other in itertools.combinations(edges, 2)
    )


def is_outline(points: Sequence[Point]) -> bool:
    """Whether the points, in order, go once round something without crossing their own path."""
    path = [(real(x), real(y)) for x, y in points[:_MOST_EDGES]]
    across = [x for x, _ in path]
    if across == sorted(across) or all(x < y for x, y in path):
        return False  # More likely a series, or intervals.
    return any(_turn(*edge, path[0]) for edge in itertools.pairwise(path)) and not crosses_itself(points)


def _turn(a: tuple[float, float], b: tuple[float, float], c: tuple[float, float]) -> float:
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
