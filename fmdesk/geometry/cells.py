"""A program's spatial index as cells on the plane, and what is known when it is looked for."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from fmdesk.geometry.figures import Bounds, Extent, Layout, floats, overlaps, span
from fmdesk.geometry.names import code_of, hinted
from fmdesk.geometry.numbers import is_number, real, sequence
from fmdesk.geometry.paths import Found, parts
from fmdesk.geometry.references import Inputs
from fmdesk.model.outcome import Snapshot
from fmdesk.model.shape import Box
from fmdesk.values.nodes import ABSENT, Node, Value

QUADTREE, GRID, SPLITS, VOLUMES = "quadtree", "grid", "splits", "volumes"
TREE_WORDS = "tree bvh rtree hierarchy kd kdtree quadtree mbr"

_BINS = re.compile(r"//|\b(?:floor|int|divmod)\(|\bround\([^,\n]*\)[,)]|>>")
_HALVES = re.compile(r"/=?\s*2\b|\.5\b|>>=?\s*1\b|\(1,\s*2\)")
_FROM_CENTRE = re.compile(
    r"""\bc?x['"\]]* *- *(?:\w+[.\[]['"]?)*(?:w|width|s|size|h|hw|half\w*|r)\b|[(\[](?:-1, *1|1, *-1)[)\]]"""
)


@dataclass(eq=False)
class Cell:
    node: Value
    """The program's value for it."""
    box: Box
    depth: int = 0
    is_leaf: bool = True
    held: list[Value] = field(default_factory=list)
    key: Value = ABSENT
    parent: "Cell | None" = None
    """For a bounding volume, a node above it, which ought to contain it."""

    @cached_property
    def bounds(self) -> Bounds:
        return floats(self.box)


@dataclass
class Index:
    name: str
    kind: str
    cells: list[Cell]
    sureness: float = 1
    why: str = ""
    layout: Layout | None = None
    """Where its nodes keep their bounds."""
    decode: Callable[[Value], tuple[Bounds, int] | None] | None = None
    """From a key to its cell and depth."""
    note: str = ""
    guides: Sequence[Bounds] = ()
    """Cells that it implies and does not hold."""


@dataclass(eq=False)
class Search:
    inputs: Inputs
    arguments: Sequence[Value]
    """As they were given. In `inputs`, their spellings are opened."""
    state: Snapshot
    result: Value
    source: str
    about: str
    like: Index | None = None
    """The index at the end of the run, which tells how to read it while it is still too small to say."""

    @cached_property
    def roots(self) -> list[Found]:
        return [*(Found(*entry) for entry in self.state.variables()), Found("result", self.result)]

    @cached_property
    def containers(self) -> list[Found]:
        every = itertools.islice(parts(self.roots, 2), 1500)
        return [found for found in every if isinstance(found.value, Node) and found.value.items]

    @property
    def halves(self) -> bool:
        return _glance(self.source)[1]

    @property
    def bins(self) -> bool:
        """Whether the source turns any number into a whole one, as finding its cell takes."""
        return bool(_BINS.search(_glance(self.source)[0]))

    @property
    def centred(self) -> bool:
        """Whether the source reaches out from x on both sides, as from a centre."""
        return _glance(self.source)[2]

    def mentions(self, hints: str) -> bool:
        return hinted(self.about, hints) or hinted(_glance(self.source)[0], hints)

    @cached_property
    def numbers(self) -> list[tuple[str, float]]:
        """What a size could be: the arguments, the variables, and the numbers that are written down."""
        given = parts([Found("", self.inputs.root)], 2)
        found = [(one.name, real(one.value)) for one in (*given, *self.roots) if is_number(one.value)]
        written = re.findall(r"(?<![\w.])\d{1,9}(?:\.\d{1,9})?", f"{self.about} {_glance(self.source)[0]}")
        return [*found[:60], *(("", float(text)) for text in dict.fromkeys(written[:200]))]

    @cached_property
    def worlds(self) -> list[Bounds]:
        """What the root's bounds could be, for nodes that do not hold their own."""
        found = [
            group.figures[0].bounds for group in self.inputs.groups if group.figures and not group.is_listed
        ]
        sizes = [size for _, size in self.numbers if size > 0]
        sizes += [2.0**size for size in sizes if size <= 32 and size == int(size)]
        found += [(0, 0, size, size) for size in sizes]
        for frame in itertools.islice(itertools.chain(self.state.stack, self.state.finished), 24):
            values = list(frame.variables.values())
            for row in (values, *(items for value in values if len(items := sequence(value)) in (3, 4))):
                for start in range(len(row) - 2):
                    run = itertools.takewhile(is_number, row[start : start + 4])
                    found += _boxes([real(one) for one in run if is_number(one)])
        found += [(-size, -size, size, size) for size in sizes]
        found += [(0, 0, a, b) for a, b in itertools.pairwise(sizes[:8])]
        things = [thing.bounds for table in self.inputs.stored[:1] for thing in table.things[:40]]
        return [
            world
            for world in dict.fromkeys(found)
            if world[0] < world[2] and world[1] < world[3]
            if sum(overlaps(world, box) for box in things) >= 0.7 * len(things)
        ][:40]


def _boxes(numbers: list[float]) -> Iterator[Bounds]:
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
        yield floats((left, low, right, high))


@lru_cache(maxsize=32)
def _glance(source: str) -> tuple[str, bool, bool]:
    text = code_of(source)
    return text, bool(_HALVES.search(text)), bool(_FROM_CENTRE.search(text))


ORDERS = sorted(itertools.permutations(range(4)), key=lambda order: order not in ((0, 1, 2, 3), (0, 2, 1, 3)))
"""The quadrant of each child: 1 for the upper half of x, plus 2 for that of y. The usual ones come first."""


def quarter(world: Bounds, route: Sequence[int], order: Sequence[int]) -> Bounds:
    left, low, right, high = world
    for position in route:
        x, y = (left + right) / 2, (low + high) / 2
        left, right = (x, right) if order[position] & 1 else (left, x)
        low, high = (y, high) if order[position] & 2 else (low, y)
    return left, low, right, high


def suits(cell: Bounds, thing: Bounds) -> float:
    """From 0 to 1: how well a cell would hold the thing. It is forgiving, since the index may be wrong."""
    if not overlaps(cell, thing):
        return 0
    return 1 if thing[0] < cell[2] and thing[1] < cell[3] else 0.8


def best_quarters(
    held: Sequence[tuple[Sequence[int], Bounds]], worlds: Sequence[Bounds]
) -> tuple[float, Bounds, tuple[int, ...]] | None:
    """The world and the order of children that put most of what is held inside its cell, and that share."""
    best, judged = None, sorted(held, key=lambda one: -len(one[0]))[:24]
    most = 0.7 * len(judged)
    for order, world in itertools.product(ORDERS, worlds) if judged else ():
        left = float(len(judged))
        for route, thing in judged:
            left -= 1 - suits(quarter(world, route, order), thing)
            if left <= most:
                break
        else:
            best, most = (left / len(judged), world, order), left
            if left == len(judged):
                break
    return best
