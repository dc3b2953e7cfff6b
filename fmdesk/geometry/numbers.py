"""Numbers as coordinates."""

import contextlib
import itertools
import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import TypeGuard

from fmdesk.model.cancellation import chunks
from fmdesk.model.shape import Point
from fmdesk.values.nodes import LIST, TUPLE, Node, Number, Value
from fmdesk.values.text import value_text

LARGEST = 1e18
"""Past this, a view can no longer tell neighbouring points apart."""

_NUMBER_TYPES = (int, float, Fraction, Decimal)


def is_number(value: Value) -> TypeGuard[Number]:
    return type(value) in _NUMBER_TYPES


def real(number: Number) -> float:
    """A float to compute with. NaN stands for whatever cannot be drawn."""
    try:
        converted = float(number)
    except (OverflowError, ValueError):
        return math.nan
    return converted if -LARGEST < converted < LARGEST else math.nan


def undrawable(points: Sequence[Point]) -> int:
    """How many of them."""
    return sum(map(_undrawable, chunks(points)))


def _undrawable(points: Sequence[Point]) -> int:
    """One norm usually shows that there are none."""
    with contextlib.suppress(OverflowError, ValueError):
        if math.hypot(*itertools.chain.from_iterable(points)) < LARGEST:
            return 0
    return sum(math.isnan(real(x) + real(y)) for x, y in points)


def extremes(numbers: Iterable[Number]) -> tuple[float, float]:
    """The least and the greatest that can be drawn."""
    drawn = [number for number in map(real, numbers) if number == number]
    return (min(drawn), max(drawn)) if drawn else (0, 0)


def sequence(value: Value) -> Sequence[Value]:
    """The items of a list or a plain tuple, and nothing for any other value."""
    return value.items if is_sequence(value) else ()


def is_sequence(value: Value) -> TypeGuard[Node]:
    return isinstance(value, Node) and value.kind in (LIST, TUPLE) and not value.keys


def number_text(number: Value) -> str:
    """As it was typed, or for a computed float to at least three decimals. Hovering gives it exactly."""
    if isinstance(number, Fraction) and max(abs(number.numerator), number.denominator) < LARGEST:
        return str(number)
    if isinstance(number, float):
        exact = f"{number:.12g}"
        if not math.isfinite(number) or float(exact) == number:
            return exact
        return f"{number:.{min(17, max(6, len(str(int(abs(number)))) + 3))}g}"
    return str(number)[:24] if isinstance(number, Decimal) else value_text(number, 24)


def point_text(point: Point) -> str:
    return f"({number_text(point[0])}, {number_text(point[1])})"


def label_text(value: Value, limit: int = 24) -> str:
    """A value as a name: a string without its quotes."""
    if isinstance(value, str) and value.isprintable() and 0 < len(value) <= limit:
        return value
    return number_text(value) if is_number(value) else value_text(value, limit)
