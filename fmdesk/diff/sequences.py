"""Matches two sequences, with a bound on the work."""

import difflib
from collections.abc import Hashable, Sequence
from typing import NamedTuple

_MOST_COMPARISONS = 4_000_000


class Chunk(NamedTuple):
    equal: bool
    left: range
    right: range


def chunks(
    left: Sequence[Hashable], right: Sequence[Hashable], budget: int = _MOST_COMPARISONS
) -> list[Chunk]:
    """Stretches that cover both sequences, in order. Past the budget, the middle counts as one change."""
    shortest = min(len(left), len(right))
    head = next((i for i in range(shortest) if left[i] != right[i]), shortest)
    tail = next((i for i in range(shortest - head) if left[-1 - i] != right[-1 - i]), shortest - head)
    left_end, right_end = len(left) - tail, len(right) - tail
    found = [Chunk(True, range(head), range(head))]
    if (left_end - head) * (right_end - head) > budget:
        found.append(Chunk(False, range(head, left_end), range(head, right_end)))
    else:
        # The junk heuristic marks hundreds of items for one change in repetitive data.
        matcher = difflib.SequenceMatcher(None, left[head:left_end], right[head:right_end], autojunk=False)
        for tag, i1, i2, j1, j2 in matcher.get_opcodes():
            found.append(Chunk(tag == "equal", range(head + i1, head + i2), range(head + j1, head + j2)))
    found.append(Chunk(True, range(left_end, len(left)), range(right_end, len(right))))
    return [chunk for chunk in found if chunk.left or chunk.right]
