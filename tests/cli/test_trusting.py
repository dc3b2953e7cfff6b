import os
import subprocess
import sys
from dataclasses import replace

import pytest

from fmdesk.formats.read import read_case
from fmdesk.model.case import LOCAL
from fmdesk.storage.shipped import shipped_paths
from tests.support import ROOT, doubling, write_record


@pytest.fixture(autouse=True)
def unconfined(monkeypatch):
    monkeypatch.setenv("FMDESK_UNCONFINED", "1")


@pytest.fixture
def stranger(tmp_path):
    return write_record(tmp_path / "stranger.json", doubling("FD-001"))


@pytest.mark.parametrize("command", ["run", "verify", "trace", "why", "draw", "suggest", "challenge"])
def test_a_command_that_runs_code_needs_trust(fmdesk, stranger, command):
    refused = fmdesk(command, stranger)
    assert (refused.code, "stranger.json" in refused.err, "--trust" in refused.err) == (2, True, True)
    assert fmdesk(command, stranger, "--trust").code in (0, 1)


def test_reading_and_shipped_cases_need_none(fmdesk, stranger):
    assert [
        fmdesk(*line).code for line in (("show", stranger), ("diff", stranger), ("verify", "FD-002"))
    ] == [0] * 3


def test_a_record_cannot_pass_its_code_off_as_the_users_own(fmdesk, tmp_path):
    shipped = read_case(shipped_paths()[0])
    forged = replace(doubling("X").versions[0], name=LOCAL, candidate=True, extra={"users_own": True})
    assert "--trust" in fmdesk("run", write_record(tmp_path / "f.json", shipped.with_version(forged))).err


def test_making_a_case_needs_trust(fmdesk, tmp_path):
    (tmp_path / "mine.py").write_text("def half(n):\n    return n // 2\n")
    line = ("new", tmp_path / "mine.py", "--args", "3 -> 1.5", "-o", tmp_path / "out.json")
    assert (fmdesk(*line).code, fmdesk(*line, "--trust").code) == (2, 0)


@pytest.mark.parametrize(("answer", "code"), [(b"y\n", 0), (b"n\n", 2)])
def test_a_terminal_is_asked_once(fmdesk, stranger, answer, code):
    ours, theirs = os.openpty()
    line = [sys.executable, "-m", "fmdesk", "run", stranger, "--version", "fixed"]
    os.write(ours, answer)
    for _ in range(2):
        done = subprocess.run(line, cwd=ROOT, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, timeout=60)
        assert done.returncode == code
    assert os.read(ours, 9999).count(b"[y/N]") == 1
    os.close(ours)
    os.close(theirs)
