"""Which global names a top-level statement binds, reads and changes."""

import ast
from collections.abc import Iterable, Iterator
from typing import Any

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)

_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_NAMED = (
    ast.alias,
    ast.Global,
    ast.Nonlocal,
    ast.ExceptHandler,
    ast.MatchAs,
    ast.MatchStar,
    ast.MatchMapping,
)
_LOOKUPS = (ast.Attribute, ast.Subscript)
_NOTEWORTHY = {*DEFINITIONS, *COMPREHENSIONS, *_NAMED, *_LOOKUPS, ast.Lambda, ast.Expr}
_WITHOUT_NAMES = {"ctx", "op", "ops", "type_comment"}
_PARTS = {
    kind: [field for field in kind._fields if field not in _WITHOUT_NAMES]
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST) and kind is not ast.Constant
}


def statements_in(statement: ast.stmt) -> Iterator[ast.AST]:
    """Itself and those inside it, at any depth. Unlike `ast.walk`, it does not go through expressions."""
    pending: list[ast.AST] = [statement]
    for node in pending:
        yield node
        for block in _BLOCKS:
            pending += getattr(node, block, ())


def nodes_in(top: ast.AST) -> list[Any]:
    """As `ast.walk`, but several times quicker, and without constants."""
    pending: list[Any] = [top]
    nodes = []
    for node in pending:
        if type(node) is list:
            pending += node
        elif (fields := _PARTS.get(type(node))) is not None:
            nodes.append(node)
            for field in fields:
                pending.append(getattr(node, field, None))
    return nodes


def parameters(arguments: ast.arguments) -> list[str]:
    every = [
        *arguments.posonlyargs,
        *arguments.args,
        arguments.vararg,
        *arguments.kwonlyargs,
        arguments.kwarg,
    ]
    return [argument.arg for argument in every if argument]


class Names:
    """The use of names in one scope, with what the scopes inside it take from outside."""

    def __init__(self, nodes: Iterable[ast.AST]) -> None:
        self.binds: set[str] = set()
        self.reads: set[str] = set()
        self.changes: set[str] = set()
        """Names whose object is stored into, or handed to a call that is made for its effect."""
        self.rebinds: set[str] = set()
        """Names that a function declares `global`."""
        self.nonlocals: set[str] = set()
        pending: list[Any] = list(nodes)
        for node in pending:
            kind = type(node)
            if kind is ast.Name:
                (self.reads if type(node.ctx) is ast.Load else self.binds).add(node.id)
            elif kind is list:
                pending += node
            elif kind in _NOTEWORTHY and (parts := self._visit(node)) is not None:
                pending += parts
            else:
                for field in _PARTS.get(kind, ()):
                    pending.append(getattr(node, field, None))

    def _visit(self, node: ast.AST) -> list[ast.AST] | None:
        """The parts that belong to this scope, or None if they all do."""
        if isinstance(node, _LOOKUPS):
            if not isinstance(node.ctx, ast.Load):
                self._changed(node)
            return None
        if isinstance(node, DEFINITIONS):
            return self._definition(node)
        if isinstance(node, ast.Lambda):
            self._nested([node.body], parameters(node.args))
            return [node.args]
        if isinstance(node, COMPREHENSIONS):
            self._nested(ast.iter_child_nodes(node), ())
            return [node.generators[0].iter]
        if isinstance(node, ast.alias):
            self.binds.add((node.asname or node.name).partition(".")[0])
        elif isinstance(node, ast.Global):
            self.rebinds.update(node.names)
        elif isinstance(node, ast.Nonlocal):
            self.nonlocals.update(node.names)
        elif isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar) and node.name:
            self.binds.add(node.name)
        elif isinstance(node, ast.MatchMapping) and node.rest:
            self.binds.add(node.rest)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            self._changed(node.value.func)
            self.changes.update(first.id for first in node.value.args[:1] if isinstance(first, ast.Name))
        return None

    def _definition(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> list[ast.AST]:
        self.binds.add(node.name)
        for decorator in node.decorator_list:
            self._changed(decorator)
        if isinstance(node, ast.ClassDef):
            # A class body's names do not hide globals from its methods.
            body = Names(node.body)
            self.reads |= body.reads
            self.rebinds |= body.rebinds
            return [*node.decorator_list, *node.bases, *node.keywords]
        self._nested(node.body, parameters(node.args))
        return [*node.decorator_list, node.args, *([node.returns] if node.returns else [])]

    def _nested(self, body: Iterable[ast.AST], arguments: Iterable[str]) -> None:
        inner = Names(body)
        self.reads |= (inner.reads - inner.binds - set(arguments)) | inner.rebinds | inner.nonlocals
        self.rebinds |= inner.rebinds

    def _changed(self, node: ast.expr) -> None:
        while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
            node = node.func if isinstance(node, ast.Call) else node.value
        if isinstance(node, ast.Name):
            self.changes.add(node.id)


def global_uses(node: ast.AST, name: str) -> Iterator[ast.stmt | ast.expr | ast.alias]:
    """The nodes that bind or read a global, leaving out the scopes in which the name means another."""
    children = list(ast.iter_child_nodes(node))
    if (
        (isinstance(node, ast.Name) and node.id == name)
        or (isinstance(node, DEFINITIONS) and node.name == name)
        or (isinstance(node, ast.Global) and name in node.names)
        or (isinstance(node, ast.alias) and (node.asname or node.name) == name)
    ):
        yield node
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        body: list[ast.AST] = [*node.body] if isinstance(node.body, list) else [node.body]
        inner = Names(body)
        if name in {*inner.binds, *parameters(node.args)} - inner.rebinds:
            children = [child for child in children if child not in body]
    elif isinstance(node, COMPREHENSIONS) and name in Names(one.target for one in node.generators).binds:
        children = [node.generators[0].iter]
    elif isinstance(node, ast.ClassDef) and name in Names(node.body).binds:
        # It is an attribute in the body, and still the global inside the methods.
        methods = [part for part in node.body if isinstance(part, DEFINITIONS)]
        yield from (use for method in methods for use in global_uses(method, name) if use is not method)
        return
    for child in children:
        yield from global_uses(child, name)
