"""The hooks through which rewritten code calls things and stores into them."""

import collections
import functools
import types
from typing import Any

from ..layout import ATOM, OBJECT, layout_of
from ..program import Namespace
from .changes import Changes
from .methods import append, stand_in_for
from .places import Attributes, Defaults, Items

_READING_METHODS = frozenset((
    "get", "keys", "values", "items", "index", "count", "copy", "union", "intersection", "difference",
    "symmetric_difference", "issubset", "issuperset", "isdisjoint", "most_common", "elements", "total",
    "__contains__", "__len__", "__iter__",
))  # fmt: skip
_READING_MODULES = frozenset((
    "builtins", "math", "cmath", "itertools", "json", "copy", "re", "string", "statistics", "fractions",
    "decimal", "time", "sys", "textwrap", "functools", "_functools", "typing", "bisect", "_bisect",
))  # fmt: skip
_WRITING_FUNCTIONS = frozenset(("setattr", "delattr", "insort", "insort_left", "insort_right"))


class WriteHooks:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self.subject: Namespace = {}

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
            if function is vars:
                return self.fields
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
        if layout_of(type(target)).kind == OBJECT:
            self._changes.owners[id(fields)] = target
        return fields

    def in_place(self, name: str, target: Any, operand: Any) -> Any:
        return self._changes.in_place(name, target, operand)

    def _needs_no_watching(self, function: Any) -> bool:
        if function.__globals__ is self.subject:
            # What `dataclass` writes shares the subject's globals, but was not rewritten.
            return bool(function.__code__.co_filename != "<string>")
        return function.__module__ in _READING_MODULES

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
