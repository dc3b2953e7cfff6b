"""The files that ship with the product, and finding a case by its path or id."""

import os
from pathlib import Path

from fmdesk.formats.read import read_case
from fmdesk.library.index import open_library
from fmdesk.model.case import Case
from fmdesk.model.errors import InputError

_PACKAGE = Path(__file__).resolve().parent.parent


def shipped_folder(name: str) -> Path:
    """`cases` or `resources`: inside the package when it is installed, and beside it in a checkout."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parent / name


def shipped_paths() -> list[Path]:
    return sorted(shipped_folder("cases").glob("*.json"))


def find_case(reference: str) -> Case:
    if os.path.lexists(reference):
        return read_case(Path(reference))
    shipped = {path.stem.casefold(): path for path in shipped_paths()}
    if reference.casefold() in shipped:
        return read_case(shipped[reference.casefold()])
    with open_library() as library:
        number = library.number_of(reference)
        if number is None:
            raise InputError(reference, "no such file or folder, and no shipped or library case has this id")
        return library.entry(number).load()
