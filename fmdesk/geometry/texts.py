"""Coordinates that are written in text: WKT, straight SVG paths, CSV with a header, and plain pairs."""

import re
from typing import Any

from fmdesk.formats.rings import read_wkt
from fmdesk.geometry.names import sense
from fmdesk.geometry.numbers import sequence
from fmdesk.model.errors import FormatError
from fmdesk.values.nodes import DICT, LIST, TUPLE, Node, Value

_NUMBER = r"-?\d{1,18}(?:\.\d{1,18})?"
_PAIR = rf"({_NUMBER}), ?({_NUMBER})"
_LINE = rf"\s*M\s*{_NUMBER}[ ,]+{_NUMBER}(?:(?:\s*L\s*|[\s,]+){_NUMBER}[ ,]+{_NUMBER})++\s*"
_SVG = re.compile(rf"(?:{_LINE})++|(?:{_LINE}[Zz]\s*)++")
"""Its parts are all open, or all closed."""
_CSV = re.compile(r"\w{1,30}(?:,\w{1,30}){1,9}\r?\n")
_PAIRS = re.compile(rf"{_PAIR}(?:(?: |; ?){_PAIR})*+")


def _number(text: str) -> Value:
    return float(text) if "." in text else int(text)


def _built(part: Any) -> Value:
    if isinstance(part, dict):
        return Node(-1, DICT, "WKT").fill(list(map(_built, part.values())), list(part))
    return Node(-1, LIST, LIST).fill(list(map(_built, part))) if isinstance(part, list) else part


def _pairs(text: str) -> list[list[Value]]:
    return [list(map(_number, pair)) for pair in re.findall(rf"({_NUMBER})[ ,]+({_NUMBER})", text)]


def from_text(value: Value) -> Value:
    """The value itself, unless it is text that holds coordinates."""
    if not isinstance(value, str):
        return value
    if _PAIRS.fullmatch(value):
        rows = [Node(-1, TUPLE, ",").fill(pair) for pair in _pairs(value)]
        return Node(-1, LIST, re.split(_PAIR, value, maxsplit=2)[3]).fill(rows) if rows[1:] else rows[0]
    if re.fullmatch(rf"{_NUMBER} {_NUMBER}", value):
        return Node(-1, TUPLE, " ").fill(_pairs(value)[0])
    if _SVG.fullmatch(value):
        kind = "Polygon" if value.rstrip().endswith(("Z", "z")) else "MultiLineString"
        lines = _built(list(map(_pairs, value.split("M")[1:])))
        return Node(-1, DICT, "SVG").fill([kind, lines], ["type", "coordinates"])
    if _CSV.match(value):
        return _table(value)
    try:
        found = read_wkt(value)
    except FormatError:
        return value
    return _built(found[0]) if len(found) == 1 else value


def _table(text: str) -> Value:
    names, *lines = (line.split(",") for line in text.strip().splitlines())
    if not {sense(name).axis for name in names} >= {"x", "y"} or any(len(one) != len(names) for one in lines):
        return text
    rows = [[_number(cell) if re.fullmatch(_NUMBER, cell) else cell for cell in line] for line in lines]
    return Node(-1, LIST, f"CSV {','.join(names)}").fill(
        [Node(-1, DICT, DICT).fill(row, names) for row in rows]
    )


def to_text(value: Value) -> Value:
    def text(part: Value) -> str:
        if not isinstance(part, Node):
            return str(part)
        if part.type_name == "SVG":
            lines = (" L ".join(map(text, sequence(line))) for line in sequence(part.items[1]))
            return " ".join(f"M {line}" + " Z" * (part.items[0] == "Polygon") for line in lines)
        if part.type_name.startswith("CSV "):
            rows = [",".join(map(str, row.items)) for row in part.items if isinstance(row, Node)]
            return "\n".join([part.type_name.removeprefix("CSV "), *rows])
        if part.keys:
            return f"{str(part.items[0]).upper()} {text(part.items[1])}"
        if not part.items:
            return "EMPTY"
        inner = list(map(text, part.items))
        if part.type_name != LIST:  # Pairs in plain text keep what stood between them.
            return part.type_name.join(inner)
        return f"({', '.join(inner)})" if isinstance(part.items[0], Node) else " ".join(inner)

    return text(value) if isinstance(value, Node) else value
