"""The comparison: two views that fold, scroll and search as one."""

import bisect
from collections.abc import Iterator, Mapping
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QAction, QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QWidget

from fmdesk.diff.lines import unified_diff
from fmdesk.gui.scheduling import Debouncer
from fmdesk.gui.source.bands import Band, BandEnd, Bands
from fmdesk.gui.source.editor import DraftEditor
from fmdesk.gui.source.rows import FoldedDiff, ShownRow
from fmdesk.gui.source.sides import SideButtons, VersionPicker
from fmdesk.gui.source.view import CodeView, SourceView
from fmdesk.gui.theme import Theme, version_colour
from fmdesk.gui.widgets import Label, column, panel, row
from fmdesk.model.case import BROKEN
from fmdesk.session.selection import LEFT, RIGHT, SIDES
from fmdesk.session.session import Session

_MOST_BANDS = 200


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
        self.bands = Bands(theme, self._bands)
        self.setLayout(
            column(row(sides[LEFT], self.bands, sides[RIGHT], spacing=0), self.find_bar, spacing=3)
        )

        self.folded = True
        self._shown: list[object] = []
        self._rows = FoldedDiff("", "")
        self._starts: list[int] = []
        """The first row of the comparison in each row on show."""
        self._change = 0
        self._edited: int | None = None
        self._scrolling = False
        self._stepped: object = None
        self._scrolled_for: object = None
        self._room, self._is_stale = (1, 0), False
        self._moved_by_user = False
        self._suspect: int | None = None
        self._recentre = Debouncer(self, self._refit)

        for side, view in enumerate(self.views):
            view.gutter.clicked.connect(partial(self._gutter_clicked, side))
            for code in (view, self.editors[side]):
                code.verticalScrollBar().valueChanged.connect(partial(self._scrolled, side))
                code.verticalScrollBar().actionTriggered.connect(self._note_scrolling)
                code.updateRequest.connect(lambda: self.bands.update())
            view.viewport().installEventFilter(self)
            view.unfold_requested.connect(self._unfold)
        self.find_bar.field.textChanged.connect(self._search)
        self.find_bar.step_requested.connect(self.step_match)
        self.find_bar.closed.connect(self.views[LEFT].setFocus)
        session.selection.changed.connect(self._follow)
        session.repair.changed.connect(self._follow)
        session.stepper.changed.connect(self._follow_steps)
        session.searches.changed.connect(self._follow_suspect)
        session.selection.changed.connect(self._follow_suspect)
        theme.changed.connect(self._restyle)

    def set_folded(self, folded: bool) -> None:
        self.folded, self._rows.opened, self._rows.spelled_out = folded, set(), set()
        self._rows.fill(*self._room)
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
            self._centre(range(match.row, match.row + 1))
            self.views[match.side].select(self._position(match.row), match.start, match.end)
            self._moved_by_user = True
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

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._recentre.request()
        return False

    def _code(self, side: int) -> CodeView:
        return self.editors[side] if side == self._edited else self.views[side]

    def _bands(self) -> Iterator[Band]:
        if not self._session.selection.case:
            return
        for change in self._rows.comparison.changes[:_MOST_BANDS]:
            ends = []
            for side in SIDES:
                code = self._code(side)
                top = self.bands.mapFromGlobal(code.mapToGlobal(QPoint())).y()
                edges = [top + code.edge(self._place(side, index)) for index in (change.start, change.stop)]
                ends.append(BandEnd(edges[0], edges[1], code.gutter.colour))
            yield Band(ends[LEFT], ends[RIGHT], range(top, top + code.height()))

    def _place(self, side: int, index: int) -> int:
        """Where a row of the comparison is, in the view or the editor that a side has on show."""
        if side != self._edited:
            return self._position(index)
        rows = self._rows.comparison.rows
        lines = (rows[at].line(side) for at in range(index, len(rows)))
        return next((line for line in lines if line is not None), self.editors[side].blockCount())

    def _refit(self) -> None:
        """After a change of size. Someone who has scrolled or unfolded is reading elsewhere."""
        room = self._lead().room()
        if (room != self._room or self._is_stale) and self._shown:
            self._rows.fill(*room)
            self._rebuild()
        self._room, self._is_stale = room, False
        for view in self.views:
            view.wrap()
        if self._session.stepper.comparison:
            self._mark_steps()
            self._show_current_lines()
        elif not self._moved_by_user:
            self._show_change()

    def _note_scrolling(self) -> None:
        self._moved_by_user = True

    def _restyle(self) -> None:
        self._rebuild()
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

    def _broken_side(self) -> int | None:
        sides = self._session.selection.sides[:2]
        return sides.index(BROKEN) if BROKEN in sides else None

    def _follow_suspect(self) -> None:
        """It is usually a changed line. Any other is unfolded."""
        line, side = self._session.searches.suspect_line, self._broken_side()
        if line != self._suspect:
            self._suspect = line
            if line and side is not None:
                self._rows.open_lines(side, range(line - 1, line))
                self._rows.fill(*self._room)
            self._rebuild()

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
            self._rows.open_short_folds()
            # The view is changing too, and the rows are built once, when their room is known.
            self._is_stale, self._moved_by_user = True, False
            self._recentre.request()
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
                self._suspect if side == self._broken_side() else None,
            )

    def _show_current_lines(self) -> None:
        """The sides scroll apart only if their lines are too far apart to show together."""
        rows = [
            self._rows.comparison.row_of[side].get((view.gutter.current or 1) - 1, 0)
            for side, view in enumerate(self.views)
        ]
        positions = list(map(self._position, rows))
        self._scrolling = True
        for side, view in enumerate(self.views):
            bar, height = view.verticalScrollBar(), view.room()[1]
            wanted = range(view.lines_of(min(positions)).start, view.lines_of(max(positions)).stop)
            if len(wanted) > height - 2:
                wanted = view.lines_of(positions[side])
            top = bar.value()
            if not top < wanted.start <= wanted.stop < top + height:
                top = wanted.start - max(0, height - len(wanted)) // 2
            # The cursor follows, so that a breakpoint from the keyboard lands on the line that is marked.
            view.select(positions[side])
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
        self._moved_by_user = True
        for view in self.views:
            view.select(self._position(shown.rows.start))

    def _rebuild(self) -> None:
        selection = self._session.selection
        if not selection.case:
            return
        if self._edited is not None:
            # The editor folds nothing, so neither does the side that scrolls with it.
            self._rows.open_lines(self._edited, range(self.editors[self._edited].blockCount()))
        top, self._scrolling = self._lead().top(), True
        for side, view in enumerate(self.views):
            colour = version_colour(selection.case, selection.sides[side])
            view.show_rows(self._rows.shown(side, self.folded), self._rows.comparison.lines[side], colour)
        for view in self.views:
            view.scroll_to(*top)
        self._scrolling = False
        self._starts = [shown.rows.start for shown in self.views[LEFT].rows]
        self._mark_steps()

    def _lead(self) -> SourceView:
        """A view that is on show."""
        return self.views[RIGHT if self._edited == LEFT else LEFT]

    def _position(self, index: int) -> int:
        past_the_end = index >= len(self._rows.comparison.rows)
        return len(self._starts) if past_the_end else bisect.bisect_right(self._starts, index) - 1

    def _show_change(self) -> None:
        self._moved_by_user = False
        if self._edited is not None:
            self._scrolled(self._edited)
            return
        for change in self._rows.comparison.changes[self._change :][:1]:
            self._centre(change)
            self._scrolling = True
            for view in self.views:
                # The cursor brings the changed part into view, even of a line that is taller than the pane.
                position = self._position(change.start)
                start = next(iter(view.rows[position].marks), (0, 0))[0]
                view.select(position, start, start)
            self._scrolling = False

    def _centre(self, rows: range) -> None:
        self._scrolling = True
        for view in self.views:
            start, stop = (view.lines_of(self._position(index)) for index in (rows[0], rows[-1]))
            spare = max(0, view.room()[1] - (stop.stop - start.start))
            view.verticalScrollBar().setValue(start.start - spare // 2)
        self._scrolling = False

    def _scrolled(self, side: int, _: int = 0) -> None:
        """The other side keeps the same row at its top. It waits while lines that it lacks go by."""
        other = 1 - side
        if self._scrolling or not self._starts or other == self._edited:
            return
        code, bar = self._code(side), self._code(side).verticalScrollBar()
        position, past = code.top()
        if side == self._edited:
            position = self._position(self._rows.comparison.row_of[side].get(position, 0))
        self._scrolling = True
        if side != self._edited and bar.value() == bar.maximum() > 0:
            position = len(self._starts)
        self.views[other].scroll_to(position, past)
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
