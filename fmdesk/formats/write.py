"""Writes a case out. A failed write leaves nothing half-written behind."""

import contextlib
import io
import json
import os
import shutil
import uuid
import zipfile
from collections.abc import Iterator
from pathlib import Path

from fmdesk.formats.bundle import bundle_files
from fmdesk.formats.record import record_from_case
from fmdesk.model.case import Case
from fmdesk.model.errors import InputError

RECORD, ZIP, FOLDER = "record", "zip", "folder"
FORMS = (RECORD, ZIP, FOLDER)


def form_for(path: Path) -> str:
    return {".json": RECORD, ".zip": ZIP}.get(path.suffix.lower(), FOLDER)


def picture_kind(path: Path) -> str:
    if path.suffix.lower() not in (".png", ".svg"):
        raise InputError(path, "a picture's name must end in .png or .svg")
    return path.suffix.lower()


def write_case(case: Case, path: Path, form: str) -> None:
    if case.origin and path.resolve() == Path(case.origin).resolve():
        raise InputError(path, "this is the case's own file, which is never changed; choose another name")
    if form == RECORD:
        write_file(path, (json.dumps(record_from_case(case), indent=2) + "\n").encode())
    elif form == ZIP:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in bundle_files(case).items():
                archive.writestr(name, data)
        write_file(path, buffer.getvalue())
    else:
        with _staged(path) as staging:
            staging.mkdir()
            for name, data in bundle_files(case).items():
                (staging / name).write_bytes(data)


def write_file(path: Path, data: bytes) -> None:
    with _staged(path) as staging, staging.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


@contextlib.contextmanager
def _staged(path: Path) -> Iterator[Path]:
    """A name beside `path` to write to, which then takes its place in one step."""
    staging = path.parent / f".fmdesk-{uuid.uuid4().hex}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield staging
        staging.replace(path)
    except OSError as error:
        raise InputError(path, f"cannot be written: {(error.strerror or str(error)).lower()}") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        with contextlib.suppress(OSError):
            staging.unlink()
