"""`verify`: are these cases what they claim to be?"""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from fmdesk.cli import options
from fmdesk.cli.output import complain, print_json, print_table, progress, say
from fmdesk.formats.collection import Entry, entries
from fmdesk.library.index import find_case
from fmdesk.model.errors import InputError
from fmdesk.verification.bulk import verify_all
from fmdesk.verification.report import Summary, report_writer
from fmdesk.verification.verify import Verdict

_MOST_TICKS = 100
"""On a terminal, more would scroll the problems away, and redraw the bar for each."""

jobs_option = click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Cases at a time. Default: one for each core."
)
report_option = click.option(
    "--report", type=options.PATH, metavar="FILE", help="Write a line for each case, as .jsonl or .csv."
)


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@options.variants
@jobs_option
@report_option
@options.fields
@options.runs()
@options.as_json
def verify(
    paths: tuple[str, ...],
    variant: str | None,
    jobs: int | None,
    report: Path | None,
    fields: dict[str, str],
    as_json: bool,
) -> None:
    """Check hashes and recorded results, and that only the repair passes.

    A PATH is a case, a folder, an export or an id.
    """
    if report and _would_be_read(report, paths):
        raise InputError(report, "it is among the files to verify; choose another name for the report")
    with (
        options.running() as context,
        contextlib.closing(verify_all(context, _entries(paths, fields), variant, jobs)) as verdicts,
    ):
        sys.exit(print_verdicts(verdicts, report, as_json))


def _would_be_read(report: Path, references: Sequence[str]) -> bool:
    target = Path(os.path.realpath(report))
    folders = target.parents if target.suffix.lower() != ".csv" and os.path.exists(target) else ()
    return any(Path(os.path.realpath(reference)) in (target, *folders) for reference in references)


def _entries(references: Sequence[str], fields: dict[str, str]) -> Iterator[Entry]:
    for done, reference in enumerate(references):
        found: Iterable[Entry] = [Entry(reference, partial(find_case, reference))]
        if os.path.lexists(reference):
            found = entries(Path(reference), fields)
        yield from (replace(entry, share=(done + entry.share) / len(references)) for entry in found)


def print_verdicts(verdicts: Iterable[Verdict], report: Path | None, as_json: bool) -> int:
    """Print each verdict as it comes, and give the exit code."""
    summary = Summary()
    watched = sys.stdout.isatty() and not as_json
    with (
        report_writer(report) if report else contextlib.nullcontext() as write,
        progress("Verifying", not as_json) as show,
    ):
        for verdict in verdicts:
            summary.add(verdict)
            if write:
                write(verdict)
            if not (verdict.ok and watched and summary.ok > _MOST_TICKS):
                _print(verdict, as_json)
            elif summary.ok == _MOST_TICKS + 1:
                say("From here on, only cases with a problem are listed.")
            show(verdict.share)
    if summary.total > 1 and not as_json:
        _print_summary(summary)
    return 2 if summary.unreadable else 1 if summary.failed else 0


def _print(verdict: Verdict, as_json: bool) -> None:
    if verdict.unreadable:
        complain(verdict.problems[0])
    elif as_json:
        print_json({name: getattr(verdict, name) for name in ("id", "ok", "problems", "hashes", "recorded")})
    elif verdict.problems:
        say(f"✗ {verdict.id}", "red")
        for problem in verdict.problems:
            say(f"    {problem}")
    else:
        recorded = f", {verdict.recorded} recorded checks reproduce" if verdict.recorded else ""
        say(f"✓ {verdict.id}: {verdict.hashes}{recorded}", "green")


def _print_summary(summary: Summary) -> None:
    rows = [
        [
            (row.category, ""),
            (f"{row.total:,}", ""),
            (f"{row.ok:,}", ""),
            *((f"{count:,}", "red" if count else "") for count in (row.failed, row.unreadable)),
        ]
        for row in summary.rows()
    ]
    say()
    print_table(["Category", "Cases", "Ok", "Failed", "Unreadable"], rows)
    say(summary.text, "green" if summary.ok == summary.total else "red", bold=True)
