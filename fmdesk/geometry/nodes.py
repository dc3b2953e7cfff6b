"""Tells which records are nodes of one tree, which are whose children, and what each holds."""

import itertools
from collections.abc import Callable, Iterator, Sequence

from fmdesk.geometry.names import hinted
from fmdesk.geometry.numbers import is_number, sequence
from fmdesk.geometry.paths import Path
from fmdesk.values.nodes import DICT, LIST, OBJECT, SET, TUPLE, Node, Value

CHILD_HINTS = "kid child children quad quadrant sub subtree subnode node nw ne sw se northwest divided"
UPWARD = "parent up root owner"

_NODE_TYPES = "node leaf branch quad cell inner internal"
_MOST_FIELDS = 16


def could_be_node(node: Node) -> bool:
    if node.kind == SET or not 2 <= len(node.items) <= 24 or not all(isinstance(k, str) for k in node.keys):
        return False
    if not node.keys and (len(node.items) > 10 or _is_uniform(node)):
        return False
    return _has_room(node) and sum(1 for _ in itertools.islice(number_paths(node), 3)) == 3


def _is_uniform(node: Node) -> bool:
    """A list of like things is a collection and not a record."""
    sizes = {len(item.items) if isinstance(item, Node) else -1 for item in node.items}
    return len(sizes) == 1 and len({tuple(number_paths(item)) for item in node.items[:4]}) == 1


def _has_room(node: Node) -> bool:
    return any(item is None or isinstance(item, Node) for item in node.items)


def number_paths(value: Value, depth: int = 3, path: Path = ()) -> Iterator[Path]:
    """A node's own numbers. A list of records below it is its contents, and not its geometry."""
    if is_number(value):
        yield path
    elif isinstance(value, Node) and depth and value.kind != SET and len(value.items) <= _MOST_FIELDS:
        for key, item in value.entries():
            rows = isinstance(item, Node) and any(isinstance(part, Node) for part in sequence(item)[:8])
            if not (rows and (value.keys or getattr(item, "kind", "") == LIST)) or _is_corner_pair(item, key):
                yield from number_paths(item, depth - 1, (*path, key))


def _is_corner_pair(value: Value, key: Value) -> bool:
    if not isinstance(value, Node) or len(value.items) != 2:
        return False
    fixed = value.kind == TUPLE and all(len(sequence(corner)) == 2 for corner in value.items)
    return fixed or hinted(key, "bound boundary box bb bbox rect aabb extent region area corner")


def skeleton(paths: Sequence[Path]) -> Value:
    """A record with a number at each of these places, and nothing else."""
    if paths[0] == ():
        return 0
    keys = list(dict.fromkeys(path[0] for path in paths))
    inner = {key: skeleton([path[1:] for path in paths if path[0] == key]) for key in keys}
    if positions := [key for key in keys if type(key) is int]:
        return Node(-1, TUPLE, TUPLE).fill([inner.get(at, "") for at in range(min(12, max(positions) + 1))])
    return Node(-1, DICT, DICT).fill(list(inner.values()), keys)


def alike(node: Node, other: Value) -> bool:
    if not isinstance(other, Node) or other is node or other.kind != node.kind:
        return False
    if node.keys and node.keys == other.keys:
        return True
    if other.type_name != node.type_name:
        # Leaves and branches may be of two classes.
        return all(hinted(one.type_name, _NODE_TYPES) for one in (node, other)) and _has_room(other)
    if node.kind == OBJECT:
        return True
    if not node.keys:
        if len(node.items) != len(other.items) or not node.items:
            return False
        kinds = [[is_number(item) for item in record.items] for record in (node, other)]
        firsts = [list(number_paths(record.items[0])) for record in (node, other)]
        return kinds[0] == kinds[1] and firsts[0] == firsts[1]
    shared = len(set(node.keys) & set(other.keys[:24]))
    return shared >= 2 and 3 * shared >= 2 * min(len(node.keys), len(other.keys)) and _has_room(other)


def children_of(node: Node) -> list[Node]:
    found: list[Value] = []
    for key, item in node.entries():
        if not isinstance(item, Node):
            continue
        if alike(node, item):
            found += [] if hinted(key, UPWARD) else [item]
        elif len(item.items) <= 4:
            rows = [r.items if isinstance(r, Node) and not alike(node, r) else [r] for r in item.items]
            found += [part for row in rows if len(row) <= 2 for part in row if alike(node, part)]
    return [child for child in found if isinstance(child, Node)]


def walk(root: Node) -> list[tuple[Node, int, list[Node]]]:
    order, seen = [(root, 0, list[Node]())], {root}
    for node, depth, children in order:
        children += [child for child in dict.fromkeys(children_of(node)) if child not in seen]
        seen.update(children)
        order += [(child, depth + 1, []) for child in children]
    return order


def held_by(node: Node, skipped: set[Value], is_row: Callable[[Node], bool]) -> list[Value]:
    """The items of its fields, other than those named and its relatives."""

    def is_structure(item: Value) -> bool:
        return item is None or alike(node, item)

    held: list[Value] = []
    for key, item in node.entries():
        if key in skipped or not isinstance(item, Node) or is_structure(item) or not item.items:
            continue
        if item.kind == OBJECT or (item.kind != SET and not _is_collection(item, key)) or is_row(item):
            held += [] if hinted(key, "bound bounding box center centre com loose") else [item]
            continue
        for part in item.items:
            rows = isinstance(part, Node) and bool(part.items) and all(map(is_structure, part.items))
            if not is_structure(part) and not rows:
                held.append(part)
    return held


def _is_collection(node: Node, key: Value) -> bool:
    """As opposed to one point or box."""
    if all(isinstance(item, Node) or item is None for item in node.items):
        return True
    return node.kind == LIST and str(key).lower() not in ("point", "pt", "p", "item", "body")
