"""One message of a recording, with each number that serves as an index known to be in range."""

import binascii
from array import array
from typing import Any, NamedTuple

from fmdesk.child.recording.codes import EXCEPTION, FUNCTION, KINDS
from fmdesk.child.wire import Message
from fmdesk.diff.lines import source_lines
from fmdesk.model.case import Version
from fmdesk.runner.decode import text, whole

_WIDTHS = {"steps": 2, "runs": 2, "frames": 3, "stores": 3, "changes": 4, "births": 2}


class Site(NamedTuple):
    file: str
    line: int
    column: int
    kind: int
    parent: int
    block: int
    """Which block of the parent it is in. The body is 1."""
    body_end: int


class Function(NamedTuple):
    name: str
    site: int
    variables: list[str]
    free: list[str]


def require(holds: object) -> None:
    if not holds:
        raise ValueError("the recording contradicts itself")


def require_below(numbers: "array[int]", end: int) -> None:
    """And none is negative: read without their sign, one pass tells both."""
    require(max(array("I", numbers.tobytes()), default=-1) < end)


def columns(chunk: Message) -> "list[array[int]]":
    found = [array("i", binascii.a2b_base64(chunk[name])) for name in _WIDTHS]
    require(not any(len(column) % width for column, width in zip(found, _WIDTHS.values(), strict=True)))
    return found


def require_codes(codes: "array[int]", sites: int) -> None:
    require(all(0 <= code < sites * KINDS and code % KINDS <= EXCEPTION for code in set(codes)))


def tables(chunk: Message, version: Version) -> tuple[list[Site], list[Function]]:
    count = len(chunk["sites"])
    lines = {name: len(source_lines(source)) for name, source in version.files.items()}
    sites = [Site(text(file), *(whole(number, -1) for number in row)) for file, *row in chunk["sites"]]
    require(
        all(
            0 < site.line <= lines[site.file] and site.kind <= FUNCTION and site.parent < count
            for site in sites
        )
    )
    functions = [
        Function(text(name), whole(site, 0, count - 1), _names(variables), _names(free))
        for name, site, variables, free in chunk["functions"]
    ]
    require(all(function.variables[:1] == [""] for function in functions))
    return sites, functions


def _names(sent: Any) -> list[str]:
    return list(map(text, sent))
