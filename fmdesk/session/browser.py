"""The list of cases: those that are open, or the library's, as the search and filters narrow them."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from fmdesk.api.engine import Context
from fmdesk.library.catalogue import Catalogue, Query, Row
from fmdesk.library.index import open_library
from fmdesk.model.case import Case
from fmdesk.repair.local import with_local_repair
from fmdesk.session.jobs import Jobs
from fmdesk.session.selection import Selection
from fmdesk.session.signal import Signal
from fmdesk.session.user_work import OwnFixtures, Saver
from fmdesk.storage.case_store import NEW, all_progress

OPEN, LIBRARY = "open", "library"
_GROUP = "browse"
_ROWS_AROUND = 120
_PATIENCE = 0.5


@dataclass(frozen=True)
class Listing:
    numbers: Sequence[int] = ()
    total: int = 0
    """Before the search and filters."""
    categories: Sequence[str] = ()
    rows: dict[int, Row] = field(default_factory=dict)
    """By number, and only those near the place in view."""


class Browser:
    def __init__(self, selection: Selection, own: OwnFixtures, saver: Saver, jobs: Jobs) -> None:
        self.changed = Signal()
        self.preview_changed = Signal()
        self.shelf, self.query = OPEN, Query()
        self.listings = {OPEN: Listing(), LIBRARY: Listing()}
        self.progress: dict[str, str] = {}
        self.preview: Case | None = None
        self._selection, self._own, self._jobs = selection, own, jobs
        self._catalogue = Catalogue.in_memory()
        self._open: dict[int, Case] = {}
        self._by_home: dict[str, int] = {}
        self._numbers = itertools.count(1)
        self._chosen: tuple[int, str] | None = None
        """The number and id of the library's case that was last chosen."""
        self._in_view = 0
        selection.case_changed.connect(self._follow)
        selection.versions_changed.connect(self._keep_versions)
        saver.saved.connect(self._note_progress)

    @property
    def listing(self) -> Listing:
        return self.listings[self.shelf]

    @property
    def refreshing(self) -> bool:
        return self._jobs.running((_GROUP, "list"))

    @property
    def position(self) -> int | None:
        """Of the selected case in the list, if it is there."""
        case = self._selection.case
        if self.shelf == OPEN:
            number = self._open_number(case) if case else None
        else:
            number = self._chosen[0] if self._chosen else None
        return self.listing.numbers.index(number) if number and number in self.listing.numbers else None

    @property
    def open_cases(self) -> list[Case]:
        return list(self._open.values())

    @property
    def can_close(self) -> bool:
        case = self._selection.case
        return case is not None and len(self._open) > 1 and self._open_number(case) is not None

    def close_selected(self) -> None:
        """Take it off the list of open cases, and select its neighbour."""
        if self.can_close and self._selection.case and (number := self._open_number(self._selection.case)):
            position = list(self._open).index(number)
            others = [case for other, case in self._open.items() if other != number]
            self._selection.select_case(others[min(position, len(others) - 1)])
            self._forget(number)
            self._list_open()

    def add_open(self, cases: Sequence[Case], replacing_selected: bool = True) -> None:
        """A case from a file that is already open takes the old one's place."""
        listed = list(self._open)
        for case in cases:
            old, selected = self._open_number(case), self._selection.case
            if old and selected and not replacing_selected and _home(selected) == _home(case):
                continue
            if old and (self._open[old].own_versions, self._open[old].title) == (
                case.own_versions,
                case.title,
            ):
                self._open[old] = case
                continue
            if old:
                self._forget(old)
            number = self._by_home[_home(case)] = next(self._numbers)
            self._open[number] = case
            self._catalogue.insert(number, case)
        if list(self._open) != listed:
            self._list_open()

    def show(self, shelf: str) -> None:
        self.shelf = shelf
        self.changed.emit()

    def search(self, query: Query) -> None:
        if query != self.query:
            self.query, self._in_view = query, 0
            self.refresh()
            self._list_open()

    def show_siblings(self) -> None:
        if case := self._selection.case:
            self.search(Query(family=case.family))

    def refresh(self) -> None:
        work = partial(_list_library, self.query, self._in_view)
        self._jobs.call((_GROUP, "list"), work, self._listed, _PATIENCE)

    def row(self, position: int) -> Row | None:
        """None while it is being fetched."""
        self._in_view = position
        row = self.listing.rows.get(self.listing.numbers[position])
        if row is None and not self._jobs.busy(_GROUP):
            work = partial(_fetch_rows, _around(self.listing.numbers, position))
            self._jobs.call((_GROUP, "rows"), work, self._fetched)
        return row

    def choose(self, position: int, only_preview: bool = False) -> None:
        number = self.listing.numbers[position]
        if self.shelf == LIBRARY:
            self._jobs.call(
                ("choose", only_preview), partial(_load, number), partial(self._loaded, number, only_preview)
            )
        else:
            self._take(self._open[number], only_preview)

    def close(self) -> None:
        self._catalogue.close()

    def _loaded(self, number: int, only_preview: bool, case: Case) -> None:
        if not only_preview:
            self._chosen = number, case.id
        # The open copy has the versions that the user added to it.
        opened = self._open.get(self._open_number(case) or 0)
        self._take(opened if opened and opened.own_versions == case.own_versions else case, only_preview)

    def _take(self, case: Case, only_preview: bool) -> None:
        if only_preview:
            self.preview = case
            self.preview_changed.emit()
        elif self._own.is_slow_to_read(case):
            self._jobs.call(
                ("choose", False), lambda _: self._own.read_ahead(case), self._selection.select_case
            )
        else:
            self._selection.select_case(case)

    def _forget(self, number: int) -> None:
        self._catalogue.delete(number)
        del self._by_home[_home(self._open.pop(number))]

    def _open_number(self, case: Case) -> int | None:
        return self._by_home.get(_home(case))

    def _list_open(self) -> None:
        numbers = self._catalogue.find(self.query, self.progress)
        rows = {row.number: row for row in self._catalogue.rows(numbers)}
        self.listings[OPEN] = Listing(numbers, len(self._open), self._catalogue.categories(), rows)
        self.changed.emit()

    def _listed(self, result: tuple[Query, Listing, dict[str, str]]) -> None:
        query, self.listings[LIBRARY], self.progress = result
        self._list_open()
        if query == self.query and self.shelf == OPEN and len(self.listing.numbers) <= bool(query.family):
            # Nothing more is open, so show what the library has.
            self.show(LIBRARY if len(self.listings[LIBRARY].numbers) > len(self.listing.numbers) else OPEN)

    def _fetched(self, result: tuple[int, list[Row]]) -> None:
        asked, rows = result
        if len(rows) < asked:
            self.refresh()  # Another window has removed some.
        self.listings[LIBRARY] = replace(self.listings[LIBRARY], rows={row.number: row for row in rows})
        self.changed.emit()

    def _follow(self) -> None:
        self._jobs.drop(("choose", False))
        case = self._selection.case
        if case and (case.origin or not self._chosen or self._chosen[1] != case.id):
            self._chosen, self.shelf = None, OPEN
        self.changed.emit()

    def _keep_versions(self) -> None:
        if case := self._selection.case:
            self.add_open([case])

    def _note_progress(self) -> None:
        store = self._own.store
        if store and store.progress not in ("", self.progress.get(store.path.stem, NEW)):
            self.refresh()


def _home(case: Case) -> str:
    return os.path.abspath(case.origin) if case.origin else case.id


def _around(numbers: Sequence[int], position: int) -> Sequence[int]:
    return numbers[max(0, position - _ROWS_AROUND) : position + _ROWS_AROUND]


def _list_library(query: Query, in_view: int, context: Context) -> tuple[Query, Listing, dict[str, str]]:
    with open_library() as library:
        progress = all_progress()  # After opening, which can move the stores of an older library's cases.
        catalogue = library.catalogue
        numbers = catalogue.find(query, progress)
        rows = {row.number: row for row in catalogue.rows(_around(numbers, in_view))}
        return query, Listing(numbers, catalogue.count(), catalogue.categories(), rows), progress


def _fetch_rows(numbers: Sequence[int], context: Context) -> tuple[int, list[Row]]:
    with open_library() as library:
        return len(numbers), library.catalogue.rows(numbers)


def _load(number: int, context: Context) -> Case:
    with open_library() as library:
        return with_local_repair(library.entry(number).load())
