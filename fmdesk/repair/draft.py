"""A draft is the top of a script, down to the end of its subject. The rest is always the broken version's."""

import functools
import warnings
from typing import NamedTuple

from fmdesk.child.split import ENTRY
from fmdesk.model.case import BROKEN, Case, canonical_source
from fmdesk.model.errors import InputError
from fmdesk.repair.own_code import alias_line, function_name, split_source
from fmdesk.runner.subject import UNPARSABLE


class Flaw(NamedTuple):
    line: int
    column: int
    """Both from 1."""
    message: str


@functools.lru_cache(maxsize=8)
def head_and_tail(source: str) -> tuple[str, str]:
    lines = source.split("\n")
    try:
        end = max((part.lines.stop for part in split_source(source, "the script").subject), default=0)
    except InputError:
        # It has a syntax error to mend, so its harness can only be found by name.
        end = next((number for number, line in enumerate(lines) if line.startswith("def check(")), len(lines))
    return "\n".join(lines[:end]) + "\n", "\n".join(lines[end:])


def draft_script(case: Case, draft: str) -> str | Flaw:
    head = canonical_source(draft)
    try:
        # Compiling runs nothing, and finds what parsing does not, such as a `return` outside a function.
        with warnings.catch_warnings(action="ignore"):
            names = compile(head, "draft.py", "exec", dont_inherit=True).co_names
    except SyntaxError as error:
        return Flaw(error.lineno or 1, error.offset or 1, error.msg)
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
