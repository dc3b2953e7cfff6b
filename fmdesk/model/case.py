"""A case and its versions."""

import hashlib
import json
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from fmdesk.model.errors import InputError
from fmdesk.model.project import Project, Tree

BROKEN, ATTEMPT, FIXED = "broken", "attempt", "fixed"
LOCAL, FOUND = "local", "found"
REFERENCE = "reference"
"""Stands for the best right version that there is: the repair, else the local one, else a found one."""
DRAFT = "/draft"
"""No file has this stem, so no candidate can take the name."""
OWN_VERSIONS = (BROKEN, ATTEMPT, FIXED)
VARIANTS = (1, 2, 3, 4, 5)
ALL_VARIANTS = "all"

_TITLES = {BROKEN: "Broken", ATTEMPT: "Attempt", FIXED: "Repair"}
_USERS_TITLES = {LOCAL: "Local repair", DRAFT: "Draft"}
_VARIANT_LINE = re.compile(r"^N[ \t]*(?::[ \t]*int[ \t]*)?=[ \t]*(\d{1,4})[ \t]*(?:[#;].*)?$", re.MULTILINE)


def canonical_source(text: str) -> str:
    """The form that is hashed and run: LF line ends and one final newline."""
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n") + "\n"


def source_hash(source: str) -> str:
    return hashlib.sha256(source.encode("utf-8", "surrogatepass")).hexdigest()


def declared_variant(source: str) -> int | None:
    """The number in the script's `N = ...` line."""
    found = _VARIANT_LINE.search(source)
    return int(found[1]) if found else None


def _is_subjects_constant(source: str) -> bool:
    """Whether only `solve` and its helpers read `N`, so that no other value of it goes with the checks."""
    if re.search(r"N(?<!\wN)\b", source.rpartition("\ndef check(")[2]) and "\ndef check(" in source:
        return False  # As in nearly every case, which is then not parsed.
    from fmdesk.child.split import Split

    try:
        with warnings.catch_warnings(action="ignore"):
            return not Split(source, "broken.py").has_variants
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False


class Location(NamedTuple):
    """A place in a version's code."""

    file: str
    line: int
    """From 1."""


@dataclass(frozen=True)
class Version:
    """Source files by name. A script is a version with one file, and a project's files are a Tree."""

    name: str
    files: Mapping[str, str]
    entry: str
    """The file that is shown first: the script, or the first that a project's fix changes."""
    sha256: str | None = None
    """The hash that the file claims."""
    recorded: Mapping[str, Any] | None = None
    """The publisher's run, as a record's `verification` entry."""
    candidate: bool = False
    """From outside the case: only its `solve` and helpers run, in a process of their own."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    origin: str = field(default="", compare=False)
    """The file that a candidate was read from."""
    users_own: bool = field(default=False, compare=False)
    """Written, kept or found in fmdesk. No file can claim this."""
    samples: int = field(default=0, compare=False)
    """How many scored samples it stands for."""

    @classmethod
    def script(cls, name: str, source: str, *more: Any, **fields: Any) -> "Version":
        # The file's name is ASCII, because that is how a crash dump spells it.
        entry = re.sub(r'[^\x20-\x7e]|["/<]', "_", name.lstrip("/")) + ".py"
        return cls(name, {entry: source}, entry, *more, **fields)

    @property
    def source(self) -> str:
        return self.files.get(self.entry, "")

    @property
    def of_project(self) -> bool:
        return isinstance(self.files, Tree)

    @property
    def tree(self) -> Tree:
        """Only a project's version has one."""
        assert isinstance(self.files, Tree)
        return self.files

    @property
    def digest(self) -> str:
        """Of all the code that it runs."""
        return self.tree.digest if self.of_project else source_hash(self.source)

    def changed_files(self, other: "Version") -> list[tuple[str, str]]:
        """Each file that differs, by its name here and in the other. Two scripts are always one such pair."""
        if self.of_project:
            return [(name, name) for name in self.tree.changed(other.tree)]
        return [(self.entry, other.entry)]

    def place(self, location: Location) -> str:
        """For a sentence: "line 3", and in a project, "line 3 of a/b.py"."""
        return f"line {location.line}" + f" of {location.file}" * self.of_project

    def line(self, location: Location) -> str:
        return "".join(self.files.get(location.file, "").split("\n")[location.line - 1 : location.line])

    @property
    def is_found(self) -> bool:
        return self.users_own and self.name.partition(" ")[0] == FOUND

    @property
    def title(self) -> str:
        if self.is_found:
            return f"Found repair{self.name.removeprefix(FOUND)}"
        return _USERS_TITLES.get(self.name, self.name) if self.candidate else _TITLES[self.name]

    @property
    def hash_matches(self) -> bool | None:
        return None if self.sha256 is None else self.sha256.lower() == self.digest

    @property
    def observations(self) -> list[dict[str, Any]]:
        return list(self.recorded.get("observations") or ()) if self.recorded else []


@dataclass(frozen=True)
class Case:
    id: str
    versions: tuple[Version, ...]
    variant: int = 1
    title: str = ""
    category: str = ""
    abstract: str = ""
    contract: str = ""
    root_cause: str = ""
    failed_approach: str = ""
    repair: str = ""
    relevance: str = ""
    limitations: str = ""
    digest: str = ""
    """The publisher's digest. It cannot be recomputed from the open fields, so it is only shown."""
    provenance: Mapping[str, Any] = field(default_factory=dict)
    member_only: Mapping[str, Any] = field(default_factory=dict)
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Every other field of the record, kept so that writing it loses nothing."""
    project: Project | None = None
    """With one, the fixtures are pytest's tests. Otherwise they are a script's calls of `check`."""
    origin: str = field(default="", compare=False)
    """Where it was read from, for messages."""

    def __repr__(self) -> str:
        return f"<Case {self.id!r}: {self.title!r}, with {', '.join(self.names)}>"

    @property
    def where(self) -> str:
        return self.origin or self.id

    @property
    def family(self) -> str:
        """A page names no family, but the numbered records of one share the rest of their title."""
        if named := self._group("family"):
            return named
        shared, _, number = self.title.rpartition(" · case ")
        return shared if number.isdecimal() else ""

    @property
    def evaluation_group(self) -> str:
        return self._group("evaluation_group")

    def _group(self, key: str) -> str:
        holders = (self.extra, self.provenance, self.extra.get("metadata"))
        names = (holder.get(key) for holder in holders if isinstance(holder, Mapping))
        return next((str(name) for name in names if name not in (None, "")), "")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(version.name for version in self.versions)

    @property
    def own_versions(self) -> tuple[Version, ...]:
        return tuple(version for version in self.versions if not version.candidate)

    @property
    def has_repair(self) -> bool:
        return any(version.name == FIXED for version in self.own_versions)

    @property
    def withheld(self) -> bool:
        return not self.has_repair and bool(self.member_only)

    @cached_property
    def variants(self) -> tuple[int, ...]:
        source = "" if self.project else self.versions[0].source
        declared = declared_variant(source)
        if declared not in VARIANTS or (declared != 1 and _is_subjects_constant(source)):
            return (self.variant,)
        return tuple(sorted({*VARIANTS, self.variant}))

    @property
    def recorded_python(self) -> str:
        return str(self.provenance.get("python") or "")

    @property
    def best(self) -> Version:
        """What to set against broken: a candidate, else the best right version, else the attempt."""
        given = [one for one in self.versions if one.candidate and one not in self._repairs]
        return (given or self._repairs or self.own_versions[-1:])[0]

    @property
    def _repairs(self) -> list[Version]:
        """The versions that are taken for right, the most trusted first."""
        named = [
            one for name in (FIXED, LOCAL) for one in self.versions if one.name == name and not one.origin
        ]
        return named + [one for one in self.versions if one.is_found]

    def version(self, name: str) -> Version:
        for version in self.versions:
            if version.name == name:
                return version
        if name == REFERENCE and self._repairs:
            return self._repairs[0]
        missing = "the repair is withheld" if name == FIXED and self.withheld else f"no version {name!r}"
        raise InputError(
            self.where, f"{missing}; choose from {', '.join(self.names)}, or add one with --with"
        )

    def one_variant(self, text: str | None) -> int:
        if text is None:
            return self.variant
        numbers = {str(number): number for number in self.variants}
        if text not in numbers:
            raise InputError(self.where, f"no variant {text}; choose from {', '.join(numbers)}")
        return numbers[text]

    def some_variants(self, text: str | None) -> tuple[int, ...]:
        return self.variants if text == ALL_VARIANTS else (self.one_variant(text),)

    def requires(self, label: str) -> bool:
        """Whether a repair must pass this fixture. A project may have tests that its own fix fails."""
        return not self.project or label in self.project.required

    def short_label(self, label: str) -> str:
        """For a fixture, where there is little room."""
        return self.project.titles.get(label, label) if self.project else label

    def require_script(self, job: str) -> None:
        """For work that needs a `solve` to call or to edit."""
        if self.project:
            raise InputError(self.where, f"{job} needs a script with a `solve`, and this case is a project")

    def with_version(self, version: Version) -> "Case":
        """It takes the place of any with its name."""
        return replace(self, versions=tuple({one.name: one for one in (*self.versions, version)}.values()))


def prose_fields(case: Case) -> list[tuple[str, str]]:
    withheld = f"Withheld. {case.member_only.get('note') or ''}".strip() if case.withheld else ""
    digest = f"{case.digest} (as published; it cannot be checked from the open fields)" if case.digest else ""
    fields = [
        ("Title", case.title),
        ("Summary", case.abstract),
        ("Root cause", case.root_cause),
        ("Failed approach", case.failed_approach),
        ("Repair", case.repair or withheld),
        ("Contract", case.contract),
        ("Relevance", case.relevance),
        ("Limitations", case.limitations),
        ("Provenance", _listing(case.provenance)),
        ("Further fields, as published", _listing(case.extra)),
        ("Case digest", digest),
    ]
    return [(title, text) for title, text in fields if text]


def _listing(fields: Mapping[str, Any]) -> str:
    return "\n".join(
        f"{key}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in fields.items()
    )
