"""Children that are started ahead, runs that pause, and a candidate that ends a loop."""

import os
import signal

import pytest

from fmdesk.model.case import Version
from fmdesk.runner.checks import finished_runs, run_checks
from fmdesk.runner.launcher import UNCONFINED
from fmdesk.runner.pool import Context, Pool
from tests.runner.interpreters import eventually
from tests.support import descendants, doubling, live_processes, make_case, script

CASE = doubling("P-1")
TELLS_ITS_ID = make_case(script("import os\ndef solve():\n    return os.getpid()", "check('id', solve(), 0)"))


@pytest.fixture(params=["", "1"], ids=["usual", "spawned"])
def own(request, monkeypatch):
    monkeypatch.setenv(UNCONFINED, request.param or os.environ.get(UNCONFINED, ""))
    with Pool() as pool:
        pool.launcher().await_ready()
        yield pool


def stocked(pool, count):
    before = set(descendants(os.getpid()))
    pool.keep_spares(None, count)
    return set(descendants(os.getpid())) - before


def id_of_a_run(pool):
    (run,) = finished_runs(Context(pool, seconds=20), TELLS_ITS_ID, TELLS_ITS_ID.versions, [1])
    return run.outcomes[0].actual


def test_each_spare_runs_one_case_and_is_not_replaced(own):
    spares = stocked(own, 2)
    assert {id_of_a_run(own), id_of_a_run(own)} == spares
    assert id_of_a_run(own) not in spares


@pytest.mark.parametrize("let_go", [lambda pool: pool.keep_spares(None, 0), Pool.close])
def test_spares_end_when_they_are_let_go(own, let_go):
    spares = stocked(own, 3)
    assert len(spares) == 3
    let_go(own)
    assert not spares & live_processes().keys()


def test_the_spares_of_a_lost_parent_are_not_used(own):
    spares = stocked(own, 1)
    parent = own.launcher()._parent.interpreter.process
    os.kill(parent.pid, signal.SIGKILL)
    assert eventually(lambda: parent.poll() is not None)
    assert id_of_a_run(own) not in spares


@pytest.mark.parametrize("candidate", [False, True])
def test_a_paced_run_pauses_once_after_its_first_variant(context, candidate):
    version = Version.script("mine", CASE.best.source, candidate=True) if candidate else CASE.best
    seen = []
    for run in run_checks(context, CASE, [version], [3, 1, 2], pause=lambda: seen.append("pause")):
        if run.finished:
            seen.append((run.variant, run.passed))
    assert seen == [(3, True), "pause", (1, True), (2, True)]


@pytest.mark.parametrize(
    ("harness", "cut_short"),
    [
        ("for x in map(solve, [1, 2, 3]):\n    check('x', x, x)", True),
        ("for x in list(map(lambda x: solve(x), [1, 2, 3])):\n    check('x', x, x)", True),
        ("try:\n    solve(2)\nexcept StopIteration:\n    check('raises', 1, 1)", False),
        (
            "import contextlib\nwith contextlib.suppress(StopIteration):\n    solve(2)\ncheck('on', 1, 1)",
            False,
        ),
    ],
)
def test_a_candidate_cannot_pass_by_ending_the_loop_over_the_fixtures(context, harness, cut_short):
    case = make_case(script("def solve(x):\n    return x", harness))
    source = "def solve(x):\n    if x > 1:\n        raise StopIteration\n    return x\n"
    (run,) = finished_runs(context, case, [Version.script("stops", source, candidate=True)], [1])
    assert run.passes == 1
    assert run.passed != cut_short
    assert not cut_short or "StopIteration" in run.failure.summary
