"""Paints a table's cells in one pass. Qt's own way calls into Python nine times for each."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QHeaderView, QTableView

from fmdesk.gui.theme import GAP, Theme
from fmdesk.model.literal import literal_line

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_LONGEST_CELL = 300


class Cell(NamedTuple):
    text: str = ""
    colour: str = "ink"
    tip: str = ""
    tinted: bool = False
    bold: bool = False


def paint_cells(
    view: QTableView, theme: Theme, cell_at: Callable[[int, int], Cell], centred: bool = False
) -> None:
    """`centred` is for every column but the first."""
    bold = QFont(view.font())
    bold.setBold(True)
    fonts = [(font, QFontMetrics(font)) for font in (view.font(), bold)]
    columns, eliding = _in_view(view.horizontalHeader(), view.viewport().width()), view.textElideMode()
    selection = view.selectionModel().selection()
    selected = [
        (range(span.top(), span.bottom() + 1), range(span.left(), span.right() + 1))
        for span in map(selection.at, range(selection.count()))
    ]
    with QPainter(view.viewport()) as painter:
        for row, top, height in _in_view(view.verticalHeader(), view.viewport().height()):
            across = [span for rows, span in selected if row in rows]
            for column, left, width in columns:
                cell = cell_at(row, column)
                if any(column in span for span in across):
                    painter.fillRect(left, top, width, height, theme.colour("selection"))
                    cell = cell._replace(colour="ink")  # The other colours are too faint on it.
                elif cell.tinted:
                    painter.fillRect(left, top, width, height, theme.tint(cell.colour, 0.13))
                if cell.text:
                    font, metrics = fonts[cell.bold]
                    text = metrics.elidedText(literal_line(cell.text, _LONGEST_CELL), eliding, width - GAP)
                    painter.setFont(font)
                    painter.setPen(theme.colour(cell.colour))
                    alignment = Qt.AlignmentFlag.AlignCenter if centred and column else _LEFT
                    painter.drawText(QRect(left + GAP // 2, top, width - GAP, height), alignment, text)
        if view.hasFocus() and view.currentIndex().isValid():
            painter.setPen(theme.colour("fixed", 0.6))
            painter.drawRect(view.visualRect(view.currentIndex()).adjusted(0, 0, -1, -1))


def _in_view(header: QHeaderView, room: int) -> list[tuple[int, int, int]]:
    """Each section's number, start and size."""
    sections = []
    for section in range(max(0, header.logicalIndexAt(0)), header.count()):
        if (start := header.sectionViewportPosition(section)) >= room:
            break
        sections.append((section, start, header.sectionSize(section)))
    return sections
