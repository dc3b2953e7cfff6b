import pytest

from fmdesk.formats.arguments import arguments_text, parse_arguments
from fmdesk.formats.rings import Ring, read_rings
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
        "SRID=4326;MULTIPOLYGON Z (((0 0 1, 9 0 1, 9 9.5 1, 0 0 1),\n(5 1 1, 7 1 1, 7 3 1, 5 1 1)), EMPTY)",
        '"POLYGON ((0 0 1, 9 0 1, 9 9.5 1, 0 0 1), (5 1 1, 7 1 1, 7 3 1, 5 1 1))"\n',
        "GEOMETRYCOLLECTION (POINT (1 2), MULTIPOINT ((1 2), (3 4)), MULTIPOINT (1 2, 3 4), LINESTRING EMPTY,"
        " GEOMETRYCOLLECTION (POLYGON ((0 0, 9 0, 9 9.5, 0 0), (5 1, 7 1, 7 3, 5 1))))",
    ],
)
def test_a_polygon_is_read_with_its_hole_and_integers_stay_integers(text):
    assert repr(read_rings(text)) == repr([Ring(SHELL), Ring(HOLE, is_hole=True)])


ONE, TWO = (str([list(point) for point in ring]) for ring in (SHELL, HOLE))


@pytest.mark.parametrize(
    "text",
    [
        f"[[{ONE}], [{TWO}]]",
        f'{{"type": "MultiPolygon", "coordinates": [[{ONE}], [{TWO}]]}}',
        f'{{"type": "MultiLineString", "coordinates": {LISTS}}}',
        f'{{"geometries": [{{"coordinates": {ONE}}}, {{"type": "MultiPoint", "coordinates": {ONE}}},'
        f' {{"type": "Polygon", "coordinates": [{TWO}]}}]}}',
        "MULTIPOLYGON (((0 0, 9 0, 9 9.5, 0 0)), ((5 1, 7 1, 7 3, 5 1)))",
        "MULTILINESTRING ((0 0, 9 0, 9 9.5, 0 0), (5 1, 7 1, 7 3, 5 1))",
        "GEOMETRYCOLLECTION (POLYGON ((0 0, 9 0, 9 9.5, 0 0)), LINESTRING (5 1, 7 1, 7 3, 5 1))",
        "POLYGON ((0 0, 9 0, 9 9.5, 0 0))\nPOLYGON ((5 1, 7 1, 7 3, 5 1))",
    ],
)
def test_a_second_figure_is_not_a_hole(text):
    assert read_rings(text) == [Ring(SHELL), Ring(HOLE)]


def test_an_integer_too_large_for_a_float_stays_exact():
    big = 2**53 + 1
    for text in (f"LINESTRING (0 0, {big} -{big})", f"[[0, 0], [{big}, -{big}]]"):
        assert read_rings(text)[0].points[1] == (big, -big)


@pytest.mark.parametrize(
    "text",
    [
        "MULTIPOLYGON (((0 0, 9 0, 9 9, 0 0), (5 1, 7 1, 7 3, 5 1)), ((20 0, 29 0, 29 9, 20 0)))",
        "GEOMETRYCOLLECTION (LINESTRING (0 0, 1 1), POLYGON Z ((0 0 1, 9 0 1, 9 9 1, 0 0 1)))",
    ],
)
def test_wkt_that_lacks_any_comma_or_its_end_is_refused(text):
    spoilt = [text[:at] + text[at + 1 :] for at, mark in enumerate(text) if mark == ","]
    for one in (*spoilt, *(text[:length] for length in range(len(text)))):
        with pytest.raises(FormatError):
            read_rings(one)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "[[0, 0], [1,",
        '[[0, 0], [1, "2"]]',
        "[[0, 0], [true, 1]]",
        '{"type": "Point", "coordinates": [1, 2]}',
        "[[0, 0], [9, 0, 9, 9], [0, 0]]",
        "[[0, 0], [NaN, 1]]",
        "POLYGON EMPTY",
        "POLYGON ((0 0, 1e999 0, 1 1))",
        "POLYGON ((0 0, 1 0, 1 1)), (2 2, 3 3, 4 2))",
        pytest.param("GEOMETRYCOLLECTION (" * 10_000, id="deep collection"),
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
