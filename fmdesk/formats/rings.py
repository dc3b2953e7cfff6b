"""Rings from JSON, WKT or GeoJSON. Integers stay exact, which a geometry library's floats would not."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from fmdesk.formats.text import TOO_DEEP, parse_json
from fmdesk.model.errors import FormatError

Point = tuple[int | float, int | float]

_DEPTHS = {"linestring": 1, "linearring": 1, "polygon": 2, "triangle": 2, "multilinestring": 2}
_DEPTHS |= {"multipolygon": 3, "point": 1, "multipoint": 1, "geometrycollection": 0}
"""How many brackets lie round the points of each kind of geometry."""
_KIND = re.compile(rf"(?i)\s*+(?:SRID=\d+;)?\s*+({'|'.join(_DEPTHS)})(?:\s*+(ZM|Z|M))?\b")
_NUMBER = re.compile(r"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?")
_NOT_A_MARK = re.compile(r"[^(),]*+")
_SPACE = re.compile(r"\s*+")
_GEOJSON_PARTS = ("features", "geometry", "geometries", "coordinates")


class Ring(NamedTuple):
    points: list[Point]
    is_hole: bool = False
    """A hole belongs to the last ring before it that is not one."""


def read_rings(text: str) -> list[Ring]:
    """Every ring in the text. Lone points, and any third coordinate, are dropped."""
    text = text.strip().strip("\"'`")
    try:
        if _KIND.match(text):
            rings = list(_rings(_Wkt(text).geometries()))
        elif text.startswith(("[", "{")):
            rings = list(_rings(parse_json(text)))
        else:
            raise FormatError("not a ring: expected a JSON list of points, WKT or GeoJSON")
    except RecursionError as error:
        raise FormatError(TOO_DEEP.replace("JSON", "geometry")) from error
    if not rings:
        raise FormatError("it holds no ring of points")
    return rings


def read_wkt(text: str) -> list[dict[str, Any]]:
    """Its geometries in the form of GeoJSON, or none if it does not begin as WKT does."""
    try:
        return _Wkt(text.strip()).geometries() if _KIND.match(text) else []
    except RecursionError as error:
        raise FormatError(TOO_DEEP.replace("JSON", "geometry")) from error


def _rings(part: Any, kind: str = "", is_hole: bool = False) -> Iterator[Ring]:
    """`part` is GeoJSON, or bare lists that are nested as its coordinates are."""
    if isinstance(part, dict):
        kind = str(part.get("type")).lower()
        for key in () if kind in ("point", "multipoint") else _GEOJSON_PARTS:
            yield from _rings(part.get(key), kind)
    elif _is_ring(part):
        yield Ring([_point(position, point, part[0]) for position, point in enumerate(part)], is_hole)
    elif isinstance(part, list):
        for position, item in enumerate(part):
            yield from _rings(item, kind, position > 0 and kind != "multilinestring")


def _is_ring(value: Any) -> bool:
    return isinstance(value, list) and any(map(_is_point, value))


def _is_point(value: Any) -> bool:
    return (
        isinstance(value, list) and 2 <= len(value) <= 4 and all(type(part) in (int, float) for part in value)
    )


def _point(position: int, point: Any, first: Any) -> Point:
    # Four numbers among pairs are two points that have run together.
    if not _is_point(point) or abs(len(point) - len(first)) > 1:
        raise FormatError(f"point {position} is not a pair of numbers like the others")
    if any(isinstance(number, float) and not math.isfinite(number) for number in point[:2]):
        raise FormatError(f"point {position} is not finite")
    return point[0], point[1]


class _Wkt:
    """Reads well-known text strictly, into the form of GeoJSON."""

    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0
        self._sizes: tuple[int, ...] = ()
        """How many numbers the next point may have."""

    def geometries(self) -> list[dict[str, Any]]:
        found = []
        while self._at < len(self._text):
            found.append(self._geometry())
            self._take(";")
        return found

    def _geometry(self, outer_tag: str = "") -> dict[str, Any]:
        if not (start := _KIND.match(self._text, self._at)):
            raise self._expected("a geometry such as POLYGON")
        self._at, kind, tag = start.end(), start[1].lower(), start[2] or outer_tag
        if kind == "geometrycollection":
            return {"type": kind, "geometries": self._list(lambda: self._geometry(tag))}
        self._sizes = (2 + len(tag),) if tag else (2, 3)
        if kind == "multipoint":  # Its points may each have brackets, or not.
            return {"type": kind, "coordinates": self._list(lambda: self._nested(self._sees("(", "EMPTY")))}
        return {"type": kind, "coordinates": self._nested(_DEPTHS[kind])}

    def _nested(self, depth: int) -> list[Any]:
        return self._list(lambda: self._nested(depth - 1)) if depth else self._point()

    def _list(self, item: Callable[[], Any]) -> list[Any]:
        if self._take("EMPTY"):
            return []
        if not self._take("("):
            raise self._expected("an opening bracket")
        items = [item()]
        while self._take(","):
            items.append(item())
        if not self._take(")"):
            raise self._expected("a comma or a closing bracket")
        return items

    def _point(self) -> list[int | float]:
        end = _NOT_A_MARK.match(self._text, self._at).end()  # type: ignore[union-attr]
        words = self._text[self._at : end].split()
        if end == len(self._text):
            raise FormatError("the WKT is cut short")
        if len(words) not in self._sizes or not all(len(w) < 4000 and _NUMBER.fullmatch(w) for w in words):
            hint = "; is a comma missing?" if len(words) > self._sizes[-1] else ""
            raise FormatError(f"{' '.join(words)[:60]!r} is not a point of {self._sizes[0]} numbers{hint}")
        self._at, self._sizes = end, (len(words),)
        return [int(word) if word.lstrip("+-").isdecimal() else float(word) for word in words]

    def _sees(self, *marks: str) -> bool:
        self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
        return self._text[self._at : self._at + 5].upper().startswith(marks)

    def _take(self, mark: str) -> bool:
        if found := self._sees(mark):
            self._at += len(mark)
        return found

    def _expected(self, what: str) -> FormatError:
        rest = self._text[self._at : self._at + 30].strip()
        return FormatError(f"the WKT needs {what} before {rest!r}" if rest else "the WKT is cut short")
