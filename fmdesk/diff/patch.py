"""Applies a unified diff, as git, a mail or a chat gives it.

Models often get a hunk's line numbers and counts wrong. So a hunk is placed by its text, and ends where its
lines do. The counts only help to tell a whole patch from one that was cut short.
"""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from fmdesk.diff.lines import source_lines
from fmdesk.model.case import BROKEN, canonical_source
from fmdesk.model.errors import FormatError, InputError

_HUNK = re.compile(r"@@(?: +-(\d{1,9})(?:,(\d{1,9}))? +\+\d+(?:,(\d{1,9}))?| +-(\d{1,9}))?")
_MARGIN = re.compile(r"^([ \t>]*)@@", re.MULTILINE)
_INDENTATION = re.compile(r"^[-+]?[ \xa0]+", re.MULTILINE)  # A browser copies it as no-break spaces.
_FENCE = re.compile(r"```|~~~")
_BULLET = re.compile(r"[-+] \S|---+$")
_FILE_STARTS = ("diff --git ", "--- a/", "+++ ")
_RENAMED = re.compile(r"^rename from (.+)\nrename to (.+)$", re.MULTILINE)
_EMPTY_AND_NEW = re.compile(
    r"^diff --git a/(.+) b/\1\nnew file mode .*\n(?!(?:index .*\n)?(?:--- |Binary|GIT))", re.MULTILINE
)
_NO_FILE = "/dev/null"
_TOOLS_CONTEXT = 3


@dataclass
class _Hunk:
    file: str
    start: int | None
    counts: tuple[int, int] | None
    """Of the old lines and the new, as the header gives them."""
    is_first: bool
    """Line numbers start afresh with each commit of a series."""
    target: str = ""
    """The file's name afterwards."""
    rows: list[str] = field(default_factory=list)
    """Each begins with a space, a plus or a minus."""
    ends_the_text: bool = False

    def side(self, without: str) -> list[str]:
        return [row[1:].rstrip() for row in self.rows if row[0] != without]

    @property
    def missing(self) -> tuple[int, int]:
        old, new = len(self.side("+")), len(self.side("-"))
        return (self.counts[0] - old, self.counts[1] - new) if self.counts else (0, 0)


def patched(source: str, patch: str, where: str) -> str:
    """Of a patch of several files, the part for broken.py applies, or else the one part that fits."""
    lines = source_lines(source)
    try:
        files: dict[str, list[_Hunk]] = {}
        for hunk in _hunks(patch, {line.rstrip() for line in lines}):
            files.setdefault(hunk.file, []).append(hunk)
        if files.pop(_NO_FILE, None) and not files:
            raise FormatError("it only makes new files, or is cut short")
        if not files:
            raise FormatError("not a unified diff, or cut short: it has no line that starts with @@")
        names = [name for name in files if name.rpartition("/")[2].lower() == f"{BROKEN}.py"] or list(files)
        if len(names) > 1:
            names = [name for name in names if (old := files[name][0].side("+")) and _places(lines, old)]
        if len(names) != 1:
            changed = ", ".join(list(files)[:10])
            raise FormatError(f"it changes {changed}, and none of them is plainly the broken version")
        return "\n".join(_applied(lines, files[names[0]])) + "\n"
    except FormatError as error:
        raise InputError(where, str(error)) from error


def patched_files(
    files: Mapping[str, str], patch: str, where: str, is_wanted: Callable[[str], bool]
) -> dict[str, str | None]:
    """The new text of each file of a project that it changes, or None if that is deleted.

    The part for a file that is not wanted is passed over, and need not fit.
    """
    named = (name for name in files if name.rpartition("/")[2] in patch)
    known = {line.rstrip() for name in named for line in source_lines(files[name])}
    changes: dict[str, str | None] = {}
    old = ""
    try:
        for old, new in _RENAMED.findall(canonical_source(patch)):
            if old in files and is_wanted(old):
                changes |= {old: None, new: files[old]}
        changes |= dict.fromkeys(_EMPTY_AND_NEW.findall(canonical_source(patch)), "")
        old, hunks = "", list(_hunks(patch, known))
        if not (hunks or changes):
            raise FormatError("not a unified diff, or cut short: it has no line that starts with @@")
        for names, group in itertools.groupby(hunks, lambda hunk: (hunk.file, hunk.target)):
            old, new = (name if names[0] == _NO_FILE else _in_project(name, files) for name in names)
            name = next((one for one in (old, new) if one in files), new)
            if not is_wanted(name):
                continue
            if old != _NO_FILE and name not in {*files, *changes}:
                raise FormatError("the project has no such file" if old else "the patch names no file")
            text = "" if old == _NO_FILE else changes.get(new) or changes.get(name) or files.get(name, "")
            lines = _applied(source_lines(text) if text else [], list(group))
            is_renamed = changes.get(name, "") is None
            changes[new if is_renamed else name] = (
                None if new == _NO_FILE else "".join(f"{one}\n" for one in lines)
            )
    except FormatError as error:
        raise InputError(where, f"{old}: {error}" if old else str(error)) from error
    return changes


def _in_project(name: str, files: Mapping[str, str]) -> str:
    """`diff -r` and models put other folders in front of a name, or leave some out."""
    name = name.removeprefix("./")
    alike = [one for one in files if name.endswith(f"/{one}") or one.endswith(f"/{name}")]
    return alike[0] if name not in files and len(alike) == 1 else name


def _hunks(patch: str, known: set[str]) -> Iterator[_Hunk]:
    """`known` holds the lines of the source."""
    text = _INDENTATION.sub(lambda found: found[0].replace("\xa0", " "), canonical_source(patch))
    margin = found[1] if (found := _MARGIN.search(text)) else ""  # As in a list, or a quoted mail.
    lines = [line.removeprefix(margin) if line != margin.rstrip() else "" for line in source_lines(text)]
    file, target, fenced, is_open, at = "", "", False, False, 0
    while at < len(lines):
        line = lines[at]
        if header := _HUNK.match(line):
            start = header[1] or header[4]
            counts = (int(header[2] or 1), int(header[3] or 1)) if header[1] else None
            hunk = _Hunk(file, int(start) if start else None, counts, _names_a_file(lines, at - 2), target)
            at = _read_rows(lines, at + 1, hunk, known)
            is_open = hunk.ends_the_text and (fenced or all(row[0] == " " for row in hunk.rows))
            yield hunk
            continue
        if _names_a_file(lines, at):
            file, target = (_file_name(one[4:], side) for one, side in zip(lines[at:][:2], "ab", strict=True))
        fenced ^= bool(_FENCE.match(line))
        is_open = (is_open and not _FENCE.match(line)) or line == "@" or line.startswith(_FILE_STARTS)
        at += 1
    if is_open and not any(map(_FENCE.match, lines[-1:])) and _lacks_its_end(lines):
        raise FormatError("the patch is cut short: it ends before its last change does")


def _file_name(written: str, side: str) -> str:
    name = written.partition("\t")[0].strip()
    if name.startswith('"'):  # git quotes a name that is not ASCII, and spells its bytes in octal.
        spelled = re.sub(
            rb"\\([0-3][0-7]{2})", lambda one: bytes([int(one[1], 8)]), name.encode(errors="replace")
        )
        name = spelled.decode(errors="replace").strip('"')
    return name.removeprefix(f"{side}/")


def _lacks_its_end(lines: list[str]) -> bool:
    """A file that is only renamed, or is binary, rightly has no hunk."""
    last = itertools.takewhile(lambda line: not line.startswith((*_FILE_STARTS, "@")), reversed(lines))
    return not any(
        re.match(r"rename |copy |new mode |\w+ file mode |Binary |GIT binary", one) for one in last
    )


def _names_a_file(lines: list[str], at: int) -> bool:
    return [line[:4] for line in lines[at : at + 2]] == ["--- ", "+++ "]


def _is_gap(line: str) -> bool:
    """One space alone is an unchanged empty line."""
    return line != " " and not line.strip()


def _read_rows(lines: list[str], start: int, hunk: _Hunk, known: set[str]) -> int:
    """Gives the position of the first line that is not the hunk's."""
    end = start
    while end < len(lines) and not _names_a_file(lines, end):
        line = lines[end]
        is_row = line[:1] in ("", " ", "+", "-", "\\")
        is_signature = line.rstrip() == "--" and "-" not in known
        is_remark = _is_gap(lines[end - 1]) and _BULLET.match(line) and line[1:].rstrip() not in known
        if is_signature or is_remark or not (is_row or line.rstrip() in known):
            break
        end += 1
    hunk.ends_the_text = end == len(lines)
    for line in itertools.islice(lines, end, None):
        if not line or line.startswith(("@@", "diff ", "--", "```", "~~~")):
            break
        if line[0] in "+-" and not _BULLET.match(line):
            raise FormatError(f"line {end + 1} is inside a hunk, but starts with no space, + or -")
    rows = [line for line in lines[start:end] if not line.startswith("\\")]
    while rows and _is_gap(rows[-1]):
        rows.pop()
    # Copying can take the space from the front of an unchanged line.
    hunk.rows = [row if row[:1] in (" ", "+", "-") else f" {row}" for row in rows]
    return end


def _applied(lines: list[str], hunks: list[_Hunk]) -> list[str]:
    shift = 0
    for number, hunk in enumerate(hunks, 1):
        old, shift = hunk.side("+"), 0 if hunk.is_first else shift
        places = _places(lines, old)
        has_old = bool(old or (hunk.counts and hunk.counts[0]))
        wanted = -1 if hunk.start is None else hunk.start - has_old + shift
        at = wanted if wanted in places else places[0] if places else 0
        if _is_cut_short(hunk, at, lines[at + len(old) :]):
            raise FormatError(f"the patch is cut short: hunk {number} has fewer lines than its header says")
        if not places:
            cut = ", or the patch is cut short" if hunk.ends_the_text else ""
            raise FormatError(f"hunk {number} does not match the broken version{cut}")
        if len(places) > 1 and wanted not in places:
            raise FormatError(
                f"hunk {number} fits in {len(places)} places, and its line number is none of them"
            )
        kept, new = iter(lines[at : at + len(old)]), []
        for row in hunk.rows:
            line = row[1:] if row[0] == "+" else next(kept)
            if row[0] != "-":
                new.append(line)
        lines[at : at + len(old)] = new
        shift += len(new) - len(old)
    return lines


def _places(lines: list[str], old: list[str]) -> list[int]:
    bare = [line.rstrip() for line in lines]
    starts = (at for at in range(len(bare) - len(old) + 1) if not old or bare[at] == old[0])
    return [at for at in starts if bare[at : at + len(old)] == old]


def _is_cut_short(hunk: _Hunk, at: int, following: list[str]) -> bool:
    """Whether lines are missing, rather than miscounted. `following` is the source after the hunk."""
    old, new = hunk.missing
    if min(old, new) < 0 or old > len(following) or (old == new and not "".join(following[:old]).strip()):
        return False  # The header cannot be right, or only blank lines were trimmed from the end.
    signs = "".join(row[0] for row in hunk.rows)
    before, after = (len(signs) - len(stripped) for stripped in (signs.lstrip(), signs.rstrip()))
    if signs.endswith("-") and new > old:
        return True
    if not hunk.ends_the_text:
        return False
    if not after:
        return bool(before) or not (old and signs.endswith("+"))
    # A tool puts three unchanged lines on each side of a hunk. Only a writer, who can miscount, puts others.
    return after != _TOOLS_CONTEXT and (before == _TOOLS_CONTEXT or (at == 0 and before < _TOOLS_CONTEXT))
