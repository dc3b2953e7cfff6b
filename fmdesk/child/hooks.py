"""Rewrites a script's harness, so that its calls are seen and one failed fixture does not stop the rest.

`solve` and `check` stay what the script made them. Only the places that call them are changed.
"""

import ast
import builtins
import re
from collections.abc import Iterator
from typing import Any

from .names import Names, nodes_in, parameters, statements_in
from .split import CHECK, ENTRY, Statement

HARNESS = "__fmdesk_harness__"
"""The global through which rewritten code reaches the running ScriptHarness."""
_CHECK_ARGUMENTS = 3
_LEFT_ALONE = (ast.Global, ast.Nonlocal, ast.Pass, ast.Break, ast.Continue, ast.Import, ast.ImportFrom)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_CALLS_ITS_ARGUMENT = re.compile(r"(star)?map|filter|partial|submit|assert(Raises|Warns).*|Thread|to_thread")
_SAYS_EQUAL = re.compile(r"(?i)(is_?|all_?|approx_?|almost_?)?(close|eq|equals?|same|match(es)?)")
_AGREES = {ast.Eq: True, ast.Is: True, ast.In: True, ast.NotEq: False, ast.IsNot: False, ast.NotIn: False}
_WITHIN = {ast.Lt: True, ast.LtE: True, ast.Gt: False, ast.GtE: False}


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


def hook(name: str, place: Any, *arguments: ast.expr) -> ast.Call:
    """A call of one of the ScriptHarness's methods."""
    at = {field: getattr(place, field) for field in ("lineno", "col_offset", "end_lineno", "end_col_offset")}
    method = ast.Attribute(ast.Name(HARNESS, ast.Load(), **at), name, ast.Load(), **at)
    return ast.Call(method, list(arguments), [], **at)


def hook_calls(harness: list[tuple[Statement, ast.stmt]]) -> None:
    """Change these nodes in place. Each comes with the statement that it was made from."""
    is_global = any(CHECK in part.names.binds for part, _ in harness)
    defined = [node for _, top in harness for node in statements_in(top) if _defines_check(node)]
    is_method = not any(CHECK in part.names.binds | part.names.reads for part, _ in harness) and all(
        isinstance(node, _FUNCTIONS) and parameters(node.args)[:1] in (["self"], ["cls"]) for node in defined
    )
    calls: list[ast.Call] = []
    uses = 0
    for part, top in harness:
        # A function with a `check` of its own, say for a binary search, does not mean the script's.
        inner = [node for node in statements_in(top) if is_global and _has_own_check(node)]
        shadowed = {id(node) for function in inner for node in nodes_in(function)}
        for node in nodes_in(top) if part.drives or part.defines else ():
            if type(node) is ast.Name:
                uses += node.id == ENTRY
            elif type(node) is ast.Call:
                calls.append(node)
                if id(node) not in shadowed:
                    _hook_check(node, is_method)
            elif type(node) is ast.FunctionDef:
                node.decorator_list = [
                    hook("watched", one, one) if _is_name(one, CHECK) else one for one in node.decorator_list
                ]
            elif type(node) is ast.Assign and _is_name(node.value, CHECK) and id(node) not in shadowed:
                node.value = hook("watched", node, node.value)
    # Where `solve` is passed about, a call of anything may be a call of it.
    is_passed = uses > sum(_is_name(call.func, ENTRY) for call in calls)
    known = {
        CHECK,
        *vars(builtins),
        *(name for part, _ in harness if part.defines for name in part.names.binds),
    }
    for call in calls:
        name = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
        if is_passed and _CALLS_ITS_ARGUMENT.fullmatch(name):
            _wrap_arguments(call, ENTRY, "callee")
        if _is_name(call.func, ENTRY) or (is_passed and name not in known and not _is_hook(call.func)):
            call.func = hook("callee", call, call.func)
    for node in defined:
        function = node.value if isinstance(node, ast.Assign) else node
        if isinstance(function, (*_FUNCTIONS, ast.Lambda)) and not _records_verdict(function):
            _Comparisons(function).generic_visit(function)


def _hook_check(call: ast.Call, is_method: bool) -> None:
    if _is_name(call.func, CHECK) or (is_method and getattr(call.func, "attr", "") == CHECK):
        call.func = hook("checking", call, call.func)
    elif not (_is_hook(call) or getattr(call.func, "id", "").endswith("attr")):
        _wrap_arguments(call, CHECK, "watched")


def _wrap_arguments(call: ast.Call, name: str, method: str) -> None:
    call.args = [hook(method, one, one) if _is_name(one, name) else one for one in call.args]
    for keyword in call.keywords:
        if _is_name(keyword.value, name):
            keyword.value = hook(method, call, keyword.value)


def _is_name(node: ast.AST, name: str) -> bool:
    return type(node) is ast.Name and node.id == name


def _is_hook(node: ast.AST) -> bool:
    return type(node) is ast.Call and type(node.func) is ast.Attribute and _is_name(node.func.value, HARNESS)


def _defines_check(node: ast.AST) -> bool:
    if isinstance(node, ast.Assign):
        return _is_name(node.targets[0], CHECK)
    return isinstance(node, _FUNCTIONS) and node.name == CHECK


def _records_verdict(check: ast.AST) -> bool:
    """Whether it is in the archive's form, whose verdict needs no other evidence."""
    match getattr(check, "body", None):
        case [ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(), attr="append"), args=[entry]))]:
            keys = [*getattr(entry, "keys", ()), *getattr(entry, "keywords", ())]
            return any("passed" in (getattr(key, "value", None), getattr(key, "arg", None)) for key in keys)
    return False


def _has_own_check(node: ast.AST) -> bool:
    return isinstance(node, _FUNCTIONS) and node.name != CHECK and any(map(_defines_check, node.body))


class _Comparisons(ast.NodeTransformer):
    """Has `check` report each test that depends on two of its arguments, and whether true means "equal"."""

    def __init__(self, check: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> None:
        self._sources = {name: {name} for name in (ENTRY, *parameters(check.args))}
        for node in ast.walk(check):
            if isinstance(node, ast.Assign | ast.AugAssign | ast.For | ast.comprehension):
                sources = self._depends(getattr(node, "value", None) or node.iter)  # type: ignore[union-attr]
                for name in Names(getattr(node, "targets", None) or [node.target]).binds:  # type: ignore[union-attr]
                    self._sources[name] = self._sources.get(name, set()) | sources

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Assert):
            return node
        if not (isinstance(node, ast.BoolOp | ast.UnaryOp | ast.Compare | ast.Call) and self._compares(node)):
            return self.generic_visit(node)
        senses = set(self._senses(node))
        if not senses:
            self.generic_visit(node)
        sense = ast.copy_location(ast.Constant(senses.pop() if len(senses) == 1 else None), node)
        return hook("compared", node, node, sense)

    def _compares(self, node: ast.expr) -> bool:
        """Whether different parts of it come from different arguments."""
        if isinstance(node, ast.Call) and ENTRY in Names([node.func]).reads:
            return False
        if isinstance(node, ast.Compare) and ast.dump(node.left) == ast.dump(node.comparators[0]):
            return False
        return len(self._depends(node)) > 1

    def _depends(self, node: ast.AST) -> set[str]:
        return {one for name in Names([node]).reads for one in self._sources.get(name, ())}

    def _senses(self, node: ast.AST) -> Iterator[bool]:
        match node:
            case ast.BoolOp(values=parts):
                yield from (
                    one for part in parts if len(self._depends(part)) > 1 for one in self._senses(part)
                )
            case ast.UnaryOp(op=ast.Not(), operand=part):
                yield from (not sense for sense in self._senses(part))
            case ast.Compare(ops=[test]) if type(test) in _AGREES:
                yield _AGREES[type(test)]
            case ast.Compare(left=ast.Call(func=ast.Name(id="abs")) as gap, ops=[test]):
                yield from [_WITHIN[type(test)]] if len(self._depends(gap)) > 1 else ()
            case ast.Call(func=ast.Name(id="all" | "any"), args=[ast.GeneratorExp(elt=part)]):
                yield from self._senses(part)
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if _SAYS_EQUAL.fullmatch(name):
                yield True


def guarded(statement: ast.stmt, has_handlers: bool) -> ast.stmt:
    """It changes the statement in place. `has_handlers` says whether the harness catches anything."""
    result: ast.stmt = _Guards(has_handlers).visit(statement)
    return result


class _Guards(ast.NodeTransformer):
    """Wraps each statement, and each argument of `check`, in a handler that asks the Harness what to do."""

    def __init__(self, has_handlers: bool) -> None:
        self._has_handlers = has_handlers
        self._uncaught = True  # No handler of the script's own can be waiting around this point.

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, (*_LEFT_ALONE, ast.Constant)):
            return node
        if isinstance(node, _FUNCTIONS) and (node.name == CHECK or not _holds_check(node)):
            return node
        uncaught = self._uncaught
        if self._has_handlers and isinstance(node, (*_FUNCTIONS, ast.Try, ast.TryStar, ast.With, ast.Lambda)):
            self._uncaught = False
        self.generic_visit(node)
        self._uncaught = uncaught
        if isinstance(node, ast.Call) and _is_checking(node.func):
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
        if isinstance(node, ast.stmt) and not isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            return self._statement(node)
        return node

    def _starred(self, node: ast.Starred, count: int) -> ast.expr:
        call = _template(f"{HARNESS}.spread(0, {count})", node).value
        call.args[0] = self._argument(node.value, False)
        node.value = call
        return node

    def _argument(self, node: ast.expr, is_actual: bool) -> ast.expr:
        if any(
            isinstance(part, ast.NamedExpr | ast.Await | ast.Yield) or _is_name(part, "super")
            for part in ast.walk(node)
        ):
            return node
        call: ast.Call = _template(f"{HARNESS}.attempt(lambda: 0, {self._uncaught}, {is_actual})", node).value
        call.args[0].body = node  # type: ignore[attr-defined]
        return call

    def _statement(self, node: ast.stmt) -> ast.stmt:
        # What a failed assignment would have set must not keep the last fixture's value.
        targets = sorted(Names([node]).binds) if isinstance(node, ast.Assign | ast.AnnAssign) else []
        forget = "".join(f"{name} = " for name in targets) + f"{HARNESS}.missing"
        holds_check = isinstance(node, ast.For | ast.While | ast.If | ast.Expr) and _holds_check(node)
        handler = f"if not {HARNESS}.absorb({self._uncaught}, {holds_check}): raise\n {forget}"
        guarded: ast.Try = _template(f"try: pass\nexcept:\n {handler}", node)
        guarded.body = [node]
        return guarded


def _is_checking(node: ast.AST) -> bool:
    return _is_hook(node) and node.func.attr == "checking"  # type: ignore[attr-defined]


def _holds_check(node: ast.AST) -> bool:
    return any(map(_is_checking, nodes_in(node)))


def _template(source: str, place: ast.AST) -> Any:
    statement = ast.parse(source).body[0]
    for node in ast.walk(statement):
        ast.copy_location(node, place)
    return statement
