import subprocess
import sys

from fmdesk.formats.read import read_case
from fmdesk.repair.local import REPAIR
from fmdesk.storage.case_store import CaseStore
from tests.support import archive, make_case, script, write_record


def test_a_suggested_source_is_a_whole_program_that_passes_under_plain_python(fmdesk, tmp_path):
    result = fmdesk("suggest", archive("FA-68296"), "--json")
    best = result.json["repairs"][0]
    assert (result.code, result.json["checks"], result.json["distinct_inputs"]) == (0, 40, 32)
    assert "\n+        if not en:\n" in best["diff"]
    (tmp_path / "best.py").write_text(best["source"])
    assert subprocess.run([sys.executable, tmp_path / "best.py"], capture_output=True).returncode == 0


def test_suggest_never_calls_a_repair_correct(fmdesk):
    out = fmdesk("suggest", "FD-002").out
    assert "Repair 1 passes 40 checks (14 distinct inputs)" in out
    assert "correct" not in out


def test_no_repair_is_exit_1(fmdesk, tmp_path):
    case = make_case(script("def solve(a):\n    return a", "check('x', solve(1), 'north')"))
    result = fmdesk("suggest", write_record(tmp_path / "c.json", case), "--seconds", "1", "--json")
    assert (result.code, result.json["repairs"]) == (1, [])


def test_challenge_exits_1_with_a_counterexample_and_0_without(fmdesk):
    found = fmdesk("challenge", "FD-002", "--left", "attempt", "--right", "fixed", "--json")
    assert (found.code, found.json["found"], len(found.json["args"])) == (1, True, 1)
    assert found.json["left"] != found.json["right"]
    none = fmdesk("challenge", "FD-002", "--left", "fixed", "--right", "fixed", "--seconds", "1", "--json")
    assert (none.code, none.json["found"], none.json["args"]) == (0, False, None)
    assert none.json["tried"] > 0


def test_run_groups_versions_that_return_the_same(fmdesk):
    assert (
        "attempt behaves like broken on all 40 checks"
        in fmdesk("run", archive("FA-68296"), "--variant", "all").out
    )
    assert fmdesk("run", archive("FA-87481"), "--json").json["same_results"] == []


def test_a_local_repair_runs_and_exports_as_a_patch_a_script_and_a_record(fmdesk, tmp_path):
    path = archive("FA-87481")
    case = read_case(path)
    source = case.versions[0].source.replace(">= cap", "> cap")
    store = CaseStore(case)
    store.set_texts(REPAIR, {"local": source})
    store.save()
    assert fmdesk("run", path, "--version", "local", "--variant", "all").code == 0
    for name in ("mine.patch", "mine.py", "mine.json"):
        assert fmdesk("export", path, "--version", "local", "-o", tmp_path / name).code == 0
    assert (tmp_path / "mine.py").read_text() == source
    assert fmdesk("run", path, "--with", tmp_path / "mine.patch", "--version", "mine").code == 0
    exported = read_case(tmp_path / "mine.json")
    assert (exported.version("local").title, exported.withheld) == ("Local repair", True)
