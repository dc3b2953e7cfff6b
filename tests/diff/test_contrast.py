"""Two values are cut so that the part which differs shows."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fmdesk.diff.values import contrast
from fmdesk.runner.decode import from_python
from fmdesk.values.nodes import same

TABLE = {f"key {i}": i for i in range(50)}


@pytest.mark.parametrize(
    ("first", "second", "parts"),
    [
        ([1, 2], [1, 3], ("[1, 2]", "[1, 3]")),
        ("word " * 50 + "14 days.", "word " * 50 + "30 days.", ("14 days.'", "30 days.'")),
        ("x" * 200_000 + "a" + "y" * 99, "x" * 200_000 + "b" + "y" * 99, ("xay", "xby")),
        (list(range(100)), [*range(70), -5, *range(71, 100)], ("[…, 70, 71", "[…, -5, 71")),
        (list(range(100)), list(range(101)), ("[…]", "[…, 100]")),
        (TABLE, dict(reversed(TABLE.items())) | {"key 30": None}, ("'key 30': 30", "'key 30': None")),
        (TABLE, TABLE | {"new": 1}, ("{…}", "'new': 1")),
        ([[0] * 50, [*[0] * 50, 1]], [[0] * 50, [*[0] * 50, 2]], ("[…, […, 1]]", "[…, […, 2]]")),
        (10**80 + 1, 10**80 + 2, ("001", "002")),
    ],
    ids=range(9),
)
def test_the_part_that_differs_shows(first, second, parts):
    for text, part in zip(contrast(from_python(first), from_python(second), 40), parts, strict=True):
        assert part in text and len(text) <= 40


values = st.recursive(
    st.integers() | st.text("ab'\n", max_size=40),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text("abc"), inner),
)


@given(values, values, values, st.integers(12, 60))
def test_unequal_values_never_look_alike(shared, first, second, limit):
    pair = [from_python([shared, {"k": [shared, one]}]) for one in (first, second)]
    texts = contrast(*pair, limit)
    assert max(map(len, texts)) <= limit
    assert texts[0] != texts[1] or same(*pair)
