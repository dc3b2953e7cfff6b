import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.gui.user import LEFT_BUTTON, NO_KEYS
from tests.support import make_case, script


def linked_camera(window):
    """Fails unless both canvases look at one place, each at one scale both ways."""
    left, right = window.pictures.canvases[:2]
    assert left.camera() == pytest.approx(right.camera())
    for canvas in (left, right):
        across, up = abs(canvas.view().scale)
        assert across == pytest.approx(up, rel=0.01)
    return left.camera()


def test_pan_and_zoom_are_linked_at_equal_aspect(user, window, qtbot):
    user.open("FD-001")
    fitted = linked_camera(window)
    left, right = (canvas.viewport() for canvas in window.pictures.canvases[:2])
    at = QPointF(200, 150)
    buttons, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(at, right.mapToGlobal(at), QPoint(), QPoint(0, 240), buttons, NO_KEYS, phase, False)
    QApplication.sendEvent(right, wheel)
    zoomed = linked_camera(window)
    assert zoomed.unit < fitted.unit
    hits_at = window.pictures.canvases[0].hits_at
    y = next(y for y in range(20, 200, 5) if not any(hit.shape.handle for hit in hits_at(QPointF(200, y))))
    QTest.mousePress(left, LEFT_BUTTON, NO_KEYS, QPoint(200, y))
    for x in (230, 260, 290):
        qtbot.wait(20)  # pyqtgraph drops moves that come faster.
        QTest.mouseMove(left, QPoint(x, y))
    QTest.mouseRelease(left, LEFT_BUTTON, NO_KEYS, QPoint(290, y))
    dragged = linked_camera(window)
    assert dragged.x < zoomed.x
    window.pictures.canvases[1].setFocus()
    user.key(Qt.Key.Key_Up)
    assert linked_camera(window).y > dragged.y
    user.press("Fit to view")
    assert linked_camera(window) == pytest.approx(fitted)


def test_a_query_that_leaves_the_world_is_in_view(user, window):
    user.open("FD-001")
    assert window.pictures.canvases[0].box.viewRect().contains(QPointF(9, 18))


def test_selecting_an_object_lights_its_node_on_each_side(user, window):
    user.open("FD-001")
    viewport = window.pictures.canvases[0].viewport()
    user.click(viewport, user.pixel(0, 5, 0))
    lit = [[shape.points for shape in user.shapes(side, "lit")] for side in (0, 1)]
    assert lit == [[((4, 0), (8, 4))], [((0, 0), (8, 8))]]
    user.click(viewport, user.pixel(0, 5, 0))
    assert "comes from line 32" in user.sentence()
    user.press("Next fixture")
    assert not user.shapes(0, "lit")


def test_the_pictures_follow_the_selection(user, window):
    user.open("FD-002")
    assert "(10, 10) is doubled" in window.pictures.captions[0].text()
    user.press("Previous fixture")
    assert "doubled" not in window.pictures.captions[0].text()
    user.press("Third version")
    assert window.pictures.canvases[2].isVisible() and user.shapes(2, "actual")


def test_maximising_and_text_zoom_come_and_go(user, window):
    user.open("FD-003")
    window.pictures.canvases[0].setFocus()
    user.press("Maximise this pane")
    assert window.pictures.isVisible() and not window.sources.isVisible()
    user.press("Maximise this pane")
    assert window.sources.isVisible() and window.matrix.isVisible()
    panes = (window.matrix, window.sources.views[0], window.cases.table)
    before = [pane.font().pointSizeF() for pane in panes]
    user.press("Larger text")
    user.wait(lambda: [pane.font().pointSizeF() for pane in panes] == [size + 1 for size in before])
    assert window.scores.verticalScrollBar().maximum() == 0
    user.press("Usual text size")
    user.wait(lambda: [pane.font().pointSizeF() for pane in panes] == before)


def test_coordinates_that_cannot_be_drawn_are_left_out_and_said(user, window):
    odd = "[[0, 0], [Fraction(1, 3), 2**70], [float('inf'), 1], [float('nan'), 10**400], [0, 0]]"
    source = script(
        f"from fractions import Fraction\ndef solve(ring): return {odd}",
        "ring = [[0, 0], [4, 0], [4, 4], [0, 0]]\ncheck('odd', solve(ring), ring)",
    )
    user.open(make_case(source, source))
    assert not window.grab().isNull()
    assert "Left out" in window.pictures.captions[0].text()
