"""Which versions return the same results."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from fmdesk.model.case import Case, source_hash
from fmdesk.model.outcome import Failure, Outcome, Run, Status
from fmdesk.runner.equality import Equality, compares_plainly
from fmdesk.runner.pool import Context
from fmdesk.values.nodes import ABSENT, LIST, TUPLE, Node, Value
from fmdesk.values.text import MAX_DEPTH, listed, plural, value_text

_MOST_SPELLED = 100_000


def same_behaviour(
    context: Context, case: Case, runs: Iterable[Run], own_input: bool = False
) -> list[tuple[list[str], int]]:
    """Each group of two or more versions, with the number of checks on which they agree.

    Results are the same if the case's check takes one for the other.
    """
    outcomes: dict[str, list[tuple[int, Outcome]]] = {}
    for run in runs:
        outcomes.setdefault(run.version, []).extend((run.variant, one) for one in run.outcomes)

    def agree(variant: int, one: Outcome, other: Outcome) -> bool:
        if one.failure or other.failure:
            return _ending(one) == _ending(other)
        if one.passed and other.passed and one.expected is not ABSENT:
            return True
        equal = Equality(context, case, variant)
        return one.status is other.status and equal(
            one.actual, other.actual, None if own_input else one.index
        )

    def behave_alike(ours: list[tuple[int, Outcome]], theirs: list[tuple[int, Outcome]]) -> bool:
        pairs = zip(ours, theirs, strict=False)
        return len(ours) == len(theirs) > 0 and all(agree(*one, other) for one, (_, other) in pairs)

    groups: list[list[str]] = []
    with context.pool.reusing():
        for name, own in outcomes.items():
            home = next((group for group in groups if behave_alike(own, outcomes[group[0]])), None)
            if home is None:
                groups.append(home := [])
            home.append(name)
    return [(group, len(outcomes[group[0]])) for group in groups if len(group) > 1]


def behaviour(case: Case, endings: Iterable[Outcome | Failure]) -> str:
    """A short name that is the same for candidates which go wrong alike, so that none need be compared.

    Every result that the check accepts is one. Of an exception only the type counts. Where the check is no
    plain `==`, floats count to nine digits.
    """
    digits = 17 if compares_plainly(case.versions[0].source) else 9

    def mark(ending: Outcome | Failure) -> str:
        if isinstance(ending, Failure):
            return ending.summary.partition(":")[0] if ending.status is Status.ERROR else ending.status
        if ending.failure:
            return mark(ending.failure)
        return "" if ending.passed else "=" + _spelling(ending.actual, digits, iter(range(_MOST_SPELLED)), 0)

    return source_hash("\0".join(map(mark, endings)))[:12]


def _spelling(value: Value, digits: int, room: Iterator[int], depth: int) -> str:
    """The same for equal values, such as 1 and 1.0, or dicts in two orders."""
    if next(room, None) is None or depth > MAX_DEPTH:
        return "…"
    if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    if not isinstance(value, Node):
        return f"{value:.{digits}g}" if isinstance(value, float) else value_text(value)
    items = [_spelling(item, digits, room, depth + 1) for item in value.items]
    if value.keys:
        items = [f"{value_text(key)}:{item}" for key, item in zip(value.keys, items, strict=False)]
    return f"{value.kind}({','.join(items if value.kind in (LIST, TUPLE) else sorted(items))})"


def group_sentence(names: Sequence[str], checks: int, titles: Mapping[str, str]) -> str:
    first, *others = (titles.get(name, name) for name in names)
    verb = "behaves" if len(others) == 1 else "behave"
    return f"{listed(others)} {verb} like {first} on all {plural(checks, 'check')}."


def _ending(outcome: Outcome) -> tuple[str, str]:
    return outcome.status, outcome.failure.summary if outcome.failure else ""
