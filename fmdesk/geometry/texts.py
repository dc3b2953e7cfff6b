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
_SVG = re.compile(rf" *M *{_NUMBER}[ ,]+{_NUMBER}(?: *L *{_NUMBER}[ ,]+{_NUMBER})++ *[Zz]? *")
_CSV = re.compile(r"\w{1,30}(?:,\w{1,30}){1,9}\r?\n")
_PAIRS = re.compile(rf"{_PAIR}(?:(?: |; ?){_PAIR})*+")


def _number(text: str) -> Value:
    return float(text) if "." in text else int(text)


def from_text(value: Value) -> Value:
    def built(part: Any) -> Value:
        if isinstance(part, dict):
            return Node(-1, DICT, "WKT").fill(list(map(built, part.values())), list(part))
        return Node(-1, LIST, LIST).fill(list(map(built, part))) if isinstance(part, list) else part

    if isinstance(value, str) and _PAIRS.fullmatch(value):
        pairs = [list(map(_number, pair)) for pair in re.findall(_PAIR, value)]
        rows = [Node(-1, TUPLE, ",").fill(pair) for pair in pairs]
        return Node(-1, LIST, re.split(_PAIR, value, maxsplit=2)[3]).fill(rows) if rows[1:] else rows[0]
    if isinstance(value, str) and re.fullmatch(rf"{_NUMBER} {_NUMBER}", value):
        return Node(-1, TUPLE, " ").fill(list(map(_number, value.split())))
    if isinstance(value, str) and _SVG.fullmatch(value):
        pairs = [list(map(_number, pair)) for pair in re.findall(rf"({_NUMBER})[ ,]+({_NUMBER})", value)]
        kind = "LinearRing" if value.rstrip().endswith(("Z", "z")) else "LineString"
        return Node(-1, DICT, "SVG").fill([kind, built(pairs)], ["type", "coordinates"])
    if isinstance(value, str) and _CSV.match(value):
        names, *lines = (line.split(",") for line in value.strip().splitlines())
        if {sense(name).axis for name in names} >= {"x", "y"} and {len(line) for line in lines} <= {
            len(names)
        }:
            cells = [[_number(c) if re.fullmatch(_NUMBER, c) else c for c in line] for line in lines]
            return Node(-1, LIST, f"CSV {','.join(names)}").fill(
                [Node(-1, DICT, DICT).fill(c, names) for c in cells]
            )
    try:
        found = read_wkt(value) if isinstance(value, str) else []
    except FormatError:
        return value
    return built(found[0]) if len(found) == 1 else value


def to_text(value: Value) -> Value:
    def text(part: Value) -> str:
        if not isinstance(part, Node):
            return str(part)
        if part.type_name == "SVG":
            return f"M {' L '.join(map(text, sequence(part.items[1])))}" + " Z" * (
                part.items[0] == "LinearRing"
            )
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
