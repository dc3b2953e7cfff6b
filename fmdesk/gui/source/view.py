"""One side's source, with its gutter."""

import functools
import itertools
import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from PySide6.QtCore import QMimeData, QPointF, QRect, Qt, Signal
from PySide6.QtGui import (
    QFontMetricsF,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPolygonF,
    QResizeEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from fmdesk.diff.lines import Piece, Span
from fmdesk.gui.source.rows import ShownRow, units
from fmdesk.gui.source.syntax import Colouring, colouring
from fmdesk.gui.theme import GAP, Theme

_MARGIN = 2
_MOST_WRAPPED_AHEAD = 400


class Gutter(QWidget):
    clicked = Signal(object)
    """With the ShownRow."""

    def __init__(self, view: "CodeView", theme: Theme) -> None:
        super().__init__(view)
        self.setToolTip(
            "Click to set or clear a breakpoint. A tinted number is the line that is likeliest at fault."
        )
        self._view, self._theme, self._rows = view, theme, view.visible_rows
        self.colour = "ink"
        self.breakpoints: Collection[int] = ()
        self.current: int | None = None
        """Lines are counted from 1."""
        self.waiting = False
        self.suspect: int | None = None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        hit = [row for row, area in self._rows() if area.top() <= event.position().y() <= area.bottom()]
        if hit:
            self.clicked.emit(hit[0])

    def paintEvent(self, event: QPaintEvent) -> None:
        colour, height = self._theme.colour, self._view.fontMetrics().height()
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), colour("window"))
            painter.setFont(self._view.font())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for row, area in self._rows():
                if row.changed:
                    painter.fillRect(self.width() - 3, area.top(), 3, area.height(), colour(self.colour))
                painter.setPen(colour(self.colour if row.changed else "muted"))
                if row.line is not None and row.line + 1 == self.suspect:
                    painter.fillRect(0, area.top(), self.width() - 3, area.height(), colour("differs", 0.3))
                    painter.setPen(colour("ink"))
                text = "▸" if row.fold else "" if row.line is None else str(row.line + 1)
                painter.drawText(
                    0, area.top(), self.width() - GAP - 2, area.height(), Qt.AlignmentFlag.AlignRight, text
                )
                painter.setPen(colour("muted"))
                for top in range(
                    area.top() + height, min(area.bottom() - height // 2, self.height()), height
                ):
                    painter.drawText(0, top, self.width() - GAP - 2, height, Qt.AlignmentFlag.AlignRight, "↪")
                if row.line is not None:
                    self._marks(painter, row.line + 1, area.top() + height / 2, height * 0.33)

    def _marks(self, painter: QPainter, line: int, y: float, size: float) -> None:
        colour = self._theme.colour
        if line in self.breakpoints:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour("bad"))
            painter.drawEllipse(QPointF(size + 2, y), size, size)
        if line == self.current:
            x = 2 * size + 3
            painter.setPen(colour("ink"))
            painter.setBrush(colour("base" if self.waiting else "focus"))
            painter.drawPolygon(
                QPolygonF([QPointF(x, y - size), QPointF(x + 1.7 * size, y), QPointF(x, y + size)])
            )


class CodeView(QPlainTextEdit):
    """What a side's source and the editor that takes its place have in common."""

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # Both sides keep the bar, or the same line would wrap in two ways.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.document().setDocumentMargin(_MARGIN)
        self.rows: Sequence[ShownRow] = ()
        self._theme, self._lines = theme, tuple[str, ...]()
        self.gutter = Gutter(self, theme)
        self.updateRequest.connect(lambda: self.gutter.update())

    def row(self, position: int) -> ShownRow | None:
        return self.rows[position] if position < len(self.rows) else None

    def visible_rows(self) -> Iterator[tuple[ShownRow, QRect]]:
        block = self.firstVisibleBlock()
        while block.isValid() and (row := self.row(block.blockNumber())):
            area = self.blockBoundingGeometry(block).translated(self.contentOffset()).toRect()
            if area.top() > self.height():
                return
            if block.isVisible():
                yield row, area
            block = block.next()

    def room(self) -> tuple[int, int]:
        """How many letters fit across, and how many lines down."""
        metrics, size = QFontMetricsF(self._theme.code_font()), self.viewport().size()
        across = (size.width() - 2 * _MARGIN) / metrics.horizontalAdvance("0")
        return max(10, int(across)), max(1, int((size.height() - _MARGIN) / math.ceil(metrics.height())))

    def lines_of(self, position: int) -> range:
        """Where a row is among the lines on screen, which the scroll bar counts."""
        block = self.document().findBlockByNumber(max(0, min(position, self.blockCount() - 1)))
        self.blockBoundingRect(block)  # Qt wraps a line only once it is asked about it.
        return range(block.firstLineNumber(), block.firstLineNumber() + block.lineCount())

    def top(self) -> tuple[int, int]:
        """The first row in view, and how many of its lines have been scrolled past."""
        line = self.verticalScrollBar().value()
        block = self.document().findBlockByLineNumber(line)
        return max(0, block.blockNumber()), line - block.firstLineNumber()

    def scroll_to(self, position: int, past: int = 0) -> None:
        lines = self.lines_of(position)
        self.verticalScrollBar().setValue(lines.start + min(past, len(lines)))

    def edge(self, position: int) -> float:
        """The y of a row's top, or of a place just out of view if the row is."""
        block, y = self.firstVisibleBlock(), self.contentOffset().y()
        if position < block.blockNumber():
            return -_MARGIN
        while block.isValid() and block.blockNumber() < position and y <= self.height():
            y += self.blockBoundingRect(block).height()
            block = block.next()
        return y + self.viewport().y()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_gutter()

    def _place_gutter(self) -> None:
        digits = max(2, len(str(len(self._lines))))
        width = self.fontMetrics().horizontalAdvance("0" * (digits + 3)) + 2 * GAP
        self.setViewportMargins(width, 0, 0, 0)
        self.gutter.setGeometry(self.frameWidth(), self.frameWidth(), width, self.viewport().height())

    def _marked(self, position: int, colour: str, strength: float, span: Span | None = None) -> Any:
        """A tint behind a row, or behind part of it."""
        block = self.document().findBlockByNumber(min(position, self.blockCount() - 1))
        mark: Any = QTextEdit.ExtraSelection()
        cursor = QTextCursor(block)
        if span:
            start, end = (block.position() + units(block.text()[:offset]) for offset in span)
            cursor.setPosition(start)
            cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        elif block.lineCount() > 1:
            cursor.movePosition(QTextCursor.MoveOperation.NextBlock, QTextCursor.MoveMode.KeepAnchor)
        mark.cursor = cursor
        mark.format.setBackground(self._theme.tint(colour, strength))
        mark.format.setProperty(QTextFormat.Property.FullWidthSelection, span is None)
        return mark


class SourceView(CodeView):
    unfold_requested = Signal(object)
    """With the ShownRow that is folded, or that has a hidden part."""

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__(theme, name)
        self.setReadOnly(True)
        self.setTextInteractionFlags(
            self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.setUndoRedoEnabled(False)
        self._style = functools.cache(self._char_format)
        self._built: object = None

    def show_rows(self, rows: Sequence[ShownRow], lines: Sequence[str], colour: str) -> None:
        self.rows, self._lines, self.gutter.colour = rows, tuple(lines), colour
        built = (rows, self._lines, colour, self._theme.hex("base"), self._theme.zoom)
        # When it is hidden an editor has its place, and it is given its rows again once that closes.
        if self.isHidden() or built == self._built:
            return
        self._built = built
        self.setFont(self._theme.code_font())
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))
        self._place_gutter()
        self.clear()
        self._style.cache_clear()
        colours = colouring(self._lines, {row.line for row in rows})
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for position, row in enumerate(rows):
            (cursor.insertBlock if position else cursor.setBlockFormat)(self._block_format(row))
            for piece, text in row.parts():
                if row.line is None or piece.hidden:
                    cursor.insertText(text, self._style("muted", "window" if piece.hidden else None, False))
                else:
                    self._insert_code(cursor, row, piece, text, colours[row.line])
        cursor.endEditBlock()
        # A line that only the other side has leaves no gap here. The band between the sides shows its place.
        for position in (position for position, row in enumerate(rows) if not row.lines):
            block = self.document().findBlockByNumber(position)
            block.setVisible(False)
            block.setLineCount(0)
        self.document().markContentsDirty(0, self.document().characterCount())
        self.wrap()

    def wrap(self) -> None:
        """Now, so that the rows that are scrolled to do not move when those above them are first painted."""
        if len(self.rows) <= _MOST_WRAPPED_AHEAD:
            for position in range(len(self.rows)):
                self.blockBoundingRect(self.document().findBlockByNumber(position))

    def select(self, position: int, start: int = 0, end: int = 0) -> None:
        """Put the cursor on a shown row, over the given source offsets."""
        if self.isHidden():
            return
        block, row = self.document().findBlockByNumber(position), self.rows[position]
        cursor = QTextCursor(block)
        cursor.setPosition(block.position() + row.position_of(start))
        cursor.setPosition(block.position() + row.position_of(end), QTextCursor.MoveMode.KeepAnchor)
        self.setTextCursor(cursor)

    def show_current(
        self, line: int | None, waiting: bool, breakpoints: Collection[int], suspect: int | None
    ) -> None:
        """Mark the line that this side's recording is at, and the one that is likeliest at fault."""
        gutter, marked = self.gutter, (line, waiting, frozenset(breakpoints))
        if suspect != gutter.suspect:
            gutter.suspect = suspect
            gutter.update()
        if line is None and marked == (gutter.current, gutter.waiting, gutter.breakpoints):
            return
        gutter.current, gutter.waiting, gutter.breakpoints = marked
        rows = () if self.isHidden() or line is None else self.rows
        current = [position for position, row in enumerate(rows) if line and row.line == line - 1]
        tints = [self._marked(at, "muted" if waiting else "focus", 0.25) for at in current]
        # The tint would cover what is changed in the line.
        tints += [
            self._marked(at, "differs", 0.3, span)
            for at in current
            if len(rows[at].pieces) == 1
            for span in rows[at].marks
            if span[0] < span[1]
        ]
        self.setExtraSelections(tints)
        self.gutter.update()

    def createMimeDataFromSelection(self) -> QMimeData:
        """The source's own text: folds opened, gaps left out."""
        cursor = self.textCursor()
        (first, start), (last, end) = map(self._locate, (cursor.selectionStart(), cursor.selectionEnd()))
        lines: list[str] = []
        for position in range(first, last + 1):
            row = self.rows[position]
            if row.line is None:
                lines += [self._lines[line] for line in row.lines] if position < last or end else [""]
            else:
                lines.append(row.text[start if position == first else 0 : end if position == last else None])
        data = QMimeData()
        data.setText("\n".join(lines))
        return data

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if event.button() == Qt.MouseButton.LeftButton and not self.textCursor().hasSelection():
            self._unfold_at_cursor(anywhere=False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._unfold_at_cursor(anywhere=True)
        else:
            super().keyPressEvent(event)

    def _unfold_at_cursor(self, anywhere: bool) -> None:
        cursor = self.textCursor()
        for row in self.rows[cursor.blockNumber() :][:1]:
            if row.fold or anywhere or row.offset_at(cursor.positionInBlock())[1]:
                self.unfold_requested.emit(row)

    def _locate(self, position: int) -> tuple[int, int]:
        block = self.document().findBlock(position)
        return block.blockNumber(), self.rows[block.blockNumber()].offset_at(position - block.position())[0]

    def _insert_code(
        self, cursor: QTextCursor, row: ShownRow, piece: Piece, text: str, colours: Colouring
    ) -> None:
        marks = row.marks
        spans = [*((low, high) for low, high, _ in colours), *marks, *row.matches]
        edges = {edge for span in spans for edge in span if piece.start < edge < piece.end}
        for start, end in itertools.pairwise(sorted({piece.start, piece.end, *edges})):
            colour = next((name for low, high, name in colours if low <= start < high), "ink")
            found, marked = _within(start, row.matches), _within(start, marks)
            style = self._style(colour, "focus" if found else "differs" if marked else None, marked)
            cursor.insertText(text[start - piece.start : end - piece.start], style)

    def _char_format(self, colour: str, behind: str | None, bold: bool) -> QTextCharFormat:
        style = QTextCharFormat()
        style.setFontWeight(700 if bold else 400)
        style.setForeground(self._theme.colour(colour))
        if behind:
            style.setBackground(self._theme.tint(behind, 1 if behind == "window" else 0.3))
        return style

    def _block_format(self, row: ShownRow) -> QTextBlockFormat:
        block = QTextBlockFormat()
        if row.line is None:
            block.setBackground(self._theme.colour("window"))
        elif row.changed:
            block.setBackground(self._theme.tint(self.gutter.colour, 0.12))
        return block


def _within(offset: int, spans: Sequence[Span]) -> bool:
    return bool(spans) and any(low <= offset < high for low, high in spans)
