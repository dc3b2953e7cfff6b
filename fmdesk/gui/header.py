"""The case's name, what is wrong with it, and whether it is what it claims to be."""

from PySide6.QtWidgets import QWidget

from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import ElidedLabel, Label, column, row
from fmdesk.session.session import Session
from fmdesk.verification.verify import hash_summary

_VERDICTS = {True: ("✓ ", "good"), False: ("✗ ", "bad"), None: ("", "muted")}


class Header(QWidget):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__()
        self._session, self._theme = session, theme
        self.title, self.summary = ElidedLabel(), ElidedLabel()
        self.repair, self.hashes, self.reproduces = Label(), Label(), Label()
        badges = row(self.repair, self.hashes, self.reproduces, spacing=2 * GAP)
        self.setLayout(column(row((self.title, 1), badges), self.summary, spacing=2))
        session.selection.case_changed.connect(self._refresh)
        session.results.changed.connect(self._refresh_reproduction)
        theme.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        case = self._session.selection.case
        self.title.setFont(self._theme.font(1, bold=True))
        if not case:
            self.title.setText("Open a case with File > Open, or drop one here")
            return
        self.title.setText(f"{case.id} · {case.title}" if case.title else case.id)
        cause = f"Root cause: {case.root_cause}" if case.root_cause else ""
        self.summary.setText(cause or case.abstract or case.origin)
        self._badge(
            self.repair, None, "" if case.has_repair else "repair withheld" if case.withheld else "no repair"
        )
        self._badge(self.hashes, *hash_summary(case))
        self._refresh_reproduction()

    def _refresh_reproduction(self) -> None:
        self._badge(self.reproduces, *self._session.results.reproduction())

    def _badge(self, label: Label, verdict: bool | None, text: str) -> None:
        mark, colour = _VERDICTS[verdict]
        label.setText(mark + text)
        label.set_colour(self._theme.colour(colour))
        label.setVisible(bool(text))
