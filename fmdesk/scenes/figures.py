"""Reads points and boxes out of values, whatever their fields are called and however they are ordered."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from fmdesk.model.shape import Box
from fmdesk.model.values import ABSENT, DICT, LIST, OBJECT, SET, TUPLE, Node, Number, Value
from fmdesk.scenes.evidence import Path, follow
from fmdesk.scenes.hints import hinted
from fmdesk.scenes.numbers import is_number, real, sequence

_MOST_FIELDS = 16
_SAMPLE = 16
_ID_HINTS = "id ident name label key tag uid oid index idx payload data value"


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


class Reading(NamedTuple):
    """Where a kind of value keeps its geometry."""

    x: Axis
    y: Axis
    ident: Path = ()

    @property
    def is_point(self) -> bool:
        return self.x.extent is Extent.POINT

    def box(self, value: Value) -> Box | None:
        x, y = self.x.span(value), self.y.span(value)
        return (x[0], y[0], x[1], y[1]) if x and y else None


class Figure(NamedTuple):
    box: Box
    ident: Value
    value: Value
    reading: Reading
    key: Value = ABSENT
    """Its position or key in the container that it was read from."""


Judge = Callable[[Reading], float]


def read_figure(value: Value, judge: Judge | None = None) -> Figure | None:
    reading = best_reading([value], judge)
    return figure(value, reading) if reading else None


def read_figures(container: Value, judge: Judge | None = None) -> list[Figure]:
    """Every item of a container, if all are points or boxes of one kind. A dict's keys are their ids."""
    if not isinstance(container, Node) or container.kind == OBJECT:
        return []
    reading = best_reading(container.items, judge)
    if not reading:
        return []
    named = container.kind == DICT and not reading.ident
    figures = []
    for key, item in container.entries():
        box = reading.box(item)
        if not box:
            return []
        ident = key if named else follow(item, reading.ident) if reading.ident else ABSENT
        figures.append(Figure(box, ident, item, reading, key))
    return figures


def figure(value: Value, reading: Reading) -> Figure | None:
    box = reading.box(value)
    return (
        Figure(box, follow(value, reading.ident) if reading.ident else ABSENT, value, reading)
        if box
        else None
    )


def best_reading(values: Sequence[Value], judge: Judge | None = None, loose: bool = False) -> Reading | None:
    """`loose` allows any number of other fields, as a tree's node has."""
    sample = values[:_SAMPLE]
    if not sample or not isinstance(sample[0], Node):
        return None
    best, best_score = None, 0.0
    for reading, prior in _readings(sample[0], loose):
        bonus = judge(reading) if judge else 0
        if prior + 2 + bonus <= best_score:
            continue
        boxes = [reading.box(value) for value in sample]
        if not all(boxes):
            continue
        upright = sum(not (real(b[0]) > real(b[2]) or real(b[1]) > real(b[3])) for b in boxes if b) / len(
            boxes
        )
        idents = [follow(value, reading.ident) for value in sample] if reading.ident else []
        unlike_ids = len(set(idents)) < len(idents) or any(isinstance(ident, float) for ident in idents)
        score = prior + 2 * upright**4 - 0.5 * unlike_ids + bonus
        if score > best_score:
            best, best_score = reading, score
    return best


def fields(
    value: Value, depth: int = 3, path: Path = (), loose: bool = False
) -> Iterator[tuple[Path, Value]]:
    """The atoms of a small record, and of the small records inside it."""
    if not isinstance(value, Node):
        yield path, value
    elif depth and value.kind != SET and len(value.items) <= _MOST_FIELDS:
        for key, item in value.entries():
            # Below the top, a list of records is the record's contents and not its geometry.
            held = (
                isinstance(item, Node)
                and not item.keys
                and any(isinstance(part, Node) for part in item.items[:8])
            )
            listed = loose and isinstance(item, Node) and item.kind == LIST
            if not (held and (value.keys or listed)) or _is_corner_pair(item, key):
                yield from fields(item, depth - 1, (*path, key))


def _is_corner_pair(value: Value, key: Value) -> bool:
    if not isinstance(value, Node) or len(value.items) != 2:
        return False
    fixed = value.kind == TUPLE and all(len(sequence(corner)) == 2 for corner in value.items)
    return fixed or hinted(key, "bound boundary box bb bbox rect aabb extent region area corner")


def _readings(value: Node, loose: bool) -> Iterator[tuple[Reading, float]]:
    atoms = list(fields(value, loose=loose))
    numbers = [path for path, atom in atoms if is_number(atom)]
    names = [path for path, atom in atoms if isinstance(atom, str)]
    labels = [path for path, _ in atoms if hinted(path[-1], _ID_HINTS)] + names
    if loose:
        # What a node holds, and its relatives, have coordinates too.
        numbers = [path for path in numbers if not hinted(path[0], "parent item point object body")][:12]
    for x, y, prior in _named_axes(numbers):
        spare = [path for path in numbers if path not in (*x[1:], *y[1:])]
        yield Reading(x, y, (*labels, *(spare if len(spare) == 1 else ()), ())[0]), 2 + prior
    if loose:
        numbers = [path for path in numbers if not hinted(path[-1], "depth level cap capacity count limit")]
    for count in (4, 3, 2) if loose else (4, 2):
        if not loose and len(numbers) - count not in (0, 1):
            continue
        for start in range(len(numbers) - count + 1):
            window, spare = numbers[start : start + count], numbers[:start] + numbers[start + count :]
            ident = () if loose else (*names, *spare, ())[0]
            together = all(path[:-1] == window[0][:-1] for path in window) or len(window[0]) == len(
                window[-1]
            )
            # An id usually comes first, and a node's geometry before its other numbers.
            place = -0.02 * start if loose or names else 0.1 * start
            # One size for both axes is unlikely where there is a second to be had.
            place -= 0.3 * (count == 3 and len(numbers) > 3)
            for x, y, prior in _positional_axes(window):
                yield Reading(x, y, ident), prior + place - (not together)


def _positional_axes(paths: list[Path]) -> Iterator[tuple[Axis, Axis, float]]:
    if len(paths) == 2:
        yield Axis(Extent.POINT, paths[0]), Axis(Extent.POINT, paths[1]), 0.2
        return
    x, y, third, last = paths[0], paths[1], paths[2], paths[-1]
    paired = x[0] == y[0] and len(third) == 1
    if len(paths) == 3 and hinted(third[0], "half radius r" if paired else "half radius"):
        yield Axis(Extent.CENTRE_HALF, x, third), Axis(Extent.CENTRE_HALF, y, third), 1.2 + paired
    if len(paths) == 4:
        if hinted(third[0], "half radius size dimension dim") and third[0] != x[0]:
            centred = hinted(x[0], "centre center mid c")
            whole = Extent.CENTRE_SIZE if centred else Extent.START_SIZE
            extent = Extent.CENTRE_HALF if hinted(third[0], "half radius") else whole
            yield Axis(extent, x, third), Axis(extent, y, last), 1.2
        yield Axis(Extent.ENDS, x, third), Axis(Extent.ENDS, y, last), 0.7
        yield Axis(Extent.ENDS, x, y), Axis(Extent.ENDS, third, last), 0.3
    for rank, extent in enumerate(SIZED):
        yield Axis(extent, x, third), Axis(extent, y, last), 0.5 - 0.05 * rank


_AXIS_NAMES = {
    "x": r"(min|max|lo|hi|low|high|mid|c|h|p|half|center|centre|pos|q|o|origin)?x(\d|min|max|lo|hi|c|mid)?"
    r"|left|right|west|east|lon|lng|longitude|(h|half|q)?(w|width)",
    "y": r"(min|max|lo|hi|low|high|mid|c|h|p|half|center|centre|pos|q|o|origin)?y(\d|min|max|lo|hi|c|mid)?"
    r"|top|bottom|south|north|lat|latitude|(h|half|q)?(h|height)",
}
_SIZE_NAME = re.compile(r"s|size|side|span|extent|length|q?w|q?h|width|height")
_HALF_NAME = re.compile(r"half.*|hw|hh|hx|hy|hs|r|radius")
_CENTRE_NAME = re.compile(r"c[xy]|[xy]c|.*(center|centre|mid).*")
_HIGH_NAME = re.compile(r".*(max|hi|high|right|east|north|top).*")


@lru_cache(maxsize=1024)
def axis_named(path: Path) -> str:
    """Which axis a field's name suggests: "x", "y" or neither."""
    name = _squashed(path[-1:])
    return next((axis for axis, pattern in _AXIS_NAMES.items() if re.fullmatch(pattern, name)), "")


def _squashed(path: Path) -> str:
    return "".join(key for key in path if isinstance(key, str)).lower().replace("_", "")


def _named_axes(numbers: list[Path]) -> Iterator[tuple[Axis, Axis, float]]:
    def is_size(path: Path) -> bool:
        return bool(_SIZE_NAME.fullmatch(_squashed(path[-1:])) or _HALF_NAME.fullmatch(_squashed(path[-1:])))

    sizes = list(filter(is_size, numbers))
    places = {
        axis: sorted(
            (path for path in numbers if axis_named(path) == axis and path not in sizes),
            key=lambda path: (bool(_HIGH_NAME.fullmatch(_squashed(path))), _squashed(path[-1:])),
        )
        for axis in "xy"
    }
    xs, ys = places["x"], places["y"]
    if not (xs and ys):
        return
    if len(xs) > 1 and len(ys) > 1:
        yield Axis(Extent.ENDS, xs[0], xs[1]), Axis(Extent.ENDS, ys[0], ys[1]), 0.7
        yield Axis(Extent.ENDS, xs[0], xs[1]), Axis(Extent.ENDS, ys[1], ys[0]), 0.6
    elif sizes:
        width, height = (
            next((path for path in sizes if axis_named(path) == axis), sizes[0]) for axis in "xy"
        )
        likely = Extent.START_SIZE
        if _HALF_NAME.fullmatch(_squashed(width[-1:])):
            likely = Extent.CENTRE_HALF
        elif _CENTRE_NAME.fullmatch(_squashed(xs[0])):
            likely = Extent.CENTRE_HALF if _squashed(width[-1:]) == "h" else Extent.CENTRE_SIZE
        for extent in SIZED:
            yield Axis(extent, xs[0], width), Axis(extent, ys[0], height), 0.5 + 0.2 * (extent is likely)
    else:
        yield Axis(Extent.POINT, xs[0]), Axis(Extent.POINT, ys[0]), 0.2


def overlaps(first: Box, second: Box) -> bool:
    """With closed bounds."""
    try:
        return (
            first[0] <= second[2]
            and second[0] <= first[2]
            and first[1] <= second[3]
            and second[1] <= first[3]
        )
    except ArithmeticError:  # A decimal NaN refuses to be ordered.
        return False
