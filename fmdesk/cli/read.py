"""`show` and `diff`, which run nothing."""

from pathlib import Path

import click

from fmdesk.cli import options
from fmdesk.cli.output import print_diff, print_json, say
from fmdesk.diff.lines import LONG_LINE, source_lines, unified_diff
from fmdesk.formats.record import record_from_case
from fmdesk.model.case import prose_fields
from fmdesk.values.text import shorten
from fmdesk.verification.verify import hash_summary

_HASHES = {True: "SHA-256 matches", False: "SHA-256 does not match", None: "no hash"}


@click.command()
@options.case
@options.candidates
@options.as_json
def show(reference: str, candidates: tuple[Path, ...], as_json: bool) -> None:
    """Print a case. Runs nothing."""
    case = options.load_case(reference, candidates)
    if as_json:
        print_json(record_from_case(case))
        return
    facts = (case.id, case.category, f"variant {case.variant}", hash_summary(case)[1])
    say(" · ".join(filter(None, facts)), bold=True)
    for title, text in prose_fields(case):
        say(f"\n{title}", bold=True)
        say(text)
    for version in case.versions:
        say(f"\n{version.name}.py ({_HASHES[version.hash_matches]})", bold=True)
        for number, line in enumerate(source_lines(version.source), 1):
            say(f"{number:4}  {shorten(line, LONG_LINE)}")


@click.command()
@options.case
@options.left
@options.right
@options.candidates
@options.as_json
def diff(reference: str, left: str, right: str | None, candidates: tuple[Path, ...], as_json: bool) -> None:
    """Print a unified diff of two versions."""
    case = options.load_case(reference, candidates)
    old, new = options.sides(case, left, right)
    text = unified_diff(old.source, new.source, f"{old.name}.py", f"{new.name}.py")
    if as_json:
        print_json({"left": old.name, "right": new.name, "diff": text})
        return
    print_diff(text)
