"""The two runs from start to end, with the stretches where they are apart and a tick for each difference."""

import itertools

from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractSlider, QSizePolicy

from fmdesk.gui.theme import Theme, version_colour
from fmdesk.session.session import Session
from fmdesk.session.stepper import SIDES
from fmdesk.trace.comparison import RunComparison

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
        self._marked: tuple[object, int] | None = None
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
        if self._marked == (comparison, self.width()):
            return
        self._marked = (comparison, self.width())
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
        self._comparison = recorded.comparison if recorded else None
        with QSignalBlocker(self):
            self.setMaximum(len(self._comparison.alignment) - 1 if self._comparison else 0)
            self.setPageStep(max(1, self.maximum() // 10))
            self.setValue(self._session.stepper.position)
        self.update()
