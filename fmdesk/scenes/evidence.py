"""Everything that a scene may draw from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from fmdesk.geometry.names import code_of, words
from fmdesk.geometry.paths import Found, parts
from fmdesk.geometry.schema import sampled
from fmdesk.geometry.survey import MOST_FIXTURES, Survey
from fmdesk.model.case import Case, Version
from fmdesk.model.outcome import Call, Outcome, Snapshot
from fmdesk.model.shape import Memoized
from fmdesk.values.nodes import ABSENT, Value

_SAMPLED, _MOST_READ = 200, 5000


class Code(NamedTuple):
    """What a glance at the source tells. It may settle a tie, and is never required."""

    words: frozenset[str]
    indexes: frozenset[str]
    """Variables that are used as a subscript."""
    subscripts: tuple[tuple[str, str], ...]
    """Each subscripted name with its subscript."""
    cells: tuple[tuple[str, str], ...]
    """Variables that are used as a row and a column."""
    fills_cells: bool
    returned: frozenset[str]
    """Names in the return statements of `solve`."""


@dataclass(frozen=True)
class Evidence(Memoized):
    """Through `once`, a scene's `fit`, `variables` and `draw` share one reading."""

    arguments: Call = ()
    expected: Value = ABSENT
    actual: Value = ABSENT
    """Absent until `solve` has returned."""
    state: Snapshot = field(default_factory=Snapshot)
    source: str = ""
    about: str = ""
    """The case's title, category and contract: a hint, never a requirement."""
    variable: str = ""
    """The user's choice of what to draw."""
    survey: Survey | None = None
    readings: tuple[tuple[str, str], ...] = ()
    """How the user said to read some variables, by name."""
    ending: "Evidence | None" = None
    """For a step, the same run at its end."""

    def at(self, step: Snapshot) -> "Evidence":
        return replace(self, state=step, actual=self.actual if step.final else ABSENT, ending=self)

    def inputs(self, depth: int = 2) -> Iterator[Found]:
        return parts((Found(part.name, part.value, (i,)) for i, part in enumerate(self.arguments)), depth)

    def variables(self, depth: int = 1) -> Iterator[Found]:
        return parts((Found(name, value) for name, value in self.state.variables()), depth)

    def in_hand(self) -> dict[str, Value]:
        """The variables of the running call. Nothing is in hand once the run is over."""
        return {} if self.state.final or not self.state.stack else dict(self.state.stack[-1].variables)

    @cached_property
    def sampled(self) -> "Evidence":
        """With long containers cut short. It is enough to tell what they are."""
        values = [self.expected, self.actual, *(part.value for part in self.arguments)]
        expected, actual, *given = cut = [sampled(value, _SAMPLED, 3) for value in values]
        if all(one is other for one, other in zip(cut, values, strict=True)):
            return self
        arguments = tuple(
            replace(part, value=value) for part, value in zip(self.arguments, given, strict=True)
        )
        return replace(self, arguments=arguments, expected=expected, actual=actual)

    @property
    def code(self) -> Code:
        return _glance(self.source)

    @cached_property
    def _names(self) -> frozenset[str]:
        return words(" ".join(found.name for found in self.inputs(1)))

    def mentions(self, hints: str) -> bool:
        """Whether the arguments' names or the case's description use one of these words."""
        return not (self._names | words(self.about)).isdisjoint(hints.split())

    def hint(self, hints: str) -> float:
        """From 0 to 1: how strongly the names, the description and the source suggest these words."""
        wanted = hints.split()
        places = ((0.5, self._names), (0.35, words(self.about)), (0.15, self.code.words))
        return sum(weight for weight, used in places if not used.isdisjoint(wanted))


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
        for outcome in outcomes[:MOST_FIXTURES]
    ]


def _about(case: Case) -> str:
    return " ".join(text[:_MOST_READ] for text in (case.title, case.category, case.contract))


@lru_cache(maxsize=32)
def _glance(source: str) -> Code:
    text = code_of(source)
    body = re.search(r"^def solve\b.*(?:\n(?:[ \t)].*)?$)*", text, re.MULTILINE)
    returns = " ".join(re.findall(r"\breturn\b(.*)", body[0] if body else ""))
    return Code(
        words(text),
        frozenset(re.findall(r"[\w\]]\[\(?([A-Za-z_]\w*)", text)),
        tuple(dict.fromkeys(re.findall(r"(\w+)\[([A-Za-z_]\w*)", text))),
        tuple(dict.fromkeys(re.findall(r"\[([A-Za-z_]\w*)\]\[([A-Za-z_]\w*)\]", text))),
        bool(re.search(r"\[[A-Za-z_][\w +-]*\]\[[A-Za-z_][\w +-]*\] *[+|]?=[^=]", text)),
        frozenset(re.findall(r"[A-Za-z_]\w*", returns)),
    )
