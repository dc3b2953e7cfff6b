"""A text box that highlights and indents Python."""

from collections.abc import Iterator

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import (
    QKeyEvent,
    QSyntaxHighlighter,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
)
from PySide6.QtWidgets import QPlainTextEdit

from fmdesk.gui.source.shown import units
from fmdesk.gui.source.syntax import Colouring, colouring
from fmdesk.gui.theme import Theme

_INDENT = 4
_Move = QTextCursor.MoveOperation
_LEAVING = ("return", "break", "continue", "raise", "pass")


class CodeEdit(QPlainTextEdit):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.document().setDocumentMargin(2)
        self.highlighter = _Highlighter(self.document(), theme)

    def source(self) -> str:
        # toPlainText would turn no-break spaces into plain ones.
        return self.document().toRawText().replace("\u2029", "\n")

    def visible_blocks(self) -> Iterator[tuple[QTextBlock, QRect]]:
        block = self.firstVisibleBlock()
        while block.isValid():
            area = self.blockBoundingGeometry(block).translated(self.contentOffset()).toRect()
            if area.top() > self.height():
                return
            yield block, area
            block = block.next()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cursor = self.textCursor()
        before = cursor.block().text()[: cursor.positionInBlock()]
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            cursor.insertText("\n" + _next_indent(before))
        elif event.key() == Qt.Key.Key_Backtab or (event.key() == Qt.Key.Key_Tab and cursor.hasSelection()):
            self._shift_lines(cursor, inwards=event.key() == Qt.Key.Key_Tab)
        elif event.key() == Qt.Key.Key_Tab and not event.modifiers():
            cursor.insertText(" " * (_INDENT - len(before) % _INDENT))
        elif (
            event.key() == Qt.Key.Key_Backspace
            and before
            and not before.strip(" ")
            and not cursor.hasSelection()
        ):
            cursor.movePosition(_Move.Left, QTextCursor.MoveMode.KeepAnchor, (len(before) - 1) % _INDENT + 1)
            cursor.removeSelectedText()
        else:
            super().keyPressEvent(event)
            return
        self.ensureCursorVisible()

    def _shift_lines(self, cursor: QTextCursor, inwards: bool) -> None:
        document = self.document()
        first = document.findBlock(cursor.selectionStart()).blockNumber()
        last = document.findBlock(cursor.selectionEnd() - cursor.hasSelection()).blockNumber()
        cursor.beginEditBlock()
        for block in map(document.findBlockByNumber, range(first, last + 1)):
            line = QTextCursor(block)
            spaces = len(block.text()) - len(block.text().lstrip(" "))
            line.movePosition(
                _Move.Right, QTextCursor.MoveMode.KeepAnchor, 0 if inwards else min(_INDENT, spaces)
            )
            line.insertText(" " * _INDENT if inwards and block.text() else "")
        cursor.endEditBlock()


def _next_indent(line: str) -> str:
    indent = line[: len(line) - len(line.lstrip())]
    step = "\t" if "\t" in indent else " " * _INDENT
    if line.rstrip().endswith(":"):
        return indent + step
    return indent.removesuffix(step) if line.split()[:1] and line.split()[0] in _LEAVING else indent


class _Highlighter(QSyntaxHighlighter):
    """A line that is being typed is coloured alone. `recolour` puts right what spans lines."""

    def __init__(self, document: QTextDocument, theme: Theme) -> None:
        super().__init__(document)
        self._theme = theme
        self._known: dict[tuple[int, str], Colouring] = {}
        self._painted: dict[int, object] = {}

    def recolour(self, source: str) -> None:
        lines = tuple(source.split("\n"))
        self._known = dict(zip(enumerate(lines), colouring(lines), strict=True))
        for (number, line), colours in self._known.items():
            if self._painted.get(number) != (line, colours, self._theme.hex("ink")):
                self.rehighlightBlock(self.document().findBlockByNumber(number))

    def highlightBlock(self, text: str) -> None:
        number = self.currentBlock().blockNumber()
        colours = self._known.get((number, text)) or colouring([text])[0]
        self._painted[number] = (text, colours, self._theme.hex("ink"))
        for start, end, colour in colours:
            style = QTextCharFormat()
            style.setForeground(self._theme.colour(colour))
            self.setFormat(units(text[:start]), units(text[start:end]), style)
