"""The arguments and options that several commands share."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from fmdesk.formats.fields import ROLES
from fmdesk.library.shipped import find_case
from fmdesk.model.case import Case
from fmdesk.repair.candidate import with_candidate_file
from fmdesk.repair.local import with_local_repair
from fmdesk.runner.child import DEFAULT_SECONDS, Context
from fmdesk.runner.launcher import Launcher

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
timeout = click.option(
    "--timeout",
    type=SECONDS,
    callback=not_nan,
    default=DEFAULT_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="For each fixture.",
)
python = click.option("--python", metavar="PATH", help="The interpreter that runs case code.")


def load_case(reference: str, files: Sequence[Path] = ()) -> Case:
    loaded = with_local_repair(find_case(reference))
    for path in files:
        loaded = with_candidate_file(loaded, path)
    return loaded


@contextlib.contextmanager
def running(interpreter: str | None, seconds: float) -> Iterator[Context]:
    with Launcher(interpreter) as launcher:
        yield Context(launcher, seconds)
