"""The spellings that hide rows of numbers.

A flat list of coordinates, parallel lists, a complex number and text are each opened into plain rows, so that
one reader and one set of handles serve them all. An edit is closed again into the program's own spelling.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from fmdesk.geometry.figures import BOX, CIRCLE, PATH, RING, SEGMENT
from fmdesk.geometry.names import forms_named, hinted, sense
from fmdesk.geometry.numbers import is_number, real, sequence
from fmdesk.geometry.paths import Path, refilled
from fmdesk.geometry.schema import ATOM, MANY, NUMBER, RECORD, Part, changed
from fmdesk.geometry.texts import from_text, to_text
from fmdesk.values.nodes import DICT, SET, TUPLE, Node, Value

_FLAT = re.compile(r"\bflat\b|:: *2\]|x0, ?y0, ?x1, ?y1, ?(x2, ?y2, ?)?\.\.")
_RATIO = re.compile(r"-?\d{1,30}(/[1-9]\d{0,30})?")


class Spelling(NamedTuple):
    pattern: Path
    name: str
    open: Callable[[Value], Value]
    close: Callable[[Value], Value]


def opened(value: Value, spellings: Sequence[Spelling]) -> Value:
    for spelling in spellings:
        value = changed(value, spelling.pattern, spelling.open)
    return value


def closed(value: Value, spellings: Sequence[Spelling]) -> Value:
    for spelling in spellings[::-1]:
        value = changed(value, spelling.pattern, spelling.close)
    return value


def spellings_in(part: Part, said: str = "") -> Iterator[Spelling]:
    """Those that may be there, given what the contract and the source say. Whether their rows are geometry
    is still to be shown."""
    values, pattern = part.values, part.pattern
    together = _parallel(part, said)
    if any(isinstance(value, complex) for value in values):
        yield Spelling(pattern, "complex", _from_complex, _to_complex)
    elif part.kind == ATOM and any(from_text(value) is not value for value in values[:4]):
        yield Spelling(pattern, "text", from_text, to_text)
    elif part.kind == ATOM and values and all(isinstance(v, str) and _RATIO.fullmatch(v) for v in values):
        if any("/" in str(value) for one in (part.parent or part).parts for value in one.values):
            yield Spelling(pattern, "ratio", _from_ratio, lambda one: str(one) if is_number(one) else one)
    elif _is_columns(part, said):
        yield Spelling(pattern, "parallel", _transposed, _transposed)
    elif stride := _stride(part, said):
        yield flat(pattern, stride)
    else:
        for inner in part.parts:
            if inner.key not in together:
                yield from spellings_in(inner, said)
        if together:
            order = [inner.key for inner in part.parts]
            yield Spelling(pattern, "parallel", partial(_zipped, together), partial(_unzipped, order))


def _from_complex(value: Value) -> Value:
    if not (isinstance(value, complex) or is_number(value)):
        return value
    number = value if isinstance(value, complex) else complex(real(value))
    return Node(-1, TUPLE, "complex").fill([number.real, number.imag])


def _to_complex(value: Value) -> Value:
    numbers = [real(item) for item in value.items if is_number(item)] if isinstance(value, Node) else []
    return complex(*numbers) if len(numbers) == 2 == len(sequence(value)) else value


def _from_ratio(value: Value) -> Value:
    return Fraction(value) if isinstance(value, str) and _RATIO.fullmatch(value) else value


def flat(pattern: Path, stride: int) -> Spelling:
    def rows(value: Value) -> Value:
        items = sequence(value)
        if not isinstance(value, Node) or len(items) % stride or not all(map(is_number, items)):
            return value
        starts = range(0, len(items), stride)
        return refilled(value, [Node(-1, TUPLE, "flat").fill(items[at : at + stride]) for at in starts])

    def numbers(value: Value) -> Value:
        if not isinstance(value, Node):
            return value
        return refilled(value, [number for row in value.items for number in sequence(row) or [row]])

    return Spelling(pattern, "flat", rows, numbers)


def _numbers_only(part: Part) -> bool:
    lists = part.kind in (MANY, RECORD) and not any(node.keys or node.kind == SET for node in part.nodes)
    return lists and bool(part.parts) and all(inner.kind == NUMBER for inner in part.parts)


def _are_positions(part: Part) -> bool:
    """They come again and again, as the corners of a mesh's faces do."""
    lists = [node.items for node in part.nodes]
    small = all(type(item) is int and 0 <= item < len(items) for items in lists for item in items)
    return small and max(map(len, lists)) > 3


def _index_a_table(part: Part) -> bool:
    """Whether every number is a position in some list of rows beside it, as a face's corners are."""

    def fits(table: Part) -> bool:
        lengths = {at: len(node.items) for at, node in zip(table.fixtures, table.nodes, strict=False)}
        return all(
            type(item) is int and 0 <= item <= lengths.get(at, 0)
            for at, node in zip(part.fixtures, part.nodes, strict=False)
            for item in node.items
        )

    tables = (one for one in part.root.walk() if one.kind == MANY and one.parts[0].kind == RECORD)
    return any(fits(table) for table in tables if not table.holder and table is not part.holder)


def _stride(part: Part, said: str) -> int:
    """How many numbers make a row, if this may be a flat list of rows."""
    if not _numbers_only(part):
        return 0
    lists, forms = [node.items for node in part.nodes], forms_named(part.name)
    strides = {BOX: 4, SEGMENT: 4, CIRCLE: 3}
    stride = strides.get(forms[0], 2) if forms and not part.holder else 2
    name = re.escape(part.name) + r"(?:['\"]\])?"
    steps = (
        rf"\b{name}\[(?:([2-6]) ?\* ?\w|\w ?\* ?([2-6])\b|\d?::([2-6]))|len\({name}\)(?: ?// ?|, ?)([2-6])\b"
    )
    stepped = re.search(steps, said) if part.name and not part.holder else None
    stride = int(next(filter(None, stepped.groups()))) if stepped else stride
    if hinted(part.name, "idx indices face tri triangle") and not part.holder and _are_positions(part):
        return 0 if any(len(items) % 3 for items in lists) else 3
    if any(len(items) % stride for items in lists) or max(map(len, lists)) < max(6, stride + 2):
        return 0
    if part.holder and _index_a_table(part):
        return 0
    shut = all(list(items[:2]) == list(items[-2:]) for items in lists)
    named = RING in forms or PATH in forms or bool(stepped or _FLAT.search(said))
    return stride if part.kind == MANY or shut or named else 0


def _parallel(part: Part, said: str) -> list[Value]:
    """The keys of lists that are as long as one another in every fixture, with an x and a y among them."""
    lists: dict[tuple[int, ...], list[Part]] = {}
    for inner in part.parts if part.kind == RECORD else ():
        plain = inner.parts and all(one.kind in (NUMBER, ATOM) for one in inner.parts)
        if plain and isinstance(inner.key, str) and not any(node.keys for node in inner.nodes):
            lists.setdefault(tuple(len(node.items) for node in inner.nodes), []).append(inner)
    for lengths, together in lists.items():
        numeric = list(filter(_numbers_only, together))
        axes = {sense(inner.name).axis for inner in numeric}
        names = [re.escape(inner.name) for inner in numeric[:2]]
        zipped = (
            re.search(
                r"zip\([^)]*\b{}\b[^)]*\b{}\b|\b{}\W*\[([a-z]+)\b.*\b{}\W*\[\1\b".format(*names * 2), said
            )
            if names[1:]
            else None
        )
        in_step = lengths[0] > 2 and ((zipped and lengths[0] != 4) or hinted(said, "parallel"))
        if (
            len(numeric) > 1
            and not _are_ranges(numeric)
            and (axes >= {"x", "y"} or len(set(lengths)) > 1 or in_step)
        ):
            return [inner.key for inner in together]
    return []


def _are_ranges(lists: list[Part]) -> bool:
    """As in `{"x": [low, high], "y": [low, high]}`, which is one box and not two points."""
    ends = [[real(one) for one in node.items if is_number(one)] for part in lists for node in part.nodes]
    return all(len(pair) == 2 and pair[0] <= pair[1] for pair in ends)


def _is_columns(part: Part, said: str) -> bool:
    """Whether it is `[xs, ys]`, as the program's unpacking of it shows."""
    if not part.nodes or f" = {part.name}\n" not in said:
        return False
    found = re.search(rf"\b(\w+), (\w+)(?:, \w+)? = {re.escape(part.name)}$", said, re.MULTILINE)
    if not found or [sense(name).axis for name in found.groups()] != ["x", "y"]:
        return False
    lengths = [{len(sequence(column)) for column in node.items} for node in part.nodes]
    return all(len(one) == 1 for one in lengths) and max(map(max, lengths)) > 2


def _transposed(value: Value) -> Value:
    rows = list(map(sequence, sequence(value)))
    if not isinstance(value, Node) or len(set(map(len, rows))) != 1:
        return value
    return refilled(value, [refilled(value, column) for column in zip(*rows, strict=True)])


def _zipped(keys: list[Value], value: Value) -> Value:
    """The first of the lists becomes the rows, and the others are emptied."""
    columns = [sequence(value.get(key)) for key in keys] if isinstance(value, Node) else []
    if not isinstance(value, Node) or len(set(map(len, columns))) != 1:
        return value
    rows = [Node(-1, DICT, "parallel").fill(row, keys) for row in zip(*columns, strict=True)]
    items = [
        refilled(item, rows if key == keys[0] else []) if key in keys and isinstance(item, Node) else item
        for key, item in value.entries()
    ]
    return refilled(value, items, value.keys)


def _unzipped(order: list[Value], value: Value) -> Value:
    for key in order if isinstance(value, Node) else ():
        rows = [row for row in sequence(value.get(key)) if isinstance(row, Node)]  # type: ignore[union-attr]
        if rows and rows[0].type_name == "parallel":
            for name in rows[0].keys:
                value = changed(value, (name,), partial(_column, [row.get(name) for row in rows]))
            break
    return value


def _column(items: list[Value], model: Value) -> Value:
    return refilled(model, items) if isinstance(model, Node) else model
