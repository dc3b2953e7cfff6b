"""The hooks through which rewritten code calls things and stores into them."""

import collections
import functools
import heapq
import types
from collections.abc import Callable
from typing import Any

from ..layout import ATOM, OBJECT, layout_of
from .changes import Changes
from .codes import PUT
from .rewrite import hook_name
from .stand_ins import append, function_stand_ins, stand_in_for

_ENTER = hook_name("enter")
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


_READING_METHODS = frozenset((
    "get", "keys", "values", "items", "index", "count", "copy", "union", "intersection", "difference",
    "symmetric_difference", "issubset", "issuperset", "isdisjoint", "most_common", "elements", "total",
    "__contains__", "__len__", "__iter__", "choice", "choices", "sample",
))  # fmt: skip
_READING_MODULES = frozenset((
    "builtins", "math", "cmath", "itertools", "json", "copy", "re", "string", "statistics", "fractions",
    "decimal", "time", "sys", "textwrap", "functools", "_functools", "typing", "bisect", "_bisect",
))  # fmt: skip
_WRITING_FUNCTIONS = frozenset(("setattr", "delattr"))
_READING_FUNCTIONS = (heapq.nsmallest, heapq.nlargest, heapq.merge)


class WriteHooks:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._stand_ins: dict[Any, Any] = function_stand_ins(changes) | {vars: self.fields}

    def callee(self, function: Any) -> Any:
        """The function itself if it reports its own writes or makes none, and else a logging stand-in."""
        cls = type(function)
        if cls is types.FunctionType:
            return function if self._needs_no_watching(function) else self._opaque(function)
        if cls is types.BuiltinFunctionType or cls is types.MethodWrapperType:
            owner = function.__self__
            if type(owner) is list and function.__name__ == "append":
                return functools.partial(append, self._changes, function, owner)  # By far the commonest.
            if type(owner) is not types.ModuleType:
                return self._builtin_method(function, owner)
            if function in self._stand_ins:
                return self._stand_ins[function]
            reads = owner.__name__ in _READING_MODULES and function.__name__ not in _WRITING_FUNCTIONS
            return function if reads else self._opaque(function)
        if cls is types.MethodType and type(function.__func__) is types.FunctionType:
            if self._needs_no_watching(function.__func__) or function.__name__ in _READING_METHODS:
                return function
            return self._opaque(function, *self._with_parts(function.__self__))
        if cls is functools.partial:
            bound = type(function.func) in (types.BuiltinFunctionType, types.MethodType)
            return self._opaque(function, function.func.__self__ if bound else None, *function.args)
        if cls is types.MethodDescriptorType or cls is types.WrapperDescriptorType:
            return self._opaque(function)
        return function

    def items(self, target: Any) -> Items:
        return Items(self._changes, target)

    def attributes(self, target: Any) -> Attributes:
        return Attributes(self._changes, target)

    def loaded(self, target: Any) -> Any:
        return (
            Defaults(self._changes, target) if issubclass(type(target), collections.defaultdict) else target
        )

    def fields(self, target: Any) -> Any:
        fields = target.__dict__
        layout = layout_of(type(target))
        if layout.kind == OBJECT or layout.attributes:
            self._changes.owners[id(fields)] = target
        return fields

    def in_place(self, name: str, target: Any, operand: Any) -> Any:
        return self._changes.in_place(name, target, operand)

    def defined(self, cls: Any) -> None:
        self._changes.reread_statics(cls)

    def executed(self, result: Any) -> Any:
        """What `exec` or `eval` ran was not rewritten."""
        self._changes.reread_globals(within=True)
        return result

    def _needs_no_watching(self, function: Any) -> bool:
        if _ENTER in function.__code__.co_names:  # It was rewritten, unlike the harness's functions.
            return True
        return function.__module__ in _READING_MODULES or function in _READING_FUNCTIONS

    def _builtin_method(self, method: Any, owner: Any) -> Any:
        name = method.__name__
        if name in _READING_METHODS or layout_of(type(owner)).kind is ATOM:
            return method
        if name == "__getitem__" and not issubclass(type(owner), collections.defaultdict):
            return method
        return stand_in_for(self._changes, method) or functools.partial(self._changes.opaque, method, [owner])

    def _opaque(self, function: Any, *targets: Any) -> Any:
        def watched(*args: Any, **kwargs: Any) -> Any:
            return self._changes.opaque(function, [*targets, *args, *kwargs.values()], *args, **kwargs)

        return watched

    def _with_parts(self, owner: Any) -> list[Any]:
        """A library's object, such as a queue, keeps its contents one level down."""
        layout = layout_of(type(owner))
        return [owner, *layout.read(owner)[0]] if layout.kind == OBJECT else [owner]
