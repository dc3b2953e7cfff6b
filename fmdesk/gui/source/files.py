"""The files of two versions: how each compares, and the tabs that choose one of a project's."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QCompleter, QSizePolicy, QTabBar, QToolButton, QWidget

from fmdesk.gui.dialogs import ask_form
from fmdesk.gui.source.rows import MOST_MATCHES, FoldedDiff
from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import CommandButton, row, tooltip
from fmdesk.model.case import Location, Version
from fmdesk.model.project import short_names
from fmdesk.trace.recording import Recording
from fmdesk.values.text import literal_line

SCRIPT = ""
"""Stands for the one file of a script, which has another name in each version."""
_NO_FILE = "(this version has no such file)"
_MOST_TABS = 30


class FileDiffs:
    """A file is compared when it is first asked for."""

    def __init__(self, versions: Sequence[Version]) -> None:
        self.versions = list(versions)
        self.of_project = any(one.of_project for one in versions)
        self.changed = versions[0].tree.changed(versions[1].tree) if self.of_project else [SCRIPT]
        self.compared: dict[str, FoldedDiff] = {}

    def __getitem__(self, file: str) -> FoldedDiff:
        if file not in self.compared:
            left, right = self._texts(file) or ("", "")
            self.compared[file] = FoldedDiff(left, right, self.of_project)
            self.compared[file].marks_words = _NO_FILE not in (left, right)
        return self.compared[file]

    @property
    def names(self) -> list[str]:
        return sorted({name for version in self.versions for name in version.files})

    def file_of(self, location: Location) -> str:
        return location.file if self.of_project else SCRIPT

    def location(self, side: int, file: str, line: int) -> Location:
        return Location(file or self.versions[side].entry, line)

    def open_functions(self, file: str, recordings: Sequence[Recording]) -> None:
        """Unfold those that either side's recording has."""
        rows = self[file]
        for side, recording in enumerate(recordings):
            for site in (recording.sites[function.site] for function in recording.functions):
                if file in (SCRIPT, site.file):
                    rows.open_lines(side, range(site.line - 1, site.body_end))
                    rows.always_folds = self.of_project
        rows.open_short_folds()

    def search(self, text: str, first: str) -> list[tuple[str, int]]:
        """In the changed files and those that have been on show. Gives each match's file and number there."""
        pattern, found = re.compile(re.escape(text), re.IGNORECASE), list[tuple[str, int]]()
        for file in dict.fromkeys((first, *self.changed, *self.compared)):
            wanted = text if len(found) < MOST_MATCHES else ""
            if file in self.compared or (wanted and any(map(pattern.search, self._texts(file)))):
                self[file].search(wanted)
                found += ((file, number) for number in range(len(self[file].matches)))
        return found

    def _texts(self, file: str) -> list[str]:
        return [one.files.get(file or one.entry, _NO_FILE) for one in self.versions]


class _FlatTabs(QTabBar):
    """The style's own are tall, and in the dark theme the selected one is hard to tell."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(expanding=False)
        self._theme = theme
        for button in self.findChildren(QToolButton):
            button.setToolTip("Show more of the changed files")

    def tabSizeHint(self, index: int) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance(self.tabText(index)) + 3 * GAP, metrics.height() + GAP)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for index in range(self.count()):
                area, is_current = self.tabRect(index), index == self.currentIndex()
                painter.setPen(self._theme.colour("ink" if is_current else "muted"))
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, self.tabText(index))
                if is_current:
                    line = area.adjusted(2, area.height() - 2, -2, 0)
                    painter.fillRect(line, self._theme.colour("fixed" if self.hasFocus() else "focus"))


class FileTabs(QWidget):
    """A tab for each changed file, and one for any other that this side is in."""

    chosen = Signal(str)

    def __init__(self, theme: Theme, go_to: QAction, name: str) -> None:
        super().__init__()
        self.tabs = _FlatTabs(theme)
        self.tabs.addTab(name)  # A screen reader calls a tab bar by its current tab.
        self.tabs.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setLayout(row((self.tabs, 1), CommandButton(go_to, theme, text="All files…")))
        self._files: list[str] = []
        self._listed: object = None
        self.tabs.currentChanged.connect(self._choose)
        self.hide()

    def show_file(self, diffs: FileDiffs, file: str, read_only: bool) -> None:
        """`read_only` is for a side whose draft is being edited."""
        self.setVisible(diffs.of_project)
        if not diffs.of_project:
            return
        self._files = list(dict.fromkeys((*diffs.changed[:_MOST_TABS], file)))
        titles = short_names(self._files, "/")
        notes = ["read only" if read_only and one == file else _fate(diffs, one) for one in self._files]
        with QSignalBlocker(self.tabs):
            if (listed := (self._files, notes)) != self._listed:
                self._listed = listed
                while self.tabs.count():
                    self.tabs.removeTab(self.tabs.count() - 1)
                for name, note in zip(self._files, notes, strict=True):
                    title = literal_line(titles[name], 60)
                    at = self.tabs.addTab(f"{title} ({note})" if note else title)
                    self.tabs.setTabToolTip(at, tooltip(f"{name}: {note or 'changed'}"))
            self.tabs.setCurrentIndex(self._files.index(file))

    def _choose(self, position: int) -> None:
        self.chosen.emit(self._files[position])


def _fate(diffs: FileDiffs, file: str) -> str:
    left, right = (file in one.files for one in diffs.versions)
    if left != right:
        return "added" if right else "deleted"
    return "" if file in diffs.changed else "unchanged"


def ask_file(parent: QWidget, diffs: FileDiffs) -> str | None:
    """Any file of the project. Part of a name stands for the first file that has it."""
    names = list(dict.fromkeys((*diffs.changed, *diffs.names)))
    box = QComboBox(editable=True, minimumContentsLength=50, maxVisibleItems=20)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
    box.addItems(names)
    box.setCurrentIndex(-1)
    if completer := box.completer():
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
    question = "Type part of a name, or choose from the list. The changed files come first."
    if not ask_form(parent, "Go to a file", question, {"File": box}, "Show"):
        return None
    typed = box.currentText()
    return typed if typed in names else next((one for one in names if typed.lower() in one.lower()), None)
