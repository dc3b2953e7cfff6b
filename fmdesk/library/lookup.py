"""Finds a case by its path, or by its id among the shipped cases and then in the library."""

import os
from pathlib import Path

from fmdesk.formats.read import read_case
from fmdesk.library.index import open_library
from fmdesk.model.case import Case
from fmdesk.model.errors import InputError
from fmdesk.storage.shipped import shipped_paths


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
