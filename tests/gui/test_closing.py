import os
import subprocess
import sys

import pytest

from tests.support import ROOT, descendants, live_processes, make_case, script, write_record

# The real entry point, with Ctrl+Q pressed when a line arrives on standard input.
DRIVER = """
from PySide6.QtCore import QSocketNotifier
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from fmdesk.cli.main import main

application = QApplication([])
def quit():
    if window := application.activeWindow():
        notifier.setEnabled(False)
        QTest.keySequence(window, QKeySequence("Ctrl+Q"))
notifier = QSocketNotifier(0, QSocketNotifier.Type.Read)
notifier.activated.connect(quit)
main()
"""


@pytest.mark.parametrize("how", ["Ctrl+Q", "SIGTERM"])
def test_closing_mid_run_exits_0_and_leaves_no_child(qtbot, tmp_path, how):
    hangs = script("def solve():\n    while True: pass", "check('never', solve(), 1)")
    path = write_record(tmp_path / "hangs.json", make_case(hangs, hangs))
    command = [sys.executable, "-c", DRIVER, path, "--timeout", "600"]
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, env=environment, **pipes) as process:
        try:
            # The warm parent, and a child for each version.
            qtbot.waitUntil(lambda: len(descendants(process.pid)) >= 3, timeout=30_000)
            children = set(descendants(process.pid))
            if how == "SIGTERM":
                process.terminate()
            else:
                process.stdin.write(b"\n")
                process.stdin.flush()
            assert process.wait(30) == 0
        finally:
            process.kill()
        assert b"Traceback" not in process.stderr.read()
    qtbot.waitUntil(lambda: not children & live_processes().keys())
