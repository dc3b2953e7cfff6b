"""Finds a quadtree among a program's values, by how its nodes divide one another."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from fmdesk.model.shape import Box
from fmdesk.model.values import ABSENT, DICT, LIST, OBJECT, SET, Node, Value
from fmdesk.scenes.evidence import Evidence, Found, Path, follow, parts
from fmdesk.scenes.figures import (
    SIZED,
    Axis,
    Extent,
    Figure,
    Reading,
    axis_named,
    best_reading,
    fields,
    figure,
    overlaps,
    span,
)
from fmdesk.scenes.hints import hinted
from fmdesk.scenes.numbers import is_number, real

_CHILD_HINTS = "kid child children quad quadrant sub subtree subnode node nw ne sw se northwest divided"
_SAMPLED_SPLITS = 16
_MOST_NUMBERS = 10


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
    certain: bool


def trees(evidence: Evidence) -> Iterator[Tree]:
    """Every quadtree in reach. A subtree may come before the tree that holds it."""
    roots = [Found(name, value) for name, value in evidence.state.variables()] + [
        Found("result", evidence.actual)
    ]
    inside: set[Node] = set()
    refused: set[tuple[object, ...]] = set()
    for found in parts(roots, 2):
        node = found.value
        if not isinstance(node, Node) or node in inside or not _could_be_node(node):
            continue
        kind = (node.type_name, *node.keys, bool(_children(node)))
        if kind in refused:
            continue
        if tree := _read_tree(found.name, node, evidence):
            inside.update(cell.node for cell in tree.cells)
            yield tree
        elif node.keys:
            refused.add(kind)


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
    has_room = any(item is None or isinstance(item, Node) for item in node.items)
    return has_room and sum(is_number(atom) for _, atom in fields(node)) >= 3


def _alike(node: Node, other: Value) -> bool:
    if (
        not isinstance(other, Node)
        or other is node
        or (other.kind, other.type_name) != (node.kind, node.type_name)
    ):
        return False
    if not node.keys:
        kinds = [[is_number(item) for item in record.items] for record in (node, other)]
        return kinds[0] == kinds[1]
    shared = len(set(node.keys) & set(other.keys))
    return node.kind == OBJECT or (shared >= 2 and 3 * shared >= 2 * min(len(node.keys), len(other.keys)))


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
    by_splits = _reading_from_splits(root, first_splits[:_SAMPLED_SPLITS])
    if first_splits and not by_splits and not evidence.mentions("quadtree quad"):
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
    return Tree(name, reading, cells, certain=bool(by_splits) or named or evidence.mentions("quadtree quad"))


def _has_room_for_children(node: Node, geometry: set[Value]) -> bool:
    rest = [item for key, item in node.entries() if key not in geometry]
    holders = [item for item in rest if isinstance(item, Node) and item.kind in (LIST, SET, DICT)]
    vacant = [item for item in rest if item is None or (isinstance(item, Node) and not any(item.items))]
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
    contents = [item for field_ in root.items if isinstance(field_, Node) for item in field_.items[:20]]
    contents = [item for item in contents if isinstance(item, Node) and not _alike(root, item)]
    item_reading = best_reading(contents)
    boxes = [box for item in contents if item_reading and (box := item_reading.box(item))]

    def plausible(reading: Reading) -> float:
        bounds = reading.box(root)
        if (
            not bounds
            or reading.is_point
            or not (real(bounds[0]) < real(bounds[2]) and real(bounds[1]) < real(bounds[3]))
        ):
            return -10
        width, height = real(bounds[2]) - real(bounds[0]), real(bounds[3]) - real(bounds[1])
        inside = sum(overlaps(box, bounds) for box in boxes) / len(boxes) if boxes else 0
        return inside + 0.15 * (width == height)

    return best_reading([root], plausible, loose=True)


def _reading_from_splits(root: Node, splits: Sequence[tuple[Node, Node]]) -> Reading | None:
    """The two axes along which children are halves of their parents."""
    if not splits:
        return None
    paths = [path for path, atom in fields(root) if is_number(atom) and not _leads_to_relative(root, path)]
    columns = {
        path: [(_real_at(parent, path), _real_at(child, path)) for parent, child in splits]
        for path in paths[:_MOST_NUMBERS]
    }
    scored = [
        (score, Axis(extent, first, second))
        for first, second in itertools.permutations(columns, 2)
        for extent in (Extent.ENDS, *SIZED)
        if (score := _halving(extent, columns[first], columns[second])) >= 0.5
    ]
    pairs = [
        (score + other_score + _naming(x, y, paths), Reading(x, y))
        for (score, x), (other_score, y) in itertools.permutations(scored, 2)
        if x.extent is y.extent and x.first not in y[1:] and y.first not in x[1:]
        if x.extent is not Extent.ENDS or x.second != y.second
    ]
    return max(pairs, key=lambda pair: pair[0])[1] if pairs else None


def _leads_to_relative(root: Node, path: Path) -> bool:
    return _alike(root, root.get(path[0]))


def _real_at(node: Node, path: Path) -> float:
    value = follow(node, path)
    return real(value) if is_number(value) else float("nan")


def _halving(extent: Extent, firsts: list[tuple[float, float]], seconds: list[tuple[float, float]]) -> float:
    """From 0 to 1. It is forgiving, since the tree being looked at may well be wrong."""
    total = 0.0
    for (first, child_first), (second, child_second) in zip(firsts, seconds, strict=True):
        low, high = map(real, span(extent, first, second))
        start, end = map(real, span(extent, child_first, child_second))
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
