"""The one rule for every output: a file that is there is replaced only with `--force`, unless it is ours.

There are two proofs that it is. It holds exactly what is about to be written, so nothing changes. Or it is an
unedited picture, verification report or desktop entry, which holds no one's work and can be made again.
A case is never proof of itself, since its user may have edited it.
"""

import contextlib
import hashlib
import os
import struct
import zlib
from collections.abc import Callable
from pathlib import Path

from fmdesk.formats.write import write_errors_named, write_file, write_folder
from fmdesk.model.errors import InputError
from fmdesk.storage.store import refuse_kept_file

Proof = Callable[[Path], bool]
_PNG_END = 12
"""The length of the chunk that ends a PNG."""


def check_name(path: Path, is_folder: bool = False) -> None:
    """What not even `--force` allows. Asked before the work is done."""
    refuse_kept_file(path)
    if os.path.exists(path) and os.path.isdir(path) != is_folder:
        kind = "file" if is_folder else "folder"
        raise InputError(path, f"it already exists, and this {kind} is in the way; choose another name")


def check_output(path: Path, force: bool, is_ours: Proof) -> None:
    check_name(path)
    with contextlib.suppress(OSError):
        if force or not os.path.lexists(path) or (path.is_file() and is_ours(path)):
            return
    raise InputError(path, "it already exists; choose another name, or add --force")


def save(
    path: Path, content: bytes | dict[str, bytes], force: bool, is_ours: Proof = lambda _: False
) -> None:
    """A file, or a folder of files by name. A folder that holds anything else is never replaced."""
    if isinstance(content, bytes):
        check_output(path, force, lambda _: _holds(path, content) or is_ours(path))
        write_file(path, content)
        return
    check_name(path, is_folder=True)
    with write_errors_named(path):
        names = os.listdir(path) if path.is_dir() else []
        if not names:
            write_folder(path, content)
        elif {name.partition("/")[0] for name in content} != set(names) or not all(
            _holds(path / name, data) for name, data in content.items()
        ):
            raise InputError(path, "this folder is in the way; choose a new or empty one")


def sealed(picture: bytes, kind: str) -> bytes:
    """A PNG or an SVG, with a comment that says what fmdesk made it as, and shows whether it was edited."""
    comment = f"fmdesk {kind} {hashlib.sha256(picture).hexdigest()}".encode()
    if not picture.startswith(b"\x89PNG"):
        return picture + b"<!-- %b -->\n" % comment
    chunk = b"tEXtComment\0" + comment
    whole = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return picture[:-_PNG_END] + whole + picture[-_PNG_END:]


def has_seal(kind: str) -> Proof:
    def proof(path: Path) -> bool:
        data = path.read_bytes() if path.stat().st_size < 1 << 28 else b""
        length = len(sealed(data[:4], kind)) - len(data[:4])
        end = len(data) - _PNG_END * data.startswith(b"\x89PNG")
        return sealed(data[: end - length] + data[end:], kind) == data

    return proof


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data
