"""Reads a statement against recorded values: the parts of a condition, and what keeps a loop going.

None of the program runs.
"""

import ast
import functools
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from fmdesk.child.recording.codes import LINE
from fmdesk.runner.syntax import UNPARSABLE, parse
from fmdesk.trace.recording import Recording
from fmdesk.values.nodes import ABSENT, DICT, OBJECT, SET, TUPLE, Node, Opaque, Value, same
from fmdesk.values.text import listed, value_text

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
            nodes = list(ast.walk(parse(text)))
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


def exception_text(error: Value) -> str:
    arguments = error.get("args") if isinstance(error, Node) else None
    if not (isinstance(error, Node) and isinstance(arguments, Node)):
        return value_text(error, 200)
    said = [
        item if isinstance(item, str) and error.type_name != "KeyError" else value_text(item, 80)
        for item in arguments.items
    ]
    return f"{error.type_name}: {', '.join(said)[:200]}" if said else error.type_name


_LAST_STEPS = 4000
_ROUNDS = 8
_MOST_NAMES = 3
_VALUE_LENGTH = 24


def endless_loop(recording: Recording, name: str) -> str:
    """A sentence, or nothing if the last steps do not go round a `while`."""
    rounds = [] if recording.complete else _last_rounds(recording)
    loop = statement_at(recording, rounds[0]) if rounds else None
    if not isinstance(loop, ast.While):
        return ""
    states = [names_in_reach(recording, step) for step in rounds]
    histories = {
        variable: [state[variable] for state in states]
        for variable in _deciding_names(loop)
        if all(variable in state and not isinstance(state[variable], Opaque) for state in states)
    }
    assigned = {
        node.id for node in ast.walk(loop) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    telling = sorted(histories, key=lambda variable: variable not in assigned)[:_MOST_NAMES]
    fates = listed([f"{variable} {_fate(histories[variable])}" for variable in telling])
    return f"{name} does not leave the loop at line {loop.lineno}{': ' if fates else ''}{fates}."


def _last_rounds(recording: Recording) -> list[int]:
    """The latest steps at the head of the outermost loop that is still going round."""
    visits: dict[tuple[int, int], list[int]] = defaultdict(list)
    for step in range(max(len(recording) // 2, len(recording) - _LAST_STEPS), len(recording)):
        if recording.kind(step) == LINE:
            visits[recording.frame(step), recording.line(step)].append(step)
    running = {recording.frame(step) for step in recording.stack(len(recording) - 1)} if visits else ()
    heads = (
        steps
        for (frame, _), steps in sorted(visits.items())
        if frame in running
        and len(steps) >= _ROUNDS
        and isinstance(statement_at(recording, steps[0]), ast.While)
    )
    return next(heads, [])[-_ROUNDS:]


def _deciding_names(loop: ast.While) -> list[str]:
    """Those in its test, or for `while True`, in the tests inside it."""
    inner = [node.test for node in ast.walk(loop) if isinstance(node, ast.If)]
    tests = inner if isinstance(loop.test, ast.Constant) else [loop.test]
    return list(
        dict.fromkeys(node.id for test in tests for node in ast.walk(test) if isinstance(node, ast.Name))
    )


def _fate(values: list[Value]) -> str:
    texts = [value_text(value, _VALUE_LENGTH) for value in values]
    for period in range(1, _ROUNDS // 2):
        if all(map(same, values, values[period:])):
            return f"stays at {texts[0]}" if period == 1 else f"keeps returning to {listed(texts[:period])}"
    return f"goes on {', '.join(texts[-3:])}, …" if len(set(texts[-3:])) > 1 else "keeps changing"
