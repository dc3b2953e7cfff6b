"""The order in which the window's thread does things, and how often it paints."""

import time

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
