"""Works out an expression on inert values. None of the program runs, and nothing is handed to `eval`.

A look-up works on the recorded node itself. For anything else the operands are copied into plain lists,
tuples, sets and dicts, so that Python's own operators and built-ins give Python's own answers.
"""

import ast
import builtins
import math
import operator
import time
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from types import GeneratorType
from typing import Any

from fmdesk.model.cancellation import checkpoint
from fmdesk.values.nodes import ABSENT, DICT, LIST, OBJECT, SET, TUPLE, Node, Opaque, Value, same
from fmdesk.values.text import LONGEST_NUMBER_BITS, shorten, value_text

MOST_WORK, MOST_SECONDS = 1_000_000, 2.0
"""Work is counted in operations and in items copied or made."""
_WORK_BETWEEN_PAUSES, _CHARACTERS_AN_ITEM, _BITS_AN_ITEM = 2000, 64, 16

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow,
    ast.LShift: operator.lshift, ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
    ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
}  # fmt: skip
_BUILT_INS = (
    "len", "abs", "min", "max", "sum", "any", "all", "sorted", "round", "range", "enumerate", "zip",
    "reversed", "divmod", "bool", "int", "float", "list", "tuple", "set", "dict", "ord", "chr", "bin", "hex",
)  # fmt: skip
_MATH = (
    "sqrt", "hypot", "dist", "floor", "ceil", "isclose", "isnan", "isinf", "isfinite", "fabs", "gcd",
    "sin", "cos", "tan", "atan2", "degrees", "radians", "log", "log2", "log10", "exp", "pi", "inf",
)  # fmt: skip
_METHODS = (
    "get", "keys", "values", "items", "count", "index", "issubset", "issuperset", "isdisjoint",
    "startswith", "endswith", "find", "lower", "upper", "strip", "split", "isdigit", "isalpha", "bit_length",
)  # fmt: skip
_FUNCTIONS = {name: getattr(builtins, name) for name in _BUILT_INS}
_PLAIN = {LIST: list, TUPLE: tuple, SET: frozenset}
_KINDS: dict[type, str] = {list: LIST, tuple: TUPLE, set: SET, frozenset: SET, dict: DICT}
_ATOM_PARTS = ("real", "imag", "numerator", "denominator")
_NUMBERS = (int, float, bool)
_REFUSED = (
    ast.NamedExpr, ast.Await, ast.Yield, ast.YieldFrom, ast.Starred, ast.JoinedStr, ast.MatMult,
)  # fmt: skip

Names = Callable[[str], Any]
"""Gives the value of a name, or ABSENT."""


class EvaluationError(Exception):
    """Says in a plain sentence why an expression has no value."""


class Undefined(EvaluationError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is not defined at this step")
        self.name = name


class TooMuchWork(EvaluationError):
    def __init__(self) -> None:
        super().__init__("This takes too much work or space to show")


def require_supported(tree: ast.expr) -> None:
    """Refuses what could not be worked out at any step."""
    for node in ast.walk(tree):
        if isinstance(node, _REFUSED):
            raise EvaluationError(f"A watch cannot hold {_quoted(node) or '@'}")
        if isinstance(node, ast.Call):
            name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
            known = _METHODS if isinstance(node.func, ast.Attribute) else _BUILT_INS
            if name not in (*known, *_MATH):
                raise _cannot_call(node)


def evaluate(tree: ast.expr, names: Names, truth: bool = False) -> Value:
    """Raises EvaluationError. With `truth`, gives only whether the value counts as true."""
    evaluation = _Evaluation()
    try:
        result = evaluation.of(tree, names)
        return _is_true(result) if truth else evaluation.inert(result)
    except (RecursionError, MemoryError):
        raise TooMuchWork from None
    except (ArithmeticError, LookupError, TypeError, ValueError, AttributeError) as error:
        said = str(error).replace("frozenset", "set")
        if "Node'" in said or "Opaque'" in said:
            raise EvaluationError("This would take the object's own methods, which are never run") from None
        raise EvaluationError(f"{type(error).__name__}: {shorten(said, 200)}") from None


def look_up(tree: ast.AST, names: Mapping[str, Value]) -> Value:
    """ABSENT for anything that has no value, or that would take running the program."""
    try:
        return evaluate(tree, lambda name: names.get(name, ABSENT)) if isinstance(tree, ast.expr) else ABSENT
    except EvaluationError:
        return ABSENT


def _quoted(node: ast.AST) -> str:
    return shorten(ast.unparse(node), 60)


def _cannot_call(call: ast.Call) -> EvaluationError:
    return EvaluationError(
        f"{_quoted(call.func)}() cannot be called: only pure built-ins can, such as len and max"
    )


def _is_true(value: Any) -> bool:
    if isinstance(value, Node):
        return value.kind == OBJECT or value.size > 0
    return bool(value)


class _Evaluation:
    def __init__(self) -> None:
        self._work, self._next_pause = 0, _WORK_BETWEEN_PAUSES
        self._deadline = math.inf
        self._copies: dict[int, tuple[Any, Node]] = {}
        """Each plain copy, by its id, with the node that it was made from."""

    def of(self, tree: ast.expr, names: Names) -> Any:
        self._spend(1)
        match tree:
            case ast.Name(id=name):
                value = names(name)
                if value is ABSENT:
                    raise Undefined(name)
                return value
            case ast.Constant(value=constant) if constant is not Ellipsis:
                return constant
            case ast.Compare(left=first, ops=tests, comparators=others):
                left = self.of(first, names)
                for test, other in zip(tests, others, strict=True):
                    if not self._holds(left, test, left := self.of(other, names)):
                        return False
                return True
            case ast.Subscript(value=owner, slice=key):
                return self._item(self.of(owner, names), self.of(key, names))
            case ast.Call():
                return self._call(tree, names)
            case ast.Attribute(value=ast.Name(id="math"), attr="pi" | "inf" as name):
                return getattr(math, name)
            case ast.Attribute(value=owner, attr=name):
                return self._attribute(self.of(owner, names), name, names)
            case ast.BoolOp(op=joint, values=parts):
                for part in parts:
                    if _is_true(value := self.of(part, names)) == isinstance(joint, ast.Or):
                        break
                return value
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return not _is_true(self.of(operand, names))
            case ast.UnaryOp(op=sign, operand=operand):
                return _OPERATORS[type(sign)](self.of(operand, names))
            case ast.BinOp(left=first, op=operation, right=second) if type(operation) in _OPERATORS:
                return self._arithmetic(self.of(first, names), operation, self.of(second, names))
            case ast.IfExp(test=condition, body=body, orelse=otherwise):
                return self.of(body if _is_true(self.of(condition, names)) else otherwise, names)
            case ast.Slice(lower=lower, upper=upper, step=step):
                return slice(*(part and self.of(part, names) for part in (lower, upper, step)))
        return self._built(tree, names)

    def _built(self, tree: ast.expr, names: Names) -> Any:
        match tree:
            case ast.List(elts=parts):
                return [self.of(part, names) for part in parts]
            case ast.Tuple(elts=parts):
                return tuple(self.of(part, names) for part in parts)
            case ast.Set(elts=parts):
                return {self._plain(self.of(part, names)) for part in parts}
            case ast.Dict(keys=keys, values=parts) if all(keys):
                pairs = zip(filter(None, keys), parts, strict=True)
                return {self._plain(self.of(key, names)): self.of(part, names) for key, part in pairs}
            case ast.GeneratorExp(elt=part, generators=loops):
                return (self.of(part, scope) for scope in self._scopes(loops, names))
            case ast.ListComp(elt=part, generators=loops):
                return [self.of(part, scope) for scope in self._scopes(loops, names)]
            case ast.SetComp(elt=part, generators=loops):
                return {self._plain(self.of(part, scope)) for scope in self._scopes(loops, names)}
            case ast.DictComp(key=key, value=part, generators=loops):
                scopes = self._scopes(loops, names)
                return {self._plain(self.of(key, scope)): self.of(part, scope) for scope in scopes}
        raise EvaluationError(f"{_quoted(tree)} cannot be worked out here")

    def _scopes(self, loops: list[ast.comprehension], names: Names) -> Iterator[Names]:
        loop, *inner = loops
        for item in self._each(self.of(loop.iter, names)):
            scope = _with(dict(self._bound(loop.target, item)), names)
            if all(_is_true(self.of(test, scope)) for test in loop.ifs):
                yield from self._scopes(inner, scope) if inner else [scope]

    def _bound(self, target: ast.expr, value: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(target, ast.Name):
            yield target.id, value
            return
        items = list(self._each(value))
        if not isinstance(target, ast.Tuple | ast.List) or len(items) != len(target.elts):
            raise ValueError(f"{len(items)} values cannot be unpacked into {_quoted(target)}")
        for part, item in zip(target.elts, items, strict=True):
            yield from self._bound(part, item)

    def _each(self, value: Any) -> Iterator[Any]:
        if isinstance(value, Node) and value.kind != OBJECT:
            value = value.keys if value.kind == DICT else value.items
        for item in value:
            self._spend(1)
            yield item

    def _attribute(self, owner: Any, name: str, names: Names) -> Any:
        """Class variables are among the names, as `Cart.items`."""
        owner = self._original(owner)
        if isinstance(owner, Node):
            shown, found = owner.type_name, owner.attribute(name)
        elif isinstance(owner, Opaque):
            shown, found = owner.text.strip("<>").rpartition(" ")[2], ABSENT
        else:
            shown, found = type(owner).__name__, getattr(owner, name) if name in _ATOM_PARTS else ABSENT
        if found is ABSENT and (found := names(f"{shown}.{name}")) is ABSENT:
            raise EvaluationError(f"This {shown} has no stored attribute {name} at this step")
        return found

    def _item(self, owner: Any, key: Any) -> Any:
        if not isinstance(owner, Node) or owner.kind in (OBJECT, SET):
            return self._sized((self._plain(owner) if isinstance(owner, Node) else owner)[self._plain(key)])
        if owner.kind == DICT:
            found = owner.get(key := self.inert(key))
            if found is ABSENT and owner.type_name != "Counter":
                raise EvaluationError(f"KeyError: {value_text(key, 60)}")
            return 0 if found is ABSENT else found
        if isinstance(key, slice):
            return _PLAIN[owner.kind](self._each(owner.items[key]))
        return owner.items[key]

    def _holds(self, left: Any, test: ast.cmpop, right: Any) -> bool:
        if isinstance(test, ast.Eq | ast.NotEq):
            return self._equal(left, right) == isinstance(test, ast.Eq)
        if isinstance(test, ast.In | ast.NotIn):
            return self._contains(right, left) == isinstance(test, ast.In)
        if isinstance(test, ast.Is | ast.IsNot):
            left, right = self._original(left), self._original(right)
            is_atom = type(left) is type(right) and isinstance(left, int | float | str | Opaque)
            return (left == right if is_atom else left is right) == isinstance(test, ast.Is)
        return bool(_OPERATORS[type(test)](self._plain(left), self._plain(right)))

    def _equal(self, left: Any, right: Any) -> bool:
        left, right = self.inert(left), self.inert(right)
        return same(left, right) if isinstance(left, Node) else bool(left == right)

    def _contains(self, holder: Any, item: Any) -> bool:
        if isinstance(holder, Node) and holder.kind in (DICT, SET):
            return holder.has(self.inert(item))
        if isinstance(holder, str | bytes) or (isinstance(holder, range) and type(item) is int):
            return item in self._sized(holder)
        item = self.inert(item)
        return any(self._equal(item, one) for one in self._each(holder))

    def _arithmetic(self, left: Any, operation: ast.operator, right: Any) -> Any:
        """Whatever could be huge is weighed before it is made."""
        left, right = self._plain(left), self._plain(right)
        if isinstance(operation, ast.Mod) and isinstance(left, str | bytes):
            raise EvaluationError("Text cannot be formatted here")
        if isinstance(operation, ast.Mult):
            for row, times in ((left, right), (right, left)):
                if isinstance(row, str | bytes | list | tuple) and isinstance(times, int):
                    self._spend(len(row) * max(times, 0))
        elif isinstance(left, int | Fraction) and isinstance(right, int | Fraction):
            bits = max(abs(left.numerator), left.denominator).bit_length()
            growth = {ast.Pow: bits - 1, ast.LShift: 1}.get(type(operation), 0)
            if growth * abs(right.numerator) > LONGEST_NUMBER_BITS * right.denominator:
                raise TooMuchWork
        return self._sized(_OPERATORS[type(operation)](left, right))

    def _call(self, call: ast.Call, names: Names) -> Any:
        arguments = [self.of(argument, names) for argument in call.args]
        first = arguments[0] if arguments else None
        function = self._function(call.func, names)
        if function is None:
            owner = call.func
            if not (isinstance(owner, ast.Attribute) and owner.attr in _METHODS):
                raise _cannot_call(call)
            holder = self.of(owner.value, names)
            if isinstance(holder, Node) and holder.kind == DICT and owner.attr == "get" and arguments:
                found = holder.get(self.inert(first))
                return [*arguments, None][1] if found is ABSENT else found
            if isinstance(holder, Opaque) or (isinstance(holder, Node) and holder.kind == OBJECT):
                raise _cannot_call(call)
            function = getattr(self._plain(holder), owner.attr)
        elif function is len and len(arguments) == 1 and isinstance(first, Node) and first.kind != OBJECT:
            return first.size
        elif function is round and any(type(one) is int and abs(one) > 1000 for one in arguments[1:]):
            raise TooMuchWork
        keywords = {str(one.arg): self._keyword(one, names) for one in call.keywords}
        plain = list(map(self._plain, arguments))
        if function is sum and not all(isinstance(one, _NUMBERS) for one in (*plain[1:], *keywords.values())):
            raise EvaluationError("sum adds only numbers here")  # Adding lists takes quadratic time.
        if function is round and abs(keywords.get("ndigits") or 0) > 1000:
            raise TooMuchWork
        return self._sized(function(*plain, **keywords))

    def _function(self, tree: ast.expr, names: Names) -> Any:
        """The built-in that this names, unless the program has given the name to something else."""
        if isinstance(tree, ast.Attribute) and getattr(tree.value, "id", "") == "math" and tree.attr in _MATH:
            return getattr(math, tree.attr)
        if not isinstance(tree, ast.Name):
            return None
        if (own := names(tree.id)) is not ABSENT and getattr(own, "type_name", "") != "builtin":
            return None
        return getattr(math, tree.id) if tree.id in _MATH else _FUNCTIONS.get(tree.id)

    def _keyword(self, keyword: ast.keyword, names: Names) -> Any:
        match keyword.arg, keyword.value:
            case "key", ast.Lambda(args=ast.arguments(args=[parameter]), body=body):
                name = parameter.arg
            case "key", ast.Name() | ast.Attribute() as function:
                name, body = "the item", ast.Call(function, [ast.Name("the item")], [])
            case _:
                return self._plain(self.of(keyword.value, names))
        return lambda item: self._plain(self.of(body, _with({name: item}, names)))

    def _plain(self, value: Any) -> Any:
        """An instance has no plain form, and stays a node. A part that is held twice is paid for twice."""
        if type(value) in _NUMBERS:
            return value
        if isinstance(value, Node) and value.kind != OBJECT:
            copy: Any = map(self._plain, self._each(value))
            if value.kind == DICT:
                copy = dict(zip(copy, map(self._plain, value.items), strict=True))
            else:
                copy = _PLAIN[value.kind](copy)
            if copy:  # Every empty tuple is the same object.
                self._copies[id(copy)] = (copy, value)
            return copy
        if type(value) in (list, tuple):
            return type(value)(map(self._plain, self._each(value)))
        if type(value) is dict:
            return {key: self._plain(value[key]) for key in self._each(value)}
        if isinstance(value, GeneratorType | zip | enumerate):
            return map(self._plain, self._each(value))
        if isinstance(value, range):
            self._spend(len(value[:MOST_WORK]))
        return self._sized(value)

    def _original(self, value: Any) -> Any:
        return self._copies[id(value)][1] if id(value) in self._copies else value

    def inert(self, value: Any) -> Value:
        value = self._original(value)
        if isinstance(value, Node | Opaque | str | bytes) or not hasattr(value, "__iter__"):
            atom: Value = value
            return atom
        kind = _KINDS.get(type(value), LIST)
        parts = list(map(self.inert, self._each(value)))
        node = Node(-1, kind, kind)
        return node.fill(list(map(self.inert, value.values())), parts) if kind == DICT else node.fill(parts)

    def _sized(self, value: Any) -> Any:
        if isinstance(value, str | bytes):
            self._spend(len(value) // _CHARACTERS_AN_ITEM)
        elif isinstance(value, int | Fraction):
            self._spend((value.numerator.bit_length() + value.denominator.bit_length()) // _BITS_AN_ITEM)
        return value

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work >= self._next_pause:
            self._next_pause = self._work + _WORK_BETWEEN_PAUSES
            checkpoint()
            self._deadline = min(self._deadline, time.thread_time() + MOST_SECONDS)
            if self._work > MOST_WORK or time.thread_time() > self._deadline:
                raise TooMuchWork


def _with(own: dict[str, Any], outer: Names) -> Names:
    return lambda name: own[name] if name in own else outer(name)
