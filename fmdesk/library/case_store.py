"""What the user keeps about one case: fixtures, draft, repair, disputes, notes and choice of picture."""

import threading
from dataclasses import dataclass
from typing import Any

from fmdesk.library.progress import progress_of, stores_folder
from fmdesk.library.store import changing, read_store
from fmdesk.model.case import BROKEN, Case, source_hash
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Call
from fmdesk.runner import decode
from fmdesk.runner.encode import frozen_call


def store_name(case: Case) -> str:
    """Two cases may share an id, and an id must never choose a path."""
    return source_hash(f"{case.id}\n{case.version(BROKEN).source}")[:32]


@dataclass(frozen=True, eq=False)
class OwnFixture:
    key: str
    """Stays the same through edits, and differs between windows."""
    label: str
    call: Call


class CaseStore:
    def __init__(self, case: Case) -> None:
        self.path = stores_folder() / f"{store_name(case)}.json"
        self.progress = ""
        """As of the last save."""
        self._id = case.id
        self._unsaved: dict[tuple[str, str], Any] = {}
        self._noting, self._saving = threading.Lock(), threading.Lock()

    def texts(self, section: str) -> dict[str, str]:
        return {key: value for key, value in self._section(section).items() if isinstance(value, str)}

    def set_texts(self, section: str, texts: dict[str, str]) -> None:
        """An empty text removes its entry."""
        with self._noting:
            self._unsaved |= {(section, key): text for key, text in texts.items()}

    def fixtures(self) -> list[OwnFixture]:
        return self._decoded(self._section("fixtures"))

    def keep(self, key: str, fixture: OwnFixture | None) -> None:
        with self._noting:
            self._unsaved["fixtures", key] = fixture

    def save(self) -> None:
        """Safe on any thread. It changes only its own entries, so another window's are kept."""
        with self._saving:
            changes = dict(self._unsaved)
            if not changes:
                return
            with changing(self.path) as stored:
                stored["case"] = self._id
                self._decoded(self._section("fixtures", stored))  # Raises rather than write over damage.
                for (section, key), value in changes.items():
                    entries = stored[section] = self._section(section, stored)
                    if isinstance(value, OwnFixture):
                        entries[key] = {"label": value.label, **frozen_call(value.call)}
                    elif value:
                        entries[key] = value
                    else:
                        entries.pop(key, None)
            self.progress = progress_of(stored)
            with self._noting:
                self._unsaved = {
                    key: new for key, new in self._unsaved.items() if changes.get(key, ()) is not new
                }

    def _decoded(self, entries: dict[str, Any]) -> list[OwnFixture]:
        try:
            return [OwnFixture(key, str(one["label"]), decode.call(one)) for key, one in entries.items()]
        except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError) as error:
            problem = "a saved fixture is damaged; mend the file or move it away"
            raise InputError(self.path, problem) from error

    def _section(self, name: str, stored: dict[str, Any] | None = None) -> dict[str, Any]:
        section = (stored or read_store(self.path)).get(name, {})
        if not isinstance(section, dict):
            raise InputError(self.path, f"`{name}` is damaged; mend the file or move it away")
        return section
