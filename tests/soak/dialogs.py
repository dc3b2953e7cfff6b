"""Answers or cancels any dialog. A file's name is always one of the soak's own."""

import itertools

from PySide6.QtWidgets import QDialogButtonBox, QFileDialog, QLineEdit, QMessageBox

from tests.soak.material import WORDS

_NUMBERS = itertools.count()


def answer(dialog, rng, material):
    if isinstance(dialog, QMessageBox):
        rng.choice(dialog.buttons()).click()
    elif rng.random() < 0.25:
        dialog.reject()
    elif isinstance(dialog, QFileDialog):
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(_path_for(dialog, rng, material)))
        dialog.accept()
    else:
        for field in dialog.findChildren(QLineEdit):
            field.setText(rng.choice(WORDS))
        for box in dialog.findChildren(QDialogButtonBox):
            rng.choice(box.buttons()).click()


def _path_for(dialog, rng, material):
    new = material.out / f"saved{next(_NUMBERS)}"
    if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
        return new
    if dialog.fileMode() != QFileDialog.FileMode.Directory:
        return rng.choice(material.everything)
    new.mkdir()
    return rng.choice([new, material.bundle])
