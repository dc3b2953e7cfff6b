"""Builds the menu bar from the table of commands, and keeps it up to date."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from fmdesk.session.session import Session
from fmdesk.values.text import literal_line

W = TypeVar("W", bound=QMainWindow)
RECENT = "Open recent"


class Command(NamedTuple, Generic[W]):
    text: str
    keys: str
    run: Callable[[W], object]
    enabled: Callable[[W], bool] | None = None
    checked: Callable[[W], bool] | None = None
    tip: str = ""
    """For a button, where the text alone does not say what it does."""


MenuTable = dict[str, list[Command[W] | str | None]]
"""By the menu's title. RECENT stands for the submenu of recent files, and None for a separator."""


class Menus(QObject, Generic[W]):
    def __init__(self, window: W, table: MenuTable[W], session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self._tests: dict[Callable[[W], bool], list[Callable[[bool], None]]] = {}
        self._answers: dict[Callable[[W], bool], bool] = {}
        self.actions: dict[str, QAction] = {}
        self.by_menu: dict[str, list[QAction]] = {}
        self.recent = QMenu(window)
        self.recent.aboutToShow.connect(self._list_recent)
        for title, entries in table.items():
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

    def _add(self, menu: QMenu, command: Command[W]) -> None:
        action = self.actions[command.text] = menu.addAction(command.text)
        action.setShortcuts([QKeySequence(keys) for keys in command.keys.split(", ") if keys])
        tip = command.tip or command.text
        action.setToolTip(f"{tip} ({command.keys})" if command.keys else tip)
        action.setCheckable(command.checked is not None)
        action.triggered.connect(partial(self._run, command))
        for test, setter in ((command.enabled, action.setEnabled), (command.checked, action.setChecked)):
            if test:
                self._tests.setdefault(test, []).append(setter)
        self.by_menu.setdefault(menu.title().replace("&", ""), []).append(action)

    def _run(self, command: Command[W]) -> None:
        command.run(self._window)
        self._answers.clear()  # Qt has ticked or unticked the action itself.
        self.refresh()

    def _list_recent(self) -> None:
        session = self._session
        self.recent.clear()
        for path in session.settings.recent_files():
            self.recent.addAction(
                literal_line(path).replace("&", "&&"), partial(session.open_files, [Path(path)])
            )
        if self.recent.isEmpty():
            self.recent.addAction("None yet").setEnabled(False)
