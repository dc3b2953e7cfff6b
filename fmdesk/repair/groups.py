"""Which candidates behave alike. The case's own equality decides that, and the work is linear.

Each group has a leader, its first member. A newcomer is compared with only a few leaders: the first whose
results look like its own, and the first that pass and raise on the same fixtures. Under a plain `==` equal
results always look alike. Under any other check, two that neither look alike nor came early may stay apart.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from fmdesk.model.case import Case, source_hash
from fmdesk.model.outcome import Failure, Outcome, Run
from fmdesk.runner.decode import Heap
from fmdesk.runner.encode import frozen_value
from fmdesk.runner.equality import Equality, needs_check
from fmdesk.runner.pool import Context
from fmdesk.values.nodes import ABSENT, LIST, TUPLE, Node, Value
from fmdesk.values.text import MAX_DEPTH, listed, plural, value_text

MOST_COMPARED = 8
"""Of the leaders under each of a newcomer's keys."""
_MOST_SPELLED, _LONGEST_ATOM = 5000, 1000


class Result(NamedTuple):
    variant: int
    fixture: int | None
    """None for an input that is not the case's."""
    value: Value


class Behaviour(NamedTuple):
    keys: Sequence[str]
    """Two that share no key are not compared. Two that share one have their results on the same fixtures."""
    results: Sequence[Result]

    def is_like(self, other: "Behaviour", context: Context, case: Case) -> bool:
        """A check need not be symmetric, as `<=` is not, so it has to take each result for the other."""
        for (variant, fixture, ours), (_, _, theirs) in zip(self.results, other.results, strict=True):
            equal = Equality(context, case, variant)
            if not (equal(ours, theirs, fixture) and equal(theirs, ours, fixture)):
                return False
        return True

    def packed(self) -> str:
        results = [[*place, None if one is ABSENT else frozen_value(one)] for *place, one in self.results]
        return json.dumps([self.keys, results], separators=(",", ":"))

    @classmethod
    def unpacked(cls, text: str) -> "Behaviour":
        keys, rows = json.loads(text)
        results = [
            Result(variant, fixture, Heap(one["nodes"]).value(one["value"]) if one else ABSENT)
            for variant, fixture, one in rows
        ]
        return cls(keys, results)


def behaviour(case: Case, runs: Iterable[Run], own_input: bool = False, strict: bool = False) -> Behaviour:
    """All passes are alike, and so are all exceptions of one type.

    If it is `strict`, an exception's message counts, and so does a result that passes with none expected.
    """
    marks: list[str] = []
    results: list[Result] = []

    def mark(failure: Failure) -> str:
        kind = failure.status if failure.status.costs_the_child else failure.summary.partition(":")[0]
        return failure.summary if strict else kind

    def is_settled(one: Outcome) -> bool:
        return one.passed and not (strict and one.expected is ABSENT)

    for run in runs:
        for one in run.outcomes:
            if one.failure or is_settled(one):
                marks.append(mark(one.failure) if one.failure else "")
            else:
                marks.append(f"{run.variant} {one.index} {one.status}")
                results.append(Result(run.variant, None if own_input else one.index, one.actual))
        marks += [mark(run.failure)] if run.failure and not strict else []
    is_loose = any(needs_check(case, one.value) for one in results)
    looks = [_spelling(one.value, is_loose) for one in results]
    keys = [marks + looks, marks] if is_loose else [marks + looks]
    return Behaviour([source_hash(json.dumps(key))[:16] for key in keys], results)


def _spelling(value: Value, is_loose: bool, room: int = _MOST_SPELLED, depth: int = 0) -> str:
    """The same for equal values, such as 1 and 1.0. A loose one also drops order, case and late digits.

    The items share the `room` equally, so that what is left out does not depend on their order.
    """
    if isinstance(value, int | float | complex | Fraction | Decimal):
        if is_loose and isinstance(value, int | float) and abs(value) < 1e300:
            return f"{round(value, 6) + 0:.4g}"
        return str(hash(value)) if value == value else "nan"
    if not isinstance(value, Node):
        atom = "".join(value.casefold().split()) if is_loose and isinstance(value, str) else value
        return "" if atom is ABSENT else value_text(atom, _LONGEST_ATOM)
    count = len(value.items)
    if count > room or depth > MAX_DEPTH:
        return f"({count} items)"
    keys, items = (
        [_spelling(one, is_loose, room // count - 1, depth + 1) for one in parts]
        for parts in (value.keys, value.items)
    )
    is_sequence = value.kind in (LIST, TUPLE)
    if keys and not is_sequence:  # A named tuple equals a plain one.
        items = list(map(":".join, zip(keys, items, strict=True)))
    return f"({','.join(items if is_sequence and not is_loose else sorted(items))})"


def same_behaviour(
    context: Context,
    case: Case,
    runs: Iterable[Run],
    own_input: bool = False,
    known: dict[str, Behaviour] | None = None,
) -> list[tuple[list[str], int]]:
    """Each group of two or more versions, with the number of checks on which they agree.

    `known` keeps each version's behaviour, for a caller who asks again as more versions finish.
    """
    known = {} if known is None else known
    by_version: dict[str, list[Run]] = {}
    for run in runs:
        by_version.setdefault(run.version, []).extend([run] if run.outcomes else [])
    groups: dict[str, list[str]] = {}
    leaders: dict[str, list[tuple[str, Behaviour]]] = {}
    with context.pool.reusing():
        for name in filter(by_version.get, by_version):
            if not (own := known.get(name)):
                own = known[name] = behaviour(case, by_version[name], own_input, strict=True)
            near = {one: other for key in own.keys for one, other in leaders.get(key, [])[:MOST_COMPARED]}
            leader = next((one for one, other in near.items() if own.is_like(other, context, case)), name)
            groups.setdefault(leader, []).append(name)
            for key in own.keys if leader == name else ():
                leaders.setdefault(key, []).append((name, own))
    return [
        (group, sum(len(run.outcomes) for run in by_version[leader]))
        for leader, group in groups.items()
        if len(group) > 1
    ]


def group_sentence(names: Sequence[str], checks: int, titles: Mapping[str, str]) -> str:
    first, *others = (titles.get(name, name) for name in names)
    verb = "behaves" if len(others) == 1 else "behave"
    return f"{listed(others)} {verb} like {first} on all {plural(checks, 'check')}."
