"""Coordinates that are written in text: WKT, straight SVG paths, CSV, and plain pairs."""

import csv
import io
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
_CSV = re.compile(r'[\w "]{1,30}([,;\t])(?:[\w "]{0,30}\1?){1,9}+\r?\n')
_LINE_OF_FIELDS = re.compile(r"[\w.-]{1,30}(?:,[\w.-]{1,30}){2,8}")
_PAIRS = re.compile(rf"{_PAIR}(?:(?: |; ?){_PAIR})*+")


def _number(text: str) -> Value:
    return float(text) if "." in text else int(text)


def _cell(text: str) -> Value:
    return _number(text) if re.fullmatch(_NUMBER, text.strip()) else text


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
    if header := _CSV.match(value):
        return _table(value, header[1])
    if _LINE_OF_FIELDS.fullmatch(value) and len(re.findall(rf"(?:^|,){_NUMBER}(?=,|$)", value)) > 1:
        return Node(-1, TUPLE, ",").fill(list(map(_cell, value.split(","))))
    try:
        found = read_wkt(value)
    except FormatError:
        return value
    return _built(found[0]) if len(found) == 1 else value


def _table(text: str, delimiter: str) -> Value:
    try:
        header, *lines = filter(
            None, csv.reader(io.StringIO(text, ""), delimiter=delimiter, skipinitialspace=True)
        )
    except csv.Error:
        return text
    names = [name.strip() for name in header]
    if not {sense(name).axis for name in names} >= {"x", "y"} or any(len(one) != len(names) for one in lines):
        return text
    rows = [list(map(_cell, line)) for line in lines]
    # The header is kept as it was written, and ends in the delimiter.
    kind = f"CSV {text.splitlines()[0]}{delimiter}"
    return Node(-1, LIST, kind).fill([Node(-1, DICT, DICT).fill(row, names) for row in rows])


def to_text(value: Value) -> Value:
    def text(part: Value) -> str:
        if not isinstance(part, Node):
            return str(part)
        if part.type_name == "SVG":
            lines = (" L ".join(map(text, sequence(line))) for line in sequence(part.items[1]))
            return " ".join(f"M {line}" + " Z" * (part.items[0] == "Polygon") for line in lines)
        if part.type_name.startswith("CSV "):
            out = io.StringIO()
            rows = (row.items for row in part.items if isinstance(row, Node))
            csv.writer(out, delimiter=part.type_name[-1], lineterminator="\n").writerows(rows)
            return f"{part.type_name[len('CSV ') : -1]}\n{out.getvalue()}".removesuffix("\n")
        if part.keys:
            return f"{str(part.items[0]).upper()} {text(part.items[1])}"
        if not part.items:
            return "EMPTY"
        inner = list(map(text, part.items))
        if part.type_name != LIST:  # Pairs in plain text keep what stood between them.
            return part.type_name.join(inner)
        return f"({', '.join(inner)})" if isinstance(part.items[0], Node) else " ".join(inner)

    return text(value) if isinstance(value, Node) else value
