"""Rings from JSON, WKT or GeoJSON."""

import re
from typing import Any

from fmdesk.formats.text import parse_json
from fmdesk.model.errors import FormatError

Ring = list[tuple[int | float, int | float]]

_WKT = re.compile(
    r"\s*(?:SRID=\d+;)?\s*(?:MULTI)?(?:POLYGON|LINESTRING|LINEARRING)\s*(?:ZM|Z|M)?\s*\(", re.IGNORECASE
)
_GEOJSON_PARTS = ("features", "geometry", "geometries", "coordinates")


def read_rings(text: str) -> list[Ring]:
    """Every ring in the text, outer ones before their holes. Any third coordinate is dropped."""
    if _WKT.match(text):
        rings = _wkt_rings(text)
    elif text.lstrip().startswith(("[", "{")):
        rings = _json_rings(parse_json(text))
    else:
        raise FormatError("not a ring: expected a JSON list of points, WKT or GeoJSON")
    if not rings:
        raise FormatError("it holds no ring of points")
    return rings


def _wkt_rings(text: str) -> list[Ring]:
    if text.count("(") != text.count(")"):
        raise FormatError("the WKT is cut short: its brackets do not match")
    return [list(map(_wkt_point, body.split(","))) for body in re.findall(r"\(([^()]*)\)", text)]


def _wkt_point(text: str) -> tuple[int | float, int | float]:
    try:
        x, y, *_ = (int(word) if re.fullmatch(r"[+-]?\d+", word) else float(word) for word in text.split())
    except ValueError as error:
        raise FormatError(f"{text.strip()[:40]!r} is not a WKT point") from error
    return x, y


def _json_rings(document: Any) -> list[Ring]:
    rings, pending = [], [document]
    while pending:
        part = pending.pop()
        if isinstance(part, dict):
            pending += [part[key] for key in _GEOJSON_PARTS if key in part]
        elif isinstance(part, list) and any(map(_is_point, part)):
            for position, point in enumerate(part):
                if not _is_point(point):
                    raise FormatError(f"point {position} is not a pair of numbers")
            rings.append([(point[0], point[1]) for point in part])
        elif isinstance(part, list):
            pending += reversed(part)
    return rings


def _is_point(value: Any) -> bool:
    return (
        isinstance(value, list) and 2 <= len(value) <= 4 and all(type(part) in (int, float) for part in value)
    )
