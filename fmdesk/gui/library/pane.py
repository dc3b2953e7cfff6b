"""The case list. Given the whole window, it also shows the filters, a preview and the work on the library."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QPushButton, QWidget

from fmdesk.diff.lines import LONG_LINE, source_lines, unified_diff
from fmdesk.formats.fields import UnknownFields
from fmdesk.gui.library.dialogs import LibraryDialogs
from fmdesk.gui.library.table import CaseTable
from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import CommandButton, Document, ElidedLabel, SearchField, column, panel, row, splitter
from fmdesk.library.catalogue import FAILED, OK, UNVERIFIED, Query
from fmdesk.library.index import Conflict
from fmdesk.model.case import BROKEN, Case
from fmdesk.session.browser import LIBRARY, OPEN, Browser
from fmdesk.session.library_tasks import LibraryTask, LibraryTasks
from fmdesk.session.session import Session
from fmdesk.storage.case_store import DONE, NEW, REPAIRED, STARTED
from fmdesk.values.text import literal_line, plural, shorten

_SHELVES = {OPEN: "Open", LIBRARY: "Library"}
_BUTTONS = {
    "Add files or exports…": "Add files…",
    "Add a folder…": "Add a folder…",
    "Verify these cases": "Verify",
    "Split these cases…": "Split…",
    "Export these cases…": "Export…",
}


class CasesPane(QWidget):
    opened = Signal()
    """The user is done looking, and wants the selected case."""

    def __init__(self, session: Session, theme: Theme, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        browser = self._browser = session.browser
        self.wide = False
        self.shelf, self.search = QComboBox(), SearchField(placeholderText="Search", clearButtonEnabled=True)
        self.shelf.setAccessibleName("Open cases or the library")
        self.shelf.setToolTip("List the open cases, or those in your library")
        self.shelf.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.shelf.addItems(list(_SHELVES.values()))
        self.search.setAccessibleName("Search the cases")
        self.table, self.count = CaseTable(browser, theme), ElidedLabel()
        self.dialogs = LibraryDialogs(session, self, self.table.selected)
        self.filters, self.filter_note = Filters(browser), FilterNote(browser)
        self.preview, self.outcome = Preview(browser, theme), OutcomePane(session.tasks, self.dialogs, theme)

        top = row(
            self.shelf, (self.search, 1), CommandButton(actions["Browse the library"], theme, "library")
        )
        buttons = (CommandButton(actions[name], theme, text=text) for name, text in _BUTTONS.items())
        self._actions = panel(row((self.count, 1), *buttons))
        self._side = splitter(Qt.Orientation.Vertical, (self.preview, 55), (self.outcome, 45))
        body = splitter(
            Qt.Orientation.Horizontal, (panel(column((self.table, 1), self._actions)), 70), (self._side, 30)
        )
        self.setLayout(column(top, self.filters, self.filter_note, (body, 1), spacing=GAP // 2))

        self.shelf.activated.connect(lambda position: browser.show(list(_SHELVES)[position]))
        self.search.textChanged.connect(lambda text: browser.search(replace(browser.query, text=text)))
        self.search.returnPressed.connect(lambda: self._open(self.table.currentIndex()))
        self.search.stepped.connect(self.table.step)
        self.table.doubleClicked.connect(self._open)
        self.table.selectionModel().selectionChanged.connect(self._count)
        browser.changed.connect(self._refresh)
        session.selection.case_changed.connect(self.table.follow)
        self.set_wide(False)

    @property
    def lists_library_cases(self) -> bool:
        return self._browser.shelf == LIBRARY and bool(self._browser.listing.numbers)

    def start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def set_wide(self, wide: bool) -> None:
        self.wide = wide
        for part in (self.filters, self._actions, self._side):
            part.setVisible(wide)
        self.table.set_wide(wide)
        self._refresh()

    def _open(self, index: QModelIndex) -> None:
        position = max(0, index.row())
        if self._browser.listing.numbers:
            if position != self._browser.position:
                self._browser.choose(position)
            self.opened.emit()

    def _refresh(self) -> None:
        browser = self._browser
        for position, (shelf, title) in enumerate(_SHELVES.items()):
            self.shelf.setItemText(position, f"{title} ({len(browser.listings[shelf].numbers):,})")
        self.shelf.setCurrentIndex(list(_SHELVES).index(browser.shelf))
        if self.search.text() != browser.query.text:
            self.search.setText(browser.query.text)
        self.filter_note.refresh(not self.wide)
        self._count()

    def _count(self) -> None:
        if not self.wide:
            return
        listing, selected = self._browser.listing, len(self.table.selected())
        found = plural(listing.total, "case")
        if len(listing.numbers) < listing.total:
            found = f"{len(listing.numbers):,} of {found}"
        some = 1 < selected < len(listing.numbers)
        self.count.setText(f"{found}, {selected:,} selected" if some else found)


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
            box.setToolTip(box.accessibleName())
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
        self.clear.setToolTip("Clear the filters")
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


_MOST_LINES = 20


class Preview(Document):
    def __init__(self, browser: Browser, theme: Theme) -> None:
        super().__init__(theme, "Preview of the case")
        self._browser = browser
        self.setPlaceholderText("Select a case to look at it. Enter opens it.")
        browser.preview_changed.connect(self._rewrite)
        theme.changed.connect(self._rewrite)

    def _rewrite(self) -> None:
        self.clear()
        case = self._browser.preview
        if not case:
            return
        self.heading(shorten(f"{case.id} · {case.title}" if case.title else case.id, 300), "ink")
        self.prose(case.abstract)
        self.section("Root cause", case.root_cause)
        if changed := list(itertools.islice(_changed_lines(case), _MOST_LINES)):
            self.heading(f"Broken against {case.best.title}")
            self.code("\n".join(shorten(line, LONG_LINE) for line in changed))
        self.section("Contract", case.contract)
        self.section("Family", case.family)
        self.section("Evaluation group", case.evaluation_group)
        self.rewind()


def _changed_lines(case: Case) -> Iterator[str]:
    """Those of a project follow the name of their file."""
    broken, best = case.version(BROKEN), case.best
    for ours, theirs in broken.changed_files(best):
        yield from [ours] if case.project else []
        lines = source_lines(unified_diff(broken.files.get(ours, ""), best.files.get(theirs, ""), "", ""))[2:]
        yield from (f"{line[0]} {line[1:].strip()}" for line in lines if line.startswith(("+", "-")))


_MOST_PROBLEMS = 50
_MOST_CATEGORIES = 400


class OutcomePane(QWidget):
    def __init__(self, tasks: LibraryTasks, dialogs: LibraryDialogs, theme: Theme) -> None:
        super().__init__()
        self._tasks = tasks
        self.text = Document(theme, "Outcome of the last work on the library")
        self.resume, self.replace = QPushButton("Resume"), QPushButton("Replace them")
        self.map_fields, self.save = QPushButton("Map the fields…"), QPushButton("Save the report…")
        self.resume.setToolTip("Go on adding from where it stopped")
        self.replace.setToolTip("Add them again, in place of the library's cases with the same ids")
        self.map_fields.setToolTip("Say which fields of the records hold which parts of a case")
        self.save.setToolTip("Write this outcome to a file")
        self.resume.clicked.connect(lambda: self._add_again(False))
        self.replace.clicked.connect(lambda: self._add_again(True))
        self.map_fields.clicked.connect(dialogs.map_fields)
        self.save.clicked.connect(dialogs.save_report)
        self.setLayout(
            column((self.text, 1), row(self.resume, self.replace, self.map_fields, self.save, None))
        )
        tasks.changed.connect(self._rewrite)
        theme.changed.connect(self._rewrite)
        self.hide()

    def _add_again(self, replace: bool) -> None:
        sources = self._tasks.latest.sources if self._tasks.latest else ()
        self._tasks.add(
            [source._replace(replace=replace or source.replace) for source in sources], quietly=True
        )

    def _rewrite(self) -> None:
        task, over = self._tasks.latest, not self._tasks.running
        self.setVisible(task is not None)
        if not task:
            return
        self.text.clear()
        self.text.heading(task.title, "ink")
        self.text.aside("done" if task.finished else f"{'stopped at ' if over else ''}{task.share:.0%}")
        self.text.prose(task.sentence)
        self.text.section("Next", "\n".join(self._tasks.waiting))
        if over:
            self._details(task)
        self.text.rewind()
        kinds = set(map(type, task.tally.rejected)) if over else set()
        self.resume.setVisible(over and bool(task.sources) and not task.finished)
        self.replace.setVisible(Conflict in kinds and bool(task.sources))
        self.map_fields.setVisible(UnknownFields in kinds)
        self.save.setVisible(over and bool(task.verdicts))

    def _details(self, task: LibraryTask) -> None:
        rows = sorted(task.summary.rows(), key=lambda one: one.ok == one.total)[:_MOST_CATEGORIES]
        lines = (
            f"{'✓' if one.ok == one.total else '✗'} {one.ok:,} of {one.total:,}  {one.category}"
            for one in rows
        )
        self.text.section("By category", "\n".join(shorten(line, 80) for line in lines))
        self.text.section("Left out", "\n".join(task.remarks))
        failures = (f"{one.id or one.where}: {one.problems[0]}" for one in task.verdicts if one.problems)
        problems = list(
            itertools.islice(itertools.chain(map(str, task.tally.rejected), failures), _MOST_PROBLEMS)
        )
        if problems:
            self.text.heading(
                "Problems" if len(problems) < _MOST_PROBLEMS else f"First {len(problems)} problems", "bad"
            )
        for problem in problems:
            self.text.prose(shorten(problem, 600))
