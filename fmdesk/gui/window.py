"""The window: where the panes go."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QTabWidget, QWidget

from fmdesk.gui.about_pane import AboutPane
from fmdesk.gui.arrangement import USUAL_SIZE, Arrangement
from fmdesk.gui.bench.prompts import Prompts
from fmdesk.gui.bench.repairs_pane import RepairsPane
from fmdesk.gui.canvas.pane import CanvasPane
from fmdesk.gui.files import Files, dropped_paths
from fmdesk.gui.fixture_pane import FixturePane
from fmdesk.gui.header import Header
from fmdesk.gui.input_editor import InputEditor
from fmdesk.gui.library.pane import CasesPane
from fmdesk.gui.matrix import Matrix
from fmdesk.gui.menus import Menus
from fmdesk.gui.notes_pane import NotesPane
from fmdesk.gui.problem_bar import ProblemBar
from fmdesk.gui.scores import Scores
from fmdesk.gui.source.pane import SourcePane
from fmdesk.gui.status_bar import StatusBar
from fmdesk.gui.stepping.bar import StepBar
from fmdesk.gui.theme import GAP, SYSTEM, Theme
from fmdesk.gui.trust_bar import TrustBar
from fmdesk.gui.turns import TURN, Soon
from fmdesk.gui.widgets import chain_focus, column, panel, splitter
from fmdesk.runner.pool import Context
from fmdesk.session.browser import LIBRARY
from fmdesk.session.session import Session
from fmdesk.values.text import literal_line

_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
_CLOSE_AGAIN = "Close again to quit anyway."


class Window(QMainWindow):
    _woken = Signal()

    # Declared for the table of commands, which this module imports and which refers back to it.
    session: Session
    theme: Theme
    files: Files
    prompts: Prompts
    cases: CasesPane
    scores: Scores
    matrix: Matrix
    sources: SourcePane
    pictures: CanvasPane
    steps: StepBar
    details: QTabWidget
    menus: Menus
    arrangement: Arrangement

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._late_frame = Soon(self, self._paint)
        # By a timer, so that a frame that is due is painted first, and not in the same turn.
        self._delivery = Soon(self, self._deliver)
        self._woken.connect(self._delivery.request, Qt.ConnectionType.QueuedConnection)
        session = self.session = Session(context, self._woken.emit)
        theme = self.theme = Theme(session.settings.get("theme", SYSTEM), session.settings.get("zoom", 0))
        theme.setParent(self)

        self.files, self.prompts = Files(session, self, theme), Prompts(session, self)
        self.menus = Menus(self)
        self.header, self.problems = Header(session, theme), ProblemBar(session, theme)
        self.cases, self.scores, self.matrix = (
            CasesPane(session, theme, self.menus.actions),
            Scores(session, theme),
            Matrix(session, theme),
        )
        self.trust = TrustBar(session, theme)
        self.fixture, self.about = FixturePane(session, theme), AboutPane(session, theme)
        self.sources, self.pictures = (
            SourcePane(session, theme, self.menus.actions),
            CanvasPane(session, theme, self.menus.actions),
        )
        self.steps, self.editor = StepBar(session, theme, self.menus.actions), InputEditor(session, theme)
        self.details = QTabWidget()
        # Standing in for its tab bar, it would be a second stop for Tab, in the wrong place.
        self.details.setFocusProxy(None)  # type: ignore[arg-type]
        self.details.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.details.setUsesScrollButtons(False)
        self.details.setElideMode(Qt.TextElideMode.ElideRight)
        self.details.addTab(self.fixture, "Fixture")
        self.details.addTab(self.about, "About")
        self.details.addTab(self.editor, "Input")
        self.repairs = RepairsPane(session, theme, self.menus.actions)
        self.details.addTab(self.repairs, "Repairs")
        self.notes = NotesPane(session)
        self.details.addTab(self.notes, "Notes")
        self.status = StatusBar(session)
        self.setStatusBar(self.status)

        results = panel(column(self.scores, (self.matrix, 1)))
        sidebar = splitter(_DOWN, (self.cases, 19), (results, 37), (self.details, 44))
        work = splitter(_DOWN, (self.sources, 34), (self.pictures, 66))
        main = panel(column(self.header, self.trust, (work, 1), self.steps, spacing=GAP // 2))
        body = splitter(_ACROSS, (sidebar, 25), (main, 75))
        self.setCentralWidget(panel(column(self.problems, (body, 1), margin=GAP)))
        panes = [self.cases, results, self.details, self.sources, self.pictures]
        self.arrangement = Arrangement(self, {"body": body, "sidebar": sidebar, "work": work}, panes, theme)
        chain_focus(self.problems, body)
        self._restored = False
        self.may_lose_work = False
        """The user has been warned, and has begun nothing since."""

        self.setAcceptDrops(True)
        for widget in (self, *self.findChildren(QWidget)):
            if widget.acceptDrops():
                widget.installEventFilter(self)
        for signal in (
            session.selection.changed,
            session.jobs.changed,
            session.stepper.changed,
            session.own.changed,
            session.bench.changed,
            session.browser.changed,
        ):
            signal.connect(self.menus.refresh)
        session.selection.case_changed.connect(self._retitle)
        session.selection.case_changed.connect(lambda: self.browse(False))
        for signal in (session.saver.saved, session.chores.queued):
            signal.connect(lambda: setattr(self, "may_lose_work", False))
        session.chores.changed.connect(self._withdraw_warning)
        session.chores.adding_began.connect(lambda: self.browse(True))
        self.cases.opened.connect(lambda: self.browse(False))
        theme.changed.connect(self._remember_theme)
        self._retitle()
        self.menus.refresh()
        self.resize(*USUAL_SIZE)
        self.matrix.setFocus()

    def restore_layout(self) -> None:
        """As it was when last closed. From now on, closing keeps the layout and the case."""
        self._restored = True
        self.arrangement.fit_screen()
        self.arrangement.restore(self.session.settings.get("layout", {}))

    def reset_layout(self) -> None:
        self._maximise(None)
        self.arrangement.reset()
        self.details.setCurrentIndex(0)
        if not (self.isMaximized() or self.isFullScreen()):
            self.resize(*USUAL_SIZE)
            self.arrangement.fit_screen()

    def edit_arguments(self) -> None:
        self.details.setCurrentWidget(self.editor)
        self.editor.text.setFocus()

    def search(self, start: Callable[[], None]) -> None:
        self.details.setCurrentWidget(self.repairs)
        start()

    def write_note(self) -> None:
        self.details.setCurrentWidget(self.notes)
        self.notes.text.setFocus()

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
        self._maximise(None if self.arrangement.maximised else self.arrangement.focused_pane())

    def _maximise(self, pane: QWidget | None) -> None:
        self.arrangement.maximise(pane)
        self.cases.set_wide(pane is self.cases)
        self.status.groups.set_wanted(pane is not self.cases)

    def event(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.UpdateRequest:
            return super().event(event)
        if TURN.is_spent:
            self._late_frame.request()
            return True
        with TURN.working():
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
            self.session.remember("layout", self.arrangement.state())
            self.session.remember_place()
            self._restored = False
        self.session.close()
        super().closeEvent(event)

    def _withdraw_warning(self) -> None:
        session = self.session
        if session.problem.endswith(_CLOSE_AGAIN) and not (session.chores.unwritten or session.save_now()):
            session.report("")

    def _paint(self) -> None:
        super().event(QEvent(QEvent.Type.UpdateRequest))

    def _deliver(self) -> None:
        self.session.jobs.deliver()

    def _retitle(self) -> None:
        case = self.session.selection.case
        # Qt takes a single [*] for the place of its "modified" mark.
        name = literal_line(case.id, 100).replace("[*]", "[*][*]") if case else ""
        self.setWindowTitle(f"{name} – fmdesk" if case else "fmdesk")

    def _remember_theme(self) -> None:
        self.session.remember("theme", self.theme.mode)
        self.session.remember("zoom", self.theme.zoom)
