import difflib
import json

import pytest

import fmdesk
from fmdesk.scoring.sniffing import answers_one_case, holds_samples
from tests.projects.repositories import BEFORE, BROKEN_PAIRS, FIX, MOVED, NEW_TESTS, imported
from tests.scoring.tasks import write_rows


def patch(old, new, name="src/shapes/pairs.py", text=BROKEN_PAIRS):
    sides = (one.lstrip("\n").splitlines(True) for one in (text, text.replace(old, new)))
    return "".join(difflib.unified_diff(*sides, f"a/{name}", f"b/{name}"))


RIGHT = patch("ring[1:]", "[*ring[1:], ring[0]]")


@pytest.fixture
def case(tmp_path):
    """One of its tests fails even after the fix, and so is asked of no answer."""
    never = {"tests/test_never.py": "def test_never():\n    assert False\n"}
    return fmdesk.load(imported(tmp_path, BEFORE | never, FIX).path)


def predictions(case, *patches):
    return [{"instance_id": case.id, "model_patch": one, "model_name_or_path": "m"} for one in patches]


def test_a_patch_passes_only_with_every_required_test(case, tmp_path):
    patches = [
        RIGHT,
        f"Close the ring:\n```diff\n{RIGHT}```",
        patch("ring[1:]", "list(ring[1:])"),
        patch("== 4", "> 0", "tests/test_area.py", NEW_TESTS),
        patch("ring[1:]", "ring[1:] + ring[:1] if ring[0][0] else []"),
        patch("ring[1:]", "[", text=BROKEN_PAIRS.replace("edges", "sides")),
        "",
        None,
    ]
    result = fmdesk.score(write_rows(tmp_path / "p.jsonl", predictions(case, *patches)), case=case)
    verdicts, groups = ([one[key] for one in result.samples] for key in ("verdict", "group"))
    assert verdicts == ["passed"] * 2 + ["failed"] * 3 + ["invalid"] * 3
    assert groups[2] == groups[3] != groups[4]
    assert (result.samples[2]["input"], result.samples[2]["checks"]) == (MOVED, 2)
    assert (result.to_json()["models"]["m"]["pass_at_k"], result.exit_code) == ({"1": 0.25}, 0)


@pytest.mark.parametrize("form", ["array", "keyed", "keyed on one line", "folder"])
def test_the_other_forms_of_predictions(case, tmp_path, form):
    path = tmp_path / "predictions"
    if form == "folder":
        path.mkdir()
        (path / f"{case.id}.patch").write_text(RIGHT)
    else:
        rows = predictions(case, RIGHT) if form == "array" else {case.id: {"model_patch": RIGHT}}
        path.write_text(json.dumps(rows, indent=None if "line" in form else 2))
    assert holds_samples(path, None, [case])
    assert not answers_one_case(path, [case])
    assert fmdesk.score(path, cases=tmp_path / "bug.zip").pass_at_k == {1: 1}


def test_a_project_is_neither_challenged_nor_set_as_a_task(case, tmp_path):
    path = write_rows(tmp_path / "p.jsonl", predictions(case, RIGHT))
    (sample,) = fmdesk.score(path, case=case, challenge=True).samples
    assert (sample["verdict"], sample["reason"].partition(":")[0]) == ("passed", "not challenged")
    with pytest.raises(fmdesk.FmdeskError, match="is a project"):
        fmdesk.prompts(case, output=tmp_path / "tasks.jsonl")
