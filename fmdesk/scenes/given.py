"""Draws the figures of the input, each with a handle to drag it by."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache

from fmdesk.geometry.cells import QUADTREE
from fmdesk.geometry.figures import BOX, CIRCLE, PATH, POINT, RING, Bounds, Figure
from fmdesk.geometry.names import QUERY_WORDS, WORLD_WORDS, hinted
from fmdesk.geometry.numbers import is_number
from fmdesk.geometry.references import POSITION, Thing
from fmdesk.geometry.schema import EACH, untagged
from fmdesk.geometry.survey import Group
from fmdesk.model.cancellation import cancellable
from fmdesk.model.shape import Form, Handle, Layer, Marker, Origin, Shape, Stroke, Tone
from fmdesk.scenes.handles import FigureHandle, RingHandle
from fmdesk.scenes.outlines import blemishes, guides, shape_of, start_of
from fmdesk.scenes.spatial import Spatial
from fmdesk.scenes.spatial_index import SHARED, STRADDLER, IndexView
from fmdesk.values.nodes import ABSENT, Node
from fmdesk.values.plain import to_json
from fmdesk.values.text import plural

_QUERY = Layer("query", Tone.QUERY, Stroke.DASHED, 2, fill=0.07, z=4)
_WORLD = Layer("world", Tone.MUTED, Stroke.DASHED, z=0)
_INPUT = Layer("input", Tone.MUTED, fill=0.08, z=2)
MOST_SHOWN = 20_000
_MOST_NUMBERED = 60


class InputView:
    """`tree` is there in the scene of an index, where a list's things are drawn as it holds them."""

    def __init__(self, found: Spatial, scene: str, tree: IndexView | None) -> None:
        self.found, self.inputs, self.scene, self.tree = found, found.inputs, scene, tree

    def shapes(self) -> Iterator[Shape]:
        for group in self.inputs.groups:
            if self.tree and group.is_listed and not self._is_query(group):
                yield from self._objects(group, self.tree)
            else:
                yield from self._group(group)
        yield from self._sight_lines()
        if self._reach:
            name, circle = self._reach
            layer = replace(_QUERY, name=name, stroke=Stroke.DOTTED, width=1, fill=0.04)
            yield shape_of("reach", layer, circle, detail=f"Within {name} of {self.inputs.probes[0].name}")

    @property
    def queries(self) -> list[Bounds]:
        if self._reach:
            return [self._reach[1].bounds]
        return [
            one.bounds for group in filter(self._is_query, self.inputs.groups) for one in group.figures[:20]
        ]

    def _is_query(self, group: Group) -> bool:
        if self._is_world(group):
            return False
        if not group.is_listed:
            return bool(self.tree) or group in self.inputs.probes
        return len(self.inputs.groups) > 1 and hinted(f"{group.name} {group.tag}", QUERY_WORDS)

    def _is_world(self, group: Group) -> bool:
        is_one_box = not group.is_listed and group.figures and group.figures[0].form == BOX
        if not is_one_box or len(self.inputs.groups) < 2 or hinted(group.name, QUERY_WORDS):
            return False
        index = (self.found.ending or self.found).index if self.tree else None
        is_root = bool(index and index.kind == QUADTREE and index.cells[0].bounds == group.figures[0].bounds)
        return is_root or hinted(group.name, WORLD_WORDS)

    def _look(self, group: Group) -> tuple[str, Layer]:
        """Its role and its layer."""
        layout = group.reading.layout
        if self._is_world(group):
            return "world" if self.tree else "input", _WORLD
        if self._is_query(group):
            role = (
                "query" if self.tree else "probe" if (self.scene, layout.form) == (RING, POINT) else "input"
            )
            return role, _query_layer(layout.form, "query" if self.tree else _short(group.name))
        others = (one for one in self.inputs.groups if not self._is_query(one) and not self._is_world(one))
        names = list(dict.fromkeys(one.name for one in others))
        layer = _input_layer(
            layout.form, _short(group.name) if names[1:] else "input", names.index(group.name)
        )
        # A mesh's vertices go by their places in its table, and not in each face.
        return "input", replace(layer, numbered=False) if group.reading.table else layer

    def _group(self, group: Group) -> Iterator[Shape]:
        (role, layer), layout, groups = self._look(group), group.reading.layout, self.inputs.groups
        things, why = self._things(group), _why(group)
        counts = Counter(one.points[0] for one in group.figures if one.form == POINT)
        numbered = len(group.figures) <= _MOST_NUMBERED and not self._referred.isdisjoint(things)
        meshes = [one for one in groups if one.reading.table == group.reading.pattern[:-1] != ()]
        used = {point for mesh in meshes for figure in mesh.figures for point in figure.points}
        for figure, thing in zip(group.figures[:MOST_SHOWN], things, strict=False):
            if group.is_listed:
                label = thing.name if figure.ident is not ABSENT or numbered else ""
            elif role == "query" and len(self.inputs.probes) < 2:
                label = role
            else:
                label = "" if len(groups) < 2 or layout.is_chain else _short(group.name)
            if figure.form == POINT and (count := counts.pop(figure.points[0], 0)) > 1:
                label = f"{label} ×{count}".strip()
            yield shape_of(
                role,
                replace(layer, numbered=False) if layer.numbered and label else layer,
                figure,
                label=label if figure is thing.figures[0] else "",
                detail=f"{group.name}: {thing.name}" if group.is_listed else group.name,
                handle=self._handle(group, figure),
                # A vertex that no face or edge uses is no part of a figure.
                origin=Origin.GUIDE if meshes and figure.points[0] not in used else Origin.INPUT,
                why=why,
                as_box=role == "query",
            )
            yield from guides(figure, layer, self.inputs, self.found.evidence.mentions("ray"))
            if layout.is_chain and not group.reading.table and len(group.figures) <= 200:
                yield from blemishes("input", figure)
                if figure.form == RING and self.found.makes_rings and figure.points[0] not in self._starts:
                    yield start_of("input", figure, layer)

    def _objects(self, group: Group, tree: IndexView) -> Iterator[Shape]:
        things, why = self._things(group), _why(group)
        is_stored = not tree.homes.keys().isdisjoint(things)
        counts = Counter(one.points[0] for one in group.figures if one.form == POINT)
        for figure, thing in zip(cancellable(group.figures), things, strict=True):
            homes, layer = tree.homes.get(thing, []), tree.layer_of(thing, is_stored)
            held = homes[0][1] if homes else ABSENT
            ident = held if figure.ident is ABSENT and not isinstance(held, Node) else figure.ident
            label = thing.name if ident is not ABSENT or self._referred else ""
            if figure.form == POINT and (count := counts.pop(figure.points[0], 0)) > 1:
                label += f" ×{count} here"
            label += f" ×{len(homes)}" if layer is SHARED else ""
            where = f", in {plural(len(homes), 'node')}" if homes else ", in no node" * is_stored
            yield shape_of(
                "object",
                layer,
                figure._replace(value=held) if isinstance(held, Node) else figure,
                label=label.strip(),
                detail=f"Object {thing.name}{where}",
                key=("object", group.name, thing.ident),
                lights=tuple(("node", cell.box) for cell, _ in homes),
                facts={"id": to_json(ident), "straddles": layer is STRADDLER, "nodes": len(homes)},
                handle=self._handle(group, figure),
                origin=Origin.INPUT,
                why=why,
                as_box=True,
            )
            if figure.heading or (figure.radius and figure.form == PATH):
                yield from guides(figure, layer, self.inputs, False)

    def _sight_lines(self) -> Iterator[Shape]:
        """Between two lone points, where the contract speaks of a line from one to the other."""
        points = [one for one in self.inputs.probes[:4] if one.figures[0].form == POINT]
        for start, end in itertools.permutations(points, 2):
            first, last = (re.escape(_short(one.name)) for one in (start, end))
            if re.search(rf"\b(line|ray|segment|shot) from {first} to {last}\b", self.found.survey.contract):
                ends = [start.figures[0].points[0], end.figures[0].points[0]]
                yield Shape("ray", _query_layer(PATH, "query" if self.tree else first), Form.PATH, ends)

    @cached_property
    def _reach(self) -> tuple[str, Figure] | None:
        """Round a lone point, a distance that is given beside it and that things are tested against."""
        probes, usage, given = self.inputs.probes, self.found.survey.usage, self.found.evidence.arguments
        if len(probes) != 1 or probes[0].figures[0].form != POINT:
            return None
        radii = [one for one in given if is_number(one.value) and usage.has("radius", (one.name,))]
        if len(radii) != 1 or probes[0].figures[0].heading:
            return None
        return radii[0].name, Figure(CIRCLE, probes[0].figures[0].points, radii[0].value)  # type: ignore[arg-type]

    @cached_property
    def _referred(self) -> set[Thing]:
        claims = (*self.found.expected, *self.found.actual)
        return {thing for claim in claims for thing in (claim.owner, *claim.things) if thing}

    @cached_property
    def _starts(self) -> list[object]:
        return [claim.figure.points[0] for claim in self.found.actual[:200] if claim.figure]

    def _things(self, group: Group) -> list[Thing]:
        table, steps = self.inputs.tables[group.name], untagged(group.reading.pattern)
        if not group.is_listed:
            return table.things * len(group.figures)
        return [table.by[POSITION][one.path[steps.index(EACH)]] for one in group.figures]

    def _handle(self, group: Group, figure: Figure) -> Handle:
        reading, spellings = group.reading, self.found.plan.spellings
        if reading.layout.is_chain:
            return RingHandle(figure.path, reading.layout, spellings, reading if reading.table else None)
        return FigureHandle(figure.path, reading.layout, spellings, untagged(reading.pattern)[-1:] == (EACH,))


def _why(group: Group) -> str:
    layout = group.reading.layout
    form = "capsule" if layout.radius and layout.form != CIRCLE else layout.form
    what = f"a {form}" if not group.is_listed else "boxes" if form == BOX else f"{form}s"
    return f"{group.name} is read as {what}, since {group.reading.why or 'it lies beside other figures'}"


def _short(name: str) -> str:
    """`x['walls']` as `walls`."""
    return name.replace("'", "").rstrip("]").rpartition("[")[2] if "'" in name else name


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
    layer = replace(_QUERY, name=name)
    if form == POINT:
        return replace(layer, stroke=Stroke.SOLID, marker=Marker.DIAMOND, size=13, z=8)
    return layer if form in (BOX, CIRCLE) else replace(layer, fill=0, marker=Marker.DOT, size=6)
