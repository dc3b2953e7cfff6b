import json
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox

from fmdesk.library import adding
from tests.gui.user import shipped
from tests.support import doubling, write_lines, write_record

CASES = [
    doubling(f"L-{n}", title=f"{'Spike' if n % 100 < 2 else 'Tree'} {n}", extra={"family": f"f{n // 2}"})
    for n in range(400)
]
SPIKES = [f"L-{n}" for n in range(400) if n % 100 < 2]


@pytest.fixture
def pane(user, tmp_path):
    user.open(write_lines(tmp_path / "export.jsonl", CASES))
    return user.window.cases


def search(user, text):
    user.press("Search the cases")
    user.type(text)
    user.settle()


def trigger(user, command):
    user.window.menus.actions[command].trigger()
    user.settle()


def test_a_dropped_export_is_added_searched_previewed_and_opened(user, pane):
    assert pane.wide
    assert "400 cases added" in pane.outcome.text.toPlainText()
    search(user, "spikes")
    assert user.column(pane.table, 0) == SPIKES
    user.key(Qt.Key.Key_Down)
    assert pane.preview.toPlainText().startswith("L-1 · Spike 1")
    assert user.selection.case is None
    user.key(Qt.Key.Key_Return)
    assert (pane.wide, user.selection.case.id) == (False, "L-1")
    assert user.window.session.results.run("fixed").passed
    user.press("Next case")
    user.press("This case's siblings")
    assert user.column(pane.table, 0) == ["L-100 Spike 100", "L-101 Spike 101"]
    assert pane.filter_note.text.text() == "Family: f50"


def test_rows_far_down_are_fetched_as_they_come_into_view(user, pane):
    last = pane.table.model().index(399, 0)
    assert len(user.window.session.browser.listing.rows) < 400
    pane.table.scrollToBottom()
    user.wait(lambda: last.data() == "L-399")


def test_verify_filter_report_export_and_split(user, pane, tmp_path):
    search(user, "spike")
    user.press("Verify these cases")
    assert "8 cases: 8 ok" in pane.outcome.text.toPlainText()
    pane.search.clear()
    user.pick(pane.filters.boxes["verification"], "Verified")
    assert (user.column(pane.table, 0), set(user.column(pane.table, 4))) == (SPIKES, {"✓ ok"})

    user.answer_dialog(user.naming(tmp_path / "report.csv"))
    pane.outcome.save.click()
    user.settle()
    assert len((tmp_path / "report.csv").read_text().splitlines()) == 9

    user.click_cell(pane.table, 1, 1)
    user.key(Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    user.answer_dialog(user.naming(tmp_path / "two.jsonl"))
    trigger(user, "Export these cases…")
    assert [json.loads(line)["id"] for line in (tmp_path / "two.jsonl").open()] == SPIKES[1:3]

    def accept_form(dialog):
        QTest.keyClick(dialog, Qt.Key.Key_Return)
        user.answer_dialog(user.naming(tmp_path))

    user.click_cell(pane.table, 0, 1)
    user.answer_dialog(accept_form)
    trigger(user, "Split these cases…")
    assert [len((tmp_path / f"{name}.jsonl").read_text().splitlines()) for name in ("train", "test")] == [
        6,
        2,
    ]


def test_a_conflict_is_shown_and_replaced_only_on_request(user, pane, tmp_path):
    user.open(write_lines(tmp_path / "new.jsonl", [replace(CASES[0], title="Zebra"), CASES[1]]))
    assert "already has L-0" in pane.outcome.text.toPlainText()
    search(user, "zebra")
    assert user.column(pane.table, 0) == []
    pane.outcome.replace.click()
    user.settle()
    assert user.column(pane.table, 0) == ["L-0"]


def test_unknown_fields_can_be_mapped(user, tmp_path):
    one, two = (version.source for version in CASES[0].versions)
    path = tmp_path / "odd.jsonl"
    path.write_text("".join(json.dumps({"id": f"M-{n}", "alpha": two, "beta": one}) + "\n" for n in range(2)))
    user.open(path)

    def answer(dialog):
        boxes = {box.accessibleName(): box for box in dialog.findChildren(QComboBox)}
        boxes["Broken"].setCurrentText("beta")
        boxes["Fixed"].setCurrentText("alpha")
        dialog.accept()

    user.answer_dialog(answer)
    user.window.cases.outcome.map_fields.click()
    user.settle()
    user.key(Qt.Key.Key_Return)
    assert [version.source for version in user.selection.case.versions] == [one, two]


def test_cancel_keeps_what_was_added_and_resume_finishes(user, tmp_path):
    session, pane = user.window.session, user.window.cases
    user.open(write_lines(tmp_path / "many.jsonl", (doubling(f"K-{n}") for n in range(5000))), settle=False)
    user.wait(lambda: session.tasks.latest and session.tasks.latest.tally.added)
    session.tasks.verify([1])
    assert "Next\nVerifying 1 case" in pane.outcome.text.toPlainText()
    user.press("Cancel")
    assert "Next" not in pane.outcome.text.toPlainText()
    assert 0 < pane.table.model().rowCount() < 5000
    assert adding.known_sources(only_unfinished=True) == []
    pane.outcome.resume.click()
    user.settle()
    assert pane.table.model().rowCount() == 5000


def test_an_add_that_was_cut_off_resumes_in_the_background(user, tmp_path):
    adding.note_sources([adding.Source(write_lines(tmp_path / "e.jsonl", CASES[:3]))], finished=False)
    user.window.session.tasks.resume()
    user.settle()
    assert (user.window.cases.shelf.itemText(1), user.window.cases.wide) == ("Library (3)", False)


def test_notes_and_progress_stay_with_their_case(user, pane):
    user.key(Qt.Key.Key_Return)
    user.press("Write a note")
    user.type("look again")
    user.press("Next case")
    assert user.window.notes.text.toPlainText() == ""
    user.window.matrix.setFocus()
    user.press("Done with this case")
    user.press("Previous case")
    assert user.window.notes.text.toPlainText() == "look again"
    user.press("Browse the library")
    assert user.column(pane.table, 5)[:3] == ["started", "done", ""]
    user.pick(pane.filters.boxes["progress"], "Done")
    assert user.column(pane.table, 0) == ["L-1"]


def test_a_pasted_case_opens_and_can_be_kept(user):
    QGuiApplication.clipboard().setText(shipped("FD-002").read_text())
    user.press("Paste a case")
    assert user.selection.case.id == "FD-002"
    trigger(user, "Add this case")
    assert user.window.cases.shelf.itemText(1) == "Library (1)"


def test_removing_takes_only_the_selected_case(user, pane):
    user.click_cell(pane.table, 2, 1)
    user.answer_dialog(
        lambda box: QTest.mouseClick(next(b for b in box.buttons() if b.text() == "Remove"), Qt.LeftButton)
    )
    trigger(user, "Remove the selected cases…")
    assert user.column(pane.table, 0)[:3] == ["L-0", "L-1", "L-3"]


def test_a_row_that_was_deselected_is_not_the_one_to_remove(user, pane):
    user.click_cell(pane.table, 2, 1)
    other = pane.table.visualRect(pane.table.model().index(5, 1)).center()
    for _ in range(2):
        QTest.mouseClick(pane.table.viewport(), Qt.LeftButton, Qt.KeyboardModifier.ControlModifier, other)
    assert pane.table.selected() == [user.window.session.browser.listing.numbers[2]]


def test_an_export_from_the_window_spares_the_library(user, pane, home):
    def answer(dialog):
        dialog.setOption(dialog.Option.DontConfirmOverwrite)
        user.naming(home / "library.sqlite")(dialog)

    user.answer_dialog(answer)
    trigger(user, "Export these cases…")
    assert (home / "library.sqlite").read_bytes().startswith(b"SQLite")
    assert "library.sqlite" in user.window.session.problem


def test_a_script_dropped_with_a_case_becomes_a_version_of_that_case(user, tmp_path):
    user.open("FD-002")
    (tmp_path / "mine.py").write_text("def solve(x):\n    return 2 * x\n")
    user.window.files.drop([write_record(tmp_path / "case.json", CASES[0]), tmp_path / "mine.py"])
    user.settle()
    assert (user.selection.case.id, user.selection.sides[1]) == ("L-0", "mine")


def test_rejections_stay_on_show_when_other_work_was_waiting(user, pane, tmp_path):
    tasks = user.window.session.tasks
    tasks.add([adding.Source(write_lines(tmp_path / "new.jsonl", [replace(CASES[0], title="Zebra")]))])
    tasks.rebuild()
    user.settle()
    assert "already has L-0" in pane.outcome.text.toPlainText()


def test_work_asked_for_during_an_add_takes_the_cases_that_are_still_to_come(user, pane, tmp_path):
    later = [doubling(f"M-{n}", title=f"Spike again {n}") for n in range(3)]
    search(user, "spike")
    user.window.session.tasks.add([adding.Source(write_lines(tmp_path / "later.jsonl", later))], quietly=True)
    user.window.menus.actions["Verify these cases"].trigger()
    user.settle()
    assert "11 cases: 11 ok" in pane.outcome.text.toPlainText()
