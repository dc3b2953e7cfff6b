"""How far the user has got with each case, as their stored work shows."""

import contextlib
import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fmdesk.model.case import LOCAL
from fmdesk.model.errors import FmdeskError
from fmdesk.storage.store import home, read_store

NEW, STARTED, REPAIRED, DONE = "new", "started", "repaired", "done"
PROGRESSES = (NEW, STARTED, REPAIRED, DONE)

REPAIR, DISPUTED, NOTES, PICTURE = "repair", "disputed", "notes", "picture"
"""Sections of a case's store."""


def stores_folder() -> Path:
    return home() / "cases"


def progress_of(stored: Mapping[str, Any]) -> str:
    sections = {name: section for name, section in stored.items() if isinstance(section, dict) and section}
    if DONE in sections.get(NOTES, ()):
        return DONE
    if LOCAL in sections.get(REPAIR, ()):
        return REPAIRED
    return STARTED if sections.keys() - {PICTURE} else NEW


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
