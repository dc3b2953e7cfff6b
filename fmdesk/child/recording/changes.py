"""Logs writes into containers and objects: exactly if the operation is known, and else by comparison."""

import collections
import itertools
import operator
from collections.abc import Callable, Iterable
from typing import Any

from ..freeze import attributes_key
from ..layout import ATOM, DICT, LIST, OBJECT, SET, class_member, layout_of, static_variables
from .codes import APPEND, DELETE, INSERT, MOVE, PRINTED, PUT, REMOVE, RESET, STORE
from .log import Log, is_plain_key

_LISTS = (list, collections.deque)
_LIST_STORES = [vars(cls)[name] for cls in _LISTS for name in ("__setitem__", "__delitem__")]
_DICT_STORES = [
    vars(cls)[name] for cls in (dict, collections.OrderedDict) for name in ("__setitem__", "__delitem__")
]


def _are_identical(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and all(map(operator.is_, first, second))


class Changes:
    def __init__(self, log: Log) -> None:
        self._log, self._oids = log, log.oids
        self._counts: collections.Counter[int] = collections.Counter()
        self._watching = 0
        self.owners: dict[int, Any] = {}
        """Objects by the id of their `__dict__`, once the program has asked for it."""
        self.globals: dict[str, Any] = {}
        """A copy of the subject's globals and class variables, which the log knows as it does any dict."""
        self.namespace: dict[str, Any] = {}
        self.read_globals: Callable[[], dict[str, Any]] = dict

    def note(self, target: Any, operation: int, key: Any = None, value: Any = None) -> None:
        log, oid = self._log, self._oids.get(id(target))
        if oid is not None:
            log.change(oid, operation, None if key is None else log.value(key), log.value(value))
            if self._watching:
                self._counts[oid] += 1
        elif id(target) in self.owners:
            self.reset(self.owners[id(target)])
        elif target is self.namespace:
            self.reread_globals()

    def reread_globals(self, within: bool = False) -> None:
        """After a write that may have gone anywhere among them."""
        now = self.read_globals()
        self._show(now, [name for name in self.globals if name not in now and str(name).isidentifier()])
        if within:
            self.reset_within(now.values())

    def reread_statics(self, owner: Any) -> None:
        """Of a class or a function."""
        name, now = static_variables(owner)
        if name:
            gone = [key for key in self.globals if str(key).startswith(f"{name}.") and key not in now]
            self._show(now, gone)

    def _show(self, values: dict[str, Any], gone: list[str]) -> None:
        for name in gone:
            self.delete_item(self.globals, name)
        for name, value in values.items():
            if type(name) is str and (name not in self.globals or self.globals[name] is not value):
                self.store_item(self.globals, name, value)

    def reset(self, target: Any) -> None:
        oid = self._oids.get(id(target))
        if oid is not None:
            layout = layout_of(type(target))
            if layout.can_change:
                items, keys = layout.read(target)
                self._log.check_keys(oid, layout, items, keys)
                self._replace(oid, items, keys)
            self._reset_attributes(target)

    def _reset_attributes(self, target: Any) -> None:
        read, oid = layout_of(type(target)).attributes, self._oids.get(attributes_key(target))
        if read and oid is not None:
            self._replace(oid, *read(target))

    def _replace(self, oid: int, items: list[Any], keys: list[Any]) -> None:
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
                pending += layout.attributes(value)[0] if layout.attributes else ()
                self.reset(value)

    def keyed(self, target: Any, operation: int, key: Any, value: Any = None, is_new: bool = False) -> None:
        """A PUT or REMOVE. Which stored key an equal one means can only be known for plain keys."""
        oid = self._oids.get(id(target))
        if not is_plain_key(key) and oid is not None:
            self._log.oddly_keyed.add(oid)
        if is_new or oid not in self._log.oddly_keyed:
            self.note(target, operation, key, value)
        else:
            self.reset(target)

    def store_item(self, target: Any, key: Any, value: Any) -> None:
        method = class_member(type(target), "__setitem__")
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
        read, oid = layout.attributes, self._oids.get(attributes_key(target))
        if read and oid is not None:
            items, keys = read(target)
            if name in keys:
                self._log.change(oid, PUT, name, self._log.value(items[keys.index(name)]))
        if layout.kind == OBJECT and id(target) in self._oids:
            items, keys = layout.read(target)
            if name in keys:
                self.note(target, PUT, name, items[keys.index(name)])
        elif layout.kind is ATOM:
            self.reread_statics(target)

    def extend(self, target: list[Any], items: Any) -> None:
        # One at a time, because producing the items may run the program, which must see each arrive.
        for item in tuple(items) if items is target else items:
            list.append(target, item)
            self.note(target, APPEND, None, item)

    def in_place(self, name: str, target: Any, operand: Any) -> Any:
        """`name` is that of a function in `operator`, such as `iadd`."""
        operation, cls = getattr(operator, name), type(target)
        if cls is int or cls is float or cls is str:
            return operation(target, operand)
        if cls is list and name == "iadd" and class_member(type(operand), "__radd__") is None:
            self.extend(target, operand)
            return target
        if cls is collections.deque and name == "iadd" and type(operand) in (list, tuple):
            for item in operand:
                self.append_to_deque(target, item)
            return target
        return self.opaque(operation, [target], target, operand)

    def append_to_deque(self, target: Any, item: Any, left: bool = False) -> None:
        queue = collections.deque
        size = queue.__len__(target)
        (queue.appendleft if left else queue.append)(target, item)
        self.note(target, INSERT if left else APPEND, 0 if left else None, item)
        if queue.__len__(target) == size:
            self.note(target, DELETE, -1 if left else 0)

    def opaque(
        self, function: Callable[..., Any], targets: Iterable[Any], /, *args: Any, **kwargs: Any
    ) -> Any:
        """Call something that may change the targets in any way."""
        compare = self.lend(targets)
        try:
            return function(*args, **kwargs)
        finally:
            compare()
            if args and (function is setattr or function is delattr):
                self.reread_statics(args[0])

    def lend(self, targets: Iterable[Any]) -> Callable[[], None]:
        """Notes how they are now. The function that it gives logs what has changed in them since."""
        owned = {id(one): one for one in (self.owners.get(id(target), target) for target in targets)}
        known = [
            (one, layout_of(type(one)), self._oids[key]) for key, one in owned.items() if key in self._oids
        ]
        before = [
            (one, layout.read(one), oid, self._counts[oid]) for one, layout, oid in known if layout.can_change
        ]
        adorned = [
            (one, layout.attributes, layout.attributes(one)) for one, layout, _ in known if layout.attributes
        ]
        self._watching += 1

        def compare() -> None:
            self._watching -= 1
            for target, (items, keys), oid, count in before:
                self._compare(target, items, keys, self._counts[oid] != count)
            for target, read, parts in adorned:
                if not all(map(_are_identical, parts, read(target))):
                    self._reset_attributes(target)
            if id(self.namespace) in owned:
                self.reread_globals()

        return compare

    def printed(self, text: str) -> None:
        if PRINTED in self.globals:
            self.extend(self.globals[PRINTED], [text])
        else:
            self.store_item(self.globals, PRINTED, [text])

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
            for index in (*differing, *range(len(items), len(new_items))):
                self.keyed(target, PUT, new_keys[index], new_items[index], index >= len(items))
                if index < len(items) and self._oids[id(target)] in self._log.oddly_keyed:
                    break  # It has been sent whole.
        else:
            self.reset(target)
