"""`run` and `verify`."""

import json
import sys

import pytest

import fmdesk
from fmdesk.storage.shipped import shipped_folder
from tests.benchmarks import generated
from tests.support import archive, make_case, script


def statuses(result):
    return [[check["status"] for check in run["checks"]] for run in result.to_json()["runs"]]


def test_run_reports_every_version_and_variant():
    result = fmdesk.run("FD-002", variant="all")
    assert result.exit_code == 1
    assert [row.count("passed") for row in statuses(result)] == [3] * 5 + [6, 5, 7, 6, 6] + [8] * 5
    last = result.to_json()["runs"][-1]
    assert (last["version"], last["variant"]) == ("fixed", 5)
    assert last["checks"][0].keys() >= {"label", "status", "actual", "expected"}
    assert repr(result) == "<Runs: broken 15 / 40, attempt 30 / 40, fixed 40 / 40>"


def test_run_takes_one_version_or_several():
    result = fmdesk.run("FD-003", version="fixed", python=sys.executable)
    assert result.exit_code == 0 and "8 / 8" in str(result)
    assert [run.version for run in fmdesk.run("FD-003", version=["fixed", "broken"]).runs] == [
        "fixed",
        "broken",
    ]


def test_a_fixture_is_an_index_or_a_label():
    by_index = fmdesk.run("FD-001", fixture=0).to_json()
    (check,) = by_index["runs"][0]["checks"]
    assert (check["actual"][1], check["expected"][1]) == (21, 9)
    assert fmdesk.run("FD-001", fixture=check["label"]).to_json() == by_index


@pytest.mark.parametrize("in_a_file", [True, False])
def test_own_input_reaches_every_version_and_a_candidate(tmp_path, in_a_file):
    arguments, path = [[[0, 0], [4, 0], [4, 4], [6, 6], [4, 4], [0, 0]]], tmp_path / "ring.json"
    path.write_text(json.dumps(arguments))
    (tmp_path / "mine.py").write_text("def solve(ring): return float('nan'), {len(ring)}")
    result = fmdesk.run("FD-002", input=str(path) if in_a_file else arguments, with_=tmp_path / "mine.py")
    assert [run.version for run in result.runs] == ["broken", "attempt", "fixed", "mine"]
    assert result.to_json()["runs"][2]["checks"][0]["actual"] == [[0, 0], [4, 0], [4, 4], [0, 0]]
    assert statuses(result) == [["failed"], ["passed"], ["passed"], ["failed"]]


def test_failures_have_a_status_and_printing_is_kept_apart(capfd):
    subject = "def solve(x):\n    print('noise')\n    while x == 0: pass\n    return 2 // (x - 1)"
    source = script(subject, "for x in range(3):\n    check(str(x), solve(x), 2)")
    result = fmdesk.run(make_case(source, source), version="broken", timeout=0.7)
    assert (result.exit_code, statuses(result)) == (1, [["timeout", "error", "passed"]])
    assert capfd.readouterr() == ("", "")


def test_run_groups_versions_that_return_the_same():
    assert "attempt behaves like broken on all 40 checks" in str(
        fmdesk.run(archive("FA-68296"), variant="all")
    )
    assert fmdesk.run(archive("FA-87481")).to_json()["same_results"] == []


def test_verify_gives_a_line_for_each_case_of_a_folder():
    result = fmdesk.verify(shipped_folder("cases"), variant="all", jobs=2)
    assert result.ok
    assert [(line["id"], line["ok"], line["problems"]) for line in result.to_json()[:3]] == [
        (f"FD-00{n}", True, []) for n in (1, 2, 3)
    ]


def test_all_56_recorded_observations_reproduce():
    result = fmdesk.verify(fmdesk.load(archive("FA-87481")), map(archive, ("FA-70801", "FA-68296")))
    assert result.ok and sum(verdict.recorded for verdict in result.verdicts) == 56


def test_verify_exits_1_on_an_altered_source(tmp_path):
    record = fmdesk.show("FD-003").to_json()
    record["implementations"]["fixed"]["source"] += "# altered\n"
    (tmp_path / "altered.json").write_text(json.dumps(record))
    result = fmdesk.verify(tmp_path / "altered.json")
    assert (result.exit_code, result.to_json()["ok"]) == (1, False)
    assert "SHA-256" in result.to_json()["problems"][0]


def test_what_cannot_be_read_costs_only_itself():
    result = fmdesk.verify("FD-001", "missing.json")
    assert (result.ok, result.exit_code, len(result.to_json())) == (False, 2, 1)
    assert "missing.json" in str(result)


def test_a_report_never_replaces_what_is_verified(tmp_path):
    export = generated.write(tmp_path / "export.jsonl", 2, size=5000)
    before = export.read_bytes()
    for path in (export, tmp_path):
        with pytest.raises(fmdesk.FmdeskError, match="among the files to verify"):
            fmdesk.verify(path, report=export, force=True)
    assert export.read_bytes() == before
