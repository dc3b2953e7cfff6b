"""Which interpreter runs a project's tests. It is the user's choice, and never that of a case's file."""

import contextlib
import os
import sys
from pathlib import Path

from fmdesk.model.case import Case
from fmdesk.model.errors import InputError
from fmdesk.storage.identity import case_hash
from fmdesk.storage.store import changing, home, read_store


def chosen_interpreter(case: Case) -> str | None:
    """The one that the case was imported with here, or else that of the active environment."""
    with contextlib.suppress(InputError, LookupError, TypeError):  # The tests then say what they lack.
        if os.path.isfile(path := read_store(home() / "interpreters.json")["cases"][case_hash(case)]):
            return str(path)
    return active_interpreter()


def remember_interpreter(case: Case, interpreter: str) -> None:
    with changing(path := home() / "interpreters.json") as stored:
        if not isinstance(stored.setdefault("cases", {}), dict):
            raise InputError(path, "it is damaged; mend the file or move it away")
        stored["cases"][case_hash(case)] = interpreter


def active_interpreter() -> str | None:
    """Not fmdesk's own environment, nor conda's base, which are active without the user meaning anything."""
    is_base = os.environ.get("CONDA_DEFAULT_ENV") == "base"
    folder = os.environ.get("VIRTUAL_ENV") or (None if is_base else os.environ.get("CONDA_PREFIX"))
    if not folder or os.path.realpath(folder) == os.path.realpath(sys.prefix):
        return None
    return interpreter_in(Path(folder))


def interpreter_in(environment: Path) -> str | None:
    paths = (environment / name for name in ("bin/python", "Scripts/python.exe", "python.exe"))
    return next((os.path.abspath(path) for path in paths if os.path.isfile(path)), None)
