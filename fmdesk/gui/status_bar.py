"""Progress, the way to stop it, and which versions behave alike."""

from PySide6.QtWidgets import QProgressBar, QStatusBar, QToolButton

from fmdesk.gui.bench.groups_note import GroupsNote
from fmdesk.gui.theme import GAP
from fmdesk.gui.turns import Soon
from fmdesk.gui.widgets import ElidedLabel, Label, tooltip
from fmdesk.model.case import BROKEN
from fmdesk.session.chores import Chore
from fmdesk.session.session import Session
from fmdesk.values.text import listed


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._told: Chore | None = None
        """Its outcome stays on show until another case is selected."""
        self._news = ""
        """Stays on show until there is other news."""
        self._runs: object = None
        self.setContentsMargins(GAP - 2, 0, 0, 0)  # Qt adds 2 of its own.
        self.message, self.groups = ElidedLabel(), GroupsNote(session)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedSize(140, 10)
        self.cancel = QToolButton(autoRaise=True)
        self.cancel.setText("Cancel")
        self.cancel.clicked.connect(session.cancel)
        self.addWidget(self.message, 1)
        self.addWidget(self.groups, 3)
        self.addPermanentWidget(self.progress)
        self.addPermanentWidget(self.cancel)
        self.protection = Label()
        self.addPermanentWidget(self.protection)
        session.permission.changed.connect(self._show_protection)
        # The panes above must not jump when the button comes and goes.
        self.setMinimumHeight(self.sizeHint().height())
        # Moving a progress bar repaints the window there and then, which a quick run cannot afford.
        self._soon = Soon(self, self.refresh, 200)
        session.results.changed.connect(self._follow_runs)
        session.selection.case_changed.connect(self._move_on)
        session.chores.changed.connect(self._tell)
        session.wrote.connect(lambda: self._tell(f"Wrote {session.last_written.name}"))
        session.jobs.changed.connect(self._follow_runs)
        self.refresh()

    def _tell(self, news: str = "") -> None:
        self._news = news
        self._soon.request()

    def _follow_runs(self) -> None:
        """One more fixture is not news, but a run that starts or ends is."""
        results = self._session.results
        before, self._runs = self._runs, (results.progress, results.running)
        self._tell(self._news if self._runs == before else "")

    def refresh(self) -> None:
        chores = self._session.chores
        chore = chores.latest
        if chore and chores.running:
            self.progress.setRange(0, 1000)
            self.progress.setValue(int(1000 * chore.share))
            self.progress.show()
            self.cancel.show()
            self.message.setText(self._news or chore.title)
            return
        self._show_runs()
        if self._news:
            self.message.setText(self._news)
        elif chore and chore is not self._told and not self._session.results.running:
            self.message.setText(chore.sentence if chore.finished else f"{chore.title}: stopped")

    def _show_protection(self) -> None:
        if protection := self._session.permission.protection:
            self.protection.setText(protection.summary if protection.confined else f"! {protection.summary}")
            self.protection.setToolTip(tooltip("\n".join(protection.details)))
        self._soon.request()

    def _move_on(self) -> None:
        if not self._session.chores.running:
            self._told = self._session.chores.latest

    def _show_runs(self) -> None:
        results = self._session.results
        done, total = results.progress
        jobs = self._session.jobs
        recording = jobs.busy("record") and self._session.stepper.active
        self.progress.setRange(0, total if results.running or not recording else 0)
        self.progress.setValue(done)
        self.progress.setVisible(results.running or recording)
        self.cancel.setVisible(results.running or recording)
        if results.running:
            self.message.setText(
                f"Running {listed(results.awaited())}: {done} of {total} runs done. "
                f"A fixture that hangs is stopped after {self._session.seconds:g} s."
            )
        elif self._session.permission.waiting:
            self.message.setText("Not run")
        elif done < total:
            self.message.setText(f"Stopped after {done} of {total} runs. F5 runs them again.")
        elif total:
            self.message.setText(f"{total} runs done on Python {results.run(BROKEN).python}")
