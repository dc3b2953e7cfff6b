"""The open cases."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from fmdesk.gui.widgets import tooltip
from fmdesk.session.session import Session


class CaseList(QListWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setAccessibleName("Cases")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setUniformItemSizes(True)
        self.setSpacing(1)
        self.setMinimumHeight(40)
        self._session = session
        session.cases_changed.connect(self._refill)
        session.selection.case_changed.connect(self._follow)
        self.currentRowChanged.connect(self._choose)

    def step(self, by: int) -> None:
        if self.count():
            self.setCurrentRow((self.currentRow() + by) % self.count())

    def _refill(self) -> None:
        with QSignalBlocker(self):
            self.clear()
            for case in self._session.cases:
                item = QListWidgetItem(" ".join(f"{case.id} {case.title}".split()), self)
                item.setToolTip(tooltip("\n".join(filter(None, (case.title, case.category, case.origin)))))
        self._follow()

    def _follow(self) -> None:
        for position, case in enumerate(self._session.cases):
            if case is self._session.selection.case:
                with QSignalBlocker(self):
                    self.setCurrentRow(position)
                self.scrollToItem(self.item(position))

    def _choose(self, position: int) -> None:
        if position >= 0:
            self._session.selection.select_case(self._session.cases[position])
