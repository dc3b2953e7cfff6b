"""Finds k-d trees and point quadtrees whose nodes hold only where they split."""

import itertools
import math
from collections.abc import Iterator

from fmdesk.geometry.cells import SPLITS, TREE_WORDS, Cell, Index, Search
from fmdesk.geometry.figures import POINT, Bounds, contains, floats
from fmdesk.geometry.names import hinted
from fmdesk.geometry.nodes import UPWARD
from fmdesk.geometry.numbers import is_number, real, sequence
from fmdesk.geometry.references import POSITION, Thing
from fmdesk.values.nodes import LIST, SET, Node, Value

_MOST_TRIED, _MOST_NODES = 12, 50_000
_UNBOUNDED = "The nodes hold no bounds. Their cells are cut from a box round the input."


def split_trees(search: Search) -> Iterator[Index]:
    table = search.inputs.stored[0]
    if not table.things or table.things[0].figures[0].form != POINT:
        return
    left, low, right, high = search.inputs.bounds
    margin = (
        math.ceil(0.05 * max(right - left, high - low))
        if right - left > 4
        else 0.1 * max(right - left, high - low)
    )
    world = left - margin, low - margin, right + margin, high + margin
    seen: set[Value] = set()
    forks = (one for one in search.containers if isinstance(one.value, Node) and one.value not in seen)
    for name, root, _ in itertools.islice(
        (one for one in forks if any(_slots(one.value, search))), _MOST_TRIED
    ):
        for first in (0, 1):
            cells, agreed = _splits(root, world, first, search)
            if (
                len(agreed) > 1
                and sum(agreed) >= 0.8 * len(agreed)
                and (len(agreed) > 4 or search.mentions(TREE_WORDS))
            ):
                seen.update(cell.node for cell in cells)
                why = "each node parts the points below it"
                yield Index(name, SPLITS, cells, 0.93, why, note=_UNBOUNDED)
                break


def _slots(node: Value, search: Search) -> list[Value]:
    """A node's two or four places for children."""
    if not isinstance(node, Node) or node.kind == SET or not 2 <= len(node.items) <= 10:
        return []
    fields = [item for key, item in node.entries() if not hinted(key, UPWARD)]
    if (
        not node.keys
        and len({len(item.items) if isinstance(item, Node) else id(item) for item in fields}) == 1
    ):
        return []
    for item in fields:
        inner = sequence(item)
        if len(inner) in (2, 4) and all(
            one is None or (isinstance(one, Node) and one.keys == node.keys and not _point(one, search))
            for one in inner
        ):
            return list(inner)
    slots: list[Value] = [
        item for item in fields if item is None or (isinstance(item, Node) and not _point(item, search))
    ]
    return slots[-4:] if len(slots) >= 4 else slots[-2:] if len(slots) >= 2 else []


def _point(value: Value, search: Search) -> Thing | None:
    """The input point that a value is, as opposed to one that it holds."""
    if not isinstance(value, Node) or any(item is None for item in value.items[:10]):
        return None
    inner = [item for item in value.items[:10] if isinstance(item, Node)]
    flat = not inner or (len(inner) == 1 < len(value.items) and all(map(is_number, inner[0].items)))
    return search.inputs.sole(value) if flat and len(value.items) > 1 and value.items[0] != "leaf" else None


def _own_point(node: Node, search: Search) -> Thing | None:
    found = next(filter(None, (_point(item, search) for item in node.items)), None)
    if found or not node.keys:
        return found
    table = search.inputs.stored[0]
    at = next((item for key, item in node.entries() if hinted(key, "i idx index id")), None)
    pair = Node(-1, LIST, LIST).fill([node.get("x"), node.get("y")])
    return search.inputs.sole(pair) or (table.get(at, POSITION) if type(at) is int else None)


def _splits(root: Value, world: Bounds, first: int, search: Search) -> tuple[list[Cell], list[bool]]:
    """The cells, and for each point whether it lies in the cell that holds it."""
    cells, agreed, seen = [Cell(root, world)], list[bool](), {root}
    for cell in itertools.islice(cells, _MOST_NODES):
        node, slots = cell.node, _slots(cell.node, search)
        assert isinstance(node, Node)
        own = _own_point(node, search)
        lists = [node] if not node.keys and not own else []
        lists += [
            item for item in node.items if isinstance(item, Node) and item.kind == LIST and item not in slots
        ]
        things = [own] if own else [_point(item, search) for one in lists for item in one.items]
        cell.held = [thing.figures[0].value for thing in things if thing]
        agreed += [contains(cell.bounds, thing.bounds) for thing in things if thing and cell.depth]
        axis, at = _cut(node, own, (first + cell.depth) % 2)
        for position, child in enumerate(slots if at is not None else ()):
            if isinstance(child, Node) and child.items and child not in seen:
                box, below = list(cell.bounds), _own_point(child, search)
                if len(slots) == 4 and own and below:
                    for one in (0, 1):
                        box[one + 2 * (below.bounds[one] < own.bounds[one])] = own.bounds[one]
                elif len(slots) == 2 and at is not None:
                    box[axis + 2 * (not position)] = at
                else:
                    return [], []
                seen.add(child)
                cell.is_leaf = False
                cells.append(Cell(child, floats((box[0], box[1], box[2], box[3])), cell.depth + 1))
    return cells, agreed


def _cut(node: Node, own: Thing | None, usual: int) -> tuple[int, float | None]:
    """The axis that a node splits, and where."""
    plain = [(key, item) for key, item in node.entries() if is_number(item) or item in ("x", "y")]
    axes = [
        (key, item)
        for key, item in plain
        if item in (0, 1, "x", "y") and (not node.keys or hinted(key, "axis dim d ax"))
    ]
    axis = int(axes[0][1] in (1, "y")) if axes else usual
    if own:
        return axis, own.bounds[axis]
    values = [
        item for key, item in plain if (key, item) not in axes[:1] and not hinted(key, "depth count size n")
    ]
    return axis, next((real(item) for item in values if is_number(item)), None)
