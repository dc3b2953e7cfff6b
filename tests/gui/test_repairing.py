import json
import os
import signal
import subprocess
import sys
import textwrap

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from fmdesk.formats.read import read_case
from fmdesk.model.case import DRAFT
from fmdesk.repair.local import REPAIR, with_local_repair
from fmdesk.storage.case_store import CaseStore
from tests.support import ROOT, archive, doubling, make_case, script

BREAK = "Break: find an input that tells the sides apart"
Key = Qt.Key


def editor(user, side=1):
    return user.window.sources.editors[side]


def retype(user, old, new, settle=True):
    box = editor(user)
    box.moveCursor(QTextCursor.MoveOperation.Start)
    assert box.find(old)
    QTest.keyClicks(box, new)
    if settle:
        user.settle()


def note(user, side=1):
    return user.window.sources.buttons[side].note.text()


def click(user, button):
    assert button.isVisible()
    user.click(button, button.rect().center())


def test_a_withheld_repair_is_written_kept_and_there_next_time(user):
    path = archive("FA-87481")
    before = path.read_bytes()
    user.open(path)
    buttons = user.window.sources.buttons[1]
    user.selection.select_version(1, "attempt")
    user.settle()
    assert buttons.find_repair.isVisible()
    click(user, buttons.write)
    assert editor(user).textCursor().blockNumber() == 37
    assert "fixtures" not in editor(user).source()
    assert not buttons.keep.isVisible()

    retype(user, ">= cap", "> cap")
    assert user.column(user.window.matrix, 3)[0] == "✓ fixed"
    assert len(user.shapes(1, "node")) == 9
    assert "Line 38" in user.window.steps.sentence.text()
    assert [row.line for row in user.window.sources.views[0].rows if row.changed] == [37]
    click(user, buttons.keep)
    assert user.selection.case.names == ("broken", "attempt", "found", "local")
    assert user.window.sources.pickers[1].box.currentText() == "Local repair"
    assert user.window.status.repair.text() == "repair withheld"

    user.open("FD-002")
    user.open(path)
    assert user.selection.sides == ("broken", "local")
    assert note(user) == "yours: passes all 40 checks"
    assert path.read_bytes() == before


def test_a_syntax_error_is_marked_and_the_last_good_draft_stays(user):
    user.open("FD-002")
    user.press("Edit a copy of the right side")
    retype(user, "def solve(", "def solve((")
    line = editor(user).textCursor().blockNumber()
    assert note(user).startswith("line ")
    assert line in [mark.cursor.blockNumber() for mark in editor(user).extraSelections()]
    assert user.window.sources.pickers[1].score.text() == ""
    assert user.column(user.window.scores, 1)[-1] == "8/8"
    user.press("Keep as the local repair")
    assert "cannot be kept" in user.window.problems.message.text()
    editor(user).setFocus()
    for _ in range(3):
        user.key(Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert note(user) == "passes all 40 checks"


def test_the_editor_indents(user):
    user.open("FD-002")
    user.press("Edit a copy of the left side")
    box = editor(user, 0)
    box.selectAll()
    for line in ("def solve(ring):", "if ring:", "return 1", "x = 2"):
        QTest.keyClicks(box, line)
        QTest.keyClick(box, Key.Key_Return)
    QTest.keyClick(box, Key.Key_Backspace)
    assert box.source() == "def solve(ring):\n    if ring:\n        return 1\n    x = 2\n"
    box.selectAll()
    QTest.keyClick(box, Key.Key_Tab)
    assert box.source().startswith("    def solve(ring):\n        if ring:")
    QTest.keyClick(box, Key.Key_Backtab)
    user.settle()
    assert user.selection.sides == (DRAFT, "fixed")
    assert user.window.sources.pickers[0].score.text() == "0 / 8"


def test_the_stepper_follows_the_draft(user):
    user.open(archive("FA-68296"))
    user.press("Write a repair")
    user.press("First difference")
    assert "behave the same" in user.window.steps.sentence.text()
    retype(user, "not en and not col", "not en")
    assert "Draft takes the branch" in user.window.steps.sentence.text()
    assert editor(user).gutter.current == 11


def test_an_endless_draft_does_not_hold_up_the_next(user):
    user.open(make_case(script("def solve(n):\n    return n", "check('one', solve(1), 2)")))
    user.press("Write a repair")
    retype(user, "return n", "while True: pass", settle=False)
    user.wait(lambda: "while True" in user.selection.versions[1].source)
    retype(user, "while True: pass", "return n + 1")
    assert note(user) == "passes all 5 checks"


def test_a_draft_survives_a_kill(user):
    program = """
        import sys
        from PySide6.QtTest import QTest
        from PySide6.QtWidgets import QApplication
        from fmdesk.gui.commands import MENUS
        from fmdesk.gui.window import Window
        from fmdesk.session.session import Session
        from fmdesk.library.index import find_case
        from fmdesk.runner.pool import Context
        from fmdesk.runner.pool import Pool
        application, window = QApplication([]), Window(Session(Context(Pool())), MENUS)
        window.session.selection.select_case(find_case("FD-002"))
        window.prompts.write_repair()
        QTest.keyClicks(window.sources.editors[1], "half (typed")
        while window.session.jobs.busy("save"):
            application.processEvents()
        print("typed", flush=True)
        application.exec()
    """
    with subprocess.Popen(
        [sys.executable, "-c", textwrap.dedent(program)], cwd=ROOT, stdout=subprocess.PIPE
    ) as other:
        assert other.stdout.readline() == b"typed\n"
        os.kill(other.pid, signal.SIGKILL)
    user.open("FD-002")
    user.press("Write a repair")
    assert "half (typed" in editor(user).source()


def test_copying_another_version_asks_before_it_replaces_a_draft(user):
    user.open("FD-002")
    user.press("Write a repair")
    retype(user, "def solve(", "mine = 1  # def solve(")
    user.press("Stop editing")
    user.answer_dialog(lambda box: box.reject())
    user.selection.select_version(0, "attempt")
    user.press("Edit a copy of the left side")
    assert user.selection.sides[0] == "attempt"
    for choice, kept in (("Continue it", True), ("Replace it with this copy", False)):
        user.answer_dialog(
            lambda box, text=choice: next(one for one in box.buttons() if one.text() == text).click()
        )
        user.selection.select_version(0, "attempt")
        user.press("Edit a copy of the left side")
        assert ("mine = 1" in editor(user, 0).source()) is kept


def test_a_repair_true_to_the_contract_is_kept_once_two_fixtures_are_disputed(user):
    path = archive("FA-68296")
    user.open(path)
    user.press("Write a repair")
    retype(user, "not en and not col", "not en")
    retype(
        user, "if tenths < 27:", "if tenths < 27 and ch not in [c for c, _, on in x['channels'] if not on]:"
    )
    assert note(user) == "passes 38 of 40 checks"

    def dispute(dialog):
        dialog.findChild(QLineEdit).setText("Disabled channels are ignored entirely")
        dialog.accept()

    for variant, fixture in ((2, 3), (3, 4)):
        assert not user.window.sources.buttons[1].keep.isVisible()
        user.click_cell(user.window.scores, 0, variant)
        user.click_cell(user.window.matrix, fixture, 0)
        user.answer_dialog(dispute)
        user.press("Dispute this fixture…")
        assert user.column(user.window.matrix, 0)[fixture].startswith("⚑")
        assert "Disputed: Disabled channels" in user.values()
    user.press("Keep as the local repair")
    assert note(user) == "yours: passes 38 of 40 checks, failing only disputed ones"
    assert "disputed" in with_local_repair(read_case(path)).version("local").extra["note"]


def test_candidates_are_grouped_and_reloaded_and_a_bad_one_costs_only_itself(user, tmp_path):
    user.open(archive("FA-68296"))
    assert user.window.status.groups.text() == "Attempt behaves like Broken on all 40 checks."
    source = user.selection.versions[0].source
    tests = {"a": "not en", "b": "en is False", "c": "not col", "d": "(", "e": "False"}
    for name, test in tests.items():
        (tmp_path / f"{name}.py").write_text(source.replace("not en and not col", test))
    user.window.files.drop([tmp_path / f"{name}.py" for name in tests])
    user.settle()
    assert user.selection.case.names == ("broken", "attempt", "found", "a", "b", "c", "e")
    assert "d.py: line" in user.window.problems.message.text()
    assert "a and b behave like Found repair on all 40 checks" in user.window.status.groups.text()
    assert user.column(user.window.matrix, 1 + user.window.matrix.names.index("a"))[2] == "✓ fixed"
    assert not user.window.matrix.horizontalScrollBar().isVisible()

    (tmp_path / "c.py").write_text(source.replace("not en and not col", "not en or 0"))
    user.wait(lambda: "a, b and c behave like Found repair" in user.window.status.groups.text())
    user.press("Close the right side's version")
    assert "a" not in user.selection.case.names


def test_a_found_repair_is_shown_kept_and_exported(user, tmp_path):
    user.open(archive("FA-87481"))
    user.selection.select_version(1, "attempt")
    user.settle()
    QTest.mouseClick(user.window.sources.buttons[1].find_repair, Qt.MouseButton.LeftButton)
    pane = user.window.repairs
    assert pane.isVisible() and pane.progress.isVisible()
    user.wait(lambda: user.selection.sides[1] == "found")
    user.settle()
    assert "passes 40 checks (40 distinct inputs)" in pane.status.text()
    title, removed, added = pane.repairs.item(0).text().split("\n")[:3]
    assert title.startswith("Found repair  ") and ">= cap" in removed and "> cap" in added
    assert (len(user.shapes(0, "node")), len(user.shapes(1, "node"))) == (21, 9)
    user.press("Keep as the local repair")
    user.in_dialog("Export the right side…", tmp_path / "mine.patch")
    assert "len(n['objs']) > cap and" in (tmp_path / "mine.patch").read_text()
    stored = json.loads(CaseStore(user.selection.case).path.read_text())
    assert "> cap and" in stored[REPAIR]["local"]


def test_repairs_that_disagree_show_the_input_that_separates_them(user):
    user.open(archive("FA-68296"))
    user.press("Find a repair", settle=False)
    searches, pane = user.window.session.searches, user.window.repairs
    user.wait(lambda: searches.apart)
    searches.cancel()
    position = min(searches.apart)
    assert "Disagrees with the first" in pane.repairs.item(position).text()
    pane.repairs.setCurrentRow(position)
    click(user, pane.separate)
    assert user.selection.sides == ("found", f"found {position + 1}")
    assert user.selection.own.label == "counterexample 1"
    assert user.window.steps.sentence.text().startswith("First difference. Line 11")


def test_break_opens_the_counterexample_with_both_results_drawn(user, tmp_path):
    user.open(archive("FA-70801"))
    (tmp_path / "four.py").write_text(user.selection.versions[0].source.replace("range(1)", "range(4)"))
    user.drop(tmp_path / "four.py")
    user.settle()
    user.selection.select_version(0, "fixed")
    user.press(BREAK)
    assert "may lie outside the contract" in user.window.repairs.status.text()
    assert "is doubled" in user.window.pictures.captions[1].text()
    assert "four leaves the loop" in user.window.steps.sentence.text()
    (ring,) = user.shapes(0, "input")
    assert len(ring.points) <= 12 and ring.points[0] == ring.points[-1]


def test_a_search_can_be_cancelled_and_ends_with_its_case(user):
    user.open("FD-002")
    user.selection.select_version(0, "fixed")
    user.press(BREAK, settle=False)
    user.wait(lambda: "tried" in user.window.repairs.status.text())
    click(user, user.window.repairs.cancel)
    assert user.window.repairs.status.text().startswith("Stopped")
    user.press("Find a repair", settle=False)
    user.open("FD-001")
    assert user.window.repairs.repairs.count() == 0
    assert user.selection.case.names == ("broken", "attempt", "fixed")


def test_with_no_repair_numbers_show_who_disagrees_and_an_input_is_added_once(user):
    checks = "\n".join(f"check('{n}', solve({n}), {n})" for n in (1, 5, 9))
    user.open(make_case(*(script(f"def solve(x):\n    return x + {n}", checks) for n in (1, 2))))
    user.selection.put_versions([], {1: "attempt"}, ["found"])
    for _ in range(2):
        user.press(BREAK)
    assert [fixture.label for fixture in user.window.session.own.fixtures] == ["counterexample 1"]
    assert [user.column(user.window.matrix, column)[-1] for column in (1, 2)] == ["result 1", "result 2"]


def test_the_table_has_the_sides_and_as_many_other_versions_as_fit(user, tmp_path):
    user.open("FD-002")
    for number in range(10):
        (path := tmp_path / f"fix{number}.py").write_text(user.selection.versions[1].source)
        user.drop(path)
        user.settle()
    matrix = user.window.matrix
    usual = matrix.names
    assert {"broken", "fix9"} <= set(usual) and not matrix.horizontalScrollBar().maximum()
    matrix.setFocus()
    user.press("Maximise this pane")
    user.wait(lambda: matrix.names == user.selection.case.names)
    user.press("Maximise this pane")
    user.wait(lambda: matrix.names == usual)


def test_the_users_repair_is_exported_only_when_it_is_asked_for(user, tmp_path):
    user.open(doubling("T-1", repaired=False))
    user.press("Write a repair")
    retype(user, "x - x", "x + x  # private")
    user.press("Keep as the local repair")
    assert user.selection.sides[1] == "local"
    for name in ("case.json", "case.patch"):
        user.in_dialog("Export the case…", tmp_path / name)
        assert "private" not in (tmp_path / name).read_text()
    user.in_dialog("Export the right side…", tmp_path / "asked.json")
    assert "private" in (tmp_path / "asked.json").read_text()
    user.selection.select_version(1, "broken")
    user.in_dialog("Export the right side…", tmp_path / "broken.json")
    assert "private" not in (tmp_path / "broken.json").read_text()


def test_a_local_repair_is_replaced_only_when_the_user_agrees(user, tmp_path):
    user.open(doubling("T-1", repaired=False))
    for name, body in (("first", "x + x"), ("second", "2 * x")):
        (tmp_path / f"{name}.py").write_text(f"def solve(x):\n    return {body}\n")
    user.open(tmp_path / "first.py")
    user.press("Keep as the local repair")
    user.open(tmp_path / "second.py")
    for answer, kept in (("Cancel", "x + x"), ("Replace it", "2 * x")):
        user.answer_dialog(
            lambda box, answer=answer: next(b for b in box.buttons() if answer in b.text()).click()
        )
        user.press("Keep as the local repair")
        assert f"return {kept}" in CaseStore(user.selection.case).texts(REPAIR)["local"]
