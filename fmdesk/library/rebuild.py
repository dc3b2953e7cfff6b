"""Derives the library's catalogue again, or makes a new library from what is left of a damaged one."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

from fmdesk.formats.collection import entries
from fmdesk.formats.write import staged, write_errors_named
from fmdesk.library.adding import Tally, add_entries, known_sources
from fmdesk.library.catalogue import storable
from fmdesk.library.index import (
    DamagedLibrary,
    Library,
    library_path,
    note_size,
    noted_size,
    open_library,
    unpack,
)
from fmdesk.library.salvage import Remains, remains_of
from fmdesk.model.errors import InputError
from fmdesk.values.text import plural

_MOST_IDS_NAMED = 10
_FIRST_NUMBER_AFTER_A_RESCUE = 10**12


class Rebuilding:
    def __init__(self) -> None:
        self.cases = 0
        self.lost: int | None = 0
        """None if nothing is left that could tell."""
        self.lost_ids: list[str] = []
        """As far as they are known."""
        self.set_aside: Path | None = None
        self._is_estimate = False

    @property
    def sentence(self) -> str:
        rebuilt = f"The index was rebuilt, with {self.cases:,} in it."
        if not self.set_aside:
            return rebuilt
        if self.lost is None:
            loss = "An unknown number of cases were lost; add their files again"
        elif self.lost:
            more = " and more" if self.lost > min(len(self.lost_ids), _MOST_IDS_NAMED) else ""
            named = f" ({', '.join(self.lost_ids[:_MOST_IDS_NAMED])}{more})" if self.lost_ids else ""
            amount = f"{'Up to ' * self._is_estimate}{plural(self.lost, 'case')}"
            loss = f"{amount} {'was' if self.lost == 1 else 'were'} lost{named}"
        else:
            loss = "No case was lost"
        return f"{rebuilt} {loss}. The damaged file is kept as {self.set_aside}."

    def run(self) -> Iterator[float]:
        """Yields the share done. Stopping it changes nothing."""
        try:
            with open_library(writing=True, upgrade=False) as library, library.transaction():
                if not library.is_sound():
                    raise DamagedLibrary(library_path(), "the library is damaged")
                yield from library.reindex()
                self.cases = library.catalogue.count()
        except DamagedLibrary:
            yield from self._rescue(library_path())

    def _rescue(self, path: Path) -> Iterator[float]:
        with staged(path) as staging, write_errors_named(path):
            with remains_of(path) as remains, open_library(writing=True, path=staging) as library:
                # A window may still list the old numbers, and must not remove other cases by them.
                library.skip_numbers(time.time_ns() // 1_000_000)
                with library.transaction():
                    yield from (share / 2 for share in _copy_over(remains, library))
                yield from ((1 + share) / 2 for share in self._refill(remains, library))
            self.set_aside = path.with_name(f"library-damaged-{time.time_ns()}.sqlite")
            for suffix in ("-wal", "-shm", ""):
                with contextlib.suppress(FileNotFoundError):
                    Path(f"{path}{suffix}").rename(f"{self.set_aside}{suffix}")
        note_size(self.cases)

    def _refill(self, remains: Remains, library: Library) -> Iterator[float]:
        """Looks for the missing cases in the files that were once added, and counts those that stay lost."""
        known, saved, size, tally = set(remains.ids.values()), library.ids(), noted_size(), Tally()
        knows_all = len(known) >= size if size is not None else remains.has_every_id

        def wanted(case_id: str) -> bool:
            """If every id is known, a case that the user removed does not come back."""
            return case_id not in saved and (case_id in known or not knows_all)

        sources = [] if knows_all and known <= saved else known_sources()
        for done, (path, fields, replace) in enumerate(sources):
            for share in add_entries(library, entries(path, fields), replace, tally, wanted):
                yield (done + share) / len(sources)
        self.cases, self.lost_ids = library.catalogue.count(), sorted(known - library.ids())
        self.lost = max(len(self.lost_ids), (size or 0) - self.cases)
        if size is None and not knows_all and (tally.rejected or not sources):
            last = remains.last_number
            # It is an upper bound, because a case that was removed or replaced has used up a number.
            counted = last is not None and last < _FIRST_NUMBER_AFTER_A_RESCUE
            self.lost = max(self.lost, (last or 0) - self.cases) if counted else None
            self._is_estimate = self.lost != len(self.lost_ids)


def _copy_over(remains: Remains, library: Library) -> Iterator[float]:
    newest = {remains.ids[number]: number for number in sorted(remains.ids)}
    numbers = sorted(remains.records.keys() & newest.values())
    for done, number in enumerate(numbers, 1):
        _, case_id, added_from, packed = remains.records[number]()
        with contextlib.suppress(InputError):
            case = unpack(str(case_id), packed)
            library.put(case, str(added_from))
            remains.ids[number] = storable(case.id)
            if number in remains.verdicts:
                library.restore_verdict(case, remains.verdicts[number])
        yield done / len(numbers)
