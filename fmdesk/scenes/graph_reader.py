"""Reads graphs out of edge lists, adjacency dicts, lists and matrices, and linked nodes."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import NamedTuple

from fmdesk.geometry.names import hinted
from fmdesk.geometry.numbers import is_number, is_sequence, sequence
from fmdesk.geometry.paths import Found
from fmdesk.values.nodes import ABSENT, DICT, OBJECT, SET, Node, Value

MOST_NODES, MOST_EDGES = 300, 1500
LINKS = "left right next child children kid"
_BACK_LINKS = "parent prev previous up owner"


class Edge(NamedTuple):
    start: Hashable
    end: Hashable
    weight: Value = ABSENT
    value: Value = ABSENT
    side: int = 0
    """-1 for a left child and 1 for a right one."""


@dataclass
class Graph:
    sureness: float
    """How unlike anything else its form is, from 0 to 1."""
    nodes: dict[Hashable, Value] = field(default_factory=dict)
    """By name, with the program's own value for each."""
    edges: list[Edge] = field(default_factory=list)
    linked: bool = False
    cut: bool = False

    def join(self, edge: Edge) -> None:
        if len(self.edges) >= MOST_EDGES or len(self.nodes) >= MOST_NODES:
            self.cut = True
            return
        self.nodes.setdefault(edge.start, ABSENT)
        self.nodes.setdefault(edge.end, ABSENT)
        self.edges.append(edge)


def read_graph(found: Found) -> Graph | None:
    node = found.value
    if not isinstance(node, Node) or not node.items:
        return None
    if node.keys and (linked := _linked(node)):
        return linked
    if node.kind == DICT:
        return _adjacency(node, 0.45)
    if node.keys:
        return None
    if hinted(found.name, "adj adjacency neighbour neighbor graph matrix") and (
        graph := _matrix(node) or _adjacency(node, 0.2)
    ):
        return graph
    return _nested(node) or _edge_list(node) or _adjacency(node, 0.15)


def is_name(value: Value) -> bool:
    return type(value) in (int, str)


def _edge_list(node: Node) -> Graph | None:
    graph = Graph(0.1)
    for item in node.items[: MOST_EDGES + 1]:
        if not isinstance(item, Node) or not 2 <= len(item.items) <= 3:
            return None
        start, end, *rest = item.items
        if rest and isinstance(end, str) and not isinstance(start, str):
            start, end, rest = end, rest[0], [start]
        if not is_name(start) or type(start) is not type(end) or not all(map(is_number, rest)):
            return None
        graph.join(Edge(start, end, rest[0] if rest else ABSENT, item))
    # Pairs of words are a graph when they chain, and a lookup table when they do not.
    chained = {edge.start for edge in graph.edges} & {edge.end for edge in graph.edges}
    if any(isinstance(name, str) for name in chained):
        graph.sureness = 0.45
    return graph


def _adjacency(node: Node, sureness: float) -> Graph | None:
    graph = Graph(sureness, cut=len(node.items) > MOST_NODES)
    for position, (name, row) in enumerate(node.entries()):
        if position == MOST_NODES:
            break
        if not is_name(name) or not isinstance(row, Node) or row.kind == OBJECT:
            return None
        graph.nodes[name] = row
        for key, item in islice(row.entries(), MOST_NODES):
            end, weight = (
                (key, item) if row.keys else sequence(item) if len(sequence(item)) == 2 else (item, ABSENT)
            )
            if type(end) is not type(name) or not (weight is ABSENT or is_number(weight)):
                return None
            if not node.keys and not (isinstance(end, int) and 0 <= end < len(node.items)):
                return None
            graph.join(Edge(name, end, weight, row))
    ends = {edge.end for edge in graph.edges}
    if node.keys and ends.isdisjoint(node.keys):
        graph.sureness = 0.05
    return graph if graph.edges else None


def _matrix(node: Node) -> Graph | None:
    rows = list(map(sequence, node.items))
    if len(rows) > 40 or any(
        len(row) != len(rows) or not all(isinstance(x, int | float) for x in row) for row in rows
    ):
        return None
    graph = Graph(0.05, dict(enumerate(node.items)))
    for start, row in enumerate(rows):
        for end, weight in enumerate(row):
            if weight and weight != float("inf"):
                graph.join(Edge(start, end, ABSENT if weight == 1 else weight, node.items[start]))
    return graph


def _nested(node: Node) -> Graph | None:
    """A binary tree written as (value, left, right)."""

    def is_fork(value: Value) -> bool:
        items = sequence(value)
        return (
            len(items) == 3
            and is_name(items[0])
            and all(x is None or len(sequence(x)) == 3 for x in items[1:])
        )

    return _linked(node) if is_fork(node) and all(x is None or is_fork(x) for x in node.items[1:]) else None


def _alike(node: Node, other: Value) -> bool:
    if not isinstance(other, Node) or (other.kind, other.type_name) != (node.kind, node.type_name):
        return False
    if not node.keys:
        return len(other.items) == len(node.items)
    return node.kind == OBJECT or (bool(other.keys) and other.keys[0] == node.keys[0])


def _links(node: Node) -> Iterator[tuple[Node, int]]:
    for key, item in node.entries():
        if hinted(key, _BACK_LINKS) or not isinstance(item, Node):
            continue
        if _alike(node, item):
            yield item, (hinted(key, "right") or key == 2) - (hinted(key, "left") or key == 1)
        elif is_sequence(item) or item.kind == DICT:
            yield from (
                (part, 0) for part in item.items[:MOST_NODES] if isinstance(part, Node) and _alike(node, part)
            )


def _linked(root: Node) -> Graph | None:
    if len(root.items) > 12 or all(isinstance(item, Node) for item in root.items):
        return None
    graph, names, order = Graph(0.6, linked=True), dict[Node, Hashable](), [root]

    def name(node: Node) -> Hashable:
        """By what it holds, so that it is the same node in another tree."""
        if node not in names:
            atoms = [(key, item) for key, item in node.entries() if is_number(item) or isinstance(item, str)]
            keyed = [item for key, item in atoms if hinted(key, "key val value name id label data")]
            own = next(iter(keyed + [item for _, item in atoms]), "·")
            names[node] = own if own not in graph.nodes and own == own else (own, len(names))
            graph.nodes[names[node]] = node
        return names[node]

    name(root)
    for node in order:
        for child, side in _links(node) if len(node.items) <= 12 else ():
            if len(names) >= MOST_NODES - 1:
                graph.cut = True
                return graph
            if child not in names:
                order.append(child)
            graph.join(Edge(name(node), name(child), ABSENT, node, side))
    lone = root.kind == OBJECT and any(hinted(key, LINKS) and item is None for key, item in root.entries())
    return graph if graph.edges or lone else None


class Answer(NamedTuple):
    """What a result says about the input's nodes and edges."""

    tags: dict[Hashable, Value]
    edges: list[Edge]


def read_answer(graph: Graph, found: Found) -> Answer | None:
    node = found.value
    if not isinstance(node, Node) or node.kind == OBJECT or len(node.items) > 4 * MOST_NODES:
        return None
    if node.kind == DICT:
        about_nodes = all(key in graph.nodes for key in node.keys) and not read_graph(found)
        return Answer(dict(node.entries()), []) if about_nodes else None
    items = list(node.items)
    named = all(is_name(item) and item in graph.nodes for item in items)
    known = {pair for edge in graph.edges for pair in ((edge.start, edge.end), (edge.end, edge.start))}
    if named and len(set(items)) == len(items):
        if node.kind == SET:
            return Answer(dict.fromkeys(items, "✓"), [])
        walk = [Edge(*pair, ABSENT, node) for pair in pairwise(items)]
        steps: dict[Hashable, Value] = {item: f"#{position + 1}" for position, item in enumerate(items)}
        return Answer(steps, walk if all(edge[:2] in known for edge in walk) else [])
    if set(graph.nodes) == set(range(len(items))) and not any(isinstance(item, Node) for item in items):
        return Answer(dict(enumerate(items)), [])
    if (own := read_graph(found)) and all(edge[:2] in known for edge in own.edges):
        return Answer({}, [edge._replace(weight=ABSENT) for edge in own.edges])
    groups = [item.items for item in items if isinstance(item, Node)]
    if len(groups) == len(items) and all(name in graph.nodes for group in groups for name in group):
        return Answer({name: f"group {i + 1}" for i, group in enumerate(groups) for name in group}, [])
    return None
