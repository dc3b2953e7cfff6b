"""Which versions return the same results."""

from collections.abc import Iterable, Mapping, Sequence

from fmdesk.model.case import Case
from fmdesk.model.outcome import Outcome, Run
from fmdesk.runner.equality import Equality
from fmdesk.runner.pool import Context
from fmdesk.values.nodes import ABSENT
from fmdesk.values.text import listed, plural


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


def group_sentence(names: Sequence[str], checks: int, titles: Mapping[str, str]) -> str:
    first, *others = (titles.get(name, name) for name in names)
    verb = "behaves" if len(others) == 1 else "behave"
    return f"{listed(others)} {verb} like {first} on all {plural(checks, 'check')}."


def _ending(outcome: Outcome) -> tuple[str, str]:
    return outcome.status, outcome.failure.summary if outcome.failure else ""
