"""Finds a quadtree among a program's values, by how its nodes divide one another."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from fmdesk.model.shape import Box
from fmdesk.scenes.axes import Extent
from fmdesk.scenes.evidence import Evidence, Found, parts
from fmdesk.scenes.figures import Figure, Reading, best_reading, figure, overlaps
from fmdesk.scenes.halving import reading_from_splits
from fmdesk.scenes.hints import hinted
from fmdesk.scenes.kinship import alike, children_of, could_be_node, number_paths, walk
from fmdesk.scenes.numbers import is_number, real, sequence
from fmdesk.scenes.quadtree_implied import fork, placed
from fmdesk.values.nodes import ABSENT, DICT, LIST, OBJECT, SET, TUPLE, Node, Value, same

_CHILD_HINTS = "kid child children quad quadrant sub subtree subnode node nw ne sw se northwest divided"
_SAMPLED_SPLITS = 16
_MOST_SEARCHED = 1500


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
    reading: Reading | None
    """None if the nodes hold no bounds."""
    cells: list[Cell]
    sureness: float


def trees(evidence: Evidence) -> list[Tree]:
    """Every quadtree in reach. A subtree may come before the tree that holds it."""
    roots = [Found(*entry) for entry in evidence.state.variables()] + [Found("result", evidence.actual)]
    found = list(_trees(roots, evidence))
    if evidence.code.halves and not any(len(tree.cells) > 1 for tree in found):
        return list(_implied_trees(roots, evidence)) or found
    return found


def _implied_trees(roots: list[Found], evidence: Evidence) -> Iterator[Tree]:
    inside: set[Node] = set()
    forked = ((name, node) for name, node, _ in parts(roots, 0) if isinstance(node, Node) and fork(node))
    for name, node in itertools.islice(forked, 8):
        if node not in inside and (cells := [Cell(*one) for one in placed(node, evidence)]):
            for cell in cells:
                inside.add(cell.node)
                _collect_held(cell, set(fork(cell.node)))
            yield Tree(name, None, cells, 0.9)


def _trees(roots: list[Found], evidence: Evidence) -> Iterator[Tree]:
    inside: set[Node] = set()
    refused: set[tuple[object, ...]] = set()
    for found in itertools.islice(parts(roots, 2), _MOST_SEARCHED):
        node = found.value
        if isinstance(node, Node) and node not in inside and (pool := _read_pool(found.name, _unkeyed(node))):
            inside.update(cell.node for cell in pool.cells)
            yield pool
        if not isinstance(node, Node) or node in inside or not could_be_node(node):
            continue
        kind = (node.type_name, *node.keys, bool(children_of(node)))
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
        return sum(overlaps(reading.box(item) or cell.box, cell.box) for cell, _, item in held[:12]) / len(
            held[:12]
        )

    reading = best_reading([item for _, _, item in held], lies_in_its_node)
    found: list[tuple[Cell, Value, Figure | None]] = []
    for cell, key, item in held:
        shape = figure(item, reading) if reading else None
        found.append((cell, item, shape._replace(ident=key) if shape and shape.ident is ABSENT else shape))
    return found


def _read_tree(name: str, root: Node, evidence: Evidence) -> Tree | None:
    first_splits = [(root, child) for child in children_of(root)]
    first_splits += [
        (node, child) for _, node in first_splits for child in children_of(node) if child is not root
    ]
    own = [path for path in number_paths(root) if not alike(root, root.get(path[0]))]
    by_splits = reading_from_splits(own, first_splits[:_SAMPLED_SPLITS])
    spoken = evidence.hint("quadtree quad quadrant") > 0
    # Short of a clear split, a program that halves nothing is not building a quadtree.
    plausible = evidence.code.halves and bool(by_splits or not first_splits)
    if not (spoken or plausible or (by_splits and len(first_splits) > 3)):
        return None
    reading = by_splits or _reading_of_one(root, evidence.code.centred)
    if not reading:
        return None
    geometry = {path[0] for path in (*reading.x[1:], *reading.y[1:]) if path}
    cells = [Cell(node, box, depth, kids) for node, depth, kids in walk(root) if (box := reading.box(node))]
    for cell in cells:
        _collect_held(cell, geometry)
    named = any(hinted(key, _CHILD_HINTS) for key in root.keys) or hinted(root.type_name, "quad quadtree")
    if by_splits or not cells:
        return Tree(name, reading, cells, 1) if cells else None
    tree = Tree(name, reading, cells, 0.45 + 0.2 * named + 0.3 * spoken)
    held = held_figures(tree)
    boxes = [shape.box for _, _, shape in held[:20] if shape]
    inside = bool(boxes) and all(overlaps(box, cells[0].box) for box in boxes)
    counts = [len(found.value.items) for found in evidence.inputs(1) if isinstance(found.value, Node)]
    # An argument holds the input too, but is not built from it.
    built = not any(same(root, part.value) for part in evidence.arguments)
    holds_input = built and bool(held) and len(held) in counts
    if not (named or _has_room_for_children(root, geometry) or (inside and holds_input)):
        return None
    tree.sureness = min(1, tree.sureness + (0.45 if inside else 0.2 * holds_input))
    return tree


def _unkeyed(pool: Node) -> Node:
    """A dict from bounds to contents, as a list of nodes that hold both."""
    bounds = sequence(pool.keys[0]) if len(pool.keys) >= 5 else ()
    if len(bounds) not in (3, 4) or not all(map(is_number, bounds)):
        return pool
    nodes = [Node(-1, TUPLE, TUPLE).fill([*sequence(key), item]) for key, item in pool.entries()]
    return Node(-1, LIST, LIST).fill(nodes)


def _read_pool(name: str, pool: Node) -> Tree | None:
    """Nodes kept in one list or dict, root first, that name their children by position or key."""
    root = pool.items[0] if len(pool.items) >= 5 and pool.kind in (LIST, DICT) else None
    if not isinstance(root, Node) or not could_be_node(root) or children_of(root):
        return None
    if not all(alike(root, item) for item in pool.items[1:]):
        return None
    nodes = [item for item in pool.items if isinstance(item, Node)]
    reading = reading_from_splits(list(number_paths(root)), [(root, node) for node in nodes[1:5]])
    cells = [Cell(node, box, 0, []) for node in nodes if reading and (box := reading.box(node))]
    if not reading or len(cells) < len(nodes):
        return None
    below: dict[Node, list[Cell]] = {node: [] for node in nodes}
    for cell in cells[1:]:
        x, y = ((real(cell.box[i]) + real(cell.box[i + 2])) / 2 for i in (0, 1))
        parent = cells[0]
        while inner := next((one for one in below[parent.node][:4] if overlaps(one.box, (x, y, x, y))), None):
            parent = inner
        below[parent.node].append(cell)
        parent.children.append(cell.node)
        cell.depth = parent.depth + 1
    links = {
        key
        for key, item in root.entries()
        if len(sequence(item)) == 4 and not any(isinstance(one, Node) for one in sequence(item))
    }
    links = {key for key in links if hinted(key, _CHILD_HINTS)} or links
    for cell in cells:
        _collect_held(cell, links | {path[0] for path in (*reading.x[1:], *reading.y[1:])})
    return Tree(name, reading, cells, 1) if len(cells[0].children) == 4 else None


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
        return item is None or alike(cell.node, item)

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


def _reading_of_one(root: Node, centred: bool) -> Reading | None:
    """With no split to go by, trust the names, and prefer bounds that contain what the node holds."""
    contents = [
        item
        for field_ in root.items
        if isinstance(field_, Node)
        for item in field_.items[:20]
        if field_.kind != TUPLE
    ]
    contents = [item for item in contents if isinstance(item, Node) and not alike(root, item)]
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
        return inside + 0.15 * (width == height) + 0.4 * (centred and reading.x.extent is Extent.CENTRE_HALF)

    return best_reading([root], plausible, loose=True)
