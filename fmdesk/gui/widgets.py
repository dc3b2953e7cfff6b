"""Small parts that the panes are built from. None of them reads a case's text as markup."""

import html
import itertools
from collections.abc import Iterator

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import (
    QBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QSizePolicy,
    QSplitter,
    QTabWidget,
    QWidget,
)

from fmdesk.gui.theme import GAP
from fmdesk.values.text import literal, literal_line, shorten

_LONGEST_TEXT = 3000


def tooltip(text: str) -> str:
    return f"<p style='white-space: pre-wrap'>{html.escape(_shown(text))}</p>" if text else ""


def _shown(text: str) -> str:
    return literal(shorten(text, _LONGEST_TEXT))


class Label(QLabel):
    def __init__(self, text: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(_shown(text))

    def set_colour(self, colour: QColor) -> None:
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.WindowText, colour)
        self.setPalette(palette)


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
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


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


def row(*parts: Part, margin: int = 0, spacing: int = GAP) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, parts, margin, spacing)


def column(*parts: Part, margin: int = 0, spacing: int = GAP) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, margin, spacing)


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


def _box(direction: QBoxLayout.Direction, parts: tuple[Part, ...], margin: int, spacing: int) -> QBoxLayout:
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
