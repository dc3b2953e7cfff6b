"""What a user can do to the input through a shape."""

from fmdesk.model.outcome import Call

Corner = tuple[int, int]
"""For each axis, which of a box's two points the corner takes its coordinate from."""


class Handle:
    """Each method takes the arguments in the picture, and gives new ones, or None if it cannot."""

    draggable = False

    def moved(self, call: Call, grip: int | Corner | None, dx: float, dy: float) -> Call | None:
        """`grip` is a vertex, a corner, or None for the whole shape."""
        return None

    def added(self, call: Call, x: float, y: float) -> Call | None:
        """With another vertex, or another shape like this one, at that place."""
        return None

    def removed(self, call: Call, vertex: int | None) -> Call | None:
        return None

    def toggled(self, call: Call) -> Call | None:
        return None
