"""Works the window with keys and clicks, and reads what it shows."""

import numpy as np
from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from fmdesk.library.shipped import shipped_folder
from tests.support import write_record

LEFT_BUTTON, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def shipped(case_id):
    return shipped_folder("cases") / f"{case_id}.json"


class User:
    def __init__(self, window, qtbot, folder):
        self.window, self.qtbot, self.folder = window, qtbot, folder
        self.selection = window.session.selection

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=30_000)

    def settle(self):
        """Until no job is running, and no pane is about to redraw."""

        def idle():
            timers = self.window.findChildren(QTimer)
            pending = any(timer.isActive() and timer.isSingleShot() for timer in timers)
            return not pending and not self.window.session.jobs.busy()

        self.wait(idle)

    def open(self, case, settle=True):
        """A shipped id, a path or a Case, by dropping its file on the window."""
        if isinstance(case, str):
            case = shipped(case)
        elif hasattr(case, "versions"):
            case = write_record(self.folder / f"{case.id}.json", case)
        self.drop(case)
        if settle:
            self.settle()

    def drop(self, path, on=None):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path))])
        rest = (Qt.DropAction.CopyAction, data, LEFT_BUTTON, NO_KEYS)
        QApplication.sendEvent(on or self.window, QDragEnterEvent(QPointF(5, 5), *rest))
        QApplication.sendEvent(on or self.window, QDropEvent(QPointF(5, 5), *rest))

    def press(self, command, settle=True):
        """A command's real shortcut, by its name in the menu."""
        if not self.window.isActiveWindow():
            self.window.activateWindow()
            self.wait(self.window.isActiveWindow)
        QTest.keySequence(self.window, self.window.menus.actions[command].shortcut())
        if settle:
            self.settle()

    def key(self, key, modifiers=NO_KEYS):
        QTest.keyClick(QApplication.focusWidget(), key, modifiers)
        self.settle()

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)

    def in_dialog(self, command, path):
        """Press a command, and type a path into the file dialog that it opens."""

        def answer():
            dialog = QApplication.activeModalWidget()
            dialog.focusWidget().setText(str(path))
            dialog.accept()

        QTimer.singleShot(0, answer)
        self.press(command)

    def click(self, widget, position):
        QTest.mouseClick(widget, LEFT_BUTTON, NO_KEYS, position)
        self.settle()

    def click_cell(self, table, row, column):
        self.click(table.viewport(), table.visualRect(table.model().index(row, column)).center())

    def pixel(self, side, x, y):
        return QPointF(*self.window.pictures.canvases[side].view().pixels(np.array([x, y]))).toPoint()

    def column(self, table, column, role=Qt.ItemDataRole.DisplayRole):
        model = table.model()
        return [model.index(row, column).data(role) for row in range(model.rowCount())]

    def shapes(self, side, role):
        """Those that the canvas paints."""
        batches = self.window.pictures.canvases[side].shown()
        return [shape for batch in batches for shape in batch.shapes if shape.role == role]

    def values(self):
        return self.window.fixture.toPlainText()
