"""Any command, by typing part of its name."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFrame, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import SearchField, column

_LETTERS_WIDE, _LINES_HIGH = 72, 21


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
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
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
