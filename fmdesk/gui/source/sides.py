"""The controls above one side: which version it shows, how that stands, and what can be done with it."""

from collections.abc import Mapping

from PySide6.QtGui import QAction, QIcon, QPixmap, QStandardItemModel
from PySide6.QtWidgets import QComboBox, QToolButton, QWidget

from fmdesk.gui.dialogs import keep_repair
from fmdesk.gui.theme import Theme, version_colour
from fmdesk.gui.widgets import CommandButton, ElidedLabel, Label, row
from fmdesk.model.case import ATTEMPT, DRAFT, LOCAL
from fmdesk.session.selection import RIGHT
from fmdesk.session.session import Session
from fmdesk.session.signal import after_any
from fmdesk.values.text import literal_line


class VersionPicker(QWidget):
    def __init__(self, session: Session, theme: Theme, side: int) -> None:
        super().__init__()
        self._session, self._theme, self._side = session, theme, side
        self._listed: object = None
        self.box = QComboBox()
        self.box.setAccessibleName(("Left", "Right", "Third")[side] + " version")
        self.box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.box.setMaximumWidth(180)
        self.box.setToolTip("The version on this side")
        self.score = Label()
        self.score.setToolTip("How many of the case's own checks it passes in this variant")
        self.setLayout(row(self.box, self.score))
        self.box.activated.connect(self._choose)
        session.selection.changed.connect(self._refill)
        session.results.changed.connect(self._rescore)
        session.repair.changed.connect(self._rescore)
        theme.changed.connect(self._refill)

    def _choose(self, position: int) -> None:
        case = self._session.selection.case
        if case:
            self._session.selection.select_version(self._side, case.names[position])

    def _refill(self) -> None:
        selection = self._session.selection
        case = selection.case
        if not case or self._side >= len(selection.sides):
            return
        entries = [(one.title, self._theme.hex(version_colour(case, one.name))) for one in case.versions]
        if (entries, case.withheld) != self._listed:
            self._listed = entries, case.withheld
            self.box.clear()
            for title, colour in entries:
                swatch = QPixmap(10, 10)
                swatch.fill(colour)
                self.box.addItem(QIcon(swatch), literal_line(title))
            if case.withheld and isinstance(model := self.box.model(), QStandardItemModel):
                self.box.addItem("Repair (withheld)")
                model.item(len(entries)).setEnabled(False)
        shown = selection.versions[self._side]
        self.box.setCurrentIndex(case.names.index(shown.name))
        self.score.setFont(self._theme.font(bold=True))
        self.score.set_colour(self._theme.colour(version_colour(case, shown.name)))
        self._rescore()

    def _rescore(self) -> None:
        for name in self._session.selection.sides[self._side :][:1]:
            run = self._session.results.counted(name)
            outdated = name == DRAFT and self._session.repair.flaw
            self.score.setText(run.score if run.finished and run.outcomes and not outdated else "")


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
        self.keep.clicked.connect(lambda: keep_repair(session, self, side))
        self.setLayout(
            row((self.note, 1), self.write, self.find_repair, self.keep, self.edit, self.done, spacing=3)
        )
        parts = session.selection, session.results, session.repair, session.own
        after_any((session.states.inputs_ran, *(part.changed for part in parts)), self._refresh)
        theme.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        repair, selection = self._session.repair, self._session.selection
        case = selection.case
        version = selection.versions[self._side] if case else None
        editing = repair.editing_side == self._side
        offers = bool(
            case and version and self._side == RIGHT and not case.has_repair and not version.candidate
        )
        keepable, note, colour = False, "", "muted"
        if version and version.name == LOCAL:
            note = f"yours: {version.extra.get('note', '')}"
        elif version and version.candidate:
            keepable, note = repair.standing(version)
            colour = "good" if keepable else "bad" if version.name == DRAFT and repair.flaw else "muted"
        elif case and version and case.withheld and version.name == ATTEMPT:
            note = "repair withheld"
        if (
            version
            and (refutation := repair.refutation(version))
            and (
                version.name == LOCAL
                or all(run.passed for run in self._session.results.runs_of(version.name))
            )
        ):
            note, colour = f"✗ {refutation}", "bad"
        self.note.setText(note)
        self.note.set_colour(self._theme.colour(colour))
        findable = offers and not (case and case.project)
        shown = {self.write: offers, self.find_repair: findable, self.keep: keepable, self.done: editing}
        for button, visible in (shown | {self.edit: bool(version) and not (editing or offers)}).items():
            button.setVisible(visible)
