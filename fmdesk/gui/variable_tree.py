"""One side's call stack and variables."""

import math

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QFocusEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem

from fmdesk.gui.theme import Theme
from fmdesk.gui.widgets import tooltip
from fmdesk.session.session import Session
from fmdesk.session.variables import Path, VariableRow, Variables
from fmdesk.trace.recording import Recording
from fmdesk.values.text import LONGEST_LINE, literal, literal_line, shorten


class VariableTree(QTreeWidget):
    def __init__(self, session: Session, theme: Theme, side: int) -> None:
        super().__init__(columnCount=2)
        self.setHeaderHidden(True)
        self.setUniformRowHeights(True)
        self.setIndentation(10)
        self.setAccessibleName(("Left", "Right")[side] + " variables")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        self.setMinimumWidth(120)
        self._session, self._theme, self._side = session, theme, side
        self._rows: list[tuple[VariableRow, Path]] = []
        self._opened: dict[Path, bool] = {}
        self._chosen: tuple[VariableRow, Path] | None = None
        self._shown: tuple[object, ...] = ()
        self._filling = False
        self._job = ("variables", side)
        self.itemExpanded.connect(self._expanded)
        self.itemCollapsed.connect(self._collapsed)
        self.currentItemChanged.connect(self._choose)
        self.itemActivated.connect(self._activated)
        self.customContextMenuRequested.connect(self._menu)
        session.stepper.changed.connect(self._follow)
        theme.changed.connect(self._read)
        self.hide()

    def to_change(self, direction: int) -> None:
        if row := self._chosen_row():
            self._session.seeking.to_change(self._side, row, direction)

    def to_origin(self) -> None:
        if self._session.jobs.running(self._job):
            return  # The rows are still those of another step.
        item = self.currentItem()
        if item and not self._entry(item)[0].heading:
            self._session.seeking.to_origin(self._side, self._entry(item)[0])
        else:
            self._session.stepper.say("Select a variable, or an element of one, to see where it came from.")

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if self._session.stepper.leader != self._side:
            self._session.stepper.lead_with(self._side)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_names()

    def _chosen_row(self) -> VariableRow | None:
        if self._chosen and not self._chosen[0].heading:
            return self._chosen[0]
        self._session.stepper.say("Select a variable to follow its changes.")
        return None

    def _follow(self) -> None:
        stepper = self._session.stepper
        self.setVisible(stepper.active)
        shown = (stepper.comparison, *stepper.steps)
        if shown != self._shown:
            if shown[:1] != self._shown[:1]:
                self._chosen = None
                self._refill([])
            self._shown = shown
            self._read()

    def _read(self) -> None:
        """On a worker, because rebuilding a large value at a step can take longer than a frame."""
        stepper, side, opened = self._session.stepper, self._side, dict(self._opened)
        ours, theirs, steps = stepper.recording(side), stepper.recording(1 - side), list(stepper.steps)
        if ours and theirs:
            self._session.jobs.call(
                self._job,
                lambda _: (ours, Variables(ours, steps[side], theirs, steps[1 - side]).rows(opened)),
                self._arrived,
                patience=math.inf,
            )

    def _arrived(self, found: tuple[Recording, list[VariableRow]]) -> None:
        if found[0] is self._session.stepper.recording(self._side):
            self._refill(found[1])

    def _refill(self, rows: list[VariableRow]) -> None:
        top, self._filling = self.verticalScrollBar().value(), True
        self.clear()
        self._rows = []
        self._add(self.invisibleRootItem(), rows, ())
        self._filling = False
        self._fit_names()
        self.verticalScrollBar().setValue(top)

    def _add(self, parent: QTreeWidgetItem, rows: list[VariableRow], path: Path) -> None:
        theme = self._theme
        for row in rows:
            own = (*path, row.key)
            marks = "●" * row.changed + "≠" * row.differs
            text = f"is {row.alias}: {row.text}" if row.alias else row.text
            item = QTreeWidgetItem(
                parent, [literal_line(row.name), literal(shorten(f"{marks} {text}".strip(), LONGEST_LINE))]
            )
            item.setData(0, Qt.ItemDataRole.UserRole, len(self._rows))
            self._rows.append((row, own))
            notes = ["just changed"] * row.changed + ["differs from the other side"] * row.differs
            notes += [f"the same object as {row.alias}"] * bool(row.alias)
            for column in (0, 1):
                item.setToolTip(column, tooltip("\n".join([f"{row.name}  {row.text}", *notes])))
                if row.changed:
                    item.setBackground(column, theme.tint("focus", 0.22))
            item.setForeground(
                1, theme.colour("differs" if row.differs else "muted" if row.heading else "ink")
            )
            if row.heading:
                item.setFont(0, theme.font(bold=True))
            if row.children:
                item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
                item.setExpanded(self._opened.get(own, row.opened))
            if self._chosen and self._is_chosen(row, own):
                self._chosen = (row, own)
                self.setCurrentItem(item)

    def _is_chosen(self, row: VariableRow, path: Path) -> bool:
        """A variable stays chosen while out of sight, and another call's namesake does not replace it."""
        chosen, chosen_path = self._chosen or (row, ())
        return row.variable == chosen.variable if chosen.variable is not None else path == chosen_path

    def _entry(self, item: QTreeWidgetItem) -> tuple[VariableRow, Path]:
        index: int = item.data(0, Qt.ItemDataRole.UserRole)
        return self._rows[index]

    def _expanded(self, item: QTreeWidgetItem) -> None:
        row, path = self._entry(item)
        self._opened[path] = True
        if row.children and not item.childCount():
            self._add(item, row.children(), path)
        if not self._filling:
            self._fit_names()

    def _collapsed(self, item: QTreeWidgetItem) -> None:
        self._opened[self._entry(item)[1]] = False

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item and not self._filling:
            self._chosen = self._entry(item)

    def _activated(self, item: QTreeWidgetItem) -> None:
        if not self._entry(item)[0].children:
            self.to_origin()

    def _fit_names(self) -> None:
        self.setColumnWidth(0, min(self.sizeHintForColumn(0) + 4, max(60, self.width() // 2)))

    def _menu(self, position: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions(self.actions())
        menu.popup(self.viewport().mapToGlobal(position))
