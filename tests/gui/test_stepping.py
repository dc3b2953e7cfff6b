import pytest
from PySide6.QtCore import QPoint, Qt

from tests.support import archive, make_case, script

DOUBLING = """
def double(n):
    twice = n * 2
    return twice
def solve(numbers):
    out = []
    same = out
    for n in numbers:
        out.append(double(n))
    return out
"""
"""`double` is on line 5, and `solve` on line 8."""


def doubling(right=None):
    right = right or DOUBLING.replace("n * 2", "n * 2 if n < 2 else n * 3")
    checks = "check('three', solve([1, 2, 3]), [2, 6, 9])\ncheck('one', solve([7]), [21])"
    return make_case(script(DOUBLING, checks), fixed=script(right, checks))


def lines_after(user, *commands):
    seen = []
    for command in commands:
        user.press(command)
        seen.append(user.lines()[0])
    return seen


def play_fast(user, window):
    for _ in range(3):
        user.press("Faster")
    user.press("Play", settle=False)


def test_into_over_and_out_go_both_ways(user):
    user.open(doubling())
    assert lines_after(user, *["Step into"] * 7) == [8, 9, 10, 11, 12, 5, 6]
    assert list(user.variables())[::-1][:3] == ["double()", "n", "solve()"]
    assert lines_after(user, "Back out", "Step over", "Back over", "Step back") == [12, 11, 12, 11]
    assert lines_after(user, "Step into", "Step into", "Step out", "To the end") == [12, 5, 11, 13]
    assert "[2, 4, 6]" in user.variable(0, "returns")
    user.press("Stop stepping")
    assert user.lines() == [None, None]


def test_variables_mark_changes_differences_and_aliases(user):
    user.open(doubling())
    user.press("First difference")
    assert user.sentence() == (
        "Line 6: twice becomes 4 in Broken and 6 in Repair. Step over the line to see it happen."
    )
    user.press("Step into")
    assert (user.variable(0, "twice"), user.variable(1, "twice")) == ("4", "6")
    twice, n = user.variables()["twice"], user.variables()["n"]
    assert (twice.text(2), twice.font(1).bold(), twice.font(3).bold()) == ("≠", True, True)
    assert (n.text(2), n.font(1).bold()) == ("", False)
    assert user.variable(0, "n") == "2"
    user.press("To the end")
    assert "is returns" in user.variable(0, "same")
    assert user.variables()["numbers"].childCount() == 0
    user.select_variable(0, "numbers")
    user.key(Qt.Key.Key_Right)
    user.press("Step back")
    assert user.variables()["numbers"].childCount() == 3


def test_a_variables_changes_are_followed_both_ways(user):
    user.open(doubling())
    user.press("To the end")
    user.select_variable(0, "out")
    seen = []
    for way in ("Previous", "Previous", "Previous", "Next"):
        user.press(f"{way} change of the variable")
        seen.append(user.variable(0, "out"))
    assert seen == ["[2, 4, 6]", "[2, 4]", "[2]", "[2, 4]"]


def test_breakpoints_are_run_to_in_both_directions(user):
    user.open(doubling())
    user.click_gutter(0, 7)
    seen = []
    for command in ("Run to a breakpoint",) * 3 + ("Run back to a breakpoint",):
        user.press(command)
        seen.append((user.lines()[0], user.variable(0, "n")))
    assert seen == [(7, "1"), (7, "2"), (7, "3"), (7, "2")]
    user.press("Breakpoint")
    user.press("Run to a breakpoint")
    assert "No breakpoint" in user.sentence()


def test_play_pauses_and_stops_at_the_end_and_the_timeline_scrubs(user, window):
    user.open(doubling())
    stepper, timeline = window.session.stepper, window.steps.timeline
    user.press("Play", settle=False)
    user.wait(lambda: stepper.position > 0)
    user.press("Play")
    assert not window.steps.playing and not stepper.at_end(1)
    play_fast(user, window)
    user.wait(lambda: not window.steps.playing)
    assert stepper.at_end(1)
    user.click(timeline, QPoint(round(timeline.x_of(5)), 12))
    assert user.lines() == [5, 5]
    user.key(Qt.Key.Key_Right)
    assert user.lines() == [6, 6]


def test_one_side_waits_for_the_others_extra_work_unless_unlocked(user, window):
    longer = DOUBLING.replace("    same =", "    # A comment.\n    spare = double(0)\n    same =")
    user.open(doubling(longer))
    assert "behave the same" in user.sentence()
    seen = []
    for _ in range(9):
        user.press("Step into")
        seen.append(tuple(user.lines()))
    assert {left for left, right in seen if right in (5, 6, 7)} == {10}
    assert (10, 12) in seen and (11, 13) in seen
    window.grab()
    assert window.steps.timeline.bands[1] and not window.steps.timeline.bands[0]
    user.press("To the start")
    user.press("Lock the sides together")
    assert lines_after(user, "Step into", "Step into") == [9, 10] and user.lines()[1] == 8
    user.press("Move the other side")
    user.press("Step into")
    assert user.lines() == [10, 9]
    user.press("Lock the sides together")
    assert user.lines() == [9, 9]


def test_differences_are_walked_and_the_lasting_one_is_not_the_roots_split(user, window):
    user.open("FD-001")
    user.press("First difference")
    first = user.sentence()
    assert first.startswith("Line 35: with len(node.boxes) = 1 and capacity = 1") and user.lines() == [35, 35]
    user.press("Next difference")
    assert window.session.stepper.position > window.session.stepper.comparison.first.position
    user.press("Previous difference")
    assert user.sentence() == first
    user.press("First lasting difference")
    assert "size=8" in user.variable(0, "node")


def test_the_pictures_follow_and_can_be_all_that_is_stepped_through(user):
    user.open("FD-001")
    user.press("First difference")
    assert len(user.shapes(0, "node")) == 1 and user.shapes(0, "in_hand")
    user.press("Changes in the picture only")
    counts = []
    for command in ["Step into"] * 6 + ["Step back"] * 6:
        user.press(command)
        counts.append(len(user.shapes(0, "node")))
    assert counts[5] == 5 and counts[-1] == 1


def test_an_element_of_the_result_leads_to_its_append(user):
    user.open(archive("FA-68296"))
    user.click_cell(user.window.matrix, 2, 0)
    user.press("To the end")
    user.select_variable(0, "returns")
    user.key(Qt.Key.Key_Right)
    user.select_variable(0, next(k for k, row in user.variables().items() if row.text(1).endswith("1-4'")))
    user.press("Where did this come from?")
    assert "'conflict:1-4' comes from line" in user.sentence() and ".append(" in user.sentence()


def test_clicking_a_node_goes_to_the_step_that_made_it(user):
    user.open("FD-001")
    user.click(user.viewport(), user.pixel(0, 14.5, 2.5))
    assert "comes from line 39" in user.sentence()
    assert len(user.shapes(0, "node")) < 21


@pytest.mark.parametrize("seconds", [1])
@pytest.mark.parametrize(
    ("fault", "ending"), [("return 1 // 0", "ZeroDivisionError"), ("while True: n += 1", "still running")]
)
def test_a_version_that_raises_or_hangs_is_stepped_to_where_it_ends(user, window, fault, ending):
    user.open(doubling(DOUBLING.replace("    return twice", f"    if n != 2: return twice\n    {fault}")))
    user.press("Step into")
    user.press("To the end")
    assert ending in user.sentence()
    assert "numbers" in user.variables() or "n" in user.variables()


@pytest.mark.parametrize("playing", [False, True])
@pytest.mark.parametrize("command", ["Next fixture", "Swap sides", "Next case"])
def test_going_elsewhere_while_recording_or_playing_shows_nothing_stale(user, window, command, playing):
    user.open("FD-002")
    user.open(doubling(), settle=False)
    user.wait(lambda: user.selection.case.id == "T-1" and user.selection.fixture is not None)
    user.wait(lambda: window.session.results.run("broken").finished)
    user.press("Play", settle=False)
    if playing:
        user.wait(lambda: window.session.stepper.position > 1)
    user.press(command)
    assert not window.steps.playing
    if command == "Next case":
        assert user.lines() == [19, 19] and "numbers" not in user.variables()
        assert "Line 19" in user.sentence() and user.shapes(0, "input")
        return
    user.press("To the end")
    assert user.variable(0, "returns").endswith("[14]" if command == "Next fixture" else "[2, 6, 9]")
