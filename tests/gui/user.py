"""Works the window with keys and clicks, and reads what it shows."""

import numpy as np
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QTreeWidgetItemIterator

from fmdesk.gui.variables import COLUMNS
from fmdesk.storage.shipped import shipped_folder
from fmdesk.values.text import value_text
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

    def activate(self):
        """Again and again, since the scoreboard may open meanwhile and take the keyboard."""
        if not self.window.isActiveWindow():
            self.wait(lambda: self.window.activateWindow() or self.window.isActiveWindow())

    def press(self, command, settle=True):
        """A command's real shortcut, by its name in the menu."""
        self.activate()
        QTest.keySequence(self.window, self.window.menus.actions[command].shortcut())
        if settle:
            self.settle()

    def key(self, key, modifiers=NO_KEYS):
        if not QApplication.focusWidget():
            self.activate()  # Off screen, a closed dialog hands the keyboard to no one.
        QTest.keyClick(QApplication.focusWidget(), key, modifiers)
        self.settle()

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)

    def answer_dialog(self, action):
        """Do this to the next dialog, once it is open."""
        dialog = QApplication.activeModalWidget()
        if dialog:
            action(dialog)
        else:
            QTimer.singleShot(5, self.window, lambda: self.answer_dialog(action))

    def naming(self, path):
        """An answer to a file dialog."""

        def answer(dialog):
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
            dialog.accept()

        return answer

    def in_dialog(self, command, path):
        """Press a command, and type a path into the file dialog that it opens."""
        self.answer_dialog(self.naming(path))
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

    def points(self, side, role):
        return [list(point) for shape in self.shapes(side, role) for point in shape.points]

    def arguments(self):
        return [value_text(argument.value) for argument in self.window.session.states.call()]

    def viewport(self, side=0):
        return self.window.pictures.canvases[side].viewport()

    def grab(self, x, y, side=0):
        QTest.mousePress(self.viewport(side), LEFT_BUTTON, NO_KEYS, self.pixel(side, x, y))

    def move(self, x, y, side=0):
        QTest.mouseMove(self.viewport(side), self.pixel(side, x, y))

    def release(self, side=0):
        QTest.mouseRelease(self.viewport(side), LEFT_BUTTON, NO_KEYS, self.viewport(side).rect().center())

    def drag(self, start, *path, side=0):
        self.grab(*start, side)
        for place in path:
            self.move(*place, side)
        self.release(side)
        self.settle()

    def pick(self, box, text):
        """An entry of a drop-down list, from the keyboard."""
        wanted = box.findText(text)
        assert wanted >= 0
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(wanted, 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
        self.settle()

    def lines(self):
        """The current line that each source marks."""
        return [view.gutter.current for view in self.window.sources.views]

    def sentence(self):
        return self.window.steps.sentence.text()

    def variables(self):
        """The rows on show, by name. Of two with one name, the upper."""
        rows = [entry.value() for entry in QTreeWidgetItemIterator(self.window.variables.table)]
        return {row.text(0): row for row in reversed(rows)}

    def variable(self, side, name):
        return self.variables()[name].text(COLUMNS[side])

    def select_variable(self, side, name):
        tree, row = self.window.variables.table, self.variables()[name]
        tree.scrollToItem(row)
        self.click(tree.viewport(), tree.visualRect(tree.indexFromItem(row, COLUMNS[side])).center())

    def click_gutter(self, side, line):
        view = self.window.sources.views[side]
        area = next(area for row, area in view.visible_rows() if row.line == line - 1)
        self.click(view.gutter, QPoint(5, area.center().y()))
