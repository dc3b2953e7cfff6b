"""The first lasting difference: the earliest step to make something that the other side ends without."""

import ast
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from fmdesk.child.recording.codes import DELETE, EXCEPTION, RESET, STORE
from fmdesk.diff.values import contrast, counterparts
from fmdesk.trace.align import Alignment
from fmdesk.trace.differences import unequal_answer
from fmdesk.trace.evaluate import names_in_reach, statement_at
from fmdesk.trace.explain import explain, shared_instead, sided_place
from fmdesk.trace.heap import GONE
from fmdesk.trace.origin import writes
from fmdesk.trace.recording import Recording
from fmdesk.trace.twins import Difference
from fmdesk.values.nodes import ABSENT, LIST, SET, TUPLE, Node, Value, same
from fmdesk.values.text import accessor, shown_entries

_ITEMS_BETWEEN_PAUSES = 1 << 10
_LONGEST_MATCHED = 500
"""Longer lists of one length are compared place by place, since matching their items costs too much."""


class Surplus(NamedTuple):
    """An item that one side's container holds at the end, and the other's does not."""

    side: int
    name: str
    holder: Node
    position: int
    other_holder: Node
    counterpart: Value
    by_place: bool
    """Whether the counterpart is what stands under the same key or index."""


def is_vacancy(recording: Recording, surplus: Surplus) -> bool:
    """A None that was never anything else makes nothing. What counts is the other side's filling it."""
    holder, heap = surplus.holder, recording.heap
    if (
        not (surplus.by_place and isinstance(surplus.counterpart, Node))
        or holder.items[surplus.position] is not None
    ):
        return False
    changes = heap.changes_to(holder.oid)
    return len(changes) < _LONGEST_MATCHED and not any(
        heap.operations[change] == STORE and heap.indexes[change] == surplus.position for change in changes
    )


def surpluses(
    recordings: Sequence[Recording],
    ends: list[dict[str, Value]],
    earliest: list[int],
    pause: Callable[[], None],
) -> Iterator[Surplus]:
    """Each container is compared once, under its first name: a variable that points into it adds nothing.

    The caller keeps `earliest` at the steps that a find must come before.
    """
    seen: tuple[set[int], set[int]] = (set(), set())
    shared = [name for name in ends[0] if name in ends[1]]
    looked_at = itertools.count()
    # The result last, so that a structure is named after the variable that holds it.
    for root in (*shared[1:], shared[0]):
        pending: list[tuple[str, Value, Value]] = [(root, ends[0][root], ends[1][root])]
        while pending:
            name, ours, theirs = pending.pop()
            if not (isinstance(ours, Node) and isinstance(theirs, Node) and _alike(ours, theirs)):
                continue
            if ours.oid in seen[0] or theirs.oid in seen[1]:
                continue
            seen[0].add(ours.oid)
            seen[1].add(theirs.oid)
            if all(map(_is_too_young, recordings, (ours, theirs), earliest)):
                continue
            table = _is_table(recordings, ours, theirs)
            inner: list[tuple[str, Value, Value]] = [(name, ours.attributes, theirs.attributes)]
            for side, (holder, other) in enumerate(((ours, theirs), (theirs, ours))):
                by_place = table or bool(holder.keys)
                for position, key, item, counterpart in _against(holder, other, table):
                    if not next(looked_at) % _ITEMS_BETWEEN_PAUSES:
                        pause()
                    if not _alike(item, counterpart) and not same(item, counterpart):
                        _mark(item, seen[side])
                        path = name + (accessor(holder, key) if by_place else "")
                        yield Surplus(side, path, holder, position, other, counterpart, by_place)
                    elif side == 0 and isinstance(item, Node):
                        inner.append((name + accessor(holder, key), item, counterpart))
            # The first parts are mostly the oldest, and a find there spares looking at the rest.
            pending += reversed(inner)


def _is_too_young(recording: Recording, node: Node, earliest: int) -> bool:
    return recording.heap.birth(node.oid) >= earliest and not any(isinstance(x, Node) for x in node.items)


def _is_table(recordings: Sequence[Recording], ours: Node, theirs: Node) -> bool:
    """Lists of one length that were only ever written by index. Their places mean more than their order."""
    if ours.kind != LIST or len(ours.items) != len(theirs.items):
        return False
    if len(ours.items) > _LONGEST_MATCHED:
        return True
    operations = {
        one.heap.operations[change]
        for one, node in zip(recordings, (ours, theirs), strict=True)
        for change in one.heap.changes_to(node.oid)
    }
    return operations == {STORE}


def _against(holder: Node, other: Node, table: bool) -> Iterator[tuple[int, Value, Value, Value]]:
    places = {id(item): position for position, item in enumerate(holder.items)} if holder.kind == SET else {}
    for position, ((key, item), counterpart) in enumerate(
        zip(shown_entries(holder), other.items if table else counterparts(holder, other), strict=True)
    ):
        yield places.get(id(item), position), key, item, counterpart


def _alike(first: Value, second: Value) -> bool:
    """Containers that are worth comparing part by part. A point or a short record is one thing."""
    if not (isinstance(first, Node) and isinstance(second, Node)) or first.kind != second.kind:
        return False
    if min(first.oid, second.oid) < 0:
        return False
    return first.kind != TUPLE or same(first, second) or any(isinstance(item, Node) for item in first.items)


def _mark(value: Value, seen: set[int]) -> None:
    pending = [value]
    while pending:
        node = pending.pop()
        if isinstance(node, Node) and node.oid not in seen:
            seen.add(node.oid)
            pending += node.items


_MOST_REMOVALS_TRIED, _VALUE_LENGTH = 200, 70


class Lasting(NamedTuple):
    difference: Difference
    explanation: str


def first_lasting(
    alignment: Alignment,
    found: Sequence[Difference],
    names: Sequence[str],
    pause: Callable[[], None] = lambda: None,
) -> Lasting | None:
    if not found:
        return None
    first = min(found, key=lambda difference: difference.position)
    if not all(recording.complete for recording in alignment.recordings):
        # A run that never ends has no final state. What lasts is that it went the other way.
        last = [difference for difference in found if difference.kind == "branch"][-1:] or [first]
        return Lasting(last[0], explain(alignment, last[0], names))
    answer = unequal_answer(alignment)
    if answer and any(
        step < len(one) - 1 for one, step in zip(alignment.recordings, answer.steps, strict=True)
    ):
        # What was yielded, or returned by an earlier call, is in the harness's hands for good.
        return Lasting(answer, explain(alignment, answer, names))
    ends = [
        {"the result": one.outcome(one.moment(len(one) - 1))} | names_in_reach(one, len(one) - 1)
        for one in alignment.recordings
    ]
    made = list(_made(alignment, ends, first.position, found, names, pause))
    options = [*made, *_assigned(alignment, ends, found, names)]
    return min(options, key=lambda option: option.difference.position, default=None)


def _assigned(
    alignment: Alignment, ends: list[dict[str, Value]], found: Sequence[Difference], names: Sequence[str]
) -> Iterator[Lasting]:
    """Plain values in the result that never agree again, and whatever ends the runs differently."""
    answer = unequal_answer(alignment)
    if not answer and same(ends[0]["the result"], ends[1]["the result"]):
        return
    left = alignment.recordings[0]
    last = [statement_at(one, len(one) - 1) for one in alignment.recordings]
    returns = [statement for statement in last if isinstance(statement, ast.Return | ast.Raise | ast.expr)]
    returned = {part.id for node in returns for part in ast.walk(node) if isinstance(part, ast.Name)}
    onsets = {one.name: one for one in found if one.name in returned and left.depth(one.seen_at[0]) == 0}
    for name, difference in onsets.items():
        values = [end.get(name, ABSENT) for end in ends]
        if not any(isinstance(value, Node) or value is ABSENT for value in values) and not same(*values):
            yield Lasting(difference, explain(alignment, difference, names))
    raised = any(one.kind(len(one) - 1) == EXCEPTION for one in alignment.recordings)
    errors = [difference for difference in found if raised and difference.kind == "exception"]
    ending = errors[-1] if errors else _handed_up(found, answer or found[-1])
    yield Lasting(ending, explain(alignment, ending, names))


def _handed_up(found: Sequence[Difference], answer: Difference) -> Difference:
    """The innermost of a chain of unequal returns, each of which is the last thing that its caller does."""
    returns = {one.steps: one for one in found if one.kind == "value" and not one.name}
    while inner := returns.get((answer.steps[0] - 1, answer.steps[1] - 1)):
        answer = inner
    return answer


def _made(
    alignment: Alignment,
    ends: list[dict[str, Value]],
    since: int,
    found: Sequence[Difference],
    names: Sequence[str],
    pause: Callable[[], None],
) -> Iterator[Lasting]:
    best: tuple[int, int, int, Surplus] | None = None
    authors: dict[tuple[int, int], list[int]] = {}
    removals_tried = 0
    parted_at = alignment.at(since)
    earliest = [len(recording) for recording in alignment.recordings]
    for surplus in surpluses(alignment.recordings, ends, earliest, pause):
        side, recording = surplus.side, alignment.recordings[surplus.side]
        key = (side, surplus.holder.oid)
        if key not in authors:
            authors[key] = [write.step for write in writes(recording, surplus.holder.oid, len(recording) - 1)]
        if is_vacancy(recording, surplus):
            continue
        step: int | None = authors[key][surplus.position]
        if step is not None and step < parted_at[side]:
            # Both had it before they parted, so the other side took it out.
            removals_tried += 1
            pause()
            side = 1 - side
            step = _removal(alignment, surplus, since) if removals_tried < _MOST_REMOVALS_TRIED else None
        if step is not None and step < earliest[side]:
            position = alignment.position_of(side, step)
            earliest[side] = step
            earliest[1 - side] = min(earliest[1 - side], alignment.at(position)[1 - side] + 1)
            if best is None or position < best[0]:
                best = (position, side, step, surplus)
    if best:
        position, side, step, surplus = best
        difference = Difference("value", position, alignment.at(position), side, surplus.name)
        yield Lasting(difference, _sentence(alignment, difference, surplus, found, names))


def _removal(alignment: Alignment, surplus: Surplus, since: int) -> int | None:
    """The other side's first step, since they parted, that leaves its container with fewer such items."""
    side = 1 - surplus.side
    recording, oid, item = (
        alignment.recordings[side],
        surplus.other_holder.oid,
        surplus.holder.items[surplus.position],
    )
    heap = recording.heap
    kept = sum(same(item, own) for own in surplus.holder.items)
    removals = [
        change
        for change in heap.changes_to(oid)
        if (heap.operations[change] in (DELETE, RESET) or heap.values[change] is GONE)
        and alignment.position_of(side, heap.authors[change]) >= since
    ]
    for change in removals[:_MOST_REMOVALS_TRIED]:
        if sum(same(item, own) for own in recording.moment(heap.steps[change]).node(oid).items) < kept:
            return heap.authors[change]
    return None


def _lack(surplus: Surplus, other: str) -> str:
    item = surplus.holder.items[surplus.position]
    ours, theirs = (
        sum(same(item, own) for own in one.items) for one in (surplus.holder, surplus.other_holder)
    )
    if not theirs:
        return f"which {other} still lacks at the end"
    if theirs < ours:
        return f"which ends with {ours} of them, and with {theirs} in {other}"
    return f"at a place where {other} does not have it at the end"


def _as_written(alignment: Alignment, side: int, step: int, value: Value, final_text: str) -> str:
    """A container may have been filled since it was put in its place."""
    after = alignment.sides[side].following[step]
    if not isinstance(value, Node) or after < 0 or value.oid < 0:
        return final_text
    then = alignment.recordings[side].moment(after).node(value.oid)
    if same(then, value):
        return final_text
    return "{} (in the end {})".format(*contrast(then, value, _VALUE_LENGTH))


def _sentence(
    alignment: Alignment,
    difference: Difference,
    surplus: Surplus,
    found: Sequence[Difference],
    names: Sequence[str],
) -> str:
    side = difference.side or 0
    actor, other = names[side], names[1 - side]
    place = sided_place(alignment.recordings[side], difference.steps[side], actor)
    held, other_end = surplus.holder.items[surplus.position], alignment.recordings[1 - surplus.side]
    has_counterpart = surplus.by_place and surplus.counterpart is not ABSENT
    item, instead = contrast(held, surplus.counterpart if has_counterpart else held, _VALUE_LENGTH)
    field = surplus.holder.keys[surplus.position] if surplus.holder.keys else None
    shared = shared_instead(surplus.other_holder, field, other_end.moment(len(other_end) - 1))
    if side != surplus.side and has_counterpart:
        said = f"{actor} changes {surplus.name}, which ends as {instead}, and as {item} in {other}"
    elif side != surplus.side and surplus.by_place:
        said = f"{actor} removes {surplus.name}, which ends as {item} in {other}"
    elif side != surplus.side:
        said = f"{actor} takes {item} out of {surplus.name}, and {other} still has it at the end"
    else:
        item = _as_written(alignment, side, difference.steps[side], held, item)
        if has_counterpart:
            said = f"{actor} sets {surplus.name} to {item}, and in {other} it ends as {instead}"
        elif shared:
            said = f"{actor} sets {surplus.name} to {item}, and in {other} it stays the shared {shared}"
        elif surplus.holder.keys:
            said = f"{actor} sets {surplus.name} to {item}, which {other} still lacks at the end"
        else:
            said = f"{actor} puts {item} in {surplus.name}, {_lack(surplus, other)}"
    causes = [one for one in found if one.kind == "branch" and one.position <= difference.position]
    cause = ""
    if causes:
        tester = side if causes[-1].side is None else causes[-1].side
        recording, step = alignment.recordings[tester], causes[-1].steps[tester]
        at = recording.version.place(recording.location(step))
        cause = (
            f" They last parted at l{(at if tester == side else sided_place(recording, step, other))[1:]}."
        )
    return f"{place}: {said}.{cause}"
