from xml.etree import ElementTree

from PySide6.QtCore import QEvent
from PySide6.QtGui import QHelpEvent, QImage
from PySide6.QtWidgets import QApplication, QToolTip

from tests.support import make_case, script


def legend_entries(window):
    legend = window.pictures.legend
    return {legend.item(row).text(): legend.item(row) for row in range(legend.count())}


def test_the_overlay_picks_out_one_sides_nodes_and_its_layers_switch_off(user, window):
    user.open("FD-001")
    user.press("Overlay the sides")
    assert not window.pictures.canvases[1].isVisible()
    extra = [shape for shape in user.shapes(0, "node") if shape.layer.name.startswith("only in")]
    assert len(extra) == 12 and len(user.shapes(0, "node")) == 21
    legend = window.pictures.legend
    user.click(legend.viewport(), legend.visualItemRect(legend_entries(window)[extra[0].layer.name]).center())
    assert len(user.shapes(0, "node")) == 9
    user.press("Overlay the sides")
    assert window.pictures.canvases[1].isVisible() and len(user.shapes(0, "node")) == 21


def test_hovering_gives_exact_values_and_the_y_axis_flips(user):
    source = script(
        "def solve(ring): return ring",
        "r = [[0, 0], [4, 0], [4, 1/3], [0, 4], [0, 0]]\ncheck('r', solve(r), r)",
    )
    user.open(make_case(source, source))
    at = user.pixel(0, 4, 1 / 3)
    QApplication.sendEvent(
        user.viewport(), QHelpEvent(QEvent.Type.ToolTip, at, user.viewport().mapToGlobal(at))
    )
    assert "0.3333333333333333" in QToolTip.text()
    QToolTip.hideText()
    assert user.pixel(1, 0, 4).y() < user.pixel(1, 0, 0).y()
    user.press("Flip the y axis")
    assert user.pixel(1, 0, 4).y() > user.pixel(1, 0, 0).y()


def test_another_variable_is_drawn_and_remembered_for_its_case(user, window):
    source = script(
        "def solve(ring):\n    far = [[x + 50, y] for x, y in ring]\n    return ring[::-1]",
        "r = [[0, 0], [4, 0], [4, 4], [0, 0]]\ncheck('r', solve(r), r)",
    )
    user.open(make_case(source, source))
    user.pick(window.pictures.chooser.variable, "far")
    user.open("FD-002")
    assert window.pictures.chooser.variable.currentIndex() == 0
    user.press("Next case")
    assert window.pictures.chooser.variable.currentText() == "far"
    assert [54, 4] in user.points(0, "working")


def test_the_picture_is_exported_and_copied(user, window, tmp_path):
    user.open("FD-001")
    user.in_dialog("Export the picture…", tmp_path / "tree.png")
    user.in_dialog("Export the picture…", tmp_path / "tree.svg")
    user.press("Copy the picture")
    for image in (QImage(str(tmp_path / "tree.png")), QApplication.clipboard().image()):
        colours = {image.pixel(x, y) for x in range(0, image.width(), 7) for y in range(0, image.height(), 7)}
        assert image.width() > image.height() > 600 and len(colours) > 20
    QApplication.clipboard().clear()
    words = " ".join(ElementTree.parse(tmp_path / "tree.svg").getroot().itertext())
    assert "21 nodes" in words and "9 nodes" in words
    user.in_dialog("Export the picture…", tmp_path / "tree.gif")
    assert "tree.gif" in window.session.problem and not (tmp_path / "tree.gif").exists()
