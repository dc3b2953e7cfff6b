"""Indexes whose cells are only keys: hashes, grids, and quadtrees keyed by path, Morton code or level.

A key says nothing of the plane by itself. So each way to decode it is tried, with each size and origin
that the program has, and one is taken only if it puts the things in the cells that hold them.
"""

import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from fmdesk.geometry.cells import GRID, QUADTREE, Cell, Index, Search, best_quarters, quarter, suits
from fmdesk.geometry.figures import Bounds, around
from fmdesk.geometry.names import code_of, hinted, sense
from fmdesk.geometry.numbers import is_number, is_sequence, label_text, real, sequence
from fmdesk.geometry.paths import Found
from fmdesk.values.nodes import DICT, LIST, OBJECT, SET, Node, Value

_HINTS = "chunk grid cell bucket bin hash table occupied tile node tree leaf leaves quad index head"
_KINDS = "chunk grid cell bucket bin hash hashed tile morton quadtree quadkey quadrant"
_COMPASS = re.compile(r"(?i)[ns][ew]")
_MOST_JUDGED, _MOST_COUNTED, _DEEPEST = 24, 1000, 40

Route = tuple[int, ...]
Entries = list[tuple[Value, Value]]
Decode = Callable[[Value], tuple[Bounds, int] | None]


def keyed_indexes(search: Search) -> Iterator[Index]:
    if not (search.bins or search.mentions(_HINTS + " morton quadtree quadkey")):
        return
    like, tried = search.like, 0
    for found in search.containers:
        assert isinstance(found.value, Node)
        if like and found.name != like.name:
            continue
        if counted := _counted(found, search):
            yield counted
        for entries in _entries(found, search):
            known = like.decode if like else None
            tried += 1
            if tried <= 12 and (index := _index(found, entries, search, known)):
                yield index
                break


def _entries(found: Found, search: Search) -> Iterator[Entries]:
    """Each way that a container could pair keys with what they hold."""
    node = found.value
    assert isinstance(node, Node)
    first = node.items[0]
    if node.kind == DICT:
        if isinstance(first, Node) and first.kind == DICT and all(type(key) is int for key in first.keys[:4]):
            yield _rows(node)
        if type(node.keys[0]) is not str or _path(node.keys[-1]) is not None or _cell(node.keys[0]):
            yield list(node.entries())
    elif node.kind == SET:
        if hinted(found.name, _HINTS) and len(_integers(first)) in (2, 3):
            yield [(key, None) for key in node.items]
    elif is_sequence(node) and type(first) is int and hinted(found.name, "head first"):
        yield _chained(node, search)
    elif is_sequence(node) and isinstance(first, Node):
        if len(first.items) > 1 and all(isinstance(item, Node) or item is None for item in first.items):
            yield _rows(node)
        if not hinted(found.name, _HINTS + " entries keyed code"):
            return
        if all(len(sequence(item)) == 2 for item in node.items):
            yield [(row[0], row[1]) for row in map(sequence, node.items)]
        if len(node.items) >= 4 and all(item is None or isinstance(item, Node) for item in node.items):
            yield list(node.entries())


def _counted(found: Found, search: Search) -> Index | None:
    """A counting sort keeps only how many things each cell has, or where they start or end."""
    given, things = sequence(found.value), search.inputs.stored[0].things
    numbers = [item for item in given[:_MOST_COUNTED] if type(item) is int and item >= 0]
    is_named = hinted(found.name, _HINTS + " start offset first prefix count end")
    if not 4 <= len(numbers) == len(given) or len(things) > _MOST_COUNTED or not search.bins:
        return None
    if not is_named and len(things) < 8:
        return None  # So few may be counted alike by chance.
    total, steps = len(things), [after - before for before, after in itertools.pairwise(numbers)]
    ways = [numbers, steps, [numbers[0], *steps], [*steps, total - numbers[-1]]]
    places = [(real(x), real(y)) for x, y in (thing.figures[0].centre for thing in things)]
    for counts in (way for way in ways if sum(way) == total and min(way) >= 0 and max(way) < total):
        for (left, low), (width, height) in itertools.product(_origins(search), _sizes(search)):
            cells = [((x - left) // width, (y - low) // height) for x, y in places]
            for columns in _divisors(len(counts)):
                keys = [row * columns + column if 0 <= column < columns else -1 for column, row in cells]
                if Counter(keys) == +Counter(dict(enumerate(counts))):
                    decode = partial(_grid_cell, partial(_in_rows, columns), (left, low), (width, height))
                    made = [Cell(n, place[0], key=at) for at, n in enumerate(counts) if (place := decode(at))]
                    for key, thing in zip(keys, things, strict=True):
                        made[int(key)].held.append(thing.figures[0].value)
                    return Index(found.name, GRID, made, 0.95, "it counts the things in each cell")
    return None


def _divisors(count: int) -> list[int]:
    return [one for one in range(2, min(count, 200)) if not count % one]


def _chained(heads: Node, search: Search) -> Entries:
    """Each cell has its first member, and another list has the member after each."""
    count = len(search.inputs.stored[0])
    lists = [sequence(one.value) for one in search.containers if hinted(one.name, "next nxt link")]
    after = next((items for items in lists if len(items) == count), ())
    entries: Entries = []
    for key, at in heads.entries():
        members: list[Value] = []
        while type(at) is int and 0 <= at < count and len(members) < count:
            members.append(at)
            at = after[at] if after else None
        entries.append((key, Node(-1, LIST, LIST).fill(members)))
    return entries


def _rows(node: Node) -> Entries:
    return [
        (Node(-1, "tuple", "tuple").fill([outer, inner]), item)
        for outer, row in node.entries()
        if isinstance(row, Node)
        for inner, item in row.entries()
    ]


def _members(value: Value, search: Search) -> list[Value]:
    if not isinstance(value, Node):
        return [] if value is None or isinstance(value, bool) else [value]
    if value.kind == OBJECT or (value.kind == "tuple" and value.items) or _is_record(value):
        if search.inputs.sole(value):
            return [value]
        lists = [item for item in value.items if isinstance(item, Node) and item.kind != "tuple"]
        if lists:
            return list(lists[0].items)
    return list(value.keys if value.keys and not isinstance(value.items[0], Node) else value.items)


def _is_record(node: Node) -> bool:
    return any(hinted(key, "items objects ids members x point") for key in node.keys[:8])


def _index(found: Found, entries: Entries, search: Search, decode: Decode | None) -> Index | None:
    held = [(key, _members(value, search)) for key, value in entries]
    why = search.like.why if search.like else ""
    kind = search.like.kind if search.like else GRID
    if not decode:
        pairs = [(key, member) for key, members in held[:400] for member in members[:3]]
        pairs = pairs[:: 1 + len(pairs) // _MOST_JUDGED]
        things = search.inputs.resolve([member for _, member in pairs])
        judged = [(key, thing.bounds) for (key, _), thing in zip(pairs, things, strict=True) if thing]
        keys = [key for key, _ in entries[:400]]
        best = _best(judged, keys, search) if judged and len(judged) >= 0.8 * len(pairs) else None
        if not best and hinted(found.name, _HINTS) and not any(isinstance(v, Node) for _, v in entries):
            best, held = _occupied(keys, search), [(key, []) for key, _ in entries]
        # Many decodings are tried, so with no word for it one must fit well, or it may fit by chance.
        is_named = hinted(found.name, _HINTS)
        is_spoken = (
            len(judged) > 2 and search.mentions(_KINDS) and (search.bins or not best or best[1] != GRID)
        )
        if not best or not (is_named or is_spoken or (len(judged) > 3 and best[0] > 0.85)):
            return None
        _, kind, why, decode = best
    cells = []
    for (key, members), (_, value) in zip(held, entries, strict=True):
        if place := decode(key):
            cells.append(Cell(value, place[0], place[1], True, members, key))
    if not cells:
        return None
    guides = _ancestors(cells, decode) if kind == QUADTREE else []
    return Index(found.name, kind, cells, 0.95, why, decode=decode, guides=guides)


def _ancestors(cells: list[Cell], decode: Decode) -> list[Bounds]:
    """Also notes which cells have others inside them."""
    assert isinstance(decode, partial)
    route_of, world, order = decode.args
    routes = {route_of(cell.key): cell for cell in cells}
    above = {route[:length] for route in routes for length in range(len(route))}
    for route in above & set(routes):
        routes[route].is_leaf = False
    return [quarter(world, route, order) for route in sorted(above - set(routes))]


_Best = tuple[float, str, str, Decode]


def _best(judged: Sequence[tuple[Value, Bounds]], keys: Sequence[Value], search: Search) -> _Best | None:
    options: list[_Best] = []
    is_plain = type(keys[0]) is int or all(map(_cell, keys))  # These may as well be a grid's.
    if not is_plain or search.mentions("morton quadtree quadkey quad quadrant level depth interleave"):
        for name, route_of in _routings(keys, search):
            routes = [(route, box) for key, box in judged if (route := route_of(key)) is not None]
            whole = len(routes) == len(judged) and any(route for route, _ in routes)
            if whole and (found := best_quarters(routes, search.worlds)):
                why = f"its keys are {name}, and things lie in the cells that hold them"
                depth = max(len(route) for route, _ in routes)
                options.append(
                    (
                        found[0] + 0.001 * min(depth, 9),
                        QUADTREE,
                        why,
                        partial(_quarter_of, route_of, *found[1:]),
                    )
                )
    # A key that is a thing's own place is no cell.
    are_places = all(_cell(key) == box[:2] for key, box in judged)
    if search.mentions("grid cell") or (search.bins and not are_places):
        for rank, decode in enumerate(_grids(keys, search)):
            places = [(decode(key), box) for key, box in judged]
            share = sum(suits(place[0], box) for place, box in places if place) / len(judged)
            if share >= 0.6:
                why = "its keys are columns and rows, and things lie in the cells that hold them"
                options.append((share - 0.12 * (1 - 0.5**rank), GRID, why, decode))
            if share == 1:
                break
    return max(options, key=lambda option: option[0], default=None)


def _occupied(keys: Sequence[Value], search: Search) -> _Best | None:
    """For cells that only count: each must have a thing in it, and each thing a cell."""
    things = [thing.bounds for thing in search.inputs.stored[0].things[:200]]
    for decode in itertools.islice(_grids(keys, search), 6) if len(keys) <= 200 and things else ():
        cells = [place[0] for place in map(decode, keys) if place]
        used = sum(any(suits(cell, thing) for thing in things) for cell in cells)
        placed = sum(any(suits(cell, thing) for cell in cells) for thing in things)
        if used >= 0.8 * len(keys) and placed >= 0.8 * len(things):
            return 1, GRID, "its keys are columns and rows of the cells that things lie in", decode
    return None


def _integers(key: Value) -> list[int]:
    if isinstance(key, str):
        return [int(word) for word in re.findall(r"-?\d{1,18}", key[:80])]
    items = key.items[:5] if isinstance(key, Node) else ()
    whole = [int(real(item)) for item in items if is_number(item) and real(item).is_integer()]
    return whole if len(whole) == len(items) else []


def _cell(key: Value) -> tuple[int, int] | None:
    numbers = _integers(key)
    return (numbers[0], numbers[1]) if len(numbers) == 2 else None


def _sides(search: Search) -> list[float]:
    named = sorted(search.numbers, key=lambda one: not hinted(one[0], "cell size tile pitch spacing step cs"))
    return list(dict.fromkeys(size for _, size in named if size > 0))[:10]


def _sizes(search: Search) -> list[tuple[float, float]]:
    """What a cell's width and height could be."""
    oblong = [(a, b) for (name, a), (other, b) in itertools.pairwise(search.numbers[:24]) if name and other]
    return [*((side, side) for side in _sides(search)), *(pair for pair in oblong if min(pair) > 0)]


def _origins(search: Search) -> list[tuple[float, float]]:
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


def _grids(keys: Sequence[Value], search: Search) -> Iterator[Decode]:
    """The likeliest first."""
    sizes = _sides(search)
    if all(map(_cell, keys)):
        readers: list[Callable[[Value], tuple[int, int] | None]] = [_cell, _turned]
    elif all(type(key) is int and key >= 0 for key in keys):
        counts = [*(int(size) for size in sizes if size.is_integer()), math.isqrt(len(keys))]
        counts += _divisors(len(keys)) if list(keys) == list(range(len(keys))) else []
        readers = [partial(_in_rows, count) for count in dict.fromkeys(counts) if count > 1]
        for bits in dict.fromkeys(re.findall(r"<< ?(\d\d?)\b", code_of(search.source))[:2]):
            readers[:0] = [partial(_in_rows, 1 << int(bits), turned=turned) for turned in (True, False)]
    else:
        # A hierarchy of grids, where a key starts with its cell's size, or with how often that has doubled.
        if all(len(_integers(key)) == 3 for key in keys):
            yield from (partial(_layered_cell, size) for size in (0, *sizes))
        return
    for origin, size, reader in itertools.product(_origins(search), _sizes(search), readers):
        yield partial(_grid_cell, reader, origin, size)


def _layered_cell(least: float, key: Value) -> tuple[Bounds, int] | None:
    numbers = _integers(key)
    if len(numbers) != 3 or (least and not 0 <= numbers[0] <= _DEEPEST):
        return None
    size, (_, x, y) = least * 2 ** numbers[0] if least else numbers[0], numbers
    return ((x * size, y * size, (x + 1) * size, (y + 1) * size), 0) if size > 0 else None


def _turned(key: Value) -> tuple[int, int] | None:
    cell = _cell(key)
    return cell and (cell[1], cell[0])


def _in_rows(columns: int, key: Value, turned: bool = False) -> tuple[int, int] | None:
    if type(key) is not int or abs(key) >= 1 << 62:
        return None
    return (key // columns, key % columns) if turned else (key % columns, key // columns)


def _grid_cell(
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


def _quarter_of(
    route_of: Callable[[Value], Route | None], world: Bounds, order: Route, key: Value
) -> tuple[Bounds, int] | None:
    route = route_of(key)
    return None if route is None else (quarter(world, route, order), len(route))


def _routings(keys: Sequence[Value], search: Search) -> Iterator[tuple[str, Callable[[Value], Route | None]]]:
    if all(type(key) is int for key in keys):
        yield "Morton codes behind a leading 1", _after_sentinel
        yield "positions in a complete tree", _in_heap
        least = (max(key.bit_length() for key in keys if type(key) is int) + 1) // 2
        for depth in range(max(1, least), min(least + 3, _DEEPEST)):
            yield "Morton codes", partial(_digits, depth)
        return
    yield "paths from the root", _path
    yield "paths from the root", lambda key: None if (route := _path(key)) is None else route[1:]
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


def _path(key: Value) -> Route | None:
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
    if len(numbers := _integers(key)) != 3:
        return None
    level, x, y = (numbers[2], *numbers[:2]) if last else numbers
    if not (0 <= level <= _DEEPEST and min(x, y) >= 0 and max(x, y) < 2**level):
        return None
    return tuple((x >> bit & 1) + 2 * (y >> bit & 1) for bit in reversed(range(level)))


def _level_and_code(level_at: int, key: Value) -> Route | None:
    pair = _cell(key)
    return _digits(pair[level_at], pair[1 - level_at]) if pair else None
