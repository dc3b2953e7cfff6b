"""A project case as a record, which holds every file, and as a bundle, where they are files again.

Files that are the same in every version are stored once.
"""

import base64
import binascii
import json
from collections.abc import Callable, Collection, Mapping
from typing import Any

from fmdesk.formats.limits import MOST_PROJECT_BYTES, MOST_PROJECT_FILES
from fmdesk.model.case import OWN_VERSIONS, Case, Version
from fmdesk.model.errors import FormatError
from fmdesk.model.project import Project, Tree, is_safe_name

KEY, RECORD_NAME, FORMAT = "pytest_project", "fmdesk-project.json", 1
_SHARED = "shared"
_LISTS = ("arguments", "tests", "fail_to_pass", "pass_to_pass")
_LONGEST_TEST_SECONDS = 600

Store = Callable[[str, Mapping[str, bytes]], Any]
"""Takes a folder of the bundle and its files, and gives what stands for them in the record."""
Fetch = Callable[[str, Any], dict[str, bytes]]
"""The reverse."""


def require_size(count: int, size: int) -> None:
    if count > MOST_PROJECT_FILES:
        raise FormatError(f"the project has more than {MOST_PROJECT_FILES:,} files")
    if size > MOST_PROJECT_BYTES:
        raise FormatError(f"the project is larger than {MOST_PROJECT_BYTES >> 20} MB")


def embed(folder: str, files: Mapping[str, bytes]) -> dict[str, Any]:
    return {name: _as_json(files[name]) for name in sorted(files)}


def embedded(folder: str, stored: Any) -> dict[str, bytes]:
    try:
        return {
            name: one.encode() if isinstance(one, str) else base64.b64decode(one["base64"], validate=True)
            for name, one in stored.items()
        }
    except (AttributeError, LookupError, TypeError, UnicodeError, binascii.Error) as error:
        raise FormatError(f"the files of `{folder}` must each be text, or an object with `base64`") from error


def _as_json(data: bytes) -> Any:
    try:
        return data.decode()
    except UnicodeError:
        return {"base64": base64.b64encode(data).decode()}


def project_fields(case: Case, store: Store) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """What goes under KEY, and what each version has in the place of `source`."""
    assert case.project
    first, *others = trees = [version.tree.data for version in case.versions]
    shared = {name: data for name, data in first.items() if all(one.get(name) == data for one in others)}
    fields: dict[str, Any] = {"format": FORMAT} | {key: list(getattr(case.project, key)) for key in _LISTS}
    fields |= {"seconds": dict(case.project.seconds), "files": store(_SHARED, shared)}
    versions = {
        version.name: {
            "entry": version.entry,
            "files": store(_folder(version.name, at), {n: tree[n] for n in tree.keys() - shared.keys()}),
        }
        for at, (version, tree) in enumerate(zip(case.versions, trees, strict=True))
    }
    return fields, versions


def read_project(fields: Any) -> Project:
    number = str(fields.get("format")).removesuffix(".0") if isinstance(fields, dict) else ""
    if not number.isdecimal():
        raise FormatError(f"`{KEY}` must be an object with a whole number as its `format`")
    if number != str(FORMAT):
        raise FormatError("it was written by a newer fmdesk")
    for key in _LISTS:
        if not (isinstance(fields.get(key), list) and all(isinstance(one, str) for one in fields[key])):
            raise FormatError(f"`{KEY}.{key}` must be a list of texts")
    seconds = fields.get("seconds", {})
    if not (isinstance(seconds, dict) and all(type(one) in (int, float) for one in seconds.values())):
        raise FormatError(f"`{KEY}.seconds` must give a number for each test that it names")
    tests, fail_to_pass, pass_to_pass = (tuple(dict.fromkeys(fields[key])) for key in _LISTS[1:])
    if not tests or not {*fail_to_pass, *pass_to_pass} <= set(tests):
        raise FormatError(f"`{KEY}.tests` must name every test, and at least one")
    bounded = {test: max(0, min(_LONGEST_TEST_SECONDS, one)) for test, one in seconds.items()}
    return Project(tuple(fields["arguments"]), tests, fail_to_pass, pass_to_pass, bounded)


def read_versions(
    fields: Mapping[str, Any], entries: Mapping[str, Mapping[str, Any]], fetch: Fetch
) -> dict[str, Version]:
    """Each with its name and its files alone."""
    shared, versions = fetch(_SHARED, fields.get("files")), {}
    count, size = len(shared), sum(map(len, shared.values()))
    for at, (name, entry) in enumerate(entries.items()):
        own = fetch(_folder(name, at), entry.get("files"))
        count, size = count + len(own), size + sum(map(len, own.values()))
        require_size(count, size)
        _require_names(files := shared | own)
        if not isinstance(entry.get("entry"), str):
            raise FormatError(f"`implementations.{name}.entry` must name a file")
        versions[name] = Version(name, Tree(files), entry["entry"])
    return versions


def _require_names(names: Collection[str]) -> None:
    for name in names:
        if not is_safe_name(name):
            raise FormatError(f"{name[:200]!r} cannot be the name of a file in a project")


def _folder(version: str, position: int) -> str:
    """A candidate's name is the user's text, and must never choose a path."""
    return version if version in OWN_VERSIONS else f"candidate-{position}"


def bundle_files(record_of: Callable[[Store], dict[str, Any]]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}

    def store(folder: str, own: Mapping[str, bytes]) -> list[str]:
        files.update((f"{folder}/{name}", own[name]) for name in sorted(own))
        return sorted(own)

    return {RECORD_NAME: (json.dumps(record_of(store), indent=2) + "\n").encode()} | files


def listed_in(read: Callable[[str], bytes]) -> Fetch:
    """For a bundle, whose record only names its files."""
    count = size = 0

    def fetch(folder: str, names: Any) -> dict[str, bytes]:
        nonlocal count, size
        if not (isinstance(names, list) and all(isinstance(one, str) for one in names)):
            raise FormatError(f"{RECORD_NAME} must list the files of `{folder}`")
        _require_names(names)
        files = {}
        for name in names:
            files[name] = read(f"{folder}/{name}")
            count, size = count + 1, size + len(files[name])
            require_size(count, size)
        return files

    return fetch
