"""What the looks mean. Clicking an entry, or pressing Space on it, switches its layer off and on."""

from collections.abc import Sequence
from typing import Protocol

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QIcon, QKeyEvent, QPainter, QPalette, QPixmap, QResizeEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from fmdesk.gui.canvas.batch import Batch
from fmdesk.gui.canvas.ink import Ink
from fmdesk.gui.theme import Theme
from fmdesk.model.shape import Form, Marker, Stroke
from fmdesk.values.text import literal_line

_SWATCH = QSize(18, 14)
_UPRIGHT_WIDTH, _ANY_SIZE = 128, (1 << 24) - 1


class Inked(Protocol):
    """A canvas, or a column of the overview."""

    @property
    def batches(self) -> Sequence[Batch]: ...

    @property
    def ink(self) -> Ink: ...


class Legend(QListWidget):
    toggled = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setAccessibleName("Legend")
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setFrameShape(QListWidget.Shape.NoFrame)
        self.setIconSize(_SWATCH)
        self.setSpacing(1)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setBackgroundRole(QPalette.ColorRole.Window)
        self.setToolTip("Click an entry to switch its layer off or on")
        self.hidden: set[str] = set()
        self._theme = theme
        self._least_height, self._zoom = 0, theme.zoom
        self._is_upright = False
        self._names: list[str] = []
        self._described: list[object] = []
        self.itemClicked.connect(self._toggle)
        self._fit()

    def set_upright(self, upright: bool) -> None:
        """As a column of a fixed width, for stepping, when entries come and go and height is scarce."""
        if upright != self._is_upright:
            self._is_upright, self._least_height = upright, 0
            self.setFlow(QListWidget.Flow.TopToBottom if upright else QListWidget.Flow.LeftToRight)
            self.setWrapping(not upright)
            self.setWordWrap(upright)
            bars = Qt.ScrollBarPolicy
            self.setVerticalScrollBarPolicy(bars.ScrollBarAsNeeded if upright else bars.ScrollBarAlwaysOff)
            self._fit()

    def describe(self, canvases: Sequence[Inked], steady: bool = False) -> None:
        """While `steady` it never shrinks, or the pictures would jump as entries come and go."""
        self._least_height = (
            self.height() if steady and not self._is_upright and self._zoom == self._theme.zoom else 0
        )
        self._zoom = self._theme.zoom
        entries: dict[str, list[tuple[Batch, Ink]]] = {}
        for canvas in canvases:
            for name, batch in {batch.layer.name: batch for batch in reversed(canvas.batches)}.items():
                if name:
                    entries.setdefault(name, []).append((batch, canvas.ink))
        ordered = sorted(entries.items(), key=lambda entry: entry[1][0][0].layer.z)
        described: list[object] = [(name, [(b.layer, ink) for b, ink in uses]) for name, uses in ordered]
        described += [self._theme.hex("base"), self._theme.zoom]
        if described != self._described:
            self._described = described
            self._names = [name for name, _ in ordered]
            self.clear()
            for name, uses in ordered:
                item = QListWidgetItem(self._swatch(uses), literal_line(name, 90), self)
                self._restyle(item)
            self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentItem():
            self._toggle(self.currentItem())
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        if self._is_upright:
            self.setMinimumSize(width := round(_UPRIGHT_WIDTH * self._theme.scale), 0)
            self.setMaximumSize(width, _ANY_SIZE)
            return
        self.scrollToTop()
        self.doItemsLayout()
        bottom = self.visualItemRect(self.item(self.count() - 1)).bottom() + 2 if self.count() else 0
        height = max(bottom, self._least_height, QFontMetrics(self._theme.font()).height() + 4)
        self.setMinimumSize(0, height)
        self.setMaximumSize(_ANY_SIZE, height)

    def _toggle(self, item: QListWidgetItem) -> None:
        self.hidden ^= {self._names[self.row(item)]}
        self._restyle(item)
        self.toggled.emit()

    def _restyle(self, item: QListWidgetItem) -> None:
        off, font = self._names[self.row(item)] in self.hidden, self._theme.font()
        font.setStrikeOut(off)
        item.setFont(font)
        item.setForeground(self._theme.colour("muted" if off else "ink"))

    def _swatch(self, uses: list[tuple[Batch, Ink]]) -> QIcon:
        """In stripes, where the sides show the layer in their own colours."""
        pixmap = QPixmap(_SWATCH * 2)
        pixmap.setDevicePixelRatio(2)
        pixmap.fill(Qt.GlobalColor.transparent)
        width, height = _SWATCH.width(), _SWATCH.height()
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for position, (batch, ink) in enumerate(uses):
                layer = batch.layer
                painter.setClipRect(QRectF(width * position / len(uses), 0, width / len(uses), height))
                # A faint tint alone cannot be made out in so small a sample.
                painter.setPen(
                    ink.pen(layer) if layer.stroke is not Stroke.NONE else ink.colour(layer.tone, 0.4)
                )
                painter.setBrush(ink.brush(layer))
                if layer.marker is not Marker.NONE and (batch.is_boxes or batch.form is Form.MARK):
                    ink.mark(painter, layer, layer.marker, min(layer.size, 10), [[width / 2, height / 2]])
                elif batch.is_boxes:
                    (painter.drawEllipse if batch.form is Form.OVAL else painter.drawRect)(
                        QRectF(3, 2, 12, 10)
                    )
                else:
                    painter.drawLine(QPointF(0, height / 2), QPointF(width, height / 2))
        return QIcon(pixmap)
