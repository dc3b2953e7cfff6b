"""A read-only page of headings, prose and values, built without markup."""

import re
from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit

from fmdesk.diff.values import Marked
from fmdesk.gui.theme import GAP, Theme
from fmdesk.values.text import literal, literal_line, shorten

_LONGEST_PARAGRAPH = 8000
_SMALL_LIST = re.compile(r"[\[(][^\[\]()\n]{1,24}[\])]")


class Document(QTextEdit):
    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__(readOnly=True)
        self.setAccessibleName(name)
        self.setFrameShape(QTextEdit.Shape.NoFrame)
        self.setTextInteractionFlags(
            self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.document().setDocumentMargin(GAP)
        self.document().setUndoRedoEnabled(False)
        self._theme = theme

    def rewind(self) -> None:
        """Writing pushes the cursor along, so without this a page would open at its end."""
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def heading(self, text: str, colour: str = "muted") -> None:
        self._paragraph(GAP).insertText(literal_line(text), self._style(colour, bold=True))

    def aside(self, text: str, colour: str = "muted") -> None:
        """More on the current line."""
        self._end().insertText(f"  {literal_line(text)}", self._style(colour))

    def prose(self, text: str, colour: str = "ink") -> None:
        self._paragraph().insertText(literal(shorten(text, _LONGEST_PARAGRAPH)), self._style(colour))

    def code(self, pieces: Iterable[Marked] | str) -> None:
        cursor = self._paragraph()
        plain = self._style("ink")
        plain.setFont(self._theme.code_font())
        marked = QTextCharFormat(plain)
        marked.setBackground(self._theme.tint("differs", 0.25))
        marked.setFontWeight(700)
        pieces = [
            Marked(literal(shorten(text, _LONGEST_PARAGRAPH)), differs)
            for text, differs in ([(pieces, False)] if isinstance(pieces, str) else pieces)
        ]
        # Lines break between small lists, not inside them. Qt copies a no-break space as a plain one.
        text = _SMALL_LIST.sub(
            lambda found: found[0].replace(" ", "\xa0"), "".join(piece.text for piece in pieces)
        )
        position = 0
        cursor.beginEditBlock()  # Or the page is laid out again for each piece.
        for piece in pieces:
            cursor.insertText(text[position : position + len(piece.text)], marked if piece.differs else plain)
            position += len(piece.text)
        cursor.endEditBlock()

    def section(self, title: str, text: str) -> None:
        if text:
            self.heading(title)
            self.prose(text)

    def _end(self) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        return cursor

    def _paragraph(self, space_above: int = 1) -> QTextCursor:
        cursor = self._end()
        if not self.document().isEmpty():
            block = QTextBlockFormat()
            block.setTopMargin(space_above)
            cursor.insertBlock(block)
        return cursor

    def _style(self, colour: str, bold: bool = False) -> QTextCharFormat:
        style = QTextCharFormat()
        style.setFont(self._theme.font(bold=bold))
        style.setForeground(self._theme.colour(colour))
        return style
