"""The order in which the window's thread does things, and how often it paints."""

import time

import pytest
from PySide6.QtCore import QEvent, QObject, QTimer

from fmdesk.gui.scheduling import Debouncer
from tests.gui.conftest import case_processes
from tests.gui.test_repairing import retype
from tests.support import archive


class Frames(QObject):
    """The pictures that a canvas has painted."""

    def __init__(self, canvas):
        super().__init__(canvas)
        self.pictures = []
        canvas.viewport().installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self.pictures.append(self.parent().picture)
        return False


def test_the_event_loop_comes_round_between_two_long_pieces_of_work(window, qtbot):
    order = []

    def work():
        QTimer.singleShot(0, window, lambda: order.append("input"))
        time.sleep(0.02)
        order.append("work")

    for soon in (Debouncer(window, work), Debouncer(window, work)):
        soon.request()
    qtbot.waitUntil(lambda: len(order) == 4)
    assert order == ["work", "input", "work", "input"]


def test_a_picture_without_axes_is_painted_once_after_one_with_them(user):
    user.open("FD-001")
    canvas = user.window.pictures.canvases[0]
    frames = Frames(canvas)
    user.open("FD-010")
    user.wait(lambda: frames.pictures[-1:] and frames.pictures[-1] is canvas.picture)
    assert sum(picture is canvas.picture for picture in frames.pictures) == 1


def test_typing_in_a_draft_leaves_the_other_sides_picture_alone(user):
    user.open(archive("FA-87481"))
    user.press("Write a repair")
    before = [canvas.picture for canvas in user.window.pictures.canvases[:2]]
    retype(user, "def solve(", "def  solve(")
    left, right = (canvas.picture for canvas in user.window.pictures.canvases[:2])
    assert left is before[0]
    assert right is not before[1]


def test_children_wait_for_a_draft_only_while_it_is_being_edited(user):
    user.open("FD-002")
    others = case_processes()
    user.press("Edit a copy of the right side")
    retype(user, "def solve(", "def solve((")
    assert case_processes() - others
    user.press("Stop editing")
    assert not case_processes() - others


def test_children_wait_at_rest_for_the_next_case_and_go_with_the_window(user, window, pool):
    if not pool.protection().confined:
        pytest.skip("Only forked children are kept at rest")
    others, window.session.spares.at_rest = case_processes(), True
    user.open("FD-002")
    waiting = case_processes() - others
    assert 0 < len(waiting) <= pool.size
    user.open("FD-001")
    assert len(case_processes() - others - waiting) == len(waiting) and not waiting & case_processes()
    assert user.column(window.scores, 1) == ["3/8", "3/8", "8/8"]
