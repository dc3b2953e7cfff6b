"""New inputs that look like the fixtures' own."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fmdesk.geometry.numbers import sequence
from fmdesk.model.cancellation import checkpoint
from fmdesk.model.case import Case
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Call
from fmdesk.repair.inputs.mutate import mutated, on_an_edge
from fmdesk.repair.inputs.pattern import Pattern
from fmdesk.values.nodes import TUPLE, Node, Value
from fmdesk.values.text import MAX_DEPTH, value_text

MOST_INPUT_ITEMS = 1_000_000
_SIZED = (Node, str, bytes)
_MADE_BEFORE_NUMBERS_GROW, _MOST_FRUITLESS_CHANGES, _MOST_PARENTS = 1200, 3000, 400


class Inputs:
    """An input is a tuple of the arguments. The same seed gives the same ones."""

    def __init__(self, calls: Sequence[Call], seed: int, case: Case, sources: Sequence[str]) -> None:
        """`sources` are the programs that the inputs are for. Their numbers are where their edges are."""
        where = case.where
        if not calls:
            raise InputError(where, "no fixture calls `solve`, so there is no input to start from")
        calls = [call for call in calls if _is_small(call)]
        if not calls:
            raise InputError(where, "every fixture's input is too large or too deep to start from")
        shapes = [tuple((part.name, part.keyword) for part in call) for call in calls]
        usual = Counter(shapes).most_common(1)[0][0]
        calls = [call for call, shape in zip(calls, shapes, strict=True) if shape == usual]
        self._like, self._rng = calls[0], random.Random(seed)
        inputs = [Node(-1, TUPLE, TUPLE).fill([part.value for part in call]) for call in calls]
        self.fixtures = list({value_text(one): one for one in inputs}.values())
        self.pattern = Pattern(self.fixtures, is_record=True)
        self._constants, self._bounds = _numbers_in(sources), _numbers_in([case.contract])
        self._parents: list[Value] = list(self.fixtures)

    def call(self, value: Value) -> Call:
        return tuple(
            replace(part, value=item) for part, item in zip(self._like, sequence(value), strict=True)
        )

    def breed_from(self, value: Value) -> None:
        """For an input that gave a result. Some are changed further, which leads away from the fixtures."""
        if self._rng.random() < 0.3:
            self._parents.append(value)
            del self._parents[len(self.fixtures) : -_MOST_PARENTS]

    def new(self) -> Iterator[Value | None]:
        """Each input once, until no more can be made. None stands for a try that gave nothing new."""
        seen, fruitless, grown = set(map(value_text, self.fixtures)), 0, False
        while True:
            if not grown and (len(seen) > _MADE_BEFORE_NUMBERS_GROW or fruitless > _MOST_FRUITLESS_CHANGES):
                grown, fruitless = True, 0
                self.pattern.widen(self._bounds)
            if fruitless > _MOST_FRUITLESS_CHANGES:
                return
            checkpoint()
            value = self._rng.choice(self._parents)
            for _ in range(self._rng.choice((1, 1, 2, 3, 5, 8))):
                if self._rng.random() < 0.3:
                    changed = on_an_edge(value, self._constants, self._rng)
                else:
                    changed = mutated(value, self.pattern, self._rng)
                value = changed if self.pattern.accepts(changed) else value
            text = value_text(value)
            fruitless = fruitless + 1 if text in seen else 0
            yield None if text in seen else value
            seen.add(text)


def _numbers_in(texts: Sequence[str]) -> list[int]:
    return sorted(
        {int(digits) for text in texts for digits in re.findall(r"(?<![\w.])[1-9]\d{0,11}\b", text)} - {1}
    )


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
