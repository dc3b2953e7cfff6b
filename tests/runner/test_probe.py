import pytest

from fmdesk.model.case import Version
from fmdesk.model.outcome import Argument
from fmdesk.runner.checks import finished_runs
from fmdesk.runner.kept import KeptSubjects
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


def test_a_candidate_is_watched_without_a_harness_and_after_its_earlier_calls(context, monkeypatch):
    subject = "def solve(x, seen=[]):\n seen.append(x)\n yield from seen"
    source = script(subject, "for x in (1, 2, 3): check(str(x), list(solve(x * N)), [x])")
    case = make_case(source).with_version(mine := Version.script("mine", source, candidate=True))
    earlier = finished_runs(context, case, [mine], [1, 2])[1].outcomes
    started, start = [], context.pool.launcher().start
    monkeypatch.setattr(context.pool.launcher(), "start", lambda seconds: started.append(1) or start(seconds))
    replayed, harnessed = (record(context, Target(case, mine, 2, 1, known)) for known in (earlier, ()))
    assert len(started) == 1 + 2
    assert replayed.complete and replayed.codes == harnessed.codes
    assert value_text(replayed.snapshot(len(replayed) - 1).stack[0].variables["seen"]) == "[2, 4]"


def test_a_kept_process_serves_many_inputs_with_fresh_globals_until_it_is_lost_or_released(context):
    subject = """
        import os
        seen = []
        def solve(x):
            seen.append(x)
            return os._exit(1) if x < 0 else [os.getpid(), len(seen)]
    """
    case, subjects = make_case(script(subject, "check('a', solve(1), 1)")), KeptSubjects()
    subjects.keep()

    def run(x):
        return final_state(
            context, Target(case, case.versions[0], 1, arguments=(Argument("x", x),), subjects=subjects)
        )

    (_, first), (state, second) = run(1), run(2)
    assert list(first.result.items) == list(second.result.items)
    assert state.stack[0].variables["x"] == 2
    assert run(-1)[1].failure
    pid = run(3)[1].result.items[0]
    assert pid != first.result.items[0]
    subjects.release()
    assert pid not in live_processes()
