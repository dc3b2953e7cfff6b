"""The rows of the case list. Only those in view are ever read."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from fmdesk.gui.table import Cell, CellView
from fmdesk.gui.theme import Theme
from fmdesk.gui.widgets import tooltip
from fmdesk.library.catalogue import FAILED, OK, Row
from fmdesk.session.browser import LIBRARY, Browser
from fmdesk.storage.case_store import DONE, REPAIRED, STARTED
from fmdesk.values.text import literal_line, shorten

_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_ROOT = QModelIndex()
# Each title, with the column's width in letters. The second takes the room that is left.
_COLUMNS = {"Id": 16, "Title": 0, "Category": 24, "Repair": 7, "Verified": 9, "Progress": 10}
_VERIFIED = {OK: ("✓ ok", "good"), FAILED: ("✗ failed", "bad")}
_MARKS = {STARTED: "✎ ", REPAIRED: "+ ", DONE: "✓ "}


class _CaseModel(QAbstractTableModel):
    def __init__(self, browser: Browser, parent: QTableView) -> None:
        super().__init__(parent)
        self._browser = browser
        self.numbers: Sequence[int] = ()
        self.wide = False

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return len(self.numbers)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(_COLUMNS) if self.wide else 1

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        named = role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return list(_COLUMNS)[section] if named else None

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        if role in (_Role.DisplayRole, _Role.AccessibleTextRole):
            return literal_line(self.cell(index.row(), index.column()).text)
        if role == _Role.ToolTipRole and (row := self._row(index.row())):
            progress = self._browser.progress.get(row.store, "")
            named = (row.family and f"Family: {row.family}", progress and f"Your progress: {progress}")
            facts = (row.title, row.category, *named, row.problems)
            return tooltip(shorten("\n".join(filter(None, facts)), 1000))
        return None

    def cell(self, position: int, column: int) -> Cell:
        row = self._row(position)
        if not row:
            return Cell()
        progress = self._browser.progress.get(row.store, "")
        if not self.wide:
            return Cell(f"{_MARKS.get(progress, '')}{row.id} {row.title}")
        cells = (
            (row.id, "ink"),
            (row.title, "ink"),
            (row.category, "muted"),
            ("yes" if row.has_repair else "", "ink"),
            _VERIFIED.get(row.verification, ("", "ink")),
            (progress, "ink"),
        )
        return Cell(*cells[column])

    def _row(self, position: int) -> Row | None:
        return self._browser.row(position) if position < len(self._browser.listing.numbers) else None


class CaseTable(CellView):
    """Narrow, a move selects the case. Wide, it previews it, and Enter or a double click opens it."""

    def __init__(self, browser: Browser, theme: Theme) -> None:
        super().__init__(theme, "Cases")
        self._browser = browser
        self._rows = _CaseModel(browser, self)
        self._shelf, self._following = browser.shelf, False
        self.setModel(self._rows)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumHeight(40)
        self.horizontalHeader().setDefaultAlignment(
            Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        )
        self.selectionModel().currentRowChanged.connect(self._moved)
        browser.changed.connect(self._refill)
        theme.changed.connect(self._measure)
        self.set_wide(False)

    def selected(self) -> Sequence[int]:
        """The numbers of the selected rows. The current row need not be among them."""
        numbers = self._rows.numbers
        spans = sorted((rows.start, rows.stop) for rows, _ in self.selected_ranges())
        return list(dict.fromkeys(number for top, end in spans for number in numbers[top:end]))

    def step(self, by: int) -> None:
        if count := len(self._rows.numbers):
            row = self.currentIndex().row()
            self.setCurrentIndex(self._rows.index((row + by) % count if row >= 0 else 0, 0))

    def set_wide(self, wide: bool) -> None:
        self._rows.beginResetModel()
        self._rows.wide = wide
        self._rows.endResetModel()
        modes = QTableView.SelectionMode
        self.setSelectionMode(modes.ExtendedSelection if wide else modes.SingleSelection)
        self.horizontalHeader().setVisible(wide)
        self._measure()
        self._mark(self._browser.position)

    def shown(self, row: int, column: int) -> Cell:
        return self._rows.cell(row, column)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.doubleClicked.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def moveCursor(self, action: QTableView.CursorAction, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        """It is a list, so Home and End go to the first and last case."""
        ends = action in (QTableView.CursorAction.MoveHome, QTableView.CursorAction.MoveEnd)
        return super().moveCursor(
            action, modifiers | Qt.KeyboardModifier.ControlModifier if ends else modifiers
        )

    def keyboardSearch(self, search: str) -> None:
        """Qt would read every row."""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._rows.numbers:
            empty = self._browser.shelf == LIBRARY and not self._browser.listing.total
            text = "The library is empty. Drop an export or a folder here." if empty else "No case matches."
            with QPainter(self.viewport()) as painter:
                painter.setPen(self._theme.colour("muted"))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect(), flags, text)

    def _measure(self) -> None:
        self.setFont(self._theme.font())
        header, metrics = self.horizontalHeader(), self.fontMetrics()
        self.verticalHeader().setDefaultSectionSize(metrics.height() + (7 if self._rows.wide else 3))
        for column, letters in enumerate(_COLUMNS.values() if self._rows.wide else [0]):
            modes = QHeaderView.ResizeMode
            header.setSectionResizeMode(column, modes.Interactive if letters else modes.Stretch)
            if letters:
                header.resizeSection(column, letters * metrics.horizontalAdvance("n"))

    def _refill(self) -> None:
        rows, browser = self._rows, self._browser
        old, new = rows.numbers, browser.listing.numbers
        if self._shelf != browser.shelf or (new is not old and new[: len(old)] != old):
            rows.beginResetModel()
            rows.numbers, self._shelf = new, browser.shelf
            rows.endResetModel()
            self._measure()
            self.scrollToTop()
            self._mark(browser.position)
        elif len(new) > len(old):
            # As an export arrives, the user keeps their place and their selection.
            rows.beginInsertRows(_ROOT, len(old), len(new) - 1)
            rows.numbers = new
            rows.endInsertRows()
        rows.numbers = new
        self.viewport().update()

    def follow(self) -> None:
        self._mark(self._browser.position)

    def _mark(self, position: int | None) -> None:
        self._following = True
        if position is None and self._rows.wide and self._rows.numbers:
            position = 0
        if position is None:
            self.selectionModel().clear()
        elif position != self.currentIndex().row():
            self.setCurrentIndex(self._rows.index(position, 0))
        self._following = False

    def _moved(self, current: QModelIndex) -> None:
        if current.isValid() and (self._rows.wide or not self._following):
            self._browser.choose(current.row(), only_preview=self._rows.wide)
