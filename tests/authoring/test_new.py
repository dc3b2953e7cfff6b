import json
import subprocess
import sys
from dataclasses import replace
from textwrap import dedent

import pytest

from fmdesk.authoring.inputs import file_inputs, typed_inputs
from fmdesk.authoring.new import Recipe, make_case
from fmdesk.model.case import Version
from fmdesk.model.errors import InputError
from fmdesk.repair.candidate import whole_program
from fmdesk.runner.checks import finished_runs
from fmdesk.verification.verify import problems


@pytest.fixture
def make(context, tmp_path):
    """The broken file is the fixed one with `+ 1` turned into the fault."""

    def made(fixed, inputs="1\n2", fault="+ 2", seconds=20, **fields):
        files = {name: tmp_path / f"{name}.py" for name in ("broken", "fixed")}
        files["fixed"].write_text(dedent(fixed), encoding="utf-8")
        files["broken"].write_text(dedent(fixed).replace("+ 1", fault), encoding="utf-8")
        return make_case(replace(context, seconds=seconds), Recipe(files, typed_inputs(inputs), **fields))

    return made


def alone(version):
    """The exit code and the strict JSON report under plain Python."""
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-"], input=version.source.encode(), capture_output=True, timeout=60
    )
    return done.returncode, json.loads(done.stdout, parse_constant=pytest.fail)


PROGRAMS = {
    "named solve": "def solve(n):\n    return n + 1",
    "our names": """
        N = 10
        json = observations = list = 0
        from math import floor as all
        class Box:
            def check(self): return check(N)
        def check(N): return all(N) + json + observations + list
        def solve(n): return [N for N in (n,)][0] + len(f"é{N}")
        def top(n): return Box().check() + solve(n) + check(N=n) + 1
    """,
    "named check": "def check(n):\n    return n + 1 if n < 2 else check(n - 1)",
    "a script": '''
        """Mine."""
        from __future__ import annotations
        import sys
        def f(n: Unknown) -> Unknown:
            print("working on", n)
            return n + 1
        def main():
            sys.exit(f(input()))
        print("loading")
        assert f(1) == 2
        f(None)
        if __name__ == "__main__":
            n = main()
    ''',
    "generator": "def f(n):\n    yield from range(n + 1)",
    "containers": "def f(n):\n    return {(n,): {n + 1, 'a'}, frozenset([n]): set(), 2: b'x', 3: 1j}",
    "numbers": """
        from decimal import Decimal
        import fractions
        def f(n): return [fractions.Fraction(n + 1, 7), Decimal("1.50"), float("nan"), -float("inf")]
    """,
    "huge": "def f(n):\n    return 10 ** 5000 + n + 1",
    "objects": """
        import collections, datetime, enum
        Colour = enum.Enum("Colour", "RED")
        class Ring:
            def __init__(self, n): self.n, self.next = n, self
        def f(n): return Ring(n + 1), Colour.RED, collections.deque([n]), datetime.date(2020, 1, n)
    """,
    "a date": "import datetime\ndef f(n):\n    return datetime.date(2020, 1, n + 1)",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_case_verifies_and_its_scripts_run_under_plain_python(make, context, name):
    case = make(PROGRAMS[name]).case
    assert problems(context, case, case.variants) == [] and case.variants == (1,)
    for version, code in zip(case.versions, (1, 0), strict=True):
        assert version.hash_matches and len(version.observations) == 2
        if name != "huge":  # Too long for this process to read as JSON.
            exit_code, report = alone(version)
            assert (exit_code, report["passed"]) == (code, not code)
            assert [one["passed"] for one in report["observations"]] == [not code] * 2


def test_renamed_globals_are_told_and_keep_their_meaning(make):
    case, warnings = make(PROGRAMS["our names"])
    assert [one["expected"] for one in case.version("fixed").observations] == [16, 18]
    assert "`N` is `N_` in the case, whose script needs that name" in warnings


def test_the_users_own_file_works_as_a_candidate(make, context):
    source = (
        "N = 5\ndef check(n): return n * N\ndef f(n): return check(n) + 1\nif __name__ == '__main__': f()\n"
    )
    case = make(source).case
    mine = Version.script("mine", whole_program(case, source, "mine.py"), candidate=True)
    assert finished_runs(context, case, [mine], [1])[0].passed


@pytest.mark.parametrize(
    ("body", "expected"),
    [("items.append(0 + 1)", [[5, 1]]), ("items += [0] * (-1 + 1)\n    return 7", [[5]])],
)
def test_a_fault_in_what_happens_to_the_arguments_is_caught(make, body, expected):
    case, warnings = make(f"def f(items):\n    {body}", "[5]")
    assert case.version("fixed").observations[0]["expected"]["arguments"] == expected
    assert not warnings and alone(case.version("broken"))[0] == 1


@pytest.mark.parametrize(
    ("fault", "status", "text"),
    [("// (n - 1)", "error", "ZeroDivisionError"), ("+ wait(n)", "timeout", "TimeoutError")],
)
def test_a_broken_version_may_raise_or_hang(make, context, fault, status, text):
    source = "def wait(n):\n    while n == 1: pass\n    return 1\ndef f(n):\n    return n + 1"
    case = make(source, fault=fault, seconds=0.7, function="f").case
    short = replace(context, seconds=0.7)
    assert finished_runs(short, case, case.versions[:1], [1])[0].outcomes[0].status == status
    code, report = alone(case.version("broken"))
    assert code == 1 and len(report["observations"]) == 2 and text in report["observations"][0]["actual"]
    assert case.version("broken").recorded is None


@pytest.mark.parametrize("fault", ["+ os.getpid()", "+ (time.sleep(0.4) or 0)"])
def test_a_broken_version_that_varies_or_is_slow_is_not_recorded(make, fault):
    case = make("import os, time\ndef f(n): return n + 1", "1", fault, seconds=1.2).case
    assert [version.recorded is None for version in case.versions] == [True, False]


def test_a_broken_version_that_passes_is_a_warning(make):
    case, warnings = make("def f(n): return n + 1", fault="+ n", inputs="1")
    assert len(warnings) == 1 and "broken.py passes every check" in warnings[0]
    assert case.version("fixed").observations[0]["expected"] == 2


@pytest.mark.parametrize(
    ("source", "inputs", "message"),
    [
        ("def f(n):\n    return (", "1", r"broken\.py: line 2"),
        ("def f(n): return n\nreturn", "1", r"broken\.py: line 2"),
        ("x = 1", "1", "defines no function"),
        ("def f(n): pass\ndef g(n): pass", "1", "name the function to test; it has f and g"),
        ("async def f(n): pass\ndef g(): pass", "", "at least one input"),
        ("def f(n): return 1 / n", "0", r"fixed\.py: f\(0\) fails with ZeroDivisionError"),
        ("def f(n): return n", "1 -> 2", r"f\(1\) returns 1 where 2 is expected"),
        ("import os\ndef f(n): return os.getpid()", "1", "same result each time"),
        ("import no_such\ndef f(n): pass", "1", "No module named 'no_such'"),
        ("def f(n): pass", "1\n\nopen('x')", r"line 3: `open\('x'\)` is not a plain value"),
        ("def f(n): pass", "[1", "line 1: write the arguments as in a call"),
        ("def f(n): pass", "n=1, n=2", "line 1: write the arguments as in a call"),
        ("def f(n): pass", "{[1]}", r"line 1: .*cannot be in a set"),
    ],
)
def test_bad_input_names_its_place_and_cause(make, source, inputs, message):
    with pytest.raises(InputError, match=message):
        make(source, inputs)


def test_typed_inputs():
    checks = [one.check("f") for one in typed_inputs("'a->b', k=(1,) -> {1: nan}\n-> null\nFraction(1, 2),")]
    assert [(check.call, check.expected) for check in checks] == [
        ("solve, 'a->b', k=(1,)", "{1: float('nan')}"),
        ("solve", "None"),
        ("solve, fractions.Fraction(1, 2)", ""),
    ]


@pytest.mark.parametrize(
    ("name", "text", "calls"),
    [
        ("a.json", "[[1, 2],\n [[3]]]", ["solve, 1, 2", "solve, [3]"]),
        ("a.json", '[1, 2]\r\n\r\n{"args": [[3]]}\r\n', ["solve, 1, 2", "solve, [3]"]),
        ("a.jsonl", "[[1, 2], [3]]", ["solve, [1, 2], [3]"]),
    ],
)
def test_files_of_inputs(tmp_path, name, text, calls):
    (tmp_path / name).write_text(text)
    assert [one.check("f").call for one in file_inputs(tmp_path / name)] == calls
