"""Finds a quadtree's objects and queries among the arguments."""

from collections.abc import Iterator
from functools import partial

from fmdesk.model.shape import Box, Handle
from fmdesk.scenes.axes import Extent
from fmdesk.scenes.evidence import Evidence, Found
from fmdesk.scenes.figures import Figure, Reading, read_figure, read_figures
from fmdesk.scenes.handles import FigureHandle, SpreadHandle
from fmdesk.scenes.hints import hinted
from fmdesk.scenes.numbers import is_number
from fmdesk.values.nodes import DICT, Node, Value

_QUERY_HINTS = "q query queries range window search probe rect area view"
_WORLD_HINTS = "world bound boundary extent root universe"
_SETTING_HINTS = "cap capacity depth level limit threshold bucket n k"

Given = tuple[Found, list[Figure]]


def given_objects(evidence: Evidence, stored: list[Figure]) -> Given | None:
    """The input that the tree is filled from."""
    boxes = {shape.box for shape in stored}

    def agrees(values: Node, reading: Reading) -> float:
        return 3.0 * any(reading.box(value) in boxes for value in values.items[:4])

    options = [
        (found, figures)
        for found in evidence.inputs(1)
        if isinstance(node := found.value, Node) and (figures := read_figures(node, partial(agrees, node)))
    ]
    return max(
        options,
        key=lambda option: (
            sum(shape.box in boxes for shape in option[1]),
            not hinted(option[0].name, _QUERY_HINTS + " " + _WORLD_HINTS),
            len(option[1]),
        ),
        default=None,
    )


def find_queries(
    evidence: Evidence, world: Box | None, given: Given | None
) -> Iterator[tuple[Found, Figure]]:
    held = given[0].path if given else ()
    taken = [held] if held else []
    singles = [found for found in evidence.inputs(2) if isinstance(found.value, Node)]

    def spells_world(value: Value, reading: Reading) -> float:
        return 5.0 * (reading.box(value) == world)

    # A query is most likely spelled the way the world is, or else the way the objects are.
    worlds = [
        read_figure(found.value, partial(spells_world, found.value))
        for found in singles[:12]
        if found.path[: len(held)] != held or not held
    ]
    models = [shape for shape in worlds if shape and shape.box == world] + (given[1][:1] if given else [])
    usual = next((s.reading.x.extent for s in models if isinstance(s.reading.x.first[-1], int)), None)

    def likely(name: str, reading: Reading) -> float:
        extent = Extent.START_SIZE if name.partition("[")[0] in evidence.code.sized else usual
        return 0.6 * (reading.x.extent is extent)

    asked = False
    for found in singles:
        if any(found.path[: len(path)] == path or path[: len(found.path)] == found.path for path in taken):
            continue
        if shape := read_figure(found.value, partial(likely, found.name)):
            taken.append(found.path)
            is_world = shape.box == world or hinted(found.name, _WORLD_HINTS)
            if hinted(found.name, _QUERY_HINTS) or not (is_world or shape.reading.is_point):
                asked = True
                yield found, shape
    loose = [
        part for part in evidence.arguments if is_number(part.value) and not hinted(part.name, _SETTING_HINTS)
    ][-4:]
    if len(loose) == 4 and not asked:
        record = Node(-1, DICT, DICT).fill([part.value for part in loose], [part.name for part in loose])
        shape = read_figure(record)
        if shape and shape.box != world and not shape.reading.is_point:
            yield Found(", ".join(part.name for part in loose), record), shape


def query_handle(found: Found, query: Figure) -> Handle:
    return (
        FigureHandle(found.path, query.reading, listed=False) if found.path else SpreadHandle(query.reading)
    )
