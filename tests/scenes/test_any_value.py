"""No value makes a scene raise, or leaves the pane empty."""

import math
import random
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import pytest

from fmdesk.model.case import Location
from fmdesk.model.outcome import Frame, Snapshot
from fmdesk.runner.decode import from_python
from fmdesk.scenes.catalogue import SCENES, choose_scene, draw_scene, picture_json
from fmdesk.values.plain import strict_json
from tests.scenes.programs import given

ODD = [math.nan, math.inf, -math.inf, 10**400, -(10**5000), 1e17, 5e-324, Fraction(1, 3), Decimal("NaN")]
ODD += [Decimal("1.5"), None, True, "", "G", "a", b"x", 2j, [], {}, ()]
KEYS = ["x", "y", "w", "h", "start", "end", "left", "right", "kids", "items", 0, 1]
SOURCE = "def solve(a, b):\n    out[i][j] = a[i] / 2\n    return out\n"


def value(rng, depth=2):
    def atom():
        return rng.choice(ODD) if rng.random() < odds else rng.randint(-1, 5)

    def node(x, y, size):
        kids = [node(x + i * size // 2, y, size // 2) for i in (0, 1)] if size > 4 else []
        return {
            "x": x,
            "y": y,
            "size": size if rng.random() > odds else atom(),
            "items": rows(),
            "kids": kids,
        }

    def rows():
        return [[atom() for _ in range(width + (rng.random() < odds / 2))] for _ in range(count)]

    def cyclic():
        made = rng.choice([[atom(), atom(), atom(), None], {"x": atom(), "y": 1, "w": 2, "left": None}])
        made[-1 if isinstance(made, list) else "left"] = made
        return made

    odds, count, width = rng.choice([0, 0.1, 0.5]), rng.randint(0, 5), rng.choice([0, 1, 2, 2, 2, 3, 4, 5])
    makers = [atom, rows, rows, rows, cyclic, lambda: node(0, 0, 16), lambda: [atom() for _ in range(count)]]
    makers += [lambda: dict(enumerate(rows())), lambda: [[i, "G", True] for i in range(count)]]
    if depth:
        makers += [lambda: {key: value(rng, depth - 1) for key in rng.sample(KEYS, count)}]
        makers += [lambda: tuple(value(rng, depth - 1) for _ in range(count))]
    return rng.choice(makers)()


def assert_drawn(evidence):
    assert choose_scene([evidence]) in SCENES
    for name, scene in SCENES.items():
        assert 0 <= scene.fit(evidence) <= 1
        for variable in ["", *scene.variables(evidence)[:1]]:
            picture = draw_scene(name, replace(evidence, variable=variable) if variable else evidence)
            assert picture.shapes
            assert strict_json(picture_json(picture))


@pytest.mark.parametrize("seed", range(8))
def test_odd_values(seed):
    rng = random.Random(seed)
    for _ in range(40):
        about = rng.choice(["", "quadtree channel index", "hull segment undirected"])
        evidence = given(
            value(rng), value(rng) if rng.random() < 0.7 else ..., about, a=value(rng), adj=value(rng)
        )
        held = {"out": from_python(value(rng)), "i": rng.randint(-1, 3), "j": 1}
        state = Snapshot([Frame("solve", Location("broken.py", 1), held)], final=rng.random() < 0.5)
        assert_drawn(replace(evidence, state=state, source=SOURCE))


@pytest.mark.parametrize("item", [lambda i: i % 977, lambda i: (i % 977, i)], ids=["numbers", "pairs"])
def test_a_long_input_gives_a_bounded_picture(item):
    evidence = given([item(i) for i in range(1, 50)], [item(7)], a=[item(i) for i in range(100_000)])
    assert all(
        0 < len(draw_scene(name, evidence).shapes) < 25_000
        for name in ("series", "intervals", "graph", "grid")
    )
