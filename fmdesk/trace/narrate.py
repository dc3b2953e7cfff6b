"""What happens at a step, in a sentence."""

from bisect import bisect_left
from collections.abc import Sequence

from fmdesk.child.recording.codes import CALL, EXCEPTION, RESUME, RETURN, YIELD
from fmdesk.trace.comparison import RunComparison
from fmdesk.trace.recording import Recording
from fmdesk.trace.wording import exception_text
from fmdesk.values.text import value_text


def narrate(
    comparison: RunComparison, steps: Sequence[int], moving: Sequence[int], position: int | None
) -> str:
    """`position` is None when the sides are not in step, so that no difference applies."""
    every, names, recordings = comparison.differences, comparison.names, comparison.alignment.recordings
    if position is not None:
        for difference in every[bisect_left(every, position, key=lambda one: one.position) :][:1]:
            if difference.position == position:
                return comparison.explain(difference)
    doing = [_doing(recordings[side], steps[side]) for side in moving]
    if len(doing) == 2 and doing[0] == doing[1]:
        said = f"Each {doing[0]}."
    else:
        said = "; ".join(f"{names[side]} {action}" for side, action in zip(moving, doing, strict=True)) + "."
    for side, (name, recording) in enumerate(zip(names, recordings, strict=True)):
        ended = steps[side] == len(recording) - 1
        if ended and not recording.complete:
            said += f" The recording of {name} ends here. {recording.ending}."
        elif side not in moving and position is not None:
            why = f" {recording.ending}." if recording.ending else ""
            said += f" {name} has ended.{why}" if ended else f" {name} waits."
    return said


def _doing(recording: Recording, step: int) -> str:
    function, kind = recording.function(recording.frame(step)).name, recording.kind(step)
    if kind in (CALL, RESUME):
        return f"{'calls' if kind == CALL else 'resumes'} {function}"
    if kind in (RETURN, YIELD, EXCEPTION):
        value = recording.outcome(recording.moment(step))
        if kind == EXCEPTION:
            return f"raises {exception_text(value)} in {function}"
        return f"{'returns' if kind == RETURN else 'yields'} {value_text(value, 80)} from {function}"
    return f"is about to run line {recording.line(step)} in {function}"
