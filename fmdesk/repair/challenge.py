"""Searches for a small input on which two versions disagree."""

import itertools
import math
import time
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fmdesk.geometry.numbers import is_number, real, sequence
from fmdesk.model.case import Case, Version
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Call, Failure, Status
from fmdesk.repair.candidate import head_and_tail
from fmdesk.repair.inputs.pattern import type_of
from fmdesk.repair.inputs.shrink import smaller
from fmdesk.repair.inputs.stream import Inputs
from fmdesk.repair.trials import Surveyed, survey
from fmdesk.runner.equality import Equality
from fmdesk.runner.pool import Context
from fmdesk.runner.questions import call_solve
from fmdesk.values.nodes import Node, Value, order_key, same
from fmdesk.values.text import plural, value_text

QUICK_SECONDS = 0.15


class Result(NamedTuple):
    value: Value
    failure: Failure | None

    def __str__(self) -> str:
        return self.failure.summary if self.failure else value_text(self.value, 300)


def hangs(answers: Sequence[Result]) -> bool:
    return any(answer.failure and answer.failure.status.costs_the_child for answer in answers)


def kind_of(answer: Result) -> Hashable:
    if answer.failure:
        return answer.failure.summary.partition(":")[0] if answer.failure.status is Status.ERROR else "lost"
    value = answer.value
    if not isinstance(value, Node):
        return type_of(value)
    points = [[real(number) for number in sequence(item) if is_number(number)] for item in value.items]
    if len(points) > 2 and all(len(point) == 2 for point in points):
        area = sum(a[0] * b[1] - a[1] * b[0] for a, b in itertools.pairwise([*points, points[0]]))
        return type_of(value), "points", area != 0, min(3, len(set(map(order_key, value.items))))
    return type_of(value), bool(value.items)


DEFAULT_SECONDS = 10.0
CAUTION = "The input is made up, and may lie outside the contract."

_TRIED_FOR_A_TYPICAL_RESULT = 600
_TRIED_FOR_ANY_RESULT = 200
_MOST_SHRINKING_TRIES = 3000


@dataclass(frozen=True)
class Finding:
    tried: int = 0
    share: float = 0
    """Of the time allowed. It is 1 only in the result."""
    call: Call | None = None
    answers: tuple[Result, ...] = ()
    unanswered: int = 0
    """Of the inputs tried, those on which neither side returned."""
    only_failures: bool = False

    def verdict(self, names: Sequence[str]) -> str:
        both = " and ".join(names)
        if self.call is None and self.only_failures:
            return (
                f"There is no other repair to compare with, so {both} ran on "
                f"{plural(self.tried, 'input')} in search of a new crash or hang. "
                "There was none. That is no proof."
            )
        if self.call is None:
            agreed = plural(self.tried - self.unanswered, "input")
            rest = f" on which either returned; neither did on {self.unanswered:,} more" * bool(
                self.unanswered
            )
            return f"{both} agree on all {agreed}{rest or ' tried'}. That is no proof."
        return f"{both} disagree on this input. {CAUTION}"


def challenge(
    context: Context,
    case: Case,
    versions: Sequence[Version],
    seconds: float = DEFAULT_SECONDS,
    seed: int = 0,
    fixtures: Sequence[Surveyed] = (),
    only_failures: bool = False,
) -> Iterator[Finding]:
    """Yields as the search goes on. The last one is the result, and the same for the same seed given time.

    `only_failures` is for a candidate beside a wrong version: all that counts is its giving no result.
    """
    started = time.monotonic()
    calls = [call for fixture in fixtures or survey(context, case) for call in fixture.calls]
    inputs = Inputs(calls, seed, case, [head_and_tail(version.source)[0] for version in versions])
    with context.pool.reusing():
        search = _Search(context, case, versions, inputs, started, seconds, only_failures)
        yield from (replace(finding, only_failures=only_failures) for finding in search.run())


def same_input(call: Call, other: Call) -> bool:
    """By their text, which tells 1 from 1.0."""
    texts = [[value_text(part.value) for part in one] for one in (call, other)]
    return texts[0] == texts[1] and all(
        same(ours.value, theirs.value) for ours, theirs in zip(call, other, strict=True)
    )


class _Search:
    def __init__(
        self,
        context: Context,
        case: Case,
        versions: Sequence[Version],
        inputs: Inputs,
        started: float,
        seconds: float,
        only_failures: bool,
    ) -> None:
        self._only_failures = only_failures
        self._context, self._case, self._versions, self._source = context, case, versions, inputs
        self._started, self._seconds = started, seconds
        self._equal = Equality(context, case, case.variant)
        self._in_place = False
        self._fixtures, self._pattern, self._call = inputs.fixtures, inputs.pattern, inputs.call
        self._kinds: Counter[Hashable] = Counter()
        self._tried = self._unanswered = 0

    def run(self) -> Iterator[Finding]:
        best: tuple[int, Value, tuple[Result, ...]] | None = None
        enough = math.inf
        # A function that returns nothing does its work on its arguments.
        first = (one for fixture in self._fixtures[:8] for one in self._answers(fixture) if not one.failure)
        self._in_place = next(first, Result(0, None)).value is None and all(
            one.value is None for one in first
        )
        for candidate in self._inputs():
            if self._tried >= enough or (self._tried and self._share() >= 1):
                break
            answers = self._answers(candidate)
            self._tried += 1
            self._unanswered += all(answer.failure for answer in answers)
            if self._tried <= len(self._fixtures):
                self._kinds.update(kind_of(answer) for answer in answers if not answer.failure)
            if self._unanswered == self._tried >= len(self._fixtures) + _TRIED_FOR_ANY_RESULT:
                break
            if self._disagree(*answers):
                rank = self._typicality(answers)
                if (best is None or rank > best[0]) and self._is_real(candidate, answers):
                    best = (rank, candidate, answers)
                    # A result that looks like the fixtures' is worth waiting a little for.
                    enough = min(
                        enough,
                        self._tried + (0 if rank == 2 or hangs(answers) else _TRIED_FOR_A_TYPICAL_RESULT),
                    )
            elif not any(answer.failure for answer in answers):
                self._source.breed_from(candidate)
            if not self._tried % 50:
                yield Finding(self._tried, min(0.99, self._share()))
        if best is None:
            if self._unanswered == self._tried:
                raise InputError(self._case.where, self._nothing_returned())
            yield Finding(self._tried, 1, unanswered=self._unanswered)
            return
        small, answers = self._shrunk(*best[1:])
        if not self._is_real(small, answers):
            small, answers = best[1:]
        yield Finding(
            self._tried,
            1,
            self._call(small),
            self._answers(small, self._context.seconds) if hangs(answers) else answers,
        )

    def _inputs(self) -> Iterator[Value]:
        yield from self._fixtures
        for value in self._source.new():
            self._context.stop_if_cancelled()
            if self._share() >= 1:
                return
            if value is not None:
                yield value

    def _shrunk(self, value: Value, answers: tuple[Result, ...]) -> tuple[Value, tuple[Result, ...]]:
        """Each side's kind of result is kept, so that a shape stays a shape."""
        kinds, seen = list(map(kind_of, answers)), {value_text(value)}
        deadline = time.monotonic() + max(1, self._seconds / 2)
        while True:
            for option in smaller(value, self._pattern):
                if len(seen) > _MOST_SHRINKING_TRIES or time.monotonic() > deadline:
                    return value, answers
                if value_text(option) in seen or not self._pattern.accepts(option):
                    continue
                seen.add(value_text(option))
                results = self._answers(option)
                if self._disagree(*results) and list(map(kind_of, results)) == kinds:
                    value, answers = option, results
                    break
            else:
                return value, answers

    def _is_real(self, value: Value, answers: tuple[Result, ...]) -> bool:
        """A side that ran out of the short time allowed here may only be slow."""
        return not hangs(answers) or self._disagree(*self._answers(value, min(self._context.seconds, 1)))

    def _typicality(self, answers: tuple[Result, ...]) -> int:
        usual = [kind for kind, _ in self._kinds.most_common(1)]
        return sum(kind_of(answer) in usual for answer in answers)

    def _answers(self, value: Value, seconds: float = QUICK_SECONDS) -> tuple[Result, ...]:
        context, case, call = replace(self._context, seconds=seconds), self._case, self._call(value)
        every = (
            call_solve(context, case, version, case.variant, call, with_arguments=self._in_place)
            for version in self._versions
        )
        return tuple(Result(one.result, one.failure) for one in every)

    def _disagree(self, left: Result, right: Result) -> bool:
        """If both fail, the input is most likely outside the contract."""
        if self._only_failures:
            sides = zip(self._versions, (left, right), strict=True)
            return all(version.candidate == bool(answer.failure) for version, answer in sides)
        if left.failure or right.failure:
            return not (left.failure and right.failure)
        return not self._equal(left.value, right.value)

    def _nothing_returned(self) -> str:
        answers = zip(self._versions, self._answers(self._fixtures[0]), strict=True)
        why = "; ".join(f"{version.name}: {answer}" for version, answer in answers)
        return f"neither version returned on any of the {plural(self._tried, 'input')} tried ({why})"

    def _share(self) -> float:
        return min(1, (time.monotonic() - self._started) / self._seconds)
