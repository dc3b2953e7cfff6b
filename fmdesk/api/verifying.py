"""`verify`: are these cases what they claim to be?"""

import contextlib
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from fmdesk.api.common import new_context, text_of, user
from fmdesk.api.engine import DEFAULT_SECONDS
from fmdesk.api.keywords import CaseLike, Fields, Jobs, PathLike, Seconds, field_keys, operation, several
from fmdesk.api.outputs import check_output
from fmdesk.api.result import Line, NothingRead, Result, Table
from fmdesk.formats.collection import Entry, entries
from fmdesk.formats.write import published
from fmdesk.library.index import find_case
from fmdesk.model.case import Case
from fmdesk.model.errors import InputError
from fmdesk.verification.report import Summary, is_report, report_writer
from fmdesk.verification.verify import Verdict, verify_all


@dataclass(frozen=True, repr=False)
class Verification(Result):
    verdicts: Sequence[Verdict]
    """One for each case, in order, and for each part of the input that could not be read."""
    totals: Summary
    alone: bool = False
    """One case was named, so the JSON is its one line. Otherwise it is a list of the lines."""

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    @property
    def exit_code(self) -> int:
        return 2 if self.totals.unreadable else 1 if self.totals.failed else 0

    @property
    def complaints(self) -> list[str]:
        return [verdict.problems[0] for verdict in self.verdicts if verdict.unreadable]

    @property
    def summary(self) -> str:
        return self.totals.text

    def document(self) -> Any:
        lines = [verdict_json(verdict) for verdict in self.verdicts if not verdict.unreadable]
        return lines[0] if self.alone and len(lines) == len(self.verdicts) == 1 else lines

    def blocks(self) -> Iterator[Line | Table]:
        yield from (line for one in self.verdicts if not one.unreadable for line in verdict_lines(one))
        yield from self.total_blocks()

    def total_blocks(self) -> Iterator[Line | Table]:
        if self.totals.total > 1:
            rows = [
                [
                    *map(Line, (row.category, f"{row.total:,}", f"{row.ok:,}")),
                    *(Line(f"{count:,}", "red" if count else "") for count in (row.failed, row.unreadable)),
                ]
                for row in self.totals.rows()
            ]
            yield from (Line(), Table(["Category", "Cases", "Ok", "Failed", "Unreadable"], rows))
            yield Line(self.totals.text, "green" if self.ok else "red", bold=True)


def verdict_json(verdict: Verdict) -> dict[str, Any]:
    return {name: getattr(verdict, name) for name in ("id", "ok", "problems", "hashes", "recorded")}


def verdict_lines(verdict: Verdict) -> list[Line]:
    if verdict.problems:
        return [Line(verdict.id, "red", passed=False), *(Line(f"    {one}") for one in verdict.problems)]
    recorded = f", {verdict.recorded} recorded checks reproduce" if verdict.recorded else ""
    return [Line(f"{verdict.id}: {verdict.hashes}{recorded}", "green", passed=True)]


@operation
def verify(
    *paths: CaseLike | Iterable[CaseLike],
    variant: int | str | None = None,
    jobs: Jobs | None = None,
    report: PathLike | None = None,
    force: bool = False,
    field: Fields = (),
    each: Callable[[Verdict], object] | None = None,
    timeout: Seconds = DEFAULT_SECONDS,
    python: PathLike | None = None,
    trust: bool = False,
) -> Verification:
    """Check hashes and recorded results, and that only the repair passes.

    A path is a case, a folder or an export. `report` writes a line for each case, as .jsonl or .csv. `each`
    is called with each verdict as it comes. What cannot be read costs only itself, unless nothing can be.
    """
    cases = [case for given in paths for case in several(given)]
    if not cases:
        raise InputError("verify", "name a case, a folder or an export")
    if report and any(would_read(case, Path(report)) for case in cases):
        raise InputError(report, "it is among the files to verify; choose another name for the report")
    context = new_context(python, timeout, trust)
    verdicts = verify_all(context, named_entries(cases, field_keys(field)), text_of(variant), jobs)
    return replace(collect(verdicts, report, force, each), alone=len(cases) == 1)


def collect(
    verdicts: Generator[Verdict, None, None],
    report: PathLike | None,
    force: bool,
    each: Callable[[Verdict], object] | None,
) -> Verification:
    found, totals = [], Summary()
    with contextlib.ExitStack() as stack:
        listeners = [each] if each else []
        if report:
            check_output(Path(report), force, is_report)
            listeners.append(stack.enter_context(report_writer(Path(report))))
        show = stack.enter_context(user.get().progress("Verifying"))
        for verdict in stack.enter_context(contextlib.closing(verdicts)):
            found.append(verdict)
            totals.add(verdict)
            for listener in listeners:
                listener(verdict)
            show(verdict.share)
        if report:  # It has been a while.
            check_output(Path(report), force, is_report)
    result = Verification(found, totals)
    if found and totals.unreadable == totals.total:
        raise NothingRead(result.complaints[0], result)
    return result


def would_read(case: CaseLike, report: Path) -> bool:
    target = Path(os.path.realpath(report))
    folders = target.parents if target.suffix.lower() != ".csv" and os.path.exists(target) else ()
    return Path(os.path.realpath(case.where if isinstance(case, Case) else case)) in (target, *folders)


def named_entries(cases: Sequence[CaseLike], fields: dict[str, str]) -> Iterator[Entry]:
    for done, case in enumerate(cases):
        found: Iterable[Entry]
        if isinstance(case, Case):
            found = [Entry(case.where, partial(published, case))]
        elif os.path.lexists(case):
            found = entries(Path(case), fields)
        else:
            found = [Entry(os.fspath(case), partial(find_case, os.fspath(case)))]
        yield from (replace(entry, share=(done + entry.share) / len(cases)) for entry in found)
