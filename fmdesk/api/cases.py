"""`load`, `show`, `diff` and `export`: reading a case, and writing it out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from fmdesk.api.common import new_context, open_case, permit_case, two_sides
from fmdesk.api.engine import DEFAULT_SECONDS
from fmdesk.api.keywords import CaseLike, PathLike, Paths, Seconds, operation
from fmdesk.api.outputs import check_name, save
from fmdesk.api.result import Line, Result, diff_lines
from fmdesk.authoring.record import rerecorded
from fmdesk.diff.lines import LONG_LINE, source_lines, version_diff
from fmdesk.formats.record import record_from_case
from fmdesk.formats.write import FOLDER, PATCH, SCRIPT, case_content, form_for, published, refuse_own_file
from fmdesk.model.case import FIXED, LOCAL, OWN_VERSIONS, REFERENCE, Case, Version, prose_fields
from fmdesk.values.text import listed, shorten
from fmdesk.verification.verify import hash_summary

_HASHES = {True: "SHA-256 matches", False: "SHA-256 does not match", None: "no hash"}


@operation
def load(case: CaseLike, *, with_: Paths = (), python: PathLike | None = None) -> Case:
    """Read a case once, to pass to the other functions. It runs no case code.

    `case` is a file, a bundle's folder, or the id of a shipped or library case. Your local repair comes with
    it. Each file of `with_` adds a version named after the file, for the interpreter `python`.
    """
    return open_case(new_context(python), case, with_)


@dataclass(frozen=True, repr=False)
class Shown(Result):
    case: Case

    def document(self) -> dict[str, Any]:
        return record_from_case(self.case)

    def blocks(self) -> Iterator[Line]:
        case = self.case
        facts = (case.id, case.category, f"variant {case.variant}", hash_summary(case)[1])
        yield Line(" · ".join(filter(None, facts)), bold=True)
        for title, text in prose_fields(case):
            yield from (Line(), Line(title, bold=True), Line(text))
        for version in case.versions[1:] if case.project else ():
            yield from (Line(), Line(f"{version.name} ({_HASHES[version.hash_matches]})", bold=True))
            yield from diff_lines(version_diff(case.versions[0], version, "", ""), brief=True)
        for version in () if case.project else case.versions:
            yield from (Line(), Line(f"{version.name}.py ({_HASHES[version.hash_matches]})", bold=True))
            for number, line in enumerate(source_lines(version.source), 1):
                yield Line(f"{number:4}  {shorten(line, LONG_LINE)}", exact=len(line) <= LONG_LINE)


@operation
def show(case: CaseLike, *, with_: Paths = (), python: PathLike | None = None) -> Shown:
    """A case's fields and sources. Its JSON is the whole record. It runs no case code."""
    return Shown(open_case(new_context(python), case, with_))


@dataclass(frozen=True, repr=False)
class Diff(Result):
    left: str
    right: str
    diff: str
    """Unified. It is empty if the sources are the same."""

    @property
    def summary(self) -> str:
        return f"{self.left} and {self.right} {'differ' if self.diff else 'are the same'}"

    def document(self) -> dict[str, Any]:
        return {"left": self.left, "right": self.right, "diff": self.diff}

    def blocks(self, brief: bool = False) -> Iterator[Line]:
        return diff_lines(self.diff, brief)


@operation
def diff(
    case: CaseLike,
    *,
    left: str | None = None,
    right: str | None = None,
    with_: Paths = (),
    python: PathLike | None = None,
) -> Diff:
    """A unified diff of two versions: by default, of broken and the best one.

    It runs no case code, unless a repair has to be found for `reference`.
    """
    old, new = two_sides(open_case(new_context(python), case, with_, named=(left, right)), left, right)
    return Diff(old.name, new.name, version_diff(old, new, f"{old.name}.py", f"{new.name}.py"))


@dataclass(frozen=True, repr=False)
class Exported(Result):
    id: str
    path: Path
    format: str
    versions: tuple[str, ...]
    """Those that the file holds."""

    def document(self) -> dict[str, Any]:
        return {"id": self.id, "path": str(self.path), "format": self.format, "versions": self.versions}

    def blocks(self) -> Iterator[Line]:
        yield Line(f"Wrote {self.id} to {self.path}: {listed(list(self.versions))}")


@operation
def export(
    case: CaseLike,
    *,
    output: PathLike,
    format: Literal["record", "zip", "folder", "patch", "script"] | None = None,
    version: str | None = None,
    rerecord: bool = False,
    force: bool = False,
    with_: Paths = (),
    timeout: Seconds = DEFAULT_SECONDS,
    python: PathLike | None = None,
    trust: bool = False,
) -> Exported:
    """Write a case as a record, a zip or a folder, or one version as a patch or a script.

    `format` goes by the name of `output` unless it is given. A whole case stops at `version`, so "broken"
    leaves out the attempt and the repair. Your local repair is written only if `version` names it.
    `rerecord` runs the case, and stores fresh hashes and results.
    """
    context, path = new_context(python, timeout, trust), Path(output)
    case = open_case(context, case, with_, local=version in (LOCAL, REFERENCE), named=[version])
    form = format or form_for(path)
    check_name(path, is_folder=form == FOLDER)
    refuse_own_file(case, path)
    case = published(case) if version is None else _up_to(case, case.version(version))
    chosen = case.best if version is None else case.version(version)
    if rerecord:
        permit_case(context, case)
        case = rerecorded(context, case)
    save(path, case_content(case, form, chosen), force)
    return Exported(case.id, path, form, (chosen.name,) if form in (PATCH, SCRIPT) else case.names)


def _up_to(case: Case, last: Version) -> Case:
    """The case's own versions as far as this one. A version from elsewhere comes after them all."""
    names = OWN_VERSIONS[: OWN_VERSIONS.index(last.name) + 1] if last.name in OWN_VERSIONS else OWN_VERSIONS
    kept = tuple(one for one in case.versions if one.name in (*names, last.name))
    if FIXED in names or (FIXED not in case.names and not case.repair):
        return replace(case, versions=kept)
    # The repair is also told in prose, and a field that fmdesk does not know may hold a copy of it.
    groups = {"family": case.family, "evaluation_group": case.evaluation_group}
    extra = {key: name for key, name in groups.items() if name}
    return replace(case, versions=kept, repair="", digest="", extra=extra)
