"""The arguments and options that several commands share."""

import contextlib
import functools
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from fmdesk.formats.fields import ROLES
from fmdesk.library.index import find_case
from fmdesk.model.case import Case, Version
from fmdesk.model.errors import Untrusted
from fmdesk.repair.candidate import with_candidate_file
from fmdesk.repair.local import with_local_repair
from fmdesk.runner.pool import DEFAULT_SECONDS, Context, Pool
from fmdesk.storage.trust import RISK, remember_answer, require_trust, strangers, was_refused
from fmdesk.values.text import literal_line

_Command = TypeVar("_Command", bound=Callable[..., None])
PATH = click.Path(path_type=Path)


def not_nan(_context: click.Context, _parameter: click.Parameter, number: float) -> float:
    """NaN passes any test of range."""
    if math.isnan(number):
        raise click.BadParameter("give a number")
    return number


def _fields(_context: click.Context, _parameter: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    pairs = [one.partition("=") for one in given]
    if any(role not in ROLES or not key for role, _, key in pairs):
        raise click.BadParameter(f"write ROLE=KEY, where ROLE is one of {', '.join(ROLES)}")
    return {role: key for role, _, key in pairs}


case = click.argument("reference", metavar="CASE")
candidates = click.option(
    "--with",
    "candidates",
    type=PATH,
    multiple=True,
    metavar="FILE.py",
    help="Add a version named after the file: a whole program, only solve and its helpers, or a .patch.",
)
fields = click.option(
    "--field",
    "fields",
    multiple=True,
    callback=_fields,
    metavar="ROLE=KEY",
    help="Where an export's records keep a part, such as broken=code.buggy. Repeatable.",
)
force = click.option("--force", is_flag=True, help="Replace a file that is already there.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print strict JSON and nothing else.")
variant = click.option("--variant", metavar="N", help="Default: the case's own.")
variants = click.option("--variant", metavar="N|all", help="Default: the case's own.")
fixture = click.option(
    "--fixture", metavar="K", help="An index from 0, or a label. Default: the first failing."
)
own_input = click.option(
    "--input",
    "input_file",
    type=PATH,
    metavar="FILE",
    help="A JSON list of arguments for solve, in place of a fixture.",
)
left = click.option("--left", default="broken", metavar="V", show_default=True)
right = click.option("--right", metavar="V", help="Default: the first --with, else fixed, else attempt.")
SECONDS = click.FloatRange(0, 86_400, min_open=True)


def runs(
    seconds: float = DEFAULT_SECONDS, meaning: str = "For each fixture."
) -> Callable[[_Command], _Command]:
    """The options of a command that runs case code. `running` reads them."""
    option = functools.partial(click.option, expose_value=False, callback=_keep)
    timeout = option(
        "--timeout", type=SECONDS, default=seconds, show_default=True, metavar="SECONDS", help=meaning
    )
    python = option("--python", metavar="PATH", help="The interpreter that runs case code.")
    trust = option("--trust", is_flag=True, help="Run case code even where it cannot be confined.")
    return lambda command: timeout(python(trust(command)))


def _keep(context: click.Context, parameter: click.Parameter, value: Any) -> None:
    context.meta[str(parameter.name)] = (
        not_nan(context, parameter, value) if isinstance(value, float) else value
    )


def load_case(reference: str, files: Sequence[Path] = ()) -> Case:
    loaded = with_local_repair(find_case(reference))
    for path in files:
        loaded = with_candidate_file(loaded, path)
    return loaded


def sides(loaded: Case, left: str, right: str | None) -> list[Version]:
    return [loaded.version(left), loaded.version(right) if right else loaded.best]


@contextlib.contextmanager
def running(made_here: Path | None = None) -> Iterator[Context]:
    """`made_here` names files that are not a case yet, and so have no hashes to remember an answer by."""
    given = click.get_current_context().meta
    with Pool(given["python"]) as pool:
        permit = None if given["trust"] else require_trust
        if made_here and permit and not pool.protection().confined:
            if not _agrees(str(made_here)):
                raise Untrusted(made_here, f"not run. {RISK} Add --trust to run it")
            permit = None
        yield Context(pool, given["timeout"], permit=permit)


@contextlib.contextmanager
def running_case(chosen: Case) -> Iterator[Context]:
    """On a terminal, it asks before the case runs unconfined, and remembers the answer."""
    with running() as context:
        unconfined = context.permit and _can_ask() and not context.pool.protection().confined
        if unconfined and strangers(chosen) and not was_refused(chosen):
            remember_answer(chosen, _agrees(chosen.where))
        context.require_permit(chosen)
        yield context


def _can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _agrees(what: str) -> bool:
    return _can_ask() and click.confirm(f"{RISK}\nRun {literal_line(what)}?", err=True)
