"""The Help menu's windows: the command palette, the sheet of shortcuts, and About."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QHeaderView,
    QScrollArea,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from fmdesk import __version__
from fmdesk.api.engine import Protection
from fmdesk.gui.dialogs import show_page
from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import Document, Label, SearchField, column, panel, row
from fmdesk.storage.store import home

_LETTERS_WIDE, _LINES_HIGH = 72, 21


def _keys(action: QAction) -> str:
    return action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)


class Palette(QFrame):
    def __init__(self, window: QWidget, theme: Theme, by_menu: Mapping[str, Sequence[QAction]]) -> None:
        super().__init__(window, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self._theme = theme
        self._offered = [
            (menu, one) for menu, actions in by_menu.items() for one in actions if one.isEnabled()
        ]
        self._listed: list[QAction] = []
        self.field = SearchField(placeholderText="Type a command")
        self.field.setAccessibleName("Command")
        self.matches = QTreeWidget(columnCount=3)
        self.matches.setHeaderHidden(True)
        self.matches.setRootIsDecorated(False)
        self.matches.setAccessibleName("Matching commands")
        self.matches.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.matches.header().setStretchLastSection(False)
        self.matches.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.matches.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.setLayout(column(self.field, self.matches, margin=GAP))
        self.field.textChanged.connect(self._filter)
        self.field.returnPressed.connect(self._run)
        self.matches.itemClicked.connect(self._run)
        self.field.stepped.connect(self._step)
        self._filter("")
        metrics = self.fontMetrics()
        self.resize(_LETTERS_WIDE * metrics.horizontalAdvance("n"), _LINES_HIGH * metrics.height())
        self.move(window.mapToGlobal(QPoint((window.width() - self.width()) // 2, 10 * GAP)))
        self.field.setFocus()

    def _step(self, by: int) -> None:
        if self._listed:
            self._select((self.matches.currentIndex().row() + by) % len(self._listed))

    def _filter(self, text: str) -> None:
        words = text.casefold().split()
        found = [
            (menu, action)
            for menu, action in self._offered
            if all(word in f"{action.text()} {menu}".casefold() for word in words)
        ]
        # Names that start with the text, then names that hold it, then the rest of a menu that does.
        found.sort(key=lambda one: [one[1].text().casefold().find(word) % 1000 for word in words])
        self._listed = [action for _, action in found]
        self.matches.clear()
        for menu, action in found:
            keys = _keys(action)
            item = QTreeWidgetItem(self.matches, [action.text() + "  ✓" * action.isChecked(), menu, keys])
            item.setForeground(1, self._theme.colour("muted"))
        self._select(0)

    def _select(self, row: int) -> None:
        self.matches.setCurrentIndex(self.matches.model().index(row, 0))

    def _run(self) -> None:
        if self._listed:
            action = self._listed[self.matches.currentIndex().row()]
            self.close()  # First, since some commands act on the pane that has the keyboard.
            action.trigger()


_COLUMNS = 3


def show_shortcuts(window: QWidget, theme: Theme, by_menu: Mapping[str, Sequence[QAction]]) -> None:
    keyed = {
        menu: [one for one in actions if not one.shortcut().isEmpty()] for menu, actions in by_menu.items()
    }
    per_column = sum(len(actions) + 1 for actions in keyed.values()) / _COLUMNS
    grids = [QGridLayout() for _ in range(_COLUMNS)]
    placed = 0
    for menu, actions in keyed.items():
        grid = grids[int((placed + len(actions) / 2) / per_column)]
        placed += len(actions) + 1
        heading = Label(menu)
        heading.setFont(theme.font(bold=True))
        heading.setContentsMargins(0, GAP if grid.count() else 0, 0, 0)
        grid.addWidget(heading, grid.rowCount(), 0)
        for action in actions:
            keys, line = Label(_keys(action)), grid.rowCount()
            keys.setForegroundRole(keys.palette().ColorRole.PlaceholderText)
            grid.addWidget(Label(action.text()), line, 0)
            grid.addWidget(keys, line, 1, Qt.AlignmentFlag.AlignRight)
    for grid in grids:
        grid.setVerticalSpacing(2)
        grid.setHorizontalSpacing(2 * GAP)
    sheet, scroll = panel(row(*(column(grid, None) for grid in grids), spacing=6 * GAP)), QScrollArea()
    scroll.setWidget(sheet)
    scroll.setFrameShape(QFrame.Shape.NoFrame)
    scroll.setAccessibleName("Keyboard shortcuts")
    show_page(window, "Keyboard shortcuts", scroll, sheet.sizeHint().width(), sheet.sizeHint().height())


def show_about(window: QWidget, theme: Theme, protection: Protection | None) -> None:
    text = Document(theme, "About fmdesk")
    text.heading(f"fmdesk {__version__}", "ink")
    text.prose("An offline explorer of bug cases. MIT licence.")
    if protection:
        text.section(protection.summary, "\n".join(protection.details))
    text.section("Your work is kept in", str(home()))
    text.rewind()
    metrics = text.fontMetrics()
    show_page(window, "About fmdesk", text, 70 * metrics.horizontalAdvance("n"), 18 * metrics.height())
