"""A script, compiled statement by statement, and the fresh namespaces that it runs in."""

import __future__

import ast
import contextlib
import decimal
import linecache
import sys
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .guards import guard_statement, hook_check
from .split import VARIANT, Split, Statement

Namespace = dict[str, Any]
Rewrite = Callable[[ast.stmt, str], list[ast.stmt]]

_RECURSION_LIMIT = sys.getrecursionlimit()
_shared_code: dict[object, types.CodeType] = {}
"""What the versions of this process's one case have in common is compiled once."""


class Program:
    def __init__(
        self, source: str, filename: str, rewrite_subject: Rewrite | None, all_subject: bool = False
    ) -> None:
        self.filename = filename
        self._listing = (len(source), None, [line + "\n" for line in source.split("\n")], filename)
        self._rewrite_subject = rewrite_subject
        self.split = Split(source, filename)
        for part in self.split.statements:
            part.in_subject |= all_subject
            if not part.in_subject:
                hook_check(part.node)
        self._flags = _future_flags(self.split.statements)
        self._variant_statement = next((part for part in self.split.statements if part.sets_variant), None)
        self._code: dict[tuple[Statement, bool], types.CodeType] = {}

    def start(self) -> Namespace:
        """Undo what an earlier run may have changed in the interpreter, and give the subject's globals."""
        linecache.cache[self.filename] = self._listing
        decimal.setcontext(decimal.Context())
        sys.setrecursionlimit(_RECURSION_LIMIT + _depth() + 2)
        sys.argv = [self.filename]
        module = sys.modules["__main__"] = types.ModuleType("__main__")
        module.__file__ = self.filename
        return vars(module)

    def execute(self, part: Statement, namespace: Namespace, variant: int, guarded: bool = False) -> None:
        if part is self._variant_statement:
            namespace[VARIANT] = variant
        elif part.data:
            part.data.assign(namespace, self.filename, part.node.lineno)
        else:
            exec(self.compiled(part, guarded and part.drives), namespace)

    def release_data(self, namespace: Namespace) -> None:
        """Globals are in a cycle, and would keep it. Reusing its memory is much cheaper than new pages."""
        for part in self.split.statements:
            if part.data:
                namespace.pop(part.data.name, None)

    @contextlib.contextmanager
    def replacing(self, statements: Sequence[tuple[int, str]]) -> Iterator[None]:
        """Run other text in place of some of the subject's statements, given by their position."""
        usual = self._code
        self._code = usual | {
            (self.split.statements[position], False): compile(text, self.filename, "exec", self._flags, True)
            for position, text in statements
        }
        try:
            yield
        finally:
            replaced = {(self.split.statements[position], False) for position, _ in statements}
            self._code = usual | {key: code for key, code in self._code.items() if key not in replaced}

    def compiled(self, part: Statement, guarded: bool) -> types.CodeType:
        if (part, guarded) not in self._code:
            self._code[part, guarded] = self._compile(part, guarded)
        return self._code[part, guarded]

    def _compile(self, part: Statement, guarded: bool) -> types.CodeType:
        if part.in_subject and self._rewrite_subject:
            return self._module(self._rewrite_subject(part.node, self.filename))
        key = (part.spelling, part.node.lineno, part.in_subject, guarded, self._flags)
        if key in _shared_code:
            return _refiled(_shared_code[key], self.filename)
        node = guard_statement(part.node) if guarded and not part.in_subject else part.node
        return _shared_code.setdefault(key, self._module([node]))

    def _module(self, body: list[ast.stmt]) -> types.CodeType:
        code: types.CodeType = compile(ast.Module(body, []), self.filename, "exec", self._flags, True)
        return code


def _refiled(code: types.CodeType, filename: str) -> types.CodeType:
    constants = (
        _refiled(one, filename) if isinstance(one, types.CodeType) else one for one in code.co_consts
    )
    return code.replace(co_filename=filename, co_consts=tuple(constants))


def _future_flags(statements: list[Statement]) -> int:
    features = {name for part in statements if part.imports_future for name in part.names.binds}
    return sum(getattr(getattr(__future__, name, None), "compiler_flag", 0) for name in features)


def _depth() -> int:
    depth = 0
    frame: types.FrameType | None = sys._getframe()
    while frame:
        depth, frame = depth + 1, frame.f_back
    return depth
