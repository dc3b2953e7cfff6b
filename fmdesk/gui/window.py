"""The window: where the panes go."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QByteArray, QEvent, QObject, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QSplitter, QTabWidget, QWidget

from fmdesk.api.engine import Context
from fmdesk.gui.bars import Header, ProblemBar, StatusBar, TrustBar
from fmdesk.gui.canvas.pane import CanvasPane
from fmdesk.gui.details import AboutPane, FixturePane, InputEditor, NotesPane
from fmdesk.gui.files import Files, dropped_paths
from fmdesk.gui.library.pane import CasesPane
from fmdesk.gui.menus import Menus, MenuTable
from fmdesk.gui.repairs import Prompts, RepairsPane
from fmdesk.gui.results import Matrix, Scores
from fmdesk.gui.scheduling import TIME_SLICE, Debouncer
from fmdesk.gui.source.pane import SourcePane
from fmdesk.gui.step_bar import StepBar
from fmdesk.gui.theme import GAP, SYSTEM, Theme
from fmdesk.gui.widgets import chain_focus, column, panel, splitter
from fmdesk.session.browser import LIBRARY
from fmdesk.session.session import Session
from fmdesk.values.text import literal_line

_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
_CLOSE_AGAIN = "Close again to quit anyway."


class Window(QMainWindow):
    _woken = Signal()

    def __init__(self, context: Context, commands: "MenuTable[Window]") -> None:
        super().__init__()
        self._late_frame = Debouncer(self, self._paint)
        # By a timer, so that a frame that is due is painted first, and not in the same turn.
        self._delivery = Debouncer(self, self._deliver)
        self._woken.connect(self._delivery.request, Qt.ConnectionType.QueuedConnection)
        session = self.session = Session(context, self._woken.emit)
        theme = self.theme = Theme(session.settings.get("theme", SYSTEM), session.settings.get("zoom", 0))
        theme.setParent(self)

        self.files, self.prompts = Files(session, self, theme), Prompts(session, self)
        self.menus = Menus(self, commands, session)
        actions = self.menus.actions
        self.header, self.problems = Header(session, theme), ProblemBar(session, theme)
        self.cases, self.trust = CasesPane(session, theme, actions), TrustBar(session, theme)
        self.scores, self.matrix = Scores(session, theme), Matrix(session, theme)
        self.fixture, self.about = FixturePane(session, theme), AboutPane(session, theme)
        self.sources, self.pictures = SourcePane(session, theme, actions), CanvasPane(session, theme, actions)
        self.steps, self.editor = StepBar(session, theme, actions), InputEditor(session, theme)
        self.repairs, self.notes = RepairsPane(session, theme, actions), NotesPane(session)
        self.details = QTabWidget(usesScrollButtons=False, elideMode=Qt.TextElideMode.ElideRight)
        # Standing in for its tab bar, it would be a second stop for Tab, in the wrong place.
        self.details.setFocusProxy(None)  # type: ignore[arg-type]
        self.details.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        tabs = (self.fixture, self.about, self.editor, self.repairs, self.notes)
        for tab, title in zip(tabs, ("Fixture", "About", "Input", "Repairs", "Notes"), strict=True):
            self.details.addTab(tab, title)
        self.status = StatusBar(session)
        self.setStatusBar(self.status)

        results = panel(column(self.scores, (self.matrix, 1)))
        sidebar = splitter(_DOWN, (self.cases, 19), (results, 37), (self.details, 44))
        work = splitter(_DOWN, (self.sources, 34), (self.pictures, 66))
        main = panel(column(self.header, self.trust, (work, 1), self.steps, spacing=GAP // 2))
        body = splitter(_ACROSS, (sidebar, 25), (main, 75))
        self.setCentralWidget(panel(column(self.problems, (body, 1), margin=GAP)))
        panes = [self.cases, results, self.details, self.sources, self.pictures]
        self.panes = PaneLayout(self, {"body": body, "sidebar": sidebar, "work": work}, panes, theme)
        chain_focus(self.problems, body)
        self._restored = False
        self.may_lose_work = False
        """The user has been warned, and has begun nothing since."""

        self.setAcceptDrops(True)
        for widget in (self, *self.findChildren(QWidget)):
            if widget.acceptDrops():
                widget.installEventFilter(self)
        for part in (
            session.selection,
            session.jobs,
            session.stepper,
            session.own,
            session.repair,
            session.browser,
        ):
            part.changed.connect(self.menus.refresh)
        session.selection.case_changed.connect(self._retitle)
        session.selection.case_changed.connect(lambda: self.browse(False))
        for signal in (session.saver.saved, session.tasks.queued):
            signal.connect(lambda: setattr(self, "may_lose_work", False))
        session.tasks.changed.connect(self._withdraw_warning)
        session.tasks.adding_began.connect(lambda: self.browse(True))
        self.cases.opened.connect(lambda: self.browse(False))
        theme.changed.connect(self._remember_theme)
        self._retitle()
        self.menus.refresh()
        self.resize(*USUAL_SIZE)
        self.matrix.setFocus()

    def restore_layout(self) -> None:
        """As it was when last closed. From now on, closing keeps the layout and the case."""
        self._restored = True
        self.panes.fit_screen()
        self.panes.restore(self.session.settings.get("layout", {}))

    def reset_layout(self) -> None:
        self._maximise(None)
        self.panes.reset()
        self.details.setCurrentIndex(0)
        if not (self.isMaximized() or self.isFullScreen()):
            self.resize(*USUAL_SIZE)
            self.panes.fit_screen()

    def type_in(self, tab: InputEditor | NotesPane) -> None:
        self.details.setCurrentWidget(tab)
        tab.text.setFocus()

    def search(self, start: Callable[[], None]) -> None:
        self.details.setCurrentWidget(self.repairs)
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
        self._maximise(None if self.panes.maximised else self.panes.focused_pane())

    def _maximise(self, pane: QWidget | None) -> None:
        self.panes.maximise(pane)
        self.cases.set_wide(pane is self.cases)
        self.status.show_groups(pane is not self.cases)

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
            self.session.remember("layout", self.panes.state())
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
        self.session.jobs.deliver()

    def _retitle(self) -> None:
        case = self.session.selection.case
        # Qt takes a single [*] for the place of its "modified" mark.
        name = literal_line(case.id, 100).replace("[*]", "[*][*]") if case else ""
        self.setWindowTitle(f"{name} – fmdesk" if case else "fmdesk")

    def _remember_theme(self) -> None:
        self.session.remember("theme", self.theme.mode)
        self.session.remember("zoom", self.theme.zoom)


USUAL_SIZE = (1366, 768)
_MOST_SIDEBAR = 1 / 3


class PaneLayout:
    def __init__(
        self, window: QWidget, splitters: Mapping[str, QSplitter], panes: Sequence[QWidget], theme: Theme
    ) -> None:
        """The last pane is the one to maximise when none has the keyboard. "body" holds the sidebar."""
        self.maximised: QWidget | None = None
        self._window, self._splitters, self._panes = window, splitters, panes
        self._usual = {name: splitter.saveState() for name, splitter in splitters.items()}
        self._before_maximising: dict[str, Any] = {}
        self._scale, self._scaled = theme.scale, (0, 0.0)
        """The sidebar's width as last scaled, and what it would be with text of the usual size."""
        theme.changed.connect(lambda: self._follow_text(theme.scale))

    def focused_pane(self) -> QWidget:
        focus = QApplication.focusWidget()
        holding = (pane for pane in self._panes if focus and (pane is focus or pane.isAncestorOf(focus)))
        return next(holding, self._panes[-1])

    def maximise(self, pane: QWidget | None) -> None:
        """None puts the others back."""
        if not self.maximised:
            self._before_maximising = self._sizes()
        self.maximised = pane
        for divider in self._splitters.values():
            for part in filter(None, map(divider.widget, range(divider.count()))):
                part.setVisible(not pane or part is pane or part.isAncestorOf(pane))

    def state(self) -> dict[str, Any]:
        sizes = self._before_maximising if self.maximised else self._sizes()
        return sizes | {"window": self._window.saveGeometry().toBase64().toStdString()}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Anything that does not fit is left as it is."""
        if isinstance(geometry := state.get("window"), str):
            self._window.restoreGeometry(QByteArray.fromBase64(geometry.encode("ascii", "ignore")))
        for name, divider in self._splitters.items():
            sizes = state.get(name)
            fits = isinstance(sizes, list) and len(sizes) == divider.count()
            if fits and sizes and all(type(size) is int and 0 < size < 100_000 for size in sizes):
                divider.setSizes(sizes)

    def fit_screen(self) -> None:
        """Shrink and move the window, as far as it takes to have all of it on its screen."""
        window, room = self._window, self._window.screen().availableGeometry()
        frame = window.frameSize() - window.size()
        window.resize(window.size().boundedTo(room.size() - frame))
        if not room.contains(window.frameGeometry()):
            window.move(room.topLeft())

    def _follow_text(self, scale: float) -> None:
        """The sidebar holds nothing but text, so it grows and shrinks with it."""
        body = self._splitters["body"]
        sidebar, rest = body.sizes()
        if sidebar and rest and scale != self._scale:
            # The rest may have refused to give up the room, which must not be lost on the way back.
            usual = self._scaled[1] if sidebar == self._scaled[0] else sidebar / self._scale
            wanted = min(round(usual * scale), max(sidebar, int(_MOST_SIDEBAR * (sidebar + rest))))
            body.setSizes([wanted, sidebar + rest - wanted])
            self._scaled = body.sizes()[0], usual
        self._scale = scale

    def reset(self) -> None:
        for name, divider in self._splitters.items():
            divider.restoreState(self._usual[name])
        scale, self._scale = self._scale, 1
        self._follow_text(scale)

    def _sizes(self) -> dict[str, Any]:
        return {name: divider.sizes() for name, divider in self._splitters.items()}
