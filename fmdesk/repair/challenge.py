"""Searches for a small input on which two versions disagree."""

import contextlib
import itertools
import math
import random
import time
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fmdesk.model.case import Case, Version
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Call, Failure, Status
from fmdesk.model.text import MAX_DEPTH, plural, value_text
from fmdesk.model.values import ABSENT, TUPLE, Node, Value, order_key, same
from fmdesk.repair.inputs.mutate import mutated
from fmdesk.repair.inputs.pattern import GROWTH, Pattern, type_of
from fmdesk.repair.inputs.shrink import smaller
from fmdesk.repair.trials import Surveyed, survey
from fmdesk.runner import decode
from fmdesk.runner.child import ChildLost, Context
from fmdesk.runner.encode import packed_call
from fmdesk.runner.kept import KeptSubjects
from fmdesk.scenes.numbers import is_number, real, sequence

DEFAULT_SECONDS = 10.0
MOST_INPUT_ITEMS = 1_000_000
CAUTION = "The input is made up, and may lie outside the contract."

_SIZED = (Node, str, bytes)
_QUICK_SECONDS = 0.15
_TRIED_FOR_A_TYPICAL_RESULT = 600
_TRIED_BEFORE_NUMBERS_GROW = 2000
_MOST_SHRINKING_TRIES, _MOST_FRUITLESS_CHANGES, _MOST_PARENTS = 3000, 3000, 400


class Answer(NamedTuple):
    value: Value
    failure: Failure | None

    def __str__(self) -> str:
        return self.failure.summary if self.failure else value_text(self.value, 300)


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
            stack.enter_context(contextlib.closing(_Caller(context, case, version))) for version in versions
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


class _Caller:
    """Calls one version on input after input, each with fresh globals."""

    def __init__(self, context: Context, case: Case, version: Version) -> None:
        self._context, self._case, self._version = context, case, version
        self._subjects, self._warm = KeptSubjects(), False
        self._subjects.keep()

    def __call__(self, call: Call, seconds: float) -> Answer:
        context = replace(self._context, seconds=seconds)
        # A new process has the subject to compile as well.
        deadline, self._warm = context.deadline() + (0 if self._warm else _QUICK_SECONDS), False
        try:
            with (
                self._subjects.lease(context, self._case, self._version, None) as process,
                process.distrusted(),
            ):
                process.load(self._case.variant)
                reply = process.ask(packed_call(call).data, deadline, lambda _: None)
                failure, self._warm = decode.failure(reply.get("failure")), True
                return Answer(
                    ABSENT if failure else decode.Heap(reply["nodes"]).value(reply["result"]), failure
                )
        except ChildLost as loss:
            return Answer(ABSENT, loss.failure)

    def close(self) -> None:
        self._subjects.release()


class _Search:
    def __init__(
        self,
        context: Context,
        sides: list[_Caller],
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
                self._kinds.update(_kind(answer) for answer in answers if not answer.failure)
            if _disagree(*answers):
                rank = self._typicality(answers)
                if (best is None or rank > best[0]) and self._is_real(candidate, answers):
                    best = (rank, candidate, answers)
                    # A result that looks like the fixtures' is worth waiting a little for.
                    enough = min(
                        enough,
                        self._tried + (0 if rank == 2 or _hangs(answers) else _TRIED_FOR_A_TYPICAL_RESULT),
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
            self._answers(small, self._context.seconds) if _hangs(answers) else answers,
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
        kinds, seen = list(map(_kind, answers)), {value_text(value)}
        deadline = time.monotonic() + max(1, self._seconds / 2)
        while True:
            for option in smaller(value, self._pattern):
                if len(seen) > _MOST_SHRINKING_TRIES or time.monotonic() > deadline:
                    return value, answers
                if value_text(option) in seen or not self._pattern.accepts(option):
                    continue
                seen.add(value_text(option))
                results = self._answers(option)
                if _disagree(*results) and list(map(_kind, results)) == kinds:
                    value, answers = option, results
                    break
            else:
                return value, answers

    def _is_real(self, value: Value, answers: tuple[Answer, ...]) -> bool:
        """A side that ran out of the short time allowed here may only be slow."""
        return not _hangs(answers) or _disagree(*self._answers(value, min(self._context.seconds, 1)))

    def _typicality(self, answers: tuple[Answer, ...]) -> int:
        usual = [kind for kind, _ in self._kinds.most_common(1)]
        return sum(_kind(answer) in usual for answer in answers)

    def _answers(self, value: Value, seconds: float = _QUICK_SECONDS) -> tuple[Answer, ...]:
        return tuple(side(self._call(value), seconds) for side in self._sides)

    def _call(self, value: Value) -> Call:
        return tuple(
            replace(part, value=item) for part, item in zip(self._like, sequence(value), strict=True)
        )

    def _share(self) -> float:
        return min(1, (time.monotonic() - self._started) / self._seconds)


def _hangs(answers: Sequence[Answer]) -> bool:
    return any(answer.failure and answer.failure.status.costs_the_child for answer in answers)


def _disagree(left: Answer, right: Answer) -> bool:
    """If both fail, the input is most likely outside the contract."""
    if left.failure or right.failure:
        return not (left.failure and right.failure)
    if (
        isinstance(left.value, float)
        and isinstance(right.value, float)
        and math.isclose(left.value, right.value)
    ):
        return False
    return not same(left.value, right.value)


def _kind(answer: Answer) -> Hashable:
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
