"""The window: where the panes go."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QTabWidget, QWidget

from fmdesk.gui.bars import InterpreterBar, ProblemBar, StatusBar, TrustBar
from fmdesk.gui.canvas.pane import CanvasPane
from fmdesk.gui.details import AboutPane, FixturePane, InputEditor, NotesPane
from fmdesk.gui.files import Files, dropped_paths
from fmdesk.gui.header import Header
from fmdesk.gui.layout import PROJECT, STEPPING, STEPPING_A_PROJECT, USUAL_SIZE, WORK, PaneLayout
from fmdesk.gui.library.pane import CasesPane
from fmdesk.gui.menus import Menus, MenuTable
from fmdesk.gui.overview.pane import OverviewPane
from fmdesk.gui.repairs import Prompts, RepairsPane
from fmdesk.gui.results import Matrix, Scores
from fmdesk.gui.scheduling import TIME_SLICE, Debouncer
from fmdesk.gui.source.pane import SourcePane
from fmdesk.gui.step_bar import StepBar
from fmdesk.gui.theme import GAP, SYSTEM, Theme
from fmdesk.gui.variables import VariablesPane
from fmdesk.gui.widgets import chain_focus, column, panel, splitter
from fmdesk.scenes import structure
from fmdesk.session.browser import LIBRARY
from fmdesk.session.selection import COMPARE, OVERVIEW, STEP, VIEWS
from fmdesk.session.session import Session
from fmdesk.session.signal import after_any
from fmdesk.values.text import literal_line

_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
_TABS = {
    "Fixture": "The selected fixture's expected, actual and input values (Ctrl+1)",
    "About": "The case's other fields, and its hashes (Ctrl+2)",
    "Input": "Edit the arguments as text, to make a fixture of your own (Ctrl+E)",
    "Repairs": "Find a repair, or an input on which the sides disagree",
    "Notes": "Your note on this case (Ctrl+Shift+N)",
}
_CLOSE_AGAIN = "Close again to quit anyway."


class Window(QMainWindow):
    _woken = Signal()

    def __init__(self, session: Session, commands: "MenuTable[Window]") -> None:
        super().__init__()
        self._late_frame = Debouncer(self, self._paint)
        self._gave_way = False
        self._delivery = Debouncer(self, self._deliver)
        self._woken.connect(self._delivery.request, Qt.ConnectionType.QueuedConnection)
        self.session = session
        theme = self.theme = Theme(session.settings.get("theme", SYSTEM), session.settings.get("zoom", 0))
        theme.setParent(self)

        self.files, self.prompts = Files(session, self, theme), Prompts(session, self)
        self.menus = Menus(self, commands, session)
        actions = self.menus.actions
        self.header, self.problems = Header(session, theme, actions), ProblemBar(session, theme)
        self.cases, self.trust = CasesPane(session, theme, actions), TrustBar(session, theme)
        self.obstacle = InterpreterBar(session, theme, actions)
        self.scores, self.matrix = Scores(session, theme), Matrix(session, theme)
        self.fixture, self.about = FixturePane(session, theme), AboutPane(session, theme)
        self.sources, self.pictures = SourcePane(session, theme, actions), CanvasPane(session, theme, actions)
        self.steps, self.editor = StepBar(session, theme, actions), InputEditor(session, theme)
        self.repairs, self.notes = RepairsPane(session, theme, actions), NotesPane(session)
        self.overview = OverviewPane(session, theme, actions)
        self.variables = VariablesPane(session, theme, actions)
        self.details = QTabWidget(usesScrollButtons=False, elideMode=Qt.TextElideMode.ElideRight)
        # Standing in for its tab bar, it would be a second stop for Tab, in the wrong place.
        self.details.setFocusProxy(None)  # type: ignore[arg-type]
        self.details.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        tabs = (self.fixture, self.about, self.editor, self.repairs, self.notes)
        for tab, title in zip(tabs, _TABS, strict=True):
            self.details.setTabToolTip(self.details.addTab(tab, title), _TABS[title])
        self.status = StatusBar(session, theme)
        self.setStatusBar(self.status)

        self._results = panel(column(self.scores, (self.matrix, 1)))
        sidebar = splitter(_DOWN, (self.cases, 19), (self._results, 41), (self.details, 40))
        lower = splitter(_ACROSS, (self.pictures, 58), (self.variables, 42))
        work = splitter(_DOWN, (self.sources, 35), (lower, 65))
        main = panel(
            column(self.trust, self.obstacle, (self.overview, 1), (work, 1), self.steps, spacing=GAP // 2)
        )
        body = splitter(_ACROSS, (sidebar, 26), (main, 74))
        self.setCentralWidget(panel(column(self.problems, self.header, (body, 1), margin=GAP)))
        splitters = {"body": body, "sidebar": sidebar, "work": work, "lower": lower}
        panes = [self.cases, self._results, self.details, self.overview]
        self.panes = PaneLayout(self, splitters, [*panes, self.sources, self.pictures, self.variables], theme)
        chain_focus(self.problems, self.header, body)
        self._listing = {COMPARE}
        """The views in which the case list is on show."""
        self._only_values = False
        """The case has no picture but a diagram of its values, which Step's table shows better."""
        self._restored = self._shows_project = False
        self.may_lose_work = False
        """The user has been warned, and has begun nothing since."""

        self.setAcceptDrops(True)
        for widget in (self, *self.findChildren(QWidget)):
            if widget.acceptDrops():
                widget.installEventFilter(self)
        parts = session.selection, session.jobs, session.stepper, session.own, session.repair, session.browser
        after_any((part.changed for part in parts), self.menus.refresh)
        for signal in (session.selection.view_changed, session.selection.case_changed):
            signal.connect(TIME_SLICE.spend)
        session.selection.view_changed.connect(self._follow_view)
        session.pictures.changed.connect(self._follow_scene)
        session.selection.case_changed.connect(self._retitle)
        session.selection.case_changed.connect(self._follow_kind)
        session.selection.case_changed.connect(lambda: self.browse(False))
        for signal in (session.saver.saved, session.tasks.queued):
            signal.connect(lambda: setattr(self, "may_lose_work", False))
        session.tasks.changed.connect(self._withdraw_warning)
        session.tasks.adding_began.connect(lambda: self.browse(True))
        self.cases.opened.connect(lambda: self.browse(False))
        theme.changed.connect(self._remember_theme)
        self._retitle()
        self._arrange()
        self.resize(*USUAL_SIZE)
        self.matrix.setFocus()
        session.catch_up()
        session.jobs.wake_by(self._woken.emit)

    def restore_layout(self) -> None:
        """As it was when last closed. From now on, closing keeps the layout and the case."""
        self._restored = True
        self.panes.take_usual_size()
        layout = self.session.settings.get("layout", {})
        self.panes.restore(layout)
        if isinstance(listing := layout.get("listing"), list):
            self._listing = {view for view in VIEWS if view in listing}
            self._arrange()

    def reset_layout(self) -> None:
        self._listing = {COMPARE}
        self._arrange()
        self.panes.reset()
        self.details.setCurrentIndex(0)
        if not (self.isMaximized() or self.isFullScreen()):
            self.panes.take_usual_size()

    @property
    def lists_cases(self) -> bool:
        return self.session.selection.view in self._listing

    def list_cases(self, wanted: bool) -> None:
        """Show the case list in this view, or fold it away."""
        if wanted != self.lists_cases:
            self._listing ^= {self.session.selection.view}
            self._arrange()

    def show_view(self, view: str) -> None:
        self.browse(False)
        self.session.selection.select_view(view)

    def show_tab(self, tab: QWidget) -> None:
        self.show_view(COMPARE)
        self.details.setCurrentWidget(tab)

    def type_in(self, tab: InputEditor | NotesPane) -> None:
        self.show_tab(tab)
        tab.text.setFocus()

    def search(self, start: Callable[[], None]) -> None:
        self.show_tab(self.repairs)
        start()

    def browse(self, wanted: bool) -> None:
        """Give the case list the whole window, or take it back."""
        if wanted == self.cases.wide:
            return
        browser = self.session.browser
        if wanted and browser.listings[LIBRARY].total:
            browser.show(LIBRARY)
        self._maximise(self.cases if wanted else None)
        (self.cases.search if wanted else self.cases.table).setFocus()
        self.menus.refresh()

    def toggle_maximised(self) -> None:
        """Give the pane with the keyboard focus the whole window, or put the others back."""
        usual = self.overview if self.session.selection.view == OVERVIEW else self.pictures
        self._maximise(None if self.panes.maximised else self.panes.focused_pane() or usual)

    def _follow_view(self) -> None:
        focus = QApplication.focusWidget()
        self._arrange()
        view = self.session.selection.view
        if view == OVERVIEW or not (focus and focus.isVisible()) or self.header.isAncestorOf(focus):
            {OVERVIEW: self.overview, COMPARE: self.matrix, STEP: self.steps.timeline}[view].setFocus()

    def _follow_scene(self) -> None:
        pictures = self.session.pictures
        only_values = pictures.scene == structure.NAME and not any(
            map(pictures.choices.get, ("scene", "variable"))
        )
        if pictures.scene and only_values != self._only_values:
            self._only_values = only_values
            if self.session.selection.view == STEP:
                self._arrange()

    def _arrange(self) -> None:
        view = self.session.selection.view
        hidden: list[QWidget] = [] if self.lists_cases else [self.cases]
        hidden += [] if view == COMPARE else [self._results, self.details]
        hidden += [] if view == STEP else [self.variables]
        hidden += [self.sources, self.pictures] if view == OVERVIEW else [self.overview]
        hidden += [self.pictures] if view == STEP and self._only_values else []
        self.steps.setVisible(view != OVERVIEW)
        sizes = (PROJECT, STEPPING_A_PROJECT) if self._shows_project else (WORK, STEPPING)
        self.panes.arrange(hidden, sizes[view == STEP])
        self._maximise(None)
        self.menus.refresh()

    def _maximise(self, pane: QWidget | None) -> None:
        self.panes.maximise(pane)
        self.header.setVisible(pane is not self.cases)
        self.cases.set_wide(pane is self.cases)
        self.status.show_case(pane is not self.cases)

    def event(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.UpdateRequest:
            return super().event(event)
        if TIME_SLICE.is_spent:
            self._late_frame.request()
            return True
        with TIME_SLICE.working():
            return super().event(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Files can be dropped anywhere, even on a pane that would take the drop for text."""
        if isinstance(event, QDropEvent) and (paths := dropped_paths(event.mimeData())):
            event.acceptProposedAction()
            if event.type() == QEvent.Type.Drop:
                self.files.drop(paths)
            return True
        return False

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.may_lose_work and (problem := self.session.save_now()):
            self.may_lose_work = True
            self.session.report(f"{problem} {_CLOSE_AGAIN}")
            event.ignore()
            return
        if self._restored:
            self.session.remember("layout", self.panes.state() | {"listing": sorted(self._listing)})
            self.session.remember_place()
            self._restored = False
        self.session.close()
        super().closeEvent(event)

    def _withdraw_warning(self) -> None:
        session = self.session
        if session.problem.endswith(_CLOSE_AGAIN) and not (session.tasks.unwritten or session.save_now()):
            session.report("")

    def _paint(self) -> None:
        super().event(QEvent(QEvent.Type.UpdateRequest))

    def _deliver(self) -> None:
        """A frame that is due is painted first, and not in the same turn."""
        # Only once, or frames that follow each other would keep the results waiting for ever.
        self._gave_way = self._late_frame.isActive() and not self._gave_way
        if self._gave_way:
            self._late_frame.act_now()
            self._delivery.request()
        else:
            self.session.jobs.deliver()

    def _follow_kind(self) -> None:
        """A project's sources need more room, and it has no `solve` for inputs and searches."""
        case = self.session.selection.case
        if bool(case and case.project) == self._shows_project:
            return
        self._shows_project = not self._shows_project
        for tab in (self.editor, self.repairs):
            if tab is self.details.currentWidget():
                self.details.setCurrentWidget(self.fixture)
            self.details.setTabVisible(self.details.indexOf(tab), not self._shows_project)
        self._arrange()

    def _retitle(self) -> None:
        case = self.session.selection.case
        # Qt takes a single [*] for the place of its "modified" mark.
        name = literal_line(case.id, 100).replace("[*]", "[*][*]") if case else ""
        self.setWindowTitle(f"{name} – fmdesk" if case else "fmdesk")

    def _remember_theme(self) -> None:
        self.session.remember("theme", self.theme.mode)
        self.session.remember("zoom", self.theme.zoom)
