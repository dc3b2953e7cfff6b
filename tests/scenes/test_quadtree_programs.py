"""Quadtrees that differ in design and not only in spelling."""

import textwrap

import pytest

from tests.scenes.programs import drawn, of

PROGRAMS = {
    "centre in x and y, children added later": """
        class R:
            def __init__(s, x, y, w, h): s.x, s.y, s.w, s.h = x, y, w, h
        class Q:
            def __init__(s, b): s.boundary, s.capacity, s.points, s.divided = b, 2, [], False
            def put(s, p):
                b = s.boundary
                if not (b.x - b.w <= p[0] < b.x + b.w and b.y - b.h <= p[1] < b.y + b.h): return False
                if len(s.points) < 2: return not s.points.append(p)
                if not s.divided:
                    s.northeast, s.northwest, s.southeast, s.southwest = (
                        Q(R(b.x + i * b.w / 2, b.y + j * b.h / 2, b.w / 2, b.h / 2))
                        for i in (1, -1) for j in (1, -1))
                    s.divided = True
                return any(k.put(p) for k in (s.northeast, s.northwest, s.southeast, s.southwest))
        def solve(pts):
            t = Q(R(8, 8, 8, 8))
            for p in pts: t.put(p)
    """,
    "leaves and branches of two classes": """
        class Leaf:
            def __init__(s, box, pts): s.box, s.pts = box, pts
        class Branch:
            def __init__(s, box, parts): s.box, s.parts = box, parts
        def grow(a, b, c, d, pts):
            pts = [p for p in pts if a <= p[0] < c and b <= p[1] < d]
            if len(pts) <= 2: return Leaf((a, b, c, d), pts)
            m, k = (a + c) / 2, (b + d) / 2
            return Branch((a, b, c, d), [[grow(*q, pts) for q in ((a, y, m, z), (m, y, c, z))]
                                         for y, z in ((b, k), (k, d))])
        def solve(pts):
            t = grow(0, 0, 16, 16, pts)
    """,
    "tuples that hold positions": """
        def grow(x, y, s, d, pts):
            mine = [i for i, p in enumerate(pts) if x <= p[0] < x + s and y <= p[1] < y + s]
            if len(mine) <= 2: return (x, y, s, d, mine, None)
            h = s >> 1
            return (x, y, s, d, [], [grow(x + i, y + j, h, d + 1, pts) for i in (0, h) for j in (0, h)])
        def solve(pts):
            t = grow(0, 0, 16, 0, pts)
    """,
    "centre in x and y, with nothing else to tell": """
        def grow(x, y, w, h, pts):
            pts = [p for p in pts if x - w <= p[0] < x + w and y - h <= p[1] < y + h]
            if len(pts) <= 2: return dict(x=x, y=y, w=w, h=h, pts=pts, kids=[])
            kids = [grow(x + i * w / 2, y + j * h / 2, w / 2, h / 2, pts) for i in (-1, 1) for j in (-1, 1)]
            return dict(x=x, y=y, w=w, h=h, pts=[], kids=kids)
        def solve(pts):
            t = grow(8, 8, 8, 8, pts)
    """,
    "a pool of nodes": """
        def solve(pts):
            pool = [dict(x=0, y=0, s=16, own=list(pts), kids=[])]
            for n in pool:
                if len(n["own"]) > 2:
                    h = n["s"] // 2
                    for x in (n["x"], n["x"] + h):
                        for y in (n["y"], n["y"] + h):
                            own = [p for p in n["own"] if x <= p[0] < x + h and y <= p[1] < y + h]
                            n["kids"].append(len(pool))
                            pool.append(dict(x=x, y=y, s=h, own=own, kids=[]))
                    n["own"] = []
    """,
    "a centre of mass beside the bounds": """
        def grow(cx, cy, r, pts):
            pts = [p for p in pts if -r <= p[0] - cx < r and -r <= p[1] - cy < r]
            n = dict(mass=len(pts), mx=sum(p[0] for p in pts), my=sum(p[1] for p in pts), c=(cx, cy), r=r)
            if len(pts) <= 2: return n | dict(bodies=pts)
            h = r * 0.5
            return n | dict(quads=[grow(cx + i, cy + j, h, pts) for i in (-h, h) for j in (-h, h)])
        def solve(pts):
            t = grow(8, 8, 8, pts)
    """,
}
POINTS = [(1, 1), (13, 2), (5, 6), (2, 5), (6, 1)]
QUARTERS = [[x, y, x + size, y + size] for size in (8, 4) for x in (0, size) for y in (0, size)]


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize(("count", "boxes"), [(2, []), (5, QUARTERS)], ids=["unsplit", "split"])
def test_every_node_and_object_is_read(context, name, count, boxes):
    picture = drawn(context, textwrap.dedent(PROGRAMS[name]), f"solve({POINTS[:count]})")
    assert picture.scene == "quadtree"
    assert sorted(of(picture, "node", "box")) == sorted([[0, 0, 16, 16], *boxes])
    assert of(picture, "object", "box") == [[x, y, x, y] for x, y in POINTS[:count]]
    assert of(picture, "object", "nodes") == [1] * count


BOUNDLESS = {
    "bounds handed down, children clockwise": """
        def grow(pts, a, b, c, d):
            pts = [p for p in pts if a <= p[0] < c and b <= p[1] < d]
            if len(pts) <= 2: return {"own": pts}
            u, v = (a + c) / 2, (b + d) / 2
            return {"sub": [grow(pts, *q) for q in ((a, v, u, d), (u, v, c, d), (u, b, c, v), (a, b, u, v))]}
        def solve(pts):
            t = grow(pts, 0, 0, 16, 16)
    """,
    "bounds as keys": """
        def solve(pts):
            t, todo = {(0, 0, 16): pts}, [(0, 0, 16)]
            for a, b, s in todo:
                if len(t[a, b, s]) > 2:
                    old, t[a, b, s], h = t[a, b, s], [], s // 2
                    for k in ((a, b, h), (a + h, b, h), (a, b + h, h), (a + h, b + h, h)):
                        t[k] = [p for p in old if 0 <= p[0] - k[0] < h and 0 <= p[1] - k[1] < h]
                        todo.append(k)
    """,
}


@pytest.mark.parametrize("name", BOUNDLESS)
def test_nodes_that_do_not_hold_their_bounds(context, name):
    picture = drawn(context, BOUNDLESS[name], f"solve({POINTS})")
    assert sorted(of(picture, "node", "box")) == sorted([[0, 0, 16, 16], *QUARTERS])
    assert of(picture, "node", "holds", box=[8, 0, 16, 8]) == [1]
    assert of(picture, "object", "nodes") == [1] * 5
    assert bool(picture.notes) == ("handed" in name)


def test_a_centred_root_at_the_origin_is_not_taken_for_a_corner(context):
    subject = PROGRAMS["centre in x and y, with nothing else to tell"].replace("8, 8, 8, 8", "0, 0, 8, 8")
    assert of(drawn(context, subject, "solve([(1, 2)])"), "node", "box") == [[-8, -8, 8, 8]]


def test_depths_in_the_result_are_not_taken_for_ids(context):
    subject = textwrap.dedent(PROGRAMS["tuples that hold positions"]) + "    return [2, 1, 2, 2, 2]"
    picture = drawn(context, subject, f"solve({POINTS})", "[1, 1, 2, 2, 2]")
    assert {shape.role for shape in picture.shapes}.isdisjoint({"wrong", "missed"})
    assert (of(picture, "differs", "points"), of(picture, "differs", "label")) == (
        [[[1, 1]]],
        ["2, expected 1"],
    )
