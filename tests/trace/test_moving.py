"""Moving through one recording, and finding where a value came from."""

import pytest

from fmdesk.trace.navigate import to_change, to_depth, to_line
from fmdesk.trace.origin import item_origin, result_origin, value_origin, variable_origin
from tests.trace.helpers import outcome, recorded, shown, visits

SOURCE = """
    def label(n):
        return 'item %d' % n
    def solve():
        found, same = [], 0
        for n in (3, 1, 2):
            found.append(label(n))
            same = 0
        found.sort()
        answer = found[::-1]
        return answer
"""


@pytest.fixture(scope="module")
def run(context):
    return recorded(context, SOURCE)


def test_over_and_out_in_both_directions(run):
    call, inside, after = visits(run, 6)[0], visits(run, 2)[0], visits(run, 7)[0]
    assert [to_depth(run, call, 1, 0), to_depth(run, inside, 1, 0)] == [after, after]
    assert [to_depth(run, after, -1, 0), to_depth(run, inside, -1, 0)] == [call, call]
    assert to_depth(run, 0, -1, 0) is None


def test_running_to_a_line_in_both_directions(run):
    first, second, third = visits(run, 2)
    lines = [(run.version.entry, line) for line in (2, 10)]
    assert [to_line(run, second, way, lines) for way in (-1, 1)] == [first, third]
    assert to_line(run, first, -1, lines[:1]) is None


def test_the_next_change_is_inside_a_value_and_not_a_store_of_the_same(run):
    start = visits(run, 5)[0]
    ids = run.variable_ids(run.frame(start))
    found = run.snapshot(start).stack[0].variables["found"]
    assert to_change(run, start, 1, ids["found"], [found]) == visits(run, 7)[0]
    assert to_change(run, start, 1, ids["same"], []) is None


def test_an_item_is_followed_through_a_copy_and_a_sort(run):
    steps = [item_origin(run, outcome(run).oid, position, len(run) - 1) for position in range(3)]
    assert [(run.line(step), shown(run, step)["n"]) for step in steps] == [(6, "3"), (6, "2"), (6, "1")]
    assert value_origin(run, "item 2", len(run) - 1) == steps[1]
    assert value_origin(run, "item 9", len(run) - 1) is None


def test_a_variable_and_the_result_lead_to_their_assignments(run):
    last = len(run) - 1
    assert variable_origin(run, run.variable_ids(run.frame(last))["same"], last) == visits(run, 7)[-1]
    assert run.line(result_origin(run, last)) == 9
