"""Keeps canvases on one pan and zoom. pyqtgraph's own links fight each other when the aspect is locked."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QObject

from fmdesk.gui.canvas.batch import bounds
from fmdesk.gui.canvas.canvas import Camera, Canvas

_MARGIN, _DIAGRAM_MARGIN = 24, 8


class Link(QObject):
    def __init__(self, canvases: Sequence[Canvas], parent: QObject) -> None:
        super().__init__(parent)
        self._canvases = canvases
        self._camera: Camera | None = None
        """Where the user went. Until they move, the view fits the pictures."""
        for canvas in canvases:
            canvas.moved.connect(self._follow)
            canvas.resized.connect(self.refresh)

    def fit(self) -> None:
        self._camera = None
        self.refresh()

    def hold(self) -> None:
        """Stay here, whatever the pictures do next."""
        self._camera = self._camera or self._fitting()

    def refresh(self) -> None:
        if camera := self._camera or self._fitting():
            for canvas in self._canvases:
                canvas.look(camera)

    def _follow(self) -> None:
        leader = self.sender()
        if isinstance(leader, Canvas):
            self._camera = leader.camera()
            for canvas in self._canvases:
                if canvas is not leader:
                    canvas.look(self._camera)

    def _fitting(self) -> Camera | None:
        drawn = [
            canvas for canvas in self._canvases if canvas.picture and canvas.isVisibleTo(canvas.window())
        ]
        extent = bounds([batch for canvas in drawn for batch in canvas.batches])
        if extent is None:
            return None
        low, high = extent
        margin = (
            _MARGIN if any(canvas.picture and canvas.picture.axes for canvas in drawn) else _DIAGRAM_MARGIN
        )
        room = np.maximum(np.min([canvas.room() for canvas in drawn], axis=0) - 2 * margin, 10)
        unit = float(((high - low) / room).max()) or 0.02
        centre = (low + high) / 2
        # A pixel must stay well above the precision of the coordinates.
        return Camera(
            float(centre[0]), float(centre[1]), max(unit, float(np.abs(centre).max()) * 1e-13, 1e-100)
        )
