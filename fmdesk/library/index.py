"""The library: an SQLite file with a copy of each case that was added, and their catalogue."""

import contextlib
import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from fmdesk.formats.collection import Entry
from fmdesk.formats.read import read_case
from fmdesk.formats.record import case_from_record, record_from_case
from fmdesk.formats.write import write_errors_named
from fmdesk.library.catalogue import TABLES, VERDICTS_TABLE, Catalogue, storable
from fmdesk.model.case import Case
from fmdesk.model.errors import FormatError, InputError
from fmdesk.storage.shipped import shipped_paths
from fmdesk.storage.store import home

SCHEMA = 1
_RECORDS_TABLE = """CREATE TABLE records (number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE, added_from TEXT NOT NULL, record BLOB NOT NULL)"""
_BY_ID = "CREATE INDEX records_by_id ON records (id COLLATE NOCASE)"
_WAIT_SECONDS = 20
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_REBUILD = "`fmdesk library rebuild`, or Library > Rebuild, mends it and leaves your own work alone"


class DamagedLibrary(InputError):
    """Rebuilding can mend it."""


class Conflict(InputError):
    """The library has other content under this id."""


def library_path() -> Path:
    return home() / "library.sqlite"


@contextlib.contextmanager
def open_library(writing: bool = False, path: Path | None = None) -> Iterator["Library"]:
    """For use on one thread. Reading a library that does not exist finds it empty, and creates nothing."""
    path = path or library_path()
    try:
        with contextlib.closing(_connect(path, writing)) as database:
            library = Library(database)
            library.prepare(writing)
            yield library
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in _DAMAGE:
            raise DamagedLibrary(path, f"the library is damaged ({error}); {_REBUILD}") from error
        raise InputError(
            path, f"the library cannot be {'written' if writing else 'read'}: {error}"
        ) from error


def _connect(path: Path, writing: bool) -> sqlite3.Connection:
    connect = partial(sqlite3.connect, timeout=_WAIT_SECONDS, isolation_level=None)
    if writing:
        with write_errors_named(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        return connect(path)
    if not os.path.exists(path):
        return connect(":memory:")
    if not os.access(path.parent, os.W_OK) and not os.path.exists(f"{path}-wal"):
        # Even a reader makes files beside the database, unless it is promised that nothing will change.
        return connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)
    return connect(path)


class Library:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.catalogue = Catalogue(database)

    def prepare(self, writing: bool) -> None:
        if self._schema() > SCHEMA:
            raise InputError(library_path(), "it was written by a newer fmdesk, and is left as it is")
        if writing:
            self._database.execute("PRAGMA synchronous = NORMAL")
        if self._schema() == 0:
            self._log_ahead()
            with self.transaction():
                if self._schema() == 0:  # Another window may have got there first.
                    for statement in (_RECORDS_TABLE, _BY_ID, VERDICTS_TABLE, *TABLES):
                        self._database.execute(statement)
                    self._database.execute(f"PRAGMA user_version = {SCHEMA}")

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        self._database.execute("BEGIN IMMEDIATE")
        with self._database:
            yield

    def put(self, case: Case, where: str, replace: bool = False) -> bool:
        """Whether anything changed. Call it inside a transaction."""
        record = json.dumps(record_from_case(case), separators=(",", ":")).encode()
        old = self._database.execute(
            "SELECT number, added_from, record FROM records WHERE id = ?", (storable(case.id),)
        ).fetchone()
        if old and _same(old[2], record):
            return False
        if old and not replace:
            cause = f"the library already has {case.id} with other content, from {old[1]}; that one is kept"
            raise Conflict(where, cause)
        if old:
            self.remove([old[0]])
        added = self._database.execute(
            "INSERT INTO records VALUES (NULL, ?, ?, ?)",
            (storable(case.id), storable(where), zlib.compress(record, 1)),
        )
        self.catalogue.insert(added.lastrowid or 0, case)
        return True

    def remove(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._database.execute("DELETE FROM records WHERE number = ?", (number,))
            self.catalogue.delete(number)

    def number_of(self, case_id: str) -> int | None:
        found = self._database.execute(
            "SELECT number FROM records WHERE id = :id COLLATE NOCASE ORDER BY id = :id DESC LIMIT 1",
            {"id": storable(case_id)},
        ).fetchone()
        return found[0] if found else None

    def numbers(self) -> list[int]:
        """In the order of adding. ORDER BY would read the table itself, where damage is likeliest."""
        return sorted(number for (number,) in self._database.execute("SELECT number FROM records"))

    def skip_numbers(self, last: int) -> None:
        """In an empty library, so that its cases are numbered from above `last`."""
        self._database.execute("INSERT INTO sqlite_sequence VALUES ('records', ?)", (last,))

    def entry(self, number: int, share: float = 1.0) -> Entry:
        found = self._database.execute(
            "SELECT id, record FROM records WHERE number = ?", (number,)
        ).fetchone()
        case_id, record = found or (f"number {number}", None)
        return Entry(case_id, partial(_unpack, case_id, record), share)

    def entries(self, numbers: Sequence[int]) -> Iterator[Entry]:
        return (self.entry(number, done / len(numbers)) for done, number in enumerate(numbers, 1))

    def is_sound(self) -> bool:
        return bool(self._database.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")

    def empty_catalogue(self) -> None:
        for statement in ("DROP TABLE IF EXISTS cases", "DROP TABLE IF EXISTS words", *TABLES):
            self._database.execute(statement)

    def _schema(self) -> int:
        return int(self._database.execute("PRAGMA user_version").fetchone()[0])

    def _log_ahead(self) -> None:
        """So that readers never wait for a writer. SQLite does not wait for the lock that this needs."""
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            try:
                self._database.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)


def _same(packed: bytes, record: bytes) -> bool:
    """The order of keys does not count. A damaged copy equals nothing."""
    try:
        old = zlib.decompress(packed)
        return (
            old == record or len({json.dumps(json.loads(one), sort_keys=True) for one in (old, record)}) == 1
        )
    except (zlib.error, ValueError, TypeError):
        return False


def _unpack(case_id: str, packed: bytes | None) -> Case:
    if packed is None:
        raise InputError(case_id, "it is no longer in the library")
    try:
        return case_from_record(json.loads(zlib.decompress(packed)), case_id)
    except (zlib.error, ValueError, TypeError, FormatError) as error:
        raise DamagedLibrary(library_path(), f"its copy of {case_id} is damaged; {_REBUILD}") from error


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
