"""Small parts that the panes are built from. None of them reads a case's text as markup."""

import html
import itertools
import math
import re
from collections.abc import Iterable, Iterator
from functools import partial

from PySide6.QtCore import QByteArray, QSize, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QColor,
    QFont,
    QIcon,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QPalette,
    QPixmap,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import (
    QBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QSizePolicy,
    QSplitter,
    QTabWidget,
    QTextEdit,
    QToolButton,
    QWidget,
)

from fmdesk.diff.values import Marked
from fmdesk.gui.theme import GAP, Theme
from fmdesk.storage.shipped import shipped_folder
from fmdesk.values.text import literal, literal_line, shorten

_LONGEST_TEXT = 3000


def tooltip(text: str) -> str:
    return f"<p style='white-space: pre-wrap'>{html.escape(_shown(text))}</p>" if text else ""


def _shown(text: str) -> str:
    return literal(shorten(text, _LONGEST_TEXT))


class Label(QLabel):
    _colour: QColor | None = None

    def __init__(self, text: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(_shown(text))

    def set_colour(self, colour: QColor) -> None:
        if colour != self._colour:
            self._colour, palette = colour, QPalette()
            palette.setColor(QPalette.ColorRole.WindowText, colour)
            self.setPalette(palette)


class Message(Label):
    """Sentences that wrap to the room that there is, and can be copied."""

    def __init__(self) -> None:
        super().__init__()
        self.setWordWrap(True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)


_QUOTED = re.compile(r"`([^`\n]+)`")


class Prose(Message):
    """Sentences in which what stands between backticks is set as code."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme, self.words = theme, ""

    def say(self, text: str, verbatim: str = "") -> None:
        """`verbatim` follows, with any backticks that it has: they may be part of a value."""
        self.words = text + verbatim
        parts = [html.escape(part) for part in _QUOTED.split(_shown(text))]
        if len(parts) == 1:
            self.setTextFormat(Qt.TextFormat.PlainText)
            self.setText(self.words)
            return
        family, behind = self._theme.code_font().family(), self._theme.tint("muted", 0.2).name()
        code = f'font-family: "{html.escape(family)}"; background: {behind}'
        parts[1::2] = (f"<span style='{code}'>{part}</span>" for part in parts[1::2])
        self.setTextFormat(Qt.TextFormat.RichText)
        QLabel.setText(
            self,
            f"<span style='white-space: pre-wrap'>{''.join(parts)}{html.escape(_shown(verbatim))}</span>",
        )


class ElidedLabel(Label):
    """One line that gives way to its neighbours. The tooltip has all of it."""

    _whole = ""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def setText(self, text: str) -> None:
        if text != self._whole:
            self._whole = text
            super().setText(literal_line(text, _LONGEST_TEXT))
            self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(self._font())
            text = painter.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)

    def _font(self) -> QFont:
        return self.font()


class SearchField(QLineEdit):
    """It keeps the keyboard while Up and Down move through what it finds."""

    stepped = Signal(int)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        by = {Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1}.get(Qt.Key(event.key()))
        if by and not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
            self.stepped.emit(by)
        else:
            super().keyPressEvent(event)


Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""A widget or layout, perhaps with its stretch. None is stretchable space."""


def _box(direction: QBoxLayout.Direction, *parts: Part, margin: int = 0, spacing: int = GAP) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item, stretch)
        else:
            layout.addLayout(item, stretch)
    return layout


row = partial(_box, QBoxLayout.Direction.LeftToRight)
column = partial(_box, QBoxLayout.Direction.TopToBottom)


def panel(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def splitter(orientation: Qt.Orientation, *parts: tuple[QWidget, int]) -> QSplitter:
    """Each part with its share of the room."""
    made = QSplitter(orientation)
    made.setChildrenCollapsible(False)
    made.setHandleWidth(GAP)
    for widget, _ in parts:
        made.addWidget(widget)
    made.setSizes([100 * share for _, share in parts])
    return made


def chain_focus(*parts: QWidget) -> None:
    """Make Tab follow the layout, and not the order in which the widgets were made."""
    widgets = itertools.chain.from_iterable(map(_in_reading_order, parts))
    stops = [widget for widget in widgets if widget.focusPolicy() & Qt.FocusPolicy.TabFocus]
    for first, second in itertools.pairwise(stops):
        QWidget.setTabOrder(first, second)


def _in_reading_order(part: QWidget | QLayout) -> Iterator[QWidget]:
    inside: list[QWidget | QLayout | None]
    if isinstance(part, QLayout):
        items = filter(None, map(part.itemAt, range(part.count())))
        inside = [item.widget() or item.layout() for item in items]
    elif isinstance(part, QSplitter | QTabWidget):
        inside = [
            *([part.tabBar()] if isinstance(part, QTabWidget) else []),
            *map(part.widget, range(part.count())),
        ]
    else:
        yield part
        inside = [part.layout()]
    for one in inside:
        if one is not None:
            yield from _in_reading_order(one)


_ICON_SIZE, _ICON_PIXELS = QSize(16, 16), 64


class CommandButton(QToolButton):
    def __init__(self, action: QAction, theme: Theme, icon: str = "", text: str = "") -> None:
        super().__init__(autoRaise=bool(icon))
        self._action, self._theme, self._icon = action, theme, icon
        action.setIconVisibleInMenu(False)
        action.setIconText(text or action.text())
        self.setDefaultAction(action)
        self.setAccessibleName(action.text())
        theme.changed.connect(self._restyle)
        self._restyle()

    def set_icon(self, icon: str) -> None:
        if icon != self._icon:
            self._icon = icon
            self._restyle()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.isChecked():
            # The style's own sunken look is too faint in the dark theme.
            with QPainter(self) as painter:
                painter.fillRect(3, self.height() - 3, self.width() - 6, 2, self._theme.colour("focus"))

    def _restyle(self) -> None:
        if not self._icon:
            return
        # More slowly than the text, or a row of them would push the window off a small screen.
        self.setIconSize(_ICON_SIZE * math.sqrt(self._theme.scale))
        drawing = (shipped_folder("resources") / "icons" / f"{self._icon}.svg").read_text()
        drawing = drawing.replace("currentColor", self._theme.hex("ink"))
        pixmap = QPixmap(_ICON_PIXELS, _ICON_PIXELS)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            QSvgRenderer(QByteArray(drawing.encode())).render(painter)
        self._action.setIcon(QIcon(pixmap))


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

    def code(self, pieces: Iterable[Marked] | str, longest: int = _LONGEST_PARAGRAPH) -> None:
        cursor = self._paragraph()
        plain = self._style("ink")
        plain.setFont(self._theme.code_font())
        marked = QTextCharFormat(plain)
        marked.setBackground(self._theme.tint("differs", 0.25))
        marked.setFontWeight(700)
        pieces = [
            Marked(literal(shorten(text, longest)), differs)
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
