import os
import subprocess
import sys
import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import QTimer

from tests.soak import gauges
from tests.soak.fresh import Fresh
from tests.soak.screen import stale_parts
from tests.support import ROOT


@pytest.mark.slow
def test_a_short_soak_finds_no_fault():
    command = [sys.executable, "-m", "tests.soak", "100", "1"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=220)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "screens checked" in done.stdout
    assert "Traceback" not in done.stderr


def test_the_soak_sees_each_part_that_is_left_over_from_another_case(user, context):
    fresh = Fresh(context)
    user.open("FD-002")
    assert stale_parts(user, fresh) == []
    # No pane hears of this.
    other = user.selection.case
    user.open("FD-001")
    user.selection.case = replace(other, id="other")
    parts = {stale.partition(":")[0] for stale in stale_parts(user, fresh)}
    assert parts == {"header", "sources", "matrix", "values", "pictures", "steps"}


@pytest.mark.skipif(sys.platform != "linux", reason="Memory and descriptors are read from /proc")
def test_the_soak_sees_each_kind_of_leak(user):
    user.open("FD-002")
    before, over = gauges.read(), threading.Event()
    thread = threading.Thread(target=over.wait)
    thread.start()
    with subprocess.Popen([sys.executable, "-c", "import os; os.read(0, 1)"], stdin=subprocess.PIPE):
        user.window.leaked = os.urandom(1 << 20) * 100, [[] for _ in range(50_000)]
        for _ in range(50):
            QTimer(user.window)
        grown = gauges.growth(before, gauges.read())
    over.set()
    thread.join()
    assert {text.partition(" grew")[0] for text in grown} == set(before)
