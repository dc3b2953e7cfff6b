"""The one equality of results: what the case's own `check` accepts."""

import ast
import functools
import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from fmdesk.child.names import nodes_in, parameters
from fmdesk.child.split import CHECK, ENTRY, Split
from fmdesk.model.case import Case
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Outcome, Status
from fmdesk.runner.child import ChildLost
from fmdesk.runner.encode import frozen_value
from fmdesk.runner.messages import compact
from fmdesk.runner.pool import DEFAULT_SECONDS, Context, Priority
from fmdesk.runner.questions import answering
from fmdesk.runner.syntax import split_source
from fmdesk.values.nodes import ABSENT, LIST, OBJECT, SET, TUPLE, Node, Value, same
from fmdesk.values.text import MAX_DEPTH

_MOST_RECONCILED = 20_000
"""Items of a result, past which its small differences are not told from its large ones."""


@dataclass(frozen=True)
class Equality:
    """It runs that `check` in a child, unless that is a plain `==`. Where `check` cannot be asked, as when
    it is only given a truth value, Python's equality decides. A value always equals itself, NaN too."""

    context: Context
    case: Case
    variant: int

    def __call__(self, actual: Value, expected: Value, fixture: int | None = None) -> bool:
        """Two results of `solve`, or with `fixture`, two values that its `check` is given."""
        if actual is expected or actual is ABSENT or expected is ABSENT:
            return actual is expected
        if self.case.project:
            return same(actual, expected)
        if compares_plainly(self.case.versions[0].source) and same(actual, expected):
            return True
        if not needs_check(self.case, actual):
            return False
        values = {"actual": frozen_value(actual), "expected": frozen_value(expected)}
        if compact(values["actual"]) == compact(values["expected"]):
            return True
        context = replace(
            self.context, seconds=max(self.context.seconds, DEFAULT_SECONDS), priority=Priority.INTERACTIVE
        )
        try:
            with answering(context, self.case, self.case.versions[0]) as (child, starting):
                question = {"t": "compare", "variant": self.variant, "fixture": fixture, **values}
                equal = child.ask(question, context.deadline() + starting).get("equal")
        except ChildLost:
            equal = None
        return same(actual, expected) if equal is None else bool(equal)

    def judged(self, outcome: Outcome, expected: Value) -> Outcome:
        """The user's own input. With nothing expected, returning is passing."""
        if outcome.failure:
            return replace(outcome, expected=expected)
        passed = expected is ABSENT or self(outcome.actual, expected)
        return replace(outcome, expected=expected, status=Status.PASSED if passed else Status.FAILED)

    def reconciled(self, outcome: Outcome, fixture: int | None) -> Value:
        """The expected value, made the same as the actual one wherever the check accepts the difference."""
        actual, expected = outcome.actual, outcome.expected
        if actual is ABSENT or expected is ABSENT or same(actual, expected):
            return expected
        if outcome.passed:
            return actual
        gaps: set[float] = set()
        _blended(actual, expected, gaps.add, iter(range(_MOST_RECONCILED)))
        if not gaps or compares_plainly(self.case.versions[0].source):  # That has to parse the script.
            return expected

        def within(gap: float) -> Value:
            return _blended(actual, expected, lambda one: one <= gap, iter(range(_MOST_RECONCILED)))

        with self.context.pool.reusing():
            ordered = sorted(gaps)
            accepted = bisect_left(ordered, True, key=lambda gap: not self(within(gap), expected, fixture))
        return within(ordered[accepted - 1]) if accepted else expected


def _blended(
    actual: Value, expected: Value, takes: Callable[[float], object], room: Iterator[int], depth: int = 0
) -> Value:
    """`expected`, with the number from `actual` wherever two floats differ by a gap that it `takes`."""
    if next(room, None) is None or depth > MAX_DEPTH:
        return expected
    if isinstance(actual, Node) and isinstance(expected, Node) and expected.kind != SET:
        in_order = expected.kind in (LIST, TUPLE)
        ours = (
            [*actual.items, *[ABSENT] * len(expected.items)] if in_order else map(actual.get, expected.keys)
        )
        items = [
            _blended(one, two, takes, room, depth + 1) for one, two in zip(ours, expected.items, strict=False)
        ]
        return Node(expected.oid, expected.kind, expected.type_name).fill(items, expected.keys)
    if (
        isinstance(actual, int | float)
        and isinstance(expected, int | float)
        and float in (type(actual), type(expected))
    ):
        gap = (
            abs(actual - expected) / max(1, abs(expected))
            if abs(actual) < 1e300 > abs(expected)
            else math.inf
        )
        return actual if 0 < gap < math.inf and takes(gap) else expected
    return expected


def needs_check(case: Case, result: Value) -> bool:
    """Whether the case may take it for a value that is not the same. An instance may have its own `==`."""
    source = case.versions[0].source
    return not case.project and (
        not compares_plainly(source) or ("class" in source and _holds_instance(result))
    )


def _holds_instance(value: Value) -> bool:
    nodes = [value] if isinstance(value, Node) else []
    seen = set(nodes)
    for node in nodes:
        if node.kind == OBJECT:
            return True
        found = {item for item in node.items if type(item) is Node} - seen
        seen |= found
        nodes += found
    return False


@functools.lru_cache(maxsize=16)
def compares_plainly(source: str) -> bool:
    try:
        return has_plain_check(split_source(source, "the script"))
    except InputError:
        return True


def has_plain_check(script: Split) -> bool:
    """Whether `check` is handed what `solve` returns, and only stores it and compares it with `==`."""
    harness = [part.node for part in script.harness]
    check = next((one for one in harness if isinstance(one, ast.FunctionDef) and one.name == CHECK), None)
    if check is None or check.decorator_list or len(names := parameters(check.args)) != 3:
        return False
    inside = nodes_in(check)
    tests = [node for node in inside if type(node) is ast.Compare]
    if len(tests) != 1 or ast.unparse(tests[0]) not in (
        f"{names[1]} == {names[2]}",
        f"{names[2]} == {names[1]}",
    ):
        return False
    stored = [one for node in inside if type(node) is ast.Dict for one in node.values]
    stored += [node.value for node in inside if type(node) is ast.keyword]
    uses = [node for node in inside if type(node) is ast.Name and node.id in names[1:]]
    calls = [
        node
        for statement in harness
        for node in nodes_in(statement)
        if type(node) is ast.Call and getattr(node.func, "id", "") == CHECK
    ]
    return sum(use not in stored for use in uses) == 2 and all(
        len(call.args) == 3 and getattr(getattr(call.args[1], "func", None), "id", "") == ENTRY
        for call in calls
    )
