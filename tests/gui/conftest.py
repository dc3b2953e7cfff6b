import gc
import os
import threading

import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from fmdesk.gui.commands import MENUS
from fmdesk.gui.window import Window
from fmdesk.runner.pool import Context
from fmdesk.session.session import Session
from tests.gui.user import User
from tests.support import descendants, live_processes


def case_processes():
    """Those below a warm parent, which itself lives as long as the test session."""
    parents = live_processes()
    return {pid for pid in descendants(os.getpid()) if parents.get(pid) not in (None, os.getpid())}


@pytest.fixture
def seconds():
    """The limit on a fixture: so long that only Cancel or closing can end a hung run."""
    return 600


@pytest.fixture
def window_context(pool, seconds):
    return Context(pool, seconds=seconds)


@pytest.fixture
def window(qtbot, window_context):
    """The real window with real children. Fails if it leaves a thread or a child behind."""
    # As in the application: a collection on a worker thread would destroy Qt objects there.
    gc.disable()
    threads, children = set(threading.enumerate()), case_processes()
    shown = Window(Session(window_context), MENUS)
    shown.show()
    shown.activateWindow()
    qtbot.waitUntil(shown.isActiveWindow)
    try:
        yield shown
        shown.may_lose_work = True
        shown.close()
        assert set(threading.enumerate()) <= threads
        qtbot.waitUntil(lambda: case_processes() <= children)
    finally:
        shown.close()
        shown.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
        gc.enable()


@pytest.fixture
def user(window, qtbot, tmp_path):
    return User(window, qtbot, tmp_path)
