"""The filters of the case list."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QComboBox, QPushButton, QWidget

from fmdesk.gui.widgets import ElidedLabel, row
from fmdesk.library.catalogue import FAILED, OK, UNVERIFIED, Query
from fmdesk.session.browser import Browser
from fmdesk.storage.case_store import DONE, NEW, REPAIRED, STARTED
from fmdesk.values.text import literal_line

# By the field of the query, each value with its title.
_CHOICES: dict[str, dict[object, str]] = {
    "category": {"": "Any category"},
    "family": {"": "Any family"},
    "has_repair": {None: "With or without a repair", True: "Has a repair", False: "No repair"},
    "verification": {
        "": "Verified or not",
        OK: "Verified",
        FAILED: "Failed to verify",
        UNVERIFIED: "Not verified",
    },
    "progress": {"": "Any progress", NEW: "New", STARTED: "Started", REPAIRED: "Repaired", DONE: "Done"},
}


class Filters(QWidget):
    def __init__(self, browser: Browser) -> None:
        super().__init__()
        self._browser = browser
        self._values: dict[str, list[object]] = {}
        self.boxes = {field: QComboBox(maxVisibleItems=25, minimumContentsLength=14) for field in _CHOICES}
        for field, box in self.boxes.items():
            box.setAccessibleName(f"Filter by {field.replace('_', ' ')}")
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.activated.connect(partial(self._chosen, field))
        self.setLayout(row(*((box, 1) for box in self.boxes.values())))
        browser.changed.connect(self._refresh)
        browser.preview_changed.connect(self._refresh)

    def showEvent(self, event: object) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        browser = self._browser
        # There are thousands of families, so the one on offer is that of the case in view.
        found = {
            "category": browser.listing.categories,
            "family": [browser.preview.family if browser.preview else ""],
        }
        for field, box in self.boxes.items():
            value = getattr(browser.query, field)
            titles = {name: literal_line(str(name), 90) for name in ("", *found.get(field, ()), value)}
            titles = (titles if field in found else {}) | _CHOICES[field]
            if list(titles) != self._values.get(field):
                self._values[field] = list(titles)
                box.clear()
                box.addItems(list(titles.values()))
            box.setCurrentIndex(self._values[field].index(value))

    def _chosen(self, field: str, position: int) -> None:
        self._browser.search(replace(self._browser.query, **{field: self._values[field][position]}))  # type: ignore[arg-type]


class FilterNote(QWidget):
    """Says what the filters hide while they are themselves out of sight."""

    def __init__(self, browser: Browser) -> None:
        super().__init__()
        self._browser = browser
        self.text, self.clear = ElidedLabel(), QPushButton("Show all", flat=True)
        self.clear.clicked.connect(lambda: browser.search(Query(browser.query.text)))
        self.setLayout(row((self.text, 1), self.clear))

    def refresh(self, wanted: bool) -> None:
        values = {field: getattr(self._browser.query, field) for field in _CHOICES}
        titles = [
            _CHOICES[field].get(value, f"{field.capitalize()}: {value}")
            for field, value in values.items()
            if value not in ("", None)
        ]
        self.text.setText(", ".join(titles))
        self.setVisible(wanted and bool(titles))
