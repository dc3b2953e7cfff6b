"""What the name of a field says about the script that it holds."""

import re
from functools import lru_cache

from fmdesk.model.case import ATTEMPT, BROKEN, FIXED

PLAIN, UNCLEAR = "plain", "unclear"
"""A name that says only that this is code, and one that we cannot read."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_TRIED = {"attempt", "attempts", "attempted", "unsuccessful"}
_FAILED = {"failed", "failing", "wrong", "bad", "incorrect", "incomplete", "partial", "rejected", "plausible"}
_BROKEN = {"broken", "buggy", "bug", "bugged", "faulty", "failure", "failing", "defective", "unfixed"}
_MENDED = {"fix", "fixes", "fixed", "repair", "repairs", "repaired", "patch", "patched", "corrected"}
_RIGHT = {"solution", "correct"}
_PRAISE = {"verified", "canonical", "reference", "gold", "final", "working"}
_CODE = {"source", "src", "code", "script", "program", "implementation", "impl", "py", "python", "the"}
_CODE |= {"text", "content", "body", "version", "file", "input", "starter"}
_HASH = {"sha", "hash", "hashes", "digest", "checksum"}


@lru_cache(maxsize=4096)
def _words(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _WORD.findall(name))


@lru_cache(maxsize=4096)
def role_of(names: tuple[str, ...]) -> str:
    """`names` lead from the record to the script. The innermost that says anything decides."""
    said = [_words(name) - _CODE - _HASH for name in names]
    for depth in reversed(range(len(said))):
        words, around = said[depth], frozenset().union(*said[: depth + 1])
        if words & _TRIED or (words & (_MENDED | _RIGHT) and around & _TRIED):
            return ATTEMPT
        if (words & _MENDED and around & _FAILED) or words == {"failed", "approach"}:
            return ATTEMPT
        if words & _BROKEN:
            return UNCLEAR if words & _MENDED else BROKEN
        if words & (_MENDED | _RIGHT):
            # Any other word may turn the sense round, as in `code_to_fix`.
            return FIXED if words <= _MENDED | _RIGHT | _PRAISE and not around & _FAILED else UNCLEAR
    return UNCLEAR if said and said[-1] else PLAIN


def names_a_hash(names: tuple[str, ...]) -> bool:
    """Of a script, and not of something else such as its output."""
    known = _CODE | _HASH | _TRIED | _FAILED | _BROKEN | _MENDED | _RIGHT | _PRAISE
    return any(_words(name) & _HASH for name in names) and _words(names[-1]) <= known


def names_the_code(name: str) -> bool:
    return bool(_words(name) & _CODE)
