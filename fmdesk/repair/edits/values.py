"""Edits that adjust, wrap or replace a value."""

import ast
from collections.abc import Iterator

from fmdesk.repair.edits.code import ATOM, Code, Edit

_NUMERIC_PLACES = (
    ast.Subscript,
    ast.Slice,
    ast.Compare,
    ast.BinOp,
    ast.Call,
    ast.Return,
    ast.Assign,
    ast.AugAssign,
)
_MAYBE_NUMBERS = (ast.Name, ast.Call, ast.Subscript, ast.BinOp, ast.Attribute)


def value_edits(code: Code, node: ast.expr) -> Iterator[Edit]:
    parent, names = code.parents[node], code.variables(node)
    text, tight, atom = code.of(node), code.of(node, 11), code.of(node, ATOM)
    if isinstance(parent, ast.Attribute | ast.Subscript) and node is parent.value:
        return
    if not isinstance(node, ast.Name):
        yield from (code.replace(2.4, node, name) for name in names)
    yield from (code.replace(2.9, node, phrase) for phrase in code.phrases if phrase != text)
    if not isinstance(node, _MAYBE_NUMBERS):
        return
    if isinstance(parent, ast.For | ast.comprehension):
        yield from (
            code.replace(2.0, node, f"{function}({text})") for function in ("sorted", "reversed", "list")
        )
    elif isinstance(parent, (*_NUMERIC_PLACES, ast.Tuple, ast.IfExp, ast.Yield, ast.List)):
        loose = code.of(node, 10)
        yield from (code.replace(1.5, node, f"{loose} {sign} 1") for sign in "+-")
        yield from (
            code.replace(2.1, node, form)
            for form in (f"abs({text})", f"max(0, {text})", f"-{code.of(node, 12)}")
        )
        scaled = (
            f"{tight} * 2",
            f"{tight} // 2",
            f"{atom} ** 2",
            f"len({text})",
            f"max(1, {text})",
            f"min(0, {text})",
        )
        yield from (code.replace(2.6, node, form) for form in scaled)
        if isinstance(parent, ast.Assign) and isinstance(
            target := parent.targets[0], ast.Name | ast.Subscript
        ):
            yield from (
                code.replace(1.9, node, f"{pick}({code.of(target)}, {text})") for pick in ("max", "min")
            )
        for name in (*names, *code.fields):
            yield from (code.replace(2.9, node, f"{pick}({text}, {name})") for pick in ("max", "min"))
            yield from (code.replace(3.0, node, f"{tight} {sign} {name}") for sign in "+-*%")
    yield from (code.replace(2.3, node, f"{atom}[{part}]") for part in ("1:", ":-1", ":", "::-1"))
    yield from (code.replace(2.7, node, f"{function}({text})") for function in ("sorted", "set", "int"))
    if isinstance(parent, ast.Assign) and isinstance(node, ast.Name | ast.Subscript | ast.Attribute):
        yield from (
            code.replace(2.4, node, copy) for copy in (f"{atom}.copy()", f"[row[:] for row in {atom}]")
        )
    yield from (
        code.replace(2.5, node, f"{name}({text})") for name, arity in code.functions.items() if arity == 1
    )
    for name in names:
        yield from (code.replace(3.0, node, f"{atom}[{part}]") for part in (f"{name}:", f":{name}", name))
