"""Tool buttons for the window's commands."""

import math

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QAction, QIcon, QPainter, QPaintEvent, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QToolButton

from fmdesk.gui.theme import Theme
from fmdesk.storage.shipped import shipped_folder

_ICON_SIZE, _ICON_PIXELS = QSize(16, 16), 64


class CommandButton(QToolButton):
    def __init__(self, action: QAction, theme: Theme, icon: str = "", text: str = "") -> None:
        super().__init__(autoRaise=bool(icon))
        self._action, self._theme, self._icon = action, theme, icon
        action.setIconVisibleInMenu(False)
        action.setIconText(text or action.text())
        self.setDefaultAction(action)
        self.setAccessibleName(action.text())
        theme.changed.connect(self._restyle)
        self._restyle()

    def set_icon(self, icon: str) -> None:
        if icon != self._icon:
            self._icon = icon
            self._restyle()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.isChecked():
            # The style's own sunken look is too faint in the dark theme.
            with QPainter(self) as painter:
                painter.fillRect(3, self.height() - 3, self.width() - 6, 2, self._theme.colour("focus"))

    def _restyle(self) -> None:
        if not self._icon:
            return
        # More slowly than the text, or a row of them would push the window off a small screen.
        self.setIconSize(_ICON_SIZE * math.sqrt(self._theme.scale))
        drawing = (shipped_folder("resources") / "icons" / f"{self._icon}.svg").read_text()
        pixmap = QPixmap(_ICON_PIXELS, _ICON_PIXELS)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            QSvgRenderer(QByteArray(drawing.replace("currentColor", self._theme.hex("ink")).encode())).render(
                painter
            )
        self._action.setIcon(QIcon(pixmap))
