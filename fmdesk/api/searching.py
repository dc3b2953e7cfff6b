"""`suggest` and `challenge`: find a repair, and break one."""

import itertools
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from fmdesk.api.common import found_repairs, new_context, open_case, permit_case, two_sides, user
from fmdesk.api.engine import DEFAULT_SECONDS, Context
from fmdesk.api.inspection import Inspection
from fmdesk.api.keywords import CaseLike, PathLike, Paths, Seconds, operation
from fmdesk.api.result import Line, Result, diff_lines
from fmdesk.model.case import BROKEN, FIXED, Case, Version
from fmdesk.model.outcome import Call
from fmdesk.repair import challenge as challenging
from fmdesk.repair import found
from fmdesk.repair import suggest as suggesting
from fmdesk.repair.suggest import Separation, separations
from fmdesk.storage.case_store import CaseStore, OwnFixture
from fmdesk.values.nodes import ABSENT, Value
from fmdesk.values.plain import to_json
from fmdesk.values.text import plural, value_text

_SEPARATING_SECONDS = 0.8


@dataclass(frozen=True, repr=False)
class Challenge(Result):
    names: Sequence[str]
    """Of the left and the right version."""
    finding: challenging.Finding
    seed: int = 0
    kept: str = ""
    """The label of the fixture that it was saved as."""

    @property
    def found(self) -> bool:
        return self.finding.call is not None

    @property
    def args(self) -> list[Any] | None:
        """The counterexample's positional arguments, as JSON."""
        call = self.finding.call
        return None if call is None else [to_json(part.value) for part in call if not part.keyword]

    @property
    def exit_code(self) -> int:
        return 1 if self.found else 0

    def document(self) -> dict[str, Any]:
        finding = self.finding
        found: dict[str, Any] = {"found": self.found, "tried": finding.tried, "left": None, "right": None}
        found["args"] = self.args
        if keywords := {part.name: to_json(part.value) for part in finding.call or () if part.keyword}:
            found["kwargs"] = keywords
        for side, answer in zip(("left", "right"), finding.answers, strict=False):
            found[side] = to_json(answer.value)
            if answer.failure:
                found |= {f"{side}_status": answer.failure.status, f"{side}_error": answer.failure.summary}
        return (
            found
            | {"note": finding.verdict(self.names), "seed": self.seed}
            | ({"kept": self.kept} if self.kept else {})
        )

    def blocks(self) -> Iterator[Line]:
        yield Line(self.finding.verdict(self.names), bold=True)
        for part in self.finding.call or ():
            yield Line(f"  {part.name} = {value_text(part.value, 2000)}")
        for name, answer in zip(self.names, self.finding.answers, strict=False):
            yield Line(f"  {name}: {answer}")
        if self.kept:
            yield Line(f"Kept as your fixture {self.kept!r}. `run --my-fixtures` runs it.")


@operation
def challenge(
    case: CaseLike,
    *,
    left: str | None = None,
    right: str | None = None,
    seconds: Seconds = challenging.DEFAULT_SECONDS,
    seed: int = 0,
    keep: bool = False,
    with_: Paths = (),
    timeout: Seconds = DEFAULT_SECONDS,
    python: PathLike | None = None,
    trust: bool = False,
) -> Challenge:
    """Search for at most `seconds` for a small input on which two versions disagree.

    A candidate, or else a local or found repair, is by default set against the best other right version.
    `keep` saves the input as your own fixture.
    """
    context = new_context(python, timeout, trust)
    case = open_case(context, case, with_, named=(left, right))
    case.require_script("a search for inputs")
    if (
        left is right is None
        and not case.best.candidate
        and not case.has_repair
        and (known := found.recall(case))
    ):
        case = case.with_version(found.found_version(known))
    sides = two_sides(case, left, right)
    permit_case(context, case)
    is_open = BROKEN not in (left, right) and None in (left, right)
    search = partial(found_repairs, context, case) if is_open else None
    attack = Attack.choose(case, sides, search)
    with user.get().progress("Searching") as show:
        for finding in attack.findings(context, seconds, seed):
            show(finding.share)
    kept = ""
    if keep and finding.call is not None:
        kept = _keep(case, finding.call, attack.expected(context, finding.call))
    return Challenge([version.name for version in attack.versions], finding, seed, kept)


class Attack(NamedTuple):
    """The search of `challenge`, for those who follow it as it goes."""

    case: Case
    versions: list[Version]
    only_failures: bool = False
    """There is no right version to disagree with, so only the candidate's errors and hangs count."""

    @classmethod
    def choose(
        cls, case: Case, sides: Sequence[Version], search: Callable[[], found.Progress] | None
    ) -> "Attack":
        """Given a `search` for repairs, the best right version replaces a wrong one opposite a candidate."""
        targets = [one for one in sides if one.candidate]
        if not search or len(targets) != 1 or any(one.name == FIXED and not one.candidate for one in sides):
            return cls(case, list(sides))
        better = found.opponent(case, targets[0], search)
        return cls(case, [one if one.candidate else better or one for one in sides], better is None)

    def findings(
        self, context: Context, seconds: float = challenging.DEFAULT_SECONDS, seed: int = 0
    ) -> Iterator[challenging.Finding]:
        return challenging.challenge(
            context, self.case, self.versions, seconds, seed, only_failures=self.only_failures
        )

    def expected(self, context: Context, call: Call) -> Value:
        """What to store with a counterexample. Nothing, for the case's own repair: it is asked each time."""
        right = found.oracle(self.versions)
        if right is None or not right.candidate:
            return ABSENT
        return Inspection.of_input(self.case, right, self.case.variant, call, "").outcome(context).actual


def _keep(case: Case, call: Call, expected: Value) -> str:
    store = CaseStore(case)
    fixtures = store.fixtures()
    labels = (f"counterexample {number}" for number in itertools.count(1))
    label = next(label for label in labels if all(label != one.label for one in fixtures))
    new = OwnFixture(uuid.uuid4().hex, label, call, expected)
    fixture = next((one for one in fixtures if challenging.same_input(one.call, call)), new)
    if fixture is new or fixture.expected is ABSENT:
        store.keep(fixture.key, replace(fixture, expected=expected))
        store.save()
    return fixture.label


@dataclass(frozen=True, repr=False)
class Suggestions(Result):
    search: found.Progress
    disagreements: Mapping[int, Challenge]
    """By a repair's position: an input that tells it from the first."""

    @property
    def repairs(self) -> Sequence[found.Repair]:
        """Best first, each with its `source` and `diff`."""
        return self.search.repairs

    @property
    def exit_code(self) -> int:
        return 0 if self.repairs else 1

    def document(self) -> dict[str, Any]:
        repairs: list[dict[str, Any]] = [repair._asdict() for repair in self.repairs]
        for position, apart in self.disagreements.items():
            repairs[position]["disagrees_with_first"] = apart.document()
        search = self.search
        return {
            "repairs": repairs,
            "tried": search.tried,
            "checks": search.checks,
            "distinct_inputs": search.inputs,
        } | ({} if self.repairs else {"note": search.failure})

    def blocks(self) -> Iterator[Line]:
        for position, repair in enumerate(self.repairs):
            yield Line(f"Repair {position + 1} {self.search.claim}. It is {repair.origin}.", bold=True)
            yield from diff_lines(repair.diff, brief=True)
            if position in self.disagreements:
                yield from self.disagreements[position].blocks()
            yield Line()
        tried = plural(self.search.tried, "edit")
        yield Line(f"{tried} tried." if self.repairs else self.search.failure)


@operation
def suggest(
    case: CaseLike,
    *,
    seconds: Seconds = suggesting.DEFAULT_SECONDS,
    timeout: Seconds = DEFAULT_SECONDS,
    python: PathLike | None = None,
    trust: bool = False,
) -> Suggestions:
    """Search for at most `seconds` for small edits of the broken version that pass every check."""
    context = new_context(python, timeout, trust)
    case = open_case(context, case)
    case.require_script("a search for repairs")
    permit_case(context, case)
    search, apart = found.Progress(), {}
    with user.get().progress("Searching") as show:
        for update in search_repairs(context, case, seconds):
            if isinstance(update, Separation):
                apart[update.other] = Challenge(["repair 1", f"repair {update.other + 1}"], update.finding)
            elif update:
                show((search := update).share)
    return Suggestions(search, apart)


def search_repairs(
    context: Context,
    case: Case,
    seconds: float = suggesting.DEFAULT_SECONDS,
    separating_seconds: float = _SEPARATING_SECONDS,
    known: found.Progress | None = None,
    own: Sequence[OwnFixture] | None = None,
) -> Iterator[found.Progress | Separation | None]:
    """The search as it goes, then None, and then each input that tells a later repair from the first.

    `known` takes the place of the search. `own` are the user's fixtures, if they may not all be saved yet.
    """
    for progress in [known] if known else suggesting.suggest(context, case, seconds):
        yield progress
    ordered = found.heeding(context, case, progress, own)
    if ordered != known:
        found.remember(case, ordered)
    yield from (ordered, None)
    yield from separations(context, case, ordered.repairs, separating_seconds)
