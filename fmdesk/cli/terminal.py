"""Printing results for people and for scripts, whatever standard output turns out to be."""

import contextlib
import errno
import io
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TextIO

import click

from fmdesk.api.common import User, user
from fmdesk.api.result import Line, NothingRead, Result, Table
from fmdesk.values.plain import strict_json
from fmdesk.values.text import literal, literal_line

_PLAIN = {"·": "-", "–": "-", "…": "..."}
_MOST_TICKS = 100
"""On a terminal, more would scroll the problems away, and redraw the bar for each."""


class OutputLost(Exception):
    def __init__(self, error: OSError) -> None:
        closed = error.errno in (errno.EPIPE, errno.EINVAL)  # The second is what Windows says.
        cause = "the pipe was closed" if closed else error.strerror
        super().__init__(f"standard output cannot be written: {cause}")
        self.exit_code = 141 if closed else 2


class _Guarded:
    """Standard output. Its failure is not an OSError, which would be blamed on whichever file is open."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.lost: OutputLost | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @property
    def is_file(self) -> bool:
        with contextlib.suppress(OSError):
            return stat.S_ISREG(os.fstat(self._stream.fileno()).st_mode)
        return False

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            _silence(self._stream)
            self.lost = OutputLost(error)
            raise self.lost from error
        return len(text)


class _AtTerminal(User):
    def __init__(self) -> None:
        self.can_answer = bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()

    def agrees(self, question: str) -> bool:
        return self.can_answer and click.confirm(question, err=True)

    def warn(self, text: str) -> None:
        complain(text)

    @contextlib.contextmanager
    def progress(self, label: str) -> Iterator[Callable[[float], None]]:
        if click.get_current_context().params.get("as_json") or not (
            sys.stderr.isatty() and sys.stdout.isatty()
        ):
            yield lambda _: None
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(label, total=1)
            yield lambda share: bar.update(task, completed=share)


@contextlib.contextmanager
def at_the_terminal() -> Iterator[None]:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    output: Any = _Guarded(sys.stdout or io.StringIO())
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(sys.stderr or io.StringIO()):
        token = user.set(_AtTerminal())
        try:
            yield
        finally:
            user.reset(token)
    if output.lost:
        raise output.lost


def call(operation: Callable[..., Result], *arguments: object, as_json: bool, **options: Any) -> int:
    """Carry out a command: its options are the operation's keywords. Gives the exit code."""
    result = result_of(operation, *arguments, **options)
    if as_json:
        print_json(result.document())
    else:
        print_blocks(result.blocks())
    for complaint in result.complaints:
        complain(complaint)
    return int(result.exit_code)


def result_of(operation: Callable[..., Result], *arguments: object, **options: Any) -> Any:
    """An option that was not given is left to the operation's own default."""
    try:
        return operation(*arguments, **{key: one for key, one in options.items() if one not in (None, ())})
    except NothingRead as error:
        return error.result


def call_verifying(
    operation: Callable[..., Result], *arguments: object, as_json: bool, **options: Any
) -> int:
    """As `call`, but each verdict is printed as it comes."""
    from fmdesk.api.verifying import verdict_json, verdict_lines
    from fmdesk.verification.verify import Verdict

    ticks = 0

    def each(verdict: Verdict) -> None:
        nonlocal ticks
        ticks += verdict.ok and sys.stdout.isatty()
        # With a report to finish, the work goes on, and the loss is reported at the end.
        with contextlib.suppress(*[OutputLost] if options["report"] else []):
            if verdict.unreadable:
                complain(verdict.problems[0])
            elif as_json:
                print_json(verdict_json(verdict))
            elif not verdict.ok or ticks <= _MOST_TICKS:
                print_blocks(verdict_lines(verdict))
            elif ticks == _MOST_TICKS + 1:
                say("From here on, only cases with a problem are listed.")

    result = result_of(operation, *arguments, each=each, **options)
    if not as_json:
        print_blocks(result.total_blocks())
    return int(result.exit_code)


def say(text: str, colour: str = "", bold: bool = False) -> None:
    print_blocks([Line(text, colour, bold)])


def complain(text: str) -> None:
    try:
        click.echo(f"fmdesk: {literal(text)}", sys.stderr)
    except OSError:
        _silence(sys.stderr)


def print_json(document: Any) -> None:
    sys.stdout.write(strict_json(document) + "\n")


def print_patch(text: str) -> None:
    """Exactly, into a file. A pipe may end at a terminal, so there a control character is spelled out."""
    if isinstance(sys.stdout, _Guarded) and sys.stdout.is_file:
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    elif literal(text) != text or not _can_print(text):
        complain("some characters are spelled out; for a patch that applies, send the diff to a file")
        text = literal(text)
    sys.stdout.write(text)


def print_blocks(blocks: Iterable[Line | Table]) -> None:
    for block in blocks:
        if isinstance(block, Table):
            _print_table(block)
        else:
            click.secho(literal(_text(block)), sys.stdout, fg=block.colour or None, bold=block.bold or None)


def _print_table(table: Table) -> None:
    import rich.box
    import rich.console
    import rich.table
    from rich.text import Text

    box = rich.box.SIMPLE_HEAD if _can_print("─") else rich.box.MARKDOWN
    grid = rich.table.Table(box=box, show_edge=False, pad_edge=False)
    for header in table.headers:
        grid.add_column(Text(literal_line(header)), overflow="fold")
    for row in table.rows:
        grid.add_row(*(Text(literal_line(_text(one)), f"{'bold ' * one.bold}{one.colour}") for one in row))
    rich.console.Console(width=None if sys.stdout.isatty() else 200).print(grid)


def _text(line: Line) -> str:
    """With plain words and signs for those of ours that the console lacks."""
    text = line.marked() if line.passed is None or _can_print("✓✗") else line.marked("ok", "FAIL")
    for sign, plain in () if line.exact else _PLAIN.items():
        if sign in text and not _can_print(sign):
            text = text.replace(sign, plain)
    return text


def _can_print(text: str) -> bool:
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "ignore").decode(encoding) == text


def _silence(stream: TextIO) -> None:
    """Or what is still in its buffer would fail again as Python exits."""
    with open(os.devnull, "wb") as nothing:
        os.dup2(nothing.fileno(), stream.fileno())
