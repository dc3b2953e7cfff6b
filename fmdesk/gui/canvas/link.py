"""Keeps canvases on one pan and zoom. pyqtgraph's own links fight each other when the aspect is locked."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QObject, Qt

from fmdesk.gui.canvas.batch import Floats, bounds
from fmdesk.gui.canvas.canvas import Camera, Canvas
from fmdesk.gui.scheduling import TIME_SLICE

_MARGIN, _DIAGRAM_MARGIN = 24, 8

Extent = tuple[Floats, Floats]


class Link(QObject):
    def __init__(self, canvases: Sequence[Canvas], parent: QObject) -> None:
        super().__init__(parent)
        self._canvases = canvases
        self._camera: Camera | None = None
        """Where the user went. Until they move, the view fits the pictures."""
        self._room: Floats = np.ones(2)
        """The size of the canvas then."""
        self._held: Camera | None = None
        """Where the view was when the user took hold of a shape."""
        self._extent: Extent | None = None
        """It only grows until the next fit, so that the view stays still from one step to the next."""
        self._asked: Extent | None = None
        self._is_resized = False
        for canvas in canvases:
            canvas.moved.connect(self._follow)
            canvas.resized.connect(self._note_resize)
            # A change of layout resizes each canvas several times. They are fitted once, before painting.
            canvas.resized.connect(self._follow_resize, Qt.ConnectionType.QueuedConnection)

    def fit(self, extent: Extent | None = None) -> None:
        self._camera, self._held, self._extent, self._asked = None, None, None, extent
        self.refresh()

    def chosen_extent(self) -> Extent | None:
        """What the user has panned or zoomed to, if they have."""
        if not self._camera:
            return None
        centre, half = np.array(self._camera[:2]), self._room * self._camera.unit / 2
        return centre - half, centre + half

    def hold(self) -> None:
        """Stay here, whatever the pictures do next."""
        self._held = self._held or self._fitting()

    def let_go_if_outgrown(self) -> None:
        """Once an edit is over, what it has put out of view is brought back."""
        drawn = bounds([batch for canvas in self._canvases for batch in canvas.batches])
        if self._held and drawn:
            centre, half = np.array(self._held[:2]), self._canvases[0].room() * self._held.unit / 2
            if (drawn[0] < centre - half).any() or (drawn[1] > centre + half).any():
                self._held = None
                self.refresh()

    def refit(self) -> None:
        """For another input. The user's own zoom is kept while it shows some of the pictures."""
        chosen, drawn = self.chosen_extent(), bounds(self._canvases[0].batches)
        if chosen and drawn and (chosen[0] <= drawn[1]).all() and (drawn[0] <= chosen[1]).all():
            self.refresh()
        else:
            self.fit()

    def _note_resize(self) -> None:
        self._is_resized = True

    def _follow_resize(self) -> None:
        if self._is_resized:
            with TIME_SLICE.working():
                self.refresh()

    def refresh(self) -> None:
        self._is_resized = False
        if camera := self._chosen() or self._held or self._fitting():
            for canvas in self._canvases:
                canvas.look(camera)

    def _chosen(self) -> Camera | None:
        """A smaller canvas, as in the Step view, still shows all that the user chose."""
        if not self._camera:
            return None
        narrowing = max(1.0, float((self._room / self._canvases[0].room()).max()))
        return self._camera._replace(unit=self._camera.unit * narrowing)

    def _follow(self) -> None:
        leader = self.sender()
        if isinstance(leader, Canvas):
            self._camera, self._room = leader.camera(), leader.room()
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
        earlier = self._extent or extent
        self._extent = np.minimum(extent[0], earlier[0]), np.maximum(extent[1], earlier[1])
        low, high = self._asked or self._extent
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
