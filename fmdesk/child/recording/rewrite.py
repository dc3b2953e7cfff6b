"""Rewrites the subject so that it calls the recorder's hooks.

`sys.settrace` would cost a rescan of the heap to find what a line changed, sees different steps in each
Python version, and is switched off by a RecursionError. Rewritten code reports each write as it makes it.
"""

import ast
import pickle
from collections.abc import Iterable
from typing import Any

from ..names import DEFINITIONS, Names
from .codes import BRANCH, FUNCTION, LOOP, PLAIN
from .scopes import Function, Scope, Tables

_IN_PLACE = {
    ast.Add: "iadd", ast.Sub: "isub", ast.Mult: "imul",
    ast.BitOr: "ior", ast.BitAnd: "iand", ast.BitXor: "ixor",
}  # fmt: skip
_SITE_KINDS = {ast.If: BRANCH, ast.Match: BRANCH, ast.For: LOOP, ast.AsyncFor: LOOP, ast.While: LOOP}
_CALLING_FIRST_ARGUMENT = ("map", "filter", "starmap", "reduce", "iter")
_CALLING_KEY = ("sorted", "sort", "min", "max", "groupby", "nsmallest", "nlargest")
_NOT_EXPRESSIONS = ("annotation", "returns", "type_params", "pattern")
_LEAVES = (ast.Name, ast.Constant)
_GROWTH = "__fmdesk_growth__"
_NO_PARENT = -1


def hook_name(name: str) -> str:
    return f"__fmdesk_{name}__"


def _hook(name: str, *arguments: ast.expr | int | str | None) -> ast.Call:
    values = [part if isinstance(part, ast.expr) else ast.Constant(part) for part in arguments]
    return ast.Call(_load(hook_name(name)), values, [])


def _do(name: str, *arguments: ast.expr | int | str | None) -> ast.stmt:
    return ast.Expr(_hook(name, *arguments))


def _load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _bound(*targets: ast.AST | None) -> list[str]:
    """The names that these targets bind, in the order they are written."""
    if len(targets) == 1 and isinstance(targets[0], ast.Name):
        return [targets[0].id]
    nodes = [node for target in targets if target for node in ast.walk(target)]
    order = [node.id for node in nodes if isinstance(node, ast.Name)]
    names = Names(filter(None, targets)).binds
    return sorted(names, key=lambda name: (order.index(name) if name in order else 0, name))


def _in_place(target: ast.Name, operation: ast.operator, operand: ast.expr) -> ast.stmt:
    """A long string is left to Python's own `+=`, which need not copy it."""
    logged = ast.Assign([target], _hook("in_place", _IN_PLACE[type(operation)], _load(target.id), operand))
    if not isinstance(operation, ast.Add) or type(getattr(operand, "value", None)) in (int, float):
        return logged

    def tell(method: str, value: ast.expr) -> ast.expr:
        return ast.Call(ast.Attribute(_load(_GROWTH), method, ast.Load()), [value], [])

    test = ast.NamedExpr(ast.Name(_GROWTH, ast.Store()), _hook("growing", _load(target.id)))
    native = ast.AugAssign(target, operation, tell("operand", operand))
    return ast.If(test, [native, ast.Expr(tell("done", _load(target.id)))], [logged])


def _locate(nodes: Iterable[Any], place: dict[str, Any]) -> None:
    """Gives new nodes their parent's place, in a third of the time that `ast.fix_missing_locations` takes."""
    for node in nodes:
        if type(node) is list:
            _locate(node, place)
        elif isinstance(node, ast.AST) and node._fields:
            fields = vars(node)
            is_placed = "lineno" in fields
            if type(node) not in _LEAVES:
                _locate(fields.values(), fields if is_placed else place)
            if not is_placed:
                fields["lineno"], fields["col_offset"] = place["lineno"], place["col_offset"]
                fields["end_lineno"], fields["end_col_offset"] = place["end_lineno"], place["end_col_offset"]


class Rewriter:
    def __init__(self, tables: Tables, loads_can_write: bool) -> None:
        """`loads_can_write` is for programs with a defaultdict, where `d[k]` may add a key."""
        self._tables, self._loads_can_write = tables, loads_can_write
        self._scope: Scope | None = None
        self._stepped = False  # False in a module's or a class's own statements, which run as one step.

    def __call__(self, statement: ast.stmt, file: str) -> list[ast.stmt]:
        self._tables.file = file
        # Several times faster than deepcopy, which would cost more than recording a small fixture.
        copy = pickle.loads(pickle.dumps(statement))
        statements = self._block([copy], _NO_PARENT, 0)
        _locate(statements, vars(statement))
        return statements

    @property
    def _frame(self) -> ast.expr:
        return _load(self._scope.token) if self._scope else ast.Constant(None)

    def _block(self, statements: list[ast.stmt], parent: int, block: int) -> list[ast.stmt]:
        return [
            ast.copy_location(part, statement)
            for statement in statements
            for part in self._statement(statement, parent, block)
        ]

    def _statement(self, node: ast.stmt, parent: int, block: int) -> list[ast.stmt]:
        declares = isinstance(node, ast.AnnAssign) and node.value is None
        if declares or isinstance(node, ast.Global | ast.Nonlocal):
            return [node]
        site = self._tables.site(node, _SITE_KINDS.get(type(node), PLAIN), parent, block)
        step = _hook("line", self._frame, site)
        after = self._after(node)
        self._expressions_in(node)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            self._function(node)
        elif isinstance(node, ast.ClassDef):
            stepped, self._stepped = self._stepped, False
            node.body = self._block(node.body, _NO_PARENT, 0)
            self._stepped = stepped
        else:
            self._blocks_in(node, site)
        if not self._stepped:
            return [node]
        if isinstance(node, ast.While):
            node.test = ast.BoolOp(ast.Or(), [step, node.test])
            return [node]
        if isinstance(node, ast.For):
            node.iter = _hook("loop", self._frame, site, node.iter)
        elif isinstance(node, ast.AsyncFor):
            node.iter = _hook("async_loop", self._frame, site, node.iter)
        elif isinstance(node, ast.Return) and not node.value:  # As in an async generator, which allows none.
            return [ast.Expr(step), _do("result", self._frame, None), node]
        elif isinstance(node, ast.Return):
            node.value = _hook("result", self._frame, node.value)
        elif (
            isinstance(node, ast.AugAssign)
            and isinstance(node.target, ast.Name)
            and type(node.op) in _IN_PLACE
        ):
            node = _in_place(node.target, node.op, node.value)
        return [ast.Expr(step), node, *after]

    def _after(self, node: ast.stmt) -> list[ast.stmt]:
        """What to report once a statement is done. A walrus may be skipped, so it reports for itself."""
        if isinstance(node, DEFINITIONS):
            is_class = isinstance(node, ast.ClassDef)
            return [*self._note([node.name]), *[_do("defined", _load(node.name))] * is_class]
        match node:
            case ast.Assign(targets=targets) | ast.Delete(targets=targets):
                return self._note(_bound(*targets), deleted=isinstance(node, ast.Delete))
            case ast.AnnAssign(target=target) | ast.AugAssign(target=target):
                return self._note(_bound(target))
            case ast.Import() | ast.ImportFrom():
                return self._note(_bound(node))
            case ast.With() | ast.AsyncWith():
                return [_do("calm", self._frame)]
        return []

    def _blocks_in(self, node: Any, site: int) -> None:
        entering = self._note(_bound(node.target)) if isinstance(node, ast.For | ast.AsyncFor) else []
        if isinstance(node, ast.With | ast.AsyncWith):
            entering = self._note(_bound(*(item.optional_vars for item in node.items)))
        if isinstance(node, ast.AsyncFor | ast.AsyncWith):
            entering.insert(0, _do("resume", self._frame, None))
        for block, field in enumerate(("body", "orelse", "finalbody"), 1):
            if statements := getattr(node, field, None):
                setattr(node, field, self._block(statements, site, block))
        if entering:
            node.body[:0] = entering
        if self._stepped and isinstance(node, ast.Try | ast.TryStar | ast.With | ast.AsyncWith):
            node.body = [self._reporting_exceptions(node.body, [])]
        for block, case in enumerate(getattr(node, "cases", ()), 1):
            case.body = self._block(case.body, site, block)
            if not case.guard:
                case.body[:0] = self._note(_bound(case.pattern))
            elif self._stepped:
                # The pattern's names stay bound even if the guard then fails.
                stores = [self._store(name, _load(name)) for name in _bound(case.pattern)]
                both = ast.Tuple([*stores, case.guard], ast.Load())
                case.guard = ast.Subscript(both, ast.Constant(-1), ast.Load())
        for block, handler in enumerate(getattr(node, "handlers", ()), 4):
            own_site = self._tables.site(handler, PLAIN, site, block)
            handler.body = self._block(handler.body, site, block)
            if self._stepped and handler.name:
                forget = self._note([handler.name], deleted=True)
                handler.body = [ast.Try(self._note([handler.name]) + handler.body, [], [], forget)]
            if self._stepped:
                handler.body.insert(0, _do("handle", self._frame, own_site))

    def _reporting_exceptions(self, body: list[ast.stmt], final: list[ast.stmt]) -> ast.Try:
        return ast.Try(
            body, [ast.ExceptHandler(None, None, [_do("raised", self._frame), ast.Raise()])], [], final
        )

    def _note(self, names: list[str], deleted: bool = False) -> list[ast.stmt]:
        """Statements that report these variables' values."""
        if not self._stepped:
            return []
        return [
            ast.Expr(self._store(name, _hook("unbound") if deleted else _load(name)))
            for name in names
            if name != "*"
        ]

    def _store(self, name: str, value: ast.expr) -> ast.expr:
        holder = self._scope and self._scope.holder(name)
        if not holder:
            return _hook("store_global", name, value)
        return _hook("store", _load(holder.token), holder.slot(name), value)

    def _function(self, node: Function) -> ast.expr:
        """Rewrite a function's body in place. For a lambda, give the body that replaces it."""
        outer, stepped, parent = self._scope, self._stepped, self._frame
        site = self._tables.site(node, FUNCTION, _NO_PARENT, 0)
        scope = self._scope = self._tables.scope(node, site, outer)
        self._stepped = True
        enter = _hook("enter", scope.number, parent, *map(_load, scope.parameters))
        if isinstance(node, ast.Lambda):
            token = ast.arguments([], [ast.arg(scope.token)], None, [], [], None, [])
            line = self._tables.site(node.body, PLAIN, site, 1)
            enter = _hook("run_lambda", enter, line, ast.Lambda(token, self._expression(node.body)))
        else:
            documented = ast.get_docstring(node, clean=False) is not None
            body = [*self._block(node.body[documented:], site, 1), _do("result", self._frame, None)]
            start = ast.Assign([ast.Name(scope.token, ast.Store())], enter)
            node.body[documented:] = [start, self._reporting_exceptions(body, [_do("leave", self._frame)])]
        self._scope, self._stepped = outer, stepped
        return enter

    def _expressions_in(self, node: ast.AST) -> None:
        """Rewrite the expressions below a node, but not the statements."""
        for field, value in ast.iter_fields(node):
            if field in _NOT_EXPRESSIONS or (field == "body" and isinstance(node, ast.Lambda)):
                continue
            if isinstance(value, list):
                value[:] = map(self._part, value)
            elif isinstance(value, ast.AST) and value._fields:
                setattr(node, field, self._part(value))

    def _part(self, value: Any) -> Any:
        if isinstance(value, ast.expr):
            return self._expression(value)
        if isinstance(value, ast.AST) and not isinstance(value, ast.stmt):
            self._expressions_in(value)
        return value

    def _expression(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Name | ast.Constant):
            return node
        self._expressions_in(node)
        hooked = self._hooked(node)
        return node if hooked is node else ast.copy_location(hooked, node)

    def _hooked(self, node: ast.expr) -> ast.expr:
        match node:
            case ast.Call(func=ast.Name(id="locals" | "vars" | "dir"), args=[]):
                return _hook("own_names", node)
            case ast.Call(func=ast.Attribute(value=ast.Name(id="sys"), attr="getrecursionlimit"), args=[]):
                return _hook("recursion_limit")
            case ast.Call(func=ast.Name(id="exec" | "eval")):
                return _hook("executed", node)
            case ast.Call():
                name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
                # The `out.append` of `map(out.append, xs)` is called out of our sight.
                if (
                    name in _CALLING_FIRST_ARGUMENT
                    and node.args
                    and not isinstance(node.args[0], ast.Starred)
                ):
                    node.args[0] = _hook("callee", node.args[0])
                for keyword in node.keywords if name in _CALLING_KEY else ():
                    if keyword.arg == "key":
                        keyword.value = _hook("callee", keyword.value)
                node.func = _hook("callee", node.func)
            case ast.Subscript(ctx=ast.Load()) if self._loads_can_write:
                node.value = _hook("loaded", node.value)
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                node.value = _hook("items", node.value)
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                node.value = _hook("attributes", node.value)
            case ast.Attribute(attr="__dict__"):
                return _hook("fields", node.value)
            case ast.Lambda() if not any(
                isinstance(part, ast.Yield | ast.YieldFrom) for part in ast.walk(node)
            ):
                node.body = self._function(node)
            case ast.NamedExpr() if self._stepped:
                node.value = self._store(node.target.id, node.value)
            case ast.Yield() if self._stepped:
                node.value = _hook("suspend", self._frame, node.value)
                return _hook("resume", self._frame, node)
            case ast.Await() if self._stepped:
                return _hook("resume", self._frame, node)
            case ast.YieldFrom() if self._stepped:
                node.value = _hook("delegate", self._frame, node.value)
        return node
