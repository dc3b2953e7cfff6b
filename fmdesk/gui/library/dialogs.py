"""The choices that work on the library needs."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QSpinBox, QWidget

from fmdesk.formats.fields import ROLES, UnknownFields
from fmdesk.gui.dialogs import ask_form, confirm, may_run, save_as, usual_folder
from fmdesk.library.adding import Source
from fmdesk.library.export import SPLIT_NAMES
from fmdesk.session.session import Session
from fmdesk.values.text import literal_line, plural

_LINES_KINDS = {"JSON Lines (*.jsonl)": ".jsonl", "Compressed JSON Lines (*.jsonl.gz)": ".jsonl.gz"}
_REPORT_KINDS = {"CSV (*.csv)": ".csv", "JSON Lines (*.jsonl)": ".jsonl"}


class LibraryDialogs:
    def __init__(self, session: Session, parent: QWidget, picked: Callable[[], Sequence[int]]) -> None:
        self._session, self._tasks, self._parent, self._picked = session, session.tasks, parent, picked

    def add_files(self) -> None:
        folder = usual_folder(self._session)
        if names := QFileDialog.getOpenFileNames(self._parent, "Add to the library", folder)[0]:
            self._tasks.add([Source(Path(name)) for name in names])

    def add_folder(self) -> None:
        folder = usual_folder(self._session)
        if name := QFileDialog.getExistingDirectory(self._parent, "Add a folder to the library", folder):
            self._tasks.add([Source(Path(name))])

    def import_quixbugs(self) -> None:
        name = QFileDialog.getExistingDirectory(self._parent, "Choose a checkout of QuixBugs")
        if name and may_run(self._session, self._parent, "the programs in this checkout"):
            self._tasks.import_quixbugs(Path(name))

    def verify(self) -> None:
        numbers = self._picked()
        if may_run(self._session, self._parent, plural(len(numbers), "case")):
            self._tasks.verify(numbers)

    def map_fields(self) -> None:
        task = self._tasks.latest
        unknown = [error for error in task.tally.rejected if isinstance(error, UnknownFields)] if task else []
        if not task or not unknown:
            return
        keys, boxes = list(unknown[0].keys), {role: QComboBox() for role in ROLES}
        for box in boxes.values():
            box.addItems(["(guess)", *(literal_line(key, 90) for key in keys)])
        rows = {role.replace("_", " ").capitalize(): box for role, box in boxes.items()}
        if ask_form(self._parent, "Map the fields", "Which key of a record holds each part?", rows, "Add"):
            fields = {role: keys[box.currentIndex() - 1] for role, box in boxes.items() if box.currentIndex()}
            self._tasks.add([source._replace(fields=fields) for source in task.sources])

    def save_report(self) -> None:
        if path := save_as(self._session, self._parent, "Save the report", _REPORT_KINDS, "report"):
            self._tasks.save_report(path)

    def export(self) -> None:
        numbers = self._picked()
        title = f"Export {plural(len(numbers), 'case')}"
        if path := save_as(self._session, self._parent, title, _LINES_KINDS, "selection"):
            self._tasks.export(numbers, path)

    def split(self) -> None:
        numbers = self._picked()
        share, seed = QSpinBox(minimum=1, maximum=99, value=20, suffix="%"), QLineEdit("0")
        question = f"Split {plural(len(numbers), 'case')}, with no family or evaluation group on both sides."
        if not ask_form(
            self._parent, "Split", question, {"Test share": share, "Seed": seed}, "Choose a folder…"
        ):
            return
        percent, seed_text = share.value(), seed.text().strip() or "0"
        title = f"Folder for {' and '.join(SPLIT_NAMES)}"
        name = QFileDialog.getExistingDirectory(self._parent, title, usual_folder(self._session))
        taken = any((Path(name) / one).exists() for one in SPLIT_NAMES)
        if name and (not taken or confirm(self._parent, "This folder already holds a split.", "Replace it")):
            self._tasks.split(numbers, percent / 100, seed_text, Path(name))

    def remove(self, numbers: Sequence[int]) -> None:
        question = f"Take {plural(len(numbers), 'case')} out of the library? Files and your own work stay."
        if numbers and confirm(self._parent, question, "Remove"):
            self._tasks.remove(numbers)
