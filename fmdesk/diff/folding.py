"""Which rows of a comparison, and which parts of a long line, are on show."""

import itertools
from collections.abc import Collection, Sequence
from typing import NamedTuple

from fmdesk.diff.inline import Span, changed_spans
from fmdesk.diff.lines import Row, aligned_rows, source_lines
from fmdesk.values.text import plural

CONTEXT = 3
LONG_LINE = 200
_SHORTEST_FOLD = 2
_HEAD, _MARGIN = 60, 24


class Piece(NamedTuple):
    """A stretch of one line."""

    start: int
    end: int
    hidden: bool


class Comparison:
    def __init__(self, left: str, right: str) -> None:
        self.lines = source_lines(left), source_lines(right)
        self.rows = aligned_rows(*self.lines)
        self.row_of = [
            {line: index for index, row in enumerate(self.rows) if (line := row.line(side)) is not None}
            for side in (0, 1)
        ]
        self.changes = _stretches([row.changed for row in self.rows])
        self._spans: dict[Row, tuple[list[Span], list[Span]]] = {}

    def spans(self, row: Row, side: int) -> list[Span]:
        if not row.changed or row.left is None or row.right is None:
            return []
        if row not in self._spans:
            self._spans[row] = changed_spans(self.lines[0][row.left], self.lines[1][row.right])
        return self._spans[row][side]

    def fold_text(self, rows: range, side: int) -> str:
        lines = (
            self.lines[side][line] for index in rows if (line := self.rows[index].line(side)) is not None
        )
        harness = any(line.startswith("def check(") for line in lines)
        return plural(len(rows), "unchanged line") + (", with the fixtures and harness" if harness else "")

    def shown(self, opened: Collection[int]) -> list[int | range]:
        """Each row on show, and a range for each stretch that is folded away."""
        hidden = [bool(self.changes) and index not in opened for index in range(len(self.rows))]
        for change in self.changes:
            for index in range(max(0, change.start - CONTEXT), min(len(hidden), change.stop + CONTEXT)):
                hidden[index] = False
        items: list[int | range] = []
        position = 0
        for fold in _stretches(hidden):
            if len(fold) >= _SHORTEST_FOLD:
                items += [*range(position, fold.start), fold]
                position = fold.stop
        return [*items, *range(position, len(self.rows))]


def pieces(line: str, keep: Sequence[Span]) -> list[Piece]:
    """A long line's head and the parts to keep, with the stretches between them hidden."""
    if len(line) <= LONG_LINE:
        return [Piece(0, len(line), False)]
    found = [Piece(0, _HEAD, False)]
    for start, end in sorted(keep):
        start, end = start - _MARGIN, min(len(line), end + _MARGIN)
        if start - found[-1].end <= _MARGIN:
            found[-1] = Piece(found[-1].start, max(end, found[-1].end), False)
        else:
            found += [Piece(found[-1].end, start, True), Piece(start, end, False)]
    return [*found, Piece(found[-1].end, len(line), True)] if found[-1].end < len(line) else found


def _stretches(flags: Sequence[bool]) -> list[range]:
    found, position = [], 0
    for flag, group in itertools.groupby(flags):
        length = len(list(group))
        if flag:
            found.append(range(position, position + length))
        position += length
    return found
