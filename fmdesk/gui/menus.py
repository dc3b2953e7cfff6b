"""Builds the menu bar from the table of commands, and keeps it up to date."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from fmdesk.gui.commands import MENUS, Command, Test
from fmdesk.values.text import literal_line

if TYPE_CHECKING:
    from fmdesk.gui.window import Window


class Menus(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window = window
        self._tests: dict[Test, list[Callable[[bool], None]]] = {}
        self._answers: dict[Test, bool] = {}
        self.actions: dict[str, QAction] = {}
        self.by_menu: dict[str, list[QAction]] = {}
        self.recent = QMenu(window)
        self.recent.aboutToShow.connect(self._list_recent)
        for title, entries in MENUS.items():
            menu = window.menuBar().addMenu(title)
            menu.aboutToShow.connect(self.refresh)
            for entry in entries:
                if entry is None:
                    menu.addSeparator()
                elif isinstance(entry, str):
                    self.recent.setTitle(entry)
                    menu.addMenu(self.recent)
                else:
                    self._add(menu, entry)

    def refresh(self) -> None:
        """It runs on every change in the session, so each test is made once, and Qt is told only of news."""
        for test, setters in self._tests.items():
            answer = test(self._window)
            if answer != self._answers.get(test):
                self._answers[test] = answer
                for setter in setters:
                    setter(answer)

    def _add(self, menu: QMenu, command: Command) -> None:
        action = self.actions[command.text] = menu.addAction(command.text)
        action.setShortcuts([QKeySequence(keys) for keys in command.keys.split(", ") if keys])
        action.setToolTip(f"{command.text} ({command.keys})" if command.keys else command.text)
        action.setCheckable(command.checked is not None)
        action.triggered.connect(partial(self._run, command))
        for test, setter in ((command.enabled, action.setEnabled), (command.checked, action.setChecked)):
            if test:
                self._tests.setdefault(test, []).append(setter)
        self.by_menu.setdefault(menu.title().replace("&", ""), []).append(action)

    def _run(self, command: Command) -> None:
        command.run(self._window)
        self._answers.clear()  # Qt has ticked or unticked the action itself.
        self.refresh()

    def _list_recent(self) -> None:
        session = self._window.session
        self.recent.clear()
        for path in session.settings.recent_files():
            self.recent.addAction(
                literal_line(path).replace("&", "&&"), partial(session.open_files, [Path(path)])
            )
        if self.recent.isEmpty():
            self.recent.addAction("None yet").setEnabled(False)
