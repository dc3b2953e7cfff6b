"""Numbers that note what is done with them.

A stand-in computes as its number does, and remembers which of the input's numbers it is a sum of. From that,
each operation can tell what it says of them: that two lie on one axis, that two are the sides of a distance,
that one is added to another of its row. `geometry/usage.py` weighs those facts.
"""

import itertools
import math
import operator
from collections.abc import Callable
from typing import Any

Terms = dict[tuple[int, int], float]
"""For each input number, by slot and row, how many times it is in a sum."""

_MOST_FACTS, _MOST_MEETINGS, _MOST_TERMS = 1500, 2500, 6
_ROUND_TIMES = (0.5, 1, 2)
_NUMBERS = ("int", "float", "Fraction", "Decimal")

facts: dict[tuple[Any, ...], None] = {}
meetings: dict[tuple[int, int], None] = {}
"""Pairs of rows that went into one operation, in the order in which they did."""


def note(*fact: Any) -> None:
    if len(facts) < _MOST_FACTS:
        facts[fact] = None


class _StandIn:
    """Not a subclass of int, or `0.5 * number` would never ask it."""

    __slots__ = ("value",)
    value: Any

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.value)

    def __deepcopy__(self, memo: object) -> Any:
        return self

    def __hash__(self) -> int:
        return hash(self.value)

    def __eq__(self, other: object) -> bool:
        _products(self, other, -1)
        return bool(self.value == _plain(other))

    def __neg__(self) -> Any:
        return self * -1  # type: ignore[operator]

    def __pos__(self) -> Any:
        return self


class Followed(_StandIn):
    __slots__ = ("factors", "kind", "terms")

    def __init__(self, value: Any, terms: Terms, kind: str = "", factors: Any = None) -> None:
        self.value, self.terms = value, terms
        self.kind = kind
        """`input`, `gap` (a difference's size), `distance` (squared or not), `cross`, `cell`, or none."""
        self.factors = factors
        """The two sums that it is the product of, or the scale of a gap."""

    def __getattr__(self, name: str) -> Any:
        is_itself = name == "real" or (name == "numerator" and type(self.value) is int)
        return self if is_itself else getattr(self.value, name)

    def __index__(self) -> int:
        if len(self.terms) == 1 and self.kind != "cell":
            note("index", *slots(self.terms))
        return operator.index(self.value)

    def __abs__(self) -> "Followed":
        gap = bool(self.terms) and not self.kind
        return Followed(abs(self.value), self.terms, "gap" if gap else self.kind, 1 if gap else None)

    def __pow__(self, power: Any) -> Any:
        if power == 2:
            return _product(self, self)
        return _wrapped(self.value ** _plain(power), {}, self.kind if power == 0.5 else "")

    def __round__(self, digits: Any = None) -> "Followed":
        return _like(self, round(self.value, digits))


class FollowedPair(_StandIn):
    """A complex number, whose two parts are followed each by itself."""

    __slots__ = ("imag", "real")

    def __init__(self, real: Any, imag: Any) -> None:
        self.real, self.imag, self.value = real, imag, complex(_plain(real), _plain(imag))

    def conjugate(self) -> "FollowedPair":
        return FollowedPair(self.real, -self.imag)

    def __abs__(self) -> Followed:
        _plane(_parts(self.real)[0], _parts(self.imag)[0])
        return Followed(abs(self.value), {}, "distance")

    def __pow__(self, power: Any) -> Any:
        return self.value ** _plain(power)


def _plain(value: Any) -> Any:
    return value.value if type(value) in (Followed, FollowedPair) else value


def _wrapped(value: Any, terms: Terms, kind: str = "", factors: Any = None) -> Any:
    if type(value).__name__ not in _NUMBERS:
        return value
    return Followed(value, terms if len(terms) <= _MOST_TERMS else {}, kind, factors)


def _like(model: Followed, value: Any) -> Followed:
    return Followed(value, model.terms, model.kind, model.factors)


def _parts(value: Any) -> tuple[Terms, str, Any]:
    return (value.terms, value.kind, value.factors) if type(value) is Followed else ({}, "", None)


def slots(terms: Terms) -> list[int]:
    return sorted({slot for slot, _ in terms})


def _rows(terms: Terms) -> set[int]:
    return {row for _, row in terms}


def is_difference(terms: Terms) -> bool:
    return len(terms) > 1 and min(terms.values()) < 0 < max(terms.values())


# What an operation says


def _used(how: str, *operands: Any) -> None:
    for operand in operands:
        if type(operand) is Followed and operand.kind == "input":
            note(how, next(iter(operand.terms))[0])


def _relate(left: Any, right: Any) -> None:
    """The two are compared, or one is taken from the other."""
    both = _parts(left), _parts(right)
    for (ours, kind, scale), (theirs, other_kind, factors) in (both, both[::-1]):
        if kind == "distance" and other_kind in ("", "input"):
            for slot in slots(factors[0] if factors and factors[0] == factors[1] else theirs):
                note("radius", slot)
        elif kind == "gap" and other_kind in ("", "input"):
            for ((slot, _), times), place in itertools.product(theirs.items(), slots(ours)):
                note("reach", slot, place, round(times / scale, 3))
        if len(ours) == 1 and 1 in ours.values() and "cell" not in (kind, other_kind):
            (own,) = slots(ours)
            others = [slot for (slot, _), times in theirs.items() if times == 1]
            if len(theirs) == 1 and others:
                note("axis", min(own, *others), max(own, *others))
            elif len(theirs) == 2 and len(_rows(theirs)) == 1:
                for slot in others:
                    note("beside", own, slot)  # As a point is held against x + w.


def _meet(ours: Terms, theirs: Terms) -> None:
    """Two rows go into one operation, perhaps each as seen from a third."""
    if ours and theirs and len(meetings) < _MOST_MEETINGS:
        rows, others = _rows(ours), _rows(theirs)
        if len(rows - others) == 1 == len(others - rows):
            meetings[min(rows ^ others), max(rows ^ others)] = None


def _added(ours: Terms, theirs: Terms, sign: int) -> Terms:
    """Notes how two numbers of one row come together in the sum."""
    terms = dict(ours)
    for key, times in theirs.items():
        terms[key] = terms.get(key, 0) + sign * times
    for one, other in itertools.product(ours, theirs):
        first, second = terms[one], terms[other]
        if one[1] == other[1] and one[0] != other[0] and first and second:
            if abs(first) in _ROUND_TIMES and abs(second) in _ROUND_TIMES:
                note("sum", one[0], other[0], abs(first), second if first > 0 else -second)
                note("sum", other[0], one[0], abs(second), first if second > 0 else -first)
            if abs(first + second - 1) < 1e-9 and min(first, second) > 0:
                note("between", one[0], other[0])
            elif 1 in (first, second) and abs(first * second) not in _ROUND_TIMES:
                note("moved", *((one[0], other[0]) if first == 1 else (other[0], one[0])))
    return {key: times for key, times in terms.items() if times}


def _plane(across: Terms, up: Terms, sure: bool = False) -> None:
    """The two sums are the sides of a distance, or of a dot or cross product."""
    firsts, seconds = slots(across), slots(up)
    if firsts != seconds and across and up:
        sure = sure or (is_difference(across) and is_difference(up))
        for first, second in itertools.product(firsts, seconds):
            note("plane" if sure else "vector", first, second)
        for terms, own in ((across, firsts), (up, seconds)):
            if len(terms) == 2 and len(_rows(terms)) == 1:
                note("edge", *own)


def _products(left: Any, right: Any, sign: int) -> tuple[str, Any] | None:
    """If both are products: the kind of their sum or difference, and its factors."""
    (_, kind, ours), (_, other_kind, theirs) = _parts(left), _parts(right)
    if type(ours) is not tuple or type(theirs) is not tuple:
        return None
    (a, b), (c, d) = ours, theirs
    if "cross" in (kind, other_kind):
        if kind == other_kind:  # One alone may as well compare two ratios, but a sum of them is an area.
            _plane(a, b, sure=True)
        return "cross", ours if kind else theirs
    if a == b and c == d:
        if sign < 0:
            return "", None
        _plane(a, c)
        return "distance" if slots(a) != slots(c) else "", None
    # A factor goes with the one of the other product that is of the same rows, and of other slots.
    straight, crossed = (
        sum(2 * (slots(p) != slots(q)) + (_rows(p) == _rows(q)) for p, q in pairs)
        for pairs in (((a, c), (b, d)), ((a, d), (b, c)))
    )
    if crossed > straight:
        c, d = d, c
    is_total = sorted(map(slots, (a, b))) == sorted(map(slots, (c, d)))  # Such as of areas, row by row.
    if slots(a) == slots(b) if sign < 0 else is_total or not any(map(is_difference, (a, b))):
        return "", None
    _plane(a, c)
    _plane(b, d)
    return ("cross", (a, c)) if sign < 0 and _rows(a) != _rows(b) else ("", None)


# The operations


def _sum(left: Any, right: Any, sign: int = 1) -> Any:
    value = _plain(left) + _plain(right) if sign > 0 else _plain(left) - _plain(right)
    (ours, kind, factors), (theirs, other_kind, other_factors) = _parts(left), _parts(right)
    _used("computed", left, right)
    if sign < 0:
        _relate(left, right)
    if sign < 0 and kind == "input" == other_kind:
        note("minus", *slots(ours), *slots(theirs))
    _meet(ours, theirs)
    if kind == "gap" == other_kind and sign > 0:
        _plane(ours, theirs)
    if made := _products(left, right, sign):
        return _wrapped(value, {}, *made)
    # A sum starts from zero, and a limit is often given some slack.
    for slack, other in ((left, right), (right, left)):
        if type(slack) in (int, float) and abs(slack) < 1e-3 and other.kind != "input" and not other.terms:
            return _like(other, value)
    if "gap" in (kind, other_kind) or factors or other_factors:
        return _wrapped(value, {})
    return _wrapped(value, _added(ours, theirs, sign), "cell" if "cell" in (kind, other_kind) else "")


def _product(left: Any, right: Any) -> Any:
    value = _plain(left) * _plain(right)
    (ours, kind, _), (theirs, other_kind, _) = _parts(left), _parts(right)
    _used("computed", left, right)
    _meet(ours, theirs)
    if ours and theirs:
        return _wrapped(value, {}, "", (ours, theirs))
    if kind == "distance" == other_kind:
        return _wrapped(value, {}, "distance")
    model, by = (left, right) if ours or type(right) is not Followed else (right, left)
    return _scaled(value, model, _plain(by))


def _scaled(value: Any, model: Followed, by: Any) -> Any:
    if type(by).__name__ not in _NUMBERS or not 1e-9 < abs(by) < 1e9:
        return _wrapped(value, {})
    by = float(by)
    if model.kind == "gap":
        return _wrapped(value, model.terms, "gap", model.factors * by)
    terms = {key: times * by for key, times in model.terms.items()}
    if list(terms.values()) == [0.5, 0.5] and len(slots(terms)) == 2:
        note("between", *slots(terms))
    kept = model.kind in ("distance", "cross", "cell") or by == 1
    return _wrapped(value, terms, model.kind if kept else "", model.factors)


def _divided(left: Any, right: Any) -> None:
    """One side of a position is never divided by the other in whole numbers."""
    (ours, kind, _), (theirs, other_kind, _) = _parts(left), _parts(right)
    if kind == "input" == other_kind and _rows(ours) == _rows(theirs):
        note("divided", *slots(ours), *slots(theirs))


def _quotient(divide: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    value, terms = divide(_plain(left), _plain(right)), _parts(left)[0]
    _used("computed", left, right)
    if type(left) is Followed and type(right) in (int, float) and (divide is operator.truediv or right == 2):
        return _scaled(value, left, 1 / right)
    if divide is not operator.floordiv:
        return _wrapped(value, {})
    _divided(left, right)
    for slot in slots(terms):
        note("binned", slot)
    return _wrapped(value, terms, "cell")


def _other(compute: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    _used("computed", left, right)
    _divided(left, right)
    return _wrapped(compute(_plain(left), _plain(right)), {})


def _ordering(compare: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    (ours, kind, _), (theirs, other_kind, _) = _parts(left), _parts(right)
    _relate(left, right)
    _products(left, right, -1)
    is_offset = len(ours) + len(theirs) == 3 and (is_difference(ours) or is_difference(theirs))
    if is_offset and "gap" not in (kind, other_kind):
        _added(ours, theirs, -1)  # `p - x < w` says what `p < x + w` does.
    if slots(ours) != slots(theirs):
        _used("compared", left, right)
    return compare(_plain(left), _plain(right))


def _of_pairs(name: str, left: Any, right: Any) -> Any:
    if name in ("mul", "truediv") and type(_plain(right)) is not complex:
        return FollowedPair(*(getattr(operator, name)(part, right) for part in (left.real, left.imag)))
    a, b, c, d = left.real, left.imag, right.real, right.imag
    if name in ("add", "sub"):
        return FollowedPair(getattr(operator, name)(a, c), getattr(operator, name)(b, d))
    if name == "mul":
        return FollowedPair(a * c - b * d, a * d + b * c)
    size = c * c + d * d
    return FollowedPair((a * c + b * d) / size, (b * c - a * d) / size)


def _define() -> None:
    def both_ways(name: str, work: Callable[..., Any], *before: Any) -> None:
        def apply(left: Any, right: Any) -> Any:
            is_complex = complex in (type(_plain(left)), type(_plain(right)))
            return _of_pairs(name, left, right) if is_complex else work(*before, left, right)

        setattr(_StandIn, f"__{name}__", apply)
        setattr(_StandIn, f"__r{name}__", lambda self, other: apply(other, self))

    both_ways("add", _sum)
    both_ways("sub", lambda left, right: _sum(left, right, -1))
    both_ways("mul", _product)
    both_ways("divmod", _other, divmod)
    for name in ("truediv", "floordiv"):
        both_ways(name, _quotient, getattr(operator, name))
    for name in ("mod", "lshift", "rshift", "and", "or", "xor"):
        both_ways(name, _other, getattr(operator, f"__{name}__"))
    setattr(_StandIn, "__rpow__", lambda self, base: base**self.value)  # noqa: B010
    for name in ("lt", "le", "gt", "ge"):
        compare = getattr(operator, name)
        setattr(Followed, f"__{name}__", lambda self, other, by=compare: _ordering(by, self, other))
    for whole in (math.floor, math.ceil, math.trunc):
        setattr(Followed, f"__{whole.__name__}__", lambda self, by=whole: _like(self, by(self.value)))
    for convert in (int, float, complex, bool, str, repr, format, operator.invert):
        name = f"__{convert.__name__}__"
        setattr(_StandIn, name, lambda self, *more, by=convert: by(self.value, *more))


_define()


def functions() -> dict[Any, Any]:
    """Stand-ins for the functions that are written in C, and so would forget where a number came from."""
    hypot, sqrt, atan2, gcd = math.hypot, math.sqrt, math.atan2, math.gcd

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
            if type(value) is not complex:
                return _like(given[0], value) if len(given) == 1 and type(given[0]) is Followed else value
            if len(given) != 2:
                return given[0] if given and type(given[0]) is FollowedPair else value
            _plane(_parts(given[0])[0], _parts(given[1])[0], sure=True)
            return FollowedPair(*given)

    return {
        hypot: length,
        math.dist: lambda p, q: length(*map(operator.sub, p, q)),
        sqrt: lambda one: _wrapped(sqrt(one), {}, "distance" if _parts(one)[1] == "distance" else ""),
        atan2: angle,
        gcd: lambda *numbers: gcd(*map(_plain, numbers)),  # It would pass for a subscript.
        float: Converting("float", (float,), {}),
        int: Converting("int", (int,), {}),
        complex: Converting("complex", (complex,), {}),
    }
