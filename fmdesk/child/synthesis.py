"""Looks for an expression to fill one hole in the subject.

The subject is run with the hole's present expression, and the variables in scope are recorded. Terms are
built over those, cheapest first, and each is tried on the bench with no need to compile the subject again.
A right expression mostly agrees with the present one where the checks pass. So after the cheapest terms, only
those that do are tried, which lets the search go ten times further.
"""

import contextlib
import copy
import itertools
import operator
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from .bench import Bench, OutOfTime, allow
from .program import Namespace
from .terms import NUMBER, OTHER, PAIR, ROW, TEXT, TRUTH, Term, Terms, kind_of
from .wire import Message

HOLE = "__hole__"
TEST, KEY, VALUE = "test", "key", "value"
"""What a hole's expression is used as."""

_MOST_SCOPES, _MOST_VISITS = 96, 300
_DEAREST, _MOST_FOUND, _MOST_NEAR = 16, 6, 6
_LEAST_AGREEMENT = {TEST: 0.7, VALUE: 0.25, KEY: 0}
_NEAR_STREAK = 5
_RECORDING_SECONDS = 0.05
_RAISED = object()


class _Scope(NamedTuple):
    variables: dict[str, Any]
    value: Any
    """Of the present expression."""
    passed: bool


def fill(bench: Bench, hole: Message, plan: Message) -> Message:
    """The expressions that pass every probe, and some that nearly do, each with its cost."""
    reply: Message = {"found": [], "near": [], "tried": 0, "skip": hole["skip"], "exhausted": True}
    with contextlib.suppress(Exception, SystemExit, OutOfTime):
        try:
            if scopes := _record(bench, hole):
                _Filling(bench, hole, scopes, plan["screening_seconds"]).search(reply)
        finally:
            allow(0)
    allow(0)
    reply["near"] = [entry[1:] for entry in sorted(reply["near"], key=lambda one: -one[0])[:_MOST_NEAR]]
    return reply


def _loaded(bench: Bench, hole: Message, arguments: str) -> Namespace:
    call = f"{HOLE}({arguments})"
    return bench.load([(at, text.replace(HOLE, call)) for at, text in hole["statements"]])


def _record(bench: Bench, hole: Message) -> list[_Scope]:
    """A sample of the visits to the hole. There are none if a failing probe never comes to it."""
    names = hole["names"]
    namespace = _loaded(bench, hole, f"lambda: [{', '.join(names)}], lambda: ({hole['present']})")
    visits: list[tuple[dict[str, Any], Any]] = []
    wanted: set[int] = set()
    count = 0

    def visit(scope: Any, present: Callable[[], Any]) -> Any:
        nonlocal count
        count += 1
        if count not in wanted:
            return present()
        variables = _copied(_variables(scope, names))
        visits.append((variables, _RAISED))
        value = present()
        visits[-1] = (variables, _copied({"": value})[""])
        return value

    def run(probe: Any, seconds: float) -> bool:
        nonlocal count
        count = 0
        try:
            return bench.passes(namespace, probe, seconds)
        except OutOfTime:
            allow(0)
            return False

    namespace[HOLE] = visit
    runs = []
    for probe in sorted(bench.probes)[:_MOST_SCOPES]:
        passed = run(probe, _RECORDING_SECONDS / 10)
        if not (passed or count):
            return []
        runs += [(probe, passed, min(count, _MOST_VISITS))] * bool(count)
    scopes: list[_Scope] = []
    for done, (probe, passed, visited) in enumerate(sorted(runs, key=lambda one: one[2])):
        # Each probe has an equal share of the room that is left, spread over its visits.
        share = min(visited, max(1, (_MOST_SCOPES - len(scopes)) // (len(runs) - done)))
        wanted = {1 + (step * visited + done % visited) // share for step in range(share)}
        visits.clear()
        run(probe, _RECORDING_SECONDS if passed else _RECORDING_SECONDS / 5)
        scopes += [_Scope(*one, passed) for one in visits]
    return scopes


def _variables(scope: Any, names: Sequence[str]) -> dict[str, Any]:
    """Those of the names that are bound where this function was made."""
    cells = dict(zip(scope.__code__.co_freevars, scope.__closure__ or (), strict=True))
    found = {}
    for name in names:
        with contextlib.suppress(ValueError, KeyError):
            found[name] = cells[name].cell_contents if name in cells else scope.__globals__[name]
    return found


def _copied(variables: dict[str, Any]) -> dict[str, Any]:
    found = {}
    for name, value in variables.items():
        try:
            found[name] = copy.deepcopy(value)
        except Exception:
            found[name] = value
    return found


class _Filling:
    def __init__(self, bench: Bench, hole: Message, scopes: list[_Scope], seconds: float) -> None:
        self._bench, self._hole, self._seconds = bench, hole, seconds
        names = [name for name in hole["names"] if all(name in scope.variables for scope in scopes)]
        self._parameters = ", ".join(names)
        # The scopes of passing probes come first, so that agreement with them is quick to count.
        scopes = sorted(scopes, key=lambda scope: not scope.passed)
        self._rows = [[scope.variables[name] for name in names] for scope in scopes]
        self._namespace = _loaded(bench, hole, self._parameters)
        self._present = [scope.value for scope in scopes]
        truths = hole["use"] == TEST
        self._sound = [bool(one.value) if truths else one.value for one in scopes if one.passed]

    def search(self, reply: Message) -> None:
        """It starts after the `skip` terms of earlier requests, and stops when its time is up."""
        hole, started = self._hole, time.process_time()
        least = _LEAST_AGREEMENT[hole["use"]] * len(self._sound)
        unfiltered, until = started + hole["seconds"] / 2, started + hole["seconds"]
        reply["exhausted"] = False
        # Building one level of terms may take longer than all the time there is.
        allow(2 * hole["seconds"])
        for number, (cost, term) in enumerate(self._terms()):
            now = time.process_time()
            if now > until or len(reply["found"]) >= _MOST_FOUND:
                return
            if number < hole["skip"]:
                continue
            if now < unfiltered:
                reply["skip"] = number + 1
            elif sum(map(operator.eq, self._as_used(term), self._sound)) < least:
                continue
            streak = self._streak(term)
            allow(max(0.001, until + hole["seconds"] - now))
            reply["tried"] += 1
            if streak == len(self._bench.probes):
                reply["found"].append([cost, term.text])
                # Something as cheap may be better, but nothing much dearer.
                until = min(until, now + (now - started) / 2 + 0.01)
            elif streak >= _NEAR_STREAK:
                reply["near"].append([streak - cost, cost, term.text])
        reply["exhausted"] = True

    def _as_used(self, term: Term) -> Iterator[Any]:
        return map(bool, term.values) if self._hole["use"] == TEST else iter(term.values)

    def _streak(self, term: Term) -> int:
        try:
            self._namespace[HOLE] = self._function(term.text)
            return self._bench.streak(self._namespace, self._seconds)
        except (OutOfTime, SyntaxError):
            allow(0)
            return 0

    def _terms(self) -> Iterator[tuple[int, Term]]:
        use = self._hole["use"]
        terms = Terms(self._hole["leaves"], self._evaluate, self._hole["has"])
        present = [value for value in self._present if value is not _RAISED]
        kinds = {kind_of([value]) for value in present} | {kind_of(present)} if present else {NUMBER, OTHER}
        wanted = {TEST: [TRUTH], KEY: [NUMBER, PAIR, TEXT, ROW]}.get(use) or sorted(kinds)
        for cost in range(1, _DEAREST):
            for kind in wanted:
                yield from ((cost, term) for term in terms.of(kind, cost))
            # Anything can be a test, and a variable that may be None can stand for anything.
            for kind in (NUMBER, TEXT, ROW, OTHER) if use == TEST else (OTHER,):
                if cost <= 4 and kind not in wanted:
                    yield from ((cost, term) for term in terms.of(kind, cost))

    def _function(self, text: str) -> Any:
        return eval(f"lambda {self._parameters}: ({text})", self._namespace)

    def _evaluate(self, text: str) -> list[Any]:
        return list(itertools.starmap(self._function(text), self._rows))
