"""What names and source text suggest. A hint may settle a tie, and is never required."""

import re
from functools import lru_cache
from typing import NamedTuple

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LONGEST_CODE_LINE = 200


@lru_cache(maxsize=2048)
def words(text: str) -> frozenset[str]:
    """In lower case, and also without a plural's s."""
    found = {word.lower() for word in _WORD.findall(text)}
    return frozenset(found | {word.removesuffix("s") for word in found if len(word) > 3})


def hinted(name: object, hints: str) -> bool:
    return isinstance(name, str) and not words(name[:200]).isdisjoint(hints.split())


class Code(NamedTuple):
    """What a glance at the source tells."""

    words: frozenset[str]
    indexes: frozenset[str]
    """Variables that are used as a subscript."""
    subscripts: tuple[tuple[str, str], ...]
    """Each subscripted name with its subscript."""
    cells: tuple[tuple[str, str], ...]
    """Variables that are used as a row and a column."""
    returned: frozenset[str]
    """Names in the return statements of `solve`."""
    halves: bool
    sized: frozenset[str]
    """Variables that are unpacked into a corner, a width and a height."""


@lru_cache(maxsize=32)
def glance(source: str) -> Code:
    # Long lines are fixtures.
    text = "\n".join(line for line in source.splitlines() if len(line) < _LONGEST_CODE_LINE)
    body = re.search(r"^def solve\b.*(?:\n(?:[ \t)].*)?$)*", text, re.MULTILINE)
    returns = " ".join(re.findall(r"\breturn\b(.*)", body[0] if body else ""))
    return Code(
        words(text),
        frozenset(re.findall(r"[\w\]]\[\(?([A-Za-z_]\w*)", text)),
        tuple(dict.fromkeys(re.findall(r"(\w+)\[([A-Za-z_]\w*)", text))),
        tuple(dict.fromkeys(re.findall(r"\[([A-Za-z_]\w*)\]\[([A-Za-z_]\w*)\]", text))),
        frozenset(re.findall(r"[A-Za-z_]\w*", returns)),
        bool(re.search(r"/=?\s*2\b|\.5\b|>>=?\s*1\b|\(1,\s*2\)", text)),
        frozenset(re.findall(r"(?:w|width), *\w*(?:h|height)\)? *(?:=| in) *(\w+)", text)),
    )
