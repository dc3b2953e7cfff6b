"""The strips around the panes: problems, the question of trust, and the status."""

from collections.abc import Mapping

from PySide6.QtGui import QAction, QPalette
from PySide6.QtWidgets import QProgressBar, QPushButton, QStatusBar, QToolButton, QWidget

from fmdesk.gui.scheduling import Debouncer
from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import ElidedLabel, Label, Prose, panel, row, tooltip
from fmdesk.model.case import BROKEN
from fmdesk.session.inspections import RECORD, STATE
from fmdesk.session.library_tasks import LibraryTask
from fmdesk.session.overview import GROUP as CELLS
from fmdesk.session.session import Session
from fmdesk.storage.trust import RISK
from fmdesk.values.text import listed, shorten
from fmdesk.verification.verify import hash_summary

_MOST_LINES = 5
_VERDICTS = {True: ("✓ ", "good"), False: ("✗ ", "bad"), None: ("", "muted")}


class Banner(QWidget):
    """A tinted strip with a message and its buttons. With no message it is hidden."""

    def __init__(self, theme: Theme, *buttons: QPushButton) -> None:
        super().__init__()
        self._theme, self.message = theme, Prose(theme)
        self.setLayout(row((self.message, 1), *buttons, margin=GAP))
        self.setAutoFillBackground(True)
        self.hide()

    def say(self, text: str, colour: str, strength: float) -> None:
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.Window, self._theme.tint(colour, strength))
        self.setPalette(palette)
        self.message.say(text)
        self.setVisible(bool(text))


class ProblemBar(Banner):
    """A problem, in words, above the work that it did not disturb."""

    def __init__(self, session: Session, theme: Theme) -> None:
        dismiss = QPushButton("Dismiss")
        dismiss.setToolTip("Hide this message")
        super().__init__(theme, dismiss)
        self._session = session
        dismiss.clicked.connect(lambda: session.report(""))
        session.problem_changed.connect(self._refresh)
        theme.changed.connect(self._refresh)

    def _refresh(self) -> None:
        lines = [shorten(line, 600) for line in self._session.problem.split("\n")]
        more = [f"and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
        self.say("\n".join(lines[:_MOST_LINES] + more), "bad", 0.18)


class TrustBar(Banner):
    """Asks before a stranger's code runs unconfined. The source stays on show beneath it."""

    def __init__(self, session: Session, theme: Theme) -> None:
        self.trust, self.refuse = QPushButton("Trust and run"), QPushButton("Do not run")
        self.trust.setToolTip("Run this code with your own rights, now and in future")
        self.refuse.setToolTip("Only show the case")
        super().__init__(theme, self.refuse, self.trust)
        permission = self._permission = session.permission
        self.trust.clicked.connect(lambda: permission.answer(True))
        self.refuse.clicked.connect(lambda: permission.answer(False))
        permission.changed.connect(self._refresh)
        theme.changed.connect(self._refresh)

    def _refresh(self) -> None:
        waiting, refused = self._permission.waiting, self._permission.refused
        names = shorten(listed([version.title for version in waiting]), 200) if waiting else ""
        question = f"Run {names}? {RISK} Your answer is remembered for exactly this code."
        text = f"You chose not to run {names}, so this case is only shown." if refused else question
        self.say(text if waiting else "", "faint" if refused else "focus", 0.25)
        self.refuse.setVisible(not refused)


class InterpreterBar(Banner):
    """Says why a project's tests cannot run, and offers another interpreter."""

    def __init__(self, session: Session, theme: Theme, actions: Mapping[str, QAction]) -> None:
        action = actions["Choose the interpreter…"]
        self.choose = QPushButton(action.text())
        self.choose.setToolTip(action.toolTip())
        super().__init__(theme, self.choose)
        self._results, self._said = session.results, ""
        self.choose.clicked.connect(action.trigger)
        session.results.changed.connect(self._follow)
        theme.changed.connect(self._refresh)

    def _follow(self) -> None:
        if self._results.obstacle != self._said:
            self._refresh()

    def _refresh(self) -> None:
        self._said = self._results.obstacle
        self.say(self._said and f"Not run: {shorten(self._said, 600)}", "bad", 0.18)


class StatusBar(QStatusBar):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__()
        self._session, self._theme = session, theme
        self._told: LibraryTask | None = None
        """Its outcome stays on show until another case is selected."""
        self._news = ""
        """Stays on show until there is other news."""
        self._runs: object = None
        self.setContentsMargins(GAP - 2, 0, 0, 0)  # Qt adds 2 of its own.
        self.message, self.groups = ElidedLabel(), ElidedLabel()
        self._shows_case = True
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedSize(140, 10)
        self.cancel = QToolButton(autoRaise=True)
        self.cancel.setText("Cancel")
        self.cancel.setToolTip("Stop what is running (Shift+F5)")
        self.progress.setAccessibleName("Progress")
        self.cancel.clicked.connect(session.cancel)
        self.addWidget(self.message, 1)
        self.addWidget(self.groups, 3)
        self.addPermanentWidget(self.progress)
        self.addPermanentWidget(self.cancel)
        self.repair, self.hashes, self.reproduces, self.protection = Label(), Label(), Label(), Label()
        self.repair.setToolTip("The case comes without its repair, so fmdesk looks for one")
        self.hashes.setToolTip("Whether each source has the SHA-256 that the case gives for it")
        self.reproduces.setToolTip("Whether running the case here gives the results that it recorded")
        self._badges = panel(row(self.repair, self.hashes, self.reproduces, spacing=2 * GAP))
        self.addPermanentWidget(panel(row(self._badges, self.protection, spacing=2 * GAP)))
        for signal in (session.selection.case_changed, theme.changed):
            signal.connect(self._describe_case)
        session.results.changed.connect(self._describe_reproduction)
        session.permission.changed.connect(self._show_protection)
        # The panes above must not jump when the button comes and goes.
        self.setMinimumHeight(self.sizeHint().height())
        # Moving a progress bar repaints the window there and then, which a quick run cannot afford.
        self._refresher = Debouncer(self, self.refresh, 200)
        session.results.changed.connect(self._follow_runs)
        session.results.changed.connect(lambda: self.show_case(self._shows_case))
        self.groups.hide()
        session.selection.case_changed.connect(self._move_on)
        session.tasks.changed.connect(self._tell)
        session.wrote.connect(lambda: self._tell(f"Wrote {session.last_written.name}"))
        session.jobs.changed.connect(self._follow_runs)
        self.refresh()

    def show_case(self, wanted: bool) -> None:
        """Its badges, and which versions behave alike. With nothing to say, the message has the room."""
        self._shows_case = wanted
        self._badges.setVisible(wanted)
        self.groups.setText(self._session.results.alike)
        self.groups.setVisible(wanted and bool(self.groups.text()))

    def _describe_case(self) -> None:
        if case := self._session.selection.case:
            missing = "repair withheld" if case.withheld else "no repair"
            self._badge(self.repair, None, "" if case.has_repair else missing)
            self._badge(self.hashes, *hash_summary(case))
            self._describe_reproduction()

    def _describe_reproduction(self) -> None:
        self._badge(self.reproduces, *self._session.results.reproduction())

    def _badge(self, label: Label, verdict: bool | None, text: str) -> None:
        mark, colour = _VERDICTS[verdict]
        label.setText(mark + text)
        label.set_colour(self._theme.colour(colour))
        label.setVisible(bool(text))

    def _tell(self, news: str = "") -> None:
        self._news = news
        self._refresher.request()

    def _follow_runs(self) -> None:
        """One more fixture is not news, but a run that starts or ends is."""
        results = self._session.results
        before, self._runs = self._runs, (results.progress, results.running)
        self._tell(self._news if self._runs == before else "")

    def refresh(self) -> None:
        session, tasks, results = self._session, self._session.tasks, self._session.results
        task, (done, total) = tasks.latest, results.progress
        recording = session.jobs.busy(RECORD) and session.stepper.active
        case = session.selection.case
        project = case.project if case else None
        looking = bool(project) and any(map(session.jobs.busy, (STATE, RECORD, CELLS)))
        if task and tasks.running:
            text, done, total = task.title, int(1000 * task.share), 1000
        elif case and project and results.running:
            done = sum(len(results.run(name).outcomes) for name in case.names)
            total = len(project.fixtures) * len(case.names)
            text = f"Running the tests of {listed(results.awaited())} with pytest…"
        elif looking:
            text, recording = "Running pytest again, to look inside the test…", True
        elif results.running:
            text = f"Running {listed(results.awaited())}: {done} of {total} runs done. "
            text += f"A fixture that hangs is stopped after {session.jobs.context.seconds:g} s."
        elif task and task is not self._told:
            text = task.sentence if task.finished else f"{task.title}: stopped"
        elif session.permission.waiting or results.obstacle:
            text = "Not run"
        elif done < total:
            text = f"Stopped after {done} of {total} runs. F5 runs them again."
        else:
            text = f"{total} runs done on Python {results.run(BROKEN).python}" if total else ""
        counting = tasks.running or results.running
        self.message.setText(self._news or text)
        self.progress.setRange(0, total if counting or not recording else 0)
        self.progress.setValue(done)
        self.progress.setVisible(counting or recording)
        self.cancel.setVisible(counting or recording)

    def _show_protection(self) -> None:
        if protection := self._session.permission.protection:
            self.protection.setText(protection.summary if protection.confined else f"! {protection.summary}")
            self.protection.setToolTip(tooltip("\n".join(protection.details)))
        self._refresher.request()

    def _move_on(self) -> None:
        if not self._session.tasks.running:
            self._told = self._session.tasks.latest
