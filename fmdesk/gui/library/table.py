"""The rows of the case list. Only those in view are ever read."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from fmdesk.gui.table import Cell, CellModel, CellView
from fmdesk.gui.theme import Theme
from fmdesk.library.catalogue import FAILED, OK
from fmdesk.session.browser import LIBRARY, Browser
from fmdesk.storage.case_store import DONE, REPAIRED, STARTED
from fmdesk.values.text import shorten

# Each title, with the column's width in letters. The second takes the room that is left.
_COLUMNS = {"Id": 16, "Title": 0, "Category": 24, "Repair": 7, "Verified": 9, "Progress": 10}
_VERIFIED = {OK: ("✓ ok", "good"), FAILED: ("✗ failed", "bad")}
_MARKS = {STARTED: "✎ ", REPAIRED: "+ ", DONE: "✓ "}


class CaseTable(CellView):
    """Narrow, a move selects the case. Wide, it previews it, and Enter or a double click opens it."""

    def __init__(self, browser: Browser, theme: Theme) -> None:
        super().__init__(theme, "Cases")
        self._browser = browser
        self._rows = CellModel(theme, self.shown, self)
        self._numbers: Sequence[int] = ()
        self._wide = False
        self._shelf, self._following = browser.shelf, False
        self.setModel(self._rows)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumHeight(40)
        self.selectionModel().currentRowChanged.connect(self._moved)
        browser.changed.connect(self._refill)
        theme.changed.connect(self._measure)
        self.set_wide(False)

    def selected(self) -> Sequence[int]:
        """The numbers of the selected rows. The current row need not be among them."""
        spans = sorted((rows.start, rows.stop) for rows, _ in self.selected_ranges())
        return list(dict.fromkeys(number for top, end in spans for number in self._numbers[top:end]))

    def step(self, by: int) -> None:
        if count := len(self._numbers):
            row = self.currentIndex().row()
            self.setCurrentIndex(self._rows.index((row + by) % count if row >= 0 else 0, 0))

    def set_wide(self, wide: bool) -> None:
        self._wide = wide
        self._rows.reset([Cell(title) for title in _COLUMNS][: None if wide else 1], len(self._numbers))
        modes = QTableView.SelectionMode
        self.setSelectionMode(modes.ExtendedSelection if wide else modes.SingleSelection)
        self.horizontalHeader().setVisible(wide)
        self._measure()
        self._mark(self._browser.position)

    def shown(self, row: int, column: int) -> Cell:
        case = self._browser.row(row) if row < len(self._browser.listing.numbers) else None
        if not case:
            return Cell()
        progress = self._browser.progress.get(case.store, "")
        named = (case.family and f"Family: {case.family}", progress and f"Your progress: {progress}")
        tip = shorten("\n".join(filter(None, (case.title, case.category, *named, case.problems))), 1000)
        if not self._wide:
            return Cell(f"{_MARKS.get(progress, '')}{case.id} {case.title}", tip=tip)
        verified, colour = _VERIFIED.get(case.verification, ("", "ink"))
        texts = (case.id, case.title, case.category, "yes" if case.has_repair else "", verified, progress)
        return Cell(texts[column], ("ink", "ink", "muted", "ink", colour, "ink")[column], tip)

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
        if not self._numbers:
            empty = self._browser.shelf == LIBRARY and not self._browser.listing.total
            text = "The library is empty. Drop an export or a folder here." if empty else "No case matches."
            with QPainter(self.viewport()) as painter:
                painter.setPen(self._theme.colour("muted"))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect(), flags, text)

    def _measure(self) -> None:
        self.setFont(self._theme.font())
        header, metrics = self.horizontalHeader(), self.fontMetrics()
        self.verticalHeader().setDefaultSectionSize(metrics.height() + (7 if self._wide else 3))
        for column, letters in enumerate(_COLUMNS.values() if self._wide else [0]):
            modes = QHeaderView.ResizeMode
            header.setSectionResizeMode(column, modes.Interactive if letters else modes.Stretch)
            if letters:
                header.resizeSection(column, letters * metrics.horizontalAdvance("n"))

    def _refill(self) -> None:
        rows, browser = self._rows, self._browser
        old, new = self._numbers, browser.listing.numbers
        self._numbers, rows.known = new, {}
        if self._shelf != browser.shelf or (new is not old and new[: len(old)] != old):
            self._shelf = browser.shelf
            rows.reset(rows.headers, len(new))
            self._measure()
            self.scrollToTop()
            self._mark(browser.position)
        elif len(new) > len(old):
            # As an export arrives, the user keeps their place and their selection.
            rows.beginInsertRows(QModelIndex(), len(old), len(new) - 1)
            rows.rows = len(new)
            rows.endInsertRows()
        self.viewport().update()

    def follow(self) -> None:
        self._mark(self._browser.position)

    def _mark(self, position: int | None) -> None:
        self._following = True
        if position is None and self._wide and self._numbers:
            position = 0
        if position is None:
            self.selectionModel().clear()
        elif position != self.currentIndex().row():
            self.setCurrentIndex(self._rows.index(position, 0))
        self._following = False

    def _moved(self, current: QModelIndex) -> None:
        if current.isValid() and (self._wide or not self._following):
            self._browser.choose(current.row(), only_preview=self._wide)
