"""A user who opens windows as the application does, and notes every fault in them."""

import gc
import os
import sys
import threading
import time
import traceback
from collections import deque

from PySide6.QtCore import QCoreApplication, QEvent, QEventLoop, QTimer, qInstallMessageHandler
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from fmdesk.formats.read import read_case
from fmdesk.gui.application import report_faults_in, share_python_with_workers
from fmdesk.gui.commands import MENUS
from fmdesk.gui.window import Window
from fmdesk.repair.local import with_local_repair
from fmdesk.session.session import Session
from fmdesk.storage.store import home
from tests.gui.user import LEFT_BUTTON, NO_KEYS, User
from tests.soak import dialogs
from tests.support import descendants

_STUCK_SECONDS = 90
_LONG_WORK_SECONDS = 1.5


class Restless(User):
    def __init__(self, context, material, rng):
        self.material, self.rng, self._context = material, rng, context
        self.journal, self.faults = deque(maxlen=12), {}
        self.held, self.cancelled, self.windows = None, False, 0
        qInstallMessageHandler(self._qt_said)
        threading.excepthook = sys.unraisablehook = lambda hook: self.raised(hook.exc_value)
        self._answering = QTimer(interval=20)
        self._answering.timeout.connect(self._answer)
        self._answering.start()
        self.open_window()

    def fault(self, text):
        """Each distinct one is kept, with the moves that led up to it."""
        if text not in self.faults:
            self.faults[text] = list(self.journal)
            print(f"FAULT {text}\n  after: {'; '.join(self.journal)}", flush=True)

    def raised(self, error):
        self.fault("".join(traceback.format_exception(error)))

    def read_the_log(self):
        log = home() / "fmdesk.log"
        if log.exists():
            self.fault(log.read_text(encoding="utf-8").partition("\n")[2])
            log.unlink()

    def open_window(self):
        window = Window(Session(self._context), MENUS)
        super().__init__(window, None, self.material.out)
        share_python_with_workers(window)
        report_faults_in(window)
        session = window.session
        window.menus.actions["Cancel"].triggered.connect(lambda: setattr(self, "cancelled", True))
        session.selection.case_changed.connect(lambda: setattr(self, "cancelled", False))
        cases = [with_local_repair(read_case(path)) for path in self.material.shipped]
        session.browser.add_open(cases)
        session.browser.refresh()
        session.selection.select_case(cases[0])
        session.tasks.resume()
        window.restore_layout()
        window.show()
        self.activate()
        self.windows += 1

    def close_window(self):
        self.let_go()
        if not self.window.close():
            self.fault(f"The window would not close: {self.window.session.problem}")
        if left := [one.name for one in threading.enumerate() if one.name.startswith("fmdesk")]:
            self.fault(f"Closing left threads: {left}")
        self.window.deleteLater()
        sys.excepthook = lambda kind, error, trace: self.raised(error)
        self.window = self.selection = None
        self.pause(0)
        gc.unfreeze()  # The application never has a second window, so it freezes the first for good.
        gc.collect()

    def pause(self, milliseconds):
        loop = QEventLoop()
        QTimer.singleShot(milliseconds, loop.quit)
        loop.exec()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def waited(self, condition, seconds):
        deadline = time.monotonic() + seconds
        while not condition() and time.monotonic() < deadline:
            self.pause(25)
        return bool(condition())

    def wait(self, condition):
        if not self.waited(condition, _STUCK_SECONDS):
            busy = [thread.name for thread in threading.enumerate()]
            raise TimeoutError(f"Stuck, with threads {busy} and children {descendants(os.getpid())}")

    def let_go(self):
        held, self.held = self.held, None
        if held:
            QTest.mouseRelease(held[0], LEFT_BUTTON, NO_KEYS, held[1])

    def come_to_rest(self):
        """Searches and work on the library get a moment to finish, and the rest as long as it takes."""
        session = self.window.session
        self.let_go()
        self.wait(lambda: not QApplication.activeModalWidget())
        if self.window.steps.playing:
            self.window.menus.actions["Play"].trigger()
        self.waited(lambda: not (session.searches.running or session.tasks.running), _LONG_WORK_SECONDS)
        session.searches.cancel()
        session.tasks.cancel()
        session.candidates.reload_changed()
        self.settle()

    def _answer(self):
        if popup := QApplication.activePopupWidget():
            popup.close()
        if dialog := QApplication.activeModalWidget():
            self.journal.append(f"({dialog.windowTitle()})")
            # From a timer of its own, since an answer can open another dialog, which this one must serve.
            QTimer.singleShot(0, dialog, lambda: dialog.isVisible() and self._reply(dialog))

    def _reply(self, dialog):
        if dialog is QApplication.activeModalWidget():
            dialogs.answer(dialog, self.rng, self.material)

    def _qt_said(self, kind, context, text):
        if not text.startswith("This plugin does not support"):
            self.fault(f"Qt: {text}")
