import gzip
import json
import subprocess
import sys

import pytest

import fmdesk
from tests.scoring.tasks import HALVING, SHIFTING, write_rows
from tests.support import doubling


@pytest.fixture
def imported(tmp_path):
    fmdesk.import_humaneval(write_rows(tmp_path / "rows.jsonl", [HALVING, SHIFTING]), output=tmp_path / "out")
    return [fmdesk.load(tmp_path / "out" / f"Own_{number}.json") for number in (0, 1)]


def test_asserts_become_fixtures(imported):
    halving, shifting = imported
    assert halving.id == "Own/0"
    assert fmdesk.run(halving).summary == "broken 1 / 3, fixed 3 / 3"
    assert fmdesk.run(shifting).summary == "broken 0 / 21, fixed 21 / 21"
    assert fmdesk.trace(halving, version="fixed", fixture=1, step=0).state.locals == {"items": "[3]"}
    assert fmdesk.verify(imported).ok
    assert (
        subprocess.run(
            [sys.executable, "-c", shifting.version("fixed").source], capture_output=True
        ).returncode
        == 0
    )


def test_random_fixtures_are_the_same_in_every_run(imported):
    assert fmdesk.run(imported[1]).to_json() == fmdesk.run(imported[1]).to_json()


@pytest.mark.parametrize(
    ("answer", "passes"),
    [
        ("    return n - forth(0)\n", True),
        ("def back(n):\n    return float(str(n)) - forth(0)\n", True),
        ("    return n - math.floor(5)\n", False),  # Only the test imports math.
    ],
)
def test_an_answer_has_the_prompts_names_and_not_the_tests(imported, tmp_path, answer, passes):
    (tmp_path / "mine.py").write_text(answer)
    (run,) = fmdesk.run(imported[1], with_=tmp_path / "mine.py", version="mine").runs
    assert (run.passed, run.isolated) == (passes, True)


def test_a_bad_row_costs_only_itself(tmp_path):
    rows = [
        HALVING | {"task_id": "../x"},
        {"task_id": "A"},
        HALVING | {"task_id": "B", "test": "def check(f): ..."},
    ]
    text = write_rows(tmp_path / "rows", rows).read_text() + "{broken\n" + json.dumps(SHIFTING)
    (tmp_path / "rows.gz").write_bytes(gzip.compress(text.encode()))
    result = fmdesk.import_humaneval(tmp_path / "rows.gz", output=tmp_path / "out").to_json()
    assert [one["id"] for one in result["imported"]] == ["../x", "Own/1"]
    assert [one["program"] for one in result["left_out"]] == ["A", "B", "line 4"]
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["Own_1.json", "___x.json"]


def written(tmp_path, *cases, **options):
    fmdesk.prompts(*cases, output=tmp_path / "tasks.jsonl", force=True, **options)
    return [json.loads(line) for line in (tmp_path / "tasks.jsonl").read_text().splitlines()]


def test_a_prompt_gives_nothing_away(tmp_path):
    case = doubling("D-1", contract="Doubles x.", root_cause="It subtracts.", title="Minus for plus")
    (task,) = written(tmp_path, case)
    assert task["task_id"] == "D-1"
    assert "Doubles x." in task["prompt"]
    assert "return x - x" in task["prompt"]
    assert not [text for text in ("x + x", "subtracts", "Minus", "check", "2 * N") if text in task["prompt"]]
    assert "It subtracts." in written(tmp_path, case, hint="root-cause")[0]["prompt"]


def test_a_bare_prompt_is_kept_and_a_buggy_solution_is_shown(imported, tmp_path):
    bare, buggy = written(tmp_path, imported)
    assert bare["prompt"] == HALVING["prompt"]
    assert "has a bug" in buggy["prompt"]


def test_prompts_come_from_a_search(imported, tmp_path):
    fmdesk.library.add(tmp_path / "out")
    assert [task["task_id"] for task in written(tmp_path, search="undoes")] == ["Own/1"]
