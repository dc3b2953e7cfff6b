"""Each version's score on each variant. Choosing a column selects the variant."""

from PySide6.QtCore import Qt

from fmdesk.gui.cells import Cell
from fmdesk.gui.naming import short_names
from fmdesk.gui.table import Table
from fmdesk.gui.theme import Theme, version_colour
from fmdesk.gui.turns import Unhurried
from fmdesk.session.session import Session

_MOST_ROWS_SHOWN = 7


class Scores(Table):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(theme, "Scores by variant")
        self.setSelectionBehavior(Table.SelectionBehavior.SelectColumns)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.horizontalHeader().setSectionsClickable(True)
        self._session = session
        self._running = False
        session.selection.changed.connect(self._refresh)
        self._soon = Unhurried(self, self._refresh, lambda: session.hurried)
        session.results.changed.connect(self._soon.request)
        session.jobs.changed.connect(self._follow_jobs)
        theme.changed.connect(self._refresh)

    def step(self, by: int) -> None:
        selection = self._session.selection
        if selection.case:
            variants = selection.case.variants
            selection.select_variant(variants[(variants.index(selection.variant) + by) % len(variants)])

    def cell(self, row: int, column: int) -> Cell:
        case, results = self._session.selection.case, self._session.results
        if not case or row >= len(case.versions) or column > len(case.variants):
            return Cell()
        version = case.versions[row]
        if column == 0:
            number = short_names(case).get(version.name, "") if version.candidate else ""
            title = f"{number} {version.title}".strip()
            return Cell(title, version_colour(case, version.name), version.title, bold=True)
        run = results.run(version.name, case.variants[column - 1])
        if not run.finished:
            return Cell("…" if results.running else "–", "muted")
        if run.failure and not run.outcomes:
            return Cell("error", "bad", run.failure.summary)
        tip = f"{version.title} passes {run.passes} of {len(run.outcomes)} checks in variant {run.variant}"
        return Cell(run.score.replace(" ", ""), "good" if run.passed else "ink", tip, bold=run.passed)

    def choose(self, row: int, column: int) -> None:
        if case := self._session.selection.case:
            self._session.selection.select_variant(case.variants[max(0, column - 1)])
            self._refresh()

    def _follow_jobs(self) -> None:
        running = self._session.results.running
        if running != self._running:
            (self._soon.request if running else self._refresh)()

    def _refresh(self) -> None:
        selection, self._running = self._session.selection, self._session.results.running
        case = selection.case
        if not case:
            return
        headers = [
            Cell("Variant"),
            *(Cell(str(variant), tip=f"Variant {variant}") for variant in case.variants),
        ]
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
