"""A source bundle: one script for each version, and perhaps a record, in a folder or a zip."""

import json
import os
from collections.abc import Mapping
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar

from fmdesk.formats.limits import MOST_FILE_BYTES, MOST_FOLDER_DEPTH
from fmdesk.formats.record import case_from_record, record_from_case
from fmdesk.formats.text import decode, parse_record, read_bytes, system_cause
from fmdesk.model.case import BROKEN, OWN_VERSIONS, Case
from fmdesk.model.errors import FormatError

RECORD_NAME = "case.json"
SCRIPT_NAMES = tuple(f"{name}.py" for name in OWN_VERSIONS)
BUNDLE_TOO_LARGE = f"the bundle is larger than {MOST_FILE_BYTES >> 20} MB"

File = TypeVar("File")


def marks_a_bundle(name: str) -> bool:
    return name.lower() == f"{BROKEN}.py"


def read_folder(folder: Path, fallback_id: str) -> Case:
    try:
        paths = [folder / name for name in _needed(os.listdir(folder)) if (folder / name).is_file()]
        if sum(path.stat().st_size for path in paths) > MOST_FILE_BYTES:
            raise FormatError(BUNDLE_TOO_LARGE)
    except OSError as error:
        raise FormatError(system_cause(error)) from error
    return read_files([(path.name, read_bytes(path)) for path in paths], fallback_id)


def grouped(files: list[tuple[str, File]]) -> list[tuple[str, bool, list[tuple[str, File]]]]:
    """The parts of a zip: name, whether it is a bundle, and files. A bundle keeps only those it needs."""
    homes = {home for home, _, name in (path.rpartition("/") for path, _ in files) if marks_a_bundle(name)}
    parts: list[tuple[str, bool, list[tuple[str, File]]]] = []
    contents: dict[str, list[tuple[str, File]]] = {}
    for path, file in files:
        home, _, name = path.rpartition("/")
        if home in homes:
            if home not in contents:
                parts.append((home, True, contents.setdefault(home, [])))
            contents[home].append((name, file))
        elif "" not in homes and homes.isdisjoint(
            accumulate(home.split("/")[:MOST_FOLDER_DEPTH], "{}/{}".format)
        ):
            parts.append((path, False, [(name, file)]))
    for inside in contents.values():
        needed = set(_needed([name for name, _ in inside]))
        inside[:] = [(name, file) for name, file in inside if name in needed]
    return parts


def bundle_files(case: Case) -> dict[str, bytes]:
    """The scripts, and a record that leaves their text to them."""
    record = record_from_case(case)
    files = {
        f"{name}.py": entry.pop("source").encode("utf-8", "replace")
        for name, entry in record["implementations"].items()
        if name in OWN_VERSIONS
    }
    return files | {RECORD_NAME: (json.dumps(record, indent=2) + "\n").encode()}


def read_files(files: list[tuple[str, bytes]], fallback_id: str) -> Case:
    beside: dict[str, bytes] = {}
    for name, data in files:
        if beside.setdefault(name.lower(), data) != data:
            raise FormatError(f"it holds two different files called {name.lower()}")
    record = _record(beside)
    implementations = record["implementations"]
    for name in OWN_VERSIONS:
        entry = implementations.get(name) or {}
        if f"{name}.py" in beside and isinstance(entry, dict):
            implementations[name] = entry | {"source": _text(beside, f"{name}.py")}
        elif entry and isinstance(entry, dict) and "source" not in entry:
            raise FormatError(f"{name}.py is missing, though the bundle's record lists it")
    return case_from_record(record, fallback_id)


def _needed(names: list[str]) -> list[str]:
    ending = RECORD_NAME if RECORD_NAME in map(str.lower, names) else ".json"
    return sorted(
        name
        for name in names
        if name.lower() in SCRIPT_NAMES or (name.lower().endswith(ending) and not name.startswith("."))
    )


def _record(files: Mapping[str, bytes]) -> dict[str, Any]:
    """`case.json`, or else the one JSON file that is a record."""
    names = [RECORD_NAME] if RECORD_NAME in files else [name for name in files if name.endswith(".json")]
    records = {}
    for name in names:
        try:
            document = parse_record(decode(files[name]))
        except FormatError as error:
            raise FormatError(f"{name}: {error}") from error
        if isinstance(document, dict) and (
            name == RECORD_NAME or document.keys() & {"id", "implementations"}
        ):
            records[name] = document
        elif name == RECORD_NAME:
            raise FormatError(f"{name} is not a case record")
    if len(records) > 1:
        raise FormatError(
            f"it holds several records ({', '.join(sorted(records))}); name the right one {RECORD_NAME}"
        )
    record = next(iter(records.values()), {})
    if not isinstance(record.setdefault("implementations", {}), dict):
        raise FormatError("`implementations` must be an object")
    return record


def _text(files: Mapping[str, bytes], name: str) -> str:
    try:
        return decode(files[name])
    except FormatError as error:
        raise FormatError(f"{name}: {error}") from error
