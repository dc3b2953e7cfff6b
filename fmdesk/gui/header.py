"""The top of the window: the three views, the case, what is wrong with it, and its contract."""

from collections.abc import Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QProgressBar, QWidget

from fmdesk.gui.scheduling import TABLE_MS, Debouncer
from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import CommandButton, ElidedLabel, Label, Message, column, panel, row
from fmdesk.model.case import ATTEMPT, BROKEN, LOCAL
from fmdesk.session.selection import COMPARE, STEP, VIEWS
from fmdesk.session.session import Session
from fmdesk.values.text import literal_line, shorten
from fmdesk.verification.verify import hash_summary

LONGEST_CONTRACT = 1100
"""About five lines. A longer one is whole in the Fixture tab."""
_VERDICTS = {True: ("✓ ", "good"), False: ("✗ ", "bad"), None: ("", "muted")}


class Header(QWidget):
    def __init__(self, session: Session, theme: Theme, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session, self._theme = session, theme
        self.title, self.summary, self.contract = ElidedLabel(), ElidedLabel(), Message()
        self.repair, self.hashes, self.reproduces = Label(), Label(), Label()
        self.hashes.setToolTip("Whether each source has the SHA-256 that the case gives for it")
        self.reproduces.setToolTip("Whether running the case here gives the results that it recorded")
        self.views = {view: CommandButton(actions[view.capitalize()], theme) for view in VIEWS}
        self.fixtures = FixturePicker(session)
        top = row(
            CommandButton(actions["Case list"], theme, "cases"),
            row(*self.views.values(), spacing=0),
            (self.title, 1),
            self.fixtures,
            row(self.repair, self.hashes, self.reproduces, spacing=2 * GAP),
            spacing=2 * GAP,
        )
        self.cause, self.progress = ElidedLabel(), QProgressBar(textVisible=False)
        self.progress.setFixedSize(90, 8)
        self.progress.setAccessibleName("Progress of the search for a repair")
        self._finding = panel(row(self.progress, (self.cause, 1)))
        self.setLayout(column(top, self._finding, self.summary, self.contract, spacing=3))
        for signal in (session.searches.changed, session.selection.changed, session.jobs.changed):
            signal.connect(self._refresh_cause)
        session.recordings.changed.connect(self._refresh_cause)
        session.selection.case_changed.connect(self._refresh)
        session.selection.view_changed.connect(self._refresh)
        session.results.changed.connect(self._refresh_reproduction)
        theme.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        case, view = self._session.selection.case, self._session.selection.view
        self.title.setFont(self._theme.font(1, bold=True))
        for button in self.views.values():
            button.setMinimumWidth(round(84 * self._theme.scale))
        self.fixtures.setVisible(view == STEP)
        # The line is there from the start, so that nothing moves when the search ends.
        searched = bool(case and not case.has_repair and (case.withheld or ATTEMPT in case.names))
        self._finding.setVisible(searched)
        self.summary.setVisible(view != STEP or not searched)
        self.cause.setFont(self._theme.font(bold=True))
        self._refresh_cause()
        self.contract.setVisible(bool(case and case.contract) and view == COMPARE)
        if not case:
            self.title.setText("Open a case with File > Open, or drop one here")
            return
        self.title.setText(f"{case.id} · {case.title}" if case.title else case.id)
        cause = f"Root cause: {case.root_cause}" if case.root_cause else ""
        self.summary.setText(cause or case.abstract or case.origin)
        words = " ".join(case.contract[: 4 * LONGEST_CONTRACT].split())
        self.contract.setText(f"Contract: {shorten(words, LONGEST_CONTRACT)}")
        self.contract.set_colour(self._theme.colour("muted"))
        missing = "repair withheld" if case.withheld else "no repair"
        self._badge(self.repair, None, "" if case.has_repair else missing)
        self._badge(self.hashes, *hash_summary(case))
        self._refresh_reproduction()

    def _refresh_cause(self) -> None:
        searches, case = self._session.searches, self._session.selection.case
        if searches.explaining:
            text = searches.status
        elif not (text := searches.cause) and searches.found.repairs:
            text = "A repair has been found. It is in the Repairs tab, and in the lists above the sources."
        elif not text and case:
            text = "Your own repair is kept with the case." if LOCAL in case.names else "No repair is known."
        recorded = self._session.recordings.recorded
        if searches.cause and recorded and recorded.comparison and recorded.comparison.first:
            text += f" Here: {recorded.explanation.removeprefix(f'Line {searches.suspect_line}: ')}"
        if searches.apart and searches.cause:
            text += " Other repairs pass too, and disagree with it: see the Repairs tab."
        self.cause.setText(text)
        self.progress.setValue(round(100 * searches.share))
        self.progress.setVisible(searches.explaining)

    def _refresh_reproduction(self) -> None:
        self._badge(self.reproduces, *self._session.results.reproduction())

    def _badge(self, label: Label, verdict: bool | None, text: str) -> None:
        mark, colour = _VERDICTS[verdict]
        label.setText(mark + text)
        label.set_colour(self._theme.colour(colour))
        label.setVisible(bool(text))


class FixturePicker(QComboBox):
    """Stands in for the table of fixtures while the sources have its room."""

    def __init__(self, session: Session) -> None:
        super().__init__(maxVisibleItems=25, minimumContentsLength=28)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setAccessibleName("Fixture")
        self.setToolTip("The fixture to step through (Ctrl+Up, Ctrl+Down)")
        self._session = session
        self._listed: list[str] = []
        refresher = Debouncer(self, self._refill, TABLE_MS)
        selection = session.selection
        for signal in (
            selection.changed,
            selection.view_changed,
            session.results.changed,
            session.own.changed,
        ):
            signal.connect(lambda: refresher.request() if selection.view == STEP else None)
        self.activated.connect(self._choose)

    def _refill(self) -> None:
        selection, results, own = self._session.selection, self._session.results, self._session.own.fixtures
        failing = {one.index for one in results.run(BROKEN).outcomes if not one.passed}
        labels = [
            f"{literal_line(label, 60)}{' (Broken fails)' * (index in failing)}"
            for index, label in enumerate(results.labels())
        ]
        texts = [*labels, *(f"✎ {literal_line(one.label, 60)}" for one in own)]
        if texts != self._listed:
            self._listed = texts
            self.clear()
            self.addItems(texts)
        if selection.own in own:
            self.setCurrentIndex(len(labels) + own.index(selection.own))
        else:
            self.setCurrentIndex(-1 if selection.fixture is None else selection.fixture)

    def _choose(self, position: int) -> None:
        own = self._session.own.fixtures
        first_own = self.count() - len(own)
        if position < first_own:
            self._session.selection.select_fixture(position)
        else:
            self._session.selection.select_own(own[position - first_own])
