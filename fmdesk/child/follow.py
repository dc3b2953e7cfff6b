"""Follows the input's numbers through calls of `solve`, and notes what the program does with them.

Each number is replaced by a stand-in that computes as it does, and remembers which input numbers it is a sum
of. Nothing here decides a verdict or gives a value to draw: the notes are only evidence of what each number
means, which `geometry/usage.py` weighs. A call that fails with stand-ins still leaves its notes so far.
"""

import contextlib
import itertools
import math
import operator
import sys
import types
from collections.abc import Callable
from typing import Any

from .layout import ATOM, DICT, OBJECT, layout_of
from .observers import Watcher

MARK = "\0number"
"""An input number arrives as `(MARK, number, slot, row)`. Its slot is its place in all rows of its kind."""

_MOST_LINES, _MOST_FACTS, _MOST_MEETINGS, _MOST_TERMS = 2500, 1500, 2500, 6

Terms = dict[tuple[int, int], float]
"""For each input number, by slot and row, how many times it is in a sum."""

_facts: dict[tuple[Any, ...], None] = {}
_meetings: set[tuple[int, int]] = set()


def _note(*fact: Any) -> None:
    if len(_facts) < _MOST_FACTS:
        _facts[fact] = None


class Followed:
    """Not a subclass of int, or `0.5 * number` would never ask it."""

    __slots__ = ("factors", "kind", "terms", "value")

    def __init__(self, value: Any, terms: Terms, kind: str = "", factors: Any = None) -> None:
        self.value, self.terms = value, terms
        self.kind = kind
        """`input`, `gap` for the size of a difference, `distance` (squared or not), `cell`, or nothing."""
        self.factors = factors
        """The two sums that it is the product of, or the scale of a gap."""

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.value)

    def __getattr__(self, name: str) -> Any:
        whole = name == "numerator" and type(self.value) is int
        return (
            self
            if whole or (name == "real" and type(self.value) is not complex)
            else getattr(self.value, name)
        )

    def __deepcopy__(self, memo: object) -> "Followed":
        return self

    def __hash__(self) -> int:
        return hash(self.value)

    def __eq__(self, other: object) -> bool:
        return bool(self.value == _plain(other))

    def __index__(self) -> int:
        if len(self.terms) == 1 and self.kind != "cell":
            _note("index", *_slots(self.terms))
        return operator.index(self.value)

    def __neg__(self) -> Any:
        return _product(self, -1)

    def __pos__(self) -> Any:
        return self

    def __abs__(self) -> "Followed":
        if type(self.value) is complex:
            for slot in _slots(self.terms) if _is_difference(self.terms) else ():
                _note("plane", slot, slot + 1)  # Its two parts have a slot each.
            return Followed(abs(self.value), {}, "distance")
        gap = bool(self.terms) and not self.kind
        return Followed(abs(self.value), self.terms, "gap" if gap else self.kind, 1 if gap else None)

    def __pow__(self, power: Any) -> Any:
        if power == 2:
            return _product(self, self)
        return _wrapped(self.value ** _plain(power), {}, self.kind if power == 0.5 else "")

    def __round__(self, digits: Any = None) -> "Followed":
        return _like(self, round(self.value, digits))


def _plain(value: Any) -> Any:
    return value.value if type(value) is Followed else value


def _wrapped(value: Any, terms: Terms, kind: str = "", factors: Any = None) -> Any:
    if type(value).__name__ not in ("int", "float", "complex", "Fraction", "Decimal"):
        return value
    return Followed(value, terms if len(terms) <= _MOST_TERMS else {}, kind, factors)


def _like(model: Followed, value: Any) -> Followed:
    return Followed(value, model.terms, model.kind, model.factors)


def _parts(value: Any) -> tuple[Terms, str, Any]:
    return (value.terms, value.kind, value.factors) if type(value) is Followed else ({}, "", None)


def _slots(terms: Terms) -> tuple[int, ...]:
    return tuple(sorted({slot for slot, _ in terms}))


def _is_difference(terms: Terms) -> bool:
    return len(terms) > 1 and min(terms.values()) < 0 < max(terms.values())


def _used(how: str, *operands: Any) -> None:
    for operand in operands:
        if type(operand) is Followed and operand.kind == "input":
            _note(how, *_slots(operand.terms))


def _relate(left: Any, right: Any) -> None:
    """The two are compared, or one is taken from the other."""
    for one, other in ((left, right), (right, left)):
        (_, kind, scale), (terms, other_kind, factors) = _parts(one), _parts(other)
        if kind == "distance" and other_kind in ("", "input"):
            for slot in _slots(factors[0] if factors and factors[0] == factors[1] else terms):
                _note("radius", slot)
        elif kind == "gap" and other_kind in ("", "input"):
            for ((slot, _), times), place in itertools.product(terms.items(), _slots(_parts(one)[0])):
                _note("reach", slot, place, round(times / scale, 3))
    (ours, kind, _), (theirs, other_kind, _) = _parts(left), _parts(right)
    if list(ours.values()) == [1] == list(theirs.values()) and "cell" not in (kind, other_kind):
        _note("axis", *sorted([*_slots(ours), *_slots(theirs)]))
    for one, other in ((ours, theirs), (theirs, ours)):
        if list(one.values()) == [1] and len(other) == 2 and len({row for _, row in other}) == 1:
            for slot, _ in [key for key, times in other.items() if times == 1]:
                _note("beside", *_slots(one), slot)  # As a point is held against x + w.


def _meet(ours: Terms, theirs: Terms) -> None:
    """Two rows go into one operation, perhaps each as seen from a third."""
    rows, others = ({row for _, row in terms} for terms in (ours, theirs))
    if len(rows - others) == 1 == len(others - rows) and len(_meetings) < _MOST_MEETINGS:
        _meetings.add((min(rows ^ others), max(rows ^ others)))


def _plane(across: Terms, up: Terms, sure: bool = False) -> None:
    """The two sums are the sides of a distance, or of a dot or cross product."""
    if _slots(across) != _slots(up) and across and up:
        sure = sure or (_is_difference(across) and _is_difference(up))
        for first, second in itertools.product(_slots(across), _slots(up)):
            _note("plane" if sure else "vector", first, second)
        for terms in (across, up):
            if len(terms) == 2 and len({row for _, row in terms}) == 1:
                _note("edge", *_slots(terms))


def _sum(left: Any, right: Any, sign: int = 1) -> Any:
    value = _plain(left) + _plain(right) if sign > 0 else _plain(left) - _plain(right)
    (ours, kind, factors), (theirs, other_kind, other_factors) = _parts(left), _parts(right)
    _used("computed", left, right)
    if sign < 0:
        _relate(left, right)
    if sign < 0 and kind == "input" == other_kind:
        _note("minus", *_slots(ours), *_slots(theirs))
    _meet(ours, theirs)
    if kind == "gap" == other_kind:
        _plane(ours, theirs) if sign > 0 else None
        return _wrapped(value, {})
    if "gap" in (kind, other_kind):
        return _wrapped(value, {})
    if type(factors) is tuple and type(other_factors) is tuple:
        (a, b), (c, d) = factors, other_factors
        if sign > 0 and _slots(a) != _slots(c):
            if {_slots(a), _slots(b)} != {_slots(c), _slots(d)} and (a == b or _is_difference(a)):
                _plane(a, c)
                _plane(b, d)
            return _wrapped(value, {}, "distance" if a == b and c == d else "")
        if sign < 0 and _slots(a) != _slots(b):
            crossed = set(_slots(a)) & set(_slots(d)) or set(_slots(b)) & set(_slots(c))
            _plane(a, c if crossed else d)
            _plane(b, d if crossed else c)
        return _wrapped(value, {})
    if not (ours or theirs) and not (_plain(left) and _plain(right)):  # As `sum` starts from zero.
        return _wrapped(value, {}, kind or other_kind, factors or other_factors)
    terms = dict(ours)
    for (slot, row), times in theirs.items():
        terms[slot, row] = terms.get((slot, row), 0) + sign * times
    for (slot, row), (other, other_row) in itertools.product(ours, theirs):
        pair = terms[slot, row], terms[other, other_row]
        if row == other_row and slot != other and all(pair):
            for slots, (first, second) in (((slot, other), pair), ((other, slot), pair[::-1])):
                _note("sum", *slots, round(abs(first), 3), round(second if first > 0 else -second, 3))
    kept = "cell" if "cell" in (kind, other_kind) else ""
    return _wrapped(value, {key: times for key, times in terms.items() if times}, kept)


def _product(left: Any, right: Any) -> Any:
    value = _plain(left) * _plain(right)
    _used("computed", left, right)
    if type(left) is Followed and type(right) is Followed:
        _meet(left.terms, right.terms)
        if left.kind == "distance" == right.kind:
            return _wrapped(value, {}, "distance")
        return _wrapped(value, {}, "", (left.terms, right.terms) if left.terms and right.terms else None)
    followed, by = (left, right) if type(left) is Followed else (right, left)
    return _scaled(value, followed, by)


def _scaled(value: Any, model: Followed, by: Any) -> Any:
    if type(by) not in (int, float) or not 1e-9 < abs(by) < 1e9:
        return _wrapped(value, {})
    if model.kind == "gap":
        return _wrapped(value, model.terms, "gap", model.factors * by)
    terms = {key: times * by for key, times in model.terms.items()}
    if list(terms.values()) == [0.5, 0.5] and len(_slots(terms)) == 2:
        for slots in itertools.permutations(_slots(terms)):
            _note("sum", *slots, 0.5, 0.5)
    return _wrapped(value, terms, model.kind if by == 1 or model.kind == "distance" else "", model.factors)


def _quotient(divide: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    value = divide(_plain(left), _plain(right))
    _used("computed", left, right)
    if type(left) is Followed and type(right) in (int, float) and (divide is operator.truediv or right == 2):
        return _scaled(value, left, 1 / right)
    return _wrapped(value, _parts(left)[0], "cell") if divide is operator.floordiv else _wrapped(value, {})


def _other(compute: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    _used("computed", left, right)
    value = compute(_plain(left), _plain(right))
    return _wrapped(value, {}) if type(value) is not tuple else value


def _ordering(compare: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    _relate(left, right)
    if _slots(_parts(left)[0]) != _slots(_parts(right)[0]):
        _used("compared", left, right)
    return compare(_plain(left), _plain(right))


def _define() -> None:
    def both_ways(name: str, work: Callable[..., Any], *before: Any) -> None:
        setattr(Followed, f"__{name}__", lambda self, other: work(*before, self, other))
        setattr(Followed, f"__r{name}__", lambda self, other: work(*before, other, self))

    both_ways("add", _sum)
    both_ways("sub", lambda left, right: _sum(left, right, -1))
    both_ways("mul", _product)
    both_ways("divmod", _other, divmod)
    for name in ("truediv", "floordiv"):
        both_ways(name, _quotient, getattr(operator, name))
    for name in ("mod", "lshift", "rshift", "and", "or", "xor"):
        both_ways(name, _other, getattr(operator, f"__{name}__"))
    setattr(Followed, "__rpow__", lambda self, base: base**self.value)  # noqa: B010
    for name in ("lt", "le", "gt", "ge"):
        compare = getattr(operator, name)
        setattr(Followed, f"__{name}__", lambda self, other, by=compare: _ordering(by, self, other))
    for whole in (math.floor, math.ceil, math.trunc):
        setattr(Followed, f"__{whole.__name__}__", lambda self, by=whole: _like(self, by(self.value)))
    for convert in (int, float, complex, bool, str, repr, format, operator.invert):
        name = f"__{convert.__name__}__"
        setattr(Followed, name, lambda self, *more, by=convert: by(self.value, *more))


_define()


def _stand_ins() -> dict[Any, Any]:
    """For the functions that are written in C, and so would forget where a number came from."""
    hypot, sqrt, atan2 = math.hypot, math.sqrt, math.atan2

    def length(*sides: Any) -> Any:
        if len(sides) > 1:
            _plane(_parts(sides[0])[0], _parts(sides[1])[0], sure=True)
        return Followed(hypot(*sides), {}, "distance")

    def angle(up: Any, across: Any) -> float:
        _plane(_parts(across)[0], _parts(up)[0])
        return atan2(up, across)

    class Converting(type):
        def __instancecheck__(cls, value: Any) -> bool:
            return isinstance(value, cls.__mro__[1])

        def __call__(cls, *given: Any, **named: Any) -> Any:
            value = cls.__mro__[1](*map(_plain, given), **named)
            if type(value) is complex:
                if len(given) == 2:
                    _plane(_parts(given[0])[0], _parts(given[1])[0], sure=True)
                return value
            return _like(given[0], value) if len(given) == 1 and type(given[0]) is Followed else value

    return {
        hypot: length,
        math.dist: lambda p, q: length(*map(operator.sub, p, q)),
        sqrt: lambda one: _wrapped(sqrt(one), {}, "distance" if _parts(one)[1] == "distance" else ""),
        atan2: angle,
        float: Converting("float", (float,), {}),
        int: Converting("int", (int,), {}),
        complex: Converting("complex", (complex,), {}),
    }


class _Spent(BaseException):
    """The call has run for long enough."""


class _Follower:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._holders: dict[int, tuple[Any, int, int]] = {}
        """For each container of the input, a slot that is inside it, and how far inside."""
        self._visits: dict[tuple[types.CodeType, int], int] = {}
        self._lines = 0

    def call(self, function: Callable[..., Any], marked: Any) -> None:
        (args, kwargs), self._lines = self._convert(marked, 0), 0
        self._visits.clear()
        with contextlib.suppress(BaseException):
            sys.settrace(self._trace)
            try:
                result = function(*args, **kwargs)
            finally:
                sys.settrace(None)
            self._report(result, ())

    def _convert(self, value: Any, depth: int) -> Any:
        if type(value) is tuple and len(value) == 4 and type(value[0]) is str and value[0] == MARK:
            return Followed(value[1], {value[2:]: 1}, "input")
        layout = layout_of(type(value))
        if layout.kind is ATOM or depth > 12:
            return value
        before, keys = layout.read(value)
        items = [self._convert(item, depth + 1) for item in before]
        if layout.kind is OBJECT:
            for key, item in zip(keys, items, strict=True):
                object.__setattr__(value, key, item)
        elif layout.kind is DICT:
            dict.update(value, zip(keys, items, strict=True))
        else:
            value = tuple.__new__(type(value), items) if isinstance(value, tuple) else type(value)(items)
        for item in items:
            if type(item) is Followed or id(item) in self._holders:
                _, slot, below = self._holders.get(id(item)) or (None, _slots(item.terms)[0], 0)
                self._holders[id(value)] = value, slot, below + 1
                break
        return value

    def _trace(self, frame: types.FrameType, event: str, argument: Any) -> Any:
        if frame.f_globals is not self._namespace:
            return None
        self._lines += 1
        if self._lines > _MOST_LINES:
            raise _Spent
        place = frame.f_code, frame.f_lineno
        visits = self._visits[place] = self._visits.get(place, 0) + 1
        if visits <= 3 or (event == "return" and visits <= 12):
            for name, value in frame.f_locals.items():
                if type(value) is Followed:
                    if value.kind == "input":
                        _note("name", *_slots(value.terms), name)
                elif id(value) in self._holders:
                    _note("holder", *self._holders[id(value)][1:], name)
        return self._trace

    def _report(self, value: Any, path: tuple[Any, ...]) -> None:
        """Where the result's numbers come from."""
        if type(value) is Followed:
            total = round(sum(value.terms.values()), 3)
            how = value.kind or ("difference" if _is_difference(value.terms) and not total else "sum")
            for slot in _slots(value.terms) if how != "sum" or total > 0.9 else ():
                _note("result", slot, how, *path)
            _note("result", -1, "computed", *path)
        elif type(value) is int:
            _note("result", -1, "plain", *path)
        elif len(path) < 5 and (layout := layout_of(type(value))).kind is not ATOM:
            items, keys = layout.read(value)
            for key, item in zip(keys or range(len(items)), items[:6], strict=False):
                self._report(item, (*path, key if type(key) in (int, str) else 0))


class Following(Watcher):
    """Its one argument is a list of calls, each `[args, kwargs]`. The process is spoilt for more."""

    def watch_call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        stand_ins = _stand_ins()
        for names in (self.namespace, vars(math)):
            for name, value in list(names.items()):
                if type(value) is types.BuiltinFunctionType and value in stand_ins:
                    names[name] = stand_ins[value]
        for kind in (int, float, complex):
            self.namespace.setdefault(kind.__name__, stand_ins[kind])
        follower = _Follower(self.namespace)
        for call in args[0]:
            follower.call(function, call)
        self.channel.send("usage", facts=list(_facts), meetings=list(_meetings))
