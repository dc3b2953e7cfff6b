"""Two sources as aligned rows."""

import difflib
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from fmdesk.diff.inline import likeness
from fmdesk.diff.sequences import Chunk, chunks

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
