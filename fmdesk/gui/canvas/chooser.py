"""Lets the user pick another scene or another variable to draw, or say how to read one."""

from PySide6.QtWidgets import QComboBox, QToolButton, QWidget

from fmdesk.gui.canvas.read_as import ReadAs
from fmdesk.gui.widgets import row, tooltip
from fmdesk.scenes.catalogue import SCENES
from fmdesk.scenes.readings import readable
from fmdesk.session.session import Session
from fmdesk.values.text import literal_line

_GROUP_READINGS = "group readings"


class Chooser(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._pictures = session, session.pictures
        self.scene, self.variable = QComboBox(), QComboBox()
        for box, name, characters in ((self.scene, "Scene", 15), (self.variable, "Variable to draw", 8)):
            box.setAccessibleName(name)
            box.setToolTip(f"{name}. The choice is remembered for this case.")
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(characters)
            box.view().setMinimumWidth(220)
        self.scene.setPlaceholderText("Automatic")
        self.variable.setPlaceholderText("Any variable")
        self.read_as, self.offer = QToolButton(), QToolButton()
        self.read_as.setText("Read as…")
        self.read_as.setToolTip("Say which of a variable's numbers are which, or add a variable as a layer.")
        self.offer.setText("Use the group's reading")
        self.offer.hide()
        self.dialog: ReadAs | None = None
        self.setLayout(row(self.offer, self.read_as, self.scene, self.variable, spacing=3))
        self._shown: object = None
        self._names: list[str] = []
        self.scene.activated.connect(self._choose_scene)
        self.variable.activated.connect(self._choose_variable)
        self.read_as.clicked.connect(self.ask)
        self.offer.clicked.connect(self._take_offer)
        for signal in (session.pictures.changed, session.pictures.variables_changed):
            signal.connect(self._refill)
        session.pictures.read.connect(self._offer_to_group)
        session.selection.case_changed.connect(self._case_changed)

    def ask(self) -> None:
        """Not modal, so that the preview can be panned and zoomed."""
        evidence = self._pictures.evidence
        if self.dialog:
            self.dialog.raise_()
        elif evidence and readable(evidence):
            self.dialog = ReadAs(self._pictures, evidence, self)
            self.dialog.finished.connect(self._asked)
            self.dialog.show()

    def _asked(self) -> None:
        self.dialog = None

    def _case_changed(self) -> None:
        if self.dialog:
            self.dialog.reject()
        offered = self._offered()
        self.offer.setVisible(bool(offered))
        self.offer.setToolTip(tooltip("\n".join(f"{name}={text}" for name, text in offered.items())))

    def _group(self) -> str:
        case = self._session.selection.case
        return (case.evaluation_group or case.family) if case else ""

    def _offered(self) -> dict[str, str]:
        """What the user last saved for a case of this group, if this one has no reading of its own."""
        stored = self._session.settings.get(_GROUP_READINGS, {}).get(self._group()) if self._group() else None
        if not isinstance(stored, dict) or self._pictures.readings:
            return {}
        return {name: text for name, text in stored.items() if isinstance(text, str)}

    def _take_offer(self) -> None:
        self._pictures.read_as(self._offered())

    def _offer_to_group(self) -> None:
        self.offer.hide()
        if group := self._group():
            stored = self._session.settings.get(_GROUP_READINGS, {})
            self._session.remember(_GROUP_READINGS, stored | {group: self._pictures.readings})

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
