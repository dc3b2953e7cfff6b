"""What names and source text suggest. A hint may settle a tie, and is never required."""

import re
from functools import lru_cache
from typing import NamedTuple

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LONGEST_CODE_LINE = 200
_FACTOR = r"(?:\([^()\n]*\)|[\w.\[\]'\"]+)"
_GEOMETRY = re.compile(
    r"\b(?:hypot|atan2|math\.dist)\("
    rf"|[\w)\]] *\* *{_FACTOR} *- *{_FACTOR} *\*[^*]"  # A cross product.
    rf"|\*\* *2 *\+ *{_FACTOR} *\*\* *2"  # A squared distance.
    r"|abs\([^()\n]*-[^()\n]*\) *\+ *abs\("  # A distance along the axes.
)
_FROM_CENTRE = re.compile(
    r"""\bc?x['"\]]* *- *(?:\w+[.\[]['"]?)*(?:w|width|s|size|h|hw|half\w*|r)\b|[(\[](?:-1, *1|1, *-1)[)\]]"""
)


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
    fills_cells: bool
    returned: frozenset[str]
    """Names in the return statements of `solve`."""
    halves: bool
    sized: frozenset[str]
    """Variables that are unpacked into a corner, a width and a height."""
    planar: float
    """From 0 to 1: how much it computes as geometry does."""
    centred: bool
    """Whether it reaches out from x on both sides, as from a centre."""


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
        bool(re.search(r"\[[A-Za-z_][\w +-]*\]\[[A-Za-z_][\w +-]*\] *[+|]?=[^=]", text)),
        frozenset(re.findall(r"[A-Za-z_]\w*", returns)),
        bool(re.search(r"/=?\s*2\b|\.5\b|>>=?\s*1\b|\(1,\s*2\)", text)),
        frozenset(re.findall(r"(?:w|width), *\w*(?:h|height)\)? *(?:=| in) *(\w+)", text)),
        _planar(text),
        bool(_FROM_CENTRE.search(text)),
    )


def _planar(text: str) -> float:
    if _GEOMETRY.search(text) or _treats_axes_alike(text):
        return 1
    return 0.5 * ({"x", "y"} <= words(text))


def _treats_axes_alike(text: str) -> bool:
    """Whether some sum or comparison of `[0]` or `[2]` is repeated with `[1]` or `[3]`."""
    bare = re.sub(r"[A-Za-z_]\w*| ", "", re.sub(r"\b(and|or|if)\b|[;:]", "\n", text))
    clauses = {clause.strip("()") for clause in bare.split("\n") if re.search(r"[-+<>]", clause)}
    across = {clause for clause in clauses if re.search(r"\[[02]\]", clause)}
    return any(clause.replace("[0]", "[1]").replace("[2]", "[3]") in clauses for clause in across)
