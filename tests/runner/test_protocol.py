"""Values come through a real child as they were, and nothing that a child says raises in the application."""

import contextlib
import math
import random
from collections import deque
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fmdesk.api.inspection import Inspection
from fmdesk.model.errors import FmdeskError
from fmdesk.model.outcome import Argument
from fmdesk.runner.decode import from_python
from fmdesk.runner.pool import Context
from fmdesk.runner.probe import Target
from fmdesk.trace.record import record
from fmdesk.values.nodes import DICT, SET, Node
from tests.fuzz.mutate import mutate
from tests.fuzz.protocol import ACTIONS, conversation, play
from tests.support import make_case

IDENTITY = make_case("def solve(x):\n    return x\n")
hashable = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.builds(lambda bits, low: (1 << bits) + low, st.sampled_from([63, 64, 20_000]), st.integers(-1, 1))
    | st.text(st.characters(exclude_categories=["Cs"]) | st.just("\udc80"))
    | st.binary()
    | st.fractions()
    | st.floats(allow_nan=False)
    | st.decimals(allow_nan=False),
    lambda inner: st.tuples(inner, inner) | st.frozensets(inner, max_size=3),
    max_leaves=3,
)
trees = st.recursive(
    hashable | st.floats() | st.complex_numbers() | st.sets(hashable, max_size=3),
    lambda inner: (
        st.lists(inner)
        | st.tuples(inner)
        | st.builds(deque, st.lists(inner))
        | st.dictionaries(hashable, inner)
    ),
    max_leaves=8,
)


@st.composite
def graphs(draw):
    """Lists that hold trees and each other."""
    lists = [[tree] for tree in draw(st.lists(trees, min_size=1, max_size=4))]
    places = st.integers(0, len(lists) - 1)
    for holder, held in draw(st.lists(st.tuples(places, places), max_size=4)):
        lists[holder].append(draw(st.sampled_from([lists[held], (lists[held],), {0: lists[held]}])))
    return lists


def spelled(value, seen):
    """A Python value or a Node, exactly: with its types, its bits, and which lists are one list."""
    if isinstance(value, Node):
        name, is_set, items = value.type_name, value.kind == SET, value.items
        items = [*value.keys, *items] if value.kind == DICT else items
    elif isinstance(value, list | tuple | deque | set | frozenset | dict):
        name, is_set = type(value).__name__, isinstance(value, set | frozenset)
        items = [*value, *value.values()] if isinstance(value, dict) else value
    else:
        return hex(value) if type(value) is int else ascii(value)
    if name == "list":
        if id(value) in seen:
            return f"list {seen[id(value)]}"
        seen[id(value)] = len(seen)
    parts = [spelled(item, seen) for item in items]
    return f"{name}({', '.join(sorted(parts) if is_set else parts)})"


@settings(max_examples=30)
@given(graphs())
@example([math.nan, -0.0, -math.inf, "\udc80\ud800\0", b"\xff", Fraction(-1, 3), Decimal("-0.10"), -(2**63)])
@example([Decimal("NaN"), 10**5000, complex(-0.0, math.nan), {True: 1.0}, set(), ()])
def test_a_value_survives_a_call_a_snapshot_and_a_recording(pool, value):
    context = Context(pool, seconds=20)
    target = Target(IDENTITY, IDENTITY.versions[0], 1, arguments=(Argument("x", from_python(value)),))
    outcome, state, _ = Inspection(target, "").state(context)
    recorded = record(context, target).snapshot(1)
    copies = [outcome.arguments[0].value, outcome.actual, state.result, recorded.stack[0].variables["x"]]
    assert [spelled(copy, {}) for copy in copies] == [spelled(value, {})] * 4


@pytest.mark.parametrize("kind", ACTIONS)
@settings(max_examples=100)
@given(st.integers(0, 2**32))
def test_a_changed_conversation_raises_only_our_error(kind, seed):
    rng = random.Random(seed)
    children = conversation(kind, number := rng.randrange(1000))
    for _ in range(rng.choice((1, 1, 2, 4))):
        mutate(children, rng)
    with contextlib.suppress(FmdeskError):
        play(kind, number, children)
