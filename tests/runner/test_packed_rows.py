"""Long lists of numeric rows cross between processes in blocks, and their rows become nodes on demand."""

import pytest

from fmdesk.child.thaw import Thawer
from fmdesk.runner.decode import from_python
from fmdesk.runner.encode import frozen_value
from fmdesk.values.nodes import Rows, same
from fmdesk.values.plain import to_json


def ring(count=100):
    return [[at, at * 0.5] for at in range(count)]


def sent_back(value):
    frozen = frozen_value(value)
    return Thawer(frozen["nodes"], {}, {}).thaw(frozen["value"])


def test_no_node_is_made_to_compare_or_send_a_ring():
    one, other = from_python(ring()), from_python(ring())
    assert same(one, other)
    assert sent_back(one) == ring()
    assert isinstance(one.items, Rows)
    assert not one.items.block.made
    assert to_json(one) == ring()


def test_rings_differ_by_a_number_and_by_the_type_of_their_rows():
    assert not same(from_python(ring()), from_python([*ring(99), [0, 0]]))
    assert not same(from_python(ring()), from_python(list(map(tuple, ring()))))


@pytest.mark.parametrize("lone_first", [True, False])
def test_a_row_that_is_held_twice_stays_one_object(lone_first):
    rows = ring()
    whole = {"all": rows, "again": [*rows[::-1], [7, 7]], "mixed": [*rows, "end"], "one": rows[5]}
    given = dict(reversed(whole.items())) if lone_first else whole
    value = from_python(given)
    assert value.get("one") is value.get("all").items[5] is value.get("mixed").items[5]
    back = sent_back(value)
    assert back == given
    assert back["one"] is back["all"][5] is back["again"][94] is back["mixed"][5]


@pytest.mark.parametrize("first", [0, float("nan")])
def test_a_huge_integer_is_not_packed(first):
    value = from_python([[first, 1], *ring(), [1, 10**5000]])
    assert sent_back(value)[-1] == [1, 10**5000]
