"""Every case in a file or a folder, one at a time. Content decides the form, and no case's code runs."""

import io
import itertools
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from fmdesk.formats import bundle, document, json_stream, project
from fmdesk.formats.data_folder import is_own_file
from fmdesk.formats.fields import ROLES, standard_record
from fmdesk.formats.limits import MOST_FILE_BYTES, MOST_FOLDER_DEPTH, MOST_PACKING_LAYERS
from fmdesk.formats.record import case_from_record
from fmdesk.formats.streams import TOO_MANY_LAYERS, Stream, Zip, unpacked
from fmdesk.formats.text import TOO_LARGE, open_file, parse_record, system_cause
from fmdesk.model.case import Case
from fmdesk.model.errors import FormatError, InputError

_CASE_NAME = re.compile(r"\.(?:json|jsonl|ndjson|txt|zip)(?:\.gz|\.xz|\.bz2|\.zst)?$|^f[ad]-\d+\.\w*html?$")
_COMPANION_NAME = re.compile(r"(?:read_?me|licen[cs]e|copying|notice|changelog|requirements|sha256sums)\b")
_JSON_START = re.compile(rb'[\s\xc2\xa0]*+(?:\[[\s\xc2\xa0]*+)?\{[\s\xc2\xa0]*+"')
_JSON_BELOW_TEXT = re.compile(rb'^\[?\s{0,20}+\{[\s\xc2\xa0]{0,40}+"', re.MULTILINE)
_MISSING = "it is missing, though the bundle's record lists it"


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
    quiet: bool = False
    """Whether the files inside it are judged by their content alone, and not held to their names."""
    layers: int = 0
    depth: int = 0

    @property
    def stem(self) -> str:
        return Path(re.sub(r"(?i)(?<=.)\.(gz|xz|bz2|zst)$", "", self.name)).stem


class _Node(NamedTuple):
    """A file or a folder, on the disk or in a zip."""

    where: str
    name: str
    open: Callable[[], io.BufferedReader] | None = None
    size: int = 0
    children: "Callable[[], list[_Node]] | None" = None
    """None for a file. One that cannot be opened either has a `fault`."""
    fault: str = ""
    bundle_id: str = ""
    below: "Callable[[str], _Node] | None" = None
    """Finds a file anywhere in a folder by its path, even a hidden one."""

    def read(self) -> bytes:
        if not self.open or self.size > MOST_FILE_BYTES:
            raise FormatError(f"{self.name}: {self.fault or TOO_LARGE}")
        try:
            with self.open() as file:
                return file.read(MOST_FILE_BYTES)
        except OSError as error:
            raise FormatError(f"{self.name}: {system_cause(error)}") from error


def entries(path: Path, fields: Mapping[str, str] | None = None, alone: bool = False) -> Iterator[Entry]:
    """`fields` gives a record's key for a role, where the guess is wrong. Bad input never raises here.

    With `alone`, a folder round a bundle stands for the zip that it came from, and so gives it its name.
    """
    place = _Place(str(path), path.name, dict(fields or {}))
    if unknown := sorted(place.fields.keys() - ROLES):
        yield _refused(place.where, f"no role is called {unknown[0]!r}; choose from {', '.join(ROLES)}")
    elif "\0" in str(path):
        yield _refused(place.where, "no such file or directory")
    elif is_own_file(path):
        yield _refused(place.where, "not a case: fmdesk keeps its own data in this file")
    elif os.path.isdir(path):
        yield from _guarded(place, _folder(_on_disk(path, set(), names_inner=alone), place))
    else:
        yield from _guarded(
            place, _file(_on_disk(path, set())._replace(open=partial(open_file, path)), place)
        )


def entries_in(data: bytes, where: str) -> Iterator[Entry]:
    node, place = _Node(where, "", lambda: io.BufferedReader(io.BytesIO(data))), _Place(where, "", {})
    return _guarded(place, _file(node, place))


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


def _on_disk(path: Path, seen: set[str], bundle_id: str = "", names_inner: bool = False) -> _Node:
    node = _Node(str(path), path.name)
    if os.path.isfile(path):
        return node._replace(open=partial(open_file, path), size=os.path.getsize(path))
    if not os.path.isdir(path):
        return node._replace(
            fault="not a regular file" if os.path.exists(path) else "a link that leads nowhere"
        )
    real = Path(os.path.realpath(path))

    def children() -> list[_Node]:
        names = [] if str(real) in seen else sorted(os.listdir(path))
        seen.add(str(real))
        inside = (path / name for name in names if not _is_hidden(name))
        return [_on_disk(one, seen, real.name * names_inner) for one in inside if not is_own_file(one)]

    def below(name: str) -> _Node:
        # Or a stranger's bundle could hand one of the user's own files to its code.
        if not Path(os.path.realpath(path / name)).is_relative_to(real):
            return _Node(str(path / name), name, fault="a link that leads out of the bundle")
        found = _on_disk(path / name, seen)._replace(name=name)
        return found if found.open else found._replace(fault=_MISSING)

    return node._replace(children=children, bundle_id=bundle_id or real.name, below=below)


def _in_zip(archive: Zip, place: _Place) -> _Node:
    members = [(name.split("/", MOST_FOLDER_DEPTH + 1), member) for name, member in archive.members]
    members = sorted((one for one in members if not any(map(_is_hidden, one[0]))), key=lambda one: one[0])
    lone_bundle = sum(parts[-1].lower() == bundle.BROKEN_NAME for parts, _ in members) == 1

    by_name = dict(archive.members)

    def below(folder: list[str], name: str) -> _Node:
        node, member = _Node(place.where, name, fault=_MISSING), by_name.get("/".join([*folder, name]))
        return node._replace(open=partial(archive.open, member), size=member.file_size) if member else node

    def children(inside: list[tuple[list[str], Any]], depth: int) -> list[_Node]:
        found = []
        for (name, is_file), same in itertools.groupby(
            inside, lambda one: (one[0][depth], not one[0][depth + 1 :])
        ):
            group = list(same)
            node = _Node(f"{place.where}, {'/'.join(group[0][0][: depth + 1])}", name)
            if is_file:
                found += [
                    node._replace(open=partial(archive.open, one), size=one.file_size) for _, one in group
                ]
            else:
                bundle_id = place.stem if lone_bundle or not name else name
                node = node._replace(bundle_id=bundle_id, below=partial(below, group[0][0][: depth + 1]))
                found.append(node._replace(children=partial(children, group, depth + 1)))
        return found

    root = _Node(place.where, "", bundle_id=place.stem, below=partial(below, []))
    return root._replace(children=partial(children, members, 0))


def _folder(folder: _Node, place: _Place) -> Iterator[Entry]:
    """Its bundle, if it has one, and then every other case beside or below that."""
    if place.depth > MOST_FOLDER_DEPTH:
        raise FormatError(f"the folders are nested more than {MOST_FOLDER_DEPTH} deep")
    nodes = folder.children() if folder.children else []
    files = [(node.name, node.read) for node in nodes if not node.children]
    if (below := folder.below) and project.RECORD_NAME in dict(files):
        # Read now, while the zip is open. Nothing else in the folder is taken for a case.
        case = bundle.read_project_bundle(lambda name: below(name).read(), folder.bundle_id)
        yield _entry(place.where, partial(replace, case))
        return
    claimed: dict[str, bytes] = {}
    if has_script := any(name.lower() == bundle.BROKEN_NAME for name, _ in files):
        try:
            if claimed := bundle.claim(files):
                read = partial(bundle.read_bundle, claimed, folder.bundle_id)
                yield _entry(place.where, read, 0 if len(nodes) > len(claimed) else 1)
        except FormatError as error:
            claimed = dict.fromkeys((*bundle.SCRIPT_NAMES, bundle.RECORD_NAME), b"")
            yield _refused(place.where, str(error))
    # Beside a lone broken.py another script is a case, but in a fuller bundle it is somebody's repair.
    is_full = len(claimed) > 1
    for index, node in enumerate(nodes):
        name = node.name.lower()
        if not node.children and (name in claimed or (is_full and name.endswith(".py"))):
            continue
        named = bool(_CASE_NAME.search(name)) and not _COMPANION_NAME.match(name)
        expected = named and not (node.children or place.quiet or (has_script and _is_aside(node, claimed)))
        inner = _Place(node.where, node.name, place.fields, expected, place.quiet or is_full, place.layers)
        found = _folder(node, inner._replace(depth=place.depth + 1)) if node.children else _file(node, inner)
        if name in bundle.SCRIPT_NAMES:
            found = _stray_version(found)
        for entry in _guarded(inner, found):
            yield Entry(entry.where, entry.load, (index + entry.share) / len(nodes))


def _is_aside(node: _Node, claimed: Mapping[str, bytes]) -> bool:
    """Beside a broken.py, notes and data are usual. But damaged JSON may have been the bundle's record."""
    if node.name.lower().endswith(".json") and not claimed.keys() - bundle.SCRIPT_NAMES:
        try:
            parse_record(node.read())
        except FormatError:
            return False
    return True


def _stray_version(found: Iterator[Entry]) -> Iterator[Entry]:
    """Read as a lone script, an attempt or a repair would pass for the broken version."""
    for entry in found:
        yield _refused(entry.where, "it is part of a source bundle that has no broken.py")


def _file(node: _Node, place: _Place) -> Iterator[Entry]:
    if not node.open:
        if place.expected:
            raise FormatError(node.fault)
        return
    with node.open() as file:
        stream, layers = unpacked(file, place.layers)
        start = stream.head()
        if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            if layers >= MOST_PACKING_LAYERS:
                raise FormatError(TOO_MANY_LAYERS)
            seekable = file if layers == place.layers and file.seekable() else io.BytesIO(stream.whole())
            # A zip that came unasked, such as a document, is not held to its members' names.
            inner = place._replace(layers=layers + 1, quiet=not place.expected, depth=0)
            yield from _folder(_in_zip(Zip(seekable), place), inner)
        elif other := document.other_format(start):
            if place.expected or json_stream.mentions_a_case(start):
                raise FormatError(f"not a case: it is {other}")
        elif _is_json(head := Stream(iter([start])).as_utf8().head()):
            if place.expected or _holds_records(head):
                size = node.size
                yield from _records(
                    stream.as_utf8(), place, lambda: min(file.raw.tell() / size, 1) if size else 1
                )
        elif place.expected or _is_document(head.decode("utf-8", "replace"), stream):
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


def _is_document(head: str, stream: Stream) -> bool:
    if "\0" in head[:1024]:
        return False
    return document.is_document(document.visible_text(stream.whole()) if document.is_markup(head) else head)


def _records(stream: Stream, place: _Place, share: Callable[[], float]) -> Iterator[Entry]:
    for piece in json_stream.pieces(stream):
        where = f"{place.where}, {piece.place}" if piece.place else place.where
        if piece.fault:
            yield Entry(where, Refusal(where, piece.fault, piece.prose), share())
        else:
            name = "" if piece.place else place.stem
            read = partial(_read_record, piece.data, piece.line, place.fields, where, name)
            yield _entry(where, read, share())


def _is_hidden(name: str) -> bool:
    return (name.startswith(".") and name not in (".", "..")) or name in ("__MACOSX", "__pycache__")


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
    return case_from_record(standard_record(parse_record(data, line), fields, where, name), name)
