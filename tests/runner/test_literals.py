import pytest

from fmdesk.model.case import Version
from fmdesk.repair.answer import answer_script
from fmdesk.runner.checks import finished_runs, runs_until_lost
from fmdesk.runner.literals import literal_fixtures, literal_run
from fmdesk.runner.programs import host
from tests.support import make_case, script

EXPECTED = [
    "1",
    "1.0",
    "2 * 3 - 5",
    "True",
    "None",
    "'1'",
    "b'1'",
    "[1]",
    "(1,)",
    "[]",
    "{1, 2}",
    "{1: 2, 'a': [0]}",
    "[(0.0,)]",
]
PLAIN = ["1", "False", "float('nan')", "[True]", "(1.0,)", "frozenset([2.0, True])", "{'a': [-0.0], 1.0: 2}"]
PLAIN += ["[[0]]", "Fraction(1)", "1 / 0", "x.append(1) or x", "print('1')", "sys.exit(0)"]
ODD = ["iter([1])", "collections.deque([1])", "type('L', (list,), {'__eq__': lambda *_: True})()", "len"]


def case_of(checks):
    return make_case(script("def solve(x):\n    return x", checks).replace("N = 1\n", ""))


CASE = case_of("\n".join(f"check({at}, solve([]), {one})" for at, one in enumerate(EXPECTED)))


@pytest.mark.parametrize("result", PLAIN + ODD)
def test_the_verdicts_are_those_of_the_scripts_own_check(context, result):
    text = f"import collections, sys\nfrom fractions import Fraction\ndef solve(x):\n    return {result}"
    version = Version.script("mine", answer_script(CASE, text, "mine"), candidate=True)
    short, whole = (
        runs_until_lost(context, CASE, [version])["mine"],
        finished_runs(context, CASE, [version], [1]),
    )
    assert [one.status for one in short[0].outcomes] == [one.status for one in whole[0].outcomes]
    assert bool(literal_run(context, CASE, version, literal_fixtures(host(CASE).split))) == (result in PLAIN)


@pytest.mark.parametrize(
    "checks",
    [
        "check('a', sorted(solve([1])), [1])",
        "x = [1]\ncheck('a', solve(x), x)",
        "for _ in 'ab':\n    check('a', solve(1), 1)",
        "check('a', solve(1), 1)\nraise SystemExit\ncheck('b', solve(1), 2)",
    ],
)
def test_any_other_harness_is_run(checks):
    assert literal_fixtures(host(case_of(checks)).split) == []
