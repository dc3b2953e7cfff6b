"""What can be done with the version on one side, and how that version stands."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QToolButton, QWidget

from fmdesk.gui.buttons import CommandButton
from fmdesk.gui.theme import Theme
from fmdesk.gui.widgets import ElidedLabel, row
from fmdesk.model.case import ATTEMPT, DRAFT, LOCAL
from fmdesk.session.selection import RIGHT
from fmdesk.session.session import Session


class SideButtons(QWidget):
    def __init__(self, session: Session, theme: Theme, actions: Mapping[str, QAction], side: int) -> None:
        super().__init__()
        self._session, self._theme, self._side = session, theme, side
        self.note = ElidedLabel()
        self.write, self.find_repair = (
            CommandButton(actions[name], theme) for name in ("Write a repair", "Find a repair")
        )
        self.edit = CommandButton(
            actions[f"Edit a copy of the {('left', 'right')[side]} side"], theme, text="Edit a copy"
        )
        self.done = CommandButton(actions["Stop editing"], theme, text="Done")
        self.keep = QToolButton()
        self.keep.setText("Keep")
        self.keep.setToolTip("Keep this as your local repair")
        self.keep.clicked.connect(partial(session.bench.keep, side))
        self.setLayout(
            row((self.note, 1), self.write, self.find_repair, self.keep, self.edit, self.done, spacing=3)
        )
        for signal in (session.selection.changed, session.results.changed, session.bench.changed):
            signal.connect(self._refresh)
        theme.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        bench, selection = self._session.bench, self._session.selection
        case = selection.case
        version = selection.versions[self._side] if case else None
        editing = bench.editing_side == self._side
        offers = bool(
            case and version and self._side == RIGHT and not case.has_repair and not version.candidate
        )
        keepable, note, colour = False, "", "muted"
        if version and version.name == LOCAL:
            note = f"yours: {version.extra.get('note', '')}"
        elif version and version.candidate:
            keepable, note = bench.standing(version)
            colour = "good" if keepable else "bad" if version.name == DRAFT and bench.flaw else "muted"
        elif case and version and case.withheld and version.name == ATTEMPT:
            note = "repair withheld"
        self.note.setText(note)
        self.note.set_colour(self._theme.colour(colour))
        shown = {self.write: offers, self.find_repair: offers, self.keep: keepable, self.done: editing}
        for button, visible in (shown | {self.edit: bool(version) and not (editing or offers)}).items():
            button.setVisible(visible)
