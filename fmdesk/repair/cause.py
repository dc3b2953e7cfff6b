"""Names the faulty line: from a repair if there is one, and else from the attempt and from coverage."""

import itertools
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from fmdesk.diff.lines import Chunk, chunks, source_lines
from fmdesk.model.case import ATTEMPT, BROKEN, Case, Version
from fmdesk.repair.trials import Surveyed
from fmdesk.runner.programs import host
from fmdesk.runner.syntax import split_source
from fmdesk.values.text import ELLIPSIS, plural, shorten

_MOST_QUOTED, _LONG_LINE, _CONTEXT_WORDS = 300, 50, 1
_COMMENT = re.compile(r"""  # [^"']*$""")
_DOCSTRING = re.compile(r'(?<=:\n)r?""".*?"""', re.DOTALL)


class Cause(NamedTuple):
    line: int
    """In the broken version, from 1."""
    sentence: str
    file: str = ""
    """Only in a project."""


def changes(broken: str, other: str) -> list[Chunk]:
    """Where the code differs. Blank lines and comments count only if nothing else does."""
    ours, theirs = source_lines(broken), source_lines(other)
    every = [chunk for chunk in chunks(ours, theirs) if not chunk.equal]
    return [one for one in every if _code(ours, one.left) != _code(theirs, one.right)] or every


def cause_from_repair(case: Case, repair: Version) -> Cause | None:
    broken = case.version(BROKEN).source
    found = changes(broken, repair.source)
    if not found:
        return None
    ours, theirs = source_lines(broken), source_lines(repair.source)
    subject = _subject_lines(case)
    attempted = _attempted(case) if repair.is_found else []
    on_the_step = [one for one in found if any(_are_close(one, other) for other in attempted)]
    # An import or a helper that the repair adds is not where the fault is.
    chunk = min(on_the_step or found, key=lambda one: (_line_of(ours, one) not in subject, not one.left))
    if attempted and not on_the_step:
        # It may only make up for the fault, which is more likely where the attempt looked for it.
        line, new = _line_of(ours, attempted[0]), _quoted(theirs, chunk.right)
        elsewhere = f"changes line {_line_of(ours, chunk)} instead{f', with {new}' * bool(new)}"
        suspect = _quoted(ours, range(line - 1, line))
        return Cause(
            line,
            f"The likeliest line is {line}, where the attempt differs: {suspect}. "
            f"A found repair {elsewhere}.",
        )
    old = _quoted(ours, chunk.left)
    is_moved = not _quoted(theirs, chunk.right) and any(_quoted(theirs, one.right) == old for one in found)
    return cause_at(ours, theirs, chunk, repair, len(found) - 1 - bool(old and is_moved), is_moved=is_moved)


def cause_at(
    ours: list[str],
    theirs: list[str],
    chunk: Chunk,
    repair: Version,
    others: int,
    file: str = "",
    is_moved: bool = False,
) -> Cause:
    """Says what the repair does in one of its changes. `others` counts the rest of them."""
    line, old, new = _line_of(ours, chunk), _quoted(ours, chunk.left), _quoted(theirs, chunk.right)
    place = f"{line} of {file}" if file else line
    who = "A found repair" if repair.is_found else "Your local repair" if repair.candidate else "The repair"
    if not old:
        sentence = f"A step is missing after line {place}. {who} adds {new}"
    elif not new:
        sentence = f"Line {place} is at fault: {old}. {who} {'moves' if is_moved else 'removes'} it"
    elif old == new:
        sentence = f"Line {place} is at fault: {old}. {who} indents it differently"
    else:
        old, new = _round_the_change(old, new)
        sentence = f"Line {place} is at fault: {old}. {who} has {new}"
    more = f", and changes {plural(others, 'other place')}" * (others > 0)
    return Cause(line, f"{sentence}{more}.", file)


def likeliest_cause(case: Case, fixtures: Sequence[Surveyed]) -> Cause | None:
    """An attempt mostly changes the faulty step. It outweighs coverage, where innocent lines often win."""
    broken = case.version(BROKEN).source
    lines, scores = source_lines(broken), suspicion(fixtures)
    subject = _subject_lines(case)
    touched = {_line_of(lines, one): one for one in _attempted(case)}
    suspects = sorted(touched or subject & scores.keys())
    if not suspects:
        return None
    line = max(suspects, key=lambda one: scores.get(one, 0))
    counts = []
    for word, passed in (("failing", False), ("passing", True)):
        group = [one for one in fixtures if one.passed == passed]
        counts += [
            f"{sum(line in one.lines for one in group)} of {plural(len(group), f'{word} check')}"
        ] * bool(group)
    evidence = f"is run by {' and '.join(counts)}"
    if line in touched:
        evidence = (
            f"The attempt {'changes it' if touched[line].left else 'adds a step after it'}, and it {evidence}"
        )
    else:
        evidence = f"It {evidence}"
    return Cause(line, f"The likeliest line is {line}: {_quoted(lines, range(line - 1, line))}. {evidence}.")


def suspicion(fixtures: Sequence[Surveyed]) -> dict[int, float]:
    """Ochiai's measure, from 0 to 1, of each line that a failing fixture runs."""
    failing = [fixture for fixture in fixtures if not fixture.passed]
    scores = {}
    for line in {line for fixture in failing for line in fixture.lines}:
        in_failing, in_any = (sum(line in one.lines for one in group) for group in (failing, fixtures))
        scores[line] = in_failing / math.sqrt(len(failing) * in_any)
    return scores


def _attempted(case: Case) -> list[Chunk]:
    """The attempt's changes to the subject."""
    broken = case.version(BROKEN).source
    lines, subject = source_lines(broken), _subject_lines(case)
    every = changes(broken, case.version(ATTEMPT).source) if ATTEMPT in case.names else []
    return [one for one in every if _line_of(lines, one) in subject]


def _are_close(one: Chunk, other: Chunk) -> bool:
    return one.left.start <= other.left.stop and other.left.start <= one.left.stop


def _subject_lines(case: Case) -> set[int]:
    split = split_source(case.version(BROKEN).source, f"{case.where}: {BROKEN}", host(case).wanted)
    own = (part for part in split.subject if not (part.imports or part.sets_variant))
    return {index + 1 for part in own for index in part.lines}


def _line_of(lines: list[str], chunk: Chunk) -> int:
    """The first that it changes. For added lines, the one before them."""
    if own := [index for index in chunk.left if _is_code(lines[index])]:
        return own[0] + 1
    return next((index + 1 for index in reversed(range(chunk.left.start)) if _is_code(lines[index])), 1)


def _is_code(line: str) -> bool:
    return line.strip()[:1] not in ("", "#")


def _code(lines: list[str], indexes: range) -> list[str]:
    return [lines[index].rstrip() for index in indexes if _is_code(lines[index])]


def _round_the_change(old: str, new: str) -> tuple[str, str]:
    """Two long quotations, without the words far before and after the place where they differ."""
    words = [text.strip("`").split(" ") for text in (old, new)]
    same = [chunk for chunk in chunks(words[0], words[1]) if chunk.equal]
    if len(old) < _LONG_LINE or not same:
        return old, new
    head = max(0, len(same[0].left) - _CONTEXT_WORDS) * (same[0].left.start == same[0].right.start == 0)
    is_at_the_end = (same[-1].left.stop, same[-1].right.stop) == (len(words[0]), len(words[1]))
    tail = max(0, len(same[-1].left) - _CONTEXT_WORDS) * is_at_the_end
    old, new = (
        " ".join([ELLIPSIS] * bool(head) + one[head : len(one) - tail] + [ELLIPSIS] * bool(tail))
        for one in words
    )
    return f"`{old}`", f"`{new}`"


def _quoted(lines: list[str], indexes: range) -> str:
    parts = [
        _COMMENT.sub("", line).rstrip(" \\").strip() + "\\" * line.endswith("\\")
        for line in _code(lines, indexes)
    ]
    parts = list(filter(None, _DOCSTRING.sub("", "\n".join(parts)).split("\n")))
    goes_on = [
        part[-1] in ":,([{\\" or after[0] in ")]}" for part, after in itertools.pairwise([*parts, "."])
    ]
    joints = (" " if one else "; " for one in goes_on)
    text = "".join(part.removesuffix("\\") + joint for part, joint in zip(parts, joints, strict=True)).rstrip(
        "; "
    )
    return f"`{shorten(text, _MOST_QUOTED)}`" if text else ""
