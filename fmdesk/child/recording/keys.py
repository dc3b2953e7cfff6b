"""Which keys the application can match for itself, without running an `__eq__`."""

from fractions import Fraction
from typing import Any

from ..layout import OBJECT, class_member, layout_of

_PLAIN = {id(cls) for cls in (int, str, bool, bytes, type(None), Fraction)}


def are_plain_keys(keys: list[Any]) -> bool:
    return _PLAIN.issuperset(map(id, map(type, keys))) or all(map(is_plain_key, keys))


def is_plain_key(key: Any) -> bool:
    cls = type(key)
    if id(cls) in _PLAIN:
        return True
    if cls is float:
        return bool(key == key)
    equality = class_member(cls, "__eq__")
    if equality is tuple.__eq__:
        return are_plain_keys(list(tuple.__iter__(key)))
    if equality is frozenset.__eq__:
        return are_plain_keys(list(frozenset.__iter__(key)))
    return equality is object.__eq__ and layout_of(cls).kind == OBJECT
