"""Writes a case out. A failed write leaves nothing half-written behind."""

import contextlib
import io
import json
import os
import shutil
import stat
import uuid
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from fmdesk.diff.lines import version_diff
from fmdesk.formats.bundle import bundle_files
from fmdesk.formats.limits import MOST_RECORD_BYTES
from fmdesk.formats.record import record_from_case
from fmdesk.formats.text import encode_python, system_cause
from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.model.errors import InputError

RECORD, ZIP, FOLDER, PATCH, SCRIPT = "record", "zip", "folder", "patch", "script"
_UNIX = 3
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


def published(case: Case) -> Case:
    """Without the user's draft and local repair, which are not the case's to give away."""
    return replace(case, versions=tuple(one for one in case.versions if not one.users_own))


def write_case(case: Case, path: Path, form: str, version: Version | None = None) -> None:
    """The published case, or one version as a patch or a script. Whatever file is there is replaced."""
    refuse_own_file(case, path)
    content = case_content(published(case), form, version)
    if isinstance(content, bytes):
        write_file(path, content)
    else:
        write_folder(path, content)


def case_content(case: Case, form: str, version: Version | None = None) -> bytes | dict[str, bytes]:
    """A file's bytes, or a folder's files. A patch or a script is of `version`, or else the best."""
    version = version or case.best
    if form == SCRIPT:
        case.require_script("writing one script")
        return encode_python(version.source)
    if form == PATCH:
        patch = version_diff(case.version(BROKEN), version, "a/broken.py", "b/broken.py")
        return patch.encode("utf-8", "replace")
    if form == RECORD:
        record = (json.dumps(record_from_case(case), indent=2) + "\n").encode()
        if case.project and len(record) > MOST_RECORD_BYTES:
            raise InputError(case.where, "the project is too large for one record; save it as a .zip")
        return record
    if form == FOLDER:
        return bundle_files(case)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in bundle_files(case).items():
            member = zipfile.ZipInfo(name)  # Its date is fixed, so one case always gives the same bytes.
            member.create_system, member.external_attr = _UNIX, (stat.S_IFREG | 0o644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def write_file(path: Path, data: bytes) -> None:
    with staged(path) as staging:
        staging.write_bytes(data)


def write_folder(path: Path, files: dict[str, bytes]) -> None:
    """A new folder, or an empty one. That stays where it is, since it may be someone's working directory."""
    with write_errors_named(path), contextlib.ExitStack() as stack:
        if path.is_dir():
            if any(path.iterdir()):
                raise InputError(path, "cannot be written: the folder is not empty")
            tops = dict.fromkeys(name.partition("/")[0] for name in files)
            folders = {top: stack.enter_context(staged(path / top)).parent for top in tops}
            places = [folders[name.partition("/")[0]] / name for name in files]
        else:
            folder = stack.enter_context(staged(path))
            places = [folder / name for name in files]
        for place, data in zip(places, files.values(), strict=True):
            place.parent.mkdir(parents=True, exist_ok=True)
            place.write_bytes(data)


@contextlib.contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A place to write to, which then takes that of `path` in one step, keeping its mode and any link to it.

    It has the same name, in a hidden folder that no one else can read.
    """
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(path, "cannot be written: it is not a regular file")
    with write_errors_named(path):
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        folder = target.parent / f".fmdesk-{uuid.uuid4().hex}"
        try:
            folder.mkdir(0o700)
            yield (staging := folder / path.name)
            if staging.is_file():
                # Or a power cut could leave an empty file in place of the old one.
                with staging.open("rb+") as file:
                    os.fsync(file.fileno())
                with contextlib.suppress(OSError):  # There may be no old file, or no modes on this disk.
                    shutil.copymode(target, staging)
            staging.replace(target)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def write_errors_named(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(path, f"cannot be written: {system_cause(error)}") from error
