"""Turns a child's messages into model values. Call these inside `Child.distrusted`."""

import contextlib
import operator
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from fmdesk.child.freeze import ROWS, Freezer, block_rows
from fmdesk.child.thaw import ATOM_READERS
from fmdesk.child.wire import Message
from fmdesk.model.cancellation import cancellable
from fmdesk.model.case import Location
from fmdesk.model.outcome import Argument, Call, Failure, Frame, Outcome, Snapshot, Status
from fmdesk.values.nodes import (
    ABSENT,
    DICT,
    KINDS,
    LIST,
    OBJECT,
    PLAIN_NUMBERS,
    SET,
    TUPLE,
    Block,
    Node,
    Opaque,
    Rows,
    Value,
)
from fmdesk.values.text import LONGEST_NUMBER_BITS, shorten, value_text

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)
"""What reading a message of the wrong shape can raise."""
LONGEST_NAME, LONGEST_LABEL, LONGEST_TRACEBACK = 500, 10_000, 50_000
MOST_DECIMAL_PLACES = 10_000
"""Of digits, and of the exponent. Past it a Decimal is only shown: 1E+999999999 is a gigabyte as a ratio."""

_LONGEST_HEX = LONGEST_NUMBER_BITS // 4 + len("-0x")


def text(sent: Any, limit: int = LONGEST_NAME) -> str:
    if type(sent) is not str:
        raise TypeError("not text")
    return sent if len(sent) <= limit else shorten(sent, limit)


def whole(sent: Any, least: int = 0, most: int = 1 << 30) -> int:
    if type(sent) is not int or not least <= sent <= most:
        raise ValueError("not a whole number in range")
    return sent


def atom(frozen: Any) -> Value:
    """Any frozen value but a reference."""
    if type(frozen) is dict:
        raise TypeError("an object is not a frozen value")
    value: Value = _tagged(*frozen) if type(frozen) is list else frozen
    return value


def _tagged(tag: str, *parts: Any) -> Value:
    if tag == "opaque":
        name, shown = parts
        return Opaque(text(name), text(shown, len(shown)))
    if tag in ("int", "fraction") and max(map(len, parts)) > _LONGEST_HEX:
        digits = ", ".join(parts)
        return Opaque("int", digits) if tag == "int" else Opaque("Fraction", f"Fraction({digits})")
    value: Value = ATOM_READERS[tag](*parts)
    if isinstance(value, Decimal):
        if value.is_snan():
            raise ValueError("a signalling NaN cannot be compared")
        if max(len(parts[0]), abs(value.adjusted())) > MOST_DECIMAL_PLACES:
            return Opaque("Decimal", repr(value))
    return value


def field_names(keys: Iterable[Value]) -> list[Value]:
    """A program can put any key in an instance's `__dict__`, but a field is shown and found by name."""
    return [
        key if type(key) is str else "?" if isinstance(key, Node) else value_text(key, 40) for key in keys
    ]


class Heap:
    """The nodes of one message."""

    def __init__(self, table: list[Any]) -> None:
        self._nodes: list[Node | Block] = []
        self._blocks: dict[tuple[str, int], Block] = {}
        unfilled = []
        for row in cancellable(table):
            if row[0] == ROWS:
                self._add_rows(row)
            else:
                node = Node(len(self._nodes), KINDS[KINDS.index(row[0])], text(row[1]))
                self._nodes.append(node)
                unfilled.append((node, row))
        value = self.value
        for node, (_, _, items, keys, *more) in cancellable(unfilled):
            if len(more) > 1 and isinstance(holder := value(more[1]), Node) and holder.kind == OBJECT:
                node.set_attributes(holder)
            if type(items) is dict and node.kind in (LIST, TUPLE, SET):
                node.fill(self._listed(list(map(operator.index, items["nodes"]))))
                continue
            if keys and len(keys) != len(items):
                raise ValueError("keys and items differ in number")
            names: list[Value] = []
            # A stored input may lack keys that its kind needs, or have spare ones, and must still open.
            if node.kind in (DICT, OBJECT) or (keys and node.kind == TUPLE):
                names = list(map(value, keys or range(len(items))))
            node.fill(
                list(map(value, items)), field_names(names) if names and node.kind != DICT else names or ()
            )

    def _add_rows(self, block: list[Any]) -> None:
        kind = (LIST, TUPLE)[(LIST, TUPLE).index(block[1])]
        whole(block[2], 1, 100)
        if not set(map(type, block[3])) <= PLAIN_NUMBERS:
            raise TypeError("a packed row holds only numbers")
        rows = self._blocks.setdefault((kind, block[2]), Block(kind, block[2]))
        rows.rows.update(enumerate(block_rows(block), len(self._nodes)))
        self._nodes += [rows] * (len(block[3]) // block[2])

    def _listed(self, oids: list[int]) -> Sequence[Value]:
        if oids and isinstance(block := self._nodes[oids[0]], Block):
            with contextlib.suppress(KeyError):
                return Rows(block, oids)
        return list(map(self._node, cancellable(oids)))

    def _node(self, oid: int) -> Node:
        found = self._nodes[oid]
        return found if isinstance(found, Node) else found.node(oid)

    def value(self, frozen: Any) -> Value:
        if type(frozen) is int:
            return frozen
        return self._node(frozen[0]) if type(frozen) is list and len(frozen) == 1 else atom(frozen)

    def variables(self, frozen: dict[str, Any]) -> dict[str, Value]:
        return {text(name): self.value(value) for name, value in frozen.items()}


def from_python(value: Any) -> Value:
    """A value of the application's own, such as parsed JSON, as if a child had sent it."""
    freezer = Freezer(packs=True)
    frozen = freezer.freeze(value)
    return Heap(freezer.nodes).value(frozen)


def call(message: Message) -> Call:
    heap = Heap(message["nodes"])
    return tuple(
        Argument(text(name), heap.value(value), bool(named)) for name, value, named in message["arguments"]
    )


def failure(message: Message | None) -> Failure | None:
    if not message:
        return None
    summary, traceback = text(message["summary"]), text(message["traceback"], LONGEST_TRACEBACK)
    return Failure(Status.ERROR, summary, traceback)


def outcome(message: Message, index: int, failed: Failure | None, output: str) -> Outcome:
    status = failed.status if failed else Status.PASSED if message["passed"] else Status.FAILED
    values = Heap(message["nodes"]).variables(message["values"]) if "values" in message else {}
    calls = tuple(map(call, message["calls"])) if "calls" in message else ()
    actual, expected = values.get("actual", ABSENT), values.get("expected", ABSENT)
    label = text(message["label"], LONGEST_LABEL)
    number = whole(message["call"]) if "call" in message else None
    return Outcome(index, label, status, actual, expected, calls, failed, output, number)


def snapshot(message: Message) -> Snapshot:
    heap = Heap(message["nodes"])
    frames = [
        Frame(text(name), Location(text(file), whole(line)), heap.variables(values))
        for name, file, line, values in message["frames"]
    ]
    result = heap.value(message["result"][0]) if message["result"] else ABSENT
    return Snapshot(frames[:1], frames[1:], heap.variables(message["globals"]), result)
