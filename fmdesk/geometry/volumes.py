"""Finds indexes whose nodes hold their own boxes and do not halve: BVHs, R-trees and tables of regions.

The nodes may be linked, or lie side by side in a list, a dict, levels or one flat list of numbers. Either
way, their boxes must hold one another and the input's things.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fmdesk.geometry.cells import TREE_WORDS, VOLUMES, Cell, Index, Search
from fmdesk.geometry.figures import Bounds, Extent, around, contains, floats, overlaps, span
from fmdesk.geometry.names import hinted
from fmdesk.geometry.nodes import CHILD_HINTS, UPWARD, held_by
from fmdesk.geometry.numbers import is_number, is_sequence, real, sequence
from fmdesk.geometry.quadtrees import named_boxes
from fmdesk.geometry.references import Inputs
from fmdesk.geometry.spellings import flat
from fmdesk.model.shape import Box
from fmdesk.values.nodes import DICT, LIST, SET, Node, Value, same

_MOST_TRIED, _MOST_NODES, _MOST_POOLED, _MOST_ARRANGED, _MOST_JUDGED = 12, 50_000, 2000, 300, 200


class _Own(NamedTuple):
    """The bounds that a record holds, and the fields that they take."""

    box: Box
    keys: set[Value]


class _Boxes:
    """Reads a node's bounds. With `ranged`, four numbers with no names are x0, x1, y0, y1."""

    def __init__(self, search: Search, ranged: bool) -> None:
        self._inputs, self._ranged = search.inputs, ranged
        self.things = search.inputs.once(_all_bounds)
        self._sized = any(one.reading.layout.x.extent is Extent.START_SIZE for one in search.inputs.groups)

    def __call__(self, node: Node) -> _Own | None:
        if node.kind == SET or not 1 < len(node.items) <= 12 or _is_list_of_rows(node):
            return None
        for layout, score in named_boxes(node)[:1] if node.keys else ():
            if score > 1.5 and (box := layout.box(node)):
                return _Own(box, {path[0] for path in layout.paths})
        for keys, given in _fours(node):
            if box := self._box(given, any(hinted(key, "mbr box bbox bound aabb") for key in keys)):
                return _Own(box, keys)
        return None

    def _box(self, given: Sequence[Value], is_named: bool) -> Box | None:
        numbers = list(filter(is_number, given))
        if len(numbers) != 4 or len(given) != 4:
            return None
        a, b, c, d = numbers
        b, c = (c, b) if self._ranged else (b, c)
        upright = real(a) <= real(c) and real(b) <= real(d)
        if not self._sized:
            return (a, b, c, d) if upright or is_named else None
        thing = self._inputs.sole(Node(-1, LIST, LIST).fill(numbers))
        if upright and not (thing and thing.bounds != (a, b, c, d)):
            return a, b, c, d
        (left, right), (low, high) = span(Extent.START_SIZE, a, c), span(Extent.START_SIZE, b, d)
        return left, low, right, high


def _all_bounds(inputs: Inputs) -> set[Bounds]:
    return {thing.bounds for table in inputs.stored for thing in table.things}


def _fours(node: Node) -> Iterator[tuple[set[Value], Sequence[Value]]]:
    """What could be a box: two pairs side by side, a field of two pairs or four numbers, or its own start."""
    for (key, one), (other, two) in itertools.pairwise(node.entries()):
        if len(sequence(one)) == 2 == len(sequence(two)):
            yield {key, other}, [*sequence(one), *sequence(two)]
    for key, item in node.entries():
        parts = sequence(item)
        yield {key}, [number for pair in parts for number in sequence(pair)] if len(parts) == 2 else parts
    yield {0, 1, 2, 3}, sequence(node)[:4]


def _is_list_of_rows(node: Node) -> bool:
    if node.keys or not all(isinstance(item, Node) and item.items for item in node.items):
        return False
    builds = {
        tuple(type(part) is Node for part in item.items[:6]) for item in node.items if type(item) is Node
    }
    return len(builds) == 1 and (len(node.items), *builds) != (2, (False, False))


def _mostly_inside(outer: Bounds, inner: Bounds) -> bool:
    """Three sides are enough, since the tree being looked at may well be wrong."""
    return sum((outer[0] <= inner[0], outer[1] <= inner[1], inner[2] <= outer[2], inner[3] <= outer[3])) > 2


def _things(search: Search) -> list[Bounds]:
    return [thing.bounds for thing in search.inputs.stored[0].things[:_MOST_JUDGED]]


def _holds_several(cell: Cell, things: Sequence[Bounds]) -> bool:
    return sum(_mostly_inside(cell.bounds, one) and overlaps(cell.bounds, one) for one in things) > 1


def _fill_leaves(cells: list[Cell], search: Search) -> None:
    """A leaf that is one thing's own box holds it."""
    by_bounds = {thing.bounds: thing for thing in search.inputs.stored[0].things}
    for cell in cells:
        if cell.is_leaf and not cell.held and cell.bounds in by_bounds:
            cell.held = [by_bounds[cell.bounds].figures[0].value]


def _arrange(cells: list[Cell]) -> None:
    """Where links are only numbers, depth goes by which boxes lie inside which."""
    if len(cells) > _MOST_ARRANGED:
        return
    ordered = sorted(cells, key=lambda one: sum(one.bounds[:2]) - sum(one.bounds[2:]))
    for at, cell in enumerate(ordered):
        if above := next((one for one in ordered[:at][::-1] if contains(one.bounds, cell.bounds)), None):
            above.is_leaf, cell.depth = False, above.depth + 1


# Linked nodes


def linked_volumes(search: Search) -> Iterator[Index]:
    seen: set[Node] = set()
    tried, things = 0, _things(search)
    for name, root, _ in search.containers:
        assert isinstance(root, Node)
        if tried > _MOST_TRIED or root in seen or not _has_depth(root):
            continue
        tried += 1
        cells, inside, visited = walk = _walk(root, search, _Boxes(search, False))
        if sum(inside) < 0.85 * len(inside) or (len(visited) > 6 and not inside):
            cells, inside, visited = max(
                walk, _walk(root, search, _Boxes(search, True)), key=lambda w: sum(w[1])
            )
        tops = [cell for cell in cells if not cell.depth]
        fits = len(inside) > 1 < len(cells) and sum(inside) >= 0.6 * len(inside)
        if fits and any(_holds_several(top, things) for top in tops):
            seen |= visited
            if len(tops) > 1 and root.keys and not hinted(name, "pool table"):  # An R-tree's root is bare.
                for cell in cells:
                    cell.depth += 1
                cells.insert(0, Cell(root, around([top.bounds for top in tops]), 0, False))
            elif len(tops) == len(cells):
                _arrange(cells)
            yield Index(name, VOLUMES, cells, 0.95, "its nodes' boxes hold those of their children")


def _has_depth(root: Node) -> bool:
    """Whether it, or the first of its items, could have other nodes below it."""
    for node in (root, root.items[0]) if root.kind != LIST or not _is_list_of_rows(root) else root.items[:1]:
        inner = [item for item in node.items[:12] if isinstance(item, Node)] if isinstance(node, Node) else []
        if len(inner) > 1 or any(isinstance(part, Node) for item in inner for part in item.items[:4]):
            return True
    return False


def _walk(root: Node, search: Search, own_box: _Boxes) -> tuple[list[Cell], list[bool], set[Node]]:
    """Also whether each box or thing lies inside its parent's, and the values that were looked at."""
    cells, inside, visited, inputs = list[Cell](), list[bool](), {root}, search.inputs
    pending: list[tuple[Node, Cell | None, bool, int]] = [(root, None, False, 0)]
    for node, parent, listed, hops in itertools.islice(pending, _MOST_NODES):
        own = own_box(node)
        fields = [(key, item) for key, item in node.entries() if not (own and key in own.keys)]
        under_record = parent and isinstance(parent.node, Node) and parent.node.keys
        is_bare = not fields or (under_record and all(map(is_number, node.items)))
        if own and parent and is_bare and not node.keys and floats(own.box) not in own_box.things:
            own, fields = None, list(node.entries())  # Ids, and not a box.
        inner = [item for key, item in fields if isinstance(item, Node) and not hinted(key, UPWARD)]
        if own:
            cell = Cell(node, own.box, parent.depth + 1 if parent else 0, parent=parent)
            inside += [_mostly_inside(parent.bounds, cell.bounds)] if parent else []
            if _is_entry(node, parent, [item for _, item in fields], listed) and inputs.sole(node):
                parent.held.append(node) if parent else None
                continue
            cells.append(cell)
            if parent:
                parent.is_leaf = False
            parent, hops = cell, 0
        elif parent and not inner:
            held = [node] if inputs.sole(node) else list(node.items) if not node.keys else []
            parent.held += held
            inside += [_mostly_inside(parent.bounds, one.bounds) for one in inputs.resolve(held) if one]
        for item in inner if hops < 3 else ():
            if item not in visited:
                visited.add(item)
                pending.append((item, parent, not own, hops + 1))
    _fill_leaves(cells, search)
    return cells, inside, visited


def _is_entry(node: Node, parent: Cell | None, fields: list[Value], listed: bool) -> bool:
    """An entry of a leaf is a thing that is held. A leaf of its own, built as its parent is, is a cell."""
    if any(isinstance(item, Node) and item.items for item in fields):
        return False
    above = parent.node if parent and isinstance(parent.node, Node) else node
    is_alike = (node.type_name, node.keys, len(node.items)) == (above.type_name, above.keys, len(above.items))
    has_room = any(item is None or isinstance(item, Node) for item in fields)
    return not fields or (listed and not (has_room and is_alike))


# Nodes side by side


def packed_nodes(search: Search) -> Iterator[tuple[str, list[Node]]]:
    """Those in a flat list of numbers, or in a list of levels."""
    for name, node, _ in search.containers:
        assert isinstance(node, Node)
        if node.kind not in (LIST, DICT) or len(node.items) > 4 * _MOST_POOLED:
            continue
        if len(node.items) >= 12 and is_sequence(node) and is_number(node.items[0]):
            rows = sequence(flat((), 4).open(node))
        elif all(is_sequence(level) and level.kind == LIST for level in node.items):
            rows = [row for level in node.items for row in sequence(level)]
        else:
            continue
        if len(rows) > 2 and all(isinstance(row, Node) for row in rows):
            yield name, [row for row in rows if isinstance(row, Node)]


def pooled_volumes(name: str, nodes: list[Node], search: Search) -> Index | None:
    if len(nodes) > _MOST_POOLED or _is_given(nodes, search):
        return None
    things = _things(search)
    readings = [_pooled_cells(nodes, _Boxes(search, ranged), search) for ranged in (False, True)]
    cells = max(readings, key=lambda cells: _snugness(cells, things))
    known = search.like and search.like.name == name
    if not cells or not (known or _are_nested(cells, things)):
        return None
    if len(cells) == 2 * len(search.inputs.stored[0]) - 1:  # A whole binary tree, with its root at one end.
        root = max(cells[0], cells[-1], key=lambda end: sum(contains(end.bounds, c.bounds) for c in cells))
        for cell in cells:
            cell.parent = None if cell is root else root
    else:
        cells = _without_entries(cells, search)
    _arrange(cells)
    _fill_leaves(cells, search)
    return Index(name, VOLUMES, cells, 0.93, "its boxes hold one another, and the input's figures")


def _is_given(nodes: list[Node], search: Search) -> bool:
    """The input's own rows, and the result's, are drawn as what they are."""
    returned = sequence(search.result)
    is_result = len(returned) == len(nodes) and all(map(same, returned[:3], nodes[:3]))
    return is_result or all(map(search.inputs.sole, [*nodes[:25], *nodes[-25:]]))


def _pooled_cells(nodes: list[Node], own_box: _Boxes, search: Search) -> list[Cell]:
    """None but a few may lack a box, as those of a faulty tree can."""
    cells = []
    for count, node in enumerate(nodes, 1):
        if own := own_box(node):
            links = {key for key in node.keys if hinted(key, CHILD_HINTS)}
            cells.append(Cell(node, own.box, held=held_by(node, own.keys | links, search.inputs.is_row)))
        elif count - len(cells) > 0.25 * len(nodes):
            return []
    return cells


def _snugness(cells: list[Cell], things: Sequence[Bounds]) -> int:
    return sum(any(contains(cell.bounds, one) for one in things) for cell in cells[:_MOST_JUDGED])


def _are_nested(cells: list[Cell], things: Sequence[Bounds]) -> bool:
    """Most cells must have a thing in them, and one must hold several, and most of the other cells."""
    judged = cells[:_MOST_JUDGED]
    if _snugness(cells, things) < 0.5 * len(judged):
        return False
    sides = {side for one in things for side in enumerate(one)}
    for top in (cell for cell in (*judged, cells[-1]) if _holds_several(cell, things)):
        others = [one.bounds for one in judged if one is not top]
        is_union = len(sides.intersection(enumerate(top.bounds))) > 2
        if is_union or (len(others) > 1 and all(contains(top.bounds, one) for one in others)):
            return True
    return False


def _without_entries(cells: list[Cell], search: Search) -> list[Cell]:
    """A packed R-tree starts or ends with every thing's own box."""
    own = sorted(thing.bounds for thing in search.inputs.stored[0].things)
    for entries, rest in ((cells[: len(own)], cells[len(own) :]), (cells[-len(own) :], cells[: -len(own)])):
        if rest and sorted(one.bounds for one in entries) == own:
            return rest
    return cells


def may_have_volumes(search: Search) -> bool:
    return search.mentions(f"{TREE_WORDS} node region pack packed leaf leaves split")
