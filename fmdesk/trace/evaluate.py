"""Works out the parts of a condition from recorded values. None of the program runs."""

import ast
import functools
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from fmdesk.runner.subject import UNPARSABLE
from fmdesk.trace.recording import Recording
from fmdesk.values.nodes import ABSENT, DICT, OBJECT, SET, TUPLE, Node, Value

_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}


@functools.lru_cache(maxsize=8)
def _statements(source: str) -> dict[tuple[int, int], ast.AST]:
    """By line and column. Long lines of data are blanked first, if the script parses without them."""
    brief = "\n".join(
        "pass" if len(line) > 2000 and line[0].isalpha() else line for line in source.split("\n")
    )
    for text in (brief, source):
        try:
            nodes = list(ast.walk(ast.parse(text)))
        except UNPARSABLE:
            continue
        bodies = [node.body for node in nodes if isinstance(node, ast.Lambda)]
        places: list[ast.expr | ast.stmt] = [*bodies, *(node for node in nodes if isinstance(node, ast.stmt))]
        return {(node.lineno, node.col_offset): node for node in places}
    return {}


def statement_at(recording: Recording, step: int) -> ast.AST | None:
    site = recording.site(step)
    return _statements(recording.version.source).get((site.line, site.column))


def header(statement: ast.AST | None) -> ast.AST | None:
    """A statement without the blocks that it holds."""
    parts = [getattr(statement, field, None) for field in ("test", "iter", "subject")]
    return next(
        filter(None, parts), None if isinstance(getattr(statement, "body", None), list) else statement
    )


def names_in_reach(recording: Recording, step: int, frame_at: int | None = None) -> dict[str, Value]:
    """As they are at `step`, seen from the frame that runs `frame_at`."""
    moment = recording.moment(step)
    frame = recording.frame(step if frame_at is None else frame_at)
    return moment.globals() | recording.variables(frame, moment)


def operands(node: ast.AST, names: Mapping[str, Value]) -> Iterator[tuple[str, Value]]:
    """The largest plain look-ups in an expression, such as `len(n['objs'])`, with their values."""
    is_look_up = isinstance(node, ast.Name | ast.Subscript | ast.Attribute | ast.Call)
    value = evaluate(node, names) if is_look_up else ABSENT
    if value is not ABSENT:
        yield ast.unparse(node), value
    elif not isinstance(node, ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
        for child in ast.iter_child_nodes(node):
            yield from operands(child, names)


def evaluate(node: ast.AST, names: Mapping[str, Value]) -> Value:
    """ABSENT for anything that would take running code."""
    match node:
        case ast.Constant(value=bool() | int() | float() | str() | bytes() | None as constant):
            return constant
        case ast.Name(id=name, ctx=ast.Load()):
            return names.get(name, ABSENT)
        case ast.Attribute(value=owner, attr=name):
            holder = evaluate(owner, names)
            return holder.get(name) if isinstance(holder, Node) and holder.kind != DICT else ABSENT
        case ast.Subscript(value=owner, slice=index):
            return _item(evaluate(owner, names), evaluate(index, names))
        case ast.Tuple(elts=parts):
            items = [evaluate(part, names) for part in parts]
            return ABSENT if any(item is ABSENT for item in items) else Node(-1, TUPLE, TUPLE).fill(items)
        case ast.Call(func=ast.Name(id="len"), args=[argument]) if "len" not in names:
            sized = evaluate(argument, names)
            if isinstance(sized, Node):
                return ABSENT if sized.kind == OBJECT else len(sized.items)
            return len(sized) if isinstance(sized, str | bytes) else ABSENT
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            number = evaluate(operand, names)
            return -number if type(number) is int else ABSENT
        case ast.BinOp(left=left, op=operation, right=right) if type(operation) in _ARITHMETIC:
            first, second = evaluate(left, names), evaluate(right, names)
            if (
                type(first) is int
                and type(second) is int
                and (second or isinstance(operation, ast.Add | ast.Sub | ast.Mult))
            ):
                return int(_ARITHMETIC[type(operation)](first, second))
    return ABSENT


def _item(holder: Value, key: Value) -> Value:
    if isinstance(holder, str) and type(key) is int and -len(holder) <= key < len(holder):
        return holder[key]
    return (
        holder.get(key)
        if isinstance(holder, Node) and holder.kind not in (SET, OBJECT) and key is not ABSENT
        else ABSENT
    )
