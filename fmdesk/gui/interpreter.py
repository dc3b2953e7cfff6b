"""Choosing the Python interpreter that runs a project's tests."""

import os
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QLineEdit, QPushButton, QWidget

from fmdesk.gui.dialogs import ask_form
from fmdesk.gui.widgets import row
from fmdesk.session.session import Session
from fmdesk.storage.interpreters import interpreter_in


class InterpreterField(QWidget):
    def __init__(self, hint: str) -> None:
        super().__init__()
        self.text, browse = QLineEdit(placeholderText=hint), QPushButton("Choose…", autoDefault=False)
        self.text.setAccessibleName("Interpreter")
        self.text.setMinimumWidth(60 * self.fontMetrics().averageCharWidth())
        browse.setAccessibleName("Choose the interpreter")
        browse.clicked.connect(self._choose)
        self.setLayout(row((self.text, 1), browse))
        self.setFocusProxy(self.text)

    def python(self) -> str:
        """A virtual environment's folder stands for its interpreter."""
        typed = os.path.expanduser(self.text.text().strip())
        return (typed and interpreter_in(Path(typed))) or typed

    def _choose(self) -> None:
        # An environment's interpreter is a link, and what it leads to lacks the environment's packages.
        options = QFileDialog.Option.DontResolveSymlinks
        near = os.path.dirname(self.python())
        if name := QFileDialog.getOpenFileName(self, "Choose a Python interpreter", near, options=options)[0]:
            self.text.setText(name)


def ask_interpreter(session: Session, parent: QWidget) -> None:
    field = InterpreterField("An interpreter, or the folder of a virtual environment")
    field.text.setText(session.permission.interpreter)
    field.text.selectAll()
    question = "It needs pytest and the project's packages. Your choice is remembered for this case."
    if ask_form(parent, "Choose the interpreter", question, {"Python": field}, "Run") and field.python():
        session.use_interpreter(field.python())
