"""One top-level statement as text and tree, and an edit of it."""

import ast
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from fmdesk.child.names import COMPREHENSIONS, Names, parameters
from fmdesk.runner.syntax import parse

ATOM = 15
_OPERATORS: dict[type, int] = {
    ast.Or: 2, ast.And: 3, ast.Not: 4,
    ast.BitOr: 6, ast.BitXor: 7, ast.BitAnd: 8, ast.LShift: 9, ast.RShift: 9,
    ast.Add: 10, ast.Sub: 10, ast.Mult: 11, ast.Div: 11, ast.FloorDiv: 11, ast.Mod: 11, ast.MatMult: 11,
    ast.USub: 12, ast.UAdd: 12, ast.Invert: 12, ast.Pow: 13,
}  # fmt: skip
_LOOSE: dict[type, int] = {ast.NamedExpr: 0, ast.Lambda: 0, ast.Yield: 0, ast.IfExp: 1, ast.Compare: 5}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


class Edit(NamedTuple):
    cost: float
    """How unlikely, and how large, it is. The plainest edits cost 1."""
    line: int
    """Within the statement, from 1."""
    start: int
    end: int
    text: str
    binding: int = 0
    """How tightly the new expression must bind to stand here without brackets."""

    def applied(self, source: str) -> str:
        text = self.text
        if self.binding:
            try:
                text = f"({text})" if precedence(ast.parse(text, mode="eval").body) < self.binding else text
            except SyntaxError:
                text = f"({text})"
        return source[: self.start] + text + source[self.end :]


def precedence(node: ast.AST) -> int:
    if isinstance(node, ast.BoolOp | ast.BinOp | ast.UnaryOp):
        return _OPERATORS[type(node.op)]
    return _LOOSE.get(type(node), ATOM)


class Surroundings(NamedTuple):
    """What the rest of the subject, and the case, offer to an edit of one statement."""

    shared_names: frozenset[str]
    """The subject's global variables."""
    functions: dict[str, int]
    """Its own, with their arities."""
    unread: frozenset[str]
    """Names that it binds and never reads. A fault that drops a step leaves such names behind."""
    words: Sequence[str]
    """Strings that keep coming back in the inputs."""
    contract: str


class Code:
    def __init__(self, text: str, surroundings: Surroundings) -> None:
        self.shared_names, functions, self.unread, self._words, self.contract = surroundings
        self.text, self.tree = text, parse(text)
        self.lines = text.split("\n")
        self._starts = [0, *itertools.accumulate(len(line) + 1 for line in self.lines)]
        self.parents = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}
        inner = [node for node in self.parents if isinstance(node, ast.FunctionDef)]
        self.functions = functions | {node.name: len(node.args.args) for node in inner}
        self._variables: dict[ast.AST, list[str]] = {}
        self._places: dict[ast.AST, tuple[int, int, int]] = {}

    def span(self, node: ast.expr | ast.stmt) -> tuple[int, int]:
        ends = ((node.lineno, node.col_offset), (node.end_lineno or 0, node.end_col_offset or 0))
        # The tree counts columns in bytes.
        start, end = (
            self._starts[line - 1] + len(self.lines[line - 1].encode()[:at].decode()) for line, at in ends
        )
        return start, end

    def line_span(self, node: ast.stmt) -> tuple[int, int]:
        return self._starts[node.lineno - 1], min(len(self.text), self._starts[node.end_lineno or 0])

    def of(self, node: ast.expr | ast.stmt, binding: int = 0) -> str:
        """A node's text, in brackets if it binds less tightly than asked."""
        text = self.text[slice(*self.span(node))]
        return f"({text})" if precedence(node) < binding or (binding and "\n" in text) else text

    def replace(self, cost: float, node: ast.expr, text: str) -> Edit:
        if node not in self._places:
            start, end = self.span(node)
            bracketed = self.text[start - 1 : start] == "(" and self.text[end : end + 1] == ")"
            self._places[node] = start, end, 0 if bracketed else self._binding(node)
        start, end, binding = self._places[node]
        is_bracketed = self.text[start - 2 : start] == " (" and self.text[end : end + 1] == ")"
        if is_bracketed and text.isidentifier():  # A name needs no brackets of its own.
            return Edit(cost, node.lineno, start - 1, end + 1, text)
        return Edit(cost, node.lineno, start, end, text, binding)

    def swap(self, cost: float, first: ast.expr, second: ast.expr, binding: int = 0) -> Edit:
        (start, middle), (later, end) = self.span(first), self.span(second)
        text = self.of(second, binding) + self.text[middle:later] + self.of(first, binding)
        return Edit(cost, first.lineno, start, end, text)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def variables(self, node: ast.AST) -> list[str]:
        """The subject's own variables in reach of a node, innermost first."""
        scopes = [
            scope for scope in self.ancestors(node) if isinstance(scope, (*_FUNCTIONS, *COMPREHENSIONS))
        ]
        key = scopes[0] if scopes else self.tree
        if key not in self._variables:
            names = [name for scope in scopes for name in _bound_in(scope)] + sorted(self.shared_names)
            self._variables[key] = [
                name for name in dict.fromkeys(names) if name not in (*self.functions, "_")
            ]
        return self._variables[key]

    def nearest(self, node: ast.expr | ast.stmt, most: int) -> list[str]:
        """The variables in reach, those that are used closest to the node first."""
        distances = {
            name: min((abs(line - node.lineno) for line in self._uses.get(name, ())), default=9)
            for name in self.variables(node)
        }
        return sorted(distances, key=lambda name: 0 if name in self.unread else distances[name])[:most]

    @cached_property
    def _uses(self) -> dict[str, list[int]]:
        lines: dict[str, list[int]] = {}
        for node in self.parents:
            if isinstance(node, ast.Name):
                lines.setdefault(node.id, []).append(node.lineno)
        return lines

    @cached_property
    def attributes(self) -> list[str]:
        called = {node.func for node in self.parents if isinstance(node, ast.Call)}
        return sorted(
            {node.attr for node in self.parents if isinstance(node, ast.Attribute) and node not in called}
        )

    @cached_property
    def constants(self) -> dict[object, str]:
        """Each short literal with its spelling."""
        nodes = [
            node
            for node in self.parents
            if isinstance(node, ast.Constant) and type(node.value) in (int, float, str)
        ]
        given: dict[object, str] = {word: repr(word) for word in self._words}
        return given | {
            node.value: self.of(node) for node in nodes if len(self.of(node)) <= 20 and self.is_editable(node)
        }

    @cached_property
    def phrases(self) -> list[str]:
        """The short compound expressions, which a repair often reuses."""
        kinds = (ast.Call, ast.Subscript, ast.BinOp, ast.Attribute)
        nodes = [node for node in self.parents if isinstance(node, kinds) and self.is_value(node)]
        return list(
            dict.fromkeys(text for text in map(self.of, nodes) if len(text) <= 32 and "\n" not in text)
        )

    @cached_property
    def fields(self) -> list[str]:
        """The phrases that read a named part of a record, and so serve as variables do."""
        return [text for text in self.phrases if re.fullmatch(r"\w+(\.\w+|\[['\"]\w+['\"]\])", text)][:10]

    @cached_property
    def unchanged(self) -> list[str]:
        """Variables that are given a start and never changed. A fault that drops a step leaves such ones."""
        names = [node for node in self.parents if isinstance(node, ast.Name)]
        stored = Counter(node.id for node in names if isinstance(node.ctx, ast.Store))
        inner = [node for node in self.parents if self.parents[node] is not self.tree]
        started = [
            getattr(target, "id", "")
            for node in inner
            if isinstance(node, ast.Assign)
            for target, value in zip(
                getattr(node.targets[0], "elts", node.targets),
                getattr(node.value, "elts", [node.value]),
                strict=False,
            )
            if re.fullmatch(r"0|-?1|0.0|None|True|False|''", self.of(value))
        ]
        return [name for name in started if stored[name] == 1]

    @cached_property
    def groups(self) -> list[list[str]]:
        """Names that are bound side by side, as in `x, y = point`."""
        rows = [
            node.elts
            for node in self.parents
            if isinstance(node, ast.Tuple) and isinstance(node.ctx, ast.Store)
        ]
        groups = [[one.id for one in row if isinstance(one, ast.Name)] for row in rows]
        return groups + [parameters(node) for node in self.parents if isinstance(node, ast.arguments)]

    def is_editable(self, node: ast.AST) -> bool:
        """Not a docstring, an annotation, a pattern or a part of an f-string."""
        parent = self.parents[node]
        if isinstance(parent, ast.Expr) and isinstance(node, ast.Constant):
            return False
        chain = [node, *self.ancestors(node)]
        return not any(
            isinstance(outer, ast.JoinedStr | ast.pattern)
            or inner is getattr(outer, "annotation", None)
            or inner is getattr(outer, "returns", None)
            for inner, outer in itertools.pairwise(chain)
        )

    def is_value(self, node: ast.expr) -> bool:
        """Something that is read for its value, and not a callee, a target or a whole statement."""
        parent = self.parents[node]
        if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del) or isinstance(parent, ast.Expr):
            return False
        return node is not getattr(parent, "func", None) and not isinstance(node, ast.Slice | ast.Starred)

    def is_test(self, node: ast.expr) -> bool:
        parent = self.parents[node]
        if isinstance(parent, ast.BoolOp) or node in (
            getattr(parent, "test", None),
            *getattr(parent, "ifs", ()),
        ):
            return True
        return isinstance(node, ast.Compare | ast.BoolOp) and not isinstance(parent, ast.Expr)

    def _binding(self, node: ast.expr) -> int:
        parent = self.parents[node]
        if isinstance(parent, ast.BinOp):
            return precedence(parent) + (
                node is (parent.left if isinstance(parent.op, ast.Pow) else parent.right)
            )
        if isinstance(parent, ast.BoolOp | ast.UnaryOp):
            return precedence(parent)
        if isinstance(parent, ast.Compare | ast.IfExp):
            return precedence(parent) + 1
        leads = isinstance(parent, ast.Attribute | ast.Subscript | ast.Starred) and node is parent.value
        return ATOM if leads else 0


def indent_of(code: Code, node: ast.stmt) -> str:
    line = code.lines[node.lineno - 1]
    return line[: len(line) - len(line.lstrip())]


def reindented(text: str, old: str, new: str) -> str:
    return re.sub(f"(?m)^{old}", new, text)


def block_of(code: Code, node: ast.stmt) -> list[ast.stmt]:
    fields = ast.iter_fields(code.parents[node])
    return next(value for _, value in fields if isinstance(value, list) and node in value)


def _bound_in(scope: ast.AST) -> list[str]:
    if isinstance(scope, COMPREHENSIONS):
        return sorted(Names(generator.target for generator in scope.generators).binds)
    assert isinstance(scope, _FUNCTIONS)
    return [*parameters(scope.args), *sorted(Names(scope.body if isinstance(scope.body, list) else []).binds)]
