"""What goes into the reading of a value, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from fmdesk.geometry.figures import (
    Extent,
    Layout,
)
from fmdesk.geometry.paths import Path, follow
from fmdesk.geometry.schema import EACH
from fmdesk.geometry.usage import Usage
from fmdesk.values.nodes import ABSENT, Node, Value

ENOUGH = 2.0


class Reading(NamedTuple):
    pattern: Path
    """Of its rows, or for a path or a ring, of the lists of them."""
    layout: Layout
    why: str
    label: Path = ()
    """The pattern of the id, where that is outside the row."""
    table: Path = ()
    """Where the vertices are, if the rows are only their positions."""
    ends: Path = ()
    """Which fields of such a row are positions, if not all."""
    base: int = 0
    """The position of the table's first vertex."""
    by: Path = ()
    """Where a vertex has its id, if the rows hold ids."""

    def vertex_keys(self, table: Value, row: Node) -> list[Value]:
        """The keys, in the table, of the vertices of one row."""
        given = list(map(row.get, self.ends)) or row.items
        if self.by and isinstance(table, Node):
            keys = {follow(vertex, self.by): key for key, vertex in table.entries()}
            return [keys.get(ident, ABSENT) for ident in given]
        return [key - self.base if type(key) is int else key for key in given]


@dataclass(frozen=True)
class Clues:
    said: str = ""
    """What the contract says of these values."""
    usage: Usage = field(default_factory=Usage)
    inherited: Mapping[Path, str] = field(default_factory=dict)
    """Names for a result's numbers, after the inputs that they were made from."""
    is_result: bool = False
    geometric: bool = False
    """Whether the case is known to be about geometry."""
    enough: float = ENOUGH
    one_by_one: frozenset[str] = frozenset()
    chain: str = ""
    """What a list of points is, failing other evidence."""
    topic: str = ""
    """The case's title and category."""
    is_spatial: bool = True
    """Whether anything in the contract sounds like geometry."""


def slots_of(reading: Reading) -> dict[Path, str]:
    """What each of its numbers is, by a name that says so."""
    layout = reading.layout
    row = (*reading.pattern, EACH) if layout.is_chain else reading.pattern
    found = {(*row, *layout.radius): "r"} if layout.radius else {}
    for name, axis, size in (("x", layout.x, "w"), ("y", layout.y, "h")):
        found[(*row, *axis.first)] = name
        if axis.extent is not Extent.POINT:
            seconds = {Extent.ENDS: name, Extent.CENTRE_HALF: "half"}
            found[(*row, *axis.second)] = seconds.get(
                axis.extent, size if layout.x[2] != layout.y[2] else "size"
            )
    return found
