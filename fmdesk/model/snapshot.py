"""A program's state at one moment."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from fmdesk.model.values import ABSENT, Value


@dataclass(frozen=True)
class Frame:
    function: str
    line: int
    variables: Mapping[str, Value]


@dataclass(frozen=True)
class Snapshot:
    stack: Sequence[Frame] = ()
    """The running calls, outermost first."""
    finished: Sequence[Frame] = ()
    """Helpers that have returned, in case what they built is held nowhere else."""
    globals: Mapping[str, Value] = field(default_factory=dict)
    result: Value = ABSENT
    """What `solve` returns, once it does."""
    final: bool = True

    def variables(self) -> Iterator[tuple[str, Value]]:
        """Every named value, those of the outermost call first."""
        for frame in self.stack:
            yield from frame.variables.items()
        yield from self.globals.items()
        for frame in self.finished:
            yield from frame.variables.items()
