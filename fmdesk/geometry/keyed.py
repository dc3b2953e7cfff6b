"""Indexes whose cells are only keys: hashes, grids, and quadtrees keyed by path, Morton code or level.

A key says nothing of the plane by itself. So each way to decode it is tried, with each size and origin
that the program has, and one is taken only if it puts the things in the cells that hold them.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from fmdesk.geometry.cells import GRID, ORDERS, QUADTREE, Cell, Index, Search, best_quarters, quarter, suits
from fmdesk.geometry.figures import Bounds
from fmdesk.geometry.keys import (
    Decode,
    as_route,
    cell_sizes,
    column_and_row,
    divisors,
    grid_cell,
    grids,
    in_rows,
    integers,
    origins,
    quarter_of,
    routings,
)
from fmdesk.geometry.names import hinted
from fmdesk.geometry.numbers import is_sequence, real, sequence
from fmdesk.geometry.paths import Found
from fmdesk.values.nodes import DICT, LIST, OBJECT, SET, Node, Value, order_key

_HINTS = "chunk grid cell bucket bin hash table occupied tile node tree leaf leaves quad index head"
_KINDS = "chunk grid cell bucket bin hash hashed tile morton quadtree quadkey quadrant"
_QUARTERS = "morton quadtree quadkey quad quadrant level depth interleave"
_MOST_JUDGED, _MOST_COUNTED = 24, 1000

Entries = list[tuple[Value, Value]]


def keyed_indexes(search: Search) -> Iterator[Index]:
    if not (search.bins or search.mentions(_HINTS + " morton quadtree quadkey")):
        return
    like, tried = search.like, 0
    for found in search.containers:
        assert isinstance(found.value, Node)
        if (like and found.name != like.name) or _is_plain_data(found, search):
            continue
        if counted := _counted(found, search):
            yield counted
        for entries in filter(None, _entries(found, search)):
            known = like.decode if like else None
            tried += 1
            if tried <= 12 and (index := _index(found, entries, search, known)):
                yield index
                break


def _is_plain_data(found: Found, search: Search) -> bool:
    """The things' own list is no index. Others that are given or returned are only if called so."""
    if is_sequence(found.value) and found.name in search.inputs.tables:
        return True
    if not is_sequence(found.value) or hinted(found.name, _HINTS + " entries keyed code"):
        return False
    return found.name.partition("[")[0] in ("result", *getattr(search.inputs.root, "keys", ()))


def _entries(found: Found, search: Search) -> Iterator[Entries]:
    """Each way that a container could pair keys with what they hold."""
    node = found.value
    assert isinstance(node, Node)
    first = node.items[0]
    if node.kind == DICT:
        if isinstance(first, Node) and first.kind == DICT and all(type(key) is int for key in first.keys[:4]):
            yield _rows(node)
        if (
            type(node.keys[0]) is not str
            or as_route(node.keys[-1]) is not None
            or column_and_row(node.keys[0])
        ):
            yield list(node.entries())
    elif node.kind == SET:
        if hinted(found.name, _HINTS) and len(integers(first)) in (2, 3):
            yield [(key, None) for key in node.items]
    elif is_sequence(node) and type(first) is int and hinted(found.name, "head first"):
        yield _chained(node, search)
    elif is_sequence(node) and isinstance(first, Node):
        if all(isinstance(level, Node) and level.kind == DICT for level in node.items[:40]):
            yield _levels(node)
        elif len(first.items) > 1 and all(isinstance(item, Node) or item is None for item in first.items):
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
        for (left, low), (width, height) in itertools.product(origins(search), cell_sizes(search)):
            cells = [((x - left) // width, (y - low) // height) for x, y in places]
            for columns in divisors(len(counts)):
                keys = [row * columns + column if 0 <= column < columns else -1 for column, row in cells]
                if Counter(keys) == +Counter(dict(enumerate(counts))):
                    decode = partial(grid_cell, partial(in_rows, columns), (left, low), (width, height))
                    made = [Cell(n, place[0], key=at) for at, n in enumerate(counts) if (place := decode(at))]
                    for key, thing in zip(keys, things, strict=True):
                        made[int(key)].held.append(thing.figures[0].value)
                    return Index(found.name, GRID, made, 0.95, "it counts the things in each cell")
    return None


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


def _levels(node: Node) -> Entries:
    """A list of grids is one whose keys start with the level."""
    return [
        (Node(-1, "tuple", "tuple").fill([level, *cell]), item)
        for level, grid in enumerate(node.items[:40])
        if isinstance(grid, Node)
        for key, item in zip(grid.keys, grid.items, strict=False)
        if (cell := column_and_row(key))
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
        atoms = [value for _, value in entries if not isinstance(value, Node) and value is not None]
        # A thing may be alone in its cell, but numbers that repeat, or add up to all the things, are counts.
        total = sum(value for value in atoms if type(value) is int)
        are_counts = bool(atoms) and (
            len(set(atoms)) < 0.7 * len(atoms) or total == len(search.inputs.stored[0])
        )
        pairs = [(key, member) for key, members in held[:400] for member in members[:3] if not are_counts]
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
        if not best or not (is_named or is_spoken or (len(judged) > 4 and best[0] > 0.85)):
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
    is_plain = type(keys[0]) is int or all(map(column_and_row, keys))  # These may as well be a grid's.
    if not is_plain or search.mentions(_QUARTERS):
        for name, route_of in routings(keys, search):
            routes = [(route, box) for key, box in judged if (route := route_of(key)) is not None]
            whole = len(routes) == len(judged) and any(route for route, _ in routes)
            whole = whole and len({route for route, _ in routes}) == len(
                {order_key(key) for key, _ in judged}
            )
            if whole and (found := best_quarters(routes, search.worlds)):
                why = f"its keys are {name}, and things lie in the cells that hold them"
                depth = max(len(route) for route, _ in routes)
                # A larger world with all the cells in its first quarter gives the same cells.
                depth -= 2 * min(len(route) - len(bytes(route).lstrip(b"\0")) for route, _ in routes)
                options.append(
                    (
                        found[0] + 0.001 * min(depth, 9),
                        QUADTREE,
                        why,
                        partial(quarter_of, route_of, *found[1:]),
                    )
                )
    # A key that is a thing's own place is no cell.
    are_places = all(column_and_row(key) == box[:2] for key, box in judged)
    if search.mentions("grid cell") or (search.bins and not are_places):
        for rank, decode in enumerate(grids(keys, search)):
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
    ways = [(GRID, "columns and rows", decode) for decode in itertools.islice(grids(keys, search), 6)]
    if search.mentions(_QUARTERS) and len(keys) * len(things) < 2000:
        ways += [
            (QUADTREE, name, partial(quarter_of, route_of, world, order))
            for name, route_of in routings(keys, search)
            if None not in (routes := set(map(route_of, keys))) and len(routes) == len(keys)
            for world, order in itertools.product(search.worlds[:4], ORDERS[:2])
        ]
    best: _Best | None = None
    for kind, name, decode in ways if len(keys) <= 200 else ():
        cells = [place[0] for place in map(decode, keys) if place]
        used = sum(any(suits(cell, thing) for thing in things) for cell in cells) / len(keys)
        placed = sum(any(suits(cell, thing) for cell in cells) for thing in things) / len(things)
        share = (used + placed) / 2 + 0.01 * (kind == QUADTREE)
        if min(used, placed) >= 0.8 and (not best or share > best[0] + 0.1 * (kind == best[1])):
            best = share, kind, f"its keys are {name}, of the cells that things lie in", decode
    return best
