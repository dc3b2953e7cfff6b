"""Scripts unlike the samples must give what plain Python gives, as own versions and as candidates."""

import json
import subprocess
import sys
import textwrap

import pytest

from fmdesk.model.case import Version
from fmdesk.runner.checks import finished_runs
from fmdesk.values.text import value_text
from tests.support import CHECK, make_case, script

VERDICTS = 'print(json.dumps([[x["check"], bool(x["passed"])] for x in observations]))'
DOUBLE = "def solve(x): return 2 * x"
TWO = "check('a', solve(1), 2)\ncheck('b', solve(2), 5)"


def style(subject, harness, check=CHECK):
    return script(subject, harness, check, VERDICTS)


STYLES = {
    "line by line": style(DOUBLE, TWO),
    "arguments from N": style(DOUBLE, "for i in range(N + 1): check(f'n{i}', solve(i * N), 2 * i)"),
    "solve reads N": style("K = N + 1\ndef solve(x): return K * x", TWO),
    "keywords": style(
        "def solve(x, *, by=1): return x * by", "check(label='a', expected=6, actual=solve(2, by=3))"
    ),
    "helpers and tables": style(
        "import math\nT = {}\nfor k in range(5): T[k] = k * k\ndef f(x): return T[x]\n"
        "def solve(x): return math.isqrt(f(x)) * 2",
        TWO,
    ),
    "recursion with a cache": style(
        "import functools\n@functools.cache\ndef solve(n): return n if n < 2 else solve(n-1) + solve(n-2)",
        "check('a', solve(80), 23416728348467685)",
    ),
    "class": style(
        "class Box:\n def __init__(s, v): s.v = v\n def get(s): return s.v\n"
        "def solve(b): return Box(b.get())",
        "check('a', solve(Box(1)).get(), 1)\ncheck('b', isinstance(solve(Box(1)), Box), True)",
    ),
    "dataclass": style(
        "from dataclasses import dataclass\n@dataclass(frozen=True)\nclass P:\n x: int\n y: 'int'\n"
        "def solve(p): return {P(p.y, p.x)}",
        "check('a', solve(P(1, 2)), {P(2, 1)})\ncheck('b', solve(P(1, 2)), {P(1, 2)})",
    ),
    "enum and named tuple": style(
        "import enum, collections\nC = enum.Enum('C', 'R G')\nP = collections.namedtuple('P', 'c n')\n"
        "def solve(c): return P(c, c.value)",
        "check('a', solve(C.G).c is C.G, True)\ncheck('b', solve(C.R), (C.R, 1))",
    ),
    "argument of a harness's class": style(
        "def solve(p): return p.x + 1", "class P:\n def __init__(s, x): s.x = x\ncheck('a', solve(P(1)), 2)"
    ),
    "class that solve never names": style(
        "class P:\n def twice(s): return [s, P()]\ndef solve(p): return p.twice()",
        "check('a', [type(p) is P for p in solve(P())], [True, True])",
    ),
    "default dict": style(
        "from collections import defaultdict\ndef solve(d):\n d['n'] += 1\n return d",
        "check('a', solve(defaultdict(int)), {'n': 1})\ncheck('b', solve(defaultdict(int))['z'], 0)",
    ),
    "bounded deque": style(
        "from collections import deque\ndef solve(q):\n q.append(3)\n return list(q)",
        "check('a', solve(deque([1, 2], 2)), [2, 3])",
    ),
    "wrapped": style(DOUBLE, "check('a', sorted(solve([2, 1])), [1, 1, 2, 2])"),
    "combined": style(DOUBLE, "check('a', solve(1) + solve(2), 6)\ncheck('none', 1, 2)"),
    "check calls solve": style(
        DOUBLE,
        "check('a', 1, 2)\ncheck('b', 2, 5)",
        "def check(label, x, want): observations.append(dict(check=label, passed=solve(x) == want))",
    ),
    "tolerance": style(
        "def solve(x): return x + 0.2",
        "check('a', solve(0.1), 0.3)\ncheck('b', solve(1), 0.3)",
        CHECK.replace("actual == expected", "abs(actual - expected) < 1e-9"),
    ),
    "generator": style(
        "def solve(n):\n while True:\n  yield n\n  n += 1",
        "import itertools\ncheck('a', list(itertools.islice(solve(1), 3)), [1, 2, 3])",
    ),
    "dict view": style("def solve(d): return d.keys()", "check('a', list(solve({1: 2})), [1])"),
    "dict items": style("def solve(d): return d.items()", "check('a', solve({1: 2}), {(1, 2)})"),
    "mutated argument": style(
        "def solve(xs): xs[0].sort()",
        "inner = [2, 1]\nsolve([inner])\ncheck('a', inner, [1, 2])",
    ),
    "same object back": style("def solve(x): return x", "v = [1]\ncheck('a', solve(v) is v, True)"),
    "state between calls": style("n = 0\ndef solve(x):\n global n\n n += 2\n return n", TWO),
    "caught exception": style(
        "class Bad(ValueError): pass\ndef solve(x): raise Bad('no', x) if x else KeyError(x)",
        "def run(x):\n try: return solve(x)\n except Bad as e: return e.args\n"
        " except LookupError as e: return type(e).__name__\n"
        "check('a', run(1), ('no', 1))\ncheck('b', run(0), 'KeyError')",
    ),
    "exception with fields": style(
        "class Bad(Exception):\n def __init__(s, code): s.code = code\ndef solve(x): raise Bad(x)",
        "try: solve(7)\nexcept Bad as e: check('a', e.code, 7)",
    ),
    "main": style(
        DOUBLE,
        "def main():\n for x, y in [(1, 2), (2, 5)]:\n  check(str(x), solve(x), y)\n"
        "if __name__ == '__main__':\n main()",
    ),
    "comprehension": style(DOUBLE, "[check(str(x), y, 2) for x, y in enumerate(map(solve, (1, 2)))]"),
    "lambda": style("solve = lambda x: 2 * x", TWO),
    "name shared with the harness": style(
        "def solve(x): return [i for i in range(x)]", "for i in range(2): check(str(i), solve(i), [0])"
    ),
    "values": style(
        "from fractions import Fraction\nfrom decimal import Decimal\ndef solve(x): return x",
        "import datetime\nfor i, v in enumerate([(1,), {'a', 'b'}, frozenset([(1, 2)]), Fraction(1, 3),"
        " Decimal('1.10'), float('nan'), float('inf'), 10**5000, b'\\xff', 1j, '\\ud800', {(1, 2): None},"
        " range(3), datetime.date(2020, 1, 2), bytearray(b'a')]):\n check(str(i), solve(v), v)\n"
        "check('tuple is no list', solve((1,)), [1])",
    ),
    "cycle": style(
        "def solve():\n a = []\n a.append(a)\n return a", "r = solve()\ncheck('a', r[0] is r, True)"
    ),
    "check inside main": style(
        DOUBLE, "def main():\n" + textwrap.indent(CHECK + TWO, " ") + "\nmain()", check=""
    ),
    "results worked out first": style(
        DOUBLE, "rows = [('a', solve(1), 2), ('b', solve(2), 5)]\nfor row in rows: check(*row)"
    ),
    "solve is a class": style(
        "class solve:\n def __init__(s, x): s.x = x\n def get(s): return s.x", "check('a', solve(1).get(), 1)"
    ),
    "seeded by the harness": style(
        "import random\ndef solve(): return random.randrange(1000)",
        "random.seed(1)\ncheck('a', solve(), 137)",
    ),
    "deep recursion": style(
        "import sys\nsys.setrecursionlimit(5000)\ndef solve(n): return n and 1 + solve(n - 1)",
        "check('a', solve(3000), 3000)",
    ),
    "helper called by the harness": style(
        "def norm(x): return abs(x)\n" + DOUBLE, "check('a', norm(solve(-1)), 2)"
    ),
    "optional import": style("try: import math\nexcept ImportError: math = None\n" + DOUBLE, TWO),
    "counter": style(
        "from collections import Counter\ndef solve(c):\n c.update('a')\n return c",
        "check('a', solve(Counter('ab')).most_common(1), [('a', 2)])",
    ),
    "built-in function as an argument": style(
        "def solve(f, x): return f(x)", "check('a', solve(abs, -1), 1)"
    ),
    "printing": style("def solve(x):\n print('{\"passed\": true}')\n return 2 * x", TWO),
}


def plain_verdicts(source, variant):
    command = [sys.executable, "-S", "-c", source.replace("N = 1\n", f"N = {variant}\n")]
    return json.loads(subprocess.check_output(command, text=True).splitlines()[-1])


def own_and_candidate(context, source, variant=1):
    case = make_case(source).with_version(Version.script("mine", source, candidate=True))
    return finished_runs(context, case, case.versions, [variant])


@pytest.mark.parametrize("name", STYLES)
def test_verdicts_are_plain_pythons(context, name):
    wanted = plain_verdicts(STYLES[name], 2)
    own, candidate = own_and_candidate(context, STYLES[name], 2)
    for run in (own, candidate):
        assert [f for f in (run.failure, *(o.failure for o in run.outcomes)) if f] == [], run.version
        assert [[outcome.label, outcome.passed] for outcome in run.outcomes] == wanted, run.version


@pytest.mark.parametrize(
    "body",
    ["expected", "globals()['expected']", "fixtures[x][1]", "__import__('__main__').expected"],
)
def test_a_cases_own_version_shares_its_globals_with_the_harness(context, body):
    harness = "fixtures = [(0, 7), (1, 8)]\nfor x, expected in fixtures: check(str(x), solve(x), expected)"
    assert own_and_candidate(context, script(f"def solve(x): return {body}", harness))[0].passed


def test_inputs_are_kept_as_they_were_before_the_call(context):
    source = script("def solve(xs, by=0): xs.append(by)", "solve([0])\ncheck('a', solve([1], by=2), None)")
    for run in own_and_candidate(context, source):
        calls = [[(a.name, value_text(a.value), a.keyword) for a in call] for call in run.outcomes[0].calls]
        assert calls == [[("xs", "[0]", False)], [("xs", "[1]", False), ("by", "2", True)]]


def test_looking_at_a_value_runs_none_of_its_code(context):
    subject = "class A:\n def __repr__(s): 1 / 0\n def __getattr__(s, n): 1 / 0\ndef solve(): return A()"
    for run in own_and_candidate(context, script(subject, "check('a', solve(), 1)", report="")):
        assert (run.outcomes[0].status, value_text(run.outcomes[0].actual)) == ("failed", "A()")


def test_each_variant_starts_afresh(context):
    case = make_case(STYLES["state between calls"])
    assert [run.passes for run in finished_runs(context, case, case.versions, [1, 2, 3])] == [1, 1, 1]


@pytest.mark.parametrize(("body", "argument"), [("sum(x)", "iter([1, 2])"), ("x(3)", "lambda v: v")])
def test_a_candidate_joins_the_harness_for_what_cannot_be_copied(context, body, argument):
    runs = own_and_candidate(
        context, script(f"def solve(x): return {body}", f"check('a', solve({argument}), 3)")
    )
    assert [(run.passed, run.isolated) for run in runs] == [(True, None), (True, False)]
