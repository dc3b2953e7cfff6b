"""The data folder: the JSON files that hold the user's work, and the log of faults in fmdesk itself."""

import contextlib
import json
import os
import sqlite3
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fmdesk import __version__
from fmdesk.formats.data_folder import home as home
from fmdesk.formats.data_folder import is_own_file
from fmdesk.formats.limits import MOST_FILE_BYTES
from fmdesk.formats.text import parse_json, read_bytes
from fmdesk.formats.write import write_errors_named, write_file
from fmdesk.model.cancellation import checkpoint
from fmdesk.model.errors import FormatError, InputError
from fmdesk.runner import messages

FORMAT = 1
_LOCK_SECONDS = 10
_MOST_INDENTED = 1 << 20
"""Indenting a large input takes ten times as long, and four times the space."""


def refuse_kept_file(path: Path) -> None:
    """For a name that the user gives to an output."""
    if is_own_file(path):
        raise InputError(path, "fmdesk keeps its own data in this file; choose another name")


def read_store(path: Path) -> dict[str, Any]:
    """A damaged or newer file is refused, and so never overwritten."""
    if not os.path.exists(path):
        return {"format": FORMAT}
    try:
        stored = _parsed(read_bytes(path))
    except FormatError as error:
        raise InputError(path, f"{error}; mend it or move it away") from error
    if not isinstance(stored, dict) or not isinstance(stored.get("format"), int):
        raise InputError(path, "it is not a file that fmdesk wrote; move it away")
    if stored["format"] > FORMAT:
        raise InputError(path, "it was written by a newer fmdesk, and is left as it is")
    return stored


def as_read_back(value: Any) -> Any:
    """So that it can be compared with what is in a file."""
    return _parsed(messages.compact(value).encode())


def _parsed(data: bytes) -> Any:
    if len(data) >= _MOST_INDENTED and data.isascii():
        # In pieces, unless someone has edited it: one call of the parser would stall the window.
        with contextlib.suppress(ValueError):
            return messages.parse(data.removesuffix(b"\n"), checkpoint)
    return parse_json(data)


@contextlib.contextmanager
def changing(path: Path) -> Iterator[dict[str, Any]]:
    """Read a store, and write it back in one step, with every other thread and window kept out between."""
    with saving_lock(path):
        stored = read_store(path)
        yield stored
        text = messages.compact(stored)
        data = f"{json.dumps(stored, indent=2) if len(text) < _MOST_INDENTED else text}\n".encode()
        if len(data) > MOST_FILE_BYTES:  # It could not be read back, and all else in it would be lost.
            raise InputError(path, f"cannot be written: it would be larger than {MOST_FILE_BYTES >> 20} MB")
        write_file(path, data)


@contextlib.contextmanager
def saving_lock(path: Path) -> Iterator[None]:
    """An empty SQLite file: its lock works on every system, and goes when its holder dies."""
    lock = home() / "saving.lock"
    with contextlib.ExitStack() as stack:
        with write_errors_named(path):
            lock.parent.mkdir(parents=True, exist_ok=True)
            if lock.exists() and lock.stat().st_size:
                os.truncate(lock, 0)
        try:
            holder = stack.enter_context(contextlib.closing(sqlite3.connect(lock, timeout=_LOCK_SECONDS)))
            holder.execute("PRAGMA journal_mode = OFF")
            holder.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            cause = "another fmdesk has not finished saving" if busy else "its folder is read-only or full"
            raise InputError(path, f"cannot be written: {cause}") from error
        yield


_MOST_BYTES = 1 << 20


def log_fault(error: BaseException) -> str:
    """Gives the sentence for the user."""
    sentence = f"Something went wrong in fmdesk itself: {type(error).__name__}: {error}."
    path = home() / "fmdesk.log"
    entry = f"{time.strftime('%Y-%m-%d %H:%M:%S')} fmdesk {__version__}\n"
    entry += "".join(traceback.format_exception(error)) + "\n"
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.stat().st_size > _MOST_BYTES:
            path.replace(path.with_suffix(".old.log"))
        with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(entry)
        return f"{sentence} The details are in {path}"
    return sentence
