import pytest

from fmdesk.api.inspection import inspect_run
from fmdesk.model.case import Version
from fmdesk.model.outcome import Argument
from fmdesk.runner.checks import finished_runs
from fmdesk.runner.probe import Target, final_state
from fmdesk.trace.record import record
from fmdesk.values.text import value_text
from tests.support import live_processes, make_case, script

SOURCE = script(
    "def solve(x):\n pair = [[x]] * 2\n return 6 // x", "for x in (0, 2, 3): check(str(x), solve(x), 3)"
)
CASE = make_case(SOURCE).with_version(Version.script("mine", SOURCE, candidate=True))
each_version = pytest.mark.parametrize("version", CASE.versions, ids=CASE.names)


@each_version
def test_the_state_after_a_failed_fixture_keeps_identity(context, version):
    snapshot, answer = final_state(context, Target(CASE, version, 1, fixture=2))
    pair = snapshot.stack[0].variables["pair"]
    assert (value_text(pair), snapshot.result, answer.failure) == ("[[3], [3]]", 2, None)
    assert pair.items[0] is pair.items[1]


@each_version
def test_the_state_of_a_call_that_raises(context, version):
    snapshot, _ = final_state(context, Target(CASE, version, 1, fixture=0))
    assert value_text(snapshot.stack[0].variables["pair"]) == "[[0], [0]]"


@each_version
def test_the_users_own_input(context, version):
    assert final_state(context, Target(CASE, version, 1, arguments=(Argument("x", 6),)))[1].result == 1
    assert "TypeError" in final_state(context, Target(CASE, version, 1, arguments=()))[1].failure.summary


def test_a_candidate_is_watched_after_its_earlier_calls(context):
    subject = "def solve(x, seen=[]):\n seen.append(x)\n yield from seen"
    source = script(subject, "for x in (1, 2, 3): check(str(x), list(solve(x * N)), [x])")
    case = make_case(source).with_version(mine := Version.script("mine", source, candidate=True))
    recording = record(context, Target(case, mine, 2, 1))
    assert recording.complete
    assert value_text(recording.snapshot(len(recording) - 1).stack[0].variables["seen"]) == "[2, 4]"


@each_version
def test_one_pass_takes_the_state_of_every_fixture(context, version, monkeypatch):
    (run,) = finished_runs(context, CASE, [version], [1])
    launcher = context.pool.launcher()
    started, start = [], launcher.start
    monkeypatch.setattr(launcher, "start", lambda seconds: started.append(1) or start(seconds))
    states = [one.state(context).snapshot for one in inspect_run(context, CASE, version, run)]
    assert [state.stack[0].variables["x"] for state in states] == [0, 2, 3]
    assert len(started) == 1


def test_calls_that_are_made_ahead_belong_to_the_fixtures_that_check_them(context):
    harness = "results = list(map(solve, (1, 2, 3)))\nfor one in results: check('a', one, [2])"
    case = make_case(script("def solve(x):\n return [x]", harness))
    (run,) = finished_runs(context, case, case.versions, [1])
    assert [outcome.arguments[0].value for outcome in run.outcomes] == [1, 2, 3]
    for x, one in enumerate(inspect_run(context, case, case.best, run), 1):
        assert one.state(context).snapshot.stack[0].variables["x"] == x
        assert one.recording(context).snapshot(1).stack[0].variables["x"] == x


def test_an_input_meets_what_the_script_has_set_up(context):
    source = script("def solve(i): return WORDS[i]", "WORDS = ['a', 'b']\ncheck('a', solve(0), 'a')")
    case = make_case(source).with_version(Version.script("mine", source, candidate=True))
    for version in case.versions:
        assert final_state(context, Target(case, version, 1, arguments=(Argument("i", 1),)))[1].result == "b"


def test_the_state_holds_the_subjects_globals_as_the_harness_left_them_and_none_of_its_own(context):
    harness = "rows = [1]\ncheck('a', solve(), 1)\nLIMIT = 5\ncheck('b', solve(), 5 * rows[0])"
    case = make_case(script("LIMIT = 1\ndef solve():\n return LIMIT", harness))
    target = Target(case, case.best, 1, 1)
    for state in (final_state(context, target)[0], record(context, target).snapshot(1)):
        assert state.globals["LIMIT"] == 5 and "rows" not in state.globals


def test_a_kept_process_serves_many_inputs_with_fresh_globals_until_it_is_lost_or_released(context):
    subject = """
        import os
        seen = []
        def solve(x):
            seen.append(x)
            return os._exit(1) if x < 0 else [os.getpid(), len(seen)]
    """
    case = make_case(script(subject, "check('a', solve(1), 1)"))

    def run(x):
        return final_state(context, Target(case, case.versions[0], 1, arguments=(Argument("x", x),)))

    with context.pool.reusing():
        (_, first), (state, second) = run(1), run(2)
        assert list(first.result.items) == list(second.result.items)
        assert state.stack[0].variables["x"] == 2
        assert run(-1)[1].failure
        pid = run(3)[1].result.items[0]
        assert pid != first.result.items[0]
    assert pid not in live_processes()
