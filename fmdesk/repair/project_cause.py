"""Names the place in a project where its fix first matters: the change behind the first difference."""

import re
from typing import NamedTuple

from fmdesk.child.recording.codes import FUNCTION, LINE, PLAIN
from fmdesk.diff.lines import Chunk, source_lines
from fmdesk.model.case import Version
from fmdesk.repair.cause import Cause, cause_at, changes
from fmdesk.trace.align import ONLY_LEFT, ONLY_RIGHT
from fmdesk.trace.comparison import RunComparison
from fmdesk.trace.evaluate import header, statement_at
from fmdesk.trace.recording import Recording

_WORD = re.compile(r"[A-Za-z_]\w*")
_BOUND = re.compile(
    r"\s*(?:(?:async +)?(?:def|class) +(\w+)|(\w+) *(?::[^=]+)?=(?!=)|(?:from .* )?import (.*))"
)


class _Change(NamedTuple):
    file: str
    chunk: Chunk


def project_cause(
    broken: Version, repair: Version, comparison: RunComparison | None, error: str
) -> Cause | None:
    """`error` is what the broken version's test says. It is the only clue if that test never starts."""
    every = [
        _Change(name, chunk)
        for name, _ in broken.changed_files(repair)
        for chunk in changes(broken.files.get(name, ""), repair.files.get(name, ""))
    ]
    if not every:
        return None
    words = set(_WORD.findall(error))
    found = _last_run(comparison, every, words) if comparison else None
    # Otherwise it is outside any function that ran, as a constant or a missing name is.
    found = found or max(every, key=lambda one: _likelihood(one, (broken, repair), words))
    ours, theirs = (source_lines(one.files.get(found.file, "")) for one in (broken, repair))
    return cause_at(ours, theirs, found.chunk, repair, len(every) - 1, found.file)


def _last_run(comparison: RunComparison, every: list[_Change], words: set[str]) -> _Change | None:
    """The last change that either side ran before they first part, or else the first after that.

    The names that the parting statement reads are added to `words`.
    """
    alignment, first = comparison.alignment, comparison.first
    parting = first.position if first else len(alignment)
    known: dict[tuple[int, int], _Change | None] = {}
    last = None
    for position, mover in enumerate(alignment.movers):
        for side in (0, 1):
            if mover != (ONLY_RIGHT, ONLY_LEFT)[side]:
                recording, step = alignment.recordings[side], alignment.steps[side][position]
                if (key := (side, recording.codes[step])) not in known:
                    known[key] = _change_at(recording, step, side, every)
                if known[key] and (position <= parting or not last):
                    last = known[key]
        if last and position >= parting:
            break
    for recording, step in zip(alignment.recordings, first.steps if first else (), strict=False):
        words.update(_WORD.findall(recording.version.line(recording.location(step))))
    return last


def _change_at(recording: Recording, step: int, side: int, every: list[_Change]) -> _Change | None:
    site = recording.site(step)
    if recording.kind(step) != LINE and site.kind != FUNCTION:
        return None
    head = header(statement_at(recording, step)) if site.kind != FUNCTION else None
    is_whole = head is not None and site.kind == PLAIN
    last = site.body_end if is_whole else getattr(head, "end_lineno", site.line)
    for change in every:
        lines = change.chunk.right if side else change.chunk.left
        if change.file == site.file and lines and lines.start < last and site.line <= lines.stop:
            return change
    return None


def _likelihood(change: _Change, versions: tuple[Version, Version], words: set[str]) -> tuple[bool, ...]:
    lines = [
        line
        for version, own in zip(versions, (change.chunk.left, change.chunk.right), strict=True)
        for line in source_lines(version.files.get(change.file, ""))[own.start : own.stop]
    ]
    bound = {
        word
        for found in map(_BOUND.match, lines)
        if found
        for word in _WORD.findall(found[found.lastindex or 0])
    }
    is_import = all(re.match(r"\s*(import |from |$)", line) for line in lines)
    return change.file.endswith(".py"), bool(bound & words), not is_import, bool(bound)
