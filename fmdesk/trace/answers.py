"""What the outermost calls hand to the harness. It is compared directly, however the runs got there."""

from fmdesk.child.recording.codes import KINDS, RETURN, YIELD
from fmdesk.trace.recording import Recording
from fmdesk.trace.twins import Steps
from fmdesk.values.nodes import same


def first_unequal_answer(left: Recording, right: Recording) -> Steps | None:
    """The steps at which the two first return or yield different things."""
    for ours, theirs in zip(_answers(left), _answers(right), strict=False):
        values = left.outcome(left.moment(ours)), right.outcome(right.moment(theirs))
        if left.kind(ours) != right.kind(theirs) or not same(*values):
            return ours, theirs
    return None


def _answers(recording: Recording) -> list[int]:
    runs, depths = recording.runs, recording.run_depths
    return [
        step
        for step, code in enumerate(recording.codes)
        if code % KINDS in (RETURN, YIELD) and not depths[runs[step]]
    ]
