import pytest
from hypothesis import given
from hypothesis import strategies as st

from fmdesk.diff.values import marked_text
from fmdesk.runner.decode import from_python

values = st.recursive(
    st.none() | st.integers(0, 3) | st.sampled_from(["a", "b", 1.0, True]),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.tuples(inner, inner)
        | st.sets(st.integers(0, 3))
        | st.dictionaries(st.sampled_from("ab"), inner)
    ),
    max_leaves=8,
)


def marks(value, other):
    return [piece.text for piece in marked_text(from_python(value), [from_python(other)]) if piece.differs]


@pytest.mark.parametrize(
    ("value", "other", "wanted"),
    [
        ([1, 2, 3], [1, 5, 3], ["2"]),
        ([1, 9, 2, 3], [1, 2, 3], ["9"]),
        ([1, 2], [1, 2, 3], ["]"]),
        ([[0, 0], [1, 1], [1, 1]], [[0, 0], [1, 1]], ["[1, 1]"]),
        ((1, 2), [1, 2], ["(", ")"]),
        ({1, 2}, {2, 3}, ["1"]),
        ({"a": 1, "b": 2}, {"b": 3, "a": 1}, ["2"]),
        ({1: "x", 2: "y"}, {1.0: "x", 2: "z"}, ["'y'"]),
        ([0.1 + 0.2], [0.3], ["0.30000000000000004"]),
        ([float("nan")], [float("nan")], []),
        ([*range(5000), 1], [*range(5000), 2], ["1"]),
        ("word " * 2000 + "left", "word " * 2000 + "right", ["left"]),
        (None, [1], ["None"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_only_what_differs_is_marked(value, other, wanted):
    assert marks(value, other) == wanted


def test_a_difference_after_long_equal_parts_is_not_cut_off():
    rows = [list(range(900))] * 5
    assert marks([*rows, 1], [*rows, 2]) == ["1"]


def test_cycles_end():
    one, two = [1], [2]
    one.append(one)
    two.append(two)
    assert marks(one, two)[0] == "1"


@given(values, values)
def test_something_is_marked_exactly_when_values_differ(value, other):
    assert bool(marks(value, other)) == (value != other)


@pytest.mark.parametrize(
    ("value", "shown"),
    [([2, 3], "<[>2, 3]"), ([1, 3], "[1<, >3]"), ([1, 2], "[1, 2<]>")],
)
def test_a_missing_item_is_marked_where_it_belongs(value, shown):
    pieces = marked_text(from_python(value), [from_python([1, 2, 3])])
    assert "".join(f"<{text}>" if differs else text for text, differs in pieces) == shown
