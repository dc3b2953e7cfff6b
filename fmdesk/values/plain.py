"""Values as strict JSON."""

import json
import math
from typing import Any

from fmdesk.values.nodes import ABSENT, DICT, LIST, TUPLE, Node, Value
from fmdesk.values.text import ELLIPSIS, MAX_DEPTH, value_text

_MOST_WEIGHT = 5_000_000
"""JSON spells out a shared part each time, so a small value can be endless. A plain item weighs 1."""
_WEIGHT_OF_A_REPEAT, _WEIGHT_OF_A_CUT, _CHARACTERS_A_WEIGHT, _LEVELS_A_WEIGHT = 20, 5000, 16, 8
_LONGEST_INTEGER_BITS = 14_000  # Python's own JSON reader stops at 4,300 digits.


def to_json(value: Value) -> Any:
    """What JSON can hold as plain JSON, and any other part as its text."""
    budget = _MOST_WEIGHT
    seen: set[Node] = set()

    def as_text(part: Value, limit: int = 100_000) -> str:
        nonlocal budget
        text = value_text(part, limit) if budget >= 0 else ELLIPSIS
        budget -= len(text)
        return text

    def convert(part: Value, inside: tuple[Node, ...]) -> Any:
        nonlocal budget
        if not isinstance(part, Node):
            if not _fits(part):
                return as_text(part)
            budget -= _extra_weight(part)
            return part if budget >= 0 else ELLIPSIS
        weight = len(part.items) * (1 + len(inside) // _LEVELS_A_WEIGHT) + _WEIGHT_OF_A_REPEAT * (
            part in seen
        )
        if weight > budget or part in inside or len(inside) >= MAX_DEPTH:
            budget -= _WEIGHT_OF_A_CUT * (len(inside) >= MAX_DEPTH)
            return as_text(part, 200)
        budget -= weight
        inside = (*inside, part)
        if part.kind in (LIST, TUPLE):
            seen.add(part)
            return [convert(item, inside) for item in part.items]
        if part.kind == DICT and all(map(_fits, part.keys)):
            names = [key if isinstance(key, str) else json.dumps(key) for key in part.keys]
            budget -= sum(map(_extra_weight, names))
            if len(set(names)) == len(names):
                seen.add(part)
                return {name: convert(item, inside) for name, item in zip(names, part.items, strict=True)}
        return as_text(part)

    return None if value is ABSENT else convert(value, ())


def strict_json(document: Any, indent: int | None = None) -> str:
    """Serialise a document, with any NaN or infinity as text."""
    try:
        return json.dumps(document, allow_nan=False, check_circular=False, indent=indent)
    except ValueError:
        names = {"NaN": "nan", "Infinity": "inf", "-Infinity": "-inf"}
        return json.dumps(json.loads(json.dumps(document), parse_constant=names.get), indent=indent)


def _extra_weight(value: Value) -> int:
    if isinstance(value, str):
        return len(value) // _CHARACTERS_A_WEIGHT
    return value.bit_length() // 64 if isinstance(value, int) else 0


def _fits(value: Value) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, int):
        return value.bit_length() <= _LONGEST_INTEGER_BITS
    return value is None or isinstance(value, str)
