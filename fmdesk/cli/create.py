"""`new` and `import`: make cases out of other things."""

from pathlib import Path

import click

from fmdesk.authoring import quixbugs
from fmdesk.authoring.inputs import Input, file_inputs, typed_input
from fmdesk.authoring.new import Recipe, make_case
from fmdesk.cli import options
from fmdesk.cli.output import complain, print_json, progress, say
from fmdesk.cli.replacing import refuse_to_replace
from fmdesk.cli.targets import read_arguments
from fmdesk.formats.write import FOLDER, whole_case_form, write_case
from fmdesk.model.case import ATTEMPT, BROKEN, FIXED
from fmdesk.model.errors import InputError
from fmdesk.values.text import plural

_NEW_EXAMPLES = """\b
Examples:
  fmdesk new old.py new.py --args '[3, 1, 2]' --args '[]' -o median.json
  fmdesk new old.py new.py --function median --inputs inputs.jsonl -o median.zip
  fmdesk new old.py --args '[1, 2] -> 1.5' -o median.json"""


@click.command(epilog=_NEW_EXAMPLES)
@click.argument("broken", type=options.PATH, metavar="BROKEN.py")
@click.argument("fixed", type=options.PATH, metavar="[FIXED.py]", required=False)
@click.option("--attempt", type=options.PATH, metavar="FILE.py", help="A fix that still fails.")
@click.option("--function", default="", metavar="NAME", help="Default: the only obvious one.")
@click.option(
    "--args",
    "typed",
    multiple=True,
    metavar="TEXT",
    help="One input, as in a call, and perhaps '-> expected'.",
)
@click.option(
    "--input",
    "singles",
    type=options.PATH,
    multiple=True,
    metavar="FILE",
    help="One input: a JSON list of arguments.",
)
@click.option(
    "--inputs",
    "lists",
    type=options.PATH,
    multiple=True,
    metavar="FILE",
    help="Many inputs, as JSON or JSON Lines.",
)
@click.option(
    "-o", "--output", type=options.PATH, required=True, metavar="PATH", help="A .json, a .zip or a folder."
)
@click.option("--id", default="", help="Default: the function's name.")
@click.option("--title", default="")
@click.option("--category", default="")
@click.option("--contract", default="", help="Default: the function's docstring.")
@click.option("--root-cause", default="")
@options.force
@options.runs()
@options.as_json
def new(
    broken: Path,
    fixed: Path | None,
    attempt: Path | None,
    typed: tuple[str, ...],
    singles: tuple[Path, ...],
    lists: tuple[Path, ...],
    output: Path,
    force: bool,
    as_json: bool,
    **words: str,
) -> None:
    """Make a case from your own files. What the fixed one returns is what is expected."""
    form = whole_case_form(output)
    refuse_to_replace(output, force, is_folder=form == FOLDER)
    if any(output.resolve() == path.resolve() for path in (*singles, *lists)):
        raise InputError(output, "this file holds the inputs; choose another name")
    inputs = [typed_input(text, f"--args {text!r}") for text in typed]
    inputs += [Input(read_arguments(path), str(path)) for path in singles]
    inputs += [one for path in lists for one in file_inputs(path)]
    files = {name: path for name, path in {BROKEN: broken, ATTEMPT: attempt, FIXED: fixed}.items() if path}
    with options.running(broken) as context:
        case, warnings = make_case(context, Recipe(files, inputs, **words))
    write_case(case, output, form)
    if as_json:
        print_json(
            {"id": case.id, "path": str(output), "format": form, "checks": len(inputs), "warnings": warnings}
        )
        return
    say(f"Wrote {case.id} to {output}, with {plural(len(inputs), 'check')}")
    for warning in warnings:
        complain(warning)


@click.group("import")
def import_cases() -> None:
    """Turn another collection of bugs into cases."""


@import_cases.command("quixbugs")
@click.argument("checkout", type=options.PATH, metavar="DIR")
@click.option(
    "-o", "--output", type=options.PATH, required=True, metavar="OUT", help="A folder for the records."
)
@click.option("--force", is_flag=True, help="Replace records that are already there and differ.")
@options.runs(quixbugs.SECONDS, "Leave out a check that takes the correct program longer.")
@options.as_json
def import_quixbugs(checkout: Path, output: Path, force: bool, as_json: bool) -> None:
    """Write OUT/<program>.json for each program in a checkout of jkoppel/QuixBugs."""
    names = quixbugs.programs(checkout)
    if output.exists() and not output.is_dir():
        raise InputError(output, "this is a file; name a folder")
    results, in_the_way = [], []
    with (
        options.running(checkout) as context,
        progress("Importing", not as_json) as show,
    ):
        for result in quixbugs.import_programs(context, checkout, names):
            results.append(result)
            path = output / f"{result.program}.json"
            if result.case and not quixbugs.save(result.case, path, force):
                in_the_way.append(path)
            show(len(results) / len(names))
    if in_the_way:
        others = f", like {plural(len(in_the_way) - 1, 'other')}," if in_the_way[1:] else ""
        raise InputError(in_the_way[0], f"this file{others} differs from the import; --force replaces it")
    if not any(result.case for result in results):
        raise InputError(checkout, f"no program could be imported; {results[0].program}: {results[0].reason}")
    (_print_import_json if as_json else _print_import)(results, output)


def _print_import(results: list[quixbugs.Imported], output: Path) -> None:
    for result in results:
        for line in result.omissions:
            say(line, "yellow")
    made, checks = sum(bool(one.case) for one in results), sum(one.checks for one in results)
    say(f"Imported {made} of {plural(len(results), 'program')} into {output}, with {plural(checks, 'check')}")


def _print_import_json(results: list[quixbugs.Imported], output: Path) -> None:
    imported = [
        {
            "program": one.program,
            "id": one.case.id,
            "path": str(output / f"{one.program}.json"),
            "checks": one.checks,
        }
        for one in results
        if one.case
    ]
    checks = [
        {"program": one.program, "check": label, "reason": reason}
        for one in results
        for label, reason in one.checks_left_out.items()
    ]
    left_out = [{"program": one.program, "reason": one.reason} for one in results if not one.case]
    print_json({"imported": imported, "left_out": left_out, "checks_left_out": checks})
