"""One quadtree, written in many ways. A style is a kind of node, of bounds and of item."""

import itertools

import pytest

from tests.scenes.programs import drawn, of

PRELUDE = """
from collections import namedtuple
from dataclasses import dataclass
Rect = namedtuple("Rect", "x y w h")
Vec = namedtuple("Vec", "x y")
class Bag:
    def __init__(self, **fields): self.__dict__.update(fields)
"""
# From a, b, c, d, which are min x, min y, max x and max y.
BOUNDS = {
    "corners": "x0=a, y0=b, x1=c, y1=d",
    "size": "x=a, y=b, w=c - a, h=d - b",
    "half": "cx=(a + c) / 2, cy=(b + d) / 2, hw=(c - a) / 2, hh=(d - b) / 2",
    "tuple": "bounds=(a, b, c, d)",
    "rect": "boundary=Rect(a, b, c - a, d - b)",
    "points": "lo=Vec(a, b), hi=Vec(c, d)",
    "pairs": "bb=((a, b), (c, d))",
    "centre": "center=((a + c) / 2, (b + d) / 2), half=((c - a) / 2, (d - b) / 2)",
    "sides": "left=a, right=c, top=b, bottom=d",
    "meaningless": "p=a, q=b, r=c, s=d",
}
# How to make a node, reach its items, give it four children, and list them.
NODES = {
    "dict": ("dict({}, items=[], kids=None, depth=0)", "n['items']", "n['kids'] = four", "n['kids']"),
    "object": ("Bag({}, u=[], v=[])", "n.u", "n.v = four", "n.v"),
    "compass": (
        "Bag(capacity=2, {}, held=[], nw=None, ne=None, sw=None, se=None, parent=None)",
        "n.held",
        "n.nw, n.ne, n.sw, n.se = four\n    for k in four: k.parent = n",
        "n.nw and [n.nw, n.ne, n.sw, n.se]",
    ),
    "keyed": (
        "dict({}, data=[], sub={{}}, z=None)",
        "n['data']",
        "n['sub'] = dict(zip('abcd', four))\n    for k in four: k['z'] = n",
        "list(n['sub'].values())",
    ),
    "list": ("[*dict({}).values(), [], None]", "n[-2]", "n[-1] = four", "n[-1]"),
    "named": ("named({}, objs=[], children=[])", "n.objs", "n.children.extend(four)", "n.children"),
    "slots": ("slotted({}, objs=[], children=())", "n.objs", "n.children = tuple(four)", "n.children"),
}
# How to write an item from its number and corners, how to read its first corner, and whether it is a point.
ITEMS = {
    "id first": ("[i, a, b, c, d]", "o[1], o[2]", False),
    "id last": ("(a, b, c, d, i)", "o[0], o[1]", False),
    "no id": ("[a, b, c, d]", "o[0], o[1]", False),
    "nested": ("(str(i), (a, b, c, d))", "o[1][0], o[1][1]", False),
    "record": ("dict(id=i, x=a, y=b, w=c - a, h=d - b)", "o['x'], o['y']", False),
    "point": ("(a, b)", "o[0], o[1]", True),
    "point, id first": ("[i, a, b]", "o[1], o[2]", True),
    "point, id last": ("[a, b, i]", "o[0], o[1]", True),
    "named point": ("Vec(a, b)", "o.x, o.y", True),
}
WORLDS = [(0, 0, 64, 64), (-50, -20, 30, 44), (3, 5, 104, 70), (-128, -128, 0, 0), (200, 300, 264, 364)]
ENDINGS = [
    "def solve(things, cap, q):\n    t = build(things, cap)\n    return len(things)",
    "def solve(things, cap, q):\n    index = Bag(top=build(things, cap), size=3)\n    return 1",
    "def size(things, cap):\n    t = build(things, cap)\n    return 2\n"
    "def solve(things, cap, q):\n    return size(things, cap)",
]
PROGRAM = """
KINDS = {{}}
def named(**f):
    return KINDS.setdefault("n", namedtuple("N", f))(**f)
def slotted(**f):
    n = KINDS.setdefault("s", type("S", (), dict(__slots__=tuple(f))))()
    for k in f: setattr(n, k, f[k])
    return n
def make(a, b, c, d):
    return {make}
def quarters(a, b, c, d):
    m, k = (a + c) / 2, (b + d) / 2
    return [(a, b, m, k), (m, b, c, k), (a, k, m, d), (m, k, c, d)]
def divide(n, four):
    {divide}
def add(n, w, o, cap):
    x, y = {corner}
    if {children}:
        i = (x >= (w[0] + w[2]) / 2) + 2 * (y >= (w[1] + w[3]) / 2)
        return add(({children})[i], quarters(*w)[i], o, cap)
    {held}.append(o)
    if len({held}) > cap:
        divide(n, [make(*part) for part in quarters(*w)])
        while {held}: add(n, w, {held}.pop(), cap)
def build(things, cap):
    t = make(*{world})
    for o in things: add(t, {world}, o, cap)
    return t
"""
PLACES = [(2, 3), (20, 5), (7, 21), (55, 9), (58, 50), (12, 44)]
STYLES = [
    (node, bounds, list(ITEMS)[i % len(ITEMS)], WORLDS[(i + i // 10) % 5], ENDINGS[i % 3])
    for i, (node, bounds) in enumerate(itertools.product(NODES, BOUNDS))
]


def cells(world, places, cap):
    a, b, c, d = world
    m, k = (a + c) / 2, (b + d) / 2
    inside = [(x, y) for x, y in places if a <= x < c and b <= y < d]
    parts = [(a, b, m, k), (m, b, c, k), (a, k, m, d), (m, k, c, d)] if len(inside) > cap else []
    return [list(world), *(cell for part in parts for cell in cells(part, inside, cap))]


@pytest.mark.parametrize("cap", [2, 9], ids=["split", "unsplit"])
@pytest.mark.parametrize("style", STYLES, ids=lambda style: "/".join(style[:3]))
def test_nodes_objects_and_query_are_read(context, style, cap):
    node, bounds, item, world, ending = style
    make, held, divide, children = NODES[node]
    write, corner, is_point = ITEMS[item]
    pieces = {"held": held, "divide": divide, "children": children, "corner": corner, "world": world}
    subject = PRELUDE + PROGRAM.format(make=make.format(BOUNDS[bounds]), **pieces) + ending
    places = [(world[0] + x, world[1] + y) for x, y in PLACES]
    boxes = [[x, y, x + 3 * (not is_point), y + 2 * (not is_point)] for x, y in places]
    query = [world[0] + 10, world[1] + 12, world[0] + 30, world[1] + 40]
    things = f"[{write} for i, (a, b, c, d) in enumerate({boxes}, 1)]"
    picture = drawn(context, subject, f"solve({things}, {cap}, {query})")
    assert picture.scene == "quadtree"
    assert sorted(of(picture, "node", "box")) == sorted(cells(world, places, cap))
    assert of(picture, "object", "box") == boxes
    assert of(picture, "object", "nodes") == [1] * len(boxes)
    assert of(picture, "query", "box") == [query]


SQUARE = """
def solve({parameters}):
    root = dict(x=0, y=0, size=32, pts=list(pts), kids=[])
    half = root["size"] / 2
    return len(pts)
"""


@pytest.mark.parametrize(
    ("parameters", "arguments", "boxes"),
    [
        ("pts, qx, qy, qw, qh", "10, 12, 5, 6", [[10, 12, 15, 18]]),
        ("pts, cap, x0, y0, x1, y1", "2, 10, 12, 15, 18", [[10, 12, 15, 18]]),
        ("pts, queries", "[(1, 2, 5, 6), (8, 8, 20, 30)]", [[1, 2, 5, 6], [8, 8, 20, 30]]),
        ("pts, world, r", "(0, 0, 32, 32), (4, 5, 9, 9)", [[4, 5, 9, 9]]),
        ("pts, r", "((4, 5), (9, 9))", [[4, 5, 9, 9]]),
        ("pts, cap, depth", "2, 4", []),
    ],
)
def test_the_query_is_found_however_it_is_passed(context, parameters, arguments, boxes):
    call = f"solve([(1, 1), (9, 20), (30, 4)], {arguments})"
    picture = drawn(context, SQUARE.format(parameters=parameters), call)
    assert of(picture, "node", "box") == [[0, 0, 32, 32]]
    assert of(picture, "query", "box") == boxes


@pytest.mark.parametrize(
    "value",
    [
        "dict(id=1, cost=5, weight=9, children=[dict(id=2, cost=6, weight=4, children=[])])",
        "dict(x=0, y=0, w=80, h=20, children=[], classes=[])",
        "dict(price=3, count=4, tax=9, total=21, lines=[], coupon=None)",
        "dict(lo=0, hi=8, sum=9, left=dict(lo=0, hi=4, sum=5, left=None, right=None), right=None)",
    ],
)
def test_other_records_are_not_quadtrees(context, value):
    assert drawn(context, f"def solve(n):\n    t = {value}\n    return n", "solve(3)").scene != "quadtree"
