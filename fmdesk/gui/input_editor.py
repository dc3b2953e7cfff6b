"""The selected fixture's arguments as text. Editing them makes a fixture of the user's own."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from fmdesk.formats.arguments import arguments_text, parse_arguments
from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.turns import Soon
from fmdesk.gui.widgets import Label, column
from fmdesk.model.errors import FormatError
from fmdesk.model.outcome import Call
from fmdesk.session.session import Session

_PAUSE_MS = 300
_HINT = "Edits run as you type, and are saved as your own fixture. The case file is not changed."


class InputEditor(QWidget):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__()
        self._session, self._theme = session, theme
        self.text, self.note = QPlainTextEdit(tabChangesFocus=True), Label()
        self.text.setAccessibleName("Arguments")
        self.note.setWordWrap(True)
        self.setLayout(column((self.text, 1), self.note, margin=GAP))
        self._shown: Call | None = None
        self._pause = Soon(self, self._apply, _PAUSE_MS)
        self.text.textChanged.connect(self._pause.postpone)
        for signal in (session.selection.changed, session.selection.input_changed, session.results.changed):
            signal.connect(self._follow)
        theme.changed.connect(self._restyle)
        self._restyle()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow()

    def _follow(self) -> None:
        call = self._session.states.call()
        if call is self._shown:
            return
        self._pause.stop()
        if not self.isVisible():
            return
        self._shown, text, problem = call, "", ""
        try:
            text = arguments_text(call or ())
        except FormatError as error:
            problem = str(error)
        with QSignalBlocker(self.text):
            self.text.setPlainText(text)
        self.text.setReadOnly(bool(problem))
        self._say(problem)

    def _apply(self) -> None:
        try:
            self._shown = parse_arguments(self.text.toPlainText(), self._shown or ())
        except FormatError as error:
            self._say(str(error))
            return
        self._say("")
        self._session.own.edit(self._shown)

    def _say(self, problem: str) -> None:
        self.note.setText(problem[:1].upper() + problem[1:] or _HINT)
        self.note.set_colour(self._theme.colour("bad" if problem else "muted"))

    def _restyle(self) -> None:
        self.text.setFont(self._theme.code_font())
        self._say("")
