"""The three scenes of geometry. Each composes the same layers on one plane: the program's index, the input,
the working values, the result and the marks. They differ in what they look for first, and in their roles."""

import re
from collections.abc import Iterator
from dataclasses import replace

from fmdesk.geometry.cells import GRID, TREE_WORDS, Index
from fmdesk.geometry.claims import Claim
from fmdesk.geometry.figures import PATH, POINT, RING
from fmdesk.geometry.schema import sampled
from fmdesk.model.shape import (
    Form,
    Layer,
    Marker,
    Picture,
    Shape,
    Tone,
    corners,
)
from fmdesk.scenes import answers, marks, sides
from fmdesk.scenes.evidence import Evidence
from fmdesk.scenes.given import MOST_SHOWN, InputView
from fmdesk.scenes.outlines import shape_of
from fmdesk.scenes.spatial import Spatial, indexed, spatial
from fmdesk.scenes.spatial_index import IndexView
from fmdesk.values.nodes import ABSENT, Node, Value, same
from fmdesk.values.text import plural

_IN_HAND = Layer("in hand", Tone.FOCUS, width=3, size=25, z=9)
_Y_DOWN = re.compile(
    r"(?i)\by(?:[ -]axis)?(?: is| points| grows| increases| runs| pointing| growing)?[ -]down"
)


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
        return _picture(self.NAME, self.reading(evidence))


class _Quadtree(_Scene):
    NAME, TITLE = "quadtree", "Spatial index"

    def reading(self, evidence: Evidence) -> Spatial:
        return indexed(evidence)

    def fit(self, evidence: Evidence) -> float:
        usual = spatial(evidence)
        if not (usual.search.halves or usual.search.mentions(TREE_WORDS) or usual.index):
            return 0  # There is no tree to be worth a second, readier reading.
        found = indexed(evidence)
        sure = found is usual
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


def _picture(scene: str, found: Spatial) -> Picture:
    evidence, inputs, layers = found.evidence, found.inputs, found.layers()
    is_judged = evidence.state.final and evidence.expected is not ABSENT
    is_wrong = is_judged and not same(evidence.actual, evidence.expected)
    tree = IndexView(found, is_wrong) if scene == QUADTREE_SCENE.NAME else None
    given, index = InputView(found, scene, tree), tree.index if tree else None
    shapes = [*(tree.cells(given.queries) if tree else ()), *given.shapes()]
    if not tree or any(claim.figure and claim.figure.form != POINT for claim in found.expected):
        shapes += answers.claim_shapes("expected", found.expected, scene, inputs)
    for name, claims in layers.items():
        shapes += answers.claim_shapes("working", claims, scene, inputs, name)
    against = found.expected if is_wrong else None
    shapes += answers.claim_shapes("actual", found.actual, scene, inputs, against=against)
    shapes += answers.tours(found)
    faults: list[str] = []
    if is_wrong and shapes:
        # One number is the answer to the query. Several are also about the tree, such as its size.
        is_answer = len(inputs.probes) == 1 and not isinstance(evidence.expected, Node)
        root = (
            index.cells[0].bounds if index and not (index.kind == GRID or index.decode or is_answer) else None
        )
        shapes += marks.differences(found, bool(tree), root, faults)
    working = next(reversed(layers.values()), [])
    shapes += _in_hand(found, index, working) if not evidence.state.final else ()
    if tree:
        caption = "; ".join(filter(None, (tree.size, *faults, *tree.oddities())))
    else:
        caption = sides.caption(evidence, None, *faults) if faults else _summary(found, working)
    notes = [index.note] if index and index.note else []
    if any(len(group.figures) > MOST_SHOWN for group in inputs.groups) and not tree:
        notes.append(f"Only the first {MOST_SHOWN:,} items of a list are drawn.")
    collapsed = evidence.actual is None and scene == RING_SCENE.NAME and found.makes_rings
    y_down = bool(_Y_DOWN.search(evidence.about))
    return Picture(scene, shapes, caption, "collapsed" * collapsed, notes, y_down)


def _in_hand(found: Spatial, index: Index | None, working: list[Claim]) -> Iterator[Shape]:
    held = {value for value in found.evidence.in_hand().values() if isinstance(value, Node)}
    cells = [
        cell for cell in (index.cells if index else ()) if isinstance(cell.node, Node) and cell.node in held
    ]
    for cell in cells[-1:]:
        yield Shape("in_hand", replace(_IN_HAND, fill=0.12), Form.BOX, corners(cell.box))
    for label, figure in found.in_hand(working):
        layer = replace(_IN_HAND, marker=Marker.CIRCLE) if figure.form == POINT else _IN_HAND
        yield shape_of("in_hand", layer, figure, label=label)


def _summary(found: Spatial, working: list[Claim]) -> str:
    chains = [claim.figure for claim in found.actual or working if claim.figure]
    if not chains or any(figure.form not in (RING, PATH) for figure in chains):
        return sides.caption(found.evidence, None)
    points = plural(sum(len(figure.points) for figure in chains), "point")
    return points if len(chains) == 1 else f"{plural(len(chains), chains[0].form)}, {points}"
