"""The hooks through which rewritten code calls things and stores into them."""

import collections
import functools
import operator
import types
from typing import Any

from ..layout import ATOM, OBJECT, layout_of
from ..program import Namespace
from .changes import Changes
from .codes import PUT

_READING_METHODS = frozenset(
    [
        "get",
        "keys",
        "values",
        "items",
        "index",
        "count",
        "copy",
        "union",
        "intersection",
        "difference",
        "symmetric_difference",
        "issubset",
        "issuperset",
        "isdisjoint",
        "most_common",
        "elements",
        "total",
        "__getitem__",
        "__contains__",
        "__len__",
        "__iter__",
    ]
)
_READING_MODULES = frozenset(
    [
        "builtins",
        "math",
        "cmath",
        "itertools",
        "json",
        "copy",
        "re",
        "string",
        "statistics",
        "fractions",
        "decimal",
        "time",
        "sys",
        "textwrap",
        "functools",
        "_functools",
        "typing",
        "bisect",
        "_bisect",
    ]
)
_WRITING_FUNCTIONS = frozenset(("setattr", "delattr", "insort", "insort_left", "insort_right"))
_UNBOUND_BUILTINS = (types.MethodDescriptorType, types.WrapperDescriptorType)
_NOTHING = object()


class WriteHooks:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self.subject: Namespace = {}

    def callee(self, function: Any) -> Any:
        """The function itself if it reports its own writes or makes none, and else a logging stand-in."""
        cls = type(function)
        if cls is types.BuiltinFunctionType or cls is types.MethodWrapperType:
            owner = function.__self__
            if type(owner) is not types.ModuleType:
                return self._builtin_method(function, owner)
            if function is vars:
                return self.fields
            reads = owner.__name__ in _READING_MODULES and function.__name__ not in _WRITING_FUNCTIONS
            return function if reads else self._opaque(function)
        plain = function.__func__ if cls is types.MethodType else function
        if type(plain) is types.FunctionType:
            if plain.__globals__ is self.subject and plain.__code__.co_filename != "<string>":
                return function
            if plain.__module__ in _READING_MODULES or (
                plain is not function and plain.__name__ in _READING_METHODS
            ):
                return function
            return self._opaque(function, *([] if plain is function else self._with_parts(function.__self__)))
        if cls is functools.partial:
            return self._opaque(function, getattr(function.func, "__self__", None), *function.args)
        return (
            self._opaque(function) if cls is _UNBOUND_BUILTINS[0] or cls is _UNBOUND_BUILTINS[1] else function
        )

    def callback(self, value: Any) -> Any:
        """An argument such as the `out.append` of `map(out.append, xs)`, which is called out of our sight."""
        if type(value) is types.BuiltinFunctionType and type(value.__self__) is not types.ModuleType:
            return self._builtin_method(value, value.__self__)
        return value

    def items(self, target: Any) -> "_Items":
        return _Items(self._changes, target)

    def attributes(self, target: Any) -> "_Attributes":
        return _Attributes(_Place(self._changes, target))

    def loaded(self, target: Any) -> Any:
        return _Items(self._changes, target) if issubclass(type(target), collections.defaultdict) else target

    def fields(self, target: Any) -> Any:
        fields = target.__dict__
        if layout_of(type(target)).kind == OBJECT:
            self._changes.owners[id(fields)] = target
        return fields

    def in_place(self, name: str, target: Any, operand: Any) -> Any:
        operation = getattr(operator, name)
        cls = type(target)
        if cls is int or cls is float or cls is str:
            return operation(target, operand)
        if cls is list and name == "iadd":
            self.callee(target.extend)(operand)
            return target
        return self._changes.opaque(operation, [target], target, operand)

    def _builtin_method(self, method: Any, owner: Any) -> Any:
        if method.__name__ in _READING_METHODS or layout_of(type(owner)).kind is ATOM:
            return method
        return self._changes.exact_method(method) or functools.partial(self._changes.opaque, method, [owner])

    def _opaque(self, function: Any, *targets: Any) -> Any:
        def stand_in(*args: Any, **kwargs: Any) -> Any:
            return self._changes.opaque(function, [*targets, *args, *kwargs.values()], *args, **kwargs)

        return stand_in

    def _with_parts(self, owner: Any) -> list[Any]:
        """A library's object, such as a queue, keeps its contents one level down."""
        layout = layout_of(type(owner))
        return [owner, *layout.read(owner)[0]] if layout.kind == OBJECT else [owner]


class _Place:
    """Stands in for the `a` of `a[k] = v`, `a.k += v` and the like, for one statement."""

    __slots__ = ("changes", "fetched", "size", "target")

    def __init__(self, changes: Changes, target: Any) -> None:
        self.changes, self.target, self.fetched = changes, target, _NOTHING

    def fetch(self, value: Any) -> Any:
        self.fetched, self.size = value, len(value) if type(value) is list else -1
        return value

    def settle(self, value: Any) -> None:
        """Getting back the object that was fetched means that an operator such as += changed it in place."""
        if value is self.fetched and layout_of(type(value)).kind is not ATOM:
            grew = 0 <= self.size < len(value) if type(value) is list else False
            self.changes.grown(value, self.size) if grew else self.changes.reset(value)


class _Items(_Place):
    __slots__ = ()

    def __getitem__(self, key: Any) -> Any:
        target = self.target
        size = dict.__len__(target) if issubclass(type(target), collections.defaultdict) else None
        value = target[key]
        if size is not None and dict.__len__(target) > size:
            self.changes.note(target, PUT, key, value)
        return self.fetch(value)

    def __setitem__(self, key: Any, value: Any) -> None:
        self.settle(value)
        self.changes.store_item(self.target, key, value)

    def __delitem__(self, key: Any) -> None:
        self.changes.delete_item(self.target, key)


class _Attributes:
    __slots__ = ("place",)

    def __init__(self, place: _Place) -> None:
        _place_slot.__set__(self, place)

    def __getattribute__(self, name: str) -> Any:
        place = _place_slot.__get__(self)
        return place.fetch(getattr(place.target, name))

    def __setattr__(self, name: str, value: Any) -> None:
        place = _place_slot.__get__(self)
        place.settle(value)
        place.changes.store_attribute(place.target, name, value)

    def __delattr__(self, name: str) -> None:
        place = _place_slot.__get__(self)
        place.changes.opaque(delattr, [place.target], place.target, name)


_place_slot = vars(_Attributes)["place"]
