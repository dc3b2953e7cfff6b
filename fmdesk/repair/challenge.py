"""Searches for a small input on which two versions disagree."""

import contextlib
import math
import random
import time
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from fmdesk.model.case import Case, Version
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Call
from fmdesk.repair.answers import QUICK_SECONDS, Answer, Caller, disagree, hangs, kind_of
from fmdesk.repair.inputs.mutate import mutated
from fmdesk.repair.inputs.pattern import GROWTH, Pattern
from fmdesk.repair.inputs.shrink import smaller
from fmdesk.repair.trials import Surveyed, survey
from fmdesk.runner.pool import Context
from fmdesk.scenes.numbers import sequence
from fmdesk.values.nodes import TUPLE, Node, Value
from fmdesk.values.text import MAX_DEPTH, plural, value_text

DEFAULT_SECONDS = 10.0
MOST_INPUT_ITEMS = 1_000_000
CAUTION = "The input is made up, and may lie outside the contract."

_SIZED = (Node, str, bytes)
_TRIED_FOR_A_TYPICAL_RESULT = 600
_TRIED_BEFORE_NUMBERS_GROW = 2000
_MOST_SHRINKING_TRIES, _MOST_FRUITLESS_CHANGES, _MOST_PARENTS = 3000, 3000, 400


@dataclass(frozen=True)
class Finding:
    tried: int = 0
    share: float = 0
    """Of the time allowed. It is 1 only in the result."""
    call: Call | None = None
    answers: tuple[Answer, ...] = ()

    def verdict(self, names: Sequence[str]) -> str:
        both = " and ".join(names)
        if self.call is None:
            return f"{both} agree on all {plural(self.tried, 'input')} tried. That is no proof."
        return f"{both} disagree on this input. {CAUTION}"


def challenge(
    context: Context,
    case: Case,
    versions: Sequence[Version],
    seconds: float = DEFAULT_SECONDS,
    seed: int = 0,
    fixtures: Sequence[Surveyed] = (),
) -> Iterator[Finding]:
    """Yields as the search goes on. The last one is the result, and the same for the same seed given time."""
    started = time.monotonic()
    calls = [call for fixture in fixtures or survey(context, case) for call in fixture.calls]
    if not calls:
        raise InputError(case.where, "no fixture calls `solve`, so there is no input to start from")
    calls = [call for call in calls if _is_small(call)]
    if not calls:
        raise InputError(case.where, "every fixture's input is too large or too deep to start from")
    shape = Counter(tuple((part.name, part.keyword) for part in call) for call in calls).most_common(1)[0][0]
    alike = [call for call in calls if tuple((part.name, part.keyword) for part in call) == shape]
    with contextlib.ExitStack() as stack:
        sides = [
            stack.enter_context(contextlib.closing(Caller(context, case, version))) for version in versions
        ]
        yield from _Search(context, sides, alike, random.Random(seed), started, seconds).run()


def _is_small(call: Call) -> bool:
    """An input is changed as a tree, so a part that it holds many times counts each time."""
    pending: list[tuple[Value, tuple[Node, ...]]] = [(part.value, ()) for part in call]
    room = MOST_INPUT_ITEMS
    while pending and room >= 0:
        value, inside = pending.pop()
        if isinstance(value, str | bytes):
            room -= len(value)
        elif isinstance(value, Node) and value not in inside:
            if len(inside) >= MAX_DEPTH:
                return False
            room -= len(value.items)
            inside = (*inside, value)
            pending += [(part, inside) for part in (*value.items, *value.keys) if isinstance(part, _SIZED)]
    return room >= 0


class _Search:
    def __init__(
        self,
        context: Context,
        sides: list[Caller],
        calls: list[Call],
        rng: random.Random,
        started: float,
        seconds: float,
    ) -> None:
        self._context, self._sides, self._rng, self._started, self._seconds = (
            context,
            sides,
            rng,
            started,
            seconds,
        )
        self._like = calls[0]
        inputs = [Node(-1, TUPLE, TUPLE).fill([part.value for part in call]) for call in calls]
        self._fixtures = list({value_text(one): one for one in inputs}.values())
        self._pattern = Pattern(self._fixtures, is_record=True)
        self._parents: list[Value] = list(self._fixtures)
        self._kinds: Counter[Hashable] = Counter()
        self._tried = 0

    def run(self) -> Iterator[Finding]:
        best: tuple[int, Value, tuple[Answer, ...]] | None = None
        enough = math.inf
        for candidate in self._inputs():
            if self._tried >= enough or self._share() >= 1:
                break
            answers = self._answers(candidate)
            self._tried += 1
            if self._tried <= len(self._fixtures):
                self._kinds.update(kind_of(answer) for answer in answers if not answer.failure)
            if disagree(*answers):
                rank = self._typicality(answers)
                if (best is None or rank > best[0]) and self._is_real(candidate, answers):
                    best = (rank, candidate, answers)
                    # A result that looks like the fixtures' is worth waiting a little for.
                    enough = min(
                        enough,
                        self._tried + (0 if rank == 2 or hangs(answers) else _TRIED_FOR_A_TYPICAL_RESULT),
                    )
            elif not any(answer.failure for answer in answers) and self._rng.random() < 0.3:
                self._parents.append(candidate)
                del self._parents[len(self._fixtures) : -_MOST_PARENTS]
            if not self._tried % 50:
                yield Finding(self._tried, min(0.99, self._share()))
        if best is None:
            yield Finding(self._tried, 1)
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
        seen, fruitless, grown = set(map(value_text, self._fixtures)), 0, False
        while self._share() < 1:
            if not grown and (
                self._tried > _TRIED_BEFORE_NUMBERS_GROW or fruitless > _MOST_FRUITLESS_CHANGES
            ):
                # For a `solve` that takes plain numbers, a larger input is a larger number.
                grown, fruitless = True, 0
                for field in self._pattern.fields:
                    field.highest *= GROWTH if field.highest > 0 and len(set(field.numbers)) > 1 else 1
            if fruitless > _MOST_FRUITLESS_CHANGES:
                return
            self._context.stop_if_cancelled()
            value = self._rng.choice(self._parents)
            for _ in range(self._rng.choice((1, 1, 2, 3, 5, 8))):
                changed = mutated(value, self._pattern, self._rng)
                value = changed if self._pattern.accepts(changed) else value
            text = value_text(value)
            fruitless = fruitless + 1 if text in seen else 0
            if text not in seen:
                seen.add(text)
                yield value

    def _shrunk(self, value: Value, answers: tuple[Answer, ...]) -> tuple[Value, tuple[Answer, ...]]:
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
                if disagree(*results) and list(map(kind_of, results)) == kinds:
                    value, answers = option, results
                    break
            else:
                return value, answers

    def _is_real(self, value: Value, answers: tuple[Answer, ...]) -> bool:
        """A side that ran out of the short time allowed here may only be slow."""
        return not hangs(answers) or disagree(*self._answers(value, min(self._context.seconds, 1)))

    def _typicality(self, answers: tuple[Answer, ...]) -> int:
        usual = [kind for kind, _ in self._kinds.most_common(1)]
        return sum(kind_of(answer) in usual for answer in answers)

    def _answers(self, value: Value, seconds: float = QUICK_SECONDS) -> tuple[Answer, ...]:
        return tuple(side(self._call(value), seconds) for side in self._sides)

    def _call(self, value: Value) -> Call:
        return tuple(
            replace(part, value=item) for part, item in zip(self._like, sequence(value), strict=True)
        )

    def _share(self) -> float:
        return min(1, (time.monotonic() - self._started) / self._seconds)
