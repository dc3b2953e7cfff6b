"""Whatever goes wrong in one fixture, the others still run."""

from dataclasses import replace

import pytest

from fmdesk.model.case import Version
from fmdesk.repair.answer import with_candidate_file
from fmdesk.runner.checks import finished_runs, run_checks
from fmdesk.runner.child import MOST_OUTPUT
from tests.support import make_case, script

LOOP = "for x in range(3):\n    check(f'case {x}', solve(x), x)"
GOOD = "def solve(x): return x"
FAULTS = {
    "exception": ("1 / 0", "error", "ZeroDivisionError"),
    "sys.exit": ("sys.exit(3)", "error", "SystemExit"),
    "recursion": ("(f := lambda: f())()", "error", "RecursionError"),
    "loop": ("while True: pass", "timeout", "still running"),
    "print": ("while True: print('spam' * 20)", "timeout", "still running"),
    "allocation": ("[bytes(1 << 24) for _ in range(1 << 20)]", "memory", "out of memory"),
    "os._exit": ("os._exit(7)", "crashed", "code 7"),
    "segfault": ("os.kill(os.getpid(), 11)", "crashed", "signal 11"),
}


def faulty(fault):
    return (
        f"import os, sys\ndef solve(x):\n    print('at', x)\n    if x == 1:\n        {fault}\n    return x\n"
    )


def run_one(context, case):
    (run,) = finished_runs(context, case, case.versions[-1:], [1])
    return run


@pytest.mark.parametrize("form", ["own", "whole program", "solve only"])
@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_costs_one_fixture(context, tmp_path, name, form):
    fault, status, summary = FAULTS[name]
    case = make_case(script(faulty(fault), LOOP))
    if form != "own":
        path = tmp_path / "mine.py"
        path.write_text(faulty(fault) if form == "solve only" else case.best.source)
        case = with_candidate_file(make_case(script(GOOD, LOOP)), path)
    run = run_one(replace(context, seconds=0.6) if status == "timeout" else context, case)
    assert [(o.label, o.status) for o in run.outcomes] == [
        ("case 0", "passed"),
        ("case 1", status),
        ("case 2", "passed"),
    ]
    lost = run.outcomes[1]
    assert summary in lost.failure.summary
    assert fault in lost.failure.traceback
    assert "fmdesk" not in lost.failure.traceback
    assert lost.output.startswith("at 1\n") and len(lost.output) <= MOST_OUTPUT
    assert (lost.expected, lost.arguments[0].value) == (1, 1)
    assert (run.outcomes[2].output, run.failure) == ("at 2\n", None)


HARNESSES = {
    "line by line": "\n".join(f"check('case {x}', solve({x}), {x})" for x in range(3)),
    "wrapped": "for x in range(3): check(f'case {x}', abs(solve(x)) + 0, x)",
    "assigned first": "for x in range(3):\n got = solve(x)\n got += 0\n check(f'case {x}', got, x)",
    "unpacked": "for x in range(3):\n a, b = divmod(solve(x), 1)\n check(f'case {x}', a, x)",
    "main": "def main():\n for x in range(3): check(f'case {x}', solve(x), x)\nmain()",
    "helper": "def one(x): check(f'case {x}', solve(x), x)\nfor x in range(3): one(x)",
    "comprehension": "[check(f'case {x}', solve(x), x) for x in range(3)]",
    "starred": "for x in range(3): check(f'case {x}', *(solve(x), x))",
    "with": "import contextlib\nwith contextlib.nullcontext():\n"
    " for x in range(3): check(f'case {x}', solve(x), x)",
}


@pytest.mark.parametrize("fault", ["exception", "os._exit"])
@pytest.mark.parametrize("harness", HARNESSES)
def test_any_harness_carries_on(context, harness, fault):
    source, status, _ = FAULTS[fault]
    run = run_one(context, make_case(script(faulty(source), HARNESSES[harness])))
    assert [outcome.status for outcome in run.outcomes] == ["passed", status, "passed"]
    assert [outcome.label for outcome in run.outcomes] == ["case 0", "case 1", "case 2"]


@pytest.mark.parametrize("fault", ["1 / 0", "os._exit(1)"])
def test_a_fault_inside_a_generator(context, fault):
    subject = faulty(fault).replace("return", "yield")
    run = run_one(context, make_case(script(subject, "for x in range(3): check(x, list(solve(x)), [x])")))
    assert [outcome.passed for outcome in run.outcomes] == [True, False, True]


@pytest.mark.parametrize("candidate", [False, True])
@pytest.mark.parametrize("subject", ["def solve(x:\n  pass", "def solve(x):\n  nonlocal x"])
def test_a_syntax_error_costs_one_version(context, subject, candidate):
    bad = Version.script("mine" if candidate else "attempt", script(subject, LOOP), candidate=candidate)
    case = make_case(script(GOOD, LOOP)).with_version(bad)
    runs = finished_runs(context, case, case.versions, [1, 2])
    assert sorted((run.version, run.passed) for run in runs) == sorted(
        [("broken", True), (bad.name, False)] * 2
    )
    for run in runs:
        if run.version == bad.name:
            assert "SyntaxError" in (run.failure or run.outcomes[0].failure).summary


def test_a_script_without_checks_does_not_pass(context):
    run = run_one(context, make_case(script(GOOD, "")))
    assert not run.passed
    assert "without calling check" in run.failure.summary


def test_a_missing_import_is_the_runs_failure(context):
    run = run_one(context, make_case(script("import no_such_module\n" + GOOD, LOOP)))
    assert (run.outcomes, run.passed) == ((), False)
    assert "ModuleNotFoundError" in run.failure.summary


def test_a_report_that_cannot_be_printed_adds_no_fixture(context):
    source = script("def solve(): return {1}", "check('a', solve(), {1})", report="json.dumps(observations)")
    assert [outcome.status for outcome in run_one(context, make_case(source)).outcomes] == ["passed"]


@pytest.mark.parametrize("fault", ["exception", "os._exit"])
def test_calls_made_before_any_check_all_belong_to_the_first_fixture(context, fault):
    source, status, summary = FAULTS[fault]
    harness = "rows = [(f'case {x}', solve(x), x) for x in range(3)]\nfor row in rows: check(*row)"
    run = run_one(context, make_case(script(faulty(source), harness)))
    assert (run.passes, run.outcomes[0].status) == (0, status)
    assert summary in run.outcomes[0].failure.summary


def test_a_variant_that_hangs_is_finished_before_the_next_begins(context):
    case = make_case(
        script("def solve(x):\n    while x: pass", "check('a', solve(1), 0)\ncheck('b', solve(0), None)")
    )
    started = []
    for run in run_checks(replace(context, seconds=0.3), case, case.versions, [3, 1]):
        started.append((run.variant, len(run.outcomes)))
    assert started == [(3, 1), (3, 2), (3, 2), (1, 1), (1, 2), (1, 2)]
