"""Two recordings with everything that is worked out from the pair."""

import itertools
from collections.abc import Callable, Iterator, Sequence

from fmdesk.trace.align import Alignment
from fmdesk.trace.difference import Difference
from fmdesk.trace.differences import differences
from fmdesk.trace.explain import explain
from fmdesk.trace.lasting import Lasting, first_lasting
from fmdesk.trace.recording import Recording
from fmdesk.values.text import plural

MOST_DIFFERENCES = 2000


class RunComparison:
    def __init__(
        self,
        recordings: Sequence[Recording],
        names: Sequence[str],
        pause: Callable[[], None] = lambda: None,
        most: int = MOST_DIFFERENCES,
    ) -> None:
        self.names, self._pause = names, pause
        self.alignment = Alignment(recordings[0], recordings[1], pause)
        ahead, every = itertools.tee(differences(self.alignment, pause))
        self.first = _first(self.alignment, ahead)
        found = list(itertools.islice(every, most))
        self.differences = sorted(found, key=lambda difference: difference.position)
        self.capped = len(found) == most

    def explain(self, difference: Difference) -> str:
        return explain(self.alignment, difference, self.names)

    def lasting(self, pause: Callable[[], None] | None = None) -> Lasting | None:
        """`pause` is called often, and may raise to cancel. By default it is the comparison's own."""
        return first_lasting(self.alignment, self.differences, self.names, pause or self._pause)

    def agreement(self) -> str:
        """What to say when no difference, or no lasting one, is found."""
        both = " and ".join(self.names)
        if self.differences:
            return f"{both} part along the way, but nothing of that is left at the end."
        cut = [recording for recording in self.alignment.recordings if not recording.complete]
        if cut:
            return f"{both} behave the same for the {plural(len(cut[0]), 'step')} recorded. {cut[0].ending}."
        return f"{both} behave the same on this input."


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
