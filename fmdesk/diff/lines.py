"""Compares two sources: which lines match, what changed within a line, and what is folded away."""

import bisect
import difflib
import itertools
import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import NamedTuple

from fmdesk.model.case import Version
from fmdesk.values.text import plural

_MOST_COMPARISONS = 4_000_000


class Chunk(NamedTuple):
    equal: bool
    left: range
    right: range


def chunks(
    left: Sequence[Hashable], right: Sequence[Hashable], budget: int = _MOST_COMPARISONS
) -> list[Chunk]:
    """Stretches that cover both sequences, in order.

    Past the budget they are cut at items that each has once. Where there are none, the middle is one change.
    """
    shortest = min(len(left), len(right))
    head = next((i for i in range(shortest) if left[i] != right[i]), shortest)
    tail = next((i for i in range(shortest - head) if left[-1 - i] != right[-1 - i]), shortest - head)
    left_end, right_end = len(left) - tail, len(right) - tail
    found = [Chunk(True, range(head), range(head))]
    if (left_end - head) * (right_end - head) > budget:
        found += _between_anchors(
            left, right, Chunk(False, range(head, left_end), range(head, right_end)), budget
        )
    else:
        # The junk heuristic marks hundreds of items for one change in repetitive data.
        matcher = difflib.SequenceMatcher(None, left[head:left_end], right[head:right_end], autojunk=False)
        for tag, i1, i2, j1, j2 in matcher.get_opcodes():
            found.append(Chunk(tag == "equal", range(head + i1, head + i2), range(head + j1, head + j2)))
    found.append(Chunk(True, range(left_end, len(left)), range(right_end, len(right))))
    return [chunk for chunk in found if chunk.left or chunk.right]


def _between_anchors(
    left: Sequence[Hashable], right: Sequence[Hashable], middle: Chunk, budget: int
) -> list[Chunk]:
    """As a patience diff does. The gaps share the budget by their lengths."""
    anchors = _anchors(left, right, middle) if budget > 0 else []
    if not anchors:
        return [middle]
    found: list[Chunk] = []

    def add(equal: bool, ours: range, theirs: range) -> None:
        if found and found[-1].equal == equal:
            last = found.pop()
            ours, theirs = range(last.left.start, ours.stop), range(last.right.start, theirs.stop)
        found.append(Chunk(equal, ours, theirs))

    i, j = middle.left.start, middle.right.start
    for end, other_end in (*anchors, (middle.left.stop, middle.right.stop)):
        share = budget // 2 * (end - i) // len(middle.left)
        for equal, ours, theirs in chunks(left[i:end], right[j:other_end], share):
            add(equal, range(i + ours.start, i + ours.stop), range(j + theirs.start, j + theirs.stop))
        if end < middle.left.stop:
            add(True, range(end, end + 1), range(other_end, other_end + 1))
        i, j = end + 1, other_end + 1
    return found


def _anchors(left: Sequence[Hashable], right: Sequence[Hashable], middle: Chunk) -> list[tuple[int, int]]:
    """The longest run of items that stand once on each side, and in the same order."""
    counts = Counter(left[i] for i in middle.left), Counter(right[j] for j in middle.right)
    places = {right[j]: j for j in middle.right if counts[0][right[j]] == counts[1][right[j]] == 1}
    ends: list[tuple[int, int]] = []
    before: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in ((i, places[left[i]]) for i in middle.left if left[i] in places):
        length = bisect.bisect_left(ends, pair[1], key=lambda one: one[1])
        before[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    run = ends[-1:]
    while run and (earlier := before[run[-1]]):
        run.append(earlier)
    return run[::-1]


Span = tuple[int, int]

_TOKEN = re.compile(r"\w+|\s+|[<>=!]=|.", re.DOTALL)
_BUDGET = 100_000


def changed_spans(left: str, right: str) -> tuple[list[Span], list[Span]]:
    """Character ranges on each side. An empty one shows where the other side inserts."""
    sides = _TOKEN.findall(left), _TOKEN.findall(right)
    changes = _changes(*sides)
    return _spans(sides[0], [change[0] for change in changes]), _spans(
        sides[1], [change[1] for change in changes]
    )


def likeness(left: str, right: str) -> float:
    """From 0 to 1, by the tokens that two lines share."""
    first, second = (set(_TOKEN.findall(line[:400].strip())) - {" "} for line in (left, right))
    return len(first & second) / (len(first | second) or 1)


def _changes(left: Sequence[str], right: Sequence[str]) -> list[tuple[range, range]]:
    changes = [(chunk.left, chunk.right) for chunk in chunks(left, right, _BUDGET) if not chunk.equal]
    if len(left) == len(right) and sum(len(ours) * len(theirs) for ours, theirs in changes) > _BUDGET:
        # Too long to match, but scattered edits to a line of data leave its tokens in step.
        return [(range(i, i + 1),) * 2 for i in range(len(left)) if left[i] != right[i]]
    return changes


def _spans(tokens: Sequence[str], changed: list[range]) -> list[Span]:
    offsets = [0, *itertools.accumulate(map(len, tokens))]
    spans: list[Span] = []
    for stretch in changed:
        start, end = offsets[stretch.start], offsets[stretch.stop]
        if spans and start - spans[-1][1] <= 1 and tokens[stretch.start - 1].isspace():
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


_MOST_PAIRINGS = 2500


class Row(NamedTuple):
    """A line of each source, counted from 0. None leaves a gap opposite an added line."""

    left: int | None
    right: int | None
    changed: bool

    def line(self, side: int) -> int | None:
        return self.right if side else self.left


def source_lines(source: str) -> list[str]:
    """Split as Python counts lines, which is not at form feeds or U+2028."""
    return source.removesuffix("\n").split("\n")


def aligned_rows(left: list[str], right: list[str]) -> list[Row]:
    rows: list[Row] = []
    for chunk in chunks(left, right):
        if chunk.equal:
            rows += (Row(i, j, False) for i, j in zip(chunk.left, chunk.right, strict=True))
        else:
            rows += _changed_rows(left, right, chunk)
    return rows


def unified_diff(left: str, right: str, left_name: str, right_name: str) -> str:
    lines = difflib.unified_diff(source_lines(left), source_lines(right), left_name, right_name, lineterm="")
    return "".join(line + "\n" for line in lines)


def changed_lines(version: Version, other: Version) -> dict[str, list[int]]:
    """Of a project's version, by file and from 1. Where the other adds lines, it is the line before them."""
    found: dict[str, list[int]] = {}
    for name, _ in version.changed_files(other):
        ours, theirs = (source_lines(one.files.get(name, "")) for one in (version, other))
        changes = (chunk.left for chunk in chunks(ours, theirs) if not chunk.equal)
        found[name] = [index + 1 for lines in changes for index in lines or [lines.start - 1]]
    return found


def version_diff(left: Version, right: Version, left_name: str, right_name: str) -> str:
    """The names are for two scripts. A project's files have their own, as git writes them."""
    if not left.of_project:
        return unified_diff(left.source, right.source, left_name, right_name)
    lines: list[str] = []
    for name, _ in left.changed_files(right):
        texts = [re.findall(r".*\n|.+", one.files.get(name, "")) for one in (left, right)]
        old, new = (
            f"{x}/{name}" if name in one.files else "/dev/null" for x, one in (("a", left), ("b", right))
        )
        if left.tree.is_binary(name) or right.tree.is_binary(name):
            lines.append(f"Binary files {old} and {new} differ\n")
        else:
            lines += difflib.unified_diff(texts[0], texts[1], old, new)
    return "".join(line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _changed_rows(left: list[str], right: list[str], chunk: Chunk) -> Iterator[Row]:
    """Put the most alike lines opposite each other, so that an added comment does not shift them."""
    ours, theirs = chunk.left, chunk.right
    if 1 < len(ours) * len(theirs) <= _MOST_PAIRINGS:
        score, i, j = max((_pairing(left[i], right[j]), -i, -j) for i in ours for j in theirs)
        if score > 0:
            i, j = -i, -j
            yield from _changed_rows(left, right, Chunk(False, range(ours.start, i), range(theirs.start, j)))
            yield Row(i, j, True)
            yield from _changed_rows(
                left, right, Chunk(False, range(i + 1, ours.stop), range(j + 1, theirs.stop))
            )
            return
    yield from (Row(i, j, True) for i, j in itertools.zip_longest(ours, theirs))


def _pairing(left: str, right: str) -> float:
    is_code = [line.strip()[:1] not in ("", "#") for line in (left, right)]
    return likeness(left, right) + 0.01 * all(is_code) if is_code[0] == is_code[1] else 0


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
    def __init__(self, left: str | None, right: str | None, *, of_project: bool = False) -> None:
        """None stands for a file that one side lacks."""
        ours, theirs = ([] if text is None else source_lines(text) for text in (left, right))
        self.lines, self._of_project = (ours, theirs), of_project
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
        harness = not self._of_project and any(line.startswith("def check(") for line in lines)
        return plural(len(rows), "unchanged line") + (", with the fixtures and harness" if harness else "")

    def shown(self, opened: Collection[int], always_folds: bool = False) -> list[int | range]:
        """Each row on show, and a range for each stretch that is folded away.

        Sources that are the same are shown whole, unless it `always_folds`.
        """
        folds = always_folds or bool(self.changes)
        hidden = [folds and index not in opened for index in range(len(self.rows))]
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
