"""The stepping controls, the timeline, and the sentence about the step on show."""

import itertools
from collections.abc import Mapping

from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QAction, QFontMetrics, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractSlider, QComboBox, QGridLayout, QSizePolicy, QWidget

from fmdesk.gui.theme import GAP, Theme, version_colour
from fmdesk.gui.widgets import CommandButton, Label, Message, panel, row, tooltip
from fmdesk.session.selection import SIDES, STEP
from fmdesk.session.session import Session
from fmdesk.trace.comparison import RunComparison

SPEEDS = (1, 3, 10, 30, 100, 1000)
"""Steps a second."""

_FRAMES_A_SECOND = 30
_ZEROS = str.maketrans("123456789", "0" * 9)
_NO_STEPS = "There are no steps to show until both sides have a result on this fixture."
_BUTTONS = {
    "To the start": "start",
    "Step back": "back",
    "Play": "play",
    "Step into": "forward",
    "Step over": "over",
    "Step out": "out",
    "To the end": "end",
    "Changes in the picture only": "picture",
    "Lock the sides together": "lock",
}


class StepBar(QWidget):
    def __init__(self, session: Session, theme: Theme, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session, self._theme = session, theme
        self.buttons = {name: CommandButton(actions[name], theme, icon) for name, icon in _BUTTONS.items()}
        self.speed = QComboBox()
        self.speed.setAccessibleName("Speed")
        self.speed.setToolTip("Steps a second")
        self.speed.addItems([f"{speed}/s" for speed in SPEEDS])
        self.speed.setCurrentIndex(2)
        self.timeline, self.counter, self.sentence = Timeline(session, theme), Label(), Message()
        self.counter.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._controls = panel(row(row(*self.buttons.values(), spacing=0), self.speed, (self.timeline, 1)))
        self._stop = CommandButton(actions["Stop stepping"], theme, "stop")
        self._lasting = CommandButton(actions["First lasting difference"], theme)
        jumps = row(
            self.counter, CommandButton(actions["First difference"], theme), self._lasting, self._stop
        )
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(GAP)
        self._grid.setVerticalSpacing(3)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setColumnStretch(0, 1)
        self._grid.addWidget(self._controls, 0, 0)
        self._grid.addLayout(jumps, 0, 1)
        self.setLayout(self._grid)
        self._player = QTimer(self)
        self._player.timeout.connect(self._tick)
        self.speed.currentIndexChanged.connect(self._pace)
        session.selection.changed.connect(self._pause)
        session.selection.view_changed.connect(self._arrange)
        session.stepper.changed.connect(self._refresh)
        session.jobs.changed.connect(self._refresh)
        theme.changed.connect(self._restyle)
        self._pace()
        self._restyle()
        self._arrange()

    @property
    def playing(self) -> bool:
        return self._player.isActive()

    def toggle_play(self) -> None:
        stepper = self._session.stepper
        if self.playing:
            self._player.stop()
        else:
            if not stepper.comparison or stepper.at_end(1):
                stepper.go_to(0)
            self._player.start()
        self._refresh()

    def change_speed(self, by: int) -> None:
        self.speed.setCurrentIndex(max(0, min(len(SPEEDS) - 1, self.speed.currentIndex() + by)))

    def _pace(self) -> None:
        self._player.setInterval(1000 // min(_FRAMES_A_SECOND, SPEEDS[self.speed.currentIndex()]))

    def _tick(self) -> None:
        # Waiting for the picture means that every step played is also drawn.
        if self._session.stepper.comparison and not (
            self._session.seeking.busy or self._session.jobs.busy("draw")
        ):
            self._session.seeking.step(max(1, SPEEDS[self.speed.currentIndex()] // _FRAMES_A_SECOND))
        if self._session.stepper.at_end(1):
            self._pause()

    def _pause(self) -> None:
        if self.playing:
            self._player.stop()
            self._session.stepper.changed.emit()

    def _arrange(self) -> None:
        """Compare has only the sentence, and the way from it into Step."""
        stepping = self._session.selection.view == STEP
        self._controls.setVisible(stepping)
        self._lasting.setVisible(stepping)
        self._grid.removeWidget(self.sentence)
        self._grid.addWidget(self.sentence, int(stepping), 0, 1, 1 + stepping)
        self._refresh()

    def _restyle(self) -> None:
        metrics = QFontMetrics(self._theme.font())  # The widget gets the new font only later.
        self.sentence.setFixedHeight(2 * metrics.lineSpacing() + 2)

    def _refresh(self) -> None:
        stepper, recordings = self._session.stepper, self._session.recordings
        recorded = recordings.recorded
        if not stepper.active:
            self._player.stop()
        self._stop.setVisible(stepper.active or self._session.selection.view == STEP)
        self.buttons["Play"].set_icon("pause" if self.playing else "play")
        if stepper.comparison:
            text = stepper.message
            total = f"{len(stepper.comparison.alignment):,}"
            # As wide as it will get, or the timeline would shrink as the number grows.
            widest = f"step {total} of {total}".translate(_ZEROS)
            self.counter.setMinimumWidth(self.counter.fontMetrics().horizontalAdvance(widest) + GAP)
            self.counter.setText(f"step {stepper.position + 1:,} of {total}")
        else:
            awaited = "Recording…" if self._session.jobs.busy() else _NO_STEPS
            text = awaited if stepper.active else recordings.summary
            text = f"{' '.join(recorded.loops)}\n{text}" if recorded and recorded.loops else text
            comparison = recorded.comparison if recorded and recordings.whole else None
            self.counter.setText(f"{len(comparison.alignment):,} steps" if comparison else "")
        self.sentence.setText(text)
        self.sentence.setToolTip(tooltip(text))


_INSET, _TICK = 6, 6


class Timeline(QAbstractSlider):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(orientation=Qt.Orientation.Horizontal)
        self.setAccessibleName("Timeline")
        self.setToolTip(
            "Upper band: only the left side moves. Lower band: only the right. Ticks: differences."
        )
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setMinimumSize(80, 24)
        self._session, self._theme = session, theme
        self._comparison: RunComparison | None = None
        self._marked_width = 0
        self.bands: list[list[int]] = [[], []]
        """For each side, the pixel columns in which it moves alone."""
        self.ticks: set[int] = set()
        self.valueChanged.connect(self._scrubbed)
        session.stepper.changed.connect(self._follow)

    def x_of(self, position: int) -> float:
        return _INSET + (self.width() - 2 * _INSET) * position / max(1, self.maximum())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        share = (event.position().x() - _INSET) / (self.width() - 2 * _INSET)
        self._session.stepper.when_recorded(
            lambda comparison: self._scrubbed(round(share * (len(comparison.alignment) - 1)))
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        colour, stepper, selection = self._theme.colour, self._session.stepper, self._session.selection
        track = QRectF(_INSET, _TICK + 1, self.width() - 2 * _INSET, self.height() - _TICK - 5)
        with QPainter(self) as painter:
            painter.fillRect(track, colour("border"))
            if not self._comparison or not selection.case:
                return
            self._mark(self._comparison)
            half = track.height() / 2
            for side in SIDES:
                band = colour(version_colour(selection.case, selection.sides[side]))
                for x in self.bands[side]:
                    painter.fillRect(QRectF(x, track.top() + side * half, 1, half), band)
            for x in self.ticks:
                painter.fillRect(QRectF(x - 1, 0, 2, _TICK), colour("differs"))
            if stepper.comparison:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(colour("fixed" if self.hasFocus() else "ink"), 2))
                painter.setBrush(colour("base"))
                painter.drawEllipse(QPointF(self.x_of(stepper.position), track.center().y()), 4.5, 8)

    def _mark(self, comparison: RunComparison) -> None:
        if self._marked_width == self.width():
            return
        self._marked_width = self.width()
        movers, width = comparison.alignment.movers, self.width() - 2 * _INSET
        last = self.maximum()
        edges = [x * last // width for x in range(width + 1)]
        spans = [(start, max(start + 1, end)) for start, end in itertools.pairwise(edges)]
        self.bands = [
            [x for x, span in enumerate(spans, _INSET) if movers.find(side + 1, *span) >= 0] for side in SIDES
        ]
        self.ticks = {round(self.x_of(difference.position)) for difference in comparison.differences}

    def _scrubbed(self, position: int) -> None:
        self._session.stepper.go_to(position)

    def _follow(self) -> None:
        recorded = self._session.recordings.recorded
        comparison = recorded.comparison if recorded else None
        if comparison is not self._comparison:
            self._comparison, self._marked_width = comparison, 0
        with QSignalBlocker(self):
            self.setMaximum(len(self._comparison.alignment) - 1 if self._comparison else 0)
            self.setPageStep(max(1, self.maximum() // 10))
            self.setValue(self._session.stepper.position)
        self.update()
