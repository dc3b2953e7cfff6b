import pytest
from PySide6.QtGui import QGuiApplication

from fmdesk.scoring.ledger import kept_runs
from tests.scoring.tasks import write_rows
from tests.support import doubling, write_lines

ANSWERS = {"ann": "x + x", "bob": "x * x", "cy": "x ** 2", "di": "x * x + 0", "ed": "3", "flo": "("}


@pytest.fixture
def board(user, window, tmp_path):
    user.open(doubling("D-1"))
    (tmp_path / "class").mkdir()
    for name, result in ANSWERS.items():
        (tmp_path / "class" / f"{name}.py").write_text(f"def solve(x):\n    return {result}\n")
    user.drop(tmp_path / "class")
    user.settle()
    return window.files.board


def test_a_dropped_folder_is_scored_and_grouped(user, board):
    assert board.isVisible()
    assert board.summary.text() == "6 samples for 1 case: 1 passed, 4 failed, 1 invalid"
    assert user.column(board.cases, 1) == ["1 / 6"]
    assert user.column(board.groups, 1) == ["3", "1", "1", "1"]
    assert user.column(board.groups, 0)[0] == "On (1): it gives 1 in place of 2"
    assert user.column(board.samples, 0) == ["bob.py", "cy.py", "di.py"]
    assert "x * x" in board.answer.toPlainText()


def test_a_case_opens_with_a_column_for_each_group(user, window, board):
    board.overview.click()
    user.settle()
    assert (user.selection.view, board.isVisible()) == ("overview", False)
    columns = [list(one.names) for one in window.session.contacts.sheet.columns]
    assert columns == [["3 like bob"], ["1 like ann", "fixed"], ["1 like ed"], ["broken"]]


def test_any_sample_can_be_compared_and_stepped(user, window, board):
    user.click_cell(board.samples, 1, 0)
    board.compare.click()
    user.settle()
    assert user.selection.sides == ("fixed", "sample cy")
    window.show_view("step")
    user.wait(lambda: window.session.stepper.comparison)


def test_an_overfit_sample_opens_on_its_counterexample(user, window, tmp_path):
    user.open(doubling("D-1"))
    answer = "def solve(x):\n    return 2 * x if 0 < x < 6 else -1"
    user.drop(write_rows(tmp_path / "samples.jsonl", [{"task_id": "D-1", "solution": answer}]))
    user.settle()
    window.files.board.challenge.click()
    user.settle()
    assert "1 overfit" in window.files.board.summary.text()
    window.files.board.compare.click()
    user.settle()
    assert user.selection.own.label == "defeats sample line 1"


def test_a_run_is_kept_exported_and_forgotten(user, window, board, tmp_path):
    window.session.scored.load(kept_runs()[0])
    user.settle()
    assert board.kept.currentText().startswith("class for D-1")
    user.answer_dialog(user.naming(tmp_path / "marks.html"))
    board.export.click()
    user.settle()
    assert "3 samples" in (tmp_path / "marks.html").read_text()
    user.answer_dialog(lambda box: next(one for one in box.buttons() if one.text() == "Forget").click())
    board.forget.click()
    user.settle()
    assert (kept_runs(), user.column(board.cases, 0)) == ([], [])


def test_a_run_can_be_stopped_and_hangs_nothing(user, window, tmp_path):
    user.open(doubling("D-1"))
    user.drop(write_rows(tmp_path / "samples.jsonl", [{"completion": "    while True: pass"}]))
    user.wait(lambda: window.files.board and window.files.board.stop.isVisible())
    window.files.board.stop.click()
    user.settle()
    assert window.files.board.resume.isVisible()


def test_the_board_comes_before_a_slow_sample_ends_and_keeps_the_users_place(user, window, tmp_path):
    user.open(doubling("D-1"))
    slow = "    import time\n    time.sleep(2 * (x == 1))\n    return 2 * x"
    texts = [slow, "    return 0", "    return 0 * x", "    return 7", "    return 3 + 4"]
    user.drop(write_rows(tmp_path / "samples.jsonl", [{"completion": one} for one in texts]))
    user.wait(lambda: window.session.scored.detail)
    board = window.files.board
    assert "4 failed, 1 slow or hanging" in board.summary.text()
    assert not board.export.isEnabled()
    user.click_cell(board.groups, 1, 0)
    user.click_cell(board.samples, 1, 0)
    user.settle()
    assert board.summary.text() == "5 samples for 1 case: 1 passed, 4 failed"
    assert (board.answer.toPlainText(), board.export.isEnabled()) == ("    return 3 + 4", True)


def test_an_export_of_cases_is_not_taken_for_samples(user, window, tmp_path):
    user.drop(write_lines(tmp_path / "cases.jsonl", [doubling("D-1"), doubling("D-2")]))
    user.settle()
    assert (window.files.board, window.session.problem) == (None, "")


def test_chat_is_pasted_as_a_version(user, window):
    user.open(doubling("D-1"))
    QGuiApplication.clipboard().setText("Try:\n```python\ndef solve(x):\n    return 2 * x\n```")
    user.press("Paste a version")
    assert user.selection.sides[1] == "pasted 1"
    assert window.session.results.run("pasted 1").passed
