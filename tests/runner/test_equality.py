"""`run`, `why`, `challenge`, grouping and the pictures all go by the case's own check."""

from collections import OrderedDict, deque

import pytest

import fmdesk
from fmdesk.api.inspection import inspect_fixture
from fmdesk.runner.decode import from_python
from fmdesk.values.nodes import same
from fmdesk.values.text import value_text
from tests.support import CHECK, make_case, script

CLOSE = "len(actual) == len(expected) and all(abs(a - e) < 1e-6 for a, e in zip(actual, expected))"
CALL = "check(str(x), solve(x), [x, 0.5])"
# A comparison, a call, what a candidate returns, and whether that is as good as [x, 0.5].
CHECKS = {
    "exact": ("actual == expected", CALL, "[x, 0.5 + 1e-12]", False),
    "a tolerance inside a list": (CLOSE, CALL, "[x, 0.5 + 1e-12]", True),
    "past the tolerance": (CLOSE, CALL, "[x, 0.501]", False),
    "any order": ("sorted(actual) == sorted(expected)", CALL, "[0.5, x]", True),
    "sorted by the script": (
        "actual == expected",
        "check(str(x), sorted(solve(x)), [0.5, x])",
        "[0.5, x]",
        True,
    ),
    "types too": ("repr(actual) == repr(expected)", CALL, "[x * 1.0, 0.5]", False),
    "types do not count": ("actual == expected", CALL, "[x * 1.0, 0.5]", True),
    "only a truth value": (
        "actual == expected",
        "check(str(x), solve(x) == [x, 0.5], True)",
        "[x, 0.7]",
        False,
    ),
}


def case_of(comparison, call, *results):
    check = CHECK.replace("actual == expected", comparison)
    broken, fixed = (
        script(f"def solve(x):\n    return {one}", f"for x in (1, 2, 3): {call}", check) for one in results
    )
    return make_case(broken, fixed=fixed)


@pytest.mark.parametrize("name", CHECKS)
def test_every_command_gives_one_verdict(tmp_path, name):
    comparison, call, result, is_right = CHECKS[name]
    (mine := tmp_path / "mine.py").write_text(f"def solve(x):\n    return {result}\n")
    case, given = case_of(comparison, call, "[9, 9]", "[x, 0.5]"), {"with_": mine, "timeout": 20}
    sides = {"left": "fixed", "right": "mine", **given}
    on_fixtures, on_input = (fmdesk.run(case, input=one, **given) for one in (None, [7]))
    verdicts = {
        "run": on_fixtures.runs[-1].passed,
        "run --input": on_input.runs[-1].passed,
        "grouping": on_fixtures.to_json()["same_results"] == [["fixed", "mine"]],
        "grouping on an input": on_input.to_json()["same_results"] == [["fixed", "mine"]],
        "why": not fmdesk.why(case, **sides).to_json()["diverges"],
        "challenge": not fmdesk.challenge(case, seconds=0.5, **sides).found,
    }
    assert verdicts == dict.fromkeys(verdicts, is_right)


@pytest.mark.parametrize(
    ("result", "marked_against"),
    [("[x + 1e-9, 0.5]", "[1.000000001, 0.5]"), ("[x + 1e-9, 0.7]", "[1.000000001, 0.5]")],
)
def test_a_picture_marks_only_what_the_check_rejects(context, result, marked_against):
    case = case_of(CLOSE, CALL, result, "[x, 0.5]")
    (side,) = inspect_fixture(context, case, case.versions[:1], 1, 0)
    assert value_text(side.state(context).expected) == marked_against


def test_a_function_that_works_in_place_is_judged_by_its_arguments():
    harness = "for xs in ([2, 1], [3, 1, 2]):\n    solve(xs)\n    check('a', xs, sorted(xs))"
    broken, fixed = (script(f"def solve(xs): xs.{how}()", harness) for how in ("reverse", "sort"))
    assert fmdesk.challenge(make_case(broken, fixed=fixed), seconds=20).found


def test_two_versions_that_never_return_do_not_agree():
    case = case_of("actual == expected", CALL, "1 / 0", "undefined")
    with pytest.raises(fmdesk.FmdeskError, match=r"neither version returned.*ZeroDivisionError.*NameError"):
        fmdesk.challenge(case, seconds=20)


FORWARDS, BACKWARDS = [("a", 1), ("b", 2)], [("b", 2), ("a", 1)]


@pytest.mark.parametrize("left", [OrderedDict(FORWARDS), dict(FORWARDS), deque([1]), [1], [deque([1])]])
@pytest.mark.parametrize("right", [OrderedDict(FORWARDS), OrderedDict(BACKWARDS), deque([1]), [[1]]])
def test_inert_values_are_equal_as_pythons_are(left, right):
    assert same(from_python(left), from_python(right)) == (left == right)
