"""Finds an input that tells suggested repairs apart."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fmdesk.model.case import Case, Version
from fmdesk.repair.challenge import Finding, challenge
from fmdesk.repair.suggest import Repair
from fmdesk.repair.trials import survey
from fmdesk.runner.pool import Context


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
