"""`draw`: one version's picture of one fixture."""

from collections import Counter
from pathlib import Path

import click

from fmdesk.cli import options
from fmdesk.cli.output import print_json, say
from fmdesk.cli.targets import Wanted
from fmdesk.model.errors import InputError


@click.command()
@options.case
@click.option("--version", "name", default="broken", show_default=True, metavar="V")
@options.variant
@options.fixture
@options.own_input
@click.option(
    "-o", "--output", type=options.PATH, metavar="FILE", help="Write a PNG or an SVG. Needs no display."
)
@options.candidates
@options.timeout
@options.python
@options.as_json
def draw(
    reference: str,
    name: str,
    variant: str | None,
    fixture: str | None,
    input_file: Path | None,
    output: Path | None,
    candidates: tuple[Path, ...],
    timeout: float,
    python: str | None,
    as_json: bool,
) -> None:
    """Draw a fixture from the program's own values."""
    from fmdesk.runner.probe import final_state
    from fmdesk.scenes.catalogue import choose_scene, draw_scene
    from fmdesk.scenes.gather import evidence_of, sibling_evidence
    from fmdesk.scenes.shape_json import picture_json

    if output and output.suffix.lower() not in (".png", ".svg"):
        raise InputError(output, "a picture's name must end in .png or .svg")
    case = options.load_case(reference, candidates)
    version = case.version(name)
    with options.running(python, timeout) as context:
        target, outcome = Wanted(case, variant, fixture, input_file).resolve(context, version)
        evidence = evidence_of(case, version, outcome, final_state(context, target)[0])
    picture = draw_scene(choose_scene([evidence], sibling_evidence(case, target.earlier)), evidence)
    if output:
        from fmdesk.gui.display import prepare_display

        prepare_display(needs_screen=False)
        from fmdesk.gui.application import draw_to_file

        draw_to_file(picture, case, version, outcome.label, output)
    if as_json:
        failure = {"error": outcome.failure.summary} if outcome.failure else {}
        print_json(picture_json(picture) | failure)
        return
    say(f"{outcome.label}, {version.name}: {picture.scene}", bold=True)
    for line in filter(
        None, (outcome.failure.summary if outcome.failure else "", picture.caption, *picture.notes)
    ):
        say(line)
    roles = Counter(shape.role for shape in picture.shapes)
    say(
        f"Wrote {output}"
        if output
        else "Shapes: " + ", ".join(f"{count} {role}" for role, count in roles.items())
    )
