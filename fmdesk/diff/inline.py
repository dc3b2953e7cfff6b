"""What changed within a line."""

import itertools
import re
from collections.abc import Sequence

from fmdesk.diff.sequences import chunks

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
