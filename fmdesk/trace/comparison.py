"""Two recordings with everything that is worked out from the pair, and what happens at a step of them."""

import itertools
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

from fmdesk.child.recording.codes import CALL, EXCEPTION, RESUME, RETURN, YIELD
from fmdesk.diff.lines import changed_lines
from fmdesk.diff.values import contrast
from fmdesk.model.outcome import Outcome
from fmdesk.trace.align import Alignment
from fmdesk.trace.differences import differ_acceptably, differences
from fmdesk.trace.evaluate import exception_text, function_text, lines_run
from fmdesk.trace.explain import explain
from fmdesk.trace.lasting import Lasting, first_lasting
from fmdesk.trace.recording import Recording
from fmdesk.trace.twins import Difference
from fmdesk.values.nodes import ABSENT, LIST, TUPLE, Node, Value, same
from fmdesk.values.text import plural, value_text

MOST_DIFFERENCES = 2000
_VALUE_LENGTH = 60


class RunComparison:
    def __init__(
        self,
        recordings: Sequence[Recording],
        names: Sequence[str],
        pause: Callable[[], None] = lambda: None,
        most: int = MOST_DIFFERENCES,
        equal: Callable[[Value, Value], bool] = same,
        outcomes: Sequence[Outcome] = (),
    ) -> None:
        """`outcomes` are the two runs' verdicts, which may show a difference that the recordings do not."""
        self.names, self._pause, self._outcomes = names, pause, outcomes
        self.alignment = Alignment(recordings[0], recordings[1], pause, equal)
        start = _first_change(self.alignment)
        ahead, every = itertools.tee(
            one for one in differences(self.alignment, pause) if one.position >= start
        )
        self.first = _first(self.alignment, _retyped_last(self.alignment, ahead))
        found = list(itertools.islice(every, most))
        self.differences = sorted(found, key=lambda difference: difference.position)
        self.capped = len(found) == most
        self._accepted = (
            " The results differ only in ways that the case's check accepts."
            * differ_acceptably(self.alignment)
        )

    def explain(self, difference: Difference) -> str:
        return explain(self.alignment, difference, self.names) + self._accepted

    def lasting(self, pause: Callable[[], None] | None = None) -> Lasting | None:
        """`pause` is called often, and may raise to cancel. By default it is the comparison's own."""
        if self._accepted:
            return None
        return first_lasting(self.alignment, self.differences, self.names, pause or self._pause)

    def agreement(self) -> str:
        """What to say when no difference, or no lasting one, is found."""
        both = " and ".join(self.names)
        cut = [recording for recording in self.alignment.recordings if not recording.complete]
        if not cut and len({outcome.passed for outcome in self._outcomes}) > 1:
            return self._unseen()
        if self.differences:
            return f"{both} part along the way, but nothing of that is left at the end.{self._accepted}"
        if cut:
            return f"{both} behave the same for the {plural(len(cut[0]), 'step')} recorded. {cut[0].ending}."
        return f"{both} behave the same on this input.{self._accepted}"

    def _unseen(self) -> str:
        winner = self.names[self._outcomes[1].passed]
        left, right = (outcome.actual for outcome in self._outcomes)
        given = ""
        if left is not ABSENT and right is not ABSENT and not same(left, right):
            texts = contrast(left, right, _VALUE_LENGTH)
            given = f": the check gets {texts[0]} from {self.names[0]} and {texts[1]} from {self.names[1]}"
        return (
            f"Only {winner} passes{given}. The recorded values do not show why: the cause may lie in "
            "which objects are shared, in a library's own state, or in another call."
        )


def _first_change(alignment: Alignment) -> int:
    """Where two versions of a project first run code that differs, if they differ only inside functions.

    Whatever differs before that comes of chance: an address, the time, the name of a temporary file.
    """
    versions = [recording.version for recording in alignment.recordings]
    if not versions[0].of_project:
        return 0
    found = []
    for side, recording in enumerate(alignment.recordings):
        files, changed = versions[side].files, changed_lines(versions[side], versions[1 - side])
        for file, lines in changed.items():
            if not file.endswith(".py") or any(_is_outer_code(files.get(file, ""), line) for line in lines):
                return 0
        firsts = dict(zip(reversed(recording.codes), reversed(range(len(recording))), strict=True))
        step = min(
            (
                at
                for at in firsts.values()
                if set(changed.get(recording.site(at).file, ())) & set(lines_run(recording, at))
            ),
            default=None,
        )
        found += [] if step is None else [alignment.position_of(side, step)]
    return min(found, default=0)


def _is_outer_code(source: str, line: int) -> bool:
    text = "".join(source.split("\n")[line - 1 : line]).strip()
    return not (text.startswith(("#", "import ", "from ")) or not text or function_text(source, line))


def _retyped_last(alignment: Alignment, found: Iterator[Difference]) -> Iterator[Difference]:
    """That a variable is a list here and a tuple there is seldom the fault, unless nothing else differs."""
    put_off: list[Difference] = []
    for one in found:
        sides = zip(alignment.recordings, one.seen_at, one.frozen, strict=True)
        left, right = (recording.moment(step).value(frozen) for recording, step, frozen in sides)
        if len(put_off) < MOST_DIFFERENCES and _is_retyped(left, right):
            put_off.append(one)
        else:
            yield one
    yield from put_off


def _is_retyped(left: Value, right: Value) -> bool:
    if not (isinstance(left, Node) and isinstance(right, Node) and {left.kind, right.kind} == {LIST, TUPLE}):
        return False
    return left.size == right.size and all(map(same, left.items, right.items))


def _first(alignment: Alignment, found: Iterator[Difference]) -> Difference | None:
    """A test's step comes before the calls that it makes, but what differs in them is its cause."""
    first = next(found, None)
    while first and first.kind == "branch" and first.side is None:
        calls = [
            range(at + 1, side.following[at]) for side, at in zip(alignment.sides, first.steps, strict=True)
        ]
        later = next(found, None) if all(calls) else None
        if not later or not all(at in steps for at, steps in zip(later.steps, calls, strict=True)):
            break
        first = later
    return first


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
