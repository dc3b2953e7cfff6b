"""Builds expressions bottom-up, cheapest first, and keeps one of each that behave alike.

A term is an expression's text, with its value in each of some recorded scopes. A new term's values come from
those of its parts, so nothing is compiled. One whose values have been seen before is dropped, and with it
everything that could have been built from it. That is what keeps the search small.
"""

import ast
import contextlib
import decimal
import itertools
import marshal
import math
import numbers
import operator as op
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

NUMBER, TRUTH, TEXT, ROW, SET, MAP, OTHER = "number", "truth", "text", "row", "set", "map", "other"
PAIR = "pair"
"""A new tuple, such as a key to sort by."""
_ANY, _OR, _AND, _NOT, _COMPARE, _BITS, _SUM, _PRODUCT, _UNARY, ATOM = range(10)
"""How tightly an expression binds."""
_BINDINGS: dict[type, int] = {
    ast.Lambda: _ANY, ast.IfExp: _ANY, ast.Or: _OR, ast.And: _AND, ast.Not: _NOT, ast.Compare: _COMPARE,
    ast.Add: _SUM, ast.Sub: _SUM, ast.Mult: _PRODUCT, ast.Div: _PRODUCT, ast.FloorDiv: _PRODUCT,
    ast.Mod: _PRODUCT, ast.Pow: _PRODUCT,
}  # fmt: skip
_LARGEST, _LONGEST = 1e30, 10_000


class Term(NamedTuple):
    text: str
    binding: int
    values: Sequence[Any]


class Rule(NamedTuple):
    cost: int
    form: str
    binding: int
    apply: Callable[..., Any]
    parts: tuple[tuple[str, int], ...]
    """The kind of each, and how tightly it must bind to stand there without brackets."""
    needs: str = ""
    """It is used only for a program that has this: `bits` or `math`."""
    commutes: bool = False


def _infix(
    cost: int, sign: str, binding: int, apply: Any, left: str, right: str = "", needs: str = ""
) -> Rule:
    # Comparisons chain, and the operators on bits are easier to read in brackets.
    least = _UNARY if binding == _BITS else binding + (binding == _COMPARE)
    parts = ((left, least), (right or left, max(least, binding + 1)))
    commutes = (
        not right and left in (NUMBER, TRUTH) and sign in ("+", "*", "==", "!=", "&", "|", "^", "and", "or")
    )
    return Rule(cost, f"{{0}} {sign} {{1}}", binding, apply, parts, needs, commutes)


def _call(cost: int, form: str, apply: Any, *kinds: str, binding: int = ATOM, needs: str = "") -> Rule:
    """A part that is an argument needs no brackets. Any other must be an atom."""
    free = [
        any(f"{a}{{{at}}}{b}" in form for a in ("(", ", ", "[", ":") for b in "),]:")
        for at in range(len(kinds))
    ]
    parts = tuple(
        (kind, _ANY if free[at] and form.count(f"{{{at}}}") == 1 else ATOM) for at, kind in enumerate(kinds)
    )
    return Rule(
        cost,
        form,
        binding,
        apply,
        parts,
        needs,
        apply in (min, max, math.hypot, math.gcd, math.lcm) and len(kinds) == 2,
    )


def _choice(kind: str) -> Rule:
    parts = ((kind, _OR), (TRUTH, _OR), (kind, _ANY))
    return Rule(1, "{0} if {1} else {2}", _ANY, lambda a, test, b: a if test else b, parts)


def _slices(kind: str) -> list[Rule]:
    return [
        _infix(1, "+", _SUM, op.add, kind),
        _call(2, "{0}[::-1]", lambda a: a[::-1], kind),
        _call(1, "{0}[{1}:]", lambda a, b: a[b:], kind, NUMBER),
        _call(1, "{0}[:{1}]", lambda a, b: a[:b], kind, NUMBER),
        _choice(kind),
    ]


def _small(number: Any) -> Any:
    if not 0 <= number <= 256:
        raise OverflowError
    return number


def _is_in(item: Any, container: Any) -> bool:
    return item in container


def _is_out(item: Any, container: Any) -> bool:
    return item not in container


def _methods(cost: int, names: str) -> list[Rule]:
    return [_call(cost, f"{{0}}.{name}()", op.methodcaller(name), TEXT) for name in names.split()]


_CONTAINERS, _ITEMS = (ROW, TEXT, SET, MAP), (NUMBER, TEXT, ROW, OTHER)
_N = NUMBER
RULES: dict[str, list[Rule]] = {
    NUMBER: [
        _infix(1, "+", _SUM, op.add, _N),
        _infix(1, "-", _SUM, op.sub, _N),
        _call(1, "max({0}, {1})", max, _N, _N),
        _call(1, "min({0}, {1})", min, _N, _N),
        _infix(1, "*", _PRODUCT, op.mul, _N),
        _infix(2, "%", _PRODUCT, op.mod, _N),
        _infix(2, "//", _PRODUCT, op.floordiv, _N),
        _infix(2, "/", _PRODUCT, op.truediv, _N),
        _call(2, "abs({0})", abs, _N),
        _call(2, "-{0}", op.neg, _N, binding=_UNARY),
        _call(3, "int({0})", int, _N),
        _call(3, "round({0})", round, _N),
        _call(3, "math.floor({0})", math.floor, _N, needs="math"),
        _call(3, "math.ceil({0})", math.ceil, _N, needs="math"),
        _call(3, "math.sqrt({0})", math.sqrt, _N, needs="math"),
        _call(4, "math.isqrt({0})", math.isqrt, _N, needs="math"),
        _call(2, "math.hypot({0}, {1})", math.hypot, _N, _N, needs="math"),
        _call(2, "math.gcd({0}, {1})", math.gcd, _N, _N, needs="math"),
        _call(3, "math.lcm({0}, {1})", math.lcm, _N, _N, needs="math"),
        _call(3, "math.copysign({0}, {1})", math.copysign, _N, _N, needs="math"),
        _call(3, "{0} ** 2", lambda a: a**2, _N, binding=_UNARY),
        _call(3, "-(-{0} // {1})", lambda a, b: -(-a // b), _N, _N, binding=_UNARY),
        _infix(1, "&", _BITS, op.and_, _N, needs="bits"),
        _infix(1, "|", _BITS, op.or_, _N, needs="bits"),
        _infix(2, "^", _BITS, op.xor, _N, needs="bits"),
        _infix(2, "<<", _BITS, lambda a, b: a << _small(b), _N, needs="bits"),
        _infix(2, ">>", _BITS, op.rshift, _N, needs="bits"),
        _call(2, "~{0}", op.invert, _N, binding=_UNARY, needs="bits"),
        _infix(1, "+", _SUM, op.add, _N, TRUTH),
        _infix(1, "-", _SUM, op.sub, _N, TRUTH),
        _choice(_N),
    ],
    TRUTH: [
        *(_infix(1, "<", _COMPARE, op.lt, kind) for kind in (_N, ROW)),
        *(_infix(1, "<=", _COMPARE, op.le, kind) for kind in (_N, ROW)),
        *(_infix(1, "==", _COMPARE, op.eq, kind) for kind in _ITEMS),
        *(_infix(1, "!=", _COMPARE, op.ne, kind) for kind in _ITEMS),
        _infix(1, "==", _COMPARE, op.eq, OTHER, TEXT),
        _infix(1, "!=", _COMPARE, op.ne, OTHER, TEXT),
        _infix(2, "==", _COMPARE, op.eq, OTHER, _N),
        _infix(2, "!=", _COMPARE, op.ne, OTHER, _N),
        _infix(3, "<", _COMPARE, op.lt, TEXT),
        *(_call(1, "not {0}", op.not_, kind, binding=_NOT) for kind in (TRUTH, _N, OTHER, *_CONTAINERS)),
        _call(1, "{0} is None", lambda a: a is None, OTHER, binding=_COMPARE),
        _call(1, "{0} is not None", lambda a: a is not None, OTHER, binding=_COMPARE),
        *(_infix(1, "in", _COMPARE, _is_in, item, kind) for item in _ITEMS for kind in _CONTAINERS),
        *(_infix(1, "not in", _COMPARE, _is_out, item, kind) for item in _ITEMS for kind in _CONTAINERS),
        _infix(1, "and", _AND, op.and_, TRUTH),
        _infix(1, "or", _OR, op.or_, TRUTH),
        _infix(2, "!=", _COMPARE, op.ne, TRUTH),
        _infix(2, "==", _COMPARE, op.eq, TRUTH),
        _call(3, "{0}.startswith({1})", lambda a, b: a.startswith(b), TEXT, TEXT),
        _call(3, "{0}.endswith({1})", lambda a, b: a.endswith(b), TEXT, TEXT),
        *_methods(3, "isdigit isalpha isalnum isspace isupper"),
        _infix(2, "<=", _COMPARE, op.le, SET),
    ],
    TEXT: [
        *_slices(TEXT),
        *_methods(2, "strip lstrip rstrip lower upper"),
        _call(2, "{0}.rstrip({1})", lambda a, b: a.rstrip(b), TEXT, TEXT),
        _call(2, "{0}.lstrip({1})", lambda a, b: a.lstrip(b), TEXT, TEXT),
        _call(2, "{0}.replace({1}, {2})", lambda a, b, c: a.replace(b, c), TEXT, TEXT, TEXT),
        _call(3, "{0}.zfill({1})", lambda a, b: a.zfill(_small(b)), TEXT, _N),
        _call(3, "str({0})", str, _N),
    ],
    ROW: [
        *_slices(ROW),
        *(_call(2, "sorted({0})", sorted, kind) for kind in (ROW, SET, MAP)),
        _call(3, "sorted({0}, reverse=True)", lambda a: sorted(a, reverse=True), ROW),
        _call(3, "sorted(set({0}))", lambda a: sorted(set(a)), ROW),
        _call(3, "list(dict.fromkeys({0}))", lambda a: list(dict.fromkeys(a)), ROW),
        _call(2, "tuple({0})", tuple, ROW),
        _call(2, "list({0})", list, ROW),
        *(_call(1, "[{0}]", lambda a: [a], kind) for kind in _ITEMS),
        _call(2, "range({0})", lambda a: range(_small(a)), _N),
        _call(2, "({0}, {1})", lambda a, b: (a, b), _N, _N),
        _call(2, "[{0}, {1}]", lambda a, b: [a, b], _N, _N),
    ],
    SET: [
        _call(2, "set({0})", set, ROW),
        _infix(1, "|", _BITS, op.or_, SET),
        _infix(1, "&", _BITS, op.and_, SET),
        _infix(1, "-", _SUM, op.sub, SET),
        *(_call(2, "{{{0}}}", lambda a: {a}, kind) for kind in _ITEMS),
    ],
    PAIR: [
        _call(1, "({0}, {1})", lambda a, b: (a, b), first, second)
        for first, second in itertools.product((_N, TRUTH, TEXT, ROW), repeat=2)
    ],
}  # fmt: skip


def binding_of(node: ast.expr) -> int:
    if isinstance(node, ast.BoolOp | ast.BinOp | ast.UnaryOp):
        return _BINDINGS.get(type(node.op), _BITS if isinstance(node, ast.BinOp) else _UNARY)
    return _BINDINGS.get(type(node), ATOM)


def kind_of(values: Iterable[Any]) -> str:
    classes = set(map(type, values))
    kinds: list[tuple[str, Any]] = [
        (TRUTH, bool),
        (NUMBER, numbers.Real | decimal.Decimal),
        (TEXT, str | bytes),
        (ROW, Sequence),
        (SET, set | frozenset),
        (MAP, dict),
    ]
    return next((kind for kind, base in kinds if all(issubclass(one, base) for one in classes)), OTHER)


class Terms:
    def __init__(
        self,
        leaves: Iterable[tuple[int, str, int]],
        evaluate: Callable[[str], list[Any]],
        has: Collection[str],
    ) -> None:
        """`leaves` are the expressions to start from, with their costs and bindings.

        `evaluate` gives one's values, and may raise. `has` says which of the rules' needs are met.
        """
        self._evaluate, self._has = evaluate, {"", *has}
        self._indexes: list[Term] = []
        """The variables that may serve as an index or a key."""
        self._waiting: dict[int, list[tuple[str, int]]] = {}
        for cost, text, binding in leaves:
            self._waiting.setdefault(cost, []).append((text, binding))
            if text.isidentifier():
                with contextlib.suppress(Exception):
                    values = evaluate(text)
                    is_key = kind_of(values) in (NUMBER, TEXT) or type(values[0]) is tuple
                    self._indexes += [Term(text, ATOM, values)] * is_key
        self._leaves: dict[tuple[str, int], list[Term]] = {}
        self._levels: dict[tuple[str, int], list[Term]] = {}
        self._seen: set[object] = set()

    def of(self, kind: str, cost: int) -> Iterator[Term]:
        """Those of exactly this cost. Ask for the cheaper ones first."""
        if (kind, cost) in self._levels:
            yield from self._levels[kind, cost]
            return
        self._read_leaves(cost)
        level = []
        for term in itertools.chain(self._leaves.get((kind, cost), ()), self._compounds(kind, cost)):
            if self._is_new(kind, term.values):
                level.append(term)
                yield term
        self._levels[kind, cost] = level

    def _level(self, kind: str, cost: int) -> list[Term]:
        if (kind, cost) not in self._levels:
            for cheaper in range(1, cost + 1):
                if (kind, cheaper) not in self._levels:
                    list(self.of(kind, cheaper))
        return self._levels[kind, cost]

    def _compounds(self, kind: str, cost: int) -> Iterator[Term]:
        for rule in RULES.get(kind, ()):
            for costs in _shares(cost - rule.cost, len(rule.parts)) if rule.needs in self._has else ():
                if rule.commutes and costs[0] > costs[1]:
                    continue
                levels = []
                # The cheapest part is looked at first: if there is none, the others need not be built.
                for at in sorted(range(len(costs)), key=costs.__getitem__):
                    if not self._level(rule.parts[at][0], costs[at]):
                        break
                else:
                    levels = [
                        self._level(part, share) for (part, _), share in zip(rule.parts, costs, strict=True)
                    ]
                yield from self._applied(rule, itertools.product(*levels)) if levels else ()

    def _applied(self, rule: Rule, choices: Iterable[tuple[Term, ...]]) -> Iterator[Term]:
        for parts in choices:
            try:
                values = tuple(map(rule.apply, *[part.values for part in parts]))
            except (TypeError, ValueError, ArithmeticError, LookupError, AttributeError):
                continue
            if _fingerprint(values) not in self._seen:
                texts = (
                    part.text if part.binding >= least else f"({part.text})"
                    for part, (_, least) in zip(parts, rule.parts, strict=True)
                )
                yield Term(rule.form.format(*texts), rule.binding, values)

    def _is_new(self, kind: str, values: Sequence[Any]) -> bool:
        fingerprint = _fingerprint(values)
        if fingerprint in self._seen:
            return False
        self._seen.add(fingerprint)
        if kind == NUMBER:
            return all(abs(value) < _LARGEST or value in (math.inf, -math.inf) for value in values[:4])
        return kind not in (TEXT, ROW) or len(values[0]) < _LONGEST

    def _read_leaves(self, most: int) -> None:
        for cost in range(most + 1):
            for text, binding in self._waiting.pop(cost, ()):
                try:
                    values = tuple(self._evaluate(text))
                except Exception:
                    continue
                term, kind = Term(text, binding, values), kind_of(values)
                self._leaves.setdefault((kind, cost), []).append(term)
                if binding == ATOM and not any(map(callable, values)):
                    for more, part in _readings(kind, term, self._indexes if cost <= 3 else []):
                        self._waiting.setdefault(cost + more, []).append((part, ATOM))


def _readings(kind: str, term: Term, indexes: list[Term]) -> Iterator[tuple[int, str]]:
    """What can be read from a container, each with its added cost. Only reading it will tell its kind."""
    text, first = term.text, term.values[0]
    if text.count("[") + text.count("(") > 2 or text[0] in "'\"":
        return
    if kind == OTHER:
        names = getattr(first, "__dict__", None) or getattr(first, "__slots__", ())
        yield from ((1, f"{text}.{name}") for name in list(names)[:12] if str(name).isidentifier())
    elif kind == MAP and first and all(type(key) is str and key in term.values[-1] for key in first):
        yield from ((1, f"{text}[{key!r}]") for key in list(first)[:12])
    if kind == ROW and len({len(value) for value in term.values}) == 1 and len(first) <= 6:
        yield from ((1, f"{text}[{at}]") for at in range(len(first)))
    elif kind in (ROW, TEXT):
        yield from ((2, f"{text}[{at}]") for at in (0, -1, 1))
    if kind in _CONTAINERS:
        yield 1, f"len({text})"
        yield from ((2, f"{name}({text})") for name in ("sum", "min", "max") if kind != TEXT)
        for index in indexes:
            yield 2, f"{text}[{index.text}]"
            if kind == MAP:
                yield from ((3, f"{text}.get({index.text}{default})") for default in (", 0", ""))
            elif type(index.values[0]) is int and kind != SET:
                yield from ((3, f"{text}[{index.text} {sign} 1]") for sign in "-+")


def _shares(total: int, count: int) -> Iterator[tuple[int, ...]]:
    """The ways to share a cost between so many parts."""
    if count == 1:
        yield from [(total,)] * (total > 0)
    for first in range(1, total) if count > 1 else ():
        yield from ((first, *rest) for rest in _shares(total - first, count - 1))


def _fingerprint(values: Sequence[Any]) -> object:
    """True, 1 and 1.0 are equal, but cannot stand for each other."""
    try:
        return hash(marshal.dumps(tuple(values), 2))
    except ValueError:
        return hash(repr(values))
