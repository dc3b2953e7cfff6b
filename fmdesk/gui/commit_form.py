"""The part of the New case dialog that asks what `import git` needs to know."""

import itertools
import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFileDialog,
    QFormLayout,
    QHeaderView,
    QLineEdit,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from fmdesk.api.projects import History
from fmdesk.authoring.git import WORKING_TREE
from fmdesk.gui.interpreter import InterpreterField
from fmdesk.gui.theme import GAP
from fmdesk.gui.widgets import Label, row, tooltip
from fmdesk.model.errors import FmdeskError
from fmdesk.values.text import literal_line

_SHORT_ID = 10
_REVISION = "A revision, or . for the working tree"


class _Choice(NamedTuple):
    broken: str
    fixed: str
    words: str
    date: str = ""
    commit: str | None = None


_UNCOMMITTED = (
    _Choice("HEAD", WORKING_TREE, "The working tree: my changes fix a bug"),
    _Choice(WORKING_TREE, "HEAD", "The working tree: my changes break a test"),
)


class CommitForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.repository = QLineEdit(placeholderText="A folder of a git repository. Nothing in it is changed")
        self.commits = QTreeWidget()
        self.commits.setRootIsDecorated(False)
        self.commits.setHeaderHidden(True)
        self.commits.setColumnCount(3)
        self.commits.setAccessibleName("Commits")
        self.commits.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.commits.header().setSectionResizeMode(2, QHeaderView.ResizeMode.Stretch)
        self.commits.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.broken, self.fixed = QLineEdit(placeholderText=_REVISION), QLineEdit(placeholderText=_REVISION)
        self.arguments = QLineEdit(
            placeholderText="Optional: by default, the test files that the change touches"
        )
        self.python = InterpreterField(
            "Optional: by default, the active or the project's virtual environment"
        )
        self.output = QLineEdit(placeholderText="A .zip file")
        self._choices: list[_Choice] = []
        self._root: Path | None = None
        self._offered = ""

        form = QFormLayout(self, horizontalSpacing=2 * GAP, verticalSpacing=GAP)
        browse, save = (QPushButton("Choose…", autoDefault=False) for _ in range(2))
        browse.setAccessibleName("Choose the repository")
        save.setAccessibleName("Choose where to save the case")
        rows: list[tuple[str, QWidget, list[QWidget]]] = [
            ("&Repository", self.repository, [browse]),
            ("C&ommit", self.commits, []),
            ("&Broken", self.broken, []),
            ("&Fixed", self.fixed, []),
            ("pytest's &arguments", self.arguments, []),
            ("&Interpreter", self.python, []),
            ("&Save as", self.output, [save]),
        ]
        for title, field, buttons in rows:
            label = Label(title)
            label.setBuddy(field)
            form.addRow(label, row((field, 1), *buttons))
        fields = [one for _, field, buttons in rows for one in (field, *buttons)]
        for first, second in itertools.pairwise(fields):
            QWidget.setTabOrder(first, second)
        browse.clicked.connect(self._choose_repository)
        save.clicked.connect(self._choose_output)
        self.commits.currentItemChanged.connect(self._choose_commit)
        for field in (self.broken, self.fixed):
            field.textChanged.connect(self._offer_output)

    def folder(self) -> str:
        return os.path.expanduser(self.repository.text().strip())

    def list_commits(self, history: History | None) -> None:
        """The latest commit is selected."""
        commits: Sequence[_Choice] = [
            _Choice(f"{one.id[:_SHORT_ID]}^", one.id[:_SHORT_ID], one.subject, one.date, one.id)
            for one in (history.commits if history else ())
        ]
        uncommitted = _UNCOMMITTED if history and history.has_working_tree else ()
        self.commits.clear()
        self._choices, self._root = [*uncommitted, *commits], history.root if history else None
        for choice in self._choices:
            texts = [choice.fixed if choice.commit else "", choice.date, literal_line(choice.words, 200)]
            QTreeWidgetItem(self.commits, texts).setToolTip(2, tooltip(choice.words))
        if item := self.commits.topLevelItem(len(uncommitted) if commits else 0):
            self.commits.setCurrentItem(item)
        self._offer_output()

    def keywords(self) -> dict[str, Any]:
        """For `import_git`. Raises FmdeskError if something is missing."""
        broken, fixed, output = (field.text().strip() for field in (self.broken, self.fixed, self.output))
        if not self.folder():
            raise FmdeskError("Choose the repository.")
        if not (broken or fixed):
            raise FmdeskError("Choose a commit, or name the broken and the fixed revision.")
        if not output:
            raise FmdeskError("Say where to save the case.")
        try:
            arguments = shlex.split(self.arguments.text().replace(os.sep, "/"))
        except ValueError as error:
            raise FmdeskError(f"pytest's arguments cannot be read: {str(error).lower()}.") from error
        commit = next((one.commit for one in self._choices if one[:2] == (broken, fixed)), None)
        change = {"commit": commit} if commit else {"broken": broken or None, "fixed": fixed or None}
        return change | {
            "repo": self.folder(),
            "pytest_args": arguments,
            "python": self.python.python() or None,
            "output": Path(os.path.expanduser(output)),
        }

    def _choose_repository(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Choose a git repository", self.folder()):
            self.repository.setText(name)

    def _choose_output(self) -> None:
        options = QFileDialog.Option.DontConfirmOverwrite  # That is asked when the case is made.
        kinds = "Bundle (*.zip)"
        if name := QFileDialog.getSaveFileName(
            self, "Save the case", self.output.text(), kinds, options=options
        )[0]:
            self.output.setText(name if Path(name).suffix else f"{name}.zip")

    def _choose_commit(self, item: QTreeWidgetItem | None) -> None:
        choice = self._choices[self.commits.indexOfTopLevelItem(item)] if item else _Choice("", "", "")
        self.broken.setText(choice.broken)
        self.fixed.setText(choice.fixed)

    def _offer_output(self) -> None:
        """Beside the repository, and not in it. A name of the user's own stays."""
        if self._root and self.output.text() in ("", self._offered):
            sides = (self.broken.text().strip(), self.fixed.text().strip())
            name = "working-tree" if WORKING_TREE in sides else re.sub(r"\W", "_", sides[1]) or "case"
            self._offered = str(self._root.parent / f"{self._root.name}-{name}.zip")
            self.output.setText(self._offered)
