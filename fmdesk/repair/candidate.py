"""Makes a version out of a user's file, which holds a whole program or only `solve` and its helpers."""

import itertools
from pathlib import Path

from fmdesk.child.split import CHECK, ENTRY, VARIANT, Split
from fmdesk.diff.patch import patched
from fmdesk.formats.text import read_python
from fmdesk.model.case import BROKEN, Case, Version, canonical_source
from fmdesk.model.errors import InputError
from fmdesk.repair.own_code import function_name, own_code, split_source


def with_candidate_file(case: Case, path: Path) -> Case:
    return case.with_version(candidate_from_file(case, path))


def candidate_from_file(case: Case, path: Path) -> Version:
    """Named after the file. A file that is read again keeps its name."""
    text, origin = read_python(path), str(path.resolve())
    if path.suffix.lower() in (".patch", ".diff"):
        text = patched(case.version(BROKEN).source, text, str(path))
    taken = {version.name for version in case.versions if version.origin != origin}
    names = itertools.chain([path.stem], (f"{path.stem}-{number}" for number in itertools.count(2)))
    known = [version.name for version in case.versions if version.origin == origin]
    name = next(name for name in itertools.chain(known, names) if name not in taken)
    return Version.script(name, whole_program(case, text, str(path)), candidate=True, origin=origin)


def whole_program(case: Case, text: str, where: str) -> str:
    """The text itself if it has a harness. Otherwise the broken script, with the text in place of `solve`.

    Where the script says `solve = name`, the text may define that name instead.
    """
    given = split_source(canonical_source(text), where)
    defined = _defined(given)
    # A `check` that `solve` uses is a helper, not a harness.
    if {ENTRY, CHECK} <= defined and not any(CHECK in part.names.reads for part in given.subject):
        return given.source
    host = split_source(case.version(BROKEN).source, f"{case.where}: {BROKEN}")
    function = ENTRY if ENTRY in defined else function_name(host)
    if function not in defined:
        raise InputError(where, f"it defines no `{function}`")
    if function != ENTRY:
        reserved = {CHECK} if any(part.sets_variant for part in host.statements) else {CHECK, VARIANT}
        given = split_source(own_code(given.source, function, reserved, where).source, where)
        defined = _defined(given)
    lines: list[str | None] = list(host.source.split("\n"))
    replaced = [
        part
        for part in host.subject
        if part.names.binds & defined and not (part.imports or part.sets_variant)
    ]
    for part in replaced:
        for index in part.lines:
            lines[index] = None
    entry = next((part for part in replaced if function in part.names.binds), None)
    if entry is None:
        raise InputError(case.where, f"the broken version has no `{function}` to replace")
    future, body = _own_lines(given)
    lines[entry.lines[0]] = "\n".join(body).strip("\n")
    return "\n".join(line for line in (*future, *lines) if line is not None)


def _defined(script: Split) -> set[str]:
    return {name for part in script.statements for name in part.names.binds}


def _own_lines(given: Split) -> tuple[list[str], list[str]]:
    """Its `__future__` imports, which must come first, and the rest without any trial calls of its own."""
    lines = given.source.split("\n")
    future = {i for part in given.statements if part.imports_future for i in part.lines}
    dropped = future | {
        i for part in given.statements if part.drives or part.sets_variant for i in part.lines
    }
    return [lines[i] for i in sorted(future)], [line for i, line in enumerate(lines) if i not in dropped]
