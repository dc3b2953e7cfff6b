"""Running a case's versions: all that the commands, the window and the report need of the runner."""

from fmdesk.child.limits import MOST_DESCRIPTORS
from fmdesk.child.output import MOST_BYTES as MOST_OUTPUT_BYTES
from fmdesk.runner.checks import finished_runs, run_checks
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
