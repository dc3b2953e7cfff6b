"""Searches small edits of the broken version for ones that pass every check."""

import contextlib
import heapq
import itertools
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from typing import NamedTuple

from fmdesk.child.wire import Message
from fmdesk.diff.lines import unified_diff
from fmdesk.model.cancellation import Cancellation, Cancelled
from fmdesk.model.case import Case, Version
from fmdesk.model.errors import InputError
from fmdesk.repair.challenge import Finding, challenge
from fmdesk.repair.edits.script import Mutant, Script
from fmdesk.repair.trials import Statements, Surveyed, Tried, survey, try_edits
from fmdesk.runner.pool import Context, usable_cores
from fmdesk.values.text import plural, value_text

DEFAULT_SECONDS = 20.0
MOST_REPAIRS = 5

_BATCH = 24
_LEAST_SECONDS, _PROMISING_SECONDS, _SLOWER_ALLOWED = 0.008, 0.15, 4
_SLOW_SECONDS = 0.02
_AFTER_FIRST_FIND = 0.6
"""Seconds of further search for a simpler repair, or one that behaves differently."""
_FIRST_EDITS_PAIRED, _SECOND_EDITS_EACH_ROUND = 40, 150


class Repair(NamedTuple):
    source: str
    diff: str
    origin: str
    """Where it came from, as in "an edit of the attempt"."""

    @classmethod
    def of(cls, broken: str, source: str, origin: str) -> "Repair":
        return cls(source, unified_diff(broken, source, "broken.py", "repair.py"), origin)


@dataclass(frozen=True)
class Progress:
    repairs: tuple[Repair, ...] = ()
    """Simplest first."""
    tried: int = 0
    share: float = 0
    """Of the time allowed."""
    checks: int = 0
    inputs: int = 0

    limit: str = ""
    """What kept the search from trying more, as a sentence."""

    @property
    def failure(self) -> str:
        """What to say when nothing was found."""
        tried = f"None of the {plural(self.tried, 'edit')} tried passes every check." * bool(self.tried)
        return f"{tried or 'No edit was tried.'} {self.limit}".strip()

    @property
    def claim(self) -> str:
        """All that is known of a repair. Passing the checks does not make it correct."""
        return f"passes {plural(self.checks, 'check')} ({plural(self.inputs, 'distinct input')})"


def suggest(context: Context, case: Case, seconds: float = DEFAULT_SECONDS) -> Iterator[Progress]:
    """Yields as the search goes on. The last one is the result."""
    with context.pool.reusing(), contextlib.closing(_Search(context, case, seconds)) as search:
        yield search.progress()
        yield from search.run()
    yield search.progress()


def distinct_inputs(fixtures: Iterable[Surveyed]) -> int:
    return len({tuple(value_text(part.value) for call in one.calls for part in call) for one in fixtures})


class _Search:
    def __init__(self, context: Context, case: Case, seconds: float) -> None:
        self._started, self._seconds, self._outer = time.monotonic(), seconds, context
        fixtures = survey(context, case)
        failing = [fixture.variant for fixture in fixtures if not fixture.passed]
        if not failing:
            raise InputError(
                case.where, "the broken version passes every check, so there is nothing to repair"
            )
        self._script = Script(case, fixtures)
        self._counts = Progress(checks=len(fixtures), inputs=distinct_inputs(fixtures))
        # Most edits fail where the broken version does, so a variant that it fails goes first.
        fixtures.sort(key=lambda fixture: (fixture.variant != failing[0], fixture.variant))
        quick = [fixture.seconds < _SLOW_SECONDS for fixture in fixtures]
        telling = any(
            is_quick and not fixture.passed for is_quick, fixture in zip(quick, fixtures, strict=True)
        )
        self._plan: Message = {
            "slow": [position for position, is_quick in enumerate(quick) if telling and not is_quick],
            "most_seconds": context.seconds,
            "variants": list(dict.fromkeys(fixture.variant for fixture in fixtures)),
            "passed": [fixture.passed for fixture in fixtures],
            "seconds": [
                _SLOWER_ALLOWED * one.seconds if one.passed or one.seconds < _SLOW_SECONDS else 0
                for one in fixtures
            ],
            "least_seconds": _LEAST_SECONDS,
            "promising_seconds": _PROMISING_SECONDS,
            "past_failures": False,
        }
        self._cancel = Cancellation(context.cancel, self._started + seconds)
        self._workers = min(8, usable_cores())
        self._pool = ThreadPoolExecutor(self._workers)
        self._context, self._case = replace(context, cancel=self._cancel), case
        self._seen: set[Statements] = set()
        self._found: list[tuple[tuple[float, int, float], str]] = []
        self._slow: list[tuple[Mutant, Tried]] = []
        self._tried = 0

    def close(self) -> None:
        self._cancel.set()
        self._pool.shutdown(cancel_futures=True)

    def progress(self) -> Progress:
        sources = list(dict.fromkeys(source for _, source in sorted(self._found)))[:MOST_REPAIRS]
        repairs = [Repair.of(self._script.source, one, "an edit of the broken version") for one in sources]
        share = min(1, (time.monotonic() - self._started) / self._seconds)
        limits = [
            f"The {self._seconds:g} s allowed ran out." * (share >= 1 and not repairs),
            self._script.limit,
        ]
        limit = " ".join(filter(None, limits))
        return replace(self._counts, repairs=tuple(repairs), tried=self._tried, share=share, limit=limit)

    def run(self) -> Iterator[Progress]:
        try:
            for stage in (self._single_edits, self._slow_edits, self._pairs):
                if not self._found:
                    yield from (self.progress() for _ in stage())
        except Cancelled:
            if self._outer.cancel.is_set():
                raise

    def _single_edits(self) -> Iterator[None]:
        self._singles: list[tuple[Mutant, Tried]] = []
        for results in self._attempt(self._fresh(self._script.mutants()), self._plan):
            self._singles += results
            yield
            yield from self._retry_the_likely()

    def _retry_the_likely(self) -> Iterator[None]:
        """An edit that mends most checks and then runs out of time may be right, and merely slow."""
        likely = [
            mutant
            for mutant, tried in self._slow
            if self._gain(tried) > 0
            and 2 * len(tried.verdicts) >= self._counts.checks / len(self._plan["variants"])
        ]
        if likely and not self._found:
            self._slow = [entry for entry in self._slow if entry[0] not in likely]
            for _ in self._attempt(likely, self._patient(self._outer.seconds), batch=1, note_slow=False):
                yield

    def _slow_edits(self) -> Iterator[None]:
        slow = sorted(self._slow, key=lambda entry: (-len(entry[1].verdicts), entry[0].priority))[:40]
        for _ in self._attempt([mutant for mutant, _ in slow], self._patient(_PROMISING_SECONDS), batch=2):
            yield
            yield from self._retry_the_likely()

    def _pairs(self) -> Iterator[None]:
        """Second edits, on top of the first edits that pass the most checks."""
        sound = [mutant for mutant, tried in self._singles if tried.verdicts]
        ranked: dict[str, tuple[float, Mutant]] = {}
        for results in self._attempt(sound[:1500], self._plan | {"past_failures": True}):
            for mutant, tried in results:
                score = (
                    mutant.priority
                    - 4 * (tried.verdicts.count("1") - sum(self._plan["passed"])) / self._counts.checks
                )
                score -= 1.5 * (self._gain(tried) > 0)
                # Of edits that behave alike, a few will do.
                for key in (f"{tried.verdicts}{n}" for n in range(4)):
                    if key not in ranked:
                        ranked[key] = (score, mutant)
                        break
            yield
        firsts = heapq.nsmallest(_FIRST_EDITS_PAIRED, ranked.values(), key=lambda entry: entry[0])
        for _ in self._attempt(self._fresh(self._second_edits([mutant for _, mutant in firsts])), self._plan):
            yield
            yield from self._retry_the_likely()

    def _second_edits(self, firsts: list[Mutant]) -> Iterator[Mutant]:
        """In rounds that each let one more first edit in, so that the best get the most tries."""
        streams: list[Iterator[Mutant]] = []
        for first in itertools.chain(firsts, itertools.repeat(None)):
            streams += [iter(self._script.mutants(first))] if first else []
            batches = [list(itertools.islice(stream, _SECOND_EDITS_EACH_ROUND)) for stream in streams]
            if not first and not any(batches):
                return
            yield from itertools.chain.from_iterable(batches)

    def _fresh(self, mutants: Iterable[Mutant]) -> Iterator[Mutant]:
        for mutant in mutants:
            if (statements := mutant.statements()) not in self._seen:
                self._seen.add(statements)
                yield mutant

    def _attempt(
        self, mutants: Iterable[Mutant], plan: Message, batch: int = _BATCH, note_slow: bool = True
    ) -> Iterator[list[tuple[Mutant, Tried]]]:
        waiting = iter(mutants)
        running: set[Future[list[tuple[Mutant, Tried]]]] = set()
        while True:
            while len(running) <= self._workers and (group := list(itertools.islice(waiting, batch))):
                running.add(self._pool.submit(self._try, group, plan))
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            results = [result for future in done for result in future.result()]
            self._slow += [
                entry
                for entry in results
                if note_slow and entry[1].ending == "time" and "0" not in entry[1].verdicts
            ]
            yield results

    def _try(self, mutants: list[Mutant], plan: Message) -> list[tuple[Mutant, Tried]]:
        """On a worker thread. A find is kept at once, since time may run out before the batch ends."""
        results, edited = [], [mutant.statements() for mutant in mutants]
        trials = try_edits(self._context, self._case, edited, plan)
        for mutant, statements, tried in zip(mutants, edited, trials, strict=True):
            results.append((mutant, tried))
            self._tried += 1
            if tried.ending == "complete" and tried.verdicts == "1" * self._counts.checks:
                source = self._script.with_statements(statements)
                self._found.append(((round(mutant.cost, 3), len(source), mutant.priority), source))
                self._cancel.deadline = min(self._cancel.deadline, time.monotonic() + _AFTER_FIRST_FIND)
        return results

    def _gain(self, tried: Tried) -> int:
        return sum(
            now == "1" and not before
            for now, before in zip(tried.verdicts, self._plan["passed"], strict=False)
        )

    def _patient(self, seconds: float) -> Message:
        return self._plan | {"least_seconds": seconds, "promising_seconds": seconds}


class Separation(NamedTuple):
    other: int
    """The position of the repair that disagrees with the first."""
    finding: Finding


def separations(
    context: Context, case: Case, repairs: Sequence[Repair], seconds: float
) -> Iterator[Separation]:
    """The time is shared between the repairs after the first."""
    versions = [
        Version.script(f"repair-{number}", one.source, candidate=True)
        for number, one in enumerate(repairs, 1)
    ]
    fixtures = survey(context, case) if len(versions) > 1 else ()
    for position, other in enumerate(versions[1:], 1):
        *_, finding = challenge(
            context, case, [versions[0], other], seconds / (len(versions) - 1), fixtures=fixtures
        )
        if finding.call is not None:
            yield Separation(position, finding)
