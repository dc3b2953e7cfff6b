"""What stays the same about a case, and about each of its fixtures, when its fixtures are edited.

Stored work is found by these hashes, so what they take in must never change. That is why they are worked out
from the text alone, which is also the same under every Python, and quick enough to index a whole export.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from fmdesk.model.case import BROKEN, Case, source_hash

_STATEMENT_START = re.compile(r"\n(?=[^\s#)\]}])")
_BINDING = re.compile(r"(?:async +)?(?:def|class) +(\w+)|(\w+) *(?:[.\[]|[:+|]?=(?!=)|: *\w)")
_COMMENT_LINE = re.compile(r"\n#.*")
_WORD = re.compile(r"\w+")
_CHECK_CALL = re.compile(r"(?<![\w.])(?<!def )check\(")
_STRING = r"""(?:'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")"""
_LABEL = re.compile(rf"check\(\s*{_STRING}")
_NOT_DATA = re.compile(rf"({_STRING})|#.*|\b(?:result_of|solve|lambda)\b|[(),:\s]")
_POSITION = re.compile(r"(\d{1,9}):(\d{1,9})")
_UNKNOWN = "-"


def case_hash(case: Case) -> str:
    """Of the id and the code under test. Two cases may share an id, and an id must never choose a path."""
    if case.project:
        return revision_hash(case)
    return source_hash(f"{case.id}\n\0{_code_under_test(case.version(BROKEN).source)}")[:32]


def revision_hash(case: Case) -> str:
    """Of the id and the whole broken script, fixtures and all."""
    broken = case.version(BROKEN)
    code = "\n".join((broken.digest, *case.project.fixtures)) if case.project else broken.source
    return source_hash(f"{case.id}\n{code}")[:32]


def is_same_function(one: Case, other: Case) -> bool:
    """Looser than `case_hash`: what else is kept round `solve` differs between releases of `new`."""
    codes = (_code_under_test(case.version(BROKEN).source, from_the_top=False) for case in (one, other))
    return one.id == other.id and len({_COMMENT_LINE.sub("", code) for code in codes}) == 1


def _code_under_test(source: str, from_the_top: bool = True) -> str:
    """The script down to its `solve`, and the later definitions that this part needs."""
    statements = _statements(source)
    binders: dict[str, list[int]] = {}
    for index, statement in enumerate(statements):
        if found := _BINDING.match(statement):
            binders.setdefault(found[1] or found[2], []).append(index)
    binders.pop("check", None)
    end = binders["solve"][-1] + 1 if "solve" in binders else len(statements)
    start = 0 if from_the_top or "solve" not in binders else end - 1
    others = {name: found for name, found in binders.items() if found[0] < start or found[-1] >= end}
    needed, pending = set(range(start, end)), ["\n".join(statements[start:end])]
    while pending:
        for name in others.keys() & _WORD.findall(pending.pop()):
            added = set(others.pop(name)) - needed
            needed |= added
            pending += (statements[index] for index in added)
    code = "\n".join(statements[index] for index in sorted(needed))
    return "\n".join(filter(str.strip, code.split("\n")))


def _statements(source: str) -> list[str]:
    """A line that starts at the margin starts a statement, unless it is inside a long string."""
    statements: list[list[str]] = []
    in_string = False
    for part in _STATEMENT_START.split(source):
        if not in_string:
            statements.append([])
        statements[-1].append(part)
        in_string ^= (part.count('"""') + part.count("'''")) % 2 == 1
    return ["\n".join(parts) for parts in statements]


class FixtureKeys:
    """Turns a fixture's position, `VARIANT:INDEX`, into a key that finds it after others come and go.

    A key holds the position, the revision that it is true of, a hash of the values in the fixture's own
    `check` line, and a hash of its recorded label and expected value. Either hash may be unknown.
    """

    def __init__(self, case: Case) -> None:
        self._case = case

    def key(self, position: str) -> str:
        if not (found := _POSITION.fullmatch(position)):
            return position
        variant, index = map(int, found.groups())
        marks = (marks[index] if index < len(marks) else _UNKNOWN for marks in self._marks(variant))
        return " ".join((position, self._revision, *marks))

    def position(self, key: str) -> str | None:
        """None if this revision has no such fixture, or if that cannot be told."""
        position, *rest = key.split(" ")
        if not rest or rest[0] == self._revision or not (found := _POSITION.fullmatch(position)):
            return position
        for mark, marks in zip(rest[1:], self._marks(int(found[1])), strict=False):
            if mark != _UNKNOWN and marks:
                return f"{found[1]}:{marks.index(mark)}" if mark in marks else None
        return None

    def _marks(self, variant: int) -> tuple[list[str], list[str]]:
        return self._written, self._recorded if variant == self._case.variant else []

    @cached_property
    def _revision(self) -> str:
        return revision_hash(self._case)[:16]

    @cached_property
    def _written(self) -> list[str]:
        source = self._case.version(BROKEN).source
        checks = [statement for statement in _statements(source) if statement.startswith("check(")]
        if len(checks) != len(_CHECK_CALL.findall(source)):
            return []  # Some are made in a loop or a function, so lines and fixtures do not line up.
        return _hashed(_NOT_DATA.sub(r"\1 ", _LABEL.sub("", check, 1)).split() for check in checks)

    @cached_property
    def _recorded(self) -> list[str]:
        rows = next(filter(None, (version.observations for version in self._case.own_versions)), [])
        return _hashed(
            [row.get(name) for name in ("check", "expected", "expected_text", "row")] for row in rows
        )


def _hashed(fixtures: Iterable[object]) -> list[str]:
    """Fixtures that are alike are told apart by their order."""
    seen: Counter[str] = Counter()
    marks = []
    for text in map(json.dumps, fixtures):
        seen[text] += 1
        marks.append(source_hash(f"{seen[text]} {text}")[:16])
    return marks
