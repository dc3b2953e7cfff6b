"""Turns a child's messages into model values. Call these inside `Child.distrusted`."""

from typing import Any

from fmdesk.child.atoms import ATOM_READERS
from fmdesk.child.freeze import Freezer
from fmdesk.child.wire import Message
from fmdesk.model.outcome import Argument, Call, Failure, Outcome, Status
from fmdesk.model.snapshot import Frame, Snapshot
from fmdesk.model.values import ABSENT, KINDS, Node, Opaque, Value


def atom(frozen: Any) -> Value:
    """Any frozen value but a reference."""
    if type(frozen) is dict:
        raise TypeError("an object is not a frozen value")
    if type(frozen) is list:
        tag, *parts = frozen
        frozen = Opaque(*map(str, parts)) if tag == "opaque" else ATOM_READERS[tag](*parts)
    value: Value = frozen
    return value


class Heap:
    """The nodes of one message."""

    def __init__(self, table: list[Any]) -> None:
        self._nodes = [Node(oid, KINDS[KINDS.index(row[0])], str(row[1])) for oid, row in enumerate(table)]
        value = self.value
        for node, (_, _, items, keys, *_) in zip(self._nodes, table, strict=True):
            if keys and len(keys) != len(items):
                raise ValueError("keys and items differ in number")
            node.fill(list(map(value, items)), list(map(value, keys)) if keys else ())

    def value(self, frozen: Any) -> Value:
        if type(frozen) is int:
            return frozen
        return self._nodes[frozen[0]] if type(frozen) is list and len(frozen) == 1 else atom(frozen)

    def variables(self, frozen: dict[str, Any]) -> dict[str, Value]:
        return {name: self.value(value) for name, value in frozen.items()}


def from_python(value: Any) -> Value:
    """A value of the application's own, such as parsed JSON, as if a child had sent it."""
    freezer = Freezer()
    frozen = freezer.freeze(value)
    return Heap(freezer.nodes).value(frozen)


def call(message: Message) -> Call:
    heap = Heap(message["nodes"])
    return tuple(
        Argument(str(name), heap.value(value), bool(named)) for name, value, named in message["arguments"]
    )


def failure(message: Message | None) -> Failure | None:
    return Failure(Status.ERROR, str(message["summary"]), str(message["traceback"])) if message else None


def outcome(message: Message, index: int, failed: Failure | None, output: str) -> Outcome:
    status = failed.status if failed else Status.PASSED if message["passed"] else Status.FAILED
    values = Heap(message["nodes"]).variables(message["values"]) if "values" in message else {}
    calls = tuple(map(call, message["calls"])) if "calls" in message else ()
    actual, expected = values.get("actual", ABSENT), values.get("expected", ABSENT)
    return Outcome(index, str(message["label"]), status, actual, expected, calls, failed, output)


def snapshot(message: Message) -> Snapshot:
    heap = Heap(message["nodes"])
    frames = [Frame(str(name), int(line), heap.variables(values)) for name, line, values in message["frames"]]
    result = heap.value(message["result"][0]) if message["result"] else ABSENT
    return Snapshot(frames[:1], frames[1:], heap.variables(message["globals"]), result)
