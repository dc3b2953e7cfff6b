"""Running a case's versions: all that the commands, the window and the report need of the runner."""

from collections.abc import Iterator, Sequence

from fmdesk.child.limits import MOST_DESCRIPTORS
from fmdesk.child.output import MOST_BYTES as MOST_OUTPUT_BYTES
from fmdesk.model.case import Case, Version
from fmdesk.model.outcome import Run
from fmdesk.runner.checks import run_checks
from fmdesk.runner.driver import MOST_FIXTURES
from fmdesk.runner.launcher import Protection
from fmdesk.runner.messages import MOST_MESSAGE_BYTES
from fmdesk.runner.pool import DEFAULT_SECONDS, Context, Pool, Priority
from fmdesk.runner.reproduce import mismatches

__all__ = [
    "DEFAULT_SECONDS",
    "MOST_DESCRIPTORS",
    "MOST_FIXTURES",
    "MOST_MESSAGE_BYTES",
    "MOST_OUTPUT_BYTES",
    "Context",
    "Pool",
    "Priority",
    "Protection",
    "finished_runs",
    "mismatches",
    "run_checks",
]


def finished_runs(
    context: Context, case: Case, versions: Sequence[Version], variants: Sequence[int], inputs: bool = False
) -> Iterator[Run]:
    """Each version's runs in turn, each as soon as it is over."""
    for version in versions:
        yield from (run for run in run_checks(context, case, [version], variants, inputs) if run.finished)
