"""Reads points and boxes out of values, whatever their fields are called and however they are ordered."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from fmdesk.model.shape import Box
from fmdesk.scenes.axes import Axis, Extent, named_axes, positional_axes
from fmdesk.scenes.evidence import Path, follow
from fmdesk.scenes.hints import hinted
from fmdesk.scenes.numbers import is_number, real, sequence
from fmdesk.values.nodes import ABSENT, DICT, LIST, OBJECT, SET, TUPLE, Node, Value

_MOST_FIELDS = 16
_SAMPLE = 16
_ID_HINTS = "id ident name label key tag uid oid index idx payload data value"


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
    for x, y, prior in named_axes(numbers):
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
            for x, y, prior in positional_axes(window):
                yield Reading(x, y, ident), prior + place - (not together)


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
