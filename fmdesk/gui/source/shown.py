"""One row of one side as it appears on screen, and the way back from there to the source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fmdesk.diff.lines import Piece, Span
from fmdesk.values.text import masked


def units(text: str) -> int:
    """A length as Qt counts it."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


@dataclass(frozen=True)
class ShownRow:
    rows: range
    """The rows of the comparison that it stands for: several if it is a fold."""
    lines: Sequence[int] = ()
    """The source lines that it stands for, from 0. None for a gap."""
    text: str = ""
    """The source line, or what a fold says."""
    pieces: Sequence[Piece] = ()
    fold: bool = False
    changed: bool = False
    marks: Sequence[Span] = ()
    matches: Sequence[Span] = ()

    @property
    def line(self) -> int | None:
        return self.lines[0] if self.lines and not self.fold else None

    def parts(self) -> Iterator[tuple[Piece, str]]:
        for piece in self.pieces:
            hidden = f" ⋯ {piece.end - piece.start:,} characters ⋯ "
            yield piece, hidden if piece.hidden else masked(self.text[piece.start : piece.end])

    def offset_at(self, position: int) -> tuple[int, bool]:
        """The source offset of a position on screen, which counts UTF-16 units, and whether it is hidden."""
        for piece, text in self.parts():
            encoded = text.encode("utf-16-le", "surrogatepass")
            if 2 * position < len(encoded):
                before = len(encoded[: 2 * position].decode("utf-16-le", "surrogatepass"))
                return (
                    (piece.start if not position else piece.end, True)
                    if piece.hidden
                    else (piece.start + before, False)
                )
            position -= len(encoded) // 2
        return len(self.text), False

    def position_of(self, offset: int) -> int:
        position = 0
        for piece, text in self.parts():
            shown = text if offset >= piece.end or piece.hidden else text[: max(0, offset - piece.start)]
            position += units(shown) if offset > piece.start else 0
        return position
