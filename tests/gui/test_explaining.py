"""A case whose repair is withheld, in the window."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from fmdesk.repair import found
from fmdesk.repair import suggest as suggesting
from tests.api.test_explaining import WITHHELD, program
from tests.support import make_case, script

BREAK = "Break: find an input that tells the sides apart"


def test_a_repair_is_found_unasked_and_is_there_at_once_the_next_time(user, monkeypatch):
    header, searches = user.window.header, user.window.session.searches
    user.open(WITHHELD, settle=False)
    user.wait(lambda: searches.explaining and header.progress.isVisible())
    assert user.selection.sides == ("broken", "attempt")
    user.settle()
    assert user.selection.sides == ("broken", "found")
    assert user.window.sources.pickers[1].box.currentText() == "Found repair"
    assert "Line 8 is at fault: `if x < best:`. A found repair has `if x > best:`" in header.cause.words
    assert "Here: with x = 1 and best = 3, Broken takes the branch" in header.cause.words

    user.open("FD-002")
    assert not searches.found.repairs
    monkeypatch.setattr(suggesting, "suggest", None)
    user.open(WITHHELD)
    assert user.selection.sides == ("broken", "found")


def test_a_side_that_the_user_chose_is_left_alone(user):
    user.open(WITHHELD, settle=False)
    user.wait(lambda: user.window.session.searches.explaining)
    user.selection.select_version(1, "attempt")
    user.settle()
    assert user.selection.sides == ("broken", "attempt")
    assert "found" in user.selection.case.names


def test_with_none_found_the_likeliest_line_is_named_where_the_sides_differ(user, monkeypatch):
    search = suggesting.suggest
    monkeypatch.setattr(suggesting, "suggest", lambda context, case, _: search(context, case, 1))
    checks = "check('same', solve(0), 'north')\ncheck('apart', solve(1), 'salt')"
    user.open(make_case(*(script(f"def solve(a):\n    return {step}", checks) for step in ("a", "-a"))))
    assert (user.selection.sides, user.selection.fixture) == (("broken", "attempt"), 1)
    assert "The likeliest line is 6: `return a`. The attempt changes it" in user.window.header.cause.words


def test_the_repair_that_the_user_says_is_right_becomes_the_first(user):
    broken, sources = WITHHELD.versions[0].source, (program("x > best and len(xs) < 5"), program("x > best"))
    repairs = tuple(found.Repair.of(broken, source, "an edit") for source in sources)
    found.remember(WITHHELD, found.Progress(repairs, 2, 1, 30, 6))
    user.open(WITHHELD)
    session = user.window.session
    session.searches.show_separation(1)
    user.settle()
    user.window.show_tab(user.window.repairs)
    QTest.mouseClick(user.window.repairs.choice.buttons[1], Qt.MouseButton.LeftButton)
    user.settle()
    (fixture,) = session.own.fixtures
    assert fixture.expected == max(fixture.call[0].value.items)
    assert [version.source for version in user.selection.versions] == [broken, sources[1]]
    assert found.recall(WITHHELD).repairs[0].source == sources[1]


def test_break_attacks_the_candidate_on_show(user, tmp_path):
    user.open(WITHHELD)
    (tmp_path / "four.py").write_text("def solve(xs):\n    return max(xs[:4])\n")
    user.drop(tmp_path / "four.py")
    user.settle()
    user.press(BREAK)
    assert user.selection.sides == ("found", "four")
    states = user.window.session.states
    assert (states.refuting("four"), states.refuting("found")) == ([user.selection.own], [])


def test_step_keeps_its_twenty_lines_after_a_visit_to_compare(user, window):
    window.resize(1366, 740)
    user.open(
        make_case(script("def solve(x):\n    return x", "check('a', solve(1), 2)"), contract="Long. " * 120)
    )
    for view in ("Step", "Compare", "Step"):
        user.press(view)
    user.open(WITHHELD)
    assert all(view.room()[1] >= 20 for view in window.sources.views)


def test_the_cause_stays_on_show_when_the_repair_leaves_the_sides(user):
    user.open(WITHHELD)
    user.selection.select_version(1, "attempt")
    user.settle()
    assert user.window.header.cause.words.startswith("In Broken: Line 8 is at fault")
