"""Python highlighting."""

import functools

from pygments.lexers.python import PythonLexer
from pygments.token import Token

Colouring = list[tuple[int, int, str]]
"""Start, end and the name of a theme colour."""

_LONGEST_LEXED = 400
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


@functools.lru_cache(maxsize=16)
def colouring(lines: tuple[str, ...]) -> list[Colouring]:
    """For each line. Only the head of a long line is coloured: the rest is data, and slow to lex."""
    text = "".join(line[:_LONGEST_LEXED] + "\n" for line in lines)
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
    return found
