import pytest

from fmdesk.formats.rings import read_rings
from fmdesk.scenes.ring_text import ring_handles, with_rings
from fmdesk.values.plain import to_json
from tests.scenes.programs import given, picture_of


def square(at, side):
    return [[at, at], [at + side, at], [at + side, at + side], [at, at + side], [at, at]]


OUTER, INNER, APART = square(0, 10), square(2, 2), square(20, 5)
SHELL, HOLE, SECOND = square(100, 50), square(110, 5), square(200, 9)


@pytest.mark.parametrize(
    ("arguments", "wanted", "used"),
    [
        ({"ring": OUTER}, [SHELL], 1),
        ({"shell": OUTER, "holes": [INNER]}, [SHELL, [HOLE]], 2),
        ({"shell": OUTER, "holes": []}, [SHELL, [HOLE]], 2),
        ({"polygon": [OUTER]}, [[SHELL, HOLE]], 2),
        ({"rings": [OUTER, INNER]}, [[SHELL, HOLE]], 2),
        ({"rings": [OUTER, APART]}, [[SHELL, SECOND]], 2),
        ({"polygons": [OUTER]}, [[SHELL, SECOND]], 2),
        ({"parts": [[OUTER, INNER], [APART]]}, [[[SHELL, HOLE], [SECOND]]], 3),
    ],
)
def test_the_second_polygon_of_several_never_becomes_a_hole(arguments, wanted, used):
    evidence = given(**arguments)
    rings = read_rings(str([[SHELL, HOLE], [SECOND]]))
    call, count = with_rings(evidence.arguments, ring_handles(picture_of(evidence)), rings)
    assert ([to_json(part.value) for part in call], count) == (wanted, used)
