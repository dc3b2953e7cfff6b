import json
from dataclasses import replace

import pytest

from fmdesk.formats.read import read_case, read_pasted
from fmdesk.verification.verify import problems
from tests.support import archive, make_case, script

WRONG, RIGHT = (script(f"def solve(): return {n}", "check('a', solve(), (1,))") for n in ("(0,)", "(1,)"))


@pytest.mark.parametrize("name", ["FA-87481", "FA-70801", "FA-68296"])
def test_an_original_has_no_problem(context, name):
    assert problems(context, read_case(archive(name)), [1]) == []


def test_swapped_versions_are_both_reported(context):
    assert problems(context, make_case(RIGHT, fixed=WRONG), [1]) == [
        "broken, variant 1: it passes every check, and should fail at least one",
        "fixed, variant 1: the repair fails a",
    ]


@pytest.mark.parametrize(
    ("observation", "reproduces"),
    [
        ({"check": "a", "actual": [0], "expected": [1]}, True),
        ({"check": "a", "actual": [2], "expected": [1]}, False),
        ({"row": "a(0,)(1,)"}, True),
        ({"row": "a[0][1]"}, True),
        ({"row": "a[1][0]"}, False),
    ],
)
def test_a_recorded_tuple_may_have_become_a_list(context, observation, reproduces):
    case = make_case(WRONG)
    version = replace(case.best, recorded={"observations": [observation | {"passed": False}]})
    assert (problems(context, replace(case, versions=(version,)), [1]) == []) == reproduces


@pytest.mark.parametrize(
    ("attempt", "fixed", "found"),
    [
        ("return (2,)", "return (1,)", []),
        ("return (2,)", "return check(1)\ndef check(x): return (x,)", []),
        ("return (2,)", "return -1", ["fixed, variant 1: the repair fails a"]),
        (
            "return (1,)",
            "return (1,)",
            ["attempt, variant 1: it passes every check, and should fail at least one"],
        ),
    ],
)
def test_a_version_that_is_only_solve_is_checked_too(context, attempt, fixed, found):
    record = {"buggy": WRONG, "attempt": f"def solve(): {attempt}", "solution": f"def solve(): {fixed}"}
    assert problems(context, read_pasted(json.dumps(record)), [1]) == found
