import json

import pytest

from tests.authoring.lookalike import checkout

BROKEN = (
    'def middle(items):\n    """The middle item by size."""\n    return items[len(items) // 2], len(items)\n'
)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.py").write_text(BROKEN)
    (tmp_path / "try.py").write_text(BROKEN.replace("items[", "items[::-1]["))
    (tmp_path / "new.py").write_text(BROKEN.replace("items[", "sorted(items)["))
    (tmp_path / "one.json").write_text("[[5]]")
    (tmp_path / "many.jsonl").write_text('{"args": [[9, 1, 4]], "expected": [4, 3], "label": "unsorted"}\n')
    return tmp_path


def test_a_new_case_survives_every_form(fmdesk, files):
    inputs = ("--args", "[2, 3, 1]", "--input", "one.json", "--inputs", "many.jsonl")
    command = (
        "new",
        "old.py",
        "new.py",
        "--attempt",
        "try.py",
        *inputs,
        "--id",
        "M-1",
        "--root-cause",
        "No sort",
    )
    made = fmdesk(*command, "-o", "case.json", "--json")
    assert (made.code, made.json["checks"], made.json["warnings"]) == (0, 3, [])
    record = json.loads((files / "case.json").read_text())
    assert (record["contract"], record["root_cause"]) == ("The middle item by size.", "No sort")
    for name in ("case.zip", "folder"):
        assert fmdesk(*command, "-o", name).code == 0
        assert fmdesk("export", name, "-o", "back.json", "--force").code == 0
        assert json.loads((files / "back.json").read_text()) == record
    assert fmdesk("verify", "case.json", "--variant", "all").code == 0
    checks = fmdesk("run", "case.json", "--version", "attempt", "--json").json["runs"][0]["checks"]
    assert [(one["label"], one["status"]) for one in checks] == [
        ("middle([2, 3, 1])", "failed"),
        ("middle([5])", "passed"),
        ("unsorted", "failed"),
    ]


def test_expected_values_stand_in_for_a_fixed_file(fmdesk, files):
    assert fmdesk("new", "old.py", "--inputs", "many.jsonl", "-o", "case.json").code == 0
    runs = fmdesk("run", "case.json", "--with", "new.py", "--json").json["runs"]
    assert [run["checks"][0]["status"] for run in runs] == ["failed", "passed"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("old.py --input one.json -o x.json", "one.json: with no fixed version"),
        ("old.py gone.py --args [1] -o x.json", "gone.py: no such file"),
        ("old.py new.py --function mid --args [1] -o x.json", "its functions are: middle"),
        ("old.py new.py --args [1] -o one.json", "one.json: it already exists"),
        ("old.py new.py --input one.json -o one.json --force", "holds the inputs"),
        ("old.py new.py --args [1] -o new.py --force", "a case is saved as"),
        ("old.py new.py --inputs old.py -o x.json", "old.py: not valid JSON"),
    ],
)
def test_bad_input_changes_nothing(fmdesk, files, arguments, message):
    before = {path: path.read_bytes() for path in files.iterdir()}
    result = fmdesk("new", *arguments.split())
    assert result.code == 2 and message in result.err
    assert {path: path.read_bytes() for path in files.iterdir()} == before


def test_an_import_steps_under_its_own_name_and_is_safe_to_repeat(fmdesk, tmp_path):
    out = tmp_path / "out"
    command = ("import", "quixbugs", checkout(tmp_path / "qb", ["bump", "pairs", "untested"]), "-o", out)
    report = fmdesk(*command, "--json").json
    assert [one["path"] for one in report["imported"]] == [str(out / "bump.json"), str(out / "pairs.json")]
    assert report["left_out"] == [{"program": "untested", "reason": "it has no tests"}]
    assert [one["program"] for one in report["checks_left_out"]] == ["bump"]
    step = fmdesk("trace", out / "bump.json", "--version", "broken", "--fixture", 0, "--json").json
    assert (step["function"], step["locals"]["digits"]) == ("bump", "[2, 2]")
    assert fmdesk("why", out / "bump.json", "--fixture", 0, "--json").json["left"]["line"] == 2

    again, first = fmdesk(*command), (out / "bump.json").read_text()
    assert again.code == 0 and "untested: left out: it has no tests" in again.out
    (out / "bump.json").write_text("mine")
    refused = fmdesk(*command)
    assert refused.code == 2 and "bump.json" in refused.err and (out / "bump.json").read_text() == "mine"
    assert fmdesk(*command, "--force").code == 0 and (out / "bump.json").read_text() == first


def test_another_folder_is_not_imported(fmdesk, tmp_path):
    result = fmdesk("import", "quixbugs", tmp_path, "-o", tmp_path / "out")
    assert result.code == 2 and "no python_programs folder" in result.err and not (tmp_path / "out").exists()
