"""The three scenes of geometry. Each composes the same layers on one plane: the program's index, the input,
the working values, the result and the marks. They differ in what they look for first, and in their roles."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from fmdesk.geometry.cells import GRID, QUADTREE, Cell, Index
from fmdesk.geometry.figures import BOX, CIRCLE, PATH, POINT, RING, Bounds, Figure, contains, overlaps
from fmdesk.geometry.names import QUERY_WORDS, WORLD_WORDS, hinted
from fmdesk.geometry.numbers import is_number, label_text, point_text, real
from fmdesk.geometry.references import Thing
from fmdesk.geometry.results import Claim
from fmdesk.geometry.schema import EACH, sampled, untagged
from fmdesk.geometry.survey import Group
from fmdesk.model.cancellation import cancellable
from fmdesk.model.shape import (
    Anchor,
    Form,
    Handle,
    Layer,
    Marker,
    Origin,
    Picture,
    Shape,
    Stroke,
    Tone,
    corners,
)
from fmdesk.scenes import marks, sides
from fmdesk.scenes.evidence import Evidence
from fmdesk.scenes.handles import FigureHandle, RingHandle
from fmdesk.scenes.outlines import blemishes, guides, shape_of, start_of
from fmdesk.scenes.spatial import Spatial, indexed, spatial
from fmdesk.values.nodes import ABSENT, Node, Value, same
from fmdesk.values.plain import to_json
from fmdesk.values.text import plural

_NODE = Layer("nodes", Tone.VERSION, anchor=Anchor.CORNER, z=1)
_INNER_NODE = Layer("nodes", Tone.VERSION, anchor=Anchor.CENTRE, z=2)
_IMPLIED_NODE = Layer("empty cells", Tone.FAINT, z=0)
_LOOSE = Layer("loose bounds", Tone.VERSION, Stroke.DOTTED, opacity=0.45, z=0)
_HIT = Layer("hit by query", Tone.QUERY, Stroke.NONE, fill=0.09)
_QUERY = Layer("query", Tone.QUERY, Stroke.DASHED, 2, fill=0.07, z=4)
_WORLD = Layer("world", Tone.MUTED, Stroke.DASHED, z=0)
_INPUT = Layer("input", Tone.MUTED, fill=0.08, z=2)
_OBJECT = Layer("objects", Tone.INK, fill=0.16, z=6)
_STRADDLER = Layer("straddlers", Tone.INK, Stroke.DOTTED, 2, fill=0.04, z=6)
_STRANDED = Layer("left in an inner node", Tone.INK, Stroke.DASHED, marker=Marker.SQUARE, size=13, z=6)
_WAITING = Layer("not stored yet", Tone.MUTED, Stroke.DOTTED, opacity=0.7, z=5)
_UNSTORED = Layer("in no node", Tone.DIFFERS, Stroke.DOTTED, marker=Marker.DIAMOND, size=15, z=7)
_SHARED = Layer("in several nodes", Tone.DIFFERS, fill=0.2, marker=Marker.SQUARE, size=13, z=7)
_OUTSIDE = Layer("not inside its node", Tone.DIFFERS, Stroke.DASHED, 2, fill=0.1, z=7)
_STRAY = Layer("not inside its parent", Tone.DIFFERS, Stroke.DASHED, 2, z=3)
_IN_HAND = Layer("in hand", Tone.FOCUS, width=3, size=25, z=9)
_MOST_SHOWN, _MOST_NUMBERED = 20_000, 60


class _Scene:
    NAME = TITLE = ""

    def reading(self, evidence: Evidence) -> Spatial:
        """The usual reading if it has what this scene is for, and otherwise one that insists on it."""
        raise NotImplementedError

    def variables(self, evidence: Evidence) -> list[str]:
        found = self.reading(evidence)
        trees = [index.name for index in found.indexes] if self is QUADTREE_SCENE else []
        return list(dict.fromkeys([*trees, *found.drawable()]))

    def draw(self, evidence: Evidence) -> Picture:
        return _Composer(self.NAME, self.reading(evidence)).picture()


class _Quadtree(_Scene):
    NAME, TITLE = "quadtree", "Spatial index"

    def reading(self, evidence: Evidence) -> Spatial:
        return indexed(evidence)

    def fit(self, evidence: Evidence) -> float:
        found = indexed(evidence)
        sure = found is spatial(evidence)
        # Only halving is evidence enough by itself. The other kinds lean on the input's figures.
        return max((one.sureness for one in found.indexes if sure or (one.layout or one.note)), default=0)


class _Rings(_Scene):
    NAME, TITLE = "ring", "Rings and paths"

    def reading(self, evidence: Evidence) -> Spatial:
        return spatial(evidence) if _has_chains(spatial(evidence)) else spatial(evidence, RING)

    def fit(self, evidence: Evidence) -> float:
        return _sureness(spatial(evidence)) * _has_chains(spatial(evidence))


class _Plane(_Scene):
    NAME, TITLE = "plane", "Points and figures"

    def reading(self, evidence: Evidence) -> Spatial:
        usual = spatial(evidence)
        return usual if _sureness(usual) and not _has_chains(usual) else spatial(evidence, POINT)

    def fit(self, evidence: Evidence) -> float:
        return _sureness(spatial(evidence)) * (not _has_chains(spatial(evidence)))


QUADTREE_SCENE, RING_SCENE, PLANE_SCENE = _Quadtree(), _Rings(), _Plane()


def _has_chains(found: Spatial) -> bool:
    return any(one.layout.is_chain for one in found.plan.readings or found.meaning.plan.readings)


def _sureness(found: Spatial) -> float:
    if found.ending:
        return _sureness(found.ending)
    if not found.plan.readings:
        added = found.stated and any(found.layers().values())
        return 0.91 if added else 0.6 * bool(found.meaning.plan.readings)
    if found.stated:
        return 0.91
    # A start and a goal beside a maze are not what the input is about.
    root = sampled(found.inputs.root, 40)
    drawn = sum(
        _size(sampled(one.value, 40)) if one.path else 4
        for group in found.inputs.groups
        for one in group.figures[:40]
    )
    figures = [figure for group in found.inputs.groups for figure in group.figures[:9]]
    places = all(
        one.form == POINT and not one.heading and set(map(type, one.points[0])) == {int} for one in figures
    )
    lone = places and not any(group.is_listed for group in found.inputs.groups)
    return 0.25 if lone and drawn < 0.35 * _size(root) else 0.9


def _size(value: Value, depth: int = 6) -> int:
    if isinstance(value, Node):
        return sum(_size(item, depth - 1) for item in value.items) if depth else 0
    return min(len(value), 8) if isinstance(value, str) else 1


class _Composer:
    def __init__(self, scene: str, found: Spatial) -> None:
        self.scene, self.found, self.evidence, self.inputs = scene, found, found.evidence, found.inputs
        self.is_tree = scene == QUADTREE_SCENE.NAME
        self.index = found.index if self.is_tree else None
        self.homes: dict[Thing, list[tuple[Cell, Value]]] = {}
        self.notes = [self.index.note] if self.index and self.index.note else []
        evidence = self.evidence
        self.is_wrong = evidence.state.final and evidence.expected is not ABSENT
        self.is_wrong &= self.is_wrong and not same(evidence.actual, evidence.expected)

    def picture(self) -> Picture:
        found, evidence = self.found, self.evidence
        shapes = list(self._cells(self.index)) if self.index else []
        layers = found.layers()
        for group in self.inputs.groups:
            shapes += self._group(group)
        if not self.is_tree or any(claim.figure and claim.figure.form != POINT for claim in found.expected):
            shapes += marks.claim_shapes("expected", found.expected, self.scene, self.inputs)
        for name, claims in layers.items():
            shapes += marks.claim_shapes("working", claims, self.scene, self.inputs, name)
        against = found.expected if self.is_wrong else None
        shapes += marks.claim_shapes("actual", found.actual, self.scene, self.inputs, against=against)
        shapes += marks.tours(found)
        faults: list[str] = []
        if self.is_wrong and shapes:
            anchor = (
                self.index.cells[0].bounds
                if self.index and self.index.kind != GRID and not self.index.decode
                else None
            )
            shapes += marks.differences(found, self.is_tree, anchor, faults)
        working = next(reversed(layers.values()), [])
        hand = [cell for cell in self.index.cells if self._is_in_hand(cell)][-1:] if self.index else []
        shapes += [
            Shape("in_hand", replace(_IN_HAND, fill=0.12), Form.BOX, corners(cell.box)) for cell in hand
        ]
        for label, figure in found.in_hand(working) if not evidence.state.final else ():
            layer = replace(_IN_HAND, marker=Marker.CIRCLE) if figure.form == POINT else _IN_HAND
            shapes.append(shape_of("in_hand", layer, figure, label=label))
        collapsed = evidence.actual is None and self.scene == RING_SCENE.NAME and found.makes_rings
        caption = self._caption(faults, layers)
        return Picture(self.scene, shapes, caption, "collapsed" * collapsed, list(dict.fromkeys(self.notes)))

    def _is_in_hand(self, cell: Cell) -> bool:
        return isinstance(cell.node, Node) and any(cell.node is one for one in self._hand)

    @property
    def _hand(self) -> Sequence[Value]:
        return self.evidence.once(_values_in_hand)

    # The index

    def _cells(self, index: Index) -> Iterator[Shape]:
        held = [(cell, item) for cell in index.cells for item in cell.held]
        for home, thing in zip(held, self.inputs.resolve([item for _, item in held]), strict=True):
            if thing:
                self.homes.setdefault(thing, []).append(home)
        queries = [
            one.bounds for group in self.inputs.groups if self._is_query(group) for one in group.figures[:20]
        ]
        yield from (Shape("implied", _IMPLIED_NODE, Form.BOX, corners(box)) for box in index.guides)
        looseness = self._looseness() if index.kind == QUADTREE else 0
        for cell in cancellable(index.cells):
            count, hit = len(cell.held), any(overlaps(cell.bounds, query) for query in queries)
            name = f"Node at depth {cell.depth}" if cell.key is ABSENT else f"Cell {label_text(cell.key)}"
            yield Shape(
                "node",
                _NODE if cell.is_leaf else _INNER_NODE,
                Form.BOX,
                corners(cell.box),
                str(count) if (count or cell.is_leaf) and held and index.kind in (QUADTREE, GRID) else "",
                f"{name}, holding {plural(count, 'object')}" + (", hit by the query" if hit else ""),
                cell.node,
                key=("node", cell.box),
                facts={"depth": cell.depth, "holds": count, "leaf": cell.is_leaf, "hit": hit},
                origin=Origin.STATE,
                why=f"{index.name} is read as an index, since {index.why}",
            )
            if self.is_wrong and cell.parent and not contains(cell.parent.bounds, cell.bounds):
                yield Shape(
                    "stray", _STRAY, Form.BOX, corners(cell.box), detail="It sticks out of a node above it"
                )
            if hit and cell.is_leaf:
                yield Shape("hit", _HIT, Form.BOX, corners(cell.box))
            if looseness and count and cell.depth:
                yield Shape("loose", _LOOSE, Form.BOX, corners(_grown(cell.bounds, looseness)))
        if not self.inputs.stored:
            for cell in index.cells:  # The program may make its objects itself.
                for claim in (
                    self.found.read(Node(-1, "list", "list").fill(cell.held), "auto") if cell.held else ()
                ):
                    if claim.figure and overlaps(claim.figure.bounds, cell.bounds):
                        yield shape_of("object", _OBJECT, claim.figure, origin=Origin.STATE, as_box=True)

    def _looseness(self) -> float:
        """By how much a loose quadtree widens its cells, if the case says."""
        named = [value for name, value in self.evidence.state.variables() if hinted(name, "loose looseness")]
        stated = self.evidence.about.lower().partition("looseness")[2].strip(" =:").split()[:1]
        numbers = [real(one) for one in named if is_number(one)]
        numbers += [
            float(text) for word in stated if (text := word.rstrip(",.;")).replace(".", "", 1).isdecimal()
        ]
        return next((number for number in numbers if 1 < number <= 4), 0)

    # The input

    def _is_query(self, group: Group) -> bool:
        if self._is_world(group):
            return False
        if group in self.inputs.probes or (self.is_tree and not group.is_listed):
            return True
        others = len(self.inputs.groups) > 1 and group.is_listed
        return others and hinted(f"{group.name} {group.tag}", QUERY_WORDS)

    def _is_world(self, group: Group) -> bool:
        if (
            group.is_listed
            or not group.figures
            or group.figures[0].form != BOX
            or len(self.inputs.groups) < 2
        ):
            return False
        index = self.found.ending.index if self.found.ending and self.is_tree else self.index
        is_root = bool(index and index.kind == QUADTREE and index.cells[0].bounds == group.figures[0].bounds)
        return not hinted(group.name, QUERY_WORDS) and (is_root or hinted(group.name, WORLD_WORDS))

    def _group(self, group: Group) -> Iterator[Shape]:
        layout, is_query = group.reading.layout, self._is_query(group)
        form = "capsule" if layout.radius and layout.form != CIRCLE else layout.form
        why = (
            f"{group.name} is read as {form if form != BOX else 'box'}{'es' if form == BOX else 's'}"
            if group.is_listed
            else f"{group.name} is read as a {form}"
        )
        why += f", since {group.reading.why}" if group.reading.why else ""
        if self.is_tree and group.is_listed and not is_query:
            yield from self._objects(group, why)
            return
        role, layer = "input", _input_layer(layout.form, self._layer_name(group), self._rank(group))
        if self._is_world(group):
            role, layer = "world" if self.is_tree else role, _WORLD
        elif is_query:
            role = (
                "query"
                if self.is_tree
                else "probe"
                if self.scene == "ring" and layout.form == POINT
                else role
            )
            layer = _query_layer(layout.form, "query" if self.is_tree else group.name)
        if len(group.figures) > _MOST_SHOWN:
            self.notes.append(f"Only the first {_MOST_SHOWN:,} items of a list are drawn.")
        things = self._things(group)
        counts = Counter(one.points[0] for one in group.figures if one.form == POINT)
        referred = {
            thing
            for claim in (*self.found.expected, *self.found.actual)
            for thing in (claim.owner, *claim.things)
        }
        numbered = len(group.figures) <= _MOST_NUMBERED and not referred.isdisjoint(things)
        meshes = [one for one in self.inputs.groups if one.reading.table == group.reading.pattern[:-1] != ()]
        used = {point for mesh in meshes for figure in mesh.figures for point in figure.points}
        for figure, thing in zip(group.figures[:_MOST_SHOWN], things, strict=False):
            label = thing.name if figure.ident is not ABSENT or numbered else ""
            if not group.is_listed:
                label = (
                    "query"
                    if role == "query"
                    else ""
                    if len(self.inputs.groups) < 2 or layout.is_chain
                    else _short(group.name)
                )
            if figure.form == POINT and (count := counts.pop(figure.points[0], 0)) > 1:
                label = f"{label} ×{count}".strip()
            yield shape_of(
                role,
                layer if not (layer.numbered and label) else replace(layer, numbered=False),
                figure,
                label=label if figure is thing.figures[0] else "",
                detail=group.name if not group.is_listed else f"{group.name}: {thing.name}",
                handle=self._handle(group, figure),
                # A vertex that no face or edge uses is no part of a figure.
                origin=Origin.GUIDE if meshes and figure.points[0] not in used else Origin.INPUT,
                why=why,
                as_box=role == "query",
            )
            yield from guides(figure, layer, self.inputs, self.evidence.mentions("ray"))
            if layout.is_chain and not group.reading.table and len(group.figures) <= 200:
                yield from blemishes("input", figure)
                if figure.form == RING and self.found.makes_rings and figure.points[0] not in self._starts:
                    yield start_of("input", figure, layer)

    @property
    def _starts(self) -> list[object]:
        return [claim.figure.points[0] for claim in self.found.actual[:200] if claim.figure]

    def _things(self, group: Group) -> list[Thing]:
        table, steps = self.inputs.tables[group.name], untagged(group.reading.pattern)
        if not group.is_listed:
            return table.things * len(group.figures)
        return [table.by["position"][one.path[steps.index(EACH)]] for one in group.figures]

    def _layer_name(self, group: Group) -> str:
        plain = {
            one.name for one in self.inputs.groups if not self._is_query(one) and not self._is_world(one)
        }
        return "input" if len(plain) < 2 else _short(group.name)

    def _rank(self, group: Group) -> int:
        return (
            list(dict.fromkeys(one.name for one in self.inputs.groups if not self._is_query(one))).index(
                group.name
            )
            if not self._is_query(group)
            else 0
        )

    def _handle(self, group: Group, figure: Figure) -> Handle:
        reading, spellings = group.reading, self.found.plan.spellings
        if reading.layout.is_chain:
            return RingHandle(figure.path, reading.layout, spellings, reading if reading.table else None)
        return FigureHandle(figure.path, reading.layout, spellings, untagged(reading.pattern)[-1:] == (EACH,))

    def _objects(self, group: Group, why: str) -> Iterator[Shape]:
        things = self._things(group)
        is_stored = not self.homes.keys().isdisjoint(things)
        counts = Counter(one.points[0] for one in group.figures if one.form == POINT)
        for figure, thing in zip(cancellable(group.figures), things, strict=True):
            homes = self.homes.get(thing, [])
            layer = self._object_layer(thing, [cell for cell, _ in homes], is_stored)
            held = homes[0][1] if homes else ABSENT
            ident = held if figure.ident is ABSENT and not isinstance(held, Node) else figure.ident
            label = thing.name if ident is not ABSENT or self._refers else ""
            if figure.form == POINT and (count := counts.pop(figure.points[0], 0)) > 1:
                label += f" ×{count} here"
            label += f" ×{len(homes)}" if layer is _SHARED else ""
            where = f", in {plural(len(homes), 'node')}" if homes else ", in no node" * is_stored
            yield shape_of(
                "object",
                layer,
                figure._replace(value=held) if isinstance(held, Node) else figure,
                label=label.strip(),
                detail=f"Object {thing.name}{where}",
                key=("object", group.name, thing.ident),
                lights=tuple(("node", cell.box) for cell, _ in homes),
                facts={"id": to_json(ident), "straddles": layer is _STRADDLER, "nodes": len(homes)},
                handle=self._handle(group, figure),
                origin=Origin.INPUT,
                why=why,
                as_box=True,
            )
            if figure.heading or (figure.radius and figure.form == PATH):
                yield from guides(figure, layer, self.inputs, False)

    @property
    def _refers(self) -> bool:
        return any(
            claim.things or claim.owner for claim in (*self.found.expected[:9], *self.found.actual[:9])
        )

    def _object_layer(self, thing: Thing, homes: list[Cell], is_stored: bool) -> Layer:
        index = self.index
        if not homes and not self.evidence.state.final:
            return _WAITING if not index or index.kind in (QUADTREE, GRID) else _OBJECT
        if not index or index.kind != QUADTREE or not is_stored:
            return _OBJECT
        if len(homes) != 1:
            # Many trees keep a box in every leaf that it touches, and that is no fault.
            spread = homes and not any(contains(cell.bounds, thing.bounds) for cell in homes)
            return _OBJECT if spread or not self.is_wrong else _SHARED if homes else _UNSTORED
        if (
            self.is_wrong
            and not contains(homes[0].bounds, thing.bounds)
            and not self.evidence.mentions("loose")
        ):
            return _OUTSIDE
        if homes[0].is_leaf:
            return _OBJECT
        box, node = thing.bounds, homes[0].bounds
        return (
            _STRADDLER
            if any(box[i] <= (node[i] + node[i + 2]) / 2 <= box[i + 2] for i in (0, 1))
            else _STRANDED
        )

    # Words

    def _caption(self, faults: list[str], layers: dict[str, list[Claim]]) -> str:
        evidence = self.evidence
        if self.is_tree:
            return "; ".join(filter(None, (self._size_of_index(), *faults, *self._oddities())))
        if faults:
            return sides.caption(evidence, None, *faults)
        chains = [
            claim.figure for claim in self.found.actual or next(reversed(layers.values()), []) if claim.figure
        ]
        if chains and all(figure.form in (RING, PATH) for figure in chains):
            points = plural(sum(len(figure.points) for figure in chains), "point")
            return points if len(chains) == 1 else f"{plural(len(chains), chains[0].form)}, {points}"
        return sides.caption(evidence, None)

    def _size_of_index(self) -> str:
        if not self.index:
            return "No tree"
        cells = self.index.cells
        if self.index.kind == GRID:
            return plural(len(cells), "cell")
        return f"{plural(len(cells), 'node')}, depth {max(cell.depth for cell in cells)}"

    def _oddities(self) -> Iterator[str]:
        if not (
            self.index and self.index.kind == QUADTREE and self.evidence.state.final and self.inputs.stored
        ):
            return
        things = self.inputs.stored[0].things
        if self.is_wrong and self.homes:
            layers = Counter(
                self._object_layer(one, [cell for cell, _ in self.homes.get(one, ())], True) for one in things
            )
            yield from (
                f"{layers[layer]:,} {layer.name}" for layer in (_UNSTORED, _SHARED, _OUTSIDE) if layers[layer]
            )
        places = Counter(one.bounds[:2] for one in things if one.bounds[:2] == one.bounds[2:])
        for place, count in itertools.islice(places.most_common(), 2):
            if count > 1:
                yield f"{count:,} objects lie at {point_text(place)}"


def _values_in_hand(evidence: Evidence) -> list[Value]:
    return [value for value in evidence.in_hand().values() if isinstance(value, Node)]


def _short(name: str) -> str:
    """`x['walls']` as `walls`."""
    return name.replace("'", "").rstrip("]").rpartition("[")[2] if "'" in name else name


def _grown(box: Bounds, times: float) -> Bounds:
    across, up = ((box[i + 2] - box[i]) * (times - 1) / 2 for i in (0, 1))
    return box[0] - across, box[1] - up, box[2] + across, box[3] + up


@lru_cache(maxsize=256)
def _input_layer(form: str, name: str, rank: int) -> Layer:
    """A second list is darker, and dashed or square, so that colour is not all that tells them apart."""
    layer = replace(_INPUT, name=name, tone=Tone.INK if rank % 2 else Tone.MUTED)
    if form == POINT:
        return replace(layer, marker=Marker.SQUARE if rank % 2 else Marker.DOT, size=6, z=3)
    layer = replace(layer, stroke=Stroke.DASHED) if rank % 2 else layer
    if form in (BOX, CIRCLE):
        return layer
    chain = form in (RING, PATH)
    return replace(
        layer,
        fill=0.05 * (form == RING),
        width=1 + 0.5 * (not chain),
        marker=Marker.DOT,
        size=5,
        numbered=chain,
    )


@lru_cache(maxsize=256)
def _query_layer(form: str, name: str) -> Layer:
    layer = replace(_QUERY, name=_short(name))
    if form == POINT:
        return replace(layer, stroke=Stroke.SOLID, marker=Marker.DIAMOND, size=13, z=8)
    return layer if form in (BOX, CIRCLE) else replace(layer, fill=0, marker=Marker.DOT, size=6)
