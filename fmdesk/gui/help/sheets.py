"""The sheet of shortcuts, and the facts about this copy of fmdesk."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFrame, QGridLayout, QScrollArea, QWidget

from fmdesk import __version__
from fmdesk.gui.asking import drop_stock_icons
from fmdesk.gui.document import Document
from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import Label, column, panel, row
from fmdesk.runner.launcher import Protection
from fmdesk.storage.store import home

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
            keys, line = (
                Label(action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)),
                grid.rowCount(),
            )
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
    _show(window, "Keyboard shortcuts", scroll, sheet.sizeHint().width(), sheet.sizeHint().height())


def show_about(window: QWidget, theme: Theme, protection: Protection | None) -> None:
    text = Document(theme, "About fmdesk")
    text.heading(f"fmdesk {__version__}", "ink")
    text.prose("An offline explorer of bug cases. MIT licence.")
    if protection:
        text.section(protection.summary, "\n".join(protection.details))
    text.section("Your work is kept in", str(home()))
    text.rewind()
    metrics = text.fontMetrics()
    _show(window, "About fmdesk", text, 70 * metrics.horizontalAdvance("n"), 18 * metrics.height())


def _show(window: QWidget, title: str, content: QWidget, width: int, height: int) -> None:
    dialog, buttons = QDialog(window), QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    drop_stock_icons(buttons)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column((content, 1), buttons, margin=2 * GAP))
    wanted = buttons.sizeHint().height() + height + 6 * GAP
    dialog.resize(min(window.width(), width + 8 * GAP), min(window.height(), wanted))
    dialog.open()
