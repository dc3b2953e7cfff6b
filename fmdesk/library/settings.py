"""The user's settings: one JSON file in the data folder."""

import json
import os
from pathlib import Path
from typing import Any

import platformdirs

from fmdesk.formats.text import parse_json, read_text
from fmdesk.formats.write import write_file
from fmdesk.model.errors import FmdeskError, FormatError, InputError

FORMAT = 1
_MOST_RECENT = 10


def home() -> Path:
    return Path(os.environ.get("FMDESK_HOME") or platformdirs.user_data_dir("fmdesk"))


def read_store(path: Path) -> dict[str, Any]:
    """One of our own JSON files. A damaged or newer one is refused, and so never overwritten."""
    if not path.exists():
        return {"format": FORMAT}
    try:
        stored = parse_json(read_text(path))
    except FormatError as error:
        raise InputError(path, f"{error}; mend it or move it away") from error
    if not isinstance(stored, dict) or not isinstance(stored.get("format"), int):
        raise InputError(path, "it is not a file that fmdesk wrote; move it away")
    if stored["format"] > FORMAT:
        raise InputError(path, "it was written by a newer fmdesk, and is left as it is")
    return stored


def write_store(path: Path, stored: dict[str, Any]) -> None:
    write_file(path, (json.dumps(stored, indent=2) + "\n").encode())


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
        write_store(self._path, read_store(self._path) | {key: value})

    def recent_files(self) -> list[str]:
        return [path for path in self.get("recent", []) if isinstance(path, str)]

    def add_recent_file(self, path: Path) -> None:
        self.set("recent", list(dict.fromkeys([str(path.resolve()), *self.recent_files()]))[:_MOST_RECENT])
