"""The user's own versions: the draft, the local repair, disputes, and candidates from files."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from fmdesk.api.engine import Context
from fmdesk.model.case import BROKEN, DRAFT, LOCAL, Case, Location, Version
from fmdesk.model.errors import FmdeskError
from fmdesk.model.project import source_files
from fmdesk.repair.answer import candidate_from_file
from fmdesk.repair.candidate import Flaw, draft_script, head_and_tail, syntax_flaw
from fmdesk.repair.local import dispute_key, local_version, standing, stored_text
from fmdesk.repair.project import project_candidate, read_changes, stored_changes
from fmdesk.session.inspections import States
from fmdesk.session.jobs import Jobs
from fmdesk.session.results import Results
from fmdesk.session.selection import LEFT, RIGHT, Selection
from fmdesk.session.signal import Signal
from fmdesk.session.spares import Spares
from fmdesk.session.user_work import OwnFixtures
from fmdesk.storage.case_store import DISPUTED, REPAIR


class RepairEditor:
    """Writing a repair: the draft, keeping a version as the local repair, and disputing fixtures."""

    def __init__(
        self,
        selection: Selection,
        results: Results,
        states: States,
        own: OwnFixtures,
        spares: Spares,
        report: Callable[[str], None],
    ) -> None:
        self.changed = Signal()
        self.draft = ""
        """As it is stored: the top of a script, or the files that it changes in a project."""
        self.flaw: Flaw | None = None
        self.disputes: dict[str, str] = {}
        self._editing, self._spares = False, spares
        self._sources: set[str] = set()
        self._states = states
        self._selection, self._results, self._own, self._report = selection, results, own, report
        selection.case_changed.connect(self._load)
        for signal in (self.changed, selection.changed):
            signal.connect(self._end_unwanted_spares)

    @property
    def editing_side(self) -> int | None:
        sides = self._selection.sides[:2]
        return sides.index(DRAFT) if self._editing and DRAFT in sides else None

    @property
    def has_unkept_draft(self) -> bool:
        """Whether starting a new draft would lose something."""
        case = self._selection.case
        others = (_as_draft(case, one) for one in case.versions if one.name != DRAFT) if case else ()
        return bool(self.draft) and all(one.strip() != self.draft.strip() for one in others)

    def can_edit(self, file: str) -> bool:
        """A script's one file has no name. A project's tests and binary files cannot be edited."""
        case = self._selection.case
        if not (case and case.project):
            return True
        return file in self._sources and not any(one.tree.is_binary(file) for one in case.versions)

    def text(self, file: str) -> str:
        """The draft of one file."""
        case = self._selection.case
        if not (case and case.project):
            return self.draft
        return read_changes(self.draft).get(file, case.version(BROKEN).files.get(file)) or ""

    def edit(self, side: int, copy_of: Version | None) -> None:
        """Start a draft from a version, or with none, carry on with the saved one."""
        case = self._selection.case
        if not case:
            return
        if copy_of:
            self._store(_as_draft(case, copy_of))
        if case.project:
            names = {name for version in case.versions for name in version.files}
            self._sources = source_files(names, case.project.arguments) | set(read_changes(self.draft))
        self._editing = True
        # A draft that does not compile still needs a place to be mended in.
        draft = self._compile(case) or _draft(case, stored_text(case, self._selection.versions[side]))
        self._selection.put_versions([draft], self._alone_on(side, DRAFT))
        self.changed.emit()

    def stop_editing(self) -> None:
        self.run_draft()
        self._editing = False
        self.changed.emit()

    def typed(self, text: str, file: str = "") -> None:
        case = self._selection.case
        if case and case.project:
            changes, broken = read_changes(self.draft) | {file: text}, case.version(BROKEN).files
            self._store(
                stored_changes({name: new for name, new in changes.items() if new != broken.get(name)})
            )
        elif text != self.draft:
            self._store(text)
            if self.editing_side is not None:
                self._spares.expect_draft(True)

    def run_draft(self) -> None:
        """If it does not compile, the last draft that did stays on show."""
        case = self._selection.case
        if not case or DRAFT not in case.names:
            return
        if (draft := self._compile(case)) and draft.files != case.version(DRAFT).files:
            self._selection.put_versions([draft], {})
        self.changed.emit()

    def standing(self, version: Version) -> tuple[bool, str]:
        if version.name == DRAFT and self.flaw:
            return False, f"{version.place(Location(self.flaw.file, self.flaw.line))}: {self.flaw.message}"
        runs = (
            self._results.counted(version.name, run.variant) for run in self._results.runs_of(version.name)
        )
        keepable, note = standing(runs, self.disputes)
        refutation = self.refutation(version)
        return (False, refutation) if refutation and keepable else (keepable, note)

    def refutation(self, version: Version) -> str:
        """Says which of the user's fixtures it fails, if any."""
        labels = [fixture.label for fixture in self._states.refuting(version.name)]
        if len(labels) > 1:
            return f"fails {len(labels)} of your fixtures"
        return f"fails your fixture “{labels[0]}”" if labels else ""

    def keepable_side(self) -> int | None:
        """The side whose version could be kept as the local repair, if it passed."""
        versions = self._selection.versions
        sides = [
            side for side in (self.editing_side, RIGHT, LEFT) if side is not None and side < len(versions)
        ]
        return next(
            (side for side in sides if versions[side].candidate and versions[side].name != LOCAL), None
        )

    def would_replace(self, side: int) -> bool:
        """Whether keeping this side's version would lose an earlier local repair."""
        self.run_draft()
        case, version = self._selection.case, self._selection.versions[side]
        earlier = case.version(LOCAL) if case and LOCAL in case.names else version
        return earlier.digest != version.digest and self.standing(version)[0]

    def keep(self, side: int) -> None:
        self.run_draft()
        version = self._selection.versions[side]
        allowed, note = self.standing(version)
        if not allowed:
            self._report(
                f"{version.title} cannot be kept: {note}. Mend it, or dispute or delete what it fails."
            )
            return
        case = self._selection.case
        assert case
        stored = stored_text(case, version)
        self._own.save_texts(REPAIR, {LOCAL: stored, "note": note})
        if version.name == DRAFT:
            self._editing = False
            self._store("")
        dropped = [] if version.origin else [version.name]
        self._selection.put_versions([local_version(case, stored, note)], {side: LOCAL}, dropped)
        self._report("")
        self.changed.emit()

    def dispute(self, fixture: int) -> str:
        """The user's note, if they dispute this fixture of the selected variant."""
        return self.disputes.get(dispute_key(self._selection.variant, fixture), "")

    def set_dispute(self, fixture: int, note: str) -> None:
        """An empty note withdraws the dispute."""
        entry = {dispute_key(self._selection.variant, fixture): note.strip()}
        self.disputes = {key: text for key, text in (self.disputes | entry).items() if text}
        self._own.save_texts(DISPUTED, entry)
        self.changed.emit()

    def _store(self, draft: str) -> None:
        if draft != self.draft:
            self.draft = draft
            self._own.save_texts(REPAIR, {"draft": draft})

    def _compile(self, case: Case) -> Version | None:
        """The draft as a version, or None if it has a flaw."""
        if case.project:
            found = _project_flaw(case, self.draft, self._results.run(BROKEN).python) or self.draft
        else:
            found = draft_script(case, self.draft)
        self.flaw = found if isinstance(found, Flaw) else None
        return _draft(case, found) if isinstance(found, str) else None

    def _end_unwanted_spares(self) -> None:
        if self.editing_side is None:
            self._spares.expect_draft(False)

    def _alone_on(self, side: int, name: str) -> dict[int, str]:
        other, sides = 1 - side, self._selection.sides
        return {side: name, other: sides[side] if sides[other] == name else sides[other]}

    def _load(self) -> None:
        self.draft, self.disputes = self._own.texts(REPAIR).get("draft", ""), self._own.texts(DISPUTED)
        self.flaw, self._editing = None, False
        self.changed.emit()


def _draft(case: Case, stored: str) -> Version:
    if case.project:
        return project_candidate(case, DRAFT, read_changes(stored), users_own=True)
    return Version.script(DRAFT, stored, candidate=True, users_own=True)


def _as_draft(case: Case, version: Version) -> str:
    return stored_text(case, version) if case.project else head_and_tail(version.source)[0]


def _project_flaw(case: Case, draft: str, python: str) -> Flaw | None:
    """`python` is the version that runs the tests. The syntax of a newer one is left for it to judge."""
    if tuple(map(int, re.findall(r"\d+", python)[:2])) > sys.version_info[:2]:
        return None
    for file, text in read_changes(draft).items():
        is_own = any(text == one.files.get(file) for one in case.own_versions)
        if text and file.endswith(".py") and not is_own and (flaw := syntax_flaw(text)):
            return flaw._replace(file=file)
    return None


Stamp = tuple[int, int, int] | None


class Candidates:
    """Versions from the user's files, which are read again when they change on disk."""

    def __init__(self, selection: Selection, jobs: Jobs, report: Callable[[str], None]) -> None:
        self._selection, self._jobs, self._report = selection, jobs, report
        self._stamps: dict[tuple[str, str], Stamp] = {}
        self._complained = False

    def add(self, paths: Sequence[Path]) -> None:
        """One bad file costs only itself."""
        self._load(paths, show=True)

    def close(self, side: int) -> None:
        self._selection.put_versions([], {}, [self._selection.sides[side]])

    def reload_changed(self) -> None:
        case = self._selection.case
        if not case or self._jobs.busy("open"):
            return
        files = [version.origin for version in case.versions if version.origin]
        # A file that has not been looked at yet is read again, since it may have changed before now.
        if stale := [
            Path(file) for file in files if self._stamps.get((case.where, file), ()) != _stamp(file)
        ]:
            self._load(stale, show=False)

    def _load(self, paths: Sequence[Path], show: bool) -> None:
        if case := self._selection.case:
            self._stamps |= {(case.where, str(path.resolve())): _stamp(str(path)) for path in paths}
            self._jobs.call(("open", *paths), partial(_read, case, paths), partial(self._loaded, case, show))

    def _loaded(self, case: Case, show: bool, result: tuple[list[Version], list[str]]) -> None:
        versions, problems = result
        if problems or show or self._complained:
            self._report("\n".join(problems))
        self._complained = bool(problems)
        current = self._selection.case
        if current and current.where == case.where:
            fresh = [version for version in versions if show or version not in current.versions]
            if fresh:
                self._selection.put_versions(fresh, {RIGHT: fresh[0].name} if show else {})


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def _read(case: Case, paths: Sequence[Path], context: Context) -> tuple[list[Version], list[str]]:
    versions, problems = [], []
    for path in paths:
        try:
            versions.append(candidate_from_file(case, path))
            case = case.with_version(versions[-1])
        except FmdeskError as error:
            problems.append(str(error))
    return versions, problems
