"""Fits an ordinary module into a script: its function keeps its name, and its own trial runs go."""

import ast
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from fmdesk.child.names import COMPREHENSIONS, DEFINITIONS, Names, parameters
from fmdesk.child.split import ENTRY, Split, Statement
from fmdesk.model.errors import InputError
from fmdesk.runner.subject import UNPARSABLE


class OwnCode(NamedTuple):
    source: str
    function: str
    renamed: dict[str, str]


def split_source(source: str, where: str) -> Split:
    try:
        return Split(source, where)
    except SyntaxError as error:
        raise InputError(where, f"line {error.lineno}: {error.msg}" if error.lineno else error.msg) from error
    except UNPARSABLE as error:
        raise InputError(where, f"not valid Python: {error}") from error


def alias_line(function: str) -> str:
    return "" if function == ENTRY else f"{ENTRY} = {function}\n"


def function_name(script: Split) -> str:
    """The name in the script's `solve = name`, or else `solve`."""
    for part in script.subject:
        if isinstance(part.node, ast.Assign) and part.names.binds == {ENTRY}:
            return part.node.value.id if isinstance(part.node.value, ast.Name) else ENTRY
    return ENTRY


def own_code(source: str, function: str, reserved: Collection[str], where: str) -> OwnCode:
    """The function with what it needs. A global with a reserved name gets an underscore after it."""
    statements = split_source(source, where).statements
    if not any(function in part.names.binds for part in statements):
        raise InputError(where, f"it defines no `{function}`")
    used = {name for part in statements if part.defines for name in part.names.reads} - {function}
    source = _without(source, statements, [part for part in statements if _is_trial(part, function, used)])
    # `import fractions` means the same to both sides, so it is no clash.
    bound = {
        name
        for part in split_source(source, where).statements
        for name in part.names.binds | part.names.rebinds
        if ast.unparse(part.node) != f"import {name}"
    }
    renamed = {}
    for name in sorted(bound & ({*reserved, ENTRY} - ({ENTRY} & {function}))):
        renamed[name] = name + "_"
        while re.search(rf"\b{renamed[name]}\b", source):
            renamed[name] += "_"
        source = _renamed(source, name, renamed[name], where)
    function = renamed.get(function, function)
    whole = split_source(source + alias_line(function), where)
    source = _without(source, whole.statements, [part for part in whole.harness if not _is_text(part)])
    kept = {old: new for old, new in renamed.items() if new in whole.subject_names}
    return OwnCode(source.strip("\n") + "\n", function, kept)


def _is_text(part: Statement) -> bool:
    return isinstance(part.node, ast.Expr) and isinstance(part.node.value, ast.Constant)


def _is_trial(part: Statement, function: str, used: set[str]) -> bool:
    match part.node:
        case ast.If(test=ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()]), orelse=[]):
            return True
        case ast.Expr(value=ast.Call(func=ast.Name(id="print"))):
            return True
    calls = any(
        isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == function
        for node in ast.walk(part.node)
    )
    return calls and not part.defines and not (part.names.binds | part.names.changes) & used


def _without(source: str, statements: list[Statement], unwanted: list[Statement]) -> str:
    """The blank lines after a statement go with it. A line that it shares with another stays."""
    lines = source.split("\n")
    dropped = {index for part in unwanted for index in part.lines}
    dropped -= {index for part in statements if part not in unwanted for index in part.lines}
    for index, line in enumerate(lines):
        if index - 1 in dropped and not line.strip():
            dropped.add(index)
    return "\n".join(line for index, line in enumerate(lines) if index not in dropped).rstrip("\n") + "\n"


def _renamed(source: str, old: str, new: str, where: str) -> str:
    # Columns count UTF-8 bytes.
    lines = source.encode().split(b"\n")
    word = re.compile(rb"\b%s\b" % old.encode())
    edits = set()
    for node in _global_uses(ast.parse(source), old):
        row, column, text = node.lineno - 1, node.col_offset, new
        if isinstance(node, ast.alias) and node.asname:
            column = (node.end_col_offset or 0) - len(old)
        elif isinstance(node, ast.alias):
            text = f"{old} as {new}"
        found = (word.match if isinstance(node, ast.Name) else word.search)(lines[row], column)
        if not found:
            raise InputError(where, f"line {node.lineno}: a case needs the name `{old}`; rename yours")
        edits.add((row, found.start(), found.end(), text))
    for row, start, end, text in sorted(edits, reverse=True):
        lines[row] = lines[row][:start] + text.encode() + lines[row][end:]
    return b"\n".join(lines).decode()


def _global_uses(node: ast.AST, name: str) -> Iterator[ast.stmt | ast.expr | ast.alias]:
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
        yield from (use for method in methods for use in _global_uses(method, name) if use is not method)
        return
    for child in children:
        yield from _global_uses(child, name)
