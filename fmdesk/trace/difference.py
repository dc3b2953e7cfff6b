"""One place where two recordings part."""

from dataclasses import dataclass

from fmdesk.trace.twins import Steps


@dataclass(frozen=True)
class Difference:
    kind: str
    """`branch`, `value` or `exception`."""
    position: int
    steps: Steps
    """The deciding step of each side, or where it waits."""
    side: int | None = None
    """The side that acts, when the other has no such step."""
    name: str = ""
    """For a value: the expression that differs. Empty for what is returned or yielded."""
    seen_at: Steps = (0, 0)
    """For a value: the steps that first show it."""
