"""Cuts JSON Lines, arrays and wrapped lists into records, without parsing them or holding more than one.

ijson would be quicker (0.22 s against 0.37 s to cut and parse 44 MB), but loses cases. Version 3.6 stops for
good at a bad item, where this costs one case, and at NaN, which Python writes into recorded results. It also
stops at an integer past 64 bits unless floats become Decimals, and turns half a surrogate pair into "?".
Nor can it hand a record on unparsed, which is how bulk verification spreads parsing over all cores.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from fmdesk.formats import limits
from fmdesk.formats.fields import is_record
from fmdesk.formats.streams import HEAD_BYTES, Stream
from fmdesk.formats.text import TOO_DEEP, TOO_LARGE, TOO_MANY_VALUES
from fmdesk.model.errors import FormatError

_STRING = rb'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
# Twice as fast, but blind to a line that ends inside a string, so it is no use for finding the next line.
_QUICK_STRING = rb'(?:"[^"]*+(?:(?<=[^\\]\\)"[^"]*+)*+(?<!\\)"|%s)' % _STRING
# No-break spaces and the byte order marks of joined files count as space.
_SPACE = rb"[\s\xc2\xa0\xef\xbb\xbf]*+"
_SPACES = re.compile(_SPACE)
_UP_TO_BRACE, _UP_TO_BRACKET, _QUICKLY_UP_TO_BRACE = (
    re.compile(rb'[^"%s]*+(?:%s[^"%s]*+)*+' % (ends, string, ends))
    for ends, string in ((b"{}", _STRING), (rb"\[\]", _STRING), (b"{}", _QUICK_STRING))
)
_SCALAR = re.compile(rb'%s|[^,\]}\s"]++' % _STRING)
_KEY = re.compile(rb"(%s)%s:" % (_STRING, _SPACE))
_LIST_OF_OBJECTS = re.compile(rb"\[%s(?=\{)" % _SPACE)
_BRACKETED_TEXT = re.compile(rb"\[[^{\]\n]{1,200}\]")
_WHOLE_LINE = re.compile(rb"^\{.*\}[ \t\r]*+$", re.MULTILINE)
# No single JSON document holds this.
_TWO_LINES = re.compile(rb"^[ \t]*+[{\[].*[}\]][ \t\r]*+\n\s*+\{", re.MULTILINE)
_LIST_NAMES = (b'"cases"', b'"records"', b'"tasks"')
_TOO_LONG = f"the record is larger than {limits.MOST_RECORD_BYTES >> 20} MB"
_NO_RECORD = f"{limits.MOST_BYTES_WITHOUT_A_RECORD >> 20} MB go by without a record"
_NOT_AN_OBJECT = "not a case record: a record is a JSON object"


class Piece(NamedTuple):
    place: str
    """Such as `line 12`. Empty if the record is the whole file."""
    line: int
    data: bytes = b""
    fault: str = ""
    prose: bool = False
    """A line that is no part of any record, such as a heading."""


def mentions_a_case(data: bytes) -> bool:
    return b"solve" in data or b'"implementations"' in data


def pieces(stream: Stream) -> Iterator[Piece]:
    scanner = _Scanner(stream)
    try:
        yield from scanner.everything()
        if stream.fault:
            raise FormatError(stream.fault)
    except FormatError as error:
        yield Piece(scanner.place, scanner.line, fault=str(error))


class _Scanner:
    def __init__(self, stream: Stream) -> None:
        self._stream, self._data = stream, stream.data
        self.line, self.place = 1, ""
        self._items = self._bytes_without_a_record = self._bad_in_a_row = 0

    def everything(self) -> Iterator[Piece]:
        by_line = _TWO_LINES.search(self._stream.head()) is not None
        while first := self._next_byte():
            if by_line or first not in b"{[" or _BRACKETED_TEXT.match(self._data):
                yield self._line()
            elif first == b"[":
                yield from self._list(wanted=True)
            elif not self.place and _Scanner(Stream(iter([self._stream.head()])))._is_wrapper():
                yield from self._wrapped_lists()
            else:
                piece = self._object()
                yield piece
                by_line = b"\n" not in piece.data
        if self.place.startswith("line"):
            self.place = f"line {self.line}"

    def _line(self) -> Piece:
        line, self.place = self.line, f"line {self.line}"
        searched, overlong = 0, False
        while (end := self._data.find(b"\n", searched)) < 0:
            if len(self._data) > limits.MOST_RECORD_BYTES:
                overlong = True
                self._take(len(self._data))
            searched = end = len(self._data)
            if not self._stream.fill(searched + 1):
                break
        is_last = end == len(self._data)
        data = self._take(end).rstrip()
        if is_last and self._stream.fault and _parsed(data) is None:
            raise FormatError(self._stream.fault)
        return Piece(self.place, line, fault=_TOO_LONG) if overlong else self._piece(line, data)

    def _object(self) -> Piece:
        """One that is in no list: the whole file, or the first of several."""
        line, is_first = self.line, not self.place
        try:
            data = self._take(self._value_length(_UP_TO_BRACE))
        except FormatError:
            # If whole records follow, this was a bad line of JSON Lines.
            if _WHOLE_LINE.search(self._data, 1, HEAD_BYTES) or self._data.find(b"\n", 0, HEAD_BYTES) < 0:
                piece = self._line()
                if self._next_byte() or not is_first:
                    return piece
                self.place = ""
            raise
        if is_first and not self._next_byte():
            return Piece("", line, data)
        self.place = f"line {line}"
        return self._piece(line, data)

    def _list(self, wanted: bool) -> Iterator[Piece]:
        """Unless `wanted`, items are passed over until one looks like a case."""
        self._take(1)
        while self._next_byte() != b"]":
            line, self.place = self.line, f"record {self._items + 1}"
            piece = self._piece(line, self._take(self._value_length()))
            if wanted := wanted or bool(piece.fault == _TOO_LONG or mentions_a_case(piece.data)):
                self._items += 1
                yield piece
                self.place = f"record {self._items + 1}"
            self._pass_comma(b"]")
        self._take(1)

    def _wrapped_lists(self) -> Iterator[Piece]:
        for key in self._keys():
            if self._next_byte() == b"[":
                yield from self._list(wanted=key.lower() in _LIST_NAMES)
                continue
            line, self.place = self.line, f"line {self.line}"
            piece = self._piece(line, self._take(self._value_length()))
            if b"def solve" in piece.data:
                yield piece

    def _is_wrapper(self) -> bool:
        """Whether this object holds a list of records, rather than being one."""
        found = False
        try:
            for key in self._keys():
                if key == b'"implementations"':
                    return False
                holds_records = key.lower() in _LIST_NAMES and self._next_byte() == b"["
                if not holds_records and self._next_byte() and (start := _LIST_OF_OBJECTS.match(self._data)):
                    first = _Scanner(Stream(iter([bytes(self._data[start.end() :])])))
                    holds_records = is_record(_parsed(first._take(first._value_length())))
                found = found or holds_records
                if b"def solve" in self._take(self._value_length()) and not holds_records:
                    return False
        except FormatError:
            pass  # Only the head of the file is looked at.
        return found

    def _keys(self) -> Iterator[bytes]:
        """The caller takes each key's value."""
        self._next_byte()
        self._take(1)
        while self._next_byte() != b"}":
            self._stream.fill(HEAD_BYTES)
            if not (found := _KEY.match(self._data)):
                raise self._broken("a key is expected")
            key = bytes(found[1])
            self._take(found.end())
            yield key
            self._pass_comma(b"}")
        self._take(1)

    def _value_length(self, up_to_brace: re.Pattern[bytes] = _QUICKLY_UP_TO_BRACE) -> int:
        if not (first := self._next_byte()):
            raise self._broken("a value is expected")
        if first not in b"{[":
            self._stream.fill(HEAD_BYTES)
            if not (scalar := _SCALAR.match(self._data)):
                raise self._broken("a value is expected")
            return scalar.end()
        data, opening = self._data, first[0]
        skip = (up_to_brace if first == b"{" else _UP_TO_BRACKET).match
        depth = at = 0
        for _ in range(limits.MOST_JSON_VALUES):
            at = skip(data, at).end()  # type: ignore[union-attr]
            if at == len(data) or data[at] == ord('"'):
                self._read_on(at)
                continue
            depth += 1 if data[at] == opening else -1
            at += 1
            if depth == 0:
                return at
            if depth > limits.MOST_NESTING:
                raise FormatError(TOO_DEEP)
        raise FormatError(TOO_MANY_VALUES)

    def _read_on(self, at: int) -> None:
        """The value has not ended by `at`, which is the end of the data or the start of a string."""
        size = len(self._data)
        if self._data.find(b"\n", at) >= 0:
            raise self._broken("a string is not closed", at)
        if size > limits.MOST_FILE_BYTES:
            raise FormatError(f"{_TOO_LONG}, and the rest was not read" if self.place else TOO_LARGE)
        # Doubling keeps the rescanning of one long string linear.
        self._stream.fill(min(2 * size - at + 1, limits.MOST_FILE_BYTES + 1))
        if len(self._data) == size:
            raise self._broken("", size)

    def _broken(self, cause: str, at: int = 0) -> FormatError:
        line = self.line + self._data.count(b"\n", 0, at)
        self._stream.fill(at + HEAD_BYTES)
        if not re.match(rb'(?:"[^"\n]*+"?)?\s*+\Z', self._data[at : at + HEAD_BYTES]):
            rest = ", and the rest was not read" if self.place else ""
            return FormatError(f"not valid JSON ({cause}) at line {line}{rest}")
        return FormatError(self._stream.fault or f"the JSON is cut short at line {line}")

    def _piece(self, line: int, data: bytes) -> Piece:
        if mentions_a_case(data):
            self._bytes_without_a_record = self._bad_in_a_row = 0
        elif (bad := self._bad_in_a_row) >= limits.MOST_BAD_RECORDS_IN_A_ROW:
            raise FormatError(f"{bad:,} records in a row hold no case, so the rest was not read")
        else:
            self._bad_in_a_row += 1
        if len(data) > limits.MOST_RECORD_BYTES:
            return Piece(self.place, line, fault=_TOO_LONG)
        if not data.startswith(b"{"):
            prose = self.place.startswith("line") and not re.search(rb'":|^[\]}"]', data)
            return Piece(self.place, line, fault=_NOT_AN_OBJECT, prose=prose)
        return Piece(self.place, line, data)

    def _pass_comma(self, closing: bytes) -> None:
        if self._next_byte() == b",":
            self._take(1)
        elif self._next_byte() != closing:
            raise self._broken("a comma is expected")

    def _next_byte(self) -> bytes:
        """The first that is not space, or none at the end."""
        while self._stream.fill(1):
            if not (length := _SPACES.match(self._data).end()):  # type: ignore[union-attr]
                return bytes(self._data[:1])
            self._take(length)
        return b""

    def _take(self, length: int) -> bytes:
        self._bytes_without_a_record += length
        if self._bytes_without_a_record > limits.MOST_BYTES_WITHOUT_A_RECORD:
            raise FormatError(f"{_NO_RECORD}, so the rest was not read")
        taken = bytes(self._data[:length])
        del self._data[:length]
        if b"\n" in taken:
            self.line += taken.count(b"\n")
        return taken


def _parsed(data: bytes) -> object:
    try:
        return json.loads(data.decode("latin-1")) if len(data) <= HEAD_BYTES else None
    except (ValueError, RecursionError):
        return None
