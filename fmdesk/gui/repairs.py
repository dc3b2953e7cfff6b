"""The Repairs tab, and the commands of the Repair menu that may need a choice or a note."""

import math
from collections.abc import Iterator, Mapping
from functools import partial

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QPainter, QTextBlockFormat, QTextCharFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import (
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolButton,
    QWidget,
)

from fmdesk.diff.lines import Comparison, Span
from fmdesk.diff.values import Marked, contrast
from fmdesk.gui.dialogs import ask_form, choose, keep_repair
from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import CommandButton, Message, column, row, tooltip
from fmdesk.model.case import BROKEN, DRAFT, Version
from fmdesk.repair.found import Repair
from fmdesk.session.selection import RIGHT, SIDES
from fmdesk.session.session import Session
from fmdesk.session.signal import after_any
from fmdesk.values.nodes import ABSENT
from fmdesk.values.text import ELLIPSIS, literal, literal_line, plural, shorten, value_text

_CONTEXT, _LONGEST_CHANGE, _MOST_LINES = 18, 160, 8
_HOW_TO_READ = "The lines are set against Broken. Click to put it on the right."
_HINT = (
    "A repair is looked for among small edits of the broken version. "
    "A counterexample is an input on which the two sides disagree."
)
_Index = QModelIndex | QPersistentModelIndex


class RepairsPane(QWidget):
    def __init__(self, session: Session, theme: Theme, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session, self._searches, self._theme = session, session.searches, theme
        self.status, self.progress, self.cancel = Message(), QProgressBar(textVisible=False), QToolButton()
        self.progress.setFixedHeight(8)
        self.progress.setAccessibleName("Progress of the search")
        self.cancel.setText("Cancel")
        self.cancel.setToolTip("Stop the search, and keep what it has found")
        self.repairs = QListWidget()
        self.pages = _Pages(self.repairs, theme)
        self.repairs.setItemDelegate(self.pages)
        self.repairs.setAccessibleName("Repairs found")
        self.repairs.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.repairs.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.repairs.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.repairs.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.repairs.setMinimumHeight(40)
        self.separate = QPushButton("Show where it disagrees with the first")
        self.separate.setToolTip("Put both repairs on the sides, with an input on which their results differ")
        self.choice = Choice(session)
        find = CommandButton(actions["Find a repair"], theme)
        challenge = CommandButton(
            actions["Break: find an input that tells the sides apart"], theme, text="Find a counterexample"
        )
        # In one row they would widen the sidebar for as long as a search runs.
        buttons = column(row(find, challenge, None), row((self.progress, 1), self.cancel), spacing=2)
        parts = (buttons, self.status, (self.repairs, 100), self.separate, self.choice, None)
        self.setLayout(column(*parts, margin=GAP, spacing=4))
        self._listed: object = None
        self.cancel.clicked.connect(self._searches.cancel)
        self.repairs.currentRowChanged.connect(self._choose)
        self.repairs.itemClicked.connect(lambda item: self._choose(self.repairs.row(item)))
        self.separate.clicked.connect(self._show_separation)
        after_any((self._searches.changed, session.jobs.changed, session.selection.changed), self._refresh)
        theme.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        searches, case = self._searches, self._session.selection.case
        asking = self.choice.refresh()
        self.status.setText(searches.status or _HINT)
        self.progress.setValue(round(100 * searches.share))
        self.progress.setVisible(searches.running)
        self.cancel.setVisible(searches.running)
        listed = (searches.found.repairs, sorted(searches.apart), self._theme.zoom, self._theme.name)
        if case and listed != self._listed:
            self._listed, current = listed, self.repairs.currentRow()
            broken = case.version(BROKEN).source
            with QSignalBlocker(self.repairs):
                self.repairs.clear()
                self.pages.pages = [
                    self._page(at, broken, one) for at, one in enumerate(searches.found.repairs)
                ]
                for page in self.pages.pages:
                    item = QListWidgetItem(page.toPlainText(), self.repairs)
                    item.setToolTip(tooltip(f"It {searches.found.claim}. {_HOW_TO_READ}"))
                self.repairs.setCurrentRow(max(0, current))
        self.repairs.setVisible(self.repairs.count() > 0)
        self.status.setVisible(not (asking and self.repairs.count()))
        self.separate.setVisible(self.repairs.currentRow() in searches.apart and not asking)

    def _page(self, position: int, broken: str, repair: Repair) -> QTextDocument:
        theme, page = self._theme, QTextDocument()
        cursor = QTextCursor(page)

        def write(text: str, colour: str, bold: bool = False, code: bool = False, behind: str = "") -> None:
            style = QTextCharFormat()
            style.setFont(theme.code_font() if code else theme.font())
            style.setFontWeight(700 if bold else 400)
            style.setForeground(theme.colour(colour))
            if behind:
                style.setBackground(theme.tint(behind, 0.35))
            cursor.insertText(literal(text), style)

        write("Found repair" + f" {position + 1}" * bool(position), "ink", bold=True)
        write(f"  {literal_line(repair.origin, 120)}", "muted")
        lines = list(_changed_lines(broken, repair.source))
        for added, pieces in lines[:_MOST_LINES]:
            colour, block = "good" if added else "bad", QTextBlockFormat()
            block.setBackground(theme.tint(colour, 0.1))
            block.setLeftMargin(2 * GAP + 2)
            block.setTextIndent(-2 * GAP - 2)
            cursor.insertBlock(block)
            write("+ " if added else "− ", colour, bold=True, code=True)
            for text, differs in pieces:
                write(text, "ink", differs, code=True, behind=colour * differs)
        notes = [(f"and {plural(len(lines) - _MOST_LINES, 'more line')}", "muted")] * (
            len(lines) > _MOST_LINES
        )
        notes += [("Disagrees with the first on some input", "differs")] * (position in self._searches.apart)
        for note in notes:
            cursor.insertBlock(QTextBlockFormat())
            write(*note)
        return page

    def _choose(self, position: int) -> None:
        if position >= 0:
            self._searches.show_repair(position)
            self._refresh()

    def _show_separation(self) -> None:
        self._searches.show_separation(self.repairs.currentRow())


class _Pages(QStyledItemDelegate):
    """Shows a text document for each row, wrapped to the list's width."""

    def __init__(self, view: QListWidget, theme: Theme) -> None:
        super().__init__(view)
        self._view, self._theme = view, theme
        self.pages: list[QTextDocument] = []

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        page = self.pages[index.row()]
        page.setTextWidth(self._view.viewport().width())
        return QSize(self._view.viewport().width(), math.ceil(page.size().height()))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, self._theme.colour("selection"))
        painter.translate(option.rect.topLeft())
        self.pages[index.row()].drawContents(painter)
        painter.restore()


def _changed_lines(before: str, after: str) -> Iterator[tuple[bool, list[Marked]]]:
    """Whether each line is added or removed, and its text round the change."""
    comparison = Comparison(before, after)
    for change in comparison.changes:
        lines = [
            (side, pair, comparison.lines[side][line])
            for side in SIDES
            for pair in map(comparison.rows.__getitem__, change)
            if (line := pair.line(side)) is not None
        ]
        margin = min((_indent(text) for _, _, text in lines if text.strip()), default=0)
        for side, pair, text in lines:
            nesting = Marked("\xa0" * (_indent(text) - margin), False)
            yield bool(side), [nesting, *_round_changes(text, comparison.spans(pair, side))]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _round_changes(line: str, spans: list[Span]) -> list[Marked]:
    indent = position = _indent(line)
    if not spans:
        return [Marked(shorten(line[indent:], _LONGEST_CHANGE), False)]
    pieces = []
    for start, end in spans[:_MOST_LINES]:
        between = line[position:start]
        if len(between) > 2 * _CONTEXT:
            between = between[: _CONTEXT * (position > indent)] + ELLIPSIS + between[-_CONTEXT:]
        pieces += [Marked(between, False), Marked(shorten(line[start:end], _LONGEST_CHANGE), True)]
        position = end
    return [*pieces, Marked(shorten(line[position:], _CONTEXT), False)]


class Choice(QWidget):
    """Asks which side is right, on an input of the user's of which nothing is expected yet."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.question, self.buttons = Message(), [QPushButton() for _ in SIDES]
        self.question.setText("They disagree on this input. Which result is right?")
        for side, button in enumerate(self.buttons):
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            button.setAccessibleName(f"The result on the {('left', 'right')[side]} is right")
            button.setToolTip(button.accessibleName())
            button.clicked.connect(partial(self._choose, side))
        self.setLayout(column(self.question, *self.buttons, spacing=3))
        self._asked: object = None
        self.hide()

    def refresh(self) -> bool:
        """Gives whether there is anything to ask."""
        selection, states = self._session.selection, self._session.states
        found = [one for name in selection.sides[:2] if selection.own and (one := states.inspected(name))]
        outcomes = [one.state.outcome for one in found]
        asking = len({one.like for one in found}) == 2 and all(one.expected is ABSENT for one in outcomes)
        if asking and not self._session.own.editing and outcomes != self._asked:
            self._asked = outcomes
            texts = contrast(outcomes[0].actual, outcomes[1].actual, 26)
            for button, version, outcome, text in zip(
                self.buttons, selection.versions, outcomes, texts, strict=False
            ):
                result = outcome.failure.summary if outcome.failure else value_text(outcome.actual, 1000)
                said = literal_line(
                    f"{shorten(version.title, 20)}: {shorten(result, 26) if outcome.failure else text}"
                )
                button.setText(said.replace("&", "&&"))
                button.setEnabled(not outcome.failure)
                button.setToolTip(tooltip(f"{result}\nYour fixture will then expect this, of every version."))
        self.setVisible(asking)
        return asking

    def _choose(self, side: int) -> None:
        if outcome := self._session.states.outcome(self._session.selection.sides[side]):
            self._session.own.expect(outcome.actual)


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
