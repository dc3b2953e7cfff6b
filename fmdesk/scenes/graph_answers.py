"""Reads a result as a statement about a graph: a path, an order, a value for each node, groups or edges."""

from collections.abc import Hashable
from itertools import pairwise
from typing import NamedTuple

from fmdesk.scenes.evidence import Found
from fmdesk.scenes.graph_reader import MOST_NODES, Edge, Graph, is_name, read_graph
from fmdesk.values.nodes import ABSENT, DICT, OBJECT, SET, Node, Value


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
