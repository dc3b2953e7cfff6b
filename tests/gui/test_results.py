import json
import platform

from PySide6.QtCore import Qt

from fmdesk.formats.read import read_case
from fmdesk.model.outcome import Argument
from tests.gui.user import shipped
from tests.support import make_case, script

LOOP = "for x in range(4):\n    check(f'case {x}', solve(x), x)"
HANGS = script("def solve(x):\n    while x == 2: pass\n    return x", LOOP)


def returning(values):
    return script(f"def solve(x): return {values}[x]", LOOP)


def test_every_variant_is_scored_and_a_click_selects_it(user, window):
    user.open("FD-001")
    assert [user.column(window.scores, n)[1] for n in range(1, 6)] == ["3/8", "4/8", "1/8", "4/8", "4/8"]
    user.click_cell(window.scores, 0, 3)
    assert user.selection.variant == 3
    assert sum(text.startswith("✓") for text in user.column(window.matrix, 2)) == 1
    user.press("Next variant")
    assert user.selection.variant == 4


def test_the_matrix_tells_fates_apart(user, window):
    user.open(make_case(returning([0, 9, 9, 3]), fixed=returning([0, 1, 9, 9])))
    assert user.column(window.matrix, 1) == ["✓", "✗", "✗", "✓"]
    assert user.column(window.matrix, 2) == ["✓", "✓ fixed", "✗ still fails", "✗ now fails"]


def test_keys_and_clicks_step_through_fixtures(user, window):
    user.open(make_case(returning([0, 91, 92, 3]), fixed=returning([0, 1, 2, 93]), contract="Give x back."))
    assert user.selection.fixture == 1
    user.key(Qt.Key.Key_Down)
    assert all(text in user.values() for text in ("x = 2", "92"))
    assert window.header.contract.text() == "Contract: Give x back."
    user.click_cell(window.matrix, 3, 0)
    assert "newly broken\n93" in user.values()
    user.press("Next fixture")
    assert "x = 0" in user.values()


def test_a_result_unlike_the_recorded_one_names_both_pythons(user, window, tmp_path):
    record = json.loads(shipped("FD-003").read_text())
    record["provenance"]["python"] = "3.9.99"
    record["verification"]["broken"]["observations"][0]["actual"] = ["something else"]
    (tmp_path / "odd.json").write_text(json.dumps(record))
    user.open(tmp_path / "odd.json")
    assert [text.startswith("≠") for text in user.column(window.matrix, 1)] == [True] + 7 * [False]
    assert window.status.reproduces.text() == "✗ 1 not as recorded"
    user.click_cell(window.matrix, 0, 1)
    flag = next(line for line in user.values().splitlines() if line.startswith("≠"))
    assert "3.9.99" in flag and platform.python_version() in flag


def test_an_exception_costs_one_fixture(user, window):
    raises = script("def solve(x):\n    print('a<b>c', x)\n    return x + 0 // (x - 1)", LOOP)
    user.open(make_case(raises, fixed=returning([0, 1, 2, 3])))
    assert user.column(window.matrix, 1) == ["✓", "error", "✓", "✓"]
    assert all(text in user.values() for text in ("ZeroDivisionError", "line 7", "a<b>c 1"))


def test_cancel_stops_a_hung_run_and_keeps_what_arrived(user, window):
    user.open(make_case(HANGS, HANGS), settle=False)
    user.wait(lambda: user.column(window.matrix, 1) == ["✓", "✓"])
    user.wait(lambda: window.status.message.text().startswith("Running Broken and Attempt: 0 of"))
    assert window.status.message.text().endswith("stopped after 600 s.")
    user.click(window.status.cancel, window.status.cancel.rect().center())
    assert window.status.message.text().startswith("Stopped")
    assert not window.status.cancel.isVisible()
    user.press("Next fixture")
    assert "x = 0" in user.values()
    user.press("Run again", settle=False)
    user.wait(window.status.cancel.isVisible)
    user.press("Cancel")
    assert not window.session.problem


def test_another_case_replaces_a_hung_one(user, window):
    user.open(make_case(HANGS, HANGS), settle=False)
    user.wait(lambda: window.session.results.labels())
    user.open("FD-002")
    assert user.column(window.scores, 1) == ["3/8", "6/8", "8/8"]


def test_a_fixture_that_was_asked_for_and_is_not_there_is_reported(user, window):
    user.selection.select_case(read_case(shipped("FD-002")))
    window.session.results.wanted_fixture = "no such label"
    user.settle()
    assert "no such label" in window.problems.message.text()
    assert user.selection.fixture == 1


def test_a_fixture_that_was_asked_for_does_not_wait_for_a_later_one_that_hangs(user, window):
    user.selection.select_case(make_case(HANGS, HANGS))
    window.session.results.wanted_fixture = "1"
    user.wait(lambda: user.selection.fixture == 1)
    assert window.session.results.running


def test_a_new_fixture_below_the_last_row_is_scrolled_to(user, window):
    many = script("def solve(x): return x", LOOP.replace("4", "30"))
    user.open(make_case(many, fixed=many))
    window.session.own.add((Argument("x", 21),), "mine")
    user.settle()
    matrix = window.matrix
    assert matrix.currentIndex().row() == 30
    assert matrix.viewport().rect().contains(matrix.visualRect(matrix.currentIndex()))
