"""Edits of the input through shapes."""

import pytest

from fmdesk.scenes.catalogue import draw_scene
from fmdesk.values.text import value_text
from tests.scenes.programs import given

RING = [(0, 0), (4, 0), (4, 4), (0, 0)]


@pytest.mark.parametrize(
    ("scene", "value", "edit", "after"),
    [
        ("ring", RING, ("moved", 0, 1.4, -2.2), [(1, -2), (4, 0), (4, 4), (1, -2)]),
        ("ring", RING, ("removed", 0), [(4, 0), (4, 4), (4, 0)]),
        ("ring", RING, ("added", 2.2, -1.1), [(0, 0), (2, -1), (4, 0), (4, 4), (0, 0)]),
        ("plane", [[0.1, 0.5], [3.0, 3.0]], ("moved", 0, 0.2, 0), [[0.3, 0.5], [3.0, 3.0]]),
        ("plane", [("a", 0, 0, 2, 2)], ("moved", (1, 1), 1.2, 3), [("a", 0, 0, 3, 5)]),
        ("plane", [("a", 0, 0, 2, 2)], ("added", 5, 5), [("a", 0, 0, 2, 2), ("new1", 5, 5, 7, 7)]),
        ("intervals", [[1, 4], [6, 9]], ("moved", None, 2.3, 7), [[3, 6], [6, 9]]),
        ("intervals", [[1, 4], [6, 9]], ("moved", (1, 0), -9, 7), [[1, 1], [6, 9]]),
        ("intervals", [[1, 4]], ("added", 10, 3), [[1, 4], [10, 13]]),
        ("series", [3, 6, 1], ("moved", None, 5, -1), [5, 6, 1]),
        ("series", [3, 6, 1], ("removed", None), [6, 1]),
        ("series", [3, 6, 1], ("added", 9, 9), [3, 6, 1, 3]),
        ("grid", ["#.", ".."], ("toggled",), ["..", ".."]),
        ("grid", [[0, 1], [1, 1]], ("toggled",), [[1, 1], [1, 1]]),
        ("signals", [[1, "G", True]], ("toggled",), [[1, "G", False]]),
        ("signals", {"a": "g"}, ("toggled",), {"a": "gr"}),
        ("signals", {"a": "Green"}, ("toggled",), {"a": "Red"}),
        ("signals", {"a": ["red", "green"]}, ("toggled",), {"a": ["green"]}),
    ],
)
def test_an_edit_keeps_types_and_spelling(scene, value, edit, after):
    evidence = given(a=value)
    handle = next(shape.handle for shape in draw_scene(scene, evidence).shapes if shape.handle)
    (argument,) = getattr(handle, edit[0])(evidence.arguments, *edit[1:])
    assert value_text(argument.value) == repr(after)


@pytest.mark.parametrize(
    ("arguments", "after"),
    [
        ({"query": (1, 1, 5, 5)}, ["(3, 0, 7, 4)"]),
        ({"x0": 1, "y0": 1, "x1": 5, "y1": 5}, ["3", "0", "7", "4"]),
    ],
)
def test_a_query_moves(arguments, after):
    evidence = given(boxes=[[7, 0, 0, 2, 2], [8, 4, 4, 6, 6]], **arguments)
    (handle,) = (shape.handle for shape in draw_scene("quadtree", evidence).shapes if shape.role == "query")
    assert [value_text(part.value) for part in handle.moved(evidence.arguments, None, 2.2, -1)[1:]] == after
