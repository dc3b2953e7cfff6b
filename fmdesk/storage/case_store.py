"""What the user keeps about one case: fixtures, draft, repair, disputes, notes and choice of picture."""

import contextlib
import functools
import json
import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fmdesk.formats.write import write_file
from fmdesk.model.case import LOCAL, Case, source_hash
from fmdesk.model.errors import FmdeskError, InputError
from fmdesk.model.outcome import Argument, Call
from fmdesk.runner import decode
from fmdesk.runner.encode import frozen_call
from fmdesk.storage.identity import FixtureKeys, case_hash, is_same_function, revision_hash
from fmdesk.storage.store import as_read_back, changing, home, read_store
from fmdesk.values.nodes import ABSENT, Value

NEW, STARTED, REPAIRED, DONE = "new", "started", "repaired", "done"
PROGRESSES = (NEW, STARTED, REPAIRED, DONE)

REPAIR, DISPUTED, NOTES, PICTURE, FOUND_REPAIRS = "repair", "disputed", "notes", "picture", "found"
"""Sections of a case's store."""
_NOT_WORK = (PICTURE, FOUND_REPAIRS)
"""These cost the user nothing to make, so the later of two simply wins."""


def stores_folder() -> Path:
    return home() / "cases"


def progress_of(stored: Mapping[str, Any]) -> str:
    sections = {name: section for name, section in stored.items() if isinstance(section, dict) and section}
    if DONE in sections.get(NOTES, ()):
        return DONE
    if LOCAL in sections.get(REPAIR, ()):
        return REPAIRED
    return STARTED if sections.keys() - _NOT_WORK else NEW


def all_progress() -> dict[str, str]:
    """By the name of the case's store, for the cases that are not new."""
    found = {}
    with contextlib.suppress(OSError), os.scandir(stores_folder()) as files:
        for file in files:
            if file.name.endswith(".json") and file.is_file():
                status = file.stat()
                found[file.name.removesuffix(".json")] = _read(file.path, status.st_mtime_ns, status.st_ino)
    return {name: progress for name, progress in found.items() if progress != NEW}


@functools.lru_cache(maxsize=50_000)
def _read(path: str, *_stamp: int) -> str:
    try:
        return progress_of(read_store(Path(path)))
    except FmdeskError:
        return STARTED  # Opening the case says what is wrong with the file.


_FIXTURES = "fixtures"


def keep_work_of(path: Path, successor: Case | None = None) -> None:
    """Call it before a case's file is replaced: work stored by an earlier release is found through it."""
    from fmdesk.formats.read import read_case

    with contextlib.suppress(FmdeskError):
        earlier = read_case(path)
        store = CaseStore(earlier)
        if successor and is_same_function(earlier, successor) and os.path.exists(store.path):
            CaseStore(successor).take_in(store.path)


@dataclass(frozen=True, eq=False)
class OwnFixture:
    key: str
    """Stays the same through edits, and differs between windows."""
    label: str
    call: Call
    expected: Value = ABSENT
    """What `solve` should return. Without it, that is whatever the repair returns."""


class CaseStore:
    """Shows the file as it was when first read, with this window's changes on top, saved or not."""

    def __init__(self, case: Case) -> None:
        folder = stores_folder()
        self.path = folder / f"{case_hash(case)}.json"
        self.progress = ""
        """As of the last save."""
        self._id = case.id
        self._seen: dict[str, Any] | None = None
        self._unsaved: dict[tuple[str, str], str | OwnFixture | None] = {}
        self._noting, self._saving = threading.Lock(), threading.Lock()
        self._keys = FixtureKeys(case)
        older = folder / f"{revision_hash(case)}.json"
        if older != self.path and os.path.exists(older):
            try:  # Release 0.1 stored work by revision.
                self.take_in(older)
                older.unlink(missing_ok=True)
            except (InputError, OSError):
                self.path = self.path if os.path.exists(self.path) else older

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    def texts(self, section: str) -> dict[str, str]:
        """Disputes go by the position that their fixture has now. One whose fixture is gone lies dormant."""
        texts = {key: text for key, text in self._entries(section).items() if isinstance(text, str) and text}
        if section == DISPUTED:
            return {position: text for key, text in texts.items() if (position := self._keys.position(key))}
        return texts

    def set_texts(self, section: str, texts: dict[str, str]) -> None:
        """An empty text removes its entry."""
        if section == DISPUTED:
            outdated = {}
            with contextlib.suppress(InputError):  # Saving reports it.
                outdated = {key: "" for key in self._entries(section) if self._keys.position(key) in texts}
            texts = outdated | {self._keys.key(position): text for position, text in texts.items()}
        with self._noting:
            self._unsaved |= {(section, key): text for key, text in texts.items()}

    def fixtures(self) -> list[OwnFixture]:
        return self._decoded(self._entries(_FIXTURES))

    def keep(self, key: str, fixture: OwnFixture | None) -> None:
        with self._noting:
            self._unsaved[_FIXTURES, key] = fixture

    def save(self) -> list[str]:
        """Safe on any thread. It changes only its own entries, and says if another window had too."""
        with self._saving:
            changes = dict(self._unsaved)
            if not changes:
                return []
            written, notices = {}, []
            with changing(self.path) as stored:
                stored["case"] = self._id
                self._decoded(self._section(_FIXTURES, stored))  # Raises rather than write over damage.
                for (section, key), value in changes.items():
                    entries = stored[section] = self._section(section, stored)
                    new = written[section, key] = _storable(value)
                    known = (None, new, self._section(section, self._seen or {}).get(key))
                    if section not in _NOT_WORK and entries.get(key) not in known:
                        notices.append(self._set_aside(section, entries[key]))
                    _put(entries, key, new)
            self.progress = progress_of(stored)
            with self._noting:
                self._seen = stored if self._seen is None else self._seen
                for (section, key), new in written.items():
                    _put(self._seen.setdefault(section, {}), key, new)
                self._unsaved = {
                    key: new for key, new in self._unsaved.items() if changes.get(key, ()) is not new
                }
            return notices

    def take_in(self, other: Path) -> None:
        """Adds the work in another store of this case. Where both hold something, neither is lost."""
        if other == self.path:
            return
        with changing(self.path) as stored:
            theirs, stored["case"] = read_store(other), self._id
            for section in theirs.keys() - {"format", "case"}:
                entries = stored[section] = self._section(section, stored)
                for name, value in self._section(section, theirs).items():
                    key = self._keys.key(name) if section == DISPUTED else name
                    if entries.setdefault(key, value) == value or section in _NOT_WORK:
                        continue
                    if (section, key) != (NOTES, "text"):
                        self._set_aside(section, value)
                    elif str(value) not in str(entries[key]):
                        entries[key] = f"{entries[key]}\n\n{value}"

    def _set_aside(self, section: str, theirs: Any) -> str:
        text = theirs if isinstance(theirs, str) else json.dumps(theirs)
        path = home() / "set-aside" / f"{section}-{source_hash(text)[:16]}.txt"
        write_file(path, text.encode("utf-8", "backslashreplace"))
        return f"Another window also changed the {section} of {self._id}. Its version is kept in {path}"

    def _entries(self, section: str) -> dict[str, Any]:
        with self._noting:
            try:
                self._seen = self._seen or read_store(self.path)
            except InputError:
                if not self._unsaved:
                    raise
            unsaved = {key: value for (name, key), value in self._unsaved.items() if name == section}
            return self._section(section, self._seen or {}) | unsaved

    def _decoded(self, entries: dict[str, Any]) -> list[OwnFixture]:
        try:
            return [
                one if isinstance(one, OwnFixture) else _fixture(key, one)
                for key, one in entries.items()
                if one is not None
            ]
        except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError) as error:
            problem = "a saved fixture is damaged; mend the file or move it away"
            raise InputError(self.path, problem) from error

    def _section(self, name: str, stored: dict[str, Any]) -> dict[str, Any]:
        section = stored.get(name, {})
        if not isinstance(section, dict):
            raise InputError(self.path, f"`{name}` is damaged; mend the file or move it away")
        return section


def _fixture(key: str, stored: dict[str, Any]) -> OwnFixture:
    expected = decode.call(stored["expected"])[0].value if "expected" in stored else ABSENT
    return OwnFixture(key, str(stored["label"]), decode.call(stored), expected)


def _storable(value: str | OwnFixture | None) -> Any:
    if isinstance(value, OwnFixture):
        stored = {"label": value.label, **frozen_call(value.call)}
        if value.expected is not ABSENT:
            stored["expected"] = frozen_call((Argument("expected", value.expected),))
        return as_read_back(stored)
    return value or None


def _put(entries: dict[str, Any], key: str, value: Any) -> None:
    if value is None:
        entries.pop(key, None)
    else:
        entries[key] = value
