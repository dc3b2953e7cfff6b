"""Two sources that fold and scroll as one. `pane.py` decides what they show, and where they go."""

import bisect
from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QWidget

from fmdesk.gui.source.bands import Band, BandEnd, Bands
from fmdesk.gui.source.editor import DraftEditor
from fmdesk.gui.source.files import SCRIPT, FileDiffs
from fmdesk.gui.source.rows import FoldedDiff, ShownRow
from fmdesk.gui.source.view import CodeView, SourceView
from fmdesk.gui.theme import Theme, version_colour
from fmdesk.model.case import BROKEN, Location
from fmdesk.session.selection import LEFT, RIGHT, SIDES
from fmdesk.session.session import Session

_MOST_BANDS = 200


class SourcePair(QWidget):
    """On each side a view, and an editor that can take its place."""

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__()
        self._session = session
        self.views = [SourceView(theme, "Left source"), SourceView(theme, "Right source")]
        self.editors = [DraftEditor(session, theme, side) for side in SIDES]
        self.bands = Bands(theme, self._bands)
        self.folded = True
        self.files = [SCRIPT, SCRIPT]
        """The one that each side shows."""
        self._diffs = FileDiffs(())
        self._starts: list[list[int]] = [[], []]
        """For each side, the first row of the comparison in each row on show."""
        self._edited: int | None = None
        """The side whose editor is on show."""
        self._room = (1, 0)
        self._scrolling = self._moved_by_user = False
        self._suspect: Location | None = None
        for side, view in enumerate(self.views):
            for code in (view, self.editors[side]):
                code.verticalScrollBar().valueChanged.connect(partial(self._scrolled, side))
                code.verticalScrollBar().actionTriggered.connect(self._note_scrolling)
                code.updateRequest.connect(lambda: self.bands.update())
            view.unfold_requested.connect(partial(self._unfold, side))

    @property
    def _together(self) -> bool:
        """In a step, each side may be in another file. They are then neither joined nor scrolled as one."""
        return self.files[LEFT] == self.files[RIGHT]

    def _rows(self, side: int = LEFT) -> FoldedDiff:
        return self._diffs[self.files[side]]

    def _code(self, side: int) -> CodeView:
        return self.editors[side] if side == self._edited else self.views[side]

    def _bands(self) -> Iterator[Band]:
        if not (self._session.selection.case and self._together):
            return
        for change in self._rows().comparison.changes[:_MOST_BANDS]:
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
        rows = self._rows().comparison.rows
        lines = (rows[at].line(side) for at in range(index, len(rows)))
        return next((line for line in lines if line is not None), self.editors[side].blockCount())

    def _fill(self) -> None:
        for file in set(self.files):
            self._diffs[file].fill(*self._room)

    def _unfold(self, side: int, shown: ShownRow) -> None:
        rows = self._rows(side)
        (rows.opened if shown.fold else rows.spelled_out).update(shown.rows)
        self._rebuild()
        self._moved_by_user = True
        for one in SIDES if self._together else (side,):
            self.views[one].select(self._position(shown.rows.start, one))

    def _rebuild(self) -> None:
        selection = self._session.selection
        if not selection.case:
            return
        self._open_beside_editor()
        tops = [(self._lead() if self._together else view).top() for view in self.views]
        self._scrolling = True
        for side, view in enumerate(self.views):
            colour, rows = version_colour(selection.case, selection.sides[side]), self._rows(side)
            view.show_rows(rows.shown(side, self.folded), rows.comparison.lines[side], colour)
        for view, top in zip(self.views, tops, strict=True):
            view.scroll_to(*top)
        self._scrolling = False
        self._starts = [[shown.rows.start for shown in view.rows] for view in self.views]
        self._mark_steps()

    def _open_beside_editor(self) -> bool:
        """The editor folds nothing, so neither does the side that scrolls with it.

        A project's file can be long, and is opened only near the view. Gives whether more was opened.
        """
        if self._edited is None or not self._together:
            return False
        editor, rows = self.editors[self._edited], self._rows()
        if not self._diffs.of_project:
            rows.open_lines(self._edited, range(editor.blockCount()))
            return False
        row_of = rows.comparison.row_of[self._edited]
        near = {row_of[line] for line in editor.near() if line in row_of}
        if near <= rows.opened:
            return False
        rows.opened, rows.always_folds = near, True
        self._open_what_runs()
        return True

    def _open_what_runs(self) -> None:
        """Unfolding all that can run, once, keeps the lines from jumping about between steps."""
        comparison = self._session.stepper.comparison
        for file in set(self.files):
            self._diffs.open_functions(file, comparison.alignment.recordings if comparison else ())

    def _lead(self) -> SourceView:
        """A view that is on show."""
        return self.views[RIGHT if self._edited == LEFT else LEFT]

    def _position(self, index: int, side: int = LEFT) -> int:
        starts, past_the_end = self._starts[side], index >= len(self._rows(side).comparison.rows)
        return len(starts) if past_the_end else bisect.bisect_right(starts, index) - 1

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
        if self._scrolling or not (self._starts[LEFT] and self._together) or other == self._edited:
            return
        if self._diffs.of_project and side == self._edited and self._open_beside_editor():
            self._rebuild()
        code, bar = self._code(side), self._code(side).verticalScrollBar()
        position, past = code.top()
        if side == self._edited:
            position = self._position(self._rows().comparison.row_of[side].get(position, 0))
        self._scrolling = True
        if side != self._edited and bar.value() == bar.maximum() > 0:
            position = len(self._starts[side])
        self.views[other].scroll_to(position, past)
        self._scrolling = False

    def _note_scrolling(self) -> None:
        self._moved_by_user = True

    def _show_current_lines(self) -> None:
        """The sides scroll apart only if their lines are too far apart to show together."""
        positions = [
            self._position(
                self._rows(side).comparison.row_of[side].get((view.gutter.current or 1) - 1, 0), side
            )
            for side, view in enumerate(self.views)
        ]
        self._scrolling = True
        for side, view in enumerate(self.views):
            bar, height = view.verticalScrollBar(), view.room()[1]
            wanted = range(view.lines_of(min(positions)).start, view.lines_of(max(positions)).stop)
            if len(wanted) > height - 2 or not self._together:
                wanted = view.lines_of(positions[side])
            top = bar.value()
            if not top < wanted.start <= wanted.stop < top + height:
                top = wanted.start - max(0, height - len(wanted)) // 2
            # The cursor follows, so that a breakpoint from the keyboard lands on the line that is marked.
            view.select(positions[side])
            bar.setValue(top)
        self._scrolling = False

    def _broken_side(self) -> int | None:
        sides = self._session.selection.sides[:2]
        return sides.index(BROKEN) if BROKEN in sides else None

    def _lines(self, side: int, *locations: Location | None) -> list[int]:
        """Those that are in the file on show."""
        return [one.line for one in locations if one and self._diffs.file_of(one) == self.files[side]]

    def _mark_steps(self) -> None:
        stepper = self._session.stepper
        for side, view in enumerate(self.views):
            suspect = self._suspect if side == self._broken_side() else None
            current, at_fault = (
                next(iter(self._lines(side, one)), None) for one in (stepper.location(side), suspect)
            )
            breakpoints = self._lines(side, *stepper.breakpoints(side))
            view.show_current(current, stepper.is_waiting(side), breakpoints, at_fault)
            self.editors[side].show_current(current, breakpoints)
