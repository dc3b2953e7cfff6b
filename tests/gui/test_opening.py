import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from fmdesk.formats.read import read_case
from fmdesk.model.case import prose_fields
from tests.gui.user import shipped
from tests.support import archive, make_case, script


def test_file_open_shows_a_failing_fixture_with_both_pictures(user, window):
    user.in_dialog("Open…", shipped("FD-001"))
    assert window.windowTitle().startswith("FD-001")
    assert (user.selection.sides, user.selection.fixture) == (("broken", "fixed"), 0)
    assert [len(user.shapes(side, "node")) for side in (0, 1)] == [21, 9]
    assert (window.status.hashes.text(), window.status.reproduces.text()) == (
        "✓ hashes match",
        "✓ reproduces",
    )
    assert all(min(canvas.width(), canvas.height()) >= 300 for canvas in window.pictures.canvases[:2])


def test_a_file_can_be_dropped_on_a_text_pane_and_reopened_from_recent(user, window):
    user.open("FD-002")
    user.drop(shipped("FD-003"), on=window.sources.views[0].viewport())
    user.settle()
    assert user.selection.case.id == "FD-003"
    recent = window.menus.recent
    recent.popup(window.pos())
    assert [action.text()[-11:] for action in recent.actions()] == ["FD-003.json", "FD-002.json"]
    user.click(recent, recent.actionGeometry(recent.actions()[1]).center())
    assert (user.selection.case.id, window.cases.table.model().rowCount()) == ("FD-002", 2)


@pytest.mark.parametrize(
    ("name", "right"), [("FA-87481", "found"), ("FA-70801", "fixed"), ("FA-68296", "found")]
)
def test_an_original_shows_every_field_and_says_what_is_withheld(user, window, name, right):
    user.open(archive(name))
    assert user.selection.sides == ("broken", right)
    assert window.status.repair.text() == ("" if right == "fixed" else "repair withheld")
    assert window.status.reproduces.text() == "✓ reproduces"
    user.press("About the case")
    assert window.about.isVisible() and window.about.verticalScrollBar().value() == 0
    assert not window.about.textCursor().hasSelection()
    for _, text in prose_fields(user.selection.case):
        assert text in window.about.toPlainText()


def test_a_bare_bundle_claims_no_match(user, window, tmp_path):
    folder = tmp_path / "bare"
    folder.mkdir()
    for version in read_case(shipped("FD-002")).versions[:2]:
        (folder / f"{version.name}.py").write_text(version.source)
    user.open(folder)
    assert window.status.hashes.text() == "no hash, nothing recorded"
    assert not window.status.reproduces.isVisible()
    assert user.column(window.scores, 1)[:2] == ["3/8", "6/8"]


@pytest.mark.parametrize(
    "content", [b"", b'{"id": "X", "implem', b"PK\x03\x04junk", b"a shopping list", None]
)
def test_bad_input_is_named_and_leaves_the_case_open(user, window, tmp_path, content):
    user.open("FD-003")
    before, path = user.values(), tmp_path / "wrong.json"
    if content is not None:
        path.write_bytes(content)
    user.open(path)
    assert window.problems.isVisible()
    assert window.problems.message.text().partition("wrong.json: ")[2]
    assert (user.selection.case.id, user.values()) == ("FD-003", before)


def test_a_dropped_script_stands_on_the_right(user, window, tmp_path):
    wrong = script("def solve(x): return 0", "check('one', solve(1), 2)")
    user.open(make_case(wrong, wrong))
    (tmp_path / "mine.py").write_text("def solve(x):\n    return 2 * x\n")
    user.open(tmp_path / "mine.py")
    assert user.selection.sides == ("broken", "mine")
    assert user.column(window.matrix, 3) == ["✓ fixed"]


def test_an_exported_case_reopens_equal(user, tmp_path):
    user.open("FD-003")
    user.in_dialog("Export the case…", tmp_path / "copy.zip")
    assert read_case(tmp_path / "copy.zip") == user.selection.case


def test_every_shortcut_is_unique_and_harmless_with_no_case(user, window):
    actions = window.menus.actions
    keys = [key.toString() for action in actions.values() for key in action.shortcuts()]
    assert all(keys) and len(keys) == len(set(keys))
    for name, action in actions.items():
        if action.shortcuts() and not name.endswith("…") and name not in ("Quit", "Paste a case"):
            user.press(name)
    QTest.keyClick(window.matrix, Qt.Key.Key_Down)
    assert not window.session.problem
