"""What the operations share: the warm pool, trust, progress, and the meaning of the usual keywords."""

import atexit
import contextlib
import os
import shutil
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path

from fmdesk.api.engine import DEFAULT_SECONDS, Context, Pool
from fmdesk.api.keywords import Arguments, CaseLike, PathLike, Paths, several
from fmdesk.formats.text import read_json
from fmdesk.library.index import find_case
from fmdesk.model.case import BROKEN, FIXED, REFERENCE, Case, Version
from fmdesk.model.errors import InputError, Untrusted
from fmdesk.model.outcome import Argument, Call
from fmdesk.repair import found
from fmdesk.repair.answer import with_candidate_file
from fmdesk.repair.found import Progress
from fmdesk.repair.local import with_local_repair
from fmdesk.runner.decode import from_python
from fmdesk.runner.launcher import UNCONFINED
from fmdesk.storage.interpreters import chosen_interpreter
from fmdesk.storage.trust import RISK, remember_answer, require_trust, strangers, was_refused
from fmdesk.values.nodes import Node, Opaque, Value
from fmdesk.values.text import literal_line


class User:
    """Whoever waits for an operation. This one is a script: it sees no progress, and cannot be asked."""

    can_answer = False

    def agrees(self, question: str) -> bool:
        return False

    def warn(self, text: str) -> None:
        warnings.warn(text, stacklevel=2)

    def progress(self, label: str) -> contextlib.AbstractContextManager[Callable[[float], None]]:
        """Gives a function to call with the share that is done."""
        return contextlib.nullcontext(lambda _: None)


user = ContextVar("user", default=User())  # noqa: B039 - it has no state
_pools: dict[tuple[str | None, str | None], Pool] = {}
_lock = threading.Lock()


def new_context(
    python: PathLike | None = None, timeout: float = DEFAULT_SECONDS, trust: bool = False
) -> Context:
    """On the pool that all calls with this interpreter share. No process starts until one is needed."""
    interpreter = None if python is None else os.fspath(python)
    if interpreter and (found := shutil.which(interpreter)):
        interpreter = os.path.abspath(found)
    key = (interpreter, os.environ.get(UNCONFINED))
    with _lock:
        if key not in _pools:
            _pools[key] = Pool(interpreter, chosen_interpreter)
        return Context(_pools[key], timeout, permit=None if trust else require_trust)


@atexit.register
def close_pools() -> None:
    with _lock:
        while _pools:
            _pools.popitem()[1].close()


def _forget_pools() -> None:
    """A fork, as `multiprocessing` makes, must not talk to its parent's children."""
    global _lock
    _lock = threading.Lock()
    _pools.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_pools)


def open_case(
    context: Context,
    case: CaseLike,
    with_: Paths = (),
    local: bool = True,
    named: Sequence[str | None] = (),
    unread: list[InputError] | None = None,
) -> Case:
    """With the user's local repair, unless it is loaded already, and with a version for each file.

    `named` are the versions that will be asked for. If `reference` is one, a repair may have to be found.
    A file that cannot be read is left out with a warning, unless it would be used. With `unread`, it is
    listed there instead, unless none can be read.
    """
    if not isinstance(case, Case):
        case = find_case(os.fspath(case))
        case = with_local_repair(case) if local else case
    paths = list(map(Path, several(with_)))
    if REFERENCE in named and REFERENCE not in (*case.names, *(path.stem for path in paths)):
        case = _with_reference(context, case)
    for path in paths:
        context.pool.prepare(case)  # It parses what is too new for this interpreter.
        try:
            case = with_candidate_file(case, path)
        except InputError as error:
            if unread is None and not _is_used(path, paths, named):
                user.get().warn(f"{error}; it is left out")
            elif unread is None or len(unread) + 1 == len(paths):
                raise
            else:
                unread.append(error)
    return case


def _is_used(path: Path, paths: Sequence[Path], named: Sequence[str | None]) -> bool:
    """A side that is left out, and is not the broken one, takes the first file that is not named."""
    takes_one = None in named and (named[-1] is None or BROKEN in named)
    unnamed = [one for one in paths if one.stem not in named]
    return not named or path not in unnamed or (takes_one and path == unnamed[0])


def _with_reference(context: Context, case: Case) -> Case:
    if found.given_repair(case):
        return case
    search = found_repairs(context, case)
    if not search.repairs:
        problem = "there is no `reference`: the case has no repair, you have kept none, and none was found"
        raise InputError(case.where, f"{problem}. {search.failure}")
    return case.with_version(found.found_version(search))


def found_repairs(context: Context, case: Case, seconds: float = found.DEFAULT_SECONDS) -> Progress:
    permit_case(context, case)
    with user.get().progress("Looking for a repair") as show:
        return found.find(context, case, seconds, show)


def permit_case(context: Context, case: Case) -> None:
    """Before a case runs unconfined, a user who can answer is asked once. The answer is remembered."""
    unconfined = context.permit and user.get().can_answer and not context.pool.protection(case).confined
    if unconfined and strangers(case) and not was_refused(case):
        remember_answer(case, _agrees(case.where))
    context.require_permit(case)


def permit_files(context: Context, path: Path) -> Context:
    """For files that are not a case yet, and so have no hashes to remember an answer by."""
    if not context.permit or context.pool.protection().confined:
        return context
    if not _agrees(str(path)):
        raise Untrusted(path, f"not run. {RISK} Add --trust to run it")
    return replace(context, permit=None)


def _agrees(what: str) -> bool:
    return user.get().agrees(f"{RISK}\nRun {literal_line(what)}?")


def carry_out(label: str, shares: Iterable[float]) -> None:
    """Work that is interrupted between two steps is closed at once, and so tidies up."""
    try:
        with user.get().progress(label) as show:
            for share in shares:
                show(share)
    finally:
        if isinstance(shares, Generator):
            shares.close()


def two_sides(case: Case, left: str | None, right: str | None, may_be_alone: bool = False) -> list[Version]:
    """Broken and the best version. A side that is left out is never the version that the other side names."""
    if left is not None and right is not None:
        return [case.version(left), case.version(right)]
    if len(case.versions) == 1 and not may_be_alone:
        case.version(left or right or BROKEN)
        raise InputError(case.where, "it has only the broken version; add one to compare with --with")
    if right is not None:
        return [case.best if right == BROKEN else case.version(BROKEN), case.version(right)]
    named = case.version(BROKEN if left is None else left)
    if named.name != case.best.name or named.name == BROKEN:
        return [named, case.best]
    rival = replace(case, versions=tuple(one for one in case.versions if one is not named)).best
    return [named, rival if rival.candidate or rival.name == FIXED else case.version(BROKEN)]


def text_of(number: int | str | None) -> str | None:
    """A variant or a fixture, as the model takes it."""
    return None if number is None else str(number)


def own_input(given: Arguments, fixture: int | str | None = None) -> tuple[Call, str]:
    """The arguments for `solve`, and a label for them."""
    path = None if isinstance(given, Sequence) and not isinstance(given, str) else Path(given)
    if fixture is not None:
        raise InputError(path or "input", "give --input or --fixture, not both")
    values = read_json(path) if path else several(given)
    if not isinstance(values, list):
        raise InputError(str(path), "it must hold a JSON list: the arguments for solve")
    call = tuple(Argument(f"argument {number}", from_python(one)) for number, one in enumerate(values, 1))
    if not path:
        _require_data([argument.value for argument in call])
    return call, path.name if path else "input"


def _require_data(pending: list[Value]) -> None:
    """Anything else would reach the case as a stand-in, and fail it for no fault of its own."""
    seen = set()
    while pending:
        value = pending.pop()
        if isinstance(value, Opaque):
            advice = "give plain numbers, text, lists, tuples, sets and dicts"
            raise InputError(
                "input", f"a value of the type {value.type_name} cannot be sent to a case; {advice}"
            )
        if isinstance(value, Node) and value not in seen:
            seen.add(value)
            pending += (*value.items, *value.keys)
