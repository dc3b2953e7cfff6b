"""The three views of one selection, and what a restart brings back."""

import json

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication, QTextDocument
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QTextEdit, QWidget

from fmdesk.formats.record import record_from_case
from fmdesk.gui.commands import MENUS
from fmdesk.gui.window import Window
from fmdesk.session.places import last_place
from fmdesk.session.session import Session
from tests.gui.test_stepping import doubling
from tests.gui.user import User
from tests.support import make_case, script

ENTER = Qt.Key.Key_Return


def test_the_views_share_the_selection_and_step_remembers_its_place(user, window):
    user.open("FD-002")
    user.press("Next fixture")
    chosen, stepper = (user.selection.fixture, user.selection.sides), window.session.stepper
    user.press("Step")
    assert stepper.position == stepper.comparison.first.position
    user.press("Step into")
    position = stepper.position
    for command, shown in (("Overview", window.overview), ("Compare", window.matrix)):
        user.press(command)
        panes = (window.overview, window.matrix, window.variables)
        assert [pane for pane in panes if pane.isVisible()] == [shown] and not stepper.active
    user.press("Step")
    assert (stepper.position, (user.selection.fixture, user.selection.sides)) == (position, chosen)
    user.press("Stop stepping")
    assert user.selection.view == "compare"


@pytest.mark.parametrize(
    ("command", "pane"),
    [
        ("Edit the arguments as text", "editor"),
        ("Find…", "sources"),
        ("Step over", "variables"),
        ("Search the cases", "cases"),
    ],
)
def test_a_command_brings_its_pane_into_view(user, window, command, pane):
    user.open("FD-002")
    user.press("Overview")
    user.press(command)
    assert getattr(window, pane).isVisible()


def test_the_case_list_folds_away(user, window):
    user.open("FD-001")
    before = window.details.height()
    user.press("Case list")
    user.wait(lambda: window.details.height() > before)
    assert not window.cases.isVisible()


def test_step_has_twenty_lines_and_nothing_changes_size(user, window):
    window.resize(1366, 740)  # What a title bar leaves of the screen.
    user.open("FD-001")
    user.press("To the start")
    assert all(view.room()[1] >= 20 for view in window.sources.views)
    parts = [
        *window.sources.views,
        *window.pictures.canvases[:2],
        window.variables.table,
        window.steps.timeline,
    ]

    def places():
        return [(part.mapTo(window, QPoint()), part.size()) for part in parts]

    before, stepper, legends = places(), window.session.stepper, set()
    for position in range(0, len(stepper.comparison.alignment) + 50, 50):
        stepper.go_to(position)
        user.settle()
        legends.add(window.pictures.legend.count())
        assert places() == before
        for view in window.sources.views:
            assert view.gutter.current - 1 in [row.line for row, _ in view.visible_rows()]
    assert len(legends) > 1


def test_a_long_change_wraps_the_pane_is_filled_and_a_band_joins_the_sides(user, window):
    def program(last, extra=""):
        filler = "".join(f"    v{n} = {n}\n" for n in range(40))
        line = f"    if {' and '.join(['v1 + v2 > 0'] * 8)} and {last}:\n{extra}        return 1\n"
        return script(f"def solve():\n{filler}{line}{filler}", "check('it', solve(), 1)")

    user.open(make_case(program("v3 < 0"), fixed=program("v3 > 0", "        v1 = 2\n        v2 = 3\n")))
    for view in window.sources.views:
        row, area = next((row, area) for row, area in view.visible_rows() if row.marks)
        assert area.height() > 1.5 * view.fontMetrics().height()
        assert view.viewport().rect().contains(view.cursorRect())
        assert view.textCursor().positionInBlock() == row.marks[0][0]
    shown = list(window.sources.views[1].visible_rows())
    assert shown[-1][1].bottom() > window.sources.views[1].viewport().height() - 2 * shown[-1][1].height()
    ((left, right, _),) = window.sources.bands.shown()
    line = window.sources.views[0].fontMetrics().height()
    assert round(((right.bottom - right.top) - (left.bottom - left.top)) / line) == 2


def test_a_cut_value_shows_the_part_that_differs_and_all_of_it_on_demand(user, window):
    subject = "def solve():\n out = list(range(100, 400))\n out[200] = {}\n out.append(-5)\n return len(out)"
    broken, fixed = (script(subject.format(n), "check('it', solve(), 0)") for n in (7777, 8888))
    user.open(make_case(broken, fixed=fixed))
    user.press("To the end")
    assert "7777" in user.variable(0, "out") and "8888" in user.variable(1, "out")
    user.select_variable(0, "out")
    user.key(Qt.Key.Key_Space)
    page = QApplication.activeModalWidget()
    assert "298, 299, 8888, 301" in (text := page.findChild(QTextEdit).toPlainText()) and "150, 151" in text
    page.close()
    user.selection.select_version(1, "broken")
    user.settle()
    user.press("To the end")
    user.press("Step back")
    assert user.variable(0, "out").endswith("-5]")


def test_both_sides_open_together(user):
    user.open(doubling())
    user.press("To the end")
    user.select_variable(1, "out")
    user.key(Qt.Key.Key_Right)
    out = user.variables()["out"]
    rows = [[out.child(at).text(column) for column in (1, 2, 3)] for at in range(3)]
    assert rows == [["2", "", "2"], ["4", "≠", "6"], ["6", "≠", "9"]]


def test_a_watch_shows_both_sides_and_is_run_to_both_ways(user, window):
    user.open(doubling())
    user.press("To the start")
    user.press("Watch an expression")
    user.type("sum(out)")
    user.key(ENTER)
    assert "not defined" in user.variable(0, "sum(out)")
    user.type("sum(out) > 7")
    user.press("Run until this is true")
    assert (user.variable(0, "sum(out)"), user.variable(1, "sum(out)")) == ("6", "8")
    assert user.sentence() == "sum(out) > 7 has just turned true in Repair."
    user.press("Run until this is true")
    assert user.sentence().endswith("in Broken.")
    user.press("Run until this is true")
    assert "does not turn true" in user.sentence()
    user.press("Run back until this is true")
    assert user.variable(1, "sum(out)") == "8"
    user.select_variable(0, "sum(out)")
    user.key(Qt.Key.Key_Delete)
    assert "sum(out)" not in user.variables()


def test_a_watch_runs_no_code(user, window, tmp_path):
    user.open(doubling())
    user.press("Watch an expression")
    for text in (f"open({str(tmp_path / 'made')!r}, 'w')", "double(2)", "n ="):
        window.variables.field.setText(text)
        user.key(ENTER)
    assert not (tmp_path / "made").exists() and not window.session.problem
    assert "not a Python expression" in window.variables.note.text()
    assert "4" not in [row.text(1) for name, row in user.variables().items() if name == "double(2)"]


def test_a_version_that_an_own_fixture_refutes_is_not_shown_as_passing(user, window, tmp_path):
    user.open(doubling())
    (tmp_path / "mine.py").write_text(
        "def solve(numbers):\n    return [2, 6, 9] if len(numbers) > 1 else [21]\n"
    )
    user.open(tmp_path / "mine.py")
    buttons = window.sources.buttons[1]
    assert buttons.note.text() == "passes all 10 checks" and buttons.keep.isVisible()
    user.press("Edit the arguments as text")
    window.editor.text.setPlainText("numbers = [5]")
    user.settle()
    assert buttons.note.text() == "✗ fails your fixture “my input 1”" and not buttons.keep.isVisible()
    assert user.column(window.scores, 6) == ["0/1", "1/1", "0/1"]
    assert user.column(window.scores, 1) == ["0/2", "2/2", "2/2"]
    user.press("Delete this fixture of mine")
    assert buttons.note.text() == "passes all 10 checks" and window.scores.model().columnCount() == 6


def test_with_no_repair_the_user_says_which_result_is_right(user, window):
    checks = "\n".join(f"check('{n}', solve({n}), {n})" for n in (1, 5, 9))
    user.open(make_case(*(script(f"def solve(x):\n    return x + {n}", checks) for n in (1, 2))))
    user.selection.select_version(1, "attempt")
    user.press("Break: find an input that tells the sides apart")
    button = window.repairs.choice.buttons[1]
    assert button.text() == f"Attempt: {int(user.arguments()[0]) + 2}"
    user.click(button, button.rect().center())
    assert [user.column(window.matrix, column)[-1] for column in (1, 2)] == ["✗", "✓ fixed"]
    assert "what you chose" in user.values() and not button.isVisible()


@pytest.mark.parametrize("command", ["Next fixture", "Next variant", "Next case", "Quit"])
def test_input_that_was_just_typed_outlives_leaving(user, window, command):
    user.open("FD-001")
    user.open(doubling())
    store = window.session.own.store
    user.press("Edit the arguments as text")
    window.editor.text.setPlainText("numbers = [4242]")
    window.menus.actions[command].trigger()
    user.wait(lambda: store.path.exists() and "4242" in store.path.read_text())
    assert command == "Quit" or user.selection.own is None


def test_input_that_is_half_typed_is_there_on_coming_back(user, window):
    user.open(doubling())
    user.press("Edit the arguments as text")
    window.editor.text.setPlainText("numbers = [42, ")
    user.press("Next fixture")
    assert window.editor.text.toPlainText().strip() == "numbers = [7]"
    user.press("Previous fixture")
    assert window.editor.text.toPlainText() == "numbers = [42, "


def test_a_restart_brings_back_the_open_cases_their_candidates_and_the_view(user, window_context, tmp_path):
    user.window.restore_layout()
    for name in ("kept", "gone", "last"):
        (tmp_path / f"{name}.py").write_text("def solve(*given):\n    return 0\n")
    user.open(doubling())
    user.open(tmp_path / "kept.py")
    user.open(tmp_path / "gone.py")
    pasted = make_case(script("def solve():\n    return 1", "check('it', solve(), 2)"), id="PASTED")
    QGuiApplication.clipboard().setText(json.dumps(record_from_case(pasted)))
    user.press("Paste a case")
    user.open("FD-003")
    user.press("Close this case")
    user.open("FD-002")
    user.open(tmp_path / "last.py")
    user.press("Swap sides")
    user.press("Overview")
    user.window.close()
    (tmp_path / "gone.py").unlink()

    place = last_place()
    assert (place.case.names[-1], place.view, place.sides) == ("last", "overview", ["last", "broken"])
    second = Window(Session(window_context), MENUS)
    user.qtbot.addWidget(second)
    second.session.reopen_cases([place.case])
    User(second, user.qtbot, tmp_path).settle()
    reopened = {case.id: case.names for case in second.session.browser.open_cases}
    assert reopened == {"T-1": ("broken", "fixed", "kept"), "PASTED": ("broken",)}
    assert second.session.problem.startswith("Not reopened") and "gone.py" in second.session.problem
    second.close()


def test_a_place_and_layout_stored_by_the_first_release_still_open(user, window):
    window.session.remember("last", {"case": "FD-002", "variant": 2, "fixture": 3})
    window.session.remember("layout", {"body": [500, 800], "sidebar": [100, 300, 300], "work": [400, 200]})
    user.open("FD-001")
    assert last_place()[1:5] == ("2", "3", "compare", [])
    window.restore_layout()
    window.resize(1366, 768)
    user.wait(lambda: window.sources.height() > window.pictures.height())


def test_every_button_and_list_says_what_it_is_for(user, window):
    user.open("FD-001")
    controls = [
        one for kind in (QAbstractButton, QComboBox) for one in window.centralWidget().findChildren(kind)
    ]

    def is_qts_own(control: QWidget):
        return type(control.parentWidget()).__name__ in ("QTabBar", "SearchField") or control.inherits(
            "QTableCornerButton"
        )

    controls.remove(window.pictures.chooser.offer)  # It gets its tooltip along with something to offer.
    silent = [one for one in controls if not one.toolTip() and not is_qts_own(one)]
    assert [(type(one.parentWidget()).__name__, one.accessibleName() or one.text()) for one in silent] == []


def test_the_header_shows_the_search_and_then_names_the_cause(user, window):
    checks = "\n".join(f"check('{n}', solve({n}), {n > 3})" for n in range(7))
    sources = (script(f"def solve(n):\n    return n {sign} 3", checks) for sign in (">=", "=="))
    user.open(make_case(*sources), settle=False)
    user.wait(lambda: window.header.progress.isVisible() and window.sources.isVisible())
    assert window.header.cause.words.startswith("Looking for a repair")
    user.wait(lambda: not window.header.progress.isVisible())
    assert window.header.cause.words == window.session.searches.cause and "6" in window.header.cause.words
    assert [view.gutter.suspect for view in window.sources.views] == [6, None]


def test_step_gives_the_variables_the_room_of_a_diagram_that_only_repeats_them(user, window):
    user.open("FD-002")
    user.press("Step")
    narrow = window.variables.width()
    user.open(
        make_case(
            *(script(f"def solve(a):\n    return a + '{x}'", "check('it', solve('x'), 'xb')") for x in "ab")
        )
    )
    assert not window.pictures.isVisible() and window.variables.width() > 2 * narrow
    user.open("FD-002")
    assert window.pictures.isVisible() and window.variables.width() == narrow


def test_the_header_cuts_nothing_sets_code_as_code_and_keeps_its_height_for_the_next_case(user, window):
    source = script("def solve():\n    return 1", "check('it', solve(), 2)")
    cause = f"It tests `a<b and c>d`, {'and so on, ' * 25}to the <b>end</b>."
    user.open(make_case(source, fixed=source, root_cause=cause))
    header, page = window.header, QTextDocument()
    page.setHtml(header.summary.text())
    assert page.toPlainText() == f"Root cause: {cause.replace('`', '')}"
    assert header.summary.height() >= header.summary.heightForWidth(header.summary.width()) > 20
    before = window.sources.mapTo(window, QPoint())
    user.open(doubling())
    assert window.sources.mapTo(window, QPoint()) == before
