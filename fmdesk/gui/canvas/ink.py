"""A layer's pens, brushes and markers."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen, QPolygonF

from fmdesk.gui.theme import Theme
from fmdesk.model.shape import Layer, Marker, Stroke, Tone

_STYLES = {
    Stroke.NONE: Qt.PenStyle.NoPen,
    Stroke.SOLID: Qt.PenStyle.SolidLine,
    Stroke.DASHED: Qt.PenStyle.DashLine,
    Stroke.DOTTED: Qt.PenStyle.DotLine,
}
_OUTLINES = {
    Marker.DIAMOND: ((0, -1), (1, 0), (0, 1), (-1, 0)),
    Marker.TRIANGLE: ((0, -1.1), (1, 0.7), (-1, 0.7)),
    Marker.SQUARE: ((-1, -1), (1, -1), (1, 1), (-1, 1)),
}


@dataclass(frozen=True)
class Ink:
    theme: Theme
    version: str
    """The name of the colour that Tone.VERSION stands for."""
    other_version: str = "ink"

    def colour(self, tone: Tone, opacity: float = 1) -> QColor:
        if tone is Tone.VERSION or tone is Tone.OTHER_VERSION:
            return self.theme.colour(self.version if tone is Tone.VERSION else self.other_version, opacity)
        return self.theme.colour(tone.name.lower(), opacity)

    def pen(self, layer: Layer, width: float | None = None, solid: bool = False) -> QPen:
        style = Qt.PenStyle.SolidLine if solid else _STYLES[layer.stroke]
        pen = QPen(self.colour(layer.tone, layer.opacity), layer.width if width is None else width, style)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        return pen

    def brush(self, layer: Layer) -> QBrush:
        return QBrush(self.colour(layer.tone, layer.fill)) if layer.fill else QBrush()

    def mark(
        self, painter: QPainter, layer: Layer, marker: Marker, size: float, places: list[list[float]]
    ) -> None:
        radius = size / 2
        painter.setPen(self.pen(layer, min(2.5, max(1.3, layer.width)), solid=True))
        painter.setBrush(QBrush())
        if marker is Marker.DOT:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self.colour(layer.tone, layer.opacity))
        for x, y in places:
            if marker in _OUTLINES:
                corners = [QPointF(x + dx * radius, y + dy * radius) for dx, dy in _OUTLINES[marker]]
                painter.drawPolygon(QPolygonF(corners))
            elif marker is Marker.CROSS:
                for slant in (radius, -radius):
                    painter.drawLine(QPointF(x - radius, y - slant), QPointF(x + radius, y + slant))
            else:
                painter.drawEllipse(QRectF(x - radius, y - radius, size, size))
