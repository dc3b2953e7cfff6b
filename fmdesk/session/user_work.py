"""The user's own work on the selected case, such as fixtures and a note, and saving it."""

import contextlib
import itertools
import uuid
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fmdesk.model.case import Case
from fmdesk.model.errors import FmdeskError
from fmdesk.model.outcome import Call
from fmdesk.session.jobs import Jobs
from fmdesk.session.selection import Selection
from fmdesk.session.signal import Signal
from fmdesk.storage.case_store import DONE, NOTES, CaseStore, OwnFixture
from fmdesk.storage.settings import Settings
from fmdesk.values.nodes import ABSENT, Value

_QUICK_BYTES = 100_000


class Saver:
    """Saves off the window's thread, and holds on to whatever could not be saved."""

    def __init__(self, jobs: Jobs, report: Callable[[str], None]) -> None:
        self.saved = Signal()
        self._jobs, self._report = jobs, report
        self._waiting: dict[Path, CaseStore | Settings] = {}
        self._complaint = ""

    def unsaved(self, path: Path) -> CaseStore | None:
        """Coming back to a case must find the work that has not reached the disk."""
        store = self._waiting.get(path)
        return store if isinstance(store, CaseStore) else None

    def save(self, store: CaseStore | Settings) -> None:
        """Any that failed before are tried again with it."""
        self._waiting[store.path] = store
        stores = list(self._waiting.values())
        self._jobs.save("stores", lambda: _save_all(stores), self._done)

    def flush(self) -> str:
        """Save now. Gives the reason, if work on some case is still not saved."""
        _, problems = _save_all(list(self._waiting.values()))
        lost = (one for one in self._waiting.values() if isinstance(one, CaseStore) and one.has_unsaved)
        return "\n".join(problems[one.path] for one in lost)

    def _done(self, result: tuple[list[str], dict[Path, str]]) -> None:
        notices, problems = result
        self._waiting = {path: store for path, store in self._waiting.items() if store.has_unsaved}
        complaint = "\n".join(f"{text}. Your changes are kept in this window." for text in problems.values())
        if notices or complaint or self._complaint:
            self._report("\n".join(filter(None, (*notices, complaint))))
        self._complaint = complaint
        self.saved.emit()


def _save_all(stores: list[CaseStore | Settings]) -> tuple[list[str], dict[Path, str]]:
    notices: list[str] = []
    problems = {}
    for store in stores:
        try:
            notices += store.save() or ()
        except FmdeskError as error:
            problems[store.path] = str(error)
    return notices, problems


class _Edit(NamedTuple):
    before: OwnFixture | None
    after: OwnFixture | None


class OwnFixtures:
    """The user's own fixtures for the selected case: editing them, undoing that, and saving them."""

    def __init__(self, selection: Selection, saver: Saver, report: Callable[[str], None]) -> None:
        self.changed = Signal()
        self.store: CaseStore | None = None
        self._fixtures: dict[str, OwnFixture] = {}
        self._selection, self._saver, self._report = selection, saver, report
        self._undo: list[_Edit] = []
        self._redo: list[_Edit] = []
        self._under_way: _Edit | None = None
        self._read_ahead: tuple[CaseStore, list[OwnFixture]] | None = None
        selection.case_changed.connect(self._load)
        selection.changed.connect(self._finish_if_left)

    @property
    def fixtures(self) -> list[OwnFixture]:
        return list(self._fixtures.values())

    @property
    def editing(self) -> bool:
        return self._under_way is not None

    @property
    def can_undo(self) -> bool:
        return bool(self._undo) and not self.editing

    @property
    def can_redo(self) -> bool:
        return bool(self._redo) and not self.editing

    def edit(self, call: Call, finished: bool = True) -> None:
        """Change the selected fixture, or a copy of the case's. Unfinished edits undo as one."""
        own = self._selection.own
        after = replace(own, call=call, expected=ABSENT) if own else self._new(call)
        self._under_way = _Edit(self._under_way.before if self._under_way else own, after)
        self._show(after.key, after)
        if finished:
            self.finish()

    def add(self, call: Call, label: str, expected: Value = ABSENT) -> None:
        """It takes the place of any with that label."""
        old = next((fixture for fixture in self.fixtures if fixture.label == label), None)
        self._commit(_Edit(old, replace(old or self._new(call), label=label, call=call, expected=expected)))

    def expect(self, expected: Value) -> None:
        """Say what is right on the selected fixture of the user's. Editing its input withdraws that."""
        if (own := self._selection.own) and not self.editing:
            self._commit(_Edit(own, replace(own, expected=expected)))

    def finish(self) -> None:
        edit, self._under_way = self._under_way, None
        if edit:
            self._commit(edit)

    def delete(self) -> None:
        if self._selection.own and not self.editing:
            self._commit(_Edit(self._selection.own, None))

    def undo(self) -> None:
        if self.can_undo:
            self._redo.append(edit := self._undo.pop())
            self._apply(edit.after, edit.before)

    def redo(self) -> None:
        if self.can_redo:
            self._undo.append(edit := self._redo.pop())
            self._apply(*edit)

    def texts(self, section: str) -> dict[str, str]:
        # A damaged file has been reported already, by the fixtures that it also holds.
        with contextlib.suppress(FmdeskError):
            return self.store.texts(section) if self.store else {}
        return {}

    def save_texts(self, section: str, texts: dict[str, str]) -> None:
        if self.store:
            self.store.set_texts(section, texts)
            self._saver.save(self.store)

    def is_slow_to_read(self, case: Case) -> bool:
        with contextlib.suppress(OSError):
            return CaseStore(case).path.stat().st_size > _QUICK_BYTES
        return False

    def read_ahead(self, case: Case) -> Case:
        """On a worker, just before the case is selected, so that large inputs do not stall the window."""
        with contextlib.suppress(FmdeskError):  # Selecting the case reports it.
            store = CaseStore(case)
            self._read_ahead = store, store.fixtures()
        return case

    def unused_label(self, stem: str) -> str:
        taken = {fixture.label for fixture in self.fixtures}
        return next(label for number in itertools.count(1) if (label := f"{stem} {number}") not in taken)

    def _new(self, call: Call) -> OwnFixture:
        return OwnFixture(uuid.uuid4().hex, self.unused_label("my input"), call)

    def _finish_if_left(self) -> None:
        """Going elsewhere in mid-drag keeps the edit so far, and does not go back to it."""
        edit = self._under_way
        if edit and edit.after and self.store and edit.after is not self._selection.own:
            self._under_way = None
            self._undo.append(edit)
            self._redo.clear()
            self.store.keep(edit.after.key, edit.after)
            self._saver.save(self.store)
            self.changed.emit()

    def _commit(self, edit: _Edit) -> None:
        self._undo.append(edit)
        self._redo.clear()
        self._apply(*edit)

    def _apply(self, old: OwnFixture | None, new: OwnFixture | None) -> None:
        either = new or old
        if either and self.store:
            self.store.keep(either.key, new)
            self._saver.save(self.store)
            self._show(either.key, new)

    def _show(self, key: str, fixture: OwnFixture | None) -> None:
        if fixture:
            self._fixtures[key] = fixture
        else:
            del self._fixtures[key]
        self._selection.select_own(fixture)
        self.changed.emit()

    def _load(self) -> None:
        if not self._selection.case:
            return
        store, ahead, self._read_ahead = CaseStore(self._selection.case), self._read_ahead, None
        if self.store and store.path == self.store.path:
            return
        self._fixtures = {}
        self._finish_if_left()
        if unsaved := self._saver.unsaved(store.path):
            store, ahead = unsaved, None
        elif ahead and ahead[0].path == store.path:
            store = ahead[0]
        else:
            ahead = None
        self.store, self._undo, self._redo = store, [], []
        try:
            self._fixtures = {fixture.key: fixture for fixture in (ahead[1] if ahead else store.fixtures())}
        except FmdeskError as error:
            self._report(str(error))
        self.changed.emit()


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
        saved = self._own.texts(NOTES)
        self.text, self.done = saved.get("text", ""), DONE in saved
        self.changed.emit()
