"""Children start from the chosen interpreter, and none outlives its purpose."""

import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from fmdesk.model.errors import FmdeskError, InputError
from fmdesk.runner.checks import finished_runs, run_checks
from fmdesk.runner.child import Cancelled, Context
from fmdesk.runner.launcher import Launcher
from tests.support import ROOT, descendants, live_processes, make_case, script, write_record

LOOP = "for x in range(3): check(str(x), solve(x), x)"
GOOD = make_case(script("def solve(x): return x", LOOP))
HANGS = make_case(script("def solve(x):\n while x: pass\n return x", LOOP))


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def test_cancel_ends_a_hung_child_and_the_next_run_works(context):
    before = set(descendants(os.getpid()))
    runs = run_checks(context, HANGS, HANGS.versions, [1])
    assert next(runs).passes == 1
    threading.Timer(0.05, context.cancel.set).start()
    with pytest.raises(Cancelled):
        next(runs)
    assert set(descendants(os.getpid())) <= before
    assert finished_runs(Context(context.launcher), GOOD, GOOD.versions, [1])[0].passed


def test_closing_mid_run_leaves_no_child():
    before = set(descendants(os.getpid()))
    with Launcher() as launcher:
        runs = run_checks(Context(launcher), HANGS, HANGS.versions, [1])
        next(runs)
        started = set(descendants(os.getpid())) - before
    assert len(started) == 2
    assert not started & live_processes().keys()
    with pytest.raises(FmdeskError, match="shut down"):
        list(runs)


APPLICATION = """
import sys
from fmdesk.library.shipped import find_case
from fmdesk.runner.checks import run_checks
from fmdesk.runner.child import Context
from fmdesk.runner.launcher import Launcher
case = find_case(sys.argv[1])
for run in run_checks(Context(Launcher(), 60), case, case.versions, [1]):
    print("running", flush=True)
"""


def test_a_killed_application_leaves_no_child(tmp_path):
    command = [sys.executable, "-c", APPLICATION, write_record(tmp_path / "case.json", HANGS)]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as application:
        application.stdout.readline()
        started = set(descendants(application.pid))
        application.kill()
    assert len(started) == 2
    assert eventually(lambda: not started & live_processes().keys())


def test_a_lost_warm_parent_is_replaced():
    before = set(descendants(os.getpid()))
    with Launcher() as launcher:
        assert finished_runs(Context(launcher), GOOD, GOOD.versions, [1])[0].passed
        (warm,) = set(descendants(os.getpid())) - before
        os.kill(warm, 9)
        assert eventually(lambda: warm not in live_processes())
        assert finished_runs(Context(launcher), GOOD, GOOD.versions, [1])[0].passed


def interpreter(version):
    found = [shutil.which(f"python{version}")]
    if shutil.which("pyenv"):
        root = subprocess.check_output(["pyenv", "root"], text=True).strip()
        found = [*Path(root).glob(f"versions/{version}.*/bin/python"), *found]
    for path in filter(None, found):
        # A version manager's shim can exist for an interpreter that is not switched on.
        if subprocess.run([path, "-S", "-c", ""], capture_output=True).returncode == 0:
            return str(path)
    return pytest.skip(f"Python {version} is not installed")


@pytest.mark.parametrize("version", ["3.12", "3.13"])
def test_another_python_runs_the_case(version):
    subject = "import sys, datetime\ndef solve(x): return 1 // x, '%d.%d' % sys.version_info[:2]"
    harness = (
        f"for x in range(2): check(str(x), solve(x), (1, '{version}'))\n"
        "check('date', datetime.date(2020, 1, 2), None)"
    )
    case = make_case(script(subject, harness))
    with Launcher(interpreter(version)) as launcher:
        (run,) = finished_runs(Context(launcher, 20), case, case.versions, [1])
    assert run.python.startswith(version + ".")
    assert [outcome.status for outcome in run.outcomes] == ["error", "passed", "failed"]
    assert run.outcomes[2].actual.text == "datetime.date(2020, 1, 2)"


@pytest.mark.parametrize(
    ("name", "cause"), [("no-such-python", "no such Python"), ("true", "not a Python interpreter")]
)
def test_a_bad_interpreter_is_named(name, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"), Launcher(name) as launcher:
        finished_runs(Context(launcher), GOOD, GOOD.versions, [1])
