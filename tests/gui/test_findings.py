from PySide6.QtWidgets import QApplication

from fmdesk.model.outcome import Argument
from tests.awkward import Page
from tests.support import doubling, make_case, script

EXPORT = "Export the findings…"


def test_the_page_has_what_the_window_shows(user, window, tmp_path):
    user.open(doubling("T-1"))
    (tmp_path / "mine.py").write_text("def solve(x):\n    return x * x\n")
    user.open(tmp_path / "mine.py")
    window.session.own.add((Argument("x", 21),), "twenty-one")
    window.session.notes.write("The sign is wrong")
    user.settle()
    palette = QApplication.palette()
    user.in_dialog(EXPORT, tmp_path / "page")
    page = Page(tmp_path / "page.html")
    page.assert_self_contained()
    for words in ("Own input: twenty-one", "returns)42", "mine ✗ failed441", "The sign is wrong"):
        assert words in page.text
    assert "Incomplete" not in page.text and page.attributes("img")
    assert QApplication.palette() == palette


def test_a_run_that_is_still_going_is_not_waited_for(user, window, tmp_path):
    harness = "check('one', solve(0), 1)\ncheck('two', solve(1), 1)"
    hanging = script("def solve(x):\n    while x: pass", harness)
    user.open(make_case(hanging, None, script("def solve(x):\n    return 1", harness)), settle=False)
    user.wait(lambda: window.session.results.outcome("broken"))
    user.answer_dialog(user.naming(tmp_path / "page.html"))
    user.press(EXPORT, settle=False)
    user.wait((tmp_path / "page.html").exists)
    user.wait(lambda: window.status.message.text() == "Wrote page.html")
    assert window.session.results.running
    text = Page(tmp_path / "page.html").text
    assert "Some runs had not finished" in text and "Broken ✗ failedNone" in text


def test_a_wrong_name_is_reported(user, window, tmp_path):
    user.open(doubling("T-1"))
    user.in_dialog(EXPORT, tmp_path / "page.txt")
    assert "page.txt: the name of a page of findings must end in .html" in window.session.problem
