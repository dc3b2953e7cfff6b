"""Tells a case's script from other text, and undoes what copying did to one."""

import ast
import itertools
import re
import warnings
from collections.abc import Callable

from fmdesk.model.case import canonical_source, source_hash

_DEFINES_SOLVE = re.compile(
    r"\n(?:[ \t]*+(?:(?:async\s++)?(?:def|class)\s++solve\b|solve *+(?::[^\n=]*+)?=(?!=))"
    r"|(?:\w++ *+[,=] *+)+?solve *+[,=](?!=)|solve *+,|from \S++ import [^\n]*\bas solve\b)"
)
_CHECK = re.compile(r"check(?<!\wcheck)(?:\s*+[(,)]| *+=(?!=)|(?<=@check))")
_LONGEST_PARSED = 200_000
"""A syntax tree takes several hundred times the memory of its text."""
_ODD_SPACES = "\xa0\u2002\u2003\u2007\u202f"
_PLAIN_SPACES = str.maketrans(_ODD_SPACES, " " * len(_ODD_SPACES), "\u200b\ufeff")
_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def defines_solve(text: str) -> bool:
    return "solve" in text and _DEFINES_SOLVE.search("\n" + text.replace("\r", "\n")) is not None


def has_checks(text: str) -> bool:
    """`check` is defined, and called too."""
    return len(list(itertools.islice(_CHECK.finditer(text), 2))) == 2


def syntax_error(source: str) -> str:
    if len(source) > _LONGEST_PARSED:
        return ""
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except SyntaxError as error:
        return f"line {error.lineno}: {error.msg}" if error.lineno else error.msg
    except (ValueError, RecursionError, MemoryError):
        return "it is nested too deeply, or is not text"
    return ""


def mended(source: str, sha256: str | None) -> str:
    """Only a hash can prove a mending. With none, indentation is mended if Python accepts nothing else."""
    source = canonical_source(source)
    if sha256 is None:
        indented = _plain_indentation(source)
        return (
            indented if indented != source and syntax_error(source) and not syntax_error(indented) else source
        )
    if source_hash(source) == sha256.lower():
        return source
    tried = [source]
    for mend in _MENDINGS:
        for text in [canonical_source(mend(text)) for text in tried]:
            if source_hash(text) == sha256.lower():
                return text
            if text not in tried and len(text) <= _LONGEST_PARSED:
                tried.append(text)
    return source


def _plain_indentation(source: str) -> str:
    return re.sub(f"(?m)^[ {_ODD_SPACES}]++", lambda found: " " * len(found[0]), source)


_MENDINGS: tuple[Callable[[str], str], ...] = (
    _plain_indentation,
    lambda text: text.translate(_PLAIN_SPACES),
    lambda text: "\n".join(line.rstrip() for line in text.split("\n")),
    lambda text: text.replace("\n\n", "\n"),
    lambda text: text.replace("\t", "    "),
    lambda text: text.translate(_PLAIN_QUOTES),
)
