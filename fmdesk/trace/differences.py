"""Finds each place where two aligned runs part: a branch, a value or an exception."""

import re
from collections.abc import Callable, Iterator

from fmdesk.child.recording.codes import (
    BRANCH,
    CALL,
    EXCEPTION,
    KINDS,
    LINE,
    LOOP,
    RESUME,
    RETURN,
    YIELD,
)
from fmdesk.diff.lines import source_lines
from fmdesk.trace.align import BOTH, ONLY_LEFT, ONLY_RIGHT, Alignment
from fmdesk.trace.recording import Recording
from fmdesk.trace.twins import Difference, Steps, Twins
from fmdesk.trace.writes import Writes
from fmdesk.values.nodes import same

_POSITIONS_BETWEEN_PAUSES = 1 << 13
_IDLE = re.compile(r"(continue|pass)\b")


def differences(alignment: Alignment, pause: Callable[[], None] = lambda: None) -> Iterator[Difference]:
    """In the order they come to light. Something that already differs is not reported again."""
    if not all(map(len, alignment.recordings)):
        return
    answer = unequal_answer(alignment)
    for difference in _Scan(alignment).run(pause):
        if difference == answer:
            answer = None
        yield difference
    if answer:
        yield answer


def unequal_answer(alignment: Alignment) -> Difference | None:
    """Where the outermost calls first hand the harness different things, however the runs got there."""
    for steps in zip(*map(_answers, alignment.recordings), strict=False):
        if not _answers_agree(alignment, steps):
            return Difference("value", max(map(alignment.position_of, (0, 1), steps)), steps, seen_at=steps)
    return None


def differ_acceptably(alignment: Alignment) -> bool:
    """Whether the results differ, but only in ways that the case's check accepts."""
    if not all(one.complete and one.kind(len(one) - 1) == RETURN for one in alignment.recordings):
        return False
    left, right = (one.outcome(one.moment(len(one) - 1)) for one in alignment.recordings)
    return not same(left, right) and unequal_answer(alignment) is None


def _answers(recording: Recording) -> list[int]:
    runs, depths = recording.runs, recording.run_depths
    return [
        step
        for step, code in enumerate(recording.codes)
        if code % KINDS in (RETURN, YIELD) and not depths[runs[step]]
    ]


def _answers_agree(alignment: Alignment, steps: Steps) -> bool:
    sides = list(zip(alignment.recordings, steps, strict=True))
    kinds = {one.kind(step) for one, step in sides}
    left, right = (one.outcome(one.moment(step)) for one, step in sides)
    return len(kinds) == 1 and (alignment.equal if kinds == {RETURN} else same)(left, right)


class _Scan:
    def __init__(self, alignment: Alignment) -> None:
        self._alignment, self._sides = alignment, alignment.sides
        self._recordings = alignment.recordings
        self._lines = [
            {file: source_lines(one.version.files[file]) for file in {site.file for site in one.sites}}
            for one in self._recordings
        ]
        self._twins = Twins(*self._recordings)
        self._frames: tuple[dict[int, int], dict[int, int]] = ({}, {})
        """Each side's frames, to their partners."""
        self._writes = Writes(alignment, self._twins, self._frames)
        self._explained = False
        """Whether a difference already accounts for the stretch in which the sides are apart."""
        self._lone_branch: Difference | None = None

    def run(self, pause: Callable[[], None]) -> Iterator[Difference]:
        alignment = self._alignment
        left, right = self._recordings
        last = [-1 if recording.complete else len(recording) - 1 for recording in self._recordings]
        movers, codes = alignment.movers, left.codes
        for position, (mover, i, j) in enumerate(zip(movers, *alignment.steps, strict=True)):
            if not position % _POSITIONS_BETWEEN_PAUSES:
                pause()
            if mover == BOTH:
                kind = codes[i] % KINDS
                if kind in (CALL, RESUME):
                    ours, theirs = left.frame(i), right.frame(j)
                    self._frames[0][ours], self._frames[1][theirs] = theirs, ours
                yield from self._writes.differences(i, j)
                self._explained, self._lone_branch = False, None
                # Most lines lead both sides straight to the same next line, and so decide nothing.
                onward = position + 1 < len(movers) and movers[position + 1] == BOTH
                plain = kind == LINE and onward and codes[i + 1] % KINDS == LINE
                found = None if plain else self._together(position, (i, j))
            else:
                found = self._alone(position, (i, j), mover - 1)
            if found:
                self._explained = True
                yield found
            left_is_cut = i == last[0] and mover != ONLY_RIGHT
            if left_is_cut or (j == last[1] and mover != ONLY_LEFT):
                yield from self._cut_short(position, (i, j), 0 if left_is_cut else 1)
                return

    def _cut_short(self, position: int, steps: Steps, side: int) -> Iterator[Difference]:
        if self._recordings[1 - side].complete:
            if self._lone_branch and not self._explained:
                yield self._lone_branch
            yield Difference("exception", position, steps, side)

    def _together(self, position: int, steps: Steps) -> Difference | None:
        left, right = self._recordings
        kind = left.kind(steps[0])
        if kind == LINE:
            if left.site(steps[0]).kind not in (BRANCH, LOOP):
                return None
            taken = self._sides[0].block_taken(steps[0]), self._sides[1].block_taken(steps[1])
            differs = None not in taken and taken[0] != taken[1] and self._goes_on_differently(steps)
            # An `if` that was only rephrased goes on to the same statement, wherever that now stands.
            self._explained = None not in taken and taken[0] != taken[1]
            return Difference("branch", position, steps) if differs else None
        if kind in (RETURN, YIELD, EXCEPTION):
            frozen = [
                one.frozen(one.frame_bases[one.frame(step)], step)
                for one, step in zip((left, right), steps, strict=True)
            ]
            if not self._twins.equal(frozen[0], frozen[1], steps):
                if kind == RETURN and not left.depth(steps[0]) and _answers_agree(self._alignment, steps):
                    return None
                return Difference(
                    "exception" if kind == EXCEPTION else "value", position, steps, seen_at=steps
                )
        return None

    def _goes_on_differently(self, steps: Steps) -> bool:
        if self._recordings[0].site(steps[0]).kind == LOOP:
            return True
        return self._next_deed(0, steps[0]) != self._next_deed(1, steps[1])

    def _next_deed(self, side: int, step: int) -> tuple[int, str]:
        """What follows a test, past a `continue` or more tests, as when one `if a and b` has become two."""
        recording, following = self._recordings[side], self._sides[side].following
        while (step := following[step]) >= 0 and recording.kind(step) == LINE:
            site = recording.site(step)
            text = self._lines[side][site.file][site.line - 1][site.column :].strip()
            if not (self._is_lone_branch(side, step) or _IDLE.match(text)):
                return LINE, text
        return recording.kind(step), ""

    def _is_lone_branch(self, side: int, step: int) -> bool:
        recording = self._recordings[side]
        return (
            recording.site(step).kind == BRANCH
            and self._sides[side].partners[recording.codes[step] // KINDS] < 0
        )

    def _alone(self, position: int, steps: Steps, side: int) -> Difference | None:
        recording, step = self._recordings[side], steps[side]
        if recording.frame(step) not in self._frames[side]:
            return None
        kind = recording.kind(step)
        if kind == EXCEPTION:
            passing_through = (
                recording.kind(step - 1) == EXCEPTION and recording.frame(step - 1) in self._frames[side]
            )
            return None if passing_through else Difference("exception", position, steps, side)
        if kind != LINE or self._explained:
            return None
        if self._sides[side].partners[recording.codes[step] // KINDS] >= 0:
            # A statement that both versions have, and only one runs. A test of one side's own led here.
            return self._lone_branch
        kind, own = recording.site(step).kind, self._sides[side]
        decides = kind == BRANCH or (kind == LOOP and not own.is_round_again(step))
        if decides and (own.block_taken(step) or not self._lone_branch):
            self._lone_branch = Difference("branch", position, steps, side)
        return None
