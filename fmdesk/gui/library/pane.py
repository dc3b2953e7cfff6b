"""The case list. Given the whole window, it also shows the filters, a preview and the work on the library."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QWidget

from fmdesk.gui.buttons import CommandButton
from fmdesk.gui.library.dialogs import LibraryDialogs
from fmdesk.gui.library.filters import FilterNote, Filters
from fmdesk.gui.library.outcome import OutcomePane
from fmdesk.gui.library.preview import Preview
from fmdesk.gui.library.table import CaseTable
from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import ElidedLabel, SearchField, column, panel, row, splitter
from fmdesk.session.browser import LIBRARY, OPEN
from fmdesk.session.session import Session
from fmdesk.values.text import plural

_SHELVES = {OPEN: "Open", LIBRARY: "Library"}
_BUTTONS = {
    "Add files or exports…": "Add files…",
    "Add a folder…": "Add a folder…",
    "Verify these cases": "Verify",
    "Split these cases…": "Split…",
    "Export these cases…": "Export…",
}


class CasesPane(QWidget):
    opened = Signal()
    """The user is done looking, and wants the selected case."""

    def __init__(self, session: Session, theme: Theme, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        browser = self._browser = session.browser
        self.wide = False
        self.shelf, self.search = QComboBox(), SearchField(placeholderText="Search", clearButtonEnabled=True)
        self.shelf.setAccessibleName("Open cases or the library")
        self.shelf.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.shelf.addItems(list(_SHELVES.values()))
        self.search.setAccessibleName("Search the cases")
        self.table, self.count = CaseTable(browser, theme), ElidedLabel()
        self.dialogs = LibraryDialogs(session, self, self.table.picked)
        self.filters, self.filter_note = Filters(browser), FilterNote(browser)
        self.preview, self.outcome = Preview(browser, theme), OutcomePane(session.chores, self.dialogs, theme)

        top = row(
            self.shelf, (self.search, 1), CommandButton(actions["Browse the library"], theme, "library")
        )
        buttons = (CommandButton(actions[name], theme, text=text) for name, text in _BUTTONS.items())
        self._actions = panel(row((self.count, 1), *buttons))
        self._side = splitter(Qt.Orientation.Vertical, (self.preview, 55), (self.outcome, 45))
        body = splitter(
            Qt.Orientation.Horizontal, (panel(column((self.table, 1), self._actions)), 70), (self._side, 30)
        )
        self.setLayout(column(top, self.filters, self.filter_note, (body, 1), spacing=GAP // 2))

        self.shelf.activated.connect(lambda position: browser.show(list(_SHELVES)[position]))
        self.search.textChanged.connect(lambda text: browser.search(replace(browser.query, text=text)))
        self.search.returnPressed.connect(lambda: self._open(self.table.currentIndex()))
        self.search.stepped.connect(self.table.step)
        self.table.doubleClicked.connect(self._open)
        self.table.selectionModel().selectionChanged.connect(self._count)
        browser.changed.connect(self._refresh)
        session.selection.case_changed.connect(self.table.follow)
        self.set_wide(False)

    @property
    def lists_library_cases(self) -> bool:
        return self._browser.shelf == LIBRARY and bool(self._browser.listing.numbers)

    def highlighted(self) -> Sequence[int]:
        return self.table.selected()

    def start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def set_wide(self, wide: bool) -> None:
        self.wide = wide
        for part in (self.filters, self._actions, self._side):
            part.setVisible(wide)
        self.table.set_wide(wide)
        self._refresh()

    def _open(self, index: QModelIndex) -> None:
        position = max(0, index.row())
        if self._browser.listing.numbers:
            if position != self._browser.position:
                self._browser.choose(position)
            self.opened.emit()

    def _refresh(self) -> None:
        browser = self._browser
        for position, (shelf, title) in enumerate(_SHELVES.items()):
            self.shelf.setItemText(position, f"{title} ({len(browser.listings[shelf].numbers):,})")
        self.shelf.setCurrentIndex(list(_SHELVES).index(browser.shelf))
        if self.search.text() != browser.query.text:
            self.search.setText(browser.query.text)
        self.filter_note.refresh(not self.wide)
        self._count()

    def _count(self) -> None:
        if not self.wide:
            return
        listing, picked = self._browser.listing, self.table.picked()
        found = plural(listing.total, "case")
        if len(listing.numbers) < listing.total:
            found = f"{len(listing.numbers):,} of {found}"
        self.count.setText(
            found + (f", {len(picked):,} selected" if len(picked) < len(listing.numbers) else "")
        )
