"""The JSON record, in both directions. Fields that we do not know are kept."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fmdesk.formats import project
from fmdesk.formats.limits import MOST_RECORDED_FIXTURES, MOST_SOURCE_CHARACTERS, MOST_VERSIONS
from fmdesk.formats.script import defines_solve, has_checks, mended
from fmdesk.model.case import BROKEN, OWN_VERSIONS, Case, Version, canonical_source, declared_variant
from fmdesk.model.errors import FormatError

_PROSE = ("abstract", "contract", "root_cause", "failed_approach", "repair", "relevance", "limitations")
_TEXT_FIELDS = {name: name for name in ("title", "category", *_PROSE)} | {"sha256": "digest"}
KINDS: dict[str, type] = {
    **dict.fromkeys((*_TEXT_FIELDS, "id"), str),
    **dict.fromkeys(("implementations", "verification", "provenance", "member_only"), dict),
    "variant": int,
}
_CHECK = re.compile(r"check(?<![\w.]check)\(")
_KIND_NAMES = {str: "text", dict: "an object", list: "a list", int: "a whole number", bool: "true or false"}


def case_from_record(record: Any, fallback_id: str, fetch: project.Fetch = project.embedded) -> Case:
    if not isinstance(record, dict):
        raise FormatError("the JSON is not one case record: a record is an object")
    implementations = _field(record, "implementations", dict) or {}
    verification = _field(record, "verification", dict) or {}
    names = dict.fromkeys(
        name for name in (*OWN_VERSIONS, *implementations) if implementations.get(name) is not None
    )
    if BROKEN not in names:
        raise FormatError("the record has no `implementations.broken`")
    if len(names) > MOST_VERSIONS:
        raise FormatError(f"the record has more than {MOST_VERSIONS} versions")
    entries = {name: _field(implementations, name, dict, "implementations.") for name in names}
    tested = project.read_project(record[project.KEY]) if project.KEY in record else None
    if tested:
        bare = project.read_versions(record[project.KEY], entries, fetch)
        versions = tuple(
            _described(bare[name], entries[name], verification, "files", "entry") for name in names
        )
    else:
        broken, *others = (
            _described(_script(*one), one[1], verification, "source") for one in entries.items()
        )
        versions = (broken, *(_as_given(version, broken) for version in others))
    extra = {key: value for key, value in record.items() if key not in (*KINDS, project.KEY)}
    if unclaimed := {key: value for key, value in verification.items() if key not in names}:
        extra["verification"] = unclaimed
    variant = _variant(record)
    return Case(
        id=_field(record, "id", str) or fallback_id,
        versions=versions,
        variant=variant if variant is not None else declared_variant(versions[0].source) or 1,
        provenance=_field(record, "provenance", dict) or {},
        member_only=_field(record, "member_only", dict) or {},
        extra=extra,
        project=tested,
        **{attribute: _field(record, key, str) or "" for key, attribute in _TEXT_FIELDS.items()},
    )


def record_from_case(case: Case, store: project.Store = project.embed) -> dict[str, Any]:
    record: dict[str, Any] = {"id": case.id, "variant": case.variant}
    record |= {key: getattr(case, attribute) for key, attribute in _TEXT_FIELDS.items()}
    for optional in ("repair", "sha256"):
        if not record[optional]:
            del record[optional]
    record["provenance"] = dict(case.provenance)
    if case.member_only:
        record["member_only"] = dict(case.member_only)
    record |= case.extra
    if case.project:
        record[project.KEY], code = project.project_fields(case, store)
    else:
        code = {version.name: {"source": version.source} for version in case.versions}
    record["implementations"] = {one.name: code[one.name] | _description(one) for one in case.versions}
    recorded = {
        version.name: dict(version.recorded) for version in case.versions if version.recorded is not None
    }
    record["verification"] = case.extra.get("verification", {}) | recorded
    return record


def _variant(record: Mapping[str, Any]) -> int | None:
    """A spreadsheet or a data frame turns 1 into "1" or 1.0."""
    given = record.get("variant")
    if isinstance(given, str | float) and (digits := re.fullmatch(r"(\d{1,4})(\.0)?", str(given))):
        return int(digits[1])
    variant: int | None = _field(record, "variant", int)
    return variant


def _script(name: str, entry: Mapping[str, Any]) -> Version:
    place = f"implementations.{name}."
    source = _field(entry, "source", str, place)
    if not source or source.isspace():
        raise FormatError(f"`{place}source` is missing or empty")
    if len(source) > MOST_SOURCE_CHARACTERS:
        raise FormatError(f"the {name} source is longer than {MOST_SOURCE_CHARACTERS:,} characters")
    sha256 = _field(entry, "sha256", str, place) or None
    return Version.script(name, canonical_source(source) if source.isascii() else mended(source, sha256))


def _described(
    version: Version, entry: Mapping[str, Any], verification: Mapping[str, Any], *code_keys: str
) -> Version:
    """With what the record says of it beside its code."""
    name, place = version.name, f"implementations.{version.name}."
    recorded = _field(verification, name, dict, "verification.")
    observations = _field(recorded or {}, "observations", list, f"verification.{name}.")
    if len(observations or ()) > MOST_RECORDED_FIXTURES:
        raise FormatError(f"the {name} version has more than {MOST_RECORDED_FIXTURES:,} recorded checks")
    if not all(isinstance(observation, dict) for observation in observations or ()):
        raise FormatError(f"each of `verification.{name}.observations` must be an object")
    return replace(
        version,
        sha256=_field(entry, "sha256", str, place) or None,
        recorded=recorded,
        candidate=name not in OWN_VERSIONS
        or (name != BROKEN and bool(_field(entry, "candidate", bool, place))),
        extra={key: value for key, value in entry.items() if key not in (*code_keys, "sha256", "candidate")},
    )


def _as_given(version: Version, broken: Version) -> Version:
    """A `solve` without a harness would pass by running no checks, so it borrows the broken script's."""
    source = version.source
    # A `check` that only `solve` itself could call is a helper.
    has_harness = _CHECK.search(source) and (source.count("solve") > 1 or "observations" in source)
    if has_harness or not defines_solve(source):
        return version
    is_bare = has_checks(broken.source) and version.hash_matches is not False
    return replace(version, candidate=True) if is_bare else version


def _description(version: Version) -> dict[str, Any]:
    entry = dict(version.extra)
    if version.sha256:
        entry["sha256"] = version.sha256
    if version.candidate:
        entry["candidate"] = True
    return entry


def _field(holder: Mapping[str, Any], key: str, kind: type, place: str = "") -> Any:
    value = holder.get(key)
    if value is not None and type(value) is not kind:
        raise FormatError(f"`{place}{key}` must be {_KIND_NAMES[kind]}")
    return value
