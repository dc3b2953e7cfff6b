"""The Repairs tab, and the commands of the Repair menu that may need a choice or a note."""

import itertools
from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QProgressBar,
    QPushButton,
    QToolButton,
    QWidget,
)

from fmdesk.gui.dialogs import ask_form, choose, keep_repair
from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import CommandButton, Message, column, row, tooltip
from fmdesk.model.case import BROKEN, DRAFT, Version
from fmdesk.repair.suggest import Repair
from fmdesk.session.selection import RIGHT
from fmdesk.session.session import Session
from fmdesk.values.text import literal, shorten, value_text

_WIDTH, _LEAD = 34, 4
_HINT = (
    "Find tries small edits of the broken version. Break looks for an input on which the two sides disagree."
)


class RepairsPane(QWidget):
    def __init__(self, session: Session, theme: Theme, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._searches, self._theme = session.searches, theme
        self.status, self.progress, self.cancel = Message(), QProgressBar(textVisible=False), QToolButton()
        self.progress.setFixedHeight(8)
        self.cancel.setText("Cancel")
        self.repairs = QListWidget()
        self.repairs.setWordWrap(True)
        self.repairs.setAccessibleName("Repairs found")
        self.repairs.setAlternatingRowColors(True)
        self.repairs.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.repairs.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.separate = QPushButton("Show where it disagrees with 1")
        find = CommandButton(actions["Find a repair"], theme)
        challenge = CommandButton(
            actions["Break: find an input that tells the sides apart"], theme, text="Break"
        )
        buttons = row(find, challenge, (self.progress, 1), self.cancel, None)
        self.setLayout(column(buttons, self.status, (self.repairs, 1), self.separate, margin=GAP, spacing=4))
        self._listed: object = None
        self.cancel.clicked.connect(self._searches.cancel)
        self.repairs.currentRowChanged.connect(self._choose)
        self.separate.clicked.connect(self._show_separation)
        for signal in (self._searches.changed, session.jobs.changed):
            signal.connect(self._refresh)
        theme.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        searches = self._searches
        self.status.setText(searches.status or _HINT)
        self.progress.setValue(round(100 * searches.share))
        self.progress.setVisible(searches.running)
        self.cancel.setVisible(searches.running)
        listed = (searches.found.repairs, sorted(searches.apart), self._theme.zoom)
        if listed != self._listed:
            self._listed, current = listed, self.repairs.currentRow()
            with QSignalBlocker(self.repairs):
                self.repairs.clear()
                self.repairs.setFont(self._theme.code_font())
                for position, repair in enumerate(searches.found.repairs):
                    item = QListWidgetItem(literal(shorten(self._text(position, repair), 2000)), self.repairs)
                    item.setToolTip(tooltip(f"{item.text()}\n{searches.found.claim}"))
                self.repairs.setCurrentRow(max(0, current))
        self.separate.setVisible(self.repairs.currentRow() in searches.apart)

    def _text(self, position: int, repair: Repair) -> str:
        lines = [
            f"{'' if index else position + 1:<1} {line}" for index, line in enumerate(_gist(repair.diff))
        ]
        if finding := self._searches.apart.get(position):
            given = ", ".join(value_text(part.value, 80) for part in finding.call or ())
            lines.append(f"  ≠ disagrees with 1 on {shorten(given, 80)}")
        return "\n".join(lines)

    def _choose(self, position: int) -> None:
        if position >= 0:
            self._searches.show_repair(position)
            self._refresh()

    def _show_separation(self) -> None:
        self._searches.show_separation(self.repairs.currentRow())


def _gist(diff: str) -> list[str]:
    """The changed lines. A line that was only altered is cut down to the neighbourhood of the change."""
    changed = [(line[0], line[1:].strip()) for line in diff.split("\n")[2:] if line[:1] in ("-", "+")]
    if [sign for sign, _ in changed] == ["-", "+"]:
        texts = [text for _, text in changed]
        same_start = _shared_length(*texts)
        start = texts[0].rfind(" ", 0, max(0, same_start - _LEAD)) + 1 if max(map(len, texts)) > _WIDTH else 0
        changed = [(sign, shorten("…" * bool(start) + text[start:], 2 * _WIDTH)) for sign, text in changed]
        ending = _shared_length(*(text[::-1] for _, text in changed))
        changed = [(sign, shorten(text, max(_WIDTH, len(text) - ending + 2))) for sign, text in changed]
    return [f"{sign} {text}" for sign, text in changed]


def _shared_length(first: str, second: str) -> int:
    return sum(itertools.takewhile(bool, map(str.__eq__, first, second)))


class Prompts:
    def __init__(self, session: Session, parent: QWidget) -> None:
        self._session, self._parent = session, parent

    def write_repair(self) -> None:
        """Carry on with the draft, or start one from the broken version."""
        repair, case = self._session.repair, self._session.selection.case
        if case:
            repair.edit(RIGHT, None if repair.draft else case.version(BROKEN))

    def edit_copy(self, side: int) -> None:
        repair = self._session.repair
        source: Version | None = self._session.selection.versions[side]
        if source and source.name == DRAFT:
            source = None
        elif repair.has_unkept_draft:
            question, carry_on = "You already have a draft for this case.", "Continue it"
            chosen = choose(self._parent, question, "Replace it with this copy", carry_on)
            if not chosen:
                return
            source = None if chosen == carry_on else source
        repair.edit(side, source)

    def keep(self) -> None:
        if (side := self._session.repair.keepable_side()) is not None:
            keep_repair(self._session, self._parent, side)

    def dispute(self) -> None:
        repair, fixture = self._session.repair, self._session.selection.fixture
        if fixture is not None:
            question = "Why is this fixture's expected value wrong? An empty note withdraws the dispute."
            note = QLineEdit(repair.dispute(fixture))
            if ask_form(self._parent, "Dispute", question, {"Note": note}, "Save"):
                repair.set_dispute(fixture, note.text())
