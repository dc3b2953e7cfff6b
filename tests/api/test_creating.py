"""`new` and `import_quixbugs`."""

import json

import pytest

import fmdesk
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


def test_a_new_case_survives_every_form(files):
    given = {"attempt": "try.py", "args": "[2, 3, 1]", "input": "one.json", "inputs": "many.jsonl"}
    given |= {"id": "M-1", "root_cause": "No sort"}
    made = fmdesk.new("old.py", "new.py", **given, output="case.json")
    assert (made.checks, made.warnings) == (3, [])
    record = json.loads((files / "case.json").read_text())
    assert (record["contract"], record["root_cause"]) == ("The middle item by size.", "No sort")
    for name in ("case.zip", "folder"):
        fmdesk.new("old.py", "new.py", **given, output=name)
        assert fmdesk.show(name).to_json() == record
    assert fmdesk.verify("case.json", variant="all").ok
    assert [
        (one.label, one.status) for one in fmdesk.run("case.json", version="attempt").runs[0].outcomes
    ] == [
        ("middle([2, 3, 1])", "failed"),
        ("middle([5])", "passed"),
        ("unsorted", "failed"),
    ]


def test_inputs_can_be_python_values(files):
    made = fmdesk.new("old.py", "new.py", input=[(2, 3, 1)], inputs=[[[7]], "many.jsonl"], output="case.json")
    labels = [one.label for one in fmdesk.run(made.case, version="fixed").runs[0].outcomes]
    assert labels == ["middle((2, 3, 1))", "middle([7])", "unsorted"]


def test_expected_values_stand_in_for_a_fixed_file(files):
    fmdesk.new("old.py", inputs="many.jsonl", output="case.json")
    assert [run.passed for run in fmdesk.run("case.json", with_="new.py").runs] == [False, True]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"fixed": None, "args": (), "input": "one.json"}, "one.json: with no fixed version"),
        ({"fixed": "gone.py"}, "gone.py: no such file"),
        ({"function": "mid"}, "its functions are: middle"),
        ({"output": "one.json"}, "one.json: it already exists"),
        ({"input": "one.json", "output": "one.json", "force": True}, "holds the inputs"),
        ({"output": "new.py", "force": True}, "a case is saved as"),
        ({"inputs": "old.py"}, "old.py: not valid JSON"),
    ],
)
def test_bad_input_changes_nothing(files, given, message):
    before = {path: path.read_bytes() for path in files.iterdir()}
    with pytest.raises(fmdesk.FmdeskError, match=message):
        fmdesk.new("old.py", **{"fixed": "new.py", "args": "[1]", "output": "x.json"} | given)
    assert {path: path.read_bytes() for path in files.iterdir()} == before


def test_an_import_steps_under_its_own_name_and_is_safe_to_repeat(tmp_path):
    out, source = tmp_path / "out", checkout(tmp_path / "qb", ["bump", "pairs", "untested"])
    report = fmdesk.import_quixbugs(source, output=out).to_json()
    assert [one["path"] for one in report["imported"]] == [str(out / "bump.json"), str(out / "pairs.json")]
    assert report["left_out"] == [{"program": "untested", "reason": "it has no tests"}]
    assert [one["program"] for one in report["checks_left_out"]] == ["bump"]
    step = fmdesk.trace(out / "bump.json", fixture=0).state
    assert (step.function, step.locals["digits"]) == ("bump", "[2, 2]")
    assert fmdesk.why(out / "bump.json", fixture=0).left.line == 2

    assert "untested: left out: it has no tests" in str(fmdesk.import_quixbugs(source, output=out))
    first = (out / "bump.json").read_text()
    (out / "bump.json").write_text("mine")
    with pytest.raises(fmdesk.FmdeskError, match=r"bump\.json"):
        fmdesk.import_quixbugs(source, output=out)
    assert (out / "bump.json").read_text() == "mine"
    fmdesk.import_quixbugs(source, output=out, force=True)
    assert (out / "bump.json").read_text() == first


def test_another_folder_is_not_imported(tmp_path):
    with pytest.raises(fmdesk.FmdeskError, match="no python_programs folder"):
        fmdesk.import_quixbugs(tmp_path, output=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_path_that_the_system_refuses_is_bad_input(tmp_path):
    with pytest.raises(fmdesk.FmdeskError, match="xxx"):
        fmdesk.import_quixbugs("x" * 5000, output=tmp_path)
