"""The `library` commands: add, search, verify, split and export the cases kept on this machine.

`search`, `verify`, `split` and `export` find their cases alike: by the starts of words in `text`, and by the
filters `category`, `family`, `repair` (whether there is one), `verified` and `progress`.
"""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from fmdesk.api.common import carry_out, new_context, text_of, user
from fmdesk.api.engine import DEFAULT_SECONDS, Context
from fmdesk.api.keywords import Fields, Jobs, PathLike, Paths, Rule, Seconds, field_keys, operation, several
from fmdesk.api.outputs import check_name, check_output
from fmdesk.api.result import Line, NothingRead, Result, Table
from fmdesk.api.verifying import Verification, collect
from fmdesk.formats.collection import Entry
from fmdesk.library import adding
from fmdesk.library.catalogue import Query
from fmdesk.library.export import SPLIT_NAMES, export_cases, export_split, holds_cases
from fmdesk.library.index import Conflict, open_library
from fmdesk.library.rebuild import Rebuilding
from fmdesk.library.split import split as split_cases
from fmdesk.library.verdicts import verify_and_remember
from fmdesk.model.case import Case
from fmdesk.model.errors import InputError
from fmdesk.storage.case_store import NEW, all_progress
from fmdesk.values.text import plural
from fmdesk.verification.verify import Verdict

__all__ = ["add", "export", "rebuild", "remove", "search", "split", "verify"]

Verified = Literal["ok", "failed", "unverified"]
Progress = Literal["new", "started", "repaired", "done"]
Limit = Annotated[int, Rule("a whole number from 0", lambda n: n >= 0)]
Share = Annotated[float, Rule("a number from 0 to 1", lambda n: 0 <= n <= 1)]
_MOST_REJECTIONS_SHOWN = 20


@dataclass(frozen=True, repr=False)
class Added(Result):
    added: int
    unchanged: int
    rejected: Sequence[InputError]
    """Each has its `where` and `cause`."""

    @property
    def exit_code(self) -> int:
        return 2 if self.rejected else 0

    @property
    def complaints(self) -> list[str]:
        more = f" (and {len(self.rejected) - 1:,} more rejected)" if self.rejected[1:] else ""
        return [f"{first}{more}" for first in self.rejected[:1]]

    @property
    def summary(self) -> str:
        return adding.Tally(self.added, self.unchanged, list(self.rejected)).sentence

    def document(self) -> dict[str, Any]:
        rejected = [{"where": error.where, "reason": error.cause} for error in self.rejected]
        return {"added": self.added, "unchanged": self.unchanged, "rejected": rejected}

    def blocks(self) -> Iterator[Line]:
        yield from (
            Line(str(error), "red", passed=False) for error in self.rejected[1:_MOST_REJECTIONS_SHOWN]
        )
        yield Line(self.summary)
        if any(isinstance(error, Conflict) for error in self.rejected):
            yield Line("Add --replace to take the new content in place of the old.")


@operation
def add(*paths: Paths, field: Fields = (), replace: bool = False) -> Added:
    """Copy files, folders and exports into the library. With no path, finish an interrupted add.

    What cannot be added costs only itself, unless nothing else can be. `replace` takes new content for an id.
    """
    keys, tally = field_keys(field), adding.Tally()
    sources = [adding.Source(Path(path), keys, replace) for given in paths for path in several(given)]
    if not (sources := sources or adding.known_sources(True)):
        raise InputError(
            "library add", "name a file, a folder or an export: no add is waiting to be finished"
        )
    add_sources(sources, tally)
    result = Added(tally.added, tally.unchanged, tally.rejected)
    if tally.rejected and not (tally.added or tally.unchanged):
        raise NothingRead(result.complaints[0], result)
    return result


def add_sources(sources: Sequence[adding.Source], tally: adding.Tally) -> None:
    """The tally is filled in as it goes."""
    carry_out("Adding", adding.add(sources, tally))


def add_case(case: Case) -> bool:
    """Gives whether it is new to the library."""
    with open_library(writing=True) as library, library.transaction():
        return library.put(case, case.where)


def add_quixbugs(context: Context, checkout: Path, tally: adding.Tally, omissions: list[str]) -> None:
    """`import quixbugs`, straight into the library. The last two are filled in as it goes."""
    from fmdesk.authoring import quixbugs  # Slow to import.

    names = quixbugs.programs(checkout)
    results = quixbugs.import_programs(
        dataclasses.replace(context, seconds=quixbugs.SECONDS), checkout, names
    )
    with open_library(writing=True) as library, user.get().progress("Importing") as show:
        for done, result in enumerate(results, 1):
            omissions += result.omissions
            if result.case:
                entry = Entry(f"{checkout}, {result.program}", partial(dataclasses.replace, result.case))
                list(adding.add_entries(library, iter([entry]), False, tally))
            show(done / len(names))


@dataclass(frozen=True, repr=False)
class Found(Result):
    total: int
    cases: Sequence[dict[str, Any]]
    """The first of them, each with the keys of its JSON."""

    @property
    def ids(self) -> list[str]:
        return [case["id"] for case in self.cases]

    @property
    def summary(self) -> str:
        shown = len(self.cases)
        return plural(self.total, "case") + (f"; the first {shown:,} are shown" if shown < self.total else "")

    def document(self) -> dict[str, Any]:
        return {"total": self.total, "cases": self.cases}

    def blocks(self) -> Iterator[Line | Table]:
        rows = [
            [Line(one["id"], bold=True), Line(one["title"]), Line(one["category"], "dim")]
            for one in self.cases
        ]
        if rows:
            yield Table(["Id", "Title", "Category"], rows)
        yield Line(self.summary)


@operation
def search(
    text: str = "",
    *,
    limit: Limit = 50,
    category: str = "",
    family: str = "",
    repair: bool | None = None,
    verified: Verified | None = None,
    progress: Progress | None = None,
) -> Found:
    """Find cases by the starts of words in their id, title, contract, root cause or source."""
    numbers = find(Query(text, category, family, repair, verified or "", progress or ""), needed=False)
    with open_library() as library:
        rows = library.catalogue.rows(numbers[:limit])
    stages = all_progress()
    cases = [
        {name: getattr(row, name) for name in ("id", "title", "category", "family", "evaluation_group")}
        | {"has_repair": bool(row.has_repair), "verified": row.verification}
        | {"progress": stages.get(row.store, NEW)}
        for row in rows
    ]
    return Found(len(numbers), cases)


@operation
def verify(
    text: str = "",
    *,
    variant: int | str | None = None,
    jobs: Jobs | None = None,
    report: PathLike | None = None,
    force: bool = False,
    each: Callable[[Verdict], object] | None = None,
    category: str = "",
    family: str = "",
    repair: bool | None = None,
    verified: Verified | None = None,
    progress: Progress | None = None,
    timeout: Seconds = DEFAULT_SECONDS,
    python: PathLike | None = None,
    trust: bool = False,
) -> Verification:
    """Verify the cases found, or all of them, as `fmdesk.verify` does, and remember the results."""
    numbers = find(Query(text, category, family, repair, verified or "", progress or ""))
    return verify_numbered(new_context(python, timeout, trust), numbers, variant, each, jobs, report, force)


def verify_numbered(
    context: Context,
    numbers: Sequence[int],
    variant: int | str | None,
    each: Callable[[Verdict], object] | None,
    jobs: int | None = None,
    report: PathLike | None = None,
    force: bool = False,
) -> Verification:
    return collect(verify_and_remember(context, numbers, text_of(variant), jobs), report, force, each)


@dataclass(frozen=True, repr=False)
class Split(Result):
    train: list[str]
    test: list[str]
    sentence: str
    path: Path | None

    def document(self) -> dict[str, Any]:
        return {"train": self.train, "test": self.test}

    def blocks(self) -> Iterator[Line]:
        yield Line(self.sentence)
        yield Line(
            f"Wrote them to {self.path}"
            if self.path
            else "--json lists the ids, and -o DIR writes the cases."
        )


@operation
def split(
    text: str = "",
    *,
    test: Share = 0.2,
    seed: int | str = 0,
    output: PathLike | None = None,
    force: bool = False,
    category: str = "",
    family: str = "",
    repair: bool | None = None,
    verified: Verified | None = None,
    progress: Progress | None = None,
) -> Split:
    """Split the cases found, or all of them, with no family or evaluation group on both sides.

    `test` is the share to hold out. `output` is a folder for train.jsonl and test.jsonl.
    """
    folder = Path(output) if output else None
    numbers = find(Query(text, category, family, repair, verified or "", progress or ""), needed=bool(folder))
    return split_numbered(numbers, test, seed, folder, force)


def split_numbered(
    numbers: Sequence[int], test: float, seed: int | str, folder: Path | None, force: bool
) -> Split:
    with open_library() as library:
        sides = split_cases(library.catalogue.kinships(), numbers, test, str(seed))
    if folder:
        check_name(folder, is_folder=True)
        for name, members in zip(SPLIT_NAMES, (sides.train, sides.test), strict=True):
            _check_export(folder / name, [number for number, _ in members], force)
        carry_out("Writing", export_split(folder, sides))
    return Split([one for _, one in sides.train], [one for _, one in sides.test], sides.sentence, folder)


@dataclass(frozen=True, repr=False)
class Exported(Result):
    path: Path
    cases: int

    def document(self) -> dict[str, Any]:
        return {"path": str(self.path), "cases": self.cases}

    def blocks(self) -> Iterator[Line]:
        yield Line(f"Wrote {plural(self.cases, 'case')} to {self.path}")


@operation
def export(
    text: str = "",
    *,
    output: PathLike,
    force: bool = False,
    category: str = "",
    family: str = "",
    repair: bool | None = None,
    verified: Verified | None = None,
    progress: Progress | None = None,
) -> Exported:
    """Write the cases found, or all of them, as JSON Lines. A name ending in .gz, .xz or .bz2 compresses."""
    numbers = find(Query(text, category, family, repair, verified or "", progress or ""))
    return export_numbered(numbers, Path(output), force)


def export_numbered(numbers: Sequence[int], path: Path, force: bool) -> Exported:
    _check_export(path, numbers, force)
    carry_out("Writing", export_cases(path, numbers))
    return Exported(path, len(numbers))


@dataclass(frozen=True, repr=False)
class Removed(Result):
    removed: int

    def document(self) -> dict[str, Any]:
        return {"removed": self.removed}

    def blocks(self) -> Iterator[Line]:
        yield Line(f"Removed {plural(self.removed, 'case')}")


@operation
def remove(*ids: str | Iterable[str]) -> Removed:
    """Take cases out of the library: all of these, or none. Their files, and your work on them, stay."""
    with open_library(writing=True) as library, library.transaction():
        numbers = set()
        for case_id in (one for given in ids for one in several(given)):
            if (number := library.number_of(case_id)) is None:
                raise InputError(case_id, "no library case has this id, so nothing was removed")
            numbers.add(number)
        library.remove(numbers)
    return Removed(len(numbers))


def remove_numbered(numbers: Sequence[int]) -> None:
    with open_library(writing=True) as library, library.transaction():
        library.remove(numbers)


@dataclass(frozen=True, repr=False)
class Rebuilt(Result):
    cases: int
    set_aside: Path | None
    """Where a damaged file is kept."""
    lost: int | None
    """None if nothing is left that could tell."""
    lost_ids: Sequence[str]
    sentence: str

    @property
    def exit_code(self) -> int:
        return 0 if self.lost == 0 else 2

    @property
    def complaints(self) -> list[str]:
        return [f"{self.set_aside}: not every case could be saved from it"] if self.exit_code else []

    def document(self) -> dict[str, Any]:
        kept = {"cases": self.cases, "set_aside": self.set_aside and str(self.set_aside)}
        return kept | {"lost": self.lost, "lost_ids": self.lost_ids}

    def blocks(self) -> Iterator[Line]:
        yield Line(self.sentence)


@operation
def rebuild() -> Rebuilt:
    """Build the index again, mending a damaged one. Drafts, notes and own fixtures are not touched."""
    rebuilding = Rebuilding()
    carry_out("Rebuilding", rebuilding.run())
    return Rebuilt(
        rebuilding.cases, rebuilding.set_aside, rebuilding.lost, rebuilding.lost_ids, rebuilding.sentence
    )


def find(query: Query, needed: bool = True) -> list[int]:
    """The numbers of the cases, as the functions that end in `_numbered` take them."""
    with open_library() as library:
        numbers = library.catalogue.find(query, all_progress() if query.progress else {})
    if needed and not numbers:
        raise InputError("The library", "no case was found; `fmdesk library search` shows what is there")
    return numbers


def _check_export(path: Path, numbers: Sequence[int], force: bool) -> None:
    check_output(path, force, lambda _: holds_cases(path, numbers))
