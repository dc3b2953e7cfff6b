"""Where there is no confinement and no fork, everything still works through spawned children."""

import os
import sys
import threading
from pathlib import Path

import pytest

from fmdesk.runner.checks import finished_runs
from fmdesk.runner.launcher import UNCONFINED
from fmdesk.runner.pool import Context, Pool
from tests.cli.conftest import fmdesk  # noqa: F401 - a fixture
from tests.runner.interpreters import WITHOUT_UNIX, altered, eventually
from tests.support import descendants, live_processes, make_case, script, write_record

LOOP = "for x in range(3): check(str(x), solve(x), x)"


@pytest.fixture(autouse=True)
def forced(monkeypatch):
    monkeypatch.setenv(UNCONFINED, "1")


@pytest.fixture
def command(request, tmp_path):
    """Runs a command whose case code has none of the calls that Windows lacks."""
    run, python = request.getfixturevalue("fmdesk"), altered(tmp_path, WITHOUT_UNIX)
    return lambda *arguments: run(*arguments, "--python", python, "--json", "--trust")


def run_one(subject, seconds=20, harness=LOOP):
    case = make_case(script(subject, harness))
    with Pool() as pool:
        assert not pool.protection().confined
        return finished_runs(Context(pool, seconds), case, case.versions, [1])[0]


def test_a_child_is_a_new_interpreter_with_no_environment(monkeypatch):
    monkeypatch.setenv("TOKEN", "secret")
    subject = "import os\ndef solve(): return os.getppid(), dict(os.environ), os.getcwd()"
    assert run_one(subject, harness=f"check('a', solve(), ({os.getpid()}, {{}}, '/'))").passed


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ("while True: pass", "timeout"),
        ("while True: os.write(1, b'noise'); os.write(2, b'noise')", "timeout"),
        ("os._exit(3)", "crashed"),
        ("os.abort()", "crashed"),
        ("bytearray(1 << 30)", "memory" if sys.platform == "linux" else "passed"),
        ("raise PermissionError(13, 'mine')", "error"),
    ],
)
def test_a_fault_costs_one_fixture_and_leaves_nothing_behind(fault, status):
    def held():
        return threading.active_count(), len(list(Path("/dev/fd").iterdir())), descendants(os.getpid())

    before = held()
    subject = f"import os\ndef solve(x):\n    if x == 1:\n        {fault}\n    return x"
    run = run_one(subject, 0.5 if status == "timeout" else 20)
    assert [outcome.status for outcome in run.outcomes] == ["passed", status, "passed"]
    assert status == "passed" or fault in run.outcomes[1].failure.traceback
    assert held() == before


def test_what_a_child_starts_ends_with_it():
    subject = "import subprocess\ndef solve(): return subprocess.Popen(['/bin/sleep', '60']).pid"
    pid = run_one(subject, harness="check('a', solve(), 0)").outcomes[0].actual
    assert eventually(lambda: pid not in live_processes())


def test_large_messages_go_both_ways():
    harness = f"# {'x' * 2_000_000}\ncheck('a', solve(), 0)"
    assert (
        run_one("def solve(): return 'ab' * 2_000_000", harness=harness).outcomes[0].actual
        == "ab" * 2_000_000
    )


def test_run_and_bulk_verify(command):
    runs = command("run", "FD-002").json["runs"]
    assert [all(check["status"] == "passed" for check in run["checks"]) for run in runs] == [
        False,
        False,
        True,
    ]
    result = command("verify", "FD-001", "FD-002", "FD-003", "--jobs", "2")
    assert result.code == 0 and result.out.count("\n") == 3


def test_trace_and_draw(command):
    assert command("why", "FD-002").json["diverges"]
    assert command("draw", "FD-001").json["scene"] == "quadtree"


def test_a_recording_of_a_hang_is_cut_short_without_a_timer(command, tmp_path):
    case = make_case(script("import time\ndef solve(x):\n    while True: time.sleep(0.01)", LOOP))
    traced = command(
        "trace", write_record(tmp_path / "case.json", case), "--fixture", "0", "--timeout", "0.3"
    )
    assert not traced.json["complete"] and traced.json["steps"] > 2


def test_suggest_and_challenge(command, tmp_path):
    broken, fixed = (
        script(f"def solve(x):\n    n = 0\n    while n {test} x:\n        n += 1\n    return n", LOOP)
        for test in ("<=", "<")
    )
    path = write_record(tmp_path / "case.json", make_case(broken, fixed=fixed))
    assert "while n < x" in "".join(
        one["source"] for one in command("suggest", path, "--seconds", "2").json["repairs"]
    )
    assert command("challenge", path).json["found"]
