"""The `library` commands."""

from pathlib import Path
from typing import Any

import click

import fmdesk
from fmdesk.cli import options
from fmdesk.cli.terminal import call, call_verifying
from fmdesk.library.catalogue import VERIFICATIONS
from fmdesk.storage.case_store import PROGRESSES

_query = options.together(
    click.argument("text", nargs=-1, metavar="[TEXT]...", callback=lambda *given: " ".join(given[2])),
    click.option("--category", metavar="NAME", help="Only this category."),
    click.option("--family", metavar="NAME", help="Only this family."),
    click.option("--repair/--no-repair", default=None, help="Only cases with a repair, or without."),
    click.option("--verified", type=click.Choice(VERIFICATIONS), help="By the last `library verify`."),
    click.option("--progress", type=click.Choice(PROGRESSES), help="By your own work on the case."),
)


@click.group()
def library() -> None:
    """Keep many cases on this machine: add, search, verify, split and export them."""


@library.command()
@click.argument("paths", nargs=-1, type=options.PATH, metavar="PATH...")
@click.option("--replace", is_flag=True, help="Replace a case that is there with other content.")
@options.together(options.field, options.as_json)
def add(paths: tuple[Path, ...], **given: Any) -> int:
    """Copy files, folders and exports into the library. With no PATH, finish an interrupted add."""
    return call(fmdesk.library.add, *paths, **given)


# Text such as `-1` is searched for, and not taken for an option.
@library.command(context_settings={"ignore_unknown_options": True})
@click.option("--limit", type=int, metavar="N", help="Default: 50.")
@options.together(_query, options.as_json)
def search(**given: Any) -> int:
    """Find cases by the starts of words in their id, title, contract, root cause or source."""
    return call(fmdesk.library.search, **given)


@library.command()
@options.together(options.verifying, _query, options.running, options.as_json)
def verify(**given: Any) -> int:
    """Verify the cases found, or all of them, and remember the results."""
    return call_verifying(fmdesk.library.verify, **given)


@library.command()
@click.option("--test", type=float, metavar="FRACTION", help="Default: 0.2.")
@click.option("--seed", metavar="S", help="Default: 0.")
@options.output(metavar="DIR", help="Write train.jsonl and test.jsonl here.")
@options.together(options.force, _query, options.as_json)
def split(**given: Any) -> int:
    """Split the cases found, or all of them, with no family or evaluation group on both sides."""
    return call(fmdesk.library.split, **given)


@library.command()
@options.output(required=True, metavar="FILE.jsonl")
@options.together(options.force, _query, options.as_json)
def export(**given: Any) -> int:
    """Write the cases found, or all of them, as JSON Lines. A name ending in .gz, .xz or .bz2 compresses."""
    return call(fmdesk.library.export, **given)


@library.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@options.as_json
def remove(ids: tuple[str, ...], **given: Any) -> int:
    """Take cases out of the library. Their files, and your work on them, stay."""
    return call(fmdesk.library.remove, *ids, **given)


@library.command()
@options.as_json
def rebuild(**given: Any) -> int:
    """Build the index again, mending a damaged one. Drafts, notes and own fixtures are not touched."""
    return call(fmdesk.library.rebuild, **given)
