"""`report`: a case's findings as one HTML file."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fmdesk.cli import options
from fmdesk.cli.output import print_json, say
from fmdesk.cli.replacing import refuse_to_replace
from fmdesk.cli.run import run_versions
from fmdesk.cli.targets import Wanted, fixture_index
from fmdesk.model.case import BROKEN, Version
from fmdesk.model.outcome import Status
from fmdesk.runner.pool import Context
from fmdesk.storage.case_store import NOTES, PICTURE, CaseStore

if TYPE_CHECKING:
    from fmdesk.findings.gather import Side, Subject


@click.command()
@options.case
@click.option("-o", "--output", type=options.PATH, required=True, metavar="FILE.html")
@options.left
@options.right
@options.variant
@options.fixture
@options.own_input
@click.option("--note/--no-note", default=True, help="Include your note on the case. Default: yes.")
@options.force
@options.candidates
@options.runs()
@options.as_json
def report(
    reference: str,
    output: Path,
    left: str,
    right: str | None,
    variant: str | None,
    fixture: str | None,
    input_file: Path | None,
    note: bool,
    force: bool,
    candidates: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Write the diff, results, pictures and first difference as one HTML file. Needs no display."""
    from fmdesk.findings.gather import Subject, gather
    from fmdesk.findings.page import check_page_name

    case = options.load_case(reference, candidates)
    versions = options.sides(case, left, right)
    chosen, store = case.one_variant(variant), CaseStore(case)
    check_page_name(case, output)
    refuse_to_replace(output, force)
    text, choices = store.texts(NOTES).get("text", "") if note else "", store.texts(PICTURE)
    with options.running_case(case) as context:
        runs = run_versions(context, case, case.versions, [chosen], not as_json, inputs=True)
        others = [number for number in case.variants if number != chosen]
        for version, run in zip(case.versions, tuple(runs), strict=True):
            # What hangs in one variant is likely to in the rest, which only add scores.
            if others and not any(outcome.status is Status.TIMEOUT for outcome in run.outcomes):
                runs += run_versions(context, case, [version], others, not as_json)
        known = {(run.version, run.variant): run for run in runs}
        subject = Subject(case, chosen, (), known, input_file is not None, text, choices)
        sides = _sides(context, subject, Wanted(case, variant, fixture, input_file), versions)
        findings = gather(replace(subject, sides=sides), context)

    from fmdesk.gui.display import prepare_display

    prepare_display(needs_screen=False)
    from fmdesk.gui.application import findings_to_file

    findings_to_file(findings, output)
    label = next((outcome.label for outcome in findings.subject.outcomes), None)
    if as_json:
        print_json(
            {"id": case.id, "path": str(output), "left": versions[0].name, "right": versions[1].name}
            | {"variant": chosen, "fixture": label, "diverges": bool(findings.parting.places)}
            | {"explanation": findings.parting.explanation}
        )
    else:
        say(f"Wrote {output}")


def _sides(context: Context, subject: "Subject", wanted: Wanted, versions: list[Version]) -> list["Side"]:
    from fmdesk.findings.gather import Side

    if wanted.input_file:
        return [Side(one, *wanted.resolve_with_state(context, one)[1:]) for one in versions]
    runs = [subject.run(version.name) for version in versions]
    made = [run for run in (*runs, subject.run(BROKEN)) if run.outcomes]
    if not made and wanted.fixture is None:
        return [Side(version) for version in versions]
    failing = [run for run in made if run.passes < len(run.outcomes) and wanted.fixture is None]
    index = fixture_index(subject.case, (failing or made or runs)[0], wanted.fixture)
    return [Side(version, run.outcome(index)) for version, run in zip(versions, runs, strict=True)]
