"""Found repairs: remembering them, and choosing the version that another is measured against."""

import contextlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fmdesk.diff.lines import unified_diff
from fmdesk.model.case import BROKEN, FIXED, FOUND, LOCAL, Case, Version
from fmdesk.model.errors import FmdeskError
from fmdesk.runner.equality import Equality
from fmdesk.runner.pool import Context
from fmdesk.runner.questions import call_solve
from fmdesk.storage.case_store import FOUND_REPAIRS, CaseStore, OwnFixture
from fmdesk.storage.identity import revision_hash
from fmdesk.values.nodes import ABSENT
from fmdesk.values.text import plural

DEFAULT_SECONDS = 8.0
"""For a search that is only a part of a command."""


class Repair(NamedTuple):
    source: str
    diff: str
    origin: str
    """Where it came from, as in "an edit of the attempt"."""

    @classmethod
    def of(cls, broken: str, source: str, origin: str) -> "Repair":
        return cls(source, unified_diff(broken, source, "broken.py", "repair.py"), origin)


@dataclass(frozen=True)
class Progress:
    repairs: tuple[Repair, ...] = ()
    """Best first."""
    tried: int = 0
    share: float = 0
    """Of the time allowed."""
    checks: int = 0
    inputs: int = 0

    limit: str = ""
    """What kept the search from trying more, as a sentence."""

    @property
    def failure(self) -> str:
        """What to say when nothing was found."""
        tried = f"None of the {plural(self.tried, 'edit')} tried passes every check." * bool(self.tried)
        return f"{tried or 'No edit was tried.'} {self.limit}".strip()

    @property
    def claim(self) -> str:
        """All that is known of a repair. Passing the checks does not make it correct."""
        return f"passes {plural(self.checks, 'check')} ({plural(self.inputs, 'distinct input')})"


def found_version(found: Progress, position: int = 0) -> Version:
    name = f"{FOUND} {position + 1}" if position else FOUND
    return Version.script(name, found.repairs[position].source, candidate=True, users_own=True)


def _as_texts(case: Case, found: Progress) -> dict[str, str]:
    """For the case's store. The repairs are known to pass only the checks of this revision."""
    repairs = [{"source": repair.source, "origin": repair.origin} for repair in found.repairs]
    counts = {"tried": found.tried, "checks": found.checks, "inputs": found.inputs}
    return {"search": json.dumps({"revision": revision_hash(case), "repairs": repairs, **counts})}


def recall(case: Case) -> Progress | None:
    """What is stored can be found again, so damage to it only costs a search."""
    with contextlib.suppress(FmdeskError, LookupError, TypeError, ValueError, OverflowError):
        stored = json.loads(CaseStore(case).texts(FOUND_REPAIRS)["search"])
        broken = case.version(BROKEN).source
        if stored["revision"] == revision_hash(case) and stored["repairs"]:
            repairs = [Repair.of(broken, str(one["source"]), str(one["origin"])) for one in stored["repairs"]]
            return Progress(
                tuple(repairs), int(stored["tried"]), 1, int(stored["checks"]), int(stored["inputs"])
            )
    return None


def remember(case: Case, found: Progress) -> None:
    if found.repairs:
        with contextlib.suppress(FmdeskError):
            store = CaseStore(case)
            store.set_texts(FOUND_REPAIRS, _as_texts(case, found))
            store.save()


def find(
    context: Context,
    case: Case,
    seconds: float = DEFAULT_SECONDS,
    show: Callable[[float], None] = lambda _: None,
) -> Progress:
    """The remembered repairs, or else those of a new search."""
    from fmdesk.repair.suggest import suggest  # Slow to import, and most commands never search.

    if not (found := recall(case)):
        for found in suggest(context, case, seconds):
            show(found.share)
        assert found
        remember(case, found)
    return heeding(context, case, found)


def heeding(
    context: Context, case: Case, found: Progress, own: Sequence[OwnFixture] | None = None
) -> Progress:
    """The repairs that the user's own fixtures refute go last."""
    with contextlib.suppress(FmdeskError):
        own = CaseStore(case).fixtures() if own is None else own
    judged = [fixture for fixture in own or () if fixture.expected is not ABSENT]
    if not (judged and found.repairs[1:]):
        return found
    equal = Equality(context, case, case.variant)

    def refutations(position: int) -> int:
        version = found_version(found, position)
        results = (
            (call_solve(context, case, version, case.variant, one.call), one.expected) for one in judged
        )
        return sum(bool(got.failure) or not equal(got.result, expected) for got, expected in results)

    with context.pool.reusing():
        order = sorted(range(len(found.repairs)), key=refutations)
    return replace(found, repairs=tuple(found.repairs[position] for position in order))


def given_repair(case: Case) -> Version | None:
    """The case's own repair, else the user's local one."""
    repairs = {one.name: one for one in case.versions if not one.origin}
    return repairs.get(FIXED) or repairs.get(LOCAL)


def opponent(case: Case, target: Version, search: Callable[[], Progress]) -> Version | None:
    """The best right version that is not the target itself. `search` is called only if it is needed."""
    given = given_repair(case)
    if given and given.name != target.name:
        return given
    found = search()
    for position, repair in enumerate(found.repairs):
        # A candidate that is the best found repair, word for word, has nothing to fear from a worse one.
        if not (target.users_own and target.source == repair.source):
            return found_version(found, position)
    return None


def oracle(versions: list[Version]) -> Version | None:
    """Of two versions that disagree, the one whose result is taken for right, if there is ground for that."""
    if fixed := [one for one in versions if one.name == FIXED and not one.candidate]:
        return fixed[0]
    repairs = [one for one in versions if one.is_found or (one.name == LOCAL and one.users_own)]
    return repairs[0] if len(repairs) == 1 else None
