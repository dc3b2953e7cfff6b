"""Rewrites a harness so that `check` is seen, and so that one failed fixture does not stop the rest."""

import ast
import copy
from typing import Any

from .names import Names, statements_in
from .split import CHECK

HARNESS = "__fmdesk_harness__"
"""The global through which rewritten code reaches the running Harness."""

_CHECK_ARGUMENTS = 3
_LEFT_ALONE = (ast.Global, ast.Nonlocal, ast.Pass, ast.Break, ast.Continue, ast.Import, ast.ImportFrom)


class Missing:
    """Stands in for a result that a failed call never gave."""

    def __getattr__(self, name: str) -> "Missing":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *args: Any, **kwargs: Any) -> "Missing":
        return self

    def __getitem__(self, key: Any) -> "Missing":
        return self

    def __iter__(self) -> Any:
        raise TypeError("the call gave no result")

    def __bool__(self) -> bool:
        raise TypeError("the call gave no result")


MISSING = Missing()


def hook_check(statement: ast.stmt) -> None:
    """Pass `check` through the Harness wherever it is defined."""
    for node in statements_in(statement):
        if isinstance(node, ast.FunctionDef) and node.name == CHECK:
            node.decorator_list.insert(0, _template(f"{HARNESS}.observe", node).value)
        elif (
            isinstance(node, ast.Assign)
            and isinstance(node.value, ast.Lambda)
            and CHECK in Names([node]).binds
        ):
            call = _template(f"{HARNESS}.observe()", node).value
            call.args.append(node.value)
            node.value = call


def guard_statement(statement: ast.stmt) -> ast.stmt:
    guarded: ast.stmt = _Guards().visit(copy.deepcopy(statement))
    return guarded


class _Guards(ast.NodeTransformer):
    """Wraps each statement, and each argument of `check`, in a handler that asks the Harness what to do."""

    def __init__(self) -> None:
        self._uncaught = True  # No handler of the script's own can be waiting around this point.

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, (*_LEFT_ALONE, ast.ClassDef, ast.AsyncFunctionDef)):
            return node
        if isinstance(node, ast.FunctionDef) and (node.name == CHECK or CHECK not in Names(node.body).reads):
            return node
        uncaught = self._uncaught
        self._uncaught &= not isinstance(
            node, ast.Try | ast.TryStar | ast.With | ast.FunctionDef | ast.Lambda
        )
        self.generic_visit(node)
        self._uncaught = uncaught
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == CHECK:
            unfilled = _CHECK_ARGUMENTS - (len(node.args) - 1) - len(node.keywords)
            node.args = [
                self._starred(part, unfilled)
                if isinstance(part, ast.Starred)
                else self._argument(part, position == 1)
                for position, part in enumerate(node.args)
            ]
            for keyword in node.keywords:
                if keyword.arg:
                    keyword.value = self._argument(keyword.value, keyword.arg == "actual")
        if isinstance(node, ast.stmt) and not isinstance(node, ast.FunctionDef):
            return self._statement(node)
        return node

    def _starred(self, node: ast.Starred, count: int) -> ast.expr:
        call = _template(f"{HARNESS}.spread(0, {count})", node).value
        call.args[0] = self._argument(node.value, False)
        node.value = call
        return node

    def _argument(self, node: ast.expr, is_actual: bool) -> ast.expr:
        if any(isinstance(part, ast.NamedExpr) for part in ast.walk(node)):
            return node
        call: ast.Call = _template(f"{HARNESS}.attempt(lambda: 0, {self._uncaught}, {is_actual})", node).value
        call.args[0].body = node  # type: ignore[attr-defined]
        return call

    def _statement(self, node: ast.stmt) -> ast.stmt:
        # What a failed assignment would have set must not keep the last fixture's value.
        targets = sorted(Names([node]).binds) if isinstance(node, ast.Assign | ast.AnnAssign) else []
        forget = "".join(f"{name} = " for name in targets) + f"{HARNESS}.missing"
        holds_check = (
            isinstance(node, ast.For | ast.While | ast.If | ast.Expr) and CHECK in Names([node]).reads
        )
        handler = f"if not {HARNESS}.absorb({self._uncaught}, {holds_check}): raise\n {forget}"
        guarded: ast.Try = _template(f"try: pass\nexcept:\n {handler}", node)
        guarded.body = [node]
        return guarded


def _template(source: str, place: ast.AST) -> Any:
    statement = ast.parse(source).body[0]
    for node in ast.walk(statement):
        ast.copy_location(node, place)
    return statement
