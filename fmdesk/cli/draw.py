"""`draw`: one version's picture of one fixture."""

from collections import Counter
from pathlib import Path

import click

from fmdesk.cli import options
from fmdesk.cli.output import print_json, say
from fmdesk.cli.targets import Wanted
from fmdesk.cli.trace import step_number, step_option
from fmdesk.formats.write import picture_kind
from fmdesk.model.errors import InputError


@click.command()
@options.case
@click.option("--version", "name", default="broken", show_default=True, metavar="V")
@options.variant
@options.fixture
@options.own_input
@step_option
@click.option("--scene", metavar="NAME", help="Default: the one that fits best.")
@click.option("--variable", default="", metavar="NAME", help="Which of the program's variables to draw.")
@click.option(
    "-o", "--output", type=options.PATH, metavar="FILE", help="Write a PNG or an SVG. Needs no display."
)
@options.candidates
@options.runs()
@options.as_json
def draw(
    reference: str,
    name: str,
    variant: str | None,
    fixture: str | None,
    input_file: Path | None,
    step: int | None,
    scene: str | None,
    variable: str,
    output: Path | None,
    candidates: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Draw a fixture from the program's own values."""
    from fmdesk.scenes.catalogue import SCENES, choose_scene, draw_scene
    from fmdesk.scenes.gather import evidence_of, sibling_evidence
    from fmdesk.scenes.shape_json import picture_json
    from fmdesk.trace.record import record

    if output:
        picture_kind(output)
    if scene and scene not in SCENES:
        raise InputError("--scene", f"no scene {scene!r}; choose from {', '.join(SCENES)}")
    case = options.load_case(reference, candidates)
    version = case.version(name)
    with options.running_case(case) as context:
        wanted = Wanted(case, variant, fixture, input_file)
        target, outcome, final = wanted.resolve_with_state(context, version)
        shown = final
        if step is not None:
            recording = record(context, target, outcome.failure)
            shown = recording.snapshot(step_number(case, recording, step))
    states = [final] if shown is final else [final, shown]
    evidence = [evidence_of(case, version, outcome, state, variable) for state in states]
    scene = scene or choose_scene(evidence, sibling_evidence(case, target.earlier))
    if variable:
        names = list(dict.fromkeys(name for one in evidence for name in SCENES[scene].variables(one)))
        if variable not in names:
            choices = f"choose from {', '.join(names)}" if names else "it has none to choose from"
            raise InputError("--variable", f"no variable {variable!r} for the {scene} scene; {choices}")
    picture = draw_scene(scene, evidence[-1])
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
