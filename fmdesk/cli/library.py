"""`library`: add, search, check, split and export the cases kept on this machine."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from fmdesk.cli import options
from fmdesk.cli.output import complain, print_json, print_table, progress, say
from fmdesk.cli.replacing import refuse_to_replace
from fmdesk.cli.verify import jobs_option, print_verdicts, report_option
from fmdesk.library import adding
from fmdesk.library.catalogue import VERIFICATIONS, Query
from fmdesk.library.export import SPLIT_NAMES, export_cases, export_split
from fmdesk.library.index import Conflict, open_library
from fmdesk.library.rebuild import Rebuilding
from fmdesk.library.split import split as split_cases
from fmdesk.library.verdicts import verify_and_remember
from fmdesk.model.errors import InputError
from fmdesk.storage.case_store import NEW, PROGRESSES, all_progress
from fmdesk.values.text import plural

_MOST_REJECTIONS_SHOWN = 20
_QUERY = (
    click.argument("words", nargs=-1, metavar="[TEXT]..."),
    click.option("--category", default="", metavar="NAME", help="Only this category."),
    click.option("--family", default="", metavar="NAME", help="Only this family."),
    click.option("--repair/--no-repair", default=None, help="Only cases with a repair, or without."),
    click.option("--verified", type=click.Choice(VERIFICATIONS), help="By the last `library verify`."),
    click.option("--progress", "stage", type=click.Choice(PROGRESSES), help="By your own work on the case."),
)
# Text such as `-1` is searched for, and not taken for an option.
_SEARCHING = {"ignore_unknown_options": True}


@click.group()
def library() -> None:
    """Keep many cases on this machine: add, search, verify, split and export them."""


def _selecting(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command the numbers of the cases that the text and filters find."""

    @functools.wraps(command)
    def select(
        words: tuple[str, ...],
        category: str,
        family: str,
        repair: bool | None,
        verified: str | None,
        stage: str | None,
        **rest: Any,
    ) -> None:
        query = Query(" ".join(words), category, family, repair, verified or "", stage or "")
        with open_library() as opened:
            numbers = opened.catalogue.find(query, all_progress() if stage else {})
        command(numbers, **rest)

    return functools.reduce(lambda wrapped, option: option(wrapped), reversed(_QUERY), select)


@library.command()
@click.argument("paths", nargs=-1, type=options.PATH, metavar="PATH...")
@options.fields
@click.option("--replace", is_flag=True, help="Replace a case that is there with other content.")
@options.as_json
def add(paths: tuple[Path, ...], fields: dict[str, str], replace: bool, as_json: bool) -> None:
    """Copy files, folders and exports into the library. With no PATH, finish an interrupted add."""
    sources = [adding.Source(path, fields, replace) for path in paths] or adding.known_sources(True)
    if not sources:
        raise click.UsageError("Name a file, a folder or an export: no add is waiting to be finished.")
    tally = adding.Tally()
    _carry_out("Adding", adding.add(sources, tally), not as_json)
    if as_json:
        rejected = [{"where": error.where, "reason": error.cause} for error in tally.rejected]
        print_json({"added": tally.added, "unchanged": tally.unchanged, "rejected": rejected})
    else:
        for error in tally.rejected[1:_MOST_REJECTIONS_SHOWN]:
            say(f"✗ {error}", "red")
        say(tally.sentence)
        if any(isinstance(error, Conflict) for error in tally.rejected):
            say("Add --replace to take the new content in place of the old.")
    if tally.rejected:
        others = len(tally.rejected) - 1
        complain(f"{tally.rejected[0]}" + (f" (and {others:,} more rejected)" if others else ""))
        sys.exit(2)


@library.command(context_settings=_SEARCHING)
@click.option("--limit", type=click.IntRange(0), default=50, show_default=True, metavar="N")
@options.as_json
@_selecting
def search(numbers: list[int], limit: int, as_json: bool) -> None:
    """Find cases by the starts of words in their id, title, contract, root cause or source."""
    with open_library() as opened:
        rows = opened.catalogue.rows(numbers[:limit])
    if as_json:
        stages = all_progress()
        cases = [
            {name: getattr(row, name) for name in ("id", "title", "category", "family", "evaluation_group")}
            | {"has_repair": bool(row.has_repair), "verified": row.verification}
            | {"progress": stages.get(row.store, NEW)}
            for row in rows
        ]
        print_json({"total": len(numbers), "cases": cases})
        return
    if rows:
        cells = [[(row.id, "bold"), (row.title, ""), (row.category, "dim")] for row in rows]
        print_table(["Id", "Title", "Category"], cells)
    say(plural(len(numbers), "case") + (f"; the first {limit:,} are shown" if len(numbers) > limit else ""))


@library.command()
@options.variants
@jobs_option
@report_option
@options.runs()
@options.as_json
@_selecting
def verify(
    numbers: list[int],
    variant: str | None,
    jobs: int | None,
    report: Path | None,
    as_json: bool,
) -> None:
    """Verify the cases found, or all of them, and remember the results."""
    _require(numbers)
    with (
        options.running() as context,
        contextlib.closing(verify_and_remember(context, numbers, variant, jobs)) as verdicts,
    ):
        sys.exit(print_verdicts(verdicts, report, as_json))


@library.command()
@click.option(
    "--test",
    "share",
    type=click.FloatRange(0, 1),
    callback=options.not_nan,
    default=0.2,
    show_default=True,
    metavar="FRACTION",
)
@click.option("--seed", default="0", show_default=True, metavar="S")
@click.option(
    "-o", "--output", type=options.PATH, metavar="DIR", help="Write train.jsonl and test.jsonl here."
)
@options.force
@options.as_json
@_selecting
def split(
    numbers: list[int], share: float, seed: str, output: Path | None, force: bool, as_json: bool
) -> None:
    """Split the cases found, or all of them, with no family or evaluation group on both sides."""
    with open_library() as opened:
        sides = split_cases(opened.catalogue.kinships(), numbers, share, seed)
    if output:
        _require(numbers)
        for name in SPLIT_NAMES:
            refuse_to_replace(output / name, force)
        _carry_out("Writing", export_split(output, sides), not as_json)
    if as_json:
        print_json({"train": [one for _, one in sides.train], "test": [one for _, one in sides.test]})
    else:
        say(sides.sentence)
        say(f"Wrote them to {output}" if output else "--json lists the ids, and -o DIR writes the cases.")


@library.command()
@click.option("-o", "--output", type=options.PATH, required=True, metavar="FILE.jsonl")
@options.force
@options.as_json
@_selecting
def export(numbers: list[int], output: Path, force: bool, as_json: bool) -> None:
    """Write the cases found, or all of them, as JSON Lines. A name ending in .gz, .xz or .bz2 compresses."""
    _require(numbers)
    refuse_to_replace(output, force)
    _carry_out("Writing", export_cases(output, numbers), not as_json)
    if as_json:
        print_json({"path": str(output), "cases": len(numbers)})
    else:
        say(f"Wrote {plural(len(numbers), 'case')} to {output}")


@library.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@options.as_json
def remove(ids: tuple[str, ...], as_json: bool) -> None:
    """Take cases out of the library. Their files, and your work on them, stay."""
    with open_library(writing=True) as opened, opened.transaction():
        numbers = set()
        for case_id in ids:
            if (number := opened.number_of(case_id)) is None:
                raise InputError(case_id, "no library case has this id, so nothing was removed")
            numbers.add(number)
        opened.remove(numbers)
    if as_json:
        print_json({"removed": len(numbers)})
    else:
        say(f"Removed {plural(len(numbers), 'case')}")


@library.command()
@options.as_json
def rebuild(as_json: bool) -> None:
    """Build the index again, mending a damaged one. Drafts, notes and own fixtures are not touched."""
    rebuilding = Rebuilding()
    _carry_out("Rebuilding", rebuilding.run(), not as_json)
    if as_json:
        aside = rebuilding.set_aside
        print_json({"cases": rebuilding.cases, "set_aside": str(aside) if aside else None})
    else:
        say(rebuilding.sentence)


def _require(numbers: list[int]) -> None:
    if not numbers:
        raise InputError("The library", "no case was found; `fmdesk library search` shows what is there")


def _carry_out(label: str, shares: Iterable[float], show_progress: bool) -> None:
    with progress(label, show_progress) as show:
        for share in shares:
            show(share)
