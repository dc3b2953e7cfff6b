"""The user's own fixtures for the selected case: editing them, undoing that, and saving them."""

import itertools
import uuid
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from fmdesk.model.errors import FmdeskError
from fmdesk.model.outcome import Call
from fmdesk.session.saver import Saver
from fmdesk.session.selection import Selection
from fmdesk.session.signal import Signal
from fmdesk.storage.case_store import CaseStore, OwnFixture


class _Edit(NamedTuple):
    before: OwnFixture | None
    after: OwnFixture | None


class OwnFixtures:
    def __init__(self, selection: Selection, saver: Saver, report: Callable[[str], None]) -> None:
        self.changed = Signal()
        self.store: CaseStore | None = None
        self._fixtures: dict[str, OwnFixture] = {}
        self._selection, self._saver, self._report = selection, saver, report
        self._undo: list[_Edit] = []
        self._redo: list[_Edit] = []
        self._under_way: _Edit | None = None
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
        after = replace(own, call=call) if own else self._new(call)
        self._under_way = _Edit(self._under_way.before if self._under_way else own, after)
        self._show(after.key, after)
        if finished:
            self.finish()

    def add(self, call: Call, label: str) -> None:
        """It takes the place of any with that label."""
        old = next((fixture for fixture in self.fixtures if fixture.label == label), None)
        self._commit(_Edit(old, replace(old or self._new(call), label=label, call=call)))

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

    def save_texts(self, section: str, texts: dict[str, str]) -> None:
        if self.store:
            self.store.set_texts(section, texts)
            self._saver.save(self.store)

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
        store = CaseStore(self._selection.case)
        if self.store and store.path == self.store.path:
            return
        self._fixtures = {}
        self._finish_if_left()
        store = self._saver.unsaved(store.path) or store
        self.store, self._undo, self._redo = store, [], []
        try:
            self._fixtures = {fixture.key: fixture for fixture in store.fixtures()}
        except FmdeskError as error:
            self._report(str(error))
        self.changed.emit()
