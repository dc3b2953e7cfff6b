"""Says which loop a run that never ends is caught in, and what keeps it there."""

import ast
from collections import defaultdict

from fmdesk.child.recording.codes import LINE
from fmdesk.trace.evaluate import names_in_reach, statement_at
from fmdesk.trace.recording import Recording
from fmdesk.values.nodes import Opaque, Value, same
from fmdesk.values.text import listed, value_text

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
