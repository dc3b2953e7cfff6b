"""Files as bytes and as text.

`json.loads` reads JSON, `tokenize` reads Python, and Beautiful Soup's decoder reads any other saved text.
A record or a script that an editor saved in an encoding which its own language lacks counts as saved text.
"""

import gc
import io
import json
import os
import re
import tokenize
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from fmdesk.formats.limits import MOST_FILE_BYTES, MOST_JSON_VALUES, MOST_NESTING
from fmdesk.model.errors import FormatError, InputError

TOO_LARGE = f"the file is larger than {MOST_FILE_BYTES >> 20} MB"
TOO_DEEP = f"the JSON is nested too deeply (more than {MOST_NESTING} levels)"
TOO_MANY_VALUES = f"the record holds more than {MOST_JSON_VALUES:,} values"
_HALF_TOKEN = re.compile(r"|[-.]|[eE][-+]?|t|tru?|f|fa|fals?|n|nul?|\\?u[0-9a-fA-F]{0,4}")
_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?'

_Content = TypeVar("_Content")


def open_file(path: Path) -> io.BufferedReader:
    """A pipe that nobody writes to reads as empty, where `open` would wait for ever."""

    def without_waiting(name: str, flags: int) -> int:
        descriptor = os.open(name, flags | os.O_NONBLOCK)
        os.set_blocking(descriptor, True)
        return descriptor

    return open(path, "rb", opener=without_waiting if os.name == "posix" else None)


def system_cause(error: OSError) -> str:
    return (error.strerror or str(error)).lower()


def read_bytes(path: Path) -> bytes:
    try:
        with open_file(path) as file:
            data = file.read(MOST_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(path, system_cause(error)) from error
    if len(data) > MOST_FILE_BYTES:
        raise InputError(path, TOO_LARGE)
    return data


def read_text(path: Path) -> str:
    return _read(path, decode)


def read_python(path: Path) -> str:
    return _read(path, decode_python)


def read_json(path: Path) -> Any:
    return _read(path, parse_json)


def _read(path: Path, convert: Callable[[bytes], _Content]) -> _Content:
    try:
        return convert(read_bytes(path))
    except FormatError as error:
        raise InputError(path, str(error)) from error


def decode(data: bytes) -> str:
    """Unicode, or else what an HTML page declares, or else Windows-1252."""
    from bs4.dammit import EncodingDetector, UnicodeDammit  # Slow to import.

    declared = EncodingDetector.find_declared_encoding(data[:4096], is_html=True) or "cp1252"
    # Browsers read ISO 8859-1 as Windows-1252, and its five unassigned bytes as Latin-1.
    names = [json.detect_encoding(data), declared, "cp1252", "latin_1"]
    found = UnicodeDammit(data, user_encodings=names, exclude_encodings=["iso-8859-1", "latin1"])
    if found.original_encoding in names[2:] and not data.decode(names[0], "ignore").isascii():
        raise FormatError("part of it is not UTF-8 text, or it is cut short; save the file as UTF-8")
    return found.unicode_markup or ""


def decode_python(data: bytes) -> str:
    try:
        return data.decode(tokenize.detect_encoding(io.BytesIO(data).readline)[0])
    except (SyntaxError, UnicodeError, LookupError):
        return decode(data)


def encode_python(source: str) -> bytes:
    """In the encoding that its coding line names, so that Python reads back the same text."""
    data = source.encode("utf-8", "replace")
    try:
        return source.encode(tokenize.detect_encoding(io.BytesIO(data).readline)[0])
    except (SyntaxError, UnicodeError, LookupError):
        return data


def parse_json(data: str | bytes, first_line: int = 1) -> Any:
    try:
        return json.loads(data)
    except UnicodeDecodeError as error:
        return parse_json(decode(error.object), first_line)
    except json.JSONDecodeError as error:
        text = error.doc
        if text.startswith("\xa0", error.pos):
            # No-break spaces from a browser. Those inside strings are content, and stay.
            spaced = re.sub(rf'((?:[^"\xa0]++|{_STRING})*+)(\xa0*+)', _with_plain_spaces, text)
            if spaced != text:
                return parse_json(spaced, first_line)
        cut = _HALF_TOKEN.fullmatch(text[error.pos :].rstrip()) or error.msg.startswith("Unterminated")
        cause = "the JSON is cut short" if cut else f"not valid JSON ({error.msg})"
        raise FormatError(f"{cause} at line {first_line + error.lineno - 1}, column {error.colno}") from error
    except RecursionError as error:
        raise FormatError(TOO_DEEP) from error
    except ValueError as error:
        raise FormatError("the JSON holds a number that is too long") from error


def parse_record(data: bytes, first_line: int = 1) -> Any:
    """JSON from a stranger, which must be small and shallow enough to copy, compare and store."""
    if len(data) > MOST_JSON_VALUES and _marks(data) > MOST_JSON_VALUES:
        bare = re.sub(_STRING.encode(), b"", data, count=MOST_JSON_VALUES)
        if _marks(bare) > MOST_JSON_VALUES:
            raise FormatError(TOO_MANY_VALUES)
    document = parse_json(data, first_line)
    level = [document]
    for _ in range(MOST_NESTING + 1):
        # The items of every list and object on this level, ten times faster than a loop over them.
        if not (level := gc.get_referents(*level)):
            return document
    raise FormatError(TOO_DEEP)


def _marks(data: bytes) -> int:
    return sum(map(data.count, b",[{"))


def _with_plain_spaces(found: re.Match[str]) -> str:
    return found[1] + " " * len(found[2])
