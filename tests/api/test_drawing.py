"""`draw`."""

from xml.etree import ElementTree

import pytest

import fmdesk
from tests.cli.test_screenshot import colours


def test_draw_gives_shapes():
    drawn = fmdesk.draw("FD-001", version="attempt", fixture=0).to_json()
    nodes = [shape["box"] for shape in drawn["shapes"] if shape["role"] == "node"]
    assert (drawn["scene"], len(nodes), nodes[0]) == ("quadtree", 9, [0, 0, 16, 16])
    assert "21 node" in str(fmdesk.draw("FD-001"))


def test_draw_takes_your_own_input_and_version(tmp_path):
    (tmp_path / "mine.py").write_text("def solve(ring): return ring[::-1]")
    ring = [[0, 0], [4, 0], [4, 4], [0, 0]]
    shapes = fmdesk.draw("FD-002", input=[ring], with_=tmp_path / "mine.py", version="mine").to_json()[
        "shapes"
    ]
    assert [shape["points"] for shape in shapes if shape["role"] == "actual"] == [ring[::-1]]


def test_a_picture_is_written_as_png_or_svg(tmp_path):
    assert len(colours(fmdesk.draw("FD-001", output=tmp_path / "tree.png").path)) > 10
    root = ElementTree.parse(fmdesk.draw("FD-002", output=tmp_path / "ring.svg").path).getroot()
    assert root.tag.endswith("svg") and "doubled" in "".join(root.itertext())


def test_copying_a_large_input_does_not_count_against_the_time_limit():
    ring = [[x, x * x % 97] for x in range(30_000)]
    result = fmdesk.draw("FD-002", input=[[*ring, ring[0]]], timeout=0.2).to_json()
    assert "error" not in result
    assert [len(shape["points"]) for shape in result["shapes"] if shape["role"] == "actual"] == [30_001]


def test_read_says_how_to_draw_an_argument_or_adds_a_variable():
    shapes = fmdesk.draw("FD-013", read=["discs=box:id,x,y,size", "members=circle:_,x,y,r"]).to_json()[
        "shapes"
    ]
    assert {shape["form"] for shape in shapes if shape["origin"] == "input"} == {"box"}
    assert {shape["form"] for shape in shapes if shape["role"] == "working"} == {"circle"}


@pytest.mark.parametrize(
    ("read", "message"),
    [
        ("discs", "give NAME=LAYOUT"),
        ("discs=blob", "no form 'blob'"),
        ("discs=circle:id,x,y", "a circle has the fields x,y,r"),
        ("disks=circle:id,x,y,r", "no variable 'disks'; choose from discs"),
        ("discs=capsule", "discs cannot be read as capsule"),
    ],
)
def test_a_reading_that_cannot_be_used_says_why(read, message):
    with pytest.raises(fmdesk.FmdeskError, match=message):
        fmdesk.draw("FD-013", read=read)
