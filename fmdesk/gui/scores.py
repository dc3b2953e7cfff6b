"""The board of a scored run: rates, cases by models, a case's groups, and their samples."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QDialog, QPlainTextEdit, QProgressBar, QPushButton, QWidget

from fmdesk.api.scoring import scores_page
from fmdesk.formats.write import write_file
from fmdesk.gui.dialogs import confirm, save_as
from fmdesk.gui.table import Cell, Table
from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import Label, Message, column, panel, row, splitter
from fmdesk.scoring.board import Board, described, group_title
from fmdesk.scoring.judge import FAILED, INVALID, OVERFIT, PASSED, VERDICTS
from fmdesk.scoring.ledger import Scored
from fmdesk.scoring.rates import Rates
from fmdesk.session.session import FINDINGS, Session
from fmdesk.values.text import literal, literal_line, shorten

_FILLS = {PASSED: "green", FAILED: "red", OVERFIT: "yellow", INVALID: "faint"}
_INKS = {PASSED: "good", FAILED: "bad", OVERFIT: "broken", INVALID: "muted"}
_MOST_BARS = 12
_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


class RateChart(QWidget):
    """A bar of the verdicts for each row, and under it pass@1 with its interval."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.rows: Sequence[Rates] = ()
        self.setAccessibleName("Chart of the rates")

    def show_rates(self, rows: Sequence[Rates]) -> None:
        self.rows = rows[:_MOST_BARS]
        self.setAccessibleDescription("; ".join(f"{one.name}: {_rates_text(one)}" for one in self.rows))
        self.setFixedHeight((len(self.rows) + 1) * self._line() if rows else 0)
        self.update()

    def _line(self) -> int:
        return self.fontMetrics().height() + GAP

    def paintEvent(self, event: QPaintEvent) -> None:
        line, metrics, colour = self._line(), self.fontMetrics(), self._theme.colour
        left = min(
            self.width() // 5, max((metrics.horizontalAdvance(one.name) for one in self.rows), default=0)
        )
        texts = max((metrics.horizontalAdvance(_rates_text(one)) for one in self.rows), default=0)
        left, width = left + 2 * GAP, max(self.width() // 4, self.width() - left - texts - 4 * GAP)
        with QPainter(self) as painter:
            painter.setPen(colour("ink"))

            def write(text: str, x: float, y: float, room: float) -> None:
                shown = metrics.elidedText(literal_line(text), Qt.TextElideMode.ElideRight, int(room) + 2)
                painter.drawText(QRectF(x, y, room + 2, line - 4), Qt.AlignmentFlag.AlignVCenter, shown)

            for number, rates in enumerate(self.rows):
                x, y = float(left), number * line
                write(rates.name, 0, y, left - GAP)
                write(_rates_text(rates), left + width + GAP, y, self.width() - left - width - GAP)
                for verdict in VERDICTS:
                    part = width * rates.verdicts[verdict] / max(1, rates.verdicts.total())
                    painter.fillRect(QRectF(x, y + 2, part, line - 10), colour(_FILLS[verdict]))
                    x += part
                if (rate := rates.pass_at_k.get(1)) and rate.interval:
                    low, middle, high = (
                        left + width * one for one in (rate.interval[0], rate.value, rate.interval[1])
                    )
                    painter.drawLine(QPointF(low, y + line - 5), QPointF(high, y + line - 5))
                    painter.fillRect(QRectF(middle - 2, y + line - 7, 5, 5), colour("ink"))
            x, y = left, len(self.rows) * line
            for verdict in VERDICTS:
                painter.fillRect(QRectF(x, y + line / 2 - 7, 10, 10), colour(_FILLS[verdict]))
                write(verdict, x + 14, y, room := metrics.horizontalAdvance(verdict))
                x += room + 14 + 2 * GAP


def _rates_text(rates: Rates) -> str:
    return ",  ".join(f"pass@{k} {rate}" for k, rate in rates.pass_at_k.items())


class _Grid(Table):
    """Its cells and what its rows do are given as functions."""

    def __init__(
        self, theme: Theme, name: str, chosen: Callable[[int], None], opened: Callable[[], None]
    ) -> None:
        self._at: Callable[[int, int], Cell] = lambda *_: Cell()
        self._chosen = chosen
        super().__init__(theme, name)
        self.setSelectionBehavior(Table.SelectionBehavior.SelectRows)
        self.activated.connect(lambda _: opened())

    def cell(self, row: int, column: int) -> Cell:
        return self._at(row, column)

    def choose(self, row: int, column: int) -> None:
        self._chosen(row)

    def refill(
        self, headers: Sequence[str], rows: int, at: Callable[[int, int], Cell], widest: str, current: int = 0
    ) -> None:
        self._at = at
        self.fill([], 0, None, widest)
        self.fill([Cell(one, tip=one) for one in headers], rows, (current, 0) if rows else None, widest)


class ScoresDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget, theme: Theme) -> None:
        super().__init__(parent)
        self.setWindowTitle("Scores")
        self._session, self._runs = session, session.scored
        runs = self._runs
        self._board: Board | None = None
        self._ids: list[str] = []
        self._members: Sequence[Scored] = ()
        self._sample: Scored | None = None
        self.kept, self.progress = QComboBox(), QProgressBar()
        self.kept.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.kept.activated.connect(lambda at: runs.load(list(runs.kept)[at]))
        self.summary, self.why, self.chart = Message(), Message(), RateChart(theme)
        self.cases = _Grid(theme, "Cases by models", lambda at: runs.choose(self._ids[at]), self._open_case)
        self.groups = _Grid(theme, "Groups of the case", self._choose_group, self._open_sample)
        self.samples = _Grid(theme, "Samples of the group", self._choose_sample, self._open_sample)
        self.answer = QPlainTextEdit(readOnly=True)
        for widget, name in (
            (self.kept, "Kept runs"),
            (self.progress, "Progress"),
            (self.answer, "The sample"),
        ):
            widget.setAccessibleName(name)
        self.answer.setFont(theme.code_font())
        self.answer.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.stop = _button("Stop", "Stop scoring. It can be resumed", runs.cancel)
        self.resume = _button("Resume", "Go on with the run that was stopped", runs.score_again)
        tip = "Look for inputs that defeat the samples which pass"
        self.challenge = _button("Challenge", tip, partial(runs.score_again, True))
        self.export = _button("Export…", "Save this run as one HTML page", self._export)
        self.forget = _button("Forget…", "Delete this kept run", self._forget)
        self.overview = _button(
            "Open the case", "In the Overview, with a column for each group", self._open_case
        )
        self.compare = _button("Compare this sample", "On its smallest failing input", self._open_sample)
        top = row(
            (self.kept, 2),
            (self.progress, 1),
            self.stop,
            self.resume,
            self.challenge,
            self.export,
            self.forget,
        )
        lower = splitter(_ACROSS, (self.samples, 35), (self.answer, 65))
        detail = splitter(_DOWN, (self.groups, 45), (panel(column(self.why, (lower, 1))), 55))
        body = splitter(_ACROSS, (self.cases, 36), (detail, 64))
        hint = Label("Ctrl+Alt+B brings this board back.")
        bottom = row(hint, None, self.overview, self.compare)
        self.setLayout(column(top, self.summary, self.chart, (body, 1), bottom, margin=GAP))
        self.resize(parent.size() * 0.9)
        runs.changed.connect(self._refresh)
        runs.opened.connect(self.hide)
        for signal in (runs.progressed, session.jobs.changed, session.problem_changed):
            signal.connect(self._follow_run)
        self._refresh()

    def _follow_run(self) -> None:
        runs, board = self._runs, self._runs.board
        is_stopped = bool(runs.latest and not runs.running and not runs.latest.is_finished)
        self.progress.setValue(round(100 * runs.share))
        for widget, shown in (
            (self.progress, runs.running),
            (self.stop, runs.running),
            (self.resume, is_stopped),
        ):
            widget.setVisible(shown)
        self.challenge.setEnabled(runs.can_challenge and not runs.running)
        for button in (self.export, self.forget):
            button.setEnabled(bool(board and not board.ledger.undecided))
        if runs.latest and runs.running and not (board and board.ledger is runs.latest.early):
            self.summary.setText(f"Scoring {runs.latest.samples.name}…")
        elif is_stopped and self._session.problem:
            self.summary.setText(self._session.problem)
        elif board:
            self.summary.setText("\n".join((board.summary, *board.complaints[:3])))
        else:
            self.summary.setText("Drop a file or a folder of samples on the window to score it.")

    def _refresh(self) -> None:
        runs, board, detail = self._runs, self._runs.board, self._runs.detail
        if board is not self._board:
            self._board = board
            self.kept.clear()
            self.kept.addItems([literal_line(title) for title in runs.kept.values()])
            is_kept = board and board.ledger.path in runs.kept
            self.kept.setCurrentIndex(list(runs.kept).index(board.ledger.path) if board and is_kept else -1)
            self.kept.setPlaceholderText(literal_line(board.ledger.title) if board else "")
            self.chart.show_rates(board.rate_rows if board else ())
            self._ids, models = (list(board.cases), [one.name for one in board.models]) if board else ([], [])
            headers = ["Case", *(models if models[1:] else ["Passed"])]
            self.cases.setVisible(
                len(self._ids) != 1 or len(models) > 1
            )  # One cell would repeat the summary.
            current = self._ids.index(runs.chosen) if runs.chosen in self._ids else 0
            self.cases.refill(headers, len(self._ids), partial(self._case_cell, models), "000 / 000", current)
        groups = detail.groups if detail else ()

        def group_cell(row: int, column: int) -> Cell:
            group = groups[row]
            title, ink = group_title(group.first), _INKS[group.first.judgement.verdict]
            return Cell(f"{group.size:,}", ink, tinted=True, bold=True) if column else Cell(title, tip=title)

        # When the final board follows an early one, the user keeps their place.
        read = self._sample[:3] if self._sample else None
        members = (detail.members[group.first.judgement.group] for group in groups if detail)
        places = (
            (at, row) for at, own in enumerate(members) for row, one in enumerate(own) if one[:3] == read
        )
        group, sample = next(places, (0, 0))
        headers = ["Groups that behave alike, largest first", "Samples"]
        self.groups.refill(headers, len(groups), group_cell, "00,000", group)
        self.overview.setEnabled(bool(detail))
        self._choose_group(group, sample)
        self._follow_run()

    def _case_cell(self, models: Sequence[str], row: int, column: int) -> Cell:
        assert self._board
        case = self._ids[row]
        tallies = self._board.cases[case]
        if not column:
            title = next(iter(tallies.values())).title
            return Cell(case, tip=f"{case}\n{title}")
        if not (tally := tallies.get(models[column - 1])):
            return Cell()
        passed, total = tally.verdicts[PASSED], tally.verdicts.total()
        tip = ", ".join(f"{tally.verdicts[one]:,} {one}" for one in VERDICTS if tally.verdicts[one])
        ink = "good" if passed == total else "broken" if passed else "bad"
        return Cell(f"{passed:,} / {total:,}", ink, tip, tinted=True)

    def _choose_group(self, position: int, current: int = 0) -> None:
        detail = self._runs.detail
        members = self._members = (
            detail.members[detail.groups[position].first.judgement.group] if detail else []
        )
        modelled = any(one.model for one in members)

        def sample_cell(row: int, column: int) -> Cell:
            sample = members[row]
            return (
                Cell(sample.model, "muted", sample.model)
                if column
                else Cell(sample.where, tip=described(sample))
            )

        self.samples.refill(["Sample", *["Model"] * modelled], len(members), sample_cell, "n" * 12, current)
        self._choose_sample(current)

    def _choose_sample(self, position: int) -> None:
        sample = self._sample = self._members[position] if self._members else None
        self.compare.setEnabled(bool(sample and sample.judgement.verdict != INVALID))
        self.why.setText(described(sample) if sample else "")
        text = self._board.ledger.answer(sample) if sample and self._board else ""
        self.answer.setPlainText(literal(shorten(text, 20_000)))

    def _open_case(self) -> None:
        if self._runs.chosen:
            self._runs.open(self._runs.chosen)

    def _open_sample(self) -> None:
        if self._sample and self.compare.isEnabled():
            self._runs.open(self._sample.case, self._sample)

    def _export(self) -> None:
        session, board = self._session, self._board
        if board and (
            path := save_as(session, self, "Export the scores", {"Web page (*.html)": ".html"}, "scores")
        ):
            session.jobs.call(
                (FINDINGS, path),
                lambda _: partial(write_file, path, scores_page(board)),
                partial(session.save_file, path),
            )

    def _forget(self) -> None:
        if confirm(self, "Forget this run? The samples' own files stay as they are.", "Forget"):
            self._runs.forget()


def _button(text: str, tip: str, action: Callable[[], object]) -> QPushButton:
    button = QPushButton(text, autoDefault=False)
    button.setToolTip(tip)
    button.clicked.connect(lambda: action())
    return button
