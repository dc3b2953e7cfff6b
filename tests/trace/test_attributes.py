"""An instance of a subclass of a built-in type shows its attributes, which have no say in equality."""

from fmdesk.model.outcome import Argument
from fmdesk.runner import decode, encode
from fmdesk.runner.probe import Target, final_state
from fmdesk.values.nodes import same
from fmdesk.values.text import value_text
from tests.trace.helpers import outcome, recorded, target

SOURCE = """
class Stack(list):
    made = 0
class Pair(tuple):
    pass
class Seen(set):
    __slots__ = ("name",)
def solve(given=None):
    if given is not None:
        return given.limit
    stack, pair, seen = Stack([1]), Pair([2]), Seen()
    stack.limit, pair.owner, seen.name = 3, stack, "x"
    Stack.made += 1
    return [stack, pair, seen]
"""
TEXT = "[Stack([1], limit=3), Pair((2,), owner=Stack([1], limit=3)), Seen(name='x')]"


def test_recordings_and_snapshots_show_them(context):
    snapshot, _ = final_state(context, target(SOURCE))
    assert value_text(snapshot.result) == value_text(outcome(recorded(context, SOURCE))) == TEXT
    assert snapshot.globals["Stack.made"] == 1
    assert same(snapshot.result, decode.from_python([[1], (2,), set()]))


def test_a_stored_input_keeps_them(context):
    plain = target(SOURCE)
    stack = final_state(context, plain)[0].result.items[0]
    call = decode.call(encode.frozen_call((Argument("given", stack),)))
    assert final_state(context, Target(plain.case, plain.version, 1, arguments=call))[1].result == 3
