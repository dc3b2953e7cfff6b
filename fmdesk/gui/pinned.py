"""A table whose first column, which names the rows, stays in view while the others scroll under it."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from fmdesk.gui.cells import CellView, Section
from fmdesk.gui.theme import Theme

_Index = QModelIndex | QPersistentModelIndex


class _Header(QHeaderView):
    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.offset():
            with QPainter(self.viewport()) as painter:
                self.paintSection(painter, QRect(0, 0, self.sectionSize(0), self.height()), 0)


class PinnedView(CellView):
    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__(theme, name)
        self.setHorizontalHeader(_Header(Qt.Orientation.Horizontal, self))
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)

    def columns_in_view(self) -> list[Section]:
        columns = super().columns_in_view()
        return [*(one for one in columns if one[0]), (0, 0, self.columnWidth(0))] if columns else []

    def visualRect(self, index: _Index) -> QRect:
        area = super().visualRect(index)
        return area.translated(self.horizontalOffset(), 0) if index.column() == 0 else area

    def indexAt(self, point: QPoint) -> QModelIndex:
        index = super().indexAt(point)
        return index.siblingAtColumn(0) if point.x() < self.columnWidth(0) else index

    def scrollTo(
        self, index: _Index, hint: QTableView.ScrollHint = QTableView.ScrollHint.EnsureVisible
    ) -> None:
        bar = self.horizontalScrollBar()
        before = bar.value()
        super().scrollTo(index, hint)
        if index.column() > 0:
            covered = self.columnWidth(0) - self.columnViewportPosition(index.column())
            bar.setValue(bar.value() - max(0, covered))
        else:
            bar.setValue(before)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        if dx:  # Qt has moved the painted pixels, the first column's too.
            self.viewport().update()
            self.horizontalHeader().viewport().update()
