"""The tables that the rewriter fills in: where each site is, and which variables each function has."""

import ast
from collections.abc import Iterable, Iterator

from ..names import DEFINITIONS, Names, parameters

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Scope:
    def __init__(self, node: Function, number: int, site: int, outer: "Scope | None") -> None:
        self.number, self.site, self.outer = number, site, outer
        self.name = "<lambda>" if isinstance(node, ast.Lambda) else node.name
        self.is_async = isinstance(node, ast.AsyncFunctionDef)
        self.depth: int = outer.depth + 1 if outer else 0
        self.token = f"__fmdesk_frame{self.depth}__"
        """The local that holds the recorder's Frame. Inner functions reach it through their closure."""
        body: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else list(node.body)
        self.globals = set(_declared_global(body))
        used = Names(body)
        self.nonlocals = used.nonlocals
        self.parameters = parameters(node.args)
        self.variables = ["", *self.parameters]
        self._own = (used.binds | set(self.parameters)) - self.globals - self.nonlocals
        borrowed = (used.reads | self.nonlocals) - self._own - self.globals
        self.free = sorted(name for name in borrowed if outer and outer.owner(name))

    def owner(self, name: str) -> "Scope | None":
        """The function whose variable this is. None for a global."""
        if name in self._own:
            return self
        return self.outer.owner(name) if self.outer and name not in self.globals else None

    def holder(self, name: str) -> "Scope | None":
        """As `owner`, for a name that this function assigns."""
        return self.owner(name) if name in self.globals or name in self.nonlocals else self

    def slot(self, name: str) -> int:
        if name not in self.variables:
            self.variables.append(name)
        return self.variables.index(name)


class Tables:
    def __init__(self) -> None:
        self.scopes: list[Scope] = []
        self.sites: list[list[int | str]] = []
        """File, line, column, kind, enclosing site, which of its blocks this is in, the body's last line."""
        self.file = ""
        """The one that is being rewritten."""

    def site(self, node: ast.stmt | ast.expr, kind: int, parent: int, block: int) -> int:
        body = getattr(node, "body", None)
        last = body[-1] if isinstance(body, list) else node
        self.sites.append(
            [self.file, node.lineno, node.col_offset, kind, parent, block, last.end_lineno or node.lineno]
        )
        return len(self.sites) - 1

    def scope(self, node: Function, site: int, outer: Scope | None) -> Scope:
        self.scopes.append(Scope(node, len(self.scopes), site, outer))
        return self.scopes[-1]


def _declared_global(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Global):
            yield from node.names
        elif not isinstance(node, (*DEFINITIONS, ast.expr)):
            yield from _declared_global(ast.iter_child_nodes(node))
