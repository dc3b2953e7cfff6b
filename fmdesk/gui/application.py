"""Starts Qt, and runs the window."""

import gc
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QMessageLogContext, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from fmdesk.api.engine import Context
from fmdesk.gui.canvas.export import write_png
from fmdesk.gui.commands import MENUS
from fmdesk.gui.scheduling import Collector, Debouncer
from fmdesk.gui.window import Window
from fmdesk.model.errors import FmdeskError
from fmdesk.session.session import Session
from fmdesk.storage.shipped import shipped_folder
from fmdesk.storage.store import log_fault
from fmdesk.values.text import literal

_SETTLE_MS = 40


def run_window(context: Context, prepare: Callable[[Session], None], screenshot: Path | None) -> None:
    application = _application()
    window = Window(context, MENUS)
    share_python_with_workers(window)
    report_faults_in(window)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda caught, _: QTimer.singleShot(0, lambda: QApplication.exit(128 + caught)))
    try:
        prepare(window.session)
        if not screenshot:
            window.restore_layout()
        window.show()
        if screenshot:
            _exit_when_drawn(window)
        code = application.exec()
        if code == 128 + signal.SIGINT or (code and screenshot):
            sys.exit(code)
        if screenshot:
            window.status.refresh()
            write_png(window.grab().toImage(), screenshot)
    finally:
        # After a signal there is no one to ask, but the loss is not kept quiet.
        if window.isVisible() and (lost := window.session.save_now()):
            print(f"fmdesk: {literal(lost)}", file=sys.stderr)
        window.may_lose_work = True
        window.close()
        gc.freeze()  # Python's last collection would add a tenth of a second to quitting.


def report_faults_in(window: Window) -> None:
    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        window.session.report(str(error) if isinstance(error, FmdeskError) else log_fault(error))

    sys.excepthook = report


def _application() -> QApplication:
    application = QApplication.instance()
    if not isinstance(application, QApplication):
        qInstallMessageHandler(_print_qt_message)
        application = QApplication(["fmdesk"])
        application.setDesktopFileName("fmdesk")
    application.setWindowIcon(QIcon(str(shipped_folder("resources") / "icons" / "fmdesk.svg")))
    return application


def _print_qt_message(kind: QtMsgType, context: QMessageLogContext, text: str) -> None:
    """With no display, Qt remarks on each thing that a window manager would have done."""
    if not text.startswith("This plugin does not support"):
        print(text, file=sys.stderr)


def _exit_when_drawn(window: Window) -> None:
    settled = QTimer(window, singleShot=True, interval=_SETTLE_MS)

    def exit_unless_painting() -> None:
        if any(timer.isActive() for timer in window.overview.findChildren(Debouncer)):
            settled.start()
        elif not window.session.jobs.busy():
            QApplication.exit()

    settled.timeout.connect(exit_unless_painting)
    window.session.jobs.changed.connect(
        lambda: settled.stop() if window.session.jobs.busy() else settled.start()
    )
    window.session.jobs.changed.emit()


def share_python_with_workers(window: Window) -> None:
    Collector(window, window.session.jobs.busy, lambda: QApplication.activeWindow() is not None)
    # Qt calls into Python many times a frame, and each call waits this long for a busy worker thread.
    sys.setswitchinterval(0.0003)
    if sys.platform == "linux":
        from fmdesk.child.libc import share_one_heap

        share_one_heap()  # Or each thread's heap would hold on to the most that it ever needed.
