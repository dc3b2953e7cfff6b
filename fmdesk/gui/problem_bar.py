"""A problem, in words, above the work that it did not disturb."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import Label, row
from fmdesk.session.session import Session
from fmdesk.values.text import shorten

_MOST_LINES = 5


class ProblemBar(QWidget):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__()
        self._session, self._theme = session, theme
        self.message = Label()
        self.message.setWordWrap(True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        dismiss = QPushButton("Dismiss")
        dismiss.clicked.connect(self._dismiss)
        self.setLayout(row((self.message, 1), dismiss, margin=GAP))
        self.setAutoFillBackground(True)
        session.problem_changed.connect(self._refresh)
        theme.changed.connect(self._refresh)
        self.hide()

    def _dismiss(self) -> None:
        self._session.report("")

    def _refresh(self) -> None:
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.Window, self._theme.tint("bad", 0.18))
        self.setPalette(palette)
        lines = [shorten(line, 600) for line in self._session.problem.split("\n")]
        more = [f"and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
        self.message.setText("\n".join(lines[:_MOST_LINES] + more))
        self.setVisible(bool(self._session.problem))
