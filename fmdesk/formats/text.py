"""Files as bytes and as text."""

import json
import re
from pathlib import Path
from typing import Any

from fmdesk.model.errors import FormatError, InputError

MOST_FILE_BYTES = 64 << 20
_HALF_TOKEN = re.compile(r"|[-.]|[eE][-+]?|t|tru?|f|fa|fals?|n|nul?|\\?u[0-9a-fA-F]{0,4}")


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(path, (error.strerror or "cannot be read").lower()) from error
    if len(data) > MOST_FILE_BYTES:
        raise InputError(path, f"the file is larger than {MOST_FILE_BYTES >> 20} MB")
    return data


def read_text(path: Path) -> str:
    try:
        return decode(read_bytes(path))
    except FormatError as error:
        raise InputError(path, str(error)) from error


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FormatError(
            f"line {line} is not {error.encoding.upper()} text; save the file as UTF-8"
        ) from error


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cut = _HALF_TOKEN.fullmatch(text[error.pos :].rstrip()) or error.msg.startswith("Unterminated")
        cause = "the JSON is cut short" if cut else f"not valid JSON ({error.msg})"
        raise FormatError(f"{cause} at line {error.lineno}, column {error.colno}") from error
    except RecursionError as error:
        raise FormatError("the JSON is nested too deeply") from error
    except ValueError as error:
        raise FormatError("the JSON holds a number that is too long") from error
