"""What has been recorded and not yet sent."""

import binascii
import functools
import struct
import weakref
from fractions import Fraction
from typing import Any

from ..freeze import LONG_TEXT, Freezer
from ..layout import OBJECT, SET, SMALL, Layout, class_member, layout_of
from ..wire import Channel, encode
from .codes import PAGE
from .texts import Texts

_PLAIN = {id(cls) for cls in (int, str, bool, bytes, type(None), Fraction)}


def is_plain_key(key: Any) -> bool:
    return id(type(key)) in _PLAIN or are_plain_keys([*key] if type(key) is tuple else [key])


def are_plain_keys(keys: list[Any]) -> bool:
    """Without recursion: a key may be nested more deeply than Python lets calls go."""
    if _PLAIN.issuperset(map(id, map(type, keys))):
        return True
    pending = keys.copy()
    while pending:
        cls = type(key := pending.pop())
        if id(cls) in _PLAIN or (cls is float and key == key):
            continue
        equality = class_member(cls, "__eq__")
        if equality is tuple.__eq__:
            pending += tuple.__iter__(key)
        elif equality is frozenset.__eq__:
            pending += frozenset.__iter__(key)
        elif equality is not object.__eq__ or layout_of(cls).kind != OBJECT:
            return False
    return True


MOST_BYTES = 160 << 20
_WEIGHT_OF_A_CHUNK = 100_000
_COLUMNS = ("steps", "runs", "frames", "stores", "changes", "births")


def _packed(column: list[int]) -> str:
    """`struct` is three times as quick at this as `array` is."""
    return binascii.b2a_base64(struct.pack(f"{len(column)}i", *column), newline=False).decode()


class Log(Freezer):
    """Each column is rows of integers, end to end.

    steps: code, run. runs: frame, the caller's step. frames: function, enclosing frame, first variable.
    stores: step, author, variable. changes: step, author, node, operation. births: first node, author.
    A write's step is the first that shows it, and its author is the step that made it.
    """

    follows_changes = True

    def __init__(self, channel: Channel, weak_references: bool) -> None:
        super().__init__(room=1 << 62)
        self._channel, self._weak_references = channel, weak_references
        # Lists, because they grow faster than arrays do.
        self.steps, self.runs, self.frames, self.stores, self.changes, self.births = (
            list[int]() for _ in _COLUMNS
        )
        self.stored: list[Any] = []
        self.changed: list[Any] = []
        """A key and a value for each change."""
        self.count = 0
        """Of steps, sent ones included."""
        self.author = 0
        self.due = 0
        """The count at which the recorder must look up from its work."""
        self.oddly_keyed: set[int] = set()
        """Dicts and sets that have held a key which is not plain."""
        self.sent_bytes = 0
        self.texts = Texts()
        self._room_when_sent = self.room

    def value(self, value: Any) -> Any:
        cls = type(value)
        if (cls is int and -SMALL < value < SMALL) or value is None or cls is float or cls is bool:
            return value
        if cls is str and len(value) <= LONG_TEXT:
            return value
        oid = self.oids.get(id(value))
        if oid is not None:
            return [oid]
        known = len(self.objects)
        frozen = self.freeze(value)
        if len(self.objects) > known:
            self.births += (known, self.author)
            if self._weak_references:
                self._loosen(known)
        elif type(frozen) is str:
            self.room -= len(frozen) // 8
        elif type(frozen) is list and type(frozen[1]) is str:
            self.room -= len(frozen[1]) // 8
        if self._room_when_sent - self.room > _WEIGHT_OF_A_CHUNK:
            self.due = 0
        return frozen

    def long_text(self, text: str) -> Any:
        frozen = self.texts.freeze(text)
        self.room -= self.texts.unweighed // 8
        self.texts.unweighed = 0
        return frozen

    def check_keys(self, oid: int, layout: Layout, items: list[Any], keys: list[Any]) -> None:
        if not are_plain_keys(items if layout.kind is SET else keys):
            self.oddly_keyed.add(oid)

    def change(self, oid: int, operation: int, key: Any = None, value: Any = None) -> None:
        """`key` and `value` are frozen already."""
        self.changes += (self.count, self.author, oid, operation)
        self.changed += (key, value)

    def send(self, **more: Any) -> None:
        columns = {name: _packed(getattr(self, name)) for name in _COLUMNS}
        pages = [self.nodes[start : start + PAGE] for start in range(0, len(self.nodes), PAGE)]
        texts = [[len(page), encode(page)] for page in pages]
        data = {"stored": self.stored[:], "changed": self.changed[:], "texts": self.texts.pieces[:]}
        # Emptied first, since another thread may run while this one writes.
        for column in (self.nodes, self.stored, self.changed, self.texts.pieces):
            del column[:]
        for name in _COLUMNS:
            del getattr(self, name)[:]
        self._room_when_sent = self.room
        self.sent_bytes += self._channel.send("steps", **columns, **data, pages=texts, **more)

    def _loosen(self, first: int) -> None:
        """Let go of objects whose end the program can notice, so that they end when they would have."""
        for oid in range(first, len(self.objects)):
            value = self.objects[oid]
            if class_member(type(value), "__weakref__") is not None:
                self.objects[oid] = weakref.ref(value, functools.partial(self._forget, id(value)))

    def _forget(self, address: int, reference: object) -> None:
        self.oids.pop(address, None)
        self.oids.pop(-address, None)
