"""The sources' pane: it follows the selection, the steps and a search to their files and lines."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction, QGuiApplication
from PySide6.QtWidgets import QSizePolicy

from fmdesk.diff.lines import version_diff
from fmdesk.gui.scheduling import Debouncer
from fmdesk.gui.source.files import FileDiffs, FileTabs, ask_file
from fmdesk.gui.source.find import FindBar
from fmdesk.gui.source.pair import SourcePair
from fmdesk.gui.source.rows import ShownRow
from fmdesk.gui.source.sides import SideButtons, VersionPicker
from fmdesk.gui.theme import Theme
from fmdesk.gui.widgets import column, panel, row
from fmdesk.model.case import Version
from fmdesk.session.selection import LEFT, RIGHT, SIDES
from fmdesk.session.session import Session


class SourcePane(SourcePair):
    def __init__(self, session: Session, theme: Theme, actions: Mapping[str, QAction]) -> None:
        super().__init__(session, theme)
        self.pickers = [VersionPicker(session, theme, side) for side in SIDES]
        self.find_bar = FindBar()
        self.buttons = [SideButtons(session, theme, actions, side) for side in SIDES]
        self.tabs = [
            FileTabs(theme, actions["Go to a file…"], name) for name in ("Left files", "Right files")
        ]
        tops = [row(self.pickers[side], (self.buttons[side], 1)) for side in SIDES]
        sides = [
            (
                panel(
                    column(
                        tops[side], self.tabs[side], (self.views[side], 1), (self.editors[side], 1), spacing=3
                    )
                ),
                1,
            )
            for side in SIDES
        ]
        for side_panel, _ in sides:
            # The halves stay equal, whatever buttons each one shows.
            side_panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setLayout(
            column(row(sides[LEFT], self.bands, sides[RIGHT], spacing=0), self.find_bar, spacing=3)
        )

        self._own_versions: tuple[Version, ...] = ()
        self._change = 0
        self._editing: int | None = None
        """The side that has the draft. It is `_edited` too while it shows a file that can be edited."""
        self._stepped: object = None
        self._scrolled_for: object = None
        self._is_stale = self._was_active = False
        self._recentre = Debouncer(self, self._refit)

        for side, view in enumerate(self.views):
            self.tabs[side].chosen.connect(self.show_file)
            for code in (view, self.editors[side]):
                code.gutter.clicked.connect(partial(self._gutter_clicked, side))
            view.viewport().installEventFilter(self)
        self.find_bar.field.textChanged.connect(lambda: self._search())
        self.find_bar.step_requested.connect(self.step_match)
        self.find_bar.closed.connect(self.views[LEFT].setFocus)
        session.selection.changed.connect(self._follow)
        session.repair.changed.connect(self._follow)
        session.stepper.changed.connect(self._follow_steps)
        session.searches.changed.connect(self._follow_suspect)
        session.selection.changed.connect(self._follow_suspect)
        theme.changed.connect(self._restyle)

    def set_folded(self, folded: bool) -> None:
        self.folded = folded
        for rows in self._diffs.compared.values():
            rows.opened, rows.spelled_out = set(), set()
        self._fill()
        self._rebuild()
        self._show_change()

    def show_file(self, file: str) -> None:
        """On both sides, at its first change."""
        self._enter([file, file])
        self._change = 0
        self._show_change()
        self._moved_by_user = True

    def choose_file(self) -> None:
        if file := ask_file(self, self._diffs):
            self.show_file(file)

    def step_change(self, by: int) -> None:
        """Past a file's last change it goes on to the next file."""
        changed, file = self._diffs.changed, self.files[LEFT]
        if file in changed and self._together:
            self._change += by
            if not 0 <= self._change < len(self._rows().comparison.changes):
                file = changed[(changed.index(file) + by) % len(changed)]
                self._change = 0 if by > 0 else max(0, len(self._diffs[file].comparison.changes) - 1)
        elif changed:
            file, self._change = changed[0], 0
        else:
            return
        self._enter([file, file])
        self._show_change()

    def step_match(self, by: int) -> None:
        if found := self.find_bar.step(by):
            file, number = found
            self._enter([file, file])
            match = self._rows().open_match(number)
            self._rebuild()
            self._centre(range(match.row, match.row + 1))
            self.views[match.side].select(self._position(match.row), match.start, match.end)
            self._moved_by_user = True

    def toggle_breakpoint(self) -> None:
        """On the cursor's line if a source has the focus, and otherwise on the current line."""
        stepper = self._session.stepper
        side = next((side for side in SIDES if self.views[side].hasFocus()), None)
        view = self.views[stepper.leader if side is None else side]
        if side is None and view.gutter.current:
            self._toggle_breakpoint(stepper.leader, view.gutter.current)
        else:
            self._gutter_clicked(self.views.index(view), view.rows[view.textCursor().blockNumber()])

    def copy_diff(self) -> None:
        left, right = self._session.selection.versions[:2]
        QGuiApplication.clipboard().setText(version_diff(left, right, left.entry, right.entry))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._recentre.request()
        return False

    def _refit(self) -> None:
        """After a change of size. Someone who has scrolled or unfolded is reading elsewhere."""
        room = self._lead().room()
        if (room != self._room or self._is_stale) and self._diffs.versions:
            self._room = room
            self._fill()
            self._rebuild()
        self._room, self._is_stale = room, False
        for view in self.views:
            view.wrap()
        if self._session.stepper.comparison:
            self._mark_steps()
            if not (self._moved_by_user and self._diffs.of_project):
                self._show_current_lines()
        elif not self._moved_by_user:
            self._show_change()

    def _restyle(self) -> None:
        self._follow()
        self._rebuild()
        self._recentre.request()

    def _follow(self) -> None:
        selection, editing = self._session.selection, self._session.repair.editing_side
        versions = selection.versions[:2]
        if not (versions and selection.case):
            return
        if (versions, editing) == (self._diffs.versions, self._editing):
            self._place_editors()
            return
        is_new = not self._diffs.versions or selection.case.own_versions != self._own_versions
        begins = editing is not None and self._editing is None
        self._diffs, self._editing = FileDiffs(versions), editing
        self._own_versions, self._change, self.find_bar.matches = selection.case.own_versions, 0, []
        if is_new or not self._diffs.of_project:
            self.files = [self._first_file()] * 2
        elif editing is not None:
            file = self.files[editing]
            is_kept = not begins or self._session.repair.can_edit(file)
            self.files = [file if is_kept else self._first_file()] * 2
        elif self._diffs.changed and not (self._together and self.files[LEFT] in self._diffs.changed):
            self.files = [self._first_file()] * 2
        self._place_editors()
        self.set_folded(self.folded)
        if self._diffs.of_project and self._stepped:
            self._stepped = self._scrolled_for = None
            self._follow_steps()
        if self.find_bar.field.text():
            self._search(moving=editing is None or not self._diffs.of_project)

    def _first_file(self) -> str:
        suspect, changed = self._session.searches.suspect, self._diffs.changed
        if suspect and suspect.file in changed:
            return suspect.file
        return changed[0] if changed else self._diffs.versions[LEFT].entry

    def _enter(self, files: list[str]) -> None:
        if files != self.files:
            self.files = files
            self._open_what_runs()
            self._place_editors()
            self._fill()
            self._rebuild()
            for view in self.views:
                view.scroll_to(0)

    def _place_editors(self) -> None:
        """A side that is being edited has its view in place of the editor while it shows a test."""
        self._edited = None
        for side, editor in enumerate(self.editors):
            editor.follow(self.files[side], self._rows(side).comparison)
            self._edited = side if editor.active else self._edited
            self.views[side].setVisible(not editor.active)
            self.tabs[side].show_file(
                self._diffs, self.files[side], side == self._editing and not editor.active
            )

    def _follow_suspect(self) -> None:
        """It is usually a changed line. Any other is unfolded."""
        suspect, side = self._session.searches.suspect, self._broken_side()
        if suspect != self._suspect:
            self._suspect = suspect
            if suspect and side is not None:
                rows = self._diffs[self._diffs.file_of(suspect)]
                rows.open_lines(side, range(suspect.line - 1, suspect.line))
                self._fill()
            self._rebuild()
            if (
                self._diffs.of_project
                and not (self._moved_by_user or self._stepped)
                and self._editing is None
            ):
                self._show_suspect()

    def _show_suspect(self) -> None:
        """Of a project's many changes, the one that matters to the test. With none known, the first."""
        suspect, side, file = self._suspect, self._broken_side(), self._first_file()
        self._enter([file, file])
        self._change = 0
        if suspect and side is not None and suspect.file == file:
            comparison = self._rows().comparison
            index = comparison.row_of[side].get(suspect.line - 1, 0)
            ahead = (at for at, change in enumerate(comparison.changes) if change.stop > index)
            self._change = next(ahead, 0)
        self._show_change()

    def _gutter_clicked(self, side: int, shown: ShownRow) -> None:
        if shown.fold:
            self._unfold(side, shown)
        elif shown.line is not None:
            if side != self._edited:
                self.views[side].select(self._position(shown.rows.start, side))
            self._toggle_breakpoint(side, shown.line + 1)

    def _toggle_breakpoint(self, side: int, line: int) -> None:
        self._session.stepper.toggle_breakpoint(side, self._diffs.location(side, self.files[side], line))

    def _follow_steps(self) -> None:
        stepper = self._session.stepper
        comparison = stepper.comparison
        if comparison is not self._stepped:
            self._stepped = comparison
            for rows in self._diffs.compared.values():
                rows.opened, rows.always_folds = set(), False
            self._open_what_runs()
            # The view is changing too, and the rows are built once, when their room is known.
            self._is_stale, self._moved_by_user = True, False
            self._recentre.request()
        has_moved = comparison is not None and (comparison, *stepper.steps) != self._scrolled_for
        if has_moved and self._diffs.of_project:
            self._enter_current_files()
        was_active, self._was_active = self._was_active, stepper.active
        if was_active and not stepper.active and self._diffs.of_project:
            self._scrolled_for = None
            self._show_suspect() if self._editing is None else self._enter([self.files[self._editing]] * 2)
        self._mark_steps()
        if has_moved:
            self._scrolled_for = (comparison, *stepper.steps)
            self._show_current_lines()

    def _enter_current_files(self) -> None:
        """The recording that follows an edit does not take away the file in which the user is typing."""
        locations = {side: found for side in SIDES if (found := self._session.stepper.location(side))}
        if self._is_stale and self._edited is not None and self.editors[self._edited].hasFocus():
            del locations[self._edited]
        self._enter([locations[side].file if side in locations else self.files[side] for side in SIDES])
        self._moved_by_user = False
        for side, (_, line) in locations.items():
            rows = self._rows(side)
            if rows.comparison.row_of[side].get(line - 1) not in rows.opened:
                rows.open_lines(side, range(line - 1, line))
                self._rebuild()

    def _search(self, moving: bool = True) -> None:
        bar = self.find_bar
        bar.matches, bar.match = self._diffs.search(bar.field.text(), self.files[LEFT]), 0
        if not (bar.matches and moving):
            self._rebuild()
        if moving:
            self.step_match(0)

    def _show_change(self) -> None:
        self._moved_by_user = False
        if self._edited is not None:
            self._scrolled(self._edited)
            return
        for change in self._rows().comparison.changes[self._change :][:1] if self._together else ():
            if self._diffs.of_project and self._rows().open_change(change):
                self._rebuild()
            self._centre(change)
            self._scrolling = True
            for view in self.views:
                # The cursor brings the changed part into view, even of a line that is taller than the pane.
                position = self._position(change.start)
                start = next(iter(view.rows[position].marks), (0, 0))[0]
                view.select(position, start, start)
            self._scrolling = False
