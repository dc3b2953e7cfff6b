"""Layout, help, and use without a mouse or without sight."""

import collections

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QAccessible
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QSplitter, QWidget

from fmdesk.gui.commands import MENUS
from fmdesk.gui.theme import version_colour
from fmdesk.gui.window import Window
from fmdesk.session.places import last_place
from fmdesk.session.session import Session
from tests.support import make_case, script


def sizes(window):
    return [part.sizes() for part in window.findChildren(QSplitter) if part.isVisible()]


def test_layout_and_place_come_back_and_the_layout_can_be_reset(user, window_context, qtbot):
    first = user.window
    first.restore_layout()
    user.open("FD-002")
    first.resize(780, 740)
    user.settle()
    first.sources.parentWidget().setSizes([300, 100])
    user.press("Next variant")
    user.press("Next fixture")
    moved, fixture = first.sources.parentWidget().sizes(), user.selection.fixture
    user.press("Maximise this pane")
    first.close()

    case, *place = last_place()
    assert (case.id, place[:2]) == ("FD-002", ["2", str(fixture)])
    second = Window(Session(window_context), MENUS)
    qtbot.addWidget(second)
    second.restore_layout()
    second.show()
    sources, pictures = second.sources.parentWidget().sizes()
    assert abs(sources / pictures - moved[0] / moved[1]) < 0.3
    second.menus.actions["Reset layout"].trigger()
    sources, pictures = second.sources.parentWidget().sizes()
    assert sources < pictures
    assert (
        second.width()
        == max(
            second.minimumWidth(),
            second.screen().availableGeometry().width() - (second.frameSize() - second.size()).width(),
        )
        < 1366
    )
    second.close()


def test_a_damaged_layout_and_a_vanished_case_are_passed_over(user):
    user.window.panes.take_usual_size()
    user.settle()
    before = sizes(user.window)
    user.window.session.remember("layout", {"window": "é", "body": [1, "x"], "work": [0, 0], "sidebar": 3})
    user.window.session.remember("last", {"case": "/gone.json", "variant": 1})
    user.settle()
    user.window.restore_layout()
    assert (sizes(user.window), last_place()) == (before, None)


def test_the_palette_runs_the_best_match_and_offers_only_what_can_run(user):
    user.open("FD-001")
    user.press("Command palette…")
    palette = QApplication.activePopupWidget()
    QTest.keyClicks(palette.field, "undo")
    assert palette.matches.topLevelItemCount() == 0
    palette.field.setText("sides sw")
    QTest.keyClick(palette.field, Qt.Key.Key_Return)
    user.settle()
    assert (user.selection.sides, QApplication.activePopupWidget()) == (("fixed", "broken"), None)


def test_the_sheet_lists_every_shortcut_and_none_is_used_twice(user):
    actions = user.window.menus.actions
    user.press("Keyboard shortcuts")
    sheet = QApplication.activeModalWidget()
    shown = {label.text() for label in sheet.findChildren(QLabel)}
    sheet.close()
    assert shown >= {name for name, action in actions.items() if action.shortcuts()}
    used = collections.Counter(keys.toString() for action in actions.values() for keys in action.shortcuts())
    assert max(used.values()) == 1


def test_tab_goes_down_the_sidebar_and_then_down_the_work(user):
    window = user.window
    user.open("FD-001")
    window.cases.search.setFocus()
    stops = []
    while not stops or QApplication.focusWidget() is not stops[0]:
        stops.append(QApplication.focusWidget())
        QTest.keyClick(stops[-1], Qt.Key.Key_Tab)
        assert len(stops) < 80, " ".join(type(stop).__name__ for stop in stops)
    landmarks = [window.cases.table, window.scores, window.matrix, window.fixture]
    landmarks += [*window.sources.views, *window.pictures.canvases[:2]]
    assert [stop for stop in stops if stop in landmarks] == landmarks


def test_whatever_takes_the_keyboard_has_a_name(user):
    user.open("FD-001")
    nameless = [
        (type(widget).__name__, type(widget.parentWidget()).__name__)
        for widget in user.window.centralWidget().findChildren(QWidget)
        if widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        and widget.window() is user.window
        and not widget.focusProxy()
        and not QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)
    ]
    assert nameless == []


def test_a_run_that_never_ends_is_explained(user, window_context):
    object.__setattr__(window_context, "seconds", 1.5)
    subject = "def solve(n):\n rounds = 0\n while n:\n  n {}= n - 1\n  rounds += 1\n return rounds"
    broken, fixed = (script(subject.format(sign), "check('a', solve(6), 2)") for sign in "^&")
    user.open(make_case(broken, None, fixed))
    assert user.sentence().startswith("Broken does not leave the loop at line 7: n stays at 1.\n")
    assert user.values().index("in solve") < user.values().index("in <module>")
    user.in_dialog("Export the findings…", user.folder / "page.html")
    assert (
        "Broken does not leave the loop at line 7: n stays at 1." in (user.folder / "page.html").read_text()
    )
    assert user.window.status.message.text() == "Wrote page.html"


def test_an_export_is_confirmed_only_if_it_was_written(user, window, tmp_path):
    user.open("FD-002")
    for command, name in (("Export the case…", "case.json"), ("Export the picture…", "rings.png")):
        user.in_dialog(command, tmp_path / name)
        assert window.status.message.text() == f"Wrote {name}"
    user.press("Run again")
    user.in_dialog("Export the picture…", tmp_path / "rings.xyz")
    assert window.session.problem and "runs done" in window.status.message.text()


def test_five_candidates_leave_the_labels_and_the_selected_case_in_view(user, window, tmp_path):
    window.resize(1366, 768)
    user.open("FD-012")
    for number in range(5):
        (tmp_path / f"fix{number}.py").write_text(f"def solve(*given):\n    return {number}\n")
        user.open(tmp_path / f"fix{number}.py", settle=False)
    user.settle()
    case, cases = user.selection.case, window.cases.table
    assert len({window.theme.hex(version_colour(case, name)) for name in case.names}) == 8
    assert window.matrix.columnWidth(0) > window.matrix.columnWidth(1)
    assert not window.matrix.horizontalScrollBar().maximum()
    assert cases.viewport().rect().contains(cases.visualRect(cases.currentIndex()))


def test_fixtures_keep_their_names_while_the_columns_scroll(user, window):
    user.open("FD-002")
    window.matrix.setFixedWidth(200)
    user.settle()
    matrix, bar = window.matrix, window.matrix.horizontalScrollBar()
    user.click_cell(matrix, 0, 1)

    def names():
        return matrix.grab(QRect(0, 0, matrix.columnWidth(0) - 1, matrix.viewport().height())).toImage()

    before = names()
    user.key(Qt.Key.Key_End)
    assert bar.value() == bar.maximum() > 0
    assert names() == before
    user.click_cell(matrix, 2, 0)
    assert (user.selection.fixture, matrix.currentIndex().column(), bar.value()) == (2, 0, bar.maximum())
    user.key(Qt.Key.Key_Right)
    assert matrix.visualRect(matrix.currentIndex()).left() == matrix.columnWidth(0)


def test_larger_text_takes_the_sidebar_and_icons_along_and_gives_the_room_back(user, window):
    user.open("FD-002")

    def measures():
        steps = window.steps
        return window.matrix.width(), steps.buttons["Play"].iconSize().width(), steps.sentence.height()

    usual, legend = measures(), window.pictures.legend.height()
    for _ in range(4):
        user.press("Larger text")
    assert all(now > before for now, before in zip(measures(), usual, strict=True))
    assert not window.matrix.horizontalScrollBar().maximum()
    user.press("Usual text size")
    assert (measures(), window.pictures.legend.height()) == (usual, legend)


def test_the_counter_ends_on_the_number_of_steps(user, window):
    user.open("FD-002")
    count = window.steps.counter.text().removesuffix(" steps")
    user.press("To the end")
    assert window.steps.counter.text() == f"step {count} of {count}"
