"""The stepping controls, and the sentence about the step on show."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction, QFontMetrics
from PySide6.QtWidgets import QComboBox, QSizePolicy, QWidget

from fmdesk.gui.buttons import CommandButton
from fmdesk.gui.stepping.timeline import Timeline
from fmdesk.gui.theme import Theme
from fmdesk.gui.widgets import Label, column, row, tooltip
from fmdesk.session.session import Session

SPEEDS = (1, 3, 10, 30, 100, 1000)
"""Steps a second."""

_FRAMES_A_SECOND = 30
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
        self.timeline, self.counter, self.sentence = Timeline(session, theme), Label(), Label()
        self.counter.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.sentence.setWordWrap(True)
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.sentence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.sentence.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        controls = row(
            row(*self.buttons.values(), spacing=0),
            self.speed,
            (self.timeline, 1),
            self.counter,
            CommandButton(actions["First difference"], theme),
            CommandButton(actions["First lasting difference"], theme, text="Lasting"),
            CommandButton(actions["Stop stepping"], theme, "stop"),
        )
        self.setLayout(column(controls, self.sentence, spacing=3))

        self._player = QTimer(self)
        self._player.timeout.connect(self._tick)
        self.speed.currentIndexChanged.connect(self._pace)
        session.selection.changed.connect(self._pause)
        session.stepper.changed.connect(self._refresh)
        session.jobs.changed.connect(self._refresh)
        theme.changed.connect(self._restyle)
        self._pace()
        self._restyle()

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

    def _restyle(self) -> None:
        metrics = QFontMetrics(self._theme.font())  # The widget gets the new font only later.
        self.sentence.setFixedHeight(2 * metrics.lineSpacing() + 2)
        self.counter.setMinimumWidth(metrics.horizontalAdvance("0000 / 0000"))

    def _refresh(self) -> None:
        stepper, recordings = self._session.stepper, self._session.recordings
        recorded = recordings.recorded
        if not stepper.active:
            self._player.stop()
        self.buttons["Play"].set_icon("pause" if self.playing else "play")
        if stepper.comparison:
            text = stepper.message
            self.counter.setText(f"{stepper.position + 1:,} / {len(stepper.comparison.alignment):,}")
        else:
            comparison = recorded.comparison if recorded else None
            prefix = "First difference. " if comparison and comparison.first else ""
            awaited = "Recording…" if self._session.jobs.busy() else _NO_STEPS
            text = awaited if stepper.active else prefix + recorded.summary if recorded else ""
            text = f"{recorded.loops}\n{text}" if recorded and recorded.loops else text
            whole = comparison and recorded and recorded.whole
            self.counter.setText(f"{len(comparison.alignment):,} steps" if comparison and whole else "")
        self.sentence.setText(text)
        self.sentence.setToolTip(tooltip(text))
