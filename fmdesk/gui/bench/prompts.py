"""The bench's commands that may need a choice or a note from the user."""

from PySide6.QtWidgets import QLineEdit, QWidget

from fmdesk.gui.asking import ask_form, choose
from fmdesk.model.case import BROKEN, DRAFT, Version
from fmdesk.session.selection import RIGHT
from fmdesk.session.session import Session


class Prompts:
    def __init__(self, session: Session, parent: QWidget) -> None:
        self._session, self._parent = session, parent

    def write_repair(self) -> None:
        """Carry on with the draft, or start one from the broken version."""
        bench, case = self._session.bench, self._session.selection.case
        if case:
            bench.edit(RIGHT, None if bench.draft else case.version(BROKEN))

    def edit_copy(self, side: int) -> None:
        bench = self._session.bench
        source: Version | None = self._session.selection.versions[side]
        if source and source.name == DRAFT:
            source = None
        elif bench.has_unkept_draft:
            question, carry_on = "You already have a draft for this case.", "Continue it"
            chosen = choose(self._parent, question, "Replace it with this copy", carry_on)
            if not chosen:
                return
            source = None if chosen == carry_on else source
        bench.edit(side, source)

    def keep(self) -> None:
        side = self._session.bench.keepable_side()
        if side is not None:
            self._session.bench.keep(side)

    def dispute(self) -> None:
        bench, fixture = self._session.bench, self._session.selection.fixture
        if fixture is not None:
            question = "Why is this fixture's expected value wrong? An empty note withdraws the dispute."
            note = QLineEdit(bench.dispute(fixture))
            if ask_form(self._parent, "Dispute", question, {"Note": note}, "Save"):
                bench.set_dispute(fixture, note.text())
