"""The files in a zip. Their names are only ever labels: nothing is extracted."""

import bz2
import contextlib
import copy
import io
import lzma
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

from fmdesk.formats import limits
from fmdesk.formats.streams import UNPACKS_TOO_LARGE
from fmdesk.model.errors import FormatError

_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error, EOFError, OSError, ValueError)
_TOO_MANY = f"the zip has more than {limits.MOST_ZIP_MEMBERS:,} members"


class Zip:
    def __init__(self, file: IO[bytes]) -> None:
        with _damage_named():
            size = file.seek(0, io.SEEK_END)
            self._archive = zipfile.ZipFile(_Counted(file))
        members = self._archive.infolist()
        total = sum(member.file_size for member in members)
        if total > limits.MOST_UNPACKED_BYTES:
            raise FormatError(UNPACKS_TOO_LARGE)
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
    """`zipfile` unpacks bzip2 and LZMA with no bound on memory, so those are taken a little at a time."""

    def __init__(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
        self._size, self._given = member.file_size, 0
        self._step = 4096 if member.compress_type == zipfile.ZIP_LZMA else 1 << 18
        self._file: Any
        with _damage_named():
            if member.compress_type == zipfile.ZIP_BZIP2:
                packed = copy.copy(member)
                packed.compress_type, packed.file_size = zipfile.ZIP_STORED, member.compress_size
                del packed.CRC  # It is of the unpacked data, which bzip2 checks for itself.
                self._file = bz2.BZ2File(archive.open(packed))
            else:
                self._file = archive.open(member)

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._given

    def readinto(self, buffer: Any) -> int:
        with _damage_named():
            data = self._file.read(min(len(buffer), self._step))
            self._given += len(data)
            if self._given > self._size:
                raise ValueError("a member is larger than it says")
        buffer[: len(data)] = data
        return len(data)


@contextlib.contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, RuntimeError, OverflowError, MemoryError) as error:
        detail = "it needs a password" if "password" in str(error) else str(error)[:200]
        raise FormatError(f"the zip is damaged, cut short or encrypted ({detail})") from error
