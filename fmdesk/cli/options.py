"""The options that several commands share. Each has the name of its keyword in the API, which checks it."""

from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path
from typing import Any

import click

from fmdesk.api.engine import DEFAULT_SECONDS

Decorator = Callable[[Any], Any]
PATH = click.Path(path_type=Path)


def together(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


case = click.argument("case")
with_ = click.option(
    "--with",
    "with_",
    type=PATH,
    multiple=True,
    metavar="FILE.py",
    help="Add a version named after the file: a program, a function, a patch, or chat that holds one.",
)
field = click.option(
    "--field",
    multiple=True,
    metavar="ROLE=KEY",
    help="Where an export's records keep a part, such as broken=code.buggy. Repeatable.",
)
output = partial(click.option, "-o", "--output", type=PATH)
force = click.option("--force", is_flag=True, help="Replace a file that is already there.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print strict JSON and nothing else.")
version = click.option("--version", default="broken", show_default=True, metavar="V")
sides = together(
    click.option("--left", metavar="V", help="Default: broken."),
    click.option("--right", metavar="V", help="Default: the first --with, else fixed, else attempt."),
)
variants = click.option("--variant", metavar="N|all", help="Default: the case's own.")
own_input = click.option(
    "--input", type=PATH, metavar="FILE", help="A JSON list of arguments for solve, in place of a fixture."
)
fixture = together(
    click.option("--variant", metavar="N", help="Default: the case's own."),
    click.option("--fixture", metavar="K", help="An index from 0, or a label. Default: the first failing."),
    own_input,
)
step = click.option("--step", type=int, metavar="S", help="From 0, or from the end if negative.")
max_steps = click.option("--max-steps", type=int, metavar="N", help="Stop recording there.")
verifying = together(
    variants,
    click.option("--jobs", type=int, metavar="N", help="Cases at a time. Default: one for each core."),
    click.option(
        "--report", type=PATH, metavar="FILE", help="Write a line for each case, as .jsonl or .csv."
    ),
    force,
)
python = click.option("--python", metavar="PATH", help="The interpreter that runs case code.")
trust = click.option("--trust", is_flag=True, help="Run case code even where it cannot be confined.")
timeout = partial(click.option, "--timeout", type=float, metavar="SECONDS")
running = together(
    timeout(default=DEFAULT_SECONDS, show_default=True, help="For each fixture."), python, trust
)
