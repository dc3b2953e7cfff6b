"""Every case in a file or a folder, one at a time."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fmdesk.formats.read import read_case
from fmdesk.model.case import Case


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
    for file in sorted(path.glob("*.json")) if path.is_dir() else [path]:
        yield Entry(str(file), partial(read_case, file))
