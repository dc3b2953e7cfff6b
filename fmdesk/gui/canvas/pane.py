"""The pictures, side by side, with their captions and one legend."""

from PySide6.QtWidgets import QWidget

from fmdesk.gui.canvas.canvas import Canvas
from fmdesk.gui.canvas.legend import Legend
from fmdesk.gui.canvas.link import Link
from fmdesk.gui.canvas.picking import Hit
from fmdesk.gui.theme import Theme, version_colour
from fmdesk.gui.widgets import ElidedLabel, Label, Soon, column, panel, row
from fmdesk.model.shape import Picture
from fmdesk.session.selection import LEFT, RIGHT, THIRD
from fmdesk.session.session import Session

_BLANK_AFTER_MS = 150


class CanvasPane(QWidget):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__()
        self._session, self._theme = session, theme
        sides = (LEFT, RIGHT, THIRD)
        self.canvases = [Canvas(theme) for _ in sides]
        self.titles, self.captions = [Label() for _ in sides], [ElidedLabel() for _ in sides]
        self._panels = [
            panel(
                column(row(self.titles[side], (self.captions[side], 1)), (self.canvases[side], 1), spacing=2)
            )
            for side in sides
        ]
        self._panels[THIRD].hide()
        self.legend = Legend(theme)
        self.link = Link(self.canvases, self)
        self.setLayout(column((row(*((part, 1) for part in self._panels)), 1), self.legend, spacing=2))

        self._subject: tuple[object, ...] = ()
        self._blank = Soon(self, self._refresh, _BLANK_AFTER_MS)
        for canvas, name in zip(self.canvases, ("Left", "Right", "Third"), strict=True):
            canvas.setAccessibleName(f"{name} picture")
            canvas.clicked.connect(self._pick)
        self.legend.toggled.connect(self._hide_layers)
        session.pictures.changed.connect(self._pictures_changed)
        session.pictures.picked_changed.connect(self._light)
        session.jobs.changed.connect(self._caption)
        theme.changed.connect(self._refresh)

    def _pictures_changed(self) -> None:
        # The next pictures are usually a few frames away, and blanking in between would flicker.
        if any(self._session.pictures.drawn):
            self._blank.stop()
            self._refresh()
        else:
            self._blank.request()

    def _refresh(self) -> None:
        selection, drawn = self._session.selection, self._session.pictures.drawn
        if not selection.case:
            return
        for side, canvas in enumerate(self.canvases):
            self._panels[side].setVisible(side < len(drawn))
            if side >= len(drawn):
                canvas.show_picture(None, "ink")
                continue
            picture, colour = drawn[side], version_colour(selection.case, selection.sides[side])
            canvas.show_picture(picture, colour)
            if picture:
                canvas.box.invertY(picture.y_down)
            self.titles[side].setText(selection.versions[side].title[:24])
            self.titles[side].setFont(self._theme.font(bold=True))
            self.titles[side].set_colour(self._theme.colour(colour))
        self._caption()
        self._light()
        self.legend.describe(self.canvases)
        subject = (selection.case, selection.variant, selection.fixture)
        (self.link.refresh if subject == self._subject else self.link.fit)()
        self._subject = subject

    def _caption(self) -> None:
        session = self._session
        for name, picture, label in zip(
            session.selection.sides, session.pictures.drawn, self.captions, strict=False
        ):
            label.setText(self._words(name, picture))

    def _words(self, version: str, picture: Picture | None) -> str:
        results = self._session.results
        outcome = results.outcome(version)
        failure = outcome.failure if outcome else results.run(version).failure
        said = [failure.summary] if failure else []
        if picture:
            said += [picture.caption, *picture.notes]
        return " · ".join(filter(None, said)) or (
            "" if picture else "running…" if self._session.jobs.busy() else "not run"
        )

    def _pick(self, hit: Hit | None) -> None:
        self._session.pictures.pick(hit.shape.key if hit else None)

    def _light(self) -> None:
        for canvas in self.canvases:
            canvas.light(self._session.pictures.picked)

    def _hide_layers(self) -> None:
        for canvas in self.canvases:
            canvas.hide_layers(self.legend.hidden)
