"""Fixtures by versions, for the selected variant."""

from PySide6.QtCore import QModelIndex

from fmdesk.gui.table import Cell, Table
from fmdesk.gui.theme import Theme, version_colour
from fmdesk.gui.widgets import Soon
from fmdesk.model.case import BROKEN
from fmdesk.model.outcome import Change, change
from fmdesk.session.selection import RIGHT
from fmdesk.session.session import Session

_TEXTS = {
    Change.PASSES: "✓",
    Change.FAILS: "✗",
    Change.FIXED: "✓ fixed",
    Change.STILL_FAILING: "✗ still",
    Change.NEWLY_BROKEN: "✗ new",
}


class Matrix(Table):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(theme, "Fixtures")
        self.setSelectionBehavior(Table.SelectionBehavior.SelectRows)
        self._session = session
        self._labels: list[str] = []
        self._names: tuple[str, ...] = ()
        self._soon = Soon(self, self._refresh, 15)
        session.selection.changed.connect(self._refresh)
        session.results.changed.connect(self._soon.request)
        session.jobs.changed.connect(self._soon.request)
        theme.changed.connect(self._refresh)
        self.doubleClicked.connect(self._compare)

    def step(self, by: int) -> None:
        fixture = self._session.selection.fixture
        if self._labels:
            self._session.selection.select_fixture(
                0 if fixture is None else (fixture + by) % len(self._labels)
            )

    def cell(self, row: int, column: int) -> Cell:
        if column == 0:
            return Cell(" ".join(self._labels[row].split()), tip=f"Fixture {row}: {self._labels[row]}")
        results, name = self._session.results, self._names[column - 1]
        run = results.run(name)
        outcome = run.outcome(row)
        if not outcome:
            waiting = results.running and not run.finished
            return Cell("…" if waiting else "–", "muted", run.failure.summary if run.failure else "Not run")
        fate = change(outcome, results.run(BROKEN).outcome(row))
        mismatch = results.mismatch(name, row)
        text = _TEXTS[fate] if not outcome.failure else outcome.status
        tip = "\n".join(
            filter(None, (fate.capitalize(), outcome.failure.summary if outcome.failure else "", mismatch))
        )
        news = fate in (Change.FIXED, Change.NEWLY_BROKEN)
        colour = "differs" if mismatch else "good" if outcome.passed else "bad"
        return Cell(f"≠ {text}" if mismatch else text, colour, tip, tinted=news or bool(mismatch), bold=news)

    def choose(self, row: int, column: int) -> None:
        self._session.selection.select_fixture(row)

    def _compare(self, index: QModelIndex) -> None:
        if index.column():
            self._session.selection.select_version(RIGHT, self._names[index.column() - 1])

    def _refresh(self) -> None:
        selection = self._session.selection
        case = selection.case
        if not case:
            return
        self._labels, self._names = self._session.results.labels(), case.names
        headers = [Cell(f"Variant {selection.variant}")]
        headers += [Cell(v.title, version_colour(case, v.name), v.title, bold=True) for v in case.versions]
        column = max(0, self.currentIndex().column())
        current = None if selection.fixture is None else (selection.fixture, min(column, len(case.names)))
        self.fill(headers, len(self._labels), current, "✓ fixed ")
