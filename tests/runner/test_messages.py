"""What a child sends is bounded in size, depth and time, whatever its bytes."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fmdesk.model import cancellation
from fmdesk.runner import messages
from fmdesk.runner.checks import finished_runs
from fmdesk.runner.pool import Context
from tests.support import make_case, script

TEXT = st.text('[]{},:"\\aé', max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=8) | st.dictionaries(TEXT, inner, max_size=4),
    max_leaves=30,
)


def packed(value):
    return json.dumps(value, separators=(",", ":")).encode()


def in_pieces(body, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(messages, "_PIECE", size)
        return messages.parse(body, lambda: None)


@given(VALUES, st.integers(2, 40))
def test_pieces_give_the_same_value(value, size):
    assert packed(in_pieces(packed(value), size)) == packed(value)


@given(VALUES, st.integers(1, 5))
def test_writing_in_pieces_gives_the_same_text(value, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cancellation, "_BATCH", size)
        assert messages.compact(value).encode() == packed(value)


@given(
    VALUES, st.integers(2, 40), st.integers(0, 200), st.sampled_from([b"", *map(str.encode, '[]{},:"1\\')])
)
def test_pieces_refuse_what_json_refuses(value, size, at, other):
    body = packed(value)
    at %= len(body)
    body = body[:at] + other + body[at + 1 :]
    try:
        expected = json.loads(body)
    except ValueError:
        with pytest.raises(ValueError):
            in_pieces(body, size)
    else:
        assert in_pieces(body, size) == expected


def test_depth_counts_brackets_outside_strings_only():
    deepest = (
        b"[" * messages.MOST_MESSAGE_DEPTH + packed('\\"' + "[" * 99) + b"]" * messages.MOST_MESSAGE_DEPTH
    )
    assert messages.parse(deepest, lambda: None) == json.loads(deepest)
    with pytest.raises(messages.Excessive):
        messages.parse(b'{"a":%b}' % deepest, lambda: None)


def test_a_long_message_gives_way_often():
    turns, value = [], {"nodes": [["list", "list", [n, [n]], []] for n in range(100_000)]}
    assert messages.parse(packed(value), lambda: turns.append(1)) == value
    assert len(turns) > 10


SENDER = """
import gc, os, struct, time
channel = next(one for one in gc.get_objects() if type(one).__name__.endswith('Channel'))
def send(body, size=None):
    with open(channel._outgoing, 'wb', closefd=False) as pipe:
        pipe.write(struct.pack('=I', size or len(body)) + body)
def solve():
    %s
    time.sleep(60)
"""


@pytest.mark.parametrize(
    ("body", "summary"),
    [
        ("send(b'', 1 << 31)", "too large"),
        ("send(b'[' + b'[],' * 6_000_000 + b'0]')", "too large"),
        ("send(b'[' + b'0,' * 11_000_000 + b'0]')", "too large"),
        ("send(b'[' * 100_000 + b']' * 100_000)", "nested too deeply"),
        ("send(b'[' * 100_000)", "unreadable"),
        ("send(b'\\xff')", "unreadable"),
        ('while True: send(b\'{"t":"noise"}\')', "still running"),
        ("send(b'', 1 << 25)\n    while True: os.write(channel._outgoing, b' ')", "still running"),
        (
            "os.write(channel._outgoing + 1, b'File \"a.py\", line %s in f' % (b'9' * 5000)); os._exit(1)",
            "exited with code 1",
        ),
    ],
)
def test_a_hostile_child_costs_its_fixture(pool, body, summary):
    case = make_case(script(SENDER % body, "check('a', solve(), 1)\ncheck('b', 1, 1)"))
    context = Context(pool, 0.4 if summary == "still running" else 20)
    (run,) = finished_runs(context, case, case.versions, [1])
    assert summary in run.outcomes[0].failure.summary and run.outcomes[1].passed
