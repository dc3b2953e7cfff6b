"""Paints batches in pixels. Detail that is too fine to see is left out, which keeps large pictures quick."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QPainter, QPainterPath, QPolygonF

from fmdesk.gui.canvas.batch import Batch, Floats, View, one_for_each_cell
from fmdesk.gui.canvas.ink import Ink
from fmdesk.model.shape import Anchor, Form, Marker, Stroke

CROWD = 1500
"""Past this many things on show, wide pens, dashes and smoothing cost more than they tell."""

_MARGIN = 20
_MOST_MARKERS, _MOST_DOTTED, _MOST_MERGED = 400, 100, 300
_DOT_SIZE, _LINE_WIDTH, _ARROW_SIZE, _SHORTEST_ARROWED = 7, 3, 5, 26


def paint_batch(painter: QPainter, batch: Batch, view: View, ink: Ink) -> None:
    if batch.is_boxes:
        _boxes(painter, batch, view, ink)
        return
    pixels = view.pixels(batch.points)
    if batch.form is not Form.MARK:
        _paths(painter, batch, pixels, view, ink)
    if batch.layer.marker is not Marker.NONE:
        shown = view.holds(pixels, _MARGIN)
        if batch.form is Form.MARK or np.count_nonzero(shown) <= _MOST_MARKERS:
            _markers(painter, batch, pixels[shown], batch.layer.marker, batch.layer.size, ink)


def _boxes(painter: QPainter, batch: Batch, view: View, ink: Ink) -> None:
    layer = batch.layer
    low, high = batch.boxes(view)
    shown = (high[:, 0] >= view.low[0]) & (high[:, 1] >= view.low[1])
    shown &= (low[:, 0] <= view.high[0]) & (low[:, 1] <= view.high[1])
    if not shown.all():
        low, high = np.asfortranarray(low[shown]), np.asfortranarray(high[shown])
    centres = (low + high) / 2
    if batch.form is Form.BOX:
        low, high = np.maximum(low, view.low - _MARGIN), np.minimum(high, view.high + _MARGIN)
    size = high - low
    crowded = _prepare(painter, batch, len(low), ink)
    if len(low) > _MOST_DOTTED and layer.stroke is Stroke.DOTTED:
        painter.setPen(ink.pen(layer, 0, solid=crowded))
    flat_x, flat_y = size[:, 0] < 1.5, size[:, 1] < 1.5
    whole = np.ones(len(low), bool) if crowded else ~(flat_x | flat_y)
    rectangles = np.hstack([low, np.maximum(size, 1)])[whole]
    if layer.fill and 1 < len(rectangles) <= _MOST_MERGED and layer.anchor is Anchor.BESIDE:
        _tint_once(painter, rectangles, batch.form)
    if batch.form is Form.OVAL:
        for rectangle in rectangles.tolist():
            painter.drawEllipse(QRectF(*rectangle))
    elif len(rectangles):
        array = _primitives(QRectF, rectangles)
        painter.drawRects(*array.drawargs())
    if len(rectangles) < len(low) and layer.stroke is not Stroke.NONE:
        # A box with no width, no height or neither must still be seen.
        lines = np.hstack([low, high])[flat_x ^ flat_y]
        if len(lines):
            painter.setPen(ink.pen(layer, max(_LINE_WIDTH, layer.width + 1)))
            array = _primitives(QLineF, lines)
            painter.drawLines(*array.drawargs())
        _markers(painter, batch, low[flat_x & flat_y], Marker.DOT, _DOT_SIZE + layer.width - 1, ink)
    if layer.marker is not Marker.NONE:
        _markers(painter, batch, centres[view.holds(centres, _MARGIN)], layer.marker, layer.size, ink)


def _tint_once(painter: QPainter, rectangles: Floats, form: Form) -> None:
    """Where shapes of one layer overlap, their tints would add up until the outlines were lost."""
    area = QPainterPath()
    area.setFillRule(Qt.FillRule.WindingFill)
    for rectangle in rectangles.tolist():
        (area.addEllipse if form is Form.OVAL else area.addRect)(QRectF(*rectangle))
    painter.fillPath(area, painter.brush())
    painter.setBrush(QBrush())


def _paths(painter: QPainter, batch: Batch, pixels: Floats, view: View, ink: Ink) -> None:
    owners = batch.owners
    if len(pixels) > CROWD:
        needed = _needed(pixels, view)
        needed[batch.starts] = needed[batch.starts - 1] = True
        kept = np.flatnonzero(needed)
        pixels, owners = pixels[kept], owners[kept]
    crowded = _prepare(painter, batch, len(pixels), ink)
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    following = np.arange(1, len(pixels) + 1)
    lasts = np.append(starts[1:], len(pixels)) - 1
    following[lasts] = starts if batch.form is Form.LOOP else lasts
    edges = np.hstack([pixels, pixels[following]])
    if crowded:
        array = _primitives(QLineF, edges)
        painter.drawLines(*array.drawargs())
        return
    outlines = [
        pg.functions.arrayToQPolygonF(part[:, 0], part[:, 1]) for part in np.split(pixels, starts[1:])
    ]
    if batch.form is Form.LOOP and batch.layer.fill and len(outlines) > 1:
        area = QPainterPath()  # It fills by the even-odd rule, so a hole is left clear.
        for outline in outlines:
            area.addPolygon(outline)
        painter.fillPath(area, painter.brush())
        painter.setBrush(QBrush())
    for outline in outlines:
        (painter.drawPolygon if batch.form is Form.LOOP else painter.drawPolyline)(outline)
    if batch.layer.arrows:
        _arrows(painter, batch, edges, view, ink)


def _needed(pixels: Floats, view: View) -> Any:
    """The vertices that change what is seen: not those that stay in one pixel, or beyond one edge."""
    x, y = (np.floor(np.clip(pixels[:, i], view.low[i] - _MARGIN, view.high[i] + _MARGIN)) for i in (0, 1))
    beyond = sum(
        bit * flags.view(np.uint8)
        for bit, flags in zip(
            (1, 2, 4, 8),
            (x < view.low[0] - 2, x > view.high[0] + 2, y < view.low[1] - 2, y > view.high[1] + 2),
            strict=True,
        )
    )
    moves = ((x[1:] != x[:-1]) | (y[1:] != y[:-1])) & (beyond[1:] == 0)  # type: ignore[index]
    crosses = beyond[1:] != beyond[:-1]  # type: ignore[index]
    needed = np.append(True, moves | crosses)
    needed[:-1] |= crosses
    return needed


def _arrows(painter: QPainter, batch: Batch, edges: Floats, view: View, ink: Ink) -> None:
    along = edges[:, 2:] - edges[:, :2]
    lengths = np.hypot(along[:, 0], along[:, 1])
    # Off the middle, so that the two arrows of an out-and-back edge do not cover each other.
    tips = edges[:, :2] + 0.62 * along
    wanted = (lengths >= _SHORTEST_ARROWED) & view.holds(tips)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(ink.colour(batch.layer.tone, batch.layer.opacity))
    steps = along[wanted] / lengths[wanted, None] * _ARROW_SIZE
    for (x, y), (dx, dy) in zip(tips[wanted].tolist(), steps.tolist(), strict=True):
        corners = (x + dx, y + dy), (x - dx - dy, y - dy + dx), (x - dx + dy, y - dy - dx)
        painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in corners]))


def _markers(painter: QPainter, batch: Batch, pixels: Floats, marker: Marker, size: float, ink: Ink) -> None:
    if len(pixels) <= _MOST_MARKERS:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, True)
        ink.mark(painter, batch.layer, marker, size, pixels.tolist())
        return
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setPen(ink.pen(batch.layer, 1, solid=True))
    painter.setBrush(QBrush())
    pixels = pixels[one_for_each_cell(pixels, 2)]
    array = _primitives(QRectF, np.hstack([pixels - 1, np.full_like(pixels, 2)]))
    painter.drawRects(*array.drawargs())


def _prepare(painter: QPainter, batch: Batch, count: int, ink: Ink) -> bool:
    layer, crowded = batch.layer, count > CROWD
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, not crowded and batch.form is not Form.BOX)
    outlined = layer.stroke is not Stroke.NONE
    painter.setPen(ink.pen(layer, 0, solid=True) if crowded and outlined else ink.pen(layer))
    painter.setBrush(QBrush() if crowded and outlined else ink.brush(layer))
    return crowded


def _primitives(kind: type, rows: Floats) -> Any:
    """The caller keeps the array while Qt reads from it."""
    array = pg.Qt.internals.PrimitiveArray(kind, 4)
    array.resize(len(rows))
    array.ndarray()[:] = rows
    return array
