"""`suggest` and `challenge`."""

import subprocess
import sys

import fmdesk
from tests.support import archive, make_case, script


def test_a_suggested_source_is_a_whole_program_that_passes_under_plain_python(tmp_path):
    result = fmdesk.suggest(archive("FA-68296"))
    best = result.repairs[0]
    assert (result.exit_code, result.to_json()["checks"], result.to_json()["distinct_inputs"]) == (0, 40, 32)
    assert "\n+        if not en:\n" in best.diff
    (tmp_path / "best.py").write_text(best.source)
    assert subprocess.run([sys.executable, tmp_path / "best.py"], capture_output=True).returncode == 0


def test_suggest_never_calls_a_repair_correct():
    said = str(fmdesk.suggest("FD-002"))
    assert "Repair 1 passes 40 checks (14 distinct inputs)" in said
    assert "correct" not in said


def test_no_repair_is_exit_1():
    case = make_case(script("def solve(a):\n    return a", "check('x', solve(1), 'north')"))
    result = fmdesk.suggest(case, seconds=1)
    assert (result.exit_code, result.to_json()["repairs"]) == (1, [])


def test_challenge_exits_1_with_a_counterexample_and_0_without():
    found = fmdesk.challenge("FD-002", left="attempt", right="fixed")
    assert (found.exit_code, found.found, len(found.args)) == (1, True, 1)
    assert found.to_json()["left"] != found.to_json()["right"]
    none = fmdesk.challenge("FD-002", left="fixed", right="fixed", seconds=1)
    assert (none.exit_code, none.found, none.args) == (0, False, None)
    assert none.to_json()["tried"] > 0
