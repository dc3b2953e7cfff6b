"""Work follows a case when its fixtures change, and never passes to another case."""

import json

import pytest

from fmdesk.authoring.inputs import typed_inputs
from fmdesk.authoring.new import Recipe
from fmdesk.authoring.new import make_case as new
from fmdesk.model.case import source_hash
from fmdesk.storage.case_store import DISPUTED, NOTES, REPAIR, CaseStore, all_progress, keep_work_of
from fmdesk.storage.identity import case_hash
from tests.support import make_case, script, write_record

BROKEN = "def helper(x):\n    return x\n\ndef {name}(x):\n    return helper(x)\n"


@pytest.fixture
def made(context, tmp_path):
    def make(*inputs, broken=BROKEN, name="double"):
        files = {"broken": tmp_path / "broken.py", "fixed": tmp_path / "fixed.py"}
        files["broken"].write_text(broken.format(name=name))
        files["fixed"].write_text(f"def {name}(x):\n    return x + x\n")
        return new(context, Recipe(files, typed_inputs("\n".join(inputs)), name)).case

    return make


def save(case, section, texts):
    store = CaseStore(case)
    store.set_texts(section, texts)
    assert store.save() == []


def store_by_revision(home, case, **sections):
    """As release 0.1 did."""
    path = home / "cases" / f"{source_hash(case.id + chr(10) + case.versions[0].source)[:32]}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"format": 1, "case": case.id, **sections}))
    return path


@pytest.mark.parametrize("name", ["double", "solve"])
def test_notes_and_disputes_follow_a_case_that_gains_and_loses_inputs(made, name):
    first = made("1", "2", name=name)
    save(first, NOTES, {"text": "mine"})
    save(first, DISPUTED, {"1:1": "two is special"})
    longer = made("Fraction(1, 3)", "5", "2", "1", name=name)
    assert CaseStore(longer).texts(NOTES) == {"text": "mine"}
    assert CaseStore(longer).texts(DISPUTED) == {"1:2": "two is special"}
    assert CaseStore(made("1", "3", name=name)).texts(DISPUTED) == {}
    assert CaseStore(first).texts(DISPUTED) == {"1:1": "two is special"}
    save(longer, DISPUTED, {"1:2": "", "1:3": "one"})
    assert CaseStore(first).texts(DISPUTED) == {"1:0": "one"}


def test_a_dispute_does_not_pass_to_an_input_with_the_same_label_and_result():
    def case(*numbers):
        return make_case(
            script("def solve(x): ...", "\n".join(f"check('a', solve({n}), 0)" for n in numbers))
        )

    save(case(1, 2), DISPUTED, {"1:0": "no"})
    assert CaseStore(case(3, 2, 1)).texts(DISPUTED) == {"1:2": "no"}


def test_a_dispute_in_a_loop_without_records_holds_only_for_its_own_revision():
    one, two = (
        make_case(script("def solve(x): ...", f"for x in {xs}: check('a', solve(x), 0)"))
        for xs in ([1], [2, 1])
    )
    save(one, DISPUTED, {"2:0": "no"})
    assert (CaseStore(one).texts(DISPUTED), CaseStore(two).texts(DISPUTED)) == ({"2:0": "no"}, {})


def test_cases_of_one_id_with_other_code_share_nothing():
    solve = "def solve(x): return helper(x)\n"
    subjects = [
        f"{before}{solve}{after}"
        for n in (1, 2)
        for helper in (f"def helper(x): return {n}\n", f'def helper(x): return """\nab\n{n}"""\n')
        for before, after in (
            (helper, ""),
            ("", helper),
            ("", f"TABLE = [0]\nTABLE[0] = {len(helper)}{n}\ndef helper(x): return TABLE[0]\n"),
        )
    ]
    cases = [make_case(script(one, "check('a', solve(1), 0)"), id=id) for one in subjects for id in "AB"]
    assert len(set(map(case_hash, cases))) == len(cases)


def test_the_name_of_a_store_never_changes():
    source = "def solve(x):\n\n    return f(x)\ndef f(x): return x\ncheck('a', solve(1), 2)\n"
    code = "def solve(x):\n    return f(x)\ndef f(x): return x"
    assert CaseStore(make_case(source)).path.stem == source_hash(f"T-1\n\0{code}")[:32]


def test_work_of_the_last_release_follows_a_file_that_is_replaced(made, home, tmp_path):
    first, second = made("1", "2"), made("3", "1", "2")
    store_by_revision(home, first, notes={"text": "mine"}, disputed={"1:1": "two"})
    keep_work_of(write_record(tmp_path / "case.json", first))
    assert (CaseStore(second).texts(NOTES), CaseStore(second).texts(DISPUTED)) == (
        {"text": "mine"},
        {"1:2": "two"},
    )
    assert all_progress() == {case_hash(second): "started"}


def test_work_on_two_revisions_is_joined_and_none_is_lost(made, home):
    for case, word in ((made("1"), "first"), (last := made("1", "2"), "second")):
        store_by_revision(home, case, notes={"text": word}, repair={"draft": word})
        CaseStore(case)
    assert CaseStore(last).texts(NOTES) == {"text": "first\n\nsecond"}
    assert CaseStore(last).texts(REPAIR) == {"draft": "first"}
    assert [path.read_text() for path in (home / "set-aside").iterdir()] == ["second"]


def test_a_store_that_cannot_be_moved_is_read_in_place(home):
    case = make_case(script("def solve(x): ...", "check('a', solve(1), 0)"))
    older = store_by_revision(home, case, disputed={"1:0": "no"})
    (home / "saving.lock").mkdir()
    assert (CaseStore(case).texts(DISPUTED), older.exists()) == ({"1:0": "no"}, True)


@pytest.mark.parametrize(("body", "notes"), [("return x", {"text": "mine"}), ("return -x", {})])
def test_work_follows_when_new_keeps_more_round_the_same_function(home, tmp_path, body, notes):
    function = "def helper(x): {}\n{}def f(x): return helper(x)\nsolve = f"
    first, second = (
        make_case(script(function.format(*parts), "check('a', solve(1), 0)"))
        for parts in (("return x", ""), (body, "# Set-up\ndef prepare(): ...\nprepare()\n"))
    )
    store_by_revision(home, first, notes={"text": "mine"})
    keep_work_of(write_record(tmp_path / "case.json", first), second)
    assert CaseStore(second).texts(NOTES) == notes
