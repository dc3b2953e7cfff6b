"""The scrolling sheet. It asks for, and paints, only the cells that are in view."""

import math
import time
from collections.abc import Callable, Collection, Hashable, Iterator
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt
from PySide6.QtGui import (
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QToolTip

from fmdesk.api.overview import EVERY, Cell, Overview, Row, RowTitle
from fmdesk.gui.overview.painting import SheetPainter, extent_of
from fmdesk.gui.scheduling import Debouncer
from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import tooltip
from fmdesk.session.session import Session
from fmdesk.values.text import listed

_TITLE, _NARROWEST, _WIDEST, _LOWEST, _HIGHEST = 140, 168, 520, 134, 340
_MOST_BANKS = 3
_PAINTING_SECONDS = 0.018
"""Of the processor. Cells that are not ready by then are painted in the next frame."""
TITLES = -1
"""Stands for the column of the fixtures' titles, or the row of the versions' headings."""
_Key = Qt.Key


class Measures(NamedTuple):
    """With few versions, the rows run in two or three banks side by side, as on a contact sheet."""

    banks: int = 1
    title: int = _TITLE
    cell: QSize = QSize(_NARROWEST, _LOWEST)
    bank: int = 1
    """A bank's width."""


class Grid(QAbstractScrollArea):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__()
        self.setAccessibleName("Overview of the fixtures and versions")
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setMouseTracking(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._session, self._contacts, self._theme = session, session.contacts, theme
        self._parts, self.measures = SheetPainter(theme), Measures()
        self.zoom, self._hidden = 1.0, frozenset[str]()
        self.current = (0, 0)
        """The row and column that the keyboard is on."""
        self.is_complete = False
        """Whether the last frame had all that is in view."""
        self._pointed: tuple[int, int] | None = None
        self._tiles: dict[Hashable, tuple[object, QPixmap]] = {}
        self._titles: dict[Row, tuple[Overview, RowTitle]] = {}
        self._followed: object = None
        self._next_frame = Debouncer(self, self.viewport().update)
        self._contacts.prepare = lambda picture: extent_of([picture])
        self._contacts.changed.connect(self._measure)
        self._contacts.cells_changed.connect(self._measure)
        theme.changed.connect(self._restyle)

    def set_zoom(self, zoom: float) -> None:
        self.zoom = zoom
        self._measure()

    def hide_layers(self, names: Collection[str]) -> None:
        self._hidden = frozenset(names)
        self._restyle()

    def area(self, row: int, column: int) -> QRect:
        """In the viewport. Titles and headings stay put while the cells scroll under them."""
        banks, title, cell, bank = self.measures
        line, left = divmod(max(0, row), banks)[0], max(0, row) % banks * bank
        top = self._parts.heading_height + line * cell.height() - self.verticalScrollBar().value()
        x = left + title + column * cell.width() - self.horizontalScrollBar().value()
        across = (left, title) if column == TITLES else (x, cell.width())
        down = (0, self._parts.heading_height) if row == TITLES else (top, cell.height())
        return QRect(across[0], down[0], across[1], down[1])

    def place_at(self, point: QPoint) -> tuple[int, int] | None:
        sheet, (banks, title, cell, bank) = self._contacts.sheet, self.measures
        number = min(banks - 1, point.x() // bank)
        x, y = point.x() - number * bank - title, point.y() - self._parts.heading_height
        row = TITLES if y < 0 else (y + self.verticalScrollBar().value()) // cell.height() * banks + number
        column = TITLES if x < 0 else (x + self.horizontalScrollBar().value()) // cell.width()
        inside = sheet and row < len(sheet.rows) and column < len(sheet.columns) and max(row, column) >= 0
        return (row, column) if inside and self.viewport().rect().contains(point) else None

    def in_view(self) -> tuple[range, range]:
        """Rows and columns."""
        sheet, (banks, title, cell, _) = self._contacts.sheet, self.measures
        if not sheet:
            return range(0), range(0)
        x, y = self.horizontalScrollBar().value(), self.verticalScrollBar().value()
        bottom = math.ceil((y + self.viewport().height() - self._parts.heading_height) / cell.height())
        right = math.ceil((x + self.viewport().width() - title) / cell.width())
        return (
            range(y // cell.height() * banks, min(len(sheet.rows), bottom * banks)),
            range(x // cell.width(), min(len(sheet.columns), right)),
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        sheet, theme = self._contacts.sheet, self._theme
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), theme.colour("window"))
            self.is_complete = False
            if not sheet or not sheet.rows:
                painter.setPen(theme.colour("muted"))
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, self._why_empty())
                return
            rows, columns = self.in_view()
            names = [sheet.columns[column].names[0] for column in columns]
            self._contacts.want([(sheet.rows[row], name) for row in rows for name in names])
            self._paint_tiles(painter, sheet, rows, columns)
            painter.fillRect(
                0, 0, self.viewport().width(), self._parts.heading_height, theme.colour("window")
            )
            painter.setClipRect(self.viewport().rect().adjusted(self.measures.title, 0, 0, 0))
            for bank in range(self.measures.banks):
                for column in columns:
                    area = self.area(TITLES, column).translated(bank * self.measures.bank, 0)
                    self._parts.heading(painter, area, sheet.columns[column])

    def _paint_tiles(self, painter: QPainter, sheet: Overview, rows: range, columns: range) -> None:
        """Each cell and title is painted once into a tile, which is then only copied while it is in view."""
        spent, kept, ratio = 0.0, {}, self.devicePixelRatioF()
        self.is_complete = True
        for row in rows:
            for column, key, looks, paint in self._tiles_of(sheet, sheet.rows[row], columns):
                area, known = self.area(row, column), self._tiles.get(key)
                looks = (looks, area.size(), ratio)
                if not known or known[0] != looks:
                    if spent < _PAINTING_SECONDS:
                        began = time.thread_time()
                        tile = QPixmap(area.size() * ratio)
                        tile.setDevicePixelRatio(ratio)
                        tile.fill(self._theme.colour("window"))
                        with QPainter(tile) as own:
                            paint(own, QRect(QPoint(), area.size()))
                        known, spent = (looks, tile), spent + time.thread_time() - began
                    else:
                        self.is_complete = False
                        self._next_frame.request()
                if known:
                    kept[key] = known
                    painter.drawPixmap(area, known[1])
                elif column != TITLES:
                    painter.fillRect(area.adjusted(2, 2, -2, -2), self._theme.colour("base"))
                if column != TITLES:
                    self._outline(painter, area, (row, column))
        self._tiles = kept
        if self.is_complete:
            self._contacts.confirm_shown()
        self._titles = {row: known for row, known in self._titles.items() if row in kept}

    def _tiles_of(
        self, sheet: Overview, row: Row, columns: range
    ) -> Iterator[tuple[int, Hashable, object, Callable[[QPainter, QRect], None]]]:
        """Each one's column, its key, what its looks depend on, and its painter. The title is last."""
        drawn = [self._contacts.cell(row, column.names[0]) for column in sheet.columns]
        extent = extent_of(cell.picture for cell in drawn if cell)
        for number in columns:
            column = sheet.columns[number]
            cell = drawn[number] or Cell(sheet.verdict(row, column.names[0]))
            self.is_complete &= self._contacts.is_current(sheet, (row, column.names[0]))
            looks = (cell, extent, column.colour)
            paint = partial(self._parts.cell, cell=cell, colour=column.colour, extent=extent)
            yield number, (row, column.names[0]), looks, paint
        selected = self._contacts.is_selected(row)
        if self._titles.get(row, (None,))[0] is not sheet:
            self._titles[row] = sheet, sheet.title(row)
        title = self._titles[row][1]
        yield TITLES, row, (title, selected), partial(self._paint_title, title, selected)

    def _paint_title(self, title: RowTitle, selected: bool, painter: QPainter, area: QRect) -> None:
        if selected:
            painter.fillRect(area.adjusted(0, 2, 0, -2), self._theme.colour("selection"))
        self._parts.title(painter, area, title)

    def _outline(self, painter: QPainter, area: QRect, place: tuple[int, int]) -> None:
        if place == self._pointed or (place == self.current and self.hasFocus()):
            painter.setPen(QPen(self._theme.colour("fixed", 0.5 if place == self._pointed else 1), 2))
            painter.drawRect(area.adjusted(2, 2, -2, -2))

    def _why_empty(self) -> str:
        sheet, session = self._contacts.sheet, self._session
        if session.permission.waiting:
            return "This case has not been run."
        if not sheet or session.results.running:
            return "Running…" if session.selection.case else ""
        if sheet.total and self._contacts.show != EVERY:
            return "No fixture matches. Choose All fixtures above to see them all."
        failures = (run.failure.summary[:200] for run in sheet.runs.values() if run.failure)
        return f"No fixture has a result. {next(failures, 'F5 runs the case again.')}"

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._measure()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self._pointed, self.is_complete = None, False
        self.viewport().update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place = self.place_at(event.position().toPoint())
        if place != self._pointed:
            self._pointed = place
            self.viewport().setCursor(
                Qt.CursorShape.PointingHandCursor if place else Qt.CursorShape.ArrowCursor
            )
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (
            place := self.place_at(event.position().toPoint())
        ):
            self._compare(*place)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        sheet, (row, column), banks = self._contacts.sheet, self.current, self.measures.banks
        page = banks * max(1, self.verticalScrollBar().pageStep() // self.measures.cell.height())
        if not sheet or not sheet.rows:
            event.ignore()
        elif event.key() in (_Key.Key_Return, _Key.Key_Enter, _Key.Key_Space):
            self._compare(row, column)
        elif event.key() in (_Key.Key_Left, _Key.Key_Right):
            # Past a bank's edge, on into the next one.
            count, by = len(sheet.columns), 1 if event.key() == _Key.Key_Right else -1
            place = max(0, min(row % banks * count + column + by, banks * count - 1))
            self._go_to(row - row % banks + place // count, place % count)
        elif by := {
            _Key.Key_Up: -banks,
            _Key.Key_Down: banks,
            _Key.Key_PageUp: -page,
            _Key.Key_PageDown: page,
            _Key.Key_Home: -len(sheet.rows),
            _Key.Key_End: len(sheet.rows),
        }.get(_Key(event.key()), 0):
            self._go_to(row + by, column)
        else:
            event.ignore()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._pointed = None
            self.viewport().update()
        if not (event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent)):
            return super().viewportEvent(event)
        place = self.place_at(event.pos())
        QToolTip.showText(event.globalPos(), tooltip(self.describe(*place) if place else ""), self)
        return True

    def describe(self, row: int, column: int) -> str:
        if not (sheet := self._contacts.sheet):
            return ""
        lines = []
        if column != TITLES:
            names = sheet.columns[column].names
            titles = listed([sheet.case.version(name).title for name in names])
            lines += [titles + " behave alike. The pictures are of the first." * (len(names) > 1)]
            lines += [sheet.columns[column].score] * (row == TITLES)
        if row != TITLES:
            title = sheet.title(sheet.rows[row])
            lines += [title.label, title.place, title.given * (column == TITLES)]
            if column != TITLES and (cell := self._contacts.cell(sheet.rows[row], names[0])):
                lines += [f"{cell.verdict.text}: {''.join(piece.text for piece in cell.value)}"]
                lines += [cell.picture.caption] if cell.picture else []
            lines += [f"Expected: {title.expected}"] * bool(title.expected)
        return "\n".join([*filter(None, lines), "Click to compare."])

    def _compare(self, row: int, column: int) -> None:
        if sheet := self._contacts.sheet:
            self.current = (self.current[0] if row == TITLES else row, max(0, column))
            self._contacts.compare(
                None if row == TITLES else sheet.rows[row],
                None if column == TITLES else sheet.columns[column],
            )

    def _go_to(self, row: int, column: int) -> None:
        if sheet := self._contacts.sheet:
            self.current = max(0, min(row, len(sheet.rows) - 1)), column
            self._contacts.select(sheet.rows[self.current[0]])
            self._reveal()
            self.setAccessibleDescription(self.describe(*self.current))

    def _reveal(self) -> None:
        area, room = self.area(*self.current), self.viewport().rect()
        for bar, before, after in (
            (
                self.verticalScrollBar(),
                area.top() - self._parts.heading_height,
                area.bottom() - room.bottom(),
            ),
            (self.horizontalScrollBar(), area.left() - self.measures.title, area.right() - room.right()),
        ):
            bar.setValue(bar.value() + (before if before < 0 else max(0, after)))
        self.viewport().update()

    def _restyle(self) -> None:
        self._parts, self._tiles = SheetPainter(self._theme, self._hidden), {}
        self._measure()

    def _measure(self) -> None:
        """Cells are as large as lets the most be seen, and no smaller than can be read."""
        sheet, size = self._contacts.sheet, self.viewport().size()
        self.is_complete = False
        self.viewport().update()
        if not sheet or not sheet.rows or not self.isVisible():
            return
        scale, room = self._theme.scale * self.zoom, size.height() - self._parts.heading_height
        count, pictorial = len(sheet.columns), self._contacts.has_pictures is not False
        title, narrowest = round(_TITLE * self._theme.scale), round(_NARROWEST * scale)
        lowest = round(_LOWEST * scale) if pictorial else round(self._parts.least_height * max(1, self.zoom))
        most = size.width() // (title + count * narrowest) if pictorial else 1
        needed = math.ceil(len(sheet.rows) / max(1, room // round(1.3 * lowest)))
        banks = max(1, min(most, needed, _MOST_BANKS))
        bank, lines = size.width() // banks, math.ceil(len(sheet.rows) / banks)
        title += min(
            title if pictorial else round(1.6 * title),
            max(0, bank - title - count * narrowest) // (count + 1),
        )
        width = max(narrowest, min(round(_WIDEST * scale), (bank - title - GAP // 2) // count))
        highest = max(lowest, min(round(_HIGHEST * scale), width)) if pictorial else 2 * lowest
        self.measures = Measures(banks, title, QSize(width, max(lowest, min(highest, room // lines))), bank)
        for bar, whole, page in (
            (self.verticalScrollBar(), lines * self.measures.cell.height(), room),
            (self.horizontalScrollBar(), count * width, size.width() - title),
        ):
            was_at_the_end = bar.value() == bar.maximum() > 0
            bar.setRange(0, max(0, whole - page))
            if (
                was_at_the_end and page != bar.pageStep()
            ):  # The legend has grown, and would cover the last row.
                bar.setValue(bar.maximum())
            bar.setPageStep(page)
            bar.setSingleStep(lowest // 4)
        self._follow_selection(sheet)

    def _follow_selection(self, sheet: Overview) -> None:
        selection = self._session.selection
        row, column = min(self.current[0], len(sheet.rows) - 1), min(self.current[1], len(sheet.columns) - 1)
        self.current = row, column
        followed = (
            sheet.case.where,
            selection.variant,
            selection.fixture,
            selection.own,
            self._contacts.show,
        )
        if followed != self._followed:
            selected = (number for number, one in enumerate(sheet.rows) if self._contacts.is_selected(one))
            if (found := next(selected, None)) is not None:
                self._followed, self.current = followed, (found, column)
                self._reveal()
