"""The tabs below the results: the fixture's values, the case's fields, the input as text, and the note."""

import json
import shlex
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QWidget

from fmdesk.diff.values import marked_text
from fmdesk.formats.arguments import arguments_text, parse_arguments
from fmdesk.gui.header import LONGEST_CONTRACT
from fmdesk.gui.scheduling import TABLE_MS, Debouncer
from fmdesk.gui.theme import GAP, Theme, version_colour
from fmdesk.gui.widgets import Document, Message, column, row
from fmdesk.model.case import BROKEN, Case, Version, prose_fields
from fmdesk.model.errors import FormatError
from fmdesk.model.outcome import EXCUSED, NOT_REQUIRED, Call, Outcome, Status, change, set_aside
from fmdesk.session.selection import COMPARE
from fmdesk.session.session import Session
from fmdesk.values.nodes import ABSENT
from fmdesk.values.text import value_text


class FixturePane(Document):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(theme, "Fixture values")
        self._session = session
        self._shown: list[object] = []
        self._test: object = None
        self._refresher = Debouncer(self, self._refresh, TABLE_MS, lambda: session.urgent)
        for part in (session.selection, session.results, session.states, session.jobs, session.repair):
            part.changed.connect(self._refresher.request)
        session.selection.view_changed.connect(self._refresh)
        theme.changed.connect(self._rewrite)

    def _refresh(self) -> None:
        """Rewrite only for news, so that results for other fixtures do not disturb the reader."""
        selection, results, states = self._session.selection, self._session.results, self._session.states
        if selection.view != COMPARE:  # It is out of sight.
            return
        if selection.own and self._session.own.editing and not any(map(states.outcome, selection.sides)):
            return  # The newest position of a drag is still running, and an empty pane would flicker.
        news: list[object] = [selection.case, results.running and selection.fixture is None, self._dispute()]
        for name in selection.sides:
            outcome = states.outcome(name)
            news += [name, outcome, results.run(name).failure, results.mismatch(name, selection.fixture or 0)]
            news.append(states.outcome(BROKEN) if outcome else self._session.jobs.busy())
        if selection.case and selection.case.project:
            news += map(states.inspected, selection.sides)
        if news != self._shown:
            same_test = self._test == (test := (selection.case, selection.fixture))
            self._shown, self._test, top = news, test, self.verticalScrollBar().value()
            self._rewrite()
            if same_test and selection.case and selection.case.project:
                self.verticalScrollBar().setValue(top)  # The drawn call arrives while the report is read.

    def _rewrite(self) -> None:
        self.clear()
        selection, states = self._session.selection, self._session.states
        if not selection.case:
            return
        versions = list({version.name: version for version in selection.versions}.values())
        outcomes = [outcome for version in versions if (outcome := states.outcome(version.name))]
        known = next((outcome for outcome in outcomes if outcome.expected is not ABSENT), None)
        is_test = selection.case.project is not None
        if outcomes and is_test:
            self.prose(outcomes[0].label, "muted")
        if known or (outcomes and not is_test):
            self.heading("Expected", "expected")
        if outcomes and selection.own:
            chosen = selection.own.expected is not ABSENT
            source = "what you chose" if chosen else "what the repair returns"
            self.aside(source if known else "there is no result from a repair")
        if known:
            wrong = [one.actual for one in outcomes if not one.passed and not one.failure]
            self.code(marked_text(known.expected, wrong))
        elif outcomes and not is_test:
            self.prose("unknown", "muted")
        if note := self._dispute():
            self.prose(f"⚑ Disputed: {note}")
        for version in versions:
            self._version(selection.case, version, states.outcome(version.name))
        if is_test:
            self._reports(versions)
            self._drawn_call(versions)
        elif outcomes:
            self._input(max(outcomes, key=lambda outcome: len(outcome.calls)))
        if len(selection.case.contract) > LONGEST_CONTRACT:
            self.section("Contract", selection.case.contract)
        self.rewind()

    def _dispute(self) -> str:
        selection = self._session.selection
        fixture = None if selection.own else selection.fixture
        return "" if fixture is None else self._session.repair.dispute(fixture)

    def _version(self, case: Case, version: Version, outcome: Outcome | None) -> None:
        results = self._session.results
        self.heading(version.title, version_colour(case, version.name))
        run = results.run(version.name)
        own = self._session.selection.own
        if outcome:
            verdict = (
                outcome.status if outcome.failure else change(outcome, self._session.states.outcome(BROKEN))
            )
            if words := set_aside(case, outcome):
                self.aside(f"fails, but {NOT_REQUIRED}" if words == EXCUSED else words)
            elif outcome.failure or not own or outcome.expected is not ABSENT:
                self.aside(verdict, "good" if outcome.passed else "bad")
            if not outcome.failure and not (case.project and outcome.actual is ABSENT):
                compared = not outcome.passed and outcome.expected is not ABSENT
                self.code(marked_text(outcome.actual, [outcome.expected] if compared else []))
            if not own and (mismatch := results.mismatch(version.name, outcome.index)):
                self.prose(f"≠ {mismatch}", "differs")
        elif run.finished and not own:
            self.aside(
                "" if run.failure or self._session.selection.fixture is None else "has no such fixture"
            )
        else:
            self.aside("running…" if self._session.jobs.busy() else "not run")
        for failure in filter(None, (outcome.failure if outcome else None, run.failure)):
            self.prose(
                failure.summary if failure is not run.failure else f"Outside any fixture: {failure.summary}",
                "bad",
            )
            if failure.traceback and not case.project:
                text = failure.traceback.rstrip()
                self.code(_innermost_first(text) if failure.status is Status.TIMEOUT else text)
        if outcome and outcome.output and not case.project:
            self.prose("Output", "muted")
            self.code(outcome.output.rstrip())

    def _drawn_call(self, versions: Sequence[Version]) -> None:
        """A test may make many calls, and its picture is of one."""
        states = [(one, state) for one in versions if (state := self._session.states.of(one.name))]
        states = [(one, state) for one, state in states if state.function]
        for _, state in states[:1]:
            self.heading(f"Drawn: a call of {state.function}")
            for argument in state.outcome.arguments:
                self.code(f"{argument.name} = {value_text(argument.value, 600)}")
        for version, state in states:
            if state.outcome.actual is not ABSENT:
                self.prose(f"In {version.title} it returns", "muted")
                self.code(value_text(state.outcome.actual, 600))

    def _reports(self, versions: Sequence[Version]) -> None:
        """They are long, so they come after both verdicts."""
        for version in versions:
            outcome = self._session.states.outcome(version.name)
            failure = outcome.failure if outcome else None
            texts = [failure.traceback if failure else "", outcome.output if outcome else ""]
            if texts := [text.rstrip() for text in texts if text.strip()]:
                self.heading(f"pytest's report on {version.title}")
            for text in texts:
                self.code(text)

    def _input(self, outcome: Outcome) -> None:
        for number, call in enumerate(outcome.calls, 1):
            self.heading("Input" if len(outcome.calls) == 1 else f"Input of call {number}")
            for argument in call:
                self.code(f"{argument.name} = {value_text(argument.value, 3000)}")
            if not call:
                self.aside("no arguments")
        if not outcome.calls:
            self.heading("Input")
            self.aside("this check makes no call of solve")


def _innermost_first(traceback: str) -> str:
    """The pane is short, and the harness's frames would push the line that hangs out of sight."""
    _, *frames = traceback.split("\n  File ")
    return "\n  File ".join(["Stopped at (latest call first):", *reversed(frames)])


class AboutPane(Document):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(theme, "About the case")
        self._selection, self._permission = session.selection, session.permission
        session.permission.changed.connect(self._rewrite)
        session.selection.case_changed.connect(self._rewrite)
        theme.changed.connect(self._rewrite)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._rewrite()

    def _rewrite(self) -> None:
        self.clear()
        case = self._selection.case
        if not case or not self.isVisible():
            return
        for title, text in prose_fields(case):
            self.section(title, text)
        if case.project:
            self.section("Arguments of pytest", shlex.join(case.project.arguments))
            self.section("Interpreter", self._permission.interpreter)
        for version in case.own_versions:
            self._version(case, version)
        self.section("File", case.origin)
        self.rewind()

    def _version(self, case: Case, version: Version) -> None:
        self.heading(version.title, version_colour(case, version.name))
        if version.hash_matches is None:
            self.aside("no hash")
        else:
            self.aside(
                *(("SHA-256 matches", "good") if version.hash_matches else ("SHA-256 does not match", "bad"))
            )
            self.code(str(version.sha256))
        if version.hash_matches is False:
            self.prose("The source gives", "muted")
            self.code(version.digest)
        recorded: dict[str, Any] = dict(version.recorded or {})
        passed = sum(bool(observation.get("passed")) for observation in version.observations)
        facts = [f"{passed} of {len(version.observations)} passed"] if version.observations else []
        facts += [
            f"{key} {json.dumps(recorded[key])}"
            for key in ("exit_code", "elapsed_ms", "stderr")
            if recorded.get(key)
        ]
        self.prose(f"Recorded: {', '.join(facts)}" if facts else "Nothing recorded", "muted")


_PAUSE_MS = 300
_HINT = "Edits run as you type, and are saved as your own fixture. The case file is not changed."


class InputEditor(QWidget):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__()
        self._session, self._theme = session, theme
        self.text, self.note = QPlainTextEdit(tabChangesFocus=True), Message()
        self.text.setAccessibleName("Arguments")
        self.setLayout(column((self.text, 1), self.note, margin=GAP))
        self._shown: Call | None = None
        self._pause = Debouncer(self, self._apply, _PAUSE_MS)
        self._unfinished: dict[object, str] = {}
        """Text that could not be read when the user left, by the fixture that it was typed in."""
        self._is_unreadable = False
        self.text.textChanged.connect(self._pause.postpone)
        session.selection.leaving.connect(self._keep_what_is_typed)
        for signal in (session.selection.changed, session.selection.input_changed, session.results.changed):
            signal.connect(self._follow)
        theme.changed.connect(self._restyle)
        self._restyle()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow()

    def _follow(self) -> None:
        call = self._session.states.call()
        if call is self._shown:
            return
        self._pause.stop()
        self._is_unreadable = False
        if not self.isVisible():
            return
        self._shown, text, problem = call, "", ""
        try:
            text = arguments_text(call or ())
        except FormatError as error:
            problem = str(error)
        with QSignalBlocker(self.text):
            self.text.setPlainText(text)
        self.text.setReadOnly(bool(problem))
        self._say(problem)
        if call and (typed := self._unfinished.pop(self._place(), None)) is not None:
            with QSignalBlocker(self.text):
                self.text.setPlainText(typed)
            self._apply()

    def _place(self) -> object:
        selection = self._session.selection
        where = selection.case.where if selection.case else ""
        return selection.own.key if selection.own else (where, selection.variant, selection.fixture)

    def _keep_what_is_typed(self) -> None:
        if self._pause.isActive():
            self._pause.stop()
            self._apply()
        if self._is_unreadable:
            self._unfinished[self._place()], self._is_unreadable = self.text.toPlainText(), False
            self._shown = None

    def _apply(self) -> None:
        self._is_unreadable = False
        try:
            self._shown = parse_arguments(self.text.toPlainText(), self._shown or ())
        except FormatError as error:
            self._is_unreadable = True
            self._say(str(error))
            return
        self._say("")
        self._session.own.edit(self._shown)

    def _say(self, problem: str) -> None:
        self.note.setText(problem[:1].upper() + problem[1:] or _HINT)
        self.note.set_colour(self._theme.colour("bad" if problem else "muted"))

    def _restyle(self) -> None:
        self.text.setFont(self._theme.code_font())
        self._say("")


class NotesPane(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._notes = session.notes
        self.text = QPlainTextEdit(placeholderText="Your note on this case. It is saved as you type.")
        self.text.setAccessibleName("Note on this case")
        self.text.setTabChangesFocus(True)
        self.text.setFrameShape(QPlainTextEdit.Shape.NoFrame)
        self.done = QCheckBox("I am done with this case")
        self.done.setToolTip("The library can then leave it out of its list (Ctrl+Return)")
        self.setLayout(column((self.text, 1), row(self.done, margin=GAP), spacing=0))
        self.text.textChanged.connect(lambda: self._notes.write(self.text.toPlainText()))
        self.done.clicked.connect(self._notes.set_done)
        self._notes.changed.connect(lambda: self.done.setChecked(self._notes.done))
        session.selection.case_changed.connect(self._load)

    def _load(self) -> None:
        with QSignalBlocker(self.text):
            self.text.setPlainText(self._notes.text)
