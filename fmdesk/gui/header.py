"""The top of the window: the three views, the case, what is wrong with it, and its contract."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QFont, QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QComboBox, QProgressBar, QSizePolicy, QWidget

from fmdesk.gui.scheduling import TABLE_MS, Debouncer
from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import CommandButton, ElidedLabel, Prose, column, panel, row
from fmdesk.model.case import ATTEMPT, BROKEN, LOCAL
from fmdesk.session.selection import COMPARE, STEP, VIEWS
from fmdesk.session.session import Session
from fmdesk.session.signal import after_any
from fmdesk.values.text import literal_line, shorten

LONGEST_CONTRACT = 1100
"""About five lines. A longer one is whole in the Fixture tab."""
_LONGEST_SUMMARY = 420
"""About two lines. A longer one is whole in the About tab."""


class Header(QWidget):
    def __init__(self, session: Session, theme: Theme, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session, self._theme = session, theme
        self.title, self.summary, self.contract = _Title(theme), Prose(theme), Prose(theme)
        self.views = {view: CommandButton(actions[view.capitalize()], theme) for view in VIEWS}
        self.fixtures = FixturePicker(session)
        top = row(
            CommandButton(actions["Case list"], theme, "cases"),
            row(*self.views.values(), spacing=0),
            (self.title, 1),
            self.fixtures,
            spacing=2 * GAP,
        )
        self.cause, self.progress = Prose(theme), QProgressBar(textVisible=False)
        self.progress.setFixedSize(90, 8)
        self.progress.setAccessibleName("Progress of the search for a repair")
        self._finding = panel(row(self.progress, (self.cause, 1)))
        lines = column(top, self._finding, self.summary, self.contract, spacing=3)
        lines.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setLayout(lines)
        self._said: object = None
        parts = session.searches, session.selection, session.jobs, session.recordings
        after_any((part.changed for part in parts), self._refresh_cause)
        session.selection.case_changed.connect(self._follow_case)
        for part in (session.searches, session.selection):
            part.changed.connect(self._follow_project)
        session.selection.view_changed.connect(self._lay_out_anew)
        theme.changed.connect(self._lay_out_anew)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.setMinimumHeight(0)

    def _follow_case(self) -> None:
        """It does not shrink by just a line for the next case, or all below it would move for little."""
        self.setMinimumHeight(0)
        self._refresh()
        if (
            self.isVisible()
            and self.height() - self.heightForWidth(self.width()) < 1.5 * self.fontMetrics().height()
        ):
            self.setMinimumHeight(self.height())

    def _follow_project(self) -> None:
        """Its summary is the line at fault, which is known once a failing test has been recorded."""
        if (case := self._session.selection.case) and case.project:
            self._follow_case()

    def _lay_out_anew(self) -> None:
        self.setMinimumHeight(0)
        self._refresh()

    def _refresh(self) -> None:
        case, view = self._session.selection.case, self._session.selection.view
        for button in self.views.values():
            button.setMinimumWidth(round(84 * self._theme.scale))
        self.fixtures.setVisible(view == STEP)
        # The line is there from the start, so that nothing moves when the search ends.
        self._finding.setVisible(
            bool(case and not (case.has_repair or case.project) and (case.withheld or ATTEMPT in case.names))
        )
        self._refresh_cause()
        self.summary.setVisible(bool(case) and view != STEP)
        self.contract.setVisible(bool(case and case.contract) and view == COMPARE)
        if not case:
            self.title.setText("Open a case with File > Open, or drop one here")
            return
        self.title.setText(f"{case.id} · {case.title}" if case.title else case.id)
        cause = f"Root cause: {case.root_cause}" if case.root_cause else ""
        cause = cause or (self._session.searches.cause if case.project else "")
        self.summary.say(_paragraph(cause or case.abstract or case.origin, _LONGEST_SUMMARY))
        self.contract.say(f"Contract: {_paragraph(case.contract, LONGEST_CONTRACT)}")
        self.contract.set_colour(self._theme.colour("muted"))

    def _refresh_cause(self) -> None:
        searches, selection = self._session.searches, self._session.selection
        if searches.explaining:
            text = searches.status
        elif not (text := searches.cause) and searches.found.repairs:
            text = "A repair has been found. It is in the lists above the sources."
            text = f"In Broken: {searches.first_cause}" if searches.first_cause else text
        elif not text and (case := selection.case):
            text = "Your own repair is kept with the case." if LOCAL in case.names else "No repair is known."
        more = ""
        # In Step, the sentence below the timeline tells what happens here, and the header keeps its size.
        if searches.cause and selection.view != STEP:
            recorded = self._session.recordings.recorded if selection.view == COMPARE else None
            if (
                (suspect := searches.suspect)
                and recorded
                and recorded.comparison
                and recorded.comparison.first
            ):
                more = f" Here: {recorded.explanation.removeprefix(f'Line {suspect.line}: ')}"
            more += " Other repairs differ: see the Repairs tab." * bool(searches.apart)
        if (said := (text, more, self._theme.name, self._theme.zoom)) != self._said:
            self._said = said
            self.cause.say(text, more)
        self.progress.setValue(round(100 * searches.share))
        self.progress.setVisible(searches.explaining)


def _paragraph(text: str, longest: int) -> str:
    return shorten(" ".join(text[: 4 * longest].split()), longest)


class _Title(ElidedLabel):
    """A long one is set smaller before any of it is cut."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def _font(self) -> QFont:
        fonts = [self._theme.font(1, bold=True), self._theme.font(bold=True), self._theme.font()]
        fitting = (font for font in fonts if QFontMetrics(font).horizontalAdvance(self.text()) < self.width())
        return next(fitting, fonts[-1])


class FixturePicker(QComboBox):
    """Stands in for the table of fixtures while the sources have its room."""

    def __init__(self, session: Session) -> None:
        super().__init__(maxVisibleItems=25, minimumContentsLength=26)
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
        short = selection.case.short_label if selection.case else str
        labels = [
            f"{literal_line(short(label), 60)}{' (Broken fails)' * (index in failing)}"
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
