"""Takes the compression off a stream, and hands out its text in chunks of bounded size."""

import bz2
import codecs
import contextlib
import gzip
import io
import json
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

from fmdesk.formats.limits import MOST_FILE_BYTES, MOST_PACKING_LAYERS, MOST_UNPACKED_BYTES
from fmdesk.formats.text import TOO_LARGE, system_cause
from fmdesk.model.errors import FormatError

HEAD_BYTES = 1 << 20
"""How much of a file decides its form."""
TOO_MANY_LAYERS = f"it is packed more than {MOST_PACKING_LAYERS} times over; unpack it first"
UNPACKS_TOO_LARGE = f"it unpacks to more than {MOST_UNPACKED_BYTES >> 30} GB"
_CHUNK_BYTES = 1 << 18
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"BZh[1-9](1AY|\x17rE)": bz2.open,
}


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
        if self.fill(MOST_FILE_BYTES + 1):
            raise FormatError(TOO_LARGE)
        if self.fault:
            raise FormatError(self.fault)
        return bytes(self.data)

    def as_utf8(self) -> "Stream":
        """UTF-16 and UTF-32 are rewritten, so that ASCII bytes mean what they say."""
        head = self.head()
        encoding = json.detect_encoding(head)
        stream = self if encoding == "utf-8" else Stream(_transcoded(self._rest(), encoding))
        if b"\r" in (head := stream.head()) and b"\n" not in head and not head.endswith(b"\r"):
            return Stream(chunk.replace(b"\r", b"\n") for chunk in stream._rest())
        return stream

    def _rest(self) -> Iterator[bytes]:
        yield bytes(self.data)
        if self.fault:
            raise FormatError(self.fault)
        yield from self._chunks


def unpacked(file: Any, layers: int) -> tuple[Stream, int]:
    """Also gives the count of layers so far, of which `layers` were taken off before."""
    with _damage_named():
        while unpack := _unpacker(file.peek(10)):
            if (layers := layers + 1) > MOST_PACKING_LAYERS:
                raise FormatError(TOO_MANY_LAYERS)
            file = unpack(file)
    return Stream(_chunks(file)), layers


def _unpacker(start: bytes) -> Callable[[IO[bytes]], Any] | None:
    return next((unpack for magic, unpack in _UNPACKERS.items() if re.match(magic, start)), None)


def _chunks(file: io.BufferedIOBase) -> Iterator[bytes]:
    total = 0
    with _damage_named():
        # Unlike `read`, this gives all that precedes the damage before it raises.
        while chunk := file.read1(_CHUNK_BYTES):
            if (total := total + len(chunk)) > MOST_UNPACKED_BYTES:
                raise FormatError(UNPACKS_TOO_LARGE)
            yield chunk


@contextlib.contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    except EOFError as error:
        raise FormatError("the compressed data is cut short") from error
    except MemoryError as error:
        raise FormatError("the compressed data asks for too much memory") from error
    except (OSError, zlib.error, lzma.LZMAError) as error:
        if isinstance(error, OSError) and error.errno:
            raise FormatError(system_cause(error)) from error
        raise FormatError(f"the compressed data is damaged ({error})") from error


def _transcoded(chunks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    if encoding == "utf-8-sig":
        yield next(chunks).removeprefix(codecs.BOM_UTF8)
        yield from chunks
        return
    try:
        for text in codecs.iterdecode(chunks, encoding, "surrogatepass"):
            yield text.encode("utf-8", "surrogatepass")
    except UnicodeError as error:
        raise FormatError(f"the {encoding[:6].upper()} text is cut short or damaged") from error
