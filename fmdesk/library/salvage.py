"""Reads what is left of a damaged library, page by page.

SQLite reaches a row only through the pages above it, and refuses a cut file outright. Its own `.recover` is
not offered to Python. The layout of a page is that of SQLite's "Database File Format", which never changes.
"""

import contextlib
import mmap
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

_TABLE_LEAF = b"\x0d"
_PAGE_SIZES = {(1 << power).to_bytes(2): 1 << power for power in range(9, 16)}
_USUAL_PAGE_SIZE = 4096
_NUMBER_SIZES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0)
_ID_INDEXES = ("sqlite_autoindex_records_1", "records_by_id")

Values = list[str | bytes | int | None]


@dataclass
class Remains:
    """Each part is by the number of the case."""

    ids: dict[int, str] = field(default_factory=dict)
    has_every_id: bool = False
    records: dict[int, Callable[[], Values]] = field(default_factory=dict)
    """Reads the row again, so that the copies are not all in memory at once."""
    verdicts: dict[int, str] = field(default_factory=dict)
    last_number: int | None = None


@contextlib.contextmanager
def remains_of(path: Path) -> Iterator[Remains]:
    """Works on a copy, into which SQLite first moves whatever is still in the write-ahead log."""
    with tempfile.TemporaryDirectory(prefix=".fmdesk-", dir=path.parent) as folder:
        copy = Path(shutil.copyfile(path, Path(folder, "copy")))
        with contextlib.suppress(FileNotFoundError):
            shutil.copyfile(f"{path}-wal", f"{copy}-wal")
        listed = _listed_ids(copy)
        if not copy.stat().st_size:
            yield Remains()
            return
        with copy.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            remains = _sorted_out(data)
            if listed is not None:  # Free pages can still hold cases that were removed.
                remains.ids, remains.has_every_id = listed, True
            yield remains


def _listed_ids(copy: Path) -> dict[int, str] | None:
    with contextlib.closing(sqlite3.connect(copy)) as database:
        database.execute("PRAGMA writable_schema = ON")  # Lets a file be shorter than its header says.
        for index in _ID_INDEXES:
            with contextlib.suppress(sqlite3.Error, UnicodeError):
                ids = dict(database.execute(f"SELECT number, id FROM records INDEXED BY {index}"))
                if all(type(number) is int and type(case_id) is str for number, case_id in ids.items()):
                    return ids
    return None


def _sorted_out(data: mmap.mmap) -> Remains:
    """A page does not say which table it is of, but each table's rows have their own shape."""
    remains, size = Remains(), _PAGE_SIZES.get(data[16:18], _USUAL_PAGE_SIZE)
    for start in range(0, len(data), size):
        page = data[start : start + size]
        count = min(int.from_bytes(page[3:5]), size // 4) if page.startswith(_TABLE_LEAF) else 0
        for slot in range(8, 8 + 2 * count, 2):
            with contextlib.suppress(IndexError, ValueError):
                length, at = _varint(data, start + int.from_bytes(page[slot : slot + 2]))
                number, at = _varint(data, at)
                read = partial(_row, data, size, at, length)
                match read():
                    case [None, str(case_id), str(), bytes()]:
                        remains.ids[number], remains.records[number] = case_id, read
                    case [None, str(case_id), str(), str(), *_]:
                        remains.ids.setdefault(number, case_id)
                    case [None, str(problems)]:
                        remains.verdicts[number] = remains.verdicts.get(number) or problems
                    case ["records", int(last)]:
                        remains.last_number = last
    return remains


def _row(data: mmap.mmap, size: int, at: int, length: int) -> Values:
    """A long row goes on in a chain of pages. If the chain is broken, its last value comes out short."""
    most, least = size - 35, (size - 12) * 32 // 255 - 23
    local = length if length <= most else least + (length - least) % (size - 4)
    local = local if local <= most else least
    payload, link, seen = bytearray(data[at : at + local]), at + local, set()
    while len(payload) < length and (page := int.from_bytes(data[link : link + 4])) and page not in seen:
        seen.add(page)
        link = (page - 1) * size
        payload += data[link + 4 : link + size]
    header_end, at = _varint(payload, 0)
    start, values = header_end, Values()
    while at < min(header_end, most):
        kind, at = _varint(payload, at)
        end = start + (_NUMBER_SIZES[kind] if kind < 12 else (kind - 12) // 2)
        value, start = bytes(payload[start:end]), end
        if kind >= 12:
            values.append(value.decode("utf-8", "replace") if kind % 2 else value)
        else:
            values.append(None if kind == 0 else 1 if kind == 9 else int.from_bytes(value))
    return values


def _varint(data: mmap.mmap | bytearray, start: int) -> tuple[int, int]:
    value = 0
    for at in range(start, start + 8):
        value = value << 7 | data[at] & 0x7F
        if data[at] < 0x80:
            return value, at + 1
    raise ValueError("no length or number of ours is so large")
