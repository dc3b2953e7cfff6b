"""The call stack and variables at a step, as rows that open lazily."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from fmdesk.child.recording.codes import EXCEPTION, RETURN
from fmdesk.model.cancellation import checkpoint
from fmdesk.model.case import Location
from fmdesk.trace.evaluate import exception_text
from fmdesk.trace.heap import GLOBALS
from fmdesk.trace.recording import Recording
from fmdesk.trace.watch import Watch, WatchError
from fmdesk.values.nodes import ABSENT, DICT, LIST, SET, TUPLE, Node, Opaque, Value, same
from fmdesk.values.text import value_text

_PAGE, _FRAMES_A_PAGE = 100, 12
_COMPARED_ITEMS = 400
_MORE = "… more"


@dataclass(frozen=True)
class VariableRow:
    name: str
    text: str = ""
    """What it says in place of a value."""
    value: Value = ABSENT
    children: "Callable[[], list[VariableRow]] | None" = None
    key: str = ""
    """Names it from one step to the next, to keep it open or selected."""
    heading: bool = False
    opened: bool = False
    changed: bool = False
    differs: bool = False
    alias: str = ""
    """The name under which the same object has already been shown."""
    variable: int | None = None
    place: tuple[int, int] | None = None
    """Its container, and its position there."""
    is_result: bool = False
    earlier: Value = ABSENT
    """What it was a step ago, if it has just changed."""
    depth: int = 0
    """Of a call."""

    @property
    def is_the_rest(self) -> bool:
        """Whether it stands for the rows that are not listed yet."""
        return self.key == _MORE


class Variables:
    def __init__(self, recording: Recording, step: int, other: Recording, other_step: int) -> None:
        self._recording, self._step = recording, step
        self._now, self._before = recording.moment(step), recording.moment(step - 1)
        self._other, self._other_step, self._theirs = other, other_step, other.moment(other_step)
        self._stack, self._their_stack = recording.stack(step), other.stack(other_step)
        heap = recording.heap
        self._touched = set(heap.oids[bisect_left(heap.steps, step) : bisect_right(heap.steps, step)])
        self._names: dict[int, str] = {}

    def rows(self) -> list[VariableRow]:
        mine, theirs = self._now.node(GLOBALS), self._theirs.node(GLOBALS)
        inside = partial(self._globals, mine, theirs)
        shared = VariableRow("globals", children=inside, key="globals", heading=True, depth=-2)
        return [*self._frames(len(self._stack) - 1), shared]

    def watched(self, watch: Watch) -> VariableRow:
        key = f"watch {watch.text}"
        try:
            value = watch.value(self._recording, self._step)
        except WatchError as error:
            return VariableRow(watch.text, str(error), key=key)
        earlier = _value_of(watch, self._recording, self._step - 1) if self._step else value
        theirs = _value_of(watch, self._other, self._other_step)
        # What an expression builds belongs to no recording, so nothing inside it is compared or traced.
        differs = theirs is not ABSENT and _visibly_differ(value, theirs)
        changed = _visibly_differ(value, earlier)
        return VariableRow(watch.text, "", value, key=key, changed=changed, differs=differs, earlier=earlier)

    def _frames(self, deepest: int) -> list[VariableRow]:
        rows = []
        for depth in range(deepest, max(-1, deepest - _FRAMES_A_PAGE), -1):
            at = self._stack[depth]
            name = self._recording.function(self._recording.frame(at)).name
            running = depth == len(self._stack) - 1
            file, line = self._recording.location(at)
            text = self._recording.version.place(Location(file.rpartition("/")[2], line))
            children = partial(self._variables, depth)
            key = f"{depth}:{name}"
            rows.append(
                VariableRow(
                    f"{name}()", text, children=children, key=key, heading=True, opened=running, depth=depth
                )
            )
        rest = deepest - _FRAMES_A_PAGE
        more = VariableRow(
            f"{rest + 1:,} more calls",
            children=partial(self._frames, rest),
            key=_MORE,
            heading=True,
            depth=-1,
        )
        return [*rows, more] if rest >= 0 else rows

    def _variables(self, depth: int) -> list[VariableRow]:
        recording, step = self._recording, self._step
        frame = recording.frame(self._stack[depth])
        their_frames = [self._other.frame(at) for at in self._their_stack[depth : depth + 1]]
        paired = [
            one for one in their_frames if self._other.function(one).name == recording.function(frame).name
        ]
        theirs = self._other.variables(paired[0], self._theirs) if paired else {}
        rows = self._outcome(bool(paired)) if depth == len(self._stack) - 1 else []
        values = recording.variables(frame, self._now)
        before = recording.variables(frame, self._before) if step else {}
        for name, variable in recording.variable_ids(frame).items():
            # Helpers defined on the spot are variables too, and would crowd out the data.
            if name in values and not _is_code(values[name]):
                assigned = recording.last_store(variable, step) != recording.last_store(variable, step - 1)
                row = self._row(name, name, values[name], theirs.get(name), name in theirs, assigned)
                rows.append(replace(row, variable=variable, earlier=before.get(name, ABSENT)))
        return rows

    def _outcome(self, paired: bool) -> list[VariableRow]:
        value, kind = self._recording.outcome(self._now), self._recording.kind(self._step)
        if value is ABSENT:
            return []
        if kind == EXCEPTION:
            return [VariableRow("raises", exception_text(value), value, key="raises", changed=True)]
        name, theirs = "returns" if kind == RETURN else "yields", self._other.outcome(self._theirs)
        row = self._row(name, name, value, theirs, paired and theirs is not ABSENT, True)
        return [replace(row, is_result=True)]

    def _globals(self, mine: Node, theirs: Node) -> list[VariableRow]:
        return [row for row in self._items("", mine, theirs, (), 0) if not _is_code(row.value)]

    def _row(
        self,
        name: str,
        path: str,
        value: Value,
        counterpart: Value,
        compared: bool,
        written: bool,
        ancestors: tuple[int, ...] = (),
    ) -> VariableRow:
        children, alias = None, ""
        if isinstance(value, Node):
            first_name = self._names.setdefault(value.oid, path)
            alias = (
                first_name if first_name != path and (value.kind != TUPLE or value.oid in ancestors) else ""
            )
            if (value.items or value.attributes) and value.oid not in ancestors:
                other = counterpart if compared and isinstance(counterpart, Node) else None
                children = partial(self._items, path, value, other, (*ancestors, value.oid), 0)
        changed = written or self._holds_a_change(value)
        differs = compared and _visibly_differ(value, counterpart)
        return VariableRow(name, "", value, children, name, changed=changed, differs=differs, alias=alias)

    def _items(
        self, path: str, node: Node, other: Node | None, ancestors: tuple[int, ...], start: int
    ) -> list[VariableRow]:
        earlier = self._before.node(node.oid) if node.oid in self._touched else None
        rows = []
        for position in range(start, min(start + _PAGE, len(node.items))):
            key, item = node.keys[position] if node.keys else position, node.items[position]
            has_fields = node.kind != DICT or node.oid == GLOBALS
            name = key if has_fields and isinstance(key, str) else value_text(key, 40)
            indexed = node.kind in (LIST, DICT, TUPLE) and path
            inner = f"{path}[{name}]" if indexed else f"{path}.{name}".lstrip(".")
            written = earlier is not None and not _is_itself(item, _opposite(earlier, key, item))
            theirs = _opposite(other, key, item) if other else ABSENT
            compared = other is not None and (theirs is not ABSENT or node.oid != GLOBALS)
            row = self._row(name, inner, item, theirs, compared, written, ancestors)
            was = _opposite(earlier, key, item) if earlier and written else ABSENT
            if row.changed and not written and isinstance(item, Node):
                was = self._before.node(item.oid)
            rows.append(replace(row, place=(node.oid, position), earlier=was))
        if node.attributes and not start:
            rows[:0] = self._items(path, node.attributes, other.attributes if other else None, ancestors, 0)
        left = len(node.items) - start - _PAGE
        more = partial(self._items, path, node, other, ancestors, start + _PAGE)
        return [*rows, VariableRow(f"{left:,} more", children=more, key=_MORE)] if left > 0 else rows

    def _holds_a_change(self, value: Value) -> bool:
        pending, seen = [value] if self._touched else [], set[int]()
        while pending and len(seen) < _COMPARED_ITEMS:
            node = pending.pop()
            if isinstance(node, Node) and node.oid not in seen:
                if node.oid in self._touched:
                    return True
                seen.add(node.oid)
                pending += _ends(node.items)
        return False


def _value_of(watch: Watch, recording: Recording, step: int) -> Value:
    try:
        return watch.value(recording, step)
    except WatchError:
        return ABSENT


def _is_code(value: Value) -> bool:
    return isinstance(value, Opaque) and value.type_name in ("function", "class", "module")


def _is_itself(value: Value, earlier: Value) -> bool:
    if isinstance(value, Node):
        return isinstance(earlier, Node) and earlier.oid == value.oid
    return same(value, earlier)


def _opposite(holder: Node, key: Value, item: Value) -> Value:
    if holder.kind == SET:
        return next((own for own in holder.items if same(own, item)), ABSENT)
    return holder.get(key)


def _ends(items: Sequence[Value]) -> list[Value]:
    half = _COMPARED_ITEMS // 2
    return list(items) if len(items) <= _COMPARED_ITEMS else [*items[:half], *items[-half:]]


def _visibly_differ(first: Value, second: Value) -> bool:
    """Bounded, so that a step stays quick: of a huge value it compares the size and the two ends."""
    pending, seen = [(first, second)], set[tuple[int, int]]()
    while pending and len(seen) < _COMPARED_ITEMS:
        ours, theirs = pending.pop()
        if not (isinstance(ours, Node) and isinstance(theirs, Node)):
            if not same(ours, theirs):
                return True
        elif (ours.oid, theirs.oid) not in seen:
            checkpoint()
            seen.add((ours.oid, theirs.oid))
            if (ours.kind, len(ours.items)) != (theirs.kind, len(theirs.items)):
                return True
            if ours.kind in (LIST, TUPLE) or (ours.keys and _ends(ours.keys) == _ends(theirs.keys)):
                pending += zip(_ends(ours.items), _ends(theirs.items), strict=True)
            elif len(ours.items) <= _COMPARED_ITEMS and not same(ours, theirs):
                return True
    return False
