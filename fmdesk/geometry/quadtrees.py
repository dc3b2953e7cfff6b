"""Finds quadtrees among a program's values, by how their nodes halve one another."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from fmdesk.geometry.cells import QUADTREE, Cell, Index, Search, best_quarters, quarter
from fmdesk.geometry.figures import BOX, SIZED, Axis, Extent, Layout, floats, overlaps, span
from fmdesk.geometry.names import hinted, sense
from fmdesk.geometry.nodes import (
    CHILD_HINTS,
    alike,
    children_of,
    could_be_node,
    held_by,
    number_paths,
    skeleton,
    walk,
)
from fmdesk.geometry.numbers import is_number, real, sequence
from fmdesk.geometry.paths import Path, follow
from fmdesk.geometry.reading import boxes_by_name
from fmdesk.values.nodes import DICT, LIST, OBJECT, SET, TUPLE, Node, Value, same

_SAMPLED_SPLITS, _MOST_NUMBERS = 16, 10
_HALVING = "its children are quarters of their parents"
_IMPLIED = (
    "The nodes hold no bounds. Those drawn are inferred from the calls, and from where the objects lie."
)


def linked_quadtrees(search: Search) -> Iterator[Index]:
    """A subtree may come before the tree that holds it."""
    inside: set[Value] = set()
    refused: set[tuple[object, ...]] = set()
    has_split = False
    for name, node, _ in search.containers:
        if not isinstance(node, Node) or node in inside or not could_be_node(node):
            continue
        kind = (node.type_name, *node.keys, bool(children_of(node)))
        if has_split and not kind[-1]:
            continue  # A lone record is no rival to a tree.
        if kind in refused:
            continue
        if tree := _linked(name, node, search):
            for cell in tree.cells:
                assert isinstance(cell.node, Node)
                # A wrapper may have bounds of its own, and hold the real root.
                parts = [item for key, item in cell.node.entries() if not hinted(key, "root tree top")]
                inside.update((cell.node, *(item for item in parts if isinstance(item, Node))))
            has_split |= len(tree.cells) > 1
            yield tree
        elif node.keys:
            # The leaves of some other kind of tree are not unsplit quadtrees.
            refused.update((kind, (*kind[:-1], False)))


def _linked(name: str, root: Node, search: Search) -> Index | None:
    splits = [(root, child) for child in children_of(root)]
    splits += [(node, child) for _, node in splits for child in children_of(node) if child is not root]
    by_splits = next(iter(halvings(root, splits[:_SAMPLED_SPLITS], search)), None)
    spoken = search.mentions("quadtree quad quadrant") or is_tree(root)
    like = search.like.layout if search.like and search.like.kind == QUADTREE else None
    if like and search.like and like.box(root) and (by_splits or alike(root, search.like.cells[0].node)):
        by_splits = like
    # Short of a clear split, a program that halves nothing is not building a quadtree.
    elif not (spoken or (search.halves and (by_splits or not splits)) or (by_splits and len(splits) > 3)):
        return None
    layout = by_splits or _layout_of_one(root, search)
    if not layout:
        return None
    geometry = {path[0] for path in layout.paths}
    cells = [
        Cell(node, box, depth, not children, held_by(node, geometry, search.inputs.is_row))
        for node, depth, children in walk(root)
        if (box := layout.box(node))
    ]
    if by_splits or not cells:
        return Index(name, QUADTREE, cells, 1, _HALVING, layout) if cells else None
    named = any(hinted(key, CHILD_HINTS) for key in root.keys) or hinted(root.type_name, "quad quadtree")
    things = search.inputs.resolve(cells[0].held[:20])
    inside = bool(things) and all(thing and overlaps(thing.bounds, cells[0].bounds) for thing in things)
    # An argument holds the input too, but is not built from it.
    built = is_tree(root) or not any(same(root, part) for part in search.arguments)
    if not built or not (named or inside or _has_room_for_children(root, geometry)):
        return None
    sureness = min(0.94, 0.1 + 0.2 * named + 0.3 * spoken + 0.8 * inside + 0.4 * (spoken and named))
    return Index(name, QUADTREE, cells, sureness, "it has not split, so its bounds go by their names", layout)


def is_tree(value: Value) -> bool:
    """Whether its names say that it is a node with bounds, as those of a library's index do."""
    if not isinstance(value, Node) or value.kind != OBJECT or not could_be_node(value):
        return False
    forks = any(hinted(key, "children kid quadrant nw ul northwest") for key in value.keys)
    return forks and any(score > 1.5 for _, score in named_boxes(value)[:1])


def _has_room_for_children(node: Node, geometry: set[Value]) -> bool:
    rest = [item for key, item in node.entries() if key not in geometry]
    holders = [item for item in rest if isinstance(item, Node) and item.kind in (LIST, OBJECT, SET, DICT)]
    vacant = [one for one in rest if one is None or (isinstance(one, Node) and not any(one.items))]
    return bool(holders and vacant) and len({*map(id, holders), *map(id, vacant)}) >= 2


def _layout_of_one(root: Node, search: Search) -> Layout | None:
    """With no split to go by, trust the names, and prefer bounds that contain the input."""
    things = [thing.bounds for table in search.inputs.stored[:1] for thing in table.things[:20]]
    best, most = None, -1.0
    for layout, score in named_boxes(root):
        box = layout.box(root)
        left, low, right, high = bounds = floats(box or (0, 0, 0, 0))
        if left < right and low < high:
            inside = sum(overlaps(thing, bounds) for thing in things) / max(1, len(things))
            centred = search.centred and layout.x.extent is Extent.CENTRE_HALF
            score += 2 * inside + 0.15 * (right - left == high - low) + 1.7 * centred
            if score > most:
                best, most = layout, score
    return best


def named_boxes(node: Node) -> list[tuple[Layout, float]]:
    return _named_boxes(tuple(path for path in number_paths(node) if not alike(node, node.get(path[0])))[:14])


@lru_cache(maxsize=256)
def _named_boxes(paths: tuple[Path, ...]) -> list[tuple[Layout, float]]:
    # What a node holds, and its relatives, have coordinates too.
    own = [path for path in paths if not hinted(path[0], "parent item point object body")]
    return sorted(boxes_by_name(skeleton(own)), key=lambda one: -one[1]) if len(own) > 2 else []


def halvings(root: Node, splits: Sequence[tuple[Node, Node]], search: Search) -> list[Layout]:
    """The layouts under which children are quarters of their parents, the likeliest first."""
    if not splits:
        return []
    # A tree that halves only one axis must not pass for a quadtree.
    least = (
        0.5
        if search.mentions("quadtree quad quadrant") or (len(splits) > 3 and _is_fourfold(splits))
        else 0.9
    )
    paths = [path for path in number_paths(root) if not alike(root, root.get(path[0]))]
    paths = [path for path in paths if sense(str(path[-1])).kinds != ("other",) or len(str(path[-1])) < 2]
    columns = {
        path: [(_real_at(parent, path), _real_at(child, path)) for parent, child in splits]
        for path in paths[:_MOST_NUMBERS]
    }
    shrinking = {path for path, column in columns.items() if any(0 <= new < old for old, new in column)}
    scored = [
        (score, Axis(extent, first, second))
        for first, second in itertools.permutations(columns, 2)
        for extent in (Extent.ENDS, *SIZED)
        if extent is Extent.ENDS or second in shrinking
        if (score := _halving(extent, columns[first], columns[second])) >= least
    ]
    named = dict(named_boxes(root)) if scored else {}
    pairs = [
        (score + other_score + _naming(layout := Layout(BOX, x, y), paths, named), layout)
        for (score, x), (other_score, y) in itertools.permutations(scored, 2)
        if x.extent is y.extent and x.first not in y[1:] and y.first not in x[1:]
        if x.extent is not Extent.ENDS or x.second != y.second
    ]
    return [layout for _, layout in sorted(pairs, key=lambda pair: -pair[0])]


def _is_fourfold(splits: Sequence[tuple[Node, Node]]) -> bool:
    return splits[2][0] is splits[0][0]


def _real_at(node: Node, path: Path) -> float:
    value = follow(node, path)
    return real(value) if is_number(value) else float("nan")


def _halving(extent: Extent, firsts: list[tuple[float, float]], seconds: list[tuple[float, float]]) -> float:
    """From 0 to 1. It is forgiving, since the tree being looked at may well be wrong."""
    total = 0.0
    for (first, child_first), (second, child_second) in zip(firsts, seconds, strict=True):
        (low, high), (start, end) = _span(extent, first, second), _span(extent, child_first, child_second)
        middle = (low + high) / 2
        error = min(abs(start - low) + abs(end - middle), abs(start - middle) + abs(end - high))
        if high > low and error < 0.4 * (high - low):
            total += 1 - error / (0.4 * (high - low))
    return total / len(firsts)


def _span(extent: Extent, first: float, second: float) -> tuple[float, float]:
    if extent is Extent.ENDS:
        return first, second
    return (first, first + second) if extent is Extent.START_SIZE else span(extent, first, second)  # type: ignore[return-value]


def _naming(layout: Layout, order: list[Path], named: dict[Layout, float]) -> float:
    """A nudge that settles which axis is which: by name, and failing that by order."""
    x, y = layout.x, layout.y
    in_order = (order.index(x.first) < order.index(y.first)) + 0.5 * (
        order.index(x.second) < order.index(y.second)
    )
    return 0.03 * named.get(layout, -4) + 0.001 * in_order


def pools(search: Search) -> Iterator[tuple[str, list[Node]]]:
    """Nodes that are kept side by side: in one list, under their bounds as keys, or a field to a list."""
    frames = [("", frame.variables.items()) for frame in search.state.stack[:1]]
    for name, node, _ in search.containers:
        assert isinstance(node, Node)
        bounds = sequence(node.keys[0]) if node.keys else ()
        items = [item for item in node.items[:2] if isinstance(item, Node)]
        if not bounds and items and len(items[0].items) == 2 and all(map(is_number, items[0].items)):
            continue  # Points, of which there may be very many.
        if len(bounds) in (3, 4) and all(map(is_number, bounds)):
            yield name, [Node(-1, TUPLE, TUPLE).fill([*sequence(key), item]) for key, item in node.entries()]
        elif (
            len(items) == 2
            and 1 < len(items[0].items) == len(items[1].items)
            and items[0].keys == items[1].keys
            and node.kind in (LIST, DICT)
        ):
            yield name, [item for item in node.items if isinstance(item, Node)]
        if node.keys and len(node.keys) <= 16 and isinstance(node.keys[0], str):
            frames.append((f"{name}.", node.entries()))  # type: ignore[arg-type]
    for prefix, variables in [*frames[:12], ("", search.state.globals.items())]:
        yield from _columns(prefix, variables)


def _columns(prefix: str, variables: Iterable[tuple[str, Value]]) -> Iterator[tuple[str, list[Node]]]:
    lists: dict[int, dict[str, Sequence[Value]]] = {}
    for name, value in variables:
        if isinstance(value, Node) and value.kind == LIST and value.items:
            lists.setdefault(len(value.items), {})[name] = value.items
    for columns in lists.values():
        if len(columns) > 2:
            rows = [
                Node(-1, DICT, DICT).fill(row, list(columns)) for row in zip(*columns.values(), strict=True)
            ]
            yield prefix + next(iter(columns)), rows


def pooled_quadtree(name: str, nodes: list[Node], search: Search) -> Index | None:
    """The root is first or last, and the others are placed by where they lie."""
    if len(nodes) < 2 or children_of(nodes[0]) or not search.halves or search.inputs.sole(nodes[0]):
        return None
    like = [search.like.layout] if search.like and search.like.name == name and search.like.layout else []
    for root, others in ((nodes[0], nodes[1:]), (nodes[-1], nodes[-2::-1])):
        splits = [(root, node) for node in others[:4]]
        for layout in [*like, *halvings(root, splits, search)[:2], *halvings(root, splits[:1], search)[:6]]:
            cells = [Cell(node, box) for node in (root, *others) if (box := layout.box(node))]
            sure = len(cells) >= 5 or (could_be_node(root) and search.mentions("quadtree quad"))
            if sure and len(cells) == len(nodes) and _arranged(cells) >= 0.8:
                skipped = {path[0] for path in layout.paths} | _links(root)
                for cell in cells:
                    assert isinstance(cell.node, Node)
                    cell.held = held_by(cell.node, skipped, search.inputs.is_row)
                # Bare boxes may as well be a result, or the pieces of some other cutting.
                return Index(name, QUADTREE, cells, 1 if could_be_node(root) else 0.9, _HALVING, layout)
    return None


def _links(root: Node) -> set[Value]:
    named = {key for key in root.keys if hinted(key, CHILD_HINTS)}
    fours = [
        key
        for key, item in root.entries()
        if len(items := sequence(item)) == 4 and Node not in map(type, items)
    ]
    return named or set(fours[-1:])


def _arranged(cells: list[Cell]) -> float:
    """Gives each cell its depth, and returns the share that are half as wide as their parents."""
    below: dict[Cell, list[Cell]] = {cell: [] for cell in cells}
    halves = 0
    for count, cell in enumerate(sorted(cells[1:], key=lambda cell: cell.bounds[0] - cell.bounds[2])):
        left, low, right, high = cell.bounds
        centre, parent = ((left + right) / 2, (low + high) / 2) * 2, cells[0]
        while inner := next((one for one in below[parent][:4] if overlaps(one.bounds, centre)), None):
            parent = inner
        below[parent].append(cell)
        parent.is_leaf, cell.depth = False, parent.depth + 1
        width = parent.bounds[2] - parent.bounds[0]
        halves += overlaps(parent.bounds, centre) and 0.3 * width <= right - left <= 0.7 * width
        if count == 20 and halves < 10:
            return 0
    return halves / (len(cells) - 1)


def implied_quadtrees(search: Search) -> Iterator[Index]:
    """Those whose nodes hold no bounds, because the program hands them down as arguments."""
    inside: set[Node] = set()
    forked = (found for found in search.roots if isinstance(found.value, Node) and fork(found.value))
    for name, root, _ in itertools.islice(forked, 8):
        assert isinstance(root, Node)
        if root in inside:
            continue
        routes: dict[Node, tuple[int, ...]] = {root: ()}
        cells = [Cell(root, (0, 0, 0, 0))]
        for cell in cells:
            node = cell.node
            assert isinstance(node, Node)
            slots = fork(node)
            cell.held = held_by(node, set(slots), search.inputs.is_row)
            if not slots and not cell.held and not node.keys:
                cell.held = list(node.items)  # A leaf may be a bare list.
            for position, child in enumerate(itertools.chain(*slots.values())):
                if isinstance(child, Node) and child not in routes:
                    routes[child], cell.is_leaf = (*routes[node], position), False
                    cells.append(Cell(child, (0, 0, 0, 0), cell.depth + 1))
        held = [
            (route, item)
            for route, cell in zip(routes.values(), cells, strict=True)
            for item in cell.held[:2]
        ][:60]
        things = zip(held, search.inputs.resolve([item for _, item in held]), strict=True)
        judged = [(route, thing.bounds) for (route, _), thing in things if thing and route]
        if best := best_quarters(judged, search.worlds):
            inside.update(routes)
            for cell, route in zip(cells, routes.values(), strict=True):
                cell.box = quarter(best[1], route, best[2])
            yield Index(
                name, QUADTREE, cells, 0.92, "things lie in the quarters that hold them", note=_IMPLIED
            )


def fork(node: Node) -> dict[Value, list[Value]]:
    """A record's four places for children, by the field or fields that hold them."""

    def is_child(item: Value) -> bool:
        if not isinstance(item, Node) or (item.kind, bool(item.keys)) != (node.kind, bool(node.keys)):
            return False
        return any(part is None or isinstance(part, Node) for part in item.items)

    if node.kind == SET or len(node.items) > 12:
        return {}
    for key, item in node.entries():
        slots = list(sequence(item))
        if (
            isinstance(item, Node)
            and item.keys
            and all(type(one) is int and 0 <= one < 4 for one in item.keys)
        ):
            slots = [item.get(one) if one in item.keys else None for one in range(4)]
        if len(slots) == 4 and any(slots) and all(slot is None or is_child(slot) for slot in slots):
            return {key: slots}
    if not node.keys:
        return {}
    named = [(key, item) for key, item in node.entries() if item is None or is_child(item)][-4:]
    return {key: [item] for key, item in named} if len(named) == 4 and any(x for _, x in named) else {}
