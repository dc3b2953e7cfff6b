"""A compact read-only table that is refilled from a function."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from fmdesk.gui.cells import Cell
from fmdesk.gui.pinned import PinnedView
from fmdesk.gui.theme import Theme
from fmdesk.gui.widgets import tooltip
from fmdesk.values.text import literal_line

_Index = QModelIndex | QPersistentModelIndex
_Data = Qt.ItemDataRole
_ACROSS = Qt.Orientation.Horizontal
_ROOT = QModelIndex()
_FEWEST_LETTERS = 8


class _Cells(QAbstractTableModel):
    def __init__(self, theme: Theme, cell: Callable[[int, int], Cell], parent: QTableView) -> None:
        super().__init__(parent)
        self._theme, self._cell = theme, cell
        self.rows = 0
        self.headers: Sequence[Cell] = ()
        self.known: dict[tuple[int, int], Cell] = {}
        self._aspect = functools.lru_cache(2048)(self._look_up)
        theme.changed.connect(self._restyle)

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

    def _restyle(self) -> None:
        self._aspect.cache_clear()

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
                across = Qt.AlignmentFlag.AlignHCenter if centred else Qt.AlignmentFlag.AlignLeft
                return across | Qt.AlignmentFlag.AlignVCenter
        return None


class Table(PinnedView):
    """The first column takes the room that the others leave."""

    centred = True

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__(theme, name)
        self._cells = _Cells(theme, self.cell, self)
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

    def _moved(self, current: QModelIndex) -> None:
        if current.isValid() and not self._filling:
            self.choose(current.row(), current.column())

    def fill(self, headers: Sequence[Cell], rows: int, current: tuple[int, int] | None, widest: str) -> None:
        """`widest` is the longest text that a cell is expected to hold."""
        self._filling = True
        cells = self._cells
        painted, cells.known = cells.known, {}
        if (rows, headers) != (cells.rows, cells.headers):
            painted, self._measured = {}, None
            cells.beginResetModel()
            cells.rows, cells.headers = rows, headers
            cells.endResetModel()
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

    def _measure(self, widest: str) -> None:
        # The application's new font reaches widgets only later, and sizes are measured now.
        for widget in (self, self.horizontalHeader()):
            widget.setFont(self._theme.font())
        header, metrics = self.horizontalHeader(), self.fontMetrics()
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 5)
        # First, since the old minimum would keep the columns from narrowing.
        header.setMinimumSectionSize(metrics.horizontalAdvance(widest))
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        for column, title in enumerate(self._cells.headers[1:], 1):
            wanted = max(
                metrics.horizontalAdvance(widest), min(100, metrics.horizontalAdvance(title.text) * 1.2)
            )
            header.resizeSection(column, int(wanted) + 12)
        self._fit_first_column()

    def _fit_first_column(self) -> None:
        """A column that Qt stretches keeps its old width once the others fill the room."""
        header = self.horizontalHeader()
        room = self.viewport().width() - (header.length() - header.sectionSize(0))
        header.resizeSection(0, max(room, _FEWEST_LETTERS * self.fontMetrics().horizontalAdvance("n")))
