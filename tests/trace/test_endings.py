"""What can be recorded, and what is kept of a run that goes wrong."""

from dataclasses import replace

import pytest

from fmdesk.model.case import Version
from fmdesk.model.outcome import Failure, Status
from fmdesk.runner.checks import finished_runs
from fmdesk.runner.probe import Target
from fmdesk.trace.record import record
from fmdesk.values.text import value_text
from tests.support import make_case, script
from tests.trace.helpers import outcome, recorded, shown

LATE = "import os, time\ndef solve():\n    for n in range(3000):\n        pass\n    {}"
HUNG = Failure(Status.TIMEOUT, "It was still running after 0.3 s")
DOUBLING = "def solve(xs):\n    xs.append(len(xs))\n    return xs * 2"
CASE = make_case(script(DOUBLING, "for n in range(3): check(str(n), solve([n]), None)"))


def test_a_run_that_raises(each_python):
    recording = recorded(each_python, LATE.format("{}['k']"))
    assert (recording.ending, recording.line(len(recording) - 1)) == ("It raised KeyError: 'k'", 5)


@pytest.mark.parametrize("hang", ["while True: time.sleep(0.01)", "any(x < 0 for x in range(10**12))"])
def test_a_hang_in_python(context, hang):
    recording = recorded(replace(context, seconds=0.3), LATE.format(hang), known=HUNG)
    assert (recording.ending, recording.complete) == (HUNG.summary, False)
    assert (recording.line(len(recording) - 1), shown(recording)) == (5, {"n": "2999"})


def test_a_hang_inside_c(context):
    recording = recorded(replace(context, seconds=0.3), LATE.format("sum(range(10**12))"), known=HUNG)
    assert (recording.ending, recording.complete) == (HUNG.summary, False)
    assert (recording.line(len(recording) - 1), shown(recording)) == (5, {"n": "2999"})


@pytest.mark.parametrize(
    ("death", "words"),
    [("os.abort()", "signal 6"), ("os._exit(3)", "exited with code 3"), ("bytes(1 << 40)", "Memory")],
)
def test_a_run_that_dies(each_python, death, words):
    recording = recorded(each_python, LATE.format(death))
    assert words.lower() in recording.ending.lower()
    assert (recording.line(len(recording) - 1), shown(recording)) == (5, {"n": "2999"})


def test_a_subject_that_cannot_load_says_why(context):
    recording = recorded(context, "import no_such_module\ndef solve():\n    return no_such_module")
    assert (len(recording), recording.ending) == (0, "ModuleNotFoundError: No module named 'no_such_module'")


def test_only_the_chosen_fixture_is_recorded(each_python):
    recording = record(each_python, Target(CASE, CASE.versions[0], 1, 2))
    assert (len(recording), shown(recording, 0)) == (4, {"xs": "[2]"})
    assert value_text(outcome(recording)) == "[2, 1, 2, 1]"


def test_a_fixture_that_does_not_exist(context):
    recording = record(context, Target(CASE, CASE.versions[0], 1, 9))
    assert (len(recording), recording.ending) == (0, "The script never reached this fixture")


def test_a_candidate_is_recorded(each_python):
    mine = Version.script("mine", DOUBLING.replace("* 2", "* 1") + "\n", candidate=True)
    recording = record(each_python, Target(CASE.with_version(mine), mine, 1, 1))
    assert (recording.complete, recording.line(1), value_text(outcome(recording))) == (True, 2, "[1, 1]")


def test_the_users_own_input_is_recorded(context):
    recording = recorded(context, CASE.versions[0].source, ["mine"])
    assert (recording.line(1), value_text(outcome(recording))) == (6, "['mine', 1, 'mine', 1]")


def test_what_the_harness_changes_between_calls_is_shown(context):
    case = make_case(script(DOUBLING, "xs = []\ncheck('a', [solve(xs), xs.insert(0, 9), solve(xs)], None)"))
    recording = record(context, Target(case, case.versions[0], 1, 0))
    assert [shown(recording, step)["xs"] for step in (0, 3, 4)] == ["[]", "[0]", "[9, 0]"]


def test_a_syntax_error_shows_no_frame_of_the_parser(context):
    mine = Version.script("mine", "def solve(:\n", candidate=True)
    case = make_case("def solve(:\n")
    runs = finished_runs(context, case, case.versions, [1])
    runs += finished_runs(context, CASE.with_version(mine), [mine], [1])
    assert [("SyntaxError" in run.failure.traceback, "ast.py" in run.failure.traceback) for run in runs] == [
        (True, False)
    ] * 2
