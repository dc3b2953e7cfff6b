"""Scripts put together at random from ordinary parts get the verdicts that plain Python gives them."""

import random
import subprocess
import sys

import pytest

from fmdesk.model.case import Version
from fmdesk.runner.checks import finished_runs
from tests.support import make_case

# Each doubles its argument, but for the fault that stands in place of FAULT.
SUBJECTS = {
    "plain": "def solve(x):\n    return 2 * x + FAULT",
    "set-up call": "T = {}\ndef fill():\n    for i in range(9): T[i] = 2 * i\nfill()\n"
    "def solve(x):\n    return T[x] + FAULT",
    "global made by a call": "def start():\n    global K\n    K = 2\nstart()\n"
    "def solve(x):\n    return K * x + FAULT",
    "registry": "OPS = {}\ndef op(f):\n    OPS[f.__name__] = f\n    return f\n@op\n"
    "def twice(x):\n    return 2 * x + FAULT\ndef solve(x):\n    return OPS['twice'](x)",
    "found by name": "def do_it(x):\n    return 2 * x + FAULT\ndef solve(x):\n"
    "    return globals()['do_it'](x)",
    "pickled": "import pickle\nclass Box:\n    def __init__(s, v): s.v = v\n"
    "def solve(x):\n    return pickle.loads(pickle.dumps(Box(2 * x))).v + FAULT",
    "cached": "import functools\n@functools.cache\ndef solve(x):\n    return 2 * x + FAULT",
    "dispatched": "import functools\n@functools.singledispatch\ndef solve(x): ...\n@solve.register\n"
    "def _(x: int):\n    return 2 * x + FAULT",
    "a class": "class solve(int):\n    def __new__(cls, x):\n        return int.__new__(cls, 2 * x + FAULT)",
    "its own check": "def solve(x):\n    def check(n): return n >= 2 * x\n"
    "    return next(filter(check, range(99))) + FAULT",
    "near the recursion limit": "def down(n):\n    return n and down(n - 1)\n"
    "def solve(x):\n    return down(970) + 2 * x + FAULT",
}
# Each is a `check` of (label, actual, expected), and an expression for its verdicts.
CHECKS = {
    "records": (
        "R = []\ndef check(l, a, e): R.append({'check': l, 'passed': a == e})",
        "[r['passed'] for r in R]",
    ),
    "another key": (
        "R = []\ndef check(l, a, e): R.append(dict(name=l, ok=abs(a - e) < 2))",
        "[r['ok'] for r in R]",
    ),
    "a key for failing": (
        "R = []\ndef check(l, a, e): R.append({'failed': a != e})",
        "[not r['failed'] for r in R]",
    ),
    "tuples": ("R = []\ndef check(l, a, e): R.append((l, a, e, a % 3 == e % 3))", "[r[3] for r in R]"),
    "by label": ("R = {}\ndef check(l, a, e): R[l] = a <= e", "R.values()"),
    "letters": (
        "R = ''\ndef check(l, a, e):\n    global R\n    R += 'P' if a // 2 == e // 2 else 'F'",
        "[r == 'P' for r in R]",
    ),
    "only failures": (
        "failures, n = [], 0\ndef check(l, a, e):\n    global n\n    n += 1\n"
        "    if a > e: failures.append(n)",
        "[i + 1 not in failures for i in range(n)]",
    ),
    "bits": (
        "R = [0]\ndef check(l, a, e): R[0] = 2 * R[0] + (a == e)",
        "[R[0] >> i & 1 for i in (3, 2, 1, 0)]",
    ),
    "objects": (
        "import dataclasses\n@dataclasses.dataclass\nclass Row:\n    label: str\n    success: bool\nR = []\n"
        "def check(l, a, e): R.append(Row(l, a in (e, e + 3)))",
        "[r.success for r in R]",
    ),
    "a method": (
        "class Suite:\n    def __init__(self): self.rows = []\n"
        "    def add(self, l, a, e): self.rows.append('ok' if a == e else 'FAIL')\nS = Suite()\n"
        "check = S.add",
        "[r == 'ok' for r in S.rows]",
    ),
    "a closure": (
        "def maker():\n    rows = []\n    return rows, lambda l, a, e: rows.append(a >= e)\n"
        "R, check = maker()",
        "R",
    ),
}
ROWS = "ROWS = [('a', 1, 2), ('b', 2, 4), ('c', 3, 7), ('d', 4, 8)]\n"
DRIVERS = {
    "loop": "for l, x, e in ROWS: check(l, solve(x), e)",
    "main": "def main():\n    for l, x, e in ROWS:\n        got = solve(x)\n        check(l, got, e)\n"
    "if __name__ == '__main__':\n    main()",
    "ahead": "got = list(map(solve, [x for _, x, _ in ROWS]))\n"
    "for (l, _, e), g in zip(ROWS, got): check(l, g, e)",
    "passed on": "def one(f, l, x, e): check(l, f(x), e)\nfor row in ROWS: one(solve, *row)",
    "unittest": "import unittest\nclass Test(unittest.TestCase):\n    def test(self):\n"
    "        for l, x, e in ROWS: check(l, solve(x), e)\nunittest.main(exit=False)",
    "async": "import asyncio\nasync def main():\n    for l, x, e in ROWS:\n        await asyncio.sleep(0)\n"
    "        check(l, solve(x), e)\nasyncio.run(main())",
    "a thread": "import threading\ndef go():\n    for l, x, e in ROWS: check(l, solve(x), e)\n"
    "t = threading.Thread(target=go)\nt.start()\nt.join()",
    "patched": "from unittest import mock\nfor l, x, e in ROWS:\n    with mock.patch('math.e', 3):\n"
    "        check(l, solve(x), e)",
}
FAULTS = ("0", "(x == 2)", "3 * (x > 2)", "-(x % 2)")


def assembled(seed):
    rng = random.Random(seed)
    # Stepping through the tables makes every part come up.
    subject, (check, verdicts) = ([*table.values()][seed % len(table)] for table in (SUBJECTS, CHECKS))
    check, verdicts = (check, verdicts) if seed < len(CHECKS) else rng.choice([*CHECKS.values()])
    driver = [*DRIVERS.values()][seed % len(DRIVERS)]
    rest = f"\n{check}\n{ROWS}{driver}\nprint('@@' + ''.join('FP'[bool(v)] for v in {verdicts}))\n"
    return [subject.replace("FAULT", fault) + rest for fault in rng.sample(FAULTS, 2)]


def by_python(source):
    done = subprocess.run([sys.executable, "-S", "-c", source], capture_output=True, text=True, check=True)
    return done.stdout.rpartition("@@")[2].strip()


def letters(run):
    assert not run.failure
    return "".join("FP"[outcome.passed] for outcome in run.outcomes)


def assert_as_python(context, source, *others, attempt=None):
    candidates = [Version.script(f"c{n}", text, candidate=True) for n, text in enumerate((source, *others))]
    case = make_case(source, attempt)
    runs = finished_runs(context, case, [case.versions[0], *candidates], [1])
    own = by_python(source)
    assert list(map(letters, runs)) == [own, own, *map(by_python, others)]
    return runs


@pytest.mark.parametrize("seed", range(33))
def test_a_version_its_copy_and_another_candidate_get_pythons_verdicts(context, seed):
    assert_as_python(context, *assembled(seed))


RECORD = "R = []\ndef check(l, a, e): R.append({'passed': a == e})\n"
SHOW = "\nprint('@@' + ''.join('FP'[r['passed']] for r in R))\n"
SHARING = {
    "a rebound global": ("K = 1\ndef solve(x): return K * x + FAULT", "K = 5\ncheck('a', solve(1), 5)"),
    "a changed table": ("T = {}\ndef solve(x): return len(T) + FAULT", "T[1] = 1\ncheck('a', solve(1), 1)"),
    "a helper": (
        "def half(x): return x // 2 + FAULT\ndef solve(x): return x",
        "check('a', half(solve(4)), 2)",
    ),
    "a method of the result": (
        "class Box:\n    def get(self): return 1 + FAULT\ndef solve(x): return Box()",
        "check('a', solve(1).get(), 1)",
    ),
    "a callback": ("def solve(f): return f(1) + FAULT", "check('a', solve(lambda v: v), 1)"),
    "identity": ("S = ([], [])\ndef solve(x): return S[x * FAULT]", "check('a', solve(0) is solve(1), True)"),
    "the seed": (
        "import random\ndef solve(x): return random.randrange(1000) + FAULT",
        "random.seed(1)\ncheck('a', solve(1), 137)",
    ),
    "a warning": (
        "import warnings\ndef solve(x): FAULT or warnings.warn('old')",
        "with warnings.catch_warnings(record=True) as seen: solve(1)\ncheck('a', len(seen), 1)",
    ),
    "printing": (
        "def solve(x): FAULT or print(x)",
        "import io, sys\nkept, sys.stdout = sys.stdout, io.StringIO()\nsolve(1)\n"
        "said, sys.stdout = sys.stdout.getvalue(), kept\ncheck('a', said, '1\\n')",
    ),
}


@pytest.mark.parametrize("name", SHARING)
def test_a_candidate_joins_a_harness_that_shares_something_with_it(context, name):
    subject, driver = SHARING[name]
    harness = f"\n{RECORD}check('first', 1, 1)\n{driver}{SHOW}"
    broken, attempt, right = (subject.replace("FAULT", fault) + harness for fault in ("1", "-1", "0"))
    *_, run = assert_as_python(context, broken, right, attempt=attempt)
    assert (run.passed, run.isolated) == (True, False)


RAISES = "def solve(x): return 6 // x\n"
ASSERTS = "def check(l, a, e): assert a == e, l\nR = []\n"
CATCHING = {
    "the handler records": RECORD + "for x in (1, 0, 2):\n    try: check('a', solve(x), 6)\n"
    "    except Exception: R.append({'passed': False})",
    "the handler checks": RECORD + "for x in (1, 0, 2):\n    try: check('a', solve(x), 6)\n"
    "    except ZeroDivisionError: check('a', 'raised', 'raised')",
    "an exception is wanted": RECORD + "check('a', solve(1), 6)\nfor x in (0, 1):\n    try: solve(x)\n"
    "    except ZeroDivisionError: R.append({'passed': True})\n    else: R.append({'passed': False})",
    "it asserts": ASSERTS
    + "for x in (1, 0, 2, 1):\n    try: check('a', solve(x), 6); R.append({'passed': True})\n"
    "    except Exception: R.append({'passed': False})",
}


@pytest.mark.parametrize("name", CATCHING)
def test_a_fixture_counts_when_the_script_catches_its_exception(context, name):
    assert_as_python(context, RAISES + CATCHING[name] + SHOW)


def test_equal_constants_are_one_object_as_in_python(context):
    rows = f"ROWS = {[1000] * 200}\n"
    assert_as_python(
        context,
        f"K = 1000\ndef solve(x): return x is K\n{RECORD}{rows}check('a', solve(ROWS[0]), True){SHOW}",
    )


def test_a_run_leaves_nothing_for_the_next(context):
    source = (
        f"import math\nN = 1\nmath.n = getattr(math, 'n', 0) + 1\ndef solve(): return math.n\n"
        f"{RECORD}check('a', solve(), 1)"
    )
    case = make_case(source, source)
    assert [run.passed for run in finished_runs(context, case, case.versions, [1, 2])] == [True] * 4


def test_a_verdict_that_cannot_be_read_is_not_guessed(context):
    source = (
        "def solve(x): return x\nkept = []\ndef check(l, a, e): kept.append((a, e))\n"
        "check('a', solve(1), 1)\n"
    )
    report = "import json\nprint(json.dumps({'observations': [{'passed': a > e} for a, e in kept]}))"
    case = make_case(source, source + report)
    unread, printed = (run.outcomes[0] for run in finished_runs(context, case, case.versions, [1]))
    assert unread.status == "error" and "cannot be read" in unread.failure.summary
    assert printed.status == "failed"


@pytest.mark.parametrize(("line", "variants"), [("N = 1", 5), ("N = 3", 1), ("N = 8", 1)])
def test_an_n_that_is_a_constant_has_no_variants(line, variants):
    case = make_case(f"{line}\ndef solve(): return N\n{RECORD}check('a', solve(), 3)")
    assert len(case.variants) == variants


def test_a_result_that_never_came_breaks_no_report(context):
    source = f"import json\n{RAISES}R = []\ndef check(l, a, e): R.append(dict(actual=a, passed=a == e))\n"
    case = make_case(source + "for x in (0, 1): check('a', solve(x), 6)\njson.dumps(R)")
    (run,) = finished_runs(context, case, case.versions, [1])
    assert ([one.status for one in run.outcomes], run.failure) == (["error", "passed"], None)


def test_a_crash_deep_in_the_stack_is_no_timeout(context):
    subject = "import ctypes\ndef solve(n): return solve(n - 1) if n else ctypes.string_at(0)\n"
    case = make_case(f"{subject}{RECORD}check('a', solve(90), 1)")
    assert finished_runs(context, case, case.versions, [1])[0].outcomes[0].status == "crashed"
