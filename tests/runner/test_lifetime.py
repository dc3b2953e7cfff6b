"""Children start from the chosen interpreter, and none outlives its purpose."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from fmdesk.model.cancellation import Cancelled
from fmdesk.model.errors import FmdeskError, InputError
from fmdesk.model.outcome import Argument
from fmdesk.runner.checks import finished_runs, run_checks
from fmdesk.runner.launcher import UNCONFINED
from fmdesk.runner.pool import Context, Pool
from fmdesk.runner.questions import call_solve
from tests.runner.interpreters import eventually, interpreter
from tests.support import ROOT, descendants, live_processes, make_case, script, write_record

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can do this")
LOOP = "for x in range(3): check(str(x), solve(x), x)"
GOOD = make_case(script("def solve(x): return x", LOOP))
HANGS = make_case(script("def solve(x):\n while x: pass\n return x", LOOP))


@pytest.fixture(params=["forked", "spawned"])
def either_way(request, monkeypatch):
    monkeypatch.setenv(UNCONFINED, "1" if request.param == "spawned" else "")


def test_cancel_ends_a_hung_child_and_the_next_run_works(context):
    before = set(descendants(os.getpid()))
    runs = run_checks(context, HANGS, HANGS.versions, [1])
    assert next(runs).passes == 1
    threading.Timer(0.05, context.cancel.set).start()
    with pytest.raises(Cancelled):
        next(runs)
    assert set(descendants(os.getpid())) <= before
    assert finished_runs(Context(context.pool), GOOD, GOOD.versions, [1])[0].passed


def test_closing_mid_run_leaves_no_child(either_way):
    before = set(descendants(os.getpid()))
    with Pool() as pool:
        runs = run_checks(Context(pool), HANGS, HANGS.versions, [1])
        next(runs)
        started = set(descendants(os.getpid())) - before
    assert len(started) == 2
    assert not started & live_processes().keys()
    with pytest.raises(FmdeskError, match="shut down"):
        list(runs)


APPLICATION = """
import sys
from fmdesk.library.index import find_case
from fmdesk.runner.checks import run_checks
from fmdesk.runner.pool import Context
from fmdesk.runner.pool import Pool
case = find_case(sys.argv[1])
for run in run_checks(Context(Pool(), 60), case, case.versions, [1]):
    print("running", flush=True)
"""


BUSY_IN_C = """
import signal
def solve(x):
    if x == 1:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        sum(range(10**15))
    return x
"""


@pytest.mark.parametrize("paused", [False, True])
def test_a_killed_application_leaves_no_child_even_one_busy_in_c(either_way, tmp_path, paused):
    case = make_case(script(BUSY_IN_C, LOOP))
    command = [sys.executable, "-c", APPLICATION, write_record(tmp_path / "case.json", case)]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as application:
        application.stdout.readline()
        started = descendants(application.pid)
        time.sleep(0.1)
        if paused:
            os.kill(max(started), signal.SIGSTOP)
        application.kill()
    assert len(started) == 2
    assert eventually(lambda: live_processes().keys().isdisjoint(started))


@linux_only
def test_a_forked_child_dies_with_a_killed_warm_parent(monkeypatch):
    monkeypatch.delenv(UNCONFINED, raising=False)
    before, case = set(descendants(os.getpid())), make_case(script(BUSY_IN_C, LOOP))
    with Pool() as pool:
        runs = run_checks(Context(pool, 20), case, case.versions, [1])
        next(runs)
        warm, child = (pid for pid in descendants(os.getpid()) if pid not in before)
        os.kill(warm, signal.SIGKILL)
        assert eventually(lambda: child not in live_processes())
        assert [outcome.status for outcome in list(runs)[-1].outcomes] == ["passed", "crashed", "passed"]


SPINNER = """
import threading
def spin():
    while True: pass
def solve(x):
    if x == 0:
        threading.Thread(target=spin).start()
    return x
"""


@linux_only
def test_a_thread_left_spinning_is_paused_and_its_child_still_answers(either_way, monkeypatch):
    monkeypatch.setattr("fmdesk.runner.child.SPARE_SECONDS", 0)
    monkeypatch.setattr("fmdesk.runner.launcher.SPARE_SECONDS", 0)
    case, before = make_case(script(SPINNER, LOOP)), set(descendants(os.getpid()))

    def ask(x):
        return call_solve(Context(pool, 0.5), case, case.best, 1, (Argument("x", x),)).result

    def is_paused(pid):
        return ") T " in Path(f"/proc/{pid}/stat").read_text()

    with Pool() as pool, pool.reusing():
        assert ask(0) == 0
        assert eventually(lambda: any(map(is_paused, set(descendants(os.getpid())) - before)))
        assert ask(7) == 7


def test_a_lost_warm_parent_is_replaced(either_way):
    before = set(descendants(os.getpid()))
    with Pool() as pool:
        assert finished_runs(Context(pool), GOOD, GOOD.versions, [1])[0].passed
        (warm,) = set(descendants(os.getpid())) - before
        os.kill(warm, 9)
        assert eventually(lambda: warm not in live_processes())
        assert finished_runs(Context(pool), GOOD, GOOD.versions, [1])[0].passed


@pytest.mark.parametrize("version", ["3.12", "3.13"])
def test_another_python_runs_the_case(version):
    subject = "import sys, datetime\ndef solve(x): return 1 // x, '%d.%d' % sys.version_info[:2]"
    harness = (
        f"for x in range(2): check(str(x), solve(x), (1, '{version}'))\n"
        "check('date', datetime.date(2020, 1, 2), None)"
    )
    case = make_case(script(subject, harness))
    with Pool(interpreter(version)) as pool:
        (run,) = finished_runs(Context(pool, 20), case, case.versions, [1])
    assert run.python.startswith(version + ".")
    assert [outcome.status for outcome in run.outcomes] == ["error", "passed", "failed"]
    assert run.outcomes[2].actual.text == "datetime.date(2020, 1, 2)"


@pytest.mark.parametrize(
    ("name", "cause"), [("no-such-python", "no such Python"), ("true", "not a Python interpreter")]
)
def test_a_bad_interpreter_is_named(either_way, name, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"), Pool(name) as pool:
        finished_runs(Context(pool), GOOD, GOOD.versions, [1])
