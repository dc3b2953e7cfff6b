"""The library: an SQLite file with a copy of each case that was added, and their catalogue."""

import contextlib
import json
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from fmdesk.formats.collection import Entry
from fmdesk.formats.read import read_case
from fmdesk.formats.record import case_from_record, record_from_case
from fmdesk.formats.write import staged
from fmdesk.library.catalogue import TABLES, VERDICTS_TABLE, Catalogue, storable
from fmdesk.model.cancellation import checkpoint
from fmdesk.model.case import BROKEN, OWN_VERSIONS, Case, Version
from fmdesk.model.errors import FormatError, InputError
from fmdesk.storage.shipped import shipped_paths
from fmdesk.storage.store import changing, home, read_store, saving_lock

SCHEMA = 2
"""Schema 1 has the same records and verdicts, and an older catalogue."""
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


def sources_path() -> Path:
    """What was added, and how many cases there are. It is kept apart, so as to outlast a ruined library."""
    return home() / "sources.json"


def noted_size() -> int | None:
    size = read_store(sources_path()).get("cases")
    return size if isinstance(size, int) else None


def note_size(size: int) -> None:
    with contextlib.suppress(InputError):  # The library itself has been written, and that is what counts.
        if noted_size() != size:
            with changing(sources_path()) as stored:
                stored["cases"] = size


@contextlib.contextmanager
def open_library(
    writing: bool = False, path: Path | None = None, upgrade: bool = True
) -> Iterator["Library"]:
    """For use on one thread. Reading a library that does not exist finds it empty, and creates nothing."""
    is_live, path = path is None, path or library_path()
    try:
        with contextlib.closing(_connect(path, writing)) as database:
            library = Library(database)
            library.prepare(writing, upgrade)
            yield library
            if is_live and database.total_changes and os.path.exists(path):
                note_size(len(library.numbers()))
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in _DAMAGE:
            raise DamagedLibrary(path, f"the library is damaged ({error}); {_REBUILD}") from error
        raise InputError(
            path, f"the library cannot be {'written' if writing else 'read'}: {error}"
        ) from error


def _connect(path: Path, writing: bool) -> sqlite3.Connection:
    connect = partial(sqlite3.connect, timeout=_WAIT_SECONDS, isolation_level=None)
    if not os.path.exists(path):
        if not writing:
            return _with_tables(connect(":memory:"))
        # It appears whole, so a file without tables is always a damaged one.
        with saving_lock(path):
            if not os.path.exists(path):
                with staged(path) as staging, contextlib.closing(_with_tables(connect(staging))) as made:
                    made.execute("PRAGMA journal_mode = WAL")  # So that readers never wait for a writer.
    if not os.path.getsize(path):
        raise DamagedLibrary(path, f"the library is damaged (the file is empty); {_REBUILD}")
    if not writing and not os.access(path.parent, os.W_OK) and not os.path.exists(f"{path}-wal"):
        # Even a reader makes files beside the database, unless it is promised that nothing will change.
        return connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)
    return connect(path)


def _with_tables(database: sqlite3.Connection) -> sqlite3.Connection:
    tables = (_RECORDS_TABLE, _BY_ID, VERDICTS_TABLE, *TABLES)
    return database.executescript(
        f"BEGIN; {'; '.join(tables)}; PRAGMA user_version = {SCHEMA}; COMMIT"
    ).connection


class Library:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.catalogue = Catalogue(database)

    def prepare(self, writing: bool, upgrade: bool) -> None:
        if (schema := self._schema()) > SCHEMA:
            raise InputError(library_path(), "it was written by a newer fmdesk, and is left as it is")
        if schema < 1:
            raise sqlite3.DatabaseError("it has no tables")
        self._database.execute("PRAGMA synchronous = NORMAL")
        if schema < SCHEMA and upgrade:
            # Where it cannot be written, the older catalogue still serves a reader.
            with contextlib.suppress(*([] if writing else [sqlite3.OperationalError])), self.transaction():
                if self._schema() < SCHEMA:  # Another window may have got there first.
                    for _ in self.reindex(strict=False):
                        checkpoint()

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

    def ids(self) -> set[str]:
        return {case_id for (case_id,) in self._database.execute("SELECT id FROM records")}

    def skip_numbers(self, last: int) -> None:
        """In an empty library, so that its cases are numbered from above `last`."""
        self._database.execute("INSERT INTO sqlite_sequence VALUES ('records', ?)", (last,))

    def entry(self, number: int, share: float = 1.0) -> Entry:
        found = self._database.execute(
            "SELECT id, record FROM records WHERE number = ?", (number,)
        ).fetchone()
        case_id, record = found or (f"number {number}", None)
        return Entry(case_id, partial(unpack, case_id, record), share)

    def entries(self, numbers: Sequence[int]) -> Iterator[Entry]:
        return (self.entry(number, done / len(numbers)) for done, number in enumerate(numbers, 1))

    def is_sound(self) -> bool:
        return bool(self._database.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")

    def reindex(self, strict: bool = True) -> Iterator[float]:
        """Inside a transaction. Unless `strict`, a damaged copy is listed by its id alone."""
        is_old, numbers = self._schema() < SCHEMA, self.numbers()
        verdicts = dict(self._database.execute("SELECT number, problems FROM verdicts"))
        for statement in (*(f"DROP TABLE IF EXISTS {name}" for name in ("cases", "words", "kin")), *TABLES):
            self._database.execute(statement)
        for number, entry in zip(numbers, self.entries(numbers), strict=True):
            try:
                case = entry.load()
            except DamagedLibrary:
                if strict:
                    raise
                case = Case(entry.where, (Version.script(BROKEN, ""),))
            self.catalogue.insert(number, case)
            if is_old and number in verdicts:
                self._database.execute("DELETE FROM verdicts WHERE number = ?", (number,))
                self.restore_verdict(case, verdicts[number])
            yield entry.share
        self._database.execute(f"PRAGMA user_version = {SCHEMA}")

    def restore_verdict(self, case: Case, problems: str) -> None:
        """Schema 1 called a case ok without running a version that is only `solve`."""
        if problems or not any(one.candidate and one.name in OWN_VERSIONS for one in case.versions):
            self.catalogue.set_verdict(self.number_of(case.id) or 0, [problems])

    def _schema(self) -> int:
        return int(self._database.execute("PRAGMA user_version").fetchone()[0])


def _same(packed: bytes, record: bytes) -> bool:
    """The order of keys does not count. A damaged copy equals nothing."""
    try:
        old = zlib.decompress(packed)
        return (
            old == record or len({json.dumps(json.loads(one), sort_keys=True) for one in (old, record)}) == 1
        )
    except (zlib.error, ValueError, TypeError):
        return False


def unpack(case_id: str, packed: Any) -> Case:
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
    with open_library(upgrade=False) as library:
        number = library.number_of(reference)
        if number is None:
            raise InputError(reference, "no such file or folder, and no shipped or library case has this id")
        return library.entry(number).load()
