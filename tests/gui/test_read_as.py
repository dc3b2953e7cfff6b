"""Saying how a variable is read, in the real window."""

import ast

from PySide6.QtTest import QTest

import fmdesk
from fmdesk.gui.canvas.picking import describe
from tests.gui.user import LEFT_BUTTON
from tests.support import make_case, script, write_record

ROWS = "[[7, 2, 3, 4], [9, 10, 1, 2], [3, 5, 8, 1]]"


def nameless(folder, id):
    source = script(f"def solve(data):\n    return len(data)  # {id}", f"check('one', solve({ROWS}), 2)")
    case = make_case(source, source, id=id, extra={"evaluation_group": "rows"})
    return write_record(folder / f"{id}.json", case)


def circles(user):
    return [shape.facts["center"] for shape in user.shapes(0, "input") if "center" in (shape.facts or {})]


def ask(user, window):
    QTest.mouseClick(window.pictures.chooser.read_as, LEFT_BUTTON)
    return window.pictures.chooser.dialog


def test_a_reading_is_previewed_saved_and_offered_to_the_group(user, window, tmp_path):
    first, second, chooser = nameless(tmp_path, "R-1"), nameless(tmp_path, "R-2"), window.pictures.chooser
    user.open(first)
    assert (circles(user), chooser.offer.isVisible()) == ([], False)
    dialog = ask(user, window)
    user.pick(dialog.form, "Circle")
    assert circles(user) == [(2, 3), (10, 1), (5, 8)]
    user.pick(dialog.fields[1], "id")
    assert not dialog.save.isEnabled() and "a circle has the fields x,y,r" in dialog.status.text()
    dialog.reject()
    user.settle()
    assert circles(user) == []

    dialog = ask(user, window)
    user.pick(dialog.form, "Circle")
    QTest.mouseClick(dialog.save, LEFT_BUTTON)
    user.open(second)
    assert (circles(user), chooser.offer.isVisible()) == ([], True)
    QTest.mouseClick(chooser.offer, LEFT_BUTTON)
    user.settle()
    assert len(circles(user)) == 3
    user.open(first)
    assert len(circles(user)) == 3
    assert fmdesk.draw(first, trust=True).to_json()["plane"]
    QTest.mouseClick(ask(user, window).forget, LEFT_BUTTON)
    user.settle()
    assert circles(user) == []


def test_a_circle_says_why_it_is_one_and_can_be_moved_and_resized(user, window):
    user.open("FD-013")
    _, x, y, r = disc = ast.literal_eval(user.arguments()[0])[0]
    canvas = window.pictures.canvases[0]
    hover = describe(canvas.hits_at(user.pixel(0, x, y).toPointF())[0], True)
    assert f"Centre ({x}, {y}), radius {r}" in hover and "discs is read as circles, since" in hover
    user.drag((x, y), (x + 1, y + 2))
    assert ast.literal_eval(user.arguments()[0])[0] == [disc[0], x + 1, y + 2, r]
    user.drag((x + 1 + r, y + 2), (x + 3 + r, y + 2))
    assert ast.literal_eval(user.arguments()[0])[0] == [disc[0], x + 1, y + 2, r + 2]


def test_axes_keep_the_digits_that_tell_ticks_apart(user, window):
    user.open("FD-002")
    axis = window.pictures.canvases[0]._axes[0]
    assert axis.tickStrings([5412345.5, 5412346.0], 1, 0.5) == ["5412345.5", "5412346.0"]
