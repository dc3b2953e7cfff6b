"""The contact sheet, in the real window."""

from xml.etree import ElementTree

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from fmdesk.diff.values import Marked
from fmdesk.gui.overview.grid import TITLES
from fmdesk.gui.overview.painting import wrapped
from fmdesk.model.case import Version
from tests.support import make_case, script


def numbers(*bodies, checks="for n in range(4):\n    check(f'n={n}', solve(n), n)"):
    """Of two, the second is the repair, so that no search for one begins."""
    sources = [script(f"def solve(n):\n    return {body}", checks) for body in bodies]
    return make_case(sources[0], fixed=sources[1]) if len(sources) == 2 else make_case(*sources)


def show(user, case):
    user.open(case)
    user.press("Overview")
    return drawn(user)


def drawn(user):
    user.settle()
    user.wait(lambda: user.window.overview.grid.is_complete)
    return user.window.session.contacts.sheet


def cells(user, column):
    contacts = user.window.session.contacts
    return [contacts.cell(row, contacts.sheet.columns[column].names[0]) for row in contacts.sheet.rows]


def labels(user):
    return [row.label for row in drawn(user).rows]


def test_each_cell_is_the_picture_that_compare_shows(user, window):
    sheet = show(user, "FD-002")
    assert [column.score for column in sheet.columns] == ["passes 3 of 8", "passes 6 of 8", "passes 8 of 8"]
    assert all(cell.picture for column in range(3) for cell in cells(user, column))
    for cell in cells(user, 0):
        marked = any(
            shape.layer.tone.name in ("DIFFERS", "EXPECTED") and shape.role != "expected"
            for shape in cell.picture.shapes
        )
        assert marked == (cell.verdict.text == "✗ fails")
    row = next(number for number, cell in enumerate(cells(user, 1)) if cell.verdict.text == "✗ still failing")
    picture = cells(user, 1)[row].picture
    user.click(window.overview.grid.viewport(), window.overview.grid.area(row, 1).center())
    assert (user.selection.view, user.selection.fixture) == ("compare", row)
    assert user.selection.sides == ("broken", "attempt")
    assert [list(shape.points) for shape in user.shapes(1, "actual")] == [
        list(shape.points) for shape in picture.shapes if shape.role == "actual"
    ]


def test_with_no_picture_a_cell_has_the_value_or_the_error(user):
    show(user, numbers("n if n != 1 else 7 if n else 0", "n // (n - 2) * 0 + n", "n"))
    assert [(cell.picture, list(cell.value)) for cell in cells(user, 0)[:2]] == [
        (None, [Marked("0", False)]),
        (None, [Marked("7", True)]),
    ]
    error = cells(user, 1)[2]
    assert error.verdict.text == "✗ error" and "ZeroDivisionError" in error.value[0].text


def test_filters_keep_the_fixtures_that_fail_or_differ(user, window):
    show(user, numbers("[0, 9, 9, 5][n]", "[0, 9, 2, 6][n]"))
    user.pick(window.overview.filter, "Fixtures that fail")
    assert labels(user) == ["n=1", "n=2", "n=3"]
    user.pick(window.overview.filter, "Fixtures where versions differ")
    assert labels(user) == ["n=2", "n=3"]
    assert window.overview.count.text().startswith("2 of 4 fixtures")


def test_all_variants_list_a_repeated_input_once(user, window):
    checks = "check('fixed', solve(0), 0)\ncheck('varied', solve(N % 3 + 1), N % 3 + 1)"
    show(user, numbers("-n", "n", checks=checks))
    user.pick(window.overview.variants, "All variants")
    rows = drawn(user).rows
    assert [(row.label, row.variant, *row.also) for row in rows] == [
        ("fixed", 1, 2, 3, 4, 5),
        ("varied", 1, 4),
        ("varied", 2, 5),
        ("varied", 3),
    ]
    user.click(window.overview.grid.viewport(), window.overview.grid.area(3, TITLES).center())
    assert (user.selection.variant, user.selection.fixture, user.arguments()) == (3, 1, ["1"])


def test_versions_that_behave_alike_share_a_column_until_an_own_fixture_parts_them(user, window, tmp_path):
    user.open(numbers("0", "n * 0", "n"))
    (tmp_path / "capped.py").write_text("def solve(n):\n    return min(n, 3)\n")
    user.open(tmp_path / "capped.py")
    user.press("Overview")
    assert [column.title for column in drawn(user).columns] == ["Broken and Attempt", "Repair and capped"]
    user.press("Edit the arguments as text")
    window.editor.text.setPlainText("n = 50")
    user.settle()
    user.press("Overview")
    sheet = drawn(user)
    assert [column.names for column in sheet.columns] == [("broken", "attempt"), ("fixed",), ("capped",)]
    assert sheet.columns[2].score == "4 of 4, fails 1 of yours"


def test_only_the_cells_in_view_are_drawn(user, window):
    case = numbers("0", checks="for n in range(400):\n    check(f'n={n}', solve(n), n)")
    for number in range(1, 12):
        source = case.versions[0].source.replace("return 0", f"return n % {number + 1}")
        case = case.with_version(Version.script(f"c{number}", source, candidate=True))
    window.show_view("overview")
    user.selection.select_case(case)
    user.qtbot.waitUntil(lambda: not window.session.jobs.busy(), timeout=200_000)
    assert len(drawn(user).columns) == 12
    assert cells(user, 0)[0] and not any(cells(user, 0)[30:]) and not any(cells(user, 11))
    user.key(Qt.Key.Key_End)
    for _ in range(11):
        user.key(Qt.Key.Key_Right)
    drawn(user)
    assert list(cells(user, 11)[399].value) == [Marked("3", True)] and not any(cells(user, 11)[:370])
    user.key(Qt.Key.Key_Return)
    assert (user.selection.view, user.selection.fixture, user.selection.sides[1]) == ("compare", 399, "c11")


@pytest.mark.parametrize("seconds", [600])
def test_a_version_that_hangs_does_not_hold_up_the_other_columns(user, window):
    window.show_view("overview")
    user.open(numbers("n + 1", "next(filter(None, iter(int, 1)))"), settle=False)
    user.wait(
        lambda: (sheet := window.session.contacts.sheet) and len(sheet.rows) == 4 and all(cells(user, 0))
    )
    assert window.session.results.running
    assert [cell.verdict.text for cell in cells(user, 0)] == ["✗ fails"] * 4


def test_the_sheet_exports_as_svg_and_png_and_is_in_the_findings(user, window, tmp_path):
    show(user, "FD-002")
    user.pick(window.overview.filter, "Fixtures that fail")
    user.in_dialog("Export the picture…", tmp_path / "sheet.svg")
    words = [one.text for one in ElementTree.parse(tmp_path / "sheet.svg").iter() if one.tag.endswith("text")]
    assert [words.count(text) for text in ("✗ fails", "✗ still failing", "Attempt")] == [5, 2, 1]
    user.answer_dialog(user.naming(tmp_path / "sheet.png"))
    window.menus.actions["Export the overview…"].trigger()
    user.settle()
    image = QImage(str(tmp_path / "sheet.png"))
    assert image.height() > image.width() > 1000
    user.in_dialog("Export the findings…", tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text().partition("<h2>Overview</h2>")[2].count("data:image/png") == 2


def test_a_sheet_too_large_for_a_picture_is_refused(user, window, tmp_path):
    show(user, numbers("0", "n", checks="for n in range(200):\n    check(f'n={n}', solve(n), n)"))
    user.in_dialog("Export the picture…", tmp_path / "sheet.png")
    assert "at most 150 rows" in window.session.problem and not (tmp_path / "sheet.png").exists()


@pytest.mark.parametrize("lines", [1, 2, 5])
@pytest.mark.parametrize("before", [0, 3, 9, 40, 200])
def test_cutting_a_value_never_cuts_its_difference(before, lines):
    pieces = [Marked("[" + "[10, 20], " * before, False), Marked("7", True), Marked(", 1" * 90 + "]", False)]
    shown = wrapped(pieces, 22, lines)
    assert len(shown) <= lines and all(sum(len(text) for text, _ in line) <= 22 for line in shown)
    assert Marked("7", True) in [piece for line in shown for piece in line]
