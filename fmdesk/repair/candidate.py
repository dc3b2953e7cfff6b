"""Makes a version out of a user's file, which holds a whole program or only `solve` and its helpers."""

import itertools
from pathlib import Path

from fmdesk.child.split import CHECK, ENTRY, Split
from fmdesk.diff.patch import patched
from fmdesk.formats.text import read_text
from fmdesk.model.case import BROKEN, Case, Version, canonical_source
from fmdesk.model.errors import InputError
from fmdesk.runner.subject import UNPARSABLE


def with_candidate_file(case: Case, path: Path) -> Case:
    return case.with_version(candidate_from_file(case, path))


def candidate_from_file(case: Case, path: Path) -> Version:
    """Named after the file. A file that is read again keeps its name."""
    text, origin = read_text(path), str(path.resolve())
    if path.suffix in (".patch", ".diff"):
        text = patched(case.version(BROKEN).source, text, str(path))
    taken = {version.name for version in case.versions if version.origin != origin}
    names = itertools.chain([path.stem], (f"{path.stem}-{number}" for number in itertools.count(2)))
    known = [version.name for version in case.versions if version.origin == origin]
    name = next(name for name in itertools.chain(known, names) if name not in taken)
    return Version(name, whole_program(case, text, str(path)), candidate=True, origin=origin)


def whole_program(case: Case, text: str, where: str) -> str:
    """The text itself if it has a harness. Otherwise the broken script, with the text in place of `solve`."""
    given = split_source(canonical_source(text), where)
    defined = {name for part in given.statements for name in part.names.binds}
    if ENTRY not in defined:
        raise InputError(where, f"it defines no `{ENTRY}`")
    # A `check` that `solve` uses is a helper, not a harness.
    if CHECK in defined and not any(CHECK in part.names.reads for part in given.subject):
        return given.source
    host = split_source(case.version(BROKEN).source, f"{case.where}: {BROKEN}")
    lines: list[str | None] = list(host.source.split("\n"))
    replaced = [
        part
        for part in host.subject
        if part.names.binds & defined and not (part.imports or part.sets_variant)
    ]
    for part in replaced:
        for index in part.lines:
            lines[index] = None
    entry = next((part for part in replaced if ENTRY in part.names.binds), None)
    if entry is None:
        raise InputError(case.where, f"the broken version has no `{ENTRY}` to replace")
    future, body = _own_lines(given)
    lines[entry.lines[0]] = "\n".join(body).strip("\n")
    return "\n".join(line for line in (*future, *lines) if line is not None)


def _own_lines(given: Split) -> tuple[list[str], list[str]]:
    """Its `__future__` imports, which must come first, and the rest without any trial calls of its own."""
    lines = given.source.split("\n")
    future = {i for part in given.statements if part.imports_future for i in part.lines}
    dropped = future | {
        i for part in given.statements if part.drives or part.sets_variant for i in part.lines
    }
    return [lines[i] for i in sorted(future)], [line for i, line in enumerate(lines) if i not in dropped]


def split_source(source: str, where: str) -> Split:
    try:
        return Split(source, where)
    except SyntaxError as error:
        raise InputError(where, f"line {error.lineno}: {error.msg}" if error.lineno else error.msg) from error
    except UNPARSABLE as error:
        raise InputError(where, f"not valid Python: {error}") from error
