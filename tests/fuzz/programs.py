"""Small cases whose children say every kind of thing, and whose values suit several scenes."""

from dataclasses import replace

from tests.support import make_case, script

CONTAINERS = """
from collections import deque, namedtuple
from decimal import Decimal
from fractions import Fraction
Pair = namedtuple("Pair", "a b")
total = 0
class Box:
    pass
def solve(items):
    global total
    box, seen, table, queue = Box(), set(), {(1, (2,)): b"x"}, deque([2j])
    box.me = box
    for item in items:
        if item > 1:
            seen.add((item, frozenset([item])))
            table[item] = Pair(Fraction(item, 3), Decimal("1.5"))
            queue.appendleft(2 ** 70)
        total += item
    del table[1, (2,)]
    items.sort()
    queue.pop()
    return [box.me is box, seen, table, sorted(items)]
"""
CALLS = """
def solve(grid):
    def cells():
        for row in grid:
            yield from row
    out = [[0, 0], [0, 0]]
    for i, cell in enumerate(cells()):
        try:
            out[i // 2][i % 2] = (lambda: 6 // cell if cell > 1 else 1 // cell)()
        except ZeroDivisionError:
            print("zero")
    return out
"""
RING = """
def solve(ring):
    out = []
    for x, y in ring:
        if x > 1:
            out.append((x, y))
    return out
"""
TREE = """
def cell(x, y, size):
    return {"x": x, "y": y, "size": size, "items": [], "kids": []}
def solve(points):
    root = cell(0, 0, 8)
    root["kids"] = [cell(x, y, 4) for x in (0, 4) for y in (0, 4)]
    for point in points:
        root["kids"][point[0] > 1]["items"].append(point)
    return root
"""
GRAPH = """
def solve(edges):
    near = {}
    for a, b, weight in edges:
        if weight > 1:
            near.setdefault(a, []).append(b)
    yield near
"""


def _case(name, subject, harness):
    broken = script(subject, harness, report='print(\'{"observations": [{"actual": 1}]}\')')
    case = make_case(broken, None, broken.replace("> 1", "> 2"), id=name, title=name)
    observations = ({"check": "a", "actual": [[1]], "expected": [2], "passed": False}, {"row": "b"})
    return case.with_version(replace(case.versions[0], recorded={"observations": observations}))


CASES = [
    _case("containers", CONTAINERS, "check('a', solve([3, 1, 2]), [True, {1}, {3: 1}, [1, 2.5]])"),
    _case("grid", CALLS, "check('a', solve([[0, 2], [1, 3]]), [[0, 3], [1, 1]])\ncheck('b', solve(1), 0)"),
    _case("ring", RING, "check('a', solve([(0, 0), (4, 0), (4, 4), (2, 5)]), [(0, 0), (4, 0), (4, 4.5)])"),
    _case("quadtree", TREE, "check('a', solve([(2, 1), (5, 6)]), [[2, 1], [5, 6]])"),
    _case("graph", GRAPH, "check('a', list(solve([('a', 'b', 2), ('b', 'c', 3)])), [{'a': ['b']}])"),
]
