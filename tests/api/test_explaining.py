"""`explain`, the version name `reference`, and counterexamples that count."""

import json

import pytest

import fmdesk
from fmdesk.repair import found
from fmdesk.repair.local import with_local_repair
from fmdesk.storage.case_store import FOUND_REPAIRS, REPAIR, CaseStore, all_progress
from tests.support import make_case, script

LISTS = "([3, 1, 2], [5, 5], [9], [4, 0, 8, 2], [1, 7], [2, 6, 3])"
SUBJECT = """
def solve(xs):
    best = xs[0]
    for x in xs:
        if {}:
            best = x
    return best
"""


def program(test, lists=LISTS):
    return script(SUBJECT.format(test), f"for xs in {lists}: check(str(xs), solve(xs), max(xs))")


WITHHELD = make_case(program("x < best"), program("x != best"))
HOPELESS = make_case(
    *(
        script(f"def solve(a):\n    b = a\n    return {step}", "check('x', solve(1), 'north')")
        for step in ("b", "-b")
    )
)


@pytest.fixture
def overfit(tmp_path):
    (tmp_path / "four.py").write_text("def solve(xs):\n    return max(xs[:4])\n")
    return tmp_path / "four.py"


def test_a_withheld_repair_is_found_explained_and_remembered(monkeypatch):
    answer = fmdesk.explain(WITHHELD, seconds=120).to_json()
    assert (answer["line"], answer["fixture"], answer["repair"]["origin"]) == (8, 0, "found")
    assert "Line 8 is at fault: `if x < best:`. A found repair has `if x > best:`" in answer["explanation"]
    assert "Broken gives 1, where 3 is expected" in answer["explanation"]
    assert answer["repair"]["source"] == program("x > best")
    assert all_progress() == {}

    monkeypatch.setattr("fmdesk.repair.suggest.suggest", None)
    assert fmdesk.explain(WITHHELD).to_json() == answer
    assert found.recall(make_case(program("x < best", "([1, 2], [4, 3])"))) is None


def test_a_damaged_memory_only_costs_a_search():
    store = CaseStore(WITHHELD)
    store.set_texts(FOUND_REPAIRS, {"search": json.dumps({"revision": 1})[:-3]})
    store.save()
    assert fmdesk.explain(WITHHELD, seconds=120).line == 8


def test_the_cases_repair_goes_before_the_local_one_and_that_before_a_search():
    store = CaseStore(WITHHELD)
    store.set_texts(REPAIR, {"local": program("best <= x")})
    store.save()
    local = with_local_repair(WITHHELD)
    repaired = with_local_repair(make_case(program("x < best"), fixed=program("best < x")))
    for case, origin, text in ((local, "local", "best <= x"), (repaired, "fixed", "best < x")):
        assert fmdesk.explain(case).repair.origin == origin
        assert f"+        if {text}:" in fmdesk.diff(case, right="reference").diff


def test_with_no_repair_the_likeliest_line_is_named_and_there_is_no_reference(monkeypatch):
    answer = fmdesk.explain(HOPELESS, seconds=1)
    assert (answer.line, answer.repair) == (7, None)
    assert "The attempt changes it, and it is run by 5 of 5 failing checks" in answer.explanation
    monkeypatch.setattr(found, "find", lambda *_: found.Progress())
    with pytest.raises(fmdesk.FmdeskError, match="there is no `reference`"):
        fmdesk.run(HOPELESS, version="reference")


def test_a_case_that_passes_has_nothing_to_explain():
    with pytest.raises(fmdesk.FmdeskError, match="nothing to explain"):
        fmdesk.explain(make_case(program("x > best")))


def test_reference_works_in_every_command(tmp_path):
    fmdesk.explain(WITHHELD, seconds=120)
    assert fmdesk.run(WITHHELD, version="reference").passed
    assert fmdesk.why(WITHHELD, right="reference").left.line == 8
    assert fmdesk.trace(WITHHELD, version="reference").state.value == "3"
    assert fmdesk.draw(WITHHELD, version="reference").to_json()["shapes"]
    fmdesk.export(WITHHELD, version="reference", output=tmp_path / "repair.py")
    assert (tmp_path / "repair.py").read_text() == program("x > best")
    assert fmdesk.export(WITHHELD, output=tmp_path / "case.json").versions == ("broken", "attempt")
    fmdesk.report(WITHHELD, right="reference", output=tmp_path / "page.html")
    assert "Found repair" in (tmp_path / "page.html").read_text()


def test_a_candidate_is_attacked_by_default_and_a_kept_counterexample_counts(overfit):
    fmdesk.explain(WITHHELD, seconds=120)
    for _ in range(2):
        answer = fmdesk.challenge(WITHHELD, with_=overfit, keep=True, seconds=120)
        assert (answer.names, answer.kept, len(answer.args[0])) == (["found", "four"], "counterexample 1", 5)
    assert fmdesk.run(WITHHELD, with_=overfit, version="four").passed

    mine = fmdesk.run(WITHHELD, with_=overfit, version=["four", "reference"], my_fixtures=True)
    assert (mine.exit_code, mine.summary) == (1, "four 6 / 6 (yours 0 / 1), found 6 / 6 (yours 1 / 1)")
    last = mine.to_json()["runs"][0]["checks"][-1]
    assert (last["own"], last["status"], last["expected"]) == (True, "failed", max(answer.args[0]))


def test_broken_is_attacked_only_when_it_is_named(overfit):
    answer = fmdesk.challenge(WITHHELD, with_=overfit, left="broken")
    assert (answer.names, answer.found) == (["broken", "four"], True)


def test_with_nothing_right_to_compare_with_only_a_new_crash_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(found, "find", lambda *_: found.Progress())
    (tmp_path / "sound.py").write_text("def solve(xs):\n    return max(xs)\n")
    (tmp_path / "frail.py").write_text("def solve(xs):\n    return max(xs) ** 2 // max(xs)\n")
    sound = fmdesk.challenge(WITHHELD, with_=tmp_path / "sound.py", seconds=1)
    assert not sound.found and "no other repair to compare with" in sound.to_json()["note"]
    frail = fmdesk.challenge(WITHHELD, with_=tmp_path / "frail.py", seconds=120).to_json()
    assert frail["args"] == [[0]] and frail["right_error"].startswith("ZeroDivisionError")


def test_a_long_line_is_quoted_round_its_change():
    test = "len(xs) > 0 and xs is not None and x {} best and isinstance(x, int)"
    answer = fmdesk.explain(make_case(program(test.format("<")), fixed=program(test.format(">"))))
    assert "Line 8 is at fault: `… x < best …`. The repair has `… x > best …`." in answer.explanation
