"""The pictures, side by side or overlaid, with their captions and one legend."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QAction, QGuiApplication, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QBoxLayout, QWidget

from fmdesk.gui.canvas.batch import batches_of
from fmdesk.gui.canvas.canvas import Canvas
from fmdesk.gui.canvas.chooser import Chooser
from fmdesk.gui.canvas.editing import Editing
from fmdesk.gui.canvas.export import Panel, Sheet
from fmdesk.gui.canvas.legend import Legend
from fmdesk.gui.canvas.link import Link
from fmdesk.gui.canvas.picking import Hit
from fmdesk.gui.scheduling import Debouncer
from fmdesk.gui.theme import Theme, version_colour
from fmdesk.gui.widgets import CommandButton, ElidedLabel, Label, column, panel, row
from fmdesk.model.outcome import Status
from fmdesk.model.shape import Form, Picture, Tone
from fmdesk.session.selection import LEFT, RIGHT, STEP, THIRD
from fmdesk.session.session import Session
from fmdesk.values.nodes import ABSENT, Node
from fmdesk.values.text import shorten

_BLANK_AFTER_MS = 250
_PAINTED_AFTER_MS = 40
"""The tables follow the pictures, and should be up as well."""
_SIDES = (LEFT, RIGHT, THIRD)
_GIVEN_ROLES = ("input", "expected", "query")
"""No step makes these."""
_BUTTONS = {"Overlay the sides": "overlay", "Fit to view": "fit", "Flip the y axis": "flip"}
_CANVAS_COMMANDS = (*_BUTTONS, "Paste a ring", "Copy the picture", "Export the picture…")


class _Caption(ElidedLabel):
    """It always has room for two lines, so that the part which differs is seen and nothing moves."""

    def sizeHint(self) -> QSize:
        return QSize(0, 2 * self.fontMetrics().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics = self.fontMetrics()
        text = metrics.elidedText(self.text(), Qt.TextElideMode.ElideRight, int(1.8 * self.width()))
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap, text)


class CanvasPane(QWidget):
    def __init__(self, session: Session, theme: Theme, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session, self._theme = session, theme
        self.flipped = False
        self.canvases = [Canvas(theme) for _ in _SIDES]
        self.titles, self.captions = [Label() for _ in _SIDES], [_Caption() for _ in _SIDES]
        self.legend, self.chooser, self.link = Legend(theme), Chooser(session), Link(self.canvases, self)
        self._panels = [self._panel(side, actions) for side in _SIDES]
        self._panels[THIRD].hide()
        self._row = row(*((part, 1) for part in self._panels))
        buttons = [CommandButton(actions[name], theme, icon) for name, icon in _BUTTONS.items()]
        self._tools = row((self.legend, 1), self.chooser, row(*buttons, spacing=0))
        self._layout = column((self._row, 1), self._tools, spacing=2)
        self.setLayout(self._layout)

        self._subject: tuple[object, ...] = ()
        self._input: object = None
        self._grabbed = self._by_hand = self._stepping = False
        self._blank = Debouncer(self, self._refresh, _BLANK_AFTER_MS)
        self._painted = Debouncer(self, session.pictures.confirm_shown, _PAINTED_AFTER_MS)
        session.pictures.prepare = batches_of
        self.legend.toggled.connect(self._hide_layers)
        session.selection.changed.connect(self._note_edit)
        session.selection.input_changed.connect(self._note_edit)
        session.own.changed.connect(self._show_all_after_an_edit)
        session.pictures.changed.connect(self._pictures_changed)
        session.pictures.picked_changed.connect(self._light)
        session.jobs.changed.connect(self._caption)
        session.stepper.changed.connect(self._arrange)
        session.selection.view_changed.connect(self._follow_view)
        theme.changed.connect(self._refresh)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._blank.isActive():  # The last pictures are not worth painting at another size.
            self._blank.act_now()

    def flip(self) -> None:
        self.flipped = not self.flipped
        self._refresh()

    def sheet(self) -> Sheet:
        """What is on show, laid out for a file or the clipboard."""
        panels = [
            Panel(canvas.picture, f"{title.text()} · {caption.text()}", canvas.ink, canvas.box.yInverted())
            for canvas, title, caption in zip(self.canvases, self.titles, self.captions, strict=True)
            if canvas.picture
        ]
        return Sheet(panels, self._theme, self.legend.hidden, self.link.chosen_extent())

    def _panel(self, side: int, actions: Mapping[str, QAction]) -> QWidget:
        canvas = self.canvases[side]
        canvas.setAccessibleName(("Left", "Right", "Third")[side] + " picture")
        canvas.clicked.connect(partial(self._pick, side))
        canvas.addActions([actions[name] for name in _CANVAS_COMMANDS])
        Editing(self._session, canvas, side, self._hold_view)
        heading = row(self.titles[side], (self.captions[side], 1))
        return panel(column(heading, (canvas, 1), spacing=2))

    def _pictures_changed(self) -> None:
        # The next pictures are usually a few frames away, and blanking in between would flicker.
        if any(self._session.pictures.drawn):
            self._blank.stop()
            self._refresh()
            self._painted.request()
        else:
            self._blank.request()

    def _follow_view(self) -> None:
        """The new view's first frame is painted before a recording takes the processor."""
        self._arrange()
        if any(self._session.pictures.drawn):
            self._session.jobs.pictures_first.take()
            self._painted.postpone()

    def _arrange(self) -> None:
        pictures = self._session.pictures
        overlaid = pictures.overlaying and (pictures.overlay is not None or not any(pictures.drawn))
        self.canvases[RIGHT].setVisible(not overlaid)
        self._panels[RIGHT].setVisible(not overlaid)
        self._panels[THIRD].setVisible(len(pictures.drawn) > THIRD)
        self._row.setStretch(LEFT, 3 if overlaid else 1)
        in_step = self._session.selection.view == STEP
        self.chooser.setVisible(not in_step)
        self.legend.set_upright(in_step)
        down, across = QBoxLayout.Direction.TopToBottom, QBoxLayout.Direction.LeftToRight
        self._layout.setDirection(across if in_step else down)
        self._tools.setDirection(down if in_step else across)

    def _refresh(self) -> None:
        selection, pictures = self._session.selection, self._session.pictures
        if not selection.case:
            return
        self._arrange()
        if not pictures.scene:
            self.chooser.forget_guess()
        colours = [version_colour(selection.case, name) for name in selection.sides]
        shown = [pictures.overlay, None, *pictures.drawn[THIRD:]] if pictures.overlay else pictures.drawn
        for side, canvas in enumerate(self.canvases):
            if side >= len(shown):
                canvas.show_picture(None, "ink")
                continue
            is_bare = not pictures.overlay and self._has_nothing_to_draw(selection.sides[side])
            canvas.show_picture(picture := None if is_bare else shown[side], colours[side], colours[RIGHT])
            if picture:
                canvas.box.invertY(picture.y_down != self.flipped)
            self.titles[side].setText(shorten(selection.versions[side].title, 24))
            self.titles[side].setFont(self._theme.font(bold=True))
            self.titles[side].set_colour(self._theme.colour(colours[side]))
        self._caption()
        self._light()
        self.legend.describe(self.canvases, steady=self._session.stepper.active or self._session.own.editing)
        # The legend may have grown, and the view is fitted to the room that is left.
        QApplication.sendPostedEvents(self, QEvent.Type.LayoutRequest)
        self._frame()
        self._show_all_after_an_edit()

    def _hold_view(self) -> None:
        self._grabbed = True
        self.link.hold()

    def _show_all_after_an_edit(self) -> None:
        if not self._session.own.editing:
            self.link.let_go_if_outgrown()

    def _note_edit(self) -> None:
        self._by_hand, self._grabbed = self._grabbed or (self._by_hand and self._dragging()), False

    def _dragging(self) -> bool:
        return self._session.own.editing and QGuiApplication.mouseButtons() != Qt.MouseButton.NoButton

    def _frame(self) -> None:
        """An edit on the canvas must not move the view under the pointer. Any other may need a new one."""
        selection, pictures = self._session.selection, self._session.pictures
        fixture = selection.own.key if selection.own else selection.fixture
        subject, shown = (selection.case, selection.variant, fixture, pictures.scene), pictures.edition
        was_stepping, self._stepping = self._stepping, self._session.stepper.active
        if was_stepping and not self._stepping and not self._by_hand:
            self._input = None  # The view has grown to hold what the steps drew.
        rescened = self._subject[-1:] != subject[-1:]
        if (self._by_hand and not rescened) or (subject, shown) == (self._subject, self._input):
            self.link.refresh()
        elif subject == self._subject:
            self.link.refit()
        else:
            self.link.fit()
        self._subject, self._input = subject, shown

    def _caption(self) -> None:
        selection, pictures = self._session.selection, self._session.pictures
        texts = [self._words(*side) for side in zip(selection.sides, pictures.drawn, strict=False)]
        if pictures.overlay:
            texts[LEFT] += f" · against {selection.versions[RIGHT].title}: {texts[RIGHT]}"
        for label, text in zip(self.captions, texts, strict=False):
            label.setText(text)

    def _has_nothing_to_draw(self, version: str) -> bool:
        """As in a test that is skipped. One that hangs is drawn as far as it was recorded."""
        case, state = self._session.selection.case, self._session.states.of(version)
        if not (case and case.project and state) or self._session.stepper.comparison:
            return False
        return not (state.function or state.outcome.status.costs_the_child) and state.outcome.actual is ABSENT

    def _words(self, version: str, picture: Picture | None) -> str:
        session = self._session
        state, run = session.states.of(version), session.results.run(version)
        outcome = state.outcome if state else session.states.outcome(version)
        failure = outcome.failure if outcome else run.failure
        said = [failure.summary] if failure and not session.stepper.comparison else []
        if outcome and self._has_nothing_to_draw(version):
            is_skipped = outcome.status is Status.SKIPPED
            return " · ".join(said) or (
                "skipped" if is_skipped else "this test calls no function of the project"
            )
        case = session.selection.case
        if case and case.project and state and state.function and not session.stepper.comparison:
            said.insert(0, state.function)
        if not picture or (state and not state.snapshot.final):
            busy = "waiting…" if run.finished and session.selection.fixture is None else "running…"
            return " · ".join(said) or (busy if session.jobs.busy() else "not run")
        return " · ".join(filter(None, (*said, picture.caption, *picture.notes)))

    def _pick(self, side: int, hit: Hit | None) -> None:
        if not any(self._session.pictures.drawn):
            return  # What was clicked is the last fixture's picture, about to be replaced.
        again = hit is not None and hit.shape.key == self._session.pictures.picked
        self._session.pictures.pick(hit.shape.key if hit else None)
        if not hit or hit.shape.value is ABSENT or side == THIRD or hit.shape.role in _GIVEN_ROLES:
            return
        if hit.shape.lights and not again:
            return  # Going back in time at once would take away what it lights.
        value = hit.shape.value
        if hit.shape.form is Form.LOOP and hit.vertex is not None and isinstance(value, Node):
            value = value.get(hit.vertex)
        self._session.seeking.to_maker(RIGHT if hit.shape.layer.tone is Tone.OTHER_VERSION else side, value)

    def _light(self) -> None:
        pictures = self._session.pictures
        for side, canvas in enumerate(self.canvases):
            canvas.light(pictures.picked, set().union(*pictures.lit[side : side + 1]))

    def _hide_layers(self) -> None:
        for canvas in self.canvases:
            canvas.hide_layers(self.legend.hidden)
