"""Rings, however they are written and passed."""

import pytest

from tests.scenes.programs import drawn, of

PRELUDE = """
from collections import deque, namedtuple
from dataclasses import dataclass
from fractions import Fraction
P = namedtuple("P", "x y")
@dataclass
class V:
    a: float
    b: float
"""
OPEN = [[0, 0], [8, 0], [8, 0], [9, 6], [4, 9], [-1, 5]]
HOLE = [[3, 3], [5, 3], [4, 5], [3, 3]]
POINTS = [
    "[x, y]",
    "(x, y)",
    "P(x, y)",
    "V(x, y)",
    "dict(y=y, x=x)",
    "(Fraction(x), Fraction(y))",
    "(x / 1, y / 1)",
]


@pytest.mark.parametrize("ring", [OPEN, OPEN + OPEN[:1]], ids=["open", "closed"])
@pytest.mark.parametrize("point", POINTS)
@pytest.mark.parametrize(("holder", "call"), [("list", "solve({}, 0)"), ("tuple", "solve(e=0.5, a={})")])
def test_points_are_exactly_as_held(context, ring, point, holder, call):
    subject = PRELUDE + "def solve(a, e):\n    return a[:1] + a[2:]"
    picture = drawn(context, subject, call.format(f"{holder}({point} for x, y in {ring})"))
    assert picture.scene == "ring"
    assert of(picture, "input", "points") == [ring]
    assert of(picture, "actual", "points") == [ring[:1] + ring[2:]]


@pytest.mark.parametrize(
    "arguments",
    ["[{0}, {1}]", "{0}, [{1}]", "dict(type='Polygon', coordinates=[{0}, {1}])", "7, [[{0}], [{1}]]"],
)
def test_holes_and_several_rings(context, arguments):
    shell = OPEN + OPEN[:1]
    picture = drawn(context, "def solve(a, b=0):\n    return 12.5", f"solve({arguments.format(shell, HOLE)})")
    assert (picture.scene, of(picture, "input", "points")) == ("ring", [shell, HOLE])


def test_a_ring_that_collapses_shows_what_was_left(context):
    subject = PRELUDE + "def solve(ring):\n    left = deque(ring[:2])\n    return None"
    picture = drawn(context, subject, f"solve({HOLE})")
    assert (picture.banner, of(picture, "working", "points")) == ("collapsed", [HOLE[:2]])


@pytest.mark.parametrize("spelling", ["sum({}, [])", "[p + [7] for p in {}]"], ids=["flat", "with heights"])
def test_closed_rings_in_other_spellings_and_a_point_beside_them(context, spelling):
    shell = OPEN + OPEN[:1]
    picture = drawn(context, "def solve(a, b): return True", f"solve({spelling.format(shell)}, (3, 4))")
    assert (of(picture, "input", "points"), of(picture, "probe", "points")) == ([shell], [[[3, 4]]])


@pytest.mark.parametrize(("spelling", "cut"), [("sum({}, [])", 2), ("[p + [7] for p in {}]", 1)])
def test_a_result_left_open_is_read_as_the_input_is(context, spelling, cut):
    picture = drawn(context, f"def solve(a): return a[:-{cut}]", f"solve({spelling.format(OPEN + OPEN[:1])})")
    assert of(picture, "actual", "points") == [OPEN]
