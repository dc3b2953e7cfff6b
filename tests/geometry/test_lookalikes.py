"""Inputs that look like one figure and are another, or none."""

import pytest

from tests.geometry.test_reading import inputs
from tests.scenes.programs import drawn, of

STOPS = "[['a', 0, 0], ['b', 4, 1], ['c', 6, 5], ['d', 11, 4], ['e', 15, 9]]"
CASES = {
    "a range on each axis": (
        "plots, at",
        "[p['x'][0] <= at[0] <= p['x'][1] and p['y'][0] <= at[1] <= p['y'][1] for p in plots]",
        "[{'x': [1, 4], 'y': [2, 9]}, {'x': [5, 8], 'y': [0, 3]}, {'x': [2, 7], 'y': [6, 8]}], [3, 3]",
        "",
        ["box", "box", "box", "point"],
    ),
    "a cell's size": (
        "dots, cell_w, cell_h",
        "[math.hypot(x - cell_w, y - cell_h) for x, y in dots]",
        "[[1, 2], [9, 7]], 4, 3",
        "",
        ["point", "point"],
    ),
    "two circles as six numbers": (
        "x0, y0, r0, x1, y1, r1",
        "math.hypot(x1 - x0, y1 - y0) < r0 + r1",
        "1, 2, 3, 7, 5, 2",
        "",
        ["circle", "circle"],
    ),
    "a segment beside four sides": (
        "ax, ay, bx, by, left, bottom, right, top",
        "[bx - ax, by - ay, ax - left, right - ax, ay - bottom, top - ay]",
        "18, 23, 9, 5, 4, 8, 13, 16",
        "Clip the segment from a to b to the viewport.",
        ["box", "path"],
    ),
    "a route with named stops": (
        "route",
        "sum(math.dist(a[1:], b[1:]) for a, b in zip(route, route[1:]))",
        STOPS,
        "route lists [name, easting, northing] waypoints.",
        ["path"],
    ),
    "a line that is only a way to measure": (
        "farms, well",
        "[math.dist(farm, well) for farm in farms]",
        "[[0, 0], [9, 1], [2, 5], [7, 7]], [4, 4]",
        "Farms fetch water along the shortest line.",
        ["point"] * 5,
    ),
    "a range that is all a point has": (
        "towers, at",
        "[k for k, x, y, far in towers if math.dist(at, (x, y)) <= far]",
        "[[70, 1, 2, 3], [80, 9, 4, 5]], [4, 4]",
        "towers are [id, x, y, range].",
        ["circle", "circle", "point"],
    ),
    "a number for each point": (
        "dots, levels",
        "[math.dist(dots[0], dots[i]) + levels[i] - levels[i - 2] for i in range(6)]",
        "[[3, 2], [15, 2], [3, 9], [9, 3], [16, 7], [10, 7]], [27, 13, 20, 57, 51, 32]",
        "dots are points.",
        ["point"] * 6,
    ),
    "faces with an even number of corners": (
        "corners, rooms",
        "[math.dist(corners[i], corners[j]) for r in rooms for i, j in zip(r, r[1:] + r[:1])]",
        "[[1, 1], [8, 1], [17, 2], [2, 7], [9, 9], [15, 10], [1, 14], [7, 17]],"
        " [[0, 1, 4, 7, 6, 3], [1, 2, 5, 4]]",
        "",
        ["point"] * 8 + ["ring"] * 2,
    ),
    "holes that are drilled": (
        "xs, ys",
        "[abs(xs[i] - xs[0]) + abs(ys[i] - ys[0]) for i in range(5)]",
        "[12, 15, 9, 35, 17], [11, 6, 6, 16, 22]",
        "The drill goes to hole i at (xs[i], ys[i]).",
        ["point"] * 5,
    ),
    "two parts that each have a size": (
        "pairs",
        "[math.dist(p['a']['at'], p['b']['at']) < p['a']['r'] + p['b']['r'] for p in pairs]",
        "[{'a': {'at': [8, 2], 'r': 3}, 'b': {'at': [4, 9], 'r': 1}}]",
        "",
        ["circle", "circle"],
    ),
    "players and a ball, of which only x is used": (
        "ours, theirs, ball",
        "[p[0] for p in ours if p[1] > max(ball[0], *(q[1] for q in theirs))]",
        "[[16, 96, 46], [7, 84, 20]], [[1, 101, 31], [6, 78, 9]], [82, 24]",
        "Players are [shirt, x, y]; ball is [x, y].",
        ["point"] * 5,
    ),
    "inks, one of which is y": (
        "inks",
        "[min(c + y, m + k, y + k) for c, m, y, k in inks]",
        "[[42, 40, 74, 91], [59, 19, 89, 83]]",
        "inks are [c, m, y, k] percentages of a patch.",
        [],
    ),
    "a width beside a length": (
        "crates",
        "[(c['x'] + c['width'] < 50, c['y'] + c['width'] < 50) for c in crates]",
        "[{'x': 6, 'y': 5, 'length': 40, 'width': 20}, {'x': 9, 'y': 30, 'length': 45, 'width': 25}]",
        "",
        ["point", "point"],
    ),
    "a route that is only compared": (
        "route",
        "[a['x'] < b['x'] or a['y'] < b['y'] for a, b in zip(route, route[1:])]",
        "[dict(x=19, y=9), dict(x=12, y=9), dict(x=12, y=2), dict(x=6, y=2)]",
        "route is the waypoints of a vehicle.",
        ["path"],
    ),
    "a box that is brought in beside the result": (
        "dots, band",
        "[x for x, y in dots if band[0] <= x]",
        "[[1, 2], [9, 7]], [4, 5, 21, 24]",
        "dots are points. Return those inside the box band [x0, y0, x1, y1].",
        ["box", "point", "point"],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_it_is_read_as_what_it_is(context, name):
    parameters, result, arguments, contract, forms = CASES[name]
    subject = f"import math\ndef solve({parameters}):\n    return {result}"
    picture = drawn(context, subject, f"solve({arguments})", contract=contract)
    assert sorted(form for form, _ in inputs(picture)) == forms


@pytest.mark.parametrize(
    ("said", "caption"),
    [
        ("Return one boolean per wolf.", "Wolf 1 gets False, expected True"),
        ("Return one boolean per lamp.", "Lamp 1 gets False, expected True"),
        ("Return one boolean for each.", "Result[1] is False, expected True"),
    ],
)
def test_values_are_not_pinned_on_another_list_of_the_same_length(context, said, caption):
    subject = """
    import math
    def solve(wolves, lamps):
        return [min(math.dist((x, y), (px, py)) for px, py in lamps) < 2 for x, y in wolves]
    """
    call = "solve([[0, 0], [9, 9], [4, 1]], [[1, 0], [4, 2], [2, 7]])"
    assert drawn(context, subject, call, "[True] * 3", contract=f"Both are points. {said}").caption == caption


def test_a_search_within_a_distance_hits_the_cells_that_it_reaches(context):
    subject = """
    import math
    def solve(points, at, far):
        grid = {}
        for x, y in points:
            grid.setdefault((x // 10, y // 10), []).append((x, y))
        return [p for cell in grid.values() for p in cell if math.dist(p, at) <= far]
    """
    picture = drawn(context, subject, "solve([[2, 3], [13, 4], [38, 36], [4, 6], [33, 31]], [8, 5], 4)")
    assert sorted(of(picture, "hit", "box")) == [[0, 0, 10, 10], [10, 0, 20, 10]]
