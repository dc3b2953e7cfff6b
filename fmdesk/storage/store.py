"""The data folder, and the JSON files that hold the user's work in it."""

import contextlib
import json
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import platformdirs

from fmdesk.formats.text import parse_json, read_text
from fmdesk.formats.write import write_file
from fmdesk.model.errors import FormatError, InputError

FORMAT = 1
_LOCK_SECONDS = 10


def home() -> Path:
    return Path(os.environ.get("FMDESK_HOME") or platformdirs.user_data_dir("fmdesk"))


def read_store(path: Path) -> dict[str, Any]:
    """A damaged or newer file is refused, and so never overwritten."""
    if not os.path.exists(path):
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


@contextlib.contextmanager
def changing(path: Path) -> Iterator[dict[str, Any]]:
    """Read a store, and write it back in one step, with every other thread and window kept out between."""
    with _saving_lock(path):
        stored = read_store(path)
        yield stored
        write_file(path, (json.dumps(stored, indent=2) + "\n").encode())


@contextlib.contextmanager
def _saving_lock(path: Path) -> Iterator[None]:
    """An empty SQLite file: its lock works on every system, and goes when its holder dies."""
    lock = home() / "saving.lock"
    with contextlib.ExitStack() as stack:
        try:
            lock.parent.mkdir(parents=True, exist_ok=True)
            if lock.exists() and lock.stat().st_size:
                os.truncate(lock, 0)
            holder = stack.enter_context(contextlib.closing(sqlite3.connect(lock, _LOCK_SECONDS)))
            holder.execute("PRAGMA journal_mode = OFF")
            holder.execute("BEGIN EXCLUSIVE")
        except OSError as error:
            raise InputError(path, f"cannot be written: {(error.strerror or str(error)).lower()}") from error
        except sqlite3.Error as error:
            busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            cause = "another fmdesk has not finished saving" if busy else "its folder is read-only or full"
            raise InputError(path, f"cannot be written: {cause}") from error
        yield
