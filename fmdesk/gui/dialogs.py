"""Dialogs for a choice: a file's name, a yes or no, a short form."""

import re
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QMessageBox,
    QPushButton,
    QWidget,
)

from fmdesk.gui.theme import GAP
from fmdesk.gui.widgets import Label, column
from fmdesk.model.case import Case
from fmdesk.model.errors import InputError
from fmdesk.session.session import Session
from fmdesk.storage.store import refuse_kept_file
from fmdesk.storage.trust import RISK
from fmdesk.values.text import literal, shorten


def usual_folder(session: Session) -> str:
    return next((str(Path(path).parent) for path in session.settings.recent_files()), "")


def file_stem(case: Case) -> str:
    """A name to offer. An id must never choose the folder."""
    return re.sub(r"[^\w-]", "_", case.id[:60])


def ask_files(session: Session, parent: QWidget, title: str, kinds: str = "") -> list[Path]:
    return list(map(Path, QFileDialog.getOpenFileNames(parent, title, usual_folder(session), kinds)[0]))


def ask_folder(session: Session, parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, usual_folder(session))
    return Path(name) if name else None


def save_as(
    session: Session, parent: QWidget, title: str, kinds: Mapping[str, str], name: str
) -> Path | None:
    """`kinds` gives the suffix for each filter."""
    dialog = QFileDialog(parent, title, usual_folder(session), ";;".join(kinds))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.selectFile(name)
    # Through the dialog, so that its warning about replacing a file is about the real name.
    dialog.setDefaultSuffix(next(iter(kinds.values())))
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(kinds[kind]))
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    try:
        if chosen:
            refuse_kept_file(chosen)
    except InputError as error:
        session.report(str(error))
        return None
    return chosen


def _drop_stock_icons(buttons: QWidget) -> None:
    """Qt's own, on Cancel and Close, are not of the window's set."""
    for button in buttons.findChildren(QPushButton):
        button.setIcon(QIcon())


def dialog_buttons(dialog: QDialog, verb: str = "") -> QDialogButtonBox:
    """Cancel and the verb, which Enter presses. With no verb, only Close."""
    kinds = QDialogButtonBox.StandardButton
    buttons = QDialogButtonBox(kinds.Cancel if verb else kinds.Close, parent=dialog)
    if verb:
        # Or Cancel would take over Enter whenever a busy form hands it the focus.
        buttons.button(kinds.Cancel).setAutoDefault(False)
        buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
    _drop_stock_icons(buttons)
    buttons.rejected.connect(dialog.reject)
    return buttons


def confirm(parent: QWidget, question: str, verb: str) -> bool:
    return choose(parent, question, verb) == verb


def choose(parent: QWidget, question: str, risky: str, safe: str = "") -> str:
    """The text of the button, or nothing for Cancel. Enter presses the safe one, or else Cancel."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, "fmdesk", literal(shorten(question, 2000)), parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    verbs = {QMessageBox.ButtonRole.DestructiveRole: risky, QMessageBox.ButtonRole.AcceptRole: safe}
    box.addButton(risky, QMessageBox.ButtonRole.DestructiveRole)
    cancel = box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(box.addButton(safe, QMessageBox.ButtonRole.AcceptRole) if safe else cancel)
    _drop_stock_icons(box)
    box.exec()
    box.deleteLater()
    return verbs.get(box.buttonRole(box.clickedButton()), "")


def ask_form(parent: QWidget, title: str, question: str, rows: Mapping[str, QWidget], verb: str) -> bool:
    """Read the rows' widgets straight away: they go when the event loop next turns."""
    dialog, form = QDialog(parent), QFormLayout()
    dialog.setWindowTitle(title)
    for label, widget in rows.items():
        widget.setAccessibleName(label)
        form.addRow(label, widget)
    buttons = dialog_buttons(dialog, verb)
    buttons.accepted.connect(dialog.accept)
    dialog.setLayout(column(Label(question), form, buttons, margin=2 * GAP, spacing=2 * GAP))
    accepted = bool(dialog.exec())
    dialog.deleteLater()
    return accepted


def keep_repair(session: Session, parent: QWidget, side: int) -> None:
    question = "This case already has a local repair. It will be lost, unless you export it first."
    if not session.repair.would_replace(side) or confirm(parent, question, "Replace it"):
        session.repair.keep(side)


def may_run(session: Session, parent: QWidget, what: str) -> bool:
    """For code that is not the selected case's. The answer holds for this once."""
    return not session.permission.needed or confirm(parent, f"Run {what}?\n\n{RISK}", "Trust and run")


def show_page(window: QWidget, title: str, content: QWidget, width: int, height: int) -> None:
    dialog = QDialog(window)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    buttons = dialog_buttons(dialog)
    dialog.setLayout(column((content, 1), buttons, margin=2 * GAP))
    wanted = buttons.sizeHint().height() + height + 6 * GAP
    dialog.resize(min(window.width(), width + 8 * GAP), min(window.height(), wanted))
    dialog.open()
