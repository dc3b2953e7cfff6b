"""Which panes are on show, and how they share the window."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QByteArray, QSize
from PySide6.QtWidgets import QApplication, QSplitter, QWidget

from fmdesk.gui.theme import Theme

USUAL_SIZE = (1366, 768)
_SCREEN_SHARE, _LARGEST = 0.88, QSize(1920, 1200)
_USUAL_FRAME = QSize(2, 28)
_MOST_SIDEBAR = 1 / 3
WORK, STEPPING, PROJECT = "work", "work, stepping", "work, project"
STEPPING_A_PROJECT = "work, stepping a project"
"""The names of the sizes that the splitter "work" can have."""
_USUAL_SIZES = {STEPPING: [5620, 4380], PROJECT: [4800, 5200], STEPPING_A_PROJECT: [6100, 3900]}


class PaneLayout:
    def __init__(
        self, window: QWidget, splitters: Mapping[str, QSplitter], panes: Sequence[QWidget], theme: Theme
    ) -> None:
        """The splitter "body" holds the sidebar. "work" has other sizes for stepping, and for a project."""
        self.maximised: QWidget | None = None
        self._window, self._splitters, self._panes = window, splitters, panes
        self._usual = {name: splitter.saveState() for name, splitter in splitters.items()}
        self._sizes: dict[str, list[int]] = dict(_USUAL_SIZES)
        """As they were when each splitter last had all its parts on show."""
        self._comparing = splitters[WORK].saveState()
        self._hidden: Collection[QWidget] = ()
        self._work = WORK
        self._scale, self._scaled = theme.scale, (0, 0.0)
        """The sidebar's width as last scaled, and what it would be with text of the usual size."""
        splitters[WORK].splitterMoved.connect(self._note_drag)
        theme.changed.connect(lambda: self._follow_text(theme.scale))

    def focused_pane(self) -> QWidget | None:
        focus = QApplication.focusWidget()
        holding = (pane for pane in self._panes if focus and (pane is focus or pane.isAncestorOf(focus)))
        return next(holding, None)

    def arrange(self, hidden: Collection[QWidget], sizes: str) -> None:
        self._note_sizes()
        work, before = self._splitters[WORK], self._work
        self._hidden, self._work, self.maximised = hidden, sizes, None
        self._show()
        if sizes != before:
            self._comparing = work.saveState() if before == WORK else self._comparing
            work.restoreState(self._comparing) if sizes == WORK else work.setSizes(self._sizes[sizes])

    def maximise(self, pane: QWidget | None) -> None:
        """None puts the others back."""
        self._note_sizes()
        self.maximised = pane
        self._show()

    def state(self) -> dict[str, Any]:
        self._note_sizes()
        return self._sizes | {"window": self._window.saveGeometry().toBase64().toStdString()}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Anything that does not fit is left as it is."""
        if isinstance(geometry := state.get("window"), str):
            self._window.restoreGeometry(QByteArray.fromBase64(geometry.encode("ascii", "ignore")))
        hidden, work = self._hidden, self._work
        self.arrange(hidden, WORK)
        for name, divider in {
            **self._splitters,
            **dict.fromkeys(_USUAL_SIZES, self._splitters[WORK]),
        }.items():
            sizes = state.get(name)
            fits = isinstance(sizes, list) and len(sizes) == divider.count()
            if fits and sizes and all(type(size) is int and 0 < size < 100_000 for size in sizes):
                self._sizes[name] = sizes
                if name not in _USUAL_SIZES:
                    divider.setSizes(sizes)
        self.arrange(hidden, work)

    def take_usual_size(self) -> None:
        """Most of a large screen, and all of a small one."""
        room = self._window.screen().availableGeometry().size()
        self._window.resize(QSize(*USUAL_SIZE).expandedTo((room * _SCREEN_SHARE).boundedTo(_LARGEST)))
        self._fit_screen()

    def _fit_screen(self) -> None:
        """Shrink and move the window, as far as it takes to have all of it on its screen."""
        window, room = self._window, self._window.screen().availableGeometry()
        # Until the window is shown its frame is not known, and the status bar would end up off the screen.
        frame = window.frameSize() - window.size() if window.isVisible() else _USUAL_FRAME
        window.resize(window.size().boundedTo(room.size() - frame))
        if not room.contains(window.frameGeometry()):
            window.move(room.topLeft())

    def reset(self) -> None:
        for name, divider in self._splitters.items():
            divider.restoreState(self._usual[name])
        self._sizes, self._comparing = dict(_USUAL_SIZES), self._usual[WORK]
        if self._work != WORK:
            self._splitters[WORK].setSizes(_USUAL_SIZES[self._work])
        scale, self._scale = self._scale, 1
        self._follow_text(scale)

    def _show(self) -> None:
        """A part of a splitter is on show if it holds a pane that is."""
        usual = [pane for pane in self._panes if pane not in self._hidden]
        shown = [self.maximised] if self.maximised else usual
        parts = [one.widget(at) for one in self._splitters.values() for at in range(one.count())]
        wanted = {
            part: any(part is pane or part.isAncestorOf(pane) for pane in shown)
            for part in filter(None, (*self._panes, *self._splitters.values(), *parts))
        }
        # Hiding comes first, or for a moment the window would have to be large enough for both.
        for part in sorted(wanted, key=wanted.__getitem__):
            part.setVisible(wanted[part])

    def _note_sizes(self) -> None:
        for name, divider in self._splitters.items():
            if divider.isVisible() and all(divider.sizes()) and (name != WORK or self._work == WORK):
                self._sizes[name] = divider.sizes()

    def _note_drag(self) -> None:
        """The other sizes of "work" change only by hand. Between two views they are squeezed for a moment."""
        self._sizes[self._work] = self._splitters[WORK].sizes()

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
