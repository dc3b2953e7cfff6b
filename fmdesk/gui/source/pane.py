"""The comparison: two views that fold, scroll and search as one."""

import itertools
import re
from functools import partial
from typing import NamedTuple

from PySide6.QtGui import QGuiApplication, QResizeEvent
from PySide6.QtWidgets import QScrollBar, QWidget

from fmdesk.diff.folding import Comparison, Piece, pieces
from fmdesk.diff.lines import unified_diff
from fmdesk.gui.source.find_bar import FindBar
from fmdesk.gui.source.shown import ShownRow
from fmdesk.gui.source.view import SourceView
from fmdesk.gui.theme import Theme, version_colour
from fmdesk.gui.version_picker import VersionPicker
from fmdesk.gui.widgets import Soon, column, row
from fmdesk.model.text import plural
from fmdesk.session.selection import LEFT, RIGHT
from fmdesk.session.session import Session

_SIDES = (LEFT, RIGHT)
_MOST_MATCHES = 2000


class _Match(NamedTuple):
    row: int
    side: int
    start: int
    end: int


class SourcePane(QWidget):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__()
        self._session = session
        self.pickers = [VersionPicker(session, theme, side) for side in _SIDES]
        self.views = [SourceView(theme, "Left source"), SourceView(theme, "Right source")]
        self.find_bar = FindBar()
        sides = [(column(self.pickers[side], self.views[side], spacing=3), 1) for side in _SIDES]
        self.setLayout(column(row(*sides), self.find_bar, spacing=3))

        self.folded = True
        self._shown: list[object] = []
        self._comparison = Comparison("", "")
        self._opened: set[int] = set()
        self._spelled_out: set[int] = set()
        self._matches: list[_Match] = []
        self._match = self._change = 0
        self._scrolling = False
        self._stepped: object = None
        self._scrolled_for: object = None
        self._recentre = Soon(self, self._show_change)

        for side, view in enumerate(self.views):
            view.gutter.clicked.connect(partial(self._gutter_clicked, side))
            view.verticalScrollBar().valueChanged.connect(self._scroll_down)
            view.horizontalScrollBar().valueChanged.connect(self._scroll_across)
            view.unfold_requested.connect(self._unfold)
        self.find_bar.field.textChanged.connect(self._search)
        self.find_bar.step_requested.connect(self.step_match)
        self.find_bar.closed.connect(self.views[LEFT].setFocus)
        session.selection.changed.connect(self._follow)
        session.stepper.changed.connect(self._follow_steps)
        theme.changed.connect(self._restyle)

    def set_folded(self, folded: bool) -> None:
        self.folded, self._opened, self._spelled_out = folded, set(), set()
        self._rebuild()
        self._show_change()

    def step_change(self, by: int) -> None:
        if self._comparison.changes:
            self._change = (self._change + by) % len(self._comparison.changes)
            self._show_change()

    def step_match(self, by: int) -> None:
        if self._matches:
            self._match = (self._match + by) % len(self._matches)
            match = self._matches[self._match]
            self._opened.add(match.row)
            self._rebuild()
            self._centre(match.row)
            self.views[match.side].select(self._position(match.row), match.start, match.end)
        told = f"{self._match + 1} of {len(self._matches)}" if self._matches else "no match"
        self.find_bar.count.setText(told if self.find_bar.field.text() else "")

    def toggle_breakpoint(self) -> None:
        """On the cursor's line if a source has the focus, and otherwise on the current line."""
        stepper = self._session.stepper
        side = next((side for side in _SIDES if self.views[side].hasFocus()), None)
        view = self.views[stepper.leader if side is None else side]
        if side is None and view.gutter.current:
            stepper.toggle_breakpoint(stepper.leader, view.gutter.current)
        else:
            self._gutter_clicked(self.views.index(view), view.rows[view.textCursor().blockNumber()])

    def copy_diff(self) -> None:
        left, right = self._session.selection.versions[:2]
        QGuiApplication.clipboard().setText(
            unified_diff(left.source, right.source, f"{left.name}.py", f"{right.name}.py")
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if not event.oldSize().isValid():
            self._recentre.request()

    def _restyle(self) -> None:
        self._rebuild()
        # Larger text can push the change out of view. Someone who has unfolded lines is reading elsewhere.
        if self.folded and not self._opened:
            self._recentre.request()

    def _follow(self) -> None:
        versions = self._session.selection.versions[:2]
        if versions != self._shown:
            self._shown = list(versions)
            self._comparison = Comparison(versions[LEFT].source, versions[RIGHT].source)
            self._change, self._matches = 0, []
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
            self._stepped, self._opened = comparison, set()
            for side, recording in enumerate(comparison.alignment.recordings if comparison else ()):
                functions = [recording.sites[function.site] for function in recording.functions]
                lines = {line for site in functions for line in range(site.line - 1, site.body_end)}
                self._opened |= {row for line, row in self._comparison.row_of[side].items() if line in lines}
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
            view.gutter.breakpoints = stepper.breakpoints(side)
            view.show_current(
                recording.line(stepper.steps[side]) if recording else None, stepper.is_waiting(side)
            )

    def _show_current_lines(self) -> None:
        """The sides scroll apart only if their lines are too far apart to show together."""
        rows = [
            self._comparison.row_of[side].get((view.gutter.current or 1) - 1, 0)
            for side, view in enumerate(self.views)
        ]
        positions = list(map(self._position, rows))
        bars = [view.verticalScrollBar() for view in self.views]
        height = bars[LEFT].pageStep()
        together = max(positions) - min(positions) < height - 1
        self._scrolling = True
        for side, bar in enumerate(bars):
            wanted = positions if together else positions[side : side + 1]
            top = bars[LEFT if together else side].value()
            if not top < min(wanted) <= max(wanted) < top + height - 1:
                top = (min(wanted) + max(wanted) - height + 2) // 2
            # The cursor follows, so that a breakpoint from the keyboard lands on the line that is marked.
            self.views[side].select(positions[side])
            bar.setValue(top)
        self._scrolling = False

    def _search(self) -> None:
        text = self.find_bar.field.text()
        pattern = re.compile(re.escape(text), re.IGNORECASE)
        matches = (
            _Match(index, side, *found.span())
            for index, pair in enumerate(self._comparison.rows if text else ())
            for side in _SIDES
            if (line := pair.line(side)) is not None
            for found in pattern.finditer(self._comparison.lines[side][line])
        )
        self._matches, self._match = list(itertools.islice(matches, _MOST_MATCHES)), 0
        if not self._matches:
            self._rebuild()
        self.step_match(0)

    def _unfold(self, shown: ShownRow) -> None:
        (self._opened if shown.fold else self._spelled_out).update(shown.rows)
        self._rebuild()
        for view in self.views:
            view.select(self._position(shown.rows.start))

    def _rebuild(self) -> None:
        selection = self._session.selection
        if not selection.case:
            return
        items = self._comparison.shown(self._opened if self.folded else range(len(self._comparison.rows)))
        top = self.views[LEFT].verticalScrollBar().value()
        for side, view in enumerate(self.views):
            rows = [
                self._fold(item, side) if isinstance(item, range) else self._row(item, side) for item in items
            ]
            view.show_rows(
                rows, self._comparison.lines[side], version_colour(selection.case, selection.sides[side])
            )
        self._scroll_down(top)
        self._mark_steps()

    def _fold(self, rows: range, side: int) -> ShownRow:
        lines = [line for index in rows if (line := self._comparison.rows[index].line(side)) is not None]
        source = [self._comparison.lines[side][line] for line in lines]
        harness = any(line.startswith("def check(") for line in source)
        text = plural(len(rows), "unchanged line") + (", with the fixtures and harness" if harness else "")
        return ShownRow(rows, lines, text, [Piece(0, len(text), False)], fold=True)

    def _row(self, index: int, side: int) -> ShownRow:
        pair, rows = self._comparison.rows[index], range(index, index + 1)
        line = pair.line(side)
        if line is None:
            return ShownRow(rows, changed=True)
        text, marks = self._comparison.lines[side][line], self._comparison.spans(pair, side)
        matches = [match[2:] for match in self._matches if match[:2] == (index, side)]
        current = [match[2:] for match in self._matches[self._match :][:1] if match[:2] == (index, side)]
        whole = index in self._spelled_out or not self.folded
        parts = [Piece(0, len(text), False)] if whole else pieces(text, [*marks, *current])
        return ShownRow(rows, [line], text, parts, changed=pair.changed, marks=marks, matches=matches)

    def _position(self, index: int) -> int:
        return next(position for position, shown in enumerate(self.views[LEFT].rows) if index in shown.rows)

    def _show_change(self) -> None:
        for change in self._comparison.changes[self._change :][:1]:
            self._centre(change.start)
            for view in self.views:
                # Moving the cursor to the change scrolls sideways to it, if the line is that long.
                position = self._position(change.start)
                ends = view.rows[position].marks[:1]
                view.select(position, *(2 * [ends[0][1]] if ends else ()))

    def _centre(self, index: int) -> None:
        self._scroll_down(self._position(index) - (self.views[LEFT].verticalScrollBar().pageStep() - 1) // 2)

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
