"""`run` and `verify`."""

import json
import sys

from fmdesk.storage.shipped import shipped_folder
from tests.support import archive, make_case, script, write_record


def statuses(result):
    return [[check["status"] for check in run["checks"]] for run in result.json["runs"]]


def test_run_reports_every_version_and_variant(fmdesk):
    result = fmdesk("run", "FD-002", "--variant", "all", "--json")
    assert result.code == 1
    assert [row.count("passed") for row in statuses(result)] == [3] * 5 + [6, 5, 7, 6, 6] + [8] * 5
    last = result.json["runs"][-1]
    assert (last["version"], last["variant"]) == ("fixed", 5)
    assert last["checks"][0].keys() >= {"label", "status", "actual", "expected"}


def test_run_exits_0_when_all_pass(fmdesk):
    result = fmdesk("run", "FD-003", "--version", "fixed", "--python", sys.executable)
    assert result.code == 0 and "8 / 8" in result.out


def test_a_fixture_is_an_index_or_a_label(fmdesk):
    by_index = fmdesk("run", "FD-001", "--fixture", "0", "--json").json
    (check,) = by_index["runs"][0]["checks"]
    assert (check["actual"][1], check["expected"][1]) == (21, 9)
    assert fmdesk("run", "FD-001", "--fixture", check["label"], "--json").json == by_index


def test_own_input_reaches_every_version_and_a_candidate(fmdesk, tmp_path):
    (tmp_path / "ring.json").write_text("[[[0, 0], [4, 0], [4, 4], [6, 6], [4, 4], [0, 0]]]")
    (tmp_path / "mine.py").write_text("def solve(ring): return float('nan'), {len(ring)}")
    result = fmdesk(
        "run", "FD-002", "--input", tmp_path / "ring.json", "--with", tmp_path / "mine.py", "--json"
    )
    assert [run["version"] for run in result.json["runs"]] == ["broken", "attempt", "fixed", "mine"]
    assert result.json["runs"][2]["checks"][0]["actual"] == [[0, 0], [4, 0], [4, 4], [0, 0]]
    assert statuses(result) == [["failed"], ["passed"], ["passed"], ["failed"]]


def test_failures_have_a_status_and_printing_does_not_spoil_the_json(fmdesk, tmp_path):
    subject = "def solve(x):\n    print('noise')\n    while x == 0: pass\n    return 2 // (x - 1)"
    source = script(subject, "for x in range(3):\n    check(str(x), solve(x), 2)")
    path = write_record(tmp_path / "case.json", make_case(source, source))
    result = fmdesk("run", path, "--version", "broken", "--timeout", "0.7", "--json")
    assert (result.code, statuses(result)) == (1, [["timeout", "error", "passed"]])


def test_verify_prints_a_line_for_each_case_of_a_folder(fmdesk):
    result = fmdesk("verify", shipped_folder("cases"), "--variant", "all", "--jobs", "2", "--json")
    lines = [json.loads(line) for line in result.out.splitlines()]
    assert result.code == 0
    assert [(line["id"], line["ok"], line["problems"]) for line in lines[:3]] == [
        (f"FD-00{n}", True, []) for n in (1, 2, 3)
    ]


def test_all_56_recorded_observations_reproduce(fmdesk):
    result = fmdesk("verify", *map(archive, ("FA-87481", "FA-70801", "FA-68296")), "--json")
    assert result.code == 0
    assert sum(json.loads(line)["recorded"] for line in result.out.splitlines()) == 56


def test_verify_exits_1_on_an_altered_source(fmdesk, tmp_path):
    record = fmdesk("show", "FD-003", "--json").json
    record["implementations"]["fixed"]["source"] += "# altered\n"
    (tmp_path / "altered.json").write_text(json.dumps(record))
    result = fmdesk("verify", tmp_path / "altered.json", "--json")
    assert (result.code, result.json["ok"]) == (1, False)
    assert "SHA-256" in result.json["problems"][0]
