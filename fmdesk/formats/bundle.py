"""A source bundle: one script for each version, and perhaps a record, in a folder or a zip."""

import io
import json
import lzma
import zipfile
import zlib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from fmdesk.formats.record import case_from_record, record_from_case
from fmdesk.formats.text import MOST_FILE_BYTES, decode, parse_json, read_bytes
from fmdesk.model.case import BROKEN, OWN_VERSIONS, Case
from fmdesk.model.errors import FormatError

RECORD_NAME = "case.json"
_DAMAGED_ZIP = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError, RuntimeError)

Files = Mapping[PurePosixPath, Callable[[], bytes]]


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def read_folder(folder: Path) -> Case:
    paths = [*folder.glob("*"), *([] if (folder / "broken.py").exists() else folder.glob("*/*"))]
    files = {
        PurePosixPath(path.relative_to(folder)): partial(read_bytes, path) for path in paths if path.is_file()
    }
    return _read(files, folder.resolve().name)


def read_zip(data: bytes, fallback_id: str) -> Case:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [member for member in archive.infolist() if not member.filename.endswith("/")]
            if sum(member.file_size for member in members) > MOST_FILE_BYTES:
                raise FormatError(f"the zip unpacks to more than {MOST_FILE_BYTES >> 20} MB")
            files = {PurePosixPath(m.filename.replace("\\", "/")): partial(archive.read, m) for m in members}
            return _read(files, fallback_id)
    except _DAMAGED_ZIP as error:
        raise FormatError(f"the zip is damaged, cut short or encrypted ({error})") from error


def bundle_files(case: Case) -> dict[str, bytes]:
    """The scripts, and a record that leaves their text to them."""
    record = record_from_case(case)
    files = {
        f"{name}.py": entry.pop("source").encode("utf-8", "replace")
        for name, entry in record["implementations"].items()
        if name in OWN_VERSIONS
    }
    return files | {RECORD_NAME: (json.dumps(record, indent=2) + "\n").encode()}


def _read(files: Files, fallback_id: str) -> Case:
    homes = [path.parent for path in files if path.name.lower() == f"{BROKEN}.py"]
    if not homes:
        raise FormatError("not a source bundle: it has no broken.py")
    if len(homes) > 1:
        raise FormatError(f"it holds {len(homes)} bundles; open one of them, such as {homes[0]}")
    beside = {path.name.lower(): read for path, read in files.items() if path.parent == homes[0]}
    record = _record(beside)
    implementations = record["implementations"]
    for name in OWN_VERSIONS:
        entry = implementations.get(name) or {}
        if f"{name}.py" in beside and isinstance(entry, dict):
            implementations[name] = entry | {"source": _text(beside, f"{name}.py")}
        elif entry and isinstance(entry, dict) and "source" not in entry:
            raise FormatError(f"{name}.py is missing, though the bundle's record lists it")
    return case_from_record(record, fallback_id)


def _record(files: Mapping[str, Callable[[], bytes]]) -> dict[str, Any]:
    """`case.json`, or else the one JSON file that is a record."""
    names = [RECORD_NAME] if RECORD_NAME in files else [name for name in files if name.endswith(".json")]
    records = {}
    for name in names:
        try:
            document = parse_json(decode(files[name]()))
        except FormatError as error:
            if name.startswith("."):
                continue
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


def _text(files: Mapping[str, Callable[[], bytes]], name: str) -> str:
    try:
        return decode(files[name]())
    except FormatError as error:
        raise FormatError(f"{name}: {error}") from error
