"""Model values in the frozen form that children read and write."""

import itertools
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

from fmdesk.child.freeze import FEWEST_PACKED, ROWS, Freezer, row_block
from fmdesk.child.wire import Message, framed
from fmdesk.model.cancellation import cancellable, checkpoint
from fmdesk.model.outcome import Call
from fmdesk.runner.messages import compact
from fmdesk.values.nodes import DICT, LIST, TUPLE, Block, Node, Opaque, Rows, Value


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
            (both,), nodes = _frozen([Node(-1, LIST, LIST).fill([positional, keywords])], packs=True)
            data = framed(compact(options | {"arguments": both, "nodes": nodes}))
            _latest[:] = [
                PackedCall(
                    call, options, data, sum(len(row[3]) // row[2] if row[0] == ROWS else 1 for row in nodes)
                )
            ]
        return _latest[0]


def frozen_value(value: Value) -> Message:
    (frozen,), nodes = _frozen([value], packs=True)
    return {"value": frozen, "nodes": nodes}


def frozen_call(call: Call) -> Message:
    """The reverse of `decode.call`."""
    values, nodes = _frozen([part.value for part in call])
    arguments = [[part.name, value, part.keyword] for part, value in zip(call, values, strict=True)]
    return {"arguments": arguments, "nodes": nodes}


def _frozen(values: Sequence[Value], packs: bool = False) -> tuple[list[Any], list[Any]]:
    """What is stored is never packed, so that its form stays as it was released."""
    table: list[list[Any]] = []
    unfilled: list[tuple[Node, list[Any]]] = []
    numbers: dict[Node, int] = {}
    unused = itertools.count()
    blocks: dict[Block, dict[int, int]] = {}
    freeze_atom = Freezer().freeze

    def refer(value: Value) -> Any:
        if not isinstance(value, Node):
            return ["opaque", value.type_name, value.text] if type(value) is Opaque else freeze_atom(value)
        if value not in numbers:
            numbers[value] = next(unused)
            table.append([value.kind, value.type_name])
            unfilled.append((value, table[-1]))
        return [numbers[value]]

    def renumbered(block: Block) -> dict[int, int] | None:
        """The block is sent whole, unless one of its rows has been sent already."""
        made = dict(block.made)
        if block not in blocks and numbers.keys().isdisjoint(made.values()):
            blocks[block] = dict(zip(block.rows, unused, strict=False))
            numbers.update((node, blocks[block][oid]) for oid, node in made.items())
            table.append(
                [ROWS, block.kind, block.width, [*itertools.chain.from_iterable(block.rows.values())]]
            )
        return blocks.get(block)

    def packed(items: Sequence[Any]) -> Message | None:
        if type(items) is Rows and (known := renumbered(items.block)):
            return {"nodes": list(map(known.__getitem__, items.oids))}
        if len(items) < FEWEST_PACKED or set(map(type, items)) != {Node}:
            return None
        fresh = [one for one in dict.fromkeys(cancellable(items)) if one not in numbers]
        kinds = {one.type_name for one in cancellable(fresh)}
        if kinds not in ({LIST}, {TUPLE}) or not (
            block := row_block(kinds.pop(), [one.items for one in cancellable(fresh)])
        ):
            return None
        numbers.update(zip(cancellable(fresh), unused, strict=False))
        table.append(block)
        return {"nodes": list(map(numbers.__getitem__, cancellable(items)))}

    roots = list(map(refer, values))
    for count, (node, row) in enumerate(unfilled):  # It grows meanwhile.
        items = packed(node.items) if packs and node.type_name == LIST else None
        row += [items or list(map(refer, cancellable(node.items))), list(map(refer, node.keys))]
        if node.attributes and node.attributes.items:
            row += [None, refer(node.attributes)]
        if not count % 1000:
            checkpoint()
    return roots, table
