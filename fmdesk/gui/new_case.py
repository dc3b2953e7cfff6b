"""The dialog that makes a case from the user's own files, or from a commit."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QTabWidget,
    QWidget,
)

from fmdesk.api.creating import make, save_new
from fmdesk.api.engine import Context
from fmdesk.api.projects import History, ImportedProject, import_git, recent_commits
from fmdesk.authoring.new import Made, Recipe, function_names
from fmdesk.gui.commit_form import CommitForm
from fmdesk.gui.dialogs import confirm, dialog_buttons, file_stem, may_run
from fmdesk.gui.scheduling import Debouncer
from fmdesk.gui.theme import GAP, Theme
from fmdesk.gui.widgets import Label, Message, column, panel, row
from fmdesk.model.case import ATTEMPT, BROKEN, FIXED
from fmdesk.model.errors import FmdeskError
from fmdesk.session.session import Session
from fmdesk.values.text import shorten

T = TypeVar("T")

_JOBS = "new case"
_PAUSE_MS = 200
_FILES = {
    BROKEN: ("&Broken", "The Python file with the bug"),
    FIXED: ("&Fixed", "What it returns is what is expected"),
    ATTEMPT: ("&Attempt", "Optional: a fix that still fails"),
}
_WORDS = {
    "title": ("&Title", "Optional"),
    "contract": ("C&ontract", "Optional: the function's docstring is used otherwise"),
    "root_cause": ("&Root cause", "Optional"),
}
_INPUTS_HINT = (
    "One input on each line, as the arguments of a call: [3, 1, 2], k=2\n"
    "With no fixed file, add what is expected: [3, 1, 2], k=2 -> 3"
)


class NewCaseDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget, theme: Theme) -> None:
        super().__init__(parent)
        self._session, self._theme = session, theme
        self._warned_of: list[str] = []
        self._focused: QWidget | None = None
        self.setWindowTitle("New case")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

        form = QFormLayout(horizontalSpacing=2 * GAP, verticalSpacing=GAP)
        self.files = {name: self._add_file(form, *texts) for name, texts in _FILES.items()}
        self.function = QComboBox(editable=True)
        form.addRow("F&unction", self.function)
        self.inputs = QPlainTextEdit(tabChangesFocus=True)
        self.inputs.setFont(theme.code_font())
        form.addRow("&Inputs", self.inputs)
        hint = Label(_INPUTS_HINT)
        hint.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        form.addRow("", hint)
        self.any_order = QCheckBox("The items of a result may come in any or&der")
        self.any_order.setToolTip("For a function that returns a collection whose order does not matter")
        form.addRow("", self.any_order)
        self.words = {name: QLineEdit(placeholderText=hint) for name, (_, hint) in _WORDS.items()}
        for name, field in self.words.items():
            form.addRow(_WORDS[name][0], field)
        self.commit, self.tabs = CommitForm(), QTabWidget()
        self.tabs.addTab(panel(form), "From &Python files")
        self.tabs.addTab(self.commit, "From a &git commit")
        self.progress = QProgressBar(textVisible=False, maximum=0)
        self.progress.hide()
        self.progress.setFixedHeight(8)
        self.progress.setAccessibleName("Running the tests")

        self.note, buttons = Message(), dialog_buttons(self, "Create…")
        self.note.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self._buttons, self.create_button = buttons, buttons.buttons()[0]
        buttons.accepted.connect(self._create)
        self.setLayout(column((self.tabs, 1), self.progress, self.note, buttons, margin=3 * GAP))
        self.resize(700, 580)
        self._pause = Debouncer(self, self._list_functions, _PAUSE_MS)
        self.files[BROKEN].textChanged.connect(self._pause.postpone)
        self._repository_pause = Debouncer(self, self._list_commits, _PAUSE_MS)
        self.commit.repository.textChanged.connect(self._repository_pause.postpone)
        self.tabs.currentChanged.connect(lambda: self._say("", "muted"))
        self.files[BROKEN].setFocus()

    def reject(self) -> None:
        """While tests run, Cancel stops them, and keeps what has been typed."""
        if self._session.jobs.running((_JOBS, "import")):
            self._session.jobs.cancel(_JOBS)
            self._set_busy("")
            self._say("Stopped.", "muted")
        else:
            super().reject()

    def done(self, result: int) -> None:
        self._pause.stop()
        self._repository_pause.stop()
        self._session.jobs.cancel(_JOBS)
        super().done(result)

    def _add_file(self, form: QFormLayout, title: str, hint: str) -> QLineEdit:
        field, label = QLineEdit(placeholderText=hint), Label(title)
        browse = QPushButton("Choose…", autoDefault=False)
        browse.setAccessibleName(f"Choose the {title.replace('&', '').lower()} file")
        browse.clicked.connect(partial(self._choose, field))
        label.setBuddy(field)
        form.addRow(label, row((field, 1), browse))
        return field

    def _paths(self) -> dict[str, Path]:
        texts = {name: field.text().strip() for name, field in self.files.items()}
        return {name: Path(os.path.expanduser(text)) for name, text in texts.items() if text}

    def _choose(self, field: QLineEdit) -> None:
        near = next((str(path.parent) for path in self._paths().values()), "")
        name, _ = QFileDialog.getOpenFileName(self, "Choose a file", near, "Python (*.py);;All files (*)")
        if name:
            field.setText(name)

    def _list_functions(self) -> None:
        def listed(found: tuple[list[str], str]) -> None:
            names, obvious = found
            chosen = self.function.currentText()
            self.function.clear()
            self.function.addItems(names)
            self.function.setCurrentText(chosen if chosen in names else obvious)

        # A path that is still being typed is no problem yet.
        if path := self._paths().get(BROKEN):
            self._call(
                "functions", lambda _: function_names(path) if os.path.isfile(path) else ([], ""), listed
            )

    def _list_commits(self) -> None:
        def listed(history: History | None) -> None:
            self.commit.list_commits(history)
            self._say("", "muted")

        # A path that is still being typed is no problem yet.
        folder = self.commit.folder()
        self.commit.list_commits(None)
        self._call("commits", lambda _: recent_commits(folder) if os.path.isdir(folder) else None, listed)

    def _import(self) -> None:
        try:
            keywords = self.commit.keywords()
        except FmdeskError as error:
            self._say(str(error), "bad")
            return
        path, is_asked = keywords["output"], self._session.permission.needed
        replaces = os.path.isfile(path)
        if replaces and not confirm(self, f"{path} exists already.", "Replace it"):
            return
        if not may_run(self._session, self, "this repository's tests"):
            return

        def work(context: Context) -> ImportedProject:
            imported = import_git(**keywords, force=replaces, trust=is_asked or not context.permit)
            context.pool.use(imported.case, imported.python)
            return imported

        self._set_busy("Running the tests on both sides… Cancel stops them.")
        self.progress.show()
        self._call("import", work, self._imported)

    def _imported(self, imported: ImportedProject) -> None:
        """What the case takes or leaves out is worth reading, so with any notes the dialog stays."""
        self._session.open_files([imported.path])
        if not imported.notes:
            self.accept()
            return
        self.progress.hide()
        self._say(
            "\n".join(
                ["The case is made, and open.", *(f"{shorten(one, 300)}." for one in imported.notes[:6])]
            ),
            "ink",
        )
        self._buttons.clear()
        self._buttons.addButton("Close", QDialogButtonBox.ButtonRole.RejectRole).setFocus()

    def _create(self) -> None:
        if self.tabs.currentWidget() is self.commit:
            self._import()
            return
        files, typed = self._paths(), self.inputs.toPlainText()
        if BROKEN not in files:
            self._say("Choose the broken file.", "bad")
            return
        if not may_run(self._session, self, "these files"):
            return
        words = {name: field.text().strip() for name, field in self.words.items()}
        recipe = Recipe(
            files, (), self.function.currentText().strip(), any_order=self.any_order.isChecked(), **words
        )
        self._set_busy("Running each version on the inputs…")
        self._call("make", lambda context: make(replace(context, permit=None), recipe, typed), self._save)

    def _save(self, made: Made) -> None:
        self._set_busy("")
        # A warning is worth reading before there is a file. Asking again, with nothing changed, saves.
        sources = [version.source for version in made.case.versions]
        if made.warnings and sources != self._warned_of:
            self._warned_of = sources
            self._say(".\n".join([*made.warnings, "Choose Create again to save it as it is."]), "ink")
            return
        picker = QFileDialog(self, "Save the case", str(self._paths()[BROKEN].parent), "JSON record (*.json)")
        picker.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        picker.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        picker.setDefaultSuffix("json")
        picker.selectFile(f"{file_stem(made.case)}.json")
        picker.fileSelected.connect(partial(self._write, made))
        picker.open()

    def _write(self, made: Made, name: str) -> None:
        path = Path(name)

        def written(_: str) -> None:
            self._session.open_files([path])
            self.accept()

        self._set_busy("Saving…")
        self._call("make", lambda _: save_new(made.case, path, force=True), written)

    def _call(self, job: str, work: Callable[[Context], T], then: Callable[[T], None]) -> None:
        """Like `jobs.call`, but a problem is shown here, beside what the user typed."""

        def tried(context: Context) -> Iterator[Callable[[], None]]:
            try:
                yield partial(then, work(context))
            except FmdeskError as error:
                yield partial(self._refuse, str(error))
            except Exception:
                yield partial(self._refuse, "Something went wrong in fmdesk itself.")
                raise

        self._session.jobs.stream((_JOBS, job), tried, lambda finish: finish())

    def _refuse(self, problem: str) -> None:
        self._set_busy("")
        self._say(problem, "bad")

    def _set_busy(self, doing: str) -> None:
        if doing:
            self._focused = self.focusWidget()
        self.tabs.setEnabled(not doing)
        self.progress.hide()
        self.create_button.setEnabled(not doing)
        if self._focused and not doing:
            self._focused.setFocus()
        self._say(doing, "muted")

    def _say(self, text: str, colour: str) -> None:
        self.note.setText(shorten(text, 1500 if self.tabs.currentWidget() is self.commit else 600))
        self.note.set_colour(self._theme.colour(colour))
