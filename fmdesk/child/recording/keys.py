"""Which keys the application can match for itself, without running an `__eq__`."""

from fractions import Fraction
from typing import Any

from ..layout import OBJECT, class_member, layout_of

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
