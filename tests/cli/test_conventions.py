"""Signals, pipes, full disks and plain consoles."""

import os
import signal
import subprocess
import sys
import time

import pytest

from tests.support import (
    ROOT,
    descendants,
    doubling,
    live_processes,
    make_case,
    script,
    write_lines,
    write_record,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals, /proc and /dev/full")
PIPE = subprocess.PIPE


def start(folder, line, environment=None, **streams):
    return subprocess.Popen(
        [sys.executable, "-m", "fmdesk", *line.split()],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT)} | (environment or {}),
        # The tests themselves may have been started with Ctrl+C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **{"stdout": PIPE, "stderr": PIPE} | streams,
    )


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("line", "number"),
    [
        ("run case.json", signal.SIGINT),
        ("why case.json --input in.json", signal.SIGINT),
        ("challenge case.json", signal.SIGINT),
        ("suggest case.json", signal.SIGINT),
        ("new old.py old.py --args 1 -o new.json", signal.SIGINT),
        ("case.json --screenshot window.png", signal.SIGINT),
        ("verify case.json --report report.csv", signal.SIGINT),
        ("verify case.json --report report.csv", signal.SIGTERM),
        ("report case.json -o page.html", signal.SIGTERM),
    ],
)
def test_a_signal_ends_a_command_quietly_and_leaves_nothing(tmp_path, line, number):
    subject = "def solve(x):\n    while True: pass\n"
    hangs = script(subject, "check('never', solve(1), 1)")
    write_record(tmp_path / "case.json", make_case(hangs, None, hangs))
    (tmp_path / "old.py").write_text(subject)
    (tmp_path / "in.json").write_text("[1]")
    before = set(tmp_path.iterdir())
    with start(tmp_path, f"{line} --timeout 600") as process:
        try:
            wait_for(lambda: len(descendants(process.pid)) >= 2)
            children = set(descendants(process.pid))
            process.send_signal(number)
            said = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert (process.returncode, said.strip(), set(tmp_path.iterdir())) == (128 + number, b"", before)
    wait_for(lambda: not children & live_processes().keys())


@pytest.mark.parametrize("line", ["--help", "show FD-001", "run FD-001", "verify cases.jsonl --report r.csv"])
@pytest.mark.parametrize(("code", "cause"), [(141, b"the pipe was closed"), (2, b"No space left on device")])
def test_standard_output_that_fails_is_named_and_costs_no_report(tmp_path, line, code, cause):
    write_lines(tmp_path / "cases.jsonl", [doubling(f"T-{n}") for n in range(5)])
    reading, writing = os.pipe()
    os.close(reading)
    with (
        open("/dev/full", "wb") as full,
        start(tmp_path, line, stdout=full if code == 2 else writing) as process,
    ):
        said = process.communicate()[1]
    os.close(writing)
    assert (process.returncode, said) == (code, b"fmdesk: standard output cannot be written: %b\n" % cause)
    if "--report" in line:
        assert len((tmp_path / "r.csv").read_text().splitlines()) == 6


@pytest.mark.parametrize("encoding", ["ascii", "cp437"])
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("run FD-002", b"FAIL still failing"),
        ("verify FD-001 FD-002", b"ok FD-001"),
        ("show FD-002", b"variant 1"),
    ],
)
def test_a_console_without_ticks_gets_words(tmp_path, encoding, line, words):
    printed = start(tmp_path, line, {"PYTHONIOENCODING": encoding}).communicate()[0]
    assert words in printed and b"\\u" not in printed and b"\\x" not in printed


def test_a_diff_is_exact_in_a_file_and_inert_in_a_pipe(tmp_path):
    case = make_case("x = 1\n", None, "x = 'é\x1b…'\n")
    write_record(tmp_path / "case.json", case)
    with (tmp_path / "out.patch").open("wb") as file:
        start(tmp_path, "diff case.json", {"PYTHONIOENCODING": "ascii"}, stdout=file).communicate()
    assert (tmp_path / "out.patch").read_text("utf-8").endswith("+x = 'é\x1b…'\n")
    printed, said = start(tmp_path, "diff case.json").communicate()
    assert b"\\x1b" in printed and b"spelled out" in said
