"""Finds a program's spatial indexes. The trees that do not halve are here: k-d trees, BVHs and R-trees."""

import itertools
import math
from collections.abc import Iterator, Sequence

from fmdesk.geometry.cells import SPLITS, VOLUMES, Cell, Index, Search
from fmdesk.geometry.figures import (
    BOX,
    POINT,
    Axis,
    Bounds,
    Extent,
    Layout,
    around,
    contains,
    floats,
    overlaps,
)
from fmdesk.geometry.keyed import keyed_indexes
from fmdesk.geometry.names import hinted
from fmdesk.geometry.nodes import CHILD_HINTS, UPWARD, held_by
from fmdesk.geometry.numbers import is_number, real, sequence
from fmdesk.geometry.quadtrees import implied_quadtrees, linked_quadtrees, named_boxes, pooled_quadtree, pools
from fmdesk.geometry.references import POSITION, Thing
from fmdesk.model.shape import Box
from fmdesk.values.nodes import LIST, SET, Node, Value

_TREES = "tree bvh rtree hierarchy kd kdtree quadtree mbr"
_MOST_TRIED, _MOST_NODES = 12, 50_000
_UNBOUNDED = "The nodes hold no bounds. Their cells are cut from a box round the input."


def indexes(search: Search) -> list[Index]:
    """The largest first, which is the root and not some subtree."""
    found = list(linked_quadtrees(search))
    split = any(len(index.cells) > 1 and index.sureness == 1 for index in found)
    pooled = [] if split else list(itertools.islice(pools(search), 2 * _MOST_TRIED))
    others = filter(None, (pooled_quadtree(name, nodes, search) for name, nodes in pooled))
    if not split and search.inputs.stored:
        trees = search.mentions(_TREES + " node")
        others = itertools.chain(  # type: ignore[assignment]
            others,
            keyed_indexes(search),
            _volume_trees(search) if trees else (),
            filter(None, (_volume_pool(*pool, search) for pool in pooled if search.mentions(_TREES))),
            _split_trees(search),
            implied_quadtrees(search) if search.halves else (),
        )
    found += [index for index in others if index.cells]
    return sorted(found, key=lambda index: (index.sureness < 0.5, -len(index.cells), -index.sureness))


# Bounding volumes


def _own_box(node: Node, search: Search) -> tuple[Box, set[Value]] | None:
    """The bounds that a record holds, and the fields that they take."""
    if node.kind == SET or not 1 < len(node.items) <= 12:
        return None
    if not node.keys and all(
        len(sequence(item)) >= 4 and is_number(sequence(item)[-1]) for item in node.items
    ):
        return None  # It is a list of rows.
    sized = any(group.reading.layout.x.extent is Extent.START_SIZE for group in search.inputs.groups)
    for layout, score in named_boxes(node)[:1] if node.keys else ():
        if score > 1.5 and (box := layout.box(node)):
            return box, {path[0] for path in layout.paths}
    for (key, low), (other, high) in (
        itertools.pairwise(node.entries()) if len(node.items) > 2 and not node.keys else ()
    ):
        numbers = [*filter(is_number, sequence(low)), *filter(is_number, sequence(high))]
        if len(sequence(low)) == 2 == len(sequence(high)) and len(numbers) == 4:
            a, b, c, d = numbers
            if real(a) <= real(c) and real(b) <= real(d):
                return (a, b, c, d), {key, other}
    for key, item in [*node.entries(), (None, node)]:
        pairs = (
            [number for pair in sequence(item) for number in sequence(pair)]
            if len(sequence(item)) == 2
            else []
        )
        numbers = list(filter(is_number, pairs or (sequence(item)[:4] if item is node else sequence(item))))
        if len(numbers) == 4 and (item is node or len(pairs or sequence(item)) == 4):
            a, b, c, d = numbers
            upright = real(a) <= real(c) and real(b) <= real(d)
            if (upright or (not sized and hinted(key, "mbr box bbox bound aabb"))) and not (
                sized and search.inputs.sole(Node(-1, LIST, LIST).fill(numbers)) and _is_raw(numbers, search)
            ):
                return (a, b, c, d), {0, 1, 2, 3} if item is node else {key}
            if sized and (box := _SIZED.box(Node(-1, LIST, LIST).fill(numbers))):
                return box, {0, 1, 2, 3} if item is node else {key}
    return None


_SIZED = Layout(BOX, Axis(Extent.START_SIZE, (0,), (2,)), Axis(Extent.START_SIZE, (1,), (3,)))


def _is_raw(numbers: Sequence[Value], search: Search) -> bool:
    thing = search.inputs.sole(Node(-1, LIST, LIST).fill(numbers))
    return bool(thing and thing.bounds != tuple(numbers))


def _volume_trees(search: Search) -> Iterator[Index]:
    seen: set[Node] = set()
    tried = 0
    for name, root, _ in search.containers:
        assert isinstance(root, Node)
        if tried > _MOST_TRIED or not any(isinstance(item, Node) for item in root.items[:12]):
            continue
        first = root.items[0] if root.kind == LIST and not _own_box(root, search) else root
        if root in seen or not isinstance(first, Node) or _is_input(first, search):
            continue
        tried += 1
        cells, inside, visited = _volumes(root, search)
        tops = [cell for cell in cells if not cell.depth]
        if (
            len(inside) > 1 < len(cells)
            and sum(inside) >= 0.6 * len(inside)
            and any(_is_union(top, search) for top in tops)
        ):
            seen |= visited
            if (
                len(tops) > 1 and not _own_box(root, search) and root.keys
            ):  # An R-tree's root has only entries.
                for cell in cells:
                    cell.depth += 1
                cells.insert(0, Cell(root, around([top.bounds for top in tops]), 0, False))
            yield Index(name, VOLUMES, cells, 0.95, "its nodes' boxes hold those of their children")


def _is_input(node: Node, search: Search) -> bool:
    """A thing, or a plain row, as opposed to a node that has others below it."""
    inner = [item for item in node.items[:12] if isinstance(item, Node)]
    return not any(isinstance(part, Node) for item in inner for part in item.items[:4]) and len(inner) < 2


def _shares_sides(outer: Bounds, inner: Bounds) -> bool:
    """Inside on three sides is enough, since the tree being looked at may well be wrong."""
    return sum((outer[0] <= inner[0], outer[1] <= inner[1], inner[2] <= outer[2], inner[3] <= outer[3])) > 2


def _volumes(root: Node, search: Search) -> tuple[list[Cell], list[bool], set[Node]]:
    """Also whether each box lies inside its parent's, and the values that were looked at."""
    cells, inside, visited = list[Cell](), list[bool](), {root}
    pending: list[tuple[Node, Cell | None, bool, int]] = [(root, None, False, 0)]
    for node, parent, listed, hops in itertools.islice(pending, _MOST_NODES):
        own = _own_box(node, search)
        fields = [(key, item) for key, item in node.entries() if not (own and key in own[1])]
        inner = [item for key, item in fields if isinstance(item, Node) and not hinted(key, UPWARD)]
        if own:
            cell = Cell(node, own[0], parent.depth + 1 if parent else 0, parent=parent)
            inside += [_shares_sides(parent.bounds, cell.bounds)] if parent else []
            builds = [
                (one.type_name, one.keys, len(one.items))
                for one in (node, parent.node if parent else None)
                if isinstance(one, Node)
            ]
            bare = not any(item.items for item in inner)
            room = any(item is None or isinstance(item, Node) for _, item in fields)
            # An entry of a leaf is a thing that is held. A leaf of its own is a cell.
            if (
                bare
                and (not fields or (listed and not (room and builds[0] == builds[-1])))
                and search.inputs.sole(node)
            ):
                if parent:
                    parent.held.append(node)
                continue
            cells.append(cell)
            if parent:
                parent.is_leaf = False
            parent, hops = cell, 0
        elif parent and node is not root and not inner:
            whole = [node] if search.inputs.sole(node) else list(node.items) if not node.keys else []
            parent.held += whole
            inside += [
                _shares_sides(parent.bounds, one.bounds) for one in search.inputs.resolve(whole) if one
            ]
        for item in inner if hops < 3 else ():
            if item not in visited:
                visited.add(item)
                pending.append((item, parent, not own, hops + 1))
    _fill_leaves(cells, search)
    return cells, inside, visited


def _fill_leaves(cells: list[Cell], search: Search) -> None:
    """A leaf that is one thing's own box holds it."""
    by_bounds = {thing.bounds: thing for thing in search.inputs.stored[0].things}
    for cell in cells:
        if cell.is_leaf and not cell.held and cell.bounds in by_bounds:
            cell.held = [by_bounds[cell.bounds].figures[0].value]


def _is_union(cell: Cell, search: Search) -> bool:
    things = itertools.islice(search.inputs.stored[0].things, 2000)
    return (
        sum(
            _shares_sides(cell.bounds, thing.bounds) and overlaps(cell.bounds, thing.bounds)
            for thing in things
        )
        > 1
    )


def _volume_pool(name: str, nodes: list[Node], search: Search) -> Index | None:
    """Its links are only numbers, so depth goes by which boxes lie inside which."""
    if len(nodes) > 2000 or all(map(search.inputs.sole, nodes[:50])):
        return None
    boxes = [_own_box(node, search) for node in nodes]
    cells = [
        Cell(
            node,
            own[0],
            held=held_by(
                node, own[1] | {key for key in node.keys if hinted(key, CHILD_HINTS)}, search.inputs.is_row
            ),
        )
        for node, own in zip(nodes, boxes, strict=True)
        if own
    ]
    sides = {side for thing in search.inputs.stored[0].things for side in enumerate(thing.bounds)}
    unions = [cell for cell in cells if len(sides.intersection(enumerate(cell.bounds))) > 2]
    known = search.like and search.like.name == name
    if len(cells) < len(nodes) or not (known or any(_is_union(cell, search) for cell in unions)):
        return None
    for cell, other in itertools.permutations(cells if len(cells) <= 300 else (), 2):
        if contains(cell.bounds, other.bounds) and cell.bounds != other.bounds:
            cell.is_leaf, other.depth = False, other.depth + 1
    _fill_leaves(cells, search)
    if len(cells) == 2 * len(search.inputs.stored[0]) - 1:  # A whole binary tree, with its root at one end.
        root = max(
            cells[0], cells[-1], key=lambda cell: sum(contains(cell.bounds, one.bounds) for one in cells)
        )
        for cell in cells:
            cell.parent = None if cell is root else root
    return Index(name, VOLUMES, cells, 0.93, "its boxes are unions of the input's")


# Splits at a point or a value


def _split_trees(search: Search) -> Iterator[Index]:
    table = search.inputs.stored[0]
    if not table.things or table.things[0].figures[0].form != POINT:
        return
    left, low, right, high = search.inputs.bounds
    margin = (
        math.ceil(0.05 * max(right - left, high - low))
        if right - left > 4
        else 0.1 * max(right - left, high - low)
    )
    world = left - margin, low - margin, right + margin, high + margin
    seen: set[Value] = set()
    forks = (one for one in search.containers if isinstance(one.value, Node) and one.value not in seen)
    for name, root, _ in itertools.islice(
        (one for one in forks if any(_slots(one.value, search))), _MOST_TRIED
    ):
        for first in (0, 1):
            cells, agreed = _splits(root, world, first, search)
            if (
                len(agreed) > 1
                and sum(agreed) >= 0.8 * len(agreed)
                and (len(agreed) > 4 or search.mentions(_TREES))
            ):
                seen.update(cell.node for cell in cells)
                why = "each node parts the points below it"
                yield Index(name, SPLITS, cells, 0.93, why, note=_UNBOUNDED)
                break


def _slots(node: Value, search: Search) -> list[Value]:
    """A node's two or four places for children."""
    if not isinstance(node, Node) or node.kind == SET or not 2 <= len(node.items) <= 10:
        return []
    fields = [item for key, item in node.entries() if not hinted(key, UPWARD)]
    if (
        not node.keys
        and len({len(item.items) if isinstance(item, Node) else id(item) for item in fields}) == 1
    ):
        return []
    for item in fields:
        inner = sequence(item)
        if len(inner) in (2, 4) and all(
            one is None or (isinstance(one, Node) and one.keys == node.keys and not _point(one, search))
            for one in inner
        ):
            return list(inner)
    slots: list[Value] = [
        item for item in fields if item is None or (isinstance(item, Node) and not _point(item, search))
    ]
    return slots[-4:] if len(slots) >= 4 else slots[-2:] if len(slots) >= 2 else []


def _point(value: Value, search: Search) -> Thing | None:
    """The input point that a value is, as opposed to one that it holds."""
    if not isinstance(value, Node) or any(item is None for item in value.items[:10]):
        return None
    inner = [item for item in value.items[:10] if isinstance(item, Node)]
    flat = not inner or (len(inner) == 1 < len(value.items) and all(map(is_number, inner[0].items)))
    return search.inputs.sole(value) if flat and len(value.items) > 1 and value.items[0] != "leaf" else None


def _own_point(node: Node, search: Search) -> Thing | None:
    found = next(filter(None, (_point(item, search) for item in node.items)), None)
    if found or not node.keys:
        return found
    table = search.inputs.stored[0]
    at = next((item for key, item in node.entries() if hinted(key, "i idx index id")), None)
    pair = Node(-1, LIST, LIST).fill([node.get("x"), node.get("y")])
    return search.inputs.sole(pair) or (table.get(at, POSITION) if type(at) is int else None)


def _splits(root: Value, world: Bounds, first: int, search: Search) -> tuple[list[Cell], list[bool]]:
    """The cells, and for each point whether it lies in the cell that holds it."""
    cells, agreed, seen = [Cell(root, world)], list[bool](), {root}
    for cell in itertools.islice(cells, _MOST_NODES):
        node, slots = cell.node, _slots(cell.node, search)
        assert isinstance(node, Node)
        own = _own_point(node, search)
        lists = [node] if not node.keys and not own else []
        lists += [
            item for item in node.items if isinstance(item, Node) and item.kind == LIST and item not in slots
        ]
        things = [own] if own else [_point(item, search) for one in lists for item in one.items]
        cell.held = [thing.figures[0].value for thing in things if thing]
        agreed += [contains(cell.bounds, thing.bounds) for thing in things if thing and cell.depth]
        axis, at = _cut(node, own, (first + cell.depth) % 2)
        for position, child in enumerate(slots if at is not None else ()):
            if isinstance(child, Node) and child.items and child not in seen:
                box, below = list(cell.bounds), _own_point(child, search)
                if len(slots) == 4 and own and below:
                    for one in (0, 1):
                        box[one + 2 * (below.bounds[one] < own.bounds[one])] = own.bounds[one]
                elif len(slots) == 2 and at is not None:
                    box[axis + 2 * (not position)] = at
                else:
                    return [], []
                seen.add(child)
                cell.is_leaf = False
                cells.append(Cell(child, floats((box[0], box[1], box[2], box[3])), cell.depth + 1))
    return cells, agreed


def _cut(node: Node, own: Thing | None, usual: int) -> tuple[int, float | None]:
    """The axis that a node splits, and where."""
    plain = [(key, item) for key, item in node.entries() if is_number(item) or item in ("x", "y")]
    axes = [
        (key, item)
        for key, item in plain
        if item in (0, 1, "x", "y") and (not node.keys or hinted(key, "axis dim d ax"))
    ]
    axis = int(axes[0][1] in (1, "y")) if axes else usual
    if own:
        return axis, own.bounds[axis]
    values = [
        item for key, item in plain if (key, item) not in axes[:1] and not hinted(key, "depth count size n")
    ]
    return axis, next((real(item) for item in values if is_number(item)), None)
