"""Names the place in a project where its fix first matters.

A commit often tidies as well as mends. So its changes are first undone one at a time, and those that the test
passes without are set aside. Of the rest, the two recordings show which is behind the first difference.
"""

import re
import time
from typing import NamedTuple

from fmdesk.diff.lines import Chunk, source_lines
from fmdesk.formats.text import encode_python
from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.model.outcome import Outcome, Status
from fmdesk.repair.cause import Cause, cause_at, changes
from fmdesk.runner.pool import Context
from fmdesk.runner.project import PytestRun
from fmdesk.trace.align import ONLY_LEFT, ONLY_RIGHT
from fmdesk.trace.comparison import RunComparison
from fmdesk.trace.evaluate import lines_run
from fmdesk.trace.recording import Recording

_WORD = re.compile(r"[A-Za-z_]\w*")
_BOUND = re.compile(
    r"\s*(?:(?:async +)?(?:def|class) +(\w+)|(\w+) *(?::[^=]+)?=(?!=)|(?:from .* )?import (.*))"
)


class Hunk(NamedTuple):
    file: str
    chunk: Chunk


def _changes(broken: Version, repair: Version) -> list[Hunk]:
    return [
        Hunk(name, chunk)
        for name, _ in broken.changed_files(repair)
        for chunk in changes(broken.files.get(name, ""), repair.files.get(name, ""))
    ]


def needed_changes(context: Context, case: Case, repair: Version, test: str, seconds: float) -> list[Hunk]:
    """Those without which the test fails, and any that there was no time to try."""
    broken, deadline = case.version(BROKEN), time.monotonic() + seconds
    every, undone = _changes(broken, repair), list[Hunk]()
    every = [change for change in every if not _is_only_wrapped(change, (broken, repair))] or every

    def try_without(group: list[Hunk]) -> None:
        if len(undone) + len(group) < len(every) and time.monotonic() < deadline:
            trial = _without(broken, repair, [*undone, *group])
            if PytestRun(context, case, trial, [test]).run().outcomes[test].status is Status.PASSED:
                undone.extend(group)
                return
        # In halves, since a large commit mostly needs few of its changes.
        for half in (group[: len(group) // 2], group[len(group) // 2 :]) if group[1:] else ():
            try_without(half)

    try_without(every)
    return [change for change in every if change not in undone]


def _lines(change: Hunk, versions: tuple[Version, Version]) -> list[list[str]]:
    return [
        source_lines(version.files.get(change.file, ""))[own.start : own.stop]
        for version, own in zip(versions, (change.chunk.left, change.chunk.right), strict=True)
    ]


def _is_only_wrapped(change: Hunk, versions: tuple[Version, Version]) -> bool:
    """As a formatter breaks a long line, or joins one."""
    ours, theirs = _lines(change, versions)
    return (
        len(ours) != len(theirs)
        and len({re.sub(r"\s|,(?=\s*[])}])", "", "".join(one)) for one in (ours, theirs)}) == 1
    )


def _without(broken: Version, repair: Version, undone: list[Hunk]) -> Version:
    files: dict[str, bytes | None] = {}
    for name in {change.file for change in undone}:
        files[name] = broken.tree.data.get(name)
        if name.endswith(".py") and name in repair.files:
            ours, theirs = (source_lines(one.files.get(name, "")) for one in (broken, repair))
            own = (change.chunk for change in undone if change.file == name)
            for _, left, right in sorted(own, key=lambda chunk: (-chunk.right.start, -chunk.left.start)):
                theirs[right.start : right.stop] = ours[left.start : left.stop]
            files[name] = encode_python("\n".join(theirs) + "\n")
    return Version("trial", repair.tree.with_changes(files), repair.entry)


def project_cause(
    broken: Version, repair: Version, needed: list[Hunk], outcome: Outcome, comparison: RunComparison | None
) -> Cause | None:
    """`outcome` is the broken version's. What it says is the only clue if the test never starts."""
    if not needed:
        return None
    words = set(_WORD.findall(outcome.failure.summary if outcome.failure else ""))
    found = _behind_the_difference(comparison, needed, words) if comparison else None
    # Otherwise it is outside any function that ran, as a constant or a missing name is.
    found = found or max(needed, key=lambda one: _likelihood(one, (broken, repair), words))
    ours, theirs = (source_lines(one.files.get(found.file, "")) for one in (broken, repair))
    return cause_at(ours, theirs, found.chunk, repair, len(_changes(broken, repair)) - 1, found.file)


def _behind_the_difference(comparison: RunComparison, needed: list[Hunk], words: set[str]) -> Hunk | None:
    """The last that either side ran before they part, best in a call that is still running. Else the next.

    The names that the parting statement reads are added to `words`.
    """
    alignment, first = comparison.alignment, comparison.first
    parting, running = first.position if first else len(alignment), set[tuple[int, int]]()
    for side, step in enumerate(first.steps if first else ()):
        recording = alignment.recordings[side]
        running.update((side, recording.frame(at)) for at in recording.stack(step))
        words.update(_WORD.findall(recording.version.line(recording.location(step))))
    known: dict[tuple[int, int], Hunk | None] = {}
    last = last_running = None
    for position, mover in enumerate(alignment.movers):
        for side in (one for one in (1, 0) if mover != (ONLY_RIGHT, ONLY_LEFT)[one]):
            recording, step = alignment.recordings[side], alignment.steps[side][position]
            if (key := (side, recording.codes[step])) not in known:
                known[key] = _change_at(recording, step, side, needed)
            if change := known[key]:
                last, last_running = (
                    change,
                    change if (side, recording.frame(step)) in running else last_running,
                )
        if last and position >= parting:
            break
    return last_running or last


def _change_at(recording: Recording, step: int, side: int, needed: list[Hunk]) -> Hunk | None:
    file, run = recording.site(step).file, lines_run(recording, step)
    for change in needed:
        lines = change.chunk.right if side else change.chunk.left
        if change.file == file and any(line - 1 in lines for line in run):
            return change
    return None


def _likelihood(change: Hunk, versions: tuple[Version, Version], words: set[str]) -> tuple[bool, ...]:
    lines = [line for own in _lines(change, versions) for line in own]
    bound = {
        word
        for found in map(_BOUND.match, lines)
        if found
        for word in _WORD.findall(found[found.lastindex or 0])
    }
    is_import = all(re.match(r"\s*(import |from |$)", line) for line in lines)
    return change.file.endswith(".py"), bool(bound & words), not is_import, bool(bound)
