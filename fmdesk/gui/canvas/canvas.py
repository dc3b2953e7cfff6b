"""One pyqtgraph view of one picture."""

import math
from collections.abc import Collection, Hashable
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QPainter, QTransform
from PySide6.QtWidgets import QToolTip

from fmdesk.gui.canvas.batch import Batch, Floats, View, batches, batches_of
from fmdesk.gui.canvas.ink import Ink
from fmdesk.gui.canvas.labels import Labels
from fmdesk.gui.canvas.painting import paint_batch
from fmdesk.gui.canvas.picking import Hit, describe, hits
from fmdesk.gui.theme import Theme
from fmdesk.gui.widgets import tooltip
from fmdesk.model.shape import Layer, Picture, Shape, Tone

_PICKED = Layer("", Tone.FOCUS, width=3, z=20)
_LIT = Layer("", Tone.FOCUS, width=3, fill=0.2, z=3)
_PAN_KEYS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
_ZOOM_KEYS = {Qt.Key.Key_Plus: 0.8, Qt.Key.Key_Equal: 0.8, Qt.Key.Key_Minus: 1.25}


class Camera(NamedTuple):
    x: float
    y: float
    unit: float
    """The length of a pixel, the same both ways."""


class Canvas(pg.GraphicsView):
    """A view box and two axes. A PlotWidget would also build two hidden axes and a menu, at every launch."""

    moved = Signal()
    """The user panned or zoomed."""
    resized = Signal()
    clicked = Signal(object)
    """With the Hit, or None."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.picture: Picture | None = None
        self.batches: list[Batch] = []
        self.ink = Ink(theme, "ink")
        self._hidden: Collection[str] = ()
        self._lights: list[Batch] = []
        self.box = pg.ViewBox(lockAspect=True, enableMenu=False)
        self.box.disableAutoRange()
        self._axes = [_Axis(side) for side in ("left", "bottom")]
        layout = pg.GraphicsLayout()
        layout.setContentsMargins(1, 1, 1, 1)
        layout.setSpacing(0)
        layout.addItem(self.box, 0, 1)
        for place, axis in enumerate(self._axes):
            axis.enableAutoSIPrefix(False)
            axis.linkToView(self.box)
            layout.addItem(axis, place, place)
        self.setCentralItem(layout)
        self._item = _PictureItem(self)
        self.box.addItem(self._item, ignoreBounds=True)
        # The scene reports its changes a turn late, which would paint many frames twice.
        self.setViewportUpdateMode(self.ViewportUpdateMode.NoViewportUpdate)
        self.box.sigStateChanged.connect(self._repaint)
        self.setMinimumSize(120, 120)
        self.box.sigRangeChangedManually.connect(self._moved)
        self.box.sigResized.connect(self._resized)
        self.scene().sigMouseClicked.connect(self._clicked)
        theme.changed.connect(self._restyle)
        self._restyle()

    def show_picture(self, picture: Picture | None, colour: str, other_colour: str = "ink") -> None:
        ink = Ink(self.ink.theme, colour, other_colour)
        if picture is self.picture and ink == self.ink:
            return
        if picture is not self.picture:
            self.picture, self.batches, self._lights = picture, batches_of(picture) if picture else [], []
        self.ink = ink
        axes = picture is not None and picture.axes
        for axis in self._axes:
            if axis.isVisible() != axes:
                axis.show() if axes else axis.hide()
        self.centralWidget.layout.activate()  # Or the first frame would be laid out for the last picture.
        self.viewport().update()

    def hide_layers(self, names: Collection[str]) -> None:
        self._hidden = names
        self.viewport().update()

    def light(self, key: Hashable, lit: Collection[Hashable]) -> None:
        """Outline the shapes with this key, and fill those that are lit."""
        shapes = self.picture.shapes if self.picture and key is not None else ()
        picked = [shape for shape in shapes if shape.key == key]
        marks = [Shape("picked", _PICKED, shape.form, shape.points) for shape in picked]
        marks += [Shape("lit", _LIT, shape.form, shape.points) for shape in shapes if shape.key in lit]
        if marks or self._lights:
            self._lights = batches(marks)
            self.viewport().update()

    def shown(self) -> list[Batch]:
        visible = [batch for batch in self.batches if batch.layer.name not in self._hidden]
        return sorted(visible + self._lights, key=lambda batch: batch.layer.z)

    def room(self) -> Floats:
        return np.maximum([self.box.width(), self.box.height()], 1.0)

    def camera(self) -> Camera:
        area = self.box.viewRect()
        return Camera(area.center().x(), area.center().y(), area.width() / float(self.room()[0]))

    def look(self, camera: Camera) -> None:
        centre, half = np.array(camera[:2]), self.room() * camera.unit / 2
        area, now = QRectF(*(centre - half), *(2 * half)), self.box.viewRect()
        # Setting even the same range makes the axes lay their ticks out again.
        if np.abs(np.subtract(_corners(area), _corners(now))).max() > camera.unit / 100:
            self.box.setRange(area, padding=0)
            self.box.updateMatrix()  # Left until the next paint, this would ask for another.

    def view(self) -> View:
        self.box.updateMatrix()
        return _view(self._item.deviceTransform(self.viewportTransform()), self.box.viewRect())

    def hits_at(self, position: QPointF) -> list[Hit]:
        return hits(self.shown(), self.view(), np.array([position.x(), position.y()]))

    def viewportEvent(self, event: QEvent) -> bool:
        if not (event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent) and self.picture):
            return bool(super().viewportEvent(event))
        found = self.hits_at(QPointF(event.pos()))
        together = [describe(hit, self.picture.axes) for hit in found if hit.size < found[0].size + 0.5]
        QToolTip.showText(event.globalPos(), tooltip("\n\n".join(list(dict.fromkeys(together))[:3])), self)
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, (x, y, unit) = Qt.Key(event.key()), self.camera()
        if key not in _PAN_KEYS and key not in _ZOOM_KEYS:
            event.ignore()
            return
        across, up = _PAN_KEYS.get(key, (0, 0))
        up *= -1 if self.box.yInverted() else 1
        self.look(Camera(x + 40 * unit * across, y + 40 * unit * up, unit * _ZOOM_KEYS.get(key, 1)))
        self.moved.emit()

    def _repaint(self, _: object) -> None:
        self.viewport().update()

    def _moved(self, _: object) -> None:
        self.moved.emit()

    def _resized(self, _: object) -> None:
        self.resized.emit()

    def _clicked(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            found = self.hits_at(QPointF(self.mapFromScene(event.scenePos())))
            self.clicked.emit(found[0] if found else None)

    def _restyle(self) -> None:
        theme = self.ink.theme
        self.setBackground(theme.colour("base"))
        for axis in self._axes:
            axis.setPen(theme.colour("faint"))
            axis.setTextPen(theme.colour("muted"))
            # An axis finds its width while it paints, and each change costs another frame.
            axis.setStyle(tickFont=theme.font(-1.5), maxTickLevel=0, tickLength=-4, autoReduceTextSpace=False)
        self.viewport().update()


class _Axis(pg.AxisItem):
    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        """With the digits that tell one tick from the next. pyqtgraph keeps six, too few for a map."""
        places = next((n for n in range(15) if math.isclose(round(spacing, n), spacing, rel_tol=1e-6)), 15)
        if places == 15 or max(map(abs, values), default=0) >= 1e13:
            return [f"{value:.15g}" for value in values]
        return [f"{round(value, places) + 0.0:.{places}f}" for value in values]


class _PictureItem(pg.GraphicsObject):
    """Covers the view, and paints in pixels so that labels, markers and pens keep their size."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas

    def boundingRect(self) -> QRectF:
        return QRectF(self.viewRect() or QRectF())

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: object) -> None:
        canvas = self._canvas
        view = _view(painter.transform(), self.boundingRect())
        painter.save()
        painter.setWorldTransform(QTransform())
        shown = canvas.shown()
        for batch in shown:
            paint_batch(painter, batch, view, canvas.ink)
        labels = Labels(painter, view, canvas.ink)
        labels.paint(shown)
        if canvas.picture and canvas.picture.banner:
            labels.banner(canvas.picture.banner)
        painter.restore()


def _corners(area: QRectF) -> tuple[float, ...]:
    return area.left(), area.top(), area.right(), area.bottom()


def _view(transform: QTransform, area: QRectF) -> View:
    pixels = transform.mapRect(area)
    scale, shift = (transform.m11(), transform.m22()), (transform.dx(), transform.dy())
    return View(*map(np.array, (scale, shift, pixels.topLeft().toTuple(), pixels.bottomRight().toTuple())))
