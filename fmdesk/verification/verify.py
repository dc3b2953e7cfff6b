"""Checks that a case is what it claims to be."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from fmdesk.formats.collection import Entry
from fmdesk.model.case import FIXED, OWN_VERSIONS, Case, Version
from fmdesk.model.errors import FmdeskError
from fmdesk.model.outcome import Run
from fmdesk.runner.bulk import in_workers
from fmdesk.runner.checks import brief_runs, finished_runs
from fmdesk.runner.pool import Context
from fmdesk.runner.reproduce import mismatches

_PROBLEM_START = re.compile(r"^(?:broken|attempt|fixed), variant (\d{1,9}): ", re.MULTILINE)


@dataclass(frozen=True)
class Verdict:
    where: str
    id: str
    category: str
    problems: tuple[str, ...]
    hashes: str
    recorded: int
    """How many recorded checks the case has."""
    unreadable: bool = False
    """It could not be read or run as asked. The one problem names the file and the cause."""
    share: float = 1.0
    """How much of the input has been read, from 0 to 1."""
    variants: tuple[int, ...] = ()
    """Those that were run."""

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def result(self) -> str:
        return "unreadable" if self.unreadable else "ok" if self.ok else "failed"


def verdict(context: Context, entry: Entry, variant: str | None) -> Verdict:
    case = None
    try:
        case = entry.load()
        variants = tuple(sorted({*case.some_variants(variant), case.variant}))
        found = tuple(problems(context, case, variants))
    except FmdeskError as error:
        return unverifiable(entry, str(error), case)
    recorded = sum(len(version.observations) for version in _stages(case))
    hashes = hash_summary(case)[1]
    return Verdict(entry.where, case.id, case.category, found, hashes, recorded, False, entry.share, variants)


def unverifiable(entry: Entry, message: str, case: Case | None = None) -> Verdict:
    case_id, category = (case.id, case.category) if case else ("", "")
    return Verdict(entry.where, case_id, category, (message,), "", 0, unreadable=True, share=entry.share)


def hash_summary(case: Case) -> tuple[bool | None, str]:
    """Whether the sources match their hashes (None: there is nothing to match), and that in words."""
    versions = _stages(case)
    if wrong := [version.name for version in versions if version.hash_matches is False]:
        return False, f"hash mismatch: {', '.join(wrong)}"
    unhashed = [version.name for version in versions if version.hash_matches is None]
    if len(unhashed) == len(versions):
        return None, "no hash" if any(
            version.observations for version in versions
        ) else "no hash, nothing recorded"
    return (None, f"no hash for {', '.join(unhashed)}") if unhashed else (True, "hashes match")


def problems(context: Context, case: Case, variants: Sequence[int]) -> list[str]:
    found = [
        f"{version.name}: the source's SHA-256 is {version.digest}, but the case says {version.sha256}"
        for version in _stages(case)
        if version.hash_matches is False
    ]
    # Recorded checks belong to the case's own variant, so that one always runs.
    variants = sorted({*variants, case.variant})
    bare = [version for version in _stages(case) if version.candidate]
    for run in (*brief_runs(context, case, variants), *finished_runs(context, case, bare, variants, False)):
        found += (f"{run.version}, variant {run.variant}: {problem}" for problem in _run_problems(case, run))
    return found


def still_standing(earlier: str, verdict: Verdict) -> list[str]:
    """Of problems found before, one to a line, those in the variants that this verdict did not run."""
    starts = list(_PROBLEM_START.finditer(earlier))
    ends = [*(start.start() for start in starts[1:]), len(earlier)]
    return [
        earlier[start.start() : end].removesuffix("\n")
        for start, end in zip(starts, ends, strict=False)
        if int(start[1]) not in verdict.variants
    ]


def _stages(case: Case) -> list[Version]:
    """The broken version, the attempt and the repair, whether each is a whole script or only `solve`."""
    return [version for version in case.versions if version.name in OWN_VERSIONS and not version.origin]


def _run_problems(case: Case, run: Run) -> Iterator[str]:
    if run.failure and (run.version == FIXED or not run.outcomes):
        yield run.failure.summary
        return
    for index, text in mismatches(case, run).items():
        yield f"fixture {index} does not reproduce. {text}"
    failing = [
        outcome.label for outcome in run.outcomes if not outcome.passed and case.requires(outcome.label)
    ]
    if run.version == FIXED and failing:
        yield f"the repair fails {', '.join(failing[:8])}" + (" and more" if len(failing) > 8 else "")
    if run.version != FIXED and not failing:
        yield "it passes every check, and should fail at least one"


def verify_all(
    context: Context, entries: Iterable[Entry], variant: str | None, jobs: int | None = None
) -> Generator[Verdict, None, None]:
    """One verdict for each entry, in order. `variant` is a number, "all", or None for each case's own."""

    def lost(entry: Entry, code: int) -> Verdict:
        return unverifiable(entry, f"{entry.where}: the process that was verifying it ended with code {code}")

    return in_workers(context, partial(verdict, variant=variant), entries, lost, jobs)
