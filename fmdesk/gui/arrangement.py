"""How the panes share the window: their sizes, maximising one, and keeping that between starts."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QApplication, QSplitter, QWidget

from fmdesk.gui.theme import Theme

USUAL_SIZE = (1366, 768)
_MOST_SIDEBAR = 1 / 3


class Arrangement:
    def __init__(
        self, window: QWidget, splitters: Mapping[str, QSplitter], panes: Sequence[QWidget], theme: Theme
    ) -> None:
        """The last pane is the one to maximise when none has the keyboard. "body" holds the sidebar."""
        self.maximised: QWidget | None = None
        self._window, self._splitters, self._panes = window, splitters, panes
        self._usual = {name: splitter.saveState() for name, splitter in splitters.items()}
        self._before_maximising: dict[str, Any] = {}
        self._scale, self._scaled = theme.scale, (0, 0.0)
        """The sidebar's width as last scaled, and what it would be with text of the usual size."""
        theme.changed.connect(lambda: self._follow_text(theme.scale))

    def focused_pane(self) -> QWidget:
        focus = QApplication.focusWidget()
        holding = (pane for pane in self._panes if focus and (pane is focus or pane.isAncestorOf(focus)))
        return next(holding, self._panes[-1])

    def maximise(self, pane: QWidget | None) -> None:
        """None puts the others back."""
        if not self.maximised:
            self._before_maximising = self._sizes()
        self.maximised = pane
        for splitter in self._splitters.values():
            for part in filter(None, map(splitter.widget, range(splitter.count()))):
                part.setVisible(not pane or part is pane or part.isAncestorOf(pane))

    def state(self) -> dict[str, Any]:
        sizes = self._before_maximising if self.maximised else self._sizes()
        return sizes | {"window": self._window.saveGeometry().toBase64().toStdString()}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Anything that does not fit is left as it is."""
        if isinstance(geometry := state.get("window"), str):
            self._window.restoreGeometry(QByteArray.fromBase64(geometry.encode("ascii", "ignore")))
        for name, splitter in self._splitters.items():
            sizes = state.get(name)
            fits = isinstance(sizes, list) and len(sizes) == splitter.count()
            if fits and sizes and all(type(size) is int and 0 < size < 100_000 for size in sizes):
                splitter.setSizes(sizes)

    def fit_screen(self) -> None:
        """Shrink and move the window, as far as it takes to have all of it on its screen."""
        window, room = self._window, self._window.screen().availableGeometry()
        frame = window.frameSize() - window.size()
        window.resize(window.size().boundedTo(room.size() - frame))
        if not room.contains(window.frameGeometry()):
            window.move(room.topLeft())

    def _follow_text(self, scale: float) -> None:
        """The sidebar holds nothing but text, so it grows and shrinks with it."""
        body = self._splitters["body"]
        sidebar, rest = body.sizes()
        if sidebar and rest and scale != self._scale:
            # The rest may have refused to give up the room, which must not be lost on the way back.
            usual = self._scaled[1] if sidebar == self._scaled[0] else sidebar / self._scale
            wanted = min(round(usual * scale), max(sidebar, int(_MOST_SIDEBAR * (sidebar + rest))))
            body.setSizes([wanted, sidebar + rest - wanted])
            self._scaled = body.sizes()[0], usual
        self._scale = scale

    def reset(self) -> None:
        for name, splitter in self._splitters.items():
            splitter.restoreState(self._usual[name])
        scale, self._scale = self._scale, 1
        self._follow_text(scale)

    def _sizes(self) -> dict[str, Any]:
        return {name: splitter.sizes() for name, splitter in self._splitters.items()}
