"""Model values in the form that a child reads."""

from typing import Any

from fmdesk.child.freeze import Freezer
from fmdesk.child.wire import Message
from fmdesk.model.outcome import Call
from fmdesk.model.values import DICT, LIST, Node, Opaque, Value


def frozen_arguments(call: Call) -> Message:
    named = [part for part in call if part.keyword]
    positional = Node(-1, LIST, LIST).fill([part.value for part in call if not part.keyword])
    keywords = Node(-1, DICT, DICT).fill([part.value for part in named], [part.name for part in named])
    order = [Node(-1, LIST, LIST).fill([positional, keywords])]
    numbers = {order[0]: 0}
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

    nodes = [
        [node.kind, node.type_name, list(map(refer, node.items)), list(map(refer, node.keys))]
        for node in order
    ]
    return {"arguments": [0], "nodes": nodes}
