import pytest

from fmdesk.model.errors import InputError
from fmdesk.repair.answer import with_candidate_file
from fmdesk.runner.checks import finished_runs
from tests.support import make_case, script

CASE = make_case(
    script(
        "def twice(x): return 2 * x\ndef solve(x): return twice(x) + 1",
        "fixtures = [(1, 2), (2, 4)]\nfor x, expected in fixtures: check(str(x), solve(x), expected)",
    )
)


def with_text(tmp_path, text, name="mine.py"):
    (tmp_path / name).write_text(text)
    return with_candidate_file(CASE, tmp_path / name)


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("def solve(x): return twice(x)", 2),
        ("def solve(x): return go(x)\ndef go(x): return x + x", 2),
        ("def twice(x): return 2 * x - 1\ndef solve(x): return twice(x) + 1", 2),
        ("from __future__ import annotations\ndef solve(x: Unknown): return 2 * x", 2),
        ("def solve(x): return 2 * x\nif __name__ == '__main__':\n    print(solve(int(input())))", 2),
        ("def solve(v): return x * v\nx = 2", 2),
        ("def check(v): return 2 * v\ndef solve(x): return check(x)", 2),
        ("def solve(x): return dict(fixtures)[x]", 0),
        ("class fixtures: pass\ndef solve(x): return dict(fixtures)[x]", 0),
        ("fixtures = []\ndef solve(x): return dict(fixtures)[x]", 0),
        (script("def solve(x): return 0", "check('easy', solve(1), 0)"), 0),
    ],
    ids=lambda value: str(value)[:40],
)
def test_the_cases_own_fixtures_judge_a_candidate(context, tmp_path, text, passes):
    case = with_text(tmp_path, text)
    (run,) = finished_runs(context, case, [case.best], [1])
    assert run.score == f"{passes} / 2"


@pytest.mark.parametrize(
    ("text", "cause"), [("x = 1", "no `solve`"), ("\ndef solve(:", "line 2"), ("\0", "")]
)
def test_a_bad_file_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"mine\.py: .*{cause}") as caught:
        with_text(tmp_path, text)
    assert "None" not in str(caught.value)


def test_a_name_that_is_taken_gets_a_number(tmp_path):
    assert with_text(tmp_path, "def solve(x): pass", "broken.py").names == ("broken", "broken-2")


@pytest.mark.parametrize("stem", ["draft", "local", "fixed"])
def test_a_file_keeps_its_stem_when_no_version_has_it(tmp_path, stem):
    assert with_text(tmp_path, "def solve(x): pass", f"{stem}.py").best.name == stem
