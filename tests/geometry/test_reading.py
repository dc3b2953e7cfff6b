"""What rows of numbers are read as, given what the program does with them."""

import pytest

from fmdesk.scenes.catalogue import picture_json
from fmdesk.values.text import value_text
from tests.scenes.programs import drawing, drawn

ROWS = [
    "[[7, 2, 3, 4], [9, 10, 1, 2], [3, 5, 8, 1]]",
    "[[4, 6, 6, 3], [8, 1, 9, 2], [5, 7, 2, 5], [6, 3, 4, 1]]",
]
PAIRS = "for a in data for b in data"


def inputs(picture):
    found = []
    for shape in picture_json(picture)["shapes"]:
        if shape.get("origin") == "input":
            data = {"circle": lambda s: [*s["center"], s["radius"]], "box": lambda s: s["box"]}
            found.append((shape["form"], data.get(shape["form"], lambda s: s["points"])(shape)))
    return found


@pytest.mark.parametrize(
    ("test", "first"),
    [
        ("(a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2 <= (a[3] + b[3]) ** 2", ("circle", [2, 3, 4])),
        ("math.hypot(a[0] - b[0], a[1] - b[1]) < a[2] + b[2]", ("circle", [7, 2, 3])),
        ("(a[0] < b[0] + b[2]) & (a[1] < b[1] + b[3])", ("box", [7, 2, 10, 6])),
        ("(abs(a[0] - b[0]) < a[2] + b[2]) & (abs(a[1] - b[1]) < a[3] + b[3])", ("box", [4, -2, 10, 6])),
        (
            "(2 * abs(a[0] - b[0]) < a[2] + b[2]) & (2 * abs(a[1] - b[1]) < a[3] + b[3])",
            ("box", [5.5, 0, 8.5, 4]),
        ),
        ("(a[2] - a[0]) * (b[1] - a[1]) - (a[3] - a[1]) * (b[0] - a[0]) > 0", ("path", [[7, 2], [3, 4]])),
        ("math.dist(a[2:], b[2:]) < 3", ("point", [[3, 4]])),
        ("a[0] * a[1] + a[2] * a[3] > b[0] * b[1]", None),
        ("(a[0] < b[1]) & (b[0] < a[1]) & (a[2] == b[2])", None),
    ],
)
def test_the_same_nameless_rows_are_read_by_their_use(context, test, first):
    subject = f"import math\ndef solve(data):\n    return sum({test} {PAIRS})"
    picture = drawn(context, subject, f"solve({ROWS[0]})", others=[f"solve({ROWS[1]})"])
    assert inputs(picture)[:1] == ([first] if first else [])
    assert picture_json(picture)["plane"] == bool(first)


@pytest.mark.parametrize(
    ("subject", "contract", "first"),
    [
        ("def solve(data):\n    return [k for k, cx, cy, r in data]", "", ("circle", [2, 3, 4])),
        ("def solve(data):\n    return [w for x, y, w, h in data]", "", ("box", [7, 2, 10, 6])),
        ("def solve(data):\n    return 1", "Each disc of data is [r, x, y, id].", ("circle", [2, 3, 7])),
        ("def solve(data):\n    return [k for k, price, count, tax in data]", "", None),
    ],
)
def test_or_by_their_names(context, subject, contract, first):
    picture = drawn(context, subject, f"solve({ROWS[0]})", contract=contract)
    assert inputs(picture)[:1] == ([first] if first else [])


SQUARE = [[0, 0], [8, 1], [9, 6], [4, 9], [0, 0]]
RING, LINE = [("ring", SQUARE)], [("path", SQUARE[:-1])]
SPELLINGS = {
    "flat": ("ring", "[0, 0, 8, 1, 9, 6, 4, 9, 0, 0]", RING, "[1, 2, 8, 1, 9, 6, 4, 9, 1, 2]"),
    "complex": ("ring", "[0j, 8+1j, 9+6j, 4+9j, 0j]", RING, "[(1+2j), (8+1j), (9+6j), (4+9j), (1+2j)]"),
    "WKT": ("a", "'POLYGON ((0 0, 8 1, 9 6, 4 9, 0 0))'", RING, "'POLYGON ((1 2, 8 1, 9 6, 4 9, 1 2))'"),
    "open WKT": ("a", "'LINESTRING (0 0, 8 1, 9 6, 4 9)'", LINE, "'LINESTRING (1 2, 8 1, 9 6, 4 9)'"),
    "text": ("polyline", "'0,0 8,1 9,6 4,9'", LINE, "'1,2 8,1 9,6 4,9'"),
    "SVG": ("a", "'M 0 0 L 8 1 L 9 6 L 4 9'", LINE, "'M 1 2 L 8 1 L 9 6 L 4 9'"),
    "CSV": ("a", "'name,x,y\\nk,0,0'", [("point", [[0, 0]])], "'name,x,y\\nk,1,2'"),
    "parallel": (
        "xs, ys, rs",
        "[0, 8, 4], [0, 1, 9], [2, 3, 1]",
        [("circle", [0, 0, 2]), ("circle", [8, 1, 3]), ("circle", [4, 9, 1])],
        "[1, 8, 4], [2, 1, 9], [2, 3, 1]",
    ),
    "indices": (
        "vertices, faces",
        "[[0, 0], [8, 1], [9, 6]], [[0, 1, 2]]",
        [*(("point", [at]) for at in SQUARE[:3]), ("ring", SQUARE[:3])],
        "[[1, 2], [8, 1], [9, 6]], [[0, 1, 2]]",
    ),
    "diameter": ("a", "[dict(x=0, y=0, diameter=5)]", [("circle", [0, 0, 2.5])], None),
    "capsule": ("capsule", "dict(ax=0, ay=0, bx=8, by=1, r=2)", [("path", SQUARE[:2])], None),
    "rows of several kinds": (
        "ops",
        "[['circle', 0, 0, 2], ['rect', 1, 2, 5, 6]]",
        [("circle", [0, 0, 2]), ("box", [1, 2, 5, 6])],
        "[['circle', 1, 2, 2], ['rect', 1, 2, 5, 6]]",
    ),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_spelling_is_read_and_a_drag_keeps_it(context, name):
    parameters, arguments, figures, dragged = SPELLINGS[name]
    found = drawing(context, f"def solve({parameters}):\n    return 1", f"solve({arguments})")
    assert inputs(found.pictures[0]) == figures
    given = [shape for shape in found.pictures[0].shapes if shape.origin == "input"]
    assert all(shape.handle.draggable and shape.why for shape in given)
    if dragged:
        grip = 0 if figures[0][0] in ("ring", "path") else None
        moved = given[0].handle.moved(found.finals[0].arguments, grip, 1, 2)
        assert ", ".join(value_text(part.value) for part in moved) == dragged


def test_an_object_that_speaks_geojson_is_read(context):
    subject = """
        class Shape:
            def __init__(self, kind, data): self._kind, self._data = kind, data
            @property
            def __geo_interface__(self): return {"type": self._kind, "coordinates": self._data}
        def solve(a): return len(a)
    """
    picture = drawn(context, subject, f"solve([Shape('Polygon', [{SQUARE}]), Shape('Point', (3, 4))])")
    assert inputs(picture) == [*RING, ("point", [[3, 4]])]


def test_wkt_keeps_large_integers_exact(context):
    big = 2**53 + 1
    picture = drawn(context, "def solve(a): return 1", f"solve('LINESTRING (0 0, {big} 1, 5 5)')")
    assert inputs(picture) == [("path", [[0, 0], [big, 1], [5, 5]])]


@pytest.mark.parametrize(
    ("walk", "form"),
    [("zip(a, a[1:])", "path"), ("zip(a, a[1:] + a[:1])", "ring"), ("itertools.combinations(a, 2)", "point")],
)
def test_how_the_program_walks_a_list_tells_a_path_from_a_ring(context, walk, form):
    subject = f"import itertools, math\ndef solve(a):\n    return sum(math.dist(p, q) for p, q in {walk})"
    picture = drawn(context, subject, "solve([[0, 0], [9, 9], [8, 1], [1, 7], [5, 2], [6, 8]])")
    assert {found for found, _ in inputs(picture)} == {form}


def test_a_displacement_is_a_heading_and_no_point(context):
    subject = "def solve(mover, velocity):\n    return mover['x'] + velocity[0]"
    picture = drawn(context, subject, "solve(dict(x=1, y=2, w=2, h=2), [5, -3])")
    assert inputs(picture) == [("box", [1, 2, 3, 4])]
    assert [shape.points for shape in picture.shapes if shape.role == "heading"] == [[(2, 3), (7, 0)]]


@pytest.mark.parametrize(
    ("subject", "call"),
    [
        ("def solve(boxes): return 1", "solve([dict(cx=1, cy=2, w=4, h=2, angle=30)])"),
        ("def solve(loads): return abs(sum(1 / z for z in loads))", "solve([3+4j, 1-2j, 5+1j])"),
        ("def solve(edges): return {x: y for x, y in edges}", "solve([[0, 3], [2, 1], [1, 3]])"),
        ("def solve(maze, start): return maze[start[0]][start[1]]", "solve(['..#', '.#.', '...'], [1, 2])"),
    ],
)
def test_what_would_be_false_on_a_plane_is_not_drawn_there(context, subject, call):
    assert not picture_json(drawn(context, subject, call))["plane"]


def test_a_program_that_cannot_be_followed_is_still_read_by_its_names(context):
    subject = "import json\ndef solve(circles):\n    return json.dumps(circles)"
    picture = drawn(context, subject, "solve([dict(x=1, y=2, r=3)])")
    assert inputs(picture) == [("circle", [1, 2, 3])]


def test_what_the_user_says_wins(context):
    subject, call = "def solve(data):\n    return [w for x, y, w, h in data]", f"solve({ROWS[0]})"
    assert inputs(drawn(context, subject, call, **{"read data": "circle:id,x,y,r"}))[0] == (
        "circle",
        [2, 3, 4],
    )
    assert inputs(drawn(context, subject, call, **{"read data": "values"})) == []
    assert inputs(drawn(context, subject, call, **{"read data": "no such form"}))[0] == ("box", [7, 2, 10, 6])


MOVING = "[[211, 12, 6, -3, 2], [205, 27, 26, 0, 3], [220, 11, 18, -1, 2]]"
DOTS = "[[1, 1], [9, 2], [7, 8], [2, 6]]"
EVIDENCE = {
    "compared cross products": (
        "def solve(v):\n    return [(b[0]-a[0])*(c[1]-a[1]) > (b[1]-a[1])*(c[0]-a[0]) for a, b, c in [v]]",
        "solve([[1, 5], [9, 2], [7, 8]])",
        "",
        ("point", [[1, 5]]),
    ),
    "complex arithmetic": (
        "def solve(v):\n    return [abs(complex(*a[1:3]) - complex(*b[1:3])) < a[3] for a in v for b in v]",
        f"solve({ROWS[0]})",
        "",
        ("circle", [2, 3, 4]),
    ),
    "a limit with some slack": (
        "def solve(v):\n    return [(a[1]-b[1])**2 + (a[2]-b[2])**2 < a[3]**2 + 1e-9 for a in v for b in v]",
        f"solve({ROWS[0]})",
        "",
        ("circle", [2, 3, 4]),
    ),
    "a velocity is no second end": (
        "import math\ndef solve(v):\n    t = 0.3\n"
        "    return [math.hypot(b[1]-a[1] + (b[3]-a[3])*t, b[2]-a[2] + (b[4]-a[4])*t) for a in v for b in v]",
        f"solve({MOVING})",
        "v are [id, x, y, p, q].",
        ("point", [[12, 6]]),
    ),
    "a centre by the contract": (
        "def solve(v):\n    return len(v)",
        "solve([dict(x=8, y=7, width=12, height=6)])",
        "v are boxes, x and y being the centre.",
        ("box", [2, 4, 14, 10]),
    ),
    "a noun for another argument": (
        "def solve(zones, pings):\n    return len(pings)",
        f"solve([[2, 3, 1]], {DOTS[:-9]}])",
        "pings are [x, y]. zones are [cx, cy, r]. Each is filed under its path.",
        ("point", [[1, 1]]),
    ),
    "a verb that is not is": (
        "def solve(stops):\n    return [x for x, y in stops]",
        f"solve({DOTS})",
        "stops form an open route of [x, y].",
        ("path", [[1, 1], [9, 2], [7, 8], [2, 6]]),
    ),
    "edges by id": (
        "def solve(joints, pipes):\n    return len(pipes)",
        "solve([[59, 4, 7], [28, 5, 3], [40, 9, 6]], [dict(a=59, b=40, bore=100), dict(a=28, b=40, bore=5)])",
        "joints are [id, x, y] on the plane.",
        ("path", [[4, 7], [9, 6]]),
    ),
    "an SVG path of two parts": (
        "def solve(d):\n    return len(d)",
        "solve('M 2 12 L 4 4 L 12 3 Z M 22 18 L 10 15 L 13 5 Z')",
        "",
        ("ring", [[22, 18], [10, 15], [13, 5]]),
    ),
    "lines of fields": (
        "def solve(sites):\n    return len(sites)",
        "solve(['D0,6,15,8', 'D1,1,7,9', 'D2,3,13,7'])",
        'sites are CSV lines "id,x,y,n" on the plane.',
        ("point", [[1, 7]]),
    ),
    "CSV as a spreadsheet writes it": (
        "def solve(text):\n    return len(text)",
        r"""solve('"name"; "x"; "y"\r\n"a; b"; 1.5; 2\r\n"c"; 3; 4\r\n')""",
        "",
        ("point", [[1.5, 2]]),
    ),
}


@pytest.mark.parametrize("name", EVIDENCE)
def test_each_kind_of_evidence_gives_its_figure(context, name):
    subject, call, contract, figure = EVIDENCE[name]
    picture = drawn(context, subject, call, contract=contract)
    assert figure in inputs(picture)


@pytest.mark.parametrize(
    ("subject", "call", "contract"),
    [
        (
            "def solve(arcs):\n    return [r for x, y, r in arcs if [1, 2, 3][x] < [3, 2, 1][y]]",
            "solve([[0, 1, 5], [2, 1, 3]])",
            "",
        ),
        ("def solve(pairs):\n    return [x % y for x, y in pairs]", f"solve({DOTS})", "pairs are [x, y]."),
        (
            "def solve(v):\n    return [a[0] / (a[0] + a[2]) + a[1] / (a[1] + a[3]) for a in v]",
            f"solve({ROWS[1]})",
            "",
        ),
        (
            "def solve(v):\n    return [(a[0]-b[0])**2 + (a[1]-b[1])**2 for a in v for b in v]",
            "solve([[9, 5, 1], [3, 7, 2]])",
            "Colours are [r, g, b].",
        ),
    ],
    ids=["subscripts", "divided", "counts", "colours"],
)
def test_evidence_against_outweighs_a_likeness(context, subject, call, contract):
    assert not picture_json(drawn(context, subject, call, contract=contract))["plane"]


@pytest.mark.parametrize(
    ("subject", "call", "contract", "forms"),
    [
        (
            "import math\ndef solve(a, b):\n    ((x0, y0), r0), ((x1, y1), r1) = a, b\n"
            "    return math.hypot(x1 - x0, y1 - y0) < r0 + r1",
            "solve(((0, 7), 8), ((9, 12), 3))",
            "",
            ["circle", "circle"],
        ),
        (
            "def solve(px, py, x0, y0, x1, y1):\n    return (x1 - x0) * (py - y0) - (y1 - y0) * (px - x0)",
            "solve(2, 4, 13, 16, 14, 8)",
            "Which side of a segment is a point on?",
            ["path", "point"],
        ),
        (
            "import math\ndef solve(cue, aim):\n    x, y, r = cue\n    return math.hypot(*aim) < r",
            "solve([5, 18, 2], [5, 1])",
            "",
            ["circle"],
        ),
    ],
    ids=["two circles", "a point and a segment", "a direction"],
)
def test_arguments_are_not_joined_into_a_figure_that_is_not_there(context, subject, call, contract, forms):
    assert sorted(form for form, _ in inputs(drawn(context, subject, call, contract=contract))) == forms


@pytest.mark.parametrize(
    ("body", "call", "contract", "forms"),
    [
        (
            "x, y, w, h = a\n    l, t, r, b = b\n    return [x + l < 5 < x + w - r, y + t < 5 < y + h - b]",
            "solve([0, 1, 15, 16], [1, 0, 4, 4])",
            "",
            ["box"],
        ),
        (
            "return [(p[0] - b[0]) ** 2 + (p[1] - b[1]) ** 2 <= r * r for p in a]",
            "solve([[1, 5], [9, 2], [7, 8]], [4, 4], 6)",
            "",
            ["point"] * 4,
        ),
        (
            "return sum(math.dist(a[i - 1], a[i]) for i in range(len(a)))",
            "solve([[12, 2], [16, 9], [15, 15], [10, 15], [2, 10], [5, 3]])",
            "Input: a GPS track.",
            ["path"],
        ),
    ],
    ids=["a margin", "a distance to search within", "a track that is wrongly closed"],
)
def test_what_only_moves_or_measures_a_figure_is_none(context, body, call, contract, forms):
    picture = drawn(context, f"import math\ndef solve(a, b=0, r=0):\n    {body}", call, contract=contract)
    assert [form for form, _ in inputs(picture)] == forms
    assert [one.facts["radius"] for one in picture.shapes if one.role == "reach"] == [6] * (len(forms) == 4)


def test_a_short_name_for_a_query_gives_way_to_the_contract(context):
    subject = "import math\ndef solve(p, q):\n    return max(math.dist(a, b) for a in p for b in q)"
    call = "solve([[7, 2], [12, 5], [17, 8], [20, 9]], [[4, 3], [5, 2], [10, 6], [15, 3]])"
    picture = drawn(context, subject, call, contract="solve(p, q): p and q are open polylines.")
    assert [form for form, _ in inputs(picture)] == ["path", "path"]


def test_a_faces_corners_are_not_taken_in_pairs_for_its_edges(context):
    subject = """def solve(corners, loops):
    return [sum(math.dist(corners[a], corners[b]) for a, b in zip(r, r[1:] + r[:1])) for r in loops]"""
    call = "solve([(1, 1), (8, 1), (17, 2), (2, 7), (9, 9), (15, 10)], [[0, 1, 2, 5, 4, 3], [1, 2, 5, 4]])"
    picture = drawn(
        context, f"import math\n{subject}", call, contract="loops are rings of positions in corners."
    )
    forms = {form for form, _ in inputs(picture)}
    assert "point" in forms and "path" not in forms
