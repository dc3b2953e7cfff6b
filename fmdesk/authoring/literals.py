"""Values as Python source that gives an equal value, in a script that runs anywhere."""

import math
from decimal import Decimal
from fractions import Fraction

from fmdesk.model.errors import FormatError
from fmdesk.values.nodes import DICT, LIST, OBJECT, SET, TUPLE, Node, Opaque, Value, order_key
from fmdesk.values.text import MAX_DEPTH, value_text

MODULES = ("decimal", "fractions")
"""Those that a literal may name."""

_LONGEST_DECIMAL_BITS = 14_000  # Python's parser stops at 4,300 digits.


def literal(value: Value, depth: int = 0) -> str:
    """Raises FormatError for what has no such form: an instance, a function, a cycle."""
    if isinstance(value, Node) and depth < MAX_DEPTH:
        return _container(value, depth + 1)
    if isinstance(value, Node | Opaque):
        raise FormatError(f"{value_text(value, 60)} cannot be written as a plain value")
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if isinstance(value, complex):
        return f"complex({literal(value.real)}, {literal(value.imag)})"
    if isinstance(value, Fraction):
        return f"fractions.Fraction({literal(value.numerator)}, {literal(value.denominator)})"
    if isinstance(value, Decimal):
        return f"decimal.{value!r}"
    return hex(value) if type(value) is int and value.bit_length() > _LONGEST_DECIMAL_BITS else repr(value)


def _container(node: Node, depth: int) -> str:
    """A named tuple or a Counter equals its plain form. A deque does not."""
    if node.kind not in (TUPLE, SET, DICT) and node.type_name != LIST:
        raise FormatError(f"{value_text(node, 60)} cannot be written as a plain value")
    items = [
        literal(item, depth)
        for item in (sorted(node.items, key=order_key) if node.kind == SET else node.items)
    ]
    if not all(map(_hashable, node.items if node.kind == SET else node.keys)):
        raise FormatError("a list, a dict or a set cannot be in a set, or be a key")
    if node.kind == DICT:
        items = [f"{literal(key, depth)}: {item}" for key, item in zip(node.keys, items, strict=True)]
    inside = ", ".join(items)
    if node.kind == TUPLE:
        return f"({inside},)" if len(items) == 1 else f"({inside})"
    if node.type_name == "frozenset":
        return f"frozenset([{inside}])"
    if node.kind == SET and not items:
        return "set()"
    return f"[{inside}]" if node.kind == LIST else f"{{{inside}}}"


def _hashable(value: Value) -> bool:
    if not isinstance(value, Node) or value.kind == OBJECT or value.type_name == "frozenset":
        return True
    return value.kind == TUPLE and all(map(_hashable, value.items))
