"""Walks two recordings together. Where one does extra work the other waits, and they rejoin."""

import math
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from fmdesk.child.recording.codes import (
    CALL,
    EXCEPTION,
    FUNCTION,
    KINDS,
    LINE,
    LOOP,
    PLAIN,
    RESUME,
    RETURN,
    YIELD,
)
from fmdesk.diff.lines import Comparison
from fmdesk.trace.pages import Site
from fmdesk.trace.recording import Recording
from fmdesk.values.nodes import Value, same

BOTH, ONLY_LEFT, ONLY_RIGHT = 0, 1, 2
_STEPS_BETWEEN_PAUSES = 1 << 14


class _Side:
    """Where each of a version's sites falls in the order of the two sources merged."""

    def __init__(self, recording: Recording, rows: dict[str, tuple[int, dict[int, int]]]) -> None:
        """`rows` has for each file a number that its partner shares, and the row of each of its lines."""
        self.recording = recording
        sites = recording.sites
        self.files = [rows[site.file][0] for site in sites]
        self.rows = [rows[site.file][1].get(site.line - 1, 0) for site in sites]
        self.ranks = [row + site.column / 1e4 for row, site in zip(self.rows, sites, strict=True)]
        # Going round again counts as the end of a loop's body. Inner loops start later, so end first.
        self.round_again = [
            rows[site.file][1].get(site.body_end - 1, 0) + 0.9 - site.line / 1e7 for site in sites
        ]
        self.partners = [-1] * len(sites)
        """The other version's site for each of these."""
        self.following = array("i", [-1]) * len(recording)
        """The next step of the same frame."""
        self.preceding = array("i", [-1]) * len(recording)
        latest = array("i", [-1]) * len(recording.frame_bases)
        for step, frame in enumerate(map(recording.run_frames.__getitem__, recording.runs)):
            before = self.preceding[step] = latest[frame]
            latest[frame] = step
            if before >= 0:
                self.following[before] = step

    def rank(self, step: int) -> float:
        """How far through its function a step is."""
        recording = self.recording
        site, kind = divmod(recording.codes[step], KINDS)
        if kind == LINE and recording.sites[site].kind == LOOP and self.is_round_again(step):
            return self.round_again[site]
        return math.inf if kind == RETURN else -1 if kind == EXCEPTION else self.ranks[site]

    def is_lone_loop(self, site: int) -> bool:
        return site >= 0 and self.recording.sites[site].kind == LOOP and self.partners[site] < 0

    def is_round_again(self, step: int) -> bool:
        """Whether a loop's header was reached from its own body."""
        if self.preceding[step] < 0:
            return False
        header, before = self.recording.site(step), self.recording.site(self.preceding[step])
        return header[:2] <= before[:2] and before.line <= header.body_end

    def block_taken(self, step: int) -> int | None:
        """The block that a branch or loop enters: 1 for the body, 0 for none. None if it never decides."""
        recording, after = self.recording, self.following[step]
        if after < 0 or recording.kind(after) not in (LINE, RETURN):
            return None
        site, entered = recording.codes[step] // KINDS, recording.site(after)
        return entered.block if entered.parent == site and recording.kind(after) == LINE else 0


class Alignment:
    """A position is a step of each side. A side that waits shows the step that it will take next."""

    def __init__(
        self,
        left: Recording,
        right: Recording,
        pause: Callable[[], None] = lambda: None,
        equal: Callable[[Value, Value], bool] = same,
    ) -> None:
        """`pause` is called now and then, and may raise to abandon the work. `equal` is for results."""
        self.equal = equal
        self.recordings = (left, right)
        rows: list[dict[str, tuple[int, dict[int, int]]]] = [{}, {}]
        for number, pair in enumerate(_file_pairs(left, right)):
            texts = (one.version.files.get(name, "") for one, name in zip(self.recordings, pair, strict=True))
            for side, row_of in enumerate(Comparison(*texts).row_of):
                rows[side][pair[side]] = number, row_of
        self.sides = (_Side(left, rows[0]), _Side(right, rows[1]))
        self._match_sites()
        self.steps = (array("i"), array("i"))
        self.movers = bytearray()
        """For each position: BOTH, ONLY_LEFT or ONLY_RIGHT."""
        self.partner_runs = array("i", [-1]) * len(left.run_frames)
        self._walk(pause)

    def __len__(self) -> int:
        return len(self.movers)

    def at(self, position: int) -> tuple[int, int]:
        return self.steps[0][position], self.steps[1][position]

    def position_of(self, side: int, step: int) -> int:
        """Where a side takes this step."""
        position = min(bisect_left(self.steps[side], step), len(self) - 1)
        waiting = bytes([ONLY_LEFT if side else ONLY_RIGHT])
        return min(len(self) - 1, position + _run_length(self.movers, position, waiting))

    def apart(self) -> Iterator[tuple[range, int]]:
        """Each stretch in which only one side moves, with that side."""
        position = 0
        while position < len(self):
            mover = self.movers[position]
            length = _run_length(self.movers, position, bytes([mover]))
            if mover != BOTH:
                yield range(position, position + length), mover - 1
            position += length

    def _match_sites(self) -> None:
        """Sites of one sort match if the diff puts them in one row. Functions also match by name."""

        def sort_of(site: Site) -> int:
            return site.kind if site.kind in (PLAIN, FUNCTION) else LOOP

        groups: dict[object, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        names = [
            {one.site: (side.files[one.site], one.name) for one in side.recording.functions}
            for side in self.sides
        ]
        counts = [Counter(own.values()) for own in names]
        for number, side in enumerate(self.sides):
            named = {
                at: name for at, name in names[number].items() if counts[0][name] == counts[1][name] == 1
            }
            for index, site in enumerate(side.recording.sites):
                place = side.files[index], side.rows[index], sort_of(site)
                groups[named.get(index) or place][number].append(index)
        for ours, theirs in groups.values():
            for one, other in zip(ours, theirs, strict=False):
                self._pair(one, other)
        # A loop that was reworded past recognition is known by its body. Inner ones come last, so go first.
        left, right = self.sides
        for index in reversed(range(len(left.partners))):
            if left.partners[index] >= 0:
                one, other = (
                    left.recording.sites[index].parent,
                    right.recording.sites[left.partners[index]].parent,
                )
                if left.is_lone_loop(one) and right.is_lone_loop(other):
                    self._pair(one, other)

    def _pair(self, one: int, other: int) -> None:
        """Partners must rank alike, or one would run ahead where the other's loop has an extra line."""
        left, right = self.sides
        left.partners[one], right.partners[other] = other, one
        left.ranks[one] = right.ranks[other] = max(left.ranks[one], right.ranks[other])
        left.round_again[one] = right.round_again[other] = max(
            left.round_again[one], right.round_again[other]
        )

    def _walk(self, pause: Callable[[], None]) -> None:
        left, right = self.recordings
        partners, partner_runs = self.sides[0].partners, self.partner_runs
        (add_left, add_right), add_mover = (steps.append for steps in self.steps), self.movers.append
        i = j = 0
        ends = len(left), len(right)
        while i < ends[0] and j < ends[1]:
            if not len(self.movers) % _STEPS_BETWEEN_PAUSES:
                pause()
            code = left.codes[i]
            same_place = partners[code // KINDS] * KINDS + code % KINDS == right.codes[j]
            mover = BOTH if same_place and partner_runs[left.runs[i]] == right.runs[j] else self._mover(i, j)
            add_left(i)
            add_right(j)
            add_mover(mover)
            i += mover != ONLY_RIGHT
            j += mover != ONLY_LEFT
        for side, (own, other) in enumerate(((i, j), (j, i))):
            rest = ends[side] - own
            self.steps[side].extend(range(own, ends[side]))
            self.steps[1 - side].extend(array("i", [min(other, ends[1 - side] - 1)]) * rest)
            self.movers.extend(bytes([side + 1]) * rest)

    def _mover(self, i: int, j: int) -> int:
        left, right = self.recordings
        ours, theirs = left.runs[i], right.runs[j]
        kinds = left.kind(i), right.kind(j)
        if self.partner_runs[ours] == theirs:
            if kinds[0] == kinds[1] and kinds[0] in (RETURN, YIELD, EXCEPTION):
                return BOTH
            return ONLY_LEFT if self.sides[0].rank(i) <= self.sides[1].rank(j) else ONLY_RIGHT
        depths = left.run_depths[ours], right.run_depths[theirs]
        if depths[0] != depths[1]:
            return ONLY_LEFT if depths[0] > depths[1] else ONLY_RIGHT
        starting = [kind in (CALL, RESUME) for kind in kinds]
        if all(starting) and self._same_call(i, j):
            self.partner_runs[ours] = theirs
            return BOTH
        return ONLY_RIGHT if starting[0] and not starting[1] else ONLY_LEFT

    def _same_call(self, i: int, j: int) -> bool:
        left, right = self.recordings
        callers = left.run_callers[left.runs[i]], right.run_callers[right.runs[j]]
        if callers[0] < 0:
            return True
        sites = left.function(left.frame(i)).site, right.function(right.frame(j)).site
        return (
            self.partner_runs[left.runs[callers[0]]] == right.runs[callers[1]]
            and self.sides[0].partners[sites[0]] == sites[1]
        )


def _file_pairs(left: Recording, right: Recording) -> list[tuple[str, str]]:
    if not left.version.of_project:
        return [(left.version.entry, right.version.entry)]
    return [(name, name) for name in {site.file for site in (*left.sites, *right.sites)}]


def _run_length(data: bytearray, start: int, byte: bytes) -> int:
    """How many times the byte repeats from `start`."""
    length, window = 0, 64
    while True:
        part = data[start + length : start + length + window]
        repeats = len(part) - len(part.lstrip(byte))
        length += repeats
        if repeats < window:
            return length
        window *= 4
