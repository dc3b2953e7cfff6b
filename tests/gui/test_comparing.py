import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QApplication

from tests.support import make_case, script

CONTROL = Qt.KeyboardModifier.ControlModifier


def program(first, last, middle=500):
    filler = "".join(f"    v{n} = {n}\n" for n in range(80))
    data = [middle if n == 500 else n for n in range(1500)]
    subject = f"def solve():\n    a = {first}\n{filler}    data = {data}\n    return {last}"
    return script(subject, "check('it', solve(), 1)")


@pytest.fixture
def views(user, window):
    user.open(make_case(program("'😀 old'", 0), fixed=program("'😀 new'", 1, middle=77777)))
    return window.sources.views


def marked(view):
    return [row.text[start:end] for row in view.rows for start, end in row.marks]


def test_unchanged_lines_fold_and_a_click_opens_them(user, views):
    assert "v40" not in views[0].toPlainText()
    position = next(n for n, row in enumerate(views[0].rows) if row.fold and len(row.rows) > 50)
    cursor = QTextCursor(views[0].document().findBlockByNumber(position))
    views[0].setTextCursor(cursor)
    user.click(views[0].viewport(), views[0].cursorRect(cursor).center())
    assert all("v40 = 40" in view.toPlainText() for view in views)
    assert views[0].blockCount() == views[1].blockCount()


def test_a_long_line_folds_round_its_change(user, views):
    assert "77777" in marked(views[1])
    assert "77777" in views[1].toPlainText() and "1000, 1001" not in views[1].toPlainText()
    user.press("Fold unchanged lines")
    assert views[1].toPlainText() == user.selection.versions[1].source.rstrip("\n")


def test_next_change_scrolls_both_sides(user, views):
    user.press("Fold unchanged lines")
    user.press("Next change")
    assert all(any("data =" in row.text for row, _ in view.visible_rows()) for view in views)
    user.press("Previous change")
    assert all(any("😀" in row.text for row, _ in view.visible_rows()) for view in views)


def test_scrolling_one_side_scrolls_the_other(user, views):
    user.press("Fold unchanged lines")
    views[1].setFocus()
    user.key(Qt.Key.Key_End, CONTROL)
    assert views[0].verticalScrollBar().value() == views[1].verticalScrollBar().value() > 50


@pytest.mark.parametrize("text", ["v40 = 40", "1234, 1235"])
def test_find_reaches_into_folds(user, window, views, text):
    user.press("Find…")
    user.type(text)
    assert (window.sources.find_bar.count.text(), views[0].textCursor().selectedText()) == ("1 of 2", text)
    user.key(Qt.Key.Key_Return)
    assert (window.sources.find_bar.count.text(), views[1].textCursor().selectedText()) == ("2 of 2", text)
    user.key(Qt.Key.Key_Escape)
    assert not window.sources.find_bar.isVisible()


def test_copy_gives_the_source_and_not_the_folds(user, views):
    views[0].setFocus()
    user.key(Qt.Key.Key_A, CONTROL)
    user.key(Qt.Key.Key_C, CONTROL)
    assert QApplication.clipboard().text() == user.selection.versions[0].source.rstrip("\n")
    user.press("Copy the diff")
    assert "-    return 0\n" in QApplication.clipboard().text()


def test_any_version_can_stand_on_either_side(user, window):
    user.open("FD-002")
    window.sources.pickers[1].box.setFocus()
    user.key(Qt.Key.Key_Up)
    user.press("Swap sides")
    assert [picker.score.text() for picker in window.sources.pickers] == ["6 / 8", "3 / 8"]
    assert [title.text() for title in window.pictures.titles[:2]] == ["Attempt", "Broken"]
