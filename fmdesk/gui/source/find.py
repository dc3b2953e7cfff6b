"""The bar below the sources that finds text in them."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from fmdesk.gui.widgets import Label, row


class FindBar(QWidget):
    step_requested = Signal(int)
    closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.field = QLineEdit(placeholderText="Find in both sources: Enter for the next, Esc to close")
        self.field.setAccessibleName("Find")
        self.count = Label()
        self.setLayout(row((self.field, 1), self.count))
        self.matches: list[tuple[str, int]] = []
        """Each one's file, and its number among those of that file."""
        self.match = 0
        self.hide()

    def step(self, by: int) -> tuple[str, int] | None:
        self.match = (self.match + by) % max(1, len(self.matches))
        told = f"{self.match + 1} of {len(self.matches)}" if self.matches else "no match"
        self.count.setText(told if self.field.text() else "")
        return self.matches[self.match] if self.matches else None

    def open(self) -> None:
        self.show()
        self.field.setFocus()
        self.field.selectAll()

    def event(self, event: QEvent) -> bool:
        # Here, Esc closes the bar and does not stop the stepping.
        overriding = event.type() == QEvent.Type.ShortcutOverride
        if overriding and isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.step_requested.emit(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        elif event.key() == Qt.Key.Key_Escape:
            self.field.clear()
            self.hide()
            self.closed.emit()
        else:
            super().keyPressEvent(event)
