"""Compact read-only tables: how they paint, keep their first column in view, and are refilled."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QPoint, QRect, Qt
from PySide6.QtGui import QFocusEvent, QFont, QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import tooltip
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
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.horizontalHeader().setSectionsClickable(False)
        theme.changed.connect(self.viewport().update)

    def shown(self, row: int, column: int) -> Cell:
        raise NotImplementedError

    def columns_in_view(self) -> list[Section]:
        """In the order of painting. The first column covers any that are painted before it."""
        return _in_view(self.horizontalHeader(), self.viewport().width())

    def selected_ranges(self) -> list[tuple[range, range]]:
        """Of rows and of columns."""
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        return [(range(one.top(), one.bottom() + 1), range(one.left(), one.right() + 1)) for one in spans]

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
        selected = self.selected_ranges()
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


_Index = QModelIndex | QPersistentModelIndex


class _Header(QHeaderView):
    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.offset():
            with QPainter(self.viewport()) as painter:
                self.paintSection(painter, QRect(0, 0, self.sectionSize(0), self.height()), 0)


_Data = Qt.ItemDataRole
_ACROSS = Qt.Orientation.Horizontal
_ROOT = QModelIndex()
_FEWEST_LETTERS = 8


class CellModel(QAbstractTableModel):
    def __init__(self, theme: Theme, cell: Callable[[int, int], Cell], parent: CellView) -> None:
        super().__init__(parent)
        self._theme, self._cell, self._centred = theme, cell, parent.centred
        self.rows = 0
        self.headers: Sequence[Cell] = ()
        self.known: dict[tuple[int, int], Cell] = {}
        self._aspect = functools.lru_cache(2048)(self._look_up)
        theme.changed.connect(lambda: self._aspect.cache_clear())

    def reset(self, headers: Sequence[Cell], rows: int) -> None:
        self.beginResetModel()
        self.rows, self.headers, self.known = rows, headers, {}
        self.endResetModel()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return self.rows

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(self.headers)

    def at(self, row: int, column: int) -> Cell:
        if (row, column) not in self.known:
            self.known[row, column] = self._cell(row, column)
        return self.known[row, column]

    def data(self, index: _Index, role: int = _Data.DisplayRole) -> Any:
        return self._aspect(self.at(index.row(), index.column()), index.column() > 0, role)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Data.DisplayRole) -> Any:
        if orientation is _ACROSS and section < len(self.headers):
            return self._aspect(self.headers[section], section > 0, role)
        return None

    def _look_up(self, cell: Cell, centred: bool, role: int) -> Any:
        match role:
            case _Data.DisplayRole:
                return literal_line(cell.text)
            case _Data.ForegroundRole:
                return self._theme.colour(cell.colour)
            case _Data.ToolTipRole:
                return tooltip(cell.tip)
            case _Data.FontRole if cell.bold:
                return self._theme.font(bold=True)
            case _Data.TextAlignmentRole:
                across = (
                    Qt.AlignmentFlag.AlignHCenter if centred and self._centred else Qt.AlignmentFlag.AlignLeft
                )
                return across | Qt.AlignmentFlag.AlignVCenter
        return None


class Table(CellView):
    """The first column names the rows. It takes the room that the others leave, and they scroll under it."""

    centred = True

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__(theme, name)
        self.setHorizontalHeader(_Header(Qt.Orientation.Horizontal, self))
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self._cells = CellModel(theme, self.cell, self)
        self.setModel(self._cells)
        # Labels tend to differ at their end.
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self._filling = False
        self._measured: object = None
        self.selectionModel().currentChanged.connect(self._moved)

    def cell(self, row: int, column: int) -> Cell:
        raise NotImplementedError

    def choose(self, row: int, column: int) -> None:
        """The user moved to this cell."""
        raise NotImplementedError

    def shown(self, row: int, column: int) -> Cell:
        return self._cells.at(row, column)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_first_column()
        super().resizeEvent(event)

    def columns_in_view(self) -> list[Section]:
        columns = super().columns_in_view()
        return [*(one for one in columns if one[0]), (0, 0, self.columnWidth(0))] if columns else []

    def visualRect(self, index: _Index) -> QRect:
        area = super().visualRect(index)
        return area.translated(self.horizontalOffset(), 0) if index.column() == 0 else area

    def indexAt(self, point: QPoint) -> QModelIndex:
        index = super().indexAt(point)
        return index.siblingAtColumn(0) if point.x() < self.columnWidth(0) else index

    def scrollTo(
        self, index: _Index, hint: QTableView.ScrollHint = QTableView.ScrollHint.EnsureVisible
    ) -> None:
        bar = self.horizontalScrollBar()
        before = bar.value()
        super().scrollTo(index, hint)
        if index.column() > 0:
            covered = self.columnWidth(0) - self.columnViewportPosition(index.column())
            bar.setValue(bar.value() - max(0, covered))
        else:
            bar.setValue(before)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        if dx:  # Qt has moved the painted pixels, the first column's too.
            self.viewport().update()
            self.horizontalHeader().viewport().update()

    def _moved(self, current: QModelIndex) -> None:
        if current.isValid() and not self._filling:
            self.choose(current.row(), current.column())

    def fill(self, headers: Sequence[Cell], rows: int, current: tuple[int, int] | None, *widest: str) -> None:
        """`widest` are the longest texts expected in the columns after the first. The last one repeats."""
        self._filling = True
        cells = self._cells
        painted, cells.known = cells.known, {}
        if (rows, headers) != (cells.rows, cells.headers):
            painted, self._measured = {}, None
            cells.reset(headers, rows)
        if self._measured != (widest, self._theme.zoom):
            self._measured = (widest, self._theme.zoom)
            self._measure(widest)
        if current is None:
            self.selectionModel().clear()
        elif (self.currentIndex().row(), self.currentIndex().column()) != current:
            self.executeDelayedItemsLayout()  # Or it could not scroll as far as a new row.
            self.setCurrentIndex(cells.index(*current))
        cells.known |= {place: self.cell(*place) for place in painted}
        if not painted or any(cells.known[place] != cell for place, cell in painted.items()):
            self.viewport().update()
        self._filling = False

    def _measure(self, widest: Sequence[str]) -> None:
        # The application's new font reaches widgets only later, and sizes are measured now.
        for widget in (self, self.horizontalHeader()):
            widget.setFont(self._theme.font())
        header, metrics = self.horizontalHeader(), self.fontMetrics()
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 5)
        # First, since the old minimum would keep the columns from narrowing.
        header.setMinimumSectionSize(min(map(metrics.horizontalAdvance, widest)))
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        for column, title in enumerate(self._cells.headers[1:], 1):
            header.resizeSection(column, self.column_width(title, widest[:column][-1]))
        self._fit_first_column()

    def column_width(self, title: Cell, widest: str) -> int:
        cells, titles = (QFontMetrics(self._theme.font(bold=bold)) for bold in (False, title.bold))
        heading = min(round(110 * self._theme.scale), titles.horizontalAdvance(title.text))
        return max(cells.horizontalAdvance(widest), heading) + GAP + 4

    def _fit_first_column(self) -> None:
        """A column that Qt stretches keeps its old width once the others fill the room."""
        header = self.horizontalHeader()
        room = self.viewport().width() - (header.length() - header.sectionSize(0))
        header.resizeSection(0, max(room, _FEWEST_LETTERS * self.fontMetrics().horizontalAdvance("n")))
