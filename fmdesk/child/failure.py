"""Exceptions as text. An action that confinement denied is told from an error of the program's own.

That works from the exception alone. An audit hook would know more, but is called for every `id()`.
"""

import ast
import errno
import linecache
import opcode
import os
import traceback
from types import TracebackType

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
        link.stack[:] = [
            frame
            for frame in link.stack
            if not frame.filename.startswith(_OWN_FILES)
            and (not _project or frame.filename.startswith(_project))
        ]
        link = link.__cause__ or link.__context__
    lines = "".join(report.format()).split("\n")
    headline = next(part for part in report.format_exception_only() if not part.startswith(" "))
    summary = headline.strip().split("\n")[0]
    if isinstance(error, SyntaxError) and error.lineno:
        summary += f" (line {error.lineno})"
    summary = explanation(error) or summary
    for folder in _project:
        summary, lines = summary.replace(folder, ""), [line.replace(folder, "") for line in lines]
    return {
        "summary": summary[:_LONGEST_LINE],
        "traceback": "\n".join(line[:_LONGEST_LINE] for line in lines)[-_MOST_CHARACTERS:],
    }


def was_raised_by_statement(error: BaseException) -> bool:
    """By a `raise` in the program, and not by an operation that went wrong."""
    last = _entries(error)[-1]
    return (
        _is_programs(last) and opcode.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    )


_DENIED = (errno.EPERM, errno.EACCES, errno.ENOSYS, errno.EROFS)
_LONGEST_QUOTE = 90
_RULE = "Case code cannot use files, the network or other processes."
_PROJECTS_RULE = "Tests can use only the project's files and a scratch folder: no network or other processes."

_confined = False
_project: tuple[str, ...] = ()


def explain_denials_in(project: str) -> None:
    """That folder holds the program's files, which a script's are known by having no folder."""
    global _project
    _project = (project,)


def explain_denials_from_now_on() -> None:
    global _confined
    _confined = True
    os.system = _system  # type: ignore[assignment]


def _system(command: str) -> int:
    """The real one only returns a code when it cannot start the shell."""
    return os.waitpid(os.posix_spawn("/bin/sh", ["sh", "-c", command], {}), 0)[1]


def explanation(error: BaseException) -> str | None:
    denied = _denial_behind(error) if _confined else None
    if denied is None:
        return None
    calls = [entry for entry in _entries(error) if _is_programs(entry)]
    tried = f"`{_quote(calls[-1])}`" if calls else "an action"
    path = getattr(denied, "filename", None)
    target = f" on {path[:_LONGEST_QUOTE]!r}" if type(path) is str and path not in tried else ""
    return f"fmdesk's confinement denied {tried}{target}. {_PROJECTS_RULE if _project else _RULE}"


def _denial_behind(error: BaseException) -> BaseException | None:
    """A library may wrap the denial in an error of its own. What the program raises is left as it is."""
    link: BaseException | None = error
    for _ in range(5):
        if link is None or not (entries := _entries(link)):
            break
        if _is_denial(link, entries[-1]):
            return link
        if _is_programs(entries[-1]):
            break
        link = link.__cause__ or link.__context__
    return None


def _is_denial(error: BaseException, origin: TracebackType) -> bool:
    code = origin.tb_frame.f_code
    if code.co_name == "_get_default_tempdir":
        return True
    at = origin.tb_lasti
    while at > 0 and opcode.opname[code.co_code[at]] == "CACHE":
        at -= 2
    if "CALL" not in opcode.opname[code.co_code[at]]:
        return False
    kind = type(error)
    if kind in (PermissionError, OSError):
        return getattr(error, "errno", None) in _DENIED
    if kind.__module__ == "sqlite3":
        return getattr(error, "sqlite_errorname", None) == "SQLITE_CANTOPEN"
    return (kind.__module__, kind.__name__) == ("socket", "gaierror")


def _entries(error: BaseException) -> list[TracebackType]:
    entries, entry = [], error.__traceback__
    while entry:
        entries.append(entry)
        entry = entry.tb_next
    return entries


def _is_programs(entry: TracebackType) -> bool:
    name = entry.tb_frame.f_code.co_filename
    return name.startswith(_project) if _project else not name.startswith(("/", "<frozen"))


def _quote(entry: TracebackType) -> str:
    (frame,) = traceback.extract_tb(entry, 1)
    line = linecache.getline(frame.filename, frame.lineno or 0).encode(errors="replace")
    call = line[frame.colno : frame.end_colno if frame.end_lineno == frame.lineno else None]
    return (call or line).decode(errors="replace").strip()[:_LONGEST_QUOTE] or frame.name
