"""Draws a program's spatial index, and each thing by how the index holds it."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from fmdesk.geometry.cells import GRID, QUADTREE, Cell, Index
from fmdesk.geometry.figures import Bounds, contains, overlaps
from fmdesk.geometry.names import hinted
from fmdesk.geometry.numbers import is_number, label_text, point_text, real
from fmdesk.geometry.references import Thing
from fmdesk.geometry.stated import AUTO
from fmdesk.model.cancellation import cancellable
from fmdesk.model.shape import Anchor, Form, Layer, Marker, Origin, Shape, Stroke, Tone, corners
from fmdesk.scenes.outlines import shape_of
from fmdesk.scenes.spatial import Spatial
from fmdesk.values.nodes import ABSENT, LIST, Node, Value
from fmdesk.values.text import plural

_NODES = (
    Layer("nodes", Tone.VERSION, anchor=Anchor.CENTRE, z=2),
    Layer("nodes", Tone.VERSION, anchor=Anchor.CORNER, z=1),
)
"""Inner ones, and leaves."""
_COUNTED_NODES = tuple(replace(layer, name="nodes, with object counts") for layer in _NODES)
_IMPLIED_NODE = Layer("empty cells", Tone.FAINT, z=0)
_LOOSE = Layer("loose bounds", Tone.VERSION, Stroke.DOTTED, opacity=0.45, z=0)
_HIT = Layer("hit by query", Tone.QUERY, Stroke.NONE, fill=0.09)
_STRAY = Layer("not inside its parent", Tone.DIFFERS, Stroke.DASHED, 2, z=3)
_OBJECT = Layer("objects", Tone.INK, fill=0.16, z=6)
STRADDLER = Layer("straddlers", Tone.INK, Stroke.DOTTED, 2, fill=0.04, z=6)
_STRANDED = Layer("left in an inner node", Tone.INK, Stroke.DASHED, marker=Marker.SQUARE, size=13, z=6)
_WAITING = Layer("not stored yet", Tone.MUTED, Stroke.DOTTED, opacity=0.7, z=5)
_UNSTORED = Layer("in no node", Tone.DIFFERS, Stroke.DOTTED, marker=Marker.DIAMOND, size=15, z=7)
SHARED = Layer("in several nodes", Tone.DIFFERS, fill=0.2, marker=Marker.SQUARE, size=13, z=7)
_OUTSIDE = Layer("not inside its node", Tone.DIFFERS, Stroke.DASHED, 2, fill=0.1, z=7)


class IndexView:
    """There may be no index, early in a run or when the user insists on this scene."""

    def __init__(self, found: Spatial, is_wrong: bool) -> None:
        self.found, self.index, self.is_wrong = found, found.index, is_wrong
        self.homes: dict[Thing, list[tuple[Cell, Value]]] = {}
        """For each thing, the cells that hold it, and what they hold for it."""
        held = [(cell, item) for cell in self.index.cells for item in cell.held] if self.index else []
        self._holds_any = bool(held)
        for home, thing in zip(held, found.inputs.resolve([item for _, item in held]), strict=True):
            if thing:
                self.homes.setdefault(thing, []).append(home)
        if self._is_a_pyramid():
            self.homes = {
                thing: [max(homes, key=lambda home: home[0].depth)] for thing, homes in self.homes.items()
            }

    def _is_a_pyramid(self) -> bool:
        """Whether every level lists every thing by design. A node that is not emptied keeps only a few."""
        depths = [sorted(cell.depth for cell, _ in homes) for homes in self.homes.values()]
        is_deep = len(depths) > 3 and max(map(len, depths)) > 2
        return is_deep and all(own == list(range(len(own))) and len(own) > 1 for own in depths)

    def cells(self, queries: Sequence[Bounds]) -> Iterator[Shape]:
        if not (index := self.index):
            return
        yield from (Shape("implied", _IMPLIED_NODE, Form.BOX, corners(box)) for box in index.guides)
        looseness = self._looseness() if index.kind == QUADTREE else 0
        for cell in cancellable(index.cells):
            hit = any(overlaps(cell.bounds, query) for query in queries)
            yield self._node(index, cell, hit)
            if self.is_wrong and cell.parent and not contains(cell.parent.bounds, cell.bounds):
                detail = "It sticks out of a node above it"
                yield Shape("stray", _STRAY, Form.BOX, corners(cell.box), detail=detail)
            if hit and cell.is_leaf:
                yield Shape("hit", _HIT, Form.BOX, corners(cell.box))
            if looseness and cell.held and cell.depth:
                yield Shape("loose", _LOOSE, Form.BOX, corners(_grown(cell.bounds, looseness)))
        # With no list in the input, the program makes its objects itself, or is handed the index.
        is_own = self.found.trees or not self.found.inputs.stored
        for cell in (cell for cell in index.cells if cell.held and is_own):
            for claim in self.found.read(Node(-1, LIST, LIST).fill(cell.held), AUTO):
                if claim.figure and overlaps(claim.figure.bounds, cell.bounds):
                    name = "" if claim.figure.ident is ABSENT else label_text(claim.figure.ident)
                    yield shape_of("object", _OBJECT, claim.figure, True, label=name, origin=Origin.STATE)

    def _node(self, index: Index, cell: Cell, hit: bool) -> Shape:
        count = len(cell.held)
        name = f"Node at depth {cell.depth}" if cell.key is ABSENT else f"Cell {label_text(cell.key)}"
        has_counts = self._holds_any and index.kind in (QUADTREE, GRID)
        is_counted = has_counts and (count or cell.is_leaf)
        return Shape(
            "node",
            (_NODES, _COUNTED_NODES)[has_counts][cell.is_leaf],
            Form.BOX,
            corners(cell.box),
            str(count) if is_counted else "",
            f"{name}, holding {plural(count, 'object')}" + (", hit by the query" if hit else ""),
            cell.node,
            key=("node", cell.box),
            facts={"depth": cell.depth, "holds": count, "leaf": cell.is_leaf, "hit": hit},
            origin=Origin.STATE,
            why=f"{index.name} is read as an index, since {index.why}",
        )

    def _looseness(self) -> float:
        """By how much a loose quadtree widens its cells, if the case says."""
        evidence = self.found.evidence
        named = [value for name, value in evidence.state.variables() if hinted(name, "loose looseness")]
        stated = evidence.about.lower().partition("looseness")[2].strip(" =:").split()[:1]
        numbers = [real(one) for one in named if is_number(one)]
        numbers += [
            float(text) for word in stated if (text := word.rstrip(",.;")).replace(".", "", 1).isdecimal()
        ]
        return next((number for number in numbers if 1 < number <= 4), 0)

    def layer_of(self, thing: Thing, is_stored: bool) -> Layer:
        """`is_stored` says whether the index holds any of that thing's list."""
        index, homes = self.index, [cell.bounds for cell, _ in self.homes.get(thing, ())]
        if not homes and not self.found.evidence.state.final:
            return _WAITING if not index or index.kind in (QUADTREE, GRID) else _OBJECT
        if not index or index.kind != QUADTREE or not is_stored:
            return _OBJECT
        box = thing.bounds
        if len(homes) != 1:
            # Many trees keep a box in every leaf that it touches, and that is no fault.
            spread = homes and not any(contains(home, box) for home in homes)
            return _OBJECT if spread or not self.is_wrong else SHARED if homes else _UNSTORED
        if self.is_wrong and not contains(homes[0], box) and self._keeps_things_inside:
            return _OUTSIDE
        if self.homes[thing][0][0].is_leaf:
            return _OBJECT
        straddles = any(box[i] <= (homes[0][i] + homes[0][i + 2]) / 2 <= box[i + 2] for i in (0, 1))
        return STRADDLER if straddles else _STRANDED

    @cached_property
    def _keeps_things_inside(self) -> bool:
        """A loose tree does not, nor one that files a thing by its corner or its centre."""
        outside = sum(not contains(homes[0][0].bounds, one.bounds) for one, homes in self.homes.items())
        return not self.found.evidence.mentions("loose") and (outside < 3 or 2 * outside < len(self.homes))

    @property
    def size(self) -> str:
        if not self.index:
            return "No tree"
        cells = self.index.cells
        if self.index.kind == GRID:
            return plural(len(cells), "cell")
        return f"{plural(len(cells), 'node')}, depth {max(cell.depth for cell in cells)}"

    def oddities(self) -> Iterator[str]:
        stored = self.found.inputs.stored
        if not (self.index and self.index.kind == QUADTREE and self.found.evidence.state.final and stored):
            return
        forms = {one.figures[0].form for one in self.homes}  # A list of operations also has its queries.
        things = [one for one in stored[0].things if one.figures[0].form in forms or not forms]
        if self.is_wrong and not self.homes.keys().isdisjoint(things):
            layers = Counter(self.layer_of(one, True) for one in things)
            yield from (f"{layers[one]:,} {one.name}" for one in (_UNSTORED, SHARED, _OUTSIDE) if layers[one])
        places = Counter(one.bounds[:2] for one in things if one.bounds[:2] == one.bounds[2:])
        for place, count in itertools.islice(places.most_common(), 2):
            if count > 1:
                yield f"{count:,} objects lie at {point_text(place)}"


def _grown(box: Bounds, times: float) -> Bounds:
    across, up = ((box[i + 2] - box[i]) * (times - 1) / 2 for i in (0, 1))
    return box[0] - across, box[1] - up, box[2] + across, box[3] + up
