"""A difference in one sentence, built from the recordings."""

import ast
from collections.abc import Sequence

from fmdesk.child.recording.codes import EXCEPTION, LOOP, YIELD
from fmdesk.diff.values import counterparts
from fmdesk.trace.align import Alignment
from fmdesk.trace.evaluate import exception_text, header, names_in_reach, operands, statement_at
from fmdesk.trace.expressions import look_up
from fmdesk.trace.twins import Difference
from fmdesk.values.nodes import ABSENT, Node, Opaque, Value, same
from fmdesk.values.text import accessor, listed, shown_entries, value_text

_MOST_OPERANDS, _VALUE_LENGTH = 4, 60


def explain(alignment: Alignment, difference: Difference, names: Sequence[str]) -> str:
    """`names` are the two versions'."""
    wording = {"branch": _branch, "value": _value, "exception": _exception}[difference.kind]
    return f"{_place(alignment, difference, names)}: {wording(alignment, difference, names)}."


def _place(alignment: Alignment, difference: Difference, names: Sequence[str]) -> str:
    lines = [
        recording.line(step) for recording, step in zip(alignment.recordings, difference.steps, strict=True)
    ]
    if difference.side is not None:
        return f"Line {lines[difference.side]} of {names[difference.side]}"
    return f"Line {lines[0]}" + ("" if lines[0] == lines[1] else f" ({lines[1]} in {names[1]})")


def _acting(difference: Difference) -> tuple[int, ...]:
    return (0, 1) if difference.side is None else (difference.side,)


def _given(alignment: Alignment, difference: Difference, names: Sequence[str]) -> str:
    """The values that the deciding statement looks at, without a part of the test that both sides share."""
    sides = _acting(difference)
    tests = {side: header(statement_at(alignment.recordings[side], difference.steps[side])) for side in sides}
    parts = {
        side: list(test.values) if isinstance(test, ast.BoolOp) else [test]
        for side, test in tests.items()
        if test
    }
    shared = (
        set.intersection(*({ast.dump(part) for part in own} for own in parts.values()))
        if len(parts) == 2
        else set()
    )
    values: dict[str, dict[int, Value]] = {}
    changed: set[str] = set()
    for side, own in parts.items():
        reach = names_in_reach(alignment.recordings[side], difference.steps[side])
        for part in own:
            for text, value in operands(part, reach):
                if not isinstance(value, Opaque):
                    values.setdefault(text, {})[side] = value
                    changed |= set() if ast.dump(part) in shared else {text}
    unequal = {text for text, found in values.items() if len(found) == 2 and not same(found[0], found[1])}
    said = []
    for text in [text for text in values if text in changed | unequal] or list(values):
        shown = [value_text(value, _VALUE_LENGTH) for value in values[text].values()]
        said.append(f"{text} = {shown[0]}" + (f" ({shown[1]} in {names[1]})" if text in unequal else ""))
    return f"with {listed(said[:_MOST_OPERANDS])}, " if said else ""


def _branch(alignment: Alignment, difference: Difference, names: Sequence[str]) -> str:
    def action(side: int) -> str:
        recording, step, own = alignment.recordings[side], difference.steps[side], alignment.sides[side]
        taken = own.block_taken(step)
        if isinstance(statement_at(recording, step), ast.Match):
            return f"takes case {taken}" if taken else "matches no case"
        if recording.site(step).kind != LOOP:
            return "takes the branch" if taken == 1 else "does not take the branch"
        if own.is_round_again(step):
            return "goes round again" if taken == 1 else "leaves the loop"
        return "enters the loop" if taken == 1 else "skips the loop"

    given = _given(alignment, difference, names)
    if difference.side is not None:
        actor, other = names[difference.side], names[1 - difference.side]
        return f"{given}{actor} {action(difference.side)}, and {other} has no such test"
    actions = [action(0), action(1)]
    if sorted(actions) == ["does not take the branch", "takes the branch"]:
        taker = actions.index("takes the branch")
        return f"{given}{names[taker]} takes the branch and {names[1 - taker]} does not"
    return f"{given}{names[0]} {actions[0]} and {names[1]} {actions[1]}"


def _value(alignment: Alignment, difference: Difference, names: Sequence[str]) -> str:
    recordings, steps = alignment.recordings, difference.seen_at
    if not difference.name:
        inner = recordings[0].function(recordings[0].frame(steps[0])).name
        within = f"from {inner}, " if recordings[0].depth(steps[0]) else ""
        return within + " and ".join(
            f"{name} {'yields' if one.kind(at) == YIELD else 'returns'} {text}"
            for name, one, at, text in zip(
                names, recordings, steps, _outcome_texts(alignment, steps), strict=True
            )
        )
    values = []
    for recording, step in zip(recordings, steps, strict=True):
        found = (
            _look_up(difference.name, names_in_reach(recording, step, at))
            for at in recording.stack(step)[::-1]
        )
        values.append(next((value for value in found if value is not ABSENT), ABSENT))
    name, first, second = _narrowed(difference.name, values[0], values[1])
    shown = [value_text(value, 90) for value in (first, second)]
    if difference.side is not None:
        side = difference.side
        return f"{name} becomes {shown[side]}, and stays {shown[1 - side]} in {names[1 - side]}"
    return f"{name} becomes {shown[0]} in {names[0]} and {shown[1]} in {names[1]}"


def _outcome_texts(alignment: Alignment, steps: tuple[int, int]) -> list[str]:
    """Long values are cut, so those that start alike are shown by the part that differs."""
    values = [one.outcome(one.moment(at)) for one, at in zip(alignment.recordings, steps, strict=True)]
    texts = [value_text(value, 90) for value in values]
    if texts[0] != texts[1]:
        return texts
    name, *parts = _narrowed("r", values[0], values[1])
    return [f"r with {name} = {value_text(part, 90)}" for part in parts]


def _look_up(expression: str, names: dict[str, Value]) -> Value:
    try:
        return look_up(ast.parse(expression, mode="eval").body, names)
    except SyntaxError:
        return ABSENT


def _narrowed(name: str, first: Value, second: Value) -> tuple[str, Value, Value]:
    """Go down into long values until the texts would show the difference."""
    for _ in range(8):
        if not (isinstance(first, Node) and isinstance(second, Node)) or first.kind != second.kind:
            break
        if all(len(value_text(value, 90)) < 90 for value in (first, second)):
            break
        if len(first.items) != len(second.items):
            return f"len({name})", len(first.items), len(second.items)
        pairs = zip(shown_entries(first), counterparts(first, second), strict=True)
        found = next(((key, item, other) for (key, item), other in pairs if not same(item, other)), None)
        if not found:
            break
        name, first, second = name + accessor(first, found[0]), found[1], found[2]
    return name, first, second


def _exception(alignment: Alignment, difference: Difference, names: Sequence[str]) -> str:
    def raises(side: int) -> str:
        recording = alignment.recordings[side]
        error = recording.outcome(recording.moment(difference.steps[side]))
        return f"{names[side]} raises {exception_text(error)}"

    side = difference.side
    if side is None:
        return f"{raises(0)}, and {raises(1)}"
    recording = alignment.recordings[side]
    if recording.kind(difference.steps[side]) != EXCEPTION:
        return (
            f"{names[1 - side]} finishes, and the recording of {names[side]} stops here. {recording.ending}"
        )
    return f"{_given(alignment, difference, names)}{raises(side)}, and {names[1 - side]} does not"
