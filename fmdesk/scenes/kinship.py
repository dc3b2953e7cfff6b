"""Tells which records are nodes of one tree, and which are whose children."""

import itertools
from collections.abc import Iterator

from fmdesk.scenes.evidence import Path
from fmdesk.scenes.figures import fields
from fmdesk.scenes.hints import hinted
from fmdesk.scenes.numbers import is_number
from fmdesk.values.nodes import OBJECT, SET, Node, Value

_NODE_TYPES = "node leaf branch quad cell inner internal"


def could_be_node(node: Node) -> bool:
    if (
        node.kind == SET
        or not 2 <= len(node.items) <= 24
        or not all(isinstance(key, str) for key in node.keys)
    ):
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


def number_paths(value: Value) -> Iterator[Path]:
    return (path for path, atom in fields(value, loose=True) if is_number(atom))


def alike(node: Node, other: Value) -> bool:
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
        return kinds[0] == kinds[1] and list(number_paths(node.items[0])) == list(
            number_paths(other.items[0])
        )
    shared = len(set(node.keys) & set(other.keys[:24]))
    return shared >= 2 and 3 * shared >= 2 * min(len(node.keys), len(other.keys)) and _has_room(other)


def children_of(node: Node) -> list[Node]:
    found: list[Value] = []
    for key, item in node.entries():
        if alike(node, item):
            found += [] if hinted(key, "parent up root owner") else [item]
        elif isinstance(item, Node) and len(item.items) <= 4:
            rows = [
                row.items if isinstance(row, Node) and not alike(node, row) else [row] for row in item.items
            ]
            found += [part for row in rows if len(row) <= 2 for part in row if alike(node, part)]
    return [child for child in found if isinstance(child, Node)]


def walk(root: Node) -> list[tuple[Node, int, list[Node]]]:
    order, seen = [(root, 0, list[Node]())], {root}
    for node, depth, children in order:
        children += [child for child in dict.fromkeys(children_of(node)) if child not in seen]
        seen.update(children)
        order += [(child, depth + 1, []) for child in children]
    return order
