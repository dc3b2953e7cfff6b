"""Cases made from a commit, in the real window, with real pytest."""

import sys
import venv

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QLineEdit

import fmdesk
from fmdesk.gui.new_case import NewCaseDialog
from fmdesk.model.case import DRAFT, LOCAL
from fmdesk.model.project import Project
from fmdesk.storage.interpreters import chosen_interpreter
from tests.gui.conftest import case_processes
from tests.projects.repositories import (
    AREA,
    BEFORE,
    BROKEN_PAIRS,
    FIX,
    FIXED_PAIRS,
    MOVED,
    NEW_TESTS,
    git,
    imported,
    repository,
    write,
)

PAIRS, PACKAGE, TESTS = "src/shapes/pairs.py", "src/shapes/__init__.py", "tests/test_area.py"
ADDED, DELETED, BINARY = "src/shapes/closing.py", "src/shapes/unused.py", "src/shapes/logo.png"
ODD_TESTS = """
import pytest


@pytest.mark.skip(reason="not today")
def test_skipped():
    pass


@pytest.mark.xfail
def test_known_to_fail():
    assert area([]) == 1


def test_never_passes():
    assert area([(0, 0)]) == 7
"""
WIDE_BEFORE = BEFORE | {DELETED: "spare = 'needle'\n", BINARY: b"\x89PNG\0a"}
WIDE_FIX = {
    PAIRS: "from .closing import closed\n\n\n"
    + BROKEN_PAIRS.lstrip().replace("ring[1:]", "closed(ring)[1:]"),
    ADDED: "def closed(ring):\n    return ring + ring[:1]  # needle\n",
    DELETED: None,
    BINARY: b"\x89PNG\0b",
    TESTS: NEW_TESTS + ODD_TESTS,
}


@pytest.fixture(scope="module")
def bundles():
    return {}


@pytest.fixture
def wide(tmp_path, bundles):
    """A fix that changes, adds and deletes files, with tests of every status. It is imported only once."""
    if "wide" not in bundles:
        bundles["wide"] = imported(tmp_path / "first", WIDE_BEFORE, WIDE_FIX).path.read_bytes()
    (path := tmp_path / "wide.zip").write_bytes(bundles["wide"])
    return path


def tabs(user, side=0):
    bar = user.window.sources.tabs[side].tabs
    return [bar.tabText(at) for at in range(bar.count())]


def texts(user):
    return [view.toPlainText() for view in user.window.sources.views]


def go_to(user, name):
    def answer(dialog):
        dialog.findChild(QComboBox).setEditText(name)
        dialog.accept()

    user.answer_dialog(answer)
    user.press("Go to a file…")


def places(user):
    return list(zip(user.window.sources.files, user.lines(), strict=True))


def test_the_diff_goes_through_every_changed_file(user, wide, tmp_path):
    user.open(wide)
    sources = user.window.sources
    assert tabs(user) == ["closing.py (added)", "pairs.py", "unused.py (deleted)", "logo.png"]
    suspect = user.window.session.searches.suspect
    assert sources.files == [suspect.file] * 2
    assert sources.views[0].gutter.suspect == suspect.line
    assert suspect.file in user.window.header.summary.words

    go_to(user, "closing")
    assert texts(user)[0].strip() == "(this version has no such file)"
    visited = []
    for _ in range(5):
        user.press("Next change")
        visited.append(sources.files[0])
        if visited[-1] == BINARY:
            assert texts(user)[0] != texts(user)[1]
            assert all(text.startswith("(a binary file of 6 bytes") for text in texts(user))
    assert visited == [PAIRS, PAIRS, DELETED, BINARY, ADDED]

    user.press("Find…")
    user.type("needle")
    assert (sources.files[0], sources.find_bar.count.text()) == (ADDED, "1 of 2")
    user.press("Find next")
    assert (sources.files[0], sources.views[0].textCursor().selectedText()) == (DELETED, "needle")

    user.press("Copy the diff")
    copied = QGuiApplication.clipboard().text()
    assert f"Binary files a/{BINARY}" in copied
    (tmp_path / "copied.patch").write_text(copied)
    git(folder := repository(tmp_path / "shapes", WIDE_BEFORE), "apply", str(tmp_path / "copied.patch"))
    assert git(folder, "status", "--porcelain").split() == ["M", PAIRS, "D", DELETED, "??", ADDED]
    user.open(tmp_path / "copied.patch")
    assert sources.pickers[1].score.text() == "2 / 2"


def test_stepping_follows_each_side_across_files_and_breakpoints_go_by_file(user, wide):
    user.open(wide)
    user.press("To the start")
    seen = [places(user)]
    while not user.window.session.stepper.at_end(1):
        user.window.session.stepper.step(1)
        seen.append(places(user))
        for side, view in enumerate(user.window.sources.views):
            file, line = seen[-1][side]
            shown = [row.text for row, _ in view.visible_rows() if row.line == line - 1]
            assert shown == [user.selection.versions[side].files[file].split("\n")[line - 1]]
    assert {left[0] for left, _ in seen} == {TESTS, PACKAGE, PAIRS}
    assert (PAIRS, ADDED) in [(left[0], right[0]) for left, right in seen]
    assert tabs(user)[-1] == "test_area.py (unchanged)"

    go_to(user, ADDED)
    user.click_gutter(1, 2)
    go_to(user, PAIRS)
    assert not user.window.sources.views[1].gutter.breakpoints
    user.press("To the start")
    user.press("Run to a breakpoint")
    assert places(user)[1] == (ADDED, 2)
    user.press("Run to a breakpoint")
    assert "No breakpoint" in user.sentence()
    user.press("Stop stepping")
    assert user.window.sources.files == [user.window.session.searches.suspect.file] * 2


def test_a_long_file_is_folded_past_its_start_and_next_change_reaches_its_end(user, tmp_path):
    def numbers(factor):
        return "".join(f"N{n} = {n * factor if n % 10 == 9 else n}\n" for n in range(3000))

    name = "src/shapes/a_table.py"
    user.open(imported(tmp_path, BEFORE | {name: numbers(1)}, FIX | {name: numbers(2)}).path)
    view = user.window.sources.views[1]
    go_to(user, name)
    assert len(view.rows) < 600
    assert view.rows[-1].text.endswith("more lines, with changes")
    go_to(user, PAIRS)
    user.press("Previous change")
    assert view.textCursor().block().text() == "N2999 = 5998"
    assert len(view.rows) < 600


def test_a_test_is_called_by_as_little_of_its_id_as_tells_it_apart():
    titles = {
        "tests/a.py::Small::test_size": "Small::test_size",
        "tests/a.py::Large::test_size": "Large::test_size",
        "tests/a.py::test_both[x::y]": "tests/a.py::test_both[x::y]",
        "tests/b.py::test_both": "tests/b.py::test_both",
        "tests/b.py::test_fix_polygon[flat-False-171]": "fix_polygon[flat-False-171]",
        "tests/b.py::test_star_" + "0_" * 50: "test_star_0_0_0_0_0_0_0_…",
    }
    assert Project((), tuple(titles)).titles == titles


def test_each_kind_of_test_is_told_apart(user, wide):
    user.open(wide)
    matrix = user.window.matrix
    assert dict(zip(user.column(matrix, 0), user.column(matrix, 1), strict=True)) == {
        "test_moved": "✗",
        "test_at_the_origin": "✓",
        "test_skipped": "skipped",
        "test_known_to_fail": "xfailed",
        "test_never_passes": "may fail",
    }
    assert [matrix.cell(row, 2).colour for row in range(5)] == ["good", "good", "muted", "muted", "muted"]
    assert user.column(user.window.scores, 1) == ["1/2", "2/2"]
    assert user.values().startswith(
        f"{MOVED}\nExpected\n4\nBroken  fails\n5.0\nRepair  fixed\npytest's report"
    )
    assert "Drawn: a call of area()" in user.values()
    assert user.window.pictures.captions[0].text().startswith("area()")
    assert user.points(0, "input")[:2] == [[1, 1], [3, 1]]
    assert "First difference" in user.sentence()

    user.press("Next fixture")
    assert not any(word in user.values() for word in ("Expected", "unknown", "(none)", "solve"))
    user.press("Next fixture")
    assert "not today" in user.values()
    assert (user.window.pictures.captions[0].text(), user.window.pictures.canvases[0].picture) == (
        "skipped",
        None,
    )

    user.press("Overview")
    contacts = user.window.session.contacts
    cells = [contacts.cell(row, "broken") for row in contacts.sheet.rows]
    assert [cell.verdict.text for cell in cells] == ["✗ fails", "✓ passes", "skipped", "xfailed", "may fail"]
    assert ["".join(piece.text for piece in cell.value) for cell in cells[:3]] == ["5.0", "area() → 4.0", ""]
    assert not user.window.session.problem


def test_a_test_that_hangs_is_drawn_and_stepped_as_far_as_it_got(user, window_context, tmp_path):
    endless = BROKEN_PAIRS.replace(
        "    return", "    while len(following) < len(ring):\n        pass\n    return"
    )
    made = imported(tmp_path, BEFORE | {PAIRS: endless}, FIX, arguments=[MOVED], timeout=5)
    object.__setattr__(window_context, "seconds", 1)
    user.open(made.path)
    assert user.column(user.window.matrix, 1) == ["timeout"]
    assert "does not leave the loop" in user.sentence()
    assert user.window.pictures.canvases[0].picture
    user.press("To the end")
    assert places(user)[0][0] == PAIRS


def test_what_needs_a_solve_is_off_until_a_script_is_selected(user, tmp_path):
    window = user.window
    names = ["Find a repair", "Edit the arguments as text", "Paste a ring", "Next variant"]

    def offered():
        visible = [
            window.details.isTabVisible(window.details.indexOf(one))
            for one in (window.editor, window.repairs)
        ]
        return {*visible, *(window.menus.actions[name].isEnabled() for name in names)}

    user.open(imported(tmp_path).path)
    assert offered() == {False}
    assert "scratch folder" in window.status.protection.toolTip()
    user.drag((3, 3), (2.5, 2.5))
    assert not window.session.own.fixtures
    user.open("FD-002")
    assert offered() == {True}
    assert "scratch folder" not in window.status.protection.toolTip()
    assert not window.sources.tabs[0].isVisible()


def test_a_draft_edits_any_source_file_and_is_kept_despite_a_test_that_the_repair_fails(user, wide, tmp_path):
    user.open(wide)
    sources, repair = user.window.sources, user.window.session.repair
    editor = sources.editors[1]
    user.press("Write a repair")
    go_to(user, TESTS)
    assert not editor.isVisible()
    assert tabs(user, 1)[-1] == "test_area.py (read only)"

    go_to(user, PACKAGE)
    assert editor.source() == AREA.lstrip()
    editor.insertPlainText("def (\n")
    user.settle()
    assert sources.buttons[1].note.text().startswith(f"line 1 of {PACKAGE}: ")
    editor.setPlainText("# Areas.\n" + AREA.lstrip())
    go_to(user, PAIRS)
    editor.setPlainText(FIXED_PAIRS)
    user.settle()
    assert tabs(user, 1) == ["__init__.py", "pairs.py"]
    assert sources.pickers[1].score.text() == "2 / 2"

    user.open("FD-002")
    user.open(wide)
    assert DRAFT not in user.selection.case.names
    user.press("Write a repair")
    assert repair.text(PAIRS) == FIXED_PAIRS
    user.press("Keep as the local repair")
    assert user.selection.sides[1] == LOCAL
    assert fmdesk.load(wide).version(LOCAL).files[PACKAGE].startswith("# Areas.")

    user.in_dialog("Export the right side…", patch := tmp_path / "mine.patch")
    git(repository(tmp_path / "shapes", WIDE_BEFORE), "apply", str(patch))
    assert (tmp_path / "shapes" / PAIRS).read_text() == FIXED_PAIRS


def test_a_copy_of_the_repair_keeps_its_added_deleted_and_binary_files(user, wide):
    user.open(wide)
    user.press("Edit a copy of the right side")
    case = user.selection.case
    assert case.version(DRAFT).tree == case.version("fixed").tree
    go_to(user, BINARY)
    assert not user.window.sources.editors[1].isVisible()


def test_a_dropped_or_pasted_patch_is_a_candidate(user, tmp_path):
    user.open(imported(tmp_path).path)
    patch = git(tmp_path / "shapes", "diff", "HEAD^", "--", "src") + "\n"
    (tmp_path / "theirs.patch").write_text(patch.replace("ring[:1]", "ring[:0]"))
    user.open(tmp_path / "theirs.patch")
    assert (user.selection.sides[1], user.window.sources.pickers[1].score.text()) == ("theirs", "1 / 2")
    QGuiApplication.clipboard().setText(f"Try this:\n```diff\n{patch}```\n")
    user.press("Paste a version")
    assert (user.selection.sides[1], user.window.sources.pickers[1].score.text()) == ("pasted 1", "2 / 2")


def test_a_missing_pytest_is_said_in_place_and_another_interpreter_can_be_chosen(user, tmp_path):
    made = imported(tmp_path, BEFORE | {"README": "With an id of its own."}, FIX)
    venv.create(bare := tmp_path / "bare", symlinks=True)

    def choose(python):
        def answer(dialog):
            dialog.findChild(QLineEdit).setText(str(python))
            dialog.accept()

        user.answer_dialog(answer)
        user.window.menus.actions["Choose the interpreter…"].trigger()
        user.settle()

    user.open(made.path)
    choose(bare)
    bar = user.window.obstacle
    assert bar.isVisible() and bar.choose.isVisible()
    assert f"`pytest`, which {bare}" in bar.message.words
    assert chosen_interpreter(made.case).startswith(str(bare))
    choose(tmp_path / "nothing")
    assert "no such Python" in user.window.session.problem
    choose(sys.executable)
    assert not (bar.isVisible() or user.window.session.problem)
    assert user.column(user.window.scores, 1) == ["1/2", "2/2"]
    assert user.shapes(0, "input")


def commit_form(user, folder):
    user.press("New case…")
    dialog = user.window.findChild(NewCaseDialog)
    dialog.tabs.setCurrentWidget(dialog.commit)
    dialog.commit.repository.setText(str(folder))
    user.settle()
    return dialog, dialog.commit


def create(dialog):
    QTest.mouseClick(dialog.create_button, Qt.MouseButton.LeftButton)


def test_new_case_imports_a_commit_as_the_command_does_and_shows_problems_in_place(user, tmp_path):
    folder = repository(tmp_path / "shapes")
    dialog, form = commit_form(user, tmp_path)
    assert "not a git repository" in dialog.note.text()
    form.repository.setText(str(folder))
    user.settle()
    assert (form.commits.currentItem().text(2), dialog.note.text()) == ("Close the ring", "")
    form.arguments.setText("-k origin")
    create(dialog)
    user.settle()
    assert "no test fails before the change" in dialog.note.text()

    form.arguments.clear()
    create(dialog)
    user.settle()
    (saved,) = tmp_path.glob("shapes-*.zip")
    assert (user.selection.case.origin, user.selection.case.title) == (str(saved), "Close the ring")
    assert (
        user.selection.case.own_versions
        == fmdesk.import_git(folder, commit="HEAD", output=tmp_path / "b.zip").case.versions
    )
    assert not git(folder, "status", "--porcelain")


def test_new_case_takes_the_working_tree_and_says_which_untracked_files(user, tmp_path):
    folder = repository(tmp_path / "shapes")
    write(folder, {PAIRS: BROKEN_PAIRS, "notes.txt": "mine"})
    dialog, form = commit_form(user, folder)
    form.commits.setCurrentItem(form.commits.topLevelItem(1))
    create(dialog)
    user.settle()
    assert user.selection.case.project.fail_to_pass == (MOVED,)
    assert dialog.isVisible() and "notes.txt" in dialog.note.text()


def test_cancel_stops_an_import_and_keeps_the_form(user, tmp_path):
    slow = FIX | {TESTS: "import time\ndef test_waits():\n    time.sleep(600)\n"}
    dialog, form = commit_form(user, repository(tmp_path / "shapes", BEFORE, slow))
    before = case_processes()
    create(dialog)
    user.wait(lambda: case_processes() - before)
    dialog.reject()
    user.wait(lambda: case_processes() <= before)
    assert dialog.isVisible() and form.isEnabled()
    assert not list(tmp_path.glob("*.zip"))


def test_the_findings_and_the_preview_show_every_changed_file(user, wide, tmp_path):
    fmdesk.report(wide, output=tmp_path / "page.html", fixture=1)
    page = (tmp_path / "page.html").read_text()
    assert all(name in page for name in (PAIRS, f"{ADDED} (no such file)", DELETED, BINARY, "may fail"))
    assert not any(word in page for word in ("(none)", ">unknown<", "of solve"))

    user.open(wide)
    user.press("Browse the library")
    assert all(name in user.window.cases.preview.toPlainText() for name in (ADDED, PAIRS, DELETED, BINARY))


def test_step_has_twenty_lines_below_the_file_tabs(user, window, wide):
    window.resize(1366, 740)
    user.open(wide)
    user.press("To the start")
    assert all(view.room()[1] >= 20 for view in window.sources.views)
