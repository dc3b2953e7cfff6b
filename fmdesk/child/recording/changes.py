"""Logs writes into containers and objects: exactly if the operation is known, and else by comparison."""

import collections
import itertools
import operator
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

from ..layout import ATOM, DICT, LIST, OBJECT, SET, TUPLE, class_member, layout_of
from .codes import APPEND, DELETE, INSERT, MOVE, PUT, REMOVE, RESET, STORE
from .log import Log

_LISTS = (list, collections.deque)
_LIST_STORES = [vars(cls)[name] for cls in _LISTS for name in ("__setitem__", "__delitem__")]
_DICT_STORES = [
    vars(cls)[name] for cls in (dict, collections.OrderedDict) for name in ("__setitem__", "__delitem__")
]
_PLAIN_KEYS = {id(cls) for cls in (int, str, bool, bytes, type(None), Fraction)}


class Changes:
    def __init__(self, log: Log) -> None:
        self._log, self._oids = log, log.oids
        self._counts: collections.Counter[int] = collections.Counter()
        self._watching = 0
        self.owners: dict[int, Any] = {}
        """Objects by the id of their `__dict__`, once the program has asked for it."""

    def note(self, target: Any, operation: int, key: Any = None, value: Any = None) -> None:
        log, oid = self._log, self._oids.get(id(target))
        if oid is not None:
            log.change(
                oid,
                operation,
                key if type(key) is int and -1 << 62 < key < 1 << 62 else log.value(key),
                log.value(value),
            )
            if self._watching:
                self._counts[oid] += 1
        elif id(target) in self.owners:
            self.reset(self.owners[id(target)])

    def reset(self, target: Any) -> None:
        oid = self._oids.get(id(target))
        if oid is not None:
            items, keys = layout_of(type(target)).read(target)
            self._log.room -= len(items)
            self._log.change(oid, RESET, list(map(self._log.value, keys)), list(map(self._log.value, items)))
            self._counts[oid] += 1

    def reset_within(self, values: Iterable[Any]) -> None:
        """For values that were out of our sight, in the harness's hands."""
        pending, seen = list(values), set()
        while pending:
            value = pending.pop()
            layout = layout_of(type(value))
            if layout.kind is not ATOM and id(value) not in seen:
                seen.add(id(value))
                pending += layout.read(value)[0]
                if layout.kind != TUPLE:
                    self.reset(value)

    def keyed(self, target: Any, operation: int, key: Any, value: Any = None, is_new: bool = False) -> None:
        """A PUT or REMOVE. Which stored key an equal one means can only be known for plain keys."""
        if is_new or _is_plain_key(key):
            self.note(target, operation, key, value)
        else:
            self.reset(target)

    def store_item(self, target: Any, key: Any, value: Any) -> None:
        cls = type(target)
        method = (
            _LIST_STORES[0]
            if cls is list
            else _DICT_STORES[0]
            if cls is dict
            else class_member(cls, "__setitem__")
        )
        if type(key) is int and (method is _LIST_STORES[0] or method is _LIST_STORES[2]):
            target[key] = value
            self.note(target, STORE, key, value)
        elif method is _DICT_STORES[0] or method is _DICT_STORES[2]:
            size = dict.__len__(target)
            target[key] = value
            self.keyed(target, PUT, key, value, dict.__len__(target) > size)
        else:
            self.opaque(operator.setitem, [target], target, key, value)

    def delete_item(self, target: Any, key: Any) -> None:
        method = class_member(type(target), "__delitem__")
        if type(key) is int and (method is _LIST_STORES[1] or method is _LIST_STORES[3]):
            del target[key]
            self.note(target, DELETE, key)
        elif method is _DICT_STORES[1] or method is _DICT_STORES[3]:
            del target[key]
            self.keyed(target, REMOVE, key)
        else:
            self.opaque(operator.delitem, [target], target, key)

    def store_attribute(self, target: Any, name: str, value: Any) -> None:
        setattr(target, name, value)
        layout = layout_of(type(target))
        if id(target) in self._oids and layout.kind == OBJECT:
            items, keys = layout.read(target)
            if name in keys:
                self.note(target, PUT, name, items[keys.index(name)])

    def grown(self, target: Any, size: int) -> None:
        """Log the items that were added to the end of a list which held `size`."""
        for item in list.__getitem__(target, slice(size, None)):
            self.note(target, APPEND, None, item)

    def opaque(
        self, function: Callable[..., Any], targets: Iterable[Any], /, *args: Any, **kwargs: Any
    ) -> Any:
        """Call something that may change the targets in any way."""
        owned = [self.owners.get(id(target), target) for target in targets]
        known = {
            id(one): one for one in owned if id(one) in self._oids and layout_of(type(one)).kind != TUPLE
        }
        before = [
            (one, layout_of(type(one)).read(one), self._counts[self._oids[key]]) for key, one in known.items()
        ]
        self._watching += 1
        try:
            return function(*args, **kwargs)
        finally:
            self._watching -= 1
            for target, (items, keys), count in before:
                self._compare(target, items, keys, self._counts[self._oids[id(target)]] != count)

    def _compare(self, target: Any, items: list[Any], keys: list[Any], logged_meanwhile: bool) -> None:
        layout = layout_of(type(target))
        new_items, new_keys = layout.read(target)
        differing = list(itertools.compress(itertools.count(), map(operator.is_not, items, new_items)))
        growth = len(new_items) - len(items)
        if not differing and not growth and not any(map(operator.is_not, keys, new_keys)):
            if logged_meanwhile:
                self.reset(target)
        elif logged_meanwhile or layout.kind == SET or len(differing) > 8 + len(items) // 4:
            self.reset(target)
        elif layout.kind == LIST and growth > -8:
            for index in differing:
                self.note(target, MOVE, index, new_items[index])
            for _ in range(-growth):
                self.note(target, DELETE, -1)
            for index in range(len(items), len(new_items)):
                self.note(target, APPEND, None, new_items[index])
        elif layout.kind in (DICT, OBJECT) and growth >= 0 and all(map(operator.is_, keys, new_keys)):
            if not all(_is_plain_key(keys[index]) for index in differing):
                self.reset(target)
                return
            for index in (*differing, *range(len(items), len(new_items))):
                self.note(target, PUT, new_keys[index], new_items[index])
        else:
            self.reset(target)

    def exact_method(self, method: Any) -> Callable[..., Any] | None:
        """A logging stand-in for a bound built-in method, if its effect can be told at constant cost."""
        target = method.__self__
        cls = type(target)
        base = cls if cls is list or cls is dict or cls is set else _builtin_base(cls)
        stand_in = _EXACT.get((base, method.__name__))
        return stand_in and (lambda *args, **kwargs: stand_in(self, method, target, *args, **kwargs))


def _builtin_base(cls: type) -> type | None:
    return next(
        (base for base in (*_LISTS, collections.OrderedDict, dict, set) if issubclass(cls, base)), None
    )


def _is_plain_key(key: Any) -> bool:
    cls = type(key)
    if id(cls) in _PLAIN_KEYS:
        return True
    if cls is float:
        return bool(key == key)
    equality = class_member(cls, "__eq__")
    if equality is tuple.__eq__:
        return all(map(_is_plain_key, tuple.__iter__(key)))
    if equality is frozenset.__eq__:
        return all(map(_is_plain_key, frozenset.__iter__(key)))
    return equality is object.__eq__ and layout_of(cls).kind == OBJECT


def _append(changes: Changes, method: Any, target: Any, *args: Any, **kwargs: Any) -> None:
    method(*args, **kwargs)
    changes.note(target, APPEND, None, args[0])


def _extend(changes: Changes, method: Any, target: Any, *args: Any, **kwargs: Any) -> None:
    if len(args) == 1 and not isinstance(args[0], list | tuple):
        # Producing the items may run the program, which must see each one arrive.
        for item in args[0]:
            list.append(target, item)
            changes.note(target, APPEND, None, item)
        return
    size = list.__len__(target)
    method(*args, **kwargs)
    changes.grown(target, size)


def _insert(changes: Changes, method: Any, target: Any, *args: Any, **kwargs: Any) -> None:
    method(*args, **kwargs)
    changes.note(target, INSERT, *args) if type(args[0]) is int else changes.reset(target)


def _pop(changes: Changes, method: Any, target: Any, *args: Any, **kwargs: Any) -> Any:
    item = method(*args, **kwargs)
    index = args[0] if args else 0 if method.__name__ == "popleft" else -1
    changes.note(target, DELETE, index) if type(index) is int else changes.reset(target)
    return item


def _deque_append(changes: Changes, method: Any, target: Any, *args: Any, **kwargs: Any) -> None:
    size, left = collections.deque.__len__(target), method.__name__ == "appendleft"
    method(*args, **kwargs)
    changes.note(target, INSERT if left else APPEND, 0 if left else None, args[0])
    if collections.deque.__len__(target) == size:
        changes.note(target, DELETE, -1 if left else 0)


def _by_size(changes: Changes, method: Any, target: Any, *args: Any, **kwargs: Any) -> Any:
    """A set or dict method that adds or removes one key, or does nothing."""
    length = (set if isinstance(target, set) else dict).__len__
    size = length(target)
    result = method(*args, **kwargs)
    growth = length(target) - size
    if growth and not args and method.__name__ not in ("pop", "popitem"):
        changes.reset(target)
    elif growth > 0:
        changes.note(target, PUT, args[0], result)
    elif growth and method.__name__ == "popitem":
        changes.keyed(target, REMOVE, result[0])
    elif growth:
        changes.keyed(target, REMOVE, args[0] if args else kwargs.get("key", result))
    return result


_EXACT: dict[tuple[type | None, str], Callable[..., Any]] = {
    (list, "append"): _append,
    (list, "extend"): _extend,
    (list, "insert"): _insert,
    (list, "pop"): _pop,
    **{(collections.deque, name): _pop for name in ("pop", "popleft")},
    **{(collections.deque, name): _deque_append for name in ("append", "appendleft")},
    **{(set, name): _by_size for name in ("add", "discard", "remove", "pop")},
    **{
        (cls, name): _by_size
        for cls in (dict, collections.OrderedDict)
        for name in ("pop", "popitem", "setdefault")
    },
}
