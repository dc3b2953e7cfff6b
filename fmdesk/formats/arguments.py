"""The arguments of a call as text that a user can edit, and back. Nothing is evaluated."""

import ast
import math
import warnings
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction

from fmdesk.model.errors import FormatError
from fmdesk.model.outcome import Argument, Call
from fmdesk.values.nodes import DICT, LIST, OBJECT, SET, TUPLE, Node, Opaque, Value
from fmdesk.values.text import value_text

MOST_CHARACTERS = 200_000
_DISPLAYS = {ast.List: LIST, ast.Tuple: TUPLE, ast.Set: SET}
_NAMED = {"nan": math.nan, "inf": math.inf, "true": True, "false": False, "null": None}


def arguments_text(call: Call) -> str:
    """Raises FormatError rather than cutting a long input short."""
    text = "\n".join(f"{_name(part)} = {value_text(part.value, MOST_CHARACTERS + 1)}" for part in call)
    if len(text) > MOST_CHARACTERS:
        raise FormatError("this input is too large to edit as text")
    return text


def parse_arguments(text: str, like: Call) -> Call:
    """`like` tells which arguments are passed by keyword, and what the classes and dates in them are."""
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(text).body
    except SyntaxError as error:
        raise FormatError(f"line {error.lineno}: {error.msg}") from error
    except (ValueError, RecursionError, MemoryError) as error:
        raise FormatError("the text is nested too deeply, or is not text") from error
    reader = _Reader(like)
    keywords = {part.name for part in like if part.keyword}
    arguments = []
    for statement in body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                arguments.append(Argument(name, reader.value(value), name in keywords))
            case _:
                raise FormatError(f"line {statement.lineno}: write each argument as `name = value`")
    return tuple(arguments)


def _name(argument: Argument) -> str:
    return argument.name.replace(" ", "_")


def _can_hold(kind: str, inner: Node) -> bool:
    """`Counter([1, 2])` would have to be run to learn its keys."""
    return kind == inner.kind or not (inner.keys or (inner.items and kind in (DICT, OBJECT)))


class _Reader:
    def __init__(self, like: Call) -> None:
        self._kinds: dict[str, str] = {"set": SET, "frozenset": SET}
        self._opaque: dict[str, Opaque] = {}
        pending, seen = [part.value for part in like], set()
        while pending:
            value = pending.pop()
            if isinstance(value, Opaque):
                self._opaque[value.text] = value
            elif isinstance(value, Node) and value not in seen:
                seen.add(value)
                self._kinds[value.type_name] = value.kind
                pending += [*value.items, *value.keys]

    def value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(
                value=bool() | int() | float() | complex() | str() | bytes() | None as constant
            ):
                return constant
            case ast.Name(id=name) if name in _NAMED:
                return _NAMED[name]
            case ast.UnaryOp(op=ast.USub(), operand=operand) if isinstance(
                number := self.value(operand), int | float
            ):
                return -number
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                kind = _DISPLAYS[type(node)]
                return Node(-1, kind, kind).fill(list(map(self.value, items)))
            case ast.Dict(keys=keys, values=items) if all(keys):
                return Node(-1, DICT, DICT).fill(
                    list(map(self.value, items)), [self.value(key) for key in keys if key]
                )
            case ast.Call(func=ast.Name(id=name)) if ast.unparse(node) not in self._opaque:
                return self._constructed(name, node)
        if known := self._opaque.get(ast.unparse(node)):
            return known
        raise FormatError(f"line {node.lineno}: `{ast.unparse(node)[:40]}` is not a plain value")

    def _constructed(self, name: str, node: ast.Call) -> Value:
        parts = list(map(self.value, node.args))
        fields: Mapping[str, Value] = {
            str(keyword.arg): self.value(keyword.value) for keyword in node.keywords
        }
        try:
            match name, parts:
                case "Fraction", [int(numerator), int(denominator)]:
                    return Fraction(numerator, denominator)
                case "Decimal", [str(digits)] if "s" not in digits.lower():
                    return Decimal(digits)
                case _, [Node() as inner] if name in self._kinds and _can_hold(self._kinds[name], inner):
                    return Node(-1, self._kinds[name], name).fill(inner.items, inner.keys)
                case _, [] if name in self._kinds and (not fields or self._kinds[name] in (OBJECT, TUPLE)):
                    return Node(-1, self._kinds[name], name).fill(list(fields.values()), list(fields))
        except ArithmeticError as error:
            raise FormatError(f"line {node.lineno}: `{ast.unparse(node)[:40]}` is not a number") from error
        raise FormatError(f"line {node.lineno}: `{name}(...)` is not written as it is in this input")
