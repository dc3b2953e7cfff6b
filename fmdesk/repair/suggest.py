"""Finds repairs: searches for programs that pass every check, then simplifies, ranks and confirms them."""

import contextlib
import itertools
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from fmdesk.model.cancellation import Cancellation, Cancelled
from fmdesk.model.case import FOUND, Case, Version
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Call
from fmdesk.repair.challenge import Finding, challenge
from fmdesk.repair.edits.script import Base, Script
from fmdesk.repair.found import Progress, Repair
from fmdesk.repair.inputs.stream import Inputs
from fmdesk.repair.ranking import Ranking
from fmdesk.repair.search import Search
from fmdesk.repair.trials import Statements, Surveyed, behaviours, plan_for, survey
from fmdesk.runner.checks import finished_runs
from fmdesk.runner.pool import Context
from fmdesk.values.text import value_text

DEFAULT_SECONDS = 20.0
MOST_REPAIRS = 5

_MOST_COMPARED, _MOST_SIMPLIFIED, _SIMPLIFYING_ROUNDS = 14, 3, 3
_NEW_INPUTS, _MAKING_SECONDS = 250, 0.4
_FINISHING_SHARE = 0.1
"""Of the time allowed. It is kept for simplifying and ranking."""


def suggest(
    context: Context, case: Case, seconds: float = DEFAULT_SECONDS, fixtures: Sequence[Surveyed] = ()
) -> Iterator[Progress]:
    """Yields as the search goes on. The last one is the result."""
    started = time.monotonic()
    with context.pool.reusing():
        finder = _Finder(context, case, fixtures or survey(context, case), started, seconds)
        with contextlib.closing(finder.search):
            yield finder.progress()
            yield from finder.run()
    yield finder.progress()


def distinct_inputs(fixtures: Iterable[Surveyed]) -> int:
    return len({tuple(value_text(part.value) for call in one.calls for part in call) for one in fixtures})


class _Finder:
    def __init__(
        self, context: Context, case: Case, fixtures: Sequence[Surveyed], started: float, seconds: float
    ) -> None:
        if all(fixture.passed for fixture in fixtures):
            raise InputError(
                case.where, "the broken version passes every check, so there is nothing to repair"
            )
        self._context, self._case, self._fixtures = context, case, fixtures
        self._started, self._seconds = started, seconds
        self._script, self._plan = Script(case, fixtures), plan_for(case, fixtures, context.seconds)
        self._ranking = Ranking(self._script)
        self._counts = Progress(checks=len(fixtures), inputs=distinct_inputs(fixtures))
        self._clock = Cancellation(context.cancel, started + seconds)
        self.search = Search(replace(context, cancel=self._clock), case, self._script, self._plan)
        self._confirmed: dict[Statements, bool] = {}
        self._repairs: tuple[Repair, ...] = ()
        self._ran_out = False

    def progress(self) -> Progress:
        share = min(1, (time.monotonic() - self._started) / self._seconds)
        ran_out = f"The {self._seconds:g} s allowed ran out." * (self._ran_out and not self._repairs)
        limit = f"{ran_out} {self._script.limit}".strip()
        return replace(self._counts, repairs=self._repairs, tried=self.search.tried, share=share, limit=limit)

    def run(self) -> Iterator[Progress]:
        with self._until_time_is_up():
            yield from self._look()
        if self._best_first():
            with self._until_time_is_up():
                self._simplify()
            self._show(self._ranked())

    @contextlib.contextmanager
    def _until_time_is_up(self) -> Iterator[None]:
        try:
            yield
        except Cancelled:
            self._context.stop_if_cancelled()
            self._ran_out = True

    def _look(self) -> Iterator[Progress]:
        """After a find it goes on for a while, and the longer the less natural the find is.

        That while is processor time, so that a busy machine comes to the same result.
        """
        found_at, known, score = 0.0, 0, 0.0
        for _ in self.search.run():
            if len(self.search.finds) > known:
                known = len(self.search.finds)
                if not self._repairs:
                    self._show(self._best_first()[:1])
                    found_at = self.search.spent
                score = min(map(self._ranking.score, self._best_first()), default=0)
            yield self.progress()
            is_late = time.monotonic() > self._started + (1 - _FINISHING_SHARE) * self._seconds
            if self._repairs and (is_late or self.search.spent > found_at + self._further_seconds(score)):
                return

    def _best_first(self) -> list[Base]:
        finds = [one for one in list(self.search.finds) if self._confirmed.get(one.statements, True)]
        return sorted(finds, key=lambda one: (self._ranking.score(one), one))

    def _simplify(self) -> None:
        done: set[Base] = set()
        for _ in range(_SIMPLIFYING_ROUNDS):
            todo = [one for one in self._best_first()[:_MOST_SIMPLIFIED] if one not in done]
            done.update(todo)
            cuts = [(one, cut) for one in todo for cut in self._ranking.simplifications(one)]
            self.search.try_all([cut for _, cut in cuts])
            passing = {one.statements: one for one in self.search.finds}
            for repair, cut in cuts:
                if simpler := passing.get(cut.as_base().statements):
                    self._ranking.prefer(simpler, repair, cut)

    def _ranked(self) -> list[Base]:
        finds = self._ranking.with_the_more_general(self._best_first()[:_MOST_COMPARED])
        calls = self._new_calls(finds) if finds[1:] else []
        if not calls:
            return finds
        results = behaviours(self._context, self._case, [one.statements for one in finds], calls, self._plan)
        return self._ranking.one_of_each(finds, results)

    def _new_calls(self, finds: Sequence[Base]) -> list[Call]:
        calls, until = [], time.thread_time() + _MAKING_SECONDS
        sources = [text for one in finds for _, text in one.statements]
        with contextlib.suppress(InputError):
            inputs = Inputs([call for one in self._fixtures for call in one.calls], 0, self._case, sources)
            for value in itertools.takewhile(lambda _: time.thread_time() < until, inputs.new()):
                if value is not None:
                    inputs.breed_from(value)
                    calls.append(inputs.call(value))
                if len(calls) == _NEW_INPUTS:
                    break
        return calls

    def _show(self, finds: Sequence[Base]) -> None:
        """Only those that pass when they are run as any candidate is, away from the answers."""
        finds = finds[:MOST_REPAIRS]
        new = [one.statements for one in finds if one.statements not in self._confirmed]
        verdicts = self._context.together(*(partial(self._passes, statements=one) for one in new))
        self._confirmed |= dict(zip(new, verdicts, strict=True))
        script = self._script
        repairs = tuple(
            Repair.of(script.source, script.with_statements(one.statements), one.origin)
            for one in finds
            if self._confirmed[one.statements]
        )
        self._repairs = repairs or self._repairs

    def _passes(self, context: Context, statements: Statements) -> bool:
        version = Version.script(
            FOUND, self._script.with_statements(statements), candidate=True, users_own=True
        )
        return all(
            run.passed for run in finished_runs(context, self._case, [version], self._case.variants, False)
        )

    def _further_seconds(self, score: float) -> float:
        """With no attempt to point at a line, a plain find says less about what else there is."""
        return min(6.0, max(0.25 if self._script.attempt else 0.8, 0.25 * 6 ** (score - 1)))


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
