import json
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fmdesk.runner.decode import from_python
from fmdesk.values.nodes import same
from fmdesk.values.plain import strict_json, to_json
from fmdesk.values.text import value_text

documents = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


def through_json(value):
    return json.loads(strict_json(to_json(from_python(value))), parse_constant=pytest.fail)


@given(documents)
def test_plain_values_keep_their_text_and_their_json(value):
    assert value_text(from_python(value)) == repr(value)
    assert through_json(value) == value


@pytest.mark.parametrize("value", [(1,), (), set(), {1}, frozenset({1}), Fraction(1, 3), b"a", 1j, range(2)])
def test_text_is_pythons(value):
    assert value_text(from_python(value)) == repr(value)


def test_a_huge_integer_keeps_every_digit():
    assert value_text(from_python(10**5000 + 1)) == through_json(10**5000 + 1) == "1" + "0" * 4999 + "1"


def test_what_json_lacks_becomes_text():
    value = [float("nan"), -float("inf"), {2, 1}, {1: 0, "1": 0}, (1,)]
    assert through_json(value) == ["nan", "-inf", "{1, 2}", "{1: 0, '1': 0}", [1]]
    assert strict_json({"a": [float("inf")]}) == '{"a": ["inf"]}'


def test_cycles_and_deep_nesting_end():
    loop, deep = [], []
    loop.append(loop)
    for _ in range(10_000):
        deep = [deep]
    assert value_text(from_python(loop)) == "[[...]]"
    for value in (loop, deep):
        assert same(from_python(value), from_python(value))
        assert "..." in str(through_json(value))


@pytest.mark.parametrize(
    ("one", "other"),
    [([1], (1,)), ([1], [1.0]), ({1, "a"}, {"a", 1}), ({1: 2, 3: 4}, {3: 4, 1: 2}), ({1: 2}, {1: 3})],
)
def test_sameness_is_pythons_equality(one, other):
    assert same(from_python(one), from_python(other)) == (one == other)
