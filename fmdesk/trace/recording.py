"""One recorded run, and its state at any step. That depends on the step alone, never on earlier seeks."""

import binascii
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, overload

from fmdesk.child.recording.codes import EXCEPTION, KINDS, OUTCOME_SLOT, RETURN, UNBOUND, YIELD
from fmdesk.child.wire import Message
from fmdesk.model.snapshot import Frame, Snapshot
from fmdesk.model.values import ABSENT, Value
from fmdesk.trace.heap import Heap, Moment

KIND_NAMES = ("line", "call", "resume", "return", "yield", "exception")
GLOBALS = 0
"""The node that holds the subject's globals."""


class Site(NamedTuple):
    line: int
    column: int
    kind: int
    parent: int
    block: int
    """Which block of the parent it is in. The body is 1."""
    body_end: int


class Function(NamedTuple):
    name: str
    site: int
    variables: list[str]
    free: list[str]


class Recording:
    """A frame is one call's variables. A run is one stay of a frame on the stack: a generator has many."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.complete = False
        self.ending = ""
        """Why it stops, if not because `solve` returned."""
        self.sites: list[Site] = []
        self.functions: list[Function] = []
        self.heap = Heap()
        self.codes, self.runs = array("i"), array("i")
        self.run_frames, self.run_callers, self.run_depths = array("i"), array("i"), array("i")
        self.frame_functions, self.frame_outers, self.frame_bases = array("i"), array("i"), array("i")
        self.store_steps, self.store_authors, self.store_variables = array("i"), array("i"), array("i")
        self.stored: list[Any] = []
        # Most variables are written once, so only the others get a list of their writes.
        self._first_store = array("i")
        self._later_stores: dict[int, array[int]] = {}
        self._frames_of: dict[int, array[int]] = defaultdict(lambda: array("i"))

    def __len__(self) -> int:
        return len(self.codes)

    def add(self, chunk: Message) -> None:
        steps, runs, frames, stores, changes, births = (
            array("i", binascii.a2b_base64(chunk[name]))
            for name in ("steps", "runs", "frames", "stores", "changes", "births")
        )
        if "sites" in chunk:
            self.sites = [Site(*map(int, row)) for row in chunk["sites"]]
            self.functions = [Function(*row) for row in chunk["functions"]]
        self.codes.extend(steps[::2])
        self.runs.extend(steps[1::2])
        self._add_frames(frames)
        self.run_frames.extend(runs[::2])
        self.run_callers.extend(runs[1::2])
        for caller in runs[1::2]:
            self.run_depths.append(self.run_depths[self.runs[caller]] + 1 if caller >= 0 else 0)
        self._add_stores(stores, chunk["stored"])
        self.heap.add_nodes(chunk["pages"], births)
        self.heap.add_changes(changes, chunk["changed"])

    def kind(self, step: int) -> int:
        return self.codes[step] % KINDS

    def site(self, step: int) -> Site:
        return self.sites[self.codes[step] // KINDS]

    def line(self, step: int) -> int:
        return self.site(step).line

    def depth(self, step: int) -> int:
        return self.run_depths[self.runs[step]]

    def frame(self, step: int) -> int:
        return self.run_frames[self.runs[step]]

    def function(self, frame: int) -> Function:
        return self.functions[self.frame_functions[frame]]

    def stack(self, step: int) -> list[int]:
        """The step that each running call is at, outermost first."""
        steps = [step]
        while 0 <= (caller := self.run_callers[self.runs[steps[-1]]]) < steps[-1]:
            steps.append(caller)
        return steps[::-1]

    def variable_ids(self, frame: int) -> dict[str, int]:
        """A frame's own variables, then those of its closure."""
        function = self.function(frame)
        ids = {name: self.frame_bases[frame] + slot for slot, name in enumerate(function.variables) if name}
        wanted = set(function.free)
        while wanted and 0 <= self.frame_outers[frame] < frame:
            frame = self.frame_outers[frame]
            for slot, name in enumerate(self.function(frame).variables):
                if name in wanted:
                    wanted.remove(name)
                    ids[name] = self.frame_bases[frame] + slot
        return ids

    def owner(self, variable: int) -> tuple[int, str]:
        """A variable's frame and name."""
        frame = bisect_right(self.frame_bases, variable) - 1
        return frame, self.function(frame).variables[variable - self.frame_bases[frame]]

    def stores_of(self, variable: int) -> Sequence[int]:
        first = self._first_store[variable]
        return self._later_stores.get(variable) or ([first] if first >= 0 else [])

    def last_store(self, variable: int, step: int) -> int | None:
        stores = self.stores_of(variable)
        count = bisect_right(stores, step, key=self.store_steps.__getitem__)
        return stores[count - 1] if count else None

    def frozen(self, variable: int, step: int) -> Any:
        store = self.last_store(variable, step)
        return UNBOUND if store is None else self.stored[store]

    def moment(self, step: int) -> Moment:
        return Moment(self.heap, step)

    def variables(self, frame: int, moment: Moment) -> dict[str, Value]:
        frozen = {
            name: self.frozen(variable, moment.step) for name, variable in self.variable_ids(frame).items()
        }
        return {name: moment.value(value) for name, value in frozen.items() if value != UNBOUND}

    def outcome(self, moment: Moment) -> Value:
        """What this step returns, yields or raises."""
        if self.kind(moment.step) not in (RETURN, YIELD, EXCEPTION):
            return ABSENT
        return moment.value(
            self.frozen(self.frame_bases[self.frame(moment.step)] + OUTCOME_SLOT, moment.step)
        )

    def snapshot(self, step: int) -> Snapshot:
        moment = self.moment(step)
        stack = [(self.frame(at), self.line(at)) for at in self.stack(step)]
        final = self.complete and step == len(self) - 1
        shown = {str(name): value for name, value in moment.node(GLOBALS).entries()}
        result = self.outcome(moment) if self.kind(step) == RETURN and len(stack) == 1 else ABSENT
        running = dict(stack)
        finished = [(frame, 0) for frame in self._helpers_before(step) if frame not in running]
        return Snapshot(_Frames(self, moment, stack), _Frames(self, moment, finished), shown, result, final)

    def _helpers_before(self, step: int) -> Iterator[int]:
        """The first and the latest frame of each function, since the outermost running call began."""
        outermost = self.frame(self.stack(step)[0])
        stores = bisect_right(self.store_steps, step)
        newest = max(
            self.frame(step),
            self.owner(max(self.store_variables[max(0, stores - 64) : stores], default=0))[0],
        )
        for frames in self._frames_of.values():
            first, end = bisect_left(frames, outermost), bisect_right(frames, newest)
            if first < end:
                yield from dict.fromkeys((frames[first], frames[end - 1]))

    def _add_frames(self, rows: "array[int]") -> None:
        for frame, function in enumerate(rows[::3], len(self.frame_functions)):
            self._frames_of[function].append(frame)
        self.frame_functions.extend(rows[::3])
        self.frame_outers.extend(rows[1::3])
        self.frame_bases.extend(rows[2::3])
        if rows:
            variables = rows[-1] + len(self.functions[rows[-3]].variables)
            self._first_store.extend(array("i", [-1]) * (variables - len(self._first_store)))

    def _add_stores(self, rows: "array[int]", values: list[Any]) -> None:
        first, later = self._first_store, self._later_stores
        for position, variable in enumerate(rows[2::3], len(self.stored)):
            if first[variable] < 0:
                first[variable] = position
            elif variable in later:
                later[variable].append(position)
            else:
                later[variable] = array("i", (first[variable], position))
        self.store_steps.extend(rows[::3])
        self.store_authors.extend(rows[1::3])
        self.store_variables.extend(rows[2::3])
        self.stored += values


class _Frames(Sequence[Frame]):
    """Built one at a time, since a stack can be a thousand deep."""

    def __init__(self, recording: Recording, moment: Moment, places: list[tuple[int, int]]) -> None:
        self._recording, self._moment, self._places = recording, moment, places

    def __len__(self) -> int:
        return len(self._places)

    @overload
    def __getitem__(self, index: int) -> Frame: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Frame]: ...
    def __getitem__(self, index: int | slice) -> Frame | Sequence[Frame]:
        if isinstance(index, slice):
            return _Frames(self._recording, self._moment, self._places[index])
        frame, line = self._places[index]
        return Frame(
            self._recording.function(frame).name, line, self._recording.variables(frame, self._moment)
        )
