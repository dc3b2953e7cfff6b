"""How the panes share the window: their sizes, maximising one, and keeping that between starts."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QApplication, QSplitter, QWidget

USUAL_SIZE = (1366, 768)


class Arrangement:
    def __init__(self, window: QWidget, splitters: Mapping[str, QSplitter], panes: Sequence[QWidget]) -> None:
        """The last pane is the one to maximise when none has the keyboard."""
        self.maximised: QWidget | None = None
        self._window, self._splitters, self._panes = window, splitters, panes
        self._usual = {name: splitter.saveState() for name, splitter in splitters.items()}
        self._before_maximising: dict[str, Any] = {}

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

    def reset(self) -> None:
        for name, splitter in self._splitters.items():
            splitter.restoreState(self._usual[name])

    def _sizes(self) -> dict[str, Any]:
        return {name: splitter.sizes() for name, splitter in self._splitters.items()}
