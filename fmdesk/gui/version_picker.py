"""Chooses the version on one side, and shows its score."""

from PySide6.QtGui import QIcon, QPixmap, QStandardItemModel
from PySide6.QtWidgets import QComboBox, QWidget

from fmdesk.gui.theme import Theme, version_colour
from fmdesk.gui.widgets import Label, row
from fmdesk.model.case import DRAFT
from fmdesk.session.session import Session
from fmdesk.values.text import literal_line


class VersionPicker(QWidget):
    def __init__(self, session: Session, theme: Theme, side: int) -> None:
        super().__init__()
        self._session, self._theme, self._side = session, theme, side
        self.box = QComboBox()
        self.box.setAccessibleName(("Left", "Right", "Third")[side] + " version")
        self.box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.box.setMaximumWidth(180)
        self.score = Label()
        self.setLayout(row(self.box, self.score))
        self.box.activated.connect(self._choose)
        session.selection.changed.connect(self._refill)
        session.results.changed.connect(self._rescore)
        session.bench.changed.connect(self._rescore)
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
        self.box.clear()
        for version in case.versions:
            swatch = QPixmap(10, 10)
            swatch.fill(self._theme.colour(version_colour(case, version.name)))
            self.box.addItem(QIcon(swatch), literal_line(version.title))
        model = self.box.model()
        if case.withheld and isinstance(model, QStandardItemModel):
            self.box.addItem("Repair (withheld)")
            model.item(len(case.versions)).setEnabled(False)
        shown = selection.versions[self._side]
        self.box.setCurrentIndex(case.names.index(shown.name))
        self.score.setFont(self._theme.font(bold=True))
        self.score.set_colour(self._theme.colour(version_colour(case, shown.name)))
        self._rescore()

    def _rescore(self) -> None:
        for name in self._session.selection.sides[self._side :][:1]:
            run = self._session.results.run(name)
            outdated = name == DRAFT and self._session.bench.flaw
            self.score.setText(run.score if run.finished and run.outcomes and not outdated else "")
