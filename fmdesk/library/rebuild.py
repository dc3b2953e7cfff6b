"""Derives the library's catalogue again. The user's own work is in other files, and is never opened here."""

import contextlib
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

from fmdesk.formats.collection import Entry
from fmdesk.formats.write import staged
from fmdesk.library.adding import Tally, add_entries, add_sources, known_sources
from fmdesk.library.index import DamagedLibrary, Library, library_path, open_library


class Rebuilding:
    def __init__(self) -> None:
        self.cases = 0
        self.set_aside: Path | None = None

    @property
    def sentence(self) -> str:
        aside = f" The damaged file is kept as {self.set_aside}." if self.set_aside else ""
        return f"The index was rebuilt, with {self.cases:,} in it.{aside}"

    def run(self) -> Iterator[float]:
        """Yields the share done."""
        try:
            yield from self._in_place()
        except DamagedLibrary:
            yield from self._from_what_is_left()
        with open_library() as library:
            self.cases = library.catalogue.count()

    def _in_place(self) -> Iterator[float]:
        """One transaction, so that stopping it changes nothing."""
        with open_library(writing=True) as library, library.transaction():
            if not library.is_sound():
                raise DamagedLibrary(library_path(), "the library is damaged")
            library.empty_catalogue()
            numbers = library.numbers()
            for number, entry in zip(numbers, library.entries(numbers), strict=True):
                library.catalogue.insert(number, entry.load())
                yield entry.share

    def _from_what_is_left(self) -> Iterator[float]:
        """The copies that can still be read, and then the files that were added, if they are still there.

        The new file takes the old one's place only once it is whole, so that stopping changes nothing.
        """
        path, sources = library_path(), known_sources()
        with staged(path) as staging:
            with open_library(writing=True, path=staging) as library:
                # A window may still list the old numbers, and must not remove other cases by them.
                library.skip_numbers(time.time_ns() // 1_000_000)
                for share in add_entries(library, _salvaged(path), False, Tally()):
                    yield share / 2
                for share in add_sources(library, sources, Tally()):
                    yield (1 + share) / 2
            self.set_aside = path.with_name(f"library-damaged-{time.time_ns()}.sqlite")
            for suffix in ("-wal", "-shm", ""):
                with contextlib.suppress(FileNotFoundError):
                    Path(f"{path}{suffix}").rename(f"{self.set_aside}{suffix}")


def _salvaged(path: Path) -> Iterator[Entry]:
    with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(path)) as database:
        damaged = Library(database)
        numbers = damaged.numbers()
        for done, number in enumerate(numbers, 1):
            with contextlib.suppress(sqlite3.Error):
                yield damaged.entry(number, done / len(numbers))
