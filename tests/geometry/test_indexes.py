"""Indexes other than linked quadtrees, cell for cell."""

import textwrap

import pytest

from tests.scenes.programs import drawn, of

POINTS = [[1, 1], [13, 2], [5, 6], [2, 13], [6, 1]]
CELLS = [[0, 0, 4, 4], [0, 12, 4, 16], [4, 0, 8, 4], [4, 4, 8, 8], [12, 0, 16, 4]]
KEYS = {
    "column and row": "(x // 4, y // 4)",
    "row and column": "(y // 4, x // 4)",
    "text": "f'{x // 4}:{y // 4}'",
    "one number": "y // 4 * 4 + x // 4",
    "path": "''.join(str((x >> b & 1) + 2 * (y >> b & 1)) for b in (3, 2))",
    "compass": "tuple('sn'[y >> b & 1] + 'we'[x >> b & 1] for b in (3, 2))",
    "Morton": "16 + sum(((x >> b & 1) + 2 * (y >> b & 1)) << 2 * (b - 2) for b in (3, 2))",
    "level and cell": "(2, x // 4, y // 4)",
}


@pytest.mark.parametrize("name", KEYS)
def test_cells_are_decoded_from_their_keys(context, name):
    subject = f"""
        def solve(points, size):
            cells = {{}}
            for i, (x, y) in enumerate(points):
                cells.setdefault({KEYS[name]}, []).append(i)
            return len(cells)
    """
    contract = "A grid." if name in list(KEYS)[:4] else "A linear quadtree."
    picture = drawn(context, subject, f"solve({POINTS}, 16)", contract=contract)
    assert sorted(of(picture, "node", "box")) == CELLS
    assert of(picture, "object", "nodes") == [1] * 5
    assert [shape["points"] for shape in of(picture, "object", None)] == [[point] for point in POINTS]


def test_keys_that_do_not_place_their_members_are_no_grid(context):
    subject = """
        def solve(points):
            table = {}
            for i, (x, y) in enumerate(points):
                table.setdefault((i * 7 % 5 + 20, i % 2 + 30), []).append(i)
            return len(table)
    """
    assert drawn(context, subject, f"solve({POINTS})").scene == "plane"


BOXES = [[0, 0, 2, 2], [3, 1, 5, 4], [8, 6, 9, 9], [11, 2, 14, 7]]
UNIONS = [[0, 0, 5, 4], [0, 0, 14, 9], [8, 2, 14, 9]]
UNION = "def union(boxes): return tuple(f(side) for f, side in zip((min, min, max, max), zip(*boxes)))\n"
VOLUMES = {
    "an R-tree": """
        def solve(boxes):
            leaves = [dict(mbr=union(part), entries=part) for part in (boxes[:2], boxes[2:])]
            root = dict(mbr=union(boxes), entries=leaves)
    """,
    "tuples": """
        def solve(boxes):
            tree = (union(boxes), (union(boxes[:2]), [0, 1]), (union(boxes[2:]), [2, 3]))
    """,
    "a pool": """
        def solve(boxes):
            tree = [(union(boxes), 1, 2, []), (union(boxes[:2]), -1, -1, [0, 1])]
            tree.append((union(boxes[2:]), -1, -1, [2, 3]))
    """,
}


@pytest.mark.parametrize("name", VOLUMES)
def test_bounding_volumes(context, name):
    picture = drawn(
        context, UNION + textwrap.dedent(VOLUMES[name]), f"solve({BOXES})", contract="A tree of boxes."
    )
    assert sorted(of(picture, "node", "box")) == UNIONS
    assert of(picture, "object", "nodes") == [1] * 4


def test_a_kd_tree_cuts_the_plane_at_its_points(context):
    subject = """
        def build(points, axis):
            if not points: return None
            points = sorted(points, key=lambda p: p[axis])
            m = len(points) // 2
            left, right = build(points[:m], 1 - axis), build(points[m + 1:], 1 - axis)
            return dict(point=points[m], left=left, right=right)
        def solve(points):
            tree = build(points, 0)
    """
    picture = drawn(context, subject, f"solve({POINTS})")
    assert of(picture, "node", "box", depth=1) == [[0, 0, 5, 14], [5, 0, 14, 14]]
    assert of(picture, "node", "box", depth=2) == [[0, 0, 5, 13], [5, 0, 14, 2]]


def test_the_root_is_found_inside_a_wrapper_that_has_bounds_too(context):
    subject = """
        class QuadNode:
            def __init__(self, x, y, size, depth):
                self.max_items, self.center, self.width, self.height = 10, (x, y), size, size
                ways = (-size / 4, size / 4) if depth else ()
                self.children = [QuadNode(x + i, y + j, size / 2, depth - 1) for i in ways for j in ways]
        class QuadTree:
            def __init__(self):
                self.center, self.width, self.height, self._root = (8, 8), 16, 16, QuadNode(8, 8, 16, 2)
        def solve(n):
            tree = QuadTree()
    """
    picture = drawn(context, subject, "solve(1)")
    assert (len(of(picture, "node", "box")), of(picture, "node", "box", depth=0)) == (21, [[0, 0, 16, 16]])


def test_a_segment_tree_is_no_quadtree(context):
    subject = """
        def grow(values, lo, hi):
            kids = [grow(values, lo, (lo + hi) // 2), grow(values, (lo + hi) // 2, hi)] if hi - lo > 1 else []
            return dict(lo=lo, hi=hi, s=sum(values[lo:hi]), kids=kids)
        def solve(values):
            return grow(values, 0, len(values))["s"]
    """
    assert drawn(context, subject, "solve([12, 13, 18, 2, 16, 17, 8, 20])").scene != "quadtree"


def test_objects_that_coincide_are_counted(context):
    subject = """
        def solve(points):
            root = dict(x=0, y=0, size=16, points=list(points), children=[])
            return root["size"] / 2
    """
    picture = drawn(context, subject, "solve([[12, 13], [3, 5], [3, 5], [3, 5]])")
    assert "3 objects lie at (3, 5)" in picture.caption


TWO_CLUSTERS = [[0, 0, 2, 2], [3, 1, 5, 4], [1, 5, 2, 7], [9, 9, 12, 10], [10, 12, 11, 15], [13, 8, 15, 9]]
UNION = """
def union(rows):
    return [pick(column) for pick, column in zip((min, min, max, max), zip(*rows))]
"""
SIDE_BY_SIDE = {
    "one flat list": "packed = [v for b in (*boxes, *leaves, union(leaves)) for v in b]",
    "levels": "levels = [list(boxes), leaves, [union(leaves)]]",
    "pairs of ranges": "table = {k: (b[::2], b[1::2]) for k, b in zip('TLR', [union(leaves), *leaves])}",
    "entries with names": "root = {'mbr': union(leaves), 'children': [{'mbr': union(boxes[i : i + 3]),"
    " 'entries': [(tuple(b), 'n') for b in boxes[i : i + 3]]} for i in (0, 3)]}",
}


@pytest.mark.parametrize("name", SIDE_BY_SIDE)
def test_an_r_tree_is_found_however_its_nodes_are_kept(context, name):
    subject = f"{UNION}\ndef solve(boxes):\n    leaves = [union(boxes[:3]), union(boxes[3:])]\n"
    subject += f"    {SIDE_BY_SIDE[name]}\n    return 1"
    picture = drawn(
        context, subject, f"solve({TWO_CLUSTERS})", contract="boxes [x0, y0, x1, y1] go in an R-tree."
    )
    assert sorted(of(picture, "node", "box")) == [[0, 0, 5, 7], [0, 0, 15, 15], [9, 8, 15, 15]]
    assert sorted(of(picture, "node", "depth")) == [0, 1, 1]


def test_a_counting_sort_is_a_grid(context):
    subject = """
        def solve(points):
            ox, oy, size = -8, 0, 8
            start = [0] * 7
            for x, y in points:
                start[(y - oy) // size * 3 + (x - ox) // size + 1] += 1
            for cell in range(6):
                start[cell + 1] += start[cell]
            return start[-1]
    """
    picture = drawn(context, subject, f"solve({POINTS})")
    holds = dict(zip(map(tuple, of(picture, "node", "box")), of(picture, "node", "holds"), strict=True))
    assert len(holds) == 6
    assert {box: count for box, count in holds.items() if count} == {
        (0, 0, 8, 8): 3,
        (8, 0, 16, 8): 1,
        (0, 8, 8, 16): 1,
    }


def test_counts_under_keys_are_not_positions_of_things(context):
    subject = """
        def solve(points, size):
            leaves = {}
            for x, y in points:
                key = (x // 8 + 2 * (y // 8), 1)
                leaves[key] = leaves.get(key, 0) + 1
            return len(leaves)
    """
    picture = drawn(
        context, subject, f"solve({POINTS}, 16)", contract="Leaves are keyed by Morton code and level."
    )
    assert sorted(of(picture, "node", "box")) == [[0, 0, 8, 8], [0, 8, 8, 16], [8, 0, 16, 8]]


def test_a_list_of_grids_is_one_index(context):
    subject = """
        def solve(points):
            grids = [{}, {}]
            for i, (x, y) in enumerate(points):
                side = 4 << i % 2
                grids[i % 2].setdefault((x // side, y // side), []).append(i)
            return 1
    """
    boxes = of(drawn(context, subject, f"solve({POINTS})"), "node", "box")
    assert sorted(boxes) == [[0, 0, 4, 4], [0, 8, 8, 16], [4, 0, 8, 4], [4, 4, 8, 8], [8, 0, 16, 8]]


def test_the_inputs_own_list_is_no_index(context):
    subject = "def solve(nodes):\n    return [int(n['x']) // 21 for n in nodes]"
    call = "solve([dict(x=x, y=y) for x, y in ((8, 7), (31, 7), (10, 24), (35, 22))])"
    assert not of(drawn(context, subject, call), "node", "box")


def test_a_tree_that_is_an_argument_is_the_index_and_no_input(context):
    subject = """
        class Quad:
            def __init__(self, x, y, size, items=()):
                self.center, self.width, self.height = (x, y), size, size
                self.items, self.children = list(items), []
        def solve(tree, bbox):
            return 1
    """
    call = "solve(Quad(5, 5, 10, [{'x': 1, 'y': 2}]), (0, 0, 3, 3))"
    picture = drawn(context, subject, call)
    assert of(picture, "node", "box") == [[0, 0, 10, 10]]
    assert of(picture, "query", "box") == [[0, 0, 3, 3]]
    assert of(picture, "object", "points") == [[[1, 2]]]


def test_a_pyramid_that_lists_things_on_every_level_has_no_fault_in_that(context):
    subject = """
        def solve(points):
            tiles = {}
            for i, (x, y) in enumerate(points):
                for z in range(3):
                    tiles.setdefault((z, x // (16 >> z), y // (16 >> z)), []).append(i)
            return len(tiles)
    """
    picture = drawn(context, subject, f"solve({POINTS})", "-1", contract="A quadtree of tiles.")
    assert of(picture, "object", "nodes") == [1] * 5
    assert "several" not in picture.caption
