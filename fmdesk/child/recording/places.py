"""Stand-ins for the `a` of `a[k] = v`, `a.k += v` and the like. Each lasts for one statement."""

import collections
from collections.abc import Callable
from typing import Any

from ..layout import ATOM, layout_of
from .changes import Changes
from .codes import PUT

_OPERATORS = (
    "iadd", "isub", "imul", "imatmul", "itruediv", "ifloordiv", "imod", "ipow",
    "ilshift", "irshift", "iand", "ior", "ixor",
)  # fmt: skip


class _Place:
    __slots__ = ("changes", "target")

    def __init__(self, changes: Changes, target: Any) -> None:
        self.changes, self.target = changes, target


class _Operand(_Place):
    """What an augmented assignment fetched, which its operator may change in place."""

    __slots__ = ()


def _operator(name: str) -> Callable[[_Operand, Any], Any]:
    return lambda self, operand: self.changes.in_place(name, self.target, operand)


for _name in _OPERATORS:
    setattr(_Operand, f"__{_name}__", _operator(_name))


def _operand(changes: Changes, value: Any) -> Any:
    return value if layout_of(type(value)).kind is ATOM else _Operand(changes, value)


def _fetch(place: _Place, key: Any) -> Any:
    target = place.target
    if not issubclass(type(target), collections.defaultdict):
        return target[key]
    size = dict.__len__(target)
    value = target[key]
    if dict.__len__(target) > size:
        place.changes.keyed(target, PUT, key, value, is_new=True)
    return value


class Defaults(_Place):
    """For reading a defaultdict, which may add a key."""

    __slots__ = ()
    __getitem__ = _fetch


class Items(_Place):
    __slots__ = ()

    def __getitem__(self, key: Any) -> Any:
        return _operand(self.changes, _fetch(self, key))

    def __setitem__(self, key: Any, value: Any) -> None:
        self.changes.store_item(self.target, key, value)

    def __delitem__(self, key: Any) -> None:
        self.changes.delete_item(self.target, key)


class Attributes:
    """Every name belongs to the target, so its own state is reached through the slot's descriptor."""

    __slots__ = ("state",)

    def __init__(self, changes: Changes, target: Any) -> None:
        _state.__set__(self, (changes, target))

    def __getattribute__(self, name: str) -> Any:
        changes, target = _state.__get__(self)
        return _operand(changes, getattr(target, name))

    def __setattr__(self, name: str, value: Any) -> None:
        changes, target = _state.__get__(self)
        changes.store_attribute(target, name, value)

    def __delattr__(self, name: str) -> None:
        changes, target = _state.__get__(self)
        changes.opaque(delattr, [target], target, name)


_state = vars(Attributes)["state"]
