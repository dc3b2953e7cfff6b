"""A picture's shapes as arrays, one batch for each look. Only finite floats get past here."""

import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fmdesk.geometry.numbers import LARGEST, real
from fmdesk.model.cancellation import chunks
from fmdesk.model.shape import Form, Layer, Picture, Point, Shape

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]


class View(NamedTuple):
    """From data coordinates to pixels, and the pixels that are on show."""

    scale: Floats
    shift: Floats
    low: Floats
    high: Floats

    def pixels(self, points: Floats) -> Floats:
        return points * self.scale + self.shift

    def in_data(self) -> "View":
        """The same area in the data's own coordinates, to tell what it holds without converting it all."""
        corners = (np.array([self.low, self.high]) - self.shift) / self.scale
        return View(np.ones(2), np.zeros(2), corners.min(axis=0), corners.max(axis=0))

    def holds(self, pixels: Floats, margin: float = 0) -> NDArray[np.bool_]:
        x, y = pixels[:, 0], pixels[:, 1]
        (left, top), (right, bottom) = self.low - margin, self.high + margin
        inside: NDArray[np.bool_] = (x >= left) & (x <= right) & (y >= top) & (y <= bottom)
        return inside


class Batch:
    def __init__(self, layer: Layer, form: Form, shapes: Sequence[Shape]) -> None:
        self.layer, self.form, self.shapes = layer, form, shapes
        counts = [len(shape.points) for shape in shapes]
        given = list(itertools.chain.from_iterable(shape.points for shape in shapes))
        points = np.concatenate([*map(_floats, chunks(given)), np.empty((0, 2))])
        owners = np.repeat(np.arange(len(shapes)), counts)
        vertices = np.arange(len(points)) - np.repeat(np.cumsum(counts) - counts, counts)
        drawable = (np.abs(points) < LARGEST).all(axis=1)
        if self.is_boxes:
            drawable = np.repeat(drawable.reshape(-1, 2).all(axis=1), 2)
        # A column at a time: NumPy is ten times slower along rows of two.
        self.points: Floats = np.asfortranarray(points[drawable])
        self.owners: Indexes = owners[drawable]
        """For each point, the position of its shape."""
        self.vertices: Indexes = vertices[drawable]
        """For each point, its position in its shape."""
        self.starts: Indexes = np.flatnonzero(np.diff(self.owners, prepend=-1))
        """The first point of each shape that can be drawn."""
        self.labelled = np.array([bool(shape.label) for shape in shapes])[self.owners[self.starts]]
        self.described = any(shape.detail or shape.label or shape.handle for shape in shapes)

    @property
    def is_boxes(self) -> bool:
        return self.form in (Form.BOX, Form.OVAL)

    def shape_at(self, point: int) -> Shape:
        return self.shapes[int(self.owners[point])]

    def boxes(self, view: View) -> tuple[Floats, Floats]:
        """Each shape's top left and bottom right, in pixels."""
        low, high = map(view.pixels, self.extents)
        return np.minimum(low, high), np.maximum(low, high)

    @functools.cached_property
    def extents(self) -> tuple[Floats, Floats]:
        """Each shape's least and greatest coordinates."""
        low, high = (pick.reduceat(self.points, self.starts) for pick in (np.minimum, np.maximum))
        return np.asfortranarray(low), np.asfortranarray(high)


def batches(shapes: Sequence[Shape]) -> list[Batch]:
    """In painting order."""
    groups: dict[tuple[int, Form], list[Shape]] = {}
    for shape in shapes:
        groups.setdefault((id(shape.layer), shape.form), []).append(shape)
    made = [Batch(group[0].layer, form, group) for (_, form), group in groups.items()]
    return sorted((batch for batch in made if len(batch.points)), key=lambda batch: batch.layer.z)


def batches_of(picture: Picture) -> list[Batch]:
    """Safe on any thread, so a worker can have them ready."""
    return picture.once(_batched)


def _batched(picture: Picture) -> list[Batch]:
    return batches(picture.shapes)


def bounds(every: Sequence[Batch]) -> tuple[Floats, Floats] | None:
    if not every:
        return None
    lows, highs = zip(*(batch.extents for batch in every), strict=True)
    return np.concatenate(lows).min(axis=0), np.concatenate(highs).max(axis=0)


def one_for_each_cell(pixels: Floats, size: float) -> Indexes:
    """The positions of the first point in each square of the screen, in their first order."""
    cells = (pixels // size).astype(np.int64)
    first: Indexes = np.unique(cells[:, 0] * 100_003 + cells[:, 1], return_index=True)[1]
    return np.sort(first)


def _floats(points: Sequence[Point]) -> Floats:
    try:
        flat = np.fromiter(itertools.chain.from_iterable(points), np.float64, 2 * len(points))
    except OverflowError:
        flat = np.array([real(number) for point in points for number in point])
    return flat.reshape(-1, 2)
