"""Both sides' variables and the watches as one table, with each value cut to show what matters in it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from fmdesk.diff.values import contrast
from fmdesk.model.cancellation import checkpoint
from fmdesk.session.variables import VariableRow, Variables
from fmdesk.trace.recording import Recording
from fmdesk.trace.watch import Watch
from fmdesk.values.nodes import ABSENT
from fmdesk.values.text import shorten, value_text

Path = tuple[str, ...]
"""The keys of a row and of those above it."""
Pair = tuple[VariableRow | None, VariableRow | None]


@dataclass(frozen=True)
class PairedRow:
    path: Path
    sides: Pair
    """None for a side that has no such variable or element."""
    texts: tuple[str, str]
    children: "Sequence[PairedRow] | None"
    """None unless it is open."""
    watch: Watch | None = None

    @property
    def either(self) -> VariableRow:
        return next(filter(None, self.sides))

    @property
    def differs(self) -> bool:
        return any(row and row.differs for row in self.sides)

    @property
    def can_open(self) -> bool:
        return any(row and row.children for row in self.sides)


def paired_rows(
    recordings: Sequence[Recording],
    steps: Sequence[int],
    watches: Sequence[Watch],
    opened: Mapping[Path, bool],
    letters: int,
) -> list[PairedRow]:
    """The watches, and then the calls from the innermost out. A value's text is at most `letters` long."""
    left, right = (
        Variables(recordings[side], steps[side], recordings[1 - side], steps[1 - side]) for side in (0, 1)
    )

    def table(pairs: list[Pair], above: Path) -> list[PairedRow]:
        checkpoint()
        rows = []
        for pair in pairs:
            present = list(filter(None, pair))
            # The running call stays open or shut from step to step, whichever call that is.
            running = any(row.opened for row in present)
            path = (*above, "running" if running else present[0].key)
            children = None
            if opened.get(path, running):
                inside = [row.children() if row and row.children else [] for row in pair]
                children = table(_paired(*inside), path)
            rows.append(PairedRow(path, pair, _texts(pair, letters), children))
        return rows

    frames = sorted(_paired(left.rows(), right.rows()), key=lambda pair: -next(filter(None, pair)).depth)
    rows = table(frames, ())
    watched = table([(left.watched(watch), right.watched(watch)) for watch in watches], ())
    return [*(replace(row, watch=watch) for row, watch in zip(watched, watches, strict=True)), *rows]


def _paired(left: Sequence[VariableRow], right: Sequence[VariableRow]) -> list[Pair]:
    """By key, in the left side's order. Two long keys of one dict can be cut to the same text."""

    def numbered(rows: Sequence[VariableRow]) -> dict[tuple[str, int], VariableRow]:
        seen, found = Counter[str](), {}
        for row in rows:
            seen[row.key] += 1
            found[row.key, seen[row.key]] = row
        return found

    ours, theirs = numbered(left), numbered(right)
    keys = sorted(ours | theirs, key=lambda key: (ours.get(key) or theirs[key]).is_the_rest)
    return [(ours.get(key), theirs.get(key)) for key in keys]


def _texts(pair: Pair, letters: int) -> tuple[str, str]:
    left, right = pair
    ours, theirs = (f"is {shorten(row.alias, letters // 3)}: " if row and row.alias else "" for row in pair)
    letters -= max(len(ours), len(theirs))
    texts = _text(left, letters), _text(right, letters)
    if left and right and (left.differs or right.differs) and not (left.text or right.text):
        texts = contrast(left.value, right.value, letters)
    return ours + texts[0], theirs + texts[1]


def _text(row: VariableRow | None, letters: int) -> str:
    if row is None or row.text or row.value is ABSENT:
        return row.text if row else ""
    if row.changed and row.earlier is not ABSENT:
        return contrast(row.value, row.earlier, letters)[0]
    return value_text(row.value, letters)
