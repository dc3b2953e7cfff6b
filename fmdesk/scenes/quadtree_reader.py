"""Finds a quadtree among a program's values, by how its nodes divide one another."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from fmdesk.model.shape import Box
from fmdesk.model.values import ABSENT, DICT, LIST, OBJECT, SET, TUPLE, Node, Value
from fmdesk.scenes.evidence import Evidence, Found, Path, parts
from fmdesk.scenes.figures import (
    Figure,
    Reading,
    best_reading,
    fields,
    figure,
    overlaps,
)
from fmdesk.scenes.halving import reading_from_splits
from fmdesk.scenes.hints import hinted
from fmdesk.scenes.numbers import is_number, real

_CHILD_HINTS = "kid child children quad quadrant sub subtree subnode node nw ne sw se northwest divided"
_SAMPLED_SPLITS = 16
_MOST_SEARCHED = 1500
_NODE_TYPES = "node leaf branch quad cell inner internal"


@dataclass
class Cell:
    """One node of the program's tree."""

    node: Node
    box: Box
    depth: int
    children: list[Node]
    held: list[Value] = field(default_factory=list)
    held_keys: list[Value] = field(default_factory=list)
    """The key of each held item, where the node keeps them in a dict."""


@dataclass
class Tree:
    name: str
    reading: Reading
    cells: list[Cell]
    sureness: float


def trees(evidence: Evidence) -> list[Tree]:
    """Every quadtree in reach. A subtree may come before the tree that holds it."""
    return list(_trees(evidence))


def _trees(evidence: Evidence) -> Iterator[Tree]:
    roots = [Found(name, value) for name, value in evidence.state.variables()] + [
        Found("result", evidence.actual)
    ]
    inside: set[Node] = set()
    refused: set[tuple[object, ...]] = set()
    for found in itertools.islice(parts(roots, 2), _MOST_SEARCHED):
        node = found.value
        if not isinstance(node, Node) or node in inside or not _could_be_node(node):
            continue
        kind = (node.type_name, *node.keys, bool(_children(node)))
        if kind in refused:
            continue
        if tree := _read_tree(found.name, node, evidence):
            inside.update(cell.node for cell in tree.cells)
            inside.update(item for cell in tree.cells for item in cell.node.items if isinstance(item, Node))
            yield tree
        elif node.keys:
            # The leaves of some other kind of tree are not unsplit quadtrees.
            refused.update((kind, (*kind[:-1], False)))


def held_figures(tree: Tree) -> list[tuple[Cell, Value, Figure | None]]:
    """Each held item with its node, and its geometry unless the node only holds an id."""
    held = [
        (cell, key, item) for cell in tree.cells for key, item in zip(cell.held_keys, cell.held, strict=True)
    ]

    def lies_in_its_node(reading: Reading) -> float:
        return sum(overlaps(reading.box(item) or cell.box, cell.box) for cell, _, item in held[:40]) / len(
            held[:40]
        )

    reading = best_reading([item for _, _, item in held], lies_in_its_node)
    found: list[tuple[Cell, Value, Figure | None]] = []
    for cell, key, item in held:
        shape = figure(item, reading) if reading else None
        found.append((cell, item, shape._replace(ident=key) if shape and shape.ident is ABSENT else shape))
    return found


def _could_be_node(node: Node) -> bool:
    if (
        node.kind == SET
        or not 2 <= len(node.items) <= 24
        or not all(isinstance(key, str) for key in node.keys)
    ):
        return False
    if not node.keys and (len(node.items) > 10 or _is_uniform(node)):
        return False
    return _has_room(node) and sum(1 for _ in itertools.islice(_number_paths(node), 3)) == 3


def _is_uniform(node: Node) -> bool:
    """A list of like things is a collection and not a record."""
    sizes = {len(item.items) if isinstance(item, Node) else -1 for item in node.items}
    return len(sizes) == 1 and len({tuple(_number_paths(item)) for item in node.items[:4]}) == 1


def _has_room(node: Node) -> bool:
    return any(item is None or isinstance(item, Node) for item in node.items)


def _number_paths(value: Value) -> Iterator[Path]:
    return (path for path, atom in fields(value, loose=True) if is_number(atom))


def _alike(node: Node, other: Value) -> bool:
    if not isinstance(other, Node) or other is node or other.kind != node.kind:
        return False
    if other.type_name != node.type_name:
        # Leaves and branches may be of two classes.
        return (
            hinted(node.type_name, _NODE_TYPES) and hinted(other.type_name, _NODE_TYPES) and _has_room(other)
        )
    if node.kind == OBJECT or (node.keys and node.keys == other.keys):
        return True
    if not node.keys:
        if len(node.items) != len(other.items) or not node.items:
            return False
        kinds = [[is_number(item) for item in record.items] for record in (node, other)]
        return kinds[0] == kinds[1] and list(_number_paths(node.items[0])) == list(
            _number_paths(other.items[0])
        )
    shared = len(set(node.keys) & set(other.keys[:24]))
    return shared >= 2 and 3 * shared >= 2 * min(len(node.keys), len(other.keys)) and _has_room(other)


def _children(node: Node) -> list[Node]:
    found: list[Value] = []
    for key, item in node.entries():
        if _alike(node, item):
            found += [] if hinted(key, "parent up root owner") else [item]
        elif isinstance(item, Node) and len(item.items) <= 4:
            rows = [
                row.items if isinstance(row, Node) and not _alike(node, row) else [row] for row in item.items
            ]
            found += [part for row in rows if len(row) <= 2 for part in row if _alike(node, part)]
    return [child for child in found if isinstance(child, Node)]


def _walk(root: Node) -> list[tuple[Node, int, list[Node]]]:
    order, seen = [(root, 0, list[Node]())], {root}
    for node, depth, children in order:
        children += [child for child in dict.fromkeys(_children(node)) if child not in seen]
        seen.update(children)
        order += [(child, depth + 1, []) for child in children]
    return order


def _read_tree(name: str, root: Node, evidence: Evidence) -> Tree | None:
    first_splits = [(root, child) for child in _children(root)]
    first_splits += [
        (node, child) for _, node in first_splits for child in _children(node) if child is not root
    ]
    own = [path for path in _number_paths(root) if not _alike(root, root.get(path[0]))]
    by_splits = reading_from_splits(own, first_splits[:_SAMPLED_SPLITS])
    spoken = evidence.hint("quadtree quad quadrant") > 0
    # Short of a clear split, a program that halves nothing is not building a quadtree.
    plausible = evidence.code.halves and bool(by_splits or not first_splits)
    if not (spoken or plausible or (by_splits and len(first_splits) > 3)):
        return None
    reading = by_splits or _reading_of_one(root)
    if not reading:
        return None
    geometry = {path[0] for path in (*reading.x[1:], *reading.y[1:]) if path}
    cells = [Cell(node, box, depth, kids) for node, depth, kids in _walk(root) if (box := reading.box(node))]
    for cell in cells:
        _collect_held(cell, geometry)
    named = any(hinted(key, _CHILD_HINTS) for key in root.keys) or hinted(root.type_name, "quad quadtree")
    if not by_splits and not named and not _has_room_for_children(root, geometry):
        return None
    tree = Tree(name, reading, cells, 1 if by_splits else 0.45 + 0.2 * named + 0.3 * spoken)
    if not by_splits and cells:
        held = [shape.box for _, _, shape in held_figures(tree)[:20] if shape]
        if held and all(overlaps(box, cells[0].box) for box in held):
            tree.sureness = min(1, tree.sureness + 0.45)
    return tree


def _has_room_for_children(node: Node, geometry: set[Value]) -> bool:
    rest = [item for key, item in node.entries() if key not in geometry]
    holders = [item for item in rest if isinstance(item, Node) and item.kind in (LIST, SET, DICT)]
    vacant = [
        item
        for item in rest
        if item is None or (isinstance(item, Node) and all(part is None for part in item.items))
    ]
    return bool(holders and vacant) and len({*map(id, holders), *map(id, vacant)}) >= 2


def _collect_held(cell: Cell, geometry: set[Value]) -> None:
    def is_structure(item: Value) -> bool:
        return item is None or _alike(cell.node, item)

    for key, item in cell.node.entries():
        if key in geometry or not isinstance(item, Node) or is_structure(item):
            continue
        single = item.kind == OBJECT or (
            item.kind != SET and bool(item.items) and not _is_collection(item, key)
        )
        if single:
            entries: list[tuple[Value, Value]] = [(ABSENT, item)] if best_reading([item]) else []
        else:
            entries = [(name if item.keys else ABSENT, part) for name, part in item.entries()]
        for name, part in entries:
            rows = isinstance(part, Node) and bool(part.items) and all(map(is_structure, part.items))
            if not is_structure(part) and not rows:
                cell.held.append(part)
                cell.held_keys.append(name)


def _is_collection(node: Node, key: Value) -> bool:
    """As opposed to one point or box."""
    if all(isinstance(item, Node) or item is None for item in node.items):
        return True
    return node.kind == LIST and not (
        isinstance(key, str) and key.lower() in ("point", "pt", "p", "item", "body")
    )


def _reading_of_one(root: Node) -> Reading | None:
    """With no split to go by, trust the names, and prefer bounds that contain what the node holds."""
    contents = [
        item
        for field_ in root.items
        if isinstance(field_, Node)
        for item in field_.items[:20]
        if field_.kind != TUPLE
    ]
    contents = [item for item in contents if isinstance(item, Node) and not _alike(root, item)]
    # An id may come first or last, and only the bounds can tell.
    item_readings = {best_reading(contents), best_reading(contents, lambda reading: reading.x.first == (0,))}
    options = [list(filter(None, map(reading.box, contents))) for reading in item_readings if reading]

    def plausible(reading: Reading) -> float:
        bounds = reading.box(root)
        if (
            not bounds
            or reading.is_point
            or not (real(bounds[0]) < real(bounds[2]) and real(bounds[1]) < real(bounds[3]))
        ):
            return -10
        width, height = real(bounds[2]) - real(bounds[0]), real(bounds[3]) - real(bounds[1])
        inside = max(
            (sum(overlaps(box, bounds) for box in boxes) / len(boxes) for boxes in options), default=0
        )
        return inside + 0.15 * (width == height)

    return best_reading([root], plausible, loose=True)
