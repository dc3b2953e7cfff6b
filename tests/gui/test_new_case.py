import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from fmdesk.gui.new_case import NewCaseDialog
from tests.authoring.lookalike import checkout

SOURCE = "def half(n):\n    return n // 2\ndef halves(items):\n    return [half(n) for n in items]\n"


@pytest.fixture
def form(user, tmp_path):
    (tmp_path / "old.py").write_text(SOURCE)
    (tmp_path / "new.py").write_text(SOURCE.replace("//", "/"))
    user.press("New case…")
    dialog = user.window.findChild(NewCaseDialog)
    dialog.files["broken"].setText(str(tmp_path / "old.py"))
    dialog.files["fixed"].setText(str(tmp_path / "new.py"))
    user.settle()
    return dialog


def create(user, form, inputs):
    form.inputs.setPlainText(inputs)
    QTest.mouseClick(form.create_button, Qt.MouseButton.LeftButton)
    user.settle()


def answer(path):
    def action(picker):
        assert isinstance(picker, QFileDialog)
        picker.focusWidget().setText(str(path))
        picker.accept()

    return action


def test_problems_are_shown_in_place_and_then_the_case_is_saved_and_opened(user, form, tmp_path):
    assert (form.function.currentText(), form.function.count()) == ("halves", 2)
    create(user, form, "[2]\n<b>3</b>")
    assert "line 2" in form.note.text() and form.note.textFormat() == Qt.TextFormat.PlainText
    assert form.inputs.toPlainText() == "[2]\n<b>3</b>" and form.inputs.isEnabled()
    create(user, form, "[2]")
    assert "passes every check" in form.note.text() and QApplication.activeModalWidget() is form

    form.words["title"].setText("Halves")
    create(user, form, "[2]\n[3]")
    answer(tmp_path / "saved")(QApplication.activeModalWidget())
    user.settle()
    assert (user.selection.case.title, user.selection.case.origin) == ("Halves", str(tmp_path / "saved.json"))
    assert QApplication.activeModalWidget() is None and not user.window.session.problem


def test_results_may_come_in_any_order(user, form, tmp_path):
    (tmp_path / "new.py").write_text(SOURCE.replace("//", "/").replace("in items", "in items[::-1]"))
    form.any_order.setChecked(True)
    create(user, form, "[2, 4]\n[3]")
    answer(tmp_path / "saved")(QApplication.activeModalWidget())
    user.settle()
    assert user.column(user.window.matrix, 1) == ["✓", "✗"]


def test_asking_again_saves_despite_a_warning(user, form, tmp_path):
    create(user, form, "[2]")
    QTest.keyClick(form.words["title"], Qt.Key.Key_Return)
    user.settle()
    answer(tmp_path / "saved.json")(QApplication.activeModalWidget())
    user.settle()
    assert user.selection.case.id == "halves"


def test_cancel_ends_a_run_that_hangs(user, form, tmp_path):
    (tmp_path / "new.py").write_text("def halves(items):\n    while True: pass\n")
    form.inputs.setPlainText("[2]")
    QTest.mouseClick(form.create_button, Qt.MouseButton.LeftButton)
    assert user.window.session.jobs.busy() and not form.create_button.isEnabled()
    QTest.keyClick(form, Qt.Key.Key_Escape)
    assert not user.window.session.jobs.busy("new case")


def test_an_import_goes_into_the_library_and_tells_what_it_left_out(user, tmp_path):
    window = user.window
    for folder in (checkout(tmp_path / "qb", ["pairs", "untested"]), tmp_path):
        user.answer_dialog(user.naming(folder))
        window.menus.actions["Import QuixBugs…"].trigger()
        user.settle()
        assert len(user.column(window.cases.table, 0)) == 1
        if folder != tmp_path:
            assert "untested: left out: it has no tests" in window.cases.outcome.text.toPlainText()
    assert "not a checkout of QuixBugs" in window.session.problem
