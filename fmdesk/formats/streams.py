"""Takes the compression off a file or a member of a zip, and hands out its bytes in bounded chunks."""

import codecs
import contextlib
import copy
import errno
import importlib
import io
import json
import re
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from fmdesk.formats import limits
from fmdesk.formats.text import TOO_LARGE, system_cause
from fmdesk.model.errors import FormatError

HEAD_BYTES = 1 << 20
"""How much of a file decides its form."""
TOO_MANY_LAYERS = f"it is packed more than {limits.MOST_PACKING_LAYERS} times over; unpack it first"
_UNPACKS_TOO_LARGE = f"it unpacks to more than {limits.MOST_UNPACKED_BYTES >> 30} GB"
_TOO_MANY = f"the zip has more than {limits.MOST_ZIP_MEMBERS:,} members"
_CHUNK_BYTES = 1 << 18
_MAGIC = {
    rb"\x1f\x8b": "gzip",
    rb"\xfd7zXZ\x00": "LZMA",
    rb"BZh[1-9](1AY|\x17rE)": "bzip2",
    rb"\x28\xb5\x2f\xfd": "Zstandard",
}
_ZIP_METHODS = {0: "", 8: "", 9: "Deflate64", 12: "bzip2", 14: "LZMA", 93: "Zstandard", 95: "XZ", 98: "PPMd"}
_MODULES = {"gzip": "gzip", "LZMA": "lzma", "bzip2": "bz2", "Zstandard": "compression.zstd"}


class Stream:
    """The unread part of a stream. Damage ends it early and is kept in `fault`: what came before counts."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self.data = bytearray()
        self.fault = ""

    def fill(self, size: int) -> bool:
        """Whether `data` now holds that much."""
        try:
            while len(self.data) < size and (chunk := next(self._chunks, None)) is not None:
                self.data += chunk
        except FormatError as error:
            self.fault = str(error)
        return len(self.data) >= size

    def head(self) -> bytes:
        self.fill(HEAD_BYTES)
        return bytes(self.data[:HEAD_BYTES])

    def whole(self) -> bytes:
        if self.fill(limits.MOST_FILE_BYTES + 1):
            raise FormatError(TOO_LARGE)
        if self.fault:
            raise FormatError(self.fault)
        return bytes(self.data)

    def as_utf8(self) -> "Stream":
        """With LF line ends, so that it can be cut at ASCII bytes. Bytes that are not UTF-8 stay."""
        return Stream(_transcoded(self._rest(), json.detect_encoding(self.head())))

    def _rest(self) -> Iterator[bytes]:
        yield bytes(self.data)
        if self.fault:
            raise FormatError(self.fault)
        yield from self._chunks


def _transcoded(chunks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("surrogateescape"), True)
    try:
        for chunk in chunks:
            yield decoder.decode(chunk).encode("utf-8", "surrogateescape")
        yield decoder.decode(b"", final=True).encode("utf-8", "surrogateescape")
    except UnicodeError as error:
        raise FormatError(f"the {encoding[:6].upper()} text is cut short or damaged") from error


def unpacked(file: Any, layers: int) -> tuple[Stream, int]:
    """Also gives the count of layers so far, of which `layers` were taken off before."""
    with _damage_named("the compressed data"):
        while name := next((name for magic, name in _MAGIC.items() if re.match(magic, file.peek(10))), ""):
            if (layers := layers + 1) > limits.MOST_PACKING_LAYERS:
                raise FormatError(TOO_MANY_LAYERS)
            file = _compression(name).open(file)
    return Stream(_chunks(file)), layers


def _compression(name: str) -> Any:
    """Python can be built without any of them."""
    try:
        return importlib.import_module(_MODULES[name])
    except (KeyError, ImportError) as error:
        raise FormatError(f"this Python lacks {name} compression; unpack the file first") from error


def _chunks(file: io.BufferedIOBase) -> Iterator[bytes]:
    total = 0
    with _damage_named("the compressed data"):
        # Unlike `read`, this gives all that precedes the damage before it raises.
        while chunk := file.read1(_CHUNK_BYTES):
            if (total := total + len(chunk)) > limits.MOST_UNPACKED_BYTES:
                raise FormatError(_UNPACKS_TOO_LARGE)
            yield chunk


@contextlib.contextmanager
def _damage_named(what: str) -> Iterator[None]:
    try:
        yield
    except FormatError:
        raise
    except Exception as error:  # Each decompressor has errors of its own, and `zipfile` raises a dozen kinds.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise FormatError(system_cause(error)) from error
        if isinstance(error, EOFError | MemoryError):
            cause = "is cut short" if isinstance(error, EOFError) else "asks for too much memory"
        elif "password" in str(error):
            cause = "needs a password"
        else:
            cause = f"is damaged or cut short ({str(error)[:200]})"
        raise FormatError(f"{what} {cause}") from error


class Zip:
    """The names of its members are only ever labels: nothing is extracted."""

    def __init__(self, file: IO[bytes]) -> None:
        with _damage_named("the zip"):
            size = file.seek(0, io.SEEK_END)
            self._archive = zipfile.ZipFile(_Counted(file))
        members = self._archive.infolist()
        total = sum(member.file_size for member in members)
        if total > limits.MOST_UNPACKED_BYTES:
            raise FormatError(_UNPACKS_TOO_LARGE)
        if total > max(limits.MOST_FILE_BYTES, size * limits.MOST_ZIP_RATIO):
            raise FormatError(f"the zip unpacks to more than {limits.MOST_ZIP_RATIO} times its size")
        self.members = [
            (member.filename.replace("\\", "/"), member)
            for member in members
            if not member.filename.endswith(("/", "\\"))
        ]

    def open(self, member: zipfile.ZipInfo) -> io.BufferedReader:
        return io.BufferedReader(_Member(self._archive, member), 1 << 16)


class _Counted:
    """Refuses a directory of too many members before `zipfile` builds an object for each."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def read(self, size: int = -1) -> bytes:
        if size > limits.MOST_FILE_BYTES:
            raise FormatError(f"{_TOO_MANY}, or is damaged")
        data = self._file.read(size)
        if data.startswith(b"PK\1\2") and data.count(b"PK\1\2") > limits.MOST_ZIP_MEMBERS:
            raise FormatError(_TOO_MANY)
        return data

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


class _Member(io.RawIOBase):
    """`zipfile` unpacks all but Deflate with no bound on memory, so they are taken a little at a time."""

    def __init__(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
        self._size, self._given = member.file_size, 0
        method = _ZIP_METHODS.get(member.compress_type, f"method {member.compress_type}")
        module: Any = _compression(method) if method else None
        self._step = 4096 if method else _CHUNK_BYTES
        self._file: Any
        with _damage_named("the zip"):
            if method == "bzip2":
                packed = copy.copy(member)
                packed.compress_type, packed.file_size = zipfile.ZIP_STORED, member.compress_size
                del packed.CRC  # It is of the unpacked data, which bzip2 checks for itself.
                self._file = module.open(archive.open(packed))
            else:
                self._file = archive.open(member)

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._given

    def readinto(self, buffer: Any) -> int:
        with _damage_named("the zip"):
            data = self._file.read(min(len(buffer), self._step))
            self._given += len(data)
            if self._given > self._size:
                raise ValueError("a member is larger than it says")
        buffer[: len(data)] = data
        return len(data)
