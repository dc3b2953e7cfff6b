import pytest

from fmdesk.model.case import Version
from fmdesk.repair.answer import answer_script
from fmdesk.runner.checks import finished_runs, runs_until_lost
from fmdesk.runner.fixture_table import fixture_table, table_runs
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


LOOPING = make_case(
    script(
        "def solve(x):\n    return x", f"for one in [{', '.join(EXPECTED)}]:\n    check(N, solve([]), one)"
    )
)


def both_ways(context, case, text):
    """The candidate, after checking that it gets the same verdicts in bulk as from the script's harness."""
    version = Version.script("mine", answer_script(case, text, "mine"), candidate=True)
    short, whole = (
        [(run.variant, one.label, one.status) for run in runs for one in run.outcomes]
        for runs in (
            runs_until_lost(context, case, [version])["mine"],
            finished_runs(context, case, [version], case.variants),
        )
    )
    assert short == whole != []
    return version


@pytest.mark.parametrize("case", [CASE, LOOPING], ids=["written out", "in a loop"])
@pytest.mark.parametrize("result", PLAIN + ODD)
def test_the_verdicts_are_those_of_the_scripts_own_check(context, case, result):
    text = f"import collections, sys\nfrom fractions import Fraction\ndef solve(x):\n    return {result}"
    version = both_ways(context, case, text)
    needs_harness = result in ODD or (case is LOOPING and "append" in result)
    assert bool(table_runs(context, case, version, fixture_table(context, case))) != needs_harness


@pytest.mark.parametrize("body", ["x.append(N)\n    return x", "return [N]", "return x"])
def test_a_candidate_sees_the_variant_and_the_harness_sees_its_changes(context, body):
    checks = "x = [2]\ncheck('a', solve(x), x)\ncheck('b', solve(x), [N])"
    case = make_case(script("def solve(x):\n    return x", checks))
    assert len(fixture_table(context, case).rows) == 5
    both_ways(context, case, f"def solve(x):\n    {body}")


@pytest.mark.parametrize(
    "checks",
    [
        "check('a', sorted(solve([1])), [1])",
        "check('a', solve(x := 1), 1)",
        "check('a', solve(solve(1)), 1)",
        "x = solve(1)\ncheck('a', solve(x), 1)",
        "check('a', solve(1), 1)\ncheck('b', solve(observations[0]['actual']), 1)",
        "f = lambda: observations[0]['actual']\ncheck('a', solve(1), 1)\ncheck('b', solve(f()), 1)",
        "try:\n    check('a', solve(1), 1)\nexcept ValueError:\n    check('b', solve(2), 2)",
        "x = [1]\ncheck('a', solve(x), [1])\nx.append(2)\ncheck('b', solve([]), [])",
        "check('a', solve(bytearray(1)), 1)",
        "check('a', solve(1), float('nan'))",
        "check('a', solve(len), 1)",
        "check('a', solve(1), 1)\ncheck('b', solve(1), 1 / 0)",
    ],
)
def test_any_other_harness_is_run(context, checks):
    assert fixture_table(context, case_of(checks)) is None


@pytest.mark.parametrize("result", ["[x, 1]", "[1, x]", "[x, 1.0]", "[x, True]", "(x, 1)", "[x]", "1 / 0"])
def test_any_other_check_passes_only_the_repairs_own_results_unasked(context, result):
    checks = "for n in (2, 3):\n    check(n, repr(sorted(solve(n * N))), repr([1, n * N]))"
    broken, fixed = (script(f"def solve(x):\n    return {one}", checks) for one in ("[]", "[x, 1]"))
    case = make_case(broken, fixed=fixed)
    version = both_ways(context, case, f"def solve(x):\n    return {result}")
    assert bool(table_runs(context, case, version, fixture_table(context, case))) == (result == "[x, 1]")
    for other in (broken, fixed.replace("(2, 3)", "(2,)")):
        assert fixture_table(context, make_case(broken, fixed=other)) is None
