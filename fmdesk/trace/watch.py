"""Watch expressions: their value at any step of a recording, and the steps at which they turn true."""

import ast
from bisect import bisect_right
from collections.abc import Iterator

from fmdesk.child.recording.codes import UNBOUND
from fmdesk.model.cancellation import cancellable, checkpoint
from fmdesk.trace.expressions import EvaluationError as WatchError
from fmdesk.trace.expressions import TooMuchWork, Undefined, evaluate, require_supported
from fmdesk.trace.heap import GLOBALS, Moment
from fmdesk.trace.recording import Recording
from fmdesk.trace.replay import Replay
from fmdesk.values.nodes import ABSENT, Value

__all__ = ["Watch", "WatchError"]

LONGEST_WATCH = 2000
_FIRST_STRETCH = 256


class Watch:
    """A name is looked for in the running call, then among the globals, and then in the callers."""

    def __init__(self, text: str) -> None:
        """Raises WatchError for text that could have a value at no step."""
        self.text = " ".join(text.strip().splitlines())
        if not self.text:
            raise WatchError("Type an expression, such as len(points) > 3")
        if len(self.text) > LONGEST_WATCH:
            raise WatchError(f"A watch may be at most {LONGEST_WATCH:,} characters long")
        try:
            self._tree = ast.parse(self.text, mode="eval").body
            require_supported(self._tree)
        except (SyntaxError, ValueError) as error:
            why = getattr(error, "msg", error)
            hint = ". To compare, write ==" if self.text.count("=") == 1 and " = " in self.text else ""
            raise WatchError(f"This is not a Python expression: {why}{hint}") from None
        except (RecursionError, MemoryError):
            raise WatchError("This expression is nested too deeply") from None
        self._names = {node.id for node in ast.walk(self._tree) if isinstance(node, ast.Name)}

    def value(self, recording: Recording, step: int, frame_at: int | None = None) -> Value:
        """Raises WatchError. `frame_at` is the step of another call on the stack, to look from there."""
        run = recording.runs[step if frame_at is None else frame_at]
        return evaluate(self._tree, _Reach(_Places(recording, self._names), run, recording.moment(step)))

    def until(self, recording: Recording, step: int, direction: int) -> int | None:
        """The nearest step that way at which it is true, and was not at the step before.

        Raises WatchError if it fails wherever its names are defined, or takes too much work at a step.
        """
        search = _Search(self._tree, _Places(recording, self._names))
        if direction > 0:
            found = next(search.turns(step + 1, len(recording)), None)
        else:
            # Changes can only be replayed forwards, so ever longer stretches are tried.
            found, length = None, _FIRST_STRETCH
            while found is None and step > 0:
                start = max(0, step - length)
                found, step, length = max(search.turns(start, step), default=None), start, 2 * length
        if search.failure and not search.had_a_value:
            raise search.failure
        return found


class _Places:
    """Which variables some names stand for, in each run."""

    def __init__(self, recording: Recording, names: set[str]) -> None:
        self.recording, self._names = recording, names
        self._has_them = [not names.isdisjoint(one.variables + one.free) for one in recording.functions]
        self._ever_global = recording.heap.slots(GLOBALS, len(recording))[1]
        self._hides_a_global = any(name in self._ever_global for name in names)
        self._nearest: dict[int, int] = {-1: -1}
        self._variables: dict[int, dict[str, int]] = {}

    def ever_exists(self, name: str) -> bool:
        return name in self._ever_global or any(name in one.variables for one in self.recording.functions)

    def nearest(self, run: int) -> int:
        """This run, or else its nearest caller, if it has any of the names. Otherwise -1."""
        recording, passed = self.recording, []
        while run not in self._nearest:
            if self._has_them[recording.frame_functions[recording.run_frames[run]]]:
                self._nearest[run] = run
            else:
                passed.append(run)
                run = self.caller(run)
        self._nearest.update(dict.fromkeys(passed, self._nearest[run]))
        return self._nearest[run]

    def meaning(self, run: int) -> tuple[int, bool]:
        """The same for two runs in which each name stands for the same thing."""
        nearest = self.nearest(run)
        return nearest, nearest == run and self._hides_a_global

    def caller(self, run: int) -> int:
        step = self.recording.run_callers[run]
        return -1 if step < 0 or self.recording.runs[step] >= run else self.recording.runs[step]

    def variable(self, run: int, name: str) -> int | None:
        if run not in self._variables:
            self._variables[run] = self.recording.variable_ids(self.recording.run_frames[run])
        return self._variables[run].get(name)

    def borrowed(self, run: int, name: str) -> int | None:
        """The variable of that name in the nearest caller that has one."""
        while (run := self.nearest(self.caller(run))) >= 0:
            if (variable := self.variable(run, name)) is not None:
                return variable
        return None


class _Reach:
    """The names at one step. It notes the variables that are read."""

    def __init__(self, places: _Places, run: int, moment: Moment) -> None:
        self._places, self._run, self._moment = places, run, moment
        self.read: set[int] = set()

    def __call__(self, name: str) -> Value:
        places, moment = self._places, self._moment
        variable = places.variable(self._run, name)
        if variable is None:
            value = moment.node(GLOBALS).get(name)
            if value is not ABSENT or (variable := places.borrowed(self._run, name)) is None:
                return value
        self.read.add(variable)
        frozen = places.recording.frozen(variable, moment.step)
        return ABSENT if frozen == UNBOUND else moment.value(frozen)


class _Search:
    """Looks only at steps where something that was read changes, or a name changes its meaning."""

    def __init__(self, tree: ast.expr, places: _Places) -> None:
        self._tree, self._places, self._recording = tree, places, places.recording
        self.failure: WatchError | None = None
        self.had_a_value = False

    def turns(self, start: int, end: int) -> Iterator[int]:
        replay, step, was_true = Replay(self._recording.heap), max(0, start - 1), False
        while step < end:
            checkpoint()
            moment = replay.moment(step)
            reach = _Reach(self._places, self._recording.runs[step], moment)
            is_true = self._is_true(reach)
            if is_true and not was_true and step >= start:
                yield step
            was_true = is_true
            step = self._next_scope(step, self._next_change(step, end, reach.read, replay.read))

    def _is_true(self, reach: _Reach) -> bool:
        try:
            is_true = evaluate(self._tree, reach, truth=True)
        except TooMuchWork:
            raise
        except Undefined as error:
            if not self._places.ever_exists(error.name):
                self.failure = WatchError(f"{error.name} is not defined at any step")
            return False
        except WatchError as error:
            self.failure = error
            return False
        self.had_a_value = True
        return bool(is_true)

    def _next_change(self, step: int, end: int, variables: set[int], nodes: set[int]) -> int:
        recording = self._recording
        for variable in variables:
            stores = recording.stores_of(variable)
            if (at := bisect_right(stores, step, key=recording.store_steps.__getitem__)) < len(stores):
                end = min(end, recording.store_steps[stores[at]])
        for history in filter(None, map(recording.heap.histories.get, nodes)):
            if (at := bisect_right(history.steps, step)) < len(history.steps):
                end = min(end, history.steps[at])
        return end

    def _next_scope(self, step: int, end: int) -> int:
        """The next step at which a name may mean another variable, or else `end`."""
        places, runs = self._places, self._recording.runs
        run = runs[step]
        for other in cancellable(range(step + 1, end)):
            if runs[other] != run:
                if places.meaning(runs[other]) != places.meaning(run):
                    return other
                run = runs[other]
        return end
