"""Rebuilds frozen values in another process, from plain data and that process's own classes."""

import ast
import builtins
import collections
import datetime
import enum
import sys
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

from .freeze import ROWS, block_rows
from .layout import DICT, LIST, OBJECT, SET, TUPLE, layout_of

ATOM_READERS: dict[str, Callable[..., Any]] = {
    "int": lambda digits: int(digits, 16),
    "bytes": bytes.fromhex,
    "complex": complex,
    "fraction": lambda numerator, denominator: Fraction(int(numerator, 16), int(denominator, 16)),
    # A signalling NaN raises when it is compared.
    "decimal": lambda text: Decimal(text.replace("sNaN", "NaN")),
}


_STANDARD: dict[str, type] = {
    cls.__name__: cls
    for cls in (
        frozenset,
        bytearray,
        collections.deque,
        collections.Counter,
        collections.OrderedDict,
        collections.defaultdict,
    )
}
_named_tuple: Any = collections.namedtuple
_VIEWS: dict[str, Callable[[list[Any]], Any]] = {
    "dict_keys": lambda items: dict.fromkeys(items).keys(),
    "dict_values": lambda items: dict(enumerate(items)).values(),
    "dict_items": lambda items: dict(items).items(),
}
_PURE_FUNCTIONS = {f"<function {f.__name__}>": f for f in (abs, all, any, len, max, min, round, sorted, sum)}
_PLAIN: dict[str, type] = {LIST: list, TUPLE: tuple, SET: set, DICT: dict}
_CONSTRUCTORS: dict[str, Any] = {
    "range": range,
    **{
        f"datetime.{name}": getattr(datetime, name)
        for name in ("date", "time", "datetime", "timedelta", "timezone")
    },
}


class Foreign:
    """An object of a class that this process does not have. It has its fields, and equals only itself."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("a function cannot pass between the harness and a candidate")


class Thawer:
    def __init__(self, nodes: list[Any], classes: Mapping[str, Any], reuse: Mapping[int, Any]) -> None:
        """`reuse` gives the objects, by node number, that are to be refilled in place."""
        self._nodes: list[Any] = []
        self._classes = classes
        self._reuse = reuse
        self.objects: dict[int, Any] = {}
        self._unfilled: list[int] = []
        self._unadorned: list[int] = []
        """Those whose attributes are yet to be set."""
        self.is_exact = True
        """No Foreign has had to stand in for anything."""
        for node in nodes:
            if node[0] == ROWS:
                rows = list(map(_PLAIN[node[1]], block_rows(node)))
                self.objects.update(enumerate(rows, len(self._nodes)))
                self._nodes += [None] * len(rows)
            else:
                self._nodes.append(node)

    def thaw(self, frozen: Any) -> Any:
        value = self._value(frozen)
        while self._unfilled or self._unadorned:
            if self._unfilled:
                self._fill(self._unfilled.pop())
            else:
                self._adorn(self._unadorned.pop())
        return value

    def _value(self, frozen: Any, for_hashing: bool = False) -> Any:
        if type(frozen) is not list:
            return frozen
        if len(frozen) > 1:
            return (
                self._opaque(*frozen[1:]) if frozen[0] == "opaque" else ATOM_READERS[frozen[0]](*frozen[1:])
            )
        oid = frozen[0]
        if oid not in self.objects:
            self.objects[oid] = self._create(oid, for_hashing)
            if len(self._nodes[oid]) > 5:
                self._unadorned.append(oid)
        if for_hashing and oid in self._unfilled:
            self._unfilled.remove(oid)
            self._fill(oid, for_hashing)
        return self.objects[oid]

    def _create(self, oid: int, for_hashing: bool) -> Any:
        row = self._nodes[oid]
        if row[0] == row[1] == LIST and oid not in self._reuse and LIST not in self._classes:
            self._unfilled.append(oid)  # Most nodes are plain lists, and need none of what follows.
            return []
        kind, name, items, keys, *setting = row
        if kind == LIST and name in _VIEWS:
            return _VIEWS[name]([self._value(item, name != "dict_values") for item in items])
        if kind == LIST and name == "ndarray" and "numpy" in sys.modules:
            self.is_exact = False  # Its type of number is not kept.
            listed = self._nodes[oid][2]
            rows = [[one] for one in listed["nodes"]] if type(listed) is dict else listed
            return sys.modules["numpy"].array([self._value(one, True) for one in rows])
        cls: Any = self._classes.get(name)
        if not (isinstance(cls, type) and layout_of(cls).kind == kind):
            cls = _STANDARD.get(name) or _PLAIN.get(kind) or self._foreign(name)
            self.is_exact &= cls.__name__ == name
        if kind == TUPLE:
            if keys and cls is tuple:
                cls = _named_tuple(name, keys, rename=True)
            return tuple.__new__(cls, [self._value(item, for_hashing) for item in items])
        if issubclass(cls, frozenset):
            return frozenset.__new__(cls, [self._value(item, True) for item in items])
        self._unfilled.append(oid)
        if oid in self._reuse and layout_of(type(self._reuse[oid])).kind == kind:
            return self._reuse[oid]
        if setting and issubclass(cls, collections.deque):
            queue = cls.__new__(cls)
            collections.deque.__init__(queue, (), self._value(setting[0]))
            return queue
        if setting and issubclass(cls, collections.defaultdict):
            table = cls.__new__(cls)
            table.default_factory = self._value(setting[0])
            return table
        return (
            object.__new__(cls) if kind == OBJECT and not issubclass(cls, BaseException) else cls.__new__(cls)
        )

    def _fill(self, oid: int, for_hashing: bool = False) -> None:
        kind, _, items, keys = self._nodes[oid][:4]
        target = self.objects[oid]
        if type(items) is dict:
            items = [
                self.objects[one] if one in self.objects else self._value([one]) for one in items["nodes"]
            ]
        elif list in map(type, items):
            items = [self._value(item, for_hashing or kind == SET) for item in items]
        if kind == OBJECT:
            for name, item in zip(keys, items, strict=True):
                if not name.startswith("__"):
                    object.__setattr__(target, name, item)
            return
        target.clear()
        if kind == DICT:
            for key, item in zip(keys, items, strict=True):
                target[self._value(key, True)] = item
        else:
            (target.update if kind == SET else target.extend)(items)

    def _adorn(self, oid: int) -> None:
        target, (_, _, items, names) = self.objects[oid], self._nodes[self._nodes[oid][5][0]]
        if layout_of(type(target)).attributes:
            for name, item in zip(names, items, strict=True):
                if not name.startswith("__"):
                    object.__setattr__(target, name, self._value(item))

    def _opaque(self, name: str, text: str) -> Any:
        if name == "builtin" and text in _PURE_FUNCTIONS:
            return _PURE_FUNCTIONS[text]
        if name == "class":
            named = text.removeprefix("<class ").removesuffix(">")
            found = self._classes.get(named) or _STANDARD.get(named) or getattr(builtins, named, None)
            if isinstance(found, type):
                return found
        cls = self._classes.get(name)
        member = text.partition(".")[2]
        if isinstance(cls, enum.EnumType) and member in cls.__members__:
            return cls.__members__[member]
        try:
            return _construct(ast.parse(text, mode="eval").body)
        except (SyntaxError, ValueError, KeyError, TypeError):
            return self._foreign(name)()

    def _foreign(self, name: str) -> type:
        self.is_exact = False
        return type(name, (Foreign,), {})


def _construct(node: ast.expr) -> Any:
    """Read the text of a range, date or time."""
    if isinstance(node, ast.Call):
        keywords = {str(keyword.arg): _construct(keyword.value) for keyword in node.keywords}
        return _CONSTRUCTORS[ast.unparse(node.func)](*map(_construct, node.args), **keywords)
    return datetime.UTC if ast.unparse(node) == "datetime.timezone.utc" else ast.literal_eval(node)
