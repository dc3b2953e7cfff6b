import json

import pytest

from fmdesk.formats.read import read_case
from tests.support import archive, make_case, script, write_record


def why(fmdesk, case, fixture, *rest):
    result = fmdesk("why", archive(case), "--variant", 1, "--fixture", fixture, "--json", *rest)
    assert result.code == 0
    return result.json


def edited(tmp_path, case, old, new):
    source = read_case(archive(case)).version("broken").source
    assert old in source
    (tmp_path / "mine.py").write_text(source.replace(old, new))
    return "--with", tmp_path / "mine.py", "--right", "mine"


def deciding(found):
    return found["kind"], found["left"]["line"], found["right"]["line"]


def test_why_finds_the_first_split_of_the_quadtree(fmdesk):
    found = why(fmdesk, "FA-87481", 0, "--right", "attempt")
    assert deciding(found) == ("branch", 38, 38)
    assert found["left"]["locals"]["o"].startswith("[33,")
    assert "broken takes the branch and attempt does not" in found["explanation"]


def test_why_finds_the_loops_second_visit(fmdesk):
    found = why(fmdesk, "FA-70801", 1, "--right", "fixed")
    assert deciding(found) == ("branch", 9, 9)
    trace = ("trace", archive("FA-70801"), "--variant", 1, "--fixture", 1, "--json", "--step")
    lines = [fmdesk(*trace, step).json["line"] for step in range(found["left"]["step"] + 1)]
    assert lines.count(9) == 2


def test_why_finds_the_disabled_channel_and_no_fault_in_a_harmless_edit(fmdesk, tmp_path):
    line = read_case(archive("FA-68296")).version("broken").source.splitlines()[10].strip()
    found = why(fmdesk, "FA-68296", 2, *edited(tmp_path, "FA-68296", line, "if not en:"))
    assert deciding(found) == ("branch", 11, 11) and found["left"]["locals"]["ch"] == "4"
    assert not why(fmdesk, "FA-68296", 2, "--right", "attempt")["diverges"]


def test_the_lasting_difference_is_a_quadrants_split(fmdesk, tmp_path):
    found = why(fmdesk, "FA-87481", 0, "--lasting", *edited(tmp_path, "FA-87481", ">= cap", "> cap"))
    assert found["diverges"] and "'s': 8" in found["left"]["locals"]["n"]


def test_trace_why_and_draw_take_the_users_input(fmdesk, tmp_path):
    path = tmp_path / "ring.json"
    path.write_text(json.dumps([[[0, 0], [4, 0], [6, 0], [4, 0], [4, 4], [0, 0]]]))
    given = ("FD-002", "--input", path, "--json")
    first, last = fmdesk("trace", *given, "--step", 0).json, fmdesk("trace", *given).json
    assert first["function"] == "solve" and list(first["locals"]) == ["ring"]
    assert last["complete"] and last["step"] == last["steps"] - 1
    assert fmdesk("why", *given).json["left"]["line"] == 19
    shapes = fmdesk("draw", *given, "--step", 2).json["shapes"]
    roles = {shape["role"]: shape["points"] for shape in shapes}
    assert len(roles["working"]) == 5 and "actual" not in roles
    assert fmdesk("draw", *given, "--scene", "structure").json["scene"] == "structure"


def test_a_hung_run_is_traced_as_far_as_it_went(fmdesk, tmp_path):
    source = script("def solve(n):\n    while True:\n        n += 1", "check('x', solve(0), 1)")
    path = write_record(tmp_path / "hang.json", make_case(source))
    found = fmdesk("trace", path, "--timeout", 0.5, "--max-steps", 50, "--json").json
    assert not found["complete"] and found["steps"] >= 50 and int(found["locals"]["n"]) > 20


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("trace", "FD-002", "--step", 9999), "no step 9999"),
        (("why", "FD-002", "--right", "nobody"), "nobody"),
        (("draw", "FD-002", "--scene", "pie"), "no scene"),
        (("draw", "FD-002", "--variable", "nothing"), "no variable"),
        (("FD-002", "--fixture", 1, "--input", "in.json"), "not both"),
    ],
)
def test_bad_options_exit_with_one_message(fmdesk, arguments, said):
    result = fmdesk(*arguments)
    assert (result.code, result.out) == (2, "") and said in result.err
