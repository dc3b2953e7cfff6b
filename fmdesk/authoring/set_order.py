"""Finds out whether the order of a function's result is only the order in which Python keeps a set."""

import ast
import itertools
from dataclasses import replace

from fmdesk.authoring.record import module_run
from fmdesk.authoring.script import Harness, Module
from fmdesk.runner.pool import Context
from fmdesk.runner.syntax import parse
from fmdesk.values.nodes import DICT, LIST, TUPLE, Node, Value, same
from fmdesk.values.text import value_text

_TURNED = "def turned__(items):\n    return list(items)[::-1] if type(items) in (set, frozenset) else items\n"
_ITERATING = (
    "list",
    "tuple",
    "sorted",
    "enumerate",
    "zip",
    "map",
    "filter",
    "iter",
    "join",
    "extend",
    "deque",
)
_DEEPEST = 3


def order_by_luck(context: Context, fixed: Module, harness: Harness) -> tuple[tuple[int, ...], list[str]]:
    """The depths in a result at which order is luck, and what to tell the user.

    The function is run a second time, going through each of its sets backwards.
    """
    tree = parse(fixed.source)
    if not any(_makes_set(node) for node in ast.walk(tree)):
        return (), []
    turned = replace(fixed, source=_TURNED + ast.unparse(_going_backwards(tree)) + "\n")
    pairs = [
        (one, other)
        for one, other in zip(
            *(module_run(context, one, harness).outcomes for one in (fixed, turned)), strict=False
        )
        if not (one.failure or other.failure or same(one.actual, other.actual))
    ]
    if not pairs:
        return (), []
    start = f"the result of {pairs[0][0].label} depends on the order of a set, which is luck"
    for count in range(1, _DEEPEST + 1):
        for depths in itertools.combinations(range(_DEEPEST), count):
            if all(same(_sorted(one.actual, depths), _sorted(other.actual, depths)) for one, other in pairs):
                return depths, [f"{start}, so results are compared in any order"]
    return (), [f"{start}, so a right answer may fail; sort the set in {fixed.where}"]


def _makes_set(node: ast.AST) -> bool:
    name = getattr(node, "id", None) or getattr(node, "attr", None)
    return isinstance(node, ast.Set | ast.SetComp) or name in ("set", "frozenset", "keys")


def _going_backwards(tree: ast.Module) -> ast.Module:
    def turned(node: ast.expr) -> ast.expr:
        return node if isinstance(node, ast.Starred) else ast.Call(ast.Name("turned__"), [node], [])

    for node in list(ast.walk(tree)):
        match node:
            case ast.For() | ast.comprehension():
                node.iter = turned(node.iter)
            case ast.Starred(ctx=ast.Load()):
                node.value = turned(node.value)
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _ITERATING:
                node.args = list(map(turned, node.args))
    return tree


def _sorted(value: Value, depths: tuple[int, ...], depth: int = 0) -> Value:
    if not isinstance(value, Node) or value.kind not in (LIST, TUPLE, DICT) or depth > _DEEPEST:
        return value
    items = [_sorted(item, depths, depth + 1) for item in value.items]
    is_unordered = depth in depths and not value.keys
    return Node(-1, value.kind, value.type_name).fill(
        sorted(items, key=value_text) if is_unordered else items, value.keys
    )
