import pytest
from hypothesis import given
from hypothesis import strategies as st

from fmdesk.diff.lines import Comparison, Row, changed_spans, pieces, source_lines
from fmdesk.formats.read import read_case
from fmdesk.model.case import canonical_source
from tests.support import archive

sources = st.lists(st.sampled_from(["a", "b", " a", "", "# a", "a b"]), min_size=1).map("\n".join)


def marked(left, right):
    sides = zip((left, right), changed_spans(left, right), strict=True)
    return [[text[start:end] for start, end in spans] for text, spans in sides]


@pytest.mark.parametrize(("name", "line"), [("FA-87481", 38), ("FA-70801", 9), ("FA-68296", 11)])
def test_an_original_folds_down_to_its_one_change(name, line):
    comparison = Comparison(*(version.source for version in read_case(archive(name)).versions[:2]))
    assert comparison.changes == [range(line - 1, line)]
    assert [row for row in comparison.shown(()) if isinstance(row, int)] == list(range(line - 4, line + 3))


@pytest.mark.parametrize("count", [100, 3000])
def test_one_change_among_numbers_marks_one_number(count):
    numbers = [i % 3 for i in range(count)]
    assert marked(str([*numbers, 1, *numbers]), str([*numbers, 7, *numbers])) == [["1"], ["7"]]


def test_changes_at_both_ends_of_a_long_line_stay_small():
    middle = [i % 3 for i in range(3000)]
    assert marked(str([5, *middle, 6]), str([7, *middle, 8])) == [["5", "6"], ["7", "8"]]


def test_an_operator_is_marked_whole():
    assert marked("if n >= cap:", "if n > cap:") == [[">="], [">"]]


def test_indentation_is_a_change_and_crlf_is_not():
    assert Comparison("a\n  b\n", "a\n    b\n").changes == [range(1, 2)]
    assert marked("  b", "    b") == [["  "], ["    "]]
    assert Comparison(canonical_source("a\r\nb\r\n"), "a\nb\n").changes == []


def test_lines_are_counted_as_python_counts_them():
    assert source_lines("a\u2028b\fc\nd\n") == ["a\u2028b\fc", "d"]


def test_an_added_comment_does_not_shift_the_changed_line():
    assert Comparison("x = 1\n", "# x is 1\nx = 2\n").rows == [Row(None, 0, True), Row(0, 1, True)]


def test_a_long_line_keeps_the_part_that_changed():
    line = "x" * 5000 + "CHANGED" + "y" * 3000
    parts = pieces(line, [(5000, 5007)])
    shown = "".join(line[part.start : part.end] for part in parts if not part.hidden)
    assert "CHANGED" in shown and len(shown) < 200
    assert "".join(line[part.start : part.end] for part in parts) == line


@given(sources, sources)
def test_every_line_has_one_row_and_no_change_is_folded(left, right):
    comparison = Comparison(left, right)
    for side, lines in enumerate(comparison.lines):
        assert [row.line(side) for row in comparison.rows if row.line(side) is not None] == [
            *range(len(lines))
        ]
    for row in comparison.rows:
        assert row.changed or comparison.lines[0][row.left] == comparison.lines[1][row.right]
    folded = [index for item in comparison.shown(()) if isinstance(item, range) for index in item]
    assert not any(comparison.rows[index].changed for index in folded)
