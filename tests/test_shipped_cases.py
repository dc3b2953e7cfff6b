"""The shipped cases under plain Python, so that a fault in the runner cannot hide one in a case."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

import pytest

CASES = Path(__file__).resolve().parent.parent / "cases"
RECORDS = {path.stem: json.loads(path.read_text(encoding="utf-8")) for path in sorted(CASES.glob("*.json"))}
VERSIONS = [(case, version) for case, record in RECORDS.items() for version in record["implementations"]]

# Checks passed in variants 1 to 5 by the Failure Map cases that these follow.
SCORES = {
    "FD-001": {"broken": [3, 4, 4, 4, 4], "attempt": [3, 4, 1, 4, 4], "fixed": [8] * 5},
    "FD-002": {"broken": [3, 3, 3, 3, 3], "attempt": [6, 5, 7, 6, 6], "fixed": [8] * 5},
    "FD-003": {"broken": [5, 5, 5, 4, 5], "attempt": [5, 5, 5, 4, 5], "fixed": [8] * 5},
}


def source_of(case, version):
    return RECORDS[case]["implementations"][version]["source"]


def run_script(source, folder):
    script = folder / "script.py"
    script.write_text(source, encoding="utf-8")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=60)
    assert done.stderr == ""
    return {"exit_code": done.returncode, **json.loads(done.stdout)}


@pytest.mark.parametrize("case", RECORDS)
def test_file_is_named_after_its_id(case):
    assert RECORDS[case]["id"] == case


@pytest.mark.parametrize(("case", "version"), VERSIONS)
def test_source_matches_its_hash(case, version):
    digest = hashlib.sha256(source_of(case, version).encode()).hexdigest()
    assert digest == RECORDS[case]["implementations"][version]["sha256"]


@pytest.mark.parametrize(("case", "version"), VERSIONS)
def test_plain_python_gives_the_recorded_results(case, version, tmp_path):
    fresh = run_script(source_of(case, version), tmp_path)
    recorded = RECORDS[case]["verification"][version]
    for key in ("observations", "passed", "exit_code"):
        assert fresh[key] == recorded[key]


@pytest.mark.parametrize("version", ["broken", "attempt", "fixed"])
@pytest.mark.parametrize("case", SCORES)
def test_every_variant_scores_like_the_original(case, version, tmp_path):
    scores = []
    for variant in range(1, 6):
        source = source_of(case, version).replace("\nN = 1\n", f"\nN = {variant}\n")
        observations = run_script(source, tmp_path)["observations"]
        assert len(observations) == 8
        scores.append(sum(observation["passed"] for observation in observations))
    assert scores == SCORES[case][version]


@pytest.mark.parametrize("case", SCORES)
def test_versions_differ_in_one_line(case):
    sources = [source_of(case, version).splitlines() for version in SCORES[case]]
    assert sum(len(set(lines)) > 1 for lines in zip(*sources, strict=True)) == 1


def test_sixteen_cases_ship_and_one_has_no_repair():
    assert len(RECORDS) == 16
    assert [case for case, record in RECORDS.items() if "fixed" not in record["implementations"]] == [
        "FD-011"
    ]


@pytest.mark.parametrize(("case", "version"), [pair for pair in VERSIONS if pair[0] not in SCORES])
def test_every_variant_tells_the_versions_apart(case, version, tmp_path):
    for variant in range(2, 6):
        source = source_of(case, version).replace("\nN = 1\n", f"\nN = {variant}\n")
        assert run_script(source, tmp_path)["passed"] == (version == "fixed")
