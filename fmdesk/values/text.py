"""Values as text: Python's notation, exact, and bounded in length."""

import re
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction

from fmdesk.values.nodes import DICT, LIST, OBJECT, SET, TUPLE, Node, Opaque, Value, ordered_parts

ELLIPSIS = "…"
MAX_DEPTH = 100
LONGEST_NUMBER_BITS = 200_000
"""Arithmetic and decimal text take quadratic time, so a longer integer is only shown, in hexadecimal."""
_BRACKETS = {LIST: ("[", "]"), TUPLE: ("(", ")"), SET: ("{", "}"), DICT: ("{", "}")}


def value_text(value: Value, limit: int = 100_000) -> str:
    if not isinstance(value, Node):
        return shorten(_atom_text(value, limit), limit)
    pieces, length = [], 0
    for piece in _pieces(value, [], limit):
        pieces.append(piece)
        length += len(piece)
        if length > limit:
            break
    return shorten("".join(pieces), limit)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + ELLIPSIS


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def listed(parts: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def brackets(node: Node) -> tuple[str, str]:
    """What stands before and after a node's items."""
    if node.kind == OBJECT or (node.kind == TUPLE and node.keys) or (node.kind == SET and not node.items):
        return f"{node.type_name}(", ")"
    opening, closing = _BRACKETS[node.kind]
    if node.kind == TUPLE and len(node.items) == 1:
        closing = ",)"
    return (
        (opening, closing) if node.type_name == node.kind else (f"{node.type_name}({opening}", f"{closing})")
    )


def accessor(node: Node, key: Value) -> str:
    """What follows a node's name to reach one of its items."""
    return f".{key!s}" if node.keys and node.kind != DICT else f"[{value_text(key, 40)}]"


def shown_entries(node: Node) -> Iterator[tuple[Value, Value]]:
    """A node's entries in the order they are shown: sets are sorted, so that two can be compared."""
    return enumerate(ordered_parts(node)) if node.kind == SET else node.entries()


def _pieces(value: Value, inside: list[Node], limit: int) -> Iterator[str]:
    if not isinstance(value, Node):
        yield _atom_text(value, limit)
        return
    opening, closing = brackets(value)
    yield opening
    if value in inside or len(inside) >= MAX_DEPTH:
        yield "..."
    else:
        inside.append(value)
        for position, (key, item) in enumerate(shown_entries(value)):
            if position:
                yield ", "
            if value.kind == DICT:
                yield from _pieces(key, inside, limit)
                yield ": "
            elif value.keys:
                yield f"{key!s}="
            yield from _pieces(item, inside, limit)
        if value.attributes and value.attributes.items and closing.endswith(")"):
            yield closing[:-1]
            for position, (name, item) in enumerate(value.attributes.entries()):
                yield f"{', ' * bool(position or value.items or closing != ')')}{name!s}="
                yield from _pieces(item, inside, limit)
            closing = ")"
        inside.pop()
    yield closing


def _atom_text(value: Value, limit: int) -> str:
    """It may be cut anywhere past the limit."""
    if isinstance(value, Opaque):
        return value.text[: limit + 1]
    if isinstance(value, Fraction):
        return f"Fraction({_atom_text(value.numerator, limit)}, {_atom_text(value.denominator, limit)})"
    if type(value) is int and value.bit_length() > 2000:
        if value.bit_length() > LONGEST_NUMBER_BITS:
            return hex(value)
        # repr refuses long integers. Decimal does not, but is slow, so it gets only the digits that show.
        hidden = max(0, value.bit_length() * 3 // 10 - limit - 2)
        return "-" * (value < 0) + str(Decimal(abs(value) // 10**hidden))
    return repr(value[: limit + 1] if isinstance(value, str | bytes) else value)


_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f"  # Controls, which a terminal acts on and XML cannot hold.
    "\u2028-\u202e\u2066-\u2069"  # Line separators, and overrides of the direction of writing.
    "\ud800-\udfff\ufdd0\ufdd1\ufffc\ufffe\uffff]"  # Not characters, or Qt's own marks in a document.
)
LONGEST_LINE = 500


def literal(text: str) -> str:
    """With whatever would be acted on, and not shown, spelled out as Python would. Tabs and newlines stay."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def literal_line(text: str, limit: int = LONGEST_LINE) -> str:
    """For a place that holds one short line."""
    return " ".join(literal(shorten(text, limit)).split())


def masked(text: str) -> str:
    """For where each character must keep its position."""
    return _UNPRINTABLE.sub("␣", text)
