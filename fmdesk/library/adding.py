"""Adds files to the library in small transactions, so that stopping at any moment leaves it usable."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from fmdesk.formats.collection import Entry, entries
from fmdesk.library.catalogue import storable
from fmdesk.library.index import Conflict, Library, open_library, sources_path
from fmdesk.model.case import Case
from fmdesk.model.errors import InputError
from fmdesk.storage.store import changing, read_store
from fmdesk.values.text import plural

_BATCH_SECONDS = 0.15
_BATCH_CASES = 250


class Source(NamedTuple):
    """A file or folder to add, and how."""

    path: Path
    fields: Mapping[str, str] = {}
    replace: bool = False


@dataclass
class Tally:
    added: int = 0
    unchanged: int = 0
    rejected: list[InputError] = field(default_factory=list)

    @property
    def sentence(self) -> str:
        rest = ((self.unchanged, "already there"), (len(self.rejected), "rejected"))
        parts = (f"{count:,} {what}" for count, what in rest if count)
        return ", ".join((f"{plural(self.added, 'case')} added", *parts))


def add(sources: Sequence[Source], tally: Tally) -> Iterator[float]:
    """Yields the share done after each transaction. A source that is not finished stays `unfinished`."""
    with open_library(writing=True) as library:
        note_sources(sources, finished=False)
        for done, source in enumerate(sources):
            for share in add_entries(library, entries(source.path, source.fields), source.replace, tally):
                yield (done + share) / len(sources)
    note_sources(sources, finished=True)


def add_entries(
    library: Library,
    found: Iterator[Entry],
    replace: bool,
    tally: Tally,
    wanted: Callable[[str], bool] = lambda _: True,
) -> Iterator[float]:
    while batch := _next_batch(found):
        added = unchanged = 0
        with library.transaction():
            for entry, case in batch:
                try:
                    if isinstance(case, InputError):
                        tally.rejected.append(case)
                    elif not wanted(storable(case.id)):
                        continue
                    elif library.put(case, entry.where, replace):
                        added += 1
                    else:
                        unchanged += 1
                except Conflict as conflict:
                    tally.rejected.append(_bare(conflict))
        tally.added += added
        tally.unchanged += unchanged
        yield batch[-1][0].share


def known_sources(only_unfinished: bool = False) -> list[Source]:
    """Kept outside the library's own file, so that a ruined one can be filled again."""
    path = sources_path()
    try:
        return [
            Source(Path(name), dict(how["fields"]), bool(how["replace"]))
            for name, how in read_store(path).get("sources", {}).items()
            if not (only_unfinished and how["finished"])
        ]
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(path, "it is damaged; mend the file or move it away") from error


def note_sources(sources: Sequence[Source], finished: bool) -> None:
    known_sources()  # Raises rather than write over damage.
    with changing(sources_path()) as stored:
        known = stored.setdefault("sources", {})
        for path, fields, replace in sources:
            name = os.path.abspath(path)
            if os.path.isfile(path) or os.path.isdir(path) or name in known:  # A pipe cannot be read again.
                known[name] = {"fields": dict(fields), "replace": replace, "finished": finished}


def _next_batch(found: Iterator[Entry]) -> list[tuple[Entry, Case | InputError]]:
    """Parsed before the transaction begins, which leaves another window room to write."""
    batch: list[tuple[Entry, Case | InputError]] = []
    deadline = time.monotonic() + _BATCH_SECONDS
    for entry in found:
        try:
            batch.append((entry, entry.load()))
        except InputError as error:
            batch.append((entry, _bare(error)))
        if len(batch) >= _BATCH_CASES or time.monotonic() > deadline:
            break
    return batch


def _bare(error: InputError) -> InputError:
    """Without the frames and causes that would keep a whole record in memory."""
    error.__traceback__ = error.__cause__ = error.__context__ = None
    return error
