"""Values as strict JSON."""

import json
import math
from typing import Any

from fmdesk.model.text import MAX_DEPTH, value_text
from fmdesk.model.values import ABSENT, DICT, LIST, TUPLE, Node, Value

_MOST_ITEMS = 5_000_000
_LONGEST_INTEGER_BITS = 14_000  # Python's own JSON reader stops at 4,300 digits.


def to_json(value: Value) -> Any:
    """What JSON can hold as plain JSON, and any other part as its text."""
    budget = _MOST_ITEMS

    def convert(part: Value, inside: tuple[Node, ...]) -> Any:
        nonlocal budget
        if not isinstance(part, Node):
            return part if _fits(part) else value_text(part)
        budget -= len(part.items)
        if part in inside or len(inside) >= MAX_DEPTH or budget < 0:
            return value_text(part, 200)
        inside = (*inside, part)
        if part.kind in (LIST, TUPLE):
            return [convert(item, inside) for item in part.items]
        if part.kind == DICT and all(map(_fits, part.keys)):
            names = [key if isinstance(key, str) else json.dumps(key) for key in part.keys]
            if len(set(names)) == len(names):
                return {name: convert(item, inside) for name, item in zip(names, part.items, strict=True)}
        return value_text(part)

    return None if value is ABSENT else convert(value, ())


def strict_json(document: Any, indent: int | None = None) -> str:
    """Serialise a document, with any NaN or infinity as text."""
    try:
        return json.dumps(document, allow_nan=False, indent=indent)
    except ValueError:
        names = {"NaN": "nan", "Infinity": "inf", "-Infinity": "-inf"}
        return json.dumps(json.loads(json.dumps(document), parse_constant=names.get), indent=indent)


def _fits(value: Value) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, int):
        return value.bit_length() <= _LONGEST_INTEGER_BITS
    return value is None or isinstance(value, str)
