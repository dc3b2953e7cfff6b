"""Every case in a file or a folder, one at a time. Content decides the form, and no case's code runs."""

import io
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from fmdesk.formats import bundle, document, json_stream
from fmdesk.formats.fields import ROLES, standard_record
from fmdesk.formats.limits import MOST_FILE_BYTES, MOST_FOLDER_DEPTH, MOST_PACKING_LAYERS
from fmdesk.formats.record import case_from_record
from fmdesk.formats.streams import TOO_MANY_LAYERS, Stream, unpacked
from fmdesk.formats.text import decode, open_file, parse_record, system_cause
from fmdesk.model.case import Case
from fmdesk.model.errors import FormatError, InputError

_CASE_NAME = re.compile(r"\.(?:json|jsonl|ndjson|txt|zip)(?:\.gz|\.xz|\.bz2|\.zst)?$|^f[ad]-\d+\.\w*html?$")
_COMPANION_NAME = re.compile(r"(?:read_?me|licen[cs]e|copying|notice|changelog|requirements|sha256sums)\b")
_JSON_START = re.compile(rb'[\s\xc2\xa0]*+(?:\[[\s\xc2\xa0]*+)?\{[\s\xc2\xa0]*+"')
_JSON_BELOW_TEXT = re.compile(rb'^\[?\s{0,20}+\{[\s\xc2\xa0]{0,40}+"', re.MULTILINE)


@dataclass(frozen=True)
class Entry:
    """One case that has been found but not yet parsed. It can be pickled."""

    where: str
    load: Callable[[], Case]
    """Raises InputError, which costs only this entry."""
    share: float = 1.0
    """How much of the input has been read, from 0 to 1."""


@dataclass(frozen=True)
class Refusal:
    """The `load` of an entry that is already known to be no case."""

    where: str
    cause: str
    prose: bool = False
    """A line of text beside the records of a file."""

    def __call__(self) -> Case:
        raise InputError(self.where, self.cause)


class _Place(NamedTuple):
    where: str
    name: str
    fields: Mapping[str, str]
    expected: bool = True
    """Whether to complain if it holds no case."""
    layers: int = 0

    @property
    def stem(self) -> str:
        return Path(re.sub(r"(?i)(?<=.)\.(gz|xz|bz2)$", "", self.name)).stem

    def inner(self, where: str, name: str) -> "_Place":
        expected = bool(_CASE_NAME.search(name.lower())) and not _COMPANION_NAME.match(name.lower())
        return self._replace(where=where, name=name, expected=expected)


def entries(path: Path, fields: Mapping[str, str] | None = None) -> Iterator[Entry]:
    """`fields` gives a record's key for a role, where the guess is wrong. Bad input never raises here."""
    place = _Place(str(path), path.name, dict(fields or {}))
    if unknown := sorted(place.fields.keys() - ROLES):
        yield _refused(place.where, f"no role is called {unknown[0]!r}; choose from {', '.join(ROLES)}")
    else:
        yield from _guarded(place, _folder(path, place, set()) if os.path.isdir(path) else _file(path, place))


def entries_in(data: bytes, where: str) -> Iterator[Entry]:
    place = _Place(where, "", {})
    return _guarded(place, _content(io.BufferedReader(io.BytesIO(data)), place, lambda: 1.0))


def _guarded(place: _Place, found: Iterator[Entry]) -> Iterator[Entry]:
    entry = None
    try:
        for entry in found:
            yield entry
        if entry is None and place.expected:
            raise FormatError("it holds no case: no record, page or case script, and no broken.py")
    except FormatError as error:
        yield _refused(place.where, str(error))
    except OSError as error:
        yield _refused(place.where, system_cause(error))


def _folder(folder: Path, place: _Place, seen: set[str], depth: int = 0) -> Iterator[Entry]:
    if (real := os.path.realpath(folder)) in seen:
        return
    seen.add(real)
    if depth > MOST_FOLDER_DEPTH:
        raise FormatError(f"the folders are nested more than {MOST_FOLDER_DEPTH} deep")
    names = sorted(name for name in os.listdir(folder) if not _is_hidden(name))
    if any(map(bundle.marks_a_bundle, names)):
        yield _entry(place.where, partial(bundle.read_folder, folder, os.path.basename(real)))
        return
    for index, name in enumerate(names):
        path = folder / name
        inner = place.inner(str(path), name)
        if os.path.isdir(path):
            inner = inner._replace(expected=False)
            found = _folder(path, inner, seen, depth + 1)
        elif os.path.isfile(path):
            found = _stray_versions_refused(inner, _file(path, inner))
        else:
            cause = "not a regular file" if os.path.exists(path) else "a link that leads nowhere"
            found = iter([_refused(inner.where, cause)] if inner.expected else [])
        yield from _within(index, len(names), _guarded(inner, found))


def _file(path: Path, place: _Place) -> Iterator[Entry]:
    if "\0" in str(path):
        raise FormatError("no such file or directory")
    with open_file(path) as file:
        size = os.fstat(file.fileno()).st_size if file.seekable() else 0
        yield from _content(file, place, lambda: min(file.tell() / size, 1.0) if size else 1.0)


def _content(file: io.BufferedReader, place: _Place, share: Callable[[], float]) -> Iterator[Entry]:
    stream, layers = unpacked(file, place.layers)
    head = stream.head()
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        if layers >= MOST_PACKING_LAYERS:
            raise FormatError(TOO_MANY_LAYERS)
        seekable = file if layers == place.layers and file.seekable() else io.BytesIO(stream.whole())
        yield from _zip(seekable, place._replace(layers=layers + 1))
    elif other := document.other_format(head):
        if place.expected or json_stream.mentions_a_case(head):
            raise FormatError(f"not a case: it is {other}")
    elif _is_json(head := (stream := stream.as_utf8()).head()):
        if place.expected or _holds_records(head):
            yield from _records(stream, place, share)
    elif place.expected or _is_document(stream):
        yield _entry(place.where, partial(document.read_document, stream.whole(), place.stem))


def _is_json(head: bytes) -> bool:
    if _JSON_START.match(head):
        return True
    if not head.lstrip().startswith((b"{", b"[")) and not _JSON_BELOW_TEXT.search(head):
        return False
    text = head.decode("utf-8", "replace")
    return not document.is_html(text) and not document.is_document(text)


def _holds_records(head: bytes) -> bool:
    """Prose that quotes a record in a fence does not."""
    named = b"def solve" in head or b'"implementations"' in head
    return named and b"\n```" not in head and _JSON_BELOW_TEXT.search(head) is not None


def _is_document(stream: Stream) -> bool:
    text = stream.head().decode("utf-8", "replace")
    if "\0" in text[:1024]:
        return False
    return document.is_document(document.visible_text(stream.whole()) if document.is_html(text) else text)


def _records(stream: Stream, place: _Place, share: Callable[[], float]) -> Iterator[Entry]:
    for piece in json_stream.pieces(stream):
        where = f"{place.where}, {piece.place}" if piece.place else place.where
        if piece.fault:
            yield Entry(where, Refusal(where, piece.fault, piece.prose), share())
        else:
            name = "" if piece.place else place.stem
            read = partial(_read_record, piece.data, piece.line, place.fields, where, name)
            yield _entry(where, read, share())


def _zip(file: Any, place: _Place) -> Iterator[Entry]:
    from fmdesk.formats.zips import Zip

    archive = Zip(file)
    members = [
        (name, member) for name, member in archive.members if not any(map(_is_hidden, name.split("/")))
    ]
    parts = bundle.grouped(sorted(members, key=lambda pair: pair[0].split("/")))
    only_bundle = sum(is_bundle for _, is_bundle, _ in parts) == 1

    def one_bundle(inner: _Place, files: list[tuple[str, Any]]) -> Iterator[Entry]:
        if sum(member.file_size for _, member in files) > MOST_FILE_BYTES:
            raise FormatError(bundle.BUNDLE_TOO_LARGE)
        contents = [(name, archive.open(member).read()) for name, member in files]
        name = place.stem if only_bundle or not inner.name else inner.name
        yield _entry(inner.where, partial(bundle.read_files, contents, name))

    def one_file(inner: _Place, member: Any) -> Iterator[Entry]:
        with archive.open(member) as opened:
            yield from _content(opened, inner, lambda: min(opened.raw.tell() / (member.file_size or 1), 1.0))

    for index, (name, is_bundle, files) in enumerate(parts):
        inner = place.inner(f"{place.where}, {name}" if name else place.where, name.rpartition("/")[2])
        # A zip that came unasked, such as a document, is not held to its members' names.
        inner = inner._replace(expected=inner.expected and place.expected)
        if is_bundle:
            found = one_bundle(inner, files)
        else:
            found = _stray_versions_refused(inner, one_file(inner, files[0][1]))
        yield from _within(index, len(parts), _guarded(inner, found))


def _stray_versions_refused(place: _Place, found: Iterator[Entry]) -> Iterator[Entry]:
    """Read as a lone script, an attempt or a repair would pass for the broken version."""
    for entry in found:
        if place.name.lower() in bundle.SCRIPT_NAMES:
            raise FormatError("it is part of a source bundle that has no broken.py")
        yield entry


def _is_hidden(name: str) -> bool:
    return (name.startswith(".") and name not in (".", "..")) or name in ("__MACOSX", "__pycache__")


def _within(index: int, count: int, found: Iterator[Entry]) -> Iterator[Entry]:
    return (Entry(entry.where, entry.load, (index + entry.share) / count) for entry in found)


def _refused(where: str, cause: str) -> Entry:
    return Entry(where, Refusal(where, cause))


def _entry(where: str, read: Callable[[], Case], share: float = 1.0) -> Entry:
    return Entry(where, partial(_load, where, read), share)


def _load(where: str, read: Callable[[], Case]) -> Case:
    try:
        return replace(read(), origin=where)
    except FormatError as error:
        raise InputError(where, str(error)) from error


def _read_record(data: bytes, line: int, fields: Mapping[str, str], where: str, name: str) -> Case:
    return case_from_record(standard_record(parse_record(decode(data), line), fields, where, name), name)
