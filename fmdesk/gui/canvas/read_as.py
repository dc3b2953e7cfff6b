"""Read as…: the user picks a form for a variable and says which field is which, while the pictures follow."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QWidget

from fmdesk.geometry.stated import AUTO, FORMS, SKIP, VALUES, parse
from fmdesk.gui.dialogs import dialog_buttons
from fmdesk.gui.theme import GAP
from fmdesk.gui.widgets import Label, Message, column
from fmdesk.model.errors import FormatError
from fmdesk.scenes.evidence import Evidence
from fmdesk.scenes.readings import fields_of, misreading, present_reading, readable
from fmdesk.session.pictures import Pictures
from fmdesk.values.text import literal_line, value_text

_FORM_TITLES = {
    AUTO: "Automatic",
    VALUES: "Values, not geometry",
    **{form: form.capitalize() for form in FORMS},
}
_MOST_FIELDS = 12


class ReadAs(QDialog):
    """What it shows in the pictures lasts only if it is saved."""

    def __init__(self, pictures: Pictures, evidence: Evidence, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Read as")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._pictures, self._evidence, self._values = pictures, evidence, readable(evidence)
        self.variable, self.form = QComboBox(), QComboBox()
        self.variable.addItems([literal_line(name, 60) for name in self._values])
        self.form.addItems(list(_FORM_TITLES.values()))
        self.fields = [QComboBox() for _ in range(_MOST_FIELDS)]
        self._labels = [Label() for _ in self.fields]
        self._count = 0
        self.value, self.status = Message(), Message()
        self._rows = QFormLayout()
        for name, box in (("Variable", self.variable), ("Read as", self.form)):
            box.setAccessibleName(name)
            self._rows.addRow(name, box)
        for label, box in zip(self._labels, self.fields, strict=True):
            self._rows.addRow(label, box)
            box.activated.connect(self._preview)
        buttons = dialog_buttons(self, "Save")
        self.save = next(
            b for b in buttons.buttons() if buttons.buttonRole(b) == QDialogButtonBox.ButtonRole.AcceptRole
        )
        self.forget = buttons.addButton("Forget", QDialogButtonBox.ButtonRole.ResetRole)
        self.setLayout(
            column(self.value, self._rows, (self.status, 1), buttons, margin=2 * GAP, spacing=2 * GAP)
        )
        self.setMinimumWidth(380)
        buttons.accepted.connect(self.accept)
        self.forget.clicked.connect(self._forget)
        self.variable.activated.connect(self._show_variable)
        self.form.activated.connect(self._change_form)
        self._show_variable()

    @property
    def name(self) -> str:
        return list(self._values)[self.variable.currentIndex()]

    @property
    def text(self) -> str:
        form, roles = list(_FORM_TITLES)[self.form.currentIndex()], self.fields[: self._count]
        return f"{form}:{','.join(box.currentData() for box in roles)}" if roles else form

    def done(self, result: int) -> None:
        self._pictures.preview({})
        if result == QDialog.DialogCode.Accepted:
            self._pictures.read_as({self.name: self.text})
        super().done(result)

    def _forget(self) -> None:
        self._pictures.read_as({self.name: ""})
        self.reject()

    def _show_variable(self) -> None:
        text, why = present_reading(self._evidence, self.name)
        form, _, roles = text.partition(":")
        self.value.setText(f"{self.name} = {value_text(self._values[self.name], 160)}")
        self.form.setCurrentIndex(list(_FORM_TITLES).index(form))
        self._show_fields(form, roles.split(","))
        self.forget.setEnabled(self.name in dict(self._evidence.readings))
        self.save.setEnabled(True)
        self.status.setText(why)
        self._pictures.preview({})

    def _change_form(self) -> None:
        """With one field more than the form has, the first is most often an id."""
        form = list(_FORM_TITLES)[self.form.currentIndex()]
        roles = FORMS[form][0].split(",") if form in FORMS else []
        spare = len(fields_of(self._values[self.name], len(roles))) - len(roles)
        self._show_fields(form, ["id", *roles] if spare > 0 else roles)
        self._preview()

    def _show_fields(self, form: str, roles: list[str]) -> None:
        options = FORMS.get(form, ())
        fields = fields_of(self._values[self.name], len(roles))[:_MOST_FIELDS] if options else []
        offered = dict.fromkeys([SKIP, "id", *",".join(options).split(","), "dx", "dy"])
        self._count = len(fields)
        for at, (label, box) in enumerate(zip(self._labels, self.fields, strict=True)):
            self._rows.setRowVisible(box, at < len(fields))
            if at < len(fields):
                label.setText(fields[at])
                box.setAccessibleName(f"Field {fields[at]}")
                box.clear()
                for role in offered:
                    box.addItem("not drawn" if role == SKIP else role, role)
                box.setCurrentIndex(max(0, box.findData(roles[at] if at < len(roles) else SKIP)))

    def _preview(self) -> None:
        try:
            parse(self.text)
            problem = misreading(self._evidence, self.name, self.text)
        except FormatError as error:
            problem = str(error)
        self.save.setEnabled(not problem)
        self.status.setText(problem or f'On the command line: --read "{self.name}={self.text}"')
        self._pictures.preview({} if problem else {self.name: self.text})
