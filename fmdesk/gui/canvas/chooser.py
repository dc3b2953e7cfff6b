"""Lets the user pick another scene, or another variable to draw."""

from PySide6.QtWidgets import QComboBox, QWidget

from fmdesk.gui.widgets import row
from fmdesk.scenes.catalogue import SCENES
from fmdesk.session.session import Session
from fmdesk.values.text import literal_line


class Chooser(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._pictures = session.pictures
        self.scene, self.variable = QComboBox(), QComboBox()
        for box, name, characters in ((self.scene, "Scene", 15), (self.variable, "Variable to draw", 8)):
            box.setAccessibleName(name)
            box.setToolTip(f"{name}. The choice is remembered for this case.")
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(characters)
            box.view().setMinimumWidth(220)
        self.scene.setPlaceholderText("Automatic")
        self.variable.setPlaceholderText("Any variable")
        self.setLayout(row(self.scene, self.variable, spacing=3))
        self._shown: object = None
        self._names: list[str] = []
        self.scene.activated.connect(self._choose_scene)
        self.variable.activated.connect(self._choose_variable)
        session.pictures.changed.connect(self._refill)

    def forget_guess(self) -> None:
        """While there is no picture, the last one's scene would mislead."""
        self._shown = None
        self.scene.setItemText(0, "Automatic")

    def _refill(self) -> None:
        pictures = self._pictures
        scene, variable = (pictures.choices.get(what, "") for what in ("scene", "variable"))
        shown = (pictures.scene, pictures.variables, scene, variable)
        if shown == self._shown or not pictures.scene:
            return
        self._shown = shown
        self.scene.clear()
        self.scene.addItem("Automatic" if scene else f"Auto: {SCENES[pictures.scene].TITLE}")
        self.scene.addItems([one.TITLE for one in SCENES.values()])
        self.scene.setCurrentIndex(list(SCENES).index(scene) + 1 if scene in SCENES else 0)
        self._names = list(dict.fromkeys(["", *pictures.variables, variable]))
        self.variable.clear()
        self.variable.addItems([literal_line(name, 90) or "Any variable" for name in self._names])
        self.variable.setCurrentIndex(self._names.index(variable))
        self.variable.setEnabled(len(self._names) > 1)

    def _choose_scene(self, position: int) -> None:
        self._pictures.choose("scene", ["", *SCENES][position])

    def _choose_variable(self, position: int) -> None:
        self._pictures.choose("variable", self._names[position])
