"""What the window's tables have in common: how they paint, and how they keep their current row."""

from typing import NamedTuple

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFocusEvent, QFont, QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from fmdesk.gui.theme import GAP, Theme
from fmdesk.values.text import literal_line

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_LONGEST_CELL = 300
Section = tuple[int, int, int]
"""The number, start and size of a row or a column."""


class Cell(NamedTuple):
    text: str = ""
    colour: str = "ink"
    tip: str = ""
    tinted: bool = False
    bold: bool = False


class CellView(QTableView):
    centred = False
    """For every column but the first."""

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__()
        self._theme = theme
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setSectionsClickable(False)
        theme.changed.connect(self.viewport().update)

    def shown(self, row: int, column: int) -> Cell:
        raise NotImplementedError

    def columns_in_view(self) -> list[Section]:
        """In the order of painting. The first column covers any that are painted before it."""
        return _in_view(self.horizontalHeader(), self.viewport().width())

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Qt would make the first cell current, which is not the user's choice."""
        if self.currentIndex().isValid():
            super().focusInEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The current row stays in view, unless the user had scrolled away from it."""
        current = self.currentIndex()
        was_in_view = 0 <= self.rowViewportPosition(current.row()) < event.oldSize().height()
        super().resizeEvent(event)
        if was_in_view:
            self.scrollTo(current)

    def paintEvent(self, event: QPaintEvent) -> None:
        """In one pass. Qt's own way calls into Python nine times for each cell."""
        bold = QFont(self.font())
        bold.setBold(True)
        fonts = [(font, QFontMetrics(font)) for font in (self.font(), bold)]
        columns, eliding = self.columns_in_view(), self.textElideMode()
        selection = self.selectionModel().selection()
        selected = [
            (range(span.top(), span.bottom() + 1), range(span.left(), span.right() + 1))
            for span in map(selection.at, range(selection.count()))
        ]
        with QPainter(self.viewport()) as painter:
            for row, top, height in _in_view(self.verticalHeader(), self.viewport().height()):
                across = [span for rows, span in selected if row in rows]
                for column, left, width in columns:
                    cell = self.shown(row, column)
                    if any(column in span for span in across):
                        painter.fillRect(left, top, width, height, self._theme.colour("selection"))
                        cell = cell._replace(colour="ink")  # The other colours are too faint on it.
                    elif cell.tinted:
                        painter.fillRect(left, top, width, height, self._theme.tint(cell.colour, 0.13))
                    elif not column:
                        painter.fillRect(left, top, width, height, self._theme.colour("base"))
                    if cell.text:
                        font, metrics = fonts[cell.bold]
                        text = metrics.elidedText(
                            literal_line(cell.text, _LONGEST_CELL), eliding, width - GAP
                        )
                        painter.setFont(font)
                        painter.setPen(self._theme.colour(cell.colour))
                        alignment = Qt.AlignmentFlag.AlignCenter if self.centred and column else _LEFT
                        painter.drawText(QRect(left + GAP // 2, top, width - GAP, height), alignment, text)
            if self.hasFocus() and self.currentIndex().isValid():
                painter.setPen(self._theme.colour("fixed", 0.6))
                painter.drawRect(self.visualRect(self.currentIndex()).adjusted(0, 0, -1, -1))


def _in_view(header: QHeaderView, room: int) -> list[Section]:
    sections = []
    for section in range(max(0, header.logicalIndexAt(0)), header.count()):
        if (start := header.sectionViewportPosition(section)) >= room:
            break
        sections.append((section, start, header.sectionSize(section)))
    return sections
