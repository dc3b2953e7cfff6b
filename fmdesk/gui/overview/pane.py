"""The Overview: the sheet, and above it what to put on it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QSlider, QWidget

from fmdesk.api.overview import DIFFERING, EVERY, FAILING
from fmdesk.gui.canvas.batch import Batch, batches_of
from fmdesk.gui.canvas.ink import Ink
from fmdesk.gui.canvas.legend import Legend
from fmdesk.gui.overview.grid import Grid
from fmdesk.gui.scheduling import Debouncer
from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import CommandButton, ElidedLabel, Label, column, row
from fmdesk.session.overview import GROUP as CELLS
from fmdesk.session.session import Session
from fmdesk.values.text import plural

_LEGEND_MS = 30
_FILTERS = {EVERY: "All fixtures", FAILING: "Fixtures that fail", DIFFERING: "Fixtures where versions differ"}


class _Inked(NamedTuple):
    batches: Sequence[Batch]
    ink: Ink


class OverviewPane(QWidget):
    def __init__(self, session: Session, theme: Theme, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session, self._theme = session, theme
        self.grid, self.count = Grid(session, theme), ElidedLabel()
        self.filter, self.variants = QComboBox(), QComboBox()
        self.filter.addItems(list(_FILTERS.values()))
        self.variants.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.zoom = QSlider(Qt.Orientation.Horizontal)
        self.zoom.setRange(6, 25)
        self.zoom.setValue(10)
        self.zoom.setFixedWidth(110)
        for control, name, tip in (
            (self.filter, "Fixtures to show", "Which fixtures to show"),
            (self.variants, "Variant", "One variant's fixtures, or those of all, with a repeated input once"),
            (self.zoom, "Size of the cells", "Make the cells smaller or larger"),
        ):
            control.setAccessibleName(name)
            control.setToolTip(tip)
        export = CommandButton(actions["Export the overview…"], theme, text="Export…")
        tools = row(self.filter, self.variants, (self.count, 1), Label("Size"), self.zoom, export)
        self.legend = Legend(theme)
        self.legend.toggled.connect(lambda: self.grid.hide_layers(self.legend.hidden))
        self.setLayout(column(tools, (self.grid, 1), self.legend, spacing=GAP // 2))
        self.setFocusProxy(self.grid)
        self.filter.activated.connect(lambda position: session.contacts.filter(list(_FILTERS)[position]))
        self.variants.activated.connect(lambda: session.contacts.choose_variant(self.variants.currentData()))
        self.zoom.valueChanged.connect(lambda tenths: self.grid.set_zoom(tenths / 10))
        self._listed: tuple[int, ...] = ()
        session.contacts.changed.connect(self._refresh)
        theme.changed.connect(self._refresh)
        describer = Debouncer(self, self._describe, _LEGEND_MS, lambda: session.jobs.busy(CELLS))
        for signal in (session.contacts.changed, session.contacts.cells_changed):
            signal.connect(describer.request)
        theme.changed.connect(describer.request)

    def _describe(self) -> None:
        """The layers of the cells in view. It does not shrink while they scroll, or they would jump."""
        contacts, (rows, columns) = self._session.contacts, self.grid.in_view()
        sheet, described = contacts.sheet, []
        for heading in sheet.columns[columns.start : columns.stop] if sheet else ():
            cells = [contacts.cell(sheet.rows[number], heading.names[0]) for number in rows if sheet]
            batches = [one for cell in cells if cell and cell.picture for one in batches_of(cell.picture)]
            described.append(_Inked(batches, Ink(self._theme, heading.colour)))
        self.legend.setVisible(contacts.has_pictures is not False)
        self.legend.describe(described, steady=sheet is not None)

    def _refresh(self) -> None:
        contacts, selection = self._session.contacts, self._session.selection
        if not (sheet := contacts.sheet):
            self.count.setText("")
            return
        if sheet.case.variants != self._listed:
            self._listed = sheet.case.variants
            self.variants.clear()
            for variant in self._listed:
                self.variants.addItem(f"Variant {variant}", variant)
            self.variants.addItem("All variants")
        self.variants.setVisible(len(self._listed) > 1)
        chosen = (
            self.variants.count() - 1 if contacts.all_variants else self.variants.findData(selection.variant)
        )
        self.variants.setCurrentIndex(chosen)
        self.filter.setCurrentIndex(list(_FILTERS).index(contacts.show))
        fixtures = plural(sheet.total, "fixture")
        shown = fixtures if len(sheet.rows) == sheet.total else f"{len(sheet.rows):,} of {fixtures}"
        versions = plural(len(sheet.case.versions), "version")
        if len(sheet.columns) < len(sheet.case.versions):
            versions += f" in {plural(len(sheet.columns), 'column')}, since some behave alike"
        self.count.setText(f"{shown}, {versions}. Click a cell to compare.")
        self.count.set_colour(self._theme.colour("muted"))
