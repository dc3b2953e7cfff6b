"""Places a graph's nodes. The same graph always gets the same places."""

import cmath
import math
from collections.abc import Hashable
from statistics import fmean

from fmdesk.scenes.graph_reader import Edge, Graph

Places = dict[Hashable, complex]
PITCH = 3.0


def layout(graph: Graph) -> Places:
    """From (0, 0) rightwards and down, with neighbours about PITCH apart."""
    targets = [edge.end for edge in graph.edges]
    forest = len(set(targets)) == len(targets)
    places = _forest(graph) if graph.linked or forest else _columns(graph)
    if _crosses_a_node(graph, places):
        places = _circle(list(places))
    corner = complex(min(z.real for z in places.values()), min(z.imag for z in places.values()))
    return {name: place - corner for name, place in places.items()}


def _forest(graph: Graph) -> Places:
    below: dict[Hashable, list[Edge]] = {name: [] for name in graph.nodes}
    for edge in graph.edges:
        below[edge.start].append(edge)
    targets = {edge.end for edge in graph.edges}
    binary = any(edge.side for edge in graph.edges)
    places: Places = {}
    cursor = 0.0

    def place(name: Hashable, depth: int) -> None:
        nonlocal cursor
        places[name] = 0j
        across, own = [], None
        for edge in below[name]:
            if binary and edge.side >= 0 and own is None:
                own, cursor = cursor, cursor + 0.6
            if edge.end not in places:
                place(edge.end, depth + 1)
                across.append(places[edge.end].real)
        if own is None and (binary or not across):
            own, cursor = cursor, cursor + (0.6 if binary else 1)
        places[name] = complex(fmean(across) / PITCH if own is None else own, depth) * PITCH

    for name in sorted(graph.nodes, key=lambda name: name in targets and not graph.linked):
        if name not in places:
            place(name, 0)
    # A chain reads better across.
    chain = len({z.real for z in places.values()}) == 1
    return {name: complex(z.imag * 1.2, 0) for name, z in places.items()} if chain else places


def _columns(graph: Graph) -> Places:
    """By distance from the first node, and within a column near the neighbours in the one before."""
    near: dict[Hashable, list[Hashable]] = {name: [] for name in graph.nodes}
    for edge in graph.edges:
        near[edge.start].append(edge.end)
        near[edge.end].append(edge.start)
    places: Places = {}
    across = 0
    for root in graph.nodes:
        column = [] if root in places else [root]
        while column:
            for row, name in enumerate(column):
                # Bowed, so that an edge within the column clears the nodes between its ends.
                offset = row - (len(column) - 1) / 2
                bow = 0.45 * (1 - (2 * offset / (len(column) - 1)) ** 2) if len(column) > 2 else 0
                places[name] = complex(1.5 * across + bow, 1.4 * offset) * PITCH
            column = list(dict.fromkeys(end for name in column for end in near[name] if end not in places))
            across += 1
    return places


def _circle(names: list[Hashable]) -> Places:
    radius = max(PITCH, len(names) * PITCH / 4.5)
    return {name: cmath.rect(radius, math.pi + math.tau * i / len(names)) for i, name in enumerate(names)}


def _crosses_a_node(graph: Graph, places: Places) -> bool:
    if len(places) > 30 or len(graph.edges) > 100:
        return False
    for edge in graph.edges:
        start, along = places[edge.start], places[edge.end] - places[edge.start]
        for place in places.values() if along else ():
            share = (place - start) / along
            if 0.01 < share.real < 0.99 and abs(share.imag * along) < 0.75:
                return True
    return False
