"""JSON Lines of any objects, compressed or not, a row at a time. A bad line costs only itself."""

import codecs
import itertools
import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from fmdesk.formats.limits import MOST_RECORD_BYTES
from fmdesk.formats.streams import Stream, unpacked
from fmdesk.formats.text import open_file, parse_record, system_cause
from fmdesk.model.errors import FormatError, InputError


class Row(NamedTuple):
    line: int
    fields: dict[str, Any]
    fault: str = ""
    """Why there are no fields."""


def rows(path: Path) -> Generator[Row, None, None]:
    """One JSON array of objects is read whole, and each item counts as a line. So is one indented object."""
    try:
        with open_file(path) as file:
            yield from _rows(unpacked(file, 0)[0].as_utf8())
    except OSError as error:
        raise InputError(path, system_cause(error)) from error
    except FormatError as error:
        raise InputError(path, str(error)) from error


def _rows(stream: Stream) -> Iterator[Row]:
    if re.match(rb"\s*\[\s*\{", stream.head()):
        yield from map(_object, itertools.count(1), parse_record(stream.whole()))
        return
    if re.match(rb"\s*\{\s*\n\s*\"", stream.head()):
        yield _row(1, bytes(stream.whole()))
        return
    data = stream.data
    for line in itertools.count(1):
        searched = 0
        while (end := data.find(b"\n", searched)) < 0:
            searched = end = len(data)
            if end > MOST_RECORD_BYTES:
                raise FormatError(f"line {line} is longer than {MOST_RECORD_BYTES >> 20} MB")
            if not stream.fill(end + 1):
                break
        is_last = end == len(data)
        text = bytes(data[:end]).removeprefix(codecs.BOM_UTF8).strip()  # Joined files each bring a mark.
        del data[: end + 1]
        if is_last and stream.fault:
            yield Row(line, {}, stream.fault)
        elif text:
            yield _row(line, text)
        if is_last:
            return


def _row(line: int, text: bytes) -> Row:
    try:
        return _object(line, parse_record(text, line))
    except FormatError as error:
        return Row(line, {}, str(error))


def _object(line: int, fields: object) -> Row:
    return Row(line, fields) if isinstance(fields, dict) else Row(line, {}, "it is not a JSON object")
