"""Tells an action that confinement denied from an error of the program's own, and puts it in words.

It works from the exception alone. An audit hook would know more, but is called for every `id()`.
"""

import errno
import linecache
import opcode
import os
import traceback
from types import TracebackType

_DENIED = (errno.EPERM, errno.EACCES, errno.ENOSYS)
_LONGEST_QUOTE = 90
_RULE = "Case code cannot use files, the network or other processes."

_confined = False


def explain_from_now_on() -> None:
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
    return f"fmdesk's confinement denied {tried}{target}. {_RULE}"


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
    return not name.startswith(("/", "<frozen"))


def _quote(entry: TracebackType) -> str:
    (frame,) = traceback.extract_tb(entry, 1)
    line = linecache.getline(frame.filename, frame.lineno or 0).encode(errors="replace")
    call = line[frame.colno : frame.end_colno if frame.end_lineno == frame.lineno else None]
    return (call or line).decode(errors="replace").strip()[:_LONGEST_QUOTE] or frame.name
