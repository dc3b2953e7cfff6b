"""Files as bytes and as text."""

import gc
import io
import json
import os
import re
from pathlib import Path
from typing import Any

from fmdesk.formats.limits import MOST_FILE_BYTES, MOST_JSON_VALUES, MOST_NESTING
from fmdesk.model.errors import FormatError, InputError

TOO_LARGE = f"the file is larger than {MOST_FILE_BYTES >> 20} MB"
TOO_DEEP = f"the JSON is nested too deeply (more than {MOST_NESTING} levels)"
TOO_MANY_VALUES = f"the record holds more than {MOST_JSON_VALUES:,} values"
_HALF_TOKEN = re.compile(r"|[-.]|[eE][-+]?|t|tru?|f|fa|fals?|n|nul?|\\?u[0-9a-fA-F]{0,4}")
_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?'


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
    try:
        return decode(read_bytes(path))
    except FormatError as error:
        raise InputError(path, str(error)) from error


def decode(data: bytes, declared: str = "") -> str:
    """UTF-8, UTF-16 or UTF-32; failing that, the encoding that the file declares, or Windows-1252."""
    try:
        return data.decode(json.detect_encoding(data), "surrogatepass")
    except UnicodeDecodeError as error:
        failure = error
    # Text that is partly UTF-8 is damaged, and any other reading would garble it.
    if failure.encoding == "utf-8" and (declared or data.decode("utf-8", "ignore").isascii()):
        try:
            return data.decode(declared or "cp1252")
        except (UnicodeDecodeError, LookupError):
            pass
    if failure.reason in ("unexpected end of data", "truncated data"):
        raise FormatError("the text is cut short in the middle of a character") from failure
    line = data.count(b"\n", 0, failure.start) + 1
    place = f"line {line}" if b"\n" in data else "it"
    raise FormatError(f"{place} is not {failure.encoding.upper()} text; save the file as UTF-8") from failure


def parse_json(text: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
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


def parse_record(text: str, first_line: int = 1) -> Any:
    """JSON from a stranger, which must be small and shallow enough to copy, compare and store."""
    if len(text) > MOST_JSON_VALUES and _marks(text) > MOST_JSON_VALUES:
        bare = re.sub(_STRING, "", text, count=MOST_JSON_VALUES)
        if _marks(bare) > MOST_JSON_VALUES:
            raise FormatError(TOO_MANY_VALUES)
    document = parse_json(text, first_line)
    level = [document]
    for _ in range(MOST_NESTING + 1):
        # The items of every list and object on this level, ten times faster than a loop over them.
        if not (level := gc.get_referents(*level)):
            return document
    raise FormatError(TOO_DEEP)


def _marks(text: str) -> int:
    return sum(map(text.count, ",[{"))


def _with_plain_spaces(found: re.Match[str]) -> str:
    return found[1] + " " * len(found[2])
