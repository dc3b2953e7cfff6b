"""What every operation returns. A result describes itself once, for a terminal, `str` and a notebook."""

import html
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from fmdesk.diff.lines import LONG_LINE, source_lines
from fmdesk.model.errors import FmdeskError
from fmdesk.values.plain import strict_json
from fmdesk.values.text import literal, literal_line, plural, shorten

_MOST_SHOWN = 1000
"""Lines, or rows of a table, in a notebook."""
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_CSS_COLOURS = {"green": "#2e9b4e", "red": "#e0483e", "cyan": "#1f93ad", "yellow": "#b58500", "dim": "gray"}


class Line(NamedTuple):
    text: str = ""
    colour: str = ""
    bold: bool = False
    passed: bool | None = None
    """Puts a tick or a cross before the text."""
    exact: bool = False
    """It is a line of source, so none of its characters may be swapped for a plainer one."""

    def marked(self, tick: str = "✓", cross: str = "✗") -> str:
        return self.text if self.passed is None else f"{tick if self.passed else cross} {self.text}"


class Table(NamedTuple):
    headers: Sequence[str]
    rows: Sequence[Sequence[Line]]


class Result(ABC):
    """The outcome of one operation. `print` it for the command's own words."""

    @property
    def exit_code(self) -> int:
        """What the command exits with."""
        return 0

    @property
    def complaints(self) -> Sequence[str]:
        """What the command says on standard error."""
        return ()

    @property
    def summary(self) -> str:
        """The gist, in one line."""
        return next((block.text for block in self.blocks() if isinstance(block, Line)), "")

    def to_json(self) -> Any:
        """What the command prints with `--json`, as plain lists, dicts, numbers and text."""
        return json.loads(strict_json(self.document()))

    @abstractmethod
    def document(self) -> Any:
        """What is serialised for `to_json`. It may hold tuples, enums and NaN."""

    @abstractmethod
    def blocks(self) -> Iterator[Line | Table]:
        """What the command prints for a person."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {literal_line(self.summary, 300)}>"

    def __str__(self) -> str:
        return "\n".join(map(_text, self._everything()))

    def _repr_html_(self) -> str:
        blocks = self._everything()
        return f"<div>{''.join(map(_html, blocks[:_MOST_SHOWN]))}{_left_out(blocks)}</div>"

    def _everything(self) -> list[Line | Table]:
        return [*self.blocks(), *(Line(text, "yellow") for text in self.complaints)]


class NothingRead(FmdeskError):
    """An operation on many cases could read none of them. Its command still prints the result."""

    def __init__(self, message: str, result: Result | None = None) -> None:
        super().__init__(message)
        self.result = result


def diff_lines(text: str, brief: bool) -> Iterator[Line]:
    """For a reader, a long line of fixtures would drown the change. But a patch must stay whole."""
    for line in source_lines(text) if text else ():
        shown = shorten(line, LONG_LINE) if brief and line.startswith(" ") else line
        yield Line(shown, _DIFF_COLOURS.get(line[:1], ""), exact=shown == line)


def _text(block: Line | Table) -> str:
    if isinstance(block, Line):
        return literal(block.marked())
    rows = [block.headers, *([cell.marked() for cell in row] for row in block.rows)]
    columns = [list(map(literal_line, column)) for column in zip(*rows, strict=True)]
    widths = [max(map(len, column)) for column in columns]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in zip(*columns, strict=True))


def _html(block: Line | Table) -> str:
    if isinstance(block, Line):
        style = "font-family:monospace;white-space:pre-wrap;text-align:left;"
        style += f"color:{_CSS_COLOURS.get(block.colour, block.colour or 'inherit')};"
        style += "font-weight:bold" * block.bold
        # The classes keep a notebook from typesetting what lies between two dollar signs.
        text = html.escape(literal(shorten(block.marked(), 20_000))) or " "
        return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{text}</div>'
    head = "".join(f"<th>{_html(Line(header))}</th>" for header in block.headers)
    rows = ("".join(f"<td>{_html(cell)}</td>" for cell in row) for row in block.rows[:_MOST_SHOWN])
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in (head, *rows))}</table>{_left_out(block.rows)}"


def _left_out(lines: Sequence[object]) -> str:
    more = len(lines) - _MOST_SHOWN
    return _html(Line(f"{plural(more, 'more line')} left out", "dim")) if more > 0 else ""
