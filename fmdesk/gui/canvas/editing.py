"""Dragging, adding, deleting and toggling on a canvas. Each gives the session a new input."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QGuiApplication, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QMenu

from fmdesk.geometry.numbers import real
from fmdesk.gui.canvas.canvas import Canvas
from fmdesk.gui.canvas.picking import REACH, Hit
from fmdesk.model.outcome import Call
from fmdesk.model.shape import Corner, Form, Handle
from fmdesk.session.session import Session

_DRAG_STARTS = 4


class _Grab(NamedTuple):
    handle: Handle
    grip: int | Corner | None
    call: Call
    start: QPointF
    hit: Hit


class Editing(QObject):
    def __init__(self, session: Session, canvas: Canvas, side: int, hold_view: Callable[[], None]) -> None:
        super().__init__(canvas)
        self._session, self._canvas, self._side, self._hold_view = session, canvas, side, hold_view
        self._grab: _Grab | None = None
        self._dragging = False
        self._last: object = None
        self._pointer = QPointF()
        canvas.viewport().installEventFilter(self)
        canvas.installEventFilter(self)
        session.selection.changed.connect(self._let_go)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            deletes = event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
            return deletes and not self._grab and self._apply(self._removal(self._pointer))
        if watched is self._canvas:
            return False
        if isinstance(event, QContextMenuEvent):
            self._menu(event)
            return True
        if not isinstance(event, QMouseEvent):
            return False
        self._pointer = event.position()
        if event.type() == QEvent.Type.MouseMove:
            return self._move(event)
        if event.button() != Qt.MouseButton.LeftButton:
            return False
        return self._release(event) if event.type() == QEvent.Type.MouseButtonRelease else self._press(event)

    def _let_go(self) -> None:
        """What was grabbed belongs to one fixture, and must not be dragged into the next."""
        if not self._session.own.editing:
            self._grab = None

    def _press(self, event: QMouseEvent) -> bool:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            return self._apply(self._addition(event.position()))
        self._grab, self._dragging, self._last = self._grab_at(event.position()), False, (0, 0)
        return self._grab is not None

    def _move(self, event: QMouseEvent) -> bool:
        grab = self._grab
        if not grab:
            if not event.buttons():
                self._show_cursor(self._grab_at(event.position()))
            return False
        travelled = event.position() - grab.start
        if grab.handle.draggable and (self._dragging or travelled.manhattanLength() >= _DRAG_STARTS):
            self._dragging = True
            scale = self._canvas.view().scale
            shift = self._rounded(travelled.x() / scale[0]), self._rounded(travelled.y() / scale[1])
            edited = grab.handle.moved(grab.call, grab.grip, *shift) if shift != self._last else None
            self._last = shift
            if edited is not None:
                self._hold_view()
                self._session.own.edit(edited, finished=False)
        return True

    def _release(self, event: QMouseEvent) -> bool:
        grab, self._grab = self._grab, None
        if grab and self._dragging:
            self._session.own.finish()
        elif grab and (event.position() - grab.start).manhattanLength() <= 2 * REACH:
            self._click(grab)
        return grab is not None

    def _click(self, grab: _Grab) -> None:
        if not self._apply(partial(grab.handle.toggled, grab.call)):
            self._canvas.clicked.emit(next(iter(self._canvas.hits_at(grab.start)), None))

    def _grab_at(self, position: QPointF) -> _Grab | None:
        call = self._call()
        for hit in self._canvas.hits_at(position) if call is not None else ():
            handle, shape = hit.shape.handle, hit.shape
            if handle and call is not None and (shape.form is not Form.LOOP or hit.vertex is not None):
                return _Grab(handle, self._grip(hit, position), call, position, hit)
        return None

    def _grip(self, hit: Hit, position: QPointF) -> int | Corner | None:
        """A corner resizes its box. One too small to tell corners apart moves, unless Shift is held."""
        if hit.shape.form not in (Form.BOX, Form.OVAL):
            return hit.vertex
        ends = self._canvas.view().pixels(np.array([[real(x), real(y)] for x, y in hit.shape.points]))
        distances = np.abs(ends - [position.x(), position.y()])
        forced = bool(QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier)
        roomy = np.abs(ends[1] - ends[0]).max() > 2.5 * REACH
        at_corner = distances.min(axis=0).max() <= REACH - 1
        if hit.shape.form is Form.OVAL:  # All of its rim is a corner.
            from_centre = np.hypot(*(ends.mean(axis=0) - [position.x(), position.y()]))
            at_corner = abs(from_centre - abs(ends[1, 0] - ends[0, 0]) / 2) <= REACH / 2
        if forced or (roomy and at_corner):
            return int(distances[1, 0] <= distances[0, 0]), int(distances[1, 1] <= distances[0, 1])
        return None

    def _show_cursor(self, grab: _Grab | None) -> None:
        shapes = Qt.CursorShape
        if not grab:
            shape = shapes.ArrowCursor
        elif not grab.handle.draggable:
            shape = shapes.PointingHandCursor
        else:
            shape = shapes.CrossCursor if isinstance(grab.grip, tuple) else shapes.SizeAllCursor
        self._canvas.viewport().setCursor(shape)

    def _call(self) -> Call | None:
        """The input in the picture, if that is still the selected fixture's. A test's cannot be edited."""
        pictures, case = self._session.pictures, self._session.selection.case
        if case and case.project:
            return None
        return pictures.calls[self._side] if any(pictures.drawn[self._side : self._side + 1]) else None

    def _addition(self, position: QPointF) -> Callable[[], Call | None] | None:
        """Through the shape under the pointer, or else any that can take one more."""
        call, view = self._call(), self._canvas.view()
        near = [hit.shape.handle for hit in self._canvas.hits_at(position)]
        every = [shape.handle for batch in self._canvas.batches for shape in batch.shapes[:1]]
        x, y = (self._rounded(number) for number in ([position.x(), position.y()] - view.shift) / view.scale)
        if call is None or not any(every):
            return None
        return lambda: next(
            filter(None, (handle.added(call, x, y) for handle in (*near, *every) if handle)), None
        )

    def _removal(self, position: QPointF) -> Callable[[], Call | None] | None:
        grab = self._grab_at(position)
        return partial(grab.handle.removed, grab.call, grab.hit.vertex) if grab else None

    def _apply(self, edit: Callable[[], Call | None] | None) -> bool:
        edited = edit() if edit else None
        if edited is not None:
            self._hold_view()
            self._session.own.edit(edited)
        return edited is not None

    def _rounded(self, length: float) -> float:
        """To the fewest digits that still tell one pixel from the next."""
        return round(float(length), -math.floor(math.log10(self._canvas.camera().unit)))

    def _menu(self, event: QContextMenuEvent) -> None:
        menu, position = QMenu(self._canvas), QPointF(event.pos())
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        edits = {
            "Add one here\tCtrl+click": self._addition(position),
            "Delete this\tDel": self._removal(position),
        }
        for text, edit in edits.items():
            menu.addAction(text, partial(self._apply, edit)).setEnabled(bool(edit and edit() is not None))
        menu.addSeparator()
        menu.addActions(self._canvas.actions())
        menu.popup(event.globalPos())
