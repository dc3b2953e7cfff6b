"""Which shape is under the pointer, and what to say about it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fmdesk.gui.canvas.batch import Batch, Floats, View
from fmdesk.model.shape import Form, Shape
from fmdesk.values.nodes import ABSENT
from fmdesk.values.text import value_text

REACH = 7


class Hit(NamedTuple):
    shape: Shape
    vertex: int | None
    """The point that is within reach, if one is."""
    size: float


def hits(every: Sequence[Batch], view: View, pointer: Floats) -> list[Hit]:
    """The likeliest first: points, then lines, then boxes from small to large."""
    found = [hit for batch in reversed(every) if batch.described for hit in _batch_hits(batch, view, pointer)]
    return sorted(found, key=lambda hit: hit.size)


def describe(hit: Hit, axes: bool) -> str:
    shape = hit.shape
    lines = [shape.detail or shape.label]
    if axes and shape.facts and "radius" in shape.facts:
        x, y, radius = map(value_text, (*shape.facts["center"], shape.facts["radius"]))
        lines.append(f"Centre ({x}, {y}), radius {radius}")
    elif axes and shape.form in (Form.BOX, Form.OVAL):
        lines.append(" to ".join(dict.fromkeys(_exact(shape, vertex) for vertex in (0, 1))))
    elif axes and hit.vertex is not None:
        lines.append(("" if len(shape.points) == 1 else f"Point {hit.vertex}: ") + _exact(shape, hit.vertex))
    if shape.value is not ABSENT and (hit.vertex is None or len(shape.points) <= 2):
        lines.append(value_text(shape.value, 240))
    return "\n".join(dict.fromkeys(filter(None, (*lines, shape.why))))


def _exact(shape: Shape, vertex: int) -> str:
    return "({}, {})".format(*map(value_text, shape.points[vertex]))


def _batch_hits(batch: Batch, view: View, pointer: Floats) -> list[Hit]:
    if batch.is_boxes:
        low, high = batch.boxes(view)
        slack = np.where(high - low < 2 * REACH, REACH, 2)
        inside = np.flatnonzero(((pointer >= low - slack) & (pointer <= high + slack)).all(axis=1))
        areas = (high - low + 1)[inside].prod(axis=1)
        smallest = np.argsort(areas, kind="stable")[:3]
        return [Hit(batch.shape_at(2 * inside[i]), None, 2 + float(areas[i])) for i in smallest]
    pixels = view.pixels(batch.points)
    distances = np.hypot(*(pixels - pointer).T)
    nearest = int(distances.argmin())
    if distances[nearest] <= REACH + 2:
        return [Hit(batch.shape_at(nearest), int(batch.vertices[nearest]), float(distances[nearest]) / 10)]
    if batch.form is Form.MARK or len(pixels) < 2:
        return []
    along = pixels[1:] - pixels[:-1]
    share = ((pointer - pixels[:-1]) * along).sum(axis=1) / np.maximum((along * along).sum(axis=1), 1e-9)
    distances = np.hypot(*(pixels[:-1] + np.clip(share, 0, 1)[:, None] * along - pointer).T)
    distances[batch.owners[1:] != batch.owners[:-1]] = np.inf
    nearest = int(distances.argmin())
    return [Hit(batch.shape_at(nearest), None, 1)] if distances[nearest] <= REACH - 2 else []
