import json
import os
import subprocess
import sys
from typing import NamedTuple

import pytest

from fmdesk.cli.main import main
from tests.support import ROOT


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=_refuse)


@pytest.fixture
def fmdesk(capsys, monkeypatch):
    """Runs a command through the entry point, in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["fmdesk", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Result(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def headless():
    """Runs a command in a process of its own, which has no display."""

    def run(*arguments, flags=()):
        unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
        environment = {name: value for name, value in os.environ.items() if name not in unset}
        command = [sys.executable, *flags, "-m", "fmdesk", *map(str, arguments)]
        done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=120)
        return Result(done.returncode, done.stdout, done.stderr)

    return run
