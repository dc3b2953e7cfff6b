"""A source bundle, in a folder or a zip: one script for each version and perhaps a record, or a project."""

import contextlib
import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from fmdesk.formats import project
from fmdesk.formats.fields import is_record
from fmdesk.formats.limits import MOST_FILE_BYTES
from fmdesk.formats.record import case_from_record, record_from_case
from fmdesk.formats.script import has_checks, mended
from fmdesk.formats.text import decode_python, encode_python, parse_record
from fmdesk.model.case import BROKEN, OWN_VERSIONS, Case, canonical_source, source_hash
from fmdesk.model.errors import FormatError

RECORD_NAME, BROKEN_NAME = "case.json", f"{BROKEN}.py"
SCRIPT_NAMES = tuple(f"{name}.py" for name in OWN_VERSIONS)


def bundle_files(case: Case) -> dict[str, bytes]:
    """The scripts, and a record that leaves their text to them."""
    if case.project:
        return project.bundle_files(lambda store: record_from_case(case, store))
    record = record_from_case(case)
    files = {
        f"{name}.py": encode_python(entry.pop("source"))
        for name, entry in record["implementations"].items()
        if name in OWN_VERSIONS
    }
    return files | {RECORD_NAME: (json.dumps(record, indent=2) + "\n").encode()}


def claim(files: Sequence[tuple[str, Callable[[], bytes]]]) -> dict[str, bytes]:
    """Of the files of one folder, those that make up a bundle, by their names in lower case.

    A record that holds a broken source of its own is a case of its own, unless it is called case.json.
    """
    claimed: dict[str, bytes] = {}
    for name, read in files:
        if name.lower() in (*SCRIPT_NAMES, RECORD_NAME):
            if claimed.setdefault(name.lower(), data := read()) != data:
                raise FormatError(f"it holds two different files called {name.lower()}")
            if sum(map(len, claimed.values())) > MOST_FILE_BYTES:
                raise FormatError(f"the bundle is larger than {MOST_FILE_BYTES >> 20} MB")
    with _named(BROKEN_NAME):
        script = decode_python(claimed[BROKEN_NAME])
    has_record, beside_a_case = RECORD_NAME in claimed, False
    for name, read in files:
        if name.lower() == RECORD_NAME or (name.lower().endswith(".json") and not has_record):
            with contextlib.suppress(FormatError):  # Whoever reads the file next reports it.
                record = parse_record(data := read())
                if _describes(record, script):
                    claimed[name.lower()] = data
                else:
                    beside_a_case |= is_record(record)
    # Beside a whole case, files without checks are what `new` made it from.
    return {} if beside_a_case and not has_checks(script) else claimed


def _describes(record: Any, script: str) -> bool:
    match record:
        case {"implementations": {"broken": {"source": str(source)}}}:
            return mended(script, source_hash(canonical_source(source))) == canonical_source(source)
        case {"implementations": _}:
            return True
    return isinstance(record, dict) and "id" in record and not is_record(record)


def read_bundle(files: dict[str, bytes], fallback_id: str) -> Case:
    records = sorted(files.keys() - SCRIPT_NAMES)
    if len(records) > 1:
        raise FormatError(
            f"it holds several records ({', '.join(records)}); name the right one {RECORD_NAME}"
        )
    record: Any = {}
    for name in records:
        with _named(name):
            record = parse_record(files[name])
        if not isinstance(record, dict):
            raise FormatError(f"{name} is not a case record")
    implementations = record.setdefault("implementations", {})
    if not isinstance(implementations, dict):
        raise FormatError("`implementations` must be an object")
    for name, file in zip(OWN_VERSIONS, SCRIPT_NAMES, strict=True):
        entry = implementations.get(name) or {}
        if file in files and isinstance(entry, dict):
            with _named(file):
                implementations[name] = entry | {"source": _source(files[file], entry.get("sha256"))}
        elif entry and isinstance(entry, dict) and "source" not in entry:
            raise FormatError(f"{file} is missing, though the bundle's record lists it")
    return case_from_record(record, fallback_id)


def read_project_bundle(read: Callable[[str], bytes], fallback_id: str) -> Case:
    with _named(project.RECORD_NAME):
        record = parse_record(read(project.RECORD_NAME))
    if not (isinstance(record, dict) and project.KEY in record):
        raise FormatError(f"{project.RECORD_NAME} is not the record of a project")
    return case_from_record(record, fallback_id, project.listed_in(read))


def _source(data: bytes, sha256: object) -> str:
    """A publisher may write every script as UTF-8, whatever its coding line says. The hash shows that."""
    plain = data.decode("utf-8", "replace")
    return plain if source_hash(canonical_source(plain)) == sha256 else decode_python(data)


@contextlib.contextmanager
def _named(name: str) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise FormatError(f"{name}: {error}") from error
