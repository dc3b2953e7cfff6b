"""Finds a quadtree whose nodes hold no bounds, because the program hands them down as arguments."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from fmdesk.model.shape import Box
from fmdesk.scenes.axes import Extent, span
from fmdesk.scenes.evidence import Evidence
from fmdesk.scenes.figures import best_reading, overlaps
from fmdesk.scenes.numbers import is_number, real, sequence
from fmdesk.values.nodes import SET, Node, Value

_MOST_JUDGED, _MOST_WORLDS, _LEAST_INSIDE = 40, 60, 0.8

Route = tuple[int, ...]
"""Which child to take at each level."""
Order = tuple[int, ...]
"""The quadrant of each child: 1 for the upper half of x, plus 2 for that of y."""


class Placed(NamedTuple):
    node: Node
    box: Box
    depth: int
    children: list[Node]


def fork(node: Node) -> dict[Value, list[Value]]:
    """A record's four places for children, by the field or fields that hold them."""

    def is_child(item: Value) -> bool:
        return (
            isinstance(item, Node)
            and (item.kind, bool(item.keys)) == (node.kind, bool(node.keys))
            and any(part is None or isinstance(part, Node) for part in item.items)
        )

    if node.kind == SET or len(node.items) > 12:
        return {}
    for key, item in node.entries():
        slots = sequence(item)
        if len(slots) == 4 and any(slots) and all(slot is None or is_child(slot) for slot in slots):
            return {key: list(slots)}
    if not node.keys:
        return {}
    named = [(key, item) for key, item in node.entries() if item is None or is_child(item)][-4:]
    return {key: [item] for key, item in named} if len(named) == 4 and any(x for _, x in named) else {}


def placed(root: Node, evidence: Evidence) -> list[Placed]:
    """Every node, under the world and the order of children that put most of what is held inside its node."""
    routes: dict[Node, Route] = {root: ()}
    children: dict[Node, list[Node]] = {}
    nodes, held = [root], list[tuple[Route, Value]]()
    for node in nodes:
        slots = fork(node)
        children[node] = []
        for position, child in enumerate(itertools.chain(*slots.values())):
            if isinstance(child, Node) and child not in routes:
                routes[child] = (*routes[node], position)
                nodes.append(child)
                children[node].append(child)
        for key, field in node.entries() if node is not root else ():
            if key not in slots and isinstance(field, Node) and field.items:
                items = field.items if isinstance(field.items[0], Node) else [field]
                held += [(routes[node], item) for item in items[:2]]
    reading = best_reading([item for _, item in held])
    judged = [(route, box) for route, item in held[:_MOST_JUDGED] if reading and (box := reading.box(item))]
    best, most = None, _LEAST_INSIDE * len(judged)
    for world in itertools.islice(dict.fromkeys(_worlds(evidence)), _MOST_WORLDS):
        if most == len(judged):
            break
        if sum(overlaps(box, world) for _, box in judged) > most:
            for order in itertools.permutations(range(4)):
                inside = sum(overlaps(box, _quarter(world, route, order)) for route, box in judged)
                if inside > most:
                    best, most = (world, order), inside
    if not best:
        return []
    return [
        Placed(node, _quarter(best[0], route, best[1]), len(route), children[node])
        for node, route in routes.items()
    ]


def _worlds(evidence: Evidence) -> Iterator[Box]:
    """Numbers that stand together among a call's variables, or in a tuple that one of them holds."""
    for frame in itertools.islice(itertools.chain(evidence.state.stack, evidence.state.finished), 24):
        values = list(frame.variables.values())
        for row in (values, *(items for value in values if len(items := sequence(value)) in (3, 4))):
            for start in range(len(row) - 2):
                numbers = [
                    real(one)
                    for one in itertools.takewhile(is_number, row[start : start + 4])
                    if is_number(one)
                ]
                yield from (box for box in _boxes(numbers) if box[0] < box[2] and box[1] < box[3])


def _boxes(numbers: list[float]) -> Iterator[tuple[float, float, float, float]]:
    if len(numbers) < 3:
        return
    x, y, width, height = numbers[0], numbers[1], numbers[2], numbers[-1]
    options = [(Extent.START_SIZE, width), (Extent.CENTRE_HALF, width)]
    if len(numbers) == 4:
        # Where there is a choice a world is square, and the fourth number is something else.
        oblong = [(Extent.ENDS, height), (Extent.START_SIZE, height), (Extent.CENTRE_HALF, height)]
        options = oblong + options if width - x == height - y else options + oblong
    for extent, second in options:
        (left, right), (low, high) = span(extent, x, width), span(extent, y, second)
        yield real(left), real(low), real(right), real(high)


def _quarter(world: Box, route: Route, order: Order) -> Box:
    left, low, right, high = map(real, world)
    for position in route:
        x, y = (left + right) / 2, (low + high) / 2
        left, right = (x, right) if order[position] & 1 else (left, x)
        low, high = (y, high) if order[position] & 2 else (low, y)
    return left, low, right, high
