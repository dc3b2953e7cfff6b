"""Line numbers, breakpoints, and the arrow at the current line."""

from collections.abc import Callable, Collection, Iterable

from PySide6.QtCore import QPointF, QRect, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from fmdesk.gui.source.shown import ShownRow
from fmdesk.gui.theme import GAP, Theme


class Gutter(QWidget):
    clicked = Signal(object)
    """With the ShownRow."""

    def __init__(
        self, view: QPlainTextEdit, theme: Theme, rows: Callable[[], Iterable[tuple[ShownRow, QRect]]]
    ) -> None:
        super().__init__(view)
        self.setToolTip("Click to set or clear a breakpoint")
        self._view, self._theme, self._rows = view, theme, rows
        self.colour = "ink"
        self.breakpoints: Collection[int] = ()
        self.current: int | None = None
        """Lines are counted from 1."""
        self.waiting = False

    def make_room(self, lines: int) -> None:
        view = self._view
        width = view.fontMetrics().horizontalAdvance("0" * (max(2, len(str(lines))) + 3)) + 2 * GAP
        view.setViewportMargins(width, 0, 0, 0)
        self.setGeometry(view.frameWidth(), view.frameWidth(), width, view.viewport().height())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        hit = [row for row, area in self._rows() if area.top() <= event.position().y() <= area.bottom()]
        if hit:
            self.clicked.emit(hit[0])

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = self._theme.colour
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), colour("window"))
            painter.setFont(self._view.font())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for row, area in self._rows():
                if row.changed:
                    painter.fillRect(self.width() - 3, area.top(), 3, area.height(), colour(self.colour))
                painter.setPen(colour(self.colour if row.changed else "muted"))
                text = "▸" if row.fold else "" if row.line is None else str(row.line + 1)
                painter.drawText(
                    0, area.top(), self.width() - GAP - 2, area.height(), Qt.AlignmentFlag.AlignRight, text
                )
                if row.line is not None:
                    self._marks(painter, row.line + 1, area.center().y() + 1, area.height() * 0.33)

    def _marks(self, painter: QPainter, line: int, y: float, size: float) -> None:
        colour = self._theme.colour
        if line in self.breakpoints:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour("bad"))
            painter.drawEllipse(QPointF(size + 2, y), size, size)
        if line == self.current:
            x = 2 * size + 3
            painter.setPen(colour("ink"))
            painter.setBrush(colour("base" if self.waiting else "focus"))
            painter.drawPolygon(
                QPolygonF([QPointF(x, y - size), QPointF(x + 1.7 * size, y), QPointF(x, y + size)])
            )
