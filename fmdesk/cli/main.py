"""The entry point. With no command named, it opens the window."""

import gc
import io
import sys

import click

from fmdesk import __version__
from fmdesk.cli import (
    create,
    desktop,
    doctor,
    draw,
    export,
    library,
    read,
    repair,
    report,
    run,
    trace,
    verify,
    window,
)
from fmdesk.cli.examples import add_examples
from fmdesk.cli.output import complain
from fmdesk.library.log import log_fault
from fmdesk.model.errors import FmdeskError
from fmdesk.model.literal import literal

_OWN_FAULT = 70
_EPILOG = """\b
CASE is a record, a saved page, a script or a bundle, or the id of a shipped or library case.
Exit 0: all is well. Exit 1: a check failed. Exit 2: bad input."""


class _WindowByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in (*self.commands, "--help", "-h", "--version"):
            args = ["window", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except click.ClickException as error:
            # It can quote an argument, which may be the name of a stranger's file.
            error.message = literal(error.message)
            raise


@click.group(
    cls=_WindowByDefault,
    commands=[
        window.window,
        read.show,
        read.diff,
        run.run,
        verify.verify,
        trace.trace,
        trace.why,
        repair.suggest,
        repair.challenge,
        draw.draw,
        export.export,
        report.report,
        library.library,
        create.new,
        create.import_cases,
        desktop.desktop,
        doctor.doctor,
    ],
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
