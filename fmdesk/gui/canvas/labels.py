"""Places labels, the most important first, and leaves out those that would cover another."""

import functools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter

from fmdesk.gui.canvas.batch import Batch, Floats, Indexes, View, one_for_each_cell
from fmdesk.gui.canvas.ink import Ink
from fmdesk.gui.canvas.painting import CROWD
from fmdesk.model.shape import Anchor, Form, Layer, Marker, Tone
from fmdesk.values.text import LONGEST_LINE, literal, literal_line, shorten

_CELL = 4
_MOST_TRIED, _MOST_TRIED_IN_A_CROWD = 120, 40
_SPARSE = 130
"""Past those numbers, a layer gets one label in a square this many pixels wide."""
_SMALLEST_POINTS = 4.5
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip


class Labels:
    def __init__(self, painter: QPainter, view: View, ink: Ink) -> None:
        self._painter, self._view, self._ink = painter, view, ink
        self._font = ink.theme.font()
        metrics = QFontMetricsF(self._font)
        self._height = metrics.height() - 2
        # Wrapping the method itself would have PySide load all its signatures, to copy one docstring.
        self._width = functools.cache(lambda text: metrics.horizontalAdvance(text))
        self._area = QRectF(*view.low, *(view.high - view.low))
        self._taken = [0] * (int(self._area.height()) // _CELL + 2)
        """For each row of cells, a bit for each one that a label covers."""
        self._most_tried = _MOST_TRIED
        self._squares: set[tuple[float, ...]] = set()
        self._middles: list[QRectF] = []
        self._zeros: list[tuple[QRectF, Tone]] = []
        """That a cell is empty is said last, and only where there is room to spare."""

    def paint(self, every: Sequence[Batch]) -> None:
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing, True)
        self._painter.setFont(self._font)
        if sum(len(batch.points) for batch in every) > 2 * CROWD:
            self._most_tried = _MOST_TRIED_IN_A_CROWD
        for batch in every:
            self._reserve_markers(batch)
        # Badges have one place each, so they choose before labels that can go round them.
        highest_first = every[::-1]
        for batch in sorted(highest_first, key=lambda batch: batch.layer.anchor is Anchor.BESIDE):
            if batch.labelled.any():
                self._shape_labels(batch)
            if batch.layer.numbered:
                self._vertex_numbers(batch)
        for area, tone in self._zeros:
            if self._claim([area]):
                self._painter.setPen(self._ink.colour(tone, 0.55))
                self._painter.drawText(area, _CENTRED, "0")

    def banner(self, text: str) -> None:
        text, font = literal_line(text), self._ink.theme.font(4, bold=True)
        area = QFontMetricsF(font).boundingRect(text).adjusted(-10, -4, 10, 4)
        area.moveCenter(self._area.center())
        self._painter.setFont(font)
        self._badge(area, text, Tone.VERSION)

    def _shape_labels(self, batch: Batch) -> None:
        layer, view = batch.layer, self._view
        low, high = batch.boxes(view)
        if batch.form is Form.PATH:
            low, high = self._path_places(batch)
        elif batch.form is Form.LOOP and len(batch.points) == 3 * len(batch.starts):
            # Two triangles of a mesh often have one bounding box.
            centres, half = view.pixels(batch.points).reshape(-1, 3, 2).mean(axis=1), (high - low) / 4
            low, high = centres - half, centres + half
        shown = batch.labelled & (high >= view.low).all(axis=1) & (low <= view.high).all(axis=1)
        fitted = layer.anchor in (Anchor.INSIDE, Anchor.LEFT)
        if batch.is_boxes and layer.anchor is not Anchor.BESIDE:
            shown &= (high - low).min(axis=1) >= (_SMALLEST_POINTS if fitted else self._height + 3)
        chosen = np.flatnonzero(shown)
        chosen = chosen[:2000] if fitted else self._thinned(chosen, low[chosen])
        rectangles = np.hstack([low[chosen], high[chosen] - low[chosen]]).tolist()
        owners = batch.owners[batch.starts[chosen]].tolist()
        labels = [
            (QRectF(*rectangle), literal(shorten(batch.shapes[owner].label, LONGEST_LINE)))
            for owner, rectangle in zip(owners, rectangles, strict=True)
        ]
        if fitted:
            self._inside(labels, layer)
        elif layer.anchor is Anchor.BESIDE:
            reach = layer.size / 2 if layer.marker is not Marker.NONE else 3
            for box, text in labels:
                self._beside(box, reach, text, layer.text or layer.tone)
        else:
            for box, text in labels:
                self._anchored(box, text, layer)

    def _path_places(self, batch: Batch) -> tuple[Floats, Floats]:
        """Each path's middle. A label that goes beside it gets a square clear of the line and its arrow."""
        ends = np.append(batch.starts[1:], len(batch.points)) - 1
        first, second = (self._view.pixels(batch.points[(batch.starts + ends + at) // 2]) for at in (0, 1))
        middles, along = (first + second) / 2, second - first
        if batch.layer.anchor is not Anchor.BESIDE:
            return middles, middles
        upwards = along[:, ::-1] * [1, -1] * np.where(along[:, :1] < 0, -1, 1)
        half = self._height / 2 + 2
        middles += upwards / np.maximum(np.hypot(*along.T), 1e-9)[:, None] * (half + 2)
        return middles - half, middles + half

    def _vertex_numbers(self, batch: Batch) -> None:
        view = self._view
        shown = np.flatnonzero(view.in_data().holds(batch.points))
        shown = shown[:: max(1, len(shown) // 1000)]
        numbers: dict[tuple[float, ...], list[str]] = {}
        chosen = self._thinned(shown, view.pixels(batch.points[shown]))
        for point, pixel in zip(chosen, view.pixels(batch.points[chosen]).tolist(), strict=True):
            vertex, points = batch.vertices[point], batch.shape_at(point).points
            if not (vertex and vertex == len(points) - 1 and points[0] == points[-1]):
                numbers.setdefault(tuple(pixel), []).append(str(vertex))
        for (x, y), together in numbers.items():
            text = ",".join(together[:4]) + ("…" if len(together) > 4 else "")
            # Brackets, so that the input's numbers differ from the result's by more than colour.
            text = f"({text})" if batch.layer.tone is Tone.MUTED else text
            self._beside(QRectF(x, y, 0, 0), 7, text, batch.layer.tone)

    def _thinned(self, positions: Indexes, pixels: Floats) -> Indexes:
        if len(positions) <= self._most_tried:
            return positions
        stride = max(1, len(positions) // 1000)
        firsts = stride * one_for_each_cell(pixels[::stride], _SPARSE)
        # The squares are shared, or each crowded layer would add its own sprinkling.
        squares = dict(zip(map(tuple, (pixels[firsts] // _SPARSE).tolist()), firsts, strict=True))
        free = [first for square, first in squares.items() if square not in self._squares]
        self._squares.update(squares)
        return positions[free]

    def _beside(self, box: QRectF, reach: float, text: str, tone: Tone) -> None:
        area = self._claim(self._around(box, reach, self._width(text) + 2))
        if area:
            self._painter.fillRect(area, self._ink.theme.colour("base", 0.6))
            self._painter.setPen(self._ink.colour(tone))
            self._painter.drawText(area, _CENTRED, text)

    def _around(self, box: QRectF, reach: float, width: float) -> Iterator[QRectF]:
        height = self._height
        x, y = box.center().x() - width / 2, box.center().y() - height / 2
        if box.width() >= width + 2 and box.height() >= height + 2:
            yield QRectF(x, y, width, height)
        for gap in (reach + 1, reach + 9):
            right, left = box.right() + gap, box.left() - gap - width
            above, below = box.top() - gap - height, box.bottom() + gap
            slack = gap / 3
            corners = [(right - slack, above + slack), (left + slack, below - slack)]
            corners += [(right - slack, below - slack), (left + slack, above + slack)]
            sides = [(right, y), (left, y), (x, above), (x, below)]
            for place in corners + sides if box.isNull() else sides + corners:
                yield QRectF(*place, width, height)

    def _anchored(self, box: QRectF, text: str, layer: Layer) -> None:
        area = QRectF(0, 0, max(self._height, self._width(text) + 6), self._height)
        if layer.anchor is Anchor.CENTRE:
            area.moveCenter(box.center())
        else:
            area.moveTopLeft(box.intersected(self._area).topLeft())
            area.translate(2, 2)
        if text == "0" and layer.anchor is Anchor.CORNER:
            if min(box.width(), box.height()) > 4 * self._height:
                self._zeros.append((area, layer.tone))
        elif free := self._claim(self._along_the_top(area, box) if layer.anchor is Anchor.CORNER else [area]):
            self._badge(free, text, layer.tone)

    def _along_the_top(self, area: QRectF, box: QRectF) -> Iterator[QRectF]:
        """A leaf's corner is often its parent's centre, which has a badge of its own."""
        yield area
        shifted = (area.translated(self._height * times, 0) for times in (0.7, 1.4))
        yield from (one for one in shifted if one.right() < box.right())

    def _badge(self, area: QRectF, text: str, tone: Tone) -> None:
        self._painter.setPen(Qt.PenStyle.NoPen)
        self._painter.setBrush(self._ink.colour(tone))
        self._painter.drawRoundedRect(area, 4, 4)
        self._painter.setPen(self._ink.theme.colour("base"))
        self._painter.drawText(area, _CENTRED, text)

    def _inside(self, labels: Sequence[tuple[QRectF, str]], layer: Layer) -> None:
        painter, height, usual = self._painter, self._height, self._font.pointSizeF()
        font, size = QFont(self._font), usual
        alignment = _LEFT if layer.anchor is Anchor.LEFT else _CENTRED
        painter.setPen(self._ink.colour(layer.text or layer.tone))
        for box, text in labels:
            points = usual * min(0.92 * box.width() / (self._width(text) or 1), box.height() / height, 1.1)
            if points >= _SMALLEST_POINTS:
                if points != size:
                    font.setPointSizeF(size := points)
                    painter.setFont(font)
                painter.drawText(box, alignment, text)
        painter.setFont(self._font)
        if len(labels) <= _MOST_TRIED and layer.anchor is Anchor.INSIDE:
            self._middles += [box for box, _ in labels]

    def _reserve_markers(self, batch: Batch) -> None:
        """So that no label covers the mark that it is about."""
        size = batch.layer.size - 2
        if batch.layer.marker is Marker.NONE or size < 4 or len(batch.starts) > _MOST_TRIED_IN_A_CROWD:
            return
        if batch.is_boxes or batch.form is Form.MARK:
            for x, y in np.mean(batch.boxes(self._view), axis=0).tolist():
                self._claim([QRectF(x - size / 2, y - size / 2, size, size)])

    def _reserve_middles(self) -> None:
        """Only now that another label wants a place, since in a grid none ever does."""
        boxes, self._middles = self._middles, []
        for box in boxes:
            middle = QRectF(0, 0, self._height, self._height)
            middle.moveCenter(box.center())
            self._claim([middle])

    def _claim(self, options: Iterable[QRectF]) -> QRectF | None:
        if self._middles:
            self._reserve_middles()
        for area in options:
            if self._area.contains(area):
                x, y = area.x() - self._area.x(), area.y() - self._area.y()
                width, height = area.width(), area.height()
                across = (2 << int(x + width - 1) // _CELL) - (1 << int(x + 1) // _CELL)
                down = slice(int(y + 2) // _CELL, int(y + height - 2) // _CELL + 1)
                if not any(row & across for row in self._taken[down]):
                    self._taken[down] = [row | across for row in self._taken[down]]
                    return area
        return None
