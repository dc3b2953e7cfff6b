"""`export`: write a case out."""

from pathlib import Path

import click

from fmdesk.authoring.record import rerecorded
from fmdesk.cli import options
from fmdesk.cli.output import print_json, say
from fmdesk.cli.replacing import refuse_to_replace
from fmdesk.formats.write import FOLDER, FORMS, form_for, write_case


@click.command()
@options.case
@click.option("-o", "--output", type=options.PATH, required=True, metavar="PATH")
@click.option(
    "--format",
    "form",
    type=click.Choice(FORMS),
    help="Default: by the name (.json, .zip, .patch, .py, or a folder).",
)
@click.option("--version", "name", metavar="V", help="For a patch or a script. Default: as for --right.")
@click.option("--rerecord", is_flag=True, help="Replace the hashes and recorded results with fresh ones.")
@options.force
@options.candidates
@options.runs()
@options.as_json
def export(
    reference: str,
    output: Path,
    form: str | None,
    name: str | None,
    rerecord: bool,
    force: bool,
    candidates: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Write a case as a JSON record, a zip or a folder, or one version as a patch or a script."""
    case = options.load_case(reference, candidates)
    form = form or form_for(output)
    refuse_to_replace(output, force, is_folder=form == FOLDER)
    if rerecord:
        with options.running_case(case) as context:
            case = rerecorded(context, case)
    write_case(case, output, form, case.version(name) if name else None)
    if as_json:
        print_json({"id": case.id, "path": str(output), "format": form})
    else:
        say(f"Wrote {case.id} to {output}")
