"""`import git`: a case from a commit, with the project's own tests."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from fmdesk.api.common import new_context, permit_files, user
from fmdesk.api.keywords import BadKeyword, PathLike, Seconds, operation, several
from fmdesk.api.outputs import check_name, save
from fmdesk.api.result import Line, Result
from fmdesk.authoring import project
from fmdesk.authoring.git import Commit, Repository
from fmdesk.formats.write import FOLDER, case_content, whole_case_form
from fmdesk.model.cancellation import inherited
from fmdesk.model.case import Case
from fmdesk.storage.interpreters import remember_interpreter
from fmdesk.values.text import plural, shorten

_MOST_LISTED = 10


@dataclass(frozen=True, repr=False)
class ImportedProject(Result):
    case: Case
    path: Path
    fail_to_pass: Sequence[str]
    pass_to_pass: Sequence[str]
    untracked: Sequence[str]
    """The files in it that git does not track."""
    python: str
    """The interpreter that ran the tests, and that will run them for this user."""
    notes: Sequence[str]

    @property
    def complaints(self) -> Sequence[str]:
        return self.notes

    def document(self) -> dict[str, Any]:
        tests = {"fail_to_pass": list(self.fail_to_pass), "pass_to_pass": list(self.pass_to_pass)}
        more = {"untracked": list(self.untracked), "python": self.python, "notes": list(self.notes)}
        return {"id": self.case.id, "path": str(self.path)} | tests | more

    def blocks(self) -> Iterator[Line]:
        mended, kept = plural(len(self.fail_to_pass), "test"), f"{len(self.pass_to_pass):,}"
        yield Line(f"Wrote {self.case.id} to {self.path}. The fix mends {mended}, and keeps {kept} passing:")
        yield from (Line(f"  {shorten(label, 200)}") for label in self.fail_to_pass[:_MOST_LISTED])
        if more := self.fail_to_pass[_MOST_LISTED:]:
            yield Line(f"  and {len(more):,} more")


@operation
def import_git(
    repo: PathLike,
    pytest_args: str | Iterable[str] = (),
    *,
    output: PathLike,
    commit: str | None = None,
    broken: str | None = None,
    fixed: str | None = None,
    force: bool = False,
    timeout: Seconds = project.SECONDS,
    python: PathLike | None = None,
    trust: bool = False,
) -> ImportedProject:
    """Make a case of a commit: its parent's source and its own, both under its tests.

    In place of `commit`, `broken` and `fixed` name two revisions. One that is left out, or is ".", is the
    working tree. With no `pytest_args`, the tests are those in the files that the change touches.
    `python` is by default that of the active virtual environment, or else of the project's own.
    """
    if bool(commit) == bool(broken or fixed):
        raise BadKeyword("commit", "give either a commit, or --broken and --fixed revisions")
    path = Path(output)
    form = whole_case_form(path)
    check_name(path, is_folder=form == FOLDER)
    repository = Repository(Path(repo))
    change = project.Fix.of(repository, commit or None, broken, fixed)
    context = new_context(python or project.default_interpreter(repository), timeout, trust)
    context = permit_files(replace(context, cancel=inherited()), Path(repo))
    with user.get().progress("Running the tests"):
        made = project.make_project(context, change, list(several(pytest_args)), path)
    context.stop_if_cancelled()
    save(path, case_content(made.case, form), force)
    interpreter, tests = context.pool.launcher(made.case).interpreter, made.case.project
    remember_interpreter(made.case, interpreter)
    assert tests
    return ImportedProject(
        made.case, path, tests.fail_to_pass, tests.pass_to_pass, made.untracked, interpreter, made.notes
    )


class History(NamedTuple):
    root: Path
    has_working_tree: bool
    commits: list[Commit]


def recent_commits(repo: PathLike, count: int = 200) -> History:
    """For choosing one to import."""
    repository = Repository(Path(repo))
    return History(repository.root, repository.has_working_tree, repository.recent_commits(count))
