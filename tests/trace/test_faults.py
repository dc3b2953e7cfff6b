"""Faults that other tracers are known for."""

import math
import random

from fmdesk.child.recording.codes import EXCEPTION, RETURN
from fmdesk.trace.recording import KIND_NAMES
from fmdesk.values.text import value_text
from tests.trace.features import FEATURES
from tests.trace.helpers import compared, outcome, recorded, sentences, shown, visits


def events(recording):
    return [f"{KIND_NAMES[recording.kind(step)]} {recording.line(step)}" for step in range(len(recording))]


def test_a_resumed_generator_keeps_its_variables(each_python):
    source = """
        def pair(x):
            yield x
            yield x + 1
        def solve():
            it = pair(5)
            next(it)
            return next(it)
    """
    recording = recorded(each_python, source)
    assert events(recording)[2:] == [
        *("line 6", "call 1", "line 2", "yield 2"),
        *("line 7", "resume 2", "line 3", "yield 3", "return 7"),
    ]
    (resumed,) = visits(recording, 3)
    assert shown(recording, resumed) == {"x": "5"}
    assert [recording.line(step) for step in recording.stack(resumed)] == [7, 3]


def test_a_call_in_a_comprehension_is_the_same_on_every_python(each_python):
    recording = recorded(
        each_python, "def f(x):\n    return x\ndef solve():\n    return [f(i) for i in (7, 8)]"
    )
    assert events(recording) == ["call 3", "line 4", *("call 1", "line 2", "return 2") * 2, "return 4"]
    assert [(recording.depth(step), shown(recording, step)["x"]) for step in visits(recording, 2)] == [
        (1, "7"),
        (1, "8"),
    ]


def test_a_closure_shows_the_call_that_made_it(each_python):
    recording = recorded(each_python, FEATURES["closures"])
    assert [shown(recording, step)["start"] for step in visits(recording, 6)] == ["1", "11", "2", "101"]


def test_the_state_does_not_depend_on_the_order_of_scrubbing(context):
    source = (
        "def solve():\n    xs = []\n    for i in range(1500):\n        xs.insert(0, i)\n        del xs[4:]"
    )
    recording = recorded(context, source)
    steps = range(0, len(recording), 37)
    forwards = {step: shown(recording, step) for step in steps}
    assert {step: shown(recording, step) for step in random.Random(0).sample(steps, len(steps))} == forwards
    assert shown(recording)["xs"] == "[1499, 1498, 1497, 1496]"


def test_steps_are_kept_past_the_limit(each_python):
    recording = recorded(each_python, "def solve():\n    n = 0\n    while True:\n        n += 1", steps=5001)
    assert (len(recording), recording.complete) == (5001, False)
    assert recording.ending == "It was still running at the limit of 5,001 steps"
    assert shown(recording) == {"n": "2499"}


def test_numbers_are_exact(each_python):
    source = """
        def solve():
            big, near, nan, low = 10**5000 + 1, 0.1 + 0.2, float('nan'), -2**63
            return {nan: -0.0, big: float('inf')}
    """
    recording = recorded(each_python, source)
    found = recording.snapshot(len(recording) - 1).stack[0].variables
    assert (found["big"], found["near"], found["low"]) == (10**5000 + 1, 0.1 + 0.2, -(2**63))
    assert math.isnan(found["nan"])
    assert list(map(value_text, outcome(recording).items)) == ["-0.0", "inf"]


def test_close_floats_differ_and_nan_does_not(context):
    source = "def solve():\n    nan = float('nan')\n    x = {}"
    assert sentences(compared(context, source.format("0.3"), source.format("0.1 + 0.2"))) == [
        "Line 3: x becomes 0.3 in old and 0.30000000000000004 in new."
    ]


def test_looking_runs_none_of_the_programs_methods(each_python):
    source = """
        from collections import OrderedDict
        ran = []
        def trap(name, result):
            def method(*args):
                ran.append(name)
                return result
            return method
        NAMES = '__repr__ __str__ __eq__ __getattr__ __getattribute__ __len__ __bool__ __iter__'.split()
        TRAPS = {name: trap(name, None) for name in NAMES} | {'__hash__': trap('__hash__', 1)}
        Meta = type('Meta', (type,), {name: TRAPS[name] for name in ('__repr__', '__eq__', '__hash__')})
        def keep(x):
            return x
        def solve():
            for base in (object, list, dict, set, tuple, int, str, Exception):
                thing = Meta('Thing', (base,), TRAPS)()
                thing.me = thing
                box = [thing, (thing,), {1: thing}]
                box.append(keep(thing))
                box.reverse()
                box[0] = thing
                box += [thing]
                OrderedDict(a=thing).move_to_end('a')
            looked = list(ran)
            keyed, members, ordered = {}, set(), OrderedDict()
            thing = type('Key', (), TRAPS)()
            keyed[thing] = 1
            keyed[thing] = 2
            members.add(thing)
            members.remove(thing)
            return looked, ran
    """
    assert value_text(outcome(recorded(each_python, source))) == f"([], {['__hash__'] * 4})"


def test_recording_goes_on_after_a_recursion_error(each_python):
    source = """
        def down(n):
            return down(n + 1)
        def solve():
            try:
                down(0)
            except RecursionError:
                after = 'caught'
            return after
    """
    recording = recorded(each_python, source)
    assert shown(recording) == {"after": "'caught'"}
    assert 990 < max(recording.run_depths) < 1010
    assert (recording.ending, recording.depth(len(recording) - 1)) == ("", 0)


def test_a_return_through_finally_is_a_return(each_python):
    recording = recorded(each_python, "def solve():\n    try:\n        return 1\n    finally:\n        x = 2")
    assert [recording.kind(step) for step in range(len(recording))].count(EXCEPTION) == 0
    assert (recording.kind(len(recording) - 1), outcome(recording)) == (RETURN, 1)


def test_an_append_to_a_long_list_is_noticed(context):
    source = "def solve():\n    xs = [0] * 5000\n    xs.append({})"
    assert sentences(compared(context, source.format(1), source.format(2))) == [
        "Line 3: xs[5000] becomes 1 in old and 2 in new."
    ]


def test_an_endless_print_loop_ends_at_the_limit(context):
    recording = recorded(context, "def solve():\n    while True:\n        print('x' * 1000)", steps=20_000)
    assert (len(recording), recording.line(19_999)) == (20_000, 2)


def test_a_change_of_indentation_is_a_difference(context):
    source = "def solve():\n    n = 0\n    for i in range(2):\n        pass\n{}n += 1\n    return n"
    comparison = compared(context, source.format(" " * 8), source.format(" " * 4))
    assert comparison.alignment.recordings[0].line(comparison.first.steps[0]) == 5
    assert sentences(comparison)[-1] == "Line 6: old returns 2 and new returns 1."
