"""A recording's nodes as they were first seen, decoded when they are first wanted.

That is long after the child has gone, so nothing here raises: what is malformed reads as UNREADABLE.
"""

import binascii
import contextlib
import functools
import threading
from array import array
from bisect import bisect_right
from collections.abc import Hashable
from typing import Any, NamedTuple

from fmdesk.child.layout import VIEWS
from fmdesk.child.recording.codes import EXCEPTION, FUNCTION, KINDS, PAGE, TEXT
from fmdesk.child.wire import Message
from fmdesk.diff.lines import source_lines
from fmdesk.model.cancellation import Cancelled, checkpoint
from fmdesk.model.case import Version
from fmdesk.runner import decode, messages
from fmdesk.runner.decode import text, whole
from fmdesk.values.nodes import DICT, LIST, OBJECT, SET, TUPLE, Opaque, Value
from fmdesk.values.nodes import KINDS as NODE_KINDS

UNREADABLE = Opaque("unreadable", "<unreadable>")
_UNREADABLE_ROW: list[Any] = [OBJECT, UNREADABLE.text, [], []]
SHORT_KEY = 16
_LONG_PAGE, _MOST_SHORT_PAGES, _MOST_LONG_PAGES = 1 << 15, 128, 256
"""All that is kept decoded is freed in one go with the recording, and the window waits for that.
A page with a long list in it is kept apart, so that going through the list's items does not push it out."""


def is_reference(frozen: Any) -> bool:
    return type(frozen) is list and len(frozen) == 1 and type(frozen[0]) is int


def is_row(row: Any) -> bool:
    """Whether it has the shape of a frozen node. Its items are not looked at."""
    if type(row) is not list or len(row) < 4:
        return False
    kind, items, keys = row[0], row[2], row[3]
    if not (type(row[1]) is str and type(items) is type(keys) is list):
        return False
    if keys:
        return len(keys) == len(items) and kind in (DICT, OBJECT, TUPLE)
    return kind in NODE_KINDS and not (items and kind in (DICT, OBJECT))


class _Strand:
    """A text that grows at both ends: see `child/recording/texts.py`."""

    def __init__(self) -> None:
        self.whole, self.start = "", 0
        self.unjoined: tuple[list[str], list[str]] = ([], [])
        """On the right, and on the left."""

    def window(self, start: int, end: int) -> str:
        right, left = self.unjoined
        if right or left:
            self.start -= sum(map(len, left))
            self.whole, self.unjoined = "".join([*reversed(left), self.whole, *right]), ([], [])
        require(self.start <= start <= end <= self.start + len(self.whole))
        return self.whole[start - self.start : end - self.start]


class Pages:
    def __init__(self) -> None:
        self.count = 0
        self._starts: list[int] = []
        self._sent: list[tuple[int, str]] = []
        decoded = functools.partial(_decoded, self._sent)
        self._short_page = functools.lru_cache(_MOST_SHORT_PAGES)(decoded)
        self._long_page = functools.lru_cache(_MOST_LONG_PAGES)(decoded)
        self._identities: dict[int, Hashable] = {}
        self._tokens: dict[Hashable, object] = {}
        self._strands: list[_Strand] = []
        self._joining = threading.Lock()

    def add_texts(self, pieces: list[Any]) -> None:
        for strand, on_the_left, piece in pieces:
            if strand == len(self._strands):
                self._strands.append(_Strand())
            self._strands[strand].unjoined[on_the_left].append(text(piece, len(piece)))

    def atom(self, frozen: Any) -> Value:
        """Any frozen value but a reference."""
        try:
            if type(frozen) is list and frozen[0] == TEXT:
                with self._joining:
                    return self._strands[frozen[1]].window(*frozen[2:])
            return decode.atom(frozen)
        except decode.MALFORMED:
            return UNREADABLE

    def attributes(self, oid: int) -> int | None:
        """The node of the attributes of an instance of a subclass."""
        row = self.row(oid)
        return self._beside(row[5], OBJECT) if len(row) > 5 else None

    def viewed(self, oid: int) -> int | None:
        """The dict that a view shows."""
        row = self.row(oid)
        return self._beside(row[4], DICT) if len(row) > 4 and row[0] == LIST and row[1] in VIEWS else None

    def _beside(self, frozen: Any, kind: str) -> int | None:
        return frozen[0] if is_reference(frozen) and self.row(frozen[0])[0] == kind else None

    def add(self, count: Any, text: Any) -> None:
        self._sent.append((decode.whole(count, 1, PAGE), decode.text(text, len(text))))
        self._starts.append(self.count)
        self.count += count

    def row(self, oid: int) -> list[Any]:
        """Kind, type name, items and keys."""
        if not 0 <= oid < self.count:
            return _UNREADABLE_ROW
        page = bisect_right(self._starts, oid) - 1
        rows = (self._long_page if len(self._sent[page][1]) > _LONG_PAGE else self._short_page)(page)
        place = oid - self._starts[page]
        return rows[place] if place < len(rows) else _UNREADABLE_ROW

    def identity(self, key: Any) -> Hashable:
        """Equal for keys that are equal in the program. If that cannot be told, the child resends the lot."""
        if type(key) is not list:
            return key if key == key else object()
        if not is_reference(key):
            return object() if isinstance(value := self.atom(key), Opaque) else value
        kind, _, items = self.row(key[0])[:3]
        if kind not in (TUPLE, SET):
            return OBJECT, Ellipsis, key[0]
        if len(items) <= SHORT_KEY and not any(map(is_reference, items)):
            return (tuple if kind == TUPLE else frozenset)(map(self.identity, items))
        if key[0] not in self._identities:
            self._identify(key[0])
        return self._identities[key[0]]

    def _identify(self, root: int) -> None:
        """Inner parts first, and each once: a key can be a long chain of tuples that share their parts."""
        pending = [(root, False)]
        while pending:
            oid, ready = pending.pop()
            kind, _, items = self.row(oid)[:3]
            if ready:
                parts = (tuple if kind == TUPLE else frozenset)(map(self.identity, items))
                self._identities[oid] = self._tokens.setdefault(parts, self._identities[oid])
            elif kind in (TUPLE, SET) and oid not in self._identities:
                self._identities[oid] = object()
                pending += [(oid, True), *((item[0], False) for item in items if is_reference(item))]


class _Page(list[list[Any]]):
    def __del__(self) -> None:
        """Freeing a recording is long work too, and can be held up between its pages."""
        with contextlib.suppress(Cancelled):
            checkpoint()


def _decoded(sent: list[tuple[int, str]], number: int) -> list[list[Any]]:
    count, text = sent[number]
    try:
        rows = messages.loads(text, checkpoint)[:count]
        return _Page(row if is_row(row) else _UNREADABLE_ROW for row in rows)
    except decode.MALFORMED:
        return []


_WIDTHS = {"steps": 2, "runs": 2, "frames": 3, "stores": 3, "changes": 4, "births": 2}


class Site(NamedTuple):
    file: str
    line: int
    column: int
    kind: int
    parent: int
    block: int
    """Which block of the parent it is in. The body is 1."""
    body_end: int


class Function(NamedTuple):
    name: str
    site: int
    variables: list[str]
    free: list[str]


def require(holds: object) -> None:
    if not holds:
        raise ValueError("the recording contradicts itself")


def require_below(numbers: "array[int]", end: int) -> None:
    """And none is negative: read without their sign, one pass tells both."""
    require(max(array("I", numbers.tobytes()), default=-1) < end)


def columns(chunk: Message) -> "list[array[int]]":
    found = [array("i", binascii.a2b_base64(chunk[name])) for name in _WIDTHS]
    require(not any(len(column) % width for column, width in zip(found, _WIDTHS.values(), strict=True)))
    return found


def require_codes(codes: "array[int]", sites: int) -> None:
    require(all(0 <= code < sites * KINDS and code % KINDS <= EXCEPTION for code in set(codes)))


def tables(chunk: Message, version: Version) -> tuple[list[Site], list[Function]]:
    count = len(chunk["sites"])
    sites = [Site(text(file), *(whole(number, -1) for number in row)) for file, *row in chunk["sites"]]
    lines = {name: len(source_lines(version.files[name])) for name in {site.file for site in sites}}
    require(
        all(
            0 < site.line <= lines[site.file] and site.kind <= FUNCTION and site.parent < count
            for site in sites
        )
    )
    functions = [
        Function(text(name), whole(site, 0, count - 1), _names(variables), _names(free))
        for name, site, variables, free in chunk["functions"]
    ]
    require(all(function.variables[:1] == [""] for function in functions))
    return sites, functions


def _names(sent: Any) -> list[str]:
    return list(map(text, sent))
