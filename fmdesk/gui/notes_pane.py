"""The user's note on the selected case."""

from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QWidget

from fmdesk.gui.theme import GAP
from fmdesk.gui.widgets import column, row
from fmdesk.session.session import Session


class NotesPane(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._notes = session.notes
        self.text = QPlainTextEdit(placeholderText="Your note on this case. It is saved as you type.")
        self.text.setAccessibleName("Note on this case")
        self.text.setTabChangesFocus(True)
        self.text.setFrameShape(QPlainTextEdit.Shape.NoFrame)
        self.done = QCheckBox("I am done with this case")
        self.setLayout(column((self.text, 1), row(self.done, margin=GAP), spacing=0))
        self._loading = False
        self.text.textChanged.connect(self._typed)
        self.done.clicked.connect(self._notes.set_done)
        self._notes.changed.connect(lambda: self.done.setChecked(self._notes.done))
        session.selection.case_changed.connect(self._load)

    def _typed(self) -> None:
        if not self._loading:
            self._notes.write(self.text.toPlainText())

    def _load(self) -> None:
        self._loading = True
        self.text.setPlainText(self._notes.text)
        self._loading = False
