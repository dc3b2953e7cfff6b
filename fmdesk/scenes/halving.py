"""Tells which of a node's numbers are its bounds, from how they change between parent and child."""

import itertools
from collections.abc import Sequence

from fmdesk.scenes.axes import SIZED, Axis, Extent, axis_named
from fmdesk.scenes.evidence import Path, follow
from fmdesk.scenes.figures import Reading
from fmdesk.scenes.numbers import is_number, real
from fmdesk.values.nodes import Node

_MOST_NUMBERS = 10


def reading_from_splits(paths: list[Path], splits: Sequence[tuple[Node, Node]]) -> Reading | None:
    """The two axes along which children are halves of their parents."""
    if not splits:
        return None
    columns = {
        path: [(_real_at(parent, path), _real_at(child, path)) for parent, child in splits]
        for path in paths[:_MOST_NUMBERS]
    }
    shrinking = {
        path for path, column in columns.items() if any(0 <= child < parent for parent, child in column)
    }
    scored = [
        (score, Axis(extent, first, second))
        for first, second in itertools.permutations(columns, 2)
        for extent in (Extent.ENDS, *SIZED)
        if extent is Extent.ENDS or second in shrinking
        if (score := _halving(extent, columns[first], columns[second])) >= 0.5
    ]
    pairs = [
        (score + other_score + _naming(x, y, paths), Reading(x, y))
        for (score, x), (other_score, y) in itertools.permutations(scored, 2)
        if x.extent is y.extent and x.first not in y[1:] and y.first not in x[1:]
        if x.extent is not Extent.ENDS or x.second != y.second
    ]
    return max(pairs, key=lambda pair: pair[0])[1] if pairs else None


def _real_at(node: Node, path: Path) -> float:
    value = follow(node, path)
    return real(value) if is_number(value) else float("nan")


def _span(extent: Extent, first: float, second: float) -> tuple[float, float]:
    if extent is Extent.ENDS:
        return first, second
    if extent is Extent.START_SIZE:
        return first, first + second
    half = second if extent is Extent.CENTRE_HALF else second / 2
    return first - half, first + half


def _halving(extent: Extent, firsts: list[tuple[float, float]], seconds: list[tuple[float, float]]) -> float:
    """From 0 to 1. It is forgiving, since the tree being looked at may well be wrong."""
    total = 0.0
    for (first, child_first), (second, child_second) in zip(firsts, seconds, strict=True):
        low, high = _span(extent, first, second)
        start, end = _span(extent, child_first, child_second)
        middle = (low + high) / 2
        error = min(abs(start - low) + abs(end - middle), abs(start - middle) + abs(end - high))
        if high > low and error < 0.4 * (high - low):
            total += 1 - error / (0.4 * (high - low))
    return total / len(firsts)


def _naming(x: Axis, y: Axis, order: list[Path]) -> float:
    """A nudge that settles which axis is which: by name, and failing that by order."""
    named = sum(axis_named(path) == name for name, axis in (("x", x), ("y", y)) for path in axis[1:])
    in_order = (order.index(x.first) < order.index(y.first)) + 0.5 * (
        order.index(x.second) < order.index(y.second)
    )
    return 0.01 * named + 0.001 * in_order + 0.0001 * (x.extent in (Extent.ENDS, Extent.START_SIZE))
