"""A difference in one sentence, built from the recordings."""

import ast
from collections.abc import Sequence

from fmdesk.child.recording.codes import CALL, EXCEPTION, KINDS, LINE, LOOP, YIELD
from fmdesk.diff.lines import source_lines
from fmdesk.diff.values import contrast, counterparts
from fmdesk.trace.align import Alignment
from fmdesk.trace.evaluate import exception_text, header, names_in_reach, operands, statement_at
from fmdesk.trace.expressions import look_up
from fmdesk.trace.heap import Moment
from fmdesk.trace.recording import Recording
from fmdesk.trace.twins import Difference
from fmdesk.values.nodes import ABSENT, LIST, OBJECT, TUPLE, Node, Opaque, Value, same
from fmdesk.values.text import accessor, listed, shorten, shown_entries, value_text

_MOST_OPERANDS, _VALUE_LENGTH, _LONG_VALUE = 4, 60, 90


def explain(alignment: Alignment, difference: Difference, names: Sequence[str]) -> str:
    """`names` are the two versions'."""
    wording = {"branch": _branch, "value": _value, "exception": _exception}[difference.kind]
    return f"{_place(alignment, difference, names)}: {wording(alignment, difference, names)}."


def _place(alignment: Alignment, difference: Difference, names: Sequence[str]) -> str:
    if difference.side is not None:
        side = difference.side
        return sided_place(alignment.recordings[side], difference.steps[side], names[side])
    ours, theirs = map(Recording.location, alignment.recordings, difference.steps)
    place = alignment.recordings[0].version.place(ours)
    return f"L{place[1:]}" + ("" if ours.line == theirs.line else f" ({theirs.line} in {names[1]})")


def sided_place(recording: Recording, step: int, name: str) -> str:
    """To begin a sentence about one side alone."""
    place = recording.version.place(recording.location(step))
    return f"L{place[1:]} {'in' if ' of ' in place else 'of'} {name}"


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
    reaches = [names_in_reach(alignment.recordings[side], difference.steps[side]) for side in sides]
    values: dict[str, list[Value]] = {}
    changed: set[str] = set()
    for reach, side in zip(reaches, sides, strict=True):
        for part in parts.get(side, ()):
            for operand, value in operands(part, reach):
                if not isinstance(value, Opaque):
                    values[text := ast.unparse(operand)] = [look_up(operand, one) for one in reaches]
                    changed |= set() if ast.dump(part) in shared else {text}
    unequal = {
        text for text, found in values.items() if ABSENT not in found and not same(found[0], found[-1])
    }
    said = []
    for text in [text for text in values if text in changed | unequal] or list(values):
        known = [value for value in values[text] if value is not ABSENT]
        shown = contrast(known[0], known[-1], _VALUE_LENGTH)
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
    if actions[0] == actions[1]:
        # The test comes out alike, and only one side has an `else` for it.
        alike = "neither takes the branch" if "branch" in actions[0] else f"each {actions[0]}"
        onward = [f"{names[side]} {_onward(alignment, side, difference.steps[side])}" for side in (0, 1)]
        return f"{given}{alike}, but then {onward[0]} and {onward[1]}"
    if sorted(actions) == ["does not take the branch", "takes the branch"]:
        taker = actions.index("takes the branch")
        return f"{given}{names[taker]} takes the branch and {names[1 - taker]} does not"
    return f"{given}{names[0]} {actions[0]} and {names[1]} {actions[1]}"


def _onward(alignment: Alignment, side: int, step: int) -> str:
    recording, after = alignment.recordings[side], alignment.sides[side].following[step]
    if recording.kind(after) != LINE:
        return "returns"
    site = recording.site(after)
    text = source_lines(recording.version.files[site.file])[site.line - 1].strip()
    return f"goes to line {site.line} (`{shorten(text, _VALUE_LENGTH)}`)"


def _value(alignment: Alignment, difference: Difference, names: Sequence[str]) -> str:
    recordings, steps, side = alignment.recordings, difference.seen_at, difference.side
    moments = [one.moment(at) for one, at in zip(recordings, steps, strict=True)]
    function = recordings[0].function(recordings[0].frame(steps[0]))
    if not difference.name:
        texts = _outcome_texts(*map(Recording.outcome, recordings, moments))
        within = f"from {function.name}, " if recordings[0].depth(steps[0]) else ""
        if texts[0] == texts[1] and recordings[0].kind(steps[0]) == recordings[1].kind(steps[1]):
            return f"{within}both give {texts[0]}, in values that look alike but are not taken for equal"
        return within + " and ".join(
            f"{name} {'yields' if one.kind(at) == YIELD else 'returns'} {text}"
            for name, one, at, text in zip(names, recordings, steps, texts, strict=True)
        )
    whole = [moment.value(frozen) for moment, frozen in zip(moments, difference.frozen, strict=True)]
    if side is not None and (said := _hides_shared(difference.name, whole, side, moments[1 - side], names)):
        return said
    name, first, second = _narrowed(difference.name, whole[0], whole[1])
    shown = contrast(first, second, _LONG_VALUE)
    if side is None and _is_argument(alignment, difference):
        return (
            f"{function.name} is called with {name} = {shown[0]} in {names[0]} and {shown[1]} in {names[1]}"
        )
    if side is not None:
        return f"{name} becomes {shown[side]}, and stays {shown[1 - side]} in {names[1 - side]}"
    return f"{name} becomes {shown[0]} in {names[0]} and {shown[1]} in {names[1]}"


def _outcome_texts(first: Value, second: Value) -> Sequence[str]:
    """Long values that start alike are shown by the part that differs."""
    name, *parts = _narrowed("r", first, second)
    if name == "r" or value_text(first, _LONG_VALUE) != value_text(second, _LONG_VALUE):
        return contrast(first, second, _LONG_VALUE)
    return [f"r with {name} = {text}" for text in contrast(parts[0], parts[1], _LONG_VALUE)]


def _is_argument(alignment: Alignment, difference: Difference) -> bool:
    """The caller, whose line is named, may have a variable of the same name."""
    recording, step = alignment.recordings[0], difference.seen_at[0]
    if (
        recording.kind(step) != CALL
        or difference.name not in recording.function(recording.frame(step)).variables
    ):
        return False
    variable = recording.variable_ids(recording.frame(step))[difference.name]
    return bool(recording.frozen(variable, step) == difference.frozen[0])


def shared_instead(holder: Value, field: Value, moment: Moment) -> str:
    """The class variable that an instance reads for a field that it does not have, if there is one."""
    if not (isinstance(holder, Node) and holder.kind == OBJECT and holder.get(field) is ABSENT):
        return ""
    name = f"{holder.type_name}.{field!s}"
    return name if name in moment.globals() else ""


def _hides_shared(name: str, whole: list[Value], side: int, other: Moment, names: Sequence[str]) -> str:
    holder = whole[side]
    for field, value in holder.entries() if isinstance(holder, Node) and holder.kind == OBJECT else ():
        if shared := shared_instead(whole[1 - side], field, other):
            return (
                f"{name}.{field!s} becomes its own {value_text(value, _VALUE_LENGTH)}, "
                f"and in {names[1 - side]} it is still the shared {shared}"
            )
    return ""


def _narrowed(name: str, first: Value, second: Value) -> tuple[str, Value, Value]:
    """Goes down into long values, as far as both have a part under the same key or index."""
    passed: set[Value] = set()
    for _ in range(8):
        if not (isinstance(first, Node) and isinstance(second, Node)) or first.kind != second.kind:
            break
        if all(len(value_text(value, _LONG_VALUE)) < _LONG_VALUE for value in (first, second)):
            break
        if first.attributes and second.attributes and same(first, second):
            first, second = first.attributes, second.attributes
        if first.kind != OBJECT and first.size != second.size:
            return f"len({name})", first.size, second.size
        against = second.items if first.kind in (LIST, TUPLE) else counterparts(first, second)
        pairs = zip(shown_entries(first), against, strict=True)
        passed.add(first)  # A part that leads back here differs too, and says nothing new.
        unequal = ((key, item, other) for (key, item), other in pairs if not same(item, other))
        found = next((part for part in unequal if part[1] not in passed), None)
        if not found or found[2] is ABSENT:
            break
        name, first, second = name + accessor(first, found[0]), found[1], found[2]
    return name, first, second


def _exception(alignment: Alignment, difference: Difference, names: Sequence[str]) -> str:
    side = difference.side
    if side is None:
        errors = [
            one.outcome(one.moment(at))
            for one, at in zip(alignment.recordings, difference.steps, strict=True)
        ]
        texts = list(map(exception_text, errors))
        if texts[0] == texts[1]:
            texts = list(contrast(errors[0], errors[1], _LONG_VALUE))
        return f"{names[0]} raises {texts[0]}, and {names[1]} raises {texts[1]}"
    recording = alignment.recordings[side]
    if recording.kind(difference.steps[side]) != EXCEPTION:
        return (
            f"{names[1 - side]} finishes, and the recording of {names[side]} stops here. {recording.ending}"
        )
    error, other = recording.outcome(recording.moment(difference.steps[side])), alignment.recordings[1 - side]
    # The other side may raise elsewhere.
    here = " here" if any(code % KINDS == EXCEPTION for code in set(other.codes)) else ""
    raises = f"{names[side]} raises {exception_text(error)}"
    return f"{_given(alignment, difference, names)}{raises}, and {names[1 - side]} does not{here}"
