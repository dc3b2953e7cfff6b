"""Makes a whole script out of a user's file or draft, which may hold only `solve` and its helpers.

A draft is the top of a script, down to the end of its subject. The rest is always the broken version's.
"""

import contextlib
import functools
from typing import NamedTuple

from fmdesk.child.names import Names
from fmdesk.child.split import CHECK, ENTRY, VARIANT, Split
from fmdesk.model.case import BROKEN, Case, canonical_source
from fmdesk.model.errors import InputError
from fmdesk.repair.own_code import alias_line, function_name, main_program, own_code
from fmdesk.runner.programs import host
from fmdesk.runner.syntax import UNPARSABLE, check_syntax, parse, split_source


def broken_split(case: Case) -> Split:
    try:
        return host(case).split
    except InputError as error:
        raise InputError(f"{case.where}: {BROKEN}", error.cause) from error


def whole_program(case: Case, text: str, where: str) -> str:
    """The text itself if it has a harness. Otherwise the broken script, with the text in place of `solve`.

    Where the script says `solve = name`, the text may define that name instead.
    """
    given = split_source(canonical_source(text), where)
    defined = _defined(given)
    # A `check` that `solve` uses is a helper, not a harness.
    if (
        {ENTRY, CHECK} <= defined
        and not any(CHECK in part.names.reads for part in given.subject)
        and not _borrows(case, given.needed - defined)
    ):
        return given.source
    broken = broken_split(case)
    function = function_name(broken)
    if ENTRY in defined and not (function in defined and _is_aside(given, function)):
        function = ENTRY
    has_variants = any(part.sets_variant for part in broken.statements)
    if function not in defined:
        raise InputError(where, f"it defines no `{function}`")
    is_tidy = all(part.imports or part.is_plain_function for part in given.statements)
    if function != ENTRY and not (is_tidy and defined.isdisjoint((ENTRY, CHECK, VARIANT))):
        reserved = {CHECK} if has_variants else {CHECK, VARIANT}
        given = split_source(own_code(given.source, function, reserved, where).source, where)
        defined = _defined(given)
    lines: list[str | None] = list(broken.source.split("\n"))
    replaced = [
        part
        for part in broken.subject
        if part.names.binds & defined and not (part.imports or part.sets_variant)
    ]
    for part in replaced:
        for index in part.lines:
            lines[index] = None
    entry = next((part for part in replaced if function in part.names.binds), None)
    if entry is None:
        raise InputError(case.where, f"the broken version has no `{function}` to replace")
    future, body = _own_lines(given, broken, has_variants)
    # Set-up code that uses what is replaced must follow it, unless the candidate has the same code itself.
    own, moved = {part.text for part in given.statements}, defined - {function}
    for part in broken.subject[: broken.subject.index(entry)]:
        if part not in replaced and not part.is_plain_function and part.names.reads & moved:
            moved |= part.names.binds
            body += [] if part.text in own else [part.text]
            lines[part.lines.start : part.lines.stop] = [None] * len(part.lines)
    lines[entry.lines[0]] = "\n".join(body).strip("\n")
    return "\n".join(line for line in (*future, *lines) if line is not None)


def _borrows(case: Case, missing: set[str]) -> bool:
    """Whether it counts on helpers of the broken script, and so is no whole script."""
    with contextlib.suppress(InputError):
        return any(part.defines and part.names.binds & missing for part in broken_split(case).subject)
    return False


def _is_aside(given: Split, function: str) -> bool:
    """Whether its `solve` is only a helper of the function that the script names, or a main program."""
    return any(
        (function in part.names.binds and ENTRY in part.names.reads) or part.text.startswith(f"def {ENTRY}()")
        for part in given.statements
    )


def _defined(script: Split) -> set[str]:
    return {name for part in script.statements for name in part.names.binds}


def _own_lines(given: Split, broken: Split, has_variants: bool) -> tuple[list[str], list[str]]:
    """Its `__future__` imports, which must come first, and the rest without a main program of its own."""
    lines = given.source.split("\n")
    future = {i for part in given.statements if part.imports_future for i in part.lines}
    running = main_program(given, broken.needed)
    dropped = future | {
        i
        for part in given.statements
        if part in running or (part.sets_variant and has_variants)
        for i in part.lines
    }
    dropped -= {
        i for part in given.subject if part.imports and part not in running for i in part.lines
    } - future
    return [lines[i] for i in sorted(future)], [line for i, line in enumerate(lines) if i not in dropped]


class Flaw(NamedTuple):
    line: int
    column: int
    """Both from 1."""
    message: str
    file: str = ""
    """Only in a project."""


@functools.lru_cache(maxsize=8)
def head_and_tail(source: str) -> tuple[str, str]:
    lines = source.split("\n")
    try:
        end = max((part.lines.stop for part in split_source(source, "the script").subject), default=0)
    except InputError:
        # It has a syntax error to mend, so its harness can only be found by name.
        end = next((number for number, line in enumerate(lines) if line.startswith("def check(")), len(lines))
    return "\n".join(lines[:end]) + "\n", "\n".join(lines[end:])


def syntax_flaw(source: str) -> Flaw | None:
    try:
        check_syntax(source, "draft.py")
    except SyntaxError as error:
        return Flaw(error.lineno or 1, error.offset or 1, error.msg)
    except UNPARSABLE as error:
        return Flaw(1, 1, str(error))
    return None


def draft_script(case: Case, draft: str) -> str | Flaw:
    head = canonical_source(draft)
    if flaw := syntax_flaw(head):
        return flaw
    try:
        names = Names(parse(head).body).binds
    except UNPARSABLE as error:
        return Flaw(1, 1, str(error))
    broken_head, tail = head_and_tail(case.version(BROKEN).source)
    if ENTRY not in names:
        function = _function_in(broken_head)
        if function not in names:
            return Flaw(1, 1, f"the draft defines no `{function}`")
        head += alias_line(function)
    return head + tail


def _function_in(head: str) -> str:
    try:
        return function_name(split_source(head, "the script"))
    except InputError:
        return ENTRY
