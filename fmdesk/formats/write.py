"""Writes a case out. A failed write leaves nothing half-written behind."""

import contextlib
import io
import json
import os
import shutil
import uuid
import zipfile
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from fmdesk.diff.lines import unified_diff
from fmdesk.formats.bundle import bundle_files
from fmdesk.formats.record import record_from_case
from fmdesk.formats.text import system_cause
from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.model.errors import InputError

RECORD, ZIP, FOLDER, PATCH, SCRIPT = "record", "zip", "folder", "patch", "script"
FORMS = (RECORD, ZIP, FOLDER, PATCH, SCRIPT)
_BY_SUFFIX = {".json": RECORD, ".zip": ZIP, ".patch": PATCH, ".diff": PATCH, ".py": SCRIPT}


def form_for(path: Path) -> str:
    return _BY_SUFFIX.get(path.suffix.lower(), FOLDER)


def whole_case_form(path: Path) -> str:
    if (form := form_for(path)) in (PATCH, SCRIPT):
        raise InputError(path, "a case is saved as a .json, a .zip or a folder")
    return form


def picture_kind(path: Path) -> str:
    if path.suffix.lower() not in (".png", ".svg"):
        raise InputError(path, "a picture's name must end in .png or .svg")
    return path.suffix.lower()


def refuse_own_file(case: Case, path: Path) -> None:
    """An origin is a file, a bundle's folder, or a place in a file, such as `cases.zip, one.json`."""
    if not (case.origin and os.path.exists(path)):
        return
    for origin in filter(os.path.exists, accumulate(case.origin.split(", "), "{}, {}".format)):
        if os.path.samefile(origin, path) or (
            origin == case.origin and os.path.samefile(origin, path.resolve().parent)
        ):
            raise InputError(path, "this is the case's own file, which is never changed; choose another name")


def write_case(case: Case, path: Path, form: str, version: Version | None = None) -> None:
    """A patch or a script is of one version: the best, unless one is given."""
    refuse_own_file(case, path)
    source = (version or case.best).source
    if form in (PATCH, SCRIPT):
        patch = unified_diff(case.version(BROKEN).source, source, "a/broken.py", "b/broken.py")
        write_file(path, (patch if form == PATCH else source).encode("utf-8", "replace"))
    elif form == RECORD:
        write_file(path, (json.dumps(record_from_case(case), indent=2) + "\n").encode())
    elif form == ZIP:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in bundle_files(case).items():
                archive.writestr(name, data)
        write_file(path, buffer.getvalue())
    else:
        with staged(path) as staging:
            staging.mkdir()
            for name, data in bundle_files(case).items():
                (staging / name).write_bytes(data)


def write_file(path: Path, data: bytes) -> None:
    with staged(path) as staging:
        staging.write_bytes(data)


@contextlib.contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A name beside `path` to write to, which then takes its place in one step."""
    if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
        raise InputError(path, "cannot be written: it is not a regular file")
    staging = path.parent / f".fmdesk-{uuid.uuid4().hex}"
    try:
        with write_errors_named(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield staging
            if staging.is_file():
                # Or a power cut could leave an empty file in place of the old one.
                with staging.open("rb+") as file:
                    os.fsync(file.fileno())
            staging.replace(path)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        with contextlib.suppress(OSError):
            staging.unlink()


@contextlib.contextmanager
def write_errors_named(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(path, f"cannot be written: {system_cause(error)}") from error
