"""Starts Qt, and runs the window."""

import gc
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QMessageLogContext, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from fmdesk.gui.canvas.export import write_png
from fmdesk.gui.commands import MENUS
from fmdesk.gui.scheduling import Collector, Debouncer
from fmdesk.gui.window import Window
from fmdesk.model.errors import FmdeskError
from fmdesk.session.session import Session
from fmdesk.storage.shipped import shipped_folder
from fmdesk.storage.store import log_fault
from fmdesk.values.text import literal


def run_window(session: Session, caught: Sequence[int], screenshot: Path | None) -> None:
    """`caught` gathers the signals that arrive before the window has its own handler."""
    application = _application()
    window = Window(session, MENUS)
    share_python_with_workers(window)
    report_faults_in(window)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda code, _: QTimer.singleShot(0, lambda: QApplication.exit(128 + code)))
    try:
        for early in caught:
            signal.raise_signal(early)
        if not screenshot:
            window.restore_layout()
            session.spares.at_rest = True
            session.jobs.changed.emit()  # The first case may be done already.
        window.show()
        if screenshot:
            _exit_when_drawn(window)
        code = application.exec()
        if code == 128 + signal.SIGINT or (code and screenshot):
            sys.exit(code)
        if screenshot:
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
    """Once the jobs are done, no pane has any reason to wait for more news."""
    jobs, idle = window.session.jobs, QTimer(window, singleShot=True, interval=0)

    def exit_unless_painting() -> None:
        if due := [timer for timer in window.findChildren(Debouncer) if timer.isActive()]:
            for timer in due:
                timer.act_now()
            follow_jobs()
        elif not jobs.busy():
            QApplication.exit()

    def follow_jobs() -> None:
        idle.stop() if jobs.busy() else idle.start()

    idle.timeout.connect(exit_unless_painting)
    jobs.changed.connect(follow_jobs)
    follow_jobs()


def share_python_with_workers(window: Window) -> None:
    session = window.session
    Collector(
        window, session.jobs.busy, lambda: QApplication.activeWindow() is not None, lambda: session.urgent
    )
    # Qt calls into Python many times a frame, and each call waits this long for a busy worker thread.
    sys.setswitchinterval(0.0003)
    if sys.platform == "linux":
        from fmdesk.child.libc import share_one_heap

        share_one_heap()  # Or each thread's heap would hold on to the most that it ever needed.
