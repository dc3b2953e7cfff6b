"""Reads a statement against recorded values: the parts of a condition, and what keeps a loop going."""

import ast
import functools
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping

from fmdesk.child.recording.codes import CALL, LINE
from fmdesk.runner.syntax import UNPARSABLE, parse
from fmdesk.trace.expressions import look_up
from fmdesk.trace.recording import Recording
from fmdesk.values.nodes import ABSENT, Node, Opaque, Value, same
from fmdesk.values.text import listed, value_text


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
    return _statements(recording.version.files[site.file]).get((site.line, site.column))


def function_text(source: str, line: int) -> str:
    """Of the outermost function that holds a line, moved to the margin."""
    functions = (
        one for one in _statements(source).values() if isinstance(one, ast.FunctionDef | ast.AsyncFunctionDef)
    )
    spans = [
        (one.lineno, one.end_lineno or 0) for one in functions if one.lineno <= line <= (one.end_lineno or 0)
    ]
    first, last = min(spans, default=(1, 0))
    return textwrap.dedent("\n".join(source.split("\n")[first - 1 : last]))


def header(statement: ast.AST | None) -> ast.AST | None:
    """A statement without the blocks that it holds."""
    parts = [getattr(statement, field, None) for field in ("test", "iter", "subject")]
    return next(
        filter(None, parts), None if isinstance(getattr(statement, "body", None), list) else statement
    )


def lines_run(recording: Recording, step: int) -> range:
    """Those of the statement that a step runs, less the blocks that it holds. For a call, the signature."""
    site, statement = recording.site(step), statement_at(recording, step)
    if recording.kind(step) not in (LINE, CALL):
        return range(0)
    last = getattr(header(statement), "end_lineno", site.line)
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
        last = max(getattr(one, "end_lineno", site.line) for one in ast.walk(statement.args))
    return range(site.line, last + 1)


def names_in_reach(recording: Recording, step: int, frame_at: int | None = None) -> dict[str, Value]:
    """As they are at `step`, seen from the frame that runs `frame_at`."""
    moment = recording.moment(step)
    frame = recording.frame(step if frame_at is None else frame_at)
    return moment.globals() | recording.variables(frame, moment)


def operands(node: ast.AST, names: Mapping[str, Value]) -> Iterator[tuple[ast.AST, Value]]:
    """The largest plain look-ups in an expression, such as `len(n['objs'])`, with their values."""
    is_length = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "len"
    is_read = isinstance(getattr(node, "ctx", None), ast.Load) and not isinstance(node, ast.Tuple | ast.List)
    is_slice = isinstance(getattr(node, "slice", None), ast.Slice)
    value = look_up(node, names) if is_length or (is_read and not is_slice) else ABSENT
    if value is not ABSENT:
        yield node, value
    elif not isinstance(node, ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
        for child in ast.iter_child_nodes(node):
            yield from operands(child, names)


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
    place = recording.version.place(recording.location(rounds[0]))
    return f"{name} does not leave the loop at {place}{': ' if fates else ''}{fates}."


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
