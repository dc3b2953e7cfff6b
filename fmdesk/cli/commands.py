"""The commands. Each parses its options, calls the function of the same name, and prints the result."""

import sys
from typing import Any

import click

import fmdesk
from fmdesk.cli import options
from fmdesk.cli.doctor import doctor
from fmdesk.cli.draw import draw
from fmdesk.cli.library import library
from fmdesk.cli.scoring import prompts, score
from fmdesk.cli.terminal import call, call_verifying, print_blocks, print_patch, result_of
from fmdesk.cli.window import desktop, window
from fmdesk.values.text import literal

_EPILOG = """\b
CASE is a record, a saved page, a script or a bundle, or the id of a shipped or library case.
Exit 0: all is well. Exit 1: a check failed. Exit 2: bad input."""
EXAMPLES = {
    "": (
        ("", "the window, where you left it"),
        ("FD-002 --fixture 1", "the window, on a shipped case; a path works too"),
        ("run FD-002 --variant all", "every version on every fixture"),
        ("why FD-002", "where the broken version and the repair part"),
        ("library add cases", "index a folder, or a whole export"),
    ),
    "window": (("FD-001 --with mine.py", "your own repair on the right"), ("FD-003 --screenshot x.png", "")),
    "show": (("show FD-001 --json", "the whole record"),),
    "diff": (("diff FD-001 --right attempt", ""),),
    "run": (("run FD-002 --variant all", ""), ("run FD-001 --with mine.py --version mine", "score a repair")),
    "verify": (("verify cases --variant all --report report.csv", ""),),
    "trace": (("trace FD-002 --fixture 1 --step 10", ""),),
    "why": (("why FD-002 --right attempt", ""), ("why FD-001 --lasting", "skip harmless differences")),
    "explain": (("explain FD-003", ""),),
    "suggest": (("suggest FD-003 --seconds 5", ""),),
    "challenge": (("challenge FD-002 --left attempt --right fixed", ""),),
    "draw": (("draw FD-001 --version broken --fixture 0 -o tree.png", ""),),
    "report": (("report FD-002 -o findings.html", ""),),
    "export": (("export FD-001 -o bundle.zip", ""), ("export FD-001 --version fixed -o fix.patch", "")),
    "new": (
        ("new old.py new.py --args '[3, 1, 2]' --args '[1]' -o mine.json", ""),
        ("new old.py --function median --args '[1, 2] -> 1.5' -o mine.zip", "with no fixed file"),
    ),
    "import git": (
        ("import git . --commit HEAD -o bug.zip", "with the test files that it touches"),
        ("import git . --broken . --fixed HEAD -o why.zip -- tests", "why your change breaks a test"),
    ),
    "import quixbugs": (("import quixbugs QuixBugs -o quixbugs", ""),),
    "import humaneval": (("import humaneval HumanEval.jsonl.gz -o humaneval", ""),),
    "prompts": (("prompts FD-001 FD-002 -o tasks.jsonl", ""),),
    "score": (
        ("score samples.jsonl --cases humaneval -k 1,10 -o results.csv", ""),
        ("score answers --case FD-002 --challenge", "a folder of files"),
    ),
    "library add": (("library add cases", ""), ("library add export.jsonl.gz --field broken=buggy", "")),
    "library search": (("library search spike --repair", ""),),
    "library verify": (("library verify spike --report spikes.csv", ""),),
    "library split": (("library split --test 0.2 --seed 1 -o split", ""),),
    "library export": (("library export quadtree -o trees.jsonl", ""),),
}


class _WindowByDefault(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in (*self.commands, "--help", "-h", "--version"):
            args = ["window", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            # It can quote an argument, which may be the name of a stranger's file.
            message = error.format_message()
            if literal(message) == message:
                raise
            raise click.UsageError(literal(message), error.ctx) from error


@click.group(
    cls=_WindowByDefault,
    commands=[window],
    epilog=_EPILOG,
    subcommand_metavar="[CASE... | COMMAND [ARGS]...]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(fmdesk.__version__, prog_name="fmdesk")
def commands() -> None:
    """An offline explorer of bug cases: compare the versions, run them, and see why one is wrong."""


@commands.command()
@options.together(options.case, options.with_, options.python, options.as_json)
def show(**given: Any) -> int:
    """Print a case. Runs nothing."""
    return call(fmdesk.show, **given)


@commands.command()
@options.together(options.case, options.sides, options.with_, options.python, options.as_json)
def diff(as_json: bool, **given: Any) -> int:
    """Print a unified diff of two versions."""
    if as_json:
        return call(fmdesk.diff, as_json=True, **given)
    result = result_of(fmdesk.diff, **given)
    if sys.stdout.isatty():
        print_blocks(result.blocks(brief=True))
    else:
        print_patch(result.diff)
    return 0


@commands.command()
@click.option("--version", multiple=True, metavar="V", help="Repeatable. Default: every version.")
@click.option("--fixture", metavar="K", help="Report only this one: an index from 0, or a label.")
@click.option("--my-fixtures", is_flag=True, help="Add your own fixtures after the case's.")
@options.together(
    options.case, options.variants, options.own_input, options.with_, options.running, options.as_json
)
def run(**given: Any) -> int:
    """Run the fixtures. Exits 1 if any check fails."""
    return call(fmdesk.run, **given)


@commands.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@options.together(options.verifying, options.field, options.running, options.as_json)
def verify(paths: tuple[str, ...], **given: Any) -> int:
    """Check hashes and recorded results, and that only the repair passes.

    A PATH is a case, a folder, an export or an id.
    """
    return call_verifying(fmdesk.verify, *paths, **given)


@commands.command()
@options.together(options.case, options.version, options.fixture, options.step, options.max_steps)
@options.together(options.with_, options.running, options.as_json)
def trace(**given: Any) -> int:
    """Record a run, and print its state at one step (default: the last)."""
    return call(fmdesk.trace, **given)


@commands.command()
@options.together(options.case, options.sides, options.fixture)
@click.option("--lasting", is_flag=True, help="The first difference that is still there at the end.")
@options.together(options.max_steps, options.with_, options.running, options.as_json)
def why(**given: Any) -> int:
    """Say where two versions first part."""
    return call(fmdesk.why, **given)


@commands.command()
@click.option("--seconds", type=float, metavar="S", help="For finding a repair. Default: 8 at most.")
@options.together(options.case, options.running, options.as_json)
def explain(**given: Any) -> int:
    """Name the faulty line and what it should be, finding a repair if none is given."""
    return call(fmdesk.explain, **given)


commands.add_command(draw)


@commands.command()
@click.option("--seconds", type=float, metavar="S", help="Default: 20 at most.")
@options.together(options.case, options.running, options.as_json)
def suggest(**given: Any) -> int:
    """Search for small edits of the broken version that pass every check. Exits 1 if none is found."""
    return call(fmdesk.suggest, **given)


@commands.command()
@options.case
@click.option("--left", metavar="V", help="Default: reference against a candidate, and else broken.")
@click.option("--right", metavar="V", help="Default: the first --with, else the best repair, else attempt.")
@click.option("--seconds", type=float, metavar="S", help="Default: 10 at most.")
@click.option("--seed", type=int, help="Default: 0.")
@click.option("--keep", is_flag=True, help="Save the input as your own fixture.")
@options.together(options.with_, options.running, options.as_json)
def challenge(**given: Any) -> int:
    """Search for a small input on which two versions disagree. Exits 1 if one is found."""
    return call(fmdesk.challenge, **given)


@commands.command()
@options.output(required=True, metavar="FILE.html")
@options.together(options.case, options.sides, options.fixture)
@click.option("--note/--no-note", default=True, help="Include your note on the case. Default: yes.")
@options.together(options.force, options.with_, options.running, options.as_json)
def report(**given: Any) -> int:
    """Write the diff, results, pictures and first difference as one HTML file. Needs no display."""
    return call(fmdesk.report, **given)


@commands.command()
@options.output(required=True, metavar="PATH")
@click.option(
    "--format",
    metavar="record|zip|folder|patch|script",
    help="Default: by the name (.json, .zip, .patch, .py, or a folder).",
)
@click.option("--version", metavar="V", help="That of a patch or a script, or the last that a case includes.")
@click.option("--rerecord", is_flag=True, help="Replace the hashes and recorded results with fresh ones.")
@options.together(options.case, options.force, options.with_, options.running, options.as_json)
def export(**given: Any) -> int:
    """Write a case as a JSON record, a zip or a folder, or one version as a patch or a script."""
    return call(fmdesk.export, **given)


commands.add_command(prompts)
commands.add_command(score)
commands.add_command(library)


@commands.command()
@click.argument("broken", type=options.PATH, metavar="BROKEN.py")
@click.argument("fixed", type=options.PATH, metavar="[FIXED.py]", required=False)
@click.option("--attempt", type=options.PATH, metavar="FILE.py", help="A fix that still fails.")
@click.option("--function", metavar="NAME", help="Default: the only obvious one.")
@click.option(
    "--args", multiple=True, metavar="TEXT", help="One input, as in a call, and perhaps '-> expected'."
)
@click.option("--input", type=options.PATH, multiple=True, metavar="FILE", help="One input, as a JSON list.")
@click.option(
    "--inputs", type=options.PATH, multiple=True, metavar="FILE", help="Many, as JSON or JSON Lines."
)
@options.output(required=True, metavar="PATH", help="A .json, a .zip or a folder.")
@click.option("--id", help="Default: the function's name.")
@click.option("--title")
@click.option("--category")
@click.option("--contract", help="Default: the function's docstring.")
@click.option("--root-cause")
@click.option("--any-order", is_flag=True, help="The items of a result may come in any order.")
@options.together(options.force, options.running, options.as_json)
def new(**given: Any) -> int:
    """Make a case from your own files. What the fixed one returns is what is expected."""
    return call(fmdesk.new, **given)


@commands.group("import")
def import_cases() -> None:
    """Turn a git commit, or another collection of bugs, into cases."""


@import_cases.command()
@click.argument("repo", type=options.PATH, metavar="REPO")
@click.argument("pytest_args", nargs=-1, metavar="[-- PYTEST_ARGS...]")
@click.option("--commit", metavar="C", help="Its parent is the broken version.")
@click.option(
    "--broken", metavar="REV", help="In place of --commit. Default: the working tree, also called '.'."
)
@click.option("--fixed", metavar="REV", help="Likewise.")
@options.output(required=True, metavar="CASE.zip", help="A .zip, a .json or a folder.")
@options.timeout(help="For each test. Default: 60.")
@click.option("--python", metavar="PATH", help="Default: the active virtual environment's, or the project's.")
@options.together(options.force, options.trust, options.as_json)
def git(**given: Any) -> int:
    """Make a case of a commit, with the project's own tests. The repository is not changed."""
    return call(fmdesk.import_git, **given)


@import_cases.command()
@click.argument("checkout", type=options.PATH, metavar="DIR")
@options.output(required=True, metavar="OUT", help="A folder for the records.")
@click.option("--force", is_flag=True, help="Replace records that are already there and differ.")
@options.timeout(help="Leave out a check that takes the correct program longer. Default: 1.")
@options.together(options.python, options.trust, options.as_json)
def quixbugs(**given: Any) -> int:
    """Write OUT/<program>.json for each program in a checkout of jkoppel/QuixBugs."""
    return call(fmdesk.import_quixbugs, **given)


@import_cases.command()
@click.argument("file", type=options.PATH, metavar="FILE")
@options.output(required=True, metavar="OUT", help="A folder for the records.")
@click.option("--force", is_flag=True, help="Replace records that are already there and differ.")
@options.as_json
def humaneval(**given: Any) -> int:
    """Write a record into OUT for each row of HumanEval's JSON Lines, gzipped or not. Runs nothing."""
    return call(fmdesk.import_humaneval, **given)


def _add_examples(command: click.Command, name: str = "") -> None:
    """To the command and to those beneath it."""
    command.short_help = command.get_short_help_str(200)  # Wrapped, where Click would cut it short.
    if examples := EXAMPLES.get(name):
        width = max(len(line) for line, _ in examples)
        lines = (f"  fmdesk {line:{width}}   {meaning}".rstrip() for line, meaning in examples)
        command.epilog = "\n".join(("\b\nExamples:", *lines, "", command.epilog or "")).rstrip()
    for part, inner in getattr(command, "commands", {}).items():
        _add_examples(inner, f"{name} {part}".strip())


commands.add_command(doctor)
commands.add_command(desktop)
_add_examples(commands)
