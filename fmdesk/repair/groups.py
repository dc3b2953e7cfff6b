"""Which versions return the same results."""

from collections.abc import Iterable, Mapping, Sequence

from fmdesk.model.outcome import Outcome, Run
from fmdesk.values.nodes import same
from fmdesk.values.text import listed, plural


def same_behaviour(runs: Iterable[Run]) -> list[tuple[list[str], int]]:
    """Each group of two or more versions, with the number of checks on which they agree."""
    outcomes: dict[str, list[Outcome]] = {}
    for run in runs:
        outcomes.setdefault(run.version, []).extend(run.outcomes)
    groups: list[list[str]] = []
    for name, own in outcomes.items():
        home = next((group for group in groups if own and _agree(own, outcomes[group[0]])), None)
        if home is None:
            groups.append(home := [])
        home.append(name)
    return [(group, len(outcomes[group[0]])) for group in groups if len(group) > 1]


def group_sentence(names: Sequence[str], checks: int, titles: Mapping[str, str]) -> str:
    first, *others = (titles.get(name, name) for name in names)
    verb = "behaves" if len(others) == 1 else "behave"
    return f"{listed(others)} {verb} like {first} on all {plural(checks, 'check')}."


def _agree(ours: Sequence[Outcome], theirs: Sequence[Outcome]) -> bool:
    return len(ours) == len(theirs) and all(
        one.status is other.status
        and same(one.actual, other.actual)
        and (one.failure and one.failure.summary) == (other.failure and other.failure.summary)
        for one, other in zip(ours, theirs, strict=True)
    )
