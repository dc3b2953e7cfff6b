"""Which scene is chosen for what, and what each marks."""

import re
from types import ModuleType

import pytest

from fmdesk.library.index import find_case
from fmdesk.runner.checks import finished_runs
from fmdesk.runner.probe import Target
from fmdesk.scenes import catalogue
from fmdesk.scenes.catalogue import SCENES, choose_scene, draw_scene
from fmdesk.scenes.evidence import evidence_of
from fmdesk.trace.record import record
from tests.scenes.programs import drawing_of, drawn, given, of, picture_of
from tests.support import ROOT

SCATTER = [(5, 1), (0, 9), (7, 7), (1, 0), (3, 4), (8, 2)]


@pytest.mark.parametrize(
    ("scene", "arguments"),
    [
        ("plane", {"points": SCATTER}),
        ("plane", {"a": [{"x": x, "y": y} for x, y in SCATTER]}),
        ("plane", {"segments": [((0, 0), (4, 4)), ((4, 0), (0, 4))]}),
        ("plane", {"rects": [[0, 0, 4, 4], [2, 2, 6, 5], [7, 1, 9, 3]]}),
        ("ring", {"polygon": [(0, 0), (4, 0), (0, 3)]}),
        ("ring", {"points": [(0, 0), (4, 0), (4, 4), (0, 4), (0, 0)]}),
        ("intervals", {"a": [[1, 3], [2, 6], [8, 10], [15, 18]]}),
        ("intervals", {"a": [{"id": "x", "start": 1, "end": 4}]}),
        ("graph", {"n": 4, "edges": [[0, 1], [1, 2], [2, 3], [3, 0]]}),
        ("graph", {"a": [("p", "q"), ("q", "r")]}),
        ("graph", {"a": {"p": ["q", "r"], "q": [], "r": ["q"]}}),
        ("graph", {"adj": [[1, 2], [2], []]}),
        ("graph", {"a": {"v": 2, "l": {"v": 1, "l": None, "r": None}, "r": None}}),
        ("grid", {"a": [[0, 1, 0, 0], [1, 1, 0, 1], [0, 0, 0, 1]]}),
        ("grid", {"matrix": [[1, 2], [3, 4]]}),
        ("grid", {"a": ["#..", ".#.", "..#"]}),
        ("series", {"a": [3, 1, 4, 1, 5]}),
        ("structure", {"a": "text", "b": 3}),
        ("structure", {"a": ["cat", "dog", "owl"]}),
        ("structure", {"a": [("ann", "red"), ("bo", "blue")]}),
        ("structure", {"a": [("ann", 31), ("bo", 27), ("cy", 40)]}),
        ("structure", {"a": {"fruit": ["fig"], "nuts": ["pecan"]}}),
        ("structure", {"order": {"price": 3, "count": 4}}),
    ],
)
def test_the_right_scene_wins(scene, arguments):
    assert choose_scene([given(**arguments)]) == scene


@pytest.mark.parametrize(
    ("name", "scene", "caption", "role"),
    [
        ("FD-004", "quadtree", "missed: a, c; 2 in no node", "missed"),
        ("FD-005", "quadtree", "1 in several nodes", "wrong"),
        ("FD-006", "quadtree", "missed: A, B", "missed"),
        ("FD-007", "ring", "(10, 5) is missing", "missing"),
        ("FD-008", "ring", "a ring has only 2 corners", "extra_ring"),
        ("FD-009", "intervals", "Not expected: 1–5, 8–12; missing: 1–12", "guide"),
        ("FD-010", "grid", "[0][0] is 1, expected 0", "actual"),
        ("FD-011", "series", "[4] is 9, expected 4", "level"),
        ("FD-012", "graph", "C is 9, expected 5", "tag"),
        ("FD-013", "quadtree", "missed: 2–3", "missed"),
        ("FD-014", "quadtree", "missed: c, d", "stray"),
        ("FD-015", "ring", "point 1 gets 'land', expected 'water'", "differs"),
        ("FD-016", "ring", "missing: 3–4–5, 3–5–6, 3–6–7", "extra"),
    ],
)
def test_a_shipped_fault_is_named_and_every_step_is_drawn(context, name, scene, caption, role):
    side, found = drawing_of(context, find_case(name))
    (final,), (picture,), recording = found.finals, found.pictures, side.recording(context)
    states = [recording.snapshot(step) for step in range(0, len(recording), 1 + len(recording) // 60)]
    assert picture.scene == scene
    assert caption.lower() in picture.caption.lower()
    assert role in {shape.role for shape in picture.shapes}

    steps = [draw_scene(scene, final.at(state)) for state in states]
    roles = {shape.role for step in steps for shape in step.shapes}
    assert {step.scene for step in steps} == {scene}
    assert "in_hand" in roles
    assert roles & {"working", "node", "tag"}
    assert all(of(step, "input", "role") == of(picture, "input", "role") for step in steps)
    assert SCENES[scene].variables(final)


def test_the_chosen_variable_is_drawn(context):
    case = find_case("FD-011")
    version = case.version("broken")
    (run,) = finished_runs(context, case, [version], [1])
    recording = record(context, Target(case, version, 1, 0))
    evidence = evidence_of(case, version, run.outcomes[0], recording.snapshot(len(recording) // 2), "rivals")
    assert {"rivals", "peaks"} <= set(SCENES["series"].variables(evidence))
    assert "working: rivals" in of(draw_scene("series", evidence), "heading", "label")


def test_the_plane_marks_extra_and_missing_points():
    picture = picture_of(given([(5, 1), (0, 9)], [(5, 1), (3, 4)], points=SCATTER))
    assert (of(picture, "extra", "points"), of(picture, "missing", "points")) == ([[[3, 4]]], [[[0, 9]]])


def test_a_segment_keeps_its_direction():
    picture = picture_of(given(segments=[[0, 9, 4, 4], [4, 0, 0, 4]]))
    assert of(picture, "input", "points") == [[[0, 9], [4, 4]], [[4, 0], [0, 4]]]


def test_a_route_is_drawn_on_its_grid():
    picture = picture_of(given([(0, 0), (0, 1)], [(0, 0), (1, 0)], maze=["..#", "..#", "#.."]))
    assert [len(of(picture, f"{role}_cells", "points")) for role in ("expected", "actual")] == [1, 1]


def test_a_wrong_path_is_marked_on_its_graph():
    picture = picture_of(given(["a", "c"], ["a", "b", "c"], graph={"a": ["b", "c"], "b": ["c"], "c": []}))
    assert of(picture, "edge", "ends", of="actual", differs=True) == [["a", "b"], ["b", "c"]]
    assert of(picture, "edge", "ends", of="expected", differs=True) == [["a", "c"]]


def test_a_tree_built_inside_solve_is_drawn(context):
    subject = """
        class T:
            def __init__(self, key): self.key, self.left, self.right = key, None, None
        def put(t, key):
            if not t: return T(key)
            if key < t.key: t.left = put(t.left, key)
            else: t.right = put(t.right, key)
            return t
        def solve(keys):
            tree = None
            for key in keys: tree = put(tree, key)
            return tree.key
    """
    picture = drawn(context, subject.replace("solve(keys)", "solve(keys, bst=1)"), "solve([4, 2, 6, 3])")
    assert sorted(of(picture, "edge", "ends")) == [["2", "3"], ["4", "2"], ["4", "6"]]


def test_the_structure_view_names_the_part_that_differs():
    picture = picture_of(given({"a": "x", "b": "y"}, {"a": "x", "b": "z"}, text="x y"))
    assert picture.caption == "Result['b'] is 'z', expected 'y'"
    assert of(picture, "actual", "label", differs=True) == ["'z'"]


PAIRS = [[[3, 1], [1, 9], [7, 4]], [[2, 8], [5, 1], [1, 2], [6, 7]], [[4, 2], [9, 9], [1, 5], [8, 3], [2, 1]]]


@pytest.mark.parametrize(
    ("scene", "body", "inputs"),
    [
        ("structure", "sum(w * v for w, v in a)", [f"{one}, 0" for one in PAIRS]),
        ("plane", "max(math.hypot(*p) for p in a)", [f"{one}, 0" for one in PAIRS]),
        (
            "plane",
            "a[2] > b[0] and a[3] > b[1] and b[2] > a[0] and b[3] > a[1]",
            ["[0, 0, 4, 4], [2, 1, 6, 5]"],
        ),
        ("graph", "[0, 7, 4, 9]", ["[[0, 1, 7], [1, 3, 2], [3, 2, 9], [0, 2, 4]], 5"]),
    ],
)
def test_the_code_and_the_other_fixtures_tell_what_rows_of_numbers_are(context, scene, body, inputs):
    calls = [f"solve({one})" for one in inputs]
    subject = f"import math\ndef solve(a, b):\n    return {body}"
    assert drawn(context, subject, calls[0], others=calls[1:]).scene == scene


def test_a_table_filled_inside_solve_is_drawn(context):
    subject = """
        def solve(n):
            d = [[1] * n for _ in range(2)]
            for i in [1]:
                for j in range(1, n): d[i][j] = d[i - 1][j] + d[i][j - 1]
            return d[1][-1]
    """
    picture = drawn(context, subject, "solve(3)", "4")
    assert (picture.scene, picture.caption) == ("grid", "Returned 3; expected 4")
    assert of(picture, "working", "label", row=1) == ["1", "2", "3"]


def test_the_documented_example_is_a_working_scene(monkeypatch):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/scenes.md").read_text("utf-8"), re.DOTALL)
    scene = ModuleType("text")
    exec(code, vars(scene))
    monkeypatch.setattr(catalogue, "_MODULES", (*catalogue._MODULES, scene))
    monkeypatch.setitem(SCENES, scene.NAME, scene)
    evidence = given("ab", "ax", a=1)
    picture = picture_of(evidence)
    assert (picture.scene, of(picture, "actual", "label")) == ("text", ["a", "x"])
    assert scene.variables(evidence) == []
