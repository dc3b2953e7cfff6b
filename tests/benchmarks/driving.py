"""What the benchmarks of the window share."""

import os
import sys
import tempfile
import time

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from fmdesk.gui.application import share_python_with_workers
from fmdesk.gui.commands import MENUS
from fmdesk.gui.window import Window
from fmdesk.runner.pool import Context, Pool
from fmdesk.session.session import Session

_clock = time.thread_time if os.environ.get("FMDESK_PROCESSOR_TIME") else time.perf_counter
"""On a busy machine, the window's own processor time says more about a stall than the clock does."""


def wait(condition):
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def settle(window):
    wait(lambda: not window.session.jobs.busy())
    QApplication.processEvents()


def opened(context, case):
    window = Window(Session(context), MENUS)
    share_python_with_workers(window)
    window.session.spares.at_rest = True  # As in the application.
    window.show()
    window.session.browser.add_open([case])
    window.session.selection.select_case(case)
    settle(window)
    return window


class Painted(QObject):
    """The picture that each canvas last began to paint."""

    def __init__(self, canvases):
        super().__init__()
        self.pictures = dict.fromkeys(canvases)
        for canvas in canvases:
            canvas.viewport().installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self.pictures[watched.parent()] = watched.parent().picture
        return False

    def shows(self, pictures):
        return all(a is b and a for a, b in zip(self.pictures.values(), pictures, strict=True))


class PaintCount(QObject):
    def __init__(self, widgets):
        super().__init__()
        self.count = 0
        for widget in widgets:
            widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


class Heart:
    """Beats every 2 ms, unless the event loop is held up."""

    def __enter__(self):
        self.last, self.longest_ms = _clock(), 0
        self.timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer, timeout=self.beat)
        self.timer.start()
        return self

    def __exit__(self, *_):
        self.beat()
        self.timer.stop()

    def beat(self):
        before, self.last = self.last, _clock()
        self.longest_ms = max(self.longest_ms, 1000 * (self.last - before))


def run_parts(*parts):
    """Those named on the command line, or all of them."""
    by_name = {part.__name__: part for part in parts}
    application = QApplication([])
    qInstallMessageHandler(lambda *_: None)
    with tempfile.TemporaryDirectory() as folder, Pool() as pool:
        os.environ["FMDESK_HOME"] = folder
        for name in sys.argv[1:] or by_name:
            by_name[name](Context(pool, seconds=30))
    application.quit()
