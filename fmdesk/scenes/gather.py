"""Builds a scene's evidence from a case and its results."""

from collections.abc import Sequence

from fmdesk.model.case import Case, Version
from fmdesk.model.outcome import Outcome, Snapshot
from fmdesk.scenes.evidence import Evidence
from fmdesk.values.nodes import ABSENT

_VOTERS = 8
_MOST_READ = 5000


def evidence_of(
    case: Case, version: Version, outcome: Outcome, state: Snapshot, variable: str = ""
) -> Evidence:
    actual = outcome.actual if state.final else ABSENT
    return Evidence(
        outcome.arguments, outcome.expected, actual, state, version.source, _about(case), variable
    )


def sibling_evidence(case: Case, outcomes: Sequence[Outcome]) -> list[Evidence]:
    """The same fixtures whichever one is selected, so that the scene does not flicker between them."""
    source = case.versions[0].source
    return [
        Evidence(outcome.arguments, outcome.expected, source=source, about=_about(case))
        for outcome in outcomes[:_VOTERS]
    ]


def _about(case: Case) -> str:
    return " ".join(text[:_MOST_READ] for text in (case.title, case.category, case.contract))
