import json
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from fmdesk.api.inspection import Inspection
from fmdesk.gui.commands import MENUS
from fmdesk.gui.window import Window
from fmdesk.session.session import Session
from tests.gui.user import LEFT_BUTTON, User, shipped
from tests.support import make_case, script

CONTROL = Qt.KeyboardModifier.ControlModifier
SQUARE = [[0, 0], [10, 0], [10, 10], [0, 10], [0, 0]]
TRIANGLE = [[100, 100], [140, 100], [120, 130.5], [100, 100]]


def square_case(broken="return ring", fixed="return ring"):
    check = f"check('square', solve({SQUARE}), {SQUARE})"
    left, right = (body and script(f"def solve(ring):\n    {body}", check) for body in (broken, fixed))
    return make_case(left, fixed=right)


def own_labels(user):
    return [text for text in user.column(user.window.matrix, 0) if text.startswith("✎")]


def paste(user, text):
    QApplication.clipboard().setText(text)
    user.press("Paste a ring")


def test_a_dragged_vertex_reruns_both_sides_and_undoes_as_one_edit(user, window):
    user.open(square_case())
    camera = window.pictures.canvases[0].camera()
    moved = [[3, 2], *SQUARE[1:4], [3, 2]]
    user.grab(0, 0)
    user.move(1.2, 0.9)
    user.wait(lambda: user.points(0, "actual")[:1] == user.points(1, "actual")[:1] == [[1, 1]])
    user.move(3.2, 1.9)
    user.release()
    user.settle()
    assert user.arguments() == [str(moved)] and user.points(1, "actual") == moved
    assert window.pictures.canvases[0].camera() == pytest.approx(camera)
    assert own_labels(user) == ["✎ my input 1"]
    user.press("Undo")
    assert user.points(0, "actual") == SQUARE and not own_labels(user)
    user.press("Redo")
    assert user.points(0, "actual") == moved


def test_each_version_runs_once_on_a_new_input(user, window, monkeypatch):
    case = square_case()
    user.open(case.with_version(replace(case.versions[0], name="third")))
    ran, make = [], Inspection.of_input
    monkeypatch.setattr(Inspection, "of_input", lambda *a: ran.append(a[1].name) or make(*a))
    paste(user, json.dumps(TRIANGLE))
    user.settle()
    window.session.selection.swap_sides()
    user.settle()
    assert sorted(ran) == ["broken", "fixed", "third"]


def test_vertices_are_added_and_deleted_without_moving_the_view(user, window):
    user.open(square_case())
    window.pictures.canvases[0].setFocus()
    user.key(Qt.Key.Key_Minus)
    camera = window.pictures.canvases[0].camera()
    QTest.mouseClick(user.viewport(), LEFT_BUTTON, CONTROL, user.pixel(0, 5, -1))
    user.settle()
    assert user.points(1, "actual") == [[0, 0], [5, -1], *SQUARE[1:]]
    assert window.pictures.canvases[0].camera() == pytest.approx(camera)
    user.move(0, 0)
    user.key(Qt.Key.Key_Delete)
    assert user.points(1, "actual") == [[5, -1], *SQUARE[1:4], [5, -1]]


def test_boxes_and_the_query_move_and_resize(user):
    user.open("FD-001")
    user.press("Edit the arguments as text")
    user.key(Qt.Key.Key_A, CONTROL)
    user.type("boxes = [[1, 1, 1, 5, 5], [2, 9, 9, 12, 12]]; capacity = 1; depth = 2; query = [9, 1, 14, 6]")
    user.settle()
    user.drag((3, 3), (4, 5))
    user.drag((12, 12), (14, 15), side=1)
    user.drag((11.5, 3.5), (10.5, 3.5))
    user.drag((13, 6), (15, 7))
    assert user.arguments()[::3] == ["[[1, 2, 3, 6, 7], [2, 9, 9, 14, 15]]", "[8, 1, 15, 7]"]
    assert user.points(1, "query") == [[8, 1], [15, 7]]


def test_a_click_toggles_a_lamp(user):
    user.open("FD-003")
    (left, bottom), (right, top) = user.shapes(0, "channel")[0].points
    dark = next(s for s in user.shapes(0, "lamp") if s.facts == {"of": 1, "colour": "R", "lit": False})
    user.click(user.viewport(), user.pixel(0, (left + right) / 2, sum(y for _, y in dark.points) / 2))
    assert "multi:1" in user.values() and bottom < top


def test_text_that_is_not_a_value_is_explained_and_not_run(user, window):
    user.open(square_case())
    user.press("Edit the arguments as text")
    user.key(Qt.Key.Key_A, CONTROL)
    user.type("ring = open('x')")
    user.settle()
    assert "Line 1" in window.editor.note.text() and not own_labels(user)
    user.key(Qt.Key.Key_A, CONTROL)
    user.type("ring = [[0, 0], [4, 0], [nan, inf], [4, 4], [0, 0]]")
    user.settle()
    assert "Left out" in window.pictures.captions[0].text() and not window.grab().isNull()
    user.drag((4, 4), (3, 2))
    assert user.arguments() == ["[[0, 0], [4, 0], [nan, inf], [3, 2], [0, 0]]"]


def test_a_ring_is_pasted_or_opened_and_comes_into_view(user, window, tmp_path):
    user.open(square_case())
    user.drag((10, 10), (8, 8))
    geojson = tmp_path / "ring.geojson"
    geojson.write_text(json.dumps({"type": "Feature", "geometry": {"coordinates": [TRIANGLE]}}))
    for load in (
        lambda: paste(user, json.dumps(TRIANGLE[:-1])),
        lambda: paste(user, "POLYGON ((100 100, 140 100, 120 130.5, 100 100))"),
        lambda: user.in_dialog("Open a ring…", geojson),
        lambda: user.open(geojson),
    ):
        load()
        assert user.points(1, "actual") == TRIANGLE
        assert user.viewport().rect().contains(user.pixel(0, 140, 100))
        user.press("Undo")
        assert user.viewport().rect().contains(user.pixel(0, 0, 0))
    paste(user, "POLYGON ((1 1, 2 oops))")
    assert "The clipboard" in window.session.problem and user.points(0, "input")[2] == [8, 8]
    user.open("FD-003")
    paste(user, json.dumps(TRIANGLE))
    assert "no ring" in window.session.problem and not own_labels(user)


@pytest.mark.parametrize("fixed", ["return ring[::-1]", None])
def test_what_to_expect_is_the_repairs_result_or_unknown(user, window, fixed):
    user.open(square_case(fixed=fixed))
    user.drag((10, 0), (8, 2))
    if fixed:
        assert user.points(0, "expected") == [[0, 0], [0, 10], [10, 10], [8, 2], [0, 0]]
        assert user.column(window.matrix, 1)[-1] == "✗"
    else:
        assert "unknown" in user.values() and not user.shapes(0, "expected")
        assert user.column(window.matrix, 1)[-1] == "returns"


@pytest.mark.parametrize(("fault", "said"), [("1 // 0", "ZeroDivisionError"), ("pass", "running…")])
def test_the_newest_position_wins_past_a_version_that_raises_or_hangs(user, window, fault, said):
    user.open(square_case(broken=f"while ring[2][0] in (7, 8): {fault}\n    return ring"))
    user.grab(10, 10)
    for x in (8, 7):
        user.move(x, 10)
        user.wait(lambda x=x: user.points(1, "actual")[2:3] == [[x, 10]])
        user.wait(lambda: said in window.pictures.captions[0].text())
        assert not user.shapes(0, "actual")
    user.move(5, 10)
    user.release()
    user.settle()
    assert user.points(0, "actual")[2] == user.points(1, "actual")[2] == [5, 10]


@pytest.mark.parametrize("command", ["Next case", "Next fixture", "Next variant"])
def test_going_elsewhere_ends_a_drag_and_keeps_what_it_had_done(user, window, command):
    user.open(square_case())
    user.open("FD-002")
    user.grab(10, 0)
    user.move(8, 2)
    user.press(command)
    shown = user.arguments()
    user.move(6, 3)
    user.release()
    user.settle()
    assert user.arguments() == shown and not user.selection.own
    assert str(user.points(0, "input")) == shown[0]
    if command == "Next case":
        assert not own_labels(user)
        user.press("Previous case")
    user.click_cell(window.matrix, window.matrix.model().rowCount() - 1, 0)
    assert user.points(0, "input")[1] == [8, 2]


def test_a_drag_ends_stepping_and_outlives_a_change_of_version(user, window):
    user.open(square_case(broken="return ring[1:]"))
    user.press("To the end")
    user.grab(10, 0)
    user.move(8, 2)
    user.press("Swap sides")
    user.move(7, 3)
    assert user.lines() == [None, None]
    user.release()
    user.settle()
    assert user.selection.view == "step" and None not in user.lines()
    user.press("Compare")
    assert user.points(0, "actual")[1] == user.points(1, "actual")[0] == [7, 3]


def test_own_fixtures_and_the_choice_of_scene_survive_a_restart(user, window, qtbot, context, tmp_path):
    before = shipped("FD-002").read_bytes()
    user.open("FD-002")
    user.drag((10, 0), (8, 2))
    edited = user.arguments()
    user.pick(window.pictures.chooser.scene, "Structure")
    window.close()
    again = User(Window(Session(context), MENUS), qtbot, tmp_path)
    qtbot.addWidget(again.window)
    again.window.show()
    again.open("FD-002")
    assert again.window.pictures.canvases[0].picture.scene == "structure"
    assert not again.selection.own
    again.click_cell(again.window.matrix, 8, 0)
    assert again.arguments() == edited and shipped("FD-002").read_bytes() == before
    again.press("Delete this fixture of mine")
    assert (
        not own_labels(again) and not json.loads(again.window.session.own.store.path.read_text())["fixtures"]
    )
    again.open("FD-001")
    assert again.shapes(0, "node")
    again.window.close()


@pytest.mark.parametrize(
    "stored", ['{"format": 1, "fixt', '{"format": 99}', '{"format": 1, "fixtures": {"k": {"label": "x"}}}']
)
def test_a_damaged_or_newer_store_is_reported_and_left_alone(user, window, stored):
    user.open(square_case())
    path = window.session.own.store.path
    user.open("FD-003")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(stored)
    user.open(square_case())
    assert path.name in window.session.problem
    window.session.report("")
    user.drag((10, 0), (8, 2))
    assert user.points(0, "actual")[1] == [8, 2]
    assert path.name in window.session.problem and path.read_text() == stored


def in_view(user, side):
    canvas = user.window.pictures.canvases[side]
    return all(canvas.view().holds(canvas.view().pixels(batch.points)).all() for batch in canvas.batches)


def test_what_an_edit_puts_out_of_view_is_brought_back(user):
    user.open(square_case())
    user.drag((10, 0), (14, 0), (30, 0))
    assert [30, 0] in user.points(0, "input")
    assert in_view(user, 0) and in_view(user, 1)


def test_a_drag_that_starts_on_a_lamp_does_not_switch_it(user):
    user.open("FD-003")
    (left, low), (right, high) = user.shapes(0, "lamp")[0].points
    x, y = (left + right) / 2, (low + high) / 2
    user.drag((x, y), (x + 3, y))
    assert not own_labels(user)


def test_a_narrower_canvas_still_shows_what_the_user_moved_to(user):
    user.open("FD-002")
    user.window.pictures.canvases[0].setFocus()
    user.key(Qt.Key.Key_Left)
    assert in_view(user, 0)
    user.press("First difference")
    assert in_view(user, 0)
