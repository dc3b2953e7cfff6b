"""How to take a value apart without running any code of its class."""

import array
import builtins
import collections
import enum
import re
import types
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

LIST, TUPLE, SET, DICT, OBJECT = "list", "tuple", "set", "dict", "object"
ATOM = "atom"
SMALL = 1 << 63

# Taken from `type` itself, so that a metaclass has no say.
name_of: Callable[[type], str] = type.__dict__["__name__"].__get__
_mro_of: Callable[[type], tuple[type, ...]] = type.__dict__["__mro__"].__get__
_members_of: Callable[[type], Any] = type.__dict__["__dict__"].__get__
_flags_of: Callable[[type], int] = type.__dict__["__flags__"].__get__
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8

Parts = tuple[list[Any], list[Any]]
"""Items, and their keys where there are any."""

VIEWS = ("dict_keys", "dict_values", "dict_items")
_SETTINGS = {
    id(collections.deque): collections.deque.__dict__["maxlen"],
    id(collections.defaultdict): collections.defaultdict.__dict__["default_factory"],
}
_CLASS_MACHINERY = ("_abc_impl", "_fields", "_field_defaults", "_is_protocol", "_is_runtime_protocol")


class Layout:
    """What is known about one class: its kind, and `read`, which gives Parts or an encoded atom."""

    def __init__(self, cls: type, kind: str, read: Callable[[Any], Any]) -> None:
        self.cls = cls
        self.name = name_of(cls)
        self.kind = kind
        self.read = read
        self.can_change = kind != TUPLE and read is not _geo_parts
        self.setting: Callable[[Any], Any] | None = next(
            (_SETTINGS[id(base)].__get__ for base in _mro_of(cls) if id(base) in _SETTINGS), None
        )
        """Reads what shapes a container's behaviour, and is not among its items."""
        extends = kind not in (ATOM, OBJECT) or read is _exception_parts
        has_room = class_member(cls, "__dict__") is not None or class_member(cls, "__slots__")
        self.attributes = _instance_reader(cls) if extends and has_room and _is_written(cls) else None
        """Reads what an instance of a subclass of a built-in type holds beside its items."""


_layouts: dict[int, Layout] = {}
_machinery: set[str] = set()


def close_machinery() -> None:
    """From now on, an object of a test runner's is not looked into. Any one of them leads to all the rest."""
    _machinery.update(("_pytest", "pluggy", "hypothesis", "unittest", "doctest", "logging", "pathlib"))
    _layouts.clear()


def layout_of(cls: type) -> Layout:
    layout = _layouts.get(id(cls))
    if layout is None:
        layout = _layouts[id(cls)] = Layout(cls, *_study(cls))
    return layout


def class_member(cls: type, name: str) -> Any:
    """What a class or one of its bases holds under a name, with no descriptor run."""
    for base in _mro_of(cls):
        members = _members_of(base)
        if name in members:
            return members[name]
    return None


def static_variables(owner: Any) -> tuple[str, dict[str, Any]]:
    """The name of one of the script's classes or functions, and its data under names such as `Cart.items`."""
    if type(owner) is types.FunctionType:
        name, members, module = owner.__name__, owner.__dict__, owner.__module__
    elif issubclass(type(owner), type) and not issubclass(type(owner), enum.EnumType):
        name, members = name_of(owner), _members_of(owner)
        module = members.get("__module__")
    else:
        return "", {}
    if type(module) is not str or module != "__main__":
        return "", {}
    return name, {
        f"{name}.{key}": member
        for key, member in list(members.items())
        if type(key) is str and not (key.startswith("__") or key in _CLASS_MACHINERY)
        if class_member(type(member), "__get__") is None and not issubclass(type(member), type)
    }


def _is_written(cls: type) -> bool:
    """In Python, and not in C."""
    return _flags_of(cls) & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE


def _study(cls: type) -> tuple[str, Callable[[Any], Any]]:
    bases = set(map(id, _mro_of(cls)))
    if id(enum.Enum) in bases:
        return ATOM, _enum_member
    for atom_type, encode in _ATOMS:
        if id(atom_type) in bases:
            return ATOM, encode
    if id(tuple) in bases:
        fields = class_member(cls, "_fields")
        names = list(fields) if type(fields) is tuple else []
        return TUPLE, lambda value: _with_names(list(tuple.__iter__(value)), names)
    if id(collections.OrderedDict) in bases:
        return DICT, _ordered_parts
    if id(dict) in bases:
        return DICT, _dict_parts
    for container, kind in _CONTAINERS:
        if id(container) in bases:
            return kind, lambda value, walk=container.__iter__: (list(walk(value)), [])
    if found := _scientific(cls):
        return found
    if id(BaseException) in bases:
        return OBJECT, _exception_parts
    if _machinery and (found := _of_machinery(cls)):
        return found
    if _is_written(cls) or cls is types.SimpleNamespace:
        return OBJECT, _instance_reader(cls)
    return ATOM, _builtin


def _of_machinery(cls: type) -> tuple[str, Callable[[Any], Any]] | None:
    packages = [str(_members_of(base).get("__module__")).partition(".")[0] for base in _mro_of(cls)]
    if packages[0] == "pathlib":
        return ATOM, lambda value: ["opaque", name_of(cls), _path_text(value)]
    if packages[0] in _machinery:
        return ATOM, _builtin
    if "unittest" not in packages:
        return None
    read = _instance_reader(cls)

    def own_parts(test_case: Any) -> Parts:
        kept = [pair for pair in zip(*read(test_case), strict=True) if not str(pair[1]).startswith("_")]
        return [item for item, _ in kept], [key for _, key in kept]

    return OBJECT, own_parts


def _path_text(path: Any) -> str:
    try:
        return repr(path)
    except AttributeError:  # It may be half built.
        return "<path>"


def _scientific(cls: type) -> tuple[str, Callable[[Any], Any]] | None:
    """NumPy's values and a geometry library's, whose contents only their own C code can give."""
    built_in = {name_of(base): base for base in _mro_of(cls)[:-1] if not _flags_of(base) & _HEAP_TYPE}
    if "ndarray" in built_in:
        listed = _members_of(built_in["ndarray"])["tolist"]
        return LIST, lambda value: (rows if type(rows := listed(value)) is list else [rows], [])
    if "integer" in built_in and "generic" in built_in:
        return ATOM, lambda value: _integer(_members_of(built_in["generic"])["item"](value))
    if "Geometry" in built_in and class_member(cls, "__geo_interface__") is not None:
        return OBJECT, _geo_parts
    return None


def _geo_parts(value: Any) -> Parts:
    try:
        return _dict_parts(value.__geo_interface__)
    except Exception:  # It may be half built.
        return [], []


def _with_names(items: list[Any], names: list[Any]) -> Parts:
    return items, names if len(names) == len(items) else []


def _dict_parts(value: Any) -> Parts:
    return list(dict.values(value)), list(dict.keys(value))


def _ordered_parts(value: Any) -> Parts:
    items, keys = _dict_parts(value)
    if not all(map(_hashes_safely, keys)):
        # Walking it in its own order would hash the keys.
        return items, keys
    keys = list(collections.OrderedDict.__iter__(value))
    return [dict.__getitem__(value, key) for key in keys], keys


def _hashes_safely(key: Any) -> bool:
    if type(key) is tuple:
        return all(map(_hashes_safely, key))
    return not _flags_of(type(key)) & _HEAP_TYPE


def _exception_parts(value: Any) -> Parts:
    return [BaseException.__dict__["args"].__get__(value)], ["args"]


def _instance_reader(cls: type) -> Callable[[Any], Parts]:
    slots = {
        name: member
        for base in reversed(_mro_of(cls))
        for name, member in _in_declared_order(_members_of(base))
        if type(member) is types.MemberDescriptorType and name not in ("__dict__", "__weakref__")
        if _is_written(base)
    }
    attributes = class_member(cls, "__dict__")
    has_attributes = type(attributes) in (types.GetSetDescriptorType, types.MemberDescriptorType)

    def read(value: Any) -> Parts:
        items, keys = _dict_parts(attributes.__get__(value)) if has_attributes else ([], [])
        for name, slot in slots.items():
            try:
                items.append(slot.__get__(value))
            except AttributeError:
                continue
            keys.append(name)
        return items, keys

    return read


def _in_declared_order(members: Any) -> list[tuple[str, Any]]:
    """Python sorts slots by name, but their order in the source says which is x and which is y."""
    declared = members.get("__slots__")
    order = list(declared) if type(declared) in (tuple, list) else []
    return sorted(
        members.items(), key=lambda member: order.index(member[0]) if member[0] in order else len(order)
    )


def _integer(value: Any) -> Any:
    number = int.__index__(value)
    return number if -SMALL < number < SMALL else ["int", hex(number)]


def _fraction(value: Any) -> Any:
    try:
        parts = [hex(Fraction.__dict__[name].__get__(value)) for name in ("_numerator", "_denominator")]
    except AttributeError:
        return _builtin(value)
    return ["fraction", *parts]


def _enum_member(value: Any) -> Any:
    cls = name_of(type(value))
    name, number = map(object.__getattribute__(value, "__dict__").get, ("_name_", "_value_"))
    unnamed = f"{cls}({number})" if type(number) is int and abs(number) < SMALL else f"<{cls}>"
    return ["opaque", cls, f"{cls}.{name}" if type(name) is str else unnamed]


def _builtin(value: Any) -> Any:
    cls = type(value)
    name = name_of(cls)
    if cls in (types.FunctionType, types.BuiltinFunctionType):
        # A script's own `max` must not be taken for the built-in one.
        kind = "builtin" if getattr(value, "__self__", None) is builtins else "function"
        return ["opaque", kind, f"<function {value.__name__}>"]
    if cls is types.GeneratorType:
        return ["opaque", name, f"<generator {value.__name__}>"]
    if cls is range or (cls is re.Match and type(value.string) is str) or _is_plain_time(value):
        return ["opaque", name, repr(value)]
    return ["opaque", name, f"<{name}>"]


def _is_plain_time(value: Any) -> bool:
    if _flags_of(type(value)) & _HEAP_TYPE or type(value).__module__ != "datetime":
        return False
    zone = getattr(value, "tzinfo", None)
    return zone is None or type(zone).__module__ in ("datetime", "zoneinfo")


_ATOMS: list[tuple[type, Callable[[Any], Any]]] = [
    (int, _integer),
    (float, float.__float__),
    (str, str.__str__),
    (bytes, lambda value: ["bytes", bytes.hex(value)]),
    (complex, lambda value: ["complex", *complex.__getnewargs__(value)]),  # type: ignore[attr-defined]
    (Fraction, _fraction),
    (Decimal, lambda value: ["decimal", Decimal.__str__(value)]),
    (type, lambda value: ["opaque", "class", f"<class {name_of(value)}>"]),
    (types.ModuleType, lambda value: ["opaque", "module", "<module>"]),
]
_CONTAINERS: list[tuple[Any, str]] = [
    (list, LIST),
    (collections.deque, LIST),
    (bytearray, LIST),
    (array.array, LIST),
    (type({}.keys()), LIST),
    (type({}.values()), LIST),
    (type({}.items()), LIST),
    (set, SET),
    (frozenset, SET),
]
