"""The user's settings: one JSON file in the data folder."""

import contextlib
import threading
from pathlib import Path
from typing import Any

from fmdesk.model.errors import FmdeskError
from fmdesk.storage.store import changing, home, read_store

LAST_PLACE = "last"
_MOST_RECENT = 10


class Settings:
    """Reads the file afresh each time, so that two windows do not undo each other's changes."""

    def __init__(self) -> None:
        self.path = home() / "settings.json"
        self._unsaved: dict[str, Any] = {}
        self._noting = threading.Lock()

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    def get(self, key: str, default: Any) -> Any:
        value = self._unsaved.get(key)
        if value is None:
            with contextlib.suppress(FmdeskError):  # The next `save` reports it.
                value = read_store(self.path).get(key)
        return value if type(value) is type(default) else default

    def set(self, key: str, value: Any) -> None:
        with self._noting:
            self._unsaved[key] = value

    def save(self) -> None:
        """Safe on any thread."""
        if self._unsaved:
            with changing(self.path) as stored:
                changes = dict(self._unsaved)
                stored |= changes
            with self._noting:
                self._unsaved = {
                    key: new for key, new in self._unsaved.items() if changes.get(key) is not new
                }

    def recent_files(self) -> list[str]:
        return [path for path in self.get("recent", []) if isinstance(path, str)]

    def add_recent_file(self, path: Path) -> None:
        self.set("recent", list(dict.fromkeys([str(path.resolve()), *self.recent_files()]))[:_MOST_RECENT])
