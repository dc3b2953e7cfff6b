"""Every case in a file or a folder, one at a time."""

import gzip
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from fmdesk.formats.read import read_case
from fmdesk.formats.record import case_from_record
from fmdesk.formats.text import decode, parse_json
from fmdesk.model.case import Case
from fmdesk.model.errors import FormatError, InputError


@dataclass(frozen=True)
class Entry:
    """One case that has been found but not yet parsed. It can be pickled."""

    where: str
    load: Callable[[], Case]
    """Raises InputError, which costs only this entry."""
    share: float = 1.0
    """How much of the input has been read, from 0 to 1."""


def entries(path: Path, fields: Mapping[str, str] | None = None) -> Iterator[Entry]:
    """`fields` gives a record's key for a role, where the guess is wrong."""
    for file in sorted(path.glob("*.json*")) if path.is_dir() else [path]:
        if ".jsonl" not in file.suffixes or not file.is_file():
            yield Entry(str(file), partial(read_case, file))
            continue
        size = file.stat().st_size
        with file.open("rb") as raw:
            for number, line in enumerate(gzip.open(raw) if file.suffix == ".gz" else raw, 1):
                if line.strip():
                    where = f"{file}, line {number}"
                    yield Entry(where, partial(_load, where, line), raw.tell() / size)


def _load(where: str, line: bytes) -> Case:
    try:
        return replace(case_from_record(parse_json(decode(line)), where), origin=where)
    except FormatError as error:
        raise InputError(where, str(error)) from error
