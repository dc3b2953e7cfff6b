"""Compact JSON, read within limits, and handled in pieces so that the window's thread gets its turns."""

import json
from collections.abc import Callable
from typing import Any

from fmdesk.child.wire import encode
from fmdesk.model.cancellation import chunks

MOST_MESSAGE_BYTES = 64 << 20
MOST_MESSAGE_DEPTH = 32
MOST_MESSAGE_CONTAINERS = 5_000_000
MOST_MESSAGE_VALUES = 10_000_000
_PIECE, _FEW = 1 << 15, 8

_scan = json.JSONDecoder().raw_decode
_SQUARE = bytes.maketrans(b"{}", b"[]")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


class Excessive(ValueError):
    """Completes "The program's process sent"."""


TOO_LARGE = "a message that is too large"


def compact(value: Any) -> str:
    """What `wire.encode` gives. One call of that holds the GIL throughout."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{encode(key)}:{compact(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list) and len(value) <= _FEW and any(type(item) in (list, dict) for item in value):
        return "[" + ",".join(map(compact, value)) + "]"  # One of these few may be huge.
    if isinstance(value, list):
        return "[" + ",".join(encode(piece)[1:-1] for piece in chunks(value)) + "]"
    return encode(value)


def parse(body: bytes, between_pieces: Callable[[], None]) -> Any:
    """Raises ValueError."""
    _check_shape(body)
    return loads(body.decode("ascii"), between_pieces)


def loads(text: str, between_pieces: Callable[[], None]) -> Any:
    """Raises ValueError. A long text must be compact, as `wire.encode` writes it."""
    if len(text) <= _PIECE:
        return json.loads(text)
    value, end = _Pieces(text, between_pieces).value(0)
    if end != len(text):
        raise ValueError("more follows the message")
    return value


def _check_shape(body: bytes) -> None:
    if b"\\" in body:
        body = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = body.translate(_SQUARE, _NOT_STRUCTURE).replace(b'""', b"")
    if len(marks) > 2 * MOST_MESSAGE_CONTAINERS or (
        len(body) > MOST_MESSAGE_VALUES and body.count(b",") + body.count(b":") > MOST_MESSAGE_VALUES
    ):
        raise Excessive(TOO_LARGE)
    brackets = b"".join(marks.split(b'"')[::2])
    for _ in range(MOST_MESSAGE_DEPTH):
        if b"[]" not in brackets:
            break
        brackets = brackets.replace(b"[]", b"")
    if b"[]" in brackets:
        raise Excessive("a message that is nested too deeply")
    if brackets:
        raise ValueError("the brackets do not match")


class _Pieces:
    """One call of the JSON parser holds the GIL throughout, so it is given only so much at a time.

    On a 9 MB message `json.loads` would stop the window for 280 ms. This takes no longer in all, and its
    longest piece is under 30 ms.
    """

    def __init__(self, text: str, between_pieces: Callable[[], None]) -> None:
        self._text, self._between_pieces = text, between_pieces
        self._start, self._piece = 0, ""

    def value(self, at: int) -> tuple[Any, int]:
        """The value that starts here, and where it ends."""
        opener = self._text[at : at + 1]
        if opener not in ("[", "{"):
            return _scan(self._text, at)
        while True:
            try:
                value, end = _scan(self._piece, at - self._start)
                return value, self._start + end
            except ValueError:
                if self._piece and self._start == at:
                    return self._list(at + 1) if opener == "[" else self._object(at + 1)
            self._between_pieces()
            self._start, self._piece = at, self._text[at : at + _PIECE]

    def _list(self, at: int) -> tuple[list[Any], int]:
        items: list[Any] = []
        singly_until = at
        while True:
            if at >= singly_until:
                self._between_pieces()
                run, end = self._run(at)
                singly_until = at if run else at + _PIECE
            if at < singly_until:
                item, end = self.value(at)
                run = [item]
            items += run
            at = end + 1
            if self._mark(end, ",]") == "]":
                return items, at

    def _run(self, at: int) -> tuple[list[Any], int]:
        """Many items at once, if a piece can be cut between two of them. They tend to begin alike."""
        opening = next(one for one in ('["', "[[", "[", "") if self._text.startswith(one, at))
        cut = self._text.rfind("," + opening, at, at + _PIECE)
        try:
            items, end = _scan(f"[{self._text[at : max(at, cut)]}]")
        except ValueError:
            return [], at
        return items, at + end - 2

    def _object(self, at: int) -> tuple[dict[str, Any], int]:
        fields: dict[str, Any] = {}
        while True:
            self._between_pieces()
            self._mark(at, '"')
            key, end = _scan(self._text, at)
            self._mark(end, ":")
            fields[key], end = self.value(end + 1)
            at = end + 1
            if self._mark(end, ",}") == "}":
                return fields, at

    def _mark(self, at: int, expected: str) -> str:
        if at >= len(self._text) or self._text[at] not in expected:
            raise ValueError(f"one of {expected} is missing")
        return self._text[at]
