"""The `draw` command."""

from typing import Any

import click

import fmdesk
from fmdesk.cli import options
from fmdesk.cli.terminal import call


@click.command()
@options.together(options.case, options.version, options.fixture, options.step)
@click.option("--scene", metavar="NAME", help="Default: the one that fits best.")
@click.option("--variable", metavar="NAME", help="Which of the program's variables to draw.")
@click.option(
    "--read",
    multiple=True,
    metavar="NAME=LAYOUT",
    help="How to read a variable, as in circles=circle:id,x,y,r.",
)
@options.output(metavar="FILE", help="Write a PNG or an SVG. Needs no display.")
@options.together(options.force, options.with_, options.running, options.as_json)
def draw(**given: Any) -> int:
    """Draw a fixture from the program's own values."""
    return call(fmdesk.draw, **given)
