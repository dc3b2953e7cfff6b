"""Pictures, described without Qt."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from functools import cached_property
from typing import Any, Self, TypeVar

from fmdesk.model.outcome import Call
from fmdesk.values.nodes import ABSENT, Number, Value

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


_T = TypeVar("_T")


class Memoized:
    def once(self, work_out: Callable[[Self], _T]) -> _T:
        if work_out not in self._known:
            self._known[work_out] = work_out(self)
        known: _T = self._known[work_out]
        return known

    @cached_property
    def _known(self) -> dict[object, Any]:
        return {}


Point = tuple[Number, Number]
Box = tuple[Number, Number, Number, Number]


class Tone(Enum):
    """A colour by its meaning. The theme picks the colour."""

    VERSION = auto()
    OTHER_VERSION = auto()
    """The right side's, in an overlay."""
    EXPECTED = auto()
    DIFFERS = auto()
    INK = auto()
    MUTED = auto()
    FAINT = auto()
    QUERY = auto()
    FOCUS = auto()
    RED = auto()
    YELLOW = auto()
    GREEN = auto()


class Stroke(Enum):
    NONE = auto()
    SOLID = auto()
    DASHED = auto()
    DOTTED = auto()


class Marker(Enum):
    """A symbol that keeps its size on screen."""

    NONE = auto()
    DOT = auto()
    CIRCLE = auto()
    SQUARE = auto()
    DIAMOND = auto()
    TRIANGLE = auto()
    CROSS = auto()


class Anchor(Enum):
    """Where a shape's label goes."""

    BESIDE = auto()
    """Next to the shape, on whichever side has room."""
    CORNER = auto()
    """A badge inside a box's corner."""
    CENTRE = auto()
    """A badge on the shape's middle."""
    INSIDE = auto()
    """Centred in a box, and shrunk to fit it."""
    LEFT = auto()
    """From a box's left edge, and shrunk to fit it."""


class Form(Enum):
    BOX = auto()
    """Two opposite corners. One with no area is still drawn, as a line or a dot."""
    OVAL = auto()
    PATH = auto()
    LOOP = auto()
    """A path that returns to its start."""
    MARK = auto()
    """A marker at each point."""


class Origin(StrEnum):
    """Where a shape on a plane comes from."""

    INPUT = "input"
    """A figure of the arguments, exactly once and as given."""
    STATE = "state"
    RESULT = "result"
    EXPECTED = "expected"
    MARK = "mark"
    """It points at a difference from the expected result."""
    GUIDE = "guide"


@dataclass(frozen=True)
class Layer:
    """A look that shapes share. Layers with one name are one entry of the legend."""

    name: str
    tone: Tone
    stroke: Stroke = Stroke.SOLID
    width: float = 1
    fill: float = 0
    """Opacity."""
    opacity: float = 1
    marker: Marker = Marker.NONE
    size: float = 7
    anchor: Anchor = Anchor.BESIDE
    text: Tone | None = None
    arrows: bool = False
    """Show a path's direction."""
    numbered: bool = False
    """Number a path's vertices."""
    z: int = 0
    """Higher layers are painted later, and their labels are placed first."""


@dataclass(frozen=True, slots=True, eq=False)
class Shape:
    role: str
    layer: Layer
    form: Form
    points: Sequence[Point]
    """Exactly as the program holds them, even where they cannot be drawn."""
    label: str = ""
    detail: str = ""
    value: Value = ABSENT
    """The program's value that this shape stands for."""
    key: Hashable = None
    """The same for the same thing in another version's picture. None if it is not to be compared."""
    lights: tuple[Hashable, ...] = ()
    """Keys of the shapes that light up when this one is selected."""
    facts: Mapping[str, Any] | None = None
    """Further keys of its JSON."""
    handle: Handle | None = None
    """How to change the input through it."""
    origin: Origin = Origin.GUIDE
    why: str = ""
    """Why its value was read as this figure."""


@dataclass(frozen=True)
class Picture(Memoized):
    scene: str
    shapes: Sequence[Shape] = ()
    caption: str = ""
    banner: str = ""
    """A word across the picture, where there is nothing to draw for the result."""
    notes: Sequence[str] = field(default=())
    y_down: bool = False
    axes: bool = True
    """False for a diagram, whose coordinates are only layout."""


def corners(box: Box) -> tuple[Point, Point]:
    return (box[0], box[1]), (box[2], box[3])
