"""The user's note on the selected case, and whether they are done with it."""

import contextlib

from fmdesk.model.errors import FmdeskError
from fmdesk.session.own_fixtures import OwnFixtures
from fmdesk.session.selection import Selection
from fmdesk.session.signal import Signal
from fmdesk.storage.case_store import DONE, NOTES


class Notes:
    def __init__(self, selection: Selection, own: OwnFixtures) -> None:
        self.changed = Signal()
        self.text, self.done = "", False
        self._own = own
        selection.case_changed.connect(self._load)

    def write(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self._own.save_texts(NOTES, {"text": text})
            self.changed.emit()

    def set_done(self, done: bool) -> None:
        self.done = done
        self._own.save_texts(NOTES, {DONE: "yes" if done else ""})
        self.changed.emit()

    def _load(self) -> None:
        saved = {}
        # A damaged file has been reported already, by the fixtures that it also holds.
        with contextlib.suppress(FmdeskError):
            saved = self._own.store.texts(NOTES) if self._own.store else {}
        self.text, self.done = saved.get("text", ""), DONE in saved
        self.changed.emit()
