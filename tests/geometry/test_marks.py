"""Results are drawn on what they refer to, and each difference is marked where it lies."""

import pytest

from fmdesk.scenes.catalogue import picture_json
from tests.scenes.programs import drawn, given, of, picture_of

CIRCLES = "[dict(id='a', x=0, y=0, r=2), dict(id='b', x=3, y=0, r=2), dict(id='c', x=3, y=4, r=1)]"
SHELLS = [[[0, 0], [9, 0], [9, 9], [0, 0]], [[20, 0], [29, 0], [29, 9], [20, 0]]]
HOLE = [[5, 1], [8, 4], [8, 1], [5, 1]]
POLYGON = [[0, 0], [8, 0], [9, 6], [4, 3], [0, 6]]
MAP = [[512345.67, 5412345.25], [512349.67, 5412345.25], [512349.67, 5412348.75], [512345.67, 5412345.25]]

FAULTS = {
    "an id": ("circles", CIRCLES, "['a', 'c']", "['a']", "", "Not expected: c", [[2, 3, 4, 5]]),
    "a pair": ("circles", CIRCLES, "[]", "[['a', 'b']]", "", "Missing: a–b", [[[0, 0], [3, 0]]]),
    "an order": ("circles", CIRCLES, "['b', 'a']", "['a', 'b']", "", "Out of order: b, a", [[1, -2, 5, 2]]),
    "a triple": (
        "polygon",
        POLYGON,
        "[[0, 1, 3], [0, 2, 4]]",
        "[[0, 1, 3]]",
        "Return triples of indices.",
        "Not expected: 0–2–4",
        [[[0, 0], [9, 6], [0, 6]]],
    ),
    "a class on its probe": (
        "ring, point",
        f"{SHELLS[0]}, [7, 2]",
        "'outside'",
        "'inside'",
        "",
        "'outside', expected 'inside'",
        [[[7, 2]]],
    ),
    "a value for each probe": (
        "ring, points",
        f"{SHELLS[0]}, [[7, 2], [1, 8], [8, 5]]",
        "[True, True, True]",
        "[True, False, True]",
        "Return for each point whether it is inside.",
        "Point 1 gets True, expected False",
        [[[1, 8]]],
    ),
    "a winding": ("rings", [HOLE], [HOLE[::-1]], [HOLE], "", "runs the other way", [HOLE[::-1]]),
    "an owner": (
        "shells, holes",
        f"{SHELLS}, {[HOLE]}",
        [SHELLS[:1], [SHELLS[1], HOLE]],
        [[SHELLS[0], HOLE], SHELLS[1:]],
        "",
        "has the wrong owner",
        [HOLE],
    ),
    "map coordinates": (
        "ring",
        MAP,
        [*MAP[:3], MAP[2], *MAP[2:]],
        MAP,
        "",
        "(512349.67, 5412348.75) stands 3 times, not 1",
        [[MAP[2]], [MAP[2]]],
    ),
    "an area": ("ring", SHELLS[0], "81", "40.5", "", "Result is 81, expected 40.5", [SHELLS[0]]),
}


def marks(picture):
    shapes = [shape for shape in picture_json(picture)["shapes"] if shape["origin"] == "mark"]
    return [shape.get("points") or shape["box"] for shape in shapes]


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_marked_and_named_and_a_right_result_is_not(context, name):
    parameters, arguments, wrong, right, contract, caption, places = FAULTS[name]
    pictures = [
        drawn(
            context,
            f"def solve({parameters}):\n    return {result}",
            f"solve({arguments})",
            str(right),
            contract,
        )
        for result in (wrong, right)
    ]
    assert caption in pictures[0].caption
    assert marks(pictures[0])[: len(places)] == places
    assert marks(pictures[1]) == []


def test_every_difference_is_marked_though_the_caption_names_a_few():
    points = [(i, i * i % 17) for i in range(30)]
    picture = picture_of(given(points[:3], points, points=points))
    assert len(of(picture, "extra", "points")) == 27
    assert picture.caption.endswith("and 21 more")


def test_a_spike_with_sides_of_two_lengths_is_found():
    ring = [(0, 0), (8, 0), (8, 8), (14, 14), (10, 10), (0, 8), (0, 0)]
    picture = picture_of(given(ring=ring))
    assert (of(picture, "spike_tip", "points"), of(picture, "spike", "points")) == (
        [[[14, 14]]],
        [[[14, 14], [10, 10]]],
    )


def test_a_point_is_counted_as_often_as_it_occurs():
    picture = picture_of(given(points=[(5, 1), (0, 9), (5, 1), (7, 7), (1, 0), (5, 1), (8, 2)]))
    assert [shape.label for shape in picture.shapes if shape.label] == ["×3"]


def test_a_ring_that_is_left_open_is_drawn_open():
    picture = picture_of(given(SHELLS[0], SHELLS[0][:-1], ring=SHELLS[0]))
    assert (of(picture, "actual", "form"), picture.caption) == (["path"], "Not closed")


def test_a_caption_keeps_the_part_that_differs():
    start = "The same words for a good long while, " * 3
    caption = picture_of(given(start + "14 days", start + "41 days", text="x")).caption
    assert "14 days" in caption
    assert "41 days" in caption


SITES = [{"id": name, "x": x, "y": y} for name, x, y in (("a", 0, 0), ("b", 4, 0), ("c", 4, 3), ("d", 0, 3))]


@pytest.mark.parametrize(
    ("actual", "expected", "caption"),
    [
        (
            {"in": ["a", "b"], "out": ["c", "d"]},
            {"in": ["a"], "out": ["b", "c", "d"]},
            "B gets 'in', expected 'out'",
        ),
        (["b", "c", "d", "a"], ["a", "b", "c", "d"], "Starts at b, not a"),
    ],
)
def test_a_thing_in_the_wrong_class_or_at_the_wrong_start_is_named(actual, expected, caption):
    picture = picture_of(given(expected, actual, sites=SITES))
    assert picture.caption == caption
    assert [[4, 0]] in of(picture, "differs", "points")


def test_a_wrong_triangle_is_marked_whole():
    a, b, c, d = square = [[0, 0], [4, 0], [4, 3], [0, 3]]
    picture = picture_of(given([[a, b, c], [a, c, d]], [[a, b, d], [b, c, d]], polygon=square))
    assert of(picture, "extra", "points") == [[a, b, d], [b, c, d]]
    assert of(picture, "missing", "points") == [[a, b, c], [a, c, d]]


def test_y_goes_down_where_the_contract_says_so():
    assert picture_of(given(about="Sites on a screen, with y down.", sites=SITES)).y_down
    assert not picture_of(given(about="Sites on a map.", sites=SITES)).y_down
