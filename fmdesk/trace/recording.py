"""One recorded run, and its state at any step. That depends on the step alone, never on earlier seeks."""

import itertools
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, overload

from fmdesk.child.recording.codes import EXCEPTION, KINDS, OUTCOME_SLOT, RESET, RETURN, UNBOUND, YIELD
from fmdesk.child.wire import Message
from fmdesk.model.case import Location, Version
from fmdesk.model.outcome import Frame, Snapshot
from fmdesk.trace.heap import Heap, Moment
from fmdesk.trace.pages import Function, Site, columns, require, require_below, require_codes, tables
from fmdesk.values.nodes import ABSENT, Value

KIND_NAMES = ("line", "call", "resume", "return", "yield", "exception")
MOST_VARIABLES = 32_000_000
"""Of all frames together."""

_CHANGES_BETWEEN_PAUSES = 1 << 11


class Recording:
    """A frame is one call's variables. A run is one stay of a frame on the stack: a generator has many."""

    def __init__(self, version: Version) -> None:
        self.version = version
        self.complete = False
        self.ending = ""
        """Why it stops, if not because `solve` returned."""
        self.sites: list[Site] = []
        self.functions: list[Function] = []
        self._frame_sizes: list[int] = []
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

    def add(self, chunk: Message, pause: Callable[[], None] = lambda: None) -> None:
        """Call it inside `Child.distrusted`. If it raises, the recording is of no more use."""
        steps, runs, frames, stores, changes, births = columns(chunk)
        if "sites" in chunk:
            sites, functions = tables(chunk, self.version)
            require(sites[: len(self.sites)] == self.sites)
            require(functions[: len(self.functions)] == self.functions)
            self.sites, self.functions = sites, functions
            self._frame_sizes = [len(function.variables) for function in functions]
        self.codes.extend(steps[::2])
        self.runs.extend(steps[1::2])
        self._add_frames(frames)
        self.run_frames.extend(runs[::2])
        self.run_callers.extend(runs[1::2])
        for caller in runs[1::2]:
            self.run_depths.append(self.run_depths[self.runs[caller]] + 1 if caller >= 0 else 0)
        self._add_stores(stores, chunk["stored"])
        self.heap.pages.add_texts(chunk.get("texts", ()))
        self.heap.add_nodes(chunk["pages"], births)
        self._require_in_range(steps, runs, stores, changes, births)
        changed = chunk["changed"]
        require(type(changed) is list and 2 * len(changed) == len(changes))
        for start in range(0, len(changed) // 2, _CHANGES_BETWEEN_PAUSES):
            pause()
            end = start + _CHANGES_BETWEEN_PAUSES
            self.heap.add_changes(changes[4 * start : 4 * end], changed[2 * start : 2 * end])

    def kind(self, step: int) -> int:
        return self.codes[step] % KINDS

    def site(self, step: int) -> Site:
        return self.sites[self.codes[step] // KINDS]

    def line(self, step: int) -> int:
        return self.site(step).line

    def location(self, step: int) -> Location:
        site = self.site(step)
        return Location(site.file, site.line)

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
        stack = [(self.frame(at), self.location(at)) for at in self.stack(step)]
        final = self.complete and step == len(self) - 1
        shown = moment.globals()
        result = self.outcome(moment) if self.kind(step) == RETURN and len(stack) == 1 else ABSENT
        running = dict(stack)
        finished = [
            (frame, Location(self.sites[self.function(frame).site].file, 0))
            for frame in self._helpers_before(step)
            if frame not in running
        ]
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

    def _require_in_range(self, *added: "array[int]") -> None:
        """A write may first show at the step that is yet to come."""
        steps, runs, stores, changes, births = added
        count = len(self)
        require_codes(steps[::2], len(self.sites))
        require_below(steps[1::2], len(self.run_frames))
        require_below(runs[::2], len(self.frame_bases))
        require(not runs or min(runs[1::2]) >= -1)
        require_below(stores[::3] + changes[::4], count + 1)
        require_below(stores[1::3] + changes[1::4] + births[1::2], max(count, 1))
        require_below(changes[2::4], self.heap.pages.count)
        require_below(changes[3::4], RESET + 1)

    def _add_frames(self, rows: "array[int]") -> None:
        require_below(rows[::3], len(self.functions))
        sizes = map(self._frame_sizes.__getitem__, rows[::3])
        *bases, variables = itertools.accumulate(sizes, initial=len(self._first_store))
        require(bases == rows[2::3].tolist() and variables <= MOST_VARIABLES)
        for frame, function in enumerate(rows[::3], len(self.frame_functions)):
            self._frames_of[function].append(frame)
        self.frame_functions.extend(rows[::3])
        self.frame_outers.extend(rows[1::3])
        self.frame_bases.extend(rows[2::3])
        self._first_store.extend(array("i", [-1]) * (variables - len(self._first_store)))

    def _add_stores(self, rows: "array[int]", values: list[Any]) -> None:
        require(type(values) is list and 3 * len(values) == len(rows))
        require_below(rows[2::3], len(self._first_store))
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

    def __init__(self, recording: Recording, moment: Moment, places: list[tuple[int, Location]]) -> None:
        self._recording, self._moment, self._places = recording, moment, places
        self._built: dict[tuple[int, Location], Frame] = {}

    def __len__(self) -> int:
        return len(self._places)

    @overload
    def __getitem__(self, index: int) -> Frame: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Frame]: ...
    def __getitem__(self, index: int | slice) -> Frame | Sequence[Frame]:
        if isinstance(index, slice):
            return _Frames(self._recording, self._moment, self._places[index])
        frame, location = place = self._places[index]
        if place not in self._built:
            variables = self._recording.variables(frame, self._moment)
            self._built[place] = Frame(self._recording.function(frame).name, location, variables)
        return self._built[place]
