from dataclasses import replace

import pytest

from fmdesk.formats.read import read_case
from fmdesk.model.cancellation import Cancellation, Cancelled
from fmdesk.model.case import Version
from fmdesk.model.errors import InputError
from fmdesk.repair.suggest import suggest
from fmdesk.runner.checks import finished_runs
from tests.support import archive, make_case, script


def case_of(subject, fixtures, **more):
    harness = (
        f"fixtures = {fixtures!r}\nfor args, expected in fixtures: check(str(args), solve(*args), expected)"
    )
    return make_case(script(subject, harness), **more)


def search(context, case, seconds=60):
    *_, result = suggest(context, case, seconds)
    return result


def added(repair):
    return [line[1:] for line in repair.diff.split("\n")[2:] if line.startswith("+")]


@pytest.mark.parametrize(
    ("name", "first", "claim"),
    [
        ("FA-87481", "len(n['objs']) > cap and", "passes 40 checks (40 distinct inputs)"),
        ("FA-68296", "        if not en:", "passes 40 checks (32 distinct inputs)"),
        ("FA-70801", "    while changed:", "passes 40 checks (14 distinct inputs)"),
    ],
)
def test_the_originals(context, name, first, claim):
    case = read_case(archive(name))
    result = search(context, case)
    (line,) = added(result.repairs[0])
    assert first in line
    assert result.claim == claim
    for repair in result.repairs:
        version = Version.script("found", repair.source, candidate=True)
        assert all(run.passed for run in finished_runs(context, case, [version], case.variants))


BUGS = {
    "comparison": (
        "def solve(a):\n    return a<3  # é, kept",
        [([3], True), ([4], False), ([2], True)],
        "a<=3  # é, kept",
    ),
    "operator": ("def solve(a, b):\n    return a - b", [([5, 2], 7), ([1, 8], 9)], "a + b"),
    "swapped": (
        "def solve(a, b):\n    return divmod(b, a)",
        [([7, 2], (3, 1)), ([9, 5], (1, 4))],
        "divmod(a, b)",
    ),
    "brackets": ("def solve(a):\n    return a * a", [([2], 6), ([5], 30), ([7], 56)], "(a + 1)"),
    "variable": ("def solve(a, b):\n    c = a + b\n    return a * 2", [([1, 2], 6), ([4, 7], 22)], "c * 2"),
    "abs": ("def solve(a, b):\n    return a - b", [([1, 5], 4), ([9, 2], 7), ([-1, 4], 5)], "abs(a - b)"),
    "constant": ("STEP = 3\ndef solve(a):\n    return a * STEP", [([1], 4), ([3], 12)], "STEP = 4"),
    "loop": (
        "def solve(n):\n    if n > 9:\n        n //= 10\n    return n",
        [([4], 4), ([512], 5), ([7001], 7)],
        "while n > 9",
    ),
    "guard": (
        "def solve(xs):\n    return xs[0] > 0",
        [([[]], True), ([[1]], True), ([[-1]], False)],
        "not xs or",
    ),
    "endless": (
        "def solve(n):\n    while n > 0:\n        n += 2\n    return n",
        [([4], 0), ([5], -1)],
        "n -= 2",
    ),
    "rounding mode": (
        "from decimal import Decimal\ndef solve(a):\n    return str(Decimal(a).quantize(1))",
        [(["2.5"], "3"), (["2.4"], "2"), (["0.5"], "1"), (["-0.5"], "-1")],
        "ROUND_HALF_UP",
    ),
    "another word of the input": (
        "def solve(xs):\n    return [x == 'go' for x in xs]",
        [([["go", "wait", "halt", "off"] * 4], [True, False, True, False] * 4)],
        "x in ('go', 'halt')",
    ),
    "a copy": (
        "def solve(g):\n    h = g\n    h[0][0] = 9\n    return g, h",
        [([[[1], [2]]], ([[1], [2]], [[9], [2]]))],
        "[row[:] for row in g]",
    ),
    "a field": (
        "def solve(a):\n    return a['cap'], a['n'] * 3",
        [([{"cap": cap, "n": n}], (cap, min(cap, 3 * n))) for cap, n in ((5, 1), (7, 4), (20, 6), (10, 9))],
        "min(a['n'] * 3, a['cap'])",
    ),
    "two edits": (
        "def solve(a, b):\n    if a > 0:\n        return a - b\n    return a + b + 1",
        [([5, 2], 10), ([3, 7], 21), ([-4, 9], 5), ([-1, 20], 19)],
        "a * b",
    ),
}


@pytest.mark.parametrize("bug", BUGS)
def test_kinds_of_edit(context, bug):
    subject, fixtures, wanted = BUGS[bug]
    result = search(context, case_of(subject, fixtures))
    assert wanted in "\n".join(added(result.repairs[0]))


def test_a_slow_fixture_is_run_only_for_edits_that_pass_the_quick_ones(context):
    subject = "def solve(n):\n    return 1 if n < 2 else solve(n - 1) + solve(n - 2)"
    repair = search(context, case_of(subject, [([29], 514229), ([0], 0), ([1], 1), ([6], 8)])).repairs[0]
    assert "return n if n < 2" in repair.source


def test_a_statement_can_be_dropped(context):
    subject = "def solve(xs):\n    xs.reverse()\n    return xs"
    repair = search(context, case_of(subject, [([[2, 3, 1]], [2, 3, 1])])).repairs[0]
    assert "reverse" not in repair.source


def test_neither_the_harness_nor_the_repair_is_a_source_of_edits(context):
    fixtures = [([1], "north"), ([2], "salt")]
    fixed = case_of("def solve(a):\n    return {1: 'north', 2: 'salt'}[a]", fixtures).versions[0].source
    result = search(context, case_of("def solve(a):\n    return a", fixtures, fixed=fixed), seconds=2)
    assert result.tried > 10
    assert not result.repairs


def test_a_case_that_passes_is_refused(context):
    with pytest.raises(InputError, match="nothing to repair"):
        search(context, case_of("def solve(a): return a", [([1], 1)]))


def test_it_can_be_cancelled(context):
    context = replace(context, cancel=Cancellation())
    updates = suggest(context, case_of("def solve(a):\n    return a", [([1], "north")]), 600)
    next(updates)
    context.cancel.set()
    with pytest.raises(Cancelled):
        list(updates)
