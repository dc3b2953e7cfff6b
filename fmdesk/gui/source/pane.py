"""The comparison: two views that fold, scroll and search as one."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QAction, QGuiApplication, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QLineEdit, QScrollBar, QSizePolicy, QWidget

from fmdesk.diff.lines import unified_diff
from fmdesk.gui.scheduling import Debouncer
from fmdesk.gui.source.editor import DraftEditor
from fmdesk.gui.source.rows import FoldedDiff, ShownRow
from fmdesk.gui.source.sides import SideButtons, VersionPicker
from fmdesk.gui.source.view import SourceView
from fmdesk.gui.theme import Theme, version_colour
from fmdesk.gui.widgets import Label, column, panel, row
from fmdesk.session.selection import LEFT, RIGHT, SIDES
from fmdesk.session.session import Session

_LETTERS_OF_A_CHANGE = 12
"""So many are brought into view."""


class SourcePane(QWidget):
    def __init__(self, session: Session, theme: Theme, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session = session
        self.pickers = [VersionPicker(session, theme, side) for side in SIDES]
        self.views = [SourceView(theme, "Left source"), SourceView(theme, "Right source")]
        self.find_bar = FindBar()
        self.buttons = [SideButtons(session, theme, actions, side) for side in SIDES]
        self.editors = [DraftEditor(session, theme, side) for side in SIDES]
        tops = [row(self.pickers[side], (self.buttons[side], 1)) for side in SIDES]
        sides = [
            (panel(column(tops[side], (self.views[side], 1), (self.editors[side], 1), spacing=3)), 1)
            for side in SIDES
        ]
        for side_panel, _ in sides:
            # The halves stay equal, whatever buttons each one shows.
            side_panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setLayout(column(row(*sides), self.find_bar, spacing=3))

        self.folded = True
        self._shown: list[object] = []
        self._rows = FoldedDiff("", "")
        self._change = 0
        self._edited: int | None = None
        self._scrolling = False
        self._stepped: object = None
        self._scrolled_for: object = None
        self._recentre = Debouncer(self, self._show_change)

        for side, view in enumerate(self.views):
            view.gutter.clicked.connect(partial(self._gutter_clicked, side))
            view.verticalScrollBar().valueChanged.connect(self._scroll_down)
            view.horizontalScrollBar().valueChanged.connect(self._scroll_across)
            self.editors[side].verticalScrollBar().valueChanged.connect(self._follow_the_editor)
            view.unfold_requested.connect(self._unfold)
        self.find_bar.field.textChanged.connect(self._search)
        self.find_bar.step_requested.connect(self.step_match)
        self.find_bar.closed.connect(self.views[LEFT].setFocus)
        session.selection.changed.connect(self._follow)
        session.repair.changed.connect(self._follow)
        session.stepper.changed.connect(self._follow_steps)
        theme.changed.connect(self._restyle)

    def set_folded(self, folded: bool) -> None:
        self.folded, self._rows.opened, self._rows.spelled_out = folded, set(), set()
        self._rebuild()
        self._show_change()

    def step_change(self, by: int) -> None:
        if self._rows.comparison.changes:
            self._change = (self._change + by) % len(self._rows.comparison.changes)
            self._show_change()

    def step_match(self, by: int) -> None:
        rows = self._rows
        if rows.matches:
            match = rows.step_match(by)
            self._rebuild()
            self._centre(match.row)
            self.views[match.side].select(self._position(match.row), match.start, match.end)
        told = f"{rows.match + 1} of {len(rows.matches)}" if rows.matches else "no match"
        self.find_bar.count.setText(told if self.find_bar.field.text() else "")

    def toggle_breakpoint(self) -> None:
        """On the cursor's line if a source has the focus, and otherwise on the current line."""
        stepper = self._session.stepper
        side = next((side for side in SIDES if self.views[side].hasFocus()), None)
        view = self.views[stepper.leader if side is None else side]
        if side is None and view.gutter.current:
            stepper.toggle_breakpoint(stepper.leader, view.gutter.current)
        else:
            self._gutter_clicked(self.views.index(view), view.rows[view.textCursor().blockNumber()])

    def copy_diff(self) -> None:
        left, right = self._session.selection.versions[:2]
        QGuiApplication.clipboard().setText(unified_diff(left.source, right.source, left.entry, right.entry))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if not event.oldSize().isValid():
            self._recentre.request()

    def _follow_the_editor(self) -> None:
        if self._edited is not None:
            top = self.editors[self._edited].verticalScrollBar().value()
            self._scroll_down(self._position(self._rows.comparison.row_of[self._edited].get(top, 0)))

    def _restyle(self) -> None:
        self._rebuild()
        # Larger text can push the change out of view. Someone who has unfolded lines is reading elsewhere.
        if self.folded and not self._rows.opened:
            self._recentre.request()

    def _follow(self) -> None:
        versions = self._session.selection.versions[:2]
        edited = self._session.repair.editing_side
        if versions and (versions, edited) != (self._shown, self._edited):
            self._shown, self._edited = list(versions), edited
            for side, view in enumerate(self.views):
                view.setVisible(side != edited)
            self._rows, self._change = FoldedDiff(versions[LEFT].source, versions[RIGHT].source), 0
            self.set_folded(self.folded)
            if self.find_bar.field.text():
                self._search()

    def _gutter_clicked(self, side: int, shown: ShownRow) -> None:
        if shown.fold:
            self._unfold(shown)
        elif shown.line is not None:
            self.views[side].select(self._position(shown.rows.start))
            self._session.stepper.toggle_breakpoint(side, shown.line + 1)

    def _follow_steps(self) -> None:
        stepper = self._session.stepper
        comparison = stepper.comparison
        if comparison is not self._stepped:
            # Unfolding all that can run, once, keeps the lines from jumping about between steps.
            self._stepped, self._rows.opened = comparison, set()
            for side, recording in enumerate(comparison.alignment.recordings if comparison else ()):
                for site in (recording.sites[function.site] for function in recording.functions):
                    self._rows.open_lines(side, range(site.line - 1, site.body_end))
            self._rebuild()
            self._show_change()
        self._mark_steps()
        if comparison and (comparison, *stepper.steps) != self._scrolled_for:
            self._scrolled_for = (comparison, *stepper.steps)
            self._show_current_lines()

    def _mark_steps(self) -> None:
        stepper = self._session.stepper
        for side, view in enumerate(self.views):
            recording = stepper.recording(side)
            view.show_current(
                recording.line(stepper.steps[side]) if recording else None,
                stepper.is_waiting(side),
                stepper.breakpoints(side),
            )

    def _show_current_lines(self) -> None:
        """The sides scroll apart only if their lines are too far apart to show together."""
        rows = [
            self._rows.comparison.row_of[side].get((view.gutter.current or 1) - 1, 0)
            for side, view in enumerate(self.views)
        ]
        positions = list(map(self._position, rows))
        bars = [view.verticalScrollBar() for view in self.views]
        height = self._bar().pageStep()
        together = max(positions) - min(positions) < height - 1
        self._scrolling = True
        for side, bar in enumerate(bars):
            wanted = positions if together else positions[side : side + 1]
            top = (self._bar() if together else bar).value()
            if not top < min(wanted) <= max(wanted) < top + height - 1:
                top = (min(wanted) + max(wanted) - height + 2) // 2
            # The cursor follows, so that a breakpoint from the keyboard lands on the line that is marked.
            self.views[side].select(positions[side])
            bar.setValue(top)
        self._scrolling = False

    def _search(self) -> None:
        self._rows.search(self.find_bar.field.text())
        if not self._rows.matches:
            self._rebuild()
        self.step_match(0)

    def _unfold(self, shown: ShownRow) -> None:
        (self._rows.opened if shown.fold else self._rows.spelled_out).update(shown.rows)
        self._rebuild()
        for view in self.views:
            view.select(self._position(shown.rows.start))

    def _rebuild(self) -> None:
        selection = self._session.selection
        if not selection.case:
            return
        if self._edited is not None:
            # The editor folds nothing, so neither does the side that scrolls with it.
            self._rows.open_lines(self._edited, range(self.editors[self._edited].blockCount()))
        top = self._bar().value()
        for side, view in enumerate(self.views):
            colour = version_colour(selection.case, selection.sides[side])
            view.show_rows(self._rows.shown(side, self.folded), self._rows.comparison.lines[side], colour)
        self._scroll_down(top)
        self._mark_steps()

    def _bar(self) -> QScrollBar:
        """Of a view that is on show."""
        return self.views[RIGHT if self._edited == LEFT else LEFT].verticalScrollBar()

    def _position(self, index: int) -> int:
        return next(position for position, shown in enumerate(self.views[LEFT].rows) if index in shown.rows)

    def _show_change(self) -> None:
        if self._edited is not None:
            self._follow_the_editor()
            return
        for change in self._rows.comparison.changes[self._change :][:1]:
            self._centre(change.start)
            for view in self.views:
                # Moving the cursor to the change scrolls sideways to it, if the line is that long.
                position = self._position(change.start)
                start, end = next(iter(view.rows[position].marks), (0, 0))
                view.select(position, *(2 * [min(end, start + _LETTERS_OF_A_CHANGE)]))

    def _centre(self, index: int) -> None:
        self._scroll_down(self._position(index) - (self._bar().pageStep() - 1) // 2)

    def _scroll_down(self, value: int) -> None:
        self._scroll([view.verticalScrollBar() for view in self.views], value)

    def _scroll_across(self, value: int) -> None:
        self._scroll([view.horizontalScrollBar() for view in self.views], value)

    def _scroll(self, bars: list[QScrollBar], value: int) -> None:
        """A side with shorter lines stops at its end, without pulling the other back."""
        if not self._scrolling:
            self._scrolling = True
            for bar in bars:
                bar.setValue(value)
            self._scrolling = False


class FindBar(QWidget):
    step_requested = Signal(int)
    closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.field = QLineEdit(placeholderText="Find in both sources: Enter for the next, Esc to close")
        self.field.setAccessibleName("Find")
        self.count = Label()
        self.setLayout(row((self.field, 1), self.count))
        self.hide()

    def open(self) -> None:
        self.show()
        self.field.setFocus()
        self.field.selectAll()

    def event(self, event: QEvent) -> bool:
        # Here, Esc closes the bar and does not stop the stepping.
        overriding = event.type() == QEvent.Type.ShortcutOverride
        if overriding and isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.step_requested.emit(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        elif event.key() == Qt.Key.Key_Escape:
            self.field.clear()
            self.hide()
            self.closed.emit()
        else:
            super().keyPressEvent(event)
