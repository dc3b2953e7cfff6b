"""The Overview: the sheet, and above it what to put on it."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QSlider, QWidget

from fmdesk.api.overview import DIFFERING, EVERY, FAILING
from fmdesk.gui.overview.grid import Grid
from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import CommandButton, ElidedLabel, Label, column, row
from fmdesk.session.session import Session
from fmdesk.values.text import plural

_FILTERS = {EVERY: "All fixtures", FAILING: "Fixtures that fail", DIFFERING: "Fixtures where versions differ"}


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
        self.setLayout(column(tools, (self.grid, 1), spacing=GAP))
        self.setFocusProxy(self.grid)
        self.filter.activated.connect(lambda position: session.contacts.filter(list(_FILTERS)[position]))
        self.variants.activated.connect(lambda: session.contacts.choose_variant(self.variants.currentData()))
        self.zoom.valueChanged.connect(lambda tenths: self.grid.set_zoom(tenths / 10))
        self._listed: tuple[int, ...] = ()
        session.contacts.changed.connect(self._refresh)
        theme.changed.connect(self._refresh)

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
