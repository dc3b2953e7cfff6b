"""Colours, fonts and spacing, defined once."""

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication, QToolTip

from fmdesk.storage import shipped

SYSTEM, LIGHT, DARK = "system", shipped.LIGHT, shipped.DARK
version_colour = shipped.version_colour
GAP = 6
ZOOMS = range(-3, 11)

_Role = QPalette.ColorRole
_PALETTE = {
    "window": (_Role.Window, _Role.AlternateBase),
    "base": (_Role.Base, _Role.ToolTipBase),
    "button": (_Role.Button, _Role.Light),
    "selection": (_Role.Highlight,),
    "border": (_Role.Mid, _Role.Midlight, _Role.Dark),
    "muted": (_Role.PlaceholderText,),
    "fixed": (_Role.Accent, _Role.Link),
    "ink": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText, _Role.HighlightedText),
}


class Theme(QObject):
    changed = Signal()

    def __init__(self, mode: str = SYSTEM, zoom: int = 0, applied: bool = True) -> None:
        """One that is not `applied` leaves the application's own look alone."""
        super().__init__()
        self.mode = mode if mode in (LIGHT, DARK) else SYSTEM
        self.name = mode
        """Light or dark, as it is on show."""
        self.zoom = zoom if zoom in ZOOMS else 0
        self._colours: dict[str, str] = {}
        self._made: dict[tuple[str, float], QColor] = {}
        self._general = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont)
        self._fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        if not applied:
            self._colours = shipped.theme_colours(mode)
            return
        QApplication.setStyle("Fusion")
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply)
        self._apply()

    def set_mode(self, mode: str) -> None:
        self.mode = mode
        self._apply()

    def set_zoom(self, zoom: int) -> None:
        if zoom in ZOOMS:
            self.zoom = zoom
            self._apply()

    @property
    def scale(self) -> float:
        """Of the text, against its usual size."""
        return self.font().pointSizeF() / self.font(-self.zoom).pointSizeF()

    def colour(self, name: str, opacity: float = 1) -> QColor:
        """Shared between callers, so not to be changed."""
        if (colour := self._made.get((name, opacity))) is None:
            colour = self._made[name, opacity] = QColor(self._colours[name])
            colour.setAlphaF(opacity)
        return colour

    def hex(self, name: str) -> str:
        return self._colours[name]

    def tint(self, name: str, strength: float) -> QColor:
        """The colour mixed into the background, opaque."""
        base, colour = self.colour("base"), self.colour(name)
        parts = ((one(base), one(colour)) for one in (QColor.redF, QColor.greenF, QColor.blueF))
        return QColor.fromRgbF(*(under + (over - under) * strength for under, over in parts))

    def font(self, change: float = 0, bold: bool = False) -> QFont:
        font = QFont(self._general)
        font.setPointSizeF(max(5, font.pointSizeF() + self.zoom + change))
        font.setBold(bold)
        return font

    def code_font(self) -> QFont:
        font = QFont(self._fixed)
        font.setStyleHint(QFont.StyleHint.Monospace)
        font.setPointSizeF(self.font().pointSizeF())
        return font

    def palette(self) -> QPalette:
        palette = QPalette()
        for colour, roles in _PALETTE.items():
            for role in roles:
                palette.setColor(role, self.colour(colour))
        for role in _PALETTE["ink"]:
            palette.setColor(QPalette.ColorGroup.Disabled, role, self.colour("muted", 0.6))
        return palette

    def _apply(self) -> None:
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self.name = self.mode if self.mode != SYSTEM else DARK if system_is_dark else LIGHT
        self._colours, self._made = shipped.theme_colours(self.name), {}
        palette = self.palette()
        QApplication.setPalette(palette)
        QToolTip.setPalette(palette)
        QApplication.setFont(self.font())
        self.changed.emit()
