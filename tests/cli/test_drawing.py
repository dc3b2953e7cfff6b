"""`draw`, and the window's `--screenshot`."""

import json
from xml.etree import ElementTree

from PySide6.QtGui import QImage


def colours(path):
    image = QImage(str(path))
    return {image.pixel(x, y) for x in range(0, image.width(), 7) for y in range(0, image.height(), 7)}


def test_draw_gives_shapes(fmdesk):
    result = fmdesk("draw", "FD-001", "--version", "attempt", "--fixture", "0", "--json")
    nodes = [shape["box"] for shape in result.json["shapes"] if shape["role"] == "node"]
    assert (result.code, result.json["scene"], len(nodes), nodes[0]) == (0, "quadtree", 9, [0, 0, 16, 16])
    assert "21 node" in fmdesk("draw", "FD-001").out


def test_draw_takes_your_own_input_and_version(fmdesk, tmp_path):
    (tmp_path / "ring.json").write_text("[[[0, 0], [4, 0], [4, 4], [0, 0]]]")
    (tmp_path / "mine.py").write_text("def solve(ring): return ring[::-1]")
    own = ("--input", tmp_path / "ring.json", "--with", tmp_path / "mine.py", "--version", "mine")
    shapes = fmdesk("draw", "FD-002", *own, "--json").json["shapes"]
    assert [s["points"] for s in shapes if s["role"] == "actual"] == [[[0, 0], [4, 4], [4, 0], [0, 0]]]


def test_a_png_needs_no_display(headless, tmp_path):
    done = headless("draw", "FD-001", "-o", tmp_path / "tree.png")
    assert (done.code, done.err) == (0, "")
    assert len(colours(tmp_path / "tree.png")) > 10


def test_an_svg_needs_no_display(headless, tmp_path):
    assert headless("draw", "FD-002", "-o", tmp_path / "ring.svg", "--json").json["scene"] == "ring"
    root = ElementTree.parse(tmp_path / "ring.svg").getroot()
    assert root.tag.endswith("svg") and "doubled" in "".join(root.itertext())


def test_a_screenshot_needs_no_display(headless, tmp_path):
    path = tmp_path / "window.png"
    done = headless("FD-002", "--variant", "2", "--fixture", "3", "--screenshot", path)
    assert (done.code, done.err) == (0, "")
    assert QImage(str(path)).size().toTuple() == (1366, 768) and len(colours(path)) > 10


def test_a_screenshot_of_no_such_fixture_is_refused(headless, tmp_path):
    done = headless("--fixture", "99", "--screenshot", tmp_path / "window.png")
    assert done.code == 2 and "'99'" in done.err


def test_copying_a_large_input_does_not_count_against_the_time_limit(fmdesk, tmp_path):
    ring = [[x, x * x % 97] for x in range(30_000)]
    (tmp_path / "ring.json").write_text(json.dumps([[*ring, ring[0]]]))
    result = fmdesk("draw", "FD-002", "--input", tmp_path / "ring.json", "--timeout", "0.2", "--json").json
    assert "error" not in result
    assert [len(shape["points"]) for shape in result["shapes"] if shape["role"] == "actual"] == [30_001]


def test_a_screenshot_with_its_name_left_out_does_not_replace_the_case(fmdesk, tmp_path):
    case = tmp_path / "case.json"
    case.write_text("{}")
    assert (fmdesk("--screenshot", case).code, case.read_text()) == (2, "{}")
