import pytest

from fmdesk.formats.arguments import arguments_text, parse_arguments
from fmdesk.formats.rings import read_rings
from fmdesk.model.errors import FormatError

SHELL, HOLE = [(0, 0), (9, 0), (9, 9.5), (0, 0)], [(5, 1), (7, 1), (7, 3), (5, 1)]
LISTS = str([[list(point) for point in ring] for ring in (SHELL, HOLE)])


@pytest.mark.parametrize(
    "text",
    [
        LISTS,
        f'{{"type": "Polygon", "coordinates": {LISTS}, "bbox": [0, 0, 9, 9]}}',
        f'{{"features": [{{"geometry": null}}, {{"geometry": {{"coordinates": [{LISTS}]}}}}]}}',
        "polygon((0 0,9 0,9 9.5,0 0),(5 1,7 1,7 3,5 1))",
        "SRID=4326;MULTIPOLYGON Z (((0 0 1, 9 0 1, 9 9.5 1, 0 0 1)),\n((5 1 1, 7 1 1, 7 3 1, 5 1 1)))",
    ],
)
def test_rings_are_read_in_order_and_integers_stay_integers(text):
    assert repr(read_rings(text)) == repr([SHELL, HOLE])


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "[[0, 0], [1,",
        '[[0, 0], [1, "2"]]',
        "[[0, 0], [true, 1]]",
        '{"type": "Point", "coordinates": [1, 2]}',
        "POLYGON EMPTY",
        "POLYGON (())",
        "POLYGON ((0 0, 1 1",
        "POLYGON ((0 0, 1))",
        pytest.param("[" * 100_000, id="deep"),
    ],
)
def test_what_is_not_a_ring_is_refused(text):
    with pytest.raises(FormatError):
        read_rings(text)


def test_arguments_come_back_as_they_were_written():
    text = "a = [1, -2.5, nan, -inf, None]\nb = {'k': (1,), 2: {b'x'}}\nc = Fraction(-1, 3)\nd = set()"
    assert arguments_text(parse_arguments(text, ())) == text


@pytest.mark.parametrize(
    "text",
    ["a = [1,", "[1]", "a = b", "a = 1 + 1", "a = print(1)", "a = Fraction(1, 0)", "a = {**b}", "a = \0"],
)
def test_arguments_that_are_not_plain_values_are_refused(text):
    with pytest.raises(FormatError):
        parse_arguments(text, ())
