"""The choices that work on the library needs."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QComboBox, QLineEdit, QSpinBox, QWidget

from fmdesk.formats.fields import ROLES, UnknownFields
from fmdesk.gui.dialogs import ask_files, ask_folder, ask_form, confirm, may_run, save_as
from fmdesk.library.adding import Source
from fmdesk.library.export import SPLIT_NAMES
from fmdesk.session.library_tasks import described
from fmdesk.session.session import Session
from fmdesk.values.text import literal_line

_LINES_KINDS = {"JSON Lines (*.jsonl)": ".jsonl", "Compressed JSON Lines (*.jsonl.gz)": ".jsonl.gz"}
_REPORT_KINDS = {"CSV (*.csv)": ".csv", "JSON Lines (*.jsonl)": ".jsonl"}


class LibraryDialogs:
    def __init__(self, session: Session, parent: QWidget, selected: Callable[[], Sequence[int]]) -> None:
        self._session, self._tasks, self._parent, self._selected = session, session.tasks, parent, selected

    def add_files(self) -> None:
        if paths := ask_files(self._session, self._parent, "Add to the library"):
            self._tasks.add([Source(path) for path in paths])

    def add_folder(self) -> None:
        if folder := ask_folder(self._session, self._parent, "Add a folder to the library"):
            self._tasks.add([Source(folder)])

    def import_quixbugs(self) -> None:
        checkout = ask_folder(self._session, self._parent, "Choose a checkout of QuixBugs")
        if checkout and may_run(self._session, self._parent, "the programs in this checkout"):
            self._tasks.import_quixbugs(checkout)

    def verify(self) -> None:
        picked = self._tasks.pick(self._selected())
        if may_run(self._session, self._parent, described(picked)):
            self._tasks.verify(picked)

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
        picked = self._tasks.pick(self._selected())
        title = f"Export {described(picked)}"
        if path := save_as(self._session, self._parent, title, _LINES_KINDS, "selection"):
            self._tasks.export(picked, path)

    def split(self) -> None:
        picked = self._tasks.pick(self._selected())
        share, seed = QSpinBox(minimum=1, maximum=99, value=20, suffix="%"), QLineEdit("0")
        question = f"Split {described(picked)}, with no family or evaluation group on both sides."
        rows: dict[str, QWidget] = {"Test share": share, "Seed": seed}
        if not ask_form(self._parent, "Split", question, rows, "Choose a folder…"):
            return
        percent, seed_text = share.value(), seed.text().strip() or "0"
        if folder := ask_folder(self._session, self._parent, f"Folder for {' and '.join(SPLIT_NAMES)}"):
            taken = any((folder / name).exists() for name in SPLIT_NAMES)
            if not taken or confirm(self._parent, "This folder already holds a split.", "Replace it"):
                self._tasks.split(picked, percent / 100, seed_text, folder)

    def remove(self) -> None:
        numbers = self._selected()
        question = f"Take {described(numbers)} out of the library? Files and your own work stay."
        if numbers and confirm(self._parent, question, "Remove"):
            self._tasks.remove(numbers)
