"""The ways that a key could stand for a cell: a column and a row, a path, a Morton code, or a level."""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from fmdesk.geometry.cells import Search, quarter
from fmdesk.geometry.figures import Bounds, around
from fmdesk.geometry.names import code_of, hinted, sense
from fmdesk.geometry.numbers import is_number, is_sequence, label_text, real
from fmdesk.values.nodes import Node, Value

_COMPASS = re.compile(r"(?i)[ns][ew]")
_DEEPEST = 40

Route = tuple[int, ...]
Decode = Callable[[Value], tuple[Bounds, int] | None]
"""From a key to its cell and depth."""


def divisors(count: int) -> list[int]:
    return [one for one in range(2, min(count, 200)) if not count % one]


def integers(key: Value) -> list[int]:
    if isinstance(key, str):
        return [int(word) for word in re.findall(r"-?\d{1,18}", key[:80])]
    items = key.items[:5] if isinstance(key, Node) else ()
    whole = [int(real(item)) for item in items if is_number(item) and real(item).is_integer()]
    return whole if len(whole) == len(items) else []


def column_and_row(key: Value) -> tuple[int, int] | None:
    numbers = integers(key)
    return (numbers[0], numbers[1]) if len(numbers) == 2 else None


def _sides(search: Search) -> list[float]:
    named = sorted(search.numbers, key=lambda one: not hinted(one[0], "cell size tile pitch spacing step cs"))
    return list(dict.fromkeys(size for _, size in named if size > 0))[:10]


def cell_sizes(search: Search) -> list[tuple[float, float]]:
    """What a cell's width and height could be."""
    oblong = [(a, b) for (name, a), (other, b) in itertools.pairwise(search.numbers[:24]) if name and other]
    return [*((side, side) for side in _sides(search)), *(pair for pair in oblong if min(pair) > 0)]


def origins(search: Search) -> list[tuple[float, float]]:
    named = [
        (a, b)
        for (name, a), (other, b) in itertools.pairwise(search.numbers[:40])
        if (sense(name).axis, sense(other).axis) == ("x", "y")
    ]
    least = around([thing.bounds for thing in search.inputs.stored[0].things[:999]])[:2]
    worlds = [world[:2] for world in search.worlds[:3]]
    return list(
        dict.fromkeys([(0.0, 0.0), *named[:1], *worlds, search.inputs.bounds[:2], least, *named[1:4]])
    )


def grids(keys: Sequence[Value], search: Search) -> Iterator[Decode]:
    """The likeliest first."""
    sizes = _sides(search)
    if all(map(column_and_row, keys)):
        readers: list[Callable[[Value], tuple[int, int] | None]] = [column_and_row, _turned]
    elif all(type(key) is int and key >= 0 for key in keys):
        counts = [*(int(size) for size in sizes if size.is_integer()), math.isqrt(len(keys))]
        counts += divisors(len(keys)) if list(keys) == list(range(len(keys))) else []
        readers = [partial(in_rows, count) for count in dict.fromkeys(counts) if count > 1]
        for bits in dict.fromkeys(re.findall(r"<< ?(\d\d?)\b", code_of(search.source))[:2]):
            readers[:0] = [partial(in_rows, 1 << int(bits), turned=turned) for turned in (True, False)]
    else:
        # A hierarchy of grids, where a key starts with its cell's size, or with how often that has doubled.
        if all(len(integers(key)) == 3 for key in keys):
            yield from (partial(_layered_cell, size) for size in (0, *sizes))
        return
    for origin, size, reader in itertools.product(origins(search), cell_sizes(search), readers):
        yield partial(grid_cell, reader, origin, size)


def _layered_cell(least: float, key: Value) -> tuple[Bounds, int] | None:
    numbers = integers(key)
    if len(numbers) != 3 or (least and not 0 <= numbers[0] <= _DEEPEST):
        return None
    size, (_, x, y) = least * 2 ** numbers[0] if least else numbers[0], numbers
    return ((x * size, y * size, (x + 1) * size, (y + 1) * size), 0) if size > 0 else None


def _turned(key: Value) -> tuple[int, int] | None:
    cell = column_and_row(key)
    return cell and (cell[1], cell[0])


def in_rows(columns: int, key: Value, turned: bool = False) -> tuple[int, int] | None:
    if type(key) is not int or abs(key) >= 1 << 62:
        return None
    return (key // columns, key % columns) if turned else (key % columns, key // columns)


def grid_cell(
    reader: Callable[[Value], tuple[int, int] | None],
    origin: Sequence[float],
    size: Sequence[float],
    key: Value,
) -> tuple[Bounds, int] | None:
    if not (cell := reader(key)):
        return None
    left, low, right, high = (
        origin[axis] + (cell[axis] + far) * size[axis] for far in (0, 1) for axis in (0, 1)
    )
    return (left, low, right, high), 0


def quarter_of(
    route_of: Callable[[Value], Route | None], world: Bounds, order: Route, key: Value
) -> tuple[Bounds, int] | None:
    route = route_of(key)
    return None if route is None else (quarter(world, route, order), len(route))


def routings(keys: Sequence[Value], search: Search) -> Iterator[tuple[str, Callable[[Value], Route | None]]]:
    if all(type(key) is int for key in keys):
        yield "Morton codes behind a leading 1", _after_sentinel
        yield "positions in a complete tree", _in_heap
        least = (max(key.bit_length() for key in keys if type(key) is int) + 1) // 2
        for depth in range(max(1, least), min(least + 3, _DEEPEST)):
            yield "Morton codes", partial(_digits, depth)
        return
    yield "paths from the root", as_route
    yield "paths from the root", lambda key: None if (route := as_route(key)) is None else route[1:]
    yield "levels and cells", _level_and_cell
    yield "cells and levels", lambda key: _level_and_cell(key, last=True)
    for at in (0, 1):
        yield "levels and Morton codes", partial(_level_and_code, at)


def _digits(depth: int, code: Value) -> Route | None:
    if type(code) is not int or not 0 <= depth <= _DEEPEST or not 0 <= code < 4**depth:
        return None
    return tuple(code >> 2 * level & 3 for level in reversed(range(depth)))


def _after_sentinel(key: Value) -> Route | None:
    if type(key) is not int or key < 1 or key.bit_length() % 2 == 0:
        return None
    return _digits(key.bit_length() // 2, key - (1 << key.bit_length() - 1))


def _in_heap(key: Value) -> Route | None:
    if type(key) is not int or not 0 <= key < 4**_DEEPEST:
        return None
    route: list[int] = []
    while key:
        key, position = divmod(key - 1, 4)
        route.append(position)
    return tuple(route[::-1])


def as_route(key: Value) -> Route | None:
    if isinstance(key, str):
        text = re.sub(r"^(root|r)|[/.\- ]", "", key[:200])
        steps = re.findall(_COMPASS, text) if _COMPASS.match(text) else list(text)
    elif is_sequence(key):
        steps = [label_text(step) for step in key.items]
    else:
        return None
    for names in ("0 1 2 3", "sw se nw ne", "a b c d", "1 2 3 4"):
        if len(steps) <= _DEEPEST and all(step.lower() in names.split() for step in steps):
            return tuple(names.split().index(step.lower()) for step in steps)
    return None


def _level_and_cell(key: Value, last: bool = False) -> Route | None:
    if len(numbers := integers(key)) != 3:
        return None
    level, x, y = (numbers[2], *numbers[:2]) if last else numbers
    if not (0 <= level <= _DEEPEST and min(x, y) >= 0 and max(x, y) < 2**level):
        return None
    return tuple((x >> bit & 1) + 2 * (y >> bit & 1) for bit in reversed(range(level)))


def _level_and_code(level_at: int, key: Value) -> Route | None:
    pair = column_and_row(key)
    return _digits(pair[level_at], pair[1 - level_at]) if pair else None
