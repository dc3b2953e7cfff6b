"""The entry point. With no command named, it opens the window."""

import gc
import importlib
import io
import sys

import click

from fmdesk import __version__
from fmdesk.cli.examples import add_examples
from fmdesk.cli.output import complain
from fmdesk.model.errors import FmdeskError
from fmdesk.storage.store import log_fault
from fmdesk.values.text import literal

# Each command's module and name there. Only the one that is asked for is imported.
# `--help` imports them all, so a module leaves its heaviest imports until its command runs.
COMMANDS = {
    "window": "window.window",
    "show": "read.show",
    "diff": "read.diff",
    "run": "run.run",
    "verify": "verify.verify",
    "trace": "trace.trace",
    "why": "trace.why",
    "draw": "draw.draw",
    "suggest": "repair.suggest",
    "challenge": "repair.challenge",
    "report": "report.report",
    "export": "export.export",
    "library": "library.library",
    "new": "create.new",
    "import": "create.import_cases",
    "doctor": "doctor.doctor",
    "desktop": "desktop.desktop",
}
_OWN_FAULT = 70
_EPILOG = """\b
CASE is a record, a saved page, a script or a bundle, or the id of a shipped or library case.
Exit 0: all is well. Exit 1: a check failed. Exit 2: bad input."""


class _WindowByDefault(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS and cmd_name not in self.commands:
            module, _, name = COMMANDS[cmd_name].partition(".")
            self.add_command(getattr(importlib.import_module(f"fmdesk.cli.{module}"), name))
            add_examples(self.commands[cmd_name], cmd_name)
        return self.commands.get(cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in (*COMMANDS, "--help", "-h", "--version"):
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
    epilog=_EPILOG,
    subcommand_metavar="[CASE... | COMMAND [ARGS]...]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="fmdesk")
def commands() -> None:
    """An offline explorer of bug cases: compare the versions, run them, and see why one is wrong."""


add_examples(commands)


def main() -> None:
    # At the usual threshold, collecting takes most of the time of decoding a large value.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        commands(prog_name="fmdesk")
    except FmdeskError as error:
        complain(str(error))
        sys.exit(2)
    except Exception as error:
        complain(log_fault(error))
        sys.exit(_OWN_FAULT)
