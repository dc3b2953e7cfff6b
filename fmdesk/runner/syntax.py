"""Parses a case's sources, which may be written for a newer Python than the one that fmdesk runs on."""

import ast
import functools
import warnings
from collections.abc import Collection
from typing import Any

from fmdesk.child.split import Split
from fmdesk.model.errors import FmdeskError, InputError
from fmdesk.runner import decode
from fmdesk.runner.child import Child, ChildLost
from fmdesk.runner.pool import Context, newest_in_use

UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_OLDER_NODES = {"TypeAlias": "Assign", "TemplateStr": "JoinedStr", "Interpolation": "FormattedValue"}


def parse(source: str, filename: str = "<unknown>") -> ast.Module:
    """Every interpreter that accepts a source gives the same tree, so this one is tried first: it needs no
    process. What it rejects goes to the newest interpreter that is running case code."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source, filename)
    except SyntaxError:
        if not (newer := newest_in_use()):
            raise
        reply = _ask(newer, source, filename)
        if reply is None:
            raise
    if isinstance(reply, SyntaxError):
        raise SyntaxError(*reply.args)
    return reply


def check_syntax(source: str, filename: str) -> None:
    """Raises SyntaxError also for what only compiling finds, such as a `return` outside a function."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, filename, "exec", dont_inherit=True)  # It runs nothing.
    except SyntaxError:
        if not getattr(parse(source, filename), "is_newer", False):
            raise


def split_source(source: str, where: str, wanted: Collection[str] = (), host: Split | None = None) -> Split:
    try:
        return Split(source, where, parse, wanted, host)
    except SyntaxError as error:
        raise InputError(where, f"line {error.lineno}: {error.msg}" if error.lineno else error.msg) from error
    except UNPARSABLE as error:
        raise InputError(where, f"not valid Python: {error}") from error


@functools.lru_cache(maxsize=16)
def _ask(newer: tuple[Any, Any], source: str, filename: str) -> ast.Module | SyntaxError | None:
    pool, launcher = newer
    try:
        with Child(Context(pool), launcher, {"t": "questions"}, {}) as child, child.distrusted():
            child.send({"t": "parse", "source": source, "filename": filename})
            reply = child.receive(child.context.deadline())
            if "tree" in reply:
                return _tree(reply["tree"])
            message, line, column = reply["place"]
            return SyntaxError(message, (filename, line, column, "")) if message else None
    except (ChildLost, FmdeskError):
        return None


def _tree(rows: list[Any]) -> ast.Module:
    """Nodes that this Python lacks become the nearest that it has."""
    kinds = [getattr(ast, name, None) or getattr(ast, _OLDER_NODES.get(name, "expr")) for name, _ in rows]
    nodes = [kind.__new__(kind) for kind in kinds]

    def value(sent: Any) -> Any:
        if isinstance(sent, list):
            return list(map(value, sent))
        return nodes[sent["at"]] if "at" in sent else decode.atom(sent["atom"]) if "atom" in sent else ...

    for node, (_, fields) in zip(nodes, rows, strict=True):
        vars(node).update({name: value(sent) for name, sent in fields.items()})
        if isinstance(node, ast.Assign) and "name" in fields:
            node.targets = [value(fields["name"])]
    tree: ast.Module = nodes[0]
    vars(tree)["is_newer"] = True
    return tree
