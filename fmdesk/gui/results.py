"""The two tables of results: scores by variant, and fixtures by version."""

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QFontMetrics, QResizeEvent

from fmdesk.gui.scheduling import TABLE_MS, Debouncer
from fmdesk.gui.table import Cell, Table
from fmdesk.gui.theme import GAP, Theme, version_colour
from fmdesk.model.case import BROKEN, FIXED, Case, Version
from fmdesk.model.outcome import EXCUSED, NOT_REQUIRED, Change, Outcome, Status, change, set_aside
from fmdesk.session.selection import RIGHT
from fmdesk.session.session import Session
from fmdesk.storage.case_store import OwnFixture
from fmdesk.values.nodes import ABSENT
from fmdesk.values.text import listed, plural, value_text

_MOST_ROWS_SHOWN = 5


class Scores(Table):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(theme, "Scores by variant")
        self.setSelectionBehavior(Table.SelectionBehavior.SelectColumns)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.horizontalHeader().setSectionsClickable(True)
        self._session = session
        self._running = False
        session.selection.changed.connect(self._refresh)
        self._refresher = Debouncer(self, self._refresh, TABLE_MS, lambda: session.urgent)
        session.results.changed.connect(self._refresher.request)
        for signal in (session.states.inputs_ran, session.own.changed):
            signal.connect(self._refresher.request)
        self.doubleClicked.connect(self._compare)
        session.jobs.changed.connect(self._follow_jobs)
        theme.changed.connect(self._refresh)

    def step(self, by: int) -> None:
        selection = self._session.selection
        if selection.case:
            variants = selection.case.variants
            selection.select_variant(variants[(variants.index(selection.variant) + by) % len(variants)])

    def cell(self, row: int, column: int) -> Cell:
        case, results = self._session.selection.case, self._session.results
        if not case or row >= len(case.versions):
            return Cell()
        version = case.versions[row]
        if column == 0:
            tip = f"{version.title}. Double-click to put it on the right."
            return Cell(version.title, version_colour(case, version.name), tip, bold=True)
        if column > len(case.variants):
            return self._on_own_fixtures(version)
        run = results.counted(version.name, case.variants[column - 1])
        if not run.finished:
            return Cell("…" if results.running else "–", "muted")
        if run.failure and not run.outcomes:
            return Cell("error", "bad", run.failure.summary)
        tip = f"{version.title} passes {run.passes} of {len(run.outcomes)} checks in variant {run.variant}"
        if case.project:
            tip = f"{version.title} passes {run.score} of the tests that a repair must pass"
        clean = run.passed and not self._session.states.refuting(version.name)
        return Cell(run.score.replace(" ", ""), "good" if clean else "ink", tip, bold=clean)

    def _judged(self, name: str) -> list[Outcome]:
        """On those of the user's fixtures of which something is expected."""
        states = (self._session.states.on_input(one).get(name) for one in self._session.own.fixtures)
        return [state.outcome for state in states if state and state.outcome.expected is not ABSENT]

    def _on_own_fixtures(self, version: Version) -> Cell:
        judged, failed = self._judged(version.name), self._session.states.refuting(version.name)
        if not judged:
            return Cell("–", "muted")
        score = f"{len(judged) - len(failed)}/{len(judged)}"
        if failed:
            tip = f"{version.title} fails {listed([one.label for one in failed])}"
            return Cell(score, "bad", tip, tinted=True, bold=True)
        return Cell(score, "good", f"{version.title} passes your own fixtures")

    def _compare(self, index: QModelIndex) -> None:
        if case := self._session.selection.case:
            self._session.selection.select_version(RIGHT, case.names[index.row()])

    def choose(self, row: int, column: int) -> None:
        if case := self._session.selection.case:
            if 0 < column <= len(case.variants):
                self._session.selection.select_variant(case.variants[column - 1])
            self._refresh()

    def _follow_jobs(self) -> None:
        running = self._session.results.running
        if running != self._running:
            (self._refresher.request if running else self._refresh)()

    def _refresh(self) -> None:
        selection, self._running = self._session.selection, self._session.results.running
        case = selection.case
        if not case:
            return
        headers = [
            Cell("Variant"),
            *(Cell(str(variant), tip=f"Variant {variant}") for variant in case.variants),
        ]
        if case.project:
            headers = [Cell("Version"), Cell("Passes", tip="Of the tests that a repair must pass")]
        if self._judged(BROKEN):
            headers.append(Cell("Yours", tip="Your own fixtures. They never change the case's scores."))
        current = (
            max(0, min(self.currentIndex().row(), len(case.versions) - 1)),
            case.variants.index(selection.variant) + 1,
        )
        texts = [
            self.cell(row, column).text
            for row in range(len(case.versions))
            for column in range(1, len(headers))
        ]
        self.fill(headers, len(case.versions), current, "0" * max(3, *map(len, texts)))
        rows = min(len(case.versions), _MOST_ROWS_SHOWN) * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + rows + 2 * self.frameWidth())


_TEXTS = {
    Change.PASSES: "✓",
    Change.FAILS: "✗",
    Change.FIXED: "✓ fixed",
    Change.STILL_FAILING: "✗ still fails",
    Change.NEWLY_BROKEN: "✗ now fails",
}
_ROWS_KEPT_IN_VIEW, _ALWAYS_FITTING = 8, 3
_LABEL, _TEST_LABEL = "regression #0", "test_that_has_a_long_name"


class Matrix(Table):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(theme, "Fixtures")
        self.setSelectionBehavior(Table.SelectionBehavior.SelectRows)
        self._session = session
        self._labels: list[str] = []
        self.names: tuple[str, ...] = ()
        self._own: list[OwnFixture] = []
        self._refresher = Debouncer(self, self._refresh, TABLE_MS, lambda: session.urgent)
        session.selection.changed.connect(self._refresh)
        session.results.changed.connect(self._refresher.request)
        session.own.changed.connect(self._refresher.request)
        session.states.inputs_ran.connect(self._refresher.request)
        session.repair.changed.connect(self._refresher.request)
        session.jobs.changed.connect(self._refresher.request)
        theme.changed.connect(self._refresh)
        self.doubleClicked.connect(self._compare)

    def step(self, by: int) -> None:
        self._refresh()  # The table may be waiting for the pictures.
        if count := len(self._labels) + len(self._own):
            row = self._selected_row()
            self.choose(0 if row is None else (row + by) % count, 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._refresher.request()

    def cell(self, row: int, column: int) -> Cell:
        if row >= len(self._labels):
            return self._own_cell(self._own[row - len(self._labels)], column)
        if not (case := self._session.selection.case):
            return Cell()
        if column == 0:
            label, note = case.short_label(self._labels[row]), self._session.repair.dispute(row)
            tip = f"Fixture {row}: {self._labels[row]}" + (f"\nDisputed: {note}" if note else "")
            return Cell(
                f"⚑ {label}" if note else label, "ink" if case.requires(self._labels[row]) else "muted", tip
            )
        results, name = self._session.results, self.names[column - 1]
        run = results.run(name)
        outcome = run.outcome(row)
        if not outcome:
            waiting = results.running and not run.finished
            return Cell("…" if waiting else "–", "muted", run.failure.summary if run.failure else "Not run")
        mismatch = results.mismatch(name, row)
        if words := set_aside(case, outcome):
            tip = (
                f"It fails, but {NOT_REQUIRED}"
                if words == EXCUSED
                else f"{words.capitalize()}. {outcome.output}"
            )
            return Cell(f"≠ {words}" if mismatch else words, "muted", f"{tip}\n{mismatch}".strip())
        return _result(outcome, results.run(BROKEN).outcome(row), mismatch)

    def choose(self, row: int, column: int) -> None:
        if row < len(self._labels):
            self._session.selection.select_fixture(row)
        else:
            self._session.selection.select_own(self._session.own.fixtures[row - len(self._labels)])

    def _own_cell(self, fixture: OwnFixture, column: int) -> Cell:
        if column == 0:
            return Cell(f"✎ {fixture.label}", tip="Your own fixture. It is scored apart from the case's.")
        latest = self._session.states.latest(fixture)
        states = {name: found.state for name, found in latest.versions.items()} if latest else {}
        state, baseline = states.get(self.names[column - 1]), states.get(BROKEN)
        if not state:
            return Cell("…" if self._session.jobs.busy("own") else "–", "muted")
        if state.outcome.expected is ABSENT and not state.outcome.failure:
            found = latest.versions if latest else {}
            likes = [found[name].like for name in found if not states[name].outcome.failure]
            return _unjudged(state.outcome, found[self.names[column - 1]].like, list(dict.fromkeys(likes)))
        return _result(state.outcome, baseline.outcome if baseline else None)

    def _selected_row(self) -> int | None:
        own, keys = self._session.selection.own, [fixture.key for fixture in self._own]
        return (
            len(self._labels) + keys.index(own.key)
            if own and own.key in keys
            else self._session.selection.fixture
        )

    def _fitting(self, case: Case) -> tuple[str, ...]:
        """The versions on show, and then as many others as there is room for, from the broken one on."""
        width = QFontMetrics(self._theme.font()).horizontalAdvance
        needed = dict.fromkeys(self._session.selection.sides)
        room, chosen = self.width() - width(_TEST_LABEL if case.project else _LABEL) - 2 * GAP, set()
        for name in needed | dict.fromkeys(case.names):
            room -= self.column_width(Cell(case.version(name).title, bold=True), _widest(case, name))
            if room >= 0 or name in needed or (len(case.names) <= _ALWAYS_FITTING and not case.project):
                chosen.add(name)
            else:
                break
        return tuple(name for name in case.names if name in chosen)

    def _compare(self, index: QModelIndex) -> None:
        if index.column():
            self._session.selection.select_version(RIGHT, self.names[index.column() - 1])

    def _refresh(self) -> None:
        selection = self._session.selection
        case = selection.case
        if not case:
            return
        self._labels, self.names = self._session.results.labels(), self._fitting(case)
        headers = [Cell("Test" if case.project else f"Variant {selection.variant}")]
        if others := len(case.names) - len(self.names):
            headers[0] = headers[0]._replace(
                tip=f"The Overview has the other {plural(others, 'version')} too"
            )
        for one in map(case.version, self.names):
            tip = f"{one.title}. Double-click a cell to put this version on the right."
            headers.append(Cell(one.title, version_colour(case, one.name), tip, bold=True))
        column = max(0, self.currentIndex().column())
        self._own = self._session.own.fixtures
        row = self._selected_row()
        current = None if row is None else (row, min(column, len(self.names)))
        self.fill(
            headers,
            len(self._labels) + len(self._own),
            current,
            *(_widest(case, name) for name in self.names),
        )
        rows = min(_ROWS_KEPT_IN_VIEW, len(self._labels)) * self.verticalHeader().defaultSectionSize()
        self.setMinimumHeight(self.horizontalHeader().sizeHint().height() + rows + 2 * self.frameWidth())


def _widest(case: Case, version: str) -> str:
    """The longest text that its column is expected to hold."""
    if case.project and version in (BROKEN, FIXED):
        return EXCUSED
    return "timeout" if version == BROKEN else f"{_TEXTS[Change.NEWLY_BROKEN]}  "


def _unjudged(outcome: Outcome, like: str, results: list[str]) -> Cell:
    """With nothing to expect, a number shows which versions return the same."""
    tip = f"It returns {value_text(outcome.actual, 200)}\nWhat to expect is unknown."
    if len(results) < 2:
        return Cell("returns", "muted", tip)
    return Cell(
        f"result {results.index(like) + 1}", "ink", f"{tip} Versions with one number return the same."
    )


def _result(outcome: Outcome, baseline: Outcome | None, mismatch: str = "") -> Cell:
    fate = change(outcome, baseline)
    text = _TEXTS[fate] if not outcome.failure or outcome.status is Status.FAILED else outcome.status
    tip = "\n".join(
        filter(None, (fate.capitalize(), outcome.failure.summary if outcome.failure else "", mismatch))
    )
    news = fate in (Change.FIXED, Change.NEWLY_BROKEN)
    colour = "differs" if mismatch else "good" if outcome.passed else "bad"
    return Cell(f"≠ {text}" if mismatch else text, colour, tip, tinted=news or bool(mismatch), bold=news)
