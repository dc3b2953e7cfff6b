"""What the two views show of a comparison: its folds, its long lines and the matches of a search."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fmdesk.diff.lines import CONTEXT, Comparison, Piece, Span, pieces
from fmdesk.values.text import masked, plural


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


MOST_MATCHES = 2000
_LONGEST_UNFOLDED = 50_000
"""A longer line is slow to lay out, so it opens only when it is clicked."""
_MOST_ROWS = 500
"""Of a project's file. Thousands are slow to lay out too, so the rest are folded until they are needed."""


class Match(NamedTuple):
    row: int
    side: int
    start: int
    end: int


class FoldedDiff:
    def __init__(self, left: str, right: str, of_project: bool = False) -> None:
        self.comparison = Comparison(left, right, of_project=of_project)
        self.opened: set[int] = set()
        self._of_project, self.marks_words = of_project, True
        self.always_folds = False
        """Even if nothing is changed, as in a project's file of which a test runs only a part."""
        self.filling: set[int] = set()
        """Unchanged rows that are on show only because there is room for them."""
        self.spelled_out: set[int] = set()
        self.matches: list[Match] = []
        self.match = 0

    def open_lines(self, side: int, lines: range) -> None:
        row_of = self.comparison.row_of[side]
        self.opened |= {row_of[line] for line in lines if line in row_of}

    def open_change(self, change: range) -> bool:
        """Gives whether the rows must be shown anew, as they must if it may have been past the most rows."""
        if len(self.comparison.rows) <= _MOST_ROWS or change.start in self.opened:
            return False
        self.opened.update(range(change.start - CONTEXT, change[:_MOST_ROWS].stop + CONTEXT))
        return True

    def open_short_folds(self) -> None:
        """Such as the blank lines between two functions. Folding them would save a line at most."""
        folds = (
            item for item in self.comparison.shown(self.opened, self.always_folds) if isinstance(item, range)
        )
        self.opened.update(*(fold for fold in folds if len(fold) <= 2))

    def fill(self, letters: int, lines: int) -> None:
        """Unfold as much as fits in a pane of that size, the changed functions first."""
        comparison, self.filling = self.comparison, set()

        def height(index: int) -> int:
            rows = (self._row(index, side, folded=True) for side in (0, 1))
            return max(_wrapped(sum(len(text) for _, text in row.parts()), letters) for row in rows)

        items = comparison.shown(self.opened)
        if len(items) >= lines:
            return
        room = lines - sum(height(item) if isinstance(item, int) else 1 for item in items)
        changed = [index for change in comparison.changes for index in change]
        functions = [self._definition(index) for index in changed]
        near = {row for index in changed for row in range(index - lines, index + lines + 1)}
        hidden = [index for item in items if isinstance(item, range) for index in item if index in near]
        hidden.sort(
            key=lambda index: (
                not any(index in function for function in functions),
                min(abs(index - other) for other in changed),
            )
        )
        for index in hidden:
            if room <= 0:
                break
            self.filling.add(index)
            room -= height(index)

    def _definition(self, index: int) -> range:
        """The rows of the top-level statement that a row is in."""
        rows, lines = self.comparison.rows, self.comparison.lines[0]

        def begins_one(at: int) -> bool:
            line = rows[at].left
            return line is not None and lines[line][:1] not in ("", " ", "\t", "#", ")")

        start = next(filter(begins_one, range(index, -1, -1)), 0)
        return range(start, next(filter(begins_one, range(index + 1, len(rows))), len(rows)))

    def search(self, text: str) -> None:
        pattern = re.compile(re.escape(text), re.IGNORECASE)
        matches = (
            Match(index, side, *found.span())
            for index, pair in enumerate(self.comparison.rows if text else ())
            for side in (0, 1)
            if (line := pair.line(side)) is not None
            for found in pattern.finditer(self.comparison.lines[side][line])
        )
        self.matches, self.match = list(itertools.islice(matches, MOST_MATCHES)), 0

    def open_match(self, number: int) -> Match:
        self.match = number
        self.opened.add(self.matches[self.match].row)
        return self.matches[self.match]

    def shown(self, side: int, folded: bool) -> list[ShownRow]:
        items = self.comparison.shown(
            self.opened | self.filling if folded else range(len(self.comparison.rows)), self.always_folds
        )
        return [
            self._fold(item, side) if isinstance(item, range) else self._row(item, side, folded)
            for item in (self._cut_short(items) if folded and self._of_project else items)
        ]

    def _cut_short(self, items: list[int | range]) -> list[int | range]:
        kept = items[:_MOST_ROWS]
        for is_open, rest in itertools.groupby(items[_MOST_ROWS:], self.opened.__contains__):
            group = list(rest)
            ends = [one if isinstance(one, range) else range(one, one + 1) for one in (group[0], group[-1])]
            kept += group if is_open else [range(ends[0].start, ends[1].stop)]
        return kept

    def _fold(self, rows: range, side: int) -> ShownRow:
        lines = [line for index in rows if (line := self.comparison.rows[index].line(side)) is not None]
        text = self.comparison.fold_text(rows, side)
        if self._of_project and any(
            change.start < rows.stop and rows.start < change.stop for change in self.comparison.changes
        ):
            text = f"{plural(len(lines), 'more line')}, with changes"
        return ShownRow(rows, lines, text, [Piece(0, len(text), False)], fold=True)

    def _row(self, index: int, side: int, folded: bool) -> ShownRow:
        pair, rows = self.comparison.rows[index], range(index, index + 1)
        line = pair.line(side)
        if line is None:
            return ShownRow(rows, changed=True)
        text, marks = (
            self.comparison.lines[side][line],
            self.comparison.spans(pair, side) if self.marks_words else [],
        )
        matches = [match[2:] for match in self.matches if match[:2] == (index, side)]
        current = [match[2:] for match in self.matches[self.match :][:1] if match[:2] == (index, side)]
        whole = index in self.spelled_out or (not folded and len(text) <= _LONGEST_UNFOLDED)
        parts = [Piece(0, len(text), False)] if whole else pieces(text, [*marks, *current])
        return ShownRow(rows, [line], text, parts, changed=pair.changed, marks=marks, matches=matches)


def _wrapped(length: int, letters: int) -> int:
    """About how many lines a text takes."""
    return max(1, math.ceil(length / letters))
