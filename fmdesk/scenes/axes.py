"""How a record's numbers give a stretch of an axis, and which ones its names or their order suggest."""

import math
import re
from collections.abc import Iterator
from decimal import Decimal
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from fmdesk.scenes.evidence import Path, follow
from fmdesk.scenes.hints import hinted
from fmdesk.scenes.numbers import is_number, real
from fmdesk.values.nodes import Number, Value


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


def positional_axes(paths: list[Path]) -> Iterator[tuple[Axis, Axis, float]]:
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


def named_axes(numbers: list[Path]) -> Iterator[tuple[Axis, Axis, float]]:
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
