"""The strip between the sources, in which a band joins each change to its counterpart."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from PySide6.QtGui import QLinearGradient, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from fmdesk.gui.theme import Theme

_WIDTH = 26


class BandEnd(NamedTuple):
    top: float
    bottom: float
    """The same as the top, where the other side's lines are missing from this one."""
    colour: str


class Band(NamedTuple):
    left: BandEnd
    right: BandEnd
    within: range
    """The heights at which the sources are."""


class Bands(QWidget):
    def __init__(self, theme: Theme, bands: Callable[[], Iterable[Band]]) -> None:
        super().__init__()
        self.setFixedWidth(_WIDTH)
        self.setToolTip("A band joins each change to its counterpart on the other side")
        self._theme, self.shown = theme, bands

    def paintEvent(self, event: QPaintEvent) -> None:
        middle = _WIDTH / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for left, right, within in self.shown():
                path = QPainterPath()
                path.moveTo(-1, left.top)
                path.cubicTo(middle, left.top, middle, right.top, _WIDTH + 1, right.top)
                path.lineTo(_WIDTH + 1, right.bottom)
                path.cubicTo(middle, right.bottom, middle, left.bottom, -1, left.bottom)
                painter.setClipRect(0, within.start, _WIDTH, len(within))
                painter.setPen(QPen(self._blend(left, right, 0.8), 1))
                painter.setBrush(self._blend(left, right, 0.25))
                painter.drawPath(path)

    def _blend(self, left: BandEnd, right: BandEnd, opacity: float) -> QLinearGradient:
        gradient = QLinearGradient(0, 0, _WIDTH, 0)
        for place, end in enumerate((left, right)):
            gradient.setColorAt(place, self._theme.colour(end.colour, opacity))
        return gradient
