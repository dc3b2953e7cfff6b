"""The Step view's table of both sides' variables, and the watches above them."""

import math
from collections.abc import Mapping, Sequence

from PySide6.QtCore import QEvent, QModelIndex, QPoint, Qt
from PySide6.QtGui import QAction, QFont, QFontMetricsF, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QLineEdit, QMenu, QTreeWidget, QTreeWidgetItem, QWidget

from fmdesk.diff.values import Marked, marked_text
from fmdesk.gui.dialogs import show_page
from fmdesk.gui.theme import GAP, Theme, version_colour
from fmdesk.gui.widgets import CommandButton, Document, ElidedLabel, column, row, tooltip
from fmdesk.session.paired import PairedRow, Path, paired_rows
from fmdesk.session.selection import LEFT, RIGHT, SIDES, STEP
from fmdesk.session.session import Session
from fmdesk.session.variables import VariableRow
from fmdesk.trace.comparison import RunComparison
from fmdesk.values.nodes import ABSENT
from fmdesk.values.text import literal_line, value_text

NAME, DIFFERS = 0, 2
COLUMNS = {LEFT: 1, RIGHT: 3}
_NAME_SHARE, _LONGEST_NAME = 0.25, 28
_JOB = ("variables",)
_LONGEST_WHOLE = 100_000
_KEY = "Bold has just changed. Double-click a value to see all of it."
_COMMANDS = (
    "Show the whole value",
    "Where did this come from?",
    "Next change of the variable",
    "Previous change of the variable",
)


class VariablesPane(QWidget):
    def __init__(self, session: Session, theme: Theme, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session, self._theme = session, theme
        self.table, self.note = VariableTable(session, theme), ElidedLabel()
        self.table.addActions([actions[name] for name in _COMMANDS])
        self.field = QLineEdit(placeholderText="Watch an expression, such as len(out) > 2")
        self.field.setAccessibleName("Watch an expression")
        self.field.setToolTip("Enter adds it to the table, for both sides. It never runs the case's code.")
        back = CommandButton(actions["Run back until this is true"], theme, text="Back until true")
        onwards = CommandButton(actions["Run until this is true"], theme, text="Run until true")
        watching = row((self.field, 1), back, onwards, spacing=3)
        self.setLayout(column(self.note, (self.table, 1), watching, spacing=2))
        self.field.returnPressed.connect(self._add)
        self.field.textEdited.connect(self._say)
        theme.changed.connect(self._say)
        self._say()

    def start_typing(self) -> None:
        self.field.setFocus()
        self.field.selectAll()

    def run_until(self, direction: int) -> None:
        """For what is typed, or else the selected watch, or else the newest."""
        watches = self._session.seeking.watches
        if self.field.text().strip() and not self._add():
            return
        chosen = self.table.chosen.watch if self.table.chosen else None
        if watch := chosen if chosen in watches else next(reversed(watches), None):
            self._session.seeking.until(watch, direction)
        else:
            self._say(problem="Type a condition below first, such as depth > 2.")
            self.start_typing()

    def _add(self) -> bool:
        problem = self._session.seeking.watch(self.field.text())
        self._say(problem=problem)
        if not problem:
            self.field.clear()
            self.table.chosen = None
        return not problem

    def _say(self, _: str = "", problem: str = "") -> None:
        self.note.setText(problem or _KEY)
        self.note.set_colour(self._theme.colour("bad" if problem else "muted"))


class VariableTable(QTreeWidget):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(columnCount=4)
        self.setUniformRowHeights(True)
        self.setIndentation(10)
        self.setAccessibleName("Variables of both sides")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # The columns must not move when the rows come to need it.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setExpandsOnDoubleClick(False)
        self.setAllColumnsShowFocus(True)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.header().setSectionsMovable(False)
        self.header().setMinimumSectionSize(1)
        self.chosen: PairedRow | None = None
        self._session, self._theme = session, theme
        self._rows: list[PairedRow] = []
        self._opened: dict[Path, bool] = {}
        self._shown: tuple[object, ...] = (None,)
        self._filling = False
        self._letters = 20
        self._fonts = [QFont(), QFont(), QFont()]
        """For a value, a value that has just changed, and a heading."""
        self.itemExpanded.connect(lambda item: self._open(item, True))
        self.itemCollapsed.connect(lambda item: self._open(item, False))
        self.currentItemChanged.connect(self._choose)
        self.pressed.connect(self._lead_with_the_side_at)
        self.itemDoubleClicked.connect(self._open_or_show)
        self.customContextMenuRequested.connect(self._menu)
        for signal in (session.stepper.changed, session.selection.changed, session.selection.view_changed):
            signal.connect(self._follow)
        theme.changed.connect(self._measure)

    def to_change(self, direction: int) -> None:
        if found := self._chosen_side():
            self._session.seeking.to_change(*found, direction)
        else:
            self._session.stepper.say("Select a variable to follow its changes.")

    def to_origin(self) -> None:
        if self._session.jobs.running(_JOB):
            return  # The rows are still those of another step.
        if self.currentItem() and (found := self._chosen_side()):
            self._session.seeking.to_origin(*found)
        else:
            self._session.stepper.say("Select a variable, or an element of one, to see where it came from.")

    def show_whole(self) -> None:
        chosen, selection = self.chosen, self._session.selection
        if not (chosen and self.currentItem() and selection.case) or chosen.either.heading:
            self._session.stepper.say("Select a variable to see all of its value.")
            return
        values = [one.value if one else ABSENT for one in chosen.sides]
        titles = [(one.title, version_colour(selection.case, one.name)) for one in selection.versions]

        def texts(_: object) -> list[list[Marked]]:
            whole = [value_text(value, _LONGEST_WHOLE) for value in values]
            marked = [marked_text(values[side], [values[1 - side]], _LONGEST_WHOLE) for side in SIDES]
            return [_whole(text, pieces) for text, pieces in zip(whole, marked, strict=True)]

        def show(found: list[list[Marked]]) -> None:
            page = Document(self._theme, "The whole value")
            for title, pieces in zip(titles, found, strict=False):
                page.heading(*title)
                page.code(pieces, _LONGEST_WHOLE)
            page.rewind()
            show_page(self.window(), literal_line(chosen.either.name, 80), page, 720, 420)

        self._session.jobs.call(("whole value",), texts, show)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        item = self.currentItem()
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._remove_watch()
        elif event.key() == Qt.Key.Key_Space:
            self.show_whole()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and item:
            item.setExpanded(not item.isExpanded()) if self._row(item).can_open else self.to_origin()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._measure()

    def viewportEvent(self, event: QEvent) -> bool:
        """A tooltip is written only when it is wanted, since most never are."""
        if event.type() == QEvent.Type.ToolTip and (item := self.itemAt(event.pos())):  # type: ignore[attr-defined]
            paired = self._row(item)
            item.setToolTip(
                NAME, tooltip(paired.either.name + "\nDel removes this watch" * bool(paired.watch))
            )
            item.setToolTip(DIFFERS, "The sides differ" * paired.differs)
            for side, one in enumerate(paired.sides):
                item.setToolTip(COLUMNS[side], tooltip(_account(one)))
        return super().viewportEvent(event)

    def _measure(self) -> None:
        code, bold = self._theme.code_font(), self._theme.code_font()
        bold.setBold(True)
        self._fonts = [code, bold, self._theme.font(bold=True)]
        letter, width = QFontMetricsF(bold).horizontalAdvance("0"), self.viewport().width()
        names, mark = int(min(width * _NAME_SHARE, _LONGEST_NAME * letter)), int(letter) + 2 * GAP
        values = (width - names - mark) // 2
        for place, size in enumerate((names, values, mark, values)):
            self.setColumnWidth(place, size)
        self._letters = max(12, int((values - 2 * GAP) / letter))
        self._follow()

    def _chosen_side(self) -> tuple[int, VariableRow] | None:
        leader, chosen = self._session.stepper.leader, self.chosen
        for side in (leader, 1 - leader) if chosen else ():
            if chosen and (one := chosen.sides[side]) and not one.heading:
                return side, one
        return None

    def _follow(self) -> None:
        """The rows are read on a worker, because rebuilding a large value can take longer than a frame."""
        session, theme = self._session, self._theme
        if session.selection.view != STEP or not (case := session.selection.case):
            return
        comparison, steps = session.stepper.comparison, list(session.stepper.steps)
        watches, opened, letters = list(session.seeking.watches), dict(self._opened), self._letters
        versions = session.selection.versions[:2]
        shown = (comparison, steps, watches, opened, letters, versions, theme.hex("base"), theme.zoom)
        if shown == self._shown:
            return
        if comparison is not self._shown[0]:
            self.chosen = None
            self._refill([])
        self._shown = shown
        self.setHeaderLabels(
            ["Variable", literal_line(versions[LEFT].title), "", literal_line(versions[RIGHT].title)]
        )
        for side, version in enumerate(versions):
            self.headerItem().setForeground(COLUMNS[side], theme.colour(version_colour(case, version.name)))
            self.headerItem().setFont(COLUMNS[side], theme.font(bold=True))
        if comparison:
            recordings = comparison.alignment.recordings
            session.jobs.call(
                _JOB,
                lambda _: (comparison, paired_rows(recordings, steps, watches, opened, letters)),
                self._arrived,
                patience=math.inf,
            )

    def _arrived(self, found: tuple[RunComparison, list[PairedRow]]) -> None:
        if found[0] is self._session.stepper.comparison:
            self._refill(found[1])

    def _refill(self, rows: Sequence[PairedRow]) -> None:
        top, self._filling = self.verticalScrollBar().value(), True
        self.clear()
        self._rows = []
        self._add(self.invisibleRootItem(), rows)
        self._filling = False
        self.executeDelayedItemsLayout()
        self.verticalScrollBar().setValue(top)

    def _add(self, parent: QTreeWidgetItem, rows: Sequence[PairedRow]) -> None:
        theme = self._theme
        for paired in rows:
            left, right = map(literal_line, paired.texts)
            item = QTreeWidgetItem(
                parent, [literal_line(paired.either.name), left, "≠" * paired.differs, right]
            )
            item.setData(NAME, Qt.ItemDataRole.UserRole, len(self._rows))
            self._rows.append(paired)
            if paired.either.heading:
                item.setFont(NAME, self._fonts[2])
            if paired.watch:
                item.setForeground(NAME, theme.colour("query"))
            if paired.differs:
                item.setForeground(DIFFERS, theme.colour("differs"))
            for side, one in enumerate(paired.sides):
                place = COLUMNS[side]
                if one is None or (one.value is ABSENT and not one.changed):
                    item.setForeground(place, theme.colour("muted"))
                    continue
                item.setFont(place, self._fonts[one.changed])
                if paired.differs and not one.changed:  # It would be too faint on the tint.
                    item.setForeground(place, theme.colour("differs"))
                if one.changed:
                    item.setBackground(place, theme.tint("focus", 0.22))
            if paired.can_open:
                item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
            if self._is_chosen(paired):
                self.chosen = paired
                self.setCurrentItem(item)
            if paired.children is not None:
                self._add(item, paired.children)
                item.setExpanded(True)

    def _is_chosen(self, paired: PairedRow) -> bool:
        """A variable stays chosen while out of sight, and another call's namesake does not replace it."""
        if not self.chosen:
            return False
        pairs = zip(self.chosen.sides, paired.sides, strict=True)
        if self.chosen.either.variable is None:
            return paired.path == self.chosen.path
        return any(old and new and old.variable == new.variable for old, new in pairs)

    def _row(self, item: QTreeWidgetItem) -> PairedRow:
        index: int = item.data(NAME, Qt.ItemDataRole.UserRole)
        return self._rows[index]

    def _open(self, item: QTreeWidgetItem, opened: bool) -> None:
        if not self._filling:
            self._opened[self._row(item).path] = opened
            self._follow()

    def _open_or_show(self, item: QTreeWidgetItem, place: int) -> None:
        paired = self._row(item)
        if paired.can_open and (place == NAME or paired.either.value is ABSENT):
            item.setExpanded(not item.isExpanded())
        else:
            self.show_whole()

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item and not self._filling:
            self.chosen = self._row(item)

    def _lead_with_the_side_at(self, index: QModelIndex) -> None:
        for side in (side for side in SIDES if COLUMNS[side] == index.column()):
            self._session.stepper.lead_with(side)

    def _remove_watch(self) -> None:
        if self.chosen and self.chosen.watch:
            self._session.seeking.unwatch(self.chosen.watch)

    def _menu(self, position: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions(self.actions())
        if self.chosen and self.chosen.watch:
            menu.addAction("Remove this watch", self._remove_watch)
        menu.popup(self.viewport().mapToGlobal(position))


def _whole(text: str, pieces: list[Marked]) -> list[Marked]:
    """Marking leaves out long equal stretches, and then it is the whole text that was asked for."""
    return pieces if "".join(piece.text for piece in pieces) == text else [Marked(text, False)]


def _account(one: VariableRow | None) -> str:
    if one is None:
        return "This side has no such value"
    notes = ["Has just changed"] * one.changed + [f"The same object as {one.alias}"] * bool(one.alias)
    return "\n".join([one.text or ("" if one.value is ABSENT else value_text(one.value, 1500)), *notes])
