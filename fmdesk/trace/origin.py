"""Where did this come from? Finds the step that put a value where it is."""

import ast
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from fmdesk.child.recording.codes import DELETE, LINE, MOVE, RESET, ROTATE, SIFT
from fmdesk.trace.evaluate import header, statement_at
from fmdesk.trace.heap import GONE, apply
from fmdesk.trace.recording import Recording
from fmdesk.values.nodes import Node, Value, same

_MOST_HOPS, _MOST_SEARCHED = 20, 20_000


class Write(NamedTuple):
    step: int
    deliberate: bool
    """False if the item only came along, when its container was built or rearranged."""


def writes(recording: Recording, oid: int, step: int) -> list[Write]:
    """For each item that a container holds at a step, the write that put it there."""
    heap = recording.heap
    oid = heap.pages.viewed(oid) or oid
    history = heap.histories.get(oid)
    found: list[Any] = [Write(heap.birth(oid), False)] * len(heap.row(oid)[2])
    for change in history.positions[: bisect_right(history.steps, step)] if history else ():
        operation, author = heap.operations[change], heap.authors[change]
        if operation == RESET:
            found = [Write(author, False)] * len(heap.values[change])
        elif operation in (SIFT, ROTATE):
            apply(found, operation, heap.indexes[change], heap.values[change])
        else:
            gone = operation == DELETE or heap.values[change] is GONE
            apply(found, operation, heap.indexes[change], GONE if gone else Write(author, operation != MOVE))
    return [write for write in found if write is not GONE]


def item_origin(recording: Recording, oid: int, position: int, step: int) -> int:
    """Follows an item back through copies, such as `sorted(faults)`, to where it was first put in."""
    if oid < 0:  # An entry of a dict's view, which the program has not made.
        return step
    value = recording.moment(step).node(oid).items[position]
    for _ in range(_MOST_HOPS):
        write = writes(recording, oid, step)[position]
        source = None if write.deliberate else _copied_from(recording, oid, value, write.step)
        if source is None:
            return write.step
        if isinstance(source, int):
            return source
        (oid, position), step = source, write.step
    return step


def variable_origin(recording: Recording, variable: int, step: int) -> int:
    store = recording.last_store(variable, step)
    return step if store is None else recording.store_authors[store]


def result_origin(recording: Recording, step: int) -> int:
    """For what a step returns: the assignment of the variable that is returned, or else the `return`."""
    statement = variable_origin(recording, recording.frame_bases[recording.frame(step)], step)
    returned = getattr(statement_at(recording, statement), "value", None)
    variable = (
        recording.variable_ids(recording.frame(step)).get(returned.id)
        if isinstance(returned, ast.Name)
        else None
    )
    return statement if variable is None else variable_origin(recording, variable, step)


def value_origin(recording: Recording, value: Value, step: int) -> int | None:
    """For a value known only by what it looks like: the latest step that put such a thing anywhere."""
    moment = recording.moment(step)
    roots = [recording.outcome(moment), *(held for _, held in recording.snapshot(step).variables())]
    found = [item_origin(recording, oid, position, step) for oid, position in _holders(roots, value, 16)]
    whole = [recording.heap.birth(root.oid) for root in roots if isinstance(root, Node) and same(root, value)]
    return max(found or whole, default=None)


def _copied_from(recording: Recording, oid: int, value: Value, step: int) -> tuple[int, int] | int | None:
    """What the statement at `step` had the value from: a place in a container, or a variable's assignment."""
    if recording.kind(step) != LINE:
        return None
    moment, variables = recording.moment(step), recording.variable_ids(recording.frame(step))
    statement = header(statement_at(recording, step))
    used = [node.id for node in ast.walk(statement) if isinstance(node, ast.Name)] if statement else []
    held = {name: moment.value(recording.frozen(variables[name], step)) for name in used if name in variables}
    for name, candidate in held.items():
        if _is(candidate, value):
            return variable_origin(recording, variables[name], step)
    roots = [moment.node(oid)] if recording.heap.birth(oid) < step else []
    # An equal number deep in some structure is more likely chance than the source.
    reach = 3 if isinstance(value, Node | str) else 1
    return next((place for place in _holders([*roots, *held.values()], value, reach, by_identity=True)), None)


def _is(candidate: Value, value: Value) -> bool:
    if isinstance(value, Node):
        return isinstance(candidate, Node) and candidate.oid == value.oid
    return type(candidate) is type(value) and same(candidate, value)


def _holders(
    roots: list[Value], value: Value, depth: int, by_identity: bool = False
) -> Iterator[tuple[int, int]]:
    matches = _is if by_identity else same
    pending = deque((root, depth) for root in roots if isinstance(root, Node))
    seen: set[int] = set()
    while pending and len(seen) < _MOST_SEARCHED:
        node, remaining = pending.popleft()
        if node.oid in seen or node.oid < 0:
            continue
        seen.add(node.oid)
        position = next((position for position, item in enumerate(node.items) if matches(item, value)), None)
        if position is not None:
            yield node.oid, position
        if remaining > 1:
            pending.extend((item, remaining - 1) for item in node.items if isinstance(item, Node))
