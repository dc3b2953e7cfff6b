"""The selected fixture's expected, actual and input values, with the contract below them."""

from fmdesk.diff.values import marked_text
from fmdesk.gui.document import Document
from fmdesk.gui.theme import Theme, version_colour
from fmdesk.gui.turns import Unhurried
from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.model.outcome import Outcome, Status, change
from fmdesk.session.session import Session
from fmdesk.values.nodes import ABSENT
from fmdesk.values.text import value_text


class FixturePane(Document):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(theme, "Fixture values and contract")
        self._session = session
        self._shown: list[object] = []
        self._soon = Unhurried(self, self._refresh, lambda: session.hurried)
        for signal in (
            session.selection.changed,
            session.results.changed,
            session.states.changed,
            session.jobs.changed,
            session.bench.changed,
        ):
            signal.connect(self._soon.request)
        theme.changed.connect(self._rewrite)

    def _refresh(self) -> None:
        """Rewrite only for news, so that results for other fixtures do not disturb the reader."""
        selection, results, states = self._session.selection, self._session.results, self._session.states
        if selection.own and self._session.own.editing and not any(map(states.outcome, selection.sides)):
            return  # The newest position of a drag is still running, and an empty pane would flicker.
        news: list[object] = [selection.case, results.running and selection.fixture is None, self._dispute()]
        for name in selection.sides:
            outcome = states.outcome(name)
            news += [name, outcome, results.run(name).failure, results.mismatch(name, selection.fixture or 0)]
            news.append(states.outcome(BROKEN) if outcome else self._session.jobs.busy())
        if news != self._shown:
            self._shown = news
            self._rewrite()

    def _rewrite(self) -> None:
        self.clear()
        selection, states = self._session.selection, self._session.states
        if not selection.case:
            return
        versions = list({version.name: version for version in selection.versions}.values())
        outcomes = [outcome for version in versions if (outcome := states.outcome(version.name))]
        known = next((outcome for outcome in outcomes if outcome.expected is not ABSENT), None)
        if outcomes:
            self.heading("Expected", "expected")
        if outcomes and selection.own:
            self.aside("what the repair returns" if known else "there is no result from a repair")
        if known:
            wrong = [outcome.actual for outcome in outcomes if not outcome.passed and not outcome.failure]
            self.code(marked_text(known.expected, wrong))
        elif outcomes:
            self.prose("unknown", "muted")
        if note := self._dispute():
            self.prose(f"⚑ Disputed: {note}")
        for version in versions:
            self._version(selection.case, version, states.outcome(version.name))
        if outcomes:
            self._input(max(outcomes, key=lambda outcome: len(outcome.calls)))
        self.section("Contract", selection.case.contract)
        self.rewind()

    def _dispute(self) -> str:
        selection = self._session.selection
        return (
            ""
            if selection.own or selection.fixture is None
            else self._session.bench.dispute(selection.fixture)
        )

    def _version(self, case: Case, version: Version, outcome: Outcome | None) -> None:
        results = self._session.results
        self.heading(version.title, version_colour(case, version.name))
        run = results.run(version.name)
        own = self._session.selection.own
        if outcome:
            verdict = (
                outcome.status if outcome.failure else change(outcome, self._session.states.outcome(BROKEN))
            )
            if outcome.failure or not own or outcome.expected is not ABSENT:
                self.aside(verdict, "good" if outcome.passed else "bad")
            if not outcome.failure:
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
            if failure.traceback:
                text = failure.traceback.rstrip()
                self.code(_innermost_first(text) if failure.status is Status.TIMEOUT else text)
        if outcome and outcome.output:
            self.prose("Output", "muted")
            self.code(outcome.output.rstrip())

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
