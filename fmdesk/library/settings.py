"""The user's settings: one JSON file in the data folder."""

from pathlib import Path
from typing import Any

from fmdesk.library.store import changing, home, read_store
from fmdesk.model.errors import FmdeskError

_MOST_RECENT = 10


class Settings:
    """Reads the file afresh each time, so that two windows do not undo each other's changes."""

    def __init__(self) -> None:
        self._path = home() / "settings.json"

    def get(self, key: str, default: Any) -> Any:
        try:
            value = read_store(self._path).get(key)
        except FmdeskError:
            return default  # The next `set` reports it.
        return value if type(value) is type(default) else default

    def set(self, key: str, value: Any) -> None:
        with changing(self._path) as stored:
            stored[key] = value

    def recent_files(self) -> list[str]:
        return [path for path in self.get("recent", []) if isinstance(path, str)]

    def add_recent_file(self, path: Path) -> None:
        self.set("recent", list(dict.fromkeys([str(path.resolve()), *self.recent_files()]))[:_MOST_RECENT])
