"""Paints the parts of a contact sheet on any painter: the window's, an image's or an SVG file's."""

import itertools
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QImage, QPainter
from PySide6.QtSvg import QSvgGenerator

from fmdesk.api.overview import Cell, Column, ContactSheet, RowTitle
from fmdesk.diff.values import Marked
from fmdesk.formats.write import picture_kind, write_file
from fmdesk.gui.canvas.batch import View, batches_of, bounds
from fmdesk.gui.canvas.export import write_png
from fmdesk.gui.canvas.ink import Ink
from fmdesk.gui.canvas.labels import Labels
from fmdesk.gui.canvas.painting import paint_batch
from fmdesk.gui.theme import GAP, Theme
from fmdesk.model.shape import Picture
from fmdesk.values.text import ELLIPSIS, literal, literal_line

Extent = tuple[float, float, float, float]
_SHRINK, _MARGIN = 0.72, 12
"""A cell's pens, markers and labels are that much smaller than on a canvas."""
_ROOMY = 260
_TITLE_WIDTH, _CELL_WIDTH, _PICTURE_HEIGHT = 190, 260, 220
_MOST_SHARP_CELLS = 120


def extent_of(pictures: Iterable[Picture | None]) -> Extent | None:
    """The pictures of a row share one scale, so that they can be compared by eye."""
    each = [found for picture in pictures if picture and (found := picture.once(_extent))]
    if not each:
        return None
    lefts, bottoms, rights, tops = zip(*each, strict=True)
    return min(lefts), min(bottoms), max(rights), max(tops)


def _extent(picture: Picture) -> Extent | None:
    found = bounds(batches_of(picture))
    return found and (*found[0].tolist(), *found[1].tolist())


class SheetPainter:
    def __init__(self, theme: Theme, hidden: Collection[str] = ()) -> None:
        """The layers with the `hidden` names are left out."""
        self._theme, self._hidden = theme, hidden
        self._plain, self._bold, self._code = theme.font(), theme.font(bold=True), theme.code_font()
        self._code.setPointSizeF(max(5, self._code.pointSizeF() - 1))
        self._marked = QFont(self._code)
        self._marked.setBold(True)
        self.line = round(QFontMetricsF(self._plain).height())
        code = QFontMetricsF(self._code)
        self._letter, self._code_line, self._ascent = (
            code.horizontalAdvance("0"),
            code.height(),
            code.ascent(),
        )
        self.heading_height, self.value_height = 2 * self.line + GAP, 6 * self.line + 2 * GAP
        self.least_height = 4 * self.line + GAP

    def heading(self, painter: QPainter, area: QRect, column: Column) -> None:
        inside = area.adjusted(GAP, 1, -GAP, 0)
        self._text(painter, inside, column.title, column.colour, self._bold)
        self._text(painter, inside.adjusted(0, self.line, 0, 0), column.score, "muted", self._plain)
        painter.fillRect(
            area.left() + 2, area.bottom() - 2, area.width() - 4, 3, self._theme.colour(column.colour)
        )

    def title(self, painter: QPainter, area: QRect, title: RowTitle) -> None:
        rest = area.adjusted(GAP, GAP - 1, -GAP // 2, -GAP // 2)
        for text, colour, font in ((title.label, "ink", self._bold), (title.place, "muted", self._plain)):
            if text:
                self._text(painter, rest, text, colour, font)
                rest.setTop(rest.top() + self.line)
        parts = (("Expected", title.expected, "expected"), ("Input", title.given, "muted"))
        # In a low row the values stand beside their names, and in a tall one below them.
        is_low = area.height() < self.value_height
        indent = round(QFontMetricsF(self._plain).horizontalAdvance("Expected ")) + GAP if is_low else 0
        for name, text, colour in parts:
            if text and rest.height() >= self.line * (not is_low) + self._code_line:
                self._text(painter, rest, name, colour, self._plain)
                rest.setTop(rest.top() + (1 if is_low else self.line))
                lines = text.split("\n")
                for number, line in enumerate(lines):
                    room = int(rest.height() / self._code_line)
                    # What is expected leaves room for some of the input, and each argument for the next.
                    share = min(3, room - 3) if name == "Expected" else room - (len(lines) - number - 1)
                    beside = rest.adjusted(indent, 0, 0, 0)
                    taken = self._value(painter, beside, [Marked(line, False)], min(room, max(1, share)))
                    rest.setTop(rest.top() + taken)
                rest.setTop(rest.top() + 2)

    def cell(self, painter: QPainter, area: QRect, cell: Cell, colour: str, extent: Extent | None) -> None:
        theme, card = self._theme, area.adjusted(2, 2, -2, -2)
        failing = cell.verdict.colour == "bad"
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.fillRect(card, theme.colour("base"))
        strip = QRect(card.left(), card.top(), card.width(), self.line + 2)
        painter.fillRect(strip, theme.tint(cell.verdict.colour, 0.16 if failing else 0.07))
        font = self._bold if failing else self._plain
        self._text(painter, strip.adjusted(GAP - 2, 1, 0, 0), cell.verdict.text, cell.verdict.colour, font)
        rest = card.adjusted(GAP - 2, strip.height() + 2, 2 - GAP, -2)
        if cell.picture and extent:
            self._value(painter, rest.adjusted(0, rest.height() - int(self._code_line), 0, 0), cell.value, 1)
            self._picture(
                painter, rest.adjusted(0, 0, 0, -int(self._code_line)), cell.picture, colour, extent
            )
        else:
            self._value(painter, rest, cell.value, int(rest.height() / self._code_line))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(theme.tint("bad", 0.7) if failing else theme.colour("border"))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(card.adjusted(0, 0, -1, -1))

    def _picture(self, painter: QPainter, area: QRect, picture: Picture, colour: str, extent: Extent) -> None:
        shrink = 1 if min(area.width(), area.height()) > _ROOMY else _SHRINK
        size = np.array([area.width(), area.height()]) / shrink
        low, high = np.array(extent[:2]), np.array(extent[2:])
        room = np.maximum(size - (2 * _MARGIN if picture.axes else GAP), 10)
        centre = (low + high) / 2
        unit = max(float(((high - low) / room).max()) or 0.02, float(np.abs(centre).max()) * 1e-13, 1e-100)
        scale = np.array([1, 1 if picture.y_down else -1]) / unit
        view, ink = View(scale, size / 2 - centre * scale, np.zeros(2), size), Ink(self._theme, colour)
        painter.save()
        painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
        painter.translate(area.topLeft())
        painter.scale(shrink, shrink)
        batches = [batch for batch in batches_of(picture) if batch.layer.name not in self._hidden]
        for batch in batches:
            paint_batch(painter, batch, view, ink)
        labels = Labels(painter, view, ink)
        # In a small cell, the numbers of the vertices would hide the marks.
        labels.paint([batch for batch in batches if shrink == 1 or not batch.layer.numbered])
        if picture.banner:
            labels.banner(picture.banner)
        painter.restore()

    def _text(self, painter: QPainter, area: QRect, text: str, colour: str, font: QFont) -> None:
        metrics = QFontMetricsF(font)
        painter.setFont(font)
        painter.setPen(self._theme.colour(colour))
        shown = metrics.elidedText(literal_line(text, 200), Qt.TextElideMode.ElideMiddle, area.width())
        painter.drawText(QPointF(area.left(), area.top() + metrics.ascent()), shown)

    def _value(self, painter: QPainter, area: QRect, pieces: Sequence[Marked], most_lines: int) -> int:
        """Gives the height that it took."""
        lines = wrapped(pieces, max(4, int(area.width() / self._letter)), most_lines)
        painter.setPen(self._theme.colour("ink"))
        for number, line in enumerate(lines):
            x, y = float(area.left()), area.top() + number * self._code_line
            for text, differs in line:
                font = self._marked if differs else self._code
                width = QFontMetricsF(font).horizontalAdvance(text)
                if differs:
                    painter.fillRect(QRectF(x, y, width, self._code_line), self._theme.tint("differs", 0.25))
                painter.setFont(font)
                painter.drawText(QPointF(x, y + self._ascent), text)
                x += width
        return round(len(lines) * self._code_line)


def wrapped(pieces: Sequence[Marked], width: int, most_lines: int) -> list[list[Marked]]:
    """What is before the first difference gives way, so that the difference is never what is cut."""
    letters = [
        (letter, differs) for text, differs in pieces for letter in literal(text[:2000]).replace("\n", " ")
    ]
    room = width * (most_lines + 1) // 2  # At the least, since lines end between items.
    first = next((place for place, (_, differs) in enumerate(letters) if differs), 0)
    if len(letters) > room and first > room * 2 // 3:
        letters = [(ELLIPSIS, False), *letters[min(first - room // 3, len(letters) - room + 1) :]]
    lines: list[list[Marked]] = []
    while letters and len(lines) < most_lines:
        line = letters[:width]
        if len(letters) > width and len(lines) == most_lines - 1:
            line[-1] = (ELLIPSIS, False)
        elif len(letters) > width:
            text = "".join(letter for letter, _ in letters[: width + 1])
            ends = (text.rfind(mark) + len(mark) for mark in ("], ", "), ", " "))
            line = line[: next((end for end in ends if end > max(2, width // 2)), width)]
        letters = letters[len(line) + (letters[len(line) :][:1] == [(" ", False)]) :]
        runs = itertools.groupby(line, key=lambda one: one[1])
        lines.append([Marked("".join(letter for letter, _ in run), differs) for differs, run in runs])
    return lines


def save_sheet(sheet: ContactSheet, theme: Theme, path: Path) -> None:
    parts = SheetPainter(theme)
    heights = [
        _PICTURE_HEIGHT if any(cell.picture for cell in cells) else parts.value_height
        for _, cells in sheet.rows
    ]
    top = parts.line + 2 * GAP + parts.heading_height
    size = QSize(_TITLE_WIDTH + _CELL_WIDTH * len(sheet.columns) + GAP, top + sum(heights) + GAP)

    def paint(painter: QPainter) -> None:
        painter.fillRect(0, 0, size.width(), size.height(), theme.colour("window"))
        parts.title(painter, QRect(0, 0, size.width(), top), RowTitle(sheet.title, "", "", ""))
        lefts = range(_TITLE_WIDTH, size.width() - GAP, _CELL_WIDTH)
        for left, column in zip(lefts, sheet.columns, strict=True):
            parts.heading(
                painter, QRect(left, top - parts.heading_height, _CELL_WIDTH, parts.heading_height), column
            )
        tops = itertools.accumulate(heights, initial=top)
        for (title, cells), y, height in zip(sheet.rows, tops, heights, strict=False):
            parts.title(painter, QRect(0, y, _TITLE_WIDTH, height), title)
            extent = extent_of(cell.picture for cell in cells)
            for left, column, cell in zip(lefts, sheet.columns, cells, strict=True):
                parts.cell(painter, QRect(left, y, _CELL_WIDTH, height), cell, column.colour, extent)

    if picture_kind(path) == ".png":
        sharp = len(sheet.rows) * len(sheet.columns) <= _MOST_SHARP_CELLS and size.height() < 16_000
        image = QImage(size * (2 if sharp else 1), QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(2 if sharp else 1)
        with QPainter(image) as painter:
            paint(painter)
        write_png(image, path)
        return
    buffer, generator = QBuffer(), QSvgGenerator()
    generator.setOutputDevice(buffer)
    generator.setSize(size)
    generator.setViewBox(QRect(0, 0, size.width(), size.height()))
    generator.setResolution(QImage(1, 1, QImage.Format.Format_RGB32).logicalDpiX())
    generator.setTitle("fmdesk overview")
    with QPainter(generator) as painter:
        paint(painter)
    write_file(path, bytes(buffer.data().data()))
