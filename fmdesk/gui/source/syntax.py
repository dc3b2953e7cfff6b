"""Python highlighting, of text that may be half typed.

One expression does it, in 2 ms for a shipped script. Pygments 2.21 takes 31 ms, and 41 ms to load.
Loading it late would spare the launch, but two sides would still miss the 50 ms from a selection to its diff.
"""

import builtins
import functools
import keyword
import re
from collections.abc import Container, Sequence

Colouring = Sequence[tuple[int, int, str]]
"""Start, end and the name of a theme colour."""

_LONGEST_COLOURED = 400
_TOKEN = re.compile(
    r"""
    (?P<comment>\#.*)
    | (?P<string>[rbuftRBUFT]{0,2}(?P<quote>\"{3}|'{3}|["']))
    | (?P<number>(?:\d|\.\d)(?:[eE][-+]|[\w.])*)
    | (?P<builtin>^\s*@[\w.]+|(?:(?<=\bdef\ )|(?<=\bclass\ ))\w+)
    | (?P<attribute>\.\w+)
    | (?P<keyword>^\s*(?:match|case)\b(?=\ [^=].*:))
    | \w+
    """,
    re.VERBOSE,
)
_CLOSING = {quote: re.compile(rf"(?:\\.|(?!{quote}).)*+{quote}") for quote in ('"""', "'''", '"', "'")}
_WORDS = dict.fromkeys(dir(builtins), "builtin") | dict.fromkeys(keyword.kwlist, "keyword")


def colouring(lines: Sequence[str], wanted: Container[object] | None = None) -> list[Colouring]:
    """For each line, or at least those wanted. Only the head of a long line is coloured: the rest is data."""
    found: list[Colouring] = []
    quote = ""
    for number, line in enumerate(lines):
        is_inside = len(quote) == 3 and quote not in line
        if not (wanted is None or number in wanted) and (is_inside or not (quote or _may_stay_open(line))):
            found.append([])
            continue
        spans, quote = _spans(line[:_LONGEST_COLOURED], quote)
        if len(line) > _LONGEST_COLOURED and len(quote) == 3 and quote in line[_LONGEST_COLOURED:]:
            quote = ""
        found.append(spans)
        quote = quote if len(quote) == 3 or line.endswith("\\") else ""
    return found


def _may_stay_open(line: str) -> bool:
    return '"""' in line or "'''" in line or line.endswith("\\")


@functools.lru_cache(maxsize=2000)
def _spans(line: str, quote: str) -> tuple[Colouring, str]:
    """`quote` began a string that is still open: before the line, and in the result, after it."""
    spans: list[tuple[int, int, str]] = []
    start = position = 0
    while True:
        if quote:
            closed = _CLOSING[quote].match(line, position)
            position = closed.end() if closed else len(line)
            spans.append((start, position, "string"))
            if not closed:
                return spans, quote
        token = _TOKEN.search(line, position)
        if not token:
            return spans, ""
        (start, position), quote = token.span(), token["quote"] or ""
        colour = token.lastgroup or _WORDS.get(token[0])
        if colour and colour not in ("string", "attribute"):
            spans.append((start, position, colour))
