"""Printing for people and for scripts."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

from fmdesk.diff.lines import LONG_LINE, source_lines
from fmdesk.values.plain import strict_json
from fmdesk.values.text import literal, literal_line, shorten

Styled = tuple[str, str]
"""Text, and a Rich style."""

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def say(text: str = "", colour: str | None = None, bold: bool = False) -> None:
    click.secho(literal(text), sys.stdout, fg=colour, bold=bold or None)


def complain(text: str) -> None:
    click.echo(f"fmdesk: {literal(text)}", sys.stderr)


def print_json(document: Any) -> None:
    click.echo(strict_json(document))


def print_diff(text: str, for_reading: bool = False) -> None:
    for line in source_lines(text) if text else ():
        # In a pipe it must stay a patch. For a reader, the fixtures line would drown the change.
        brief = (for_reading or sys.stdout.isatty()) and line.startswith(" ")
        say(shorten(line, LONG_LINE) if brief else line, _DIFF_COLOURS.get(line[0]))


def print_table(headers: Sequence[str], rows: Sequence[Sequence[Styled]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        table.add_column(Text(literal_line(header)), overflow="fold")
    for cells in rows:
        table.add_row(*(Text(literal_line(text), style) for text, style in cells))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


@contextlib.contextmanager
def progress(label: str, wanted: bool) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the share that is done. The bar is only ever shown on a terminal."""
    if not (wanted and sys.stderr.isatty() and sys.stdout.isatty()):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=1)
        yield lambda share: bar.update(task, completed=share)
