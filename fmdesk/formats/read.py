"""Reads a case in any form. Content decides the form, and none of the case's code runs."""

from dataclasses import replace
from pathlib import Path

from fmdesk.formats import bundle, page
from fmdesk.formats.record import case_from_record
from fmdesk.formats.text import decode, parse_json, read_bytes
from fmdesk.model.case import Case
from fmdesk.model.errors import FormatError, InputError


def read_case(path: Path) -> Case:
    try:
        case = bundle.read_folder(path) if path.is_dir() else _read_data(read_bytes(path), path.stem)
    except FormatError as error:
        raise InputError(path, str(error)) from error
    except OSError as error:
        raise InputError(path, (error.strerror or "cannot be read").lower()) from error
    return replace(case, origin=str(path))


def _read_data(data: bytes, name: str) -> Case:
    if bundle.is_zip(data):
        return bundle.read_zip(data, name)
    text = decode(data)
    if not text.strip():
        raise FormatError("the file is empty")
    if page.is_page(text):
        return page.read_page(text)
    if text.lstrip().startswith(("{", "[")):
        return case_from_record(parse_json(text), name)
    raise FormatError("not a case: expected a JSON record, a page saved as text, or a source bundle")
