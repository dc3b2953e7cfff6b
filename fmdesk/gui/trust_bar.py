"""Asks before a stranger's code runs unconfined. The source stays on show beneath it."""

from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import Label, row
from fmdesk.session.session import Session
from fmdesk.storage.trust import RISK
from fmdesk.values.text import listed, shorten


class TrustBar(QWidget):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__()
        permission = self._permission = session.permission
        self._theme = theme
        self.message = Label()
        self.message.setWordWrap(True)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.trust, self.refuse = QPushButton("Trust and run"), QPushButton("Do not run")
        self.trust.clicked.connect(lambda: permission.answer(True))
        self.refuse.clicked.connect(lambda: permission.answer(False))
        self.setLayout(row((self.message, 1), self.refuse, self.trust, margin=GAP))
        self.setAutoFillBackground(True)
        permission.changed.connect(self._refresh)
        theme.changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        waiting, refused = self._permission.waiting, self._permission.refused
        self.setVisible(bool(waiting))
        if not waiting:
            return
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.Window, self._theme.tint("faint" if refused else "focus", 0.25))
        self.setPalette(palette)
        names = shorten(listed([version.title for version in waiting]), 200)
        question = f"Run {names}? {RISK} Your answer is remembered for exactly this code."
        self.message.setText(
            f"You chose not to run {names}, so this case is only shown." if refused else question
        )
        self.refuse.setVisible(not refused)
