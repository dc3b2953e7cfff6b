"""The recorder against a plain tracer that writes out the whole state at each line."""

import gc
import json
import random
import subprocess
import weakref

import pytest
from hypothesis import given, settings

from fmdesk.child.recording.codes import LINE
from fmdesk.values.nodes import TUPLE, Node, Opaque
from tests.trace import reference
from tests.trace.features import FEATURES
from tests.trace.helpers import outcome, recorded, tidy
from tests.trace.programs import programs


@pytest.fixture(scope="module")
def plain_trace(python):
    command = [python, "-S", "-W", "ignore", reference.__file__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def ask(source):
            print(json.dumps(source), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask


def recorded_parts(value):
    if isinstance(value, Node):
        attributes = dict(value.attributes.entries()) if value.attributes else {}
        return value.kind, [] if value.kind == TUPLE else value.keys, value.items, attributes
    return "opaque" if isinstance(value, Opaque) else ascii(value), None, None


def state(recording, step):
    snapshot = recording.snapshot(step)
    stack = list(snapshot.stack)
    scopes = [snapshot.globals, *(frame.variables for frame in stack)]
    return [
        [[frame.function, frame.location.line] for frame in stack],
        reference.outline_state(scopes, recorded_parts),
    ]


def assert_agrees(context, plain_trace, source):
    recording, plain, lines = recorded(context, source), plain_trace(source), source.split("\n")
    steps = [
        step
        for step in range(len(recording))
        if recording.kind(step) == LINE and not lines[recording.line(step) - 1].lstrip().startswith("with ")
    ]
    assert recording.complete
    assert [recording.line(step) for step in steps] == [places[-1][1] for places, _ in plain["steps"]]
    for index in random.Random(0).sample(range(len(steps)), len(steps)):
        assert state(recording, steps[index]) == plain["steps"][index]
    assert reference.outline(outcome(recording), recorded_parts, {}) == plain["result"]


@settings(max_examples=30)
@given(programs)
def test_every_step_of_a_generated_program(each_python, plain_trace, source):
    assert_agrees(each_python, plain_trace, source)


@pytest.mark.parametrize("feature", FEATURES)
def test_every_step_of_a_language_feature(each_python, plain_trace, feature):
    assert_agrees(each_python, plain_trace, tidy(FEATURES[feature]))


def test_a_state_keeps_identity_and_is_freed_without_a_collection(context):
    recording = recorded(context, "def solve():\n    return [[0]] * 100")
    gc.disable()
    try:
        rows = outcome(recording)
        row = weakref.ref(rows.items[0])
        assert row() is rows.items[99]
        del rows
        assert row() is None
    finally:
        gc.enable()
