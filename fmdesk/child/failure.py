"""Exceptions as text."""

import ast
import os
import traceback

from .denial import explanation

REMOTE_FAILURE = "__fmdesk_failure__"
"""The attribute in which an exception from a candidate carries its description."""

_OWN_FILES = (os.path.dirname(__file__), ast.__file__)
_MOST_CHARACTERS = 20_000
_LONGEST_LINE = 300


def describe(error: BaseException) -> dict[str, str]:
    """A one-line summary, and a traceback without our own frames or those of the parser that we call."""
    remote: dict[str, str] | None = vars(error).get(REMOTE_FAILURE)
    if remote:
        return remote
    report = traceback.TracebackException.from_exception(error, limit=-200)
    link: traceback.TracebackException | None = report
    while link:
        link.stack[:] = [frame for frame in link.stack if not frame.filename.startswith(_OWN_FILES)]
        link = link.__cause__ or link.__context__
    lines = "".join(report.format()).split("\n")
    headline = next(part for part in report.format_exception_only() if not part.startswith(" "))
    summary = headline.strip().split("\n")[0]
    if isinstance(error, SyntaxError) and error.lineno:
        summary += f" (line {error.lineno})"
    if denied := explanation(error):
        summary = denied
    return {
        "summary": summary[:_LONGEST_LINE],
        "traceback": "\n".join(line[:_LONGEST_LINE] for line in lines)[-_MOST_CHARACTERS:],
    }
