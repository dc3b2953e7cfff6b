"""Model values in the frozen form that children read and write."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

from fmdesk.child.freeze import Freezer
from fmdesk.child.wire import Message, framed
from fmdesk.model.cancellation import checkpoint
from fmdesk.model.outcome import Call
from fmdesk.runner.messages import compact
from fmdesk.values.nodes import DICT, LIST, Node, Opaque, Value


class PackedCall(NamedTuple):
    """The message that asks a child to call `solve` on these arguments."""

    call: Call
    options: Message
    data: bytes
    nodes: int


_packing = threading.Lock()
_latest: list[PackedCall] = []


def packed_call(call: Call, variant: int, with_arguments: bool) -> PackedCall:
    """The latest is remembered, since it goes to each version, and again for each recording."""
    options = {"t": "input", "variant": variant, "with_arguments": with_arguments}
    with _packing:
        if not (_latest and _latest[0].call is call and _latest[0].options == options):
            named = [part for part in call if part.keyword]
            positional = Node(-1, LIST, LIST).fill([part.value for part in call if not part.keyword])
            keywords = Node(-1, DICT, DICT).fill(
                [part.value for part in named], [part.name for part in named]
            )
            (both,), nodes = _frozen([Node(-1, LIST, LIST).fill([positional, keywords])])
            data = framed(compact(options | {"arguments": both, "nodes": nodes}))
            _latest[:] = [PackedCall(call, options, data, len(nodes))]
        return _latest[0]


def frozen_value(value: Value) -> Message:
    (frozen,), nodes = _frozen([value])
    return {"value": frozen, "nodes": nodes}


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
        if not isinstance(value, Node):
            return ["opaque", value.type_name, value.text] if type(value) is Opaque else freeze_atom(value)
        if value not in numbers:
            numbers[value] = len(order)
            order.append(value)
        return [numbers[value]]

    roots = list(map(refer, values))
    rows = []
    for node in order:  # It grows meanwhile.
        rows.append([node.kind, node.type_name, list(map(refer, node.items)), list(map(refer, node.keys))])
        if not len(rows) % 1000:
            checkpoint()
    return roots, rows
