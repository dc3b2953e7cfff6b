"""Model values in the frozen form that children read and write."""

from collections.abc import Sequence
from typing import Any

from fmdesk.child.freeze import Freezer
from fmdesk.child.wire import Message
from fmdesk.model.outcome import Call
from fmdesk.model.values import DICT, LIST, Node, Opaque, Value


def frozen_arguments(call: Call) -> Message:
    """As a child takes them to call `solve`."""
    named = [part for part in call if part.keyword]
    positional = Node(-1, LIST, LIST).fill([part.value for part in call if not part.keyword])
    keywords = Node(-1, DICT, DICT).fill([part.value for part in named], [part.name for part in named])
    (both,), nodes = _frozen([Node(-1, LIST, LIST).fill([positional, keywords])])
    return {"arguments": both, "nodes": nodes}


def frozen_call(call: Call) -> Message:
    """The reverse of `decode.call`."""
    values, nodes = _frozen([part.value for part in call])
    arguments = [[part.name, value, part.keyword] for part, value in zip(call, values, strict=True)]
    return {"arguments": arguments, "nodes": nodes}


def _frozen(values: Sequence[Value]) -> tuple[list[Any], list[Any]]:
    order: list[Node] = []
    numbers: dict[Node, int] = {}
    freeze_atom = Freezer().freeze

    def refer(value: Value) -> Any:
        if isinstance(value, Opaque):
            return ["opaque", value.type_name, value.text]
        if not isinstance(value, Node):
            return freeze_atom(value)
        if value not in numbers:
            numbers[value] = len(order)
            order.append(value)
        return [numbers[value]]

    roots = list(map(refer, values))
    return roots, [[n.kind, n.type_name, list(map(refer, n.items)), list(map(refer, n.keys))] for n in order]
