"""Writes many cases out as JSON Lines."""

import bz2
import contextlib
import gzip
import json
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from fmdesk.formats.collection import Entry
from fmdesk.formats.record import record_from_case
from fmdesk.formats.write import staged
from fmdesk.library.index import open_library
from fmdesk.library.split import Split

SPLIT_NAMES = ("train.jsonl", "test.jsonl")
_OPENERS: dict[str, Callable[[Path, str], Any]] = {
    ".gz": partial(gzip.open, compresslevel=6),
    ".xz": lzma.open,
    ".bz2": bz2.open,
}


def export_cases(path: Path, numbers: Sequence[int]) -> Iterator[float]:
    """Yields the share done. The file appears only once it is whole, compressed if its name says so."""
    with (
        open_library() as library,
        staged(path) as staging,
        _open(staging, "wb") as file,
    ):
        yield from _write_lines(file, library.entries(numbers))


def export_split(folder: Path, sides: Split) -> Iterator[float]:
    """Neither file is replaced until both are whole: halves of two splits would leak into each other."""
    total, done = len(sides.train) + len(sides.test), 0
    with open_library() as library, contextlib.ExitStack() as files:
        for name, members in zip(SPLIT_NAMES, (sides.train, sides.test), strict=True):
            staging = files.enter_context(staged(folder / name))
            with staging.open("wb") as file:
                for _ in _write_lines(file, library.entries([number for number, _ in members])):
                    done += 1
                    yield done / total


def holds_cases(path: Path, numbers: Sequence[int]) -> bool:
    """Whether the file is an export of just these cases, as they are now."""
    with (
        contextlib.suppress(OSError, EOFError, lzma.LZMAError, zlib.error),
        open_library() as library,
        _open(path, "rb") as file,
    ):
        lines = map(_line, library.entries(numbers))
        return all(file.read(len(line)) == line for line in lines) and not file.read(1)
    return False


def _open(path: Path, mode: str) -> Any:
    return _OPENERS.get(path.suffix.lower(), open)(path, mode)


def _line(entry: Entry) -> bytes:
    return json.dumps(record_from_case(entry.load())).encode() + b"\n"


def _write_lines(file: BinaryIO, found: Iterable[Entry]) -> Iterator[float]:
    for entry in found:
        file.write(_line(entry))
        yield entry.share
