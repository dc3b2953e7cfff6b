"""Versions from the user's files, which are read again when they change on disk."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from fmdesk.model.case import Case, Version
from fmdesk.model.errors import FmdeskError
from fmdesk.repair.candidate import candidate_from_file
from fmdesk.runner.pool import Context
from fmdesk.session.jobs import Jobs
from fmdesk.session.selection import RIGHT, Selection

Stamp = tuple[int, int, int] | None


class Candidates:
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
