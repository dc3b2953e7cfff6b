"""`trace` and `why`."""

import fmdesk
from tests.support import archive, make_case, script


def why(case, fixture, **rest):
    return fmdesk.why(archive(case), variant=1, fixture=fixture, **rest)


def edited(tmp_path, case, old, new):
    source = fmdesk.load(archive(case)).version("broken").source
    assert old in source
    (tmp_path / "mine.py").write_text(source.replace(old, new))
    return tmp_path / "mine.py"


def deciding(found):
    return found.kind, found.left.line, found.right.line


def test_why_finds_the_first_split_of_the_quadtree():
    found = why("FA-87481", 0, right="attempt")
    assert deciding(found) == ("branch", 38, 38)
    assert found.left.locals["o"].startswith("[33,")
    assert "broken takes the branch and attempt does not" in found.explanation


def test_why_finds_the_loops_second_visit():
    found, case = why("FA-70801", 1, right="fixed"), fmdesk.load(archive("FA-70801"))
    assert deciding(found) == ("branch", 9, 9)
    lines = [
        fmdesk.trace(case, variant=1, fixture=1, step=at).state.line for at in range(found.left.step + 1)
    ]
    assert lines.count(9) == 2


def test_why_finds_the_disabled_channel_and_no_fault_in_a_harmless_edit(tmp_path):
    line = fmdesk.load(archive("FA-68296")).version("broken").source.splitlines()[10].strip()
    found = why("FA-68296", 2, with_=edited(tmp_path, "FA-68296", line, "if not en:"))
    assert deciding(found) == ("branch", 11, 11) and found.left.locals["ch"] == "4"
    assert not why("FA-68296", 2, right="attempt").diverges


def test_the_lasting_difference_is_a_quadrants_split(tmp_path):
    found = why("FA-87481", 0, lasting=True, with_=edited(tmp_path, "FA-87481", ">= cap", "> cap"))
    assert found.diverges and "'s': 8" in found.left.locals["n"]


def test_trace_why_and_draw_take_the_users_input():
    given = {"case": "FD-002", "input": [[[0, 0], [4, 0], [6, 0], [4, 0], [4, 4], [0, 0]]]}
    first, last = fmdesk.trace(**given, step=0).state, fmdesk.trace(**given)
    assert first.function == "solve" and list(first.locals) == ["ring"]
    assert last.complete and last.state.step == last.steps - 1
    assert fmdesk.why(**given).left.line == 19
    roles = {shape["role"]: shape.get("points") for shape in fmdesk.draw(**given, step=2).to_json()["shapes"]}
    assert len(roles["working"]) == 5 and "actual" not in roles
    assert fmdesk.draw(**given, scene="structure").to_json()["scene"] == "structure"


def test_a_hung_run_is_traced_as_far_as_it_went():
    source = script("def solve(n):\n    while True:\n        n += 1", "check('x', solve(0), 1)")
    found = fmdesk.trace(make_case(source), timeout=0.5, max_steps=50)
    assert not found.complete and found.steps >= 50 and int(found.state.locals["n"]) > 20
