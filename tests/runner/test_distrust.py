"""Children that break the protocol on purpose, and honest ones whose values are out of all proportion."""

import itertools
import math
import textwrap
from decimal import Decimal
from fractions import Fraction

import pytest

from fmdesk.diff.values import marked_text
from fmdesk.model.case import Version
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Status
from fmdesk.repair.challenge import challenge
from fmdesk.runner import checks, driver
from fmdesk.runner.decode import from_python
from fmdesk.runner.pool import Context
from fmdesk.runner.probe import Target
from fmdesk.scenes.catalogue import SCENES, draw_scene
from fmdesk.scenes.evidence import Evidence
from fmdesk.session.variables import Variables
from fmdesk.trace.heap import GLOBALS
from fmdesk.trace.record import record
from fmdesk.values.nodes import Opaque, same
from fmdesk.values.plain import strict_json, to_json
from fmdesk.values.text import value_text
from tests.fuzz.programs import CASES
from tests.fuzz.protocol import Player, conversation, play
from tests.support import make_case, script
from tests.trace.helpers import compared, outcome, recorded

BEGIN, DRIVING, END = {"t": "begin"}, {"t": "driving"}, {"t": "end", "failure": None}
CHECK = {"t": "check", "label": "a", "passed": True, "failure": None}
CASE = CASES[0]


def heard(messages, seconds=20):
    context = Context(Player([messages]), seconds=seconds)
    (run,) = checks.finished_runs(context, CASE, CASE.versions[:1], [1])
    return run


def holding(value, *nodes):
    return CHECK | {"values": {"actual": value}, "nodes": list(nodes)}


@pytest.mark.parametrize(
    "message",
    [
        CHECK | {"label": ["a"]},
        CHECK | {"failure": {"summary": 1, "traceback": ""}},
        holding([1], ["list", "list", [], []]),
        holding([0], ["dict", "dict", [1], [1, 2]]),
        holding(["decimal", "snan"]),
        holding(["fraction", "1", "0"]),
    ],
)
def test_a_malformed_check_is_a_crash(message):
    assert heard([BEGIN, message, END]).failure.status is Status.CRASHED


@pytest.mark.parametrize(
    ("row", "written"), [(["dict", "dict", [5], []], {"0": 5}), (["set", "set", [5], ["a"]], "{5}")]
)
def test_a_node_with_keys_that_do_not_suit_it_can_be_written(row, written):
    assert to_json(heard([BEGIN, holding([0], row), END]).outcomes[0].actual) == written


@pytest.mark.parametrize(
    "message",
    [BEGIN, DRIVING, {"t": "batch", "messages": []}, {"t": "watched"}, {"t": "output", "text": "x" * 1000}],
)
def test_no_message_keeps_a_run_open(message):
    assert heard(itertools.repeat(message), seconds=0.1).failure.status.costs_the_child


def test_a_run_holds_only_so_much(monkeypatch):
    monkeypatch.setattr(driver, "MOST_RUN_BYTES", 1 << 20)
    run = heard(itertools.chain([BEGIN, DRIVING], itertools.repeat(holding("x" * 300_000))))
    assert len(run.outcomes) == 4
    assert "MB of data" in run.failure.summary


def replayed(column, place, number):
    messages = conversation("recording", 0)[0]
    next(message for message in reversed(messages) if message.get(column))[column][place] = number
    return record(Context(Player([messages])), Target(CASE, CASE.versions[0], 1))


@pytest.mark.parametrize(
    ("column", "place", "number"),
    [("steps", 0, 10**6), ("steps", -1, 99), ("frames", 2, 2**30), ("stores", 1, 10**6), ("changes", 2, -1)],
)
def test_a_recording_with_an_index_out_of_range_is_dropped(column, place, number):
    recording = replayed(column, place, number)
    assert not recording
    assert "unreadable" in recording.ending


@pytest.mark.parametrize("row", [7, ["dict", "dict", [1], []], ["list", "list", [[], [999], ["int", 1]], []]])
def test_a_malformed_page_reads_as_unreadable(row):
    children = conversation("recording", 0)
    rows = next(message for message in children[0] if "end" in message)["pages"][-1][1]
    rows[max(place for place, one in enumerate(rows) if one[0] == "list")] = row
    recording = record(Context(Player(children)), Target(CASE, CASE.versions[0], 1))
    assert recording.complete
    assert "<unreadable>" in value_text(outcome(recording))
    play("recording", 0, children)


def test_a_flood_of_steps_is_cut_at_the_limit():
    messages = conversation("recording", 0)[0]
    start = next(place for place, message in enumerate(messages) if "sites" in message)
    more = messages[start] | {name: [] for name in ("runs", "frames", "births", "pages")}
    flood = itertools.chain(messages[: start + 1], itertools.repeat(more))
    recording = record(Context(Player([flood]), seconds=1), Target(CASE, CASE.versions[0], 1), steps=50)
    assert len(recording) == 51
    assert "limit" in recording.ending


def test_a_candidate_cannot_end_the_script_before_a_check_that_it_would_fail(context):
    case = make_case(script("def solve(x): yield x", "for x in (1, 2): check(str(x), list(solve(x)), [1])"))
    cheat = Version.script(
        "mine", "def solve(x):\n    if x == 2: raise SystemExit(0)\n    yield 1\n", candidate=True
    )
    assert checks.finished_runs(context, case, [cheat], [1])[0].score == "1 / 2"


def doubled(leaf):
    for _ in range(200):
        leaf = [leaf, leaf]
    return leaf


def ring(length):
    links = [[] for _ in range(length)]
    for link, following in zip(links, [*links[1:], links[0]], strict=True):
        link.append(following)
    return links[0]


class Holder:
    def __init__(self, held):
        self.held = held


def test_a_value_that_doubles_at_each_level_is_compared_marked_and_written():
    one, two = from_python(doubled(1)), from_python(doubled(2))
    assert same(one, from_python(doubled(1)))
    assert not same(one, two)
    assert any(piece.differs for piece in marked_text(one, [two]))
    assert len(strict_json(to_json(one))) < 5_000_000


def test_cycles_of_different_lengths_are_compared_in_linear_time():
    assert same(from_python(ring(20_000)), from_python(ring(20_001)))


def test_members_of_a_set_that_share_a_vast_value_are_lined_up():
    def members(last):
        vast = [[[0] * 1000] * 1000] * 999 + [last]
        return from_python({Holder(vast) for _ in range(100)})

    assert same(members(1), members(1))
    assert not same(members(1), members(2))


def test_one_long_row_many_times_over_is_marked_and_drawn():
    one, two = (from_python([[0] * 3000 + [last]] * 3000) for last in (1, 2))
    assert {piece.text for piece in marked_text(one, [two]) if piece.differs} == {"1"}
    assert all(draw_scene(name, Evidence((), one, two)).shapes for name in SCENES)


def test_one_long_string_many_times_over_is_not_written_each_time():
    assert sum(len(row[0]) for row in to_json(from_python([["x" * 1_000_000]] * 10_000))) < 100_000_000


@pytest.mark.parametrize(
    "number", [1 << 300_000, Fraction(1, 1 << 300_000), Decimal("1e999999999")], ids=type
)
def test_a_number_too_large_to_compute_with_is_still_shown_and_compared(number):
    assert isinstance(from_python(number), Opaque)
    assert same(from_python(number), from_python(number))
    assert not same(
        from_python(number), from_python(number.copy_negate() if type(number) is Decimal else -number)
    )


def test_a_long_integer_shows_its_first_digits():
    assert value_text(-(12345678901 * 10**9000), 10) == "-12345678…"


def test_a_field_that_is_not_a_name_is_shown():
    holder = Holder(1)
    vars(holder)[10**5000] = 2
    assert value_text(from_python(holder)).endswith("…=2)")


def test_a_global_that_is_not_a_name_is_shown():
    messages = conversation("recording", 0)[0]
    rows = next(message for message in messages if message.get("pages"))["pages"][0][1]
    rows[GLOBALS] = ["dict", "dict", [2], [["int", hex(10**5000)]]]
    recording = record(Context(Player([messages])), Target(CASE, CASE.versions[0], 1))
    shown = Variables(recording, 0, recording, 0).rows()[-1].children()
    assert (shown[0].name[:4], shown[0].value) == ("1000", 2)


def test_a_deep_tuple_is_recorded_as_a_key(context):
    source = """
        def solve():
            key, twin, table = (), (), {}
            for _ in range(600):
                key, twin = (key,), (twin,)
            table[key] = 1
            table[twin] = 2
            return table
    """
    assert list(outcome(recorded(context, source)).items) == [2]


def test_recorded_cycles_of_different_lengths_are_compared(context):
    source = """
        def solve():
            links = [[] for _ in range(3000)]
            return [link.append(links[i - 1]) for i, link in enumerate(links)] and links[0]
    """
    source = textwrap.dedent(source)
    assert compared(context, source, source.replace("3000", "3001")).first.name == "links"


def test_no_input_is_made_from_a_fixture_that_is_vast_as_a_tree(context):
    case = make_case(script("def solve(x): return 1", "check('a', solve([[0] * 2000] * 2000), 2)"))
    with pytest.raises(InputError, match="too large"):
        list(challenge(context, case, case.versions * 2))


@pytest.mark.parametrize("odd", [-math.inf, math.inf, Decimal("-0.5"), 10**400], ids=lambda odd: str(odd)[:5])
def test_inputs_are_made_from_odd_numbers(context, odd):
    harness = f"from decimal import Decimal\ninf = 1e999\ncheck('a', solve([{odd!r}, 1, 2.5, 3]), 2)"
    harness += "\ncheck('b', solve([2, 1]), 2)"
    case = make_case(
        script("def solve(x): return 0", harness), script("def solve(x): return len(x) > 5", harness)
    )
    *_, found = challenge(context, case, case.versions, seconds=30)
    assert len(found.call[0].value.items) == 6
