"""The commands for a model's answers."""

from typing import Any

import click

import fmdesk
from fmdesk.cli import options
from fmdesk.cli.terminal import call


@click.command()
@click.argument("cases", nargs=-1, metavar="CASE...")
@options.output(required=True, metavar="FILE.jsonl")
@click.option("--search", metavar="TEXT", help="Add the library's cases that match. '' matches all.")
@click.option("--category", metavar="NAME", help="Add the library's cases of this category.")
@click.option("--hint", multiple=True, metavar="title|root-cause|failed-approach|attempt", help="Repeatable.")
@options.together(options.force, options.as_json)
def prompts(cases: tuple[str, ...], **given: Any) -> int:
    """Write tasks for a model: the contract and the broken code, and nothing that gives the repair away."""
    return call(fmdesk.prompts, *cases, **given)
