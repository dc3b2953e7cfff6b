"""Python highlighting."""

import functools
import re
from collections.abc import Sequence

from pygments.lexers.python import PythonLexer
from pygments.token import Token

Colouring = list[tuple[int, int, str]]
"""Start, end and the name of a theme colour."""

_LONGEST_LEXED = 400
_TRIPLE_QUOTE = re.compile("\"\"\"|'''")
_COLOURS = (
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.String, "string"),
    (Token.Number, "number"),
    (Token.Comment, "comment"),
    (Token.Name.Builtin, "builtin"),
    (Token.Name.Function, "builtin"),
    (Token.Name.Class, "builtin"),
    (Token.Name.Decorator, "builtin"),
)


def colouring(lines: Sequence[str]) -> list[Colouring]:
    """For each line. Only the head of a long line is coloured: the rest is data, and slow to lex."""
    found: list[Colouring] = []
    group, quote = "", ""
    # Lines are lexed alone unless a string spans them, so versions and edits share nearly all the work.
    for line in lines:
        group += line[:_LONGEST_LEXED] + "\n"
        for mark in _TRIPLE_QUOTE.findall(line):
            quote = "" if mark == quote else quote or mark
        if not quote and not line.endswith("\\"):
            found += _lexed(group)
            group = ""
    return found + _lexed(group)


@functools.lru_cache(maxsize=4096)
def _lexed(text: str) -> list[Colouring]:
    found: list[Colouring] = [[]]
    column = 0
    for _, token, value in PythonLexer().get_tokens_unprocessed(text):
        colour = next((name for kind, name in _COLOURS if token[: len(kind)] == kind), None)
        for position, part in enumerate(value.split("\n")):
            if position:
                found.append([])
                column = 0
            if colour and part:
                found[-1].append((column, column + len(part), colour))
            column += len(part)
    return found[:-1]
